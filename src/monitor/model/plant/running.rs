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
}

impl RunCondition {
    const PATIENCE: u64 = 30;

    pub fn new(running: &Running, sensor: usize, period: Option<Period>) -> Result<Self> {
        let settle = running.settle.map_or(Ok(0), |settle| settle.rows("settle", period))?;
        Ok(Self { sensor, above: running.above, below: running.below, settle, patience: Self::PATIENCE })
    }

    /// Whether a row meets it, if the row has its sensor.
    pub fn is_met(&self, readings: &[f64]) -> Option<bool> {
        let reading = readings[self.sensor];
        let is_met = self.above.is_none_or(|above| reading > above) && self.below.is_none_or(|below| reading < below);
        reading.is_finite().then_some(is_met)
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
}

impl RunState {
    /// Takes in a row, and says whether it is to be judged.
    pub fn follow(&mut self, condition: &RunCondition, readings: &[f64]) -> bool {
        let is_met = condition.is_met(readings);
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
}
