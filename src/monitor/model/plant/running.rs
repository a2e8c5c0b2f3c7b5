//! The run condition: whether the plant runs, and has settled since its start.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::plant::Running;
use crate::table::Period;

/// A [`Running`] in a model's terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunCondition {
    /// The index of the sensor that shows it.
    pub sensor: usize,
    above: Option<f64>,
    below: Option<f64>,
    /// The rows from a start on that are still off.
    settle: u64,
    /// After this many rows without that sensor the plant is taken to run, so that a dead tag silences nothing for good.
    patience: u64,
    /// What else shows that the plant runs, if the history's stops have taught that.
    #[serde(default)]
    pub signs: Option<Signs>,
}

/// A sensor that reads plainly more, or plainly less, while the plant runs than while it stands.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sign {
    pub sensor: usize,
    /// Half way between the two.
    pub threshold: f64,
    pub runs_above: bool,
}

/// The evidence against a condition's sensor that has failed to the reading of a stop, and would silence every alarm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signs {
    pub signs: Vec<Sign>,
    /// They overrule the condition after this many rows in a row.
    pub patience: u64,
}

impl Signs {
    /// Whether two thirds of them say that the plant runs.
    pub fn show_running(&self, readings: &[f64]) -> bool {
        let shows_running = |sign: &&Sign| match sign.runs_above {
            true => readings[sign.sensor] > sign.threshold,
            false => readings[sign.sensor] < sign.threshold,
        };
        3 * self.signs.iter().filter(shows_running).count() >= 2 * self.signs.len()
    }
}

impl RunCondition {
    pub const PATIENCE: u64 = 30;

    pub fn new(running: &Running, sensor: usize, period: Option<Period>) -> Result<Self> {
        let settle = running.settle.map_or(Ok(0), |settle| settle.rows("settle", period))?;
        Ok(Self { sensor, above: running.above, below: running.below, settle, patience: Self::PATIENCE, signs: None })
    }

    /// Whether a row meets it, if the row has its sensor.
    pub fn is_met(&self, readings: &[f64]) -> Option<bool> {
        let reading = readings[self.sensor];
        let is_met = self.above.is_none_or(|above| reading > above) && self.below.is_none_or(|below| reading < below);
        reading.is_finite().then_some(is_met)
    }

    /// Takes in that a `sensor` now reads `convert` of what it did. The condition itself is the user's, and stays.
    pub fn recalibrate(&mut self, sensor: usize, convert: impl Fn(f64) -> f64) {
        let signs = self.signs.iter_mut().flat_map(|signs| &mut signs.signs);
        signs.filter(|sign| sign.sensor == sensor).for_each(|sign| sign.threshold = convert(sign.threshold));
    }

    /// Whether one that was read from a file suits this many `sensors`.
    pub fn fits(&self, sensors: usize) -> bool {
        self.sensor < sensors && self.signs.iter().flat_map(|signs| &signs.signs).all(|sign| sign.sensor < sensors)
    }
}

/// Where one stream stands. One that runs from its first row on is taken to have settled.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct RunState {
    is_stopped: bool,
    /// The rows for which it has still to settle.
    unsettled: u64,
    /// The rows in a row without the condition's sensor.
    unknown: u64,
    /// The rows in a row in which that sensor showed a stop, and the other signs did not.
    #[serde(default)]
    contradicted: u64,
}

impl RunState {
    /// Takes in a row, and says whether it is to be judged.
    pub fn follow(&mut self, condition: &RunCondition, readings: &[f64]) -> bool {
        let signs = condition.signs.as_ref().filter(|_| condition.is_met(readings) == Some(false));
        let is_contradicted = signs.is_some_and(|signs| signs.show_running(readings));
        self.contradicted = if is_contradicted { self.contradicted.saturating_add(1) } else { 0 };
        let is_met = self.runs(condition, readings);
        self.unknown = if is_met.is_some() { 0 } else { self.unknown.saturating_add(1) };
        self.is_stopped = is_met.map_or(self.is_stopped && self.unknown < condition.patience, |is_met| !is_met);
        if self.is_stopped {
            self.unsettled = condition.settle;
            return false;
        }
        let has_settled = self.unsettled == 0;
        self.unsettled = self.unsettled.saturating_sub(1);
        has_settled
    }

    /// Whether the plant runs in a row, if that has the condition's sensor.
    pub fn runs(&self, condition: &RunCondition, readings: &[f64]) -> Option<bool> {
        let overrule = |signs: &Signs| self.contradicted >= signs.patience && signs.show_running(readings);
        condition.is_met(readings).map(|is_met| is_met || condition.signs.as_ref().is_some_and(overrule))
    }
}
