//! One record to its entries: a row, or single readings with their times.

use super::ReadOptions;
use super::cells::{CellContext, CellReader};
use super::mixing::Mixing;
use super::plan::{Labels, Layout, Plan};
use super::quality::Quality;
use super::record::Record;
use super::source::Head;
use super::value;
use crate::table::names::quote;
use crate::table::time::TimeParser;
use crate::table::timeline::{Entry, Origin, Readings, Selection};
use crate::table::{DateOrder, Problem};

/// What takes the entries.
pub trait Sink: FnMut(&Entry) -> Result<(), Problem> {}

impl<F: FnMut(&Entry) -> Result<(), Problem>> Sink for F {}

/// Converts records by a plan.
pub struct Converter {
    pub plan: Plan,
    pub context: CellContext,
    /// One for each sensor, since each may have times of its own.
    parsers: Vec<TimeParser>,
    /// `None` if the rows are chosen after they are gathered.
    pub selection: Option<Selection>,
    pub mixing: Mixing,
    /// The number of the last row.
    pub rows: usize,
    /// The last time of a live long table, as it was written.
    last_time: String,
    /// Memory for a row.
    values: Vec<f64>,
    /// The records since the last that held a reading.
    pub records_without_reading: u64,
}

impl Converter {
    pub fn new(head: &Head, plan: Plan, dates: Option<DateOrder>, options: &ReadOptions) -> Result<Converter, Problem> {
        let selection = options.selection()?;
        if plan.keys.time.is_empty() && (selection.goes_by_time() || options.every.is_some()) {
            return Err(Problem::NoTimes);
        }
        Ok(Converter {
            context: CellContext::new(head, &options.like),
            parsers: vec![TimeParser::new(dates); plan.readers.len()],
            selection: plan.is_wide().then_some(selection),
            mixing: Mixing::default(),
            rows: 0,
            last_time: String::new(),
            values: Vec::new(),
            records_without_reading: 0,
            plan,
        })
    }

    /// Counts a record of a live stream. In a long table, a row is the entries of one time.
    pub fn count_live(&mut self, record: &Record) {
        if !self.plan.is_wide() {
            let time = record.joined(&self.plan.keys.time);
            if time == self.last_time || record.flaw.is_some() {
                return;
            }
            (*time).clone_into(&mut self.last_time);
        }
        self.rows += 1;
    }

    /// Gives the entries of the record that was counted last to `sink`, if it is chosen.
    pub fn convert(&mut self, record: &Record, notes: &mut Vec<String>, sink: &mut impl Sink) -> Result<(), Problem> {
        let Plan { header, keys, labels, readers, layout } = &mut self.plan;
        let text = record.joined(&keys.time);
        let time = if text.is_empty() { None } else { self.parsers[0].parse(&text) };
        if let Some(selection) = &mut self.selection
            && !selection.holds(self.rows, time, &text)?
        {
            return Ok(());
        }
        let stream = record.joined(keys.stream.as_slice());
        let faulty = match labels {
            Labels::Column(at) => label(record, *at, &header[*at])?,
            Labels::Guessed(columns) => columns.iter().any(|&at| value::label(&record.get(at).text()) == Some(true)),
            Labels::None | Labels::Tag => false,
        };
        let origin = Origin { number: self.rows, time, text: &text, stream: &stream, faulty };
        let mut cells = Cells { record, context: &mut self.context, notes };
        let mut first_sensor_read = None;
        match layout {
            Layout::Wide(columns) => {
                self.values.clear();
                for (reader, column) in readers.iter_mut().zip(columns) {
                    self.values.push(cells.reading(reader, column.value, &mut column.quality)?);
                }
                first_sensor_read = self.values.iter().position(|value| value.is_finite());
                sink(&Entry { origin, readings: Readings::Row(&self.values) })?;
            }
            Layout::OwnTimes(columns) => {
                for (sensor, column) in columns.iter_mut().enumerate() {
                    let text = record.get(column.time).text();
                    if text.is_empty() || column.value >= record.len() {
                        continue;
                    }
                    let origin = Origin { time: self.parsers[sensor].parse(&text), text: &text, ..origin };
                    let value = cells.reading(&mut readers[sensor], column.value, &mut column.quality)?;
                    first_sensor_read = first_sensor_read.or(value.is_finite().then_some(sensor));
                    sink(&Entry { origin, readings: Readings::One { sensor, value } })?;
                }
            }
            Layout::Long(tags) => {
                if let Some(sensor) = tags.target(record, cells.notes) {
                    let at = tags.columns.value;
                    let value = match readers.get_mut(sensor) {
                        Some(reader) => cells.reading(reader, at, &mut tags.quality)?,
                        // The tag after the sensors is the label.
                        None if cells.is_bad(&mut tags.quality) => f64::NAN,
                        None => label(record, at, &header[at])?.into(),
                    };
                    first_sensor_read = value.is_finite().then_some(sensor);
                    sink(&Entry { origin, readings: Readings::One { sensor, value } })?;
                }
            }
        }
        let Some(sensor) = first_sensor_read else {
            self.records_without_reading += 1;
            return Ok(());
        };
        self.records_without_reading = 0;
        time.map_or(Ok(()), |time| self.mixing.check(record, sensor, time, header))
    }

    /// Whether the row that was counted last is chosen, though it could not be read.
    pub fn wants_unread_row(&mut self) -> Result<bool, Problem> {
        match &mut self.selection {
            Some(selection) => selection.holds(self.rows, None, ""),
            None => Ok(true),
        }
    }

    /// Gives `sink` a row of missing values in place of the one that was counted last.
    pub fn send_missing_row(&mut self, sink: &mut impl Sink) -> Result<(), Problem> {
        self.values.clear();
        self.values.resize(self.plan.readers.len(), f64::NAN);
        let origin = Origin { number: self.rows, ..Origin::default() };
        sink(&Entry { origin, readings: Readings::Row(&self.values) })
    }
}

/// A record whose cells are being read.
struct Cells<'a> {
    record: &'a Record,
    context: &'a mut CellContext,
    notes: &'a mut Vec<String>,
}

impl Cells<'_> {
    /// The reading in the cell `at`, or NaN if there is none or its `quality` is bad.
    #[inline(always)]
    fn reading(&mut self, reader: &mut CellReader, at: usize, quality: &mut Option<Quality>) -> Result<f64, Problem> {
        if self.is_bad(quality) { Ok(f64::NAN) } else { reader.read(self.record, at, self.context, self.notes) }
    }

    /// Whether there is a column of qualities, and its cell says bad. The first that does gets a note.
    #[inline(always)]
    fn is_bad(&mut self, quality: &mut Option<Quality>) -> bool {
        let Some(quality) = quality else { return false };
        let cell = self.record.get(quality.column);
        let is_bad = quality.is_bad(cell);
        if is_bad && quality.needs_note() {
            let location = self.record.location;
            self.notes.push(format!("{location}: values of a quality such as {} are missing", quote(&cell.text())));
        }
        is_bad
    }
}

/// The label in the cell `at`, whose `column` an error names.
fn label(record: &Record, at: usize, column: &str) -> Result<bool, Problem> {
    let cell = record.get(at).text();
    value::label(&cell).ok_or_else(|| Problem::BadLabel { column: column.to_owned(), cell: cell.into_owned() })
}
