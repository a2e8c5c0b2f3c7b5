//! Means, deviations and covariances.

use nalgebra::{DMatrix, DVector};

/// The mean and the sample deviation of the finite `values`; zeros where there are too few.
pub fn mean_and_deviation(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (mut count, mut mean, mut squares) = (0.0f64, 0.0, 0.0);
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
        let (mut count, mut sum, mut products) = (0, DVector::zeros(width), DMatrix::zeros(width, width));
        let mut rows = rows.peekable();
        while rows.peek().is_some() {
            let values: Vec<f64> = rows.by_ref().take(512).flatten().copied().map(f64::from).collect();
            let block = DMatrix::from_vec(width, values.len() / width, values);
            products.gemm(1.0, &block, &block.transpose(), 1.0);
            sum += block.column_sum();
            count += block.ncols();
        }
        let mean = &sum / count.max(1) as f64;
        Self { count, covariance: (products - &sum * mean.transpose()) / (count.max(2) - 1) as f64, mean }
    }

    /// The moments of these columns, in this order.
    pub fn select(&self, columns: &[usize]) -> Self {
        let covariance = self.covariance.select_rows(columns).select_columns(columns);
        Self { count: self.count, mean: self.mean.select_rows(columns), covariance }
    }
}

/// How many independent values a finite series is worth: its length over its integrated autocorrelation.
pub fn independent_count(series: &[f64]) -> f64 {
    let mean = series.iter().sum::<f64>() / series.len() as f64;
    let covariance = |lag: usize| series.iter().zip(&series[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>();
    let variance = covariance(0).max(f64::MIN_POSITIVE);
    let correlations = (1..(series.len() / 2).min(1024)).map(|lag| covariance(lag) / variance);
    series.len() as f64 / (1.0 + 2.0 * correlations.take_while(|&correlation| correlation > 0.05).sum::<f64>())
}
