//! What every format gives: a header, a sample, and records one at a time.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};

use super::record::Record;
use super::survey::{self, Column};
use super::{Decimal, MAX_COLUMNS};
use crate::table::{Problem, TableError};

/// The rows from which the columns are judged.
pub const SAMPLE_ROWS: usize = 1000;

/// A very wide table gets a shorter sample.
pub const SAMPLE_CELLS: usize = 250_000;

/// What came of asking for a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Row,
    /// The next row of a live stream has not arrived.
    Pending,
    End,
}

/// Whether to wait for a row of a live stream that has not arrived.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Yes,
    No,
}

/// What kind of input a table comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// All of it is there, and it can be read again.
    File,
    /// It is read once, as it is written.
    Live,
}

/// The records of a table, in order.
pub trait Source {
    /// Reads the next one into `record`, and adds to `notes` what it skipped. Only `Wait::No` gives `Pending`.
    fn next(&mut self, record: &mut Record, notes: &mut Vec<String>, wait: Wait) -> Result<Step, TableError>;

    /// Says that only the first `columns` will be looked at, so that the rest may be left out unchecked.
    fn narrow(&mut self, _columns: usize) {}

    /// The columns of the last record, if a live stream changed them with it.
    fn new_head(&mut self) -> Option<Head> {
        None
    }
}

/// What is known of a table before its rows are read.
#[derive(Default)]
pub struct Head {
    pub columns: Vec<Column>,
    pub has_header: bool,
    /// The cells of the first data rows.
    pub sample: Vec<Vec<String>>,
    pub aliases: Vec<Alias>,
    /// Whether a point may set thousands apart.
    pub point_may_mark_thousands: bool,
    /// Whether a live stream's rows have had another separator until now.
    pub has_new_separator: bool,
    pub is_json: bool,
    /// Whether columns may yet come, so that a model's sensor need not be there.
    pub open_ended: bool,
    /// The columns that were not there from the start, or the tags. A model that lacks one says so.
    pub new_columns: Vec<usize>,
    pub notes: Vec<String>,
}

/// A further name for some columns: the array that they come from, or the whole path of a JSON key.
#[derive(Clone)]
pub struct Alias {
    pub name: String,
    pub columns: Range<usize>,
}

/// The start of a table, from which its columns are judged.
pub struct Sample<'a> {
    /// A cell for each column, empty where the column has no name.
    pub header: &'a [String],
    /// Whether the input had that header.
    pub has_header: bool,
    /// The cells of the first data rows.
    pub rows: Vec<Vec<String>>,
    /// The decimal mark, if the user has given it.
    pub mark: Option<Decimal>,
}

impl Head {
    pub fn new(sample: Sample) -> Head {
        let columns = survey::columns(&sample);
        Head { columns, has_header: sample.has_header, sample: sample.rows, ..Head::default() }
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }
}

/// A table at its first data row.
pub struct Opened {
    pub head: Head,
    pub source: Box<dyn Source>,
}

/// Opens the same table anew at each call.
pub type Opener<'a> = Box<dyn Fn() -> Result<Opened, TableError> + 'a>;

impl Opened {
    /// Takes the sample from `source`, whose header is known. Of a live one it takes the first good row alone.
    pub fn sampled(
        header: &[String],
        mut source: impl Source + 'static,
        input: Input,
        mark: Option<Decimal>,
    ) -> Result<Opened, TableError> {
        if header.len() > MAX_COLUMNS {
            return Err(Problem::TooManyColumns(MAX_COLUMNS).into());
        }
        let limit = match input {
            Input::Live => 1,
            Input::File => SAMPLE_ROWS.min(SAMPLE_CELLS / header.len().max(1)),
        };
        let mut taken = VecDeque::new();
        let mut rows = Vec::new();
        let mut notes = Vec::new();
        let mut record = Record::default();
        while rows.len() < limit && source.next(&mut record, &mut notes, Wait::Yes)? == Step::Row {
            if record.flaw.is_none() {
                rows.push((0..header.len()).map(|at| record.get(at).text().into_owned()).collect());
            }
            taken.push_back(std::mem::take(&mut record));
        }
        if taken.is_empty() && input == Input::File {
            return Err(Problem::NoRows.into());
        }
        // Columns without names here are those of an array, and not an index.
        let has_header = header.first().is_some_and(|name| !name.is_empty());
        let head = Head { notes, ..Head::new(Sample { header, has_header, rows, mark }) };
        Ok(Opened { head, source: Box::new(Replay { taken, source }) })
    }

    /// Shows `visit` every good record until it breaks, with its first `columns` at least. A bad record is
    /// reported when the rows are read.
    pub fn scan(mut self, columns: usize, mut visit: impl FnMut(&Record) -> ControlFlow<()>) {
        self.source.narrow(columns);
        let mut record = Record::default();
        while let Ok(Step::Row) = self.source.next(&mut record, &mut Vec::new(), Wait::Yes) {
            if record.flaw.is_none() && visit(&record).is_break() {
                break;
            }
        }
    }
}

/// The records of the sample again, and then the rest.
struct Replay<S> {
    taken: VecDeque<Record>,
    source: S,
}

impl<S: Source> Source for Replay<S> {
    fn next(&mut self, record: &mut Record, notes: &mut Vec<String>, wait: Wait) -> Result<Step, TableError> {
        let Some(taken) = self.taken.pop_front() else { return self.source.next(record, notes, wait) };
        *record = taken;
        Ok(Step::Row)
    }

    fn narrow(&mut self, columns: usize) {
        self.source.narrow(columns);
    }

    fn new_head(&mut self) -> Option<Head> {
        self.source.new_head().filter(|_| self.taken.is_empty())
    }
}
