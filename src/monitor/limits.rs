//! Control limits: each statistic's null distribution, and the false alarms that the statistics share.

use serde::Serialize;

use super::MIN_ROWS;
use crate::arrays::Arrays;
use crate::detectors::{Config, Detector, LimitRule, Method};
use crate::stats::kde::Kde;
use crate::stats::moments::{independent_count, mean_and_deviation, quantile};
use crate::{Error, Result};

/// The most scores of one statistic that a model keeps, as evenly spaced quantiles.
const KEPT_SCORES: usize = 10_000;

/// A factor on the kernel's width, for the tail beyond the largest score that was seen.
const WIDENING: f64 = 1.3;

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
    /// How many independent rows they are worth, given the autocorrelation of their high scores.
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
        return Err(Error::Data(format!(
            "too few rows: only {rows} are left to set the limit of {method} once its windows are full; give longer runs"
        )));
    }
    for (index, name) in names.iter().enumerate() {
        let mut scores: Vec<f32> = statistics.iter().skip(index).step_by(names.len()).copied().collect();
        let [upper, tail] = [0.5, 0.9].map(|share| independent_count(&upper_logarithms(&scores, share).0));
        arrays.put(&format!("null/{method}/{name}.rows"), &[], vec![rows as f64, upper, tail]);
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

/// The logarithms of `scores`, each raised to at least their `share` quantile, and that quantile.
fn upper_logarithms(scores: &[f32], share: f64) -> (Vec<f64>, f64) {
    let logarithms: Vec<f64> = scores.iter().map(|&score| f64::from(score).max(1e-9).ln()).collect();
    let floor = quantile(&mut logarithms.clone(), share);
    (logarithms.iter().map(|logarithm| logarithm.max(floor)).collect(), floor)
}

/// The limit from a density of the scores' logarithms. Only the upper half says how wide its kernel is, and outliers
/// do not; scores that are worth few independent ones get a wider kernel, and so a higher limit.
fn robust_limit(config: &Config, scores: &[f32], [independent, widest]: [f64; 2], rate: f64) -> f64 {
    let [(logarithms, _), (_, median), (_, high)] = [0.0, 0.5, 0.9].map(|share| upper_logarithms(scores, share));
    let width = config.bandwidth.width(WIDENING * (high - median) / 1.2816, independent).clamp(0.01, widest);
    Kde { scores: &logarithms, width: config.bandwidth_factor * width }.limit(rate).exp()
}

/// The limit as the papers set it, from a density of the scores themselves.
fn plain_limit(config: &Config, scores: &[f32], rows: f64, rate: f64) -> f64 {
    let scores: Vec<f64> = scores.iter().copied().map(f64::from).collect();
    let (mean, deviation) = mean_and_deviation(scores.iter().copied());
    // Equal scores still get a limit a little above them.
    let width = (config.bandwidth_factor * config.bandwidth.width(deviation, rows)).max(1e-6 * mean).max(1e-12);
    Kde { scores: &scores, width }.limit(rate)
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
        let witness = (own < names.len() && config.methods.contains(&Method::Scan)).then(|| chart(own)).transpose()?;
        for index in 0..own {
            let mut chart = chart(index)?;
            if let Some(witness) = &witness {
                chart.witness = Some((own, witness.limit));
                chart.independent_rows = chart.independent_rows.max(witness.independent_rows);
            }
            charts.push(chart);
        }
    }
    Ok(charts)
}

fn chart(config: &Config, arrays: &Arrays, method: Method, place: [usize; 2], rate: f64) -> Result<Chart> {
    let statistic = config.detector(method).statistics()[place[1]];
    let scores = arrays.rows::<f32>(&format!("null/{method}/{statistic}"), &[])?;
    let counts = arrays.get::<f64>(&format!("null/{method}/{statistic}.rows"), 3, &[])?;
    let (rows, independent_rows) = (counts[0] as usize, counts[2]);
    let limit = match config.limit {
        LimitRule::HeldOut => robust_limit(config, scores, [counts[1], config.detector(method).widest_kernel()], rate),
        LimitRule::Training => plain_limit(config, scores, counts[0], rate),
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
