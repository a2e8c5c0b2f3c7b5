//! Sparse coding.

use super::launch::{each_team, require};
use super::{Matmul, Matrix};
use crate::gpu::shaders::pursuit::{Arguments, MOST_CHOSEN, NAME};
use crate::gpu::{GpuResult, Recording};

/// The most atoms in a dictionary.
pub const MAX_ATOMS: usize = 256;
/// The most atoms in one code.
pub const MAX_SPARSITY: usize = MOST_CHOSEN;

/// Orthogonal matching pursuit: returns, for each row of `signals`, the weights with which at most `sparsity` of the
/// unit rows of `dictionary` fit it.
pub fn pursuit(recording: &mut Recording, signals: &Matrix, dictionary: &Matrix, sparsity: usize) -> GpuResult<Matrix> {
    let gpu = recording.gpu().clone();
    let rows = signals.rows();
    let atoms = dictionary.rows();
    let fits = atoms <= MAX_ATOMS && sparsity <= MAX_SPARSITY;
    require(NAME, fits, &format!("a code may have {MAX_SPARSITY} of at most {MAX_ATOMS} atoms"))?;
    let correlations = Matrix::zeros(&gpu, rows, atoms)?;
    let gram = Matrix::zeros(&gpu, atoms, atoms)?;
    Matmul::new(signals, dictionary).transpose_b().record(recording, &correlations)?;
    Matmul::new(dictionary, dictionary).transpose_b().record(recording, &gram)?;
    let codes = correlations.zeros_like(&gpu)?;
    Arguments { correlations: &correlations, gram: &gram, codes: &codes, sparsity }
        .dispatch(recording, each_team(&gpu, rows, 1))?;
    Ok(codes)
}
