//! JSON Lines: a flat object on each line, whose keys are the columns.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::text::{Line, Lines};
use crate::table::error::Place;
use crate::table::files::record::{Cell, Record};
use crate::table::files::source::{Opened, Opener, SAMPLE_ROWS, Source, Step};
use crate::table::files::{Columns, MAX_COLUMNS, ReadOptions};
use crate::table::names::{key, list};
use crate::table::{Problem, TableError};

/// Opens a file, after reading it through for its keys.
pub fn opener<'a>(path: &'a Path, options: &'a ReadOptions) -> Result<Opener<'a>, TableError> {
    if !path.is_file() {
        return Ok(Box::new(|| open(Lines::open(path)?, options)));
    }
    let (mut lines, mut line, mut keys) = (unquoted(Lines::open(path)?), Line::default(), Keys::default());
    while lines.read(&mut line)? {
        keys.learn(&line)?;
    }
    Ok(Box::new(move || rows(unquoted(Lines::open(path)?), keys.clone(), options)))
}

/// Opens what can be read only once. The keys are those of a pipe's first lines, or a live stream's first object.
pub fn open(lines: Lines, options: &ReadOptions) -> Result<Opened, TableError> {
    let (mut lines, mut line, mut keys) = (unquoted(lines), Line::default(), Keys::default());
    let mut taken = Vec::new();
    while taken.len() < SAMPLE_ROWS && (!lines.live || keys.names.is_empty()) && lines.read(&mut line)? {
        keys.learn(&line)?;
        taken.push(std::mem::take(&mut line));
    }
    lines.unread.extend(taken);
    // A model's sensor may be absent at first. If all of them are, the stream is not the model's.
    let mut absent = Vec::new();
    if let Columns::Named(names) = &options.columns
        && names.iter().any(|name| keys.place(name).is_some())
    {
        absent.extend(names.iter().filter(|name| keys.place(name).is_none()).cloned());
    }
    absent.iter().for_each(|name| keys.add(name.clone()));
    let mut opened = rows(lines, keys, options)?;
    opened.head.notes.extend((!absent.is_empty()).then(|| format!("missing from the first line: {}", list(&absent))));
    Ok(opened)
}

fn unquoted(mut lines: Lines) -> Lines {
    lines.has_quoted_cells = false;
    lines
}

fn rows(lines: Lines, keys: Keys, options: &ReadOptions) -> Result<Opened, TableError> {
    let (header, live) = (keys.names.clone(), lines.live);
    let mut rows = Rows { lines, line: Line::default(), keys, cells: vec![Value::Null; header.len()] };
    if header.is_empty() {
        let mut record = Record::default();
        rows.next(&mut record, &mut Vec::new(), true)?;
        return Err(record.flaw.map_or(Problem::NoRows.into(), |flaw| flaw.at_place(record.place)));
    }
    Opened::sampled(&header, rows, live, options.decimal)
}

/// The keys, in the order in which they first occur.
#[derive(Clone, Default)]
struct Keys {
    names: Vec<String>,
    exact: HashMap<String, usize>,
    /// By the form in which names are compared.
    alike: HashMap<String, usize>,
}

impl Keys {
    fn place(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.alike.get(&key(name))).copied()
    }

    fn add(&mut self, name: String) {
        self.exact.insert(name.clone(), self.names.len());
        self.alike.entry(key(&name)).or_insert(self.names.len());
        self.names.push(name);
    }

    /// Adds the line's new keys. A bad line is reported when the rows are read.
    fn learn(&mut self, line: &Line) -> Result<(), TableError> {
        let known = self.names.len();
        _ = entries(&line.text, |name, _| {
            // Keys that differ only in case are two columns if one object has both, as with `t` and `T`.
            if !self.exact.contains_key(&name) && self.place(&name).is_none_or(|place| place >= known) {
                self.add(name);
            }
        })
        .inspect_err(|_| self.forget_from(known));
        if self.names.len() > MAX_COLUMNS { Err(Problem::TooManyColumns(MAX_COLUMNS).at(line.number)) } else { Ok(()) }
    }

    fn forget_from(&mut self, known: usize) {
        self.names.truncate(known);
        self.exact.retain(|_, place| *place < known);
        self.alike.retain(|_, place| *place < known);
    }
}

struct Rows {
    lines: Lines,
    line: Line,
    keys: Keys,
    cells: Vec<Value>,
}

impl Source for Rows {
    fn next(&mut self, record: &mut Record, _: &mut Vec<String>, wait: bool) -> Result<Step, TableError> {
        while wait || self.lines.has_line() {
            if !self.lines.read(&mut self.line)? {
                return Ok(Step::End);
            }
            if self.line.flaw.is_none() && self.line.text.trim().is_empty() {
                continue;
            }
            let read = entries(&self.line.text, |name, value| {
                if let Some(place) = self.keys.place(&name) {
                    self.cells[place] = value;
                }
            });
            record.start(Place::Line(self.line.number));
            record.flaw = self.line.flaw.take().or(read.err());
            self.cells.iter_mut().for_each(|value| push(record, value.take()));
            return Ok(Step::Row);
        }
        Ok(Step::Pending)
    }
}

fn push(record: &mut Record, value: Value) {
    match value {
        Value::Null => record.push(Cell::EMPTY),
        Value::Bool(value) => record.push_bool(value),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => record.push_integer(whole),
            None => record.push(Cell::Number(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(text) => record.push(Cell::Text(text.trim())),
        nested => record.push_written(nested),
    }
}

/// Gives `visit` the entries of the object in `text` in their written order, which a `Value` would lose.
fn entries(text: &str, visit: impl FnMut(String, Value)) -> Result<(), Problem> {
    struct Entries<F>(F);

    impl<'de, F: FnMut(String, Value)> Visitor<'de> for Entries<F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
            while let Some((name, value)) = map.next_entry()? {
                self.0(name, value);
            }
            Ok(())
        }
    }

    // Python writes these for a missing value, although JSON has no such words.
    let words = [": NaN", ":NaN", ": Infinity", ":Infinity", ": -Infinity", ":-Infinity"];
    let mended = (text.contains("NaN") || text.contains("Infinity"))
        .then(|| words.iter().fold(text.to_owned(), |text, word| text.replace(&format!("\"{word}"), "\":null")));
    let mut parser = serde_json::Deserializer::from_str(mended.as_deref().unwrap_or(text));
    let read = parser.deserialize_map(Entries(visit)).and_then(|()| parser.end());
    read.map_err(|error| Problem::BadJson(error.column().max(1)))
}
