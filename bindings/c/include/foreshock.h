/* Foreshock for C. Generated from bindings/c/src; docs/c.md has the rules that all calls share. */

#ifndef FORESHOCK_H
#define FORESHOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * A device. Threads may share one.
 */
typedef struct ForeshockGpu ForeshockGpu;

/**
 * A fitted model. Threads may share one.
 */
typedef struct ForeshockModel ForeshockModel;

/**
 * A model on a device, with the state of its streams. One thread at a time may use it.
 */
typedef struct ForeshockMonitor ForeshockMonitor;

/**
 * A stretch of alarms with one cause, or of rows in which a sensor is frozen, silent or beyond a hard limit.
 */
typedef struct ForeshockEvent {
  /**
   * Its stream.
   */
  size_t stream;
  /**
   * Its number in that stream, from 1.
   */
  uint64_t number;
  /**
   * Its first row, counted from 1 among the stream's judged rows.
   */
  uint64_t start;
  /**
   * Its last row so far.
   */
  uint64_t end;
  /**
   * Its highest score.
   */
  double peak;
  /**
   * "process", "sensor" or "limit". It lives as long as the library.
   */
  const char *kind;
  /**
   * What happened, in one sentence. It lives until the monitor is next asked for its events, or freed.
   */
  const char *summary;
  /**
   * The indices of the sensors most to blame, or -1 where there are fewer than three.
   */
  int32_t sensors[3];
  /**
   * Whether it still stands.
   */
  bool open;
} ForeshockEvent;

/**
 * Where and when an event happened. The texts live as long as its summary.
 */
typedef struct ForeshockEventOrigin {
  /**
   * The name of its stream.
   */
  const char *stream;
  /**
   * The time of its first row, or "" if that had none.
   */
  const char *start_time;
  /**
   * The time of its last row so far, or "".
   */
  const char *end_time;
} ForeshockEventOrigin;

/**
 * The judgement of one row.
 */
typedef struct ForeshockVerdict {
  /**
   * How abnormal the row is, in units of the limit.
   */
  double score;
  /**
   * The number of the open event in the row's stream, or 0.
   */
  uint64_t event;
  /**
   * "ok", or why the row was judged less than in full. It lives as long as the library.
   */
  const char *status;
  /**
   * The indices of the sensors most to blame, or -1 where there are fewer than three.
   */
  int32_t sensors[3];
  /**
   * Their shares of the blame.
   */
  float shares[3];
  /**
   * Whether the score exceeds 1.
   */
  bool alarm;
} ForeshockVerdict;

/**
 * What a sensor should read, in its own units.
 */
typedef struct ForeshockExpected {
  /**
   * The likeliest reading.
   */
  double value;
  /**
   * How far to either side of it a normal reading may lie.
   */
  double band;
} ForeshockExpected;

/**
 * Rows of readings, with what else is known of them. Any pointer but `readings` may be NULL.
 */
typedef struct ForeshockRows {
  /**
   * `rows` x `sensors` readings, row after row. NaN is a missing value.
   */
  const double *readings;
  /**
   * The number of rows.
   */
  size_t rows;
  /**
   * The number of readings in a row.
   */
  size_t sensors;
  /**
   * Each sensor's name, by which a model finds its own. With NULL they are the model's sensors in its order, and
   * a fit calls them "1", "2" and so on.
   */
  const char *const *names;
  /**
   * Each row's time in seconds since 1970, or NaN for a row without one.
   */
  const double *seconds;
  /**
   * In place of `seconds`, each row's time as a file would have it, such as "2026-10-24 13:00+02:00".
   */
  const char *const *times;
  /**
   * The name of each row's stream, which is its asset. With NULL all belong to the stream "".
   */
  const char *const *streams;
} ForeshockRows;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Why this thread's last failed call failed. The text lasts until its next one fails.
 */
const char *foreshock_last_error(void);

/**
 * Writes up to `room` `events`: those that the last call with rows closed, and then all that are open. It returns
 * how many there are, which may be more.
 */
size_t foreshock_monitor_events(struct ForeshockMonitor *monitor, struct ForeshockEvent *events, size_t room);

/**
 * Writes the `origin` of the event that `foreshock_monitor_events` last wrote at `index`.
 */
bool foreshock_monitor_event_origin(const struct ForeshockMonitor *monitor,
                                    size_t index,
                                    struct ForeshockEventOrigin *origin);

/**
 * Writes what each of the `sensors` should read in one row of `readings`, given the plant's mode and the other
 * sensors. `verdict` is the row's, so that the sensor that it blames explains no other, or NULL.
 */
bool foreshock_model_expected(const struct ForeshockModel *model,
                              const double *readings,
                              size_t sensors,
                              const struct ForeshockVerdict *verdict,
                              struct ForeshockExpected *expected);

/**
 * The same for a row of the `stream` with this number, in the level and the scale of its own asset.
 */
bool foreshock_monitor_expected(const struct ForeshockMonitor *monitor,
                                size_t stream,
                                const double *readings,
                                size_t sensors,
                                const struct ForeshockVerdict *verdict,
                                struct ForeshockExpected *expected);

/**
 * Opens the adapter with this number or part of a name, or with NULL the best one. "cpu" is the native adapter.
 */
struct ForeshockGpu *foreshock_gpu_open(const char *adapter);

/**
 * The same with this many threads, which change no result. With 0 there are FORESHOCK_THREADS, or one for each core.
 */
struct ForeshockGpu *foreshock_gpu_open_with_threads(const char *adapter, size_t threads);

/**
 * Frees a device. Monitors on it keep working.
 */
void foreshock_gpu_free(struct ForeshockGpu *gpu);

/**
 * Learns from `rows` x `sensors` normal `readings`, row after row. With NULL `names` the sensors are called "1", "2"
 * and so on. `settings` is NULL, the text of a plant file, or a JSON object with its keys.
 */
struct ForeshockModel *foreshock_model_fit(const struct ForeshockGpu *gpu,
                                           const double *readings,
                                           size_t rows,
                                           size_t sensors,
                                           const char *const *names,
                                           const char *settings);

/**
 * Learns from `run_count` separate `runs` of normal operation, which may have times and streams. If
 * `validation_count` is not 0, the limit is set on that many further normal runs. `settings` is as above.
 */
struct ForeshockModel *foreshock_model_fit_runs(const struct ForeshockGpu *gpu,
                                                const struct ForeshockRows *runs,
                                                size_t run_count,
                                                const struct ForeshockRows *validation,
                                                size_t validation_count,
                                                const char *settings);

/**
 * A new model that accepts `count` recalibrated or replaced `sensors`, from a short `stretch` of normal rows since
 * the change. Their names may have wildcards. Its last notes say what was changed.
 */
struct ForeshockModel *foreshock_model_rebaseline(const struct ForeshockModel *model,
                                                  const struct ForeshockRows *stretch,
                                                  const char *const *sensors,
                                                  size_t count);

/**
 * Reads a model file.
 */
struct ForeshockModel *foreshock_model_load(const char *path);

/**
 * Reads a model from the bytes of its file.
 */
struct ForeshockModel *foreshock_model_from_bytes(const uint8_t *bytes, size_t length);

/**
 * Writes a model file. An earlier file stays whole until the new one is.
 */
bool foreshock_model_save(const struct ForeshockModel *model, const char *path);

/**
 * The number of readings in a row. A fit leaves out sensors that hardly ever gave a value.
 */
size_t foreshock_model_sensors(const struct ForeshockModel *model);

/**
 * A sensor's name, which lives as long as the model, or NULL beyond the last.
 */
const char *foreshock_model_sensor_name(const struct ForeshockModel *model, size_t index);

/**
 * A sentence on what the fit left out, assumed or changed, which lives as long as the model, or NULL beyond the last.
 */
const char *foreshock_model_note(const struct ForeshockModel *model, size_t index);

/**
 * Frees a model. Monitors of it keep working.
 */
void foreshock_model_free(struct ForeshockModel *model);

/**
 * A monitor of `streams` streams, numbered from 0. A single one is called "", and several by their numbers. For
 * streams with names of your own, give 0: each is added when it first comes.
 */
struct ForeshockMonitor *foreshock_monitor_new(const struct ForeshockGpu *gpu,
                                               const struct ForeshockModel *model,
                                               size_t streams);

/**
 * Writes the `number` of the stream called `name`, which is added if it is new.
 */
bool foreshock_monitor_stream(struct ForeshockMonitor *monitor, const char *name, size_t *number);

/**
 * Judges `rows` x `sensors` `readings` as they come, with no times, and writes `rows` `verdicts`. NaN is a missing
 * value. `streams` has the number of each row's stream, or is NULL if all belong to stream 0.
 */
bool foreshock_monitor_score(struct ForeshockMonitor *monitor,
                             const size_t *streams,
                             const double *readings,
                             size_t rows,
                             size_t sensors,
                             struct ForeshockVerdict *verdicts);

/**
 * Judges `rows` as `foreshock detect` judges a file, by their names, times and streams, and writes a verdict for
 * each. One that is not judged itself, such as a repeat, gets the verdict of the row before it.
 */
bool foreshock_monitor_score_rows(struct ForeshockMonitor *monitor,
                                  const struct ForeshockRows *rows,
                                  struct ForeshockVerdict *verdicts);

/**
 * Takes the next row of the `stream` with this name, or with NULL of "", as `foreshock watch` takes a line. Its time
 * is in `seconds` since 1970, or NaN. It writes the stream's latest `verdict`, whose status is "held" if the row was
 * dropped, or waits for the rest of its readings.
 */
bool foreshock_monitor_push(struct ForeshockMonitor *monitor,
                            const char *stream,
                            double seconds,
                            const double *readings,
                            size_t sensors,
                            struct ForeshockVerdict *verdict);

/**
 * A sentence on what the last call that took rows dropped or assumed, or NULL beyond the last. It lives until the
 * next such call.
 */
const char *foreshock_monitor_note(const struct ForeshockMonitor *monitor, size_t index);

/**
 * Writes the state of every stream to a file. It works even after the device has failed.
 */
bool foreshock_monitor_checkpoint(const struct ForeshockMonitor *monitor, const char *path);

/**
 * A monitor that goes on from a checkpoint file of the same model, or of one with most of its sensors.
 */
struct ForeshockMonitor *foreshock_monitor_resume(const struct ForeshockGpu *gpu,
                                                  const struct ForeshockModel *model,
                                                  const char *path);

/**
 * Frees a monitor.
 */
void foreshock_monitor_free(struct ForeshockMonitor *monitor);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FORESHOCK_H */
