//! Accepting a recalibrated input.
//!
//! Its estimate from the sensors that follow it is drawn towards its mean and knows no bends, and a small error in an
//! input moves all of them. So the line from that estimate is only a start, from which the followers' own fit is sought.

use crate::monitor::model::Model;
use crate::monitor::model::plant::adjustment::Frame;
use crate::monitor::model::plant::baselines::LinearMap;

/// The rows that a line is tried on.
const SAMPLE: usize = 500;
/// The first steps of the search: in a zero, as the input's deviations, and in the logarithm of a gain.
const ZERO_STEP: f64 = 1.0;
const GAIN_STEP: f64 = 3.0;
/// They are halved this many times.
const HALVINGS: i32 = 14;
/// A new gain is believed if it brings the misfit under this share of that of a new zero alone, less what chance gives.
const GAIN_EVIDENCE: f64 = 0.95;
const CHANCE: f64 = 9.0;

/// One input of one asset, in a stretch of normal operation.
pub(crate) struct InputStretch<'a> {
    pub model: &'a Model,
    pub frame: Frame<'a>,
    pub input: usize,
    /// As they came, with NaN for the other sensors that are being accepted.
    pub rows: Vec<Vec<f64>>,
}

impl InputStretch<'_> {
    /// The line near a `rough` one under which the followers read most as they did in training.
    pub fn best_line(&self, rough: LinearMap) -> LinearMap {
        let with_new_zero = self.search(LinearMap { gain: 1.0, ..rough }, 0.0);
        let with_new_gain = self.search(self.search(rough, GAIN_STEP), GAIN_STEP);
        let is_gain_new = self.misfit(with_new_gain) + CHANCE < GAIN_EVIDENCE * self.misfit(with_new_zero);
        let is_followed = self.misfit(rough) > 0.0;
        match (is_followed, is_gain_new) {
            (false, _) => rough,
            (true, true) => with_new_gain,
            (true, false) => with_new_zero,
        }
    }

    /// Moves the zero of a `line` by ever smaller steps where that helps, and its gain likewise from a first `gain_step`.
    fn search(&self, mut line: LinearMap, gain_step: f64) -> LinearMap {
        let zero_step = ZERO_STEP * self.model.sensors()[self.input].deviation / self.frame.line(self.input).gain;
        let mut least_misfit = self.misfit(line);
        for share in (0..HALVINGS).flat_map(|halvings| [1.0, -1.0].map(|sign| sign / 2f64.powi(halvings))) {
            for (zero_change, gain_change) in [(zero_step, 0.0), (0.0, gain_step)] {
                let to = line.to + share * zero_change;
                let candidate = LinearMap { to, gain: line.gain * (share * gain_change).exp(), ..line };
                let misfit = self.misfit(candidate);
                if misfit < least_misfit {
                    least_misfit = misfit;
                    line = candidate;
                }
            }
        }
        line
    }

    /// The sum of the squares of what is left of the followers under a `line`, each in its own deviations.
    fn misfit(&self, line: LinearMap) -> f64 {
        let mut squares = 0.0;
        for row in self.rows.iter().step_by(self.rows.len() / SAMPLE + 1).filter(|row| row[self.input].is_finite()) {
            let mut adjusted = row.clone();
            adjusted[self.input] = line.apply(row[self.input]);
            self.frame.apply(&mut adjusted);
            for follower in self.frame.dependence.followers() {
                let sensor = &self.model.sensors()[follower];
                let deviations = (adjusted[follower] - sensor.mean) / sensor.deviation;
                squares += if deviations.is_finite() { deviations.powi(2) } else { 0.0 };
            }
        }
        squares
    }
}
