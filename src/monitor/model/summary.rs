//! What a fit found and what it promises, as data and in words.

use serde::{Deserialize, Serialize};

use super::Model;
use super::limits::Chart;
use crate::detectors::LimitRule;
use crate::table::Table;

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
    /// The share of the later half of the rows that alarmed under a model of the earlier half, with any creep
    /// carried on, if there were enough.
    #[serde(default)]
    pub later_alarm_rate: Option<f64>,
    /// The training files, with their dates.
    #[serde(default)]
    pub files: Vec<Source>,
    /// What was left out, assumed or changed, in sentences for the user.
    pub notes: Vec<String>,
}

/// One table of the training data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The name of its file, without the folder, if it was read from one.
    pub name: Option<String>,
    /// Its rows.
    pub rows: usize,
    /// Its earliest time, if it has times.
    pub from: Option<String>,
    /// Its latest.
    pub until: Option<String>,
}

impl Source {
    pub(crate) fn of(table: &Table) -> Self {
        let times = (0..table.rows()).filter_map(|index| table.time(index));
        Self {
            name: table.source().map(str::to_owned),
            rows: table.rows(),
            from: times.clone().min_by_key(|time| time.nanoseconds()).map(|time| time.to_string()),
            until: times.max_by_key(|time| time.nanoseconds()).map(|time| time.to_string()),
        }
    }
}

impl Model {
    /// The range in which the true false alarm rate is likely to lie. It reaches at least the rate that drift gave
    /// within the history; a drift that goes on takes the rate beyond it.
    pub fn likely_false_alarms(&self) -> [f64; 2] {
        let [low, high] = likely_rate(self.config().false_alarms, &self.charts);
        [low, high.max(self.summary().later_alarm_rate.unwrap_or(0.0))]
    }

    /// Whether the later training rows alarmed under a model of the earlier ones over twice as often as was asked
    /// for, and on more than a few rows.
    fn history_drifts(&self) -> bool {
        let later_rows = self.summary().used_rows as f64 / 2.0;
        let is_telling = |rate: f64| rate > 2.0 * self.config().false_alarms && rate * later_rows >= 20.0;
        self.summary().later_alarm_rate.is_some_and(is_telling)
    }

    /// What was fitted and how sure its limit is, in sentences for the user.
    pub fn overview(&self) -> Vec<String> {
        let Summary { runs, rows, used_rows, validation_rows, .. } = self.summary();
        let config = self.config();
        let methods = config.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ");
        let sensors = self.sensors().len();
        let asked = (100.0 * config.false_alarms) as f32;
        let fitted = format!("Fitted {methods} to {sensors} sensor(s) on {used_rows} of {rows} rows in {runs} run(s).");
        let source = if *validation_rows > 0 { "validation" } else { "held-out" };
        let [low, high] = self.likely_false_alarms().map(|rate| 100.0 * rate);
        let limit = match config.limit {
            LimitRule::Training => {
                format!("The limit is set for {asked}% false alarms on the training rows; expect far more on new data.")
            }
            LimitRule::HeldOut if self.history_drifts() => format!(
                "The limit is set for {asked}% false alarms on {source} rows. The history drifts: going by a model of \
                 its first half, {:.1}% of new rows can alarm, and more the longer the drift goes on without a refit. \
                 `foreshock evaluate HISTORY` walks forward and measures that.",
                100.0 * self.summary().later_alarm_rate.unwrap_or_default()
            ),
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
            "mode_shares": self.mode_shares(),
            "sensors": self.sensors(),
            "assets": self.assets().collect::<Vec<_>>(),
            "config": self.config(),
            "recipe": self.recipe(),
        })
    }
}

/// Wilson's 90% interval around `rate`, for as many trials as the least certain chart has independent rows.
pub(crate) fn likely_rate(rate: f64, charts: &[Chart]) -> [f64; 2] {
    let trials = charts.iter().map(|chart| chart.independent_rows).fold(f64::INFINITY, f64::min);
    const NINETY_PERCENT: f64 = 1.645;
    let weight = NINETY_PERCENT.powi(2) / trials;
    let reach = (weight * (rate * (1.0 - rate) + weight / 4.0)).sqrt();
    [-reach, reach].map(|side| (rate + weight / 2.0 + side) / (1.0 + weight))
}
