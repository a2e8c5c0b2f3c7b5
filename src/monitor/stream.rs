//! What the host remembers of one stream.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::constants::Departures;
use super::events::Tracker;

/// How far a stream has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub rows: u64,
    pub events: Tracker,
    pub departures: Departures,
}

pub(super) struct Stream {
    pub name: String,
    /// As of the last tick that ended. A checkpoint holds this, so a tick that fails leaves no trace in it.
    pub settled: Progress,
    /// Its latest readings as of then, row after row: enough to rebuild all that the device holds of it.
    pub recent: VecDeque<f64>,
    /// Within a tick.
    pub current: Progress,
    /// The last row that was prepared; NaN before the first.
    pub previous: Vec<f64>,
}

impl Stream {
    pub fn new(name: &str, sensors: usize) -> Self {
        let (settled, current, previous) = (Progress::default(), Progress::default(), vec![f64::NAN; sensors]);
        Self { name: name.to_owned(), settled, recent: VecDeque::new(), current, previous }
    }

    /// Takes in a row of a tick that has ended. It keeps the last `most`.
    pub fn settle(&mut self, row: u64, readings: &[f64], most: usize) {
        if row + most as u64 <= self.current.rows {
            return;
        }
        let (held, room) = (self.recent.len(), most * readings.len());
        if held == room {
            self.recent.drain(..readings.len());
        } else if held == self.recent.capacity() {
            self.recent.reserve_exact(held.max(readings.len()).min(room - held));
        }
        self.recent.extend(readings);
        if row == self.current.rows {
            self.settled.clone_from(&self.current);
        }
    }
}
