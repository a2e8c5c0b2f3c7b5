//! Comparing a result with the reference, and timing a piece of work.

use std::time::{Duration, Instant};

use crate::Result;
use crate::gpu::{Gpu, GpuResult, Options};
use crate::stats::moments::quantile;

/// The most that a kernel's result may differ, as a share of its largest value.
pub(super) const ALLOWED_DIFFERENCE: f64 = 1e-4;
/// What to do about a wrong result.
pub(super) const ADVICE: &str = "`foreshock check` tells which kernels fail, and `--adapter cpu` avoids them";

/// The adapter that others are compared with: the native one, with its index checks on and its plainest instructions.
pub(super) fn reference() -> GpuResult<Gpu> {
    Gpu::open(&Options { adapter: "cpu".into(), threads: None, index_checks: true, baseline_instructions: true })
}

/// The largest difference, as a share of the largest expected value. It is infinite if a value is not a number, or if
/// nothing but zeros was expected, which would prove nothing.
pub(super) fn difference(found: &[f32], expected: &[f32]) -> f64 {
    let largest = expected.iter().fold(0.0f32, |largest, value| largest.max(value.abs()));
    worst(found.iter().zip(expected).map(|(found, expected)| f64::from((found - expected).abs() / largest)))
}

/// The largest of some differences, or infinity if one is not a number.
pub(super) fn worst(differences: impl Iterator<Item = f64>) -> f64 {
    differences.map(|difference| if difference.is_nan() { f64::INFINITY } else { difference }).fold(0.0, f64::max)
}

/// The seconds that each call of `work` takes, in rising order, after one call to warm up. It is called `least`
/// times, and then until `budget` is spent.
pub(super) fn timings(least: usize, budget: Duration, mut work: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
    work()?;
    let mut seconds = Vec::new();
    let began = Instant::now();
    while seconds.len() < least || began.elapsed() < budget {
        let started = Instant::now();
        work()?;
        seconds.push(started.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds)
}

pub(super) fn median(mut seconds: Vec<f64>) -> f64 {
    quantile(&mut seconds, 0.5)
}
