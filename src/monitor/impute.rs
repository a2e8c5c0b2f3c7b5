//! Estimates for missing values.
//!
//! An estimate is the conditional mean given the sensors that are there, which is also the value that makes the row
//! least unusual. So a lost sensor adds nothing to a score and takes nothing from the others.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::arrays::Arrays;
use crate::stats::moments::{Moments, inverse};
use crate::stats::random::normal;

/// The patterns of missing sensors whose solutions are kept.
const REMEMBERED: usize = 8;

#[derive(Clone)]
pub(super) struct Imputer {
    mean: DVector<f64>,
    precision: DMatrix<f64>,
    /// Lists of missing sensors, each with the inverse of its block of the precision; the latest first.
    solved: Vec<(Vec<usize>, DMatrix<f64>)>,
}

impl Imputer {
    pub fn of(Moments { mean, covariance, .. }: Moments) -> Result<Self> {
        Ok(Self { mean, precision: inverse(covariance)?, solved: Vec::new() })
    }

    pub fn store(&self, arrays: &mut Arrays) {
        arrays.put("impute.mean", &[], self.mean.as_slice().to_vec());
        arrays.put("impute.precision", &[self.mean.len()], self.precision.as_slice().to_vec());
    }

    pub fn load(arrays: &Arrays, sensors: usize) -> Result<Self> {
        let mean = DVector::from_column_slice(arrays.get("impute.mean", sensors, &[])?);
        let precision =
            DMatrix::from_column_slice(sensors, sensors, arrays.get("impute.precision", sensors, &[sensors])?);
        Ok(Self { mean, precision, solved: Vec::new() })
    }

    /// Fills in the values of a row, which holds its values and then their marks.
    pub fn fill(&mut self, marked: &mut [f32]) {
        let (values, marks) = marked.split_at_mut(self.mean.len());
        let missing: Vec<usize> = (0..values.len()).filter(|&sensor| marks[sensor] != 0.0).collect();
        if missing.is_empty() {
            return;
        }
        let centred = |i: usize, _| if marks[i] == 0.0 { f64::from(values[i]) - self.mean[i] } else { 0.0 };
        let centred = DVector::from_fn(values.len(), centred);
        let pull = DVector::from_fn(missing.len(), |i, _| self.precision.column(missing[i]).dot(&centred));
        let shift = if missing.len() == values.len() { pull } else { self.inverse(&missing) * pull };
        for (&sensor, shift) in missing.iter().zip(&shift) {
            values[sensor] = super::sensors::clamped(self.mean[sensor] - shift);
        }
    }

    /// As [`fill`](Self::fill), with the noise that the other sensors leave unexplained. Training rows need that, or a
    /// model would take the estimates' perfect agreement for a relation.
    pub fn draw(&mut self, marked: &mut [f32], rng: &mut fastrand::Rng) {
        self.fill(marked);
        let (values, marks) = marked.split_at_mut(self.mean.len());
        for sensor in (0..values.len()).filter(|&sensor| marks[sensor] != 0.0) {
            values[sensor] += (normal(rng) / self.precision[(sensor, sensor)].sqrt()) as f32;
        }
    }

    fn inverse(&mut self, missing: &[usize]) -> &DMatrix<f64> {
        let known = self.solved.iter().position(|(sensors, _)| sensors == missing);
        let entry = known.map(|index| self.solved.remove(index)).unwrap_or_else(|| {
            let block = self.precision.select_rows(missing).select_columns(missing);
            (missing.to_vec(), inverse(block).unwrap_or_else(|_| DMatrix::zeros(missing.len(), missing.len())))
        });
        self.solved.insert(0, entry);
        self.solved.truncate(REMEMBERED);
        &self.solved[0].1
    }
}
