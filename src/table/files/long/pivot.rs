//! Gathers the entries of a long table into rows.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::shape::Shape;
use crate::table::error::Place;
use crate::table::files::clock::HOUR;
use crate::table::files::record::{Cell, Record};
use crate::table::files::source::{Source, Step};
use crate::table::files::value;
use crate::table::names::quote;
use crate::table::{Problem, TableError};

/// The entries of one time and stream.
#[derive(Default)]
struct Gathered {
    time: String,
    stream: String,
    /// The rows before this one with the same time and stream.
    repeat: usize,
    /// Each tag's place in `cells`.
    tags: BTreeMap<usize, usize>,
    cells: Record,
}

/// The wide form of a long table. It holds one time's entries if they come together, and otherwise all of them.
pub struct Pivot {
    source: Box<dyn Source>,
    shape: Shape,
    live: bool,
    entry: Record,
    /// The rows that may get more entries, and where those of each time and stream are among them.
    open: Vec<Gathered>,
    places: HashMap<(String, String), Vec<usize>>,
    done: VecDeque<Gathered>,
    rows: usize,
    told_of_quality: bool,
    /// Whether OPC's code for good has come, beside which 0 means bad.
    classic_opc: bool,
}

impl Pivot {
    pub fn new(source: Box<dyn Source>, shape: Shape, live: bool) -> Pivot {
        let (entry, open, places, done) = Default::default();
        Pivot { source, shape, live, entry, open, places, done, rows: 0, told_of_quality: false, classic_opc: false }
    }

    /// Reads all of a table that is not in time order, after which its tags are known.
    pub fn prepare(&mut self, notes: &mut Vec<String>) -> Result<(), TableError> {
        while !self.shape.in_time_order && self.gather(notes, true)? == Step::Row {}
        Ok(())
    }

    pub fn header(&self) -> Vec<String> {
        [&self.shape.keys[..], &self.shape.tags].concat()
    }

    /// Takes one entry in.
    fn gather(&mut self, notes: &mut Vec<String>, wait: bool) -> Result<Step, TableError> {
        let step = self.source.next(&mut self.entry, notes, wait)?;
        match (step, self.entry.flaw.take()) {
            (Step::Row, Some(problem)) if self.live => {
                notes.push(format!("{} is skipped: {problem}", self.entry.place))
            }
            (Step::Row, Some(problem)) => return Err(problem.at_place(self.entry.place)),
            (Step::Row, None) => self.add(notes)?,
            (Step::End, _) => self.close(),
            (Step::Pending, _) => {}
        }
        Ok(step)
    }

    fn add(&mut self, notes: &mut Vec<String>) -> Result<(), Problem> {
        let Some(tag) = self.shape.tag_of(&self.entry)? else { return Ok(()) };
        let time = self.entry.joined(&self.shape.time).into_owned();
        let stream = self.entry.joined(self.shape.stream.as_slice()).into_owned();
        if self.shape.in_time_order && self.open.last().is_some_and(|row| row.time != time) {
            self.close();
        }
        let quality = self.entry.joined(self.shape.quality.as_slice());
        self.classic_opc |= quality == "192";
        let bad = value::is_bad_quality(&quality) || (self.classic_opc && quality == "0");
        if bad && !std::mem::replace(&mut self.told_of_quality, true) {
            notes.push(format!("{}: values of a quality such as {} are missing", self.entry.place, quote(&quality)));
        }

        // A tag that comes again at the same time starts another row, as in the hour that summer time repeats.
        let key = (time, stream);
        let repeat =
            self.places.get(&key).map_or(0, |rows| rows.partition_point(|&at| self.open[at].tags.contains_key(&tag)));
        let at = self.places.get(&key).and_then(|rows| rows.get(repeat).copied()).unwrap_or(self.open.len());
        if at == self.open.len() {
            self.open.push(Gathered { time: key.0.clone(), stream: key.1.clone(), repeat, ..Gathered::default() });
            self.places.entry(key).or_default().push(at);
        }
        let row = &mut self.open[at];
        row.tags.insert(tag, row.cells.len());
        row.cells.push(if bad { Cell::EMPTY } else { self.entry.get(self.shape.value) });

        // A live row with all its tags need not wait for the next time.
        if self.live && self.open.iter().all(|row| row.tags.len() == self.shape.tags.len()) {
            self.close();
        }
        Ok(())
    }

    /// Finishes the open rows.
    fn close(&mut self) {
        self.places.clear();
        let instants = (!self.shape.in_time_order).then(|| self.open.iter().map(|row| self.shape.instant(&row.time)));
        let Some(instants) = instants.and_then(Iterator::collect::<Option<Vec<i128>>>) else {
            return self.done.extend(self.open.drain(..));
        };
        let mut rows: Vec<(i128, Gathered)> = instants.into_iter().zip(self.open.drain(..)).collect();
        rows.sort_by_key(|(instant, _)| *instant);
        // Sorting has interleaved the two passes through a repeated hour.
        let mut times: Vec<(usize, bool, i128)> = Vec::new();
        for time in rows.chunk_by(|one, other| one.0 == other.0) {
            times.push((time.len(), time.iter().any(|(_, row)| row.repeat > 0), time[0].0));
        }
        let mut start = 0;
        for run in times.chunk_by(|one, other| one.1 == other.1) {
            let end = start + run.iter().map(|time| time.0).sum::<usize>();
            if (HOUR / 2..HOUR).contains(&(run[run.len() - 1].2 - run[0].2)) {
                rows[start..end].sort_by_key(|(_, row)| row.repeat);
            }
            start = end;
        }
        self.done.extend(rows.into_iter().map(|(_, row)| row));
    }
}

impl Source for Pivot {
    fn next(&mut self, record: &mut Record, notes: &mut Vec<String>, wait: bool) -> Result<Step, TableError> {
        let mut step = Step::Row;
        while self.done.is_empty() && step == Step::Row {
            step = self.gather(notes, wait)?;
        }
        let Some(row) = self.done.pop_front() else { return Ok(step) };
        self.rows += 1;
        record.start(Place::Row(self.rows));
        [&row.time, &row.stream][..self.shape.keys.len()].iter().for_each(|key| record.push(Cell::Text(key)));
        for tag in 0..self.shape.tags.len() {
            record.push(row.tags.get(&tag).map_or(Cell::EMPTY, |&at| row.cells.get(at)));
        }
        Ok(Step::Row)
    }
}
