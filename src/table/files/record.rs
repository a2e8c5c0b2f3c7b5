//! One row of any format, before its columns are chosen.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::ops::Range;

use super::Decimal;
use super::value;
use crate::table::Problem;
use crate::table::error::Location;

/// A number from a format that has types, or else text, which may spell one.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Number(f64),
    Text(&'a str),
}

impl<'a> Cell<'a> {
    pub const EMPTY: Cell<'static> = Cell::Text("");

    /// The cell as a text file would have it.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Cell::Number(number) if number.is_finite() => number.to_string().into(),
            Cell::Number(_) => "".into(),
            Cell::Text(text) => text.into(),
        }
    }

    /// The finite number that the cell holds.
    pub fn number(self, mark: Decimal) -> Option<f64> {
        match self {
            Cell::Number(number) => number.is_finite().then_some(number),
            Cell::Text(text) => value::number(text, mark),
        }
    }
}

/// A cell as a record stores it.
enum Slot {
    Number(f64),
    /// A range of the record's text.
    Text(Range<usize>),
}

/// A list of cells, in memory that is used again for the next.
#[derive(Default)]
pub struct Record {
    slots: Vec<Slot>,
    text: String,
    pub location: Location,
    /// Why the cells are not a row of the table.
    pub flaw: Option<Problem>,
}

impl Record {
    /// Empties the record for the row at `location`.
    pub fn start(&mut self, location: Location) {
        self.slots.clear();
        self.text.clear();
        self.location = location;
        self.flaw = None;
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn push(&mut self, cell: Cell) {
        self.slots.push(match cell {
            Cell::Number(number) => Slot::Number(number),
            Cell::Text(text) => {
                self.text.push_str(text);
                Slot::Text(self.text.len() - text.len()..self.text.len())
            }
        });
    }

    /// Appends the text of `value`.
    pub fn push_written(&mut self, value: impl Display) {
        let start = self.text.len();
        _ = write!(self.text, "{value}");
        self.slots.push(Slot::Text(start..self.text.len()));
    }

    /// Keeps as text an integer that `f64` would round, such as a time in nanoseconds.
    pub fn push_integer(&mut self, value: i128) {
        if value.abs() < 1 << f64::MANTISSA_DIGITS {
            self.push(Cell::Number(value as f64));
        } else {
            self.push_written(value);
        }
    }

    pub fn push_bool(&mut self, value: bool) {
        self.push(Cell::Text(if value { "true" } else { "false" }));
    }

    /// Makes the cells those of a `line` without quotes, up to the first `most` of them.
    pub fn split(&mut self, line: &str, separator: u8, most: usize) {
        let mut start = 0;
        // Cells are short, so the separators among eight bytes are found at once, and not one by one.
        let (words, rest) = line.as_bytes().as_chunks::<8>();
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        for (index, word) in words.iter().chain([&last]).enumerate() {
            let mut matches = bytes_equal_to(separator, *word);
            while matches != 0 {
                let end = 8 * index + matches.trailing_zeros() as usize / 8;
                self.slots.push(trimmed(line, start, end));
                start = end + 1;
                // This clears the lowest bit that is set.
                matches &= matches - 1;
            }
            if self.slots.len() >= most {
                self.text.push_str(&line[..start]);
                return;
            }
        }
        self.slots.push(trimmed(line, start, line.len()));
        self.text.push_str(line);
    }

    /// The text of every cell.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|at| self.get(at).text())
    }

    /// One cell; empty beyond the end.
    #[inline]
    pub fn get(&self, index: usize) -> Cell<'_> {
        match self.slots.get(index) {
            Some(&Slot::Number(number)) => Cell::Number(number),
            Some(Slot::Text(range)) => Cell::Text(&self.text[range.clone()]),
            None => Cell::EMPTY,
        }
    }

    /// The text of the cells at `positions` with spaces between, which joins a date to its time of day.
    #[inline]
    pub fn joined(&self, positions: &[usize]) -> Cow<'_, str> {
        match positions {
            [] => "".into(),
            [one] => self.get(*one).text(),
            _ => positions.iter().map(|&at| self.get(at).text()).collect::<Vec<_>>().join(" ").trim().to_owned().into(),
        }
    }
}

/// A number with the top bit set in each byte where `word` has the byte `wanted`, and no other bit.
#[inline]
fn bytes_equal_to(wanted: u8, word: [u8; 8]) -> u64 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([wanted; 8]);
    // The sum carries into a byte's top bit if any of its other bits differs.
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// The cell between two positions in a line, without its padding.
#[inline]
fn trimmed(line: &str, start: usize, end: usize) -> Slot {
    let bytes = line.as_bytes();
    if start == end || (bytes[start].is_ascii_graphic() && bytes[end - 1].is_ascii_graphic()) {
        return Slot::Text(start..end);
    }
    let cell = line[start..end].trim_start();
    let start = end - cell.len();
    Slot::Text(start..start + cell.trim_end().len())
}
