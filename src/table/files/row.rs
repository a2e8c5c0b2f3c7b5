//! A record's cells to a row of the table.

use super::Decimal;
use super::plan::Plan;
use super::record::{Cell, Record};
use super::survey::Role;
use super::value::{self, Kind};
use crate::table::error::Place;
use crate::table::names::quote;
use crate::table::{Problem, Table};

/// One row, in memory that is used again for the next. What the table does not have stays empty.
#[derive(Default)]
pub struct Row {
    /// Among the data rows of the file, from 1.
    pub number: usize,
    pub values: Vec<f64>,
    time: String,
    label: bool,
    pub stream: String,
}

impl Row {
    /// Makes this a row of `sensors` missing values.
    pub fn make_missing(&mut self, sensors: usize) {
        *self = Row { number: self.number, values: vec![f64::NAN; sensors], ..Row::default() };
    }

    pub fn append_to(&mut self, table: &mut Table) {
        let rows = table.rows();
        if rows == 0 {
            table.first_row = self.number;
        }
        if table.numbers.is_some() || self.number != table.first_row + rows {
            table.numbers.get_or_insert_with(|| (table.first_row..).take(rows).collect()).push(self.number);
        }
        table.values.extend(&self.values);
        table.times.iter_mut().for_each(|times| times.push(std::mem::take(&mut self.time)));
        table.labels.iter_mut().for_each(|labels| labels.push(self.label));
        table.streams.iter_mut().for_each(|streams| streams.push(std::mem::take(&mut self.stream)));
    }
}

/// Converts rows by a plan, and remembers what it has told the user.
pub struct Converter {
    pub plan: Plan,
    /// Whether a point may set thousands apart.
    points_in_doubt: bool,
    told_of_text: bool,
    /// The columns, with no number in the sample, that have been given a note of their own.
    told_of: Vec<usize>,
}

impl Converter {
    pub fn new(plan: Plan, points_in_doubt: bool) -> Converter {
        Converter { plan, points_in_doubt, told_of_text: false, told_of: Vec::new() }
    }

    /// A table with no rows yet.
    pub fn table(&self) -> Table {
        Table {
            names: self.plan.names.clone(),
            values: Vec::new(),
            first_row: 1,
            numbers: None,
            times: (!self.plan.time.is_empty()).then(Vec::new),
            labels: self.plan.label.map(|_| Vec::new()),
            streams: self.plan.stream.map(|_| Vec::new()),
            notes: Vec::new(),
        }
    }

    /// Fills `row`, of which only a part is new after an error.
    pub fn convert(&mut self, record: &Record, row: &mut Row, notes: &mut Vec<String>) -> Result<(), Problem> {
        row.values.clear();
        for index in 0..self.plan.sensors.len() {
            row.values.push(self.value(record, self.plan.sensors[index], notes)?.unwrap_or(f64::NAN));
        }
        if let Some(at) = self.plan.label {
            let cell = record.get(at).text();
            let bad = || Problem::BadLabel { column: self.plan.columns[at].name.clone(), cell: cell.to_string() };
            row.label = value::label(&cell).ok_or_else(bad)?;
        }
        row.time = record.joined(&self.plan.time).into_owned();
        row.stream = record.joined(self.plan.stream.as_slice()).into_owned();
        Ok(())
    }

    fn value(&mut self, record: &Record, at: usize, notes: &mut Vec<String>) -> Result<Option<f64>, Problem> {
        let cell = record.get(at);
        let mark = match (self.plan.columns[at].mark, cell) {
            (None, Cell::Text(text)) => self.settle_mark(text, record, at, notes)?,
            (mark, _) => mark.unwrap_or(Decimal::Point),
        };
        let (number, on_off) = (cell.number(mark), &mut self.plan.columns[at].on_off);
        match (number, cell) {
            (Some(number), _) => *on_off &= number == 0.0 || number == 1.0,
            (None, Cell::Text(text)) if !text.is_empty() => match value::switch(text).filter(|_| *on_off) {
                Some(on) => return Ok(Some(on.into())),
                None => self.tell_of_text(text, at, record.place, notes),
            },
            _ => {}
        }
        Ok(number)
    }

    /// The decimal mark for a cell while no number has shown one. The first that does settles it for good.
    fn settle_mark(
        &mut self,
        cell: &str,
        record: &Record,
        at: usize,
        notes: &mut Vec<String>,
    ) -> Result<Decimal, Problem> {
        let column = &self.plan.columns[at].name;
        if !cell.contains(['.', ',']) || Kind::of(cell) != Kind::Number {
            return Ok(Decimal::Point);
        }
        let mark = match (0..record.len()).find_map(|at| value::shown_mark(&record.get(at).text())) {
            Some(mark) => mark,
            None if cell.contains(',') => {
                return Err(Problem::AmbiguousNumber { column: column.clone(), cell: cell.to_owned() });
            }
            None => {
                notes.extend(self.points_in_doubt.then(|| {
                    let (place, cell, column) = (record.place, quote(cell), quote(column));
                    format!(
                        "{place}: the point of {cell} in column {column} is read as a decimal point; \
                         if it marks thousands, say `--decimal comma`"
                    )
                }));
                Decimal::Point
            }
        };
        self.plan.columns.iter_mut().for_each(|column| column.mark = column.mark.or(Some(mark)));
        Ok(mark)
    }

    /// Tells of the first text, and of a few columns that start with nothing else, such as `41 kPa` in every row.
    fn tell_of_text(&mut self, cell: &str, at: usize, place: Place, notes: &mut Vec<String>) {
        let column = &self.plan.columns[at];
        let suspect = column.role == Role::Text && self.told_of.len() < 5 && !self.told_of.contains(&at);
        if suspect || !self.told_of_text {
            let (cell, name) = (quote(cell), quote(&column.name));
            notes.push(format!("{place}: {cell} in column {name} is not a number; such cells are missing values"));
            self.told_of_text = true;
            self.told_of.push(at);
        }
    }
}
