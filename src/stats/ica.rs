//! Independent components by FastICA.

use nalgebra::DMatrix;

use super::pca::Pca;

/// Only this many leading principal directions are rotated, which bounds the cost on wide data.
pub(crate) const MAX_ROTATED: usize = 64;
const MAX_ITERATIONS: usize = 100;
/// The iteration stops when no direction's cosine with its last one is further than this from 1.
const TOLERANCE: f64 = 1e-4;

/// The unmixing matrix of `centred`, which has a row for each sample and the principal components `pca`.
///
/// It has a column for each source, and the sources have unit variance. The rotated ones come first, by the length
/// of their columns, longest first. This is the symmetric iteration with the log cosh contrast. On nearly Gaussian
/// data it need not converge, so it starts from the principal components, which makes the result repeatable.
pub fn unmixing(centred: &DMatrix<f64>, pca: &Pca) -> DMatrix<f64> {
    let mut unmixing = pca.whitening();
    let rotated = unmixing.ncols().min(MAX_ROTATED);
    let white = centred * unmixing.columns(0, rotated);
    let sources = unmixing.columns(0, rotated) * independent_rotation(&white);
    let length = |column: usize| sources.column(column).norm();
    let mut order: Vec<usize> = (0..rotated).collect();
    order.sort_by(|&one, &other| length(other).total_cmp(&length(one)));
    unmixing.columns_mut(0, rotated).copy_from(&sources.select_columns(&order));
    unmixing
}

/// The rotation that makes the columns of `white` most independent.
///
/// Each step replaces every direction w by E[x g(w·x)] - E[g'(w·x)] w, with g = tanh, and makes them orthogonal again.
fn independent_rotation(white: &DMatrix<f64>) -> DMatrix<f64> {
    let tanh = |source: f64| 1.0 - 2.0 / ((2.0 * source).exp() + 1.0);
    let transposed = white.transpose();
    let samples = white.nrows() as f64;
    let mut rotation = DMatrix::identity(white.ncols(), white.ncols());
    for _ in 0..MAX_ITERATIONS {
        let contrast = (white * &rotation).map(tanh);
        let mut next = &transposed * &contrast / samples;
        for (index, mut column) in next.column_iter_mut().enumerate() {
            let mean_slope = 1.0 - contrast.column(index).norm_squared() / samples;
            column -= rotation.column(index) * mean_slope;
        }
        // A singular update has no nearest rotation, and the last one stands.
        let Some(next) = nearest_rotation(next) else { break };
        let change = next.tr_mul(&rotation).diagonal().map(|cosine| 1.0 - cosine.abs()).max();
        rotation = next;
        if change < TOLERANCE {
            break;
        }
    }
    rotation
}

/// The orthogonal matrix that is nearest to M, which is M (MᵀM)^(-1/2), unless M is singular.
fn nearest_rotation(matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    /// The result does not depend on M's size. At this norm, its small eigenvalues stay above the floor of a [`Pca`].
    const NORM: f64 = 1e3;
    /// An eigenvalue of MᵀM below this is then a millionth of a millionth of their sum, and is taken for zero.
    const SINGULAR: f64 = 1e-6;
    let matrix = matrix.try_normalize(0.0)? * NORM;
    let pca = Pca::of(&matrix.tr_mul(&matrix));
    (pca.variances.min() > SINGULAR).then(|| matrix * pca.whitening() * pca.loadings.transpose())
}
