//! What the user can tell a fit about the plant. These are keys of a [`Config`], whose file is the plant file.
//!
//! ```
//! use foreshock::Config;
//!
//! let config = Config::from_json(
//!     r#"{
//!         "exclude": ["2026-03-01T15:00/2026-03-01T18:20", "901-940"],
//!         "running": { "sensor": "Speed", "above": 100, "settle": "15m" },
//!         "sensors": { "Outdoor*": { "role": "input" }, "Vibration": { "unit": "mm/s", "high": 7.1 } }
//!     }"#,
//! )?;
//! assert_eq!(config.exclude.len(), 2);
//! # Ok::<(), foreshock::Error>(())
//! ```

mod span;

use std::fs::File;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use serde::{Deserialize, Deserializer, Serialize};

pub use span::Span;

use crate::error::within;
use crate::table::{Period, nearest_name};
use crate::{Config, Error, Result};

/// The most periods under `exclude`, and under `keep`.
pub const MAX_SPANS: usize = 10_000;

/// The text of a plant file, which is UTF-8 or, as some Windows programs save it, UTF-16.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    std::io::read_to_string(DecodeReaderBytes::new(File::open(path)?))
}

/// When the plant runs. Other rows are [`Off`](crate::Status::Off): they are not learnt, and do not alarm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Running {
    /// The name of the sensor that shows it.
    pub sensor: String,
    /// It runs while that reads more than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<f64>,
    /// It runs while that reads less than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub below: Option<f64>,
    /// For how long after a start the rows are still off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle: Option<Length>,
}

/// A time, such as `"15m"`, or a number of rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value", into = "serde_json::Value")]
pub enum Length {
    /// So many rows.
    Rows(u64),
    /// The rows that come in this time.
    Time(Period),
}

impl Length {
    /// In rows that are a `period` apart. `key` is that of the setting.
    pub(crate) fn rows(self, key: &str, period: Option<Period>) -> Result<u64> {
        match (self, period) {
            (Self::Rows(rows), _) => Ok(rows),
            (Self::Time(time), Some(period)) => Ok((time.nanoseconds() as u64).div_ceil(period.nanoseconds() as u64)),
            (Self::Time(time), None) => Err(Error::Setting(format!(
                "`{key}` is {time}, but the data have no regular times; give a number of rows, such as {key} = 20"
            ))),
        }
    }
}

impl TryFrom<serde_json::Value> for Length {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let of_text = |text: &str| match text.trim() {
            "0s" | "0m" | "0min" | "0h" => Some(Self::Rows(0)),
            text => text.parse().map(Self::Rows).ok().or_else(|| text.parse().map(Self::Time).ok()),
        };
        let length = value.as_u64().map(Self::Rows).or_else(|| of_text(value.as_str()?));
        length.ok_or_else(|| format!("{value} is neither a time such as \"15m\" nor a number of rows"))
    }
}

impl From<Length> for serde_json::Value {
    fn from(length: Length) -> Self {
        match length {
            Length::Rows(rows) => rows.into(),
            Length::Time(time) => time.to_string().into(),
        }
    }
}

/// What a sensor is to the plant, in place of what a fit would make of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Purpose {
    /// It explains the others, as load and weather do, and is never blamed.
    Input,
    /// Its level is watched, even if it drifted or only rose in training.
    Level,
    /// Its steps from row to row are watched, and its level only within a wide band.
    Steps,
    /// It is not watched.
    Ignore,
}

/// What is known of one sensor, or of all that a name with wildcards stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SensorSettings {
    /// What it is to the plant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Purpose>,
    /// The unit of its readings, for sentences and charts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// A hard limit: any lower reading alarms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    /// A hard limit: any higher reading alarms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub high: Option<f64>,
}

impl SensorSettings {
    /// Takes what `other` says, and keeps the rest.
    pub(crate) fn override_with(&mut self, other: &Self) {
        self.role = other.role.or(self.role);
        self.unit = other.unit.clone().or(self.unit.take());
        self.low = other.low.or(self.low);
        self.high = other.high.or(self.high);
    }

    pub(crate) fn check(&self, name: &str) -> Result<()> {
        check_bounds(&format!("the sensor {name:?}"), ("low", self.low), ("high", self.high))
    }
}

/// Whether each asset of a fleet is measured against its own level and scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Baselines {
    /// It is if the assets of the training data clearly differ.
    #[default]
    Auto,
    /// It is, even if the model is fitted on one asset.
    Own,
    /// It is not: all assets should read alike.
    Shared,
}

/// Refuses bounds that are no numbers, or leave nothing between them. Each comes with its key.
fn check_bounds(owner: &str, lower: (&str, Option<f64>), upper: (&str, Option<f64>)) -> Result<()> {
    if let Some((key, _)) = [lower, upper].into_iter().find(|(_, bound)| bound.is_some_and(|bound| !bound.is_finite()))
    {
        return Err(Error::Setting(format!("`{key}` of {owner} must be a finite number")));
    }
    match (lower, upper) {
        ((lower_key, Some(low)), (upper_key, Some(high))) if low >= high => Err(Error::Setting(format!(
            "`{lower_key}` of {owner} is {low}, and must be less than its `{upper_key}`, which is {high}"
        ))),
        _ => Ok(()),
    }
}

impl Config {
    /// Reads settings in any format that serde knows, such as the TOML of a plant file.
    ///
    /// # Errors
    /// A key or a word is wrong, in which case the error names the nearest right one.
    pub fn read<'de>(text: impl Deserializer<'de>) -> Result<Self> {
        Self::deserialize(text).map_err(|cause| Error::Setting(with_nearest_word(&cause.to_string())))
    }

    /// As [`read`](Self::read), from a JSON object.
    pub fn from_json(text: &str) -> Result<Self> {
        let object: serde_json::Value =
            serde_json::from_str(text).map_err(|cause| Error::Setting(cause.to_string()))?;
        Self::read(object)
    }

    /// Refuses what cannot be true of any plant.
    pub(crate) fn check_plant(&self) -> Result<()> {
        within("exclude's length", self.exclude.len(), 0..=MAX_SPANS)?;
        within("keep's length", self.keep.len(), 0..=MAX_SPANS)?;
        if let Some(Running { above, below, .. }) = self.running {
            if above.or(below).is_none() {
                return Err(Error::Setting("`running` needs `above` or `below`: the reading at which it runs".into()));
            }
            check_bounds("`running`", ("above", above), ("below", below))?;
        }
        self.sensors.iter().try_for_each(|(name, settings)| settings.check(name))
    }
}

/// Adds the nearest right word to a `message` of serde's, which has the wrong word and then the right ones in backticks.
fn with_nearest_word(message: &str) -> String {
    let message = message.trim_end();
    let listing = ["unknown field `", "unknown variant `"].into_iter().find_map(|start| message.rfind(start));
    let line = listing.and_then(|start| message[start..].lines().next()).unwrap_or_default();
    let mut words = line.split('`').skip(1).step_by(2);
    match words.next().and_then(|wrong| nearest_name(wrong, words)) {
        Some(nearest) => format!("{message}; did you mean `{nearest}`?"),
        None => message.to_owned(),
    }
}
