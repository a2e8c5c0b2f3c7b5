//! A line's cells to a row of the table.

use super::Decimal;
use super::cells::Cells;
use super::plan::Plan;
use super::survey::{Role, is_named};
use super::value::{self, Kind};
use crate::table::names::quote;
use crate::table::{Problem, Table};

const SUMMARY_NAMES: &str = "total totals grandtotal subtotal sum average avg mean min max summe gesamt mittelwert";

/// Converts rows by a plan, and remembers what it has told the user.
pub struct Converter {
    pub plan: Plan,
    /// Whether a point may set thousands apart, which nobody writes between commas.
    points_in_doubt: bool,
    told_of_empty_row: bool,
    told_of_text: bool,
    /// The columns, with no number in the sample, that have been given a note of their own.
    told_of: Vec<usize>,
}

impl Converter {
    pub fn new(plan: Plan, separator: u8) -> Converter {
        Converter {
            plan,
            points_in_doubt: separator != b',',
            told_of_empty_row: false,
            told_of_text: false,
            told_of: Vec::new(),
        }
    }

    /// A table with no rows yet.
    pub fn table(&self, first_row: usize) -> Table {
        Table {
            names: self.plan.names.clone(),
            values: Vec::new(),
            first_row,
            times: (!self.plan.time.is_empty()).then(Vec::new),
            labels: self.plan.label.map(|_| Vec::new()),
            notes: Vec::new(),
        }
    }

    /// The word that marks a row of totals, in the place of the time or in the first column.
    pub fn summary<'a>(&self, cells: Cells<'a>) -> Option<&'a str> {
        let first = (self.plan.columns.first()?.role != Role::Text).then_some(0);
        let keys = self.plan.time.first().copied().into_iter().chain(first);
        keys.map(|at| cells.get(at)).find(|cell| cell.starts_with(char::is_alphabetic) && is_named(cell, SUMMARY_NAMES))
    }

    /// Appends a row. After an error `table` may hold part of it, which [`push_missing`](Self::push_missing) mends.
    pub fn push(&mut self, cells: Cells, line: usize, table: &mut Table) -> Result<(), Problem> {
        for index in 0..self.plan.sensors.len() {
            let at = self.plan.sensors[index];
            let cell = cells.get(at);
            let mark = match self.plan.columns[at].mark {
                Some(mark) => mark,
                None => self.settle_mark(cells, at, line, &mut table.notes)?,
            };
            let number = value::number(cell, mark);
            if number.is_none() && !cell.is_empty() {
                self.tell_of_text(cell, at, line, &mut table.notes);
            }
            table.values.push(number.unwrap_or(f64::NAN));
        }
        if let (Some(labels), Some(at)) = (&mut table.labels, self.plan.label) {
            let bad =
                || Problem::BadLabel { column: self.plan.columns[at].name.clone(), cell: cells.get(at).to_owned() };
            labels.push(value::label(cells.get(at)).ok_or_else(bad)?);
        }
        if let Some(times) = &mut table.times {
            times.push(match self.plan.time[..] {
                [date, clock] => format!("{} {}", cells.get(date), cells.get(clock)),
                _ => self.plan.time.iter().map(|&at| cells.get(at)).collect(),
            });
        }
        Ok(())
    }

    /// Makes the row after the first `rows` a row of missing values.
    pub fn push_missing(&self, rows: usize, table: &mut Table) {
        table.values.truncate(rows * table.names.len());
        table.values.resize((rows + 1) * table.names.len(), f64::NAN);
        table.times.iter_mut().for_each(|times| times.push(String::new()));
        table.labels.iter_mut().for_each(|labels| labels.push(false));
    }

    /// Tells once of a skipped row that, with no time to show it, may have been a sample with every sensor missing.
    pub fn tell_of_empty_row(&mut self, line: usize, notes: &mut Vec<String>) {
        if self.plan.time.is_empty() && !std::mem::replace(&mut self.told_of_empty_row, true) {
            notes.push(format!("line {line} has only empty cells; such lines are skipped and do not count as rows"));
        }
    }

    /// The decimal mark for a cell while no number has shown one. The first that does settles it for good.
    fn settle_mark(
        &mut self,
        cells: Cells,
        at: usize,
        line: usize,
        notes: &mut Vec<String>,
    ) -> Result<Decimal, Problem> {
        let (cell, column) = (cells.get(at), &self.plan.columns[at].name);
        if !cell.contains(['.', ',']) || Kind::of(cell) != Kind::Number {
            return Ok(Decimal::Point);
        }
        let mark = match cells.iter().find_map(value::shown_mark) {
            Some(mark) => mark,
            None if cell.contains(',') => {
                return Err(Problem::AmbiguousNumber { column: column.clone(), cell: cell.to_owned() });
            }
            None => {
                notes.extend(self.points_in_doubt.then(|| {
                    let (cell, column) = (quote(cell), quote(column));
                    format!(
                        "line {line}: the point of {cell} in column {column} is read as a decimal point; \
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
    fn tell_of_text(&mut self, cell: &str, at: usize, line: usize, notes: &mut Vec<String>) {
        let column = &self.plan.columns[at];
        let suspect = column.role == Role::Text && self.told_of.len() < 5 && !self.told_of.contains(&at);
        if suspect || !self.told_of_text {
            let (cell, name) = (quote(cell), quote(&column.name));
            notes.push(format!("line {line}: {cell} in column {name} is not a number; such cells are missing values"));
            self.told_of_text = true;
            self.told_of.push(at);
        }
    }
}
