//! The table itself.

use super::texts::Texts;
use super::time::{OrderVote, TimeParser};
use super::timeline::{Entry, Origin, Readings};
use super::{Problem, Recipe, TableError, Time, names};

/// The name of a table's file. Tables with equal contents are equal wherever they came from.
#[derive(Clone, Debug)]
pub(crate) struct SourceName(pub Option<String>);

impl PartialEq for SourceName {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Rows of sensor readings under column names. A value that is NaN or infinite is missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Vec<String>,
    values: Vec<f64>,
    /// The number of rows.
    rows: usize,
    /// The first row's number in its file.
    first_row: usize,
    /// Each row's number in its file, unless they run on from the first.
    numbers: Option<Vec<usize>>,
    times: Option<Times>,
    pub(super) labels: Option<Vec<bool>>,
    streams: Option<Texts>,
    pub(crate) notes: Vec<String>,
    /// The name of its file.
    pub(crate) source: SourceName,
    /// Present once the rows have been through a timeline.
    pub(crate) recipe: Option<Recipe>,
}

/// The time of each row.
#[derive(Clone, Debug, Default, PartialEq)]
struct Times {
    /// `None` where the text is no time.
    parsed: Vec<Option<Time>>,
    written: Texts,
    /// Whether each row follows a gap; empty until a timeline has looked.
    gaps: Vec<bool>,
}

/// What the rows of a table have besides their readings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    pub times: bool,
    pub labels: bool,
    pub streams: bool,
}

impl Table {
    /// Makes a table from row-major `values`.
    ///
    /// # Errors
    /// There are no names, two differ only in case or padding, or the values do not fill whole rows.
    pub fn new(names: Vec<String>, values: Vec<f64>) -> Result<Table, TableError> {
        if names.is_empty() || !values.len().is_multiple_of(names.len()) {
            return Err(Problem::Shape { values: values.len(), columns: names.len() }.into());
        }
        names::check_distinct(&names)?;
        Ok(Table { rows: values.len() / names.len(), values, ..Table::empty(names, Extras::default()) })
    }

    /// A table with no rows yet.
    pub(crate) fn empty(names: Vec<String>, extras: Extras) -> Table {
        Table {
            names,
            values: Vec::new(),
            rows: 0,
            first_row: 1,
            numbers: None,
            times: extras.times.then(Times::default),
            labels: extras.labels.then(Vec::new),
            streams: extras.streams.then(Texts::default),
            notes: Vec::new(),
            source: SourceName(None),
            recipe: None,
        }
    }

    /// Gives each row a time as a file would have it. A text that is no time is only passed on.
    ///
    /// # Errors
    /// There is not one for each row.
    pub fn with_times(self, times: Vec<String>) -> Result<Table, TableError> {
        let mut parser = TimeParser::new(None);
        let mut vote = OrderVote::default();
        let mut parsed: Vec<Option<Time>> = times.iter().map(|text| parser.parse(text)).collect();
        for &time in parsed.iter().flatten() {
            vote.add(time);
        }
        if let Some(order) = vote.best() {
            for time in &mut parsed {
                *time = time.and_then(|time| time.in_order(order));
            }
        }
        self.with_both_times(parsed, times.iter().collect())
    }

    /// Gives each row a time that is parsed already, or none.
    ///
    /// # Errors
    /// There is not one for each row.
    pub fn with_parsed_times(self, times: Vec<Option<Time>>) -> Result<Table, TableError> {
        let written = times.iter().map(|time| time.map(|time| time.to_string()).unwrap_or_default()).collect();
        self.with_both_times(times, written)
    }

    fn with_both_times(self, parsed: Vec<Option<Time>>, written: Texts) -> Result<Table, TableError> {
        self.check_one_per_row(parsed.len(), "times")?;
        Ok(Table { times: Some(Times { parsed, written, gaps: Vec::new() }), recipe: None, ..self })
    }

    /// Says of each row whether it is faulty.
    ///
    /// # Errors
    /// There is not one label for each row.
    pub fn with_labels(self, labels: Vec<bool>) -> Result<Table, TableError> {
        self.check_one_per_row(labels.len(), "labels")?;
        Ok(Table { labels: Some(labels), ..self })
    }

    /// Names the asset of each row.
    ///
    /// # Errors
    /// There is not one name for each row.
    pub fn with_streams(self, streams: Vec<String>) -> Result<Table, TableError> {
        self.check_one_per_row(streams.len(), "streams")?;
        Ok(Table { streams: Some(streams.iter().collect()), ..self })
    }

    fn check_one_per_row(&self, found: usize, what: &'static str) -> Result<(), Problem> {
        if found == self.rows() { Ok(()) } else { Err(Problem::NotOnePerRow { what, found, rows: self.rows() }) }
    }

    /// The sensors' names, one for each column.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Every value, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values of one row, counted from 0.
    ///
    /// # Panics
    /// `index` is not below [`rows`](Self::rows). The same holds for the other calls that take an index.
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.names.len()..][..self.names.len()]
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number that this table's first row has in its file, whose data rows count from 1.
    pub fn first_row(&self) -> usize {
        self.first_row
    }

    /// The number in its file of the row at `index`. Rows that were sorted or thinned keep their numbers.
    pub fn row_number(&self, index: usize) -> usize {
        self.numbers.as_ref().and_then(|numbers| numbers.get(index).copied()).unwrap_or(self.first_row + index)
    }

    /// The time of the row at `index`, if it has one that could be read.
    pub fn time(&self, index: usize) -> Option<Time> {
        self.times.as_ref()?.parsed[index]
    }

    /// The time of the row at `index` as it was written, if the table has times.
    pub fn time_text(&self, index: usize) -> Option<&str> {
        self.times.as_ref().map(|times| times.written.get(index))
    }

    /// Each row's time as it was written, if the table has times.
    pub fn times(&self) -> Option<&[String]> {
        self.times.as_ref().map(|times| times.written.as_strings())
    }

    /// Whether a gap in time lies between the row at `index` and its stream's row before it. This is known for tables
    /// that were read from a file or judged by a monitor.
    pub fn follows_gap(&self, index: usize) -> bool {
        self.gaps().get(index) == Some(&true)
    }

    /// Whether each row follows a gap. It is empty if that is not known.
    pub(crate) fn gaps(&self) -> &[bool] {
        self.times.as_ref().map_or(&[], |times| &times.gaps)
    }

    /// Whether each row is labelled faulty, if a label column was asked for.
    pub fn labels(&self) -> Option<&[bool]> {
        self.labels.as_deref()
    }

    /// The asset of the row at `index`, if the table has streams.
    pub fn stream(&self, index: usize) -> Option<&str> {
        self.streams.as_ref().map(|streams| streams.get(index))
    }

    /// The asset of each row, if a stream column was asked for. It is empty for a live line that could not be read.
    pub fn streams(&self) -> Option<&[String]> {
        self.streams.as_ref().map(Texts::as_strings)
    }

    /// What the reader left out or assumed, in sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The name of its file, without the folder, if it was read whole from one.
    pub fn source(&self) -> Option<&str> {
        self.source.0.as_deref()
    }

    /// The period, the units and the rest of how the table was read, unless it was made in memory.
    pub fn recipe(&self) -> Option<&Recipe> {
        self.recipe.as_ref()
    }

    /// The columns called `names`, whatever their case or padding, in that order and under that spelling.
    ///
    /// # Errors
    /// `names` is empty, repeats a name, or holds one that this table lacks.
    pub fn select(&self, names: &[String]) -> Result<Table, TableError> {
        self.with_columns(names, &names::find_all_but(&self.names, names, 0)?)
    }

    /// As [`select`](Self::select), for a model's sensors. A few that are gone are missing throughout, with a note.
    pub(crate) fn select_or_missing(&self, names: &[String]) -> Result<Table, TableError> {
        let columns = super::find_most_columns(&self.names, names)?;
        let mut table = self.with_columns(names, &columns)?;
        let gone = names::absent(names, &columns);
        if !gone.is_empty() {
            table.notes.push(names::gone_note(&gone));
        }
        Ok(table)
    }

    /// The `columns` at these positions under new `names`. One that is `None` is missing throughout.
    fn with_columns(&self, names: &[String], columns: &[Option<usize>]) -> Result<Table, TableError> {
        let rows = self.values.chunks_exact(self.names.len());
        let values = rows.flat_map(|row| columns.iter().map(|column| column.map_or(f64::NAN, |at| row[at]))).collect();
        Ok(Table {
            first_row: self.first_row,
            numbers: self.numbers.clone(),
            times: self.times.clone(),
            streams: self.streams.clone(),
            labels: self.labels.clone(),
            notes: self.notes.clone(),
            source: self.source.clone(),
            recipe: self.recipe.clone(),
            ..Table::new(names.to_vec(), values)?
        })
    }

    pub(crate) fn extras(&self) -> Extras {
        Extras { times: self.times.is_some(), labels: self.labels.is_some(), streams: self.streams.is_some() }
    }

    /// The row at `index`, as a timeline takes it.
    pub(crate) fn entry(&self, index: usize) -> Entry<'_> {
        let origin = Origin {
            number: self.row_number(index),
            time: self.time(index),
            text: self.time_text(index).unwrap_or_default(),
            stream: self.stream(index).unwrap_or_default(),
            faulty: self.labels.as_ref().is_some_and(|labels| labels[index]),
        };
        Entry { origin, readings: Readings::Row(self.row(index)) }
    }

    /// Makes room for this many more rows.
    pub(crate) fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows * self.names.len());
        if let Some(times) = &mut self.times {
            times.parsed.reserve(rows);
            times.written.reserve(rows);
            times.gaps.reserve(rows);
        }
    }

    /// Appends a row.
    pub(crate) fn push(&mut self, origin: &Origin, values: &[f64], follows_gap: bool) {
        let index = self.rows;
        self.rows += 1;
        if index == 0 {
            self.first_row = origin.number;
        }
        // The numbers are stored only once they stop counting up by one.
        if self.numbers.is_some() || origin.number != self.first_row + index {
            let numbers = self.numbers.get_or_insert_with(|| (self.first_row..).take(index).collect());
            numbers.push(origin.number);
        }
        self.values.extend_from_slice(values);
        if let Some(times) = &mut self.times {
            times.parsed.push(origin.time);
            times.written.push(origin.text);
            times.gaps.push(follows_gap);
        }
        if let Some(labels) = &mut self.labels {
            labels.push(origin.faulty);
        }
        if let Some(streams) = &mut self.streams {
            streams.push(origin.stream);
        }
    }

    /// The rows at `indices`, without the notes.
    #[cfg(any(feature = "files", feature = "report"))]
    pub(crate) fn subset(&self, indices: impl Iterator<Item = usize>) -> Table {
        let mut subset = Table {
            recipe: self.recipe.clone(),
            source: self.source.clone(),
            ..Table::empty(self.names.clone(), self.extras())
        };
        for index in indices {
            subset.push(&self.entry(index).origin, self.row(index), self.follows_gap(index));
        }
        subset
    }

    /// Takes out up to `count` rows from the start, with the notes.
    #[cfg(feature = "files")]
    pub(super) fn take_first(&mut self, count: usize) -> Table {
        let mut rest = self.subset(count..self.rows());
        // Rows that are left over show a file with more chunks like this one to come.
        if rest.rows() > 0 {
            rest.reserve(count + 1);
        }
        let mut first = std::mem::replace(self, rest);
        first.truncate(count.min(first.rows()));
        first
    }

    /// Keeps the first `count` rows.
    #[cfg(feature = "files")]
    fn truncate(&mut self, count: usize) {
        self.rows = count;
        self.values.truncate(count * self.names.len());
        if let Some(numbers) = &mut self.numbers {
            numbers.truncate(count);
        }
        if let Some(labels) = &mut self.labels {
            labels.truncate(count);
        }
        if let Some(streams) = &mut self.streams {
            streams.truncate(count);
        }
        if let Some(times) = &mut self.times {
            times.parsed.truncate(count);
            times.written.truncate(count);
            times.gaps.truncate(count);
        }
    }
}
