//! A computed table.

use std::fmt;

use serde::{Serialize, Serializer};

/// Rows of cells under named columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sheet {
    /// The columns' names.
    pub columns: Vec<String>,
    /// The rows, each with a cell for every column.
    pub rows: Vec<Vec<Cell>>,
    /// What a reader must know, in sentences.
    pub notes: Vec<String>,
}

impl Sheet {
    /// Short rows are filled with empty cells.
    pub(super) fn new(columns: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.iter_mut().for_each(|row| row.resize(columns.len(), Cell::Empty));
        Self { columns: columns.iter().map(|&name| name.to_owned()).collect(), rows, notes: Vec::new() }
    }

    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// One entry of a table. In JSON it is a string, a number or null.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Words.
    Text(String),
    /// A figure, and the decimals to show of it.
    Number(f64, usize),
    /// A figure that is undefined, not published or not measured.
    Empty,
}

impl Cell {
    /// A figure with this many decimals. `None` and NaN give an empty cell.
    pub(super) fn number(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        value.into().filter(|value| !value.is_nan()).map_or(Self::Empty, |value| Self::Number(value, decimals))
    }

    /// A share from 0 to 1, in percent.
    pub(super) fn percent(share: impl Into<Option<f64>>) -> Self {
        Self::number(share.into().map(|share| 100.0 * share), 2)
    }

    pub(super) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Number(value, decimals) => write!(f, "{value:.decimals$}"),
            Self::Empty => f.write_str("-"),
        }
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(serializer),
            Self::Number(value, _) => value.serialize(serializer),
            Self::Empty => serializer.serialize_none(),
        }
    }
}
