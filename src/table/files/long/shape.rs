//! Whether a table is long, which column is which, and what its tags are.

use std::collections::{HashMap, HashSet};

use crate::table::files::clock::{self, HOUR, Moment, Order};
use crate::table::files::record::Record;
use crate::table::files::source::{Head, Opener};
use crate::table::files::survey::{self, Role, is_named};
use crate::table::files::value::Kind;
use crate::table::files::{MAX_COLUMNS, ReadOptions};
use crate::table::names::{self, key};
use crate::table::{Problem, TableError};

const TAG_NAMES: &str = "tag tagname tagid name sensor sensorname sensorid variable point pointname metric signal \
                         channel parameter field item";
const VALUE_NAMES: &str = "value val reading measurement wert";
const QUALITY_NAMES: &str = "quality qual opcquality status statuscode qualität qualitaet";

/// Whether these cells head a long table.
pub fn is_header(cells: &[String]) -> bool {
    [TAG_NAMES, VALUE_NAMES].iter().all(|names| cells.iter().any(|cell| is_named(cell, names)))
}

/// The columns of a long table, by position from 0, and its tags.
#[derive(Clone)]
pub struct Shape {
    pub time: Vec<usize>,
    pub stream: Option<usize>,
    pub value: usize,
    pub quality: Option<usize>,
    tag: usize,
    pub tag_name: String,
    /// The names of the columns that are none of these.
    pub unused: Vec<String>,
    /// The names of the wide table's columns before the tags: the time, and perhaps the stream.
    pub keys: Vec<String>,
    /// In the order in which they first occur.
    pub tags: Vec<String>,
    /// Each tag's place in `tags`, as written and in the form in which names are compared.
    places: HashMap<String, usize>,
    /// Whether `tags` is final, so that any other is ignored.
    closed: bool,
    /// Whether the entries of one time are together.
    pub in_time_order: bool,
    order: Order,
}

impl Shape {
    /// The shape of a long table, or `None` for a wide one.
    pub fn find(head: &Head, options: &ReadOptions) -> Result<Option<Shape>, Problem> {
        let all = head.names();
        // A stream column that is not there is reported with the other columns.
        let stream = names::find(&all, options.stream.as_slice()).unwrap_or_default().pop();
        let others = || (0..all.len()).filter(move |&at| Some(at) != stream);
        let named = |names: &str| others().find(|&at| is_named(&all[at], names));
        let with = |role: Role| others().filter(move |&at| head.columns[at].role == role);
        let (time, quality) = (survey::time_columns(&head.columns, others()), named(QUALITY_NAMES));
        let numeric: Vec<usize> = with(Role::Sensor).filter(|&at| Some(at) != quality).collect();
        let found = match (named(TAG_NAMES), named(VALUE_NAMES), &numeric[..]) {
            // Beside the value there may be a tag's number and a code.
            (Some(tag), Some(value), [] | [_] | [_, _] | [_, _, _])
                if head.sample.iter().all(|row| !row[tag].contains('.') || Kind::of(&row[tag]) == Kind::Text) =>
            {
                Some((tag, value))
            }
            (Some(tag), None, &[value]) if is_named(&all[tag], "tag tagname") && !time.is_empty() => Some((tag, value)),
            // Under other names it shows as one column of numbers whose times repeat for different texts.
            (.., &[value]) if !time.is_empty() => {
                let differing = |tag: Option<usize>| {
                    let columns = || time.iter().copied().chain(stream).chain(tag);
                    let rows = head.sample.iter().map(|row| columns().map(|at| &row[at]).collect::<Vec<_>>());
                    rows.collect::<HashSet<_>>().len()
                };
                let times = differing(None);
                let mut texts = with(Role::Text).filter(|&at| Some(at) != quality);
                texts.find(|&tag| 2 * differing(Some(tag)) >= 3 * times.max(1)).map(|tag| (tag, value))
            }
            _ => None,
        };
        let Some((tag, value)) = found else { return Ok(None) };
        if time.is_empty() {
            return Err(Problem::LongTable(all[tag].clone()));
        }
        names::find(&all, options.stream.as_slice())?;
        let is_used = |at: &usize| time.contains(at) || [Some(tag), Some(value), quality].contains(&Some(*at));
        Ok(Some(Shape {
            unused: others().filter(|at| !is_used(at)).map(|at| all[at].clone()).collect(),
            keys: ["time".to_owned()].into_iter().chain(stream.map(|at| all[at].clone())).collect(),
            time,
            stream,
            value,
            quality,
            tag,
            tag_name: all[tag].clone(),
            tags: Vec::new(),
            places: HashMap::new(),
            closed: false,
            in_time_order: false,
            order: Order::DayFirst,
        }))
    }

    /// Reads a file through, for its tags and to see whether it can be streamed.
    pub fn survey(&mut self, again: &Opener) -> Result<(), TableError> {
        // Dates that fit both orders and run on without a gap stay in one month, so either order sorts them.
        self.order = clock::find_order(again()?, &self.time).unwrap_or(Order::DayFirst);
        let (mut last, mut written, mut result) = (None, String::new(), Ok(None));
        self.in_time_order = true;
        again()?.scan(|record| {
            let known = self.tags.len();
            result = self.tag_of(record);
            let time = record.joined(&self.time);
            if self.in_time_order && time != written {
                let now = self.instant(&time);
                // When summer time ends the clock goes back an hour, less one step, and the same tags go on.
                let clock_change = |back| (HOUR / 2..=HOUR).contains(&back) && self.tags.len() == known;
                self.in_time_order =
                    now.is_some_and(|now| last.is_none_or(|last| now >= last || clock_change(last - now)));
                (last, written) = (now, time.into_owned());
            }
            result.is_ok()
        });
        Ok(result.map(drop)?)
    }

    /// Fixes the tags of a live stream, which is taken to be in time order.
    pub fn expect<'a>(&mut self, tags: impl Iterator<Item = &'a String>) -> Result<(), Problem> {
        for tag in tags {
            self.place(tag)?;
        }
        (self.closed, self.in_time_order) = (true, true);
        Ok(())
    }

    /// The place in `tags` of the record's tag, unless it is to be ignored.
    pub fn tag_of(&mut self, record: &Record) -> Result<Option<usize>, Problem> {
        self.place(&record.get(self.tag).text())
    }

    fn place(&mut self, tag: &str) -> Result<Option<usize>, Problem> {
        if let Some(&place) = self.places.get(tag).or_else(|| self.places.get(&key(tag))) {
            return Ok(Some(place));
        }
        if self.closed || tag.is_empty() {
            return Ok(None);
        }
        if self.keys.len() + self.tags.len() == MAX_COLUMNS {
            return Err(Problem::TooManyColumns(MAX_COLUMNS));
        }
        self.places.extend([tag.to_owned(), key(tag)].map(|name| (name, self.tags.len())));
        self.tags.push(tag.to_owned());
        Ok(Some(self.tags.len() - 1))
    }

    pub fn instant(&self, time: &str) -> Option<i128> {
        let parse = |order| Moment::parse(time, order);
        parse(self.order).or_else(|| parse(Order::MonthFirst)).map(Moment::instant)
    }
}
