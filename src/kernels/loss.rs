//! The two terms of the sparse autoencoder's loss.

use super::launch::{Team, each_quad, require, require_shapes};
use super::matrix::View;
use super::{Matrix, Slices, column_sums};
use crate::gpu::{GpuResult, Recording, Shader, params};

const SQUARED_ERROR: Shader = shader!("squared_error", "team");
const SPARSITY: Shader = shader!("sparsity");

params! { struct ErrorParams { estimate: View, truth: View, weights: View, detail: View, errors: View } }
params! { struct SparsityParams { sums: View, gradient: View, penalty: View, sparsity: f32, weight: f32 } }

/// errors\[i\] = Σⱼ weights\[j\] (estimate\[i, j\] - truth\[i, j\])².
pub struct SquaredError<'a> {
    /// rows x n
    pub estimate: &'a Matrix,
    /// rows x n
    pub truth: &'a Matrix,
    /// 1 x n
    pub weights: &'a Matrix,
}

impl SquaredError<'_> {
    /// Returns the errors, rows x 1, and writes each term of their sums to `terms`.
    pub fn with_terms(&self, recording: &mut Recording, terms: &Matrix) -> GpuResult<Matrix> {
        self.dispatch(recording, terms, false)
    }

    /// Returns the errors, rows x 1, and writes the gradient of their mean with respect to the estimate.
    pub fn with_gradient(&self, recording: &mut Recording, gradient: &Matrix) -> GpuResult<Matrix> {
        self.dispatch(recording, gradient, true)
    }

    fn dispatch(&self, recording: &mut Recording, detail: &Matrix, gradient: bool) -> GpuResult<Matrix> {
        let Self { estimate, truth, weights } = *self;
        let shape @ [_, rows, columns] = [1, estimate.rows(), estimate.columns()];
        let shapes = [("estimate", estimate, shape), ("truth", truth, shape), ("detail", detail, shape)];
        require_shapes(SQUARED_ERROR.name, &[&shapes[..], &[("weights", weights, [1, 1, columns])]].concat())?;
        require(SQUARED_ERROR.name, columns <= 1 << 19, "a row may have at most 524,288 columns")?;
        let errors = Matrix::zeros(recording.gpu(), rows, 1)?;
        let params = ErrorParams {
            estimate: estimate.view,
            truth: truth.view,
            weights: weights.view,
            detail: detail.view,
            errors: errors.view,
        };
        let buffers = [
            ("estimate", &estimate.buffer),
            ("truth", &truth.buffer),
            ("weights", &weights.buffer),
            ("detail", &detail.buffer),
            ("errors", &errors.buffer),
        ];
        let team = Team::summing(recording.gpu(), estimate.quads());
        let constants = team.constants(&[("GRADIENT", gradient.into())]);
        recording.dispatch(&SQUARED_ERROR, &constants, &params, &buffers, team.each(rows, 1))?;
        Ok(errors)
    }
}

/// Returns, for each unit of `latent`, `weight` times the Kullback-Leibler divergence of its mean activation from
/// `sparsity`, and adds the gradient of their sum to `gradient`.
pub fn sparsity_penalty(
    recording: &mut Recording,
    latent: &Matrix,
    gradient: &Matrix,
    sparsity: f32,
    weight: f32,
) -> GpuResult<Matrix> {
    let shape @ [_, rows, units] = [1, latent.rows(), latent.columns()];
    require_shapes(SPARSITY.name, &[("latent", latent, shape), ("gradient", gradient, shape)])?;
    let slices = Slices { count: rows.div_ceil(256).min(16), step: 4 * latent.quads() };
    let sums = Matrix::zeros(recording.gpu(), slices.count, units)?;
    column_sums(recording, latent, None, &sums.row_range(0, 1)?, slices)?;
    let penalty = Matrix::zeros(recording.gpu(), 1, units)?;
    let params = SparsityParams { sums: sums.view, gradient: gradient.view, penalty: penalty.view, sparsity, weight };
    let buffers = [("sums", &sums.buffer), ("gradient", &gradient.buffer), ("penalty", &penalty.buffer)];
    recording.dispatch(&SPARSITY, &[], &params, &buffers, each_quad(gradient))?;
    Ok(penalty)
}
