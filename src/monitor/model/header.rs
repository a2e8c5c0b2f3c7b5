//! All of a model but its arrays, as the header of its file holds it.
//!
//! The header holds every number that a verdict depends on, so a saved model keeps its alarms when a later release
//! chooses other defaults. A field that is added here needs its value for the files of earlier releases.

use serde::{Deserialize, Serialize, Serializer};

use super::habits::Habit;
use super::limits::Limit;
use super::phases::Phases;
use super::plant::Plant;
use super::sensors::Sensor;
use super::summary::Summary;
use crate::Result;
use crate::detectors::{Config, Method};
use crate::table::Recipe;

/// All of a model but its arrays.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    /// Tells this fit from any other, whatever its false alarm rate and delays. A checkpoint names it.
    pub fingerprint: String,
    /// The settings as the fit adapted them.
    #[serde(rename = "settings", serialize_with = "without_unused_methods")]
    pub config: Config,
    pub sensors: Vec<Sensor>,
    /// One for each sensor.
    pub habits: Vec<Habit>,
    pub limits: Vec<Limit>,
    /// The phases for which the limits have allowances, if a method tells the modes apart.
    pub phases: Option<Phases>,
    /// The prefix of the arrays with the operating modes, from which the expected values come.
    pub modes: String,
    pub rules: Rules,
    /// How events are sorted into clusters, if they are.
    pub clustering: Option<Clustering>,
    /// The pace of the training rows, and how they were read.
    pub recipe: Recipe,
    /// What was made of the plant file.
    #[serde(default)]
    pub plant: Plant,
    pub summary: Summary,
}

/// The numbers in the monitor's own rules, as they were when a model was fitted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rules {
    /// The score of a row in which a sensor that was constant in training has changed.
    pub changed_score: f64,
    /// The rows for which such a sensor alarms if it keeps moving.
    pub moving_constant_rows: u64,
    /// A counter alarms if it rises this many times faster than ever in training, or falls by this many deviations.
    pub counter_leap: f64,
    /// No event runs across more rows than this that are lacking or empty.
    pub long_gap: u64,
    /// The methods need earlier rows. So in a row between two gaps, a sensor alarms at this distance, in bands.
    #[serde(default)]
    pub lone_row_bands: Option<f64>,
    /// When another event opens while one stands.
    pub causes: CauseRules,
}

impl Rules {
    /// Those that a fit gives a new model.
    pub const CURRENT: Self = Self {
        changed_score: 2.0,
        moving_constant_rows: 10,
        counter_leap: 10.0,
        long_gap: 30,
        lone_row_bands: Some(2.0),
        causes: CauseRules::CURRENT,
    };
}

/// The numbers in these rules. Distances are in bands, and time is in looks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CauseRules {
    /// The rows from one look to the next.
    pub stride: u64,
    /// For so long after an event opens, whatever moves is part of it: control loops spread a fault.
    pub settling: u32,
    /// A sensor that lies this far off is part of what stands.
    pub involved: f32,
    /// One that is not is a new cause beyond this distance.
    pub new_cause: f32,
    /// One that is has worsened at this many times its distance.
    pub worsening: f32,
    /// The factors by which the distance that counts as usual for it may grow, and does fade, from look to look.
    pub growth: f32,
    pub fading: f32,
    /// The looks far beyond its bar that make a sensor news, and those back under it that end its event.
    #[serde(rename = "proof")]
    pub confirming_looks: f32,
}

impl CauseRules {
    pub const CURRENT: Self = Self {
        stride: 5,
        settling: 10,
        involved: 0.75,
        new_cause: 1.25,
        worsening: 2.0,
        growth: 1.05,
        fading: 0.98,
        confirming_looks: 4.0,
    };
}

/// How a model sorts events.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Clustering {
    /// The method that learnt the first clusters. Its first statistic gives the probability.
    pub method: Method,
    /// The distance between unit vectors within which an event joins a cluster.
    pub radius: f64,
    /// The most clusters in one stream.
    pub most: usize,
    /// The rows after a break that get no probability.
    pub warming: u64,
}

impl Clustering {
    /// That of the first method in `config` that offers one.
    pub fn offered_by(config: &Config) -> Option<Self> {
        config.methods.iter().find_map(|&method| {
            let rule = config.detector(method).profile().clusters?;
            Some(Self { method, radius: rule.radius, most: MAX_CLUSTERS, warming: rule.warming as u64 })
        })
    }
}

/// The most clusters in one stream.
const MAX_CLUSTERS: usize = 64;

/// Leaves out the tables of methods that the model does not use, so that their settings are no part of its file.
fn without_unused_methods<S: Serializer>(config: &Config, serializer: S) -> Result<S::Ok, S::Error> {
    let mut settings = serde_json::to_value(config).map_err(serde::ser::Error::custom)?;
    if let Some(keys) = settings.as_object_mut() {
        keys.retain(|key, _| key.parse().ok().is_none_or(|method| config.methods.contains(&method)));
    }
    settings.serialize(serializer)
}
