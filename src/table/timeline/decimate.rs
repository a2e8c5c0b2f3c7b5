//! Keeps every Nth row, after a low-pass filter that stops what the lower rate could not show.
//!
//! The filter is a sinc under a Blackman window, [`SPAN`] kept rows long. It looks only backwards, so that no row
//! depends on later ones, and gives nothing until it is full, so that there is no start-up transient.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use crate::table::Problem;

/// The largest factor of decimation.
pub const MAX_DECIMATION: usize = 10_000;

/// The window's transition is 5.5 / `SPAN` of the new rate wide: from 80% of the new Nyquist frequency to 100%.
const SPAN: usize = 56;

/// The middle of the transition, as a share of the new rate.
const CUTOFF: f64 = 0.45;

/// The filter for one factor.
#[derive(Clone)]
pub(super) struct Decimator {
    pub factor: usize,
    taps: Vec<f64>,
}

/// One stream's part in the filter. A row adds to the `SPAN` outputs that it is part of, so memory does not grow with
/// the factor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Filtered {
    factor: usize,
    /// The rows that have come since the filter started.
    rows: usize,
    /// A ring of unfinished output rows.
    #[serde(with = "bits")]
    sums: Vec<f64>,
    /// Each sensor's last reading, which stands in for a missing one.
    #[serde(with = "bits")]
    held: Vec<f64>,
    /// Whether the filter has started anew since the last row that was kept.
    pub follows_gap: bool,
}

impl Filtered {
    /// Whether one that was read from a file suits this many sensors.
    pub fn fits(&self, sensors: usize) -> bool {
        self.held.len() == sensors && self.sums.len() == SPAN * sensors
    }
}

impl Decimator {
    pub fn new(factor: usize) -> Result<Decimator, Problem> {
        if !(1..=MAX_DECIMATION).contains(&factor) {
            return Err(Problem::BadDecimation { factor, limit: MAX_DECIMATION });
        }
        let length = SPAN * factor;
        let tap = |index: usize| {
            // The length is even, so no tap is at the centre and this is never zero.
            let offset = index as f64 - (length - 1) as f64 / 2.0;
            let phase = 2.0 * PI * offset / length as f64;
            let blackman_window = 0.42 + 0.5 * libm::cos(phase) + 0.08 * libm::cos(2.0 * phase);
            blackman_window * libm::sin(2.0 * PI * CUTOFF * offset / factor as f64) / offset
        };
        let gain: f64 = (0..length).map(tap).sum();
        let taps = (0..length).map(|index| tap(index) / gain).collect();
        Ok(Decimator { factor, taps })
    }

    /// The rows that fill the filter.
    pub fn length(&self) -> usize {
        self.taps.len()
    }

    /// A stream's state, which starts anew if there is none for this factor or a gap has come.
    pub fn state<'a>(&self, state: &'a mut Option<Filtered>, sensors: usize, gap: bool) -> &'a mut Filtered {
        let restarts = state.take_if(|state| gap || state.factor != self.factor).is_some();
        state.get_or_insert_with(|| Filtered {
            factor: self.factor,
            rows: 0,
            sums: vec![0.0; SPAN * sensors],
            held: vec![f64::NAN; sensors],
            follows_gap: restarts,
        })
    }

    /// Takes a row in, and returns whether it is kept. `kept` then has the filtered values, and missing ones stay so.
    pub fn filter(&self, state: &mut Filtered, values: &[f64], kept: &mut Vec<f64>) -> bool {
        for (held, &value) in state.held.iter_mut().zip(values).filter(|(_, value)| value.is_finite()) {
            *held = value;
        }
        // The latest output that this row is part of, and where the row lies between two kept ones.
        let newest = state.rows / self.factor;
        let phase = state.rows % self.factor;
        let slot = |output: usize| output % SPAN * values.len()..(output % SPAN + 1) * values.len();
        for age in 0..SPAN.min(newest + 1) {
            let tap = self.taps[age * self.factor + phase];
            for (sum, held) in state.sums[slot(newest - age)].iter_mut().zip(&state.held) {
                *sum += tap * held;
            }
        }
        state.rows += 1;
        if phase + 1 < self.factor || state.rows < self.length() {
            return false;
        }
        kept.clear();
        // In the ring, the oldest output comes after the newest. It is now complete.
        for (value, sum) in values.iter().zip(&mut state.sums[slot(newest + 1)]) {
            kept.push(if value.is_finite() { *sum } else { f64::NAN });
            *sum = 0.0;
        }
        true
    }
}

/// Saves numbers by their bits, since JSON has no NaN.
mod bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().map(|value| value.to_bits()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        Ok(Vec::<u64>::deserialize(deserializer)?.into_iter().map(f64::from_bits).collect())
    }
}
