//! What the caller may say about a file.

use std::str::FromStr;

use crate::table::{Problem, TableError};

/// What to read from a file. The default is every sensor and every row.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The columns to read as sensors.
    pub columns: Columns,
    /// The data rows to read.
    pub rows: Option<RowRange>,
    /// The earliest time to read, as in `2026-10-24` or `2026-10-24T12:00`.
    pub from: Option<String>,
    /// The time from which rows are no longer read.
    pub until: Option<String>,
    /// The name of a column that names the asset of each row. It is never a sensor.
    pub stream: Option<String>,
    /// The name of a column of 0, 1, true or false that marks faulty rows. It is never a sensor.
    pub label: Option<String>,
    /// The decimal mark, for a file whose own numbers do not show what `1,234` means.
    pub decimal: Option<Decimal>,
    /// Keep one in this many of the chosen rows, after a low-pass filter that takes 56 times as many to fill.
    pub decimate: Option<usize>,
    /// Whether the file has a row for each sensor and a column for each time.
    pub transpose: bool,
    /// The sheet of a workbook, in place of the first that holds a table.
    pub sheet: Option<String>,
}

/// A choice of columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Columns {
    /// Every column but times, row numbers, labels and text.
    #[default]
    Sensors,
    /// A list as a user types it: positions in the file from 1, ranges, names and the variables of a NumPy or
    /// MATLAB file, such as `1-22,42-52,Flow`.
    Listed(String),
    /// These names, in this order and under this spelling: a model's sensors.
    Named(Vec<String>),
}

/// The mark between a number's whole part and its fraction. Parses from `point`, `comma`, `.` or `,`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl FromStr for Decimal {
    type Err = TableError;

    fn from_str(text: &str) -> Result<Decimal, TableError> {
        match text.trim().to_lowercase().as_str() {
            "point" | "." => Ok(Decimal::Point),
            "comma" | "," => Ok(Decimal::Comma),
            _ => Err(Problem::BadDecimal(text.to_owned()).into()),
        }
    }
}

/// Data rows counted from 1, both ends included. Parses from `1-400`, `201-`, `-400` or `7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowRange {
    first: usize,
    last: Option<usize>,
}

impl RowRange {
    pub(super) const ALL: RowRange = RowRange { first: 1, last: None };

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
        match ends(text) {
            Some((first, last)) if first >= 1 && last.is_none_or(|last| last >= first) => Ok(RowRange { first, last }),
            _ => Err(Problem::BadRows(text.to_owned()).into()),
        }
    }
}

/// The ends of a range of rows or columns as written, in whatever order.
pub(super) fn ends(text: &str) -> Option<(usize, Option<usize>)> {
    let (first, last) = text.split_once(['-', '\u{2013}']).unwrap_or((text, text));
    match (first.trim(), last.trim()) {
        (first, "") => Some((first.parse().ok()?, None)),
        ("", last) => Some((1, Some(last.parse().ok()?))),
        (first, last) => Some((first.parse().ok()?, Some(last.parse().ok()?))),
    }
}
