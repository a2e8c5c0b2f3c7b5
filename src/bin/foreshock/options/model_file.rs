//! The model that a command works with.

use std::path::PathBuf;

use clap::Args;
use foreshock::{Config, Model};

use super::settings::rate;
use crate::Result;

/// A model file, and what can be changed in it without a refit.
#[derive(Args)]
pub struct ModelFile {
    /// A file that `foreshock fit` wrote
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// The share of normal rows that may alarm, such as 0.001 or 0.1% [default: the model's]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    false_alarms: Option<f64>,
    /// The consecutive alarms that open an event [default: the model's]
    #[arg(long, value_name = "ROWS")]
    on_delay: Option<usize>,
    /// The consecutive quiet rows that close an event [default: the model's]
    #[arg(long, value_name = "ROWS")]
    off_delay: Option<usize>,
}

impl ModelFile {
    /// The settings of `config` with these changes.
    pub fn overriding(&self, mut config: Config) -> Config {
        config.false_alarms = self.false_alarms.unwrap_or(config.false_alarms);
        config.on_delay = self.on_delay.unwrap_or(config.on_delay);
        config.off_delay = self.off_delay.unwrap_or(config.off_delay);
        config
    }

    /// Reads the model, and makes these changes to it.
    pub fn load(&self) -> Result<Model> {
        let mut model = Model::load(&self.path)?;
        if let Some(rate) = self.false_alarms {
            model = model.with_false_alarms(rate)?;
        }
        let Config { on_delay, off_delay, .. } = self.overriding(model.config().clone());
        Ok(model.with_delays(on_delay, off_delay)?)
    }
}
