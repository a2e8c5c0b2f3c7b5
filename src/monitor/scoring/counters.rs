//! Watching counters and totalisers. Their level says only how long the plant has run, so no detector sees them.

use serde::{Deserialize, Serialize};

use crate::monitor::model::header::Rules;
use crate::monitor::model::sensors::{Sensor, is_reset};

/// Where one counter stands.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Count {
    /// Its farthest reading since it last started again.
    peak: f64,
    /// The stream's row of its last reading.
    row: u64,
}

/// One stream's counters, in the order of the model's sensors.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Counts(Vec<Option<Count>>);

impl Counts {
    /// Forgets where they stood, as is right after a gap in time.
    pub fn forget(&mut self) {
        self.0.fill(None);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    /// Takes in a `reading` of the counter with this `number`, and says whether it did something else than count: it
    /// rose far faster than ever in training, or fell far back. So a slow measurement that was taken for a counter is
    /// still watched.
    pub fn follow(&mut self, rules: &Rules, number: usize, counter: &Sensor, row: u64, reading: f64) -> bool {
        if !reading.is_finite() {
            return false;
        }
        self.0.resize(self.0.len().max(number + 1), None);
        let count = self.0[number].get_or_insert(Count { peak: reading, row });
        let rows = row.saturating_sub(std::mem::replace(&mut count.row, row)) as f64;
        let change = if counter.counts_down { count.peak - reading } else { reading - count.peak };
        let starts_again =
            if counter.counts_down { is_reset(reading, count.peak) } else { is_reset(count.peak, reading) };
        if change > 0.0 || starts_again {
            count.peak = reading;
            return change > rules.counter_leap * counter.spread * rows;
        }
        -change > rules.counter_leap * counter.deviation
    }
}
