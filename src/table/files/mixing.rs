//! Notices the rows of several assets in a live stream that was not told of them. A file shows that by its structure.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use super::ReadOptions;
use super::plan::{Layout, Plan};
use super::quality;
use super::record::Record;
use super::source::Head;
use crate::table::roles::ColumnRole;
use crate::table::{Period, Problem, Time};

/// The readings of one sensor in a row that must have come under changing keys, and close together.
const TURNS: u32 = 8;
/// The most columns that are watched, and the most values that are remembered of each.
const MOST_KEYS: usize = 8;
const MOST_VALUES: usize = 100_000;

/// Watches the columns that are read as nothing else.
#[derive(Default)]
pub struct Mixing {
    keys: Vec<Key>,
    hasher: RandomState,
    /// When each sensor last came.
    times: Vec<Option<Time>>,
    /// The model's period.
    period: Option<Period>,
}

/// A column that might name assets.
struct Key {
    column: usize,
    /// A hash of its cell when each sensor last came.
    last: Vec<Option<u64>>,
    /// The hashes of all its values so far.
    seen: HashSet<u64>,
    /// How often in a row it has changed to a known value between readings that were close together.
    turns: u32,
    /// Whether a sensor has come twice in a row under one key. After that only equal times count as close.
    has_stood_still: bool,
}

impl Mixing {
    pub fn new(head: &Head, plan: &Plan, options: &ReadOptions) -> Mixing {
        if plan.keys.stream.is_some() || options.is_one_series() {
            return Mixing::default();
        }
        let is_read = |at: usize| match &plan.layout {
            Layout::Wide(columns) | Layout::OwnTimes(columns) => columns.iter().any(|column| column.value == at),
            Layout::Long(tags) => tags.columns.tag.contains(&at) || tags.columns.value == at,
        };
        let is_key = |&at: &usize| {
            let column = &head.columns[at];
            let could_name = column.role == ColumnRole::Text
                || (column.whole && matches!(column.role, ColumnRole::Sensor | ColumnRole::Counter));
            could_name && quality::rank(&column.name).is_none() && !is_read(at)
        };
        // The label may come as one more tag.
        let sensors = plan.readers.len() + 1;
        let key =
            |column| Key { column, last: vec![None; sensors], seen: HashSet::new(), turns: 0, has_stood_still: false };
        let keys = (0..head.columns.len()).filter(is_key).take(MOST_KEYS).map(key).collect();
        Mixing { keys, hasher: RandomState::new(), times: vec![None; sensors], period: options.like.period }
    }

    /// Takes in a record whose first reading is of `sensor`.
    pub fn check(&mut self, record: &Record, sensor: usize, time: Time, header: &[String]) -> Result<(), Problem> {
        let Some(last_time) = self.times.get_mut(sensor) else { return Ok(()) };
        let step = last_time.replace(time).map_or(i64::MAX, |before| time.nanoseconds_since(before).abs());
        // Two assets that take turns come every half period, or oftener.
        let is_early = self.period.is_some_and(|period| step < period.nanoseconds() / 4 * 3);
        for key in &mut self.keys {
            let value = self.hasher.hash_one(record.get(key.column).text());
            let is_known = key.seen.contains(&value);
            if !is_known && key.seen.len() < MOST_VALUES {
                key.seen.insert(value);
            }
            if key.last[sensor].replace(value) == Some(value) {
                key.turns = 0;
                key.has_stood_still = true;
            } else if is_known && (step == 0 || (is_early && !key.has_stood_still)) {
                key.turns += 1;
            }
            if key.turns >= TURNS {
                return Err(Problem::MixedAssets(header[key.column].clone()));
            }
        }
        Ok(())
    }
}
