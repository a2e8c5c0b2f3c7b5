//! Measuring speed: the workloads and the timings behind `foreshock bench` and the criterion benchmarks.
//!
//! Every result is checked before it is timed.

mod kernels;
mod methods;

pub use kernels::{Ceilings, KERNELS, KernelTiming, Workload};
pub use methods::{MethodTiming, Sizes, readings, training_steps};

use std::time::{Duration, Instant};

use crate::Result;

/// The seconds that each call of `work` takes, in rising order, after one call to warm up. It is called `least`
/// times, and then until `budget` is spent.
fn timings(least: usize, budget: Duration, mut work: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
    work()?;
    let (mut seconds, began) = (Vec::new(), Instant::now());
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
