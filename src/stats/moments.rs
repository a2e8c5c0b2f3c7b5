//! Means, deviations and covariances.

use nalgebra::{DMatrix, DVector};

/// The rows that are multiplied at once for a covariance.
const BLOCK_ROWS: usize = 512;

/// The mean and the sample deviation of the finite `values`, by Welford's method; zeros where there are too few.
pub(crate) fn mean_and_deviation(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut count = 0.0f64;
    let mut mean = 0.0;
    let mut squares = 0.0;
    for value in values.filter(|value| value.is_finite()) {
        count += 1.0;
        let step = value - mean;
        mean += step / count;
        squares += step * (value - mean);
    }
    (mean, (squares / (count - 1.0).max(1.0)).sqrt())
}

/// The mean and covariance of some rows.
pub struct Moments {
    /// The number of rows.
    pub count: usize,
    /// The mean row.
    pub mean: DVector<f64>,
    /// The sample covariance.
    pub covariance: DMatrix<f64>,
}

impl Moments {
    /// The moments of `rows` of `width` values, which should be roughly centred already.
    pub fn of<'a>(width: usize, rows: impl Iterator<Item = &'a [f32]>) -> Self {
        let mut count = 0;
        let mut sum = DVector::zeros(width);
        let mut products = DMatrix::zeros(width, width);
        let mut rows = rows.peekable();
        while rows.peek().is_some() {
            let values: Vec<f64> = rows.by_ref().take(BLOCK_ROWS).flatten().copied().map(f64::from).collect();
            let block = DMatrix::from_vec(width, values.len() / width, values);
            products.gemm(1.0, &block, &block.transpose(), 1.0);
            sum += block.column_sum();
            count += block.ncols();
        }
        let mean = &sum / count.max(1) as f64;
        let covariance = (products - &sum * mean.transpose()) / (count.max(2) - 1) as f64;
        Self { count, mean, covariance }
    }

    /// The moments of these rows without `some` of them.
    pub fn without(&self, some: &Self) -> Self {
        let count = self.count - some.count;
        let all = self.count as f64;
        let part = some.count as f64;
        let rest = count.max(2) as f64;
        let shift = &some.mean - &self.mean;
        let mut scatter = &self.covariance * (all - 1.0) - &some.covariance * (part - 1.0).max(0.0);
        // This takes away the scatter between the two groups: (all · part / rest) shift shiftᵀ.
        scatter.ger(-all * part / rest, &shift, &shift, 1.0);
        Self { count, mean: &self.mean - shift * (part / rest), covariance: scatter / (rest - 1.0) }
    }

    /// The moments of these columns, in this order.
    pub fn select(&self, columns: &[usize]) -> Self {
        let covariance = self.covariance.select_rows(columns).select_columns(columns);
        Self { count: self.count, mean: self.mean.select_rows(columns), covariance }
    }
}

/// How many independent values a finite series is worth: its length over its integrated autocorrelation.
pub(crate) fn independent_count(series: &[f64]) -> f64 {
    if series.iter().all(|&value| value == series[0]) {
        return series.len() as f64;
    }
    let count = series.len();
    let values = DVector::from_column_slice(series);
    let centred = values.add_scalar(-values.mean());
    let variance = centred.norm_squared();
    let mut correlation_time = 1.0;
    let mut lag = 1;
    while lag < count {
        let covariance = centred.rows(0, count - lag).dot(&centred.rows(lag, count - lag));
        if covariance <= 0.0 {
            break;
        }
        // A long memory is smooth, so one lag stands for more as they grow: for about 3% of its length.
        let lags = 1 + lag / 32;
        correlation_time += 2.0 * lags as f64 * covariance / variance;
        lag += lags;
    }
    count as f64 / correlation_time
}

/// The point of a χ² distribution that is as rare as this many `deviations` of a normal one, by Wilson and Hilferty.
pub(crate) fn chi_squared(freedom: f64, deviations: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    freedom * (1.0 - variance + deviations * variance.sqrt()).powi(3)
}

/// The `share` quantile of `values`, which it reorders; 0 if there are none.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let index = (share * values.len().saturating_sub(1) as f64).round() as usize;
    if values.is_empty() {
        return 0.0;
    }
    let (_below, value, _above) = values.select_nth_unstable_by(index, f64::total_cmp);
    *value
}

/// The deviation of the centred normal distribution that has the same 95th percentile of size as `values`.
pub(crate) fn robust_deviation(values: impl Iterator<Item = f32>) -> f64 {
    /// The 95th percentile of a standard normal number's size.
    const NORMAL_PERCENTILE: f64 = 1.96;
    let mut sizes: Vec<f64> = values.map(|value| f64::from(value.abs())).collect();
    quantile(&mut sizes, 0.95) / NORMAL_PERCENTILE
}

/// The inverse of a covariance.
pub(crate) fn inverse(covariance: DMatrix<f64>) -> crate::Result<DMatrix<f64>> {
    Ok(super::decompose::Precision::of(&covariance)?.matrix)
}
