//! Whether a table is wide or long, or mixes the rows of several assets.
//!
//! Both of the latter show as a key: a column whose values take turns while the time stands still or hardly moves.
//! The table is long if only one column beside that key holds measurements. Names only break ties, and serve where
//! there is too little to see, as in a file of one tag or the first line of a live stream.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::keys::{Keys, named_columns};
use super::source::Head;
use super::time_scan::TimedRow;
use super::value::CellKind;
use super::{Columns, ReadOptions, quality};
use crate::table::names::key;
use crate::table::roles::{ColumnRole, is_named, words};
use crate::table::{Problem, share};

const TAG_NAMES: &str = "tag tagname tagid name sensor sensorname sensorid variable point pointname metric signal \
                         channel parameter field item";
const VALUE_NAMES: &str = "value val v reading measurement wert";

/// A column of whole numbers with no more values than this is a code, if another column is richer.
const MOST_CODES: usize = 8;
/// Times are shared, and not just repeated now and then, if there are at least this many rows for each.
const ROWS_PER_SHARED_TIME: f64 = 1.3;
/// Columns identify a row if they tell at least this share of the rows apart.
const UNIQUE_SHARE: f64 = 0.95;
/// Fewer rows than this show no pattern.
const FEWEST_ROWS: usize = 12;
/// The most numeric columns of a long table: the value, a tag's number and a code.
const MOST_NUMERIC_COLUMNS: usize = 3;
/// A numeric key's values at all times make at most this many cells for each row.
const MOST_CELLS_A_ROW: f64 = 1.5;
/// A key changes on at least this share of the rows, and a state of the plant on no more than the second.
const LEAST_KEY_CHANGES: f64 = 0.1;
const MOST_STATE_CHANGES: f64 = 0.5;
/// Values keep strict turns if this share of them come again after one round.
const STRICT_TURNS: f64 = 0.9;
/// Steps in time are uneven if the long ones are over this many times the short ones.
const UNEVEN_STEPS: i64 = 3;

/// Whether these cells head a long table, by their names.
pub fn is_long_header(cells: &[String]) -> bool {
    [TAG_NAMES, VALUE_NAMES].iter().all(|names| cells.iter().any(|cell| is_named(cell, names)))
}

/// Whether the name is one that says no more than "value".
pub fn is_value_name(name: &str) -> bool {
    is_named(name, VALUE_NAMES)
}

/// How a table is laid out.
pub enum Structure {
    /// A column for each sensor, and the rows of one asset.
    Wide,
    /// The rows are several assets', which this column tells apart.
    Mixed(usize),
    /// A line for each time and tag.
    Long(LongColumns),
}

/// The columns of a long table, besides its time and its stream.
#[derive(Clone)]
pub struct LongColumns {
    /// One, or several whose texts are joined.
    pub tag: Vec<usize>,
    pub value: usize,
    pub quality: Option<usize>,
}

impl LongColumns {
    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.tag.iter().copied().chain([self.value]).chain(self.quality)
    }
}

/// A table's columns, and some of its rows in time order.
pub struct TimedSample<'a> {
    head: &'a Head,
    keys: &'a Keys,
    options: &'a ReadOptions,
    /// Without repeats, and stream by stream.
    rows: Vec<&'a TimedRow>,
    /// Whether the file's own order is that of its times, one way or the other.
    runs_one_way: bool,
    /// The different times of each stream, added up.
    times: usize,
}

impl<'a> TimedSample<'a> {
    pub fn new(
        head: &'a Head,
        keys: &'a Keys,
        options: &'a ReadOptions,
        rows: &'a [TimedRow],
        runs_one_way: bool,
    ) -> Self {
        let mut seen = HashSet::new();
        let mut rows: Vec<&TimedRow> = rows.iter().filter(|row| seen.insert(&row.cells)).collect();
        rows.sort_by_key(|row| keys.stream.map(|at| &row.cells[at]));
        let mut evidence = TimedSample { head, keys, options, rows, runs_one_way, times: 0 };
        evidence.times = evidence.distinct_with_time(&[]);
        evidence
    }

    /// The table's structure, or the option that would have to settle it.
    pub fn structure(&self) -> Result<Structure, Problem> {
        let names = self.head.names();
        let options = self.options;
        let given_tag = named_columns(&names, options.tag.as_deref(), None)?;
        let given_value = named_columns(&names, options.value.as_deref(), None)?;
        let user_says_long = !given_tag.is_empty() || !given_value.is_empty();
        let key = self.key_by_turns().filter(|&key| !options.is_one_series() && !self.splits_sensors(key));
        let wide_or_mixed = key.map_or(Structure::Wide, Structure::Mixed);
        if !user_says_long && self.header_has_the_sensors() {
            return Ok(wide_or_mixed);
        }

        // The user or the model may know the column of tags. Otherwise the rows or the header have to show it.
        let mut tag = named_columns(&names, options.tag.as_deref(), options.like.tag.as_deref())?;
        if tag.is_empty() {
            tag.extend(self.key_by_sensors());
        }
        let is_known_long = user_says_long || !tag.is_empty();
        if tag.is_empty() {
            tag.extend(key.or_else(|| self.key_by_names(user_says_long)));
        }
        let Some(&first_tag) = tag.first() else {
            let unclear = Problem::UnclearLong { columns: names, option: "tag" };
            return if user_says_long { Err(unclear) } else { Ok(Structure::Wide) };
        };

        let known_value = named_columns(&names, options.value.as_deref(), options.like.value.as_deref())?.pop();
        let is_surely_long = is_known_long || self.has_tag_name(first_tag);
        let value = match known_value.or_else(|| self.value_column(&tag, is_surely_long)) {
            Some(value) => value,
            None if is_known_long => return Err(Problem::UnclearLong { columns: names, option: "value" }),
            None => return Ok(wide_or_mixed),
        };
        if self.keys.time.is_empty() {
            return Err(Problem::LongTable(names[first_tag].clone()));
        }
        if let Some(other) = self.second_key(&tag, value) {
            return Err(Problem::MixedTags { tag: names[first_tag].clone(), other: names[other].clone() });
        }
        let quality = self.quality_column(&tag, value);
        Ok(Structure::Long(LongColumns { tag, value, quality }))
    }

    /// The column of a long table whose name suits a quality best.
    fn quality_column(&self, tag: &[usize], value: usize) -> Option<usize> {
        let candidates = self.others().filter(|at| *at != value && !tag.contains(at) && self.is_quality(*at));
        candidates.min_by_key(|&at| quality::rank(self.name(at)))
    }

    /// The columns that are neither a time nor the stream.
    fn others(&self) -> impl Iterator<Item = usize> + Clone {
        let is_time = |at: usize| self.head.columns[at].role.is_time();
        (0..self.head.columns.len()).filter(move |&at| !is_time(at) && !self.keys.columns().any(|key| key == at))
    }

    fn name(&self, at: usize) -> &str {
        &self.head.columns[at].name
    }

    fn has_tag_name(&self, at: usize) -> bool {
        is_named(self.name(at), TAG_NAMES)
    }

    fn is_quality(&self, at: usize) -> bool {
        quality::rank(self.name(at)).is_some()
    }

    fn is_text(&self, at: usize) -> bool {
        let column = &self.head.columns[at];
        column.role == ColumnRole::Text && !column.example.is_empty()
    }

    /// The columns that could name a series: texts and whole numbers.
    fn possible_keys(&self) -> impl Iterator<Item = usize> {
        self.others().filter(|&at| {
            let column = &self.head.columns[at];
            let is_number = column.whole && matches!(column.role, ColumnRole::Sensor | ColumnRole::Counter);
            (self.is_text(at) || is_number) && quality::rank(&column.name).is_none() && !is_value_name(&column.name)
        })
    }

    /// The different combinations of the cells in `columns`.
    fn distinct(&self, columns: &[usize]) -> usize {
        let cells = |row: &&'a TimedRow| columns.iter().map(|&at| &row.cells[at]).collect::<Vec<_>>();
        self.rows.iter().map(cells).collect::<HashSet<_>>().len()
    }

    /// The different combinations of the time, the stream and the cells in `columns`.
    fn distinct_with_time(&self, columns: &[usize]) -> usize {
        self.distinct(&self.keys.columns().chain(columns.iter().copied()).collect::<Vec<_>>())
    }

    /// The names of the model's sensors, as they are compared.
    fn wanted(&self) -> HashSet<String> {
        let Columns::Named(names) = &self.options.columns else { return HashSet::new() };
        names.iter().map(|name| key(name)).collect()
    }

    /// Whether the header names more than half of the model's sensors.
    fn header_has_the_sensors(&self) -> bool {
        let wanted = self.wanted();
        2 * self.others().filter(|&at| wanted.contains(&key(self.name(at)))).count() > wanted.len()
    }

    /// The column whose cells name the model's sensors.
    fn key_by_sensors(&self) -> Option<usize> {
        let wanted = self.wanted();
        let names_one = |&at: &usize| self.head.sample.iter().any(|row| wanted.contains(&key(&row[at])));
        self.others().filter(|&at| !wanted.is_empty() && self.is_text(at)).find(names_one)
    }

    /// The column that is named like a tag, if another is named like a value or little else is there.
    fn key_by_names(&self, is_long: bool) -> Option<usize> {
        let numeric = self.others().filter(|&at| self.head.columns[at].role == ColumnRole::Sensor);
        let numeric = numeric.filter(|&at| !self.is_quality(at)).count();
        let has_value = self.others().any(|at| is_value_name(self.name(at)));
        let is_tag = |&at: &usize| {
            let has_names =
                self.head.sample.iter().all(|row| !row[at].contains('.') || CellKind::of(&row[at]) == CellKind::Text);
            let is_lone = is_named(self.name(at), "tag tagname") && numeric == 1 && !self.keys.time.is_empty();
            has_names && self.has_tag_name(at) && (is_long || is_lone || (has_value && numeric <= MOST_NUMERIC_COLUMNS))
        };
        let texts: Vec<usize> = self.possible_keys().filter(|&at| self.is_text(at)).collect();
        // A model's sensors are not in the header, so a lone column of text can only hold them.
        let lone_text = (texts.len() == 1 && (is_long || self.options.like.tag.is_some())).then(|| texts[0]);
        self.others().find(is_tag).or(lone_text)
    }

    /// The column whose values take turns.
    fn key_by_turns(&self) -> Option<usize> {
        let rows = self.rows.len();
        let times_are_shared = share(rows, self.times) >= ROWS_PER_SHARED_TIME;
        let takes_turns = |&at: &usize| {
            if times_are_shared {
                self.splits_times(at)
            } else {
                (self.is_text(at) || self.has_tag_name(at)) && self.interleaves(at)
            }
        };
        let keys = self.possible_keys().filter(|_| rows > 1).filter(takes_turns);
        // Of a tag's name, number and unit, the name is wanted.
        keys.min_by_key(|&at| (!self.has_tag_name(at), Reverse(self.distinct(&[at])), !self.is_text(at)))
    }

    /// Whether the column tells apart the rows of one time, with values that come again at other times.
    fn splits_times(&self, at: usize) -> bool {
        let rows = self.rows.len();
        let values = self.distinct(&[at]);
        let pairs = self.distinct_with_time(&[at]);
        if !self.is_text(at) {
            // A sensor under a coarse clock may differ within each time too, but not by the same few numbers.
            let grid_cells = values * self.times;
            return pairs == rows && self.times > 2 && share(grid_cells, rows) <= MOST_CELLS_A_ROW;
        }
        let recurs = values < rows || self.times == 1;
        let with_another = || self.possible_keys().any(|other| self.is_text(other) && self.is_unique(&[at, other]));
        recurs
            && share(pairs, self.times) >= ROWS_PER_SHARED_TIME
            && (self.is_unique(&[at]) || self.has_tag_name(at) || with_another())
    }

    /// Whether most sensors come under one of the key's values only, so that those are devices that each write a part
    /// of a row, and not assets.
    fn splits_sensors(&self, key: usize) -> bool {
        let is_measure = |&at: &usize| self.head.columns[at].role == ColumnRole::Sensor && at != key;
        let has_one_key = |&at: &usize| {
            let mut keys = self.rows.iter().filter(|row| !row.cells[at].is_empty()).map(|row| &row.cells[key]);
            keys.next().is_some_and(|first| keys.all(|other| other == first))
        };
        let sensors = self.others().filter(is_measure);
        2 * sensors.clone().filter(has_one_key).count() > sensors.count().max(2)
    }

    /// Whether the time and `columns` hardly ever come twice.
    fn is_unique(&self, columns: &[usize]) -> bool {
        self.rows.is_empty() || share(self.distinct_with_time(columns), self.rows.len()) >= UNIQUE_SHARE
    }

    /// Whether the column's values take turns although each row has a time of its own. A state that flips at random in
    /// a wide table does not count: there the times are even, and the turns are not.
    fn interleaves(&self, at: usize) -> bool {
        let cells: Vec<&String> = self.rows.iter().map(|row| &row.cells[at]).collect();
        let values = self.distinct(&[at]);
        let changes = cells.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let share_of_changes = share(changes, cells.len());
        let values_recur = values >= 2 && 2 * values <= cells.len();
        if !values_recur || cells.len() < FEWEST_ROWS || share_of_changes < LEAST_KEY_CHANGES {
            return false;
        }
        let in_turn = cells.iter().zip(&cells[values..]).filter(|(earlier, later)| earlier == later).count();
        let keeps_strict_turns = share(in_turn, cells.len() - values) >= STRICT_TURNS;
        let changes_in_file = self.head.sample.windows(2).filter(|pair| pair[0][at] != pair[1][at]).count();
        let file_is_sorted_by_it = !self.runs_one_way && changes_in_file < values;
        if keeps_strict_turns || file_is_sorted_by_it {
            return true;
        }
        // No state of a plant changes among several words on most rows.
        let is_restless = self.is_text(at) && values > 2 && share_of_changes > MOST_STATE_CHANGES;
        let has_one_measure = || self.value_column(&[at], self.has_tag_name(at)).is_some();
        (self.has_uneven_steps() || self.has_tag_name(at)) && (is_restless || has_one_measure())
    }

    /// Whether the steps between the rows differ widely. There must be two rows.
    fn has_uneven_steps(&self) -> bool {
        let mut steps: Vec<i64> =
            self.rows.windows(2).map(|pair| pair[1].time.nanoseconds_since(pair[0].time)).collect();
        steps.sort_unstable();
        let first_decile = steps[steps.len() / 10];
        let last_decile = steps[steps.len() * 9 / 10];
        last_decile / UNEVEN_STEPS > first_decile
    }

    /// The one column of measurements. If the table `is_long` for certain, a name may settle it among several.
    fn value_column(&self, tag: &[usize], is_long: bool) -> Option<usize> {
        let others = self.others().filter(|at| !tag.contains(at));
        let is_numeric = |&at: &usize| self.head.columns[at].role == ColumnRole::Sensor;
        let numeric = others.clone().filter(is_numeric).filter(|&at| !self.is_quality(at));
        let ends_in_value = |&at: &usize| words(self.name(at)).concat().ends_with("value");
        let named = (numeric.clone().find(|&at| is_value_name(self.name(at))))
            .or_else(|| numeric.clone().find(ends_in_value))
            .or_else(|| others.clone().find(|&at| is_value_name(self.name(at))));
        match self.measures(tag, numeric.collect())[..] {
            _ if is_long && named.is_some() => named,
            [only] => Some(only),
            [] if is_long => others.clone().find(|&at| !self.is_quality(at)),
            _ => None,
        }
    }

    /// The `columns` that do not merely describe the tag, restate the time or another column, or hold a code.
    fn measures(&self, tag: &[usize], mut columns: Vec<usize>) -> Vec<usize> {
        let tags = self.distinct(tag);
        let describes_tag = |at: usize| self.rows.len() >= 2 * tags && self.distinct(&[tag, &[at]].concat()) == tags;
        columns = without_unless_all(columns, describes_tag);
        columns = without_unless_all(columns, |at| self.follows_time(at));

        let are_equal = |at: usize, other: usize| self.rows.iter().all(|row| row.cells[at] == row.cells[other]);
        let copies_earlier = |at: usize| columns.iter().any(|&other| other < at && are_equal(at, other));
        let originals = without_unless_all(columns.clone(), copies_earlier);
        without_unless_all(originals, |at| self.head.columns[at].whole && self.distinct(&[at]) <= MOST_CODES)
    }

    /// Whether the column has one value for each time, or rises with it, as a time in another form or a row's id does.
    fn follows_time(&self, at: usize) -> bool {
        let mut by_time = HashMap::new();
        let has_one_value_a_time = self.rows.iter().all(|row| {
            let first_value = *by_time.entry(row.time.nanoseconds()).or_insert(&row.cells[at]);
            first_value == &row.cells[at]
        });
        let numbers: Vec<f64> =
            self.rows.iter().filter_map(|row| row.cells[at].replace(',', ".").parse().ok()).collect();
        (has_one_value_a_time && by_time.len() < self.rows.len())
            || (numbers.len() >= FEWEST_ROWS && numbers.is_sorted())
    }

    /// A column that tells apart the entries that one tag has at one time.
    fn second_key(&self, tag: &[usize], value: usize) -> Option<usize> {
        let is_doubled =
            self.rows.is_empty() || share(self.rows.len(), self.distinct_with_time(tag)) >= ROWS_PER_SHARED_TIME;
        let mut others = self.possible_keys().filter(|at| is_doubled && *at != value && !tag.contains(at));
        others.find(|&at| self.is_unique(&[tag, &[at]].concat()) && 2 * self.distinct(&[at]) <= self.rows.len())
    }
}

/// The `columns` that are not `unwanted`, or all of them if none would be left.
fn without_unless_all(columns: Vec<usize>, unwanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let kept: Vec<usize> = columns.iter().copied().filter(|&at| !unwanted(at)).collect();
    if kept.is_empty() { columns } else { kept }
}
