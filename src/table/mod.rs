//! Files in, named columns out.
//!
//! A [`Table`] is rows of sensor readings under column names. With the `files` feature, `Table::read` takes one from
//! a file as people export it, and `Reader` does the same a chunk at a time, from a file or a live stream.
//!
//! ```
//! use foreshock::table::Table;
//!
//! let table = Table::new(vec!["Flow".into(), "Pressure".into()], vec![0.25, 2704.4, f64::NAN, 2706.2])?;
//! assert_eq!(table.select(&["pressure".into()])?.values(), [2704.4, 2706.2]);
//! # Ok::<(), foreshock::table::TableError>(())
//! ```

mod error;
#[cfg(feature = "files")]
mod files;
mod names;
mod pace;
mod problem;
mod roles;

pub use error::TableError;
#[cfg(feature = "files")]
pub use files::{
    Columns, Decimal, MAX_COLUMNS, MAX_DECIMATION, MAX_LINE_BYTES, MAX_LOADED_BYTES, ReadOptions, Reader, RowRange,
};
pub(crate) use names::find as find_names;
pub(crate) use pace::Pace;
pub use problem::Problem;
pub use roles::is_sensor;

/// The position in `present` of each name in `wanted`, whatever its case or padding.
///
/// # Errors
/// A name is not there, or could mean two columns.
pub fn find_columns(present: &[String], wanted: &[String]) -> Result<Vec<usize>, TableError> {
    Ok(names::find(present, wanted)?)
}

/// Rows of sensor readings under column names. A value that is NaN or infinite is missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Vec<String>,
    values: Vec<f64>,
    first_row: usize,
    /// Each row's number in its file, unless they run on from the first.
    numbers: Option<Vec<usize>>,
    times: Option<Vec<String>>,
    labels: Option<Vec<bool>>,
    streams: Option<Vec<String>>,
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
        let (numbers, times, labels, streams, notes) = Default::default();
        Ok(Table { names, values, first_row: 1, numbers, times, labels, streams, notes })
    }

    /// Gives each row a time.
    ///
    /// # Errors
    /// There is not one for each row.
    pub fn with_times(self, times: Vec<String>) -> Result<Table, TableError> {
        Ok(Table { times: self.for_each_row(times, "times")?, ..self })
    }

    /// Says of each row whether it is faulty.
    ///
    /// # Errors
    /// There is not one label for each row.
    pub fn with_labels(self, labels: Vec<bool>) -> Result<Table, TableError> {
        Ok(Table { labels: self.for_each_row(labels, "labels")?, ..self })
    }

    /// Names the asset of each row.
    ///
    /// # Errors
    /// There is not one name for each row.
    pub fn with_streams(self, streams: Vec<String>) -> Result<Table, TableError> {
        Ok(Table { streams: self.for_each_row(streams, "streams")?, ..self })
    }

    fn for_each_row<T>(&self, items: Vec<T>, what: &'static str) -> Result<Option<Vec<T>>, Problem> {
        let (found, rows) = (items.len(), self.rows());
        if found == rows { Ok(Some(items)) } else { Err(Problem::NotOnePerRow { what, found, rows }) }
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

    /// The number in its file of the row at `index`. Decimation and a time range can leave gaps between the numbers.
    pub fn row_number(&self, index: usize) -> usize {
        self.numbers.as_ref().and_then(|numbers| numbers.get(index).copied()).unwrap_or(self.first_row + index)
    }

    /// Each row's time as it was written, if the file has a time column.
    pub fn times(&self) -> Option<&[String]> {
        self.times.as_deref()
    }

    /// Whether each row is labelled faulty, if a label column was asked for.
    pub fn labels(&self) -> Option<&[bool]> {
        self.labels.as_deref()
    }

    /// The asset of each row, if a stream column was asked for. It is empty for a live line that could not be read.
    pub fn streams(&self) -> Option<&[String]> {
        self.streams.as_deref()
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
            numbers: self.numbers.clone(),
            times: self.times.clone(),
            streams: self.streams.clone(),
            labels: self.labels.clone(),
            notes: self.notes.clone(),
            ..Table::new(names.to_vec(), values)?
        })
    }
}
