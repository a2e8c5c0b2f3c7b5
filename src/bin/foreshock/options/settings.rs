//! The settings of a fit, from options and from the plant file.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use foreshock::detectors::LimitRule;
use foreshock::{Config, Error, Method};

use crate::Result;

#[derive(Clone, Copy, ValueEnum)]
enum LimitChoice {
    /// From rows that the model was not fitted on
    HeldOut,
    /// From the training rows, as in the papers; gives far more false alarms than asked for
    Training,
}

/// The settings of a fit.
#[derive(Args)]
pub struct Settings {
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',', help = method_help())]
    method: Vec<Method>,
    /// The share of normal rows that may alarm, such as 0.01 or 1% [default: 0.01]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    false_alarms: Option<f64>,
    /// Where the alarm limit comes from [default: held-out]
    #[arg(long, value_name = "RULE")]
    limit: Option<LimitChoice>,
    /// A network's passes over the training rows [default: enough for 100 training steps]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The plant file: TOML with periods, a run condition, sensors and settings; the options above override it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

fn method_help() -> String {
    let names = |methods: &[Method]| methods.iter().map(|method| method.name()).collect::<Vec<_>>();
    let all = names(Method::ALL).join(", ");
    let default = names(&Config::default().methods).join(",");
    format!("The methods that watch together: {all} [default: {default}]")
}

/// Parses a share such as `0.01` or `1%`.
pub fn rate(text: &str) -> Result<f64> {
    let number = |text: &str| text.trim().parse::<f64>().map_err(|_| "give a share such as 0.01, or 1%");
    Ok(match text.trim().strip_suffix('%') {
        Some(percent) => number(percent)? / 100.0,
        None => number(text)?,
    })
}

/// The settings in a TOML file, or the defaults if there is none.
pub fn read_config(path: Option<&Path>) -> Result<Config> {
    let Some(path) = path else { return Ok(Config::default()) };
    let read = || -> Result<Config> {
        let text = foreshock::plant::read_text(path)?;
        Ok(Config::read(toml::Deserializer::parse(&text)?)?)
    };
    Ok(read().map_err(|cause| Error::in_file(path, cause))?)
}

impl Settings {
    /// The plant file's settings with the options over them, checked.
    pub fn to_config(&self) -> Result<Config> {
        let mut config = read_config(self.config.as_deref())?;
        if !self.method.is_empty() {
            config.methods.clone_from(&self.method);
        }
        config.false_alarms = self.false_alarms.unwrap_or(config.false_alarms);
        config.limit = match self.limit {
            Some(LimitChoice::HeldOut) => LimitRule::HeldOut,
            Some(LimitChoice::Training) => LimitRule::Training,
            None => config.limit,
        };
        config.epochs = self.epochs.or(config.epochs);
        config.seed = self.seed.unwrap_or(config.seed);
        config.check()?;
        Ok(config)
    }
}
