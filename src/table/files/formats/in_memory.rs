//! Tables that are held in memory as text, where rows and columns can change places.

use std::collections::HashSet;
use std::io::Cursor;
use std::rc::Rc;

use super::check_loaded;
use super::text::{self, Line, Lines, SPACES, Splitter};
use crate::table::files::source::{Input, Opener};
use crate::table::files::{MAX_COLUMNS, MAX_LOADED_BYTES, ReadOptions};
use crate::table::{Problem, TableError};

/// Delimited text under construction.
pub struct TextTable {
    text: Vec<u8>,
    separator: u8,
}

impl TextTable {
    pub fn new(separator: u8) -> TextTable {
        // The byte-order mark settles the encoding, which would otherwise be guessed.
        TextTable { text: "\u{feff}".into(), separator }
    }

    /// Appends a line.
    pub fn push<'a>(&mut self, cells: impl Iterator<Item = &'a str>) -> Result<(), Problem> {
        for (at, cell) in cells.enumerate() {
            if at > 0 {
                self.text.push(self.separator);
            }
            if cell.contains([self.separator.into(), '"', '\n', '\r']) {
                self.text.extend(format!("\"{}\"", cell.replace('"', "\"\"").replace(['\n', '\r'], " ")).bytes());
            } else {
                self.text.extend(cell.bytes());
            }
        }
        self.text.push(b'\n');
        check_loaded(self.text.len() as u64)
    }

    /// A function that gives the text's lines anew at each call.
    pub fn lines(self) -> impl Fn() -> std::io::Result<Lines> {
        let text: Rc<[u8]> = self.text.into();
        move || Lines::new(Box::new(Cursor::new(text.clone())), Input::File)
    }

    /// Opens the text after its first `skip` lines.
    pub fn opener(self, skip: usize, options: &ReadOptions) -> Opener<'_> {
        let separator = self.separator;
        let lines = self.lines();
        Box::new(move || text::open(lines()?.skipping(skip)?, Some(separator), options))
    }
}

/// Reads text that has a line for each sensor.
pub fn transposed(mut lines: Lines, options: &ReadOptions) -> Result<Opener<'_>, TableError> {
    lines.max_bytes = MAX_LOADED_BYTES;
    let mut sensors = Vec::new();
    let mut line = Line::default();
    let mut bytes = 0;
    while lines.read(&mut line)? {
        bytes += line.text.len() as u64;
        check_loaded(bytes)?;
        if !line.is_blank() && line.comment().is_none() {
            if sensors.len() == MAX_COLUMNS {
                return Err(Problem::TooManyColumns(MAX_COLUMNS).at(line.number));
            }
            sensors.push(std::mem::take(&mut line));
        }
    }
    let separator = text::find_separator(&sensors, &HashSet::new());
    let mut splitter = Splitter::new(separator);
    let columns: Vec<Vec<String>> =
        sensors.iter().map(|line| splitter.split(&line.text).iter().map(str::to_owned).collect()).collect();
    let rows = columns.iter().map(Vec::len).max().unwrap_or(0);
    if let Some(short) = columns.iter().position(|column| column.len() < rows) {
        return Err(Problem::Ragged { found: columns[short].len(), expected: rows }.at(sensors[short].number));
    }
    // Spaces could not keep an empty cell's place.
    let mut table = TextTable::new(if separator == SPACES { b'\t' } else { separator });
    for row in 0..rows {
        table.push(columns.iter().map(|column| column[row].as_str()))?;
    }
    Ok(table.opener(0, options))
}
