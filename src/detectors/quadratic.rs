//! Statistics of the form ‖Pᵀ(x - mean)‖², and the blame for them.
//!
//! The device projects and then squares: xᵀMx in `f32` would drown the small directions of an ill-conditioned
//! covariance. A sensor's blame is its reconstruction-based contribution, (ξᵀMx)² / ξᵀMξ for M = PPᵀ: how far the
//! statistic would fall if that sensor alone were corrected. The direction ξ is an offset in the sensor at every lag.

use nalgebra::{DMatrix, DVector};

use super::conversion::{interleaved, singles};
use crate::Result;
use crate::arrays::Arrays;
use crate::gpu::{Gpu, GpuResult, Recording};
use crate::kernels::{Activation, Map, Matmul, Matrix};
use crate::stats::ica;
use crate::stats::moments::Moments;
use crate::stats::pca::Pca;

/// FastICA sees at most this many rows, evenly spread.
const ICA_ROWS: usize = 4096;

/// A pair of statistics, each as its factor P: one of the leading components, and one of all the others.
pub(super) struct Factors {
    /// T² or I².
    pub leading: DMatrix<f64>,
    /// Q or Ie².
    pub residual: DMatrix<f64>,
}

impl Factors {
    /// Both, in the order in which methods give them.
    pub fn into_vec(self) -> Vec<DMatrix<f64>> {
        vec![self.leading, self.residual]
    }
}

/// The factors of T² and Q, with the components that hold `variance` in T².
pub(super) fn pca_factors(pca: &Pca, variance: f64) -> Factors {
    let kept = pca.components_for(variance);
    Factors { leading: pca.whitening().columns(0, kept).into(), residual: pca.loadings.columns_range(kept..).into() }
}

/// The factors of I² and Ie², with `components` in I², or fewer so that Ie² has one.
pub(super) fn ica_factors<'a>(
    rows: impl Iterator<Item = &'a [f32]>,
    moments: &Moments,
    pca: &Pca,
    components: usize,
) -> Factors {
    let sample: Vec<_> = rows.step_by(moments.count.div_ceil(ICA_ROWS).max(1)).collect();
    let sensors = moments.mean.len();
    let centred =
        DMatrix::from_fn(sample.len(), sensors, |row, column| f64::from(sample[row][column]) - moments.mean[column]);
    let unmixing = ica::unmixing(&centred, pca);
    let kept = components.min(sensors - 1).max(1);
    Factors { leading: unmixing.columns(0, kept).into(), residual: unmixing.columns_range(kept..).into() }
}

/// The map y = x weight + bias, in one or more parts.
pub(super) struct Affine {
    pub weight: Matrix,
    pub bias: Matrix,
}

impl Affine {
    /// Stores the map from x to (x - mean) P, with a part for each of `factors`.
    pub fn store(arrays: &mut Arrays, name: &str, mean: &DVector<f64>, factors: &[DMatrix<f64>]) {
        let row_shape = [factors.len(), factors[0].ncols()];
        let bias = factors.iter().flat_map(|factor| factor.column_iter().map(|column| -column.dot(mean)));
        arrays.put(&format!("{name}.weight"), &row_shape, interleaved(factors));
        arrays.put(&format!("{name}.bias"), &row_shape, singles(bias));
    }

    /// The map of one part that was stored under `name`.
    pub fn load(gpu: &Gpu, arrays: &Arrays, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = arrays.get(&format!("{name}.weight"), inputs, &[1, outputs])?;
        let bias = arrays.get(&format!("{name}.bias"), 1, &[1, outputs])?;
        Ok(Self { weight: Matrix::from_rows(gpu, outputs, weight)?, bias: Matrix::from_rows(gpu, outputs, bias)? })
    }

    /// A map of several parts, each in buffers of its own, since together they might outgrow one.
    pub fn load_apart<const PARTS: usize>(
        gpu: &Gpu,
        arrays: &Arrays,
        name: &str,
        inputs: usize,
        outputs: usize,
    ) -> Result<Vec<Self>> {
        let upload = |role: &str, rows, part| -> Result<Matrix> {
            let all = arrays.get::<f32>(&format!("{name}.{role}"), rows, &[PARTS, outputs])?;
            let own: Vec<&[f32]> = all.chunks(outputs).skip(part).step_by(PARTS).collect();
            Ok(Matrix::from_rows(gpu, outputs, &own.concat())?)
        };
        (0..PARTS)
            .map(|part| Ok(Self { weight: upload("weight", inputs, part)?, bias: upload("bias", 1, part)? }))
            .collect()
    }

    /// The map as a kernel for one row takes it.
    pub fn as_map(&self) -> Map<'_> {
        Map { weight: &self.weight, bias: Some(&self.bias) }
    }

    /// x weight + bias
    pub fn product<'a>(&'a self, x: &'a Matrix) -> Matmul<'a> {
        Matmul::new(x, &self.weight).bias(&self.bias)
    }

    /// activation(x weight + bias), for each part. An `x` of one part serves them all.
    pub fn apply(&self, recording: &mut Recording, x: &Matrix, activation: Activation) -> GpuResult<Matrix> {
        let y = Matrix::in_parts(recording.gpu(), self.weight.parts(), x.rows(), self.weight.columns())?;
        self.apply_into(recording, x, activation, &y)?;
        Ok(y)
    }

    /// As [`apply`](Self::apply), into `y`.
    pub fn apply_into(
        &self,
        recording: &mut Recording,
        x: &Matrix,
        activation: Activation,
        y: &Matrix,
    ) -> GpuResult<()> {
        let x = if x.parts() == 1 { &x.repeated(y.parts()) } else { x };
        self.product(x).activation(activation).record(recording, y)
    }
}

/// Stores the projection on all of `factors`, and the sums of its squares that make each statistic.
pub(super) fn store_statistics(arrays: &mut Arrays, mean: &DVector<f64>, factors: &[DMatrix<f64>]) {
    let columns: Vec<_> = factors.iter().flat_map(|factor| factor.column_iter()).collect();
    Affine::store(arrays, "projection", mean, &[DMatrix::from_columns(&columns)]);
    let mut sums = DMatrix::zeros(columns.len(), factors.len());
    let mut first = 0;
    for (statistic, factor) in factors.iter().enumerate() {
        sums.view_mut((first, statistic), (factor.ncols(), 1)).fill(1.0);
        first += factor.ncols();
    }
    Affine::store(arrays, "sums", &DVector::zeros(columns.len()), &[sums]);
}

/// Stores the map whose squares are each sensor's contribution to each of `factors`.
pub(super) fn store_blame(arrays: &mut Arrays, sensors: usize, mean: &DVector<f64>, factors: &[DMatrix<f64>]) {
    let blame = |factor: &DMatrix<f64>| {
        let mut directions = DMatrix::zeros(factor.ncols(), sensors);
        for (input, row) in factor.row_iter().enumerate() {
            let mut direction = directions.column_mut(input % sensors);
            direction += row.transpose();
        }
        for mut direction in directions.column_iter_mut() {
            direction.try_normalize_mut(1e-12);
        }
        factor * directions
    };
    Affine::store(arrays, "blame", mean, &factors.iter().map(blame).collect::<Vec<_>>());
}

/// What [`store_statistics`] stored, on the device.
pub(super) struct QuadraticStatistics {
    pub projection: Affine,
    pub sums: Affine,
}

impl QuadraticStatistics {
    /// `count` statistics of `inputs`, whose factors have `projected` columns in all.
    pub fn load(gpu: &Gpu, arrays: &Arrays, inputs: usize, projected: usize, count: usize) -> Result<Self> {
        let projection = Affine::load(gpu, arrays, "projection", inputs, projected)?;
        Ok(Self { projection, sums: Affine::load(gpu, arrays, "sums", projected, count)? })
    }

    /// Records the `activation` of the statistics of `x` into `statistics`.
    pub fn record(
        &self,
        recording: &mut Recording,
        x: &Matrix,
        activation: Activation,
        statistics: &Matrix,
    ) -> GpuResult<()> {
        let squares = self.projection.apply(recording, x, Activation::Square)?;
        self.sums.apply_into(recording, &squares, activation, statistics)
    }
}
