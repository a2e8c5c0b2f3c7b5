//! What each sensor's readings were like in training as readings: how long they repeated, stayed away, and how finely
//! they were written. Its health is judged by that, whatever the process does.

use serde::{Deserialize, Serialize};

/// How to tell that a sensor's readings have lost decimals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rounding {
    /// The finest power of ten to which rounding would matter.
    pub finest: f64,
    /// The coarsest that is believed. A reading that is rounder still has changed.
    pub coarsest: f64,
    /// The readings in a row that must be multiples of it.
    pub readings: u32,
    /// The root mean square of the sensor's steps from row to row.
    pub step: f64,
}

/// One sensor's habits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Habit {
    /// Readings that stand for no value.
    pub codes: Vec<f64>,
    /// Values at which it may stay for any time.
    pub rests: Vec<f64>,
    /// The equal readings in a row that make it frozen, if any number does.
    pub frozen_after: Option<u32>,
    /// The rows without a value that make it silent.
    pub silent_after: u32,
    /// Whether it moves with other sensors, so that they contradict it when it stands still.
    pub is_related: bool,
    /// Its lowest reading.
    pub lowest: f64,
    /// Its highest reading.
    pub highest: f64,
    pub rounding: Option<Rounding>,
}

impl Habit {
    /// That of a sensor of which nothing is known, but that it should not stay away for `silent_after` rows.
    pub fn unknown(silent_after: u32) -> Self {
        Self {
            codes: Vec::new(),
            rests: Vec::new(),
            frozen_after: None,
            silent_after,
            is_related: false,
            lowest: 0.0,
            highest: 0.0,
            rounding: None,
        }
    }
}

/// Whether `reading` is a whole number of the steps of which `per_unit` make 1.
pub(crate) fn is_multiple(reading: f64, per_unit: f64) -> bool {
    // Adding this rounds to a whole number, with no call to the maths library.
    const SHIFT: f64 = 1.5 * (1u64 << 52) as f64;
    let steps = reading * per_unit;
    (steps + SHIFT - SHIFT - steps).abs() < 1e-6
}
