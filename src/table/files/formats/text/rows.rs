//! The data rows of delimited text, without what stands between and below them.

use std::collections::HashSet;

use super::cells::{SPACES, Splitter};
use super::layout::TextLayout;
use super::lines::{Line, Lines};
use super::separator::SEPARATORS;
use crate::table::error::Location;
use crate::table::files::record::{Cell, Record};
use crate::table::files::source::{Head, Opened, Sample, Source, Step, Wait};
use crate::table::files::value::CellKind;
use crate::table::files::{Decimal, ReadOptions, survey};
use crate::table::names::{key, quote};
use crate::table::roles::{ColumnRole, is_named};
use crate::table::{Problem, TableError};

/// The words that start a row of totals.
const SUMMARY_NAMES: &str = "total totals grandtotal subtotal sum average avg mean min max summe gesamt mittelwert";

/// The first cells of a line, by which a header among the rows is known.
const TELLING_CELLS: usize = 8;

/// Finds the table in `lines`, and its `separator` unless that is known.
pub fn open(mut lines: Lines, separator: Option<u8>, options: &ReadOptions) -> Result<Opened, TableError> {
    let layout = TextLayout::read(&mut lines, separator, options)?;
    let head = Head {
        notes: layout.notes,
        // Nobody writes points for thousands between commas.
        point_may_mark_thousands: layout.separator != b',',
        ..Head::new(Sample {
            header: &layout.header,
            has_header: layout.header_line.is_some(),
            rows: layout.sample,
            mark: options.decimal,
        })
    };
    let mut rows = Rows {
        lines,
        line: Line::default(),
        separator: layout.separator,
        splitter: Splitter::new(layout.separator),
        header_separator: None,
        mark: options.decimal,
        names: layout.header.iter().map(|name| key(name)).filter(|_| layout.header_line.is_some()).collect(),
        header: layout.header,
        header_line: layout.header_line,
        width: head.columns.len(),
        remarks: layout.remarks,
        wanted: usize::MAX,
        keys: Vec::new(),
        is_timed: false,
        owes_note_on_empty_row: false,
        empty_row: None,
        footer: None,
        changed_header: None,
        new_head: None,
    };
    rows.find_keys(&head);
    Ok(Opened { head, source: Box::new(rows) })
}

/// The source of records for delimited text.
struct Rows {
    lines: Lines,
    line: Line,
    separator: u8,
    splitter: Splitter,
    /// The separator of a later header, if it is another, until a row shows whether the rows have it too.
    header_separator: Option<u8>,
    /// The decimal mark, if the user has given it.
    mark: Option<Decimal>,
    /// The header as written, which is the quickest way to know it again.
    header_line: Option<String>,
    /// A cell for each column, empty where the column has no name.
    header: Vec<String>,
    /// The same as they are compared, or none if the table has no header.
    names: Vec<String>,
    width: usize,
    /// The further cells that a row may have.
    remarks: usize,
    /// The cells that will be looked at.
    wanted: usize,
    /// Where a row has a value and a row of totals has its word: in the place of the time, or in the first column.
    keys: Vec<usize>,
    is_timed: bool,
    /// With no time to show it, a skipped row may have been a sample with every sensor missing. That is told once.
    owes_note_on_empty_row: bool,
    /// The first line of bare separators since the last row.
    empty_row: Option<usize>,
    footer: Option<Footer>,
    /// A live stream's new header until its first row comes, and the head that the two then make.
    changed_header: Option<ChangedHeader>,
    new_head: Option<Head>,
}

/// Text where a row should be: a footer if no row follows it, and an error if one does.
struct Footer {
    note: String,
    error: TableError,
}

struct ChangedHeader {
    cells: Vec<String>,
    new_columns: Vec<usize>,
    has_new_separator: bool,
}

/// A header, and the separator that splits it.
struct SplitHeader {
    separator: u8,
    cells: Vec<String>,
}

impl Source for Rows {
    fn next(&mut self, record: &mut Record, notes: &mut Vec<String>, wait: Wait) -> Result<Step, TableError> {
        while wait == Wait::Yes || self.lines.has_line() {
            if !self.lines.read(&mut self.line)? {
                notes.extend(self.footer.take().map(|footer| footer.note));
                return Ok(Step::End);
            }
            if self.skips_line() || !self.take_line(record, notes)? {
                continue;
            }
            if let Some(line) = self.empty_row.take()
                && std::mem::take(&mut self.owes_note_on_empty_row)
            {
                notes
                    .push(format!("line {line} has only empty cells; such lines are skipped and do not count as rows"));
            }
            return Ok(Step::Row);
        }
        Ok(Step::Pending)
    }

    fn narrow(&mut self, columns: usize) {
        self.wanted = columns;
    }

    fn new_head(&mut self) -> Option<Head> {
        self.new_head.take()
    }
}

impl Rows {
    /// Finds the columns that tell a row from a header or a footer.
    fn find_keys(&mut self, head: &Head) {
        let time = survey::time_columns(&head.columns, 0..head.columns.len());
        let first = head.columns.first().filter(|column| column.role != ColumnRole::Text).map(|_| 0);
        self.keys = time.first().copied().into_iter().chain(first).collect();
        self.is_timed = !time.is_empty();
        self.owes_note_on_empty_row = time.is_empty();
    }

    /// Whether the line is empty, a comment, or the header again.
    fn skips_line(&mut self) -> bool {
        let blank = self.line.is_blank();
        if blank && !self.line.text.trim().is_empty() {
            self.empty_row.get_or_insert(self.line.number);
        }
        blank || self.line.comment().is_some() || self.header_line.as_ref() == Some(&self.line.text)
    }

    /// Makes the `record` the first `most` cells of the line.
    fn split(&mut self, record: &mut Record, most: usize) {
        record.start(Location::Line(self.line.number));
        if self.separator == SPACES || memchr::memchr(b'"', self.line.text.as_bytes()).is_some() {
            for cell in self.splitter.split(&self.line.text).iter().take(most) {
                record.push(Cell::Text(cell));
            }
        } else {
            record.split(&self.line.text, self.separator, most);
        }
    }

    /// Whether the record's keys start as numbers and times do, which those of no header or footer would.
    fn is_plainly_data(&self, record: &Record) -> bool {
        let is_value =
            |&at: &usize| matches!(record.get(at), Cell::Text(cell) if cell.starts_with(|c: char| c.is_ascii_digit()));
        !self.keys.is_empty() && self.keys.iter().all(is_value)
    }

    /// Makes the line a record, or returns false if it is a header, may be part of a footer, or was cut short.
    fn take_line(&mut self, record: &mut Record, notes: &mut Vec<String>) -> Result<bool, TableError> {
        if let Some(separator) = self.header_separator {
            self.settle_separator(separator)?;
        }
        if self.wanted < self.width && !self.line.unfinished {
            self.split(record, self.wanted);
            if self.is_plainly_data(record) {
                return Ok(true);
            }
        }
        self.split(record, usize::MAX);
        let mut summary = None;
        if !self.is_plainly_data(record) {
            if self.take_any_header(record, notes)? {
                return Ok(false);
            }
            summary = self.summary(record);
        }
        let ragged = self.raggedness(record);
        let is_prose = summary.is_some() || (ragged.is_some() && CellKind::of(&record.get(0).text()) == CellKind::Text);
        let mut flaw = self.line.flaw.take().or(summary).or(ragged);
        let number = self.line.number;
        if let Some(problem) = flaw.take_if(|_| is_prose && !self.lines.live) {
            let note = format!("skipped from line {number} on, below the table: {}", quote(&self.line.text));
            self.footer.get_or_insert(Footer { note, error: problem.at(number) });
            return Ok(false);
        }
        if self.is_half_written(record) {
            let text = quote(&self.line.text);
            notes.push(format!("skipped line {number}, the last, which is only half written: {text}"));
            return Ok(false);
        }
        if let Some(footer) = self.footer.take() {
            return Err(footer.error);
        }
        if let Some(header) = self.changed_header.take_if(|_| flaw.is_none()) {
            self.make_new_head(header, record);
        }
        record.flaw = flaw;
        Ok(true)
    }

    /// The problem of a record with too few or too many cells. A short one cannot be read in part, since the lost cell
    /// could be any of them.
    fn raggedness(&self, record: &Record) -> Option<Problem> {
        let has_extra_cells = (self.width + self.remarks..record.len()).any(|at| !record.get(at).text().is_empty());
        let is_ragged = record.len() < self.width || has_extra_cells;
        is_ragged.then_some(Problem::Ragged { found: record.len(), expected: self.width })
    }

    /// Whether the input ends in the middle of the record.
    fn is_half_written(&self, record: &Record) -> bool {
        self.line.unfinished && (record.len() < self.width || self.line.text.matches('"').count() % 2 == 1)
    }

    /// Judges the columns of a live stream's new `header` by the first `record` under it.
    fn make_new_head(&mut self, header: ChangedHeader, record: &Record) {
        let rows = vec![record.texts().take(self.width).map(Into::into).collect()];
        let head = Head {
            open_ended: true,
            new_columns: header.new_columns,
            has_new_separator: header.has_new_separator,
            point_may_mark_thousands: self.separator != b',',
            ..Head::new(Sample { header: &header.cells, has_header: true, rows, mark: self.mark })
        };
        self.find_keys(&head);
        self.new_head = Some(head);
    }

    /// If the line is a header, with any separator, takes it in and returns true.
    fn take_any_header(&mut self, record: &Record, notes: &mut Vec<String>) -> Result<bool, TableError> {
        let may_have_other_separator = record.len() < self.width || !has_value(record.texts());
        if may_have_other_separator && let Some(header) = self.header_with_other_separator() {
            self.take_header(header.cells, notes)?;
            self.header_separator = Some(header.separator);
            self.header_line = None;
            return Ok(true);
        }
        let is_header = self.is_header(record);
        if is_header {
            self.take_header(record.texts().map(Into::into).collect(), notes)?;
        }
        Ok(is_header)
    }

    /// How many of the first `cells` are names from the header.
    fn known_names(&self, cells: impl Iterator<Item = impl AsRef<str>>) -> usize {
        let is_name = |cell: &str| {
            !cell.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && !cell.is_empty()
                && self.names.contains(&key(cell))
        };
        cells.take(TELLING_CELLS).filter(|cell| is_name(cell.as_ref())).count()
    }

    /// Whether the record has mostly the header's names or, in a live stream, no value and some sign of a header.
    fn is_header(&self, record: &Record) -> bool {
        let known_names = self.known_names(record.texts());
        if are_most_cells(known_names, record.len()) {
            return true;
        }
        // Where rows have times, a whole line of different words is no row of a historian's words for missing values.
        let is_all_new = || {
            let words: HashSet<_> = record.texts().filter(|cell| !cell.is_empty()).collect();
            self.is_timed && words.len() == record.len() && record.len() >= self.width && self.summary(record).is_none()
        };
        self.lines.live && record.len() > 1 && !has_value(record.texts()) && (known_names > 0 || is_all_new())
    }

    /// The line as a header, if another separator than the table's splits it into the header's names, or mostly so.
    fn header_with_other_separator(&self) -> Option<SplitHeader> {
        let text = &self.line.text;
        let is_candidate = |&separator: &u8| separator != self.separator && text.as_bytes().contains(&separator);
        SEPARATORS.into_iter().filter(is_candidate).find_map(|separator| {
            let cells: Vec<String> = Splitter::new(separator).split(text).iter().map(str::to_owned).collect();
            let is_same = self.names.len() > 1 && cells.iter().map(|cell| key(cell)).eq(self.names.iter().cloned());
            // Any sentence has spaces, and may well name some sensors.
            let is_alike = separator != SPACES && are_most_cells(self.known_names(cells.iter()), cells.len());
            (is_same || is_alike).then_some(SplitHeader { separator, cells })
        })
    }

    /// Lets the line show whether the rows have the `separator` of the last header. If they do, that is an error in a
    /// file, and a live stream follows it.
    fn settle_separator(&mut self, separator: u8) -> Result<(), TableError> {
        let fits = |splitter: &mut Splitter| {
            let cells = splitter.split(&self.line.text);
            let has_extra_cells = cells.iter().skip(self.width + self.remarks).any(|cell| !cell.is_empty());
            cells.len() >= self.width && !has_extra_cells && has_value(cells.iter())
        };
        let mut splitter = Splitter::new(separator);
        if !fits(&mut splitter) {
            if fits(&mut self.splitter) {
                self.header_separator = None;
            }
            return Ok(());
        }
        if !self.lines.live {
            return Err(Problem::OtherSeparator.at(self.line.number));
        }
        self.separator = separator;
        self.splitter = splitter;
        self.header_separator = None;
        // The decimal mark may have changed with it, so the columns are judged anew even if their names are the same.
        let same_header =
            || ChangedHeader { cells: self.header.clone(), new_columns: Vec::new(), has_new_separator: true };
        self.changed_header.get_or_insert_with(same_header).has_new_separator = true;
        Ok(())
    }

    /// Passes over a header that comes again. Another one is an error in a file, and a live stream follows it.
    fn take_header(&mut self, mut cells: Vec<String>, notes: &mut Vec<String>) -> Result<(), TableError> {
        while cells.len() > self.width && cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let names: Vec<String> = cells.iter().map(|cell| key(cell)).collect();
        if names.starts_with(&self.names) && names.len() <= self.width + self.remarks {
            return Ok(());
        }
        if !self.lines.live {
            return Err(Problem::OtherHeader.at(self.line.number));
        }
        notes.push(format!("line {}: the header has changed, and the rows are read by the new one", self.line.number));
        let new_columns = (0..names.len()).filter(|&at| !self.names.contains(&names[at])).collect();
        self.width = cells.len();
        self.remarks = 0;
        self.names = names;
        self.header.clone_from(&cells);
        self.header_line = Some(self.line.text.clone());
        self.changed_header = Some(ChangedHeader { cells, new_columns, has_new_separator: false });
        Ok(())
    }

    /// The problem of a row of totals, if the record is one.
    fn summary(&self, record: &Record) -> Option<Problem> {
        let mut words = self.keys.iter().map(|&at| record.get(at).text());
        let word = words.find(|cell| cell.starts_with(char::is_alphabetic) && is_named(cell, SUMMARY_NAMES))?;
        Some(Problem::Summary(word.into_owned()))
    }
}

/// Whether one of the `cells` is a number or a time.
fn has_value(mut cells: impl Iterator<Item = impl AsRef<str>>) -> bool {
    cells.any(|cell| CellKind::of(cell.as_ref()).is_value())
}

/// Whether this many `names` are more than half of the telling ones among so many `cells`, and at least two.
fn are_most_cells(names: usize, cells: usize) -> bool {
    2 * names > cells.clamp(2, TELLING_CELLS)
}
