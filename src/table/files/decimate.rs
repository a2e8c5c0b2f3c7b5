//! Keeps every Nth row, after a low-pass filter that stops what the lower rate could not show.
//!
//! The filter is a sinc under a Blackman window, [`SPAN`] kept rows long. It looks only backwards, so that no row
//! depends on later ones, and gives nothing until it is full, so that there is no start-up transient.

use std::collections::HashMap;
use std::f64::consts::PI;

use super::MAX_DECIMATION;
use super::row::Row;
use crate::table::Problem;

/// The window's transition is 5.5 / `SPAN` of the new rate wide: from 80% of the new Nyquist frequency to 100%.
const SPAN: usize = 56;

/// The middle of the transition, as a share of the new rate.
const CUTOFF: f64 = 0.45;

/// Filters the rows of each stream apart from the others.
pub struct Decimator {
    factor: usize,
    sensors: usize,
    taps: Vec<f64>,
    streams: HashMap<String, State>,
}

/// A row adds to the `SPAN` outputs that it is part of, so memory does not grow with the factor.
struct State {
    rows: usize,
    /// A ring of unfinished output rows.
    sums: Vec<f64>,
    /// Each sensor's last reading, which stands in for a missing one.
    held: Vec<f64>,
}

impl Decimator {
    pub fn new(factor: usize, sensors: usize) -> Result<Decimator, Problem> {
        if !(1..=MAX_DECIMATION).contains(&factor) {
            return Err(Problem::BadDecimation { factor, limit: MAX_DECIMATION });
        }
        let length = SPAN * factor;
        let tap = |index: usize| {
            // The length is even, so no tap is at the centre and this is never zero.
            let offset = index as f64 - (length - 1) as f64 / 2.0;
            let phase = 2.0 * PI * offset / length as f64;
            let window = 0.42 + 0.5 * libm::cos(phase) + 0.08 * libm::cos(2.0 * phase);
            window * libm::sin(2.0 * PI * CUTOFF * offset / factor as f64) / offset
        };
        let gain: f64 = (0..length).map(tap).sum();
        let taps = (0..length).map(|index| tap(index) / gain).collect();
        Ok(Decimator { factor, sensors, taps, streams: HashMap::new() })
    }

    /// Takes a row in, and returns whether it is kept. Its values are then the filtered ones, or stay missing.
    pub fn filter(&mut self, row: &mut Row) -> bool {
        let state = self.streams.entry(row.stream.clone()).or_insert_with(|| State {
            rows: 0,
            sums: vec![0.0; SPAN * self.sensors],
            held: vec![f64::NAN; self.sensors],
        });
        for (held, &value) in state.held.iter_mut().zip(&row.values).filter(|(_, value)| value.is_finite()) {
            *held = value;
        }
        let (newest, phase) = (state.rows / self.factor, state.rows % self.factor);
        let slot = |output: usize| output % SPAN * self.sensors..(output % SPAN + 1) * self.sensors;
        for age in 0..SPAN.min(newest + 1) {
            let tap = self.taps[age * self.factor + phase];
            state.sums[slot(newest - age)].iter_mut().zip(&state.held).for_each(|(sum, held)| *sum += tap * held);
        }
        state.rows += 1;
        let kept = phase + 1 == self.factor && state.rows >= self.taps.len();
        if kept {
            for (value, sum) in row.values.iter_mut().zip(&mut state.sums[slot(newest + 1)]) {
                *value = if value.is_finite() { *sum } else { f64::NAN };
                *sum = 0.0;
            }
        }
        kept
    }

    /// Refuses an input that never filled the filter.
    pub fn check_end(&self) -> Result<(), Problem> {
        let (rows, needed) = (self.streams.values().map(|state| state.rows).max().unwrap_or(0), self.taps.len());
        if rows < needed { Err(Problem::TooShortToDecimate { rows, needed }) } else { Ok(()) }
    }
}
