//! Accepting a recalibrated input.
//!
//! Its estimate from the sensors that follow it is drawn towards its mean and knows no bends, and a small error in an
//! input moves all of them. So the line from that estimate is only a start, from which the followers' own fit is sought.

use crate::monitor::model::Model;
use crate::monitor::model::plant::adjustment::Frame;
use crate::monitor::model::plant::baselines::LinearMap;

/// The rows that a line is tried on.
const SAMPLE: usize = 500;
/// A zero is sought within this many of the input's deviations, and that reach is halved so many times.
const REACH: f64 = 1.0;
const HALVINGS: i32 = 12;
/// A new gain is believed if it brings the misfit under this share of that of a new zero alone.
const GAIN_EVIDENCE: f64 = 0.9;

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
        let with_new_zero = self.with_best_zero(LinearMap { gain: 1.0, ..rough });
        let with_new_gain = self.with_best_zero(rough);
        let is_gain_new = self.misfit(with_new_gain) < GAIN_EVIDENCE * self.misfit(with_new_zero);
        // Where no follower is left to tell, both fit alike.
        if is_gain_new || self.misfit(rough) == 0.0 { with_new_gain } else { with_new_zero }
    }

    fn with_best_zero(&self, mut line: LinearMap) -> LinearMap {
        let reach = REACH * self.model.sensors()[self.input].deviation / self.frame.line(self.input).gain;
        let mut least_misfit = self.misfit(line);
        for step in (0..HALVINGS).map(|halvings| reach / 2f64.powi(halvings)) {
            for candidate in [line.to - step, line.to + step].map(|to| LinearMap { to, ..line }) {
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
