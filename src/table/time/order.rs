//! Dates such as `01/02/03`, which only the other dates of a file can explain.

use std::str::FromStr;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{DAY, EPOCH, Time};
use crate::table::{Problem, TableError};

/// Which part of a date is written first. Parses from `day-first`, `month-first` or `year-first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// As in `24/10/2026`.
    DayFirst,
    /// As in `10/24/2026`.
    MonthFirst,
    /// As in `26/10/24`.
    YearFirst,
}

impl DateOrder {
    pub(crate) const ALL: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
}

impl FromStr for DateOrder {
    type Err = TableError;

    fn from_str(text: &str) -> Result<DateOrder, TableError> {
        match text.trim().to_lowercase().as_str() {
            "day-first" | "dmy" => Ok(DateOrder::DayFirst),
            "month-first" | "mdy" => Ok(DateOrder::MonthFirst),
            "year-first" | "ymd" => Ok(DateOrder::YearFirst),
            _ => Err(Problem::BadDateOrder(text.to_owned()).into()),
        }
    }
}

/// The three numbers of a date whose order is not known, as they were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AmbiguousDate {
    pub first: i8,
    pub second: i8,
    pub third: i16,
    /// The character between them.
    #[serde(rename = "mark")]
    pub separator: u8,
}

impl AmbiguousDate {
    /// The orders that dates with this separator are written in, the likeliest first.
    pub fn orders(self) -> &'static [DateOrder] {
        use DateOrder::{DayFirst, MonthFirst, YearFirst};
        match self.separator {
            // Nobody puts the month first between points.
            b'.' => &[DayFirst, YearFirst],
            b'-' => &[YearFirst, DayFirst, MonthFirst],
            _ => &[DayFirst, MonthFirst, YearFirst],
        }
    }

    /// The midnight that starts the date, if it exists in this `order`.
    pub fn midnight(self, order: DateOrder) -> Option<i64> {
        match order {
            DateOrder::DayFirst => midnight(self.third, self.second, self.first),
            DateOrder::MonthFirst => midnight(self.third, self.first, self.second),
            DateOrder::YearFirst => midnight(self.first.into(), self.second, self.third.try_into().ok()?),
        }
    }
}

/// The nanoseconds from 1970 to the start of a day. A year of two digits is one from 1970 to 2069.
pub(super) fn midnight(year: i16, month: i8, day: i8) -> Option<i64> {
    let century = match year {
        0..70 => 2000,
        70..100 => 1900,
        _ => 0,
    };
    let date = Date::new(century + year, month, day).ok()?;
    date.at(0, 0, 0, 0).duration_since(EPOCH).as_nanos().try_into().ok()
}

impl Time {
    /// The numbers of its date, if they could be meant in more than one order.
    pub(crate) fn ambiguous_date(self) -> Option<AmbiguousDate> {
        self.ambiguous_date
    }

    /// The time that the same text gives in this `order`, if there is one.
    pub(crate) fn in_order(self, order: DateOrder) -> Option<Time> {
        let Some(date) = self.ambiguous_date else { return Some(self) };
        self.on_day(date.midnight(order)?)
    }

    /// The same time of day on the date of `other`.
    pub(crate) fn on_day_of(self, other: Time) -> Option<Time> {
        self.on_day(other.wall - other.past_multiple_of(DAY))
    }

    fn on_day(self, midnight: i64) -> Option<Time> {
        let moved = Time::new(self.clock, midnight.checked_add(self.past_multiple_of(DAY))?)?;
        Some(Time { wall: moved.wall, ..self })
    }

    /// The same time, no longer open to another order.
    pub(crate) fn settled(self) -> Time {
        Time { ambiguous_date: None, ..self }
    }
}

/// Finds the order in which a column's dates make most sense.
#[derive(Default)]
pub(crate) struct OrderVote {
    last_date: Option<AmbiguousDate>,
    /// The times whose dates were ambiguous.
    times: usize,
    /// For each of [`DateOrder::ALL`].
    by_order: [DateStatistics; 3],
}

/// What the dates look like in one order. Days count from 1970.
#[derive(Clone, Copy, Default)]
struct DateStatistics {
    /// The dates that do not exist, such as a 13th month.
    impossible: usize,
    last: Option<i64>,
    earliest: Option<i64>,
    latest: Option<i64>,
    /// The longest step from one date to the next, in days.
    longest_step: i64,
    rises: bool,
    falls: bool,
}

impl DateStatistics {
    fn add(&mut self, day: i64) {
        if let Some(last) = self.last.replace(day) {
            self.rises |= day > last;
            self.falls |= day < last;
            self.longest_step = self.longest_step.max((day - last).abs());
        }
        self.earliest = Some(self.earliest.map_or(day, |earliest| earliest.min(day)));
        self.latest = self.latest.max(Some(day));
    }

    /// The days from the earliest date to the latest, both included.
    fn days(&self) -> i64 {
        self.latest.zip(self.earliest).map_or(0, |(latest, earliest)| latest - earliest + 1)
    }

    /// The least is the best: dates that exist, run one way, and do so without leaps or else lie close together.
    fn rank(&self) -> impl Ord + use<> {
        let turns_back = self.rises && self.falls;
        let spread = if turns_back { self.days() } else { self.longest_step };
        (self.impossible, turns_back, spread)
    }
}

impl OrderVote {
    /// Takes in the next row's time.
    pub fn add(&mut self, time: Time) {
        let Some(date) = time.ambiguous_date else { return };
        self.times += 1;
        if self.last_date.replace(date) == Some(date) {
            return;
        }
        for (order, statistics) in DateOrder::ALL.into_iter().zip(&mut self.by_order) {
            match date.midnight(order) {
                Some(midnight) => statistics.add(midnight / DAY),
                None => statistics.impossible += 1,
            }
        }
    }

    /// The best order, or `None` if no date needed one.
    pub fn best(&self) -> Option<DateOrder> {
        self.last_date?.orders().iter().copied().min_by_key(|&order| self.by_order[order as usize].rank())
    }

    /// Whether no other order is a serious rival: its dates do not exist, or leap by months where the best order
    /// has several rows a day. The year is taken to come last unless the dates or their dashes suggest otherwise.
    #[cfg(feature = "files")]
    pub fn is_sure(&self) -> bool {
        /// Reading days as months stretches them thirtyfold, so this much longer a span shows it.
        const STRETCH: i64 = 10;
        let Some(date) = self.last_date else { return true };
        let Some(best) = self.best() else { return true };
        let winner = &self.by_order[best as usize];
        let has_several_rows_a_day = self.times as i64 > 2 * winner.days();
        let mut rivals = date.orders().iter().filter(|&&order| order != best && order != DateOrder::YearFirst);
        rivals.all(|&order| {
            let rival = &self.by_order[order as usize];
            rival.impossible > winner.impossible || (has_several_rows_a_day && rival.days() > STRETCH * winner.days())
        })
    }
}
