//! What a monitor keeps of its input, before the rows are scored.

use std::collections::VecDeque;
use std::str::FromStr;

use crate::Result;
use crate::monitor::model::Model;
use crate::table::timeline::{Pacing, Timeline};
use crate::table::{Period, Recipe, TableError, Time};

/// The present, by which idle time is measured, is the earliest of this many latest times. One wrong stamp must not
/// make every stream look idle.
pub(crate) const LATEST_TIMES: usize = 16;

/// How long a stream may be silent before it is forgotten. Parses from a period, such as `7d`, or a number of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idle {
    /// While the times of the other streams' rows move on by this much.
    Time(Period),
    /// While the other streams have this many rows or single readings.
    Rows(u64),
}

impl FromStr for Idle {
    type Err = TableError;

    fn from_str(text: &str) -> Result<Idle, TableError> {
        text.trim().parse().map(Idle::Rows).or_else(|_| text.parse().map(Idle::Time))
    }
}

/// What a monitor keeps of its input, before the rows are scored.
pub(crate) struct Intake {
    pub timeline: Timeline,
    pub recipe: Recipe,
    /// The entries so far, and how many there had been when each stream last had one.
    pub entries: u64,
    pub heard: Vec<u64>,
    pub latest_times: VecDeque<Time>,
    pub patience: Option<Idle>,
    /// How many entries there had been when idle streams were last looked for.
    pub swept: Option<u64>,
}

impl Intake {
    pub fn new(model: &Model) -> Result<Intake> {
        Ok(Intake {
            timeline: Timeline::new(Pacing { decimation_is_remembered: true, ..live_pacing(model.recipe(), model) })
                .map_err(TableError::from)?,
            recipe: model.recipe().clone(),
            entries: 0,
            heard: Vec::new(),
            latest_times: VecDeque::new(),
            patience: None,
            swept: None,
        })
    }

    /// Notes that an entry has come for the stream with this number.
    pub fn hear(&mut self, stream: usize, time: Option<Time>) {
        self.entries += 1;
        self.heard[stream] = self.entries;
        if let Some(time) = time.filter(|_| self.patience.is_some()) {
            self.latest_times.truncate(LATEST_TIMES - 1);
            self.latest_times.push_front(time);
        }
    }
}

pub(crate) fn live_pacing(recipe: &Recipe, model: &Model) -> Pacing {
    Pacing { live: true, ..Pacing::new(recipe, &model.names()) }
}
