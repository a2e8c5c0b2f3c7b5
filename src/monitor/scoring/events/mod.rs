//! Events: stretches of alarms with one cause, and stretches in which a sensor ails.

mod ailments;
pub(crate) mod breaches;
mod causes;
pub(crate) mod departure;
mod process;
mod summary;
pub(crate) mod tracker;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::breaches::Breach;
use self::departure::Departure;
use self::tracker::JudgedRow;
use super::carry::Succession;
use super::health::Ailment;
use crate::monitor::model::suspect::Suspect;

/// What an event is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EventKind {
    /// The plant behaves as it did not in training.
    #[default]
    Process,
    /// A sensor or the feed is frozen, or has stopped coming.
    Sensor,
    /// A reading is beyond a hard limit of the plant file.
    Limit,
}

impl EventKind {
    /// Its word in the output.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().unwrap_or_default()
    }

    /// The same word, for C.
    pub fn c_name(self) -> &'static std::ffi::CStr {
        match self {
            Self::Process => c"process",
            Self::Sensor => c"sensor",
            Self::Limit => c"limit",
        }
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where a row stood in the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// Its number in its file or feed. For a row that came without a table, its number in its stream.
    pub row: u64,
    /// Its time as it was written, if it had one.
    pub time: Option<String>,
}

impl Origin {
    /// Becomes that of a row, in the memory that it has.
    fn set(&mut self, seen: &JudgedRow) {
        self.row = seen.input_row;
        match seen.time {
            Some(time) => time.clone_into(self.time.get_or_insert_default()),
            None => self.time = None,
        }
    }

    fn of(seen: &JudgedRow) -> Self {
        Self { row: seen.input_row, time: seen.time.map(str::to_owned) }
    }
}

/// A stretch of alarms with one cause, or of rows in which a sensor ails. Several may be open at once.
///
/// Rows are numbered as in [`Verdict::row`](crate::monitor::Verdict::row). [`summary`](Self::summary) tells it in a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Its number in its stream, from 1.
    pub number: u64,
    /// What it is about.
    pub kind: EventKind,
    /// The first of the alarms that opened it, or the row at which its sensor was found to ail.
    pub start: u64,
    /// Its last such row.
    pub end: u64,
    /// Its highest score. Of an alarm that belongs to another event, only the share of its own sensors counts.
    pub peak: f64,
    /// The row of that score.
    pub peak_row: u64,
    /// Where `start` stood in the input.
    pub start_origin: Origin,
    /// Where `end` did.
    pub end_origin: Origin,
    /// Where `peak_row` did.
    pub peak_origin: Origin,
    /// Each sensor's share of the blame, averaged over its first 50 alarms. An event that opened while another stood
    /// blames only the sensors that were new. Those of a sensor event have equal shares.
    pub shares: Vec<f32>,
    /// With `aff-dad`, the number from 1 of its cluster. Events that push the sensors the same way share one.
    pub cluster: Option<usize>,
    /// In a process event, how its first suspect differs from what is expected of it.
    pub departure: Option<Departure>,
    /// In a process event, the sensors that have been well outside their bands, but for those of earlier events.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside_band: Vec<usize>,
    /// In a sensor event, what is wrong.
    pub ailment: Option<Ailment>,
    /// In a sensor event, for how many rows before `start` that had been so.
    pub lead: u64,
    /// In a limit event, the limit and the worst reading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breach: Option<Breach>,
}

impl Event {
    /// The alarms that its blame comes from. Later, the control loops have spread a fault over the whole plant.
    pub const BLAME_ALARMS: u64 = 50;

    /// Up to three sensors that have most to do with it, the first most.
    pub fn suspects(&self) -> Vec<Suspect> {
        Suspect::top(&self.shares).into_iter().filter(|suspect| suspect.share > 0.0).collect()
    }

    /// One that begins at a row. It has no number yet.
    fn beginning(kind: EventKind, seen: &JudgedRow, shares: Vec<f32>) -> Self {
        let origin = Origin::of(seen);
        Self {
            number: 0,
            kind,
            start: seen.row,
            end: seen.row,
            peak: seen.score,
            peak_row: seen.row,
            start_origin: origin.clone(),
            end_origin: origin.clone(),
            peak_origin: origin,
            shares,
            cluster: None,
            departure: None,
            outside_band: Vec::new(),
            ailment: None,
            lead: 0,
            breach: None,
        }
    }

    /// Goes over to a new model. What it says of a sensor that is gone is dropped.
    fn carry_over(&mut self, succession: &Succession) {
        self.shares = succession.values(&self.shares, 0.0).collect();
        self.outside_band = self.outside_band.iter().filter_map(|&sensor| succession.sensor(sensor)).collect();
        self.breach = self.breach.and_then(|own| Some(Breach { sensor: succession.sensor(own.sensor)?, ..own }));
        self.departure = self.departure.take().and_then(|mut own| {
            own.sensor = succession.sensor(own.sensor)?;
            Some(own)
        });
    }

    /// Whether one that was read from a file suits a model with this many sensors.
    fn fits(&self, sensors: usize) -> bool {
        self.shares.len() == sensors && self.outside_band.iter().all(|&sensor| sensor < sensors)
    }

    fn take_peak_of(&mut self, other: Event) {
        self.peak = other.peak;
        self.peak_row = other.peak_row;
        self.peak_origin = other.peak_origin;
    }

    /// Takes in a later row that belongs to it, and says whether that is its new peak.
    fn extend(&mut self, seen: &JudgedRow) -> bool {
        self.end = seen.row;
        self.end_origin.set(seen);
        let is_peak = seen.score > self.peak;
        if is_peak {
            self.peak = seen.score;
            self.peak_row = seen.row;
            self.peak_origin.set(seen);
        }
        is_peak
    }
}
