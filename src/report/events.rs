//! The events that a page lists.

use super::Place;
use crate::monitor::Suspect;
use crate::{Event, Status, Verdict};

/// The most events in the table. The charts mark all.
const MAX_LISTED: usize = 500;

pub(super) struct Listed {
    pub number: u64,
    /// Its first and last rows in the stream, and in the file.
    pub rows: [u64; 2],
    pub places: [Place; 2],
    pub peak: f64,
    pub suspects: Vec<Suspect>,
    pub open: bool,
}

#[derive(Default)]
pub(super) struct Log {
    pub count: u64,
    pub listed: Vec<Listed>,
    /// The first and the last alarm since the stream was last quiet.
    alarms: Option<[Place; 2]>,
}

impl Log {
    pub fn follow(&mut self, verdict: &Verdict, place: impl Fn() -> Place) {
        verdict.ended.iter().for_each(|event| self.record(event, false));
        match &mut self.alarms {
            Some([_, last]) if verdict.alarm => *last = place(),
            None if verdict.alarm => self.alarms = Some([place(), place()]),
            _ if verdict.event.is_none() && verdict.status != Status::NoData => self.alarms = None,
            _ => {}
        }
    }

    pub fn record(&mut self, event: &Event, open: bool) {
        let Event { number, start, end, peak, .. } = *event;
        let places = self.alarms.take().unwrap_or_default();
        self.listed.push(Listed { number, rows: [start, end], places, peak, suspects: event.suspects(), open });
        self.count += 1;
        if self.listed.len() == 2 * MAX_LISTED {
            self.keep_highest();
        }
    }

    /// Leaves the highest first, and drops those that the table has no room for. An open one always stays.
    pub fn keep_highest(&mut self) {
        self.listed.sort_by(|a, b| b.open.cmp(&a.open).then(b.peak.total_cmp(&a.peak)));
        self.listed.truncate(MAX_LISTED);
    }
}
