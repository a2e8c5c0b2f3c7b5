//! A computed table.

use std::fmt;

use serde::{Serialize, Serializer};

/// Rows of entries under named columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ComputedTable {
    /// The columns' names.
    pub columns: Vec<String>,
    /// The rows, each with an entry for every column.
    pub rows: Vec<Vec<Entry>>,
    /// What a reader must know, in sentences.
    pub notes: Vec<String>,
}

impl ComputedTable {
    /// Short rows are filled with empty entries.
    pub fn new(columns: &[&str], rows: impl IntoIterator<Item = Vec<Entry>>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.iter_mut().for_each(|row| row.resize(columns.len(), Entry::Empty));
        Self { columns: columns.iter().map(|&name| name.to_owned()).collect(), rows, notes: Vec::new() }
    }

    /// The same table with one more note.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// One entry of a table. In JSON it is a string, a number or null.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// Words.
    Text(String),
    /// A figure, and the decimals to show of it.
    Number { value: f64, decimals: usize },
    /// A figure that is undefined, not published or not measured.
    Empty,
}

impl Entry {
    /// A figure with this many decimals. `None` and NaN give an empty entry.
    pub fn number(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        value.into().filter(|value| !value.is_nan()).map_or(Self::Empty, |value| Self::Number { value, decimals })
    }

    /// A share from 0 to 1, in percent.
    pub fn percent(share: impl Into<Option<f64>>) -> Self {
        Self::number(share.into().map(|share| 100.0 * share), 2)
    }

    /// Anything that can be shown, as words.
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Number { value, decimals } => write!(f, "{value:.decimals$}"),
            Self::Empty => f.write_str("-"),
        }
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(serializer),
            Self::Number { value, .. } => value.serialize(serializer),
            Self::Empty => serializer.serialize_none(),
        }
    }
}

/// A row that begins with a `name`.
pub fn named_row(name: impl ToString, figures: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    std::iter::once(Entry::text(name)).chain(figures).collect()
}

/// Figures that a paper prints, with two decimals. NaN stands for one that it lacks.
pub fn as_printed(figures: &[f64]) -> impl Iterator<Item = Entry> {
    figures.iter().map(|&figure| Entry::number(figure, 2))
}

/// The mean of some figures, if there are any.
pub fn mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let figures: Vec<f64> = figures.into_iter().collect();
    (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
}
