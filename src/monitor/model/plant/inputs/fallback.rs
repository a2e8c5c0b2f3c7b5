//! Doing without an input.
//!
//! A missing input is estimated from the sensors that follow it. What is then left of a close follower is the error of
//! that estimate, which the detectors have never seen, so such a sensor is not judged. A gross fault in it still shows:
//! it carries the estimate beyond all that the input has been, and the estimate is held back.

use serde::{Deserialize, Serialize};

use super::regression::Regression;
use crate::stats::moments::mean_and_deviation;

/// The least share of the training rows that have the input.
const USUALLY_THERE: f64 = 0.5;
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
    pub unexplained: Vec<usize>,
}

impl Fallback {
    /// Tries an input's `estimate` in its place, in normal `rows`.
    pub fn learn(estimate: &Regression, followers: &[Regression], rows: &[&[f64]]) -> Option<Self> {
        let input = estimate.sensor;
        let with_input: Vec<&[f64]> = rows.iter().copied().filter(|row| row[input].is_finite()).collect();
        if (with_input.len() as f64) < USUALLY_THERE * rows.len() as f64 {
            return None;
        }
        let estimated: Vec<f64> = with_input.iter().map(|row| estimate.value(row)).collect();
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

    /// Improves the input's `estimate` in a `row`, and holds it within what is plausible. Gives the followers that are
    /// not to be judged.
    pub fn refine(&self, estimate: &Regression, followers: &[Regression], row: &mut [f64]) -> &[usize] {
        let missing: Vec<&Regression> = followers.iter().filter(|follower| !row[follower.sensor].is_finite()).collect();
        let value = if missing.is_empty() { row[self.input] } else { estimate_without(&missing, estimate, row) };
        row[self.input] = value.max(self.lowest).min(self.highest);
        if row[self.input] == value { &self.unexplained } else { &[] }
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

/// An `estimate` takes `missing` followers to be at their means. This gives the input at which they would instead read
/// what leads to that same input. Each round towards it goes a fixed share of the way, so two rounds show where it ends.
fn estimate_without(missing: &[&Regression], estimate: &Regression, row: &[f64]) -> f64 {
    let mut row = row.to_vec();
    let start = row[estimate.sensor];
    let mut round = || {
        missing.iter().for_each(|follower| row[follower.sensor] = follower.value(&row));
        row[estimate.sensor] = estimate.value(&row);
        row[estimate.sensor]
    };
    let first = round();
    let second = round();
    let ratio = (second - first) / (first - start);
    if ratio.abs() < 1.0 { start + (first - start) / (1.0 - ratio) } else { second }
}
