/* Scores rows of comma-separated numbers from standard input, and prints each one's verdict.
 *
 *     example MODEL < ROWS
 */
#include <stdio.h>
#include <stdlib.h>

#include "foreshock.h"

static int fail(void) {
    fprintf(stderr, "error: %s\n", foreshock_last_error());
    return 1;
}

static bool read_row(double *row, size_t sensors) {
    for (size_t i = 0; i < sensors; i++) {
        if (scanf("%lf,", &row[i]) != 1) return false;
    }
    return true;
}

int main(int argc, char **argv) {
    ForeshockModel *model = foreshock_model_load(argc > 1 ? argv[1] : NULL);
    if (!model) return fail();
    ForeshockGpu *gpu = foreshock_gpu_open(NULL);
    if (!gpu) return fail();
    ForeshockMonitor *monitor = foreshock_monitor_new(gpu, model, 1);
    if (!monitor) return fail();

    size_t sensors = foreshock_model_sensors(model);
    double *row = malloc(sensors * sizeof *row);
    while (row && read_row(row, sensors)) {
        ForeshockVerdict verdict;
        if (!foreshock_monitor_score(monitor, NULL, row, 1, sensors, &verdict)) return fail();
        const char *blamed = verdict.alarm ? foreshock_model_sensor_name(model, (size_t)verdict.sensors[0]) : NULL;
        printf("%.9g,%d,%s,%s\n", verdict.score, verdict.alarm, verdict.status, blamed ? blamed : "");
    }

    free(row);
    foreshock_monitor_free(monitor);
    foreshock_gpu_free(gpu);
    foreshock_model_free(model);
    return 0;
}
