//! How far each row of a history lies from the rest of it.
//!
//! Each sensor gives two series: its level, and its residual given the other sensors. Their centres and spreads are
//! quantiles, which what is looked for cannot move.

use std::ops::Range;

use nalgebra::DMatrix;

use crate::Result;
use crate::monitor::fitting::rows::Rows;
use crate::stats::moments::{Moments, chi_squared, inverse, quantile};

/// The rows in a block. A block's mean shows a shift that is too small to see in one row.
pub(crate) const BLOCK: usize = 16;
/// A row is measured against the other folds, so that it cannot explain itself.
const FOLDS: usize = 10;
/// A row is far beyond the upper quartile of the distances by this many times the distance between the quartiles.
const FENCE: f64 = 3.0;
/// The deviations beyond which a value is grossly off.
pub(crate) const GROSS: f64 = 20.0;
/// The rows from which a series' spread is taken.
const SAMPLE: usize = 4096;
/// Three in four values of a normal distribution lie within this many deviations.
const THREE_IN_FOUR: f64 = 1.15;

/// One sensor's level, or its residual.
#[derive(Clone)]
pub(crate) struct Series {
    pub sensor: usize,
    is_residual: bool,
    centre: f64,
    /// The deviation of single rows.
    pub row_spread: f64,
    /// That of the means of blocks.
    pub block_spread: f64,
    /// Each block's mean, less the centre.
    pub blocks: Vec<f64>,
}

pub(crate) struct Deviations<'a> {
    rows: &'a Rows,
    /// Row after row, each sensor's value less what the others make of it.
    residuals: Vec<f32>,
    /// ln(1 + D² / sensors) for each row, where D is its Mahalanobis distance.
    distances: Vec<f64>,
    /// The distance beyond which a row is far.
    fence: f64,
    /// The levels, then the residuals.
    pub series: Vec<Series>,
}

impl<'a> Deviations<'a> {
    /// Measures all `rows` against those that are `trusted`.
    pub fn of(rows: &'a Rows, trusted: &[bool]) -> Result<Self> {
        let mut deviations =
            Self { rows, residuals: Vec::new(), distances: Vec::new(), fence: 0.0, series: Vec::new() };
        deviations.measure_rows(trusted)?;
        deviations.fence = deviations.fence(trusted);
        for is_residual in [false, true] {
            for sensor in 0..rows.sensors {
                let series = deviations.describe(sensor, is_residual);
                deviations.series.push(series);
            }
        }
        for row in 0..rows.count() {
            if deviations.is_grossly_off(row) {
                deviations.distances[row] = f64::INFINITY;
            }
        }
        Ok(deviations)
    }

    /// Whether most sensors are grossly off. Many such rows, if they are alike, hide one another from the distance.
    fn is_grossly_off(&self, row: usize) -> bool {
        let levels = self.levels();
        let is_off = |level: &&Series| self.value(level, row).abs() > GROSS * level.row_spread;
        levels.len() > 2 && 2 * levels.iter().filter(is_off).count() > levels.len()
    }

    fn measure_rows(&mut self, trusted: &[bool]) -> Result<()> {
        let rows = self.rows;
        let moments = |range: Range<usize>| {
            Moments::of(rows.sensors, range.filter(|&row| trusted[row]).map(|row| rows.values(row)))
        };
        let all = moments(0..rows.count());
        for fold in rows.folds(FOLDS) {
            let rest = all.without(&moments(fold.clone()));
            let precision = inverse(rows.traits.regularised(rest.covariance))?;
            let diagonal = precision.diagonal();
            for first in fold.clone().step_by(1024) {
                let centred = |sensor, row| f64::from(rows.values(first + row)[sensor]) - rest.mean[sensor];
                let centred = DMatrix::from_fn(rows.sensors, 1024.min(fold.end - first), centred);
                let pulls = &precision * &centred;
                self.residuals.extend(pulls.iter().zip(diagonal.iter().cycle()).map(|(pull, own)| (pull / own) as f32));
                self.distances.extend(pulls.component_mul(&centred).row_mean().iter().map(|mean| mean.ln_1p()));
            }
        }
        Ok(())
    }

    fn fence(&self, trusted: &[bool]) -> f64 {
        let mut distances: Vec<f64> =
            (0..self.count()).filter(|&row| trusted[row]).map(|row| self.distances[row]).collect();
        let low = quantile(&mut distances, 0.25);
        let high = quantile(&mut distances, 0.75);
        // Where most rows are equally far from the mean, the quartiles alone would cut off the tail of plain noise.
        let sensors = self.rows.sensors as f64;
        (chi_squared(sensors, 4.5) / sensors).ln_1p().max(high + FENCE * (high - low))
    }

    fn describe(&self, sensor: usize, is_residual: bool) -> Series {
        let mut series =
            Series { sensor, is_residual, centre: 0.0, row_spread: 0.0, block_spread: 0.0, blocks: Vec::new() };
        let values: Vec<f64> = (0..self.count()).map(|row| self.value(&series, row)).collect();
        let mut sample: Vec<f64> = values.iter().copied().step_by((values.len() / SAMPLE) | 1).collect();
        series.centre = quantile(&mut sample, 0.5);
        let mean = |block: &[f64]| block.iter().sum::<f64>() / BLOCK as f64 - series.centre;
        series.blocks = values.chunks_exact(BLOCK).map(mean).collect();

        let spread = |mut sizes: Vec<f64>| quantile(&mut sizes, 0.75) / THREE_IN_FOUR;
        let rounding = self.rows.traits.noise[sensor].sqrt();
        series.row_spread = spread(sample.iter().map(|value| (value - series.centre).abs()).collect()).max(rounding);
        // A residual's noise may average out over a block. A level may be slow, and a few blocks would not show it.
        let least = if is_residual { series.row_spread / (BLOCK as f64).sqrt() } else { series.row_spread };
        series.block_spread = spread(series.blocks.iter().map(|mean| mean.abs()).collect()).max(least).max(rounding);
        series
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.distances.len()
    }

    pub fn is_far(&self, row: usize) -> bool {
        self.distances[row] > self.fence
    }

    /// A row's value in a `series`, less its centre.
    pub fn value(&self, series: &Series, row: usize) -> f64 {
        let value = match series.is_residual {
            true => self.residuals[row * self.rows.sensors + series.sensor],
            false => self.rows.values(row)[series.sensor],
        };
        f64::from(value) - series.centre
    }

    /// The root mean square of a `series` over some `rows`, with the sign of their mean.
    pub fn size(&self, series: &Series, rows: &Range<usize>) -> f64 {
        let values = rows.clone().step_by(rows.len() / 256 + 1).map(|row| self.value(series, row));
        let squares = values.clone().map(|value| value * value).sum::<f64>() / values.len() as f64;
        squares.sqrt().copysign(values.sum())
    }

    /// The same in the series' own deviations, without a sign.
    pub fn height(&self, series: &Series, rows: &Range<usize>) -> f64 {
        self.size(series, rows).abs() / series.row_spread
    }

    /// The series of the sensors' levels.
    pub fn levels(&self) -> &[Series] {
        &self.series[..self.rows.sensors]
    }
}
