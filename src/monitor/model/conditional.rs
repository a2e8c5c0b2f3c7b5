//! One row under one mode's Gaussian, as its sensors are set aside one by one.
//!
//! With the precision P and the row's offset e from the centre, the pull on a sensor is (Pe)ᵢ. Its conditional mean is
//! its value less pull / Pᵢᵢ, and its conditional variance 1 / Pᵢᵢ. Setting a sensor aside is one step of a Cholesky
//! factorisation, which leaves the precision and the pulls of the sensors that remain.

use nalgebra::DVector;

use crate::detectors::Mode;

/// The least precision that a sensor is left with, against rounding. Its deviation is then 1,000 times its usual one.
const LEAST_PRECISION: f64 = 1e-6;

/// A sensor's distribution given the sensors that remain.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub mean: f64,
    pub deviation: f64,
}

/// A sensor that was set aside.
struct Step {
    column: usize,
    /// Its column of the Cholesky factor, for all sensors.
    factor: DVector<f64>,
    /// Its pull at the time, in deviations.
    residual: f64,
}

pub(crate) struct Conditional<'a> {
    mode: &'a Mode,
    values: &'a DVector<f64>,
    pulls: DVector<f64>,
    /// The diagonal of the precision of the sensors that remain.
    precisions: DVector<f64>,
    remains: Vec<bool>,
    steps: Vec<Step>,
}

impl<'a> Conditional<'a> {
    /// A row of standardised `values` in which every sensor remains.
    pub fn new(mode: &'a Mode, values: &'a DVector<f64>) -> Self {
        Self {
            mode,
            values,
            pulls: &mode.precision * (values - &mode.centre),
            precisions: mode.precision.diagonal(),
            remains: vec![true; values.len()],
            steps: Vec::new(),
        }
    }

    /// The number of sensors that were set aside.
    pub fn aside(&self) -> usize {
        self.steps.len()
    }

    fn precision(&self, column: usize) -> f64 {
        self.precisions[column].max(LEAST_PRECISION)
    }

    /// The remaining sensor that is farthest from its conditional mean, and by how many times its deviation and its
    /// entry of `spreads`.
    pub fn least_likely(&self, spreads: &[f64]) -> Option<(usize, f64)> {
        let remaining = (0..self.remains.len()).filter(|&column| self.remains[column]);
        let deviations = |column: usize| self.pulls[column].abs() / (self.precision(column).sqrt() * spreads[column]);
        remaining.map(|column| (column, deviations(column))).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Stops a remaining sensor from explaining the others.
    pub fn set_aside(&mut self, column: usize) {
        let root = self.precision(column).sqrt();
        let mut factor: DVector<f64> = self.mode.precision.column(column).into();
        for step in &self.steps {
            factor.axpy(-step.factor[column], &step.factor, 1.0);
        }
        factor /= root;
        factor[column] = root;
        let residual = self.pulls[column] / root;
        self.pulls.axpy(-residual, &factor, 1.0);
        self.precisions.zip_apply(&factor, |precision, entry| *precision -= entry * entry);
        self.remains[column] = false;
        self.steps.push(Step { column, factor, residual });
    }

    /// Each sensor's distribution given all the others that remain.
    pub fn estimates(&self) -> Vec<Estimate> {
        let given_the_others = |column: usize| Estimate {
            mean: self.values[column] - self.pulls[column] / self.precision(column),
            deviation: self.precision(column).sqrt().recip(),
        };
        let mut estimates: Vec<Estimate> = (0..self.values.len()).map(given_the_others).collect();
        // For the factor L of the sensors that are aside, their shifts are L⁻ᵀ residuals and their covariance L⁻ᵀL⁻¹.
        for (first, own) in self.steps.iter().enumerate() {
            let later = &self.steps[first..];
            let mut inverse_column = Vec::with_capacity(later.len());
            for step in later {
                let known: f64 =
                    later.iter().zip(&inverse_column).map(|(s, entry)| s.factor[step.column] * entry).sum();
                inverse_column.push((f64::from(inverse_column.is_empty()) - known) / step.factor[step.column]);
            }
            let shift: f64 = later.iter().zip(&inverse_column).map(|(step, entry)| step.residual * entry).sum();
            let variance: f64 = inverse_column.iter().map(|entry| entry * entry).sum();
            estimates[own.column] = Estimate { mean: self.values[own.column] - shift, deviation: variance.sqrt() };
        }
        estimates
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;

    #[test]
    fn estimates_are_those_of_a_regression_on_the_sensors_that_remain() {
        let mut rng = fastrand::Rng::with_seed(1);
        let root = DMatrix::from_fn(6, 8, |_, _| rng.f64() - 0.5);
        let covariance = &root * root.transpose();
        let centre = DVector::from_fn(6, |_, _| rng.f64());
        let values = DVector::from_fn(6, |_, _| 3.0 * rng.f64());
        let mode = Mode { share: 1.0, centre: centre.clone(), precision: covariance.clone().try_inverse().unwrap() };
        let mut row = Conditional::new(&mode, &values);
        let aside = [4, 0, 3];
        aside.into_iter().for_each(|column| row.set_aside(column));

        for (column, estimate) in row.estimates().into_iter().enumerate() {
            let given: Vec<usize> = (0..6).filter(|other| *other != column && !aside.contains(other)).collect();
            let cross = covariance.column(column).select_rows(&given);
            let weights = covariance.select_rows(&given).select_columns(&given).try_inverse().unwrap() * &cross;
            let mean = centre[column] + weights.dot(&(&values - &centre).select_rows(&given));
            let deviation = (covariance[(column, column)] - weights.dot(&cross)).sqrt();
            assert!((estimate.mean - mean).abs() < 1e-9 && (estimate.deviation - deviation).abs() < 1e-9, "{column}");
        }
    }
}
