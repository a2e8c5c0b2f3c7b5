//! The leading eigenpairs of a centred Gram matrix, by a block iteration whose large products run on the device.

use nalgebra::{DMatrix, DVector};

use super::Centring;
use crate::detectors::conversion::{by_rows, download, singles};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Gram, Matmul, Matrix};
use crate::stats::decompose;
use crate::stats::random::normal;
use crate::{Error, Result};

/// The vectors in the first block. It doubles while it is too small for the eigenvalues that count.
const FIRST_BLOCK: usize = 48;
/// The vectors beyond the wanted ones, which hasten those.
const SPARE: usize = 12;
/// Vectors within a cluster of eigenvalues converge slowly, and any basis of the cluster serves a chart as well.
const MAX_ROUNDS: usize = 10;
/// The residual of an eigenpair as a share of its eigenvalue. The eigenvalue's own error goes with its square.
const TOLERANCE: f64 = 1e-3;
/// The rounding of a product in `f32`, as a share of the largest eigenvalue.
const ROUNDING: f64 = 1e-6;

/// The leading eigenpairs.
pub(super) struct Eigenpairs {
    /// The positive eigenvalues that count, largest first.
    pub values: DVector<f64>,
    /// A column for each.
    pub vectors: DMatrix<f64>,
    /// The negative eigenvalues that were met, as a share of the positive ones.
    pub negative_share: f64,
}

/// The best estimates of eigenpairs within the span of a block, by the method of Rayleigh and Ritz.
struct RitzPairs {
    values: DVector<f64>,
    vectors: DMatrix<f64>,
    /// The matrix times `vectors`.
    images: DMatrix<f64>,
    /// The size below which an eigenvalue is rounding.
    rounding: f64,
}

impl RitzPairs {
    fn of(gpu: &Gpu, centred: &Matrix, block: DMatrix<f64>) -> Result<Self> {
        let basis = orthonormal(block)?;
        let image = product(gpu, centred, &basis)?;
        let reduced = basis.transpose() * &image;
        let eigen = decompose::Eigen::of(&((&reduced + reduced.transpose()) / 2.0));
        Ok(Self {
            vectors: basis * &eigen.vectors,
            images: image * eigen.vectors,
            rounding: ROUNDING * eigen.values.amax(),
            values: eigen.values,
        })
    }

    fn has_converged(&self, index: usize) -> bool {
        let residual = self.images.column(index) - self.values[index] * self.vectors.column(index);
        residual.norm() <= TOLERANCE * self.values[index] + self.rounding
    }

    /// The size of the negative eigenvalues together.
    fn negative_sum(&self) -> f64 {
        -self.values.iter().filter(|&&value| value < -self.rounding).sum::<f64>()
    }

    /// The block for the next round. The shift keeps its rank when the matrix has less.
    fn next_block(self) -> DMatrix<f64> {
        self.images + self.rounding * self.vectors
    }
}

/// At `most` so many eigenpairs, each with more than `share` of the sum of the positive eigenvalues.
pub(super) fn leading(gpu: &Gpu, centring: &Centring, rows: &Matrix, share: f64, most: usize) -> Result<Eigenpairs> {
    let centred = centred_gram(gpu, centring, rows)?;
    let count = rows.rows();
    // Centring takes one from the rank.
    let full_rank = count - 1;
    let widest = (most + SPARE).min(full_rank);
    let mut rng = fastrand::Rng::with_seed(0);
    let mut block = widened(DMatrix::zeros(count, 0), FIRST_BLOCK.min(widest), &mut rng);
    let mut round = 0;
    loop {
        round += 1;
        let size = block.ncols();
        let ritz = RitzPairs::of(gpu, &centred, block)?;
        let trace = centring.variance * count as f64;
        let positive_sum = trace + ritz.negative_sum();
        let least = (share * positive_sum).max(ritz.rounding);

        let counting = ritz.values.iter().filter(|value| value.abs() > least).count();
        if size < widest && counting + SPARE > size {
            block = widened(ritz.next_block(), (2 * size).min(widest), &mut rng);
            round = 0;
            continue;
        }
        let kept: Vec<usize> = (0..size).filter(|&index| ritz.values[index] > least).take(most).collect();
        let has_converged = round > 1 && kept.iter().all(|&index| ritz.has_converged(index));
        let is_done = has_converged || size == full_rank || round >= MAX_ROUNDS;
        if !is_done {
            block = ritz.next_block();
            continue;
        }

        if kept.is_empty() {
            let cause = "has no eigenvalue large enough to keep; lower `share` or choose a wider kernel";
            return Err(Error::Numerical(format!("the Gram matrix of {} {cause}", centring.kernel)));
        }
        return Ok(Eigenpairs {
            values: ritz.values.select_rows(&kept),
            vectors: ritz.vectors.select_columns(&kept),
            negative_share: ritz.negative_sum() / positive_sum,
        });
    }
}

/// `block`, with random columns added until it has `size`.
fn widened(block: DMatrix<f64>, size: usize, rng: &mut fastrand::Rng) -> DMatrix<f64> {
    let entry = |row, column| if column < block.ncols() { block[(row, column)] } else { normal(rng) };
    DMatrix::from_fn(block.nrows(), size, entry)
}

/// The centred Gram matrix of `rows`, on the device.
fn centred_gram(gpu: &Gpu, centring: &Centring, rows: &Matrix) -> Result<Matrix> {
    let of_rows = Matrix::from_rows(gpu, 1, &singles(centring.means.iter().map(|mean| mean - centring.grand_mean)))?;
    let of_columns = Matrix::from_rows(gpu, rows.rows(), &singles(centring.means.iter().copied()))?;
    let centred = Matrix::zeros(gpu, rows.rows(), rows.rows())?;
    let mut recording = Recording::new(gpu);
    Gram::new(centring.kernel, rows, rows).record_less(&mut recording, Some(&of_rows), Some(&of_columns), &centred)?;
    recording.run()?;
    Ok(centred)
}

/// `centred` times `basis`.
fn product(gpu: &Gpu, centred: &Matrix, basis: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let right = Matrix::from_rows(gpu, basis.ncols(), &by_rows(basis))?;
    let image = right.zeros_like(gpu)?;
    let mut recording = Recording::new(gpu);
    Matmul::new(centred, &right).record(&mut recording, &image)?;
    recording.run()?;
    download(&image, image.rows())
}

/// An orthonormal basis of the centred columns, by Cholesky's factor: they are nearly orthogonal already.
fn orthonormal(mut block: DMatrix<f64>) -> Result<DMatrix<f64>> {
    for mut column in block.column_iter_mut() {
        column.add_scalar_mut(-column.mean());
        column.try_normalize_mut(0.0);
    }
    let identity = DMatrix::identity(block.ncols(), block.ncols());
    let inverse =
        (block.transpose() * &block).cholesky().and_then(|factor| factor.l().solve_lower_triangular(&identity));
    let inverse =
        inverse.ok_or_else(|| Error::Numerical("the Gram matrix is degenerate; choose another kernel".into()))?;
    Ok(block * inverse.transpose())
}
