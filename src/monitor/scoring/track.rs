//! One sensor's latest readings, as far as they tell of its health: repeats, absences and rounding.

use serde::{Deserialize, Serialize};

use crate::monitor::model::habits::{Habit, Rounding, is_multiple};
use crate::monitor::model::sensors::Sensor;

/// The further zeros, in readings that follow one another, which show a coarser step.
const ROUNDER: u32 = 6;
/// The changes that must all be multiples of a step for it to be believed.
const GRAIN_CHANGES: u32 = 3;
/// A sensor that needs more rounded readings than this to show rounding lingered on round values in training.
const LINGERING: u32 = 16;

/// One sensor's latest readings.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Track {
    pub last: f64,
    /// The equal readings in a row that end with `last`; 0 before the first.
    pub repeats: u32,
    /// The rows since then.
    pub absent: u32,
    /// The rounded readings in a row.
    pub rounded: u32,
    /// The power of ten to which they are rounded.
    pub step: f64,
    /// The zeros that the latest of them have had beyond that.
    pub rounder: u32,
    /// The greatest common divisor of the changes among them, and how many changes that rests on. It shows steps
    /// such as a converter's 0.004.
    pub grain: f64,
    pub changes: u32,
}

impl Track {
    /// The step to which the sensor is being rounded, if it is.
    pub fn coarse_step(&self, habit: &Habit) -> Option<f64> {
        let rounding = habit.rounding.as_ref().filter(|rounding| self.rounded >= rounding.readings)?;
        let is_grain_known = self.changes >= GRAIN_CHANGES && self.grain <= rounding.coarsest;
        Some(if is_grain_known { self.step.max(self.grain) } else { self.step })
    }

    fn follow_grain(&mut self, finest: f64, reading: f64) {
        if self.rounded == 0 {
            self.grain = 0.0;
            self.changes = 0;
        } else if reading != self.last {
            let mut divisor = (self.grain / finest).round() as u64;
            let mut rest = ((reading - self.last).abs() / finest).round() as u64;
            while rest > 0 {
                (divisor, rest) = (rest, divisor % rest);
            }
            self.grain = divisor as f64 * finest;
            self.changes = self.changes.saturating_add(1);
        }
    }

    pub fn follow_rounding(&mut self, rounding: &Rounding, reading: f64) {
        if !is_multiple(reading, rounding.finest.recip()) {
            self.rounded = 0;
            return;
        }
        self.follow_grain(rounding.finest, reading);
        let mut step = rounding.finest;
        let mut decades = 0;
        while 9.9 * step <= rounding.coarsest && is_multiple(reading, 0.1 / step) {
            step *= 10.0;
            decades += 1;
        }
        // A reading is rounder than its export by chance, so the step grows only on several.
        let is_rounder = self.rounded > 0 && step > self.step;
        self.rounder = if is_rounder { self.rounder + (step / self.step).log10().round() as u32 } else { 0 };
        if !is_rounder || self.rounder >= ROUNDER {
            self.step = step;
            self.rounder = 0;
        }
        self.rounded = match self.rounded {
            // A change of export comes at the start of a stream, so there one rounded reading is believed.
            _ if self.repeats == 0 => rounding.readings,
            // Each further zero is as unlikely as another rounded reading, unless the sensor is apt to linger.
            few if few < rounding.readings && rounding.readings <= LINGERING => {
                rounding.readings.min(few + 1 + decades)
            }
            many => many.saturating_add(1),
        };
    }

    pub fn is_frozen(&self, sensor: &Sensor, habit: &Habit) -> bool {
        let Some(patience) = habit.frozen_after.filter(|&patience| self.repeats >= patience) else { return false };
        // A rounded sensor stays on one value until it has wandered a step, which it may never do.
        let slowness = match (self.coarse_step(habit), &habit.rounding) {
            (Some(step), _) if step > 2.0 * sensor.deviation => f64::INFINITY,
            (Some(step), Some(rounding)) => (step / rounding.step).powi(2).max(1.0),
            _ => 1.0,
        };
        f64::from(self.repeats) >= slowness * f64::from(patience) && !habit.rests.contains(&self.last)
    }
}
