//! The vector autoregression. Each sensor has two residuals: given the past, and given the past and the other sensors
//! now. The second sees a broken relation, such as a sticking valve.

use nalgebra::{DMatrix, DVector};

use super::{Scan, columns};
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::Runs;
use crate::detectors::quadratic::Affine;
use crate::kernels::ScanTests;
use crate::stats::moments::{Moments, inverse, quantile};

/// The array with the precision of a window, newest row first, and then its mean. Version 1 models lack it.
pub(super) const WINDOW: &str = "window";

const FOLDS: usize = 10;
/// The variances added to every sensor's noise in turn, until the fit carries over to held-out rows. Real plants need
/// them. They cannot be the rule: 1e-4 already hides faults in sensors that are nearly collinear.
const EXTRA_NOISE: [f64; 2] = [1e-4, 1e-2];
/// The error bound of a residual is this many times the most that one deviation of each estimate could move it.
const ERROR_BOUND_FACTOR: f64 = 4.0;
/// An error bound that silences a residual.
const SILENCING_BOUND: f64 = 1e3;

/// A fit carries over if the median residual is under this many times as large on held-out rows as on its own.
const MOST_HELD_OUT_SCALE: f64 = 2.0;
/// The rows that are turned into residuals at a time.
const BLOCK_ROWS: usize = 1024;
/// The rounds in which a residual's scale and the clip that depends on it settle.
const SCALE_ROUNDS: usize = 5;

/// A fitted predictor.
pub(super) struct Predictor {
    pub arrays: Arrays,
    /// Its residuals on held-out rows in time order, scaled to unit variance.
    pub residuals: DMatrix<f64>,
}

/// What predictors with some noise make of rows that they have not learnt.
struct HeldOutResiduals {
    /// The variance that was added to each sensor.
    noise: Vec<f64>,
    /// A row for each window, in time order.
    residuals: DMatrix<f64>,
    /// The deviation of each column.
    scales: DVector<f64>,
}

impl HeldOutResiduals {
    /// For the `windows` of `runs`, which have the moments `all`.
    fn new(settings: &Scan, runs: &Runs, windows: &[&[f32]], all: &Moments, extra_noise: f64) -> Result<Self> {
        let width = all.mean.len();
        let noise: Vec<f64> = runs.traits.noise.iter().map(|noise| noise + extra_noise).collect();
        let mut residuals = DMatrix::zeros(windows.len(), columns(runs.sensors));
        let mut first = 0;
        for fold in 0..FOLDS {
            let held_out = &windows[first..(fold + 1) * windows.len() / FOLDS];
            let rest = all.without(&Moments::of(width, held_out.iter().copied()));
            let map = solve(settings, &rest, &noise, runs.traits.shrinkage)?.map;
            for block in held_out.chunks(BLOCK_ROWS) {
                let centred = DMatrix::from_fn(block.len(), width, |i, j| f64::from(block[i][j]) - rest.mean[j]);
                residuals.rows_mut(first, block.len()).gemm(1.0, &centred, &map, 0.0);
                first += block.len();
            }
        }
        let scales = residuals.column_iter().map(|column| scale(column.as_slice()));
        Ok(Self { noise, scales: DVector::from_iterator(residuals.ncols(), scales), residuals })
    }

    fn carries_over(&self) -> bool {
        let halves = self.scales.as_slice().chunks(self.scales.len() / 2);
        let mut unpadded: Vec<f64> = halves.flat_map(|half| &half[..self.noise.len()]).copied().collect();
        quantile(&mut unpadded, 0.5) < MOST_HELD_OUT_SCALE
    }
}

pub(super) fn fit(settings: &Scan, runs: &Runs) -> Result<Predictor> {
    let lags = settings.order;
    let sensors = runs.sensors;
    let width = (lags + 1) * sensors;
    let windows: Vec<&[f32]> = runs.windows(lags + 1).collect();
    let all = Moments::of(width, windows.iter().copied());

    let mut held_out = HeldOutResiduals::new(settings, runs, &windows, &all, 0.0)?;
    for extra_noise in EXTRA_NOISE {
        if !held_out.carries_over() {
            held_out = HeldOutResiduals::new(settings, runs, &windows, &all, extra_noise)?;
        }
    }
    let HeldOutResiduals { noise, mut residuals, scales } = held_out;

    let solution = solve(settings, &all, &noise, runs.traits.shrinkage)?;
    // With too few rows to predict from all sensors, there are too few to estimate a whole window from.
    let precision = (!settings.own_lags).then(|| window_precision(&solution, &all, &noise)).transpose()?;
    let Solution { mut map, mut offsets, .. } = solution;
    for mut filter in offsets.column_iter_mut() {
        filter /= scale((residuals.columns(0, sensors) * &filter).as_slice());
        filter.component_mul_assign(&scales.rows(0, sensors));
    }
    for (index, &scale) in scales.iter().enumerate() {
        map.column_mut(index).unscale_mut(scale);
        residuals.column_mut(index).unscale_mut(scale);
    }
    discount_imputed(&runs.traits.imputed, &mut map, &mut offsets);
    Ok(Predictor { arrays: store(runs, &map, &offsets, &all.mean, precision)?, residuals })
}

/// Scales down the residuals of sensors of which these shares were `imputed` in training.
fn discount_imputed(imputed: &[f64], map: &mut DMatrix<f64>, offsets: &mut DMatrix<f64>) {
    // Imputed values have no memory, so the predictor leaves that of a seldom measured sensor in its first residual. Half
    // a sum of four of those can have up to four times their variance.
    for (sensor, share) in imputed.iter().enumerate() {
        let unlearnt = (1.0 + 3.0 * share.powi(2)).sqrt();
        map.column_mut(sensor).unscale_mut(unlearnt);
        offsets.row_mut(sensor).scale_mut(unlearnt);
    }
    // They also agree with the fit that they were drawn from better than measured ones will.
    map.unscale_mut((1.0 + imputed.iter().sum::<f64>() / imputed.len() as f64).sqrt());
}

/// The arrays of a model, from a [`Solution`]'s `map` and `offsets` and the `mean` and `precision` of a window.
fn store(
    runs: &Runs,
    map: &DMatrix<f64>,
    offsets: &DMatrix<f64>,
    mean: &DVector<f64>,
    precision: Option<DMatrix<f64>>,
) -> Result<Arrays> {
    let sensors = runs.sensors;
    let width = mean.len();
    let lags = width / sensors - 1;
    // A ring unfolds a window newest first.
    let order: Vec<usize> = (0..width).map(|i| (lags - i / sensors) * sensors + i % sensors).collect();
    let map = map.select_rows(&order);
    let mean = mean.select_rows(&order);
    let mut arrays = Arrays::default();
    arrays.put("offsets", &[sensors], offsets.transpose().iter().map(|&weight| weight as f32).collect());
    if let Some(precision) = precision {
        let precision = precision.select_rows(&order).select_columns(&order);
        arrays.put(WINDOW, &[width], precision.iter().chain(&mean).map(|&entry| entry as f32).collect());
    }
    Affine::store(&mut arrays, "predictor", &mean, &[map.clone(), error_bounds(runs, &map)?]);
    // The error bounds are a map of the mask, which is not centred.
    if let Some(bias) = arrays.singles.get_mut("predictor.bias") {
        bias.values[map.ncols()..].fill(0.0);
    }
    Ok(arrays)
}

/// A fitted autoregression. Its maps take a centred window, oldest row first.
struct Solution {
    /// To the last row's residuals.
    map: DMatrix<f64>,
    /// To the errors of its prediction.
    errors: DMatrix<f64>,
    /// To those errors times their precision.
    given_others: DMatrix<f64>,
    /// [`ScanTests::offsets`]
    offsets: DMatrix<f64>,
}

/// The precision of a window: that of its earlier rows, plus that of the last row given them.
fn window_precision(solution: &Solution, moments: &Moments, noise: &[f64]) -> Result<DMatrix<f64>> {
    let past = moments.mean.len() - noise.len();
    let mut earlier: DMatrix<f64> = moments.covariance.view_range(..past, ..past).into();
    (0..past).for_each(|i| earlier[(i, i)] += noise[i % noise.len()]);
    let mut precision = &solution.given_others * solution.errors.transpose();
    let mut corner = precision.view_range_mut(..past, ..past);
    corner += inverse(earlier)?;
    Ok(precision)
}

/// Least squares with `noise` on the diagonal: the last row is predicted as C_lp (C_pp + noise)⁻¹ times the past rows, where
/// C is the covariance of a window. With `own_lags`, each sensor is predicted from its own past alone.
fn solve(settings: &Scan, moments: &Moments, noise: &[f64], shrinkage: f64) -> Result<Solution> {
    let sensors = noise.len();
    let past = settings.order * sensors;
    let covariance = &moments.covariance;
    let mut errors = DMatrix::zeros(past + sensors, sensors);
    errors.rows_mut(past, sensors).fill_with_identity();
    let groups = if settings.own_lags { sensors } else { 1 };
    for group in 0..groups {
        let inputs: Vec<usize> = (group..past).step_by(groups).collect();
        let targets: Vec<usize> = (past + group..past + sensors).step_by(groups).collect();
        let rows = covariance.select_rows(&inputs);
        let mut gram = rows.select_columns(&inputs);
        for (i, input) in inputs.iter().enumerate() {
            gram[(i, i)] += noise[input % sensors];
        }
        let weights = inverse(gram)? * rows.select_columns(&targets);
        for (j, target) in targets.iter().enumerate() {
            for (i, &input) in inputs.iter().enumerate() {
                errors[(input, target - past)] = -weights[(i, j)];
            }
        }
    }
    let mut unexplained = errors.transpose() * (covariance * &errors);
    for i in 0..sensors {
        unexplained[(i, i)] = (unexplained[(i, i)] + noise[i]) * (1.0 + shrinkage);
    }
    let precision = inverse(unexplained.clone())?;
    let given_others = &errors * &precision;
    let mut map = DMatrix::zeros(past + sensors, columns(sensors));
    // A lasting offset enters at every lag.
    let lasting =
        |map: &DMatrix<f64>, sensor: usize| map.rows_with_step(sensor, settings.order + 1, sensors - 1).row_sum_tr();
    let deviations = unexplained.map_diagonal(f64::sqrt);
    let mut offsets = DMatrix::zeros(sensors, sensors);
    for i in 0..sensors {
        let effect = lasting(&errors, i);
        let filter = lasting(&given_others, i);
        offsets.set_column(i, &(filter.component_mul(&deviations) / filter.dot(&effect).max(1e-12).sqrt()));
        map.set_column(i, &(errors.column(i) / deviations[i]));
        map.set_column(columns(sensors) / 2 + i, &(given_others.column(i) / precision[(i, i)].sqrt()));
    }
    Ok(Solution { map, errors, given_others, offsets })
}

/// The deviation of a held-out residual, not counting its outliers in full, and at least the fitted one.
fn scale(residuals: &[f64]) -> f64 {
    let mut scale = 1.0;
    for _ in 0..SCALE_ROUNDS {
        let squares: f64 = residuals.iter().map(|residual| residual.abs().min(ScanTests::CLIP * scale).powi(2)).sum();
        scale = (squares / residuals.len() as f64).sqrt().max(1.0);
    }
    scale
}

/// The map from the mask of a window to the error bound of each residual. A missing sensor's own are silenced.
fn error_bounds(runs: &Runs, map: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let precision = inverse(runs.lagged_moments(0).covariance)?;
    Ok(DMatrix::from_fn(map.nrows(), map.ncols(), |input, column| match input % runs.sensors {
        sensor if sensor == column % (map.ncols() / 2) => SILENCING_BOUND,
        sensor => ERROR_BOUND_FACTOR * map[(input, column)].abs() / precision[(sensor, sensor)].sqrt(),
    }))
}
