//! What each column holds, judged by its name and its first rows.

use super::Decimal;
use super::value::{Kind, has_clock, number, shown_mark, switch};
use crate::table::roles::role;
pub use crate::table::roles::{Role, is_named, is_time_name};

/// What the sample shows of one column.
#[derive(Clone)]
pub struct Column {
    /// The name in the header, or else the position.
    pub name: String,
    pub role: Role,
    /// The decimal mark, unless no number in the sample shows one.
    pub mark: Option<Decimal>,
    /// Whether it has shown no number but 0 and 1, so that `Off` is a value and not the status of a lost sensor.
    pub on_off: bool,
    /// The first cell that is not empty.
    pub example: String,
}

/// Every column of the table. A decimal `mark` from the user overrides the sample's.
pub fn columns(header: &[String], has_header: bool, sample: &[Vec<String>], mark: Option<Decimal>) -> Vec<Column> {
    let cells = |position: usize| sample.iter().map(move |row| row[position].as_str());
    // Commas count up and points down. A column's own numbers come first, as a pasted column may differ from the rest.
    let vote = |cell| shown_mark(cell).map_or(0, |mark| if mark == Decimal::Comma { 1 } else { -1 });
    let votes: Vec<i64> = (0..header.len()).map(|position| cells(position).map(vote).sum()).collect();
    let winner = |votes: i64| (votes != 0).then_some(if votes > 0 { Decimal::Comma } else { Decimal::Point });
    let usual = winner(votes.iter().sum());
    let column = |(position, name): (usize, &String)| {
        let mark = mark.or(winner(votes[position])).or(usual);
        let mut numbers: Vec<f64> =
            cells(position).filter_map(|cell| number(cell, mark.unwrap_or(Decimal::Point))).collect();
        let on_off = numbers.iter().all(|&number| number == 0.0 || number == 1.0);
        // Among `Auto` and `Manual`, an `Off` is only more text.
        let switches: Vec<f64> = cells(position).filter_map(switch).map(f64::from).collect();
        if numbers.is_empty() && 2 * switches.len() > cells(position).filter(|cell| !cell.is_empty()).count() {
            numbers = switches;
        }
        let stamps = cells(position).filter(|cell| Kind::of(cell) == Kind::Time).count();
        let role = if stamps > numbers.len() || (numbers.is_empty() && is_time_name(name)) {
            Role::Stamp
        } else if name == "y"
            && !numbers.is_empty()
            && (on_off || (position > 0 && header[0].is_empty() && !has_header))
        {
            Role::Label // beside a matrix X, by the custom of machine learning
        } else {
            role(name, &numbers, position == 0, has_header)
        };
        let name = if name.is_empty() { (position + 1).to_string() } else { name.clone() };
        Column {
            name,
            role,
            mark,
            on_off,
            example: cells(position).find(|cell| !cell.is_empty()).unwrap_or("").to_owned(),
        }
    };
    header.iter().enumerate().map(column).collect()
}

/// Which of `candidates` give a row's time: none, one, or a date and a time of day.
pub fn time_columns(columns: &[Column], candidates: impl Iterator<Item = usize> + Clone) -> Vec<usize> {
    let with = |role: Role| candidates.clone().filter(move |&at| columns[at].role == role);
    let example = |at: usize| columns[at].example.as_str();
    let starts_with_clock = |at| example(at).find(':').is_some_and(|colon| colon <= 2);
    let date = with(Role::Stamp).find(|&at| !has_clock(example(at)));
    let clock = with(Role::Stamp).find(|&at| has_clock(example(at)));
    match (date, clock) {
        (Some(date), Some(clock)) if starts_with_clock(clock) => vec![date, clock],
        _ => Vec::from_iter(clock.or(date).or_else(|| with(Role::Elapsed).next())),
    }
}
