//! The two terms of the sparse autoencoder's loss.

use super::Matrix;
use super::launch::{MAX_ITERATIONS, each_team, require, require_shapes};
use crate::gpu::shaders::team::GPU_TEAM;
use crate::gpu::shaders::{sparsity, squared_error};
use crate::gpu::{GpuResult, Recording};

/// errors\[i\] = Σⱼ weights\[j\] (estimate\[i, j\] - truth\[i, j\])².
pub struct SquaredError<'a> {
    /// rows x n
    pub estimate: &'a Matrix,
    /// rows x n
    pub truth: &'a Matrix,
    /// 1 x n
    pub weights: &'a Matrix,
}

/// What the kernel writes for each value, besides each row's error.
#[derive(PartialEq)]
enum Detail {
    Terms,
    Gradient,
}

impl SquaredError<'_> {
    /// Returns the errors, rows x 1, and writes each term of their sums to `terms`.
    pub fn with_terms(&self, recording: &mut Recording, terms: &Matrix) -> GpuResult<Matrix> {
        self.dispatch(recording, terms, Detail::Terms)
    }

    /// Returns the errors, rows x 1, and writes the gradient of their mean with respect to the estimate.
    pub fn with_gradient(&self, recording: &mut Recording, gradient: &Matrix) -> GpuResult<Matrix> {
        self.dispatch(recording, gradient, Detail::Gradient)
    }

    fn dispatch(&self, recording: &mut Recording, detail: &Matrix, kind: Detail) -> GpuResult<Matrix> {
        let Self { estimate, truth, weights } = *self;
        let shape @ [_, rows, columns] = [1, estimate.rows(), estimate.columns()];
        let shapes = [
            ("estimate", estimate, shape),
            ("truth", truth, shape),
            ("detail", detail, shape),
            ("weights", weights, [1, 1, columns]),
        ];
        require_shapes(squared_error::NAME, &shapes)?;
        require(squared_error::NAME, columns <= 1 << 19, "a row may have at most 524,288 columns")?;
        let errors = Matrix::zeros(recording.gpu(), rows, 1)?;
        let grid = each_team(recording.gpu(), rows, 1);
        let gradient = kind == Detail::Gradient;
        squared_error::Arguments { estimate, truth, weights, detail, errors: &errors, gradient }
            .dispatch(recording, grid)?;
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
    require_shapes(sparsity::NAME, &[("latent", latent, shape), ("gradient", gradient, shape)])?;
    require(sparsity::NAME, 2 * rows <= GPU_TEAM * MAX_ITERATIONS, "there are too many rows")?;
    let penalty = Matrix::zeros(recording.gpu(), 1, units)?;
    let grid = each_team(recording.gpu(), latent.quads(), 1);
    sparsity::Arguments { latent, gradient, penalty: &penalty, sparsity, weight }.dispatch(recording, grid)?;
    Ok(penalty)
}
