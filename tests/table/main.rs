//! The table reader, from outside. The ignored tests read the data sets in the folder `FORESHOCK_DATA`.
#![cfg(feature = "files")]

mod binary;
mod damage;
mod datasets;
mod decimate;
mod json;
mod live;
mod long;
mod period;
mod properties;
mod text;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use foreshock::table::{Columns, ReadOptions, Reader, Table, TableError};
use tempfile::NamedTempFile;

const NAN: f64 = f64::NAN;

/// A temporary CSV file.
fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    file_as(".csv", bytes)
}

/// A temporary file whose name ends in `name`.
fn file_as(name: &str, bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(name).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

/// One of the files that `samples/make.py` writes.
fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/table/samples").join(name)
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, TableError> {
    Table::read(file(bytes), options)
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default()).unwrap()
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

/// The options of a model with these sensors.
fn named(names: &[&str]) -> ReadOptions {
    ReadOptions { columns: Columns::Named(strings(names)), ..ReadOptions::default() }
}

fn listed(list: &str) -> ReadOptions {
    ReadOptions { columns: Columns::Listed(list.to_owned()), ..ReadOptions::default() }
}

fn rows(range: &str) -> ReadOptions {
    ReadOptions { rows: Some(range.parse().unwrap()), ..ReadOptions::default() }
}

fn labelled(name: &str) -> ReadOptions {
    ReadOptions { label: Some(name.to_owned()), ..ReadOptions::default() }
}

fn streamed(name: &str) -> ReadOptions {
    ReadOptions { stream: Some(name.to_owned()), ..ReadOptions::default() }
}

/// An empty end is left open.
fn between(from: &str, until: &str) -> ReadOptions {
    let end = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    ReadOptions { from: end(from), until: end(until), ..ReadOptions::default() }
}

fn transposed() -> ReadOptions {
    ReadOptions { transpose: true, ..ReadOptions::default() }
}

fn row_numbers(table: &Table) -> Vec<usize> {
    (0..table.rows()).map(|index| table.row_number(index)).collect()
}

#[track_caller]
fn assert_table(table: &Table, names: &[&str], values: &[f64]) {
    assert_eq!(table.names(), names);
    assert_eq!(present(table.values()), present(values));
}

/// Values in a form in which missing ones are equal.
fn present(values: &[f64]) -> Vec<Option<f64>> {
    values.iter().map(|&value| value.is_finite().then_some(value)).collect()
}

/// All that a reader gives.
fn chunks(mut reader: Reader, max_rows: usize) -> Result<Vec<Table>, TableError> {
    std::iter::from_fn(|| reader.next_chunk(max_rows).transpose()).collect()
}

/// The rows of a live stream, each in a table of its own.
fn live(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Vec<Table>, TableError> {
    chunks(Reader::live(Cursor::new(bytes.as_ref().to_vec()), "input", options)?, 1)
}

/// The values of all `chunks`, with `None` for the missing ones.
fn joined(chunks: &[Table]) -> Vec<Option<f64>> {
    chunks.iter().flat_map(|chunk| present(chunk.values())).collect()
}

fn all_notes(chunks: &[Table]) -> Vec<&String> {
    chunks.iter().flat_map(Table::notes).collect()
}

#[track_caller]
fn assert_noted(table: &Table, words: &str) {
    assert!(table.notes().iter().any(|note| note.contains(words)), "no {words:?} in {:?}", table.notes());
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, options: &ReadOptions, words: &str) {
    let message = read_with(bytes, options).unwrap_err().to_string();
    assert!(message.contains(words), "no {words:?} in {message:?}");
}

#[test]
fn a_table_has_whole_rows_and_distinct_names() {
    assert!(Table::new(strings(&["a", "b"]), vec![1.0; 3]).is_err());
    assert!(Table::new(strings(&["a", " A"]), vec![1.0; 2]).is_err());
    assert!(Table::new(Vec::new(), Vec::new()).is_err());
    let table = Table::new(strings(&["Flow", "Oil  level"]), vec![1.0, 2.0, 3.0, 4.0]).unwrap();
    assert_eq!((table.rows(), table.row(1), table.first_row()), (2, &[3.0, 4.0][..], 1));
    assert_eq!(table.select(&strings(&[" OIL LEVEL", "flow"])).unwrap().values(), [2.0, 1.0, 4.0, 3.0]);
    let message = table.select(&strings(&["flow", "speed"])).unwrap_err().to_string();
    assert!(message.contains(r#"called "speed"; the columns are "Flow""#), "{message}");
}

#[test]
fn times_labels_and_streams_come_one_for_each_row() {
    let table = Table::new(strings(&["a", "b"]), vec![1.0; 4]).unwrap();
    assert!(table.clone().with_labels(vec![true]).unwrap_err().to_string().contains("1 labels for 2 rows"));
    let table = table.with_labels(vec![false, true]).unwrap().with_times(strings(&["0", "1"])).unwrap();
    let table = table.with_streams(strings(&["p", "q"])).unwrap().select(&strings(&["b"])).unwrap();
    assert_eq!(table.labels().unwrap(), [false, true]);
    assert_eq!([table.times().unwrap(), table.streams().unwrap()], [["0", "1"], ["p", "q"]]);
}

#[test]
fn a_column_in_memory_has_the_role_that_it_would_have_in_a_file() {
    use foreshock::table::{is_label, is_sensor, is_time};
    let roles = |name, numbers: &[f64]| [is_sensor, is_time, is_label].map(|has_role| has_role(name, numbers, false));
    assert_eq!(roles("Cycle time", &[3.5, 3.4]), [true, false, false]);
    assert_eq!(roles("time_s", &[0.0, 0.5]), [false, true, false]);
    assert_eq!(roles("anomaly", &[0.0, 1.0]), [false, false, true]);
    assert_eq!(roles("fault", &[0.0, 7.0]), [false, false, false]);
}
