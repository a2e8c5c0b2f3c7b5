//! Estimates for missing values, and for those that were rounded coarsely.
//!
//! An estimate is the conditional mean given the sensors that are there, which is also the value that makes the row
//! least unusual. So a lost sensor adds nothing to a score and takes nothing from the others.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::scaler::clamped;
use crate::Result;
use crate::arrays::Arrays;
use crate::stats::moments::{Moments, inverse};
use crate::stats::random::normal;

/// The masks whose factors are kept.
const REMEMBERED: usize = 8;
/// A rounded value counts as measured again where the other sensors put it this many deviations outside its interval.
const CONTRADICTED: f64 = 3.0;

/// The mask value of a standardised value that rounding may have moved by as much as `reach`.
pub(crate) fn rounding_mask(reach: f64) -> f32 {
    let variance = reach.min(1e3).powi(2);
    (variance / (1.0 + variance)) as f32
}

/// A value that is missing or rough.
#[derive(Clone, Copy, PartialEq)]
struct Masked {
    sensor: usize,
    mask_value: f32,
}

impl Masked {
    /// What the value itself is worth: 0 if it is missing.
    fn precision(self) -> f64 {
        f64::from(self.mask_value).recip() - 1.0
    }
}

/// The Cholesky factor L of the precision of some masked values, given the others.
#[derive(Clone, Default)]
struct Factor {
    masked: Vec<Masked>,
    /// Row after row, up to the diagonal.
    lower: Vec<f64>,
}

impl Factor {
    fn start_of(row: usize) -> usize {
        row * (row + 1) / 2
    }

    /// Factors anew, in the memory that it has.
    fn set(&mut self, masked: &[Masked], precision: &DMatrix<f64>) {
        masked.clone_into(&mut self.masked);
        self.lower.clear();
        for (i, value) in masked.iter().enumerate() {
            for (j, other) in masked[..=i].iter().enumerate() {
                let pairs = self.lower[Self::start_of(i)..].iter().zip(&self.lower[Self::start_of(j)..]);
                let entry = precision[(other.sensor, value.sensor)];
                let rest = entry - pairs.map(|(a, b)| a * b).sum::<f64>();
                self.lower.push(match i == j {
                    true => (rest + value.precision()).max(1e-12 * entry).sqrt(),
                    false => rest / self.lower[Self::start_of(j) + j],
                });
            }
        }
    }

    /// Turns b into L⁻ᵀ(L⁻¹b + z): the solution, plus a draw from its distribution if `noise` gives a normal z.
    fn solve(&self, vector: &mut [f64], mut noise: impl FnMut() -> f64) {
        for i in 0..vector.len() {
            let row = &self.lower[Self::start_of(i)..][..=i];
            let known: f64 = row.iter().zip(&vector[..i]).map(|(a, b)| a * b).sum();
            vector[i] = (vector[i] - known) / row[i];
        }
        vector.iter_mut().for_each(|entry| *entry += noise());
        for i in (0..vector.len()).rev() {
            let row = &self.lower[Self::start_of(i)..][..=i];
            let solved = vector[i] / row[i];
            vector[i] = solved;
            vector[..i].iter_mut().zip(row).for_each(|(entry, weight)| *entry -= weight * solved);
        }
    }
}

/// Fills in rows. It allocates nothing once it has met their masks, or ones as large.
#[derive(Clone)]
pub(crate) struct Imputer {
    mean: DVector<f64>,
    precision: Arc<DMatrix<f64>>,
    /// The latest first.
    factors: Vec<Factor>,
    masked: Vec<Masked>,
    centred: DVector<f64>,
    shifts: Vec<f64>,
}

impl Imputer {
    fn new(mean: DVector<f64>, precision: DMatrix<f64>) -> Self {
        let factors = vec![Factor::default(); REMEMBERED];
        Self {
            centred: mean.clone(),
            mean,
            precision: Arc::new(precision),
            factors,
            masked: Vec::new(),
            shifts: Vec::new(),
        }
    }

    pub fn of(Moments { mean, covariance, .. }: Moments) -> Result<Self> {
        Ok(Self::new(mean, inverse(covariance)?))
    }

    pub fn store(&self, arrays: &mut Arrays) {
        arrays.put("impute.mean", &[], self.mean.as_slice().to_vec());
        arrays.put("impute.precision", &[self.mean.len()], self.precision.as_slice().to_vec());
    }

    pub fn load(arrays: &Arrays, sensors: usize) -> Result<Self> {
        let mean = DVector::from_column_slice(arrays.get("impute.mean", sensors, &[])?);
        let precision = arrays.get("impute.precision", sensors, &[sensors])?;
        Ok(Self::new(mean, DMatrix::from_column_slice(sensors, sensors, precision)))
    }

    /// The deviation of a standardised sensor, given all the others.
    pub fn deviation_given_others(&self, sensor: usize) -> f64 {
        self.precision[(sensor, sensor)].sqrt().recip()
    }

    /// Fills in the values of a row, which holds its values and then their mask.
    pub fn fill(&mut self, row: &mut [f32]) {
        let (values, mask) = row.split_at_mut(self.mean.len());
        if mask.iter().all(|&mask_value| mask_value == 1.0) {
            values.iter_mut().zip(&self.mean).for_each(|(value, &mean)| *value = clamped(mean));
        } else {
            self.estimate(values, mask, || 0.0);
        }
    }

    /// As [`fill`](Self::fill), with the noise that the other sensors leave unexplained. Training rows need that, or a
    /// model would take the estimates' perfect agreement for a relation.
    pub fn draw(&mut self, row: &mut [f32], rng: &mut fastrand::Rng) {
        let (values, mask) = row.split_at_mut(self.mean.len());
        self.estimate(values, mask, || normal(rng));
    }

    fn estimate(&mut self, values: &mut [f32], mask: &mut [f32], noise: impl FnMut() -> f64) {
        self.masked.clear();
        let all = mask.iter().enumerate().map(|(sensor, &mask_value)| Masked { sensor, mask_value });
        self.masked.extend(all.filter(|value| value.mask_value != 0.0));
        if self.masked.is_empty() {
            return;
        }
        for (sensor, centred) in self.centred.iter_mut().enumerate() {
            *centred = if mask[sensor] == 1.0 { 0.0 } else { f64::from(values[sensor]) - self.mean[sensor] };
        }
        self.shifts.clear();
        self.shifts.extend(self.masked.iter().map(|value| -self.precision.column(value.sensor).dot(&self.centred)));
        self.bring_factor_forward();
        self.factors[0].solve(&mut self.shifts, noise);

        for (value, &shift) in self.masked.iter().zip(&self.shifts) {
            let sensor = value.sensor;
            // Infinite for a missing value.
            let reach = value.precision().sqrt().recip();
            let deviation = self.deviation_given_others(sensor);
            let disagreement = shift.abs() * (1.0 + (deviation / reach).powi(2));
            if disagreement > reach + CONTRADICTED * deviation {
                mask[sensor] = 0.0;
            }
            values[sensor] = clamped(self.mean[sensor] + self.centred[sensor] + shift.max(-reach).min(reach));
        }
    }

    /// Makes the first factor that of the masked values.
    fn bring_factor_forward(&mut self) {
        let known = self.factors.iter().position(|factor| factor.masked == self.masked);
        self.factors[..=known.unwrap_or(REMEMBERED - 1)].rotate_right(1);
        if known.is_none() {
            self.factors[0].set(&self.masked, &self.precision);
        }
    }
}
