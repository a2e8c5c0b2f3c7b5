//! Bayesian optimisation: a Gaussian process with the Matérn 5/2 covariance, and the expected improvement.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::Objective;
use crate::stats::kde::normal_tail;
use crate::stats::moments::mean_and_deviation;

/// The length scales on the unit cube, of which the likeliest is taken.
const LENGTHS: [f64; 5] = [0.03, 0.06, 0.12, 0.25, 0.5];
/// The variance of a value's own noise, as a share of all.
const NOISE: f64 = 1e-4;
/// An improvement counts from this many deviations on, which keeps the search from settling early.
const EXPLORATION: f64 = 0.01;
/// The random points among which the next one is chosen, for each dimension.
const CANDIDATES: usize = 300;
/// A point without a value counts as this many deviations worse than the worst.
const FAILURE_PENALTY: f64 = 0.5;

pub(super) fn minimise<E>(objective: &mut Objective<E>, evaluations: usize, seed: u64) -> Result<(), E> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let dimensions = objective.dimensions();
    // The first third of the points make a Latin hypercube: along each axis, one lies in each stratum.
    let first_points = evaluations.div_ceil(3);
    let mut strata = vec![(0..first_points).collect::<Vec<_>>(); dimensions];
    for axis in &mut strata {
        rng.shuffle(axis);
    }
    let mut points = Vec::new();
    let mut values = Vec::new();
    while points.len() < evaluations {
        let index = points.len();
        let point = if index < first_points {
            DVector::from_fn(dimensions, |axis, _| (strata[axis][index] as f64 + rng.f64()) / first_points as f64)
        } else {
            most_promising(GaussianProcess::likeliest(&points, &values), dimensions, &mut rng)
        };
        values.push(objective.value(point.as_slice())?);
        points.push(point);
    }
    Ok(())
}

/// Of many random points, the one with the largest expected improvement. Without a `process`, any will do.
fn most_promising(process: Option<GaussianProcess>, dimensions: usize, rng: &mut fastrand::Rng) -> DVector<f64> {
    let mut best = DVector::zeros(dimensions);
    let mut best_improvement = f64::NEG_INFINITY;
    for _ in 0..CANDIDATES * dimensions {
        let point = DVector::from_fn(dimensions, |_, _| rng.f64());
        let improvement = process.as_ref().map_or(0.0, |process| process.expected_improvement(&point));
        if improvement.total_cmp(&best_improvement).is_ge() {
            best = point;
            best_improvement = improvement;
        }
    }
    best
}

/// The Matérn 5/2 covariance, (1 + r + r² / 3) exp(-r), where r is √5 times the distance over the `length` scale.
fn covariance(one: &DVector<f64>, other: &DVector<f64>, length: f64) -> f64 {
    let r = 5f64.sqrt() * one.metric_distance(other) / length;
    (1.0 + r + r * r / 3.0) * (-r).exp()
}

/// A Gaussian process through the standardised values y of some points, whose covariance matrix is K.
struct GaussianProcess<'a> {
    points: &'a [DVector<f64>],
    length: f64,
    /// The Cholesky factor of K.
    factor: Cholesky<f64, Dyn>,
    /// K⁻¹ y
    weights: DVector<f64>,
    /// The least of y.
    least: f64,
    /// yᵀ K⁻¹ y + ln |K|, which is -2 times the log-likelihood but for a constant.
    deviance: f64,
}

impl<'a> GaussianProcess<'a> {
    /// The process with the length scale that explains the `values` best. `None` while no point has a finite one.
    fn likeliest(points: &'a [DVector<f64>], values: &[f64]) -> Option<Self> {
        let (mean, deviation) = mean_and_deviation(values.iter().copied());
        let standardised = values.iter().map(|value| (value - mean) / deviation.max(1e-300));
        let worst = standardised.clone().filter(|value| value.is_finite()).reduce(f64::max)?;
        let targets =
            DVector::from_iterator(values.len(), standardised.map(|value| value.min(worst + FAILURE_PENALTY)));
        let processes = LENGTHS.into_iter().filter_map(|length| Self::fit(points, &targets, length));
        processes.min_by(|one, other| one.deviance.total_cmp(&other.deviance))
    }

    fn fit(points: &'a [DVector<f64>], targets: &DVector<f64>, length: f64) -> Option<Self> {
        let entry = |row: usize, column: usize| {
            covariance(&points[row], &points[column], length) + NOISE * f64::from(row == column)
        };
        let factor = DMatrix::from_fn(points.len(), points.len(), entry).cholesky()?;
        let weights = factor.solve(targets);
        let deviance = targets.dot(&weights) + factor.ln_determinant();
        Some(Self { points, length, factor, weights, least: targets.min(), deviance })
    }

    /// σ (z Φ(z) + φ(z)), where the prediction at `point` has the deviation σ and lies z of those below the least value.
    fn expected_improvement(&self, point: &DVector<f64>) -> f64 {
        let covariances =
            DVector::from_fn(self.points.len(), |index, _| covariance(&self.points[index], point, self.length));
        let mean = covariances.dot(&self.weights);
        let deviation = (1.0 - covariances.dot(&self.factor.solve(&covariances))).max(1e-12).sqrt();
        let z = (self.least - EXPLORATION - mean) / deviation;
        let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
        deviation * (z * normal_tail(-z) + density)
    }
}
