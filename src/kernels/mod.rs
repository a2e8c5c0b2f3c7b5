//! Kernels to use on their own: [`Matmul`], [`Attention`], [`Gram`], [`SingularValues`] and the KAN layer's [`Spline`].
//!
//! Each is a typed wrapper of a shader family. It checks its matrices, picks a shape for the adapter and adds
//! dispatches to a [`Recording`](crate::gpu::Recording); nothing runs until the recording does.
//!
//! ```
//! use foreshock::gpu::{Gpu, Recording};
//! use foreshock::kernels::{Matmul, Matrix};
//!
//! let gpu = Gpu::new()?;
//! let a = Matrix::from_rows(&gpu, 2, &[1.0, 2.0, 3.0, 4.0])?;
//! let product = Matrix::zeros(&gpu, 2, 2)?;
//! let mut recording = Recording::new(&gpu);
//! Matmul::new(&a, &a).transpose_b().record(&mut recording, &product)?;
//! recording.run()?;
//! assert_eq!(product.read()?, [5.0, 11.0, 11.0, 25.0]);
//! # Ok::<(), foreshock::gpu::GpuError>(())
//! ```

mod activation;
mod attention;
mod batch_norm;
mod bundle;
#[cfg(feature = "cli")]
mod ceiling;
mod convolution;
mod copy;
mod film_norm;
mod findings;
mod gram;
mod gram_function;
mod gram_scoring;
mod kan;
mod kan_layer;
mod launch;
mod leading_blame;
mod loss;
mod matmul;
mod modes;
mod optimiser;
mod places;
mod pursuit;
mod reduce;
mod ring;
mod scan;
mod singular_values;
mod slices;
mod smk_dca_row;
mod transfer_loss;
mod wavelet;

pub use activation::Activation;
pub use attention::{Attention, AttentionShape};
pub use gram::{Gram, RowMoments};
pub use gram_function::{Function, Kernel};
pub use kan::{KanWeights, Spline};
pub use matmul::{Matmul, Tile, measure_tiles, use_measured_tiles};
pub use places::{MAX_WINDOW, Place, Places};
pub use ring::{Ring, Room};
pub use singular_values::SingularValues;
pub use slices::Slices;

pub use crate::gpu::Matrix;

/// The kernels that only the methods use. They are public so that `tests/kernels` can reach them, and may change in
/// any release.
#[doc(hidden)]
pub mod internal {
    pub use super::batch_norm::{BatchMoments, BatchNorm};
    pub use super::convolution::{MaxPool, Patches, Signal};
    pub use super::copy::{add, blend, copy};
    pub use super::film_norm::FilmNorm;
    pub use super::findings::Findings;
    pub use super::leading_blame::{Contender, Threshold, leading_blame};
    pub use super::loss::{SquaredError, sparsity_penalty};
    pub use super::modes::ModeTest;
    pub use super::optimiser::Adam;
    pub use super::pursuit::{MAX_ATOMS, MAX_SPARSITY, pursuit};
    pub use super::reduce::column_sums;
    pub use super::scan::{ScanMemory, ScanTests, ScanWindows};
    pub use super::singular_values::SubsetSingularValues;
    pub use super::transfer_loss::{cross_entropy, mean_discrepancy};
    pub use super::wavelet::denoise;
}

pub(crate) use bundle::Map;
#[cfg(feature = "cli")]
pub(crate) use ceiling::multiply_adds;
pub(crate) use gram::Transposed;
pub(crate) use gram_scoring::{NearestLandmark, SubspaceStatistics, ThirdStatistic};
pub(crate) use internal::*;
pub(crate) use kan_layer::KanLayer;
pub(crate) use matmul::record_in_pairs;
pub(crate) use scan::RowScan;
pub(crate) use smk_dca_row::{RowFindings, RowNetwork};
