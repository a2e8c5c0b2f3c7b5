//! Doing without an input.
//!
//! A missing input is estimated from the sensors that follow it. What is then left of a close follower is the error of
//! that estimate, which the detectors have never seen, so such a sensor is not judged. A gross fault in it still shows:
//! it carries the estimate beyond all that the input has been, and the estimate is held back.

use serde::{Deserialize, Serialize};

use super::regression::Regression;
use crate::stats::moments::mean_and_deviation;

/// The least share of the training rows that have the input.
const USUALLY_THERE: f64 = 0.9;
/// An estimate may lie outside the input's training range by this share of it.
const MARGIN: f64 = 0.25;
/// A follower is judged if the estimate moves what is left of it by no more than this share of its deviation.
const TOLERATED_ERROR: f64 = 0.5;

/// How far the estimate of one input can be trusted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Fallback {
    pub input: usize,
    lowest: f64,
    highest: f64,
    /// The followers that cannot be judged by it.
    unexplained: Vec<usize>,
}

impl Fallback {
    /// Tries an input's `estimate` in its place, in normal `rows`.
    pub fn learn(estimate: &Regression, followers: &[Regression], rows: &[&[f64]]) -> Option<Self> {
        let input = estimate.sensor;
        let with_input: Vec<&[f64]> = rows.iter().copied().filter(|row| row[input].is_finite()).collect();
        if (with_input.len() as f64) < USUALLY_THERE * rows.len() as f64 {
            return None;
        }
        let estimated: Vec<f64> = with_input.iter().map(|row| estimate.mean + estimate.shift(row)).collect();
        let is_unexplained = |follower: &&Regression| {
            let residuals = with_input.iter().map(|row| row[follower.sensor] - follower.shift(row));
            let (_, deviation) = mean_and_deviation(residuals.filter(|residual| residual.is_finite()));
            let error = |(row, &estimated): (&&[f64], &f64)| {
                let terms = follower.terms.iter().filter(|term| term.sensor == input);
                terms.map(|term| term.of_reading(estimated) - term.value(row)).sum::<f64>()
            };
            let squares: f64 = with_input.iter().zip(&estimated).map(|pair| error(pair).powi(2)).sum();
            (squares / with_input.len() as f64).sqrt() > TOLERATED_ERROR * deviation
        };
        let lowest = with_input.iter().map(|row| row[input]).fold(f64::MAX, f64::min);
        let highest = with_input.iter().map(|row| row[input]).fold(f64::MIN, f64::max);
        let margin = MARGIN * (highest - lowest);
        let unexplained = followers.iter().filter(is_unexplained).map(|follower| follower.sensor).collect();
        Some(Self { input, lowest: lowest - margin, highest: highest + margin, unexplained })
    }

    /// Holds an `estimate` within what is plausible, and gives the followers that are not to be judged.
    pub fn bound(&self, estimate: &mut f64) -> &[usize] {
        let is_plausible = (self.lowest..=self.highest).contains(estimate);
        *estimate = estimate.max(self.lowest).min(self.highest);
        if is_plausible { &self.unexplained } else { &[] }
    }

    /// Takes in that the input now reads `convert` of what it did.
    pub fn recalibrate(&mut self, convert: impl Fn(f64) -> f64) {
        self.lowest = convert(self.lowest);
        self.highest = convert(self.highest);
    }

    pub fn fits(&self, sensors: usize) -> bool {
        self.unexplained.iter().all(|&sensor| sensor < sensors)
    }
}
