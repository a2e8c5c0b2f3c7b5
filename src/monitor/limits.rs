//! Control limits: each statistic's null distribution, and the false alarms that the statistics share.

use serde::Serialize;

use super::MIN_ROWS;
use crate::arrays::Arrays;
use crate::detectors::{Config, Detector, LimitRule, Method};
use crate::stats::kde::Kde;
use crate::stats::moments::independent_count;
use crate::{Error, Result};

/// The most scores of one statistic that a model keeps, as evenly spaced quantiles.
const KEPT_SCORES: usize = 10_000;

/// A statistic and its control limit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Chart {
    /// The method that gives it.
    pub method: Method,
    /// Its name.
    pub statistic: &'static str,
    /// The value above which it alarms.
    pub limit: f64,
    /// The rows whose scores set the limit.
    pub rows: usize,
    /// How many independent rows they are worth, given their autocorrelation.
    pub independent_rows: f64,
    /// The indices of the detector and of the statistic.
    #[serde(skip)]
    pub(super) place: [usize; 2],
    /// The index and the limit of a statistic that must be high too.
    #[serde(skip)]
    pub(super) witness: Option<(usize, f64)>,
}

/// Keeps what the limits need of a detector's `statistics` on normal rows, which are in time order.
pub(super) fn store(arrays: &mut Arrays, method: Method, detector: &dyn Detector, statistics: &[f32]) -> Result<()> {
    let names = detector.statistics();
    let rows = statistics.len() / names.len();
    if rows < MIN_ROWS / 3 {
        return Err(Error::Data(format!("too few rows: only {rows} are left to set the limit of {method}")));
    }
    for (index, name) in names.iter().enumerate() {
        let mut scores: Vec<f32> = statistics.iter().skip(index).step_by(names.len()).copied().collect();
        let independent = independent_count(&logarithms(&scores));
        arrays.put(&format!("null/{method}/{name}.rows"), &[], vec![rows as f64, independent]);
        scores.sort_by(f32::total_cmp);
        let kept = rows.min(KEPT_SCORES);
        arrays.put(
            &format!("null/{method}/{name}"),
            &[],
            (0..kept).map(|i| scores[(2 * i + 1) * rows / (2 * kept)]).collect(),
        );
    }
    Ok(())
}

/// Scores near 0 say nothing of the upper tail, and must not widen the kernel, so they are raised to a floor.
fn logarithms(scores: &[f32]) -> Vec<f64> {
    let mut scores: Vec<f64> = scores.iter().copied().map(f64::from).collect();
    let floor = (0.25 * super::screen::quantile(&mut scores.clone(), 0.5)).max(1e-6);
    scores.iter_mut().for_each(|score| *score = score.max(floor).ln());
    scores
}

/// The limits of all the statistics that `config` watches. Methods share the false alarms equally, and so do the
/// statistics of a method.
pub(super) fn charts(config: &Config, arrays: &Arrays) -> Result<Vec<Chart>> {
    let mut charts = Vec::new();
    for (detector, &method) in config.methods.iter().enumerate() {
        let names = config.detector(method).statistics();
        let own = names.len() - usize::from(config.detector(method).has_witness());
        let rate = config.false_alarms / (config.methods.len() * own) as f64;
        let chart = |index: usize| chart(config, arrays, method, [detector, index], rate);
        let witness = (own < names.len() && config.methods.len() > 1).then(|| chart(own)).transpose()?;
        for index in 0..own {
            charts.push(Chart { witness: witness.as_ref().map(|witness| (own, witness.limit)), ..chart(index)? });
        }
    }
    Ok(charts)
}

fn chart(config: &Config, arrays: &Arrays, method: Method, place: [usize; 2], rate: f64) -> Result<Chart> {
    let statistic = config.detector(method).statistics()[place[1]];
    let scores = arrays.rows::<f32>(&format!("null/{method}/{statistic}"), &[])?;
    let counts = arrays.get::<f64>(&format!("null/{method}/{statistic}.rows"), 2, &[])?;
    let (rows, independent_rows) = (counts[0] as usize, counts[1]);
    let estimate =
        |scores: &[f64], count| Kde::new(scores, count, config.bandwidth, config.bandwidth_factor).limit(rate);
    let limit = match config.limit {
        LimitRule::HeldOut => estimate(&logarithms(scores), independent_rows).exp(),
        LimitRule::Training => estimate(&scores.iter().copied().map(f64::from).collect::<Vec<_>>(), counts[0]),
    };
    if !(limit.is_finite() && limit > 0.0) {
        return Err(Error::Numerical(format!("the scores of {method} give no limit for {statistic}")));
    }
    Ok(Chart { method, statistic, limit, rows, independent_rows, place, witness: None })
}

/// Wilson's 90% interval around `rate`, for as many trials as the least certain chart has independent rows.
pub(super) fn likely_rate(rate: f64, charts: &[Chart]) -> [f64; 2] {
    let doubt = 1.645f64.powi(2) / charts.iter().map(|chart| chart.independent_rows).fold(f64::INFINITY, f64::min);
    let reach = (doubt * (rate * (1.0 - rate) + doubt / 4.0)).sqrt();
    [-reach, reach].map(|side| (rate + doubt / 2.0 + side) / (1.0 + doubt))
}
