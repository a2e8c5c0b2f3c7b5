//! A fitted model: all that a fit learns, and the arithmetic on it that needs no device and no stream.

pub(crate) mod conditional;
pub(crate) mod density;
pub(crate) mod expected;
pub(crate) mod habits;
pub(crate) mod header;
pub(crate) mod impute;
mod key_columns;
pub(crate) mod limits;
pub(crate) mod phases;
pub(crate) mod plant;
pub(crate) mod ranking;
pub(crate) mod row;
pub(crate) mod scaler;
pub(crate) mod sensors;
pub(crate) mod summary;
pub(crate) mod suspect;
pub(crate) mod words;

use std::sync::Arc;

use self::expected::Expectation;
use self::header::{Header, Rules};
use self::limits::Chart;
use self::plant::Plant;
use self::sensors::Sensor;
use self::summary::Summary;
use crate::arrays::Arrays;
use crate::detectors::{Config, Method};
use crate::table::Recipe;
use crate::{Error, Result};

#[cfg(feature = "files")]
use crate::table::{Columns, ReadOptions};
/// All that was learnt from normal data. It belongs to no device, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) header: Header,
    charts: Vec<Chart>,
    pub(crate) expectation: Arc<Expectation>,
    pub(crate) arrays: Arc<Arrays>,
}

impl Model {
    pub(crate) fn assemble(header: Header, arrays: Arc<Arrays>) -> Result<Self> {
        header.config.check()?;
        let varying = header.sensors.iter().any(|sensor| sensor.role.is_scored());
        if !varying || header.sensors.len() > MAX_SENSORS {
            return Err(damaged_model("it has no varying sensor, or too many sensors"));
        }
        if header.habits.len() != header.sensors.len() {
            return Err(damaged_model("its habits do not match its sensors"));
        }
        if !header.plant.fits(&header.sensors) {
            return Err(damaged_model("its plant does not match its sensors"));
        }
        let charts: Option<Vec<Chart>> = header.limits.iter().map(|limit| limit.chart(&header.config)).collect();
        let charts = charts.filter(|charts| !charts.is_empty());
        let charts = charts.ok_or_else(|| damaged_model("its limits do not match its methods"))?;
        let expectation = Arc::new(Expectation::load(&header.sensors, &arrays.nested(&header.modes))?);
        Ok(Self { header, charts, expectation, arrays })
    }

    /// The settings of the fit, as they were adapted to its data.
    pub fn config(&self) -> &Config {
        &self.header.config
    }

    /// The sensors, in the order in which a [`Monitor`](crate::monitor::Monitor) takes their values.
    pub fn sensors(&self) -> &[Sensor] {
        &self.header.sensors
    }

    /// The unit of the sensor with this index, if it is known.
    pub fn unit(&self, sensor: usize) -> Option<&str> {
        let sensor = self.sensors().get(sensor)?;
        sensor.unit.as_ref().or(self.recipe().units.get(&sensor.name)).map(String::as_str)
    }

    /// The names of the assets for which it has baselines.
    pub fn assets(&self) -> impl Iterator<Item = &str> {
        self.plant().adjustment.assets()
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

    /// The same model with limits for another share of false alarms. It needs no refit.
    pub fn with_false_alarms(self, rate: f64) -> Result<Self> {
        let Self { mut header, arrays, .. } = self;
        header.config.false_alarms = rate;
        header.config.check()?;
        header.limits.iter_mut().try_for_each(|limit| limit.set(&arrays, rate))?;
        Self::assemble(header, arrays)
    }

    /// The same model with events that open after `on` alarms in a row, and close after `off` quiet rows.
    pub fn with_delays(mut self, on: usize, off: usize) -> Result<Self> {
        self.header.config.on_delay = on;
        self.header.config.off_delay = off;
        Self::assemble(self.header, self.arrays)
    }

    /// Whether it sorts events into clusters, and gives each row a [`probability`](crate::monitor::Verdict::probability).
    pub fn sorts_events(&self) -> bool {
        self.header.clustering.is_some()
    }

    pub(crate) fn plant(&self) -> &Plant {
        &self.header.plant
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.header.rules
    }

    /// Tells this fit from any other, whatever its false alarm rate and delays.
    pub(crate) fn fingerprint(&self) -> String {
        self.header.fingerprint.clone()
    }

    /// What one of its methods learnt.
    pub(crate) fn learnt_by(&self, method: Method) -> Arrays {
        self.arrays.nested(method.name())
    }
}

/// The most sensors in a model. A fit takes time in their cube.
pub const MAX_SENSORS: usize = 2000;

impl Model {
    /// The pace of its training rows, and how they were read.
    pub fn recipe(&self) -> &Recipe {
        &self.header.recipe
    }

    /// The options that read a file or a live stream for this model: its sensors, at its pace.
    #[cfg(feature = "files")]
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            columns: Columns::Named(self.names()),
            may_lack_columns: true,
            like: self.recipe().clone(),
            ..ReadOptions::default()
        }
    }
}

/// The error for a model whose parts do not belong together.
pub(crate) fn damaged_model(cause: impl ToString) -> Error {
    Error::Damaged { kind: "model", cause: cause.to_string() }
}
