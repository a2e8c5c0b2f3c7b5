//! Turning readings into the standardised values that the detectors take.

use std::ops::Range;

use super::row::count_missing;
use super::sensors::{Role, Sensor};

/// Standardised values are held within this, so that a wild reading's square stays finite in `f32`.
const CLAMP: f64 = 1e4;
#[inline(always)]
pub(crate) fn clamped(value: f64) -> f32 {
    value.clamp(-CLAMP, CLAMP) as f32
}

/// Standardises rows of readings. Constant sensors and counters are left out.
#[derive(Clone)]
pub(crate) struct Scaler {
    /// The index of each varying sensor among all.
    pub varying: Vec<usize>,
    scalings: Vec<Scaling>,
    /// The rules' means and scales once more, as vector instructions want them.
    means: Vec<f64>,
    scales: Vec<f64>,
    /// The stretches of adjacent sensors that make up the varying ones.
    stretches: Vec<Range<usize>>,
    /// The indices of the rules that watch steps.
    by_steps: Vec<usize>,
}

/// How one sensor is standardised.
#[derive(Clone, Copy)]
struct Scaling {
    mean: f64,
    /// The inverse of its spread.
    scale: f64,
    /// Set if its steps are watched.
    offsets: Option<Offsets>,
}

/// The part of a drifting sensor's level that is added to its steps.
#[derive(Clone, Copy)]
struct Offsets {
    /// The inverse of its deviation.
    scale: f64,
    /// The deviations from which on it counts.
    beyond: f64,
}

impl Scaling {
    fn of(sensor: &Sensor) -> Self {
        let offsets =
            Offsets { scale: sensor.deviation.recip(), beyond: sensor.offsets_beyond.unwrap_or(f64::INFINITY) };
        Self {
            mean: sensor.mean,
            scale: sensor.spread.recip(),
            offsets: (sensor.role == Role::Steps).then_some(offsets),
        }
    }

    /// What the detectors take for a `reading` that follows the `last`, or `None` if it is missing.
    fn apply(self, reading: f64, last: f64) -> Option<f32> {
        if !reading.is_finite() {
            return None;
        }
        let Some(offsets) = self.offsets else { return Some(clamped((reading - self.mean) * self.scale)) };
        let level = (reading - self.mean) * offsets.scale;
        let excess = ((level.abs() - offsets.beyond).max(0.0)).copysign(level);
        if last.is_finite() {
            return Some(clamped(f64::from(clamped((reading - last) * self.scale)) + excess));
        }
        // Without a step to judge, a large offset still counts.
        (excess != 0.0).then(|| clamped(excess * (self.scale / offsets.scale).max(1.0)))
    }
}

impl Scaler {
    pub fn new(sensors: &[Sensor]) -> Self {
        let varying: Vec<usize> = (0..sensors.len()).filter(|&index| sensors[index].role.is_scored()).collect();
        let scalings: Vec<Scaling> = varying.iter().map(|&index| Scaling::of(&sensors[index])).collect();
        Self {
            means: scalings.iter().map(|rule| rule.mean).collect(),
            scales: scalings.iter().map(|rule| rule.scale).collect(),
            stretches: varying.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect(),
            by_steps: (0..scalings.len()).filter(|&column| scalings[column].offsets.is_some()).collect(),
            scalings,
            varying,
        }
    }

    /// Whether any value depends on the previous row.
    pub fn watches_steps(&self) -> bool {
        !self.by_steps.is_empty()
    }

    /// Adds a row's values and then their mask to `masked`, and says whether any is missing. The
    /// `previous` row is empty if there is none.
    pub fn push(&self, readings: &[f64], previous: &[f64], masked: &mut Vec<f32>) -> bool {
        let start = masked.len();
        masked.resize(start + 2 * self.scalings.len(), 0.0);
        self.scale(readings, previous, &mut masked[start..])
    }

    /// As [`push`](Self::push), in the place of another row.
    #[inline(always)]
    pub fn scale(&self, readings: &[f64], previous: &[f64], masked: &mut [f32]) -> bool {
        let (values, mask) = masked.split_at_mut(self.scalings.len());
        mask.fill(0.0);
        if count_missing(readings) > 0 {
            return self.scale_each(0..self.scalings.len(), readings, previous, values, mask);
        }
        let mut column = 0;
        for stretch in &self.stretches {
            let scalings = self.means[column..].iter().zip(&self.scales[column..]);
            for ((value, reading), (mean, scale)) in
                values[column..].iter_mut().zip(&readings[stretch.clone()]).zip(scalings)
            {
                *value = clamped((reading - mean) * scale);
            }
            column += stretch.len();
        }
        self.scale_each(self.by_steps.iter().copied(), readings, previous, values, mask)
    }

    /// Scales some `columns` one by one, and says whether any is missing.
    fn scale_each(
        &self,
        columns: impl Iterator<Item = usize>,
        readings: &[f64],
        previous: &[f64],
        values: &mut [f32],
        mask: &mut [f32],
    ) -> bool {
        let mut any_is_missing = false;
        for column in columns {
            let sensor = self.varying[column];
            let last = previous.get(sensor).map_or(f64::NAN, |&last| last);
            let scaled = self.scalings[column].apply(readings[sensor], last);
            values[column] = scaled.unwrap_or(0.0);
            mask[column] = f32::from(scaled.is_none());
            any_is_missing |= scaled.is_none();
        }
        any_is_missing
    }
}
