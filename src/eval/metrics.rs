//! How well alarms and scores agree with the truth.
//!
//! Every row counts for itself. There is no point adjustment, the practice of crediting a whole faulty stretch for one
//! alarm inside it, under which even random alarms score well.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::Verdict;

/// Alarms in a row that make an alarm sustained.
pub const SUSTAINED_ROWS: usize = 5;

/// The rows of one run. Each list has an entry for every row.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// A higher score means more abnormal, and NaN means that the row has no score.
    pub scores: Vec<f64>,
    /// Whether the row alarmed.
    pub alarms: Vec<bool>,
    /// Whether it is labelled faulty.
    pub faulty: Vec<bool>,
}

impl Run {
    /// A monitor's verdicts, with the label of each.
    pub fn of_verdicts(verdicts: &[Verdict], faulty: &[bool]) -> Self {
        Self {
            scores: verdicts.iter().map(|verdict| verdict.score).collect(),
            alarms: verdicts.iter().map(|verdict| verdict.alarm).collect(),
            faulty: faulty.to_vec(),
        }
    }
}

/// The scores, alarms and labels of a run differ in length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("run {run} has {scores} scores, {alarms} alarms and {labels} labels; give one of each for every row")]
pub struct LengthMismatch {
    /// The run, counted from 1.
    pub run: usize,
    /// How many scores it has.
    pub scores: usize,
    /// How many alarms it has.
    pub alarms: usize,
    /// How many labels it has.
    pub labels: usize,
}

/// A detector's results on labelled rows. Rates and areas lie between 0 and 1; a figure is `None` where undefined.
///
/// ```
/// use foreshock::eval::metrics::Metrics;
///
/// let scores = [0.1, 0.4, 0.3, 2.0];
/// let metrics = Metrics::new(&scores, &scores.map(|score| score > 1.0), &[false, false, true, true])?;
/// assert_eq!(metrics.detection_rate, Some(0.5));
/// assert_eq!(metrics.delay, Some(1.0));
/// # Ok::<(), foreshock::eval::metrics::LengthMismatch>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    /// All rows.
    pub rows: usize,
    /// Rows labelled faulty.
    pub faulty_rows: usize,
    /// Rows labelled normal.
    pub normal_rows: usize,
    /// Rows whose score is NaN. They count in every figure, and rank below all others.
    pub unscored_rows: usize,
    /// Faulty rows with an alarm.
    pub true_alarms: usize,
    /// Normal rows with an alarm.
    pub false_alarms: usize,
    /// The share of faulty rows with an alarm (recall).
    pub detection_rate: Option<f64>,
    /// The share of normal rows with an alarm.
    pub false_alarm_rate: Option<f64>,
    /// The share of faulty rows without an alarm.
    pub missed_rate: Option<f64>,
    /// The share of alarms that fall on faulty rows.
    pub precision: Option<f64>,
    /// Twice the true alarms over the sum of alarms and faulty rows: the harmonic mean of precision and recall.
    pub f1: Option<f64>,
    /// The area under the ROC curve: the chance that a faulty row outscores a normal one, with ties counted half.
    pub roc_area: Option<f64>,
    /// Average precision: the mean, over faulty rows, of the precision among all rows that score at least as high.
    pub pr_area: Option<f64>,
    /// Unbroken stretches of faulty rows.
    pub stretches: usize,
    /// Stretches that hold an alarm.
    pub stretches_found: usize,
    /// Stretches that hold [`SUSTAINED_ROWS`] alarms in a row.
    pub stretches_sustained: usize,
    /// Rows from the onset of a stretch to its first alarm (0 = at once), averaged over the stretches found.
    pub delay: Option<f64>,
    /// Rows from the onset to the first of [`SUSTAINED_ROWS`] alarms in a row that all lie within the stretch,
    /// averaged over the stretches that have them.
    pub sustained_delay: Option<f64>,
}

impl Metrics {
    /// The figures of one run, from a monitor's verdicts.
    ///
    /// # Errors
    /// There is not a label for each verdict.
    pub fn of_verdicts(verdicts: &[Verdict], faulty: &[bool]) -> Result<Self, LengthMismatch> {
        Self::pooled(&[Run::of_verdicts(verdicts, faulty)])
    }

    /// Evaluates one run. A higher score means more abnormal, and NaN means that the row has no score.
    ///
    /// # Errors
    /// If the three slices differ in length.
    pub fn new(scores: &[f64], alarms: &[bool], faulty: &[bool]) -> Result<Self, LengthMismatch> {
        Self::pooled(&[Run { scores: scores.to_vec(), alarms: alarms.to_vec(), faulty: faulty.to_vec() }])
    }

    /// Evaluates the rows of several runs together. No stretch spans two runs.
    ///
    /// The two areas rank the scores of all runs against each other, so they mean something only if the runs' scores
    /// share a scale.
    ///
    /// # Errors
    /// If the three slices of a run differ in length.
    pub fn pooled(runs: &[Run]) -> Result<Self, LengthMismatch> {
        let mut counts = AlarmCounts::default();
        let mut ranking = Vec::new();
        for (number, Run { scores, alarms, faulty }) in (1..).zip(runs) {
            if scores.len() != faulty.len() || alarms.len() != faulty.len() {
                let labels = faulty.len();
                return Err(LengthMismatch { run: number, scores: scores.len(), alarms: alarms.len(), labels });
            }
            counts.add(alarms, faulty);
            for (&score, &is_faulty) in scores.iter().zip(faulty) {
                ranking.push(RankedRow { score: (!score.is_nan()).then_some(score), is_faulty });
            }
        }
        let AlarmCounts { faulty_rows, true_alarms, false_alarms, stretches, delays, sustained_delays } = counts;
        let rows = ranking.len();
        let normal_rows = rows - faulty_rows;
        let alarms = true_alarms + false_alarms;
        let RankSums { won_pairs, precision_sum } = RankSums::of(&mut ranking);
        Ok(Self {
            rows,
            faulty_rows,
            normal_rows,
            unscored_rows: ranking.iter().filter(|row| row.score.is_none()).count(),
            true_alarms,
            false_alarms,
            detection_rate: ratio(true_alarms, faulty_rows),
            false_alarm_rate: ratio(false_alarms, normal_rows),
            missed_rate: ratio(faulty_rows - true_alarms, faulty_rows),
            precision: ratio(true_alarms, alarms),
            f1: ratio(2 * true_alarms, alarms + faulty_rows),
            roc_area: (faulty_rows > 0 && normal_rows > 0)
                .then(|| won_pairs / (faulty_rows as f64 * normal_rows as f64)),
            pr_area: (faulty_rows > 0).then(|| precision_sum / faulty_rows as f64),
            stretches,
            stretches_found: delays.len(),
            stretches_sustained: sustained_delays.len(),
            delay: ratio(delays.iter().sum(), delays.len()),
            sustained_delay: ratio(sustained_delays.iter().sum(), sustained_delays.len()),
        })
    }
}

fn ratio(numerator: usize, denominator: usize) -> Option<f64> {
    (denominator > 0).then(|| numerator as f64 / denominator as f64)
}

/// Where the first `length` alarms in a row begin.
fn first_streak(alarms: &[bool], length: usize) -> Option<usize> {
    alarms.windows(length).position(|window| window.iter().all(|&alarm| alarm))
}

/// What is counted of the alarms, whatever the scores.
#[derive(Default)]
struct AlarmCounts {
    faulty_rows: usize,
    true_alarms: usize,
    false_alarms: usize,
    stretches: usize,
    /// For each faulty stretch with an alarm, the rows before its first.
    delays: Vec<usize>,
    /// The same for sustained alarms.
    sustained_delays: Vec<usize>,
}

impl AlarmCounts {
    /// Adds one run.
    fn add(&mut self, alarms: &[bool], faulty: &[bool]) {
        let mut start = 0;
        for labels in faulty.chunk_by(|a, b| a == b) {
            let alarms = &alarms[start..start + labels.len()];
            start += labels.len();
            let raised = alarms.iter().filter(|&&alarm| alarm).count();
            let is_faulty = labels[0];
            if is_faulty {
                self.stretches += 1;
                self.faulty_rows += labels.len();
                self.true_alarms += raised;
                self.delays.extend(first_streak(alarms, 1));
                self.sustained_delays.extend(first_streak(alarms, SUSTAINED_ROWS));
            } else {
                self.false_alarms += raised;
            }
        }
    }
}

struct RankedRow {
    /// Never NaN.
    score: Option<f64>,
    is_faulty: bool,
}

/// The numerators of the two areas.
#[derive(Default)]
struct RankSums {
    /// The pairs in which a faulty row outscores a normal one, with ties counted half.
    won_pairs: f64,
    /// The sum of the precisions at the faulty rows.
    precision_sum: f64,
}

impl RankSums {
    /// Sorts the `rows`, the highest score first, and goes down them.
    fn of(rows: &mut [RankedRow]) -> Self {
        // `None` sorts below every number and there is no NaN, so the order is total. `total_cmp` would part -0 from 0.
        rows.sort_unstable_by(|a, b| b.score.partial_cmp(&a.score).unwrap_or(Ordering::Equal));
        let mut sums = Self::default();
        let mut faulty_so_far = 0.0;
        let mut rows_so_far = 0.0;
        // No threshold separates equal scores, so they enter together.
        for tie in rows.chunk_by(|a, b| a.score == b.score) {
            let faulty = tie.iter().filter(|row| row.is_faulty).count() as f64;
            let normal = tie.len() as f64 - faulty;
            sums.won_pairs += normal * (faulty_so_far + faulty / 2.0);
            faulty_so_far += faulty;
            rows_so_far += tie.len() as f64;
            sums.precision_sum += faulty * faulty_so_far / rows_so_far;
        }
        sums
    }
}
