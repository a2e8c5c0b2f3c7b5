//! Where a stream stands in time, and how the next entry's time relates to that.

use serde::{Deserialize, Serialize};

use crate::table::time::{DAY, HOUR, MINUTE};
use crate::table::{Clock, Time};

/// The rows of one time that are remembered, to know their repeats.
const REMEMBERED_TIES: usize = 64;

/// How an entry's time relates to the latest one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    First,
    /// By `step` nanoseconds, after `rows` different rows had shared the time before.
    Later {
        step: i64,
        rows: u32,
    },
    /// The same time with other readings.
    Tie,
    /// The same time with the same readings.
    Repeat,
    /// By `back` nanoseconds. The cursor stays where it was.
    Earlier {
        back: i64,
    },
}

/// Follows one stream's times through midnight, the end of summer time, and dates whose order is not known.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Cursor {
    latest: Option<Time>,
    /// The last step forward.
    step: i64,
    /// How many rows have had the latest time, and the fingerprints of the first ones.
    rows: u32,
    ties: Vec<u64>,
    /// The fingerprint of the first row in the latest time's hour.
    #[serde(rename = "hour_opener")]
    first_of_hour: Option<u64>,
    /// Whether that row has come again, so that the hour is being replayed and the clock was not put back.
    replaying: bool,
}

impl Cursor {
    /// A cursor that stands at `latest`, with no memory of its row. Any row of that time is taken for a repeat.
    pub fn at(latest: Time) -> Cursor {
        Cursor { latest: Some(latest), ..Cursor::default() }
    }

    pub fn latest(&self) -> Option<Time> {
        self.latest
    }

    /// Takes in an entry's `time`, and corrects it where the times before show what it means. `period` is the step
    /// that is expected, if that is known.
    pub fn advance(&mut self, time: &mut Time, fingerprint: Option<u64>, period: Option<i64>) -> Move {
        let Some(mut latest) = self.latest else {
            self.move_to(*time, fingerprint);
            return Move::First;
        };
        if time.ambiguous_date().is_some() {
            read_alike(&mut latest, time);
            self.latest = Some(latest);
        }
        if latest.is_in_second_pass() && time.hour() == latest.hour() {
            *time = time.in_second_pass();
        }
        let mut step = time.nanoseconds_since(latest);
        if step == 0 && fingerprint.is_some_and(|fingerprint| self.rows == 0 || self.ties.contains(&fingerprint)) {
            return Move::Repeat;
        }
        let passes_midnight = step < 0 && time.clock() == Clock::TimeOfDay && (1..DAY / 2).contains(&(step + DAY));
        if passes_midnight {
            step += DAY;
        } else if step <= 0 && self.is_clock_change(*time, latest, fingerprint, period) {
            *time = time.in_second_pass();
            step += HOUR;
        }
        match step {
            ..0 => Move::Earlier { back: -step },
            0 => {
                self.rows = self.rows.saturating_add(1);
                self.ties.extend(fingerprint.filter(|_| self.ties.len() < REMEMBERED_TIES));
                Move::Tie
            }
            _ => {
                let rows = self.rows;
                self.step = step;
                self.move_to(*time, fingerprint);
                Move::Later { step, rows }
            }
        }
    }

    fn move_to(&mut self, time: Time, fingerprint: Option<u64>) {
        if self.latest.is_none_or(|latest| latest.hour() != time.hour()) {
            self.first_of_hour = fingerprint;
        }
        self.latest = Some(time);
        self.rows = 1;
        self.ties.clear();
        self.ties.extend(fingerprint);
        self.replaying = false;
    }

    /// Whether summer time has ended: the hour starts again, with new readings, just when the next row was due.
    fn is_clock_change(&mut self, time: Time, latest: Time, fingerprint: Option<u64>, period: Option<i64>) -> bool {
        let step = time.nanoseconds_since(latest);
        if time.hour() != latest.hour() || latest.is_in_second_pass() || (step == 0 && fingerprint.is_none()) {
            return false;
        }
        self.replaying |= fingerprint.is_some() && fingerprint == self.first_of_hour;
        let expected = self.step.max(period.unwrap_or(0)).min(HOUR);
        // A fast feed may pause for a few minutes over the change.
        let longest_step = (expected + expected / 2).max(5 * MINUTE);
        !self.replaying && step + HOUR <= longest_step && time.may_repeat()
    }
}

/// Reads two successive dates in the one order that puts them closest together. In a wrong one, midnight is a leap.
fn read_alike(latest: &mut Time, time: &mut Time) {
    if time.ambiguous_date() == latest.ambiguous_date() {
        *time = time.on_day_of(*latest).unwrap_or(*time);
        return;
    }
    let orders = time.ambiguous_date().map_or(&[][..], |date| date.orders());
    let readings = orders.iter().filter_map(|&order| latest.in_order(order).zip(time.in_order(order)));
    if let Some(closest) = readings.min_by_key(|&(latest, time)| time.nanoseconds_since(latest).abs()) {
        (*latest, *time) = closest;
    }
}
