//! A fitted model, and its file.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::container::{Container, checksum};
use super::limits::{self, Chart};
use super::sensors::{Role, Sensor};
use super::{Fit, MAX_SENSORS};
use crate::arrays::Arrays;
use crate::detectors::{Config, LimitRule};
use crate::gpu::Gpu;
use crate::table::Table;
use crate::{Draft, Error, Result};

const FILE: Container = Container("model");

/// What a fit found in its data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The separate runs.
    pub runs: usize,
    /// Their rows.
    pub rows: usize,
    /// Those that were learnt from: all but transients, outliers and mostly empty rows.
    pub used_rows: usize,
    /// The rows of separate validation data that set the limits, if there were any.
    pub validation_rows: usize,
    /// What was left out, assumed or changed, in sentences for the user.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub config: Config,
    pub sensors: Vec<Sensor>,
    pub summary: Summary,
}

/// All that was learnt from normal data. It belongs to no device, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Model {
    header: Header,
    charts: Vec<Chart>,
    pub(super) arrays: Arc<Arrays>,
}

impl Model {
    /// Learns from separate `runs` of normal operation. [`Fit`] has more choices.
    pub fn fit(gpu: &Gpu, runs: &[Table], config: &Config) -> Result<Self> {
        Fit::new(gpu, config).run(runs)
    }

    pub(super) fn assemble(header: Header, arrays: Arc<Arrays>) -> Result<Self> {
        header.config.check()?;
        let varying = header.sensors.iter().any(|sensor| sensor.role != Role::Constant);
        if !varying || header.sensors.len() > MAX_SENSORS {
            return Err(FILE.damaged("it has no varying sensor, or too many sensors"));
        }
        Ok(Self { charts: limits::charts(&header.config, &arrays)?, header, arrays })
    }

    /// The settings of the fit, as they were adapted to its data.
    pub fn config(&self) -> &Config {
        &self.header.config
    }

    /// The sensors, in the order in which a [`Monitor`](super::Monitor) takes their values.
    pub fn sensors(&self) -> &[Sensor] {
        &self.header.sensors
    }

    /// The sensors' names.
    pub fn names(&self) -> Vec<String> {
        self.sensors().iter().map(|sensor| sensor.name.clone()).collect()
    }

    /// What the fit found in its data.
    pub fn summary(&self) -> &Summary {
        &self.header.summary
    }

    /// Every statistic with its control limit.
    pub fn charts(&self) -> &[Chart] {
        &self.charts
    }

    /// The range in which the true false alarm rate is likely to lie, if operation stays as it was in training.
    pub fn likely_false_alarms(&self) -> [f64; 2] {
        limits::likely_rate(self.config().false_alarms, &self.charts)
    }

    /// What was fitted and how sure its limit is, in sentences for the user.
    pub fn overview(&self) -> Vec<String> {
        let (Summary { runs, rows, used_rows, validation_rows, .. }, config) = (self.summary(), self.config());
        let methods = config.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ");
        let (sensors, asked) = (self.sensors().len(), (100.0 * config.false_alarms) as f32);
        let fitted = format!("Fitted {methods} to {sensors} sensor(s) on {used_rows} of {rows} rows in {runs} run(s).");
        let source = if *validation_rows > 0 { "validation" } else { "held-out" };
        let [low, high] = self.likely_false_alarms().map(|rate| 100.0 * rate);
        let limit = match config.limit {
            LimitRule::Training => {
                format!("The limit is set for {asked}% false alarms on the training rows; expect far more on new data.")
            }
            LimitRule::HeldOut => format!(
                "The limit is set for {asked}% false alarms on {source} rows. If operation stays as it was there, \
                 the true rate is likely between {low:.2}% and {high:.2}%; more rows narrow that."
            ),
        };
        vec![fitted, limit]
    }

    /// Its summary, limits, sensors and settings.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({
            "summary": self.summary(),
            "likely_false_alarms": self.likely_false_alarms(),
            "charts": self.charts(),
            "sensors": self.sensors(),
            "config": self.config(),
        })
    }

    /// The same model with limits for another share of false alarms. It needs no refit.
    pub fn with_false_alarms(self, rate: f64) -> Result<Self> {
        self.reconfigured(|config| config.false_alarms = rate)
    }

    /// The same model with events that open after `on` alarms in a row, and close after `off` quiet rows.
    pub fn with_delays(self, on: usize, off: usize) -> Result<Self> {
        self.reconfigured(|config| (config.on_delay, config.off_delay) = (on, off))
    }

    fn reconfigured(mut self, change: impl FnOnce(&mut Config)) -> Result<Self> {
        change(&mut self.header.config);
        Self::assemble(self.header, self.arrays)
    }

    /// Tells this fit from any other, whatever its false alarm rate and delays.
    pub(super) fn fingerprint(&self) -> String {
        checksum(&serde_json::json!(self.sensors()), &self.arrays)
    }

    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FILE.pack(&self.header, &self.arrays)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, arrays) = FILE.unpack(bytes)?;
        Self::assemble(header, Arc::new(arrays))
    }

    /// Writes the model file. An earlier file stays whole until the new one is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Draft::write_whole(&path, &self.to_bytes()?).map_err(|cause| Error::in_file(path.as_ref(), cause))
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let bytes = std::fs::read(&path).map_err(|cause| Error::in_file(path.as_ref(), cause))?;
        Self::from_bytes(&bytes).map_err(|cause| Error::in_file(path.as_ref(), cause))
    }
}
