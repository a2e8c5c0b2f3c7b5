//! Watching the sensors that were constant in training.
//!
//! Such a sensor that rests at another value is a state that training never saw, and alarms for as long as it lasts.
//! One that keeps moving is a measurement whose normal range is unknown: it alarms when it starts, and is then only
//! reported, so that it cannot hide everything else behind a standing alarm.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::monitor::model::header::Rules;
use crate::monitor::model::sensors::Sensor;

/// Each of one stream's constant sensors that is away from its value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ChangedConstants(BTreeMap<usize, Change>);

/// For how many rows a sensor has been away, and its last reading.
type Change = (u64, f64);

impl ChangedConstants {
    /// As `clone_from`, but quick where none is away.
    pub fn copy_from(&mut self, other: &Self) {
        if !(self.0.is_empty() && other.0.is_empty()) {
            self.0.clone_from(&other.0);
        }
    }

    /// Takes in a `reading` of the sensor with this `index`. If it is away, says whether that alarms.
    pub fn follow(&mut self, rules: &Rules, index: usize, sensor: &Sensor, reading: f64) -> Option<bool> {
        if !reading.is_finite() {
            return None;
        }
        if sensor.is_at_rest(reading) {
            self.0.remove(&index);
            return None;
        }
        let (rows, last) = self.0.entry(index).or_insert((0, reading));
        *rows = rows.saturating_add(1);
        Some(std::mem::replace(last, reading) == reading || *rows <= rules.moving_constant_rows)
    }
}
