//! The means of a Gram matrix, and whether it is of any use.

use crate::gpu::Gpu;
use crate::kernels::{Gram, Kernel, Matrix, RowMoments};
use crate::{Error, Result};

/// The least variance in the feature space, as a share of k(x, x).
const LEAST_SPREAD: f64 = 1e-5;
/// The least share by which the effective rank falls short of that of an identity matrix.
const LEAST_STRUCTURE: f64 = 2e-3;
/// Kernel values from here on have squares that overflow when they are summed, or have been clamped.
const LARGEST: f64 = 1e12;

/// What centres the Gram matrix of some rows.
#[derive(Clone, Debug)]
pub(crate) struct Centring {
    /// The kernel as a similarity, lowered.
    pub kernel: Kernel,
    /// The mean of each row of the matrix.
    pub means: Vec<f64>,
    pub diagonal: Vec<f64>,
    /// The mean of the whole matrix.
    pub grand: f64,
    /// The variance in the feature space: the mean of the centred diagonal.
    pub spread: f64,
}

impl Centring {
    /// The form of a kernel that is centred.
    pub fn form(kernel: Kernel) -> Kernel {
        let mut kernel = kernel.as_similarity();
        kernel.lowered = true;
        kernel
    }

    /// Refuses a degenerate matrix with [`Error::Numerical`], and one that is less than `margin` times clear of that.
    pub fn of(gpu: &Gpu, asked: Kernel, rows: &Matrix, margin: f64) -> Result<Self> {
        let (kernel, count) = (Self::form(asked), rows.rows() as f64);
        let mean = |of: &[RowMoments], term: fn(&RowMoments) -> f64| of.iter().map(term).sum::<f64>() / count;
        let gram = Gram::new(kernel, rows, rows);
        let rough = gram.moments(gpu, 0.0)?;
        let degenerate = |why: &str| Error::Numerical(format!("{asked} makes the Gram matrix degenerate: {why}"));
        if !rough.iter().all(|row| row.magnitudes / count < LARGEST / margin) {
            return Err(degenerate("its values overflow; choose a theta that makes them smaller"));
        }
        let shift = (mean(&rough, |row| row.sum) / count) as f32;
        let moments = gram.moments(gpu, shift)?;
        let excess = mean(&moments, |row| row.sum) / count;
        let (grand, diagonal) = (f64::from(shift) + excess, mean(&moments, |row| row.diagonal));
        let spread = diagonal - grand;
        // A lowered kernel has lost its diagonal of 1.
        let size = if diagonal == 0.0 { 1.0 } else { diagonal.abs() };
        if spread < margin * LEAST_SPREAD * size {
            return Err(degenerate("all its values are nearly the same; choose a narrower kernel"));
        }
        let squares = count * mean(&moments, |row| row.squares) - 2.0 * mean(&moments, |row| row.sum * row.sum)
            + (count * excess).powi(2);
        if (count * spread).powi(2) > (1.0 - margin * LEAST_STRUCTURE) * (count - 1.0) * squares {
            return Err(degenerate("no row is like any other; choose a wider kernel"));
        }
        let means = moments.iter().map(|row| f64::from(shift) + row.sum / count).collect();
        Ok(Self { kernel, means, diagonal: moments.iter().map(|row| row.diagonal).collect(), grand, spread })
    }
}
