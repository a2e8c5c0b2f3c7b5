//! Each asset's recent rows, for the page, the metrics and the clock. They are in memory only.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use foreshock::monitor::Sensor;
use foreshock::{Expected, Model, Status, Verdict};
use serde::Serialize;

/// The rows that are kept of an asset, as many as hold [`MOST_READINGS`] within these bounds.
const FEWEST_ROWS: usize = 60;
const MOST_ROWS: usize = 300;
const MOST_READINGS: usize = 8000;

/// All assets, by their names.
pub struct Fleet {
    /// The one in use.
    pub model: Model,
    pub assets: BTreeMap<String, Asset>,
}

/// What is known of one asset.
#[derive(Clone)]
pub struct Asset {
    /// When it last had a row judged, or else when it was first known to this process.
    pub last_heard: Instant,
    /// Oldest first.
    pub recent: VecDeque<RecentRow>,
}

/// A row and its verdict.
#[derive(Clone, Default)]
pub struct RecentRow {
    pub row: u64,
    /// Empty if it had none.
    pub time: String,
    pub score: f32,
    pub alarm: bool,
    pub status: Status,
    pub in_event: bool,
    /// One for each sensor.
    readings: Vec<PackedReading>,
}

/// A reading and its expected value, each less its sensor's mean, which keeps the digits that matter in half the memory.
#[derive(Clone, Copy)]
struct PackedReading {
    actual: f32,
    expected: f32,
    band: f32,
}

/// A reading against what it should have been. NaN says that either is not known.
#[derive(Serialize)]
pub struct Comparison {
    actual: f64,
    expected: f64,
    band: f32,
}

/// Where an earlier model had one of a new model's sensors.
#[derive(Clone, Copy)]
struct OldSensor {
    index: usize,
    /// Its old mean less its new one.
    shift: f32,
}

impl RecentRow {
    /// As it was written, if the row had one.
    pub fn time(&self) -> Option<&str> {
        Some(self.time.as_str()).filter(|time| !time.is_empty())
    }

    /// Its reading of one sensor, against the expected value.
    pub fn comparison(&self, sensor: usize, model: &Model) -> Comparison {
        let PackedReading { actual, expected, band } = self.readings[sensor];
        let mean = model.sensors()[sensor].mean;
        Comparison { actual: mean + f64::from(actual), expected: mean + f64::from(expected), band }
    }
}

impl Fleet {
    /// One without assets.
    pub fn new(model: Model) -> Self {
        Self { model, assets: BTreeMap::new() }
    }

    /// Adds an asset, if it is new.
    pub fn add_if_new(&mut self, name: &str) {
        if !self.assets.contains_key(name) {
            self.assets.insert(name.to_owned(), Asset { last_heard: Instant::now(), recent: VecDeque::new() });
        }
    }

    /// Takes in the `readings` of a known asset's row, and its verdict.
    pub fn push(&mut self, name: &str, time: Option<&str>, readings: &[f64], verdict: &Verdict) {
        let Some(asset) = self.assets.get_mut(name) else { return };
        let is_full = asset.recent.len() >= (MOST_READINGS / readings.len()).clamp(FEWEST_ROWS, MOST_ROWS);
        let oldest = if is_full { asset.recent.pop_front() } else { None };
        // The new row takes over the memory of the one that it pushes out.
        let RecentRow { time: mut text, readings: mut packed, .. } = oldest.unwrap_or_default();
        time.unwrap_or_default().clone_into(&mut text);
        packed.clear();
        packed.extend(self.model.sensors().iter().enumerate().map(|(index, sensor)| {
            let Expected { value, band, .. } = verdict.expected[index];
            PackedReading {
                actual: (readings[index] - sensor.mean) as f32,
                expected: (value - sensor.mean) as f32,
                band: band as f32,
            }
        }));
        asset.last_heard = Instant::now();
        asset.recent.push_back(RecentRow {
            row: verdict.row,
            time: text,
            score: verdict.score as f32,
            alarm: verdict.alarm,
            status: verdict.status,
            in_event: verdict.event.is_some(),
            readings: packed,
        });
    }

    /// Goes over to another model, and keeps the readings of the sensors that both have.
    pub fn change_model(&mut self, model: Model) {
        let old_sensors = self.model.sensors();
        let source = |new: &Sensor| {
            let index = old_sensors.iter().position(|old| old.name == new.name)?;
            Some(OldSensor { index, shift: (old_sensors[index].mean - new.mean) as f32 })
        };
        let sources: Vec<Option<OldSensor>> = model.sensors().iter().map(source).collect();
        let unknown = PackedReading { actual: f32::NAN, expected: f32::NAN, band: f32::NAN };
        for recent_row in self.assets.values_mut().flat_map(|asset| &mut asset.recent) {
            let carried_over = |OldSensor { index, shift }| {
                let PackedReading { actual, expected, band } = recent_row.readings[index];
                PackedReading { actual: actual + shift, expected: expected + shift, band }
            };
            recent_row.readings = sources.iter().map(|source| source.map_or(unknown, carried_over)).collect();
        }
        self.model = model;
    }
}
