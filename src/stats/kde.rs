//! Control limits from a Gaussian kernel density estimate.

use serde::{Deserialize, Serialize};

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
pub(crate) fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / std::f64::consts::SQRT_2)
}

impl Bandwidth {
    /// The width for scores of this `deviation` that are worth `count` independent ones.
    pub fn width(self, deviation: f64, count: f64) -> f64 {
        let base = match self {
            Self::Scott => count,
            Self::Silverman => count * 0.75,
        };
        deviation * base.powf(-0.2)
    }
}

/// A density: a Gaussian around each score.
pub(crate) struct Kde<'a> {
    /// The scores.
    pub scores: &'a [f64],
    /// The deviation of each Gaussian.
    pub width: f64,
}

impl Kde<'_> {
    /// The probability of a score above `limit`.
    pub fn tail(&self, limit: f64) -> f64 {
        self.scores.iter().map(|score| normal_tail((limit - score) / self.width)).sum::<f64>()
            / self.scores.len() as f64
    }

    /// The score that is exceeded with the probability `rate`.
    pub fn limit(&self, rate: f64) -> f64 {
        // A Gaussian has less than 10⁻²³ of its weight beyond ten deviations.
        let reach = 10.0 * self.width;
        let low = self.scores.iter().fold(f64::INFINITY, |low, score| low.min(score - reach));
        let high = self.scores.iter().fold(f64::NEG_INFINITY, |high, score| high.max(score + reach));
        bisect(low, high, |limit| self.tail(limit) > rate)
    }
}

/// The point between `low` and `high` at which `below` turns false.
pub(crate) fn bisect(mut low: f64, mut high: f64, below: impl Fn(f64) -> bool) -> f64 {
    /// After this many, the interval is about as narrow as an `f64` can show.
    const HALVINGS: usize = 50;
    for _ in 0..HALVINGS {
        let middle = low.midpoint(high);
        if below(middle) { low = middle } else { high = middle }
    }
    high
}
