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
const EXTRA_NOISE: [f64; 3] = [0.0, 1e-4, 1e-2];
/// The doubt about a residual is this many times the most that one deviation of each estimate could move it.
const CAUTION: f64 = 4.0;
/// A doubt that silences a residual.
const SILENCE: f64 = 1e3;

/// Returns the predictor, and its residuals on held-out rows in time order, scaled to unit variance.
pub(super) fn fit(settings: &Scan, runs: &Runs) -> Result<(Arrays, DMatrix<f64>)> {
    let (lags, sensors) = (settings.order, runs.sensors);
    let windows: Vec<&[f32]> = runs.windows(lags + 1).collect();
    let width = (lags + 1) * sensors;
    let folds: Vec<_> =
        (0..FOLDS).map(|i| &windows[i * windows.len() / FOLDS..(i + 1) * windows.len() / FOLDS]).collect();
    let of_fold = |fold: &[&[f32]]| Moments::of(width, fold.iter().copied());
    let all = of_fold(&windows);

    let mut residuals = DMatrix::zeros(windows.len(), columns(sensors));
    let (mut scales, mut noise) = (DVector::zeros(0), Vec::new());
    for extra in EXTRA_NOISE {
        noise = runs.traits.noise.iter().map(|noise| noise + extra).collect();
        let mut first = 0;
        for fold in &folds {
            let rest = all.without(&of_fold(fold));
            let map = solve(settings, &rest, &noise, runs.traits.shrinkage)?.map;
            for block in fold.chunks(1024) {
                let centred = DMatrix::from_fn(block.len(), width, |i, j| f64::from(block[i][j]) - rest.mean[j]);
                residuals.rows_mut(first, block.len()).gemm(1.0, &centred, &map, 0.0);
                first += block.len();
            }
        }
        scales = DVector::from_iterator(residuals.ncols(), residuals.column_iter().map(|u| scale(u.as_slice())));
        let mut real: Vec<f64> =
            scales.as_slice().chunks(scales.len() / 2).flat_map(|half| &half[..sensors]).copied().collect();
        if quantile(&mut real, 0.5) < 2.0 {
            break;
        }
    }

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
    // Drawn values have no memory, so the predictor leaves that of a seldom measured sensor in its first residual. Half
    // a sum of four of those can have up to four times their variance.
    for (sensor, drawn) in runs.traits.imputed.iter().enumerate() {
        let unlearnt = (1.0 + 3.0 * drawn.powi(2)).sqrt();
        map.column_mut(sensor).unscale_mut(unlearnt);
        offsets.row_mut(sensor).scale_mut(unlearnt);
    }
    // They also agree with the fit that they were drawn from better than measured ones will.
    map.unscale_mut((1.0 + runs.traits.imputed.iter().sum::<f64>() / sensors as f64).sqrt());
    // A ring unfolds a window newest first.
    let order: Vec<usize> = (0..width).map(|i| (lags - i / sensors) * sensors + i % sensors).collect();
    let (map, mean) = (map.select_rows(&order), all.mean.select_rows(&order));
    let mut arrays = Arrays::default();
    arrays.put("offsets", &[sensors], offsets.transpose().iter().map(|&weight| weight as f32).collect());
    if let Some(precision) = precision {
        let precision = precision.select_rows(&order).select_columns(&order);
        arrays.put(WINDOW, &[width], precision.iter().chain(&mean).map(|&entry| entry as f32).collect());
    }
    Affine::store(&mut arrays, "predictor", &mean, &[map.clone(), doubts(runs, &map)?]);
    if let Some(bias) = arrays.singles.get_mut("predictor.bias") {
        bias.values[map.ncols()..].fill(0.0);
    }
    Ok((arrays, residuals))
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

fn solve(settings: &Scan, moments: &Moments, noise: &[f64], shrinkage: f64) -> Result<Solution> {
    let (sensors, past) = (noise.len(), settings.order * noise.len());
    let covariance = &moments.covariance;
    let mut errors = DMatrix::zeros(past + sensors, sensors);
    errors.rows_mut(past, sensors).fill_with_identity();
    let groups = if settings.own_lags { sensors } else { 1 };
    for group in 0..groups {
        let [inputs, targets] =
            [0..past, past..past + sensors].map(|all| all.skip(group).step_by(groups).collect::<Vec<_>>());
        let rows = covariance.select_rows(&inputs);
        let mut gram = rows.select_columns(&inputs);
        inputs.iter().enumerate().for_each(|(i, input)| gram[(i, i)] += noise[input % sensors]);
        let weights = inverse(gram)? * rows.select_columns(&targets);
        for (j, target) in targets.iter().enumerate() {
            inputs.iter().enumerate().for_each(|(i, &input)| errors[(input, target - past)] = -weights[(i, j)]);
        }
    }
    let mut unexplained = errors.transpose() * (covariance * &errors);
    (0..sensors).for_each(|i| unexplained[(i, i)] = (unexplained[(i, i)] + noise[i]) * (1.0 + shrinkage));
    let precision = inverse(unexplained.clone())?;
    let (given_others, mut map) = (&errors * &precision, DMatrix::zeros(past + sensors, columns(sensors)));
    // A lasting offset enters at every lag.
    let lasting =
        |map: &DMatrix<f64>, sensor: usize| map.rows_with_step(sensor, settings.order + 1, sensors - 1).row_sum_tr();
    let (deviations, mut offsets) = (unexplained.map_diagonal(f64::sqrt), DMatrix::zeros(sensors, sensors));
    for i in 0..sensors {
        let (effect, filter) = (lasting(&errors, i), lasting(&given_others, i));
        offsets.set_column(i, &(filter.component_mul(&deviations) / filter.dot(&effect).max(1e-12).sqrt()));
        map.set_column(i, &(errors.column(i) / deviations[i]));
        map.set_column(columns(sensors) / 2 + i, &(given_others.column(i) / precision[(i, i)].sqrt()));
    }
    Ok(Solution { map, errors, given_others, offsets })
}

/// The deviation of a held-out residual, not counting its outliers in full, and at least the fitted one.
fn scale(residuals: &[f64]) -> f64 {
    (0..5).fold(1.0, |scale, _| {
        let squares: f64 = residuals.iter().map(|u| u.abs().min(ScanTests::CLIP * scale).powi(2)).sum();
        (squares / residuals.len() as f64).sqrt().max(1.0)
    })
}

/// The map from the marks of a window to the doubt about each residual. A missing sensor's own are silenced.
fn doubts(runs: &Runs, map: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let precision = inverse(runs.lagged_moments(0).covariance)?;
    Ok(DMatrix::from_fn(map.nrows(), map.ncols(), |input, column| match input % runs.sensors {
        sensor if sensor == column % (map.ncols() / 2) => SILENCE,
        sensor => CAUTION * map[(input, column)].abs() / precision[(sensor, sensor)].sqrt(),
    }))
}
