//! Finding the training rows that are not normal operation.

/// A reading is wild beyond this many times the range that holds nine in ten of its sensor's.
const WILD: f64 = 100.0;

/// The `share` quantile of `values`, which it reorders.
pub(super) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let index = (share * values.len().saturating_sub(1) as f64).round() as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(index, f64::total_cmp).1 }
}

/// The range outside which one sensor's readings are wild, such as a historian's 6.4e29 or -9999.
pub(super) fn tame_range(readings: &[f64]) -> [f64; 2] {
    let mut measured: Vec<f64> = readings.iter().copied().filter(|reading| reading.is_finite()).collect();
    let [low, high] = [0.05, 0.95].map(|share| quantile(&mut measured, share));
    // A signal that is seldom on has no range to go by.
    let reach = if high > low { WILD * (high - low) } else { 1e6 * high.abs().max(1.0) };
    [(low - reach).max(-1e150), (high + reach).min(1e150)]
}
