//! An event as the service keeps it and tells of it.

use foreshock::{Event, EventKind, Model};
use serde::{Deserialize, Serialize};

/// An event of one asset. Its fields are those of the JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EventRecord {
    /// Counted over all assets.
    pub id: i64,
    pub asset: String,
    /// Its number in the asset's verdicts. A silence has none.
    pub event: Option<u64>,
    pub kind: EventKind,
    pub open: bool,
    pub summary: String,
    /// Those that it blames, the first most.
    pub sensors: Vec<String>,
    /// Those that have been well outside their bands, but for those of earlier events.
    pub outside_band: Vec<String>,
    pub peak: f32,
    /// Its first and last row, and their times as they were written.
    pub start: Option<u64>,
    pub end: Option<u64>,
    pub start_time: Option<String>,
    pub end_time: Option<String>,
    /// What the first of its sensors has read of late, and should have.
    pub actual: Option<f64>,
    pub expected: Option<f64>,
    pub band: Option<f64>,
    pub unit: Option<String>,
    /// By the service's clock.
    pub opened_at: String,
    pub closed_at: Option<String>,
    pub acknowledged_at: Option<String>,
    /// How many notices it has had, and its peak at the last of them.
    pub notices: u32,
    pub notified_peak: f32,
}

impl EventRecord {
    /// One that opens now, and is still to be described.
    pub fn opening(id: i64, asset: &str) -> Self {
        Self { id, asset: asset.to_owned(), open: true, opened_at: now(), ..Self::default() }
    }

    /// Takes over what the monitor knows of its `event`.
    pub fn describe(&mut self, event: &Event, model: &Model) {
        let blamed: Vec<usize> = match event.kind {
            EventKind::Sensor => (0..event.shares.len()).filter(|&sensor| event.shares[sensor] > 0.0).collect(),
            _ => event.suspects().iter().map(|suspect| suspect.sensor).collect(),
        };
        let name = |&sensor: &usize| model.sensors()[sensor].name.clone();
        let departure = event.departure.as_ref();
        self.event = Some(event.number);
        self.kind = event.kind;
        self.summary = event.summary(model);
        self.sensors = blamed.iter().map(name).collect();
        self.outside_band = event.outside_band.iter().map(name).collect();
        // JSON has no infinity.
        self.peak = (event.peak as f32).min(f32::MAX);
        self.start = Some(event.start);
        self.end = Some(event.end);
        self.start_time.clone_from(&event.start_origin.time);
        self.end_time.clone_from(&event.end_origin.time);
        self.actual = departure.map(|departure| departure.expected.value + departure.recent_offset);
        self.expected = departure.map(|departure| departure.expected.value);
        self.band = departure.map(|departure| departure.expected.band);
        self.unit = departure.and_then(|departure| model.unit(departure.sensor)).map(str::to_owned);
    }

    /// Whether it was raised by the clock, and not by the monitor.
    pub fn is_silence(&self) -> bool {
        self.event.is_none()
    }

    /// The sensors that it is about: all that are frozen or silent, or else the first suspect and those that are far off.
    /// One may come twice.
    pub fn subjects(&self) -> impl Iterator<Item = &String> {
        let blamed = if self.kind == EventKind::Sensor { self.sensors.len() } else { 1 };
        self.sensors.iter().take(blamed).chain(&self.outside_band)
    }
}

/// A sensor of one asset whose events send no notices for a time.
#[derive(Clone, Serialize)]
pub struct Mute {
    pub asset: String,
    pub sensor: String,
    /// In seconds of Unix time.
    pub until: i64,
}

/// The time in UTC, to the second.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
