//! What the host remembers of one stream.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::carry::Succession;
use super::charts::Past;
use super::constants::ChangedConstants;
use super::counters::Counts;
use super::events::tracker::Tracker;
use super::excuses::PrecedentState;
use super::health::Health;
use super::sorting::Sorting;
use crate::monitor::model::Model;
use crate::monitor::model::phases::ModeTrack;
use crate::table::Time;

/// How far a stream has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub rows: u64,
    /// The rows since the last gap or row without data, the latest included.
    pub unbroken: u64,
    /// The rows since the last gap, the latest included.
    #[serde(default)]
    pub since_gap: u64,
    /// The time of the latest row, if it had one.
    #[serde(default)]
    pub time: Option<Time>,
    /// The periods in the gap before the latest row, or 0.
    #[serde(default)]
    gap: u64,
    pub events: Tracker,
    pub departures: ChangedConstants,
    #[serde(default)]
    pub modes: ModeTrack,
    #[serde(default)]
    pub counts: Counts,
    #[serde(default)]
    pub leniency: PrecedentState,
    /// Only under a model that sorts events, and from the first alarm on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sorting: Option<Box<Sorting>>,
}

impl Progress {
    /// Counts the next row, and says how much of its past that has.
    pub fn count_row(&mut self, follows_gap: bool, has_data: bool) -> Past {
        if follows_gap {
            self.unbroken = 0;
            self.since_gap = 0;
        }
        self.rows = self.rows.saturating_add(1);
        self.since_gap = self.since_gap.max(self.unbroken).saturating_add(1);
        self.unbroken = if has_data { self.unbroken.saturating_add(1) } else { 0 };
        Past { rows: self.rows, unbroken: self.unbroken, since_gap: self.since_gap }
    }

    /// Takes in a row's `time`, and says whether a long gap lies before it. One of unknown length is long. One like
    /// the last row's is not: the feed is slow, and its alarms must still make an event.
    pub fn follow_time(&mut self, model: &Model, time: Option<Time>, follows_gap: bool) -> bool {
        let before = std::mem::replace(&mut self.time, time);
        let periods = || Some(time?.nanoseconds_since(before?) / model.recipe().period?.nanoseconds().max(1));
        let gap = if follows_gap { periods().map(i64::unsigned_abs) } else { Some(0) };
        let last_gap = std::mem::replace(&mut self.gap, gap.unwrap_or(0));
        gap.is_none_or(|gap| gap > model.rules().long_gap && gap / 2 > last_gap)
    }

    /// What holds under a new model: its rows and its events.
    pub fn carried_over(self, succession: &Succession) -> Self {
        let Self { rows, unbroken, since_gap, time, events, .. } = self;
        Self { rows, unbroken, since_gap, time, events: events.carried_over(succession), ..Self::default() }
    }

    /// As `clone_from`, but a stream with no event needs no new memory for it.
    fn copy_from(&mut self, other: &Self) {
        let Self { rows, unbroken, since_gap, time, gap, events, departures, modes, counts, leniency, sorting } = other;
        self.rows = *rows;
        self.unbroken = *unbroken;
        self.since_gap = *since_gap;
        self.time = *time;
        self.gap = *gap;
        self.events.copy_from(events);
        self.departures.copy_from(departures);
        self.modes.clone_from(modes);
        self.counts.copy_from(counts);
        self.leniency = *leniency;
        self.sorting.clone_from(sorting);
    }
}

#[derive(Default)]
pub(crate) struct Stream {
    pub name: String,
    /// As of the last tick that ended. A checkpoint holds this, so a tick that fails leaves no trace in it.
    pub settled: Progress,
    pub settled_health: Health,
    /// Its latest rows as of then, each its readings and 1 if it followed a gap: enough to rebuild all that the device holds of it.
    pub recent: VecDeque<f64>,
    /// Within a tick.
    pub current: Progress,
}

impl Stream {
    /// About the most memory that the host needs for a stream that keeps `rows` of `sensors`.
    pub fn most_bytes(sensors: usize, rows: usize) -> usize {
        // Its health, twice, and its previous row weigh as much as these.
        const OTHER_ROWS: usize = 9;
        size_of::<Self>() + (rows + OTHER_ROWS) * (sensors + 1) * size_of::<f64>()
    }

    /// Takes in a row of a tick that has ended. It keeps the last `most`.
    pub fn keep(&mut self, readings: &[f64], gap: bool, most: usize) {
        let width = readings.len() + 1;
        let room = most * width;
        if self.recent.len() >= room {
            self.recent.drain(..self.recent.len() + width - room);
        }
        // Pages that are never written cost nothing, and growing by steps would leave holes between streams.
        self.recent.reserve_exact(room - self.recent.len());
        self.recent.extend(readings);
        self.recent.push_back(gap.into());
    }

    /// Ends a tick, in which its sensors came to this `health`.
    pub fn settle(&mut self, health: &Health) {
        self.settled.copy_from(&self.current);
        self.settled_health.copy_from(health);
    }
}
