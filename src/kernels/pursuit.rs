//! Sparse coding.

use super::launch::{require, workgroups};
use super::matrix::View;
use super::{Matmul, Matrix};
use crate::gpu::{GpuResult, Recording, Shader, params};

const PURSUIT: Shader = shader!("pursuit");

params! { struct PursuitParams { correlations: View, gram: View, codes: View, sparsity: u32 } }

/// The most atoms in a dictionary.
pub const MAX_ATOMS: usize = 256;
/// The most atoms in one code.
pub const MAX_SPARSITY: usize = 16;

/// Orthogonal matching pursuit: returns, for each row of `signals`, the weights with which at most `sparsity` of the
/// unit rows of `dictionary` fit it.
pub fn pursuit(recording: &mut Recording, signals: &Matrix, dictionary: &Matrix, sparsity: usize) -> GpuResult<Matrix> {
    let (gpu, rows, atoms) = (recording.gpu().clone(), signals.rows(), dictionary.rows());
    let fits = atoms <= MAX_ATOMS && sparsity <= MAX_SPARSITY;
    require(PURSUIT.name, fits, &format!("a code may have {MAX_SPARSITY} of at most {MAX_ATOMS} atoms"))?;
    let (correlations, gram) = (Matrix::zeros(&gpu, rows, atoms)?, Matrix::zeros(&gpu, atoms, atoms)?);
    Matmul::new(signals, dictionary).transpose_b().record(recording, &correlations)?;
    Matmul::new(dictionary, dictionary).transpose_b().record(recording, &gram)?;
    let codes = correlations.zeros_like(&gpu)?;
    let params = PursuitParams {
        correlations: correlations.view,
        gram: gram.view,
        codes: codes.view,
        sparsity: sparsity as u32,
    };
    let buffers = [("correlations", &correlations.buffer), ("gram", &gram.buffer), ("codes", &codes.buffer)];
    let most = sparsity.next_power_of_two().max(4) as u32;
    recording.dispatch(&PURSUIT, &[("MOST", most)], &params, &buffers, workgroups(rows.div_ceil(64), 1))?;
    Ok(codes)
}
