//! Batch normalisation with a ReLU.

use super::launch::{each_quad, require_shapes};
use super::{Activation, Matrix, Slices, column_sums};
use crate::gpu::shaders::batch_norm::{self, NAME};
use crate::gpu::{GpuResult, Recording};

/// What one dispatch of the shader does.
#[derive(Clone, Copy)]
enum Phase<'a> {
    Centre,
    Normalise,
    Backward { dy: &'a Matrix, totals: &'a Matrix, daffine: &'a Matrix },
}

/// output = max((x - mean) / √(variance + 10⁻⁵) gain + shift, 0), column by column.
pub struct BatchNorm<'a> {
    /// rows x n
    pub x: &'a Matrix,
    /// 2 x n: the gain and the shift.
    pub affine: &'a Matrix,
    /// rows x n
    pub output: &'a Matrix,
}

/// What [`BatchNorm::of_batch`] found.
pub struct BatchMoments {
    /// 2 x n: the batch's mean and variance, times its rows.
    pub sums: Matrix,
    centred: Matrix,
}

impl BatchNorm<'_> {
    /// Normalises by these `moments`, 2 x n: the mean and the variance.
    pub fn with_moments(&self, recording: &mut Recording, moments: &Matrix) -> GpuResult<()> {
        self.dispatch(recording, Phase::Normalise, moments, 1)
    }

    /// Normalises by the moments of `x` itself.
    pub fn of_batch(&self, recording: &mut Recording) -> GpuResult<BatchMoments> {
        let sums = self.affine.zeros_like(recording.gpu())?;
        let centred = self.x.zeros_like(recording.gpu())?;
        long_sums(recording, self.x, None, &sums.row_range(0, 1)?)?;
        BatchNorm { output: &centred, ..*self }.dispatch(recording, Phase::Centre, &sums, self.x.rows())?;
        long_sums(recording, &centred, Some(&centred), &sums.row_range(1, 1)?)?;
        self.dispatch(recording, Phase::Normalise, &sums, self.x.rows())?;
        Ok(BatchMoments { sums, centred })
    }

    /// From the gradient of the output, which it spoils, adds to the gradient of `x` and writes that of `affine`.
    pub fn backward(&self, recording: &mut Recording, batch: &BatchMoments, gradients: BatchNorm) -> GpuResult<()> {
        let dy = gradients.output;
        let totals = &self.affine.zeros_like(recording.gpu())?;
        require_shapes(NAME, &[("the gradient of affine", gradients.affine, self.affine.shape())])?;
        Activation::Relu.backward(recording, self.output, dy)?;
        long_sums(recording, dy, Some(&batch.centred), &totals.row_range(0, 1)?)?;
        long_sums(recording, dy, None, &totals.row_range(1, 1)?)?;
        let phase = Phase::Backward { dy, totals, daffine: gradients.affine };
        BatchNorm { x: &batch.centred, output: gradients.x, ..*self }.dispatch(recording, phase, &batch.sums, dy.rows())
    }

    /// `moments` are sums over this many `rows`.
    fn dispatch(&self, recording: &mut Recording, phase: Phase, moments: &Matrix, rows: usize) -> GpuResult<()> {
        let Self { x, affine, output } = *self;
        let pair = [1, 2, x.columns()];
        let whole = [1, x.rows(), x.columns()];
        let shapes = [("x", x, whole), ("output", output, whole), ("affine", affine, pair), ("moments", moments, pair)];
        require_shapes(NAME, &shapes)?;
        let unused = &Matrix::unused(recording.gpu())?;
        // The forward phases bind stand-ins for what only the gradient needs.
        let forward = batch_norm::Arguments {
            x,
            moments,
            affine,
            output,
            dy: x,
            totals: x,
            daffine: unused,
            scale: 1.0 / rows as f32,
            stage: batch_norm::NORMALISE,
        };
        let arguments = match phase {
            Phase::Normalise => forward,
            Phase::Centre => batch_norm::Arguments { stage: batch_norm::CENTRE, ..forward },
            Phase::Backward { dy, totals, daffine } => {
                batch_norm::Arguments { stage: batch_norm::BACKWARD, dy, totals, daffine, ..forward }
            }
        };
        arguments.dispatch(recording, each_quad(x))
    }
}

/// [`column_sums`] in two stages, since a batch has many rows and few columns.
fn long_sums(recording: &mut Recording, values: &Matrix, weights: Option<&Matrix>, sums: &Matrix) -> GpuResult<()> {
    let slices = Slices { count: values.rows().isqrt(), step: 4 * values.quads() };
    let terms = Matrix::zeros(recording.gpu(), slices.count, values.columns())?;
    column_sums(recording, values, weights, &terms.row_range(0, 1)?, slices)?;
    column_sums(recording, &terms, None, sums, Slices::WHOLE)
}
