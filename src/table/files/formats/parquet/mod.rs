//! Parquet, a batch of rows at a time. [`column`] decodes one column, from the [`pages`] that pass a check.

mod column;
mod pages;

use std::fs::File;
use std::path::Path;

use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::column::ColumnDecoder;
use super::{damaged, guarded};
use crate::table::error::Location;
use crate::table::files::ReadOptions;
use crate::table::files::record::Record;
use crate::table::files::source::{Input, Opened, Source, Step, Wait};
use crate::table::names::list;
use crate::table::{Problem, TableError};

const FORMAT: &str = "Parquet";

/// The rows that are decoded at once.
const BATCH_ROWS: usize = 256;

/// The library tells of a compression that it was built without only in words.
fn unreadable(error: ParquetError) -> TableError {
    if error.to_string().contains("Disabled feature") { Problem::Compression.into() } else { damaged(FORMAT, error) }
}

pub fn open(path: &Path, options: &ReadOptions) -> Result<Opened, TableError> {
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    let file = guarded(FORMAT, || SerializedFileReader::new(file).map_err(unreadable))?;
    let mut header = Vec::new();
    let mut leaves = Vec::new();
    let mut lists = Vec::new();
    for (leaf, column) in file.metadata().file_metadata().schema_descr().columns().iter().enumerate() {
        if column.max_rep_level() > 0 {
            lists.extend(column.path().parts().first().cloned());
        } else {
            header.push(column.path().string());
            leaves.push(leaf);
        }
    }
    if leaves.is_empty() {
        return Err(damaged(FORMAT, "no column has one value in each row"));
    }
    let rows = Rows { file, bytes, leaves, group: 0, columns: Vec::new(), batch: 0..0, row: 0 };
    let mut opened = Opened::sampled(&header, rows, Input::File, options.decimal)?;
    if !lists.is_empty() {
        opened.head.notes.push(format!("left out as lists: {}", list(&lists)));
    }
    Ok(opened)
}

/// The source of records for Parquet.
struct Rows {
    file: SerializedFileReader<File>,
    /// The file's length.
    bytes: u64,
    /// The file's columns that are read.
    leaves: Vec<usize>,
    /// The next row group.
    group: usize,
    columns: Vec<ColumnDecoder>,
    /// The rows of the columns' batch that are still to come.
    batch: std::ops::Range<usize>,
    /// The number of the last row.
    row: usize,
}

impl Rows {
    /// Decodes the next batch, and returns its rows, or 0 at the end of the file.
    fn fill(&mut self) -> Result<usize, TableError> {
        loop {
            let counts = self.columns.iter_mut().map(|column| column.fill(BATCH_ROWS));
            let counts = counts.collect::<Result<Vec<usize>, _>>().map_err(unreadable)?;
            let rows = counts.first().copied().unwrap_or(0);
            if counts.iter().any(|&count| count != rows) {
                return Err(damaged(FORMAT, "the columns differ in length"));
            }
            if rows > 0 || self.group == self.file.num_row_groups() {
                return Ok(rows);
            }
            let group = self.file.get_row_group(self.group).map_err(unreadable)?;
            let columns = self.leaves.iter().map(|&leaf| {
                let pages = pages::checked(&*group, leaf, self.bytes)?;
                Ok(ColumnDecoder::new(group.metadata().column(leaf).column_descr_ptr(), pages))
            });
            self.columns = columns.collect::<Result<_, _>>().map_err(unreadable)?;
            self.group += 1;
        }
    }
}

impl Source for Rows {
    fn narrow(&mut self, columns: usize) {
        self.leaves.truncate(columns.max(1));
        self.columns.truncate(columns.max(1));
    }

    fn next(&mut self, record: &mut Record, _: &mut Vec<String>, _: Wait) -> Result<Step, TableError> {
        if self.batch.is_empty() {
            self.batch = 0..guarded(FORMAT, || self.fill())?;
        }
        let Some(at) = self.batch.next() else { return Ok(Step::End) };
        self.row += 1;
        record.start(Location::Row(self.row));
        for column in &self.columns {
            record.push(column.cells.get(at));
        }
        Ok(Step::Row)
    }
}
