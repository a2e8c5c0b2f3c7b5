//! Measuring and checking an adapter: what is behind `foreshock bench`, `foreshock check` and the criterion benchmarks.
//!
//! Every result is checked before it is timed.

mod check;
mod inputs;
mod kernels;
mod methods;
mod paths;
mod shapes;
mod workloads;

pub use check::{CheckResult, check};
pub use kernels::{Ceilings, KernelTiming};
pub use methods::{Latency, MemoryUse, MethodTiming, Sizes, readings, training_steps};
pub use paths::Path;
pub use workloads::{KERNELS, Workload};

use std::time::{Duration, Instant};

use crate::Result;
use crate::gpu::{Gpu, GpuResult, Options};

/// The most that a kernel's result may differ, as a share of its largest value.
const ALLOWED_DIFFERENCE: f64 = 1e-4;
/// What to do about a wrong result.
const ADVICE: &str = "`foreshock check` tells which kernels fail, and `--adapter cpu` avoids them";

/// The adapter that others are compared with: the native one, with its index checks on and its plainest instructions.
fn reference() -> GpuResult<Gpu> {
    Gpu::open(&Options { adapter: "cpu".into(), threads: None, index_checks: true, baseline_instructions: true })
}

/// The largest difference, as a share of the largest expected value. It is infinite if a value is not a number, or if
/// nothing but zeros was expected, which would prove nothing.
fn difference(found: &[f32], expected: &[f32]) -> f64 {
    let largest = expected.iter().fold(0.0f32, |largest, value| largest.max(value.abs()));
    worst(found.iter().zip(expected).map(|(found, expected)| f64::from((found - expected).abs() / largest)))
}

/// The largest of some differences, or infinity if one is not a number.
fn worst(differences: impl Iterator<Item = f64>) -> f64 {
    differences.map(|difference| if difference.is_nan() { f64::INFINITY } else { difference }).fold(0.0, f64::max)
}

/// The seconds that each call of `work` takes, in rising order, after one call to warm up. It is called `least`
/// times, and then until `budget` is spent.
fn timings(least: usize, budget: Duration, mut work: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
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

fn median(mut seconds: Vec<f64>) -> f64 {
    crate::stats::moments::quantile(&mut seconds, 0.5)
}
