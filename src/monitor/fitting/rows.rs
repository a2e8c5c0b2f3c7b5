//! Training rows as the detectors take them, and their folds.

use std::ops::Range;

use super::history::Row;
use crate::detectors::Gaps;
use crate::detectors::{Runs, Traits};
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::scaler::Scaler;
use crate::monitor::model::sensors::{Role, Sensor};
use crate::stats::moments::independent_count;

/// Where a training row stands.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub run: usize,
    /// How many rows came right before it with none left out.
    pub earlier: usize,
}

/// Rows as the detectors take them.
#[derive(Clone)]
pub(crate) struct Rows {
    /// The varying sensors.
    pub sensors: usize,
    pub traits: Traits,
    /// Each row's values and then their mask.
    masked: Vec<f32>,
    pub positions: Vec<Position>,
}

impl Rows {
    /// Standardises rows whose readings are those of `sensors`. Missing values stand at the mean.
    pub fn new(history: &[Row], sensors: &[Sensor]) -> Self {
        let scaler = Scaler::new(sensors);
        let mut masked = Vec::with_capacity(2 * scaler.varying.len() * history.len());
        let mut positions = Vec::new();
        for stretch in history.chunk_by(|earlier, row| row.follows(earlier)) {
            let previous = [&[][..]].into_iter().chain(stretch.iter().map(|row| &*row.readings));
            for (earlier, (row, previous)) in stretch.iter().zip(previous).enumerate() {
                scaler.push(&row.readings, previous, &mut masked);
                positions.push(Position { run: row.run, earlier });
            }
        }
        let varying: Vec<_> = scaler.varying.iter().map(|&index| &sensors[index]).collect();
        let drifting = varying.iter().filter(|sensor| sensor.role == Role::Steps).count();
        let mut traits = Traits::new(varying.iter().map(|sensor| sensor.noise).collect(), history.len(), drifting);
        for mask in masked.chunks(varying.len()).skip(1).step_by(2) {
            for (share, &mask_value) in traits.imputed.iter_mut().zip(mask) {
                *share += f64::from(mask_value) / history.len() as f64;
            }
        }
        let mut rows = Self { sensors: varying.len(), traits, masked, positions };
        rows.traits.memory = (0..rows.sensors).map(|sensor| rows.memory_of(sensor)).collect();
        rows
    }

    /// See [`Traits::memory`].
    fn memory_of(&self, sensor: usize) -> f64 {
        if self.traits.imputed[sensor] == 0.0 {
            return 0.0;
        }
        let measured = (0..self.count()).filter(|&row| self.mask(row)[sensor] == 0.0);
        let values: Vec<f64> = measured.map(|row| f64::from(self.values(row)[sensor])).collect();
        self.count() as f64 / independent_count(&values).max(1.0)
    }

    pub fn fill(&mut self, imputer: &mut Imputer) {
        self.masked.chunks_mut(2 * self.sensors).for_each(|row| imputer.fill(row));
    }

    pub fn masked(&self, rows: Range<usize>) -> &[f32] {
        &self.masked[2 * self.sensors * rows.start..2 * self.sensors * rows.end]
    }

    pub fn values(&self, row: usize) -> &[f32] {
        &self.masked[2 * self.sensors * row..][..self.sensors]
    }

    pub fn values_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.masked[2 * self.sensors * row..][..self.sensors]
    }

    pub fn mask(&self, row: usize) -> &[f32] {
        &self.masked(row..row + 1)[self.sensors..]
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    fn outside(&self, held_out: &Range<usize>) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..held_out.start).chain(held_out.end..self.count())
    }

    /// All rows, cut between runs, and at their `gaps` unless those are to be closed.
    pub fn all_runs(&self, gaps: Gaps) -> Runs {
        self.runs_without(&(0..0), gaps)
    }

    /// The same without those that are `held_out`, which leave a gap.
    pub fn runs_without(&self, held_out: &Range<usize>, gaps: Gaps) -> Runs {
        let mut runs: Vec<Vec<f32>> = Vec::new();
        let mut last_run = None;
        for row in self.outside(held_out) {
            let Position { run, earlier } = self.positions[row];
            let is_same_run = last_run.replace(run) == Some(run);
            let follows_gap = earlier == 0 || row == held_out.end;
            let goes_on = is_same_run && (gaps == Gaps::Closed || !follows_gap);
            match runs.last_mut() {
                Some(values) if goes_on => values.extend_from_slice(self.values(row)),
                _ => runs.push(self.values(row).to_vec()),
            }
        }
        Runs { sensors: self.sensors, runs, traits: self.traits.clone() }
    }

    /// Contiguous stretches of equal length.
    pub fn folds(&self, count: usize) -> Vec<Range<usize>> {
        (0..count).map(|fold| fold * self.count() / count..(fold + 1) * self.count() / count).collect()
    }

    /// The same rows, standardised as if those of `held_out` had never been seen.
    pub fn rescaled_without(&self, held_out: &Range<usize>) -> Self {
        let mut sums = vec![0.0; self.sensors];
        let mut squares = vec![0.0; self.sensors];
        for row in self.outside(held_out) {
            for ((sum, square), &value) in sums.iter_mut().zip(&mut squares).zip(self.values(row)) {
                *sum += f64::from(value);
                *square += f64::from(value).powi(2);
            }
        }
        let count = (self.count() - held_out.len()) as f64;
        let mut rescaled = self.clone();
        let mut means = Vec::new();
        let mut scales = Vec::new();
        for (sensor, noise) in rescaled.traits.noise.iter_mut().enumerate() {
            let mean = sums[sensor] / count;
            let variance = (squares[sensor] / count - mean.powi(2)).max(0.0) + *noise;
            *noise /= variance;
            means.push(mean as f32);
            scales.push(variance.sqrt().recip() as f32);
        }
        for row in rescaled.masked.chunks_mut(2 * self.sensors) {
            for (value, (mean, scale)) in row.iter_mut().zip(means.iter().zip(&scales)) {
                *value = (*value - mean) * scale;
            }
        }
        rescaled
    }
}
