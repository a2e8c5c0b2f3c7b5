//! What each sensor should read, given the plant's mode and the other sensors.
//!
//! Within a mode that is the conditional mean of a Gaussian. A faulty sensor would drag the others' along, so the
//! sensor that is farthest outside its band is set aside, and then the next, until all that are left lie within theirs.
//! Every value is then given those that are left.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::conditional::Conditional;
use super::plant::adjustment::Frame;
use super::scaler::{Scaler, clamped};
use super::sensors::{Role, Sensor};
use super::suspect::Suspect;
use super::{Model, damaged_model};
use crate::arrays::Arrays;
use crate::detectors::{Mixture, Mode};
use crate::stats::moments::inverse;
use crate::{Error, Result};

/// The prefix of the modes' arrays in a model whose methods learn none.
pub(crate) const OWN_MODES: &str = "expected";

/// A band reaches this many deviations to each side, and so holds 99.7% of normal readings.
pub(crate) const BAND_DEVIATIONS: f64 = 3.0;
/// The distance, in bands, of a constant sensor that has changed, and the most that any distance counts.
const CHANGED: f64 = 10.0;
const FARTHEST: f64 = 1e6;

/// What a sensor should read, in its own units. Both numbers are NaN for one that may read anything, as a counter or an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expected {
    /// The likeliest reading.
    pub value: f64,
    /// How far to either side of it a normal reading may lie.
    pub band: f64,
}

impl Expected {
    /// For a sensor that the others say nothing of.
    fn on_its_own(sensor: &Sensor) -> Self {
        if matches!(sensor.role, Role::Counter | Role::Input | Role::Ignored) {
            return Self { value: f64::NAN, band: f64::NAN };
        }
        let band = sensor.band.or(sensor.offsets_beyond.map(|deviations| deviations * sensor.deviation));
        Self { value: sensor.mean, band: band.unwrap_or(0.0) }
    }

    /// The lower edge of the band.
    pub fn low(self) -> f64 {
        self.value - self.band
    }

    /// Its upper edge.
    pub fn high(self) -> f64 {
        self.value + self.band
    }

    /// How many bands a `reading` of this `sensor` lies above it, or if negative below; NaN if either is not known.
    pub(crate) fn distance(self, sensor: &Sensor, reading: f64) -> f64 {
        let offset = reading - self.value;
        match sensor.role {
            _ if !offset.is_finite() => f64::NAN,
            Role::Constant if sensor.is_at_rest(reading) => 0.0,
            Role::Constant => CHANGED.copysign(offset),
            _ => (offset / self.band.max(f64::MIN_POSITIVE)).clamp(-FARTHEST, FARTHEST),
        }
    }
}

/// The modes of the sensors whose level is known.
#[derive(Debug)]
pub(crate) struct Expectation {
    /// The index among all sensors of each column of the modes.
    columns: Vec<usize>,
    mixture: Mixture,
}

impl Expectation {
    /// From the `arrays` of the modes of all varying `sensors`.
    pub fn load(sensors: &[Sensor], arrays: &Arrays) -> Result<Self> {
        let varying = Scaler::new(sensors).varying;
        let all = Mixture::load(arrays, varying.len())?;
        // Of a wandering sensor the modes know only the steps, which one row does not show.
        let (levels, steps): (Vec<usize>, Vec<usize>) =
            (0..varying.len()).partition(|&column| sensors[varying[column]].role != Role::Steps);
        let of_levels = |values: &[f64]| levels.iter().map(|&column| values[column]).collect();
        let marginal = |mode: &Mode| -> Result<Mode> {
            let rows = mode.precision.select_rows(&levels);
            let mut precision = rows.select_columns(&levels);
            if !steps.is_empty() {
                let cross = rows.select_columns(&steps);
                let of_steps = inverse(mode.precision.select_rows(&steps).select_columns(&steps));
                precision -= &cross * of_steps.map_err(damaged_model)? * cross.transpose();
            }
            Ok(Mode { share: mode.share, centre: mode.centre.select_rows(&levels), precision })
        };
        let mixture = Mixture {
            modes: all.modes.iter().map(marginal).collect::<Result<_>>()?,
            spreads: of_levels(&all.spreads),
            lowest: of_levels(&all.lowest),
            highest: of_levels(&all.highest),
        };
        Ok(Self { columns: levels.iter().map(|&column| varying[column]).collect(), mixture })
    }

    /// The share of the training rows in each mode.
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        self.mixture.modes.iter().map(|mode| mode.share)
    }

    /// What each of `sensors` should read in a row of `readings`. The `blamed` one explains no other.
    pub fn of(&self, sensors: &[Sensor], readings: &[f64], blamed: Option<usize>) -> Vec<Expected> {
        let Mixture { modes, spreads, lowest, highest } = &self.mixture;
        let mut values = DVector::zeros(self.columns.len());
        let mut unusable = Vec::new();
        for (column, &index) in self.columns.iter().enumerate() {
            let value = f64::from(clamped((readings[index] - sensors[index].mean) / sensors[index].spread));
            if (lowest[column]..=highest[column]).contains(&value) && blamed != Some(index) {
                values[column] = value;
            } else {
                unusable.push(column);
            }
        }

        // A faulty sensor can carry a row towards another mode's centre, so the mode that has to set aside the fewest
        // sensors wins, and among equals the nearest.
        let distance = |mode: &Mode| {
            let mut offsets = &values - &mode.centre;
            unusable.iter().for_each(|&column| offsets[column] = 0.0);
            offsets.norm_squared()
        };
        let mut nearest_first: Vec<(f64, &Mode)> = modes.iter().map(|mode| (distance(mode), mode)).collect();
        nearest_first.sort_by(|a, b| a.0.total_cmp(&b.0));
        let explain = |mode, most: usize| {
            let mut row = Conditional::new(mode, &values);
            unusable.iter().for_each(|&column| row.set_aside(column));
            loop {
                match row.least_likely(spreads).filter(|(_, deviations)| *deviations > BAND_DEVIATIONS) {
                    None => return Some(row),
                    Some(_) if row.aside() >= most => return None,
                    Some((column, _)) => row.set_aside(column),
                }
            }
        };
        let mut best: Option<Conditional> = None;
        for (_, mode) in nearest_first {
            match best.as_ref().map(Conditional::aside) {
                Some(aside) if aside == unusable.len() => break,
                aside => best = explain(mode, aside.map_or(usize::MAX, |aside| aside - 1)).or(best),
            }
        }

        let mut expected: Vec<_> = sensors.iter().map(Expected::on_its_own).collect();
        for (column, estimate) in best.iter().flat_map(Conditional::estimates).enumerate() {
            let sensor = &sensors[self.columns[column]];
            expected[self.columns[column]] = Expected {
                value: sensor.mean + sensor.spread * estimate.mean,
                band: BAND_DEVIATIONS * sensor.spread * spreads[column] * estimate.deviation,
            };
        }
        expected
    }
}

impl Model {
    /// What each sensor should read in a row of `readings`, given the plant's mode and the other sensors.
    ///
    /// It needs no device and no earlier row. Sensors that are missing or outside their bands explain no other, and
    /// neither does the first of the `suspects`: give those of a verdict that alarms, or none. A wandering sensor is
    /// expected at its mean, within the band of its wander. For an asset that has a baseline of its own, ask
    /// [`Monitor::expected`](crate::monitor::Monitor::expected).
    pub fn expected(&self, readings: &[f64], suspects: &[Suspect]) -> Result<Vec<Expected>> {
        self.expected_in(self.plant().adjustment.frame_of(""), readings, suspects)
    }

    /// The same for an asset with this `frame`.
    pub(crate) fn expected_in(&self, frame: Frame, readings: &[f64], suspects: &[Suspect]) -> Result<Vec<Expected>> {
        let sensors = self.sensors();
        if readings.len() != sensors.len() {
            let values = readings.len();
            let wanted = sensors.len();
            return Err(Error::Data(format!("{values} values do not make a row of the model's {wanted} sensors")));
        }
        let mut adjusted = readings.to_vec();
        frame.apply(&mut adjusted);
        Ok(self.expected_as_read(frame, &adjusted, suspects))
    }

    /// The same for a row that has been `adjusted`.
    pub(crate) fn expected_as_read(&self, frame: Frame, adjusted: &[f64], suspects: &[Suspect]) -> Vec<Expected> {
        let all = self.expected_adjusted(adjusted, suspects).into_iter().enumerate();
        all.map(|(sensor, expected)| frame.expected(sensor, expected, adjusted)).collect()
    }

    /// The same, with values that are adjusted too.
    pub(crate) fn expected_adjusted(&self, adjusted: &[f64], suspects: &[Suspect]) -> Vec<Expected> {
        self.expectation.of(self.sensors(), adjusted, suspects.first().map(|suspect| suspect.sensor))
    }

    /// The share of the training rows in each of the plant's operating modes.
    pub fn mode_shares(&self) -> Vec<f64> {
        self.expectation.shares().collect()
    }
}
