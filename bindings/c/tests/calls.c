/* The calls that take rows without times, and every call's refusals. It writes files to the current folder. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "foreshock.h"

#define REFUSES(call, words) assert(!(call) && strstr(foreshock_last_error(), words))

enum { FLOW, LEVEL, SENSORS };
enum { ROWS = 300, NORMAL_ROWS = 20 };

static const char *const NAMES[SENSORS] = {"flow", "level"};
static const char *const SCAN = "{\"methods\": [\"scan\"]}";
static const double HIGH_LEVEL[SENSORS] = {0.5, 9.0};
static double history[ROWS * SENSORS];

static void bad_fits_are_refused(const ForeshockGpu *gpu) {
    REFUSES(foreshock_gpu_open("no such card"), "no adapter matches");
    REFUSES(foreshock_model_fit(NULL, history, ROWS, SENSORS, NAMES, NULL), "`gpu` is NULL");
    REFUSES(foreshock_model_fit(gpu, history, 3, SENSORS, NULL, NULL), "too few rows");
    REFUSES(foreshock_model_fit(gpu, history, 0, SIZE_MAX, NULL, NULL), "no rows");
    REFUSES(foreshock_model_fit(gpu, history, SIZE_MAX, SENSORS, NULL, NULL), "that long");
    REFUSES(foreshock_model_fit(gpu, history, ROWS, SENSORS, NAMES, "{\"speed\": 1}"), "speed");
    REFUSES(foreshock_model_fit(gpu, history, ROWS, SENSORS, NAMES, "runing = {}"), "did you mean `running`");
    REFUSES(foreshock_model_fit_runs(gpu, NULL, 1, NULL, 0, NULL), "`runs` is NULL");
    assert(!foreshock_model_fit_runs(gpu, NULL, 0, NULL, 0, NULL) && !strstr(foreshock_last_error(), "internal"));
    REFUSES(foreshock_model_from_bytes((const uint8_t *)"junk", 4), "damaged");
}

static ForeshockModel *fitted_saved_and_loaded(const ForeshockGpu *gpu) {
    ForeshockModel *fitted = foreshock_model_fit(gpu, history, ROWS, SENSORS, NAMES, SCAN);
    assert(foreshock_model_save(fitted, "model"));
    foreshock_model_free(fitted);
    ForeshockModel *model = foreshock_model_load("model");
    assert(foreshock_model_sensors(model) == SENSORS);
    assert(!strcmp(foreshock_model_sensor_name(model, LEVEL), "level"));
    assert(!foreshock_model_sensor_name(model, SENSORS));
    return model;
}

static void bad_rows_are_refused(const ForeshockGpu *gpu, const ForeshockModel *model) {
    ForeshockMonitor *monitor = foreshock_monitor_new(gpu, model, 2);
    ForeshockVerdict verdict;
    ForeshockExpected expected[3];
    ForeshockEventOrigin origin;
    size_t unknown_stream = 2;
    REFUSES(foreshock_monitor_score(monitor, NULL, history, 1, 3, &verdict), "2 sensors");
    REFUSES(foreshock_monitor_score(monitor, NULL, history, SIZE_MAX, 0, &verdict), "`sensors` is 0");
    REFUSES(foreshock_monitor_score(monitor, NULL, history, 1, SENSORS, NULL), "`verdicts` is NULL");
    REFUSES(foreshock_monitor_score(monitor, &unknown_stream, history, 1, SENSORS, &verdict), "no stream 2");
    REFUSES(foreshock_monitor_push(monitor, NULL, NAN, history, 3, &verdict), "2 sensors");
    REFUSES(foreshock_monitor_push(monitor, NULL, 1.8e12, history, SENSORS, &verdict), "seconds since 1970");
    REFUSES(foreshock_model_expected(model, history, 3, NULL, expected), "2 sensors");
    REFUSES(foreshock_monitor_expected(monitor, unknown_stream, history, SENSORS, NULL, expected), "no stream 2");
    REFUSES(foreshock_monitor_events(monitor, NULL, 2), "`events` is NULL");
    REFUSES(foreshock_monitor_event_origin(monitor, 0, &origin), "no event 0");

    const char *other_names[] = {"speed", "load"};
    ForeshockRows rows = {.readings = history, .rows = 1, .sensors = SENSORS, .names = other_names};
    REFUSES(foreshock_monitor_score_rows(monitor, &rows, &verdict), "flow");
    rows = (ForeshockRows){.readings = history, .rows = 1, .sensors = 3};
    REFUSES(foreshock_monitor_score_rows(monitor, &rows, &verdict), "give `names`");
    rows = (ForeshockRows){.readings = history, .rows = 1, .sensors = SENSORS, .seconds = history, .times = NAMES};
    REFUSES(foreshock_monitor_score_rows(monitor, &rows, &verdict), "both");
    rows = (ForeshockRows){.readings = history, .rows = ROWS, .sensors = SENSORS};
    REFUSES(foreshock_model_rebaseline(model, &rows, other_names, 1), "speed");
    foreshock_monitor_free(monitor);
}

/* A monitor of two streams, of which the first has had some normal rows. */
static ForeshockMonitor *warm_monitor(const ForeshockGpu *gpu, const ForeshockModel *model) {
    ForeshockMonitor *monitor = foreshock_monitor_new(gpu, model, 2);
    ForeshockVerdict verdicts[NORMAL_ROWS];
    assert(foreshock_monitor_score(monitor, NULL, history, NORMAL_ROWS, SENSORS, verdicts));
    return monitor;
}

static void a_fault_is_blamed_and_opens_an_event(const ForeshockGpu *gpu, const ForeshockModel *model) {
    ForeshockMonitor *monitor = warm_monitor(gpu, model);
    size_t streams[] = {0, 1};
    double readings[] = {HIGH_LEVEL[FLOW], HIGH_LEVEL[LEVEL], NAN, 0.5};
    ForeshockVerdict verdicts[2];
    assert(foreshock_monitor_score(monitor, streams, readings, 2, SENSORS, verdicts));
    assert(verdicts[0].alarm && verdicts[0].sensors[0] == LEVEL && verdicts[0].sensors[2] == -1);
    assert(!verdicts[1].alarm && !strcmp(verdicts[1].status, "missing"));

    ForeshockExpected expected[SENSORS];
    assert(foreshock_model_expected(model, HIGH_LEVEL, SENSORS, &verdicts[0], expected));
    assert(fabs(expected[LEVEL].value - 0.5) < 0.3 && expected[LEVEL].value + expected[LEVEL].band < 2);

    for (int row = 0; row < 10; row++) assert(foreshock_monitor_score(monitor, NULL, HIGH_LEVEL, 1, SENSORS, verdicts));
    ForeshockEvent events[2];
    assert(foreshock_monitor_events(monitor, NULL, 0) == 1);
    assert(foreshock_monitor_events(monitor, events, 2) == 1);
    assert(events[0].open && events[0].start == NORMAL_ROWS + 1 && events[0].sensors[0] == LEVEL);
    assert(!strcmp(events[0].kind, "process") && strstr(events[0].summary, "level is 8.5 above"));
    foreshock_monitor_free(monitor);
}

static void a_resumed_monitor_outlives_its_model_and_device(ForeshockGpu *gpu, ForeshockModel *model) {
    ForeshockMonitor *monitor = warm_monitor(gpu, model);
    ForeshockVerdict first, again;
    assert(foreshock_monitor_checkpoint(monitor, "state"));
    assert(foreshock_monitor_score(monitor, NULL, HIGH_LEVEL, 1, SENSORS, &first));
    foreshock_monitor_free(monitor);

    monitor = foreshock_monitor_resume(gpu, model, "state");
    foreshock_model_free(model);
    foreshock_gpu_free(gpu);
    assert(foreshock_monitor_score(monitor, NULL, HIGH_LEVEL, 1, SENSORS, &again));
    assert(again.score == first.score);
    foreshock_monitor_free(monitor);
    foreshock_monitor_free(NULL);
}

int main(void) {
    for (int index = 0; index < ROWS * SENSORS; index++) history[index] = (double)rand() / RAND_MAX;
    ForeshockGpu *gpu = foreshock_gpu_open(NULL);
    bad_fits_are_refused(gpu);
    ForeshockModel *model = fitted_saved_and_loaded(gpu);
    bad_rows_are_refused(gpu, model);
    a_fault_is_blamed_and_opens_an_event(gpu, model);
    a_resumed_monitor_outlives_its_model_and_device(gpu, model);
    return 0;
}
