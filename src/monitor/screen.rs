//! Finding the training rows that are not normal operation: a start-up transient, and a few outliers.

use nalgebra::DMatrix;

use super::history::Row;
use super::training::Rows;
use crate::Result;
use crate::stats::moments::{Moments, chi_squared, inverse, quantile};

const FOLDS: usize = 10;
/// A row is far beyond the upper quartile by this many times the distance between the quartiles.
const FENCE: f64 = 3.0;
/// The largest share of rows that may go as outliers. More would be a mode of the plant, and is normal.
const OUTLIERS: f64 = 0.01;

/// Which of `history` to keep. `rows` are the same, standardised.
pub(super) fn screen(history: &[Row], rows: &Rows, notes: &mut Vec<String>) -> Result<Vec<bool>> {
    let (mut keep, mut transient) = (vec![true; history.len()], 0);
    // Where most rows are equally far from the mean, the quartiles alone would cut off the tail of plain noise.
    let usual = (chi_squared(rows.sensors as f64, 4.5) / rows.sensors as f64).ln_1p();
    // Outliers hide one another, so the second pass measures without those that the first found.
    for _ in 0..2 {
        let distances = distances(rows, &keep)?;
        let mut kept: Vec<f64> =
            distances.iter().zip(&keep).filter_map(|(&distance, &keep)| keep.then_some(distance)).collect();
        let [low, high] = [0.25, 0.75].map(|share| quantile(&mut kept, share));
        let is_far = |row: usize| distances[row] > usual.max(high + FENCE * (high - low));

        keep.fill(true);
        let mut first = 0;
        for run in history.chunk_by(|a, b| a.run == b.run) {
            keep[first..][..start_up((first..).take(run.len() / 4).map(is_far), run.len())].fill(false);
            first += run.len();
        }
        transient = keep.iter().filter(|keep| !**keep).count();
        let mut far: Vec<usize> = (0..keep.len()).filter(|&row| keep[row] && is_far(row)).collect();
        far.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));
        far.iter().take((OUTLIERS * keep.len() as f64).ceil() as usize).for_each(|&row| keep[row] = false);
        if keep.iter().all(|&keep| keep) {
            break;
        }
    }
    let outliers = keep.iter().filter(|keep| !**keep).count() - transient;
    notes.extend((transient > 0).then(|| format!("left out {transient} rows at the start as a start-up transient")));
    notes.extend((outliers > 0).then(|| format!("left out {outliers} row(s) as outliers")));
    Ok(keep)
}

/// The length of a run's transient: twice the stretch in which most rows are `far`, since it fades slowly.
fn start_up(far: impl Iterator<Item = bool>, rows: usize) -> usize {
    let (mut balance, mut best) = (0, (0, 0));
    for (length, far) in (1..).zip(far) {
        balance += if far { 1 } else { -1 };
        best = if balance > best.0 { (balance, length) } else { best };
    }
    if best.1 >= 4 { (2 * best.1).min(rows / 4) } else { 0 }
}

/// ln(1 + D² / sensors) for each row, where D is its Mahalanobis distance from the kept rows of the other folds.
fn distances(rows: &Rows, keep: &[bool]) -> Result<Vec<f64>> {
    let moments = |range: std::ops::Range<usize>| {
        Moments::of(rows.sensors, range.filter(|&row| keep[row]).map(|row| rows.values(row)))
    };
    let (all, mut distances) = (moments(0..keep.len()), Vec::new());
    for fold in rows.folds(FOLDS) {
        let rest = all.without(&moments(fold.clone()));
        let precision = inverse(rows.traits.regularised(rest.covariance))?;
        for first in fold.clone().step_by(1024) {
            let centred = |sensor, row| f64::from(rows.values(first + row)[sensor]) - rest.mean[sensor];
            let block = DMatrix::from_fn(rows.sensors, 1024.min(fold.end - first), centred);
            distances.extend((&precision * &block).component_mul(&block).row_mean().iter().map(|mean| mean.ln_1p()));
        }
    }
    Ok(distances)
}
