//! Bayesian optimisation: a Gaussian process with the Matérn 5/2 covariance, and the expected improvement.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::Problem;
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

pub(super) fn minimise<E>(problem: &mut Problem<E>, evaluations: usize, seed: u64) -> Result<(), E> {
    let (mut rng, dimensions) = (fastrand::Rng::with_seed(seed), problem.bounds.len());
    // The first third of the points make a Latin hypercube.
    let spread = evaluations.div_ceil(3);
    let mut strata = vec![(0..spread).collect::<Vec<_>>(); dimensions];
    strata.iter_mut().for_each(|axis| rng.shuffle(axis));
    let (mut points, mut values) = (Vec::<DVector<f64>>::new(), Vec::new());
    while points.len() < evaluations {
        let index = points.len();
        let point = if index < spread {
            DVector::from_fn(dimensions, |axis, _| (strata[axis][index] as f64 + rng.f64()) / spread as f64)
        } else {
            let process = Process::likeliest(&points, &values);
            let candidates = (0..CANDIDATES * dimensions).map(|_| DVector::from_fn(dimensions, |_, _| rng.f64()));
            let rated = candidates.map(|point| (process.as_ref().map_or(0.0, |gp| gp.improvement(&point)), point));
            rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(|| DVector::zeros(0), |best| best.1)
        };
        values.push(problem.value(point.as_slice())?);
        points.push(point);
    }
    Ok(())
}

struct Process<'a> {
    points: &'a [DVector<f64>],
    length: f64,
    factor: Cholesky<f64, Dyn>,
    weights: DVector<f64>,
    least: f64,
}

fn covariance(a: &DVector<f64>, b: &DVector<f64>, length: f64) -> f64 {
    let r = 5f64.sqrt() * a.metric_distance(b) / length;
    (1.0 + r + r * r / 3.0) * (-r).exp()
}

impl<'a> Process<'a> {
    /// A point without a value counts as a little worse than the worst. `None` while no point has one.
    fn likeliest(points: &'a [DVector<f64>], values: &[f64]) -> Option<Self> {
        let (mean, deviation) = mean_and_deviation(values.iter().copied());
        let standard = values.iter().map(|value| (value - mean) / deviation.max(1e-300));
        let worst = standard.clone().filter(|value| value.is_finite()).reduce(f64::max)?;
        let targets = DVector::from_iterator(values.len(), standard.map(|value| value.min(worst + 0.5)));
        let with_length = |length| {
            let entry = |i: usize, j: usize| covariance(&points[i], &points[j], length) + NOISE * f64::from(i == j);
            let factor = DMatrix::from_fn(points.len(), points.len(), entry).cholesky()?;
            let weights = factor.solve(&targets);
            let surprise = targets.dot(&weights) + factor.ln_determinant();
            Some((surprise, Self { points, length, factor, weights, least: targets.min() }))
        };
        LENGTHS.into_iter().filter_map(with_length).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    fn improvement(&self, point: &DVector<f64>) -> f64 {
        let links = DVector::from_fn(self.points.len(), |i, _| covariance(&self.points[i], point, self.length));
        let deviation = (1.0 - links.dot(&self.factor.solve(&links))).max(1e-12).sqrt();
        let z = (self.least - EXPLORATION - links.dot(&self.weights)) / deviation;
        deviation * (z * normal_tail(-z) + (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt())
    }
}
