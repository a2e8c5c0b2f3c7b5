//! Opening models and checkpoints of format version 1.
//!
//! That version stored no limits and no rules: its release worked them out on loading, from numbers in its code. Those
//! numbers are here, and must never change.

use nalgebra::{DMatrix, DVector};
use serde::Deserialize;
use serde_json::{Value, json};

use super::container::checksum;
use super::model_file::MODEL;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::{Config, Method, Mixture, Mode};
use crate::monitor::model::density::{Density, Smoothing};
use crate::monitor::model::expected::OWN_MODES;
use crate::monitor::model::habits::Habit;
use crate::monitor::model::header::{CauseRules, Clustering, Header, Rules};
use crate::monitor::model::limits::Limit;
use crate::monitor::model::sensors::{Role, Sensor};
use crate::monitor::model::summary::Summary;
use crate::table::Recipe;
use crate::table::timeline::SavedLane;

const RULES: Rules = Rules {
    changed_score: 2.0,
    moving_constant_rows: 10,
    counter_leap: 10.0,
    long_gap: 30,
    lone_row_bands: None,
    causes: CauseRules::CURRENT,
};
/// It did not learn for how long a sensor usually stays away, so it is given twice the least.
const SILENT_AFTER: u32 = 60;

#[derive(Deserialize)]
struct OldHeader {
    config: Config,
    sensors: Vec<Sensor>,
    summary: Summary,
}

/// Today's header for a model with this old `header` and these `arrays`, which gain what it lacks.
pub(crate) fn model(header: Value, arrays: &mut Arrays) -> Result<Header> {
    let fingerprint = checksum(&header["sensors"], arrays);
    let OldHeader { config, mut sensors, summary } = MODEL.parse(header)?;
    config.check()?;
    for sensor in sensors.iter_mut().filter(|sensor| sensor.role == Role::Steps) {
        sensor.offsets_beyond = Some(15.0);
    }
    arrays.nest(OWN_MODES, one_mode(arrays)?.arrays());
    let mut limits = Vec::new();
    for &method in &config.methods {
        limits.append(&mut limits_of(method, &config, arrays)?);
    }
    let clustering = config.methods.contains(&Method::AffDad).then(|| Clustering {
        method: Method::AffDad,
        radius: config.aff_dad.radius,
        most: 64,
        warming: config.aff_dad.lead() as u64,
    });
    Ok(Header {
        fingerprint,
        config,
        habits: vec![Habit::unknown(SILENT_AFTER); sensors.len()],
        sensors,
        limits,
        phases: None,
        modes: OWN_MODES.to_owned(),
        rules: RULES,
        clustering,
        recipe: Recipe::unknown(),
        plant: Default::default(),
        summary,
    })
}

/// It knew no modes, so its expected values come from the one Gaussian by which it estimated missing values.
fn one_mode(arrays: &Arrays) -> Result<Mixture> {
    let centre = DVector::from_column_slice(arrays.rows("impute.mean", &[])?);
    let sensors = centre.len();
    let precision = DMatrix::from_column_slice(sensors, sensors, arrays.get("impute.precision", sensors, &[sensors])?);
    Ok(Mixture {
        modes: vec![Mode { share: 1.0, centre, precision }],
        spreads: vec![1.0; sensors],
        lowest: vec![f64::MIN; sensors],
        highest: vec![f64::MAX; sensors],
    })
}

/// Methods shared the false alarms equally, and so did the statistics of a method.
fn limits_of(method: Method, config: &Config, arrays: &Arrays) -> Result<Vec<Limit>> {
    let charts: &[&str] = match method.name() {
        "smk-dca" => &["J"],
        "scan" => &["LR"],
        "pca" | "dpca" => &["T2", "Q"],
        "ica" => &["I2", "Ie2"],
        "mahalanobis" => &["D2"],
        "fenet" | "faenet" => &["D"],
        "kpca" => &["T2", "SPE", "combined"],
        "kica" => &["I2", "Q", "D2"],
        "aff-dad" => &["E"],
        other => return Err(MODEL.damaged(format!("its version had no method {other}"))),
    };
    let limit = |column: usize, statistic: &str, gate: Option<Box<Limit>>| -> Result<Limit> {
        let name = format!("null/{method}/{statistic}");
        let counts = arrays.get::<f64>(&format!("{name}.rows"), 3, &[])?;
        let smoothing = Smoothing {
            rows: counts[0] as usize,
            independent_upper_half: counts[1],
            independent_tail: counts[2],
            widening: 1.3,
            widest: if matches!(method, Method::Fenet | Method::Faenet) { 0.4 } else { 0.2 },
        };
        let density = Density::around(arrays, name, config, &smoothing)?;
        let share = 1.0 / (config.methods.len() * charts.len()) as f64;
        let mut limit = Limit { gate, ..Limit::new(method, column, share, density) };
        limit.set(arrays, config.false_alarms)?;
        Ok(limit)
    };
    let is_gated = method == Method::SmkDca && config.methods.contains(&Method::Scan);
    let gate = if is_gated { Some(Box::new(limit(1, "witness", None)?)) } else { None };
    charts.iter().enumerate().map(|(column, statistic)| limit(column, statistic, gate.clone())).collect()
}

/// Brings the `header` of a checkpoint to today's form.
pub(crate) fn checkpoint(header: &mut Value) {
    let streams = header.get_mut("streams").and_then(Value::as_array_mut).into_iter().flatten();
    for stream in streams.filter_map(Value::as_object_mut) {
        let lane = stream.get("progress").and_then(|progress| lane(&progress["pace"]));
        stream.extend(lane.map(|lane| ("lane".to_owned(), lane)));
        let Some(progress) = stream.get_mut("progress").and_then(Value::as_object_mut) else { continue };
        if let Some(tracker) = progress.get_mut("events") {
            *tracker = events(tracker);
        }
        // Every stream had clusters, whether or not its model sorted events.
        let is_unused = |sorting: &Value| sorting["clusters"].is_null() && sorting["peak"].is_null();
        if progress.get("sorting").is_some_and(is_unused) {
            progress.remove("sorting");
        }
    }
}

/// A stream's events. It had at most one, which was open if it had the latest number, and otherwise too short yet.
fn events(tracker: &Value) -> Value {
    let mut events = json!({ "opened": tracker["opened"], "quiet": tracker["quiet"] });
    let Some(mut event) = tracker["current"].as_object().cloned() else { return events };
    for (origin, row) in [("start_origin", "start"), ("end_origin", "end"), ("peak_origin", "peak_row")] {
        event.insert(origin.to_owned(), json!({ "row": event.get(row) }));
    }
    event.insert("kind".to_owned(), json!("process"));
    event.insert("lead".to_owned(), json!(0));
    let is_open = event.get("number") == Some(&tracker["opened"]);
    let standing = json!({ "event": event, "alarms": tracker["alarms"] });
    if is_open {
        events["standing"] = json!([standing]);
    } else {
        events["pending"] = standing;
        events["alarms"] = tracker["alarms"].clone();
    }
    events
}

/// A stream's place in time. Its `pace` held the last time in seconds, read with the day first and with the month
/// first, and the usual step. Where the two differ, the next row is taken as the first that has a time.
fn lane(pace: &Value) -> Option<Value> {
    let latest = pace["last"][0].as_f64().filter(|_| pace["last"][0] == pace["last"][1])?;
    serde_json::to_value(SavedLane::from_seconds(latest, pace["usual"].as_f64())?).ok()
}
