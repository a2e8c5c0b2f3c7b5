//! The two terms of the loss of a classifier that is to work in another domain.

use super::Matrix;
use super::launch::{MAX_ITERATIONS, each_quad, require, require_shapes};
use super::matrix::View;
use crate::gpu::{GpuResult, Recording, Shader, params};

const CROSS_ENTROPY: Shader = shader!("cross_entropy", "math");
const DISCREPANCY: Shader = shader!("discrepancy", "math");

params! { struct EntropyParams { logits: View, labels: View, errors: View, gradient: View } }
params! { struct DiscrepancyParams { features: View, gradient: View, split: u32, weight: f32 } }

/// Returns each row's cross-entropy between its label, 0 or 1, and the sigmoid of its logit, and writes the
/// `gradient` of their mean. Each matrix is rows x 1.
pub fn cross_entropy(
    recording: &mut Recording,
    logits: &Matrix,
    labels: &Matrix,
    gradient: &Matrix,
) -> GpuResult<Matrix> {
    let errors = Matrix::zeros(recording.gpu(), logits.rows(), 1)?;
    let matrices = [("logits", logits), ("labels", labels), ("errors", &errors), ("gradient", gradient)];
    require_shapes(CROSS_ENTROPY.name, &matrices.map(|(name, matrix)| (name, matrix, errors.shape())))?;
    let params =
        EntropyParams { logits: logits.view, labels: labels.view, errors: errors.view, gradient: gradient.view };
    let buffers = matrices.map(|(name, matrix)| (name, &matrix.buffer));
    recording.dispatch(&CROSS_ENTROPY, &[], &params, &buffers, each_quad(logits))?;
    Ok(errors)
}

/// Returns a row of terms whose sum is `weight` times the squared maximum mean discrepancy between the first `split`
/// rows of `features` and the others, and adds the gradient of that sum to `gradient`.
///
/// The kernel is the mean of exp(-‖x - y‖² / (s n)) over s = 1/4, 1, 4 and 16, for n columns.
pub fn mean_discrepancy(
    recording: &mut Recording,
    features: &Matrix,
    gradient: &Matrix,
    split: usize,
    weight: f32,
) -> GpuResult<Matrix> {
    let shape @ [_, rows, _] = [1, features.rows(), features.columns()];
    require_shapes(DISCREPANCY.name, &[("features", features, shape), ("gradient", gradient, shape)])?;
    require(DISCREPANCY.name, (1..rows).contains(&split), "each side needs a row")?;
    require(DISCREPANCY.name, rows * (features.quads() + 1) <= MAX_ITERATIONS, "the batch is too large")?;
    let terms = Matrix::zeros(recording.gpu(), 1, rows)?;
    let params = DiscrepancyParams { features: features.view, gradient: gradient.view, split: split as u32, weight };
    let buffers = [("features", &features.buffer), ("gradient", &gradient.buffer), ("terms", &terms.buffer)];
    recording.dispatch(&DISCREPANCY, &[], &params, &buffers, each_quad(features))?;
    Ok(terms)
}
