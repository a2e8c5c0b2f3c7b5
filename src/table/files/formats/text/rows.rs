//! The data rows of delimited text, without what stands between and below them.

use super::cells::{Cells, Splitter};
use super::layout::Layout;
use super::lines::{Line, Lines};
use crate::table::error::Place;
use crate::table::files::ReadOptions;
use crate::table::files::record::{Cell, Record};
use crate::table::files::source::{Head, Opened, Source, Step};
use crate::table::files::survey::{self, Role, is_named};
use crate::table::files::value::Kind;
use crate::table::names::{key, quote};
use crate::table::{Problem, TableError};

const SUMMARY_NAMES: &str = "total totals grandtotal subtotal sum average avg mean min max summe gesamt mittelwert";

/// Finds the table in `lines`, and its `separator` unless that is known.
pub fn open(mut lines: Lines, separator: Option<u8>, options: &ReadOptions) -> Result<Opened, TableError> {
    let layout = Layout::read(&mut lines, separator, options)?;
    let head = Head {
        notes: layout.notes,
        // Nobody writes points for thousands between commas.
        points_in_doubt: layout.separator != b',',
        ..Head::new(&layout.header, layout.header_line.is_some(), layout.sample, options.decimal)
    };
    let time = survey::time_columns(&head.columns, 0..head.columns.len());
    let first = head.columns.first().filter(|column| column.role != Role::Text).map(|_| 0);
    let rows = Rows {
        lines,
        line: Line::default(),
        splitter: Splitter::new(layout.separator),
        names: layout.header.iter().map(|name| key(name)).filter(|_| layout.header_line.is_some()).collect(),
        header_line: layout.header_line,
        width: head.columns.len(),
        keys: time.first().copied().into_iter().chain(first).collect(),
        tells_of_empty_row: time.is_empty(),
        empty_row: None,
        footer: None,
    };
    Ok(Opened { head, source: Box::new(rows) })
}

struct Rows {
    lines: Lines,
    line: Line,
    splitter: Splitter,
    header_line: Option<String>,
    /// The header's cells, as they are compared.
    names: Vec<String>,
    width: usize,
    /// Where a row of totals has its word: in the place of the time, or in the first column.
    keys: Vec<usize>,
    /// With no time to show it, a skipped row may have been a sample with every sensor missing. That is told once.
    tells_of_empty_row: bool,
    /// The first line of bare separators since the last row.
    empty_row: Option<usize>,
    footer: Option<Footer>,
}

/// Text where a row should be: a footer if no row follows it, and an error if one does.
struct Footer {
    note: String,
    error: TableError,
}

impl Source for Rows {
    fn next(&mut self, record: &mut Record, notes: &mut Vec<String>, wait: bool) -> Result<Step, TableError> {
        while wait || self.lines.has_line() {
            if !self.lines.read(&mut self.line)? {
                notes.extend(self.footer.take().map(|footer| footer.note));
                return Ok(Step::End);
            }
            if self.skips_line() || !self.take_line(record)? {
                continue;
            }
            if let Some(line) = self.empty_row.take()
                && std::mem::take(&mut self.tells_of_empty_row)
            {
                notes
                    .push(format!("line {line} has only empty cells; such lines are skipped and do not count as rows"));
            }
            return Ok(Step::Row);
        }
        Ok(Step::Pending)
    }
}

impl Rows {
    /// Whether the line is empty, a comment, or the header again.
    fn skips_line(&mut self) -> bool {
        let blank = self.line.is_blank();
        if blank && !self.line.text.trim().is_empty() {
            self.empty_row.get_or_insert(self.line.number);
        }
        blank || self.line.comment().is_some() || self.header_line.as_ref() == Some(&self.line.text)
    }

    /// Makes the line a record, or returns false if it is the header again or may be part of a footer.
    fn take_line(&mut self, record: &mut Record) -> Result<bool, TableError> {
        let number = self.line.number;
        let cells = self.splitter.split(&self.line.text);
        let is_name = |cell: &str| {
            !cell.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && !cell.is_empty()
                && self.names.contains(&key(cell))
        };
        if 2 * cells.iter().take(8).filter(|cell| is_name(cell)).count() > cells.len().clamp(2, 8) {
            let same = cells.iter().map(key).take(self.names.len()).eq(self.names.iter().cloned());
            return if same { Ok(false) } else { Err(Problem::OtherHeader.at(number)) };
        }
        let ragged = (!cells.fits(self.width)).then_some(Problem::Ragged { found: cells.len(), expected: self.width });
        let summary = summary(cells, &self.keys).map(|word| Problem::Summary(word.to_owned()));
        let is_prose = summary.is_some() || (ragged.is_some() && Kind::of(cells.get(0)) == Kind::Text);
        let mut flaw = self.line.flaw.take().or(summary).or(ragged);
        if let Some(problem) = flaw.take_if(|_| is_prose && !self.lines.live) {
            let note = format!("skipped from line {number} on, below the table: {}", quote(&self.line.text));
            self.footer.get_or_insert(Footer { note, error: problem.at(number) });
            return Ok(false);
        }
        if let Some(footer) = self.footer.take() {
            return Err(footer.error);
        }
        record.start(Place::Line(number));
        record.flaw = flaw;
        cells.iter().take(self.width).for_each(|cell| record.push(Cell::Text(cell)));
        Ok(true)
    }
}

/// The word that marks a row of totals.
fn summary<'a>(cells: Cells<'a>, keys: &[usize]) -> Option<&'a str> {
    let mut words = keys.iter().map(|&at| cells.get(at));
    words.find(|cell| cell.starts_with(char::is_alphabetic) && is_named(cell, SUMMARY_NAMES))
}
