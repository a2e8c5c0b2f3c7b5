//! Takes an input's records one by one, follows its changes of header, and gets past its bad lines.

use std::io::Read;

use super::bad_lines::{BadLines, is_power_of_ten};
use super::converter::{Converter, Sink};
use super::keys::Keys;
use super::mixing::Mixing;
use super::plan::Plan;
use super::record::Record;
use super::source::{Head, Opened, Source, Step, Wait};
use super::{Columns, ReadOptions, formats};
use crate::table::timeline::{Entry, Selection};
use crate::table::{Batch, DateOrder, Problem, TableError};

/// The lines in a row without a reading after which a live stream gets a note, and again at each power of ten.
const SILENT_LINES: u64 = 10;
/// The same for a long table, in which the tags that the model does not watch may be many.
const SILENT_LINES_OF_LONG_TABLE: u64 = 1000;

/// Decodes CSV or JSON as it arrives, into batches for [`Monitor::judge`](crate::Monitor::judge).
///
/// It remembers nothing but the input's columns. All that a stream's rows depend on is in the monitor and its
/// checkpoints, so one decoder may serve an endless pipe, or each message may have its own.
///
/// ```
/// use foreshock::table::{Decoder, ReadOptions};
///
/// let message = r#"{"fields": {"Flow": 0.25, "Pressure": 2704.4}, "timestamp": 1792843200}"#;
/// let mut decoder = Decoder::new(message.as_bytes(), "the request", &ReadOptions::default())?;
/// assert_eq!(decoder.names(), ["Flow", "Pressure"]);
/// assert_eq!(decoder.next_batch(1000)?.map(|batch| batch.len()), Some(1));
/// # Ok::<(), foreshock::table::TableError>(())
/// ```
pub struct Decoder {
    /// What errors call the input.
    name: String,
    source: Box<dyn Source>,
    record: Record,
    pub(super) converter: Converter,
    /// For a live input, the options by which a changed header is read.
    live: Option<ReadOptions>,
    /// Whether a line that cannot be read is an error, as it is in a file.
    is_strict: bool,
    is_json: bool,
    bad_lines: BadLines,
    /// What the user is still to be told.
    pub(super) notes: Vec<String>,
    /// An error that waits until the entries before it have been taken.
    failure: Option<TableError>,
}

impl Decoder {
    /// Reads up to the first data row of `input`, and no further. Errors call it `name`.
    ///
    /// Give it [`Model::read_options`](crate::Model::read_options). There is no looking ahead for numbers, so
    /// `Columns::Sensors` keeps the columns that start with text.
    ///
    /// # Errors
    /// The input cannot be read, is empty, or lacks the columns that `options` choose.
    pub fn new(input: impl Read + 'static, name: &str, options: &ReadOptions) -> Result<Decoder, TableError> {
        Decoder::of_live_input(Box::new(input), name, options).map_err(|error| error.in_file(name))
    }

    fn of_live_input(input: Box<dyn Read>, name: &str, options: &ReadOptions) -> Result<Decoder, TableError> {
        let mut opened = formats::live(input, options)?;
        let mut notes = std::mem::take(&mut opened.head.notes);
        let keys = Keys::find(&opened.head, options)?;
        let plan = Plan::new(&opened.head, keys, None, options, &mut notes)?;
        let mixing = Mixing::new(&opened.head, &plan, options);
        let mut decoder = Decoder::planned(opened, plan, options.dates.or(options.like.dates), options)?;
        decoder.converter.mixing = mixing;
        decoder.converter.selection = Some(options.selection()?);
        Ok(Decoder { name: name.to_owned(), live: Some(options.clone()), is_strict: false, notes, ..decoder })
    }

    /// A decoder for a file, whose bad lines are errors.
    pub(super) fn planned(
        Opened { head, source }: Opened,
        plan: Plan,
        dates: Option<DateOrder>,
        options: &ReadOptions,
    ) -> Result<Decoder, Problem> {
        Ok(Decoder {
            name: String::new(),
            source,
            record: Record::default(),
            converter: Converter::new(&head, plan, dates, options)?,
            live: None,
            is_strict: true,
            is_json: head.is_json,
            bad_lines: BadLines::default(),
            notes: Vec::new(),
            failure: None,
        })
    }

    /// Makes a line that cannot be read an error, for a message whose sender can be told.
    pub fn strict(self) -> Decoder {
        Decoder { is_strict: true, ..self }
    }

    /// The sensors' names, in the order of every batch.
    pub fn names(&self) -> Vec<String> {
        self.converter.plan.names()
    }

    /// Whether the input has times.
    pub fn has_time(&self) -> bool {
        self.converter.plan.extras().times
    }

    /// Whether a column names each row's asset.
    pub fn has_streams(&self) -> bool {
        self.converter.plan.extras().streams
    }

    /// Whether the input is JSON.
    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub(super) fn is_live(&self) -> bool {
        self.live.is_some()
    }

    /// Waits for one line, and adds those that have already arrived, up to about `most`. Gives `None` at the end.
    ///
    /// A line that cannot be read becomes a row of missing values. Notes name the first few of each kind, and
    /// count the rest. A batch may have notes and nothing else.
    ///
    /// # Errors
    /// The input cannot be read, has lost its sensors, or mixes assets. Every good line before that is given first.
    pub fn next_batch(&mut self, most: usize) -> Result<Option<Batch>, TableError> {
        let mut batch = Batch::new(self.converter.plan.readers.len());
        let mut step = Step::Row;
        while step == Step::Row && self.failure.is_none() && batch.len() < most.max(1) {
            let wait = if batch.is_empty() && self.notes.is_empty() { Wait::Yes } else { Wait::No };
            let mut keep = |entry: &Entry| {
                batch.push(entry);
                Ok(())
            };
            match self.step(wait, &mut keep) {
                Ok(next) => step = next,
                Err(error) => self.failure = Some(error.in_file(&self.name)),
            }
        }
        batch.extras = self.converter.plan.extras();
        batch.notes = std::mem::take(&mut self.notes);
        if batch.is_empty() && batch.notes.is_empty() {
            self.failure.take().map_or(Ok(None), Err)
        } else {
            Ok(Some(batch))
        }
    }

    /// Reads one record, and gives its entries to `sink`.
    pub(super) fn step(&mut self, wait: Wait, sink: &mut impl Sink) -> Result<Step, TableError> {
        // The last row of a long table may have entries still to come.
        let is_past_chosen_rows =
            self.converter.plan.is_wide() && self.converter.selection.as_ref().is_some_and(Selection::is_over);
        let step =
            if is_past_chosen_rows { Step::End } else { self.source.next(&mut self.record, &mut self.notes, wait)? };
        match step {
            Step::Row => self.take_record(sink)?,
            Step::End => self.check_end()?,
            Step::Pending => {}
        }
        Ok(step)
    }

    /// Refuses an input that has ended without the rows that were wanted of it.
    fn check_end(&self) -> Result<(), Problem> {
        if self.converter.rows == 0 && self.live.is_none() {
            return Err(Problem::NoRows);
        }
        self.converter.selection.as_ref().map_or(Ok(()), Selection::check_end)
    }

    /// Gives the entries of the record that has just been read to `sink`.
    fn take_record(&mut self, sink: &mut impl Sink) -> Result<(), TableError> {
        let location = self.record.location;
        if self.live.is_some() {
            if let Some(head) = self.source.new_head() {
                self.plan_anew(&head).map_err(|error| error.at_location(location))?;
            }
            self.converter.count_live(&self.record);
        } else {
            self.converter.rows += 1;
        }
        let converted = match self.record.flaw.take() {
            Some(flaw) => Err(flaw),
            None => self.converter.convert(&self.record, &mut self.notes, sink),
        };
        match converted {
            Ok(()) => self.note_silence(),
            Err(problem) if problem.spoils_one_line() => self.pass_bad_line(problem, sink)?,
            Err(problem) => return Err(problem.at_location(location)),
        }
        Ok(())
    }

    /// Plans anew for the columns that a live input now has.
    fn plan_anew(&mut self, head: &Head) -> Result<(), TableError> {
        let Some(options) = &self.live else { return Ok(()) };
        let options = ReadOptions { columns: Columns::Named(self.names()), ..options.clone() };
        let plan = Plan::new(head, Keys::find(head, &options)?, None, &options, &mut self.notes)?;
        self.converter.mixing = Mixing::new(head, &plan, &options);
        self.converter.plan = plan;
        if head.has_new_separator {
            self.converter.context.forget_decimal_mark(head);
        }
        Ok(())
    }

    /// Goes on after a bad line of a live input, or one of a file that is not chosen anyway.
    fn pass_bad_line(&mut self, problem: Problem, sink: &mut impl Sink) -> Result<(), TableError> {
        let location = self.record.location;
        let converter = &mut self.converter;
        if self.is_strict {
            let is_before_chosen_rows =
                converter.selection.as_ref().is_some_and(|selection| selection.starts_after(converter.rows));
            return if is_before_chosen_rows { Ok(()) } else { Err(problem.at_location(location)) };
        }
        let is_row = converter.plan.is_wide();
        if is_row && !converter.wants_unread_row()? {
            return Ok(());
        }
        if let Some(reason) = self.bad_lines.count(&problem) {
            let outcome = if is_row { "read as missing values" } else { "skipped" };
            self.notes.push(format!("{location} is {outcome}: {reason}"));
        }
        if is_row {
            converter.send_missing_row(sink)?;
        }
        Ok(())
    }

    /// Tells of a live stream whose lines have stopped holding readings.
    fn note_silence(&mut self) {
        let lines = self.converter.records_without_reading;
        let least = if self.converter.plan.is_wide() { SILENT_LINES } else { SILENT_LINES_OF_LONG_TABLE };
        if self.live.is_some() && lines >= least && is_power_of_ten(lines) {
            self.notes.push(format!(
                "{}: the last {lines} lines held no reading of the model's sensors, so nothing is being watched; \
                 check the feed and its names",
                self.record.location
            ));
        }
    }
}
