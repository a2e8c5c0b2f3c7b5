//! What a monitor says of a row.

use std::fmt;

use super::events::{Event, EventKind};
use crate::monitor::model::expected::Expected;
use crate::monitor::model::suspect::Suspect;

/// Whether a row was judged in full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Every method judged every sensor.
    #[default]
    Ok,
    /// The run has just begun or was just broken, and a method that needs earlier rows has no say yet. Or a new
    /// asset is learning its baseline.
    Warming,
    /// The row follows a gap in time, so it is not compared with the rows before it.
    Gap,
    /// Some sensors gave no value. The row is judged on the others.
    Missing,
    /// A sensor that was constant in training keeps moving. It alarmed when it started, and is not judged now.
    Changed,
    /// No sensor gave a value. The score is 0, and says nothing.
    NoData,
    /// A sensor has repeated one reading for far longer than it ever did in training. The row is judged on the others.
    Frozen,
    /// The plant does not meet its run condition, or has not settled since its start. The score is 0.
    Off,
}

impl Status {
    /// Every status, each at the index of its value.
    pub const ALL: &[Self] =
        &[Self::Ok, Self::Warming, Self::Gap, Self::Missing, Self::Changed, Self::NoData, Self::Frozen, Self::Off];

    /// Its word in the output.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().unwrap_or_default()
    }

    /// The same word, for C.
    pub fn c_name(self) -> &'static std::ffi::CStr {
        [c"ok", c"warming", c"gap", c"missing", c"changed", c"no-data", c"frozen", c"off"][self as usize]
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The judgement of one row.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The number of the row's stream.
    pub stream: usize,
    /// The row's number in its stream, from 1.
    pub row: u64,
    /// How abnormal the row is, in units of the control limit.
    pub score: f64,
    /// Whether `score` exceeds [`LIMIT`].
    pub alarm: bool,
    /// Whether the row was judged in full.
    pub status: Status,
    /// The number, from 1 in each stream, of the latest process event that is open, or else of the latest
    /// limit event, or else of the latest sensor event.
    pub event: Option<u64>,
    /// That event's kind.
    pub event_kind: Option<EventKind>,
    /// With `aff-dad`, the open event's cluster.
    pub cluster: Option<usize>,
    /// With `aff-dad`, how improbable the row is as a normal one: the share of held-out rows that it scores lower.
    pub probability: Option<f64>,
    /// The first event that this row closed. [`ended_events`](Self::ended_events) has all.
    pub ended: Option<Box<Event>>,
    pub(crate) also_ended: Vec<Event>,
    /// Each sensor's share of the blame, if [`Monitor::keep_shares`](crate::monitor::Monitor::keep_shares) asked for them.
    pub shares: Vec<f32>,
    /// What each sensor should have read, if [`Monitor::keep_expected`](crate::monitor::Monitor::keep_expected) asked for it.
    pub expected: Vec<Expected>,
    /// With `modes`, the index in [`Model::mode_shares`](crate::monitor::Model::mode_shares) of the row's operating mode.
    pub mode: Option<usize>,
    pub(crate) top: [Suspect; 3],
}

impl Verdict {
    /// The events that this row closed.
    pub fn ended_events(&self) -> impl Iterator<Item = &Event> {
        self.ended.as_deref().into_iter().chain(&self.also_ended)
    }

    pub(crate) fn close(&mut self, event: Event) {
        match self.ended {
            None => self.ended = Some(Box::new(event)),
            Some(_) => self.also_ended.push(event),
        }
    }

    /// Up to three sensors that have most to do with the score, the first most.
    pub fn suspects(&self) -> &[Suspect] {
        &self.top[..self.top.partition_point(|suspect| suspect.share > 0.0)]
    }
}
