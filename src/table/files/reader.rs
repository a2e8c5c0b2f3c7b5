//! The rows of a file or a live stream, a chunk at a time.

use std::io::Read;
use std::path::Path;

use super::decimate::Decimator;
use super::period::Period;
use super::plan::Plan;
use super::record::Record;
use super::row::{Converter, Row};
use super::source::{Opened, Opener, Source, Step};
use super::{Decimal, ReadOptions, RowRange, formats, long};
use crate::table::{Problem, Table, TableError};

impl Table {
    /// Reads a whole file, or the rows and columns of it that `options` choose. [`Reader::open`] lists the formats.
    ///
    /// # Errors
    /// The file cannot be read, is not a table, is ambiguous, or lacks those rows or columns.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, TableError> {
        let mut reader = Reader::open(path, options)?;
        reader.next_chunk(usize::MAX)?.ok_or_else(|| TableError::from(Problem::NoRows).in_file(&reader.name))
    }
}

/// Reads a table in chunks. For text, JSON Lines and Parquet in time order, memory does not grow with the input.
pub struct Reader {
    name: String,
    source: Box<dyn Source>,
    live: bool,
    json_lines: bool,
    range: RowRange,
    period: Option<Period>,
    converter: Converter,
    decimator: Option<Decimator>,
    record: Record,
    row: Row,
    /// What came of reading past the last chunk.
    ahead: Option<Result<Step, TableError>>,
    /// The data rows passed so far, and those of them that the range and the period chose.
    rows: usize,
    chosen: usize,
    /// What the next chunk is to tell.
    notes: Vec<String>,
}

impl Reader {
    /// Opens a file in the format that its name gives: `.xlsx`, `.parquet`, `.npy`, `.npz`, `.mat`, `.jsonl`, or else
    /// delimited text. The last two are decompressed if `.gz` follows.
    ///
    /// # Errors
    /// The file cannot be read, is not a table, or lacks the columns that `options` choose.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Reader, TableError> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let open = || {
            let (opened, again, json_lines) = formats::open(path, options)?;
            Ok(Reader { json_lines, ..Reader::new(opened, again, false, &name, options)? })
        };
        open().map_err(|error: TableError| error.in_file(&name))
    }

    /// Reads delimited text or JSON Lines as it is written, waiting here for its first data row and no more. Errors
    /// call it `source`.
    ///
    /// A line that cannot be read comes back as a row of missing values, with a note that names it. There is no looking
    /// ahead for numbers, so `Columns::Sensors` keeps the columns that start with text.
    ///
    /// # Errors
    /// The stream cannot be read, is empty, or lacks the columns that `options` choose.
    pub fn live(input: impl Read + 'static, source: &str, options: &ReadOptions) -> Result<Reader, TableError> {
        let open = || {
            let (opened, json_lines) = formats::live(Box::new(input), options)?;
            Ok(Reader { json_lines, ..Reader::new(opened, None, true, source, options)? })
        };
        open().map_err(|error: TableError| error.in_file(source))
    }

    /// `again` opens the same table a second time, which a pipe does not allow.
    fn new<'a>(
        opened: Opened,
        again: Option<Opener<'a>>,
        live: bool,
        name: &str,
        options: &'a ReadOptions,
    ) -> Result<Reader, TableError> {
        let (Opened { mut head, source }, again) = long::widen(opened, again, live, options)?;
        let mut notes = std::mem::take(&mut head.notes);
        let plan = Plan::new(&head, options, &mut notes, |text| {
            match &again {
                // A number anywhere shows a sensor that was off at first.
                Some(again) if !text.is_empty() => again()?.scan(|record| {
                    text.retain(|&at| record.get(at).number(Decimal::Point).is_none());
                    !text.is_empty()
                }),
                _ => text.retain(|_| !live),
            }
            Ok(())
        })?;
        let sensors = plan.names.len();
        Ok(Reader {
            name: name.to_owned(),
            source,
            live,
            json_lines: false,
            range: options.rows.unwrap_or(RowRange::ALL),
            period: Period::new(options, &plan.time, again.as_ref())?,
            converter: Converter::new(plan, head.points_in_doubt),
            decimator: options.decimate.filter(|&by| by != 1).map(|by| Decimator::new(by, sensors)).transpose()?,
            record: Record::default(),
            row: Row::default(),
            ahead: None,
            rows: 0,
            chosen: 0,
            notes,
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

    /// Whether the input is JSON Lines.
    pub fn is_json_lines(&self) -> bool {
        self.json_lines
    }

    /// The next rows, at least one and otherwise at most `max_rows`, or `None` at the end.
    ///
    /// A live reader waits for one row, and adds those that have already arrived. Each note comes with one chunk only.
    ///
    /// # Errors
    /// The input cannot be read, lacks the chosen rows, or is a file with a bad line.
    pub fn next_chunk(&mut self, max_rows: usize) -> Result<Option<Table>, TableError> {
        self.read_chunk(max_rows.max(1)).map_err(|error| error.in_file(&self.name))
    }

    fn read_chunk(&mut self, max_rows: usize) -> Result<Option<Table>, TableError> {
        let mut table = self.converter.table();
        while table.rows() < max_rows
            && self.ahead.take().unwrap_or_else(|| self.next_row(!self.live || table.rows() == 0))? == Step::Row
        {
            self.row.append_to(&mut table);
        }
        // A file is read up to the row after the chunk, so that the last chunk can tell of a footer.
        if table.rows() == max_rows && !self.live {
            self.ahead = Some(self.next_row(true));
        }
        table.notes = std::mem::take(&mut self.notes);
        Ok((table.rows() > 0).then_some(table))
    }

    /// Reads on until `self.row` is the next row to hand out.
    fn next_row(&mut self, wait: bool) -> Result<Step, TableError> {
        while self.range.last() != Some(self.rows) {
            match self.source.next(&mut self.record, &mut self.notes, wait)? {
                Step::Row => self.rows += 1,
                Step::Pending => return Ok(Step::Pending),
                Step::End => break,
            }
            if self.rows >= self.range.first() && self.convert()? {
                self.chosen += 1;
                if self.decimator.as_mut().is_none_or(|decimator| decimator.filter(&mut self.row)) {
                    return Ok(Step::Row);
                }
            }
        }
        self.check_end()?;
        Ok(Step::End)
    }

    /// Makes the record a row, or returns false if it lies outside the period.
    fn convert(&mut self) -> Result<bool, TableError> {
        let flaw = self.record.flaw.take();
        let (record, row) = (&self.record, &mut self.row);
        row.number = self.rows;
        let mut convert = || {
            let within = self.period.as_mut().map_or(Ok(true), |period| period.holds(record))?;
            if within {
                self.converter.convert(record, row, &mut self.notes)?;
            }
            Ok(within)
        };
        match flaw.map_or_else(&mut convert, Err) {
            Ok(within) => Ok(within),
            Err(problem) if self.live => {
                self.row.make_missing(self.converter.plan.names.len());
                self.notes.push(format!("{} is read as missing values: {problem}", record.place));
                Ok(self.period.as_ref().is_none_or(Period::is_under_way))
            }
            Err(problem) => Err(problem.at_place(record.place)),
        }
    }

    /// Refuses an input that ended without the rows that were asked for.
    fn check_end(&self) -> Result<(), Problem> {
        let wanted = self.range.last().unwrap_or(self.range.first());
        match (self.rows, &self.period, &self.decimator) {
            (0, ..) if self.live => Ok(()),
            (0, ..) => Err(Problem::NoRows),
            (rows, ..) if rows < wanted => Err(Problem::TooFewRows { wanted, rows }),
            (_, Some(period), _) if self.chosen == 0 => Err(period.empty()),
            (.., Some(decimator)) => decimator.check_end(),
            _ => Ok(()),
        }
    }
}
