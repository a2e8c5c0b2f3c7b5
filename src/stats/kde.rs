//! Control limits from a Gaussian kernel density estimate.

use serde::{Deserialize, Serialize};

use super::moments::mean_and_deviation;

/// A rule for the kernel's width, from the deviation σ and the number n of the scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bandwidth {
    /// σ n^(-1/5)
    #[default]
    Scott,
    /// σ (3n / 4)^(-1/5)
    Silverman,
}

/// The probability that a standard normal number exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / std::f64::consts::SQRT_2)
}

/// A density: a Gaussian around each score.
pub struct Kde<'a> {
    scores: &'a [f64],
    width: f64,
}

impl<'a> Kde<'a> {
    /// The estimate from scores that are worth `count` independent ones, with `factor` times the rule's width.
    pub fn new(scores: &'a [f64], count: f64, rule: Bandwidth, factor: f64) -> Self {
        let count = count * if rule == Bandwidth::Silverman { 0.75 } else { 1.0 };
        let (mean, deviation) = mean_and_deviation(scores.iter().copied());
        // Equal scores still get a limit a little above them.
        Self { scores, width: (factor * deviation * count.powf(-0.2)).max(1e-6 * mean.abs()).max(1e-12) }
    }

    /// The probability of a score above `limit`.
    pub fn tail(&self, limit: f64) -> f64 {
        self.scores.iter().map(|score| normal_tail((limit - score) / self.width)).sum::<f64>()
            / self.scores.len() as f64
    }

    /// The score that is exceeded with the probability `rate`.
    pub fn limit(&self, rate: f64) -> f64 {
        let reach = 10.0 * self.width;
        let low = self.scores.iter().fold(f64::INFINITY, |low, score| low.min(score - reach));
        let high = self.scores.iter().fold(f64::NEG_INFINITY, |high, score| high.max(score + reach));
        bisect(low, high, |limit| self.tail(limit) > rate)
    }
}

/// The point between `low` and `high` at which `below` turns false.
pub fn bisect(mut low: f64, mut high: f64, below: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..50 {
        let middle = low.midpoint(high);
        if below(middle) { low = middle } else { high = middle }
    }
    high
}
