//! Like assets that differ in level and scale. Each one's readings are brought to those of the fleet's typical asset.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Assets differ if the variance of their levels exceeds this share of one asset's, beyond what chance explains.
const LEVELS_DIFFER: f64 = 0.25;
/// Or if the logarithms of their scales vary by more than this.
const SCALES_DIFFER: f64 = 0.2;
/// Chance explains this many times the variance of an estimate.
const CHANCE: f64 = 9.0;
/// With this many independent readings, their deviation and their steps have an equal say in an asset's scale.
const EQUAL_SAY: f64 = 10.0;
/// A sensor's scale is not judged from fewer readings.
const LEAST_READINGS: f64 = 10.0;

/// Running sums over one sensor's readings.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunningSums {
    count: f64,
    mean: f64,
    /// The sum of the squared differences from the mean.
    squares: f64,
    last: Option<f64>,
    steps: f64,
    step_squares: f64,
}

impl RunningSums {
    /// Takes in a `reading`, and its step if it `follows` the last one.
    pub fn add(&mut self, reading: f64, follows: bool) {
        let reading = Some(reading).filter(|reading| reading.abs() < 1e100);
        let last = std::mem::replace(&mut self.last, reading).filter(|_| follows);
        let Some(reading) = reading else { return };
        self.count += 1.0;
        let offset = reading - self.mean;
        self.mean += offset / self.count;
        self.squares += offset * (reading - self.mean);
        if let Some(last) = last {
            self.steps += 1.0;
            self.step_squares += (reading - last).powi(2);
        }
    }

    /// What it shows, unless it has had no reading.
    pub fn level(&self) -> Option<Level> {
        (self.count > 0.0).then(|| Level {
            mean: self.mean,
            deviation: (self.squares / self.count).sqrt(),
            step: (self.step_squares / self.steps.max(1.0)).sqrt(),
            readings: self.count,
        })
    }
}

/// Where a sensor's readings lie, and how much they move.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Level {
    pub mean: f64,
    pub deviation: f64,
    /// The root mean square of their steps from row to row.
    pub step: f64,
    pub readings: f64,
}

impl Level {
    /// That of the typical one among `assets`.
    pub fn typical(assets: &[Self]) -> Option<Self> {
        let average = |of: fn(&Self) -> f64| assets.iter().map(of).sum::<f64>() / assets.len() as f64;
        (!assets.is_empty()).then(|| Self {
            mean: average(|level| level.mean),
            deviation: average(|level| level.deviation),
            step: average(|level| level.step),
            readings: average(|level| level.readings),
        })
    }

    /// How many independent readings so many like these are worth, if each remembers only the one before.
    fn independent(&self, readings: f64) -> f64 {
        let correlation = (1.0 - (self.step / self.deviation).powi(2) / 2.0).clamp(0.0, 1.0);
        (readings * (1.0 - correlation) / (1.0 + correlation)).max(1.0)
    }

    /// Whether `assets` clearly differ in a sensor.
    pub fn differs_among(assets: &[Self]) -> bool {
        let Some(typical) = Self::typical(assets).filter(|_| assets.len() > 1) else { return false };
        let variance = |of: &dyn Fn(&Self) -> f64| {
            assets.iter().map(|level| of(level).powi(2)).sum::<f64>() / (assets.len() - 1) as f64
        };
        let between = variance(&|level| level.mean - typical.mean);
        if typical.deviation == 0.0 {
            return between.sqrt() > 1e-7 * typical.mean.abs();
        }
        let chance = CHANCE / typical.independent(typical.readings);
        let all_move = assets.iter().all(|level| level.step > 0.0);
        between > (LEVELS_DIFFER + chance) * typical.deviation.powi(2)
            || (all_move && variance(&|level| (level.step / typical.step).ln()) > SCALES_DIFFER.powi(2) + chance)
    }
}

/// Turns a sensor's reading into the one that the typical asset would give: `gain * (reading - from) + to`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinearMap {
    pub from: f64,
    pub to: f64,
    pub gain: f64,
}

impl LinearMap {
    pub const SAME: Self = Self { from: 0.0, to: 0.0, gain: 1.0 };

    /// From an asset's `own` level to the `typical` one.
    fn between(own: Level, typical: Level) -> Self {
        // The deviation of a slow sensor is little known from a short stretch, but the size of its steps is.
        let independent = typical.independent(own.readings);
        let say = independent / (independent + EQUAL_SAY);
        let gain = (typical.deviation / own.deviation).powf(say) * (typical.step / own.step).powf(1.0 - say);
        let is_known = gain.is_normal() && own.readings >= LEAST_READINGS;
        Self { from: own.mean, to: typical.mean, gain: if is_known { gain } else { 1.0 } }
    }

    pub fn apply(self, reading: f64) -> f64 {
        self.gain * (reading - self.from) + self.to
    }

    pub fn undo(self, adjusted: f64) -> f64 {
        (adjusted - self.to) / self.gain + self.from
    }
}

/// One asset's line for each sensor.
pub(crate) type Baseline = Vec<LinearMap>;

/// How an asset that the model does not know gets its baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Typical {
    /// For each sensor, the level that it is brought to; none for counters and states, which read alike everywhere.
    pub levels: Vec<Option<Level>>,
    /// The rows of an asset's first stretch.
    pub rows: u64,
    /// The share by which the limits are higher for such an asset.
    #[serde(rename = "doubt")]
    pub limit_increase: f64,
}

impl Typical {
    /// The error of a mean of m rows adds w / m to the variance that a test of w rows meets. This is the w of the scan's
    /// longest window, 1 / (1 / 256 + 2 / N), for a history of a few thousand rows.
    const WINDOW: f64 = 200.0;

    /// With first stretches of so many `rows`.
    pub fn new(levels: Vec<Option<Level>>, rows: u64) -> Self {
        let rows = rows.max(1);
        Self { levels, rows, limit_increase: Self::WINDOW / rows as f64 }
    }

    /// The baseline of an asset with these `tallies`.
    pub fn baseline(&self, tallies: &[RunningSums]) -> Baseline {
        let line = |(tally, typical): (&RunningSums, &Option<Level>)| match (tally.level(), typical) {
            (Some(own), Some(typical)) => LinearMap::between(own, *typical),
            _ => LinearMap::SAME,
        };
        tallies.iter().zip(&self.levels).map(line).collect()
    }
}

/// A model's baselines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Assets {
    /// By the asset's name.
    pub known: BTreeMap<String, Baseline>,
    /// Without it, other assets are taken as they come.
    pub typical: Option<Typical>,
}
