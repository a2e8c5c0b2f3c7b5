/* Two pumps with times and names give the same results through C as through the program in FORESHOCK_PROGRAM.
 * It writes files to the current folder. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "foreshock.h"

#define FORESHOCK(arguments) assert(system("\"$FORESHOCK_PROGRAM\" " arguments " 2> notes.txt") == 0)
#define SUCCEEDS(call) assert((call) || (fprintf(stderr, "%s\n", foreshock_last_error()), 0))

enum { FLOW, HEAD, POWER, SENSORS };
enum { PUMPS = 2, MINUTES = 400, ROWS = PUMPS * MINUTES, MOST_EVENTS = 32 };

static const char *const NAMES[SENSORS] = {"flow", "head", "power"};
static const char *const PUMP_NAMES[PUMPS] = {"north", "south"};
static const char *const PLANT_FILE = "methods = ['scan']\n"
                                      "exclude = ['2026-01-01T02:00/2026-01-01T02:30']\n"
                                      "sensors.power.unit = 'kW'\n";
static const double NEW_YEAR_2026 = 1767225600;

typedef struct {
    double readings[ROWS][SENSORS];
    double seconds[ROWS];
    const char *streams[ROWS];
    char time_texts[ROWS][20];
    const char *times[ROWS];
} Recording;

/* A whole number of thousandths, which a file holds exactly. */
static double noise(void) { return (rand() % 1000 + rand() % 1000) / 1000.0; }

/* The pumps take turns. The south one is larger, and after minute 100 both are off the air for an hour. */
static void record(Recording *recording) {
    for (int row = 0; row < ROWS; row++) {
        int pump = row % PUMPS;
        int minute = row / PUMPS;
        double load = noise();
        for (int sensor = 0; sensor < SENSORS; sensor++) {
            recording->readings[row][sensor] = (load + noise()) * (1 + 2 * pump) + 40 * pump;
        }
        recording->seconds[row] = NEW_YEAR_2026 + 60 * (minute < 100 ? minute : minute + 60);
        recording->streams[row] = PUMP_NAMES[pump];
        time_t time = (time_t)recording->seconds[row];
        strftime(recording->time_texts[row], sizeof *recording->time_texts, "%Y-%m-%d %H:%M:%S", gmtime(&time));
        recording->times[row] = recording->time_texts[row];
    }
}

static ForeshockRows rows_of(const Recording *recording) {
    return (ForeshockRows){.readings = *recording->readings, .rows = ROWS, .sensors = SENSORS, .names = NAMES,
                           .seconds = recording->seconds, .streams = recording->streams};
}

static void write_csv(const Recording *recording, const char *path) {
    FILE *file = fopen(path, "w");
    fputs("time,pump,flow,head,power\n", file);
    for (int row = 0; row < ROWS; row++) {
        const double *own = recording->readings[row];
        fprintf(file, "%s,%s,%.17g,%.17g,%.17g\n", recording->times[row], recording->streams[row], own[FLOW], own[HEAD],
                own[POWER]);
    }
    fclose(file);
}

/* A table that the program wrote, with tabs between its cells, read a line at a time. */
typedef struct {
    FILE *file;
    char header[1024];
    char line[1024];
} Output;

static Output open_output(const char *path) {
    Output output = {.file = fopen(path, "r")};
    assert(output.file && fgets(output.header, sizeof output.header, output.file));
    return output;
}

static bool next_line(Output *output) {
    if (fgets(output->line, sizeof output->line, output->file)) return true;
    fclose(output->file);
    return false;
}

static bool cell_equals(const char *cell, const char *text) {
    return strcspn(cell, "\t\n") == strlen(text) && !strncmp(cell, text, strlen(text));
}

static const char *cell(const Output *output, const char *column) {
    const char *own = output->line;
    for (const char *name = output->header; !cell_equals(name, column); name = strchr(name, '\t') + 1) {
        own = strchr(own, '\t') + 1;
    }
    return own;
}

/* An empty cell counts as 0. */
static bool cell_is_near(const Output *output, const char *column, double number) {
    const char *text = cell(output, column);
    double theirs = cell_equals(text, "") ? 0 : atof(text);
    return fabs(theirs - number) <= 1e-3 * (1 + fabs(number));
}

static bool notes_have(const char *words) {
    static char notes[1 << 14];
    FILE *file = fopen("notes.txt", "r");
    notes[fread(notes, 1, sizeof notes - 1, file)] = '\0';
    fclose(file);
    return strstr(notes, words);
}

/* Compares `verdicts` with the program's lines, and returns how many there are. */
static int same_verdicts(const char *path, const ForeshockVerdict *verdicts) {
    int lines = 0;
    for (Output output = open_output(path); next_line(&output); lines++) {
        const ForeshockVerdict *verdict = &verdicts[atoi(cell(&output, "row")) - 1];
        assert(cell_is_near(&output, "score", verdict->score));
        assert(cell_equals(cell(&output, "status"), verdict->status));
        assert(cell_is_near(&output, "event", (double)verdict->event));
        assert(!verdict->alarm || cell_equals(cell(&output, "sensor_1"), NAMES[verdict->sensors[0]]));
    }
    return lines;
}

static void same_expected_values(ForeshockMonitor *monitor, const Recording *today, const ForeshockVerdict *verdicts) {
    for (Output output = open_output("verdicts.tsv"); next_line(&output);) {
        int row = atoi(cell(&output, "row")) - 1;
        size_t stream;
        ForeshockExpected expected[SENSORS];
        SUCCEEDS(foreshock_monitor_stream(monitor, today->streams[row], &stream));
        SUCCEEDS(foreshock_monitor_expected(monitor, stream, today->readings[row], SENSORS, &verdicts[row], expected));
        assert(cell_is_near(&output, "expected_power", expected[POWER].value));
        assert(cell_is_near(&output, "band_power", expected[POWER].band));
    }
}

static void same_events(ForeshockMonitor *monitor) {
    ForeshockEvent events[MOST_EVENTS];
    size_t count = foreshock_monitor_events(monitor, events, MOST_EVENTS);
    size_t index = 0;
    for (Output output = open_output("events.tsv"); next_line(&output); index++) {
        ForeshockEventOrigin origin;
        SUCCEEDS(foreshock_monitor_event_origin(monitor, index, &origin));
        assert(cell_equals(cell(&output, "stream"), origin.stream));
        assert(cell_equals(cell(&output, "start_time"), origin.start_time));
        assert(cell_equals(cell(&output, "end_time"), origin.end_time));
        assert(cell_equals(cell(&output, "summary"), events[index].summary));
        assert(cell_is_near(&output, "open", events[index].open));
    }
    assert(index == count && count > 0 && strstr(events[count - 1].summary, "kW"));
}

static ForeshockModel *fit_both_ways(const ForeshockGpu *gpu) {
    static Recording history;
    record(&history);
    write_csv(&history, "history.csv");
    FILE *file = fopen("plant.toml", "w");
    fputs(PLANT_FILE, file);
    fclose(file);
    FORESHOCK("fit history.csv --stream pump --config plant.toml -o pumps.model");

    ForeshockRows run = rows_of(&history);
    run.seconds = NULL;
    run.times = history.times;
    ForeshockModel *model = foreshock_model_fit_runs(gpu, &run, 1, NULL, 0, PLANT_FILE);
    SUCCEEDS(model);
    assert(foreshock_model_note(model, 0));
    for (size_t index = 0; foreshock_model_note(model, index); index++) {
        assert(notes_have(foreshock_model_note(model, index)));
    }
    return model;
}

static void score_rows_is_detect(const ForeshockGpu *gpu, const ForeshockModel *model, const Recording *today) {
    static ForeshockVerdict verdicts[ROWS];
    FORESHOCK("detect pumps.model today.csv --expected -o verdicts.tsv --events events.tsv");
    ForeshockMonitor *monitor = foreshock_monitor_new(gpu, model, 0);
    ForeshockRows rows = rows_of(today);
    SUCCEEDS(foreshock_monitor_score_rows(monitor, &rows, verdicts));
    assert(same_verdicts("verdicts.tsv", verdicts) == ROWS - 1);
    assert(!strcmp(verdicts[100 * PUMPS].status, "gap"));
    assert(strstr(foreshock_monitor_note(monitor, 0), "duplicates") && notes_have(foreshock_monitor_note(monitor, 0)));
    same_expected_values(monitor, today, verdicts);
    same_events(monitor);
    foreshock_monitor_free(monitor);
}

static void push_is_watch(const ForeshockGpu *gpu, const ForeshockModel *model, const Recording *today) {
    static ForeshockVerdict verdicts[ROWS];
    FORESHOCK("watch pumps.model --format tsv < today.csv > watched.tsv");
    ForeshockMonitor *monitor = foreshock_monitor_new(gpu, model, 0);
    int judged = 0;
    for (int row = 0; row < ROWS; row++) {
        SUCCEEDS(foreshock_monitor_push(monitor, today->streams[row], today->seconds[row], today->readings[row], SENSORS,
                                        &verdicts[row]));
        judged += strcmp(verdicts[row].status, "held") != 0;
    }
    assert(same_verdicts("watched.tsv", verdicts) == judged && judged == ROWS - 1);
    foreshock_monitor_free(monitor);
}

static void rebaseline_is_the_same(const ForeshockGpu *gpu, const ForeshockModel *model) {
    static Recording since;
    static ForeshockVerdict verdicts[ROWS];
    record(&since);
    for (int row = 0; row < ROWS; row++) since.readings[row][HEAD] += 25;
    write_csv(&since, "since.csv");
    FORESHOCK("rebaseline pumps.model since.csv --sensor head -o new.model");

    ForeshockRows rows = rows_of(&since);
    ForeshockModel *accepted = foreshock_model_rebaseline(model, &rows, &NAMES[HEAD], 1);
    SUCCEEDS(accepted);
    size_t last = 0;
    while (foreshock_model_note(accepted, last + 1)) last++;
    assert(strstr(foreshock_model_note(accepted, last), "head") && notes_have(foreshock_model_note(accepted, last)));

    FORESHOCK("detect new.model since.csv -o accepted.tsv");
    ForeshockMonitor *monitor = foreshock_monitor_new(gpu, accepted, 0);
    SUCCEEDS(foreshock_monitor_score_rows(monitor, &rows, verdicts));
    assert(same_verdicts("accepted.tsv", verdicts) == ROWS);
    foreshock_monitor_free(monitor);
    foreshock_model_free(accepted);
}

int main(void) {
    ForeshockGpu *gpu = foreshock_gpu_open(NULL);
    ForeshockModel *model = fit_both_ways(gpu);

    /* The north pump sends one row twice, and from minute 300 on the south one draws more power. */
    static Recording today;
    record(&today);
    int repeat = 50 * PUMPS;
    memcpy(today.readings[repeat], today.readings[repeat - PUMPS], sizeof *today.readings);
    today.seconds[repeat] = today.seconds[repeat - PUMPS];
    today.times[repeat] = today.times[repeat - PUMPS];
    for (int row = 300 * PUMPS + 1; row < ROWS; row += PUMPS) today.readings[row][POWER] += 20;
    write_csv(&today, "today.csv");

    score_rows_is_detect(gpu, model, &today);
    push_is_watch(gpu, model, &today);
    rebaseline_is_the_same(gpu, model);
    foreshock_model_free(model);
    foreshock_gpu_free(gpu);
    return 0;
}
