//! What each column holds, judged by its name and its first rows.

use super::Decimal;
use super::value::{Kind, has_clock, number, shown_mark, switch};

const TIME_NAMES: &str = "time timestamp datetime date epoch unixtime unixtimestamp zeit zeitstempel uhrzeit datum";
const CALENDAR_NAMES: &str = "year month day hour minute";
const INDEX_NAMES: &str = "index idx row rownumber id no nr n sample step unnamed0";
const LABEL_NAMES: &str =
    "anomaly anomalous changepoint label labels fault faulty faultnumber failure class target attack outlier sag swell";

/// From 2001 on, Unix time in any unit is above this.
const EPOCH: f64 = 1e9;

/// The rows for which an unremarkable name must step evenly before its column is taken for a counter.
const COUNTER_ROWS: usize = 20;

/// What a column is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Sensor,
    /// Dates or times of day.
    Stamp,
    /// Time as a number.
    Elapsed,
    /// Row numbers, or one part of a date.
    Counter,
    /// By its name, the truth about faults.
    Label,
    /// No number so far: text, or a sensor that was off.
    Text,
}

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

/// Whether a column of a table in memory would be read as a sensor, by its `name`, its `numbers` and whether it is the
/// `first`. Times, row numbers and labels would not.
pub fn is_sensor(name: &str, numbers: &[f64], first: bool) -> bool {
    role(name, numbers, first, true) == Role::Sensor
}

fn role(name: &str, numbers: &[f64], first: bool, has_header: bool) -> Role {
    let [start, ..] = *numbers else { return Role::Text };
    let words = words(name);
    let has_word = |names: &str| words.iter().any(|word| among(word, names));
    let whole = numbers.iter().all(|number| number.fract() == 0.0);
    let binary = numbers.iter().all(|&number| number == 0.0 || number == 1.0);
    let rises = numbers.is_sorted() && (numbers.len() == 1 || numbers.last() > Some(&start));
    let steps = || numbers.windows(2).map(|pair| pair[1] - pair[0]);
    let step = steps().next().unwrap_or(0.0);
    let even = numbers.len() >= COUNTER_ROWS && steps().all(|other| (other - step).abs() < 1e-6 * step);
    let index = (first && has_header && name.is_empty()) || name.starts_with("__index_level_");

    // A `Cycle time` is a sensor unless it only rises, and a capital `T` is a temperature even then.
    let like_time = has_word(TIME_NAMES)
        || is_named(name, "seconds secs")
        || (first && name.starts_with('t') && is_named(name, "t ts"));
    if is_time_name(name) || (rises && (like_time || (index && !whole) || (first && name.is_empty() && start >= EPOCH)))
    {
        Role::Elapsed
    } else if (whole && is_named(name, LABEL_NAMES)) || (binary && has_word(LABEL_NAMES)) {
        Role::Label
    } else {
        let numbered =
            index || is_named(name, CALENDAR_NAMES) || (rises && (name == "#" || is_named(name, INDEX_NAMES)));
        if (whole && numbered) || (first && even) { Role::Counter } else { Role::Sensor }
    }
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

/// Whether a header cell can only mean the time of the row.
pub fn is_time_name(name: &str) -> bool {
    is_named(name, TIME_NAMES)
}

/// Whether `name` is one of `names`, apart from case, punctuation and a unit in brackets.
pub fn is_named(name: &str, names: &str) -> bool {
    among(&words(name).concat(), names)
}

fn among(word: &str, names: &str) -> bool {
    names.split(' ').any(|name| name == word)
}

fn words(name: &str) -> Vec<String> {
    let name = name.split(['(', '[']).next().unwrap_or(name);
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
