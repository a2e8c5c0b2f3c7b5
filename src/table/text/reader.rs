//! The rows of a file or a live stream, a chunk at a time.

use std::io::Read;
use std::path::Path;

use super::cells::Splitter;
use super::layout::Layout;
use super::lines::{Line, Lines};
use super::plan::Plan;
use super::row::Converter;
use super::value::{self, Kind};
use super::{Decimal, ReadOptions, RowRange};
use crate::table::names::quote;
use crate::table::{Problem, Table, TableError};

impl Table {
    /// Reads a whole file of delimited text, or the rows and columns of it that `options` choose.
    ///
    /// # Errors
    /// The file cannot be read, is not a table, is ambiguous, or lacks those rows or columns.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, TableError> {
        let mut reader = Reader::open(path, options)?;
        reader.next_chunk(usize::MAX)?.ok_or_else(|| TableError::from(Problem::NoRows).in_file(&reader.source))
    }
}

/// Reads a table in chunks, in memory that does not grow with the input.
pub struct Reader {
    source: String,
    lines: Lines,
    line: Line,
    /// Whether `line` is a data row that has not been returned yet.
    waiting: bool,
    splitter: Splitter,
    header_line: Option<String>,
    converter: Converter,
    range: RowRange,
    /// The data rows passed so far.
    rows: usize,
    /// What the next chunk is to tell.
    notes: Vec<String>,
    /// The first line of bare separators since the last row.
    empty_row: Option<usize>,
    footer: Option<Footer>,
}

/// Text where a row should be: a footer if no row follows it, and an error if one does.
struct Footer {
    note: String,
    error: TableError,
}

impl Reader {
    /// Opens a file, which is decompressed if its name ends in `.gz`.
    ///
    /// # Errors
    /// The file cannot be read, is not a table, or lacks the columns that `options` choose.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Reader, TableError> {
        let path = path.as_ref();
        let source = path.display().to_string();
        let open = || Reader::new(Lines::open(path)?, Some(path).filter(|path| path.is_file()), &source, options);
        open().map_err(|error| error.in_file(&source))
    }

    /// Reads a stream as it is written, waiting here for its first data row and no more. Errors call it `source`.
    ///
    /// A line that cannot be read comes back as a row of missing values, with a note that names it. There is no looking
    /// ahead for numbers, so `Columns::Sensors` keeps the columns that start with text.
    ///
    /// # Errors
    /// The stream cannot be read, is empty, or lacks the columns that `options` choose.
    pub fn live(input: impl Read + 'static, source: &str, options: &ReadOptions) -> Result<Reader, TableError> {
        let open = || Reader::new(Lines::new(Box::new(input), true)?, None, source, options);
        open().map_err(|error| error.in_file(source))
    }

    /// `again` is where the same lines can be read a second time, which a pipe's cannot.
    fn new(mut lines: Lines, again: Option<&Path>, source: &str, options: &ReadOptions) -> Result<Reader, TableError> {
        let mut layout = Layout::read(&mut lines, &options.columns)?;
        let mut notes = std::mem::take(&mut layout.notes);
        let start = lines.unread.front().map_or(0, |line| line.number);
        let plan = Plan::new(&layout, options, &mut notes, |columns| match again {
            Some(path) => keep_only_text(columns, path, &layout, start),
            None => {
                columns.retain(|_| !lines.live);
                Ok(())
            }
        })?;
        Ok(Reader {
            source: source.to_owned(),
            lines,
            line: Line::default(),
            waiting: false,
            splitter: Splitter::new(layout.separator),
            header_line: layout.header_line,
            converter: Converter::new(plan, layout.separator),
            range: options.rows.unwrap_or(RowRange::ALL),
            rows: 0,
            notes,
            empty_row: None,
            footer: None,
        })
    }

    /// The sensors' names, as every chunk has them.
    pub fn names(&self) -> &[String] {
        &self.converter.plan.names
    }

    /// Whether the chunks have times.
    pub fn has_time(&self) -> bool {
        !self.converter.plan.time.is_empty()
    }

    /// The next rows, at least one and otherwise at most `max_rows`, or `None` at the end.
    ///
    /// A live reader waits for one row, and adds those that have already arrived. Each note comes with one chunk only.
    ///
    /// # Errors
    /// The input cannot be read, ends before the chosen rows do, or is a file with a bad line.
    pub fn next_chunk(&mut self, max_rows: usize) -> Result<Option<Table>, TableError> {
        self.read_chunk(max_rows.max(1)).map_err(|error| error.in_file(&self.source))
    }

    fn read_chunk(&mut self, max_rows: usize) -> Result<Option<Table>, TableError> {
        let mut table = self.converter.table(self.range.first().max(self.rows + 1));
        table.notes = std::mem::take(&mut self.notes);
        while self.range.last() != Some(self.rows) {
            let full = table.rows() == max_rows;
            if self.lines.live && table.rows() > 0 && (full || !self.lines.has_line()) {
                break;
            }
            if !self.waiting && !self.lines.read(&mut self.line)? {
                self.check_end()?;
                table.notes.extend(self.footer.take().map(|footer| footer.note));
                break;
            }
            // A file is read up to the row after the chunk, so that the last chunk can tell of a footer.
            self.waiting = !self.skips_line() && !self.take_line(&mut table, full)?;
            if self.waiting {
                break;
            }
        }
        Ok((table.rows() > 0).then_some(table))
    }

    /// Whether the line is empty, a comment, or the header again.
    fn skips_line(&mut self) -> bool {
        let blank = self.line.is_blank();
        if blank && !self.line.text.trim().is_empty() {
            self.empty_row.get_or_insert(self.line.number);
        }
        blank || self.line.comment().is_some() || self.header_line.as_ref() == Some(&self.line.text)
    }

    /// Deals with the line, or returns false if it is a row and `table` is `full`.
    fn take_line(&mut self, table: &mut Table, full: bool) -> Result<bool, TableError> {
        let (number, width) = (self.line.number, self.converter.plan.columns.len());
        let cells = self.splitter.split(&self.line.text);
        let ragged = (!cells.fits(width)).then_some(Problem::Ragged { found: cells.len(), expected: width });
        let summary = self.converter.summary(cells).map(|word| Problem::Summary(word.to_owned()));
        let is_prose = summary.is_some() || (ragged.is_some() && Kind::of(cells.get(0)) == Kind::Text);
        let mut flaw = self.line.flaw.take().or(summary).or(ragged);
        if let Some(problem) = flaw.take_if(|_| is_prose && !self.lines.live) {
            let note = format!("skipped from line {number} on, below the table: {}", quote(&self.line.text));
            self.footer.get_or_insert(Footer { note, error: problem.at(number) });
            return Ok(true);
        }
        if let Some(footer) = self.footer.take() {
            return Err(footer.error);
        }
        if full {
            return Ok(false);
        }
        self.rows += 1;
        if self.rows < self.range.first() {
            return Ok(true);
        }
        if let Some(line) = self.empty_row.take() {
            self.converter.tell_of_empty_row(line, &mut table.notes);
        }
        let rows = table.rows();
        if let Some(problem) = flaw.or_else(|| self.converter.push(cells, number, table).err()) {
            if !self.lines.live {
                return Err(problem.at(number));
            }
            self.converter.push_missing(rows, table);
            table.notes.push(format!("line {number} is read as missing values: {problem}"));
        }
        Ok(true)
    }

    /// Refuses an input that ended too soon.
    fn check_end(&self) -> Result<(), Problem> {
        let wanted = self.range.last().unwrap_or(self.range.first());
        match self.rows {
            0 if self.lines.live => Ok(()),
            0 => Err(Problem::NoRows),
            rows if rows < wanted => Err(Problem::TooFewRows { wanted, rows }),
            _ => Ok(()),
        }
    }
}

/// Drops those of `columns` that hold a number anywhere from line `start` on: sensors that were off at first.
fn keep_only_text(columns: &mut Vec<usize>, path: &Path, layout: &Layout, start: usize) -> Result<(), TableError> {
    if columns.is_empty() {
        return Ok(());
    }
    let (mut lines, mut line, mut splitter) = (Lines::open(path)?, Line::default(), Splitter::new(layout.separator));
    // A bad line is reported if and when the rows are read that far.
    while !columns.is_empty() && lines.read(&mut line).unwrap_or(false) {
        let cells = splitter.split(&line.text);
        if line.number >= start && cells.fits(layout.header.len()) && layout.header_line.as_ref() != Some(&line.text) {
            columns.retain(|&at| value::number(cells.get(at), Decimal::Point).is_none());
        }
    }
    Ok(())
}
