/* Scores rows of comma-separated numbers from standard input, and prints each one's verdict.
 *
 *     example MODEL < ROWS
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "foreshock.h"

static int fail(void) {
    fprintf(stderr, "error: %s\n", foreshock_last_error());
    return 1;
}

/* Reads a line's cells, of which the first `room` are kept, and returns their number. Text is a missing value. */
static size_t parse(const char *line, double *row, size_t room) {
    size_t count = 0;
    for (const char *cell = line; cell; count++) {
        char *end;
        double value = strtod(cell, &end);
        if (count < room) row[count] = end == cell ? NAN : value;
        cell = strchr(cell, ',');
        if (cell) cell++;
    }
    return count;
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
    static char line[1 << 20];
    while (row && fgets(line, sizeof line, stdin)) {
        if (parse(line, row, sensors) != sensors) {
            fprintf(stderr, "error: each line needs the model's %zu readings\n", sensors);
            return 1;
        }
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
