//! How a sensor has differed from its expected value during an event.

use serde::{Deserialize, Serialize};

use crate::monitor::model::expected::Expected;

/// The weight of the latest look in what counts as recent.
const RECENT: f64 = 0.25;

/// How a sensor has differed from its expected value during an event, in its own units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Departure {
    /// Its index in [`Model::sensors`](crate::Model::sensors).
    pub sensor: usize,
    /// What it should have read of late.
    pub expected: Expected,
    /// The mean of its readings less their expected values.
    pub mean_offset: f64,
    /// The same over the last twenty rows or so.
    pub recent_offset: f64,
    /// The mean square of those differences.
    mean_square: f64,
    /// The rows that these come from.
    looks: u64,
}

impl Departure {
    pub(crate) fn new(sensor: usize, expected: Expected) -> Self {
        Self { sensor, expected, mean_offset: 0.0, recent_offset: 0.0, mean_square: 0.0, looks: 0 }
    }

    /// Takes in a finite reading.
    pub(crate) fn follow(&mut self, reading: f64, expected: Expected) {
        let offset = (reading - expected.value).clamp(-1e150, 1e150);
        // An alarm outlasts its cause by some rows, which say nothing of the event.
        if self.mean_offset.abs() > expected.band && offset.abs() < expected.band.min(self.mean_offset.abs() / 2.0) {
            return;
        }
        self.looks += 1;
        let weight = (self.looks as f64).recip();
        self.mean_offset += weight * (offset - self.mean_offset);
        self.mean_square += weight * (offset * offset - self.mean_square);
        self.recent_offset += weight.max(RECENT) * (offset - self.recent_offset);
        self.expected.value += weight.max(RECENT) * (expected.value - self.expected.value);
        self.expected.band = expected.band;
    }

    /// The root mean square of its readings less their expected values.
    pub fn swing(&self) -> f64 {
        self.mean_square.sqrt()
    }

    /// Whether it lies mostly on one side of its expected value.
    pub fn is_offset(&self) -> bool {
        self.mean_offset.abs() >= 0.6 * self.swing()
    }

    /// Whether it has of late been clearly farther off, on the same side, than over the whole event.
    pub fn is_growing(&self) -> bool {
        let growth = (self.recent_offset - self.mean_offset) * self.mean_offset.signum();
        growth > 0.1 * self.recent_offset.abs() + self.noise()
    }

    /// A bound on the noise in a recent offset. A band that is wide for the sake of slow wander overstates it.
    fn noise(&self) -> f64 {
        (self.expected.band / 3.0).min(self.mean_offset.abs() / 2.0).max(self.expected.band / 6.0)
    }
}
