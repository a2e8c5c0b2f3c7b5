//! What a timeline takes in: whole rows, or single readings.

use crate::table::Time;

/// Where a row or a reading stood in its input.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin<'a> {
    /// Among the data rows, from 1.
    pub number: usize,
    pub time: Option<Time>,
    /// The time as it was written.
    pub text: &'a str,
    pub stream: &'a str,
    /// Whether a column of labels says so.
    pub faulty: bool,
}

/// The values of an entry.
#[derive(Clone, Copy)]
pub(crate) enum Readings<'a> {
    /// A value for each sensor.
    Row(&'a [f64]),
    /// An entry of a long table. NaN says that the sensor failed. The index after the last sensor's is the label's.
    One { sensor: usize, value: f64 },
}

/// A row or a single reading, with its time and its stream.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub origin: Origin<'a>,
    pub readings: Readings<'a>,
}

impl Readings<'_> {
    /// A hash of a row's values, by which a repeat is known. A single reading says too little to have one.
    pub fn fingerprint(self) -> Option<u64> {
        let Readings::Row(values) = self else { return None };
        // A sum, so that no term waits for the one before.
        let terms = values.iter().zip(1..).map(|(value, position)| mixed(value.to_bits().wrapping_add(position)));
        Some(terms.fold(0, u64::wrapping_add))
    }
}

/// Spreads every bit of `word` over the result, by folding a wide product.
pub(super) fn mixed(word: u64) -> u64 {
    /// 2⁶⁴ over the golden ratio, as in Fibonacci hashing.
    const MULTIPLIER: u128 = 0x9e37_79b9_7f4a_7c15;
    let product = u128::from(word) * MULTIPLIER;
    (product >> 64) as u64 ^ product as u64
}

/// Whether a row has a reading, but for no more than half of the sensors, as where each tag is written on its own line.
pub(super) fn is_sparse(values: &[f64]) -> bool {
    (1..=values.len() / 2).contains(&values.iter().filter(|value| value.is_finite()).count())
}
