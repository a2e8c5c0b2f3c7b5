//! Times and periods. A time is [parsed](parse) once, and is a number from then on.

mod order;
mod parse;
mod period;

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

pub use order::DateOrder;
pub(crate) use order::{AmbiguousDate, OrderVote};
pub(crate) use parse::TimeParser;
pub use period::Period;

/// In nanoseconds, as every count here is.
pub(crate) const SECOND: i64 = 1_000_000_000;
pub(crate) const MILLISECOND: i64 = 1_000_000;
pub(crate) const MICROSECOND: i64 = 1000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// Times lie within this of 1970, from 1828 to 2112, so that the difference of any two fits in an `i64`.
const FURTHEST: i64 = 4_500_000_000 * SECOND;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// What a time counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// The start of 1970: the time has a date.
    Calendar,
    /// Midnight.
    TimeOfDay,
    /// The start of a run. The number is taken for seconds, though its unit is not known.
    Elapsed,
}

/// The time of a row, to the nanosecond.
///
/// ```
/// use foreshock::table::Time;
///
/// let noon: Time = "24.10.2026 12:00".parse()?;
/// let later: Time = "2026-10-24T12:03:00".parse()?;
/// assert_eq!(later.nanoseconds_since(noon), 180_000_000_000);
/// # Ok::<(), foreshock::table::TableError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    /// What the clock showed, in nanoseconds since its start.
    wall: i64,
    clock: Clock,
    /// The minutes by which that clock is ahead of UTC, if the text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    offset: Option<i16>,
    /// Whether it lies in the second pass through the hour that repeats when summer time ends.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    second_pass: bool,
    /// The numbers of its date, while it is not known which of them is the day.
    #[serde(rename = "doubt", default, skip_serializing_if = "Option::is_none")]
    ambiguous_date: Option<AmbiguousDate>,
}

impl Time {
    /// The time this many nanoseconds after the start of `clock`, or `None` beyond some 140 years.
    pub fn new(clock: Clock, nanoseconds: i64) -> Option<Time> {
        let time = Time { wall: nanoseconds, clock, offset: None, second_pass: false, ambiguous_date: None };
        (-FURTHEST..=FURTHEST).contains(&nanoseconds).then_some(time)
    }

    /// The time that a user has typed, unless its day and month could be taken for one another. Between points
    /// the day always comes first.
    pub(crate) fn without_doubt(text: &str) -> Option<Time> {
        text.parse::<Time>().ok().filter(|time| time.ambiguous_date().is_none_or(|date| date.separator == b'.'))
    }

    /// What it counts from.
    pub fn clock(self) -> Clock {
        self.clock
    }

    /// The nanoseconds since the start of its clock: in UTC if its offset is known, and otherwise as written.
    pub fn nanoseconds(self) -> i64 {
        self.wall - i64::from(self.offset.unwrap_or(0)) * MINUTE
    }

    /// The time that has passed since `earlier`, which is negative if that is later.
    pub fn nanoseconds_since(self, earlier: Time) -> i64 {
        let as_shown = self.nanoseconds() - earlier.nanoseconds();
        // The hour that repeats lies between the two, and the clock does not show it.
        match (earlier.second_pass, self.second_pass) {
            (false, true) if earlier.hour() <= self.hour() => as_shown + HOUR,
            (true, false) if self.hour() <= earlier.hour() => as_shown - HOUR,
            _ => as_shown,
        }
    }

    /// Whether it is at or after `bound`. Offsets from UTC count only if both have one. `None` unless both have a date
    /// or neither has.
    pub(crate) fn has_reached(self, bound: Time) -> Option<bool> {
        let comparable = (self.clock == Clock::Calendar) == (bound.clock == Clock::Calendar);
        comparable.then(|| match (self.offset, bound.offset) {
            (Some(_), Some(_)) => self.nanoseconds() >= bound.nanoseconds(),
            _ => self.wall >= bound.wall,
        })
    }

    /// What puts times in order: the hour, the pass through it, and the time within it.
    pub(crate) fn sort_key(self) -> (i64, bool, i64) {
        (self.hour(), self.second_pass, self.nanoseconds())
    }

    /// The time that is `nanoseconds` later on the same clock.
    pub(crate) fn plus(self, nanoseconds: i64) -> Time {
        let moved = Time { wall: self.wall.saturating_add(nanoseconds).clamp(-FURTHEST, FURTHEST), ..self };
        Time { second_pass: self.second_pass && moved.hour() == self.hour(), ..moved }
    }

    /// How far the clock is past a whole multiple of `span`.
    pub(crate) fn past_multiple_of(self, span: i64) -> i64 {
        self.wall.rem_euclid(span)
    }

    /// The whole hours since the start of its clock.
    pub(crate) fn hour(self) -> i64 {
        self.nanoseconds().div_euclid(HOUR)
    }

    /// Whether it is a local time in an hour that some country repeats: at night, in the autumn of either hemisphere.
    pub(crate) fn may_repeat(self) -> bool {
        let shown = self.date_time();
        let is_local = self.clock == Clock::Calendar && self.offset.is_none();
        is_local && matches!(shown.hour(), 23 | 0..=3) && matches!(shown.month(), 3 | 4 | 9..=11)
    }

    /// Whether it lies in the second pass through the hour that repeats when summer time ends.
    pub(crate) fn is_in_second_pass(self) -> bool {
        self.second_pass
    }

    /// The time at which the clock shows the same again, after it has been put back.
    pub(crate) fn in_second_pass(self) -> Time {
        Time { second_pass: true, ..self }
    }

    fn date_time(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_nanos(self.wall))
    }
}

/// In ISO form, or as seconds if it is elapsed time.
impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.clock, self.offset) {
            (Clock::Elapsed, _) => write!(formatter, "{}", self.wall as f64 / SECOND as f64),
            (Clock::TimeOfDay, _) => write!(formatter, "{}", self.date_time().time()),
            (Clock::Calendar, None) => write!(formatter, "{} {}", self.date_time().date(), self.date_time().time()),
            (Clock::Calendar, Some(0)) => write!(formatter, "{}Z", self.date_time()),
            (Clock::Calendar, Some(minutes)) => {
                let sign = if minutes < 0 { '-' } else { '+' };
                write!(formatter, "{}{sign}{:02}:{:02}", self.date_time(), minutes.abs() / 60, minutes.abs() % 60)
            }
        }
    }
}
