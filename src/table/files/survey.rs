//! What each column holds, judged by its name and its first rows.

use std::collections::{HashMap, HashSet};

use super::Decimal;
use super::source::Sample;
use super::value::{CellKind, has_clock, number, quantity, shown_mark, switch, without_unit};
use crate::table::roles::{ColumnRole, NumericColumn, is_time_name};
use crate::table::share;

/// What the sample shows of one column.
#[derive(Clone)]
pub struct Column {
    /// The name in the header, or else the position.
    pub name: String,
    pub role: ColumnRole,
    /// The decimal mark, unless no number in the sample shows one.
    pub mark: Option<Decimal>,
    /// The unit that most of its cells end in.
    pub unit: Option<String>,
    /// Whether it has shown no number but 0 and 1, so that `Off` is a value and not the status of a lost sensor.
    pub on_off: bool,
    /// Whether its numbers have no fractions.
    pub whole: bool,
    /// The first cell that is not empty.
    pub example: String,
    /// For times, how many different ones there are.
    pub distinct_times: usize,
}

/// Every column of the table.
pub fn columns(sample: &Sample) -> Vec<Column> {
    let all_cells: Vec<FilledCells> = (0..sample.header.len()).map(|at| FilledCells::of(sample, at)).collect();
    let votes: Vec<i64> = all_cells.iter().map(FilledCells::lead_of_commas).collect();
    let usual_mark = winning_mark(votes.iter().sum());
    let mut columns = Vec::new();
    for (cells, votes) in all_cells.iter().zip(votes) {
        // A column's own numbers come before the table's, as a pasted column may differ from the rest.
        let mark = sample.mark.or(winning_mark(votes)).or(usual_mark);
        columns.push(cells.column(sample, mark));
    }
    mark_serial_numbers(&mut columns, &sample.rows);
    columns
}

fn winning_mark(lead_of_commas: i64) -> Option<Decimal> {
    match lead_of_commas {
        0 => None,
        1.. => Some(Decimal::Comma),
        _ => Some(Decimal::Point),
    }
}

/// The cells of one column of the sample that are not empty.
struct FilledCells<'a> {
    position: usize,
    cells: Vec<&'a str>,
    /// The unit that most of them end in.
    unit: Option<&'a str>,
}

impl<'a> FilledCells<'a> {
    fn of(sample: &'a Sample, position: usize) -> Self {
        let cells = sample.rows.iter().map(|row| row[position].as_str());
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        FilledCells { position, unit: shared_unit(&cells), cells }
    }

    fn without_units(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().map(|cell| without_unit(cell, self.unit))
    }

    /// How many more of the cells show a decimal comma than a decimal point.
    fn lead_of_commas(&self) -> i64 {
        let vote = |cell| match shown_mark(cell) {
            Some(Decimal::Comma) => 1,
            Some(Decimal::Point) => -1,
            None => 0,
        };
        self.without_units().map(vote).sum()
    }

    /// What the cells show if they are read with this decimal `mark`.
    fn column(&self, sample: &Sample, mark: Option<Decimal>) -> Column {
        let mut numbers: Vec<f64> =
            self.without_units().filter_map(|cell| number(cell, mark.unwrap_or(Decimal::Point))).collect();
        let on_off = numbers.iter().all(|&number| number == 0.0 || number == 1.0);
        // Among `Auto` and `Manual`, an `Off` is only more text.
        let switches: Vec<f64> = self.cells.iter().copied().filter_map(switch).map(f64::from).collect();
        if numbers.is_empty() && 2 * switches.len() > self.cells.len() {
            numbers = switches;
        }
        let name = &sample.header[self.position];
        let is_beside_matrix = self.position > 0 && sample.header[0].is_empty() && !sample.has_header;
        let role = if self.holds_timestamps(numbers.len()) || (numbers.is_empty() && is_time_name(name)) {
            ColumnRole::Timestamp
        } else if name == "y" && !numbers.is_empty() && (on_off || is_beside_matrix) {
            ColumnRole::Label // by the custom of machine learning
        } else {
            NumericColumn::new(name, &numbers, self.position == 0).with_header(sample.has_header).role()
        };
        Column {
            name: if name.is_empty() { (self.position + 1).to_string() } else { name.clone() },
            role,
            mark,
            unit: self.unit.map(str::to_owned),
            on_off,
            whole: numbers.iter().all(|number| number.fract() == 0.0),
            example: self.cells.first().copied().unwrap_or("").to_owned(),
            distinct_times: if role.is_time() { self.cells.iter().collect::<HashSet<_>>().len() } else { 0 },
        }
    }

    /// Whether more of the cells are dates or times of day than the count of `numbers` among them.
    fn holds_timestamps(&self, numbers: usize) -> bool {
        let is_mostly_numbers = 2 * numbers >= self.cells.len();
        !is_mostly_numbers && self.cells.iter().filter(|cell| CellKind::of(cell) == CellKind::Time).count() > numbers
    }
}

/// Where all the readings stand after the time, a constant whole number before it is that of the table or the query.
fn mark_serial_numbers(columns: &mut [Column], sample: &[Vec<String>]) {
    let Some(time) = columns.iter().position(|column| column.role == ColumnRole::Timestamp) else { return };
    let before: Vec<usize> = (0..time).filter(|&at| columns[at].role == ColumnRole::Sensor).collect();
    let is_fixed = |&at: &usize| columns[at].whole && sample.iter().all(|row| row[at] == columns[at].example);
    if before.iter().all(is_fixed) && columns[time..].iter().any(|column| column.role == ColumnRole::Sensor) {
        for at in before {
            columns[at].role = ColumnRole::Counter;
        }
    }
}

/// The unit of more than half of the cells that start with a number.
fn shared_unit<'a>(cells: &[&'a str]) -> Option<&'a str> {
    let starts_with_number =
        |cell: &&str| cell.trim_start_matches(['-', '+', '\u{2212}']).starts_with(|c: char| c.is_ascii_digit());
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut total = 0;
    for cell in cells.iter().copied().filter(starts_with_number) {
        total += 1;
        if let Some(quantity) = quantity(cell) {
            *counts.entry(quantity.unit).or_default() += 1;
        }
    }
    counts.into_iter().find(|&(_, count)| 2 * count > total).map(|(unit, _)| unit)
}

/// Which of `candidates` give a row's time: none, one, or a date and a time of day.
///
/// Of several, it is the one that changes most: the others tell of the export, such as its start and end. After that,
/// a date with its time of day goes before a number, and a name such as `time` before any other.
pub fn time_columns(columns: &[Column], candidates: impl Iterator<Item = usize> + Clone) -> Vec<usize> {
    let times = candidates.filter(|&at| columns[at].role.is_time());
    let most = times.clone().map(|at| columns[at].distinct_times).max().unwrap_or(0);
    let is_timestamp = |at: usize| columns[at].role == ColumnRole::Timestamp;
    let shows_clock = |at: usize| has_clock(&columns[at].example);
    let rank = |&at: &usize| {
        let changes_most = share(columns[at].distinct_times, most) > 0.75;
        (!changes_most, !is_timestamp(at), !shows_clock(at), !is_time_name(&columns[at].name))
    };
    let Some(best) = times.clone().min_by_key(rank) else { return Vec::new() };
    let is_time_of_day =
        |&at: &usize| is_timestamp(at) && columns[at].example.find(':').is_some_and(|colon| colon <= 2);
    let is_date = |&at: &usize| is_timestamp(at) && !shows_clock(at) && !columns[at].example.is_empty();
    match (times.clone().find(is_date), times.clone().find(is_time_of_day)) {
        (Some(date), Some(_)) if is_time_of_day(&best) => vec![date, best],
        (Some(_), Some(clock)) if is_date(&best) => vec![best, clock],
        _ => vec![best],
    }
}
