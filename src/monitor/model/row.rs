//! Loops over the sensors of one row, which the host runs for every row. They have no branches, and are compiled for
//! each set of vector instructions that the processor may have.

use fearless_simd::{Level, dispatch};

/// Runs `work`, which must be inlined for that to help, with the processor's widest vectors.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _simd => work())
}

#[inline(always)]
pub(crate) fn count_missing(readings: &[f64]) -> usize {
    readings.iter().map(|reading| usize::from(!reading.is_finite())).sum()
}
