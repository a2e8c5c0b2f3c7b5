//! Choosing rows by their number or their time.

use std::str::FromStr;

use crate::table::{DateOrder, Problem, TableError, Time};

/// Data rows counted from 1, both ends included. Parses from `1-400`, `201-`, `-400` or `7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowRange {
    first: usize,
    last: Option<usize>,
}

impl RowRange {
    const ALL: RowRange = RowRange { first: 1, last: None };

    /// The first row.
    pub fn first(self) -> usize {
        self.first
    }

    /// The last row, or `None` for the end of the file.
    pub fn last(self) -> Option<usize> {
        self.last
    }
}

impl FromStr for RowRange {
    type Err = TableError;

    fn from_str(text: &str) -> Result<RowRange, TableError> {
        match WrittenRange::parse(text) {
            Some(WrittenRange { first, last }) if first >= 1 && last.is_none_or(|last| last >= first) => {
                Ok(RowRange { first, last })
            }
            _ => Err(Problem::BadRows(text.to_owned()).into()),
        }
    }
}

/// The ends of a range of rows or columns as written, which may be in the wrong order.
pub(crate) struct WrittenRange {
    pub first: usize,
    /// `None` if it is left open.
    pub last: Option<usize>,
}

impl WrittenRange {
    /// Reads `1-400`, `201-`, `-400` or `7`, with a hyphen or a dash.
    pub fn parse(text: &str) -> Option<WrittenRange> {
        let (first, last) = text.split_once(['-', '\u{2013}']).unwrap_or((text, text));
        match (first.trim(), last.trim()) {
            (first, "") => Some(WrittenRange { first: first.parse().ok()?, last: None }),
            ("", last) => Some(WrittenRange { first: 1, last: Some(last.parse().ok()?) }),
            (first, last) => Some(WrittenRange { first: first.parse().ok()?, last: Some(last.parse().ok()?) }),
        }
    }
}

/// A range of rows, and a range of time that includes its start and not its end.
#[derive(Clone)]
pub(crate) struct Selection {
    rows: RowRange,
    from: Option<Time>,
    until: Option<Time>,
    /// Whether the last row with a time was within the range of time.
    in_time_range: bool,
    /// The highest row number so far, and how many rows were chosen.
    seen: usize,
    chosen: usize,
    /// The first and the last time, as written.
    first_time: String,
    last_time: String,
}

impl Selection {
    pub fn new(rows: Option<RowRange>, from: Option<&str>, until: Option<&str>) -> Result<Selection, Problem> {
        let bound = |text: &str| Time::without_doubt(text).ok_or_else(|| Problem::BadBound(text.to_owned()));
        Ok(Selection {
            rows: rows.unwrap_or(RowRange::ALL),
            from: from.map(bound).transpose()?,
            until: until.map(bound).transpose()?,
            in_time_range: from.is_none(),
            seen: 0,
            chosen: 0,
            first_time: String::new(),
            last_time: String::new(),
        })
    }

    pub fn goes_by_time(&self) -> bool {
        self.from.is_some() || self.until.is_some()
    }

    /// Whether the row with this number lies before the range.
    pub fn starts_after(&self, number: usize) -> bool {
        number < self.rows.first
    }

    /// Whether the last row of the range has gone by.
    pub fn is_over(&self) -> bool {
        self.rows.last.is_some_and(|last| self.seen >= last)
    }

    /// Whether the row with this `number` and `time`, written as `text`, is chosen. One without a time goes with the
    /// row before it.
    pub fn holds(&mut self, number: usize, time: Option<Time>, text: &str) -> Result<bool, Problem> {
        self.seen = number;
        if number < self.rows.first || self.rows.last.is_some_and(|last| number > last) {
            return Ok(false);
        }
        if self.goes_by_time() && !text.is_empty() {
            let time = time.ok_or_else(|| Problem::BadTime(text.to_owned()))?;
            let within = self.contains(time, text)?;
            // While it is not known whether the day or the month comes first, both readings have to agree.
            let orders = time.ambiguous_date().map_or(&[][..], |date| date.orders());
            for &order in orders.iter().filter(|&&order| order != DateOrder::YearFirst) {
                if time.in_order(order).map_or(Ok(within), |other| self.contains(other, text))? != within {
                    return Err(Problem::AmbiguousDate(text.to_owned()));
                }
            }
            if self.first_time.is_empty() {
                text.clone_into(&mut self.first_time);
            }
            text.clone_into(&mut self.last_time);
            self.in_time_range = within;
        }
        self.chosen += usize::from(self.in_time_range);
        Ok(self.in_time_range)
    }

    /// Whether a `time`, written as `text`, is within the range of time.
    fn contains(&self, time: Time, text: &str) -> Result<bool, Problem> {
        let reached = |bound| time.has_reached(bound).ok_or_else(|| Problem::UnlikeBound(text.to_owned()));
        Ok(self.from.map_or(Ok(true), reached)? && !self.until.map_or(Ok(false), reached)?)
    }

    /// Refuses an input that ended without the rows that were asked for.
    pub fn check_end(&self) -> Result<(), Problem> {
        let wanted = self.rows.last.unwrap_or(self.rows.first);
        if self.seen > 0 && self.seen < wanted {
            return Err(Problem::TooFewRows { wanted, rows: self.seen });
        }
        if self.seen > 0 && self.chosen == 0 {
            return Err(Problem::EmptyPeriod { first: self.first_time.clone(), last: self.last_time.clone() });
        }
        Ok(())
    }
}
