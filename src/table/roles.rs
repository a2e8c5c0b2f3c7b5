//! What a column is for, judged by its name and its numbers.
#![cfg_attr(not(feature = "files"), allow(dead_code))]

use super::share;

// Each list has its names with spaces between, in lower case and without punctuation.
const TIME_NAMES: &str = "time timestamp datetime date epoch unixtime unixtimestamp zeit zeitstempel uhrzeit datum";
const CALENDAR_NAMES: &str = "year month day hour minute";
const INDEX_NAMES: &str = "index idx row rownumber id no nr n sample step unnamed0";
const LABEL_NAMES: &str =
    "anomaly anomalous changepoint label labels fault faulty faultnumber failure class target attack outlier sag swell";

/// From 2001 on, Unix time in any unit is above this.
const EARLIEST_UNIX_TIME: f64 = 1e9;
/// In seconds, it stays below this until 2096.
const LATEST_UNIX_TIME: f64 = 4e9;
/// Words that make a time of such a number.
const TIMESTAMP_WORDS: &str = "stamp tstamp ts t utc unix time timestamp";

/// The rows for which an unremarkable name must step evenly before its column is taken for a counter.
const COUNTER_ROWS: usize = 20;
/// Steps are even if they differ by less than this share of the first, which allows for rounding.
const EVEN_STEP_TOLERANCE: f64 = 1e-6;

/// What a column is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnRole {
    /// Readings.
    Sensor,
    /// Dates or times of day.
    Timestamp,
    /// Time as a number.
    Elapsed,
    /// Row numbers, or one part of a date.
    Counter,
    /// By its name, the truth about faults.
    Label,
    /// No number so far: text, or a sensor that was off.
    Text,
}

impl ColumnRole {
    /// Whether the column holds times, in any form.
    pub fn is_time(self) -> bool {
        matches!(self, ColumnRole::Timestamp | ColumnRole::Elapsed)
    }
}

/// Whether a column of a table in memory would be read as a sensor, by its `name`, its `numbers` and whether it is the
/// `first`. Times, row numbers and labels would not.
pub fn is_sensor(name: &str, numbers: &[f64], first: bool) -> bool {
    NumericColumn::new(name, numbers, first).role() == ColumnRole::Sensor
}

/// As [`is_sensor`], for whether the column would be read as the time: Unix time, or time since the start of a run.
pub fn is_time(name: &str, numbers: &[f64], first: bool) -> bool {
    NumericColumn::new(name, numbers, first).role() == ColumnRole::Elapsed
}

/// As [`is_sensor`], for whether a 1 in the column would mark a faulty row, which a fit leaves out.
pub fn is_label(name: &str, numbers: &[f64], first: bool) -> bool {
    let column = NumericColumn::new(name, numbers, first);
    column.role() == ColumnRole::Label && column.is_binary()
}

/// All that a column's role is judged by.
pub struct NumericColumn<'a> {
    /// Its header cell, which may be empty.
    name: &'a str,
    /// The [`words`] of that, and the same without spaces. A service judges every column of every message.
    words: Vec<String>,
    joined_words: String,
    /// The numbers among its first cells.
    numbers: &'a [f64],
    /// Whether it is the table's first column.
    is_first: bool,
    /// Whether the table has a header.
    has_header: bool,
}

impl<'a> NumericColumn<'a> {
    /// A column of a table with a header.
    pub fn new(name: &'a str, numbers: &'a [f64], is_first: bool) -> Self {
        let words = words(name);
        NumericColumn { name, joined_words: words.concat(), words, numbers, is_first, has_header: true }
    }

    /// The same in a table that may have none.
    pub fn with_header(self, has_header: bool) -> Self {
        NumericColumn { has_header, ..self }
    }

    pub fn role(&self) -> ColumnRole {
        if self.numbers.is_empty() {
            ColumnRole::Text
        } else if self.is_named(TIME_NAMES) || self.holds_unix_times() || self.holds_elapsed_times() {
            ColumnRole::Elapsed
        } else if self.holds_labels() {
            ColumnRole::Label
        } else if self.numbers_the_rows() {
            ColumnRole::Counter
        } else {
            ColumnRole::Sensor
        }
    }

    fn holds_unix_times(&self) -> bool {
        let fit_unit = |per_second: f64| {
            self.numbers.iter().all(|number| (EARLIEST_UNIX_TIME..LATEST_UNIX_TIME).contains(&(number / per_second)))
        };
        let fit_finer_unit = [1e3, 1e6, 1e9].into_iter().any(fit_unit);
        if self.has_word_of(TIMESTAMP_WORDS) {
            return fit_unit(1.0) || fit_finer_unit;
        }
        // A totaliser may reach the seconds of Unix time, but hardly the milliseconds.
        fit_finer_unit && self.is_whole() && self.rises() && self.numbers.len() > 1
    }

    /// A `Cycle time` is a sensor unless it only rises, and a capital `T` is a temperature even then.
    fn holds_elapsed_times(&self) -> bool {
        let is_small_t = self.is_first && self.name.starts_with('t') && self.is_named("t ts");
        let is_named_like_time = self.has_word_of(TIME_NAMES) || self.is_named("seconds secs") || is_small_t;
        if !self.rises() {
            return self.is_first && self.falls() && is_named_like_time;
        }
        let is_unnamed_unix_time = self.is_first && self.name.is_empty() && self.numbers[0] >= EARLIEST_UNIX_TIME;
        is_named_like_time || (self.is_index() && !self.is_whole()) || is_unnamed_unix_time
    }

    fn holds_labels(&self) -> bool {
        (self.is_whole() && self.is_named(LABEL_NAMES)) || (self.is_binary() && self.has_word_of(LABEL_NAMES))
    }

    fn numbers_the_rows(&self) -> bool {
        let is_rising_index = self.rises() && (self.name == "#" || self.is_named(INDEX_NAMES));
        let by_name = self.is_index() || self.is_named(CALENDAR_NAMES) || is_rising_index;
        (self.is_whole() && (by_name || counts_rows(self.numbers))) || (self.is_first && self.steps_evenly())
    }

    /// Whether it is headed as pandas heads an index.
    fn is_index(&self) -> bool {
        (self.is_first && self.has_header && self.name.is_empty()) || self.name.starts_with("__index_level_")
    }

    fn has_word_of(&self, names: &str) -> bool {
        self.words.iter().any(|word| among(word, names))
    }

    fn is_named(&self, names: &str) -> bool {
        among(&self.joined_words, names)
    }

    fn is_whole(&self) -> bool {
        self.numbers.iter().all(|number| number.fract() == 0.0)
    }

    fn is_binary(&self) -> bool {
        self.numbers.iter().all(|&number| number == 0.0 || number == 1.0)
    }

    fn rises(&self) -> bool {
        self.numbers.is_sorted() && (self.numbers.len() == 1 || self.numbers.last() > self.numbers.first())
    }

    fn falls(&self) -> bool {
        self.numbers.len() >= COUNTER_ROWS && self.numbers.is_sorted_by(|earlier, later| earlier > later)
    }

    fn steps_evenly(&self) -> bool {
        if self.numbers.len() < COUNTER_ROWS {
            return false;
        }
        let first_step = self.numbers[1] - self.numbers[0];
        let mut steps = self.numbers.windows(2).map(|pair| pair[1] - pair[0]);
        steps.all(|step| (step - first_step).abs() < EVEN_STEP_TOLERANCE * first_step.abs())
    }
}

/// Whether whole `numbers` count the rows, in any order and with a few of them lacking.
fn counts_rows(numbers: &[f64]) -> bool {
    let mut distinct = numbers.to_vec();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let steps_of_one = distinct.windows(2).filter(|pair| pair[1] - pair[0] == 1.0).count();
    // The repeats of a doubled file are no evidence against it, but those of a coarse sensor are.
    let has_stray_repeats = distinct.len() < numbers.len() && !numbers.is_sorted();
    distinct.len() >= COUNTER_ROWS
        && !has_stray_repeats
        && share(distinct.len(), numbers.len()) >= 0.5
        && share(steps_of_one, distinct.len()) >= 0.9
}

/// Whether a column's name says that it holds the truth about faults.
pub fn is_label_name(name: &str) -> bool {
    words(name).iter().any(|word| among(word, LABEL_NAMES))
}

/// Whether a header cell can only mean the time of the row.
pub fn is_time_name(name: &str) -> bool {
    is_named(name, TIME_NAMES)
}

/// Whether `name` is one of `names`, apart from case, punctuation and a unit in brackets.
pub fn is_named(name: &str, names: &str) -> bool {
    among(&words(name).concat(), names)
}

/// Whether `word` is one of `names`, which have spaces between.
pub fn among(word: &str, names: &str) -> bool {
    // The search is far quicker than the split, and nearly always fails.
    names.contains(word) && names.split(' ').any(|name| name == word)
}

/// The words of a name in lower case, without a unit in brackets.
pub fn words(name: &str) -> Vec<String> {
    let name = name.split(['(', '[']).next().unwrap_or(name);
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
