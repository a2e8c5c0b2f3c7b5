//! How each sensor behaved in training, and turning its readings into what the detectors take.

use serde::{Deserialize, Serialize};

use crate::stats::moments::mean_and_deviation;

/// Standardised values are held within this, so that a wild reading's square stays finite in `f32`.
const CLAMP: f64 = 1e4;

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
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Self::Level => "level",
            Self::Steps => "steps",
            Self::Constant => "any change",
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
    /// The mean and the deviation of what is watched.
    pub(super) scaling: [f64; 2],
}

impl Sensor {
    /// Describes a sensor from its `readings`, with NaN where one is missing or a run ends.
    pub(super) fn learn(name: &str, readings: &[f64]) -> Self {
        let (mean, deviation) = mean_and_deviation(readings.iter().copied());
        let role = if is_same(mean + deviation, mean) { Role::Constant } else { Role::Level };
        Self { name: name.to_owned(), role, mean, deviation, scaling: [mean, deviation] }
    }

    /// Whether a sensor that was constant has moved.
    pub(super) fn has_changed(&self, reading: f64) -> bool {
        // Another export may have rounded it to the seven digits of an `f32`.
        self.role == Role::Constant && reading.is_finite() && (reading - self.mean).abs() > 1e-7 * self.mean.abs()
    }
}

/// Whether two readings differ only by the rounding of an `f64` calculation.
fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-13 * b.abs()
}

pub(super) fn clamped(value: f64) -> f32 {
    value.clamp(-CLAMP, CLAMP) as f32
}

/// Standardises rows of readings. Constant sensors are left out.
#[derive(Clone)]
pub(super) struct Scaler {
    /// The index of each varying sensor among all.
    pub varying: Vec<usize>,
    /// Whether steps are taken, the centre, and the inverse of the spread.
    rules: Vec<(bool, f64, f64)>,
}

impl Scaler {
    pub fn new(sensors: &[Sensor]) -> Self {
        let varying: Vec<usize> = (0..sensors.len()).filter(|&index| sensors[index].role != Role::Constant).collect();
        let rule = |sensor: &Sensor| (sensor.role == Role::Steps, sensor.scaling[0], sensor.scaling[1].recip());
        Self { rules: varying.iter().map(|&index| rule(&sensors[index])).collect(), varying }
    }

    /// Adds a row's values and then their marks to `marked`, and says whether any is marked as missing.
    pub fn push(&self, readings: &[f64], previous: &[f64], marked: &mut Vec<f32>) -> bool {
        let (start, mut any) = (marked.len(), false);
        marked.resize(start + 2 * self.rules.len(), 0.0);
        let (values, marks) = marked[start..].split_at_mut(self.rules.len());
        for (i, (&index, &(steps, centre, scale))) in self.varying.iter().zip(&self.rules).enumerate() {
            let watched = if steps { readings[index] - previous[index] } else { readings[index] };
            if watched.is_finite() {
                values[i] = clamped((watched - centre) * scale);
            } else {
                (marks[i], any) = (1.0, true);
            }
        }
        any
    }
}
