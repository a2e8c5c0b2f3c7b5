//! The density of a statistic's scores on normal rows, from which its limit comes.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::{Config, LimitRule};
use crate::stats::kde::Kde;
use crate::stats::moments::{independent_count, mean_and_deviation, quantile};

/// The most scores of one statistic that a model keeps, as evenly spaced quantiles.
const KEPT_SCORES: usize = 10_000;

/// The deviations between the median of a normal distribution and its 90th percentile.
const NINTH_DECILE: f64 = 1.2816;

/// The narrowest kernel for logarithms, which puts the limit a few percent above scores that are all equal.
const NARROWEST_KERNEL: f64 = 0.01;

/// The density of a statistic in normal operation: a Gaussian around each score.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Density {
    /// The name of the array with the scores, from the lowest up.
    pub scores: String,
    /// Whether the Gaussians lie around the scores' logarithms.
    pub logarithmic: bool,
    /// Their deviation.
    pub width: f64,
    /// The rows that the scores stand for.
    pub rows: usize,
    /// How many independent rows they are worth, given the autocorrelation of their highest tenth.
    pub independent_rows: f64,
}

/// What a kernel's width depends on, besides the scores and the settings.
pub(crate) struct Smoothing {
    /// The rows that were scored.
    pub rows: usize,
    /// How many independent rows the upper half of the scores is worth.
    pub independent_upper_half: f64,
    /// How many their highest tenth is worth.
    pub independent_tail: f64,
    /// A factor on the width that the bandwidth rule gives.
    pub widening: f64,
    /// The widest kernel for logarithms.
    pub widest: f64,
}

impl Density {
    /// Keeps what a limit needs of `scores` on normal rows, which are in time order, in the array called `name`.
    pub fn learn(
        arrays: &mut Arrays,
        name: String,
        config: &Config,
        mut scores: Vec<f32>,
        widest: f64,
    ) -> Result<Self> {
        let rows = scores.len();
        let smoothing = Smoothing {
            rows,
            independent_upper_half: independent_above(&scores, 0.5),
            independent_tail: independent_above(&scores, 0.9),
            widening: config.calibration.kernel_widening,
            widest,
        };
        scores.sort_by(f32::total_cmp);
        let kept = rows.min(KEPT_SCORES);
        arrays.put(&name, &[], (0..kept).map(|i| scores[(2 * i + 1) * rows / (2 * kept)]).collect());
        Self::around(arrays, name, config, &smoothing)
    }

    /// The density around the scores in the array called `name`.
    ///
    /// For held-out scores it is one of logarithms. Only their upper half says how wide its kernel is, and outliers do
    /// not; scores that are worth few independent ones get a wider kernel, and so a higher limit. For the scores of
    /// training rows it is the papers' density of the scores themselves.
    pub fn around(arrays: &Arrays, name: String, config: &Config, smoothing: &Smoothing) -> Result<Self> {
        let scores = arrays.rows::<f32>(&name, &[])?;
        let logarithmic = config.limit == LimitRule::HeldOut;
        let width = if logarithmic {
            let mut logarithms = logarithms(scores);
            let deviation = (quantile(&mut logarithms, 0.9) - quantile(&mut logarithms, 0.5)) / NINTH_DECILE;
            let width = config.bandwidth.width(smoothing.widening * deviation, smoothing.independent_upper_half);
            config.bandwidth_factor * width.clamp(NARROWEST_KERNEL, smoothing.widest)
        } else {
            let (mean, deviation) = mean_and_deviation(scores.iter().copied().map(f64::from));
            let width = config.bandwidth_factor * config.bandwidth.width(deviation, smoothing.rows as f64);
            // Equal scores still get a limit a little above them.
            width.max(1e-6 * mean).max(1e-12)
        };
        Ok(Self {
            scores: name,
            logarithmic,
            width,
            rows: smoothing.rows,
            independent_rows: smoothing.independent_tail,
        })
    }

    /// The score that is exceeded with the probability `rate`.
    pub fn limit(&self, arrays: &Arrays, rate: f64) -> Result<f64> {
        let scores = arrays.rows::<f32>(&self.scores, &[])?;
        Ok(if self.logarithmic {
            Kde { scores: &logarithms(scores), width: self.width }.limit(rate).exp()
        } else {
            let scores: Vec<f64> = scores.iter().copied().map(f64::from).collect();
            Kde { scores: &scores, width: self.width }.limit(rate)
        })
    }
}

fn logarithms(scores: &[f32]) -> Vec<f64> {
    scores.iter().map(|&score| f64::from(score).max(1e-9).ln()).collect()
}

/// How many independent values `scores` are worth, going only by what lies above their `share` quantile.
fn independent_above(scores: &[f32], share: f64) -> f64 {
    let logarithms = logarithms(scores);
    let floor = quantile(&mut logarithms.clone(), share);
    independent_count(&logarithms.iter().map(|logarithm| logarithm.max(floor)).collect::<Vec<_>>())
}
