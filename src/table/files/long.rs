//! Long tables, which have a line for each time and tag, read as if they had a column for each tag.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};

use super::keys::Keys;
use super::quality::Quality;
use super::record::Record;
use super::source::{Head, Opener, Sample};
use super::structure::LongColumns;
use super::words::Words;
use super::{Columns, MAX_COLUMNS, ReadOptions};
use crate::table::names::{key, quote};
use crate::table::{Problem, TableError};

/// The values of each tag from which it is judged as a column would be.
const SAMPLE_VALUES: usize = 40;
/// The tags that a model lacks and that get a note in a live stream.
const NOTED_TAGS: usize = 5;

/// The tags of a long table, in the order in which they first occur.
#[derive(Clone)]
pub struct Tags {
    pub columns: LongColumns,
    pub quality: Option<Quality>,
    names: Vec<String>,
    /// Each tag's index in `names`, as written and in the form in which names are compared.
    indices: HashMap<String, usize>,
    /// The index of the last record's tag. The next is most often the same or the one after.
    last: usize,
    /// Where each tag's values go: a sensor's index, or the one after the last for the label.
    targets: Vec<Option<usize>>,
    /// The notes so far on tags that the model lacks.
    unknown_noted: usize,
}

/// A long table as the columns of a wide one: the time, the stream if there is one, and then the tags.
pub struct Widened {
    pub head: Head,
    pub words: Vec<Option<Words>>,
    /// The columns before the first tag's.
    pub key_columns: usize,
}

/// What a file has under one tag.
#[derive(Default)]
struct TagValues {
    /// Its first values.
    sample: Vec<String>,
    words: Words,
}

impl Tags {
    pub fn new(head: &Head, columns: LongColumns) -> Tags {
        let quality = columns.quality.map(|at| Quality::new(at, &head.columns[at].name, std::iter::empty()));
        Tags {
            columns,
            quality,
            names: Vec::new(),
            indices: HashMap::new(),
            last: 0,
            targets: Vec::new(),
            unknown_noted: 0,
        }
    }

    /// Reads a file through for its tags. Those of a live stream are the model's sensors.
    pub fn widen(
        &mut self,
        head: &Head,
        keys: &Keys,
        open: Option<&Opener>,
        options: &ReadOptions,
    ) -> Result<Widened, TableError> {
        let mut values = Vec::new();
        match open {
            Some(open) => values = self.scan_file(open)?,
            None => self.take_from_model(head, options)?,
        }
        let mut header = vec!["time".to_owned()];
        header.extend(keys.stream.map(|at| head.columns[at].name.clone()));
        let key_columns = header.len();
        header.extend_from_slice(&self.names);

        let sample_rows = values.iter().map(|tag| tag.sample.len()).max().unwrap_or(0);
        let mut rows = vec![vec![String::new(); header.len()]; sample_rows];
        let mut words = if open.is_some() { vec![None; key_columns] } else { Vec::new() };
        for (index, tag) in values.into_iter().enumerate() {
            for (row, cell) in rows.iter_mut().zip(tag.sample) {
                row[key_columns + index] = cell;
            }
            words.push(Some(tag.words));
        }
        let mark = options.decimal.or(head.columns[self.columns.value].mark);
        let widened = Head {
            open_ended: true,
            new_columns: (key_columns..header.len()).collect(),
            ..Head::new(Sample { header: &header, has_header: true, rows, mark })
        };
        Ok(Widened { head: widened, words, key_columns })
    }

    /// Takes for the tags the model's sensors, and the label unless that is a column.
    fn take_from_model(&mut self, head: &Head, options: &ReadOptions) -> Result<(), Problem> {
        let Columns::Named(sensors) = &options.columns else {
            return Err(Problem::LongLive(head.columns[self.columns.tag[0]].name.clone()));
        };
        let is_tag = |label: &&String| head.columns.iter().all(|column| key(&column.name) != key(label));
        for name in sensors.iter().chain(options.label.iter().filter(is_tag)) {
            self.add(name)?;
        }
        Ok(())
    }

    /// Adds every tag of a file, and gives what each holds.
    fn scan_file(&mut self, open: &Opener) -> Result<Vec<TagValues>, TableError> {
        let mut values = Vec::new();
        let mut outcome = Ok(());
        let width = self.columns.all().max().unwrap_or(0) + 1;
        open()?.scan(width, |record| {
            outcome = self.scan_record(record, &mut values);
            if outcome.is_ok() { Continue(()) } else { Break(()) }
        });
        outcome?;
        Ok(values)
    }

    fn scan_record(&mut self, record: &Record, values: &mut Vec<TagValues>) -> Result<(), Problem> {
        let tag = self.tag(record);
        let index = match self.index_of(&tag) {
            Some(index) => index,
            None if tag.is_empty() => return Ok(()),
            None => self.add(&tag)?,
        };
        values.resize_with(self.names.len(), TagValues::default);
        if let Some(quality) = &mut self.quality {
            quality.learn(record.get(quality.column));
        }
        let cell = record.get(self.columns.value);
        let TagValues { sample, words } = &mut values[index];
        if sample.len() < SAMPLE_VALUES {
            sample.push(cell.text().into_owned());
        }
        if !words.has_number() {
            words.add(cell);
        }
        Ok(())
    }

    /// A record's tag. Those of several columns are joined by points.
    fn tag<'a>(&self, record: &'a Record) -> Cow<'a, str> {
        match self.columns.tag[..] {
            [only] => record.get(only).text(),
            _ => self.columns.tag.iter().map(|&at| record.get(at).text()).collect::<Vec<_>>().join(".").into(),
        }
    }

    /// The index of a tag that is known. The likeliest ones are tried before a hash is computed.
    fn index_of(&mut self, tag: &str) -> Option<usize> {
        let is_at = |&index: &usize| self.names.get(index).is_some_and(|name| name == tag);
        self.last = match [self.last + 1, self.last, 0].into_iter().find(is_at) {
            Some(index) => index,
            None => *self.indices.get(tag).or_else(|| self.indices.get(&key(tag)))?,
        };
        Some(self.last)
    }

    /// Adds a tag whose values go nowhere yet, and gives its index.
    fn add(&mut self, tag: &str) -> Result<usize, Problem> {
        if self.names.len() == MAX_COLUMNS {
            return Err(Problem::TooManyColumns(MAX_COLUMNS));
        }
        self.indices.extend([tag.to_owned(), key(tag)].map(|name| (name, self.names.len())));
        self.names.push(tag.to_owned());
        self.targets.push(None);
        Ok(self.names.len() - 1)
    }

    /// Sends the values of the tag at `index` to the sensor with the index `target`.
    pub fn route(&mut self, index: usize, target: usize) {
        self.targets[index] = Some(target);
    }

    /// Where the record's value goes, if anywhere.
    pub fn target(&mut self, record: &Record, notes: &mut Vec<String>) -> Option<usize> {
        let tag = self.tag(record);
        if let Some(index) = self.index_of(&tag) {
            return self.targets[index];
        }
        // Remembering it keeps its note from coming twice.
        if !tag.is_empty() && self.unknown_noted < NOTED_TAGS && self.add(&tag).is_ok() {
            self.unknown_noted += 1;
            notes.push(format!(
                "{}: tag {} is not watched, since the model has no such sensor",
                record.location,
                quote(&tag)
            ));
        }
        None
    }
}
