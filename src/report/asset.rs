//! What a report keeps of one asset's rows and events.

use std::cmp::Ordering;
use std::ops::Range;

use super::close_ups::CloseUps;
use super::steps::{Row, Steps, mark};
use crate::monitor::Origin;
use crate::{Event, EventKind, Status, Table, Verdict};

/// The most events that a page lists, over all assets, and the fewest that one asset may list. The charts mark all.
const MOST_EVENTS: usize = 500;
const LEAST_EVENTS: usize = 3;
/// What a row of a sensor event weighs: as much as a row of a process event that is 5% above the limit.
const AILING_ROW: f64 = 0.05;

/// How much of a page one asset gets.
#[derive(Clone, Copy)]
pub(super) struct PageBudget {
    pub steps: usize,
    pub events: usize,
    pub sensors: usize,
    pub has_close_ups: bool,
}

impl PageBudget {
    /// For each of so many `assets`, which have so many `sensors`.
    pub fn among(assets: usize, sensors: usize) -> Self {
        let assets = assets.max(1).next_power_of_two();
        // Each step costs a row of expected values, which takes time in the square of the sensors.
        let all_steps = ((1 << 27) / sensors.pow(2).max(1)).clamp(128, 1 << 14);
        Self {
            steps: (all_steps / assets).clamp(8, 2048),
            events: (MOST_EVENTS / assets).max(LEAST_EVENTS),
            sensors: (32 / assets).max(3),
            has_close_ups: assets == 1,
        }
    }
}

/// An event on a page.
pub(super) struct Listed {
    pub event: Event,
    pub is_open: bool,
}

impl Listed {
    pub fn rows(&self) -> Range<u64> {
        self.event.start..self.event.end + 1
    }

    pub fn length(&self) -> u64 {
        self.event.end + 1 - self.event.start
    }

    /// How bad it is: a spike that passed weighs less than a smaller fault that stays.
    fn weight(&self) -> f64 {
        let of_a_row = if self.event.kind == EventKind::Sensor { 0.0 } else { self.event.peak.ln() };
        self.length() as f64 * of_a_row.max(AILING_ROW)
    }

    /// Puts the worse first: a broken hard limit, and then by weight.
    pub fn worse_first(&self, other: &Self) -> Ordering {
        let is_breach = |listed: &Self| listed.event.kind == EventKind::Limit;
        is_breach(other).cmp(&is_breach(self)).then(other.weight().total_cmp(&self.weight()))
    }
}

pub(super) struct Asset {
    pub steps: Steps,
    pub close_ups: CloseUps,
    /// The worst first, once it is [finished](Self::finish).
    pub listed: Vec<Listed>,
    pub events: u64,
    pub alarms: u64,
    pub off_rows: u64,
    /// The rows in which some or all sensors gave no value, or were frozen.
    pub incomplete_rows: u64,
    /// Each sensor's shares of the blame, summed over the alarms.
    pub blame: Vec<f32>,
    pub last: Origin,
    /// Memory for the next row.
    spare: Row,
}

impl Asset {
    pub fn new(sensors: usize) -> Self {
        Self {
            steps: Steps::starting_at(1),
            close_ups: CloseUps::default(),
            listed: Vec::new(),
            events: 0,
            alarms: 0,
            off_rows: 0,
            incomplete_rows: 0,
            blame: vec![0.0; sensors],
            last: Origin::default(),
            spare: Row::default(),
        }
    }

    pub fn rows(&self) -> u64 {
        self.steps.rows.end - 1
    }

    /// The share of alarms among the rows in which it ran.
    pub fn alarm_share(&self) -> f64 {
        self.alarms as f64 / (self.rows() - self.off_rows).max(self.alarms).max(1) as f64
    }

    /// Takes in its next row, which is at `index` of a `table`.
    pub fn push(&mut self, table: &Table, index: usize, verdict: &Verdict, room: PageBudget) {
        let row = &mut self.spare;
        row.set(table, index, verdict);
        self.steps.push(row, room.steps);
        row.suspects.iter().for_each(|suspect| self.blame[suspect.sensor] += suspect.share);
        self.last.row = row.number as u64;
        self.last.time.get_or_insert_default().clone_from(&row.time);
        self.alarms += u64::from(verdict.alarm);
        self.off_rows += u64::from(verdict.status == Status::Off);
        self.incomplete_rows += u64::from(matches!(verdict.status, Status::Missing | Status::NoData | Status::Frozen));
        if room.has_close_ups {
            self.close_ups.take(row, self.steps.rows.end - 1, verdict.event);
        }
        for event in verdict.ended_events() {
            self.record(Listed { event: event.clone(), is_open: false });
            if self.listed.len() >= 2 * room.events {
                self.keep_worst(room.events);
            }
        }
    }

    fn record(&mut self, listed: Listed) {
        let mark = mark::of_event(listed.event.kind);
        self.steps.mark(&listed.rows(), mark);
        self.close_ups.close(listed.event.number, listed.weight(), &listed.rows(), mark);
        self.listed.push(listed);
        self.events += 1;
    }

    /// Leaves the worst `count` events and the open ones, the worst first.
    fn keep_worst(&mut self, count: usize) {
        self.listed.sort_by(Listed::worse_first);
        let mut ranks = 0..;
        self.listed.retain(|listed| ranks.next() < Some(count) || listed.is_open);
    }

    /// Takes in the events that are still `open` at the end.
    pub fn finish<'a>(&mut self, open: impl Iterator<Item = &'a Event>, room: PageBudget) {
        open.for_each(|event| self.record(Listed { event: event.clone(), is_open: true }));
        self.keep_worst(room.events);
        self.steps.keep_to(room.steps);
    }

    /// Puts the worse first: by the worst event, and without one by the share of alarms.
    pub fn worse_first(&self, other: &Self) -> Ordering {
        match (self.listed.first(), other.listed.first()) {
            (Some(own), Some(others)) => own.worse_first(others),
            (own, others) => {
                others.is_some().cmp(&own.is_some()).then(other.alarm_share().total_cmp(&self.alarm_share()))
            }
        }
    }

    /// Up to `most` sensors to draw: the suspects of the events, the worst first, and then the most blamed.
    pub fn drawn_sensors(&self, most: usize) -> Vec<usize> {
        let mut blamed: Vec<usize> = (0..self.blame.len()).collect();
        blamed.sort_by(|&a, &b| self.blame[b].total_cmp(&self.blame[a]));
        let suspects = self.listed.iter().flat_map(|listed| listed.event.suspects()).map(|suspect| suspect.sensor);
        let mut drawn = Vec::new();
        add_drawn(&mut drawn, suspects.chain(blamed.into_iter().take(3)), most);
        drawn
    }
}

/// Adds those of some `sensors` that are not `drawn` yet, until the `most` are.
pub(super) fn add_drawn(drawn: &mut Vec<usize>, sensors: impl Iterator<Item = usize>, most: usize) {
    for sensor in sensors {
        if drawn.len() < most && !drawn.contains(&sensor) {
            drawn.push(sensor);
        }
    }
}
