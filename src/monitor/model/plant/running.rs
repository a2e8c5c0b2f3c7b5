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
    /// They overrule the condition after they have contradicted it in this many rows.
    pub patience: u64,
}

/// What the signs say in one row. Those that are missing say nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Vote {
    running: usize,
    stopped: usize,
    /// The sum of the readings that say it runs. It stays the same while a historian holds their last values.
    sum: f64,
}

impl Vote {
    pub fn shows_running(self) -> bool {
        self.running >= Signs::FEWEST && self.running >= 2 * self.stopped
    }

    fn shows_stop(self) -> bool {
        self.stopped > self.running
    }
}

impl Signs {
    /// One sign is no better than the condition's own sensor.
    pub const FEWEST: usize = 2;

    pub fn vote(&self, readings: &[f64]) -> Vote {
        let mut vote = Vote::default();
        for sign in self.signs.iter().filter(|sign| readings[sign.sensor].is_finite()) {
            if (readings[sign.sensor] > sign.threshold) == sign.runs_above {
                vote.running += 1;
                vote.sum += readings[sign.sensor];
            } else {
                vote.stopped += 1;
            }
        }
        vote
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
    /// The rows of this stop in which the other signs have shown the plant running.
    #[serde(default)]
    contradicted: u64,
    /// The bits of the sum in the last vote.
    #[serde(default)]
    last_sum: u64,
}

impl RunState {
    /// Takes in a row, and says whether it is to be judged.
    pub fn follow(&mut self, condition: &RunCondition, readings: &[f64]) -> bool {
        let is_met = condition.is_met(readings);
        let vote = || condition.signs.as_ref().map(|signs| signs.vote(readings)).unwrap_or_default();
        self.unknown = if is_met.is_some() { 0 } else { self.unknown.saturating_add(1) };
        self.is_stopped = match is_met {
            Some(true) => {
                self.contradicted = 0;
                false
            }
            Some(false) => {
                self.follow_vote(condition, vote());
                !self.is_overruled(condition)
            }
            None => self.is_stopped && (self.unknown < condition.patience || vote().shows_stop()),
        };
        if self.is_stopped {
            self.unsettled = condition.settle;
            return false;
        }
        let has_settled = self.unsettled == 0;
        self.unsettled = self.unsettled.saturating_sub(1);
        has_settled
    }

    /// Whether an earlier row, which is only replayed, was in a stop.
    pub fn was_stopped(&self, condition: &RunCondition, readings: &[f64]) -> bool {
        let ran = |signs: &Signs| self.is_overruled(condition) && !signs.vote(readings).shows_stop();
        condition.is_met(readings) == Some(false) && !condition.signs.as_ref().is_some_and(ran)
    }

    /// Whether the condition's sensor is taken to have failed.
    fn is_overruled(&self, condition: &RunCondition) -> bool {
        condition.signs.as_ref().is_some_and(|signs| self.contradicted >= signs.patience)
    }

    /// Takes in the `vote` on a row that the condition calls stopped. Once that is overruled, only a plain stop ends it:
    /// a fault may well move some of the signs.
    fn follow_vote(&mut self, condition: &RunCondition, vote: Vote) {
        let is_held = std::mem::replace(&mut self.last_sum, vote.sum.to_bits()) == vote.sum.to_bits();
        if vote.shows_running() {
            self.contradicted = self.contradicted.saturating_add(u64::from(!is_held));
        } else if vote.shows_stop() || (vote.stopped > 0 && !self.is_overruled(condition)) {
            self.contradicted = 0;
        }
    }
}
