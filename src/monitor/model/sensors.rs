//! How each sensor behaved in training.

use serde::{Deserialize, Serialize};

/// What is watched in a sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// Its level.
    Level,
    /// Its steps from row to row, because it drifted throughout training, which left its normal level unknown.
    Steps,
    /// Any change at all, because it had one value throughout training.
    Constant,
    /// That it goes on counting, because it only rose in training, or started again.
    Counter,
    /// Nothing: it explains the others.
    Input,
    /// Nothing. The model has it for the sake of the run condition or a hard limit.
    Ignored,
}

impl Role {
    /// Whether the detectors see the sensor. The monitor watches the others by rules of its own.
    pub fn is_scored(self) -> bool {
        matches!(self, Self::Level | Self::Steps)
    }
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Self::Level => "level",
            Self::Steps => "steps",
            Self::Constant => "any change",
            Self::Counter => "counting",
            Self::Input => "nothing: an input",
            Self::Ignored => "nothing",
        })
    }
}

/// A sensor as it was in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sensor {
    /// Its column's name.
    pub name: String,
    /// What is watched in it.
    pub role: Role,
    /// The mean of its readings.
    pub mean: f64,
    /// Their standard deviation.
    pub deviation: f64,
    /// Its unit in the plant file. [`Model::unit`](crate::monitor::Model::unit) knows that of its cells too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The hard limit below which any reading alarms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    /// The hard limit above which any reading alarms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<f64>,
    /// If it drifts, how far from the mean its level may go without an alarm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub band: Option<f64>,
    /// In a model of format version 1, which has no bands: the deviations beyond which a drifting sensor's level is
    /// added to its steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) offsets_beyond: Option<f64>,
    /// If it drifts, what its band is made from.
    #[serde(skip)]
    pub(crate) wander: Option<Wander>,
    /// The deviation of what is watched, its rounding included. For a counter, its largest step from row to row.
    pub(crate) spread: f64,
    /// Whether it is a counter that falls.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) counts_down: bool,
    /// The share of that spread's square that is rounding.
    #[serde(skip)]
    pub(crate) noise: f64,
}

/// A fall to below this share of the last reading is a new start, as at midnight or on overflow.
const RESET: f64 = 0.25;

/// Whether a counter that went from its `last` reading to this one has started again.
pub(crate) fn is_reset(last: f64, reading: f64) -> bool {
    reading <= RESET * last
}

/// How a wandering sensor moved in training, in its own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wander {
    /// The rise of its least squares line over all rows.
    pub trend: f64,
    /// The distance of its farthest reading from the mean.
    pub farthest: f64,
}

impl Sensor {
    /// Whether a `reading` is the one that a constant sensor had in training.
    pub(crate) fn is_at_rest(&self, reading: f64) -> bool {
        // Another export may have rounded it to the seven digits of an `f32`.
        (reading - self.mean).abs() <= 1e-7 * self.mean.abs()
    }
}
