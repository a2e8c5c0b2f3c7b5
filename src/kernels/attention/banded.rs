//! Attention's gradient on a GPU: five products over the band, which pass through one scratch band in turn.

use super::{Attention, Backward};
use crate::gpu::shaders::{attention_band, row_dots};
use crate::gpu::{GpuResult, Recording};
use crate::kernels::launch::each_team;
use crate::kernels::matmul::{Band, band_job};
use crate::kernels::{Matmul, Matrix, Tile, record_in_pairs};

/// What the band holds.
#[derive(PartialEq)]
enum Contents {
    /// The softmax's weights P.
    Weights,
    /// The gradient dS of its scores.
    ScoreGradients,
}

/// dvalues += Pᵀ doutput, dqueries += dS keys and dkeys += dSᵀ queries.
pub(super) fn backward(recording: &mut Recording, attention: &Attention, pass: &Backward, tile: Tile) -> GpuResult<()> {
    let Attention { queries, keys, values, context, .. } = *attention;
    let gpu = &recording.gpu().clone();
    let [parts, rows, _] = queries.shape();
    let band = Band::zeros(gpu, parts, rows, context)?;
    let times = |matrix| Matmul::of_band(&band, matrix).accumulate().tile(tile);
    let fill_band = |recording: &mut Recording, contents: Contents, a: &Matrix, b: &Matrix, summary: &Matrix| {
        let (job, grid) = band_job(a, b, &band, tile);
        let c = band.matrix.buffer();
        let weights = contents == Contents::Weights;
        attention_band::Arguments { job, a: a.buffer(), b: b.buffer(), summary, c, weights, shape: tile.0 }
            .dispatch(recording, grid)
    };

    fill_band(recording, Contents::Weights, queries, keys, pass.summary)?;
    times(pass.output_gradient).transpose_a().record(recording, pass.values_gradient)?;
    let dots = &Matrix::in_parts(gpu, parts, rows, 1)?;
    row_dots::Arguments { a: pass.output_gradient, b: pass.output, dots }
        .dispatch(recording, each_team(gpu, rows, parts))?;
    fill_band(recording, Contents::ScoreGradients, pass.output_gradient, values, dots)?;
    record_in_pairs(
        recording,
        &[times(keys).into(pass.queries_gradient), times(queries).transpose_a().into(pass.keys_gradient)],
    )
}
