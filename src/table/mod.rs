//! Files in, named columns out.
//!
//! A [`Table`] is rows of sensor readings under column names. With the `files` feature, `Table::read` takes one from
//! delimited text as people export it, and `Reader` does the same a chunk at a time, from a file or a live stream.
//!
//! ```
//! use foreshock::table::Table;
//!
//! let table = Table::new(vec!["Flow".into(), "Pressure".into()], vec![0.25, 2704.4, f64::NAN, 2706.2])?;
//! assert_eq!(table.select(&["pressure".into()])?.values(), [2704.4, 2706.2]);
//! # Ok::<(), foreshock::table::TableError>(())
//! ```

mod error;
mod names;
#[cfg(feature = "files")]
mod text;

pub use error::{Problem, TableError};
#[cfg(feature = "files")]
pub use text::{Columns, Decimal, MAX_COLUMNS, MAX_LINE_BYTES, ReadOptions, Reader, RowRange};

/// Rows of sensor readings under column names. A value that is NaN or infinite is missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Vec<String>,
    values: Vec<f64>,
    first_row: usize,
    times: Option<Vec<String>>,
    labels: Option<Vec<bool>>,
    notes: Vec<String>,
}

impl Table {
    /// Makes a table from row-major `values`.
    ///
    /// # Errors
    /// There are no names, two differ only in case or padding, or the values do not fill whole rows.
    pub fn new(names: Vec<String>, values: Vec<f64>) -> Result<Table, TableError> {
        if names.is_empty() || !values.len().is_multiple_of(names.len()) {
            return Err(Problem::Shape { values: values.len(), columns: names.len() }.into());
        }
        names::check_distinct(&names)?;
        Ok(Table { names, values, first_row: 1, times: None, labels: None, notes: Vec::new() })
    }

    /// The sensors' names, one for each column.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Every value, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values of one row, counted from 0.
    ///
    /// # Panics
    /// `index` is not below [`rows`](Self::rows).
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.names.len()..][..self.names.len()]
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.names.len()
    }

    /// The number that this table's first row has in its file, whose data rows count from 1.
    pub fn first_row(&self) -> usize {
        self.first_row
    }

    /// Each row's time as it was written, if the file has a time column.
    pub fn times(&self) -> Option<&[String]> {
        self.times.as_deref()
    }

    /// Whether each row is labelled faulty, if a label column was asked for.
    pub fn labels(&self) -> Option<&[bool]> {
        self.labels.as_deref()
    }

    /// What the reader left out or assumed, in sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The columns called `names`, whatever their case or padding, in that order and under that spelling.
    ///
    /// # Errors
    /// `names` is empty, repeats a name, or holds one that this table lacks.
    pub fn select(&self, names: &[String]) -> Result<Table, TableError> {
        let columns = names::find(&self.names, names)?;
        let rows = self.values.chunks_exact(self.names.len());
        let values = rows.flat_map(|row| columns.iter().map(|&column| row[column])).collect();
        Ok(Table {
            first_row: self.first_row,
            times: self.times.clone(),
            labels: self.labels.clone(),
            notes: self.notes.clone(),
            ..Table::new(names.to_vec(), values)?
        })
    }
}
