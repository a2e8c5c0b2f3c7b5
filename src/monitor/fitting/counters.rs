//! Recognising counters and totalisers in a history.

use crate::monitor::model::sensors::{Role, Sensor, is_reset};

/// A sensor that never falls is a counter after this many rises, or after fewer if each is by 1.
const RISES: usize = 10;
const UNIT_RISES: usize = 3;
/// Another sensor counts if it has this many steps, if this share of its travel is one way, and if each eighth of its
/// history has a rate within these multiples of the whole's.
const STEADY_STEPS: usize = 200;
const ONE_WAY: f64 = 0.85;
const STEADY_RATES: std::ops::Range<f64> = 0.5..2.0;

/// Makes a `sensor` a counter if its `readings` only rise or start again. `runs` has the run of each.
pub(crate) fn recognise_counter(sensor: &mut Sensor, readings: &[f64], runs: &[usize]) {
    if let Some(rise) = largest_rise(readings, runs) {
        sensor.role = Role::Counter;
        sensor.spread = rise;
    } else if let Some(step) = largest_steady_step(readings, runs) {
        sensor.role = Role::Counter;
        sensor.spread = step.abs();
        sensor.counts_down = step < 0.0;
    }
}

/// The largest rise from row to row, if `readings` are those of a counter.
pub(crate) fn largest_rise(readings: &[f64], runs: &[usize]) -> Option<f64> {
    let measured = readings.iter().zip(runs).filter(|(reading, _)| reading.is_finite());
    let mut rises = 0;
    let mut resets = 0;
    let mut largest_rise: f64 = 0.0;
    let mut all_by_one = true;
    for ((&last, run), (&reading, next_run)) in measured.clone().zip(measured.skip(1)) {
        if run != next_run || reading == last {
            continue;
        } else if reading > last && last >= 0.0 {
            rises += 1;
            largest_rise = largest_rise.max(reading - last);
            all_by_one &= reading - last == 1.0;
        } else if last > 0.0 && is_reset(last, reading) {
            resets += 1;
        } else {
            return None;
        }
    }
    (rises >= RISES * (1 + resets) || (all_by_one && resets == 0 && rises >= UNIT_RISES)).then_some(largest_rise)
}

/// The largest step, with the sign of the rate, if `readings` go one way at a steady rate and hardly ever turn back, as
/// those of a countdown or a noisy totaliser do. A measurement that merely drifts is neither as steady nor as clean.
fn largest_steady_step(readings: &[f64], runs: &[usize]) -> Option<f64> {
    let pairs = readings.windows(2).zip(runs.windows(2)).filter(|(_, runs)| runs[0] == runs[1]);
    let steps: Vec<f64> = pairs.map(|(pair, _)| pair[1] - pair[0]).filter(|step| step.is_finite()).collect();
    let mean = |steps: &[f64]| steps.iter().sum::<f64>() / steps.len() as f64;
    let rate = mean(&steps);
    let sizes: Vec<f64> = steps.iter().map(|step| step.abs()).collect();
    let is_steady = |part: &[f64]| STEADY_RATES.contains(&(mean(part) / rate));
    let counts = steps.len() >= STEADY_STEPS
        && rate.abs() >= ONE_WAY * mean(&sizes)
        && steps.chunks_exact(steps.len() / 8).all(is_steady);
    counts.then(|| sizes.into_iter().fold(0.0, f64::max).copysign(rate))
}
