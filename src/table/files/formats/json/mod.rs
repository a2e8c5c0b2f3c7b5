//! JSON: objects one after another or in a list, flat or nested. [`flatten`] makes records of each, whose columns are
//! the [`paths`] to their values.

mod flatten;
mod paths;

use self::flatten::Flattened;
use self::paths::Paths;
use super::text::{Line, Lines};
use crate::table::error::Location;
use crate::table::files::record::Record;
use crate::table::files::source::{Alias, Head, Input, Opened, Opener, SAMPLE_ROWS, Sample, Source, Step, Wait};
use crate::table::files::{MAX_COLUMNS, ReadOptions};
use crate::table::names::quote;
use crate::table::{Problem, TableError};

/// The longest JSON value of a file, which may be one list of all its rows and is held in memory.
const MAX_DOCUMENT_BYTES: usize = 1 << 28;

/// Opens a file, after reading it through for its keys.
pub fn opener<'a>(
    lines: impl Fn() -> Result<Lines, TableError> + 'a,
    options: &'a ReadOptions,
) -> Result<Opener<'a>, TableError> {
    let mut rows = Rows::new(lines()?, Paths::default(), options);
    rows.wanted = 0;
    let mut record = Record::default();
    let mut first_columns = 0;
    while rows.next(&mut record, &mut Vec::new(), Wait::Yes)? == Step::Row {
        if first_columns == 0 {
            first_columns = rows.paths.len();
        }
    }
    Ok(Box::new(move || {
        let mut opened = Rows::new(lines()?, rows.paths.clone(), options).open()?;
        opened.head.new_columns = (first_columns..rows.paths.len()).collect();
        Ok(opened)
    }))
}

/// Opens a live stream. Its keys are those of the first object, and more as they come.
pub fn live(lines: Lines, options: &ReadOptions) -> Result<Opened, TableError> {
    let mut opened = Rows::new(lines, Paths::default(), options).open()?;
    opened.head.open_ended = true;
    Ok(opened)
}

/// Why a value could not be read.
struct Flaw {
    problem: Problem,
    line: usize,
}

/// The source of records for JSON.
struct Rows {
    lines: Lines,
    line: Line,
    /// Whether a value may run over several lines, as the first one of the file did; `None` before that.
    spans_lines: Option<bool>,
    paths: Paths,
    /// The records of the last value.
    flattened: Flattened,
    options: ReadOptions,
    /// The columns that the last head had.
    known: usize,
    /// The columns that will be looked at.
    wanted: usize,
}

impl Rows {
    fn new(mut lines: Lines, paths: Paths, options: &ReadOptions) -> Rows {
        lines.has_quoted_cells = false;
        if !lines.live {
            lines.max_bytes = MAX_DOCUMENT_BYTES;
        }
        let flattened = Flattened::default();
        let options = options.clone();
        Rows {
            lines,
            line: Line::default(),
            spans_lines: None,
            paths,
            flattened,
            options,
            known: 0,
            wanted: usize::MAX,
        }
    }

    fn open(mut self) -> Result<Opened, TableError> {
        // The records up to the first with a key are read here for their keys, and come again in the sample.
        let mut skipped = Vec::new();
        let mut first_flaw = None;
        while self.paths.len() == 0 && self.read_value()? {
            let flaw = self.flatten().err();
            first_flaw = first_flaw.or(flaw);
            skipped.push(std::mem::take(&mut self.line));
            if skipped.len() > SAMPLE_ROWS {
                break;
            }
        }
        if self.paths.len() == 0 {
            return Err(first_flaw.map_or(Problem::NoRows.into(), |flaw| flaw.problem.at(flaw.line)));
        }
        self.lines.unread.extend(skipped);
        self.flattened = Flattened::default();
        self.known = self.paths.len();
        let header = self.paths.names(&self.options);
        let aliases =
            self.paths.full_names().enumerate().map(|(at, name)| Alias { name, columns: at..at + 1 }).collect();
        let input = if self.lines.live { Input::Live } else { Input::File };
        let mark = self.options.decimal;
        let mut opened = Opened::sampled(&header, self, input, mark)?;
        opened.head.aliases = aliases;
        opened.head.is_json = true;
        Ok(opened)
    }

    /// Reads the next value's text into `self.line`, or returns false at the end.
    fn read_value(&mut self) -> Result<bool, TableError> {
        if !self.lines.read(&mut self.line)? {
            return Ok(false);
        }
        let text = self.line.text.trim();
        // In a live stream only a line that is plainly an opening may hold back those after it.
        let may_span = if self.lines.live { ["{", "[", "[{"].contains(&text) } else { self.spans_lines != Some(false) };
        if text.is_empty() || !may_span {
            return Ok(true);
        }
        let mut open = brackets_opened(text);
        self.spans_lines.get_or_insert(open > 0);
        let mut next = Line::default();
        while open > 0 && self.lines.read(&mut next)? {
            open += brackets_opened(&next.text);
            self.line.text.extend(["\n", &next.text]);
            if self.line.text.len() > self.lines.max_bytes {
                return Err(Problem::LineTooLong(self.lines.max_bytes).at(self.line.number));
            }
        }
        Ok(true)
    }

    /// Makes records of the value that was read.
    fn flatten(&mut self) -> Result<(), Flaw> {
        let first_line = self.line.number;
        if let Some(problem) = self.line.flaw.take() {
            return Err(Flaw { problem, line: first_line });
        }
        self.flattened.read(&self.line.text, &mut self.paths).map_err(|error| Flaw {
            problem: Problem::BadJson(error.column().max(1)),
            line: first_line + error.line().max(1) - 1,
        })
    }
}

impl Source for Rows {
    fn next(&mut self, record: &mut Record, notes: &mut Vec<String>, wait: Wait) -> Result<Step, TableError> {
        while !self.flattened.has_record() {
            if wait == Wait::No && !self.lines.has_line() {
                return Ok(Step::Pending);
            }
            if !self.read_value()? {
                return Ok(Step::End);
            }
            if self.line.flaw.is_none() && self.line.text.trim().is_empty() {
                continue;
            }
            let Err(Flaw { problem, line }) = self.flatten() else { continue };
            // A copy of a log that was still being written may start and end in mid-line.
            let starts_late = line == 1 && !self.line.text.trim_start().starts_with(['{', '[']) && self.paths.len() > 0;
            let ends_early = self.line.unfinished && line > 1 && !self.line.text.contains('\n');
            if starts_late || ends_early {
                notes.push(format!("skipped line {line}, of which only a part is there: {}", quote(&self.line.text)));
                continue;
            }
            record.start(Location::Line(line));
            record.flaw = Some(problem);
            return Ok(Step::Row);
        }
        if self.paths.is_full() && !self.lines.live {
            return Err(Problem::TooManyColumns(MAX_COLUMNS).at(self.line.number));
        }
        record.start(Location::Line(self.line.number));
        self.flattened.take_record(record, self.paths.len().min(self.wanted));
        Ok(Step::Row)
    }

    fn narrow(&mut self, columns: usize) {
        self.wanted = columns;
    }

    fn new_head(&mut self) -> Option<Head> {
        let new_columns: Vec<usize> = (self.known..self.paths.len()).collect();
        self.known = new_columns.last()? + 1;
        let header = self.paths.names(&self.options);
        let rows = vec![self.paths.examples()];
        let head = Head::new(Sample { header: &header, has_header: true, rows, mark: self.options.decimal });
        Some(Head { open_ended: true, is_json: true, new_columns, ..head })
    }
}

/// The brackets that a line opens, less those that it closes. No string runs over a line's end.
fn brackets_opened(line: &str) -> isize {
    let mut open = 0;
    let mut in_string = false;
    let mut bytes = line.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => open += 1,
            b'}' | b']' if !in_string => open -= 1,
            _ => {}
        }
    }
    open
}
