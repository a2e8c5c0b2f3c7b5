//! The plant file at work: in a fit, in a model, and on each row of a stream.
//!
//! The detectors see *adjusted* readings: each asset's are brought to the fleet's level and scale, and what the inputs
//! explain is taken out. Health checks and hard limits go by the readings as they came, and so does all that users see.

pub(crate) mod adjustment;
pub(crate) mod baselines;
pub(crate) mod inputs;
pub(crate) mod precedents;
pub(crate) mod running;

use serde::{Deserialize, Serialize};

use self::adjustment::Adjustment;
use self::precedents::Precedent;
use self::running::RunCondition;
use super::sensors::Sensor;

/// What a model has made of its plant file. Without one it is empty, and costs a row nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Plant {
    pub running: Option<RunCondition>,
    pub adjustment: Adjustment,
    /// The alarms of the periods under `keep`.
    pub precedents: Vec<Precedent>,
}

impl Plant {
    /// Whether it has a say in what the detectors get.
    pub fn shapes_rows(&self) -> bool {
        self.running.is_some() || !self.adjustment.is_empty()
    }

    /// Whether one that was read from a file suits these `sensors`.
    pub fn fits(&self, sensors: &[Sensor]) -> bool {
        let count = sensors.len();
        self.running.as_ref().is_none_or(|condition| condition.fits(count))
            && self.adjustment.fits(count)
            && self.precedents.iter().all(|precedent| precedent.fits(count))
    }
}
