//! How well alarms and scores agree with the truth.
//!
//! Every row counts for itself. There is no point adjustment, the practice of crediting a whole faulty stretch for one
//! alarm inside it, under which even random alarms score well.

use serde::{Deserialize, Serialize};

/// Alarms in a row that make an alarm sustained.
pub const SUSTAINED_ROWS: usize = 5;

/// One run's scores, alarms and labels (true for a faulty row), each with an entry for every row.
pub type Run<'a> = (&'a [f64], &'a [bool], &'a [bool]);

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
    pub fn of_verdicts(verdicts: &[crate::Verdict], faulty: &[bool]) -> Result<Self, LengthMismatch> {
        let (scores, alarms): (Vec<_>, Vec<_>) = verdicts.iter().map(|verdict| (verdict.score, verdict.alarm)).unzip();
        Self::new(&scores, &alarms, faulty)
    }

    /// Evaluates one run. A higher score means more abnormal, and NaN means that the row has no score.
    ///
    /// # Errors
    /// If the three slices differ in length.
    pub fn new(scores: &[f64], alarms: &[bool], faulty: &[bool]) -> Result<Self, LengthMismatch> {
        Self::pooled([(scores, alarms, faulty)])
    }

    /// Evaluates the rows of several runs together. No stretch spans two runs.
    ///
    /// The two areas rank the scores of all runs against each other, so they mean something only if the runs' scores
    /// share a scale.
    ///
    /// # Errors
    /// If the three slices of a run differ in length.
    pub fn pooled<'a>(runs: impl IntoIterator<Item = Run<'a>>) -> Result<Self, LengthMismatch> {
        let mut ranking = Vec::new();
        let (mut faulty_rows, mut true_alarms, mut false_alarms, mut stretches) = (0, 0, 0, 0);
        let (mut delays, mut sustained_delays) = (Vec::new(), Vec::new());
        for (run, (scores, alarms, faulty)) in (1..).zip(runs) {
            if scores.len() != faulty.len() || alarms.len() != faulty.len() {
                return Err(LengthMismatch { run, scores: scores.len(), alarms: alarms.len(), labels: faulty.len() });
            }
            ranking
                .extend(scores.iter().zip(faulty).map(|(&score, &label)| ((!score.is_nan()).then_some(score), label)));
            let mut rest = alarms;
            for labels in faulty.chunk_by(|a, b| a == b) {
                let alarms;
                (alarms, rest) = rest.split_at(labels.len());
                let raised = alarms.iter().filter(|&&alarm| alarm).count();
                if labels[0] {
                    stretches += 1;
                    faulty_rows += labels.len();
                    true_alarms += raised;
                    delays.extend(first_streak(alarms, 1));
                    sustained_delays.extend(first_streak(alarms, SUSTAINED_ROWS));
                } else {
                    false_alarms += raised;
                }
            }
        }
        let (rows, alarms) = (ranking.len(), true_alarms + false_alarms);
        let normal_rows = rows - faulty_rows;
        let (won_pairs, precision_sum) = rank(&mut ranking);
        Ok(Self {
            rows,
            faulty_rows,
            normal_rows,
            unscored_rows: ranking.iter().filter(|(score, _)| score.is_none()).count(),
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

/// Sorts (score, faulty) rows, and returns the numerators of the two areas: the pairs in which a faulty row outscores
/// a normal one, and the sum of the precisions at the faulty rows.
fn rank(rows: &mut [(Option<f64>, bool)]) -> (f64, f64) {
    // `None` sorts below every number and there is no NaN, so the order is total. `total_cmp` would part -0 from 0.
    rows.sort_unstable_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));
    let (mut faulty_so_far, mut rows_so_far, mut won_pairs, mut precision_sum) = (0.0, 0.0, 0.0, 0.0);
    // No threshold separates equal scores, so they enter together.
    for tie in rows.chunk_by(|a, b| a.0 == b.0) {
        let faulty = tie.iter().filter(|row| row.1).count() as f64;
        won_pairs += (tie.len() as f64 - faulty) * (faulty_so_far + faulty / 2.0);
        faulty_so_far += faulty;
        rows_so_far += tie.len() as f64;
        precision_sum += faulty * faulty_so_far / rows_so_far;
    }
    (won_pairs, precision_sum)
}
