//! Independent components by FastICA.

use nalgebra::DMatrix;

use super::pca::Pca;

/// Only this many leading principal directions are rotated, which bounds the cost on wide data.
pub const MAX_ROTATED: usize = 64;
const MAX_ITERATIONS: usize = 100;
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
    let (transposed, samples) = (white.transpose(), white.nrows() as f64);
    let mut rotation = DMatrix::identity(rotated, rotated);
    for _ in 0..MAX_ITERATIONS {
        let contrast = (&white * &rotation).map(|source| 1.0 - 2.0 / ((2.0 * source).exp() + 1.0));
        let mut next = &transposed * &contrast / samples;
        for (index, mut column) in next.column_iter_mut().enumerate() {
            column -= rotation.column(index) * (1.0 - contrast.column(index).norm_squared() / samples);
        }
        // The nearest orthogonal matrix. A singular update has none, and the last rotation stands.
        let Some(next) = nearest_rotation(next) else { break };
        let change = (next.tr_mul(&rotation)).diagonal().map(|cosine| 1.0 - cosine.abs()).max();
        rotation = next;
        if change < TOLERANCE {
            break;
        }
    }
    let sources = unmixing.columns(0, rotated) * rotation;
    let mut order: Vec<usize> = (0..rotated).collect();
    order.sort_by(|&a, &b| sources.column(b).norm().total_cmp(&sources.column(a).norm()));
    unmixing.columns_mut(0, rotated).copy_from(&sources.select_columns(&order));
    unmixing
}

/// M (MᵀM)^(-1/2)
fn nearest_rotation(matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let matrix = matrix.try_normalize(0.0)? * 1e3;
    let pca = Pca::of(&matrix.tr_mul(&matrix));
    (pca.variances.min() > 1e-6).then(|| matrix * pca.whitening() * pca.loadings.transpose())
}
