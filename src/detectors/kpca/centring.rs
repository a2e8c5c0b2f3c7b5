//! The means of a Gram matrix, and whether it is of any use.

use crate::gpu::Gpu;
use crate::kernels::{Gram, Kernel, Matrix, RowMoments};
use crate::{Error, Result};

/// The least variance in the feature space, as a share of k(x, x).
const LEAST_VARIANCE: f64 = 1e-5;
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
    /// k(x, x) for each row.
    pub diagonal: Vec<f64>,
    /// The mean of the whole matrix.
    pub grand_mean: f64,
    /// The variance in the feature space: the mean of the centred diagonal.
    pub variance: f64,
}

impl Centring {
    /// The form of a kernel that is centred.
    pub fn form(kernel: Kernel) -> Kernel {
        Kernel { lowered: true, ..kernel.as_similarity() }
    }

    /// Refuses a degenerate matrix with [`Error::Numerical`], and one that is less than `margin` times clear of that.
    pub fn of(gpu: &Gpu, asked: Kernel, rows: &Matrix, margin: f64) -> Result<Self> {
        let kernel = Self::form(asked);
        let gram = Gram::new(kernel, rows, rows);
        let count = rows.rows() as f64;
        let degenerate = |why: &str| Error::Numerical(format!("{asked} makes the Gram matrix degenerate: {why}"));

        // A first pass finds a typical value. The second sums what is left of each, and so keeps its digits.
        let rough = gram.moments(gpu, 0.0)?;
        if !rough.iter().all(|row| row.magnitudes / count < LARGEST / margin) {
            return Err(degenerate("its values overflow; choose a theta that makes them smaller"));
        }
        let shift = (mean_of(&rough, |row| row.sum) / count) as f32;
        let moments = gram.moments(gpu, shift)?;
        let mean_excess = mean_of(&moments, |row| row.sum) / count;
        let grand_mean = f64::from(shift) + mean_excess;
        let mean_diagonal = mean_of(&moments, |row| row.diagonal);
        let variance = mean_diagonal - grand_mean;

        // A lowered kernel has lost its diagonal of 1.
        let size = if mean_diagonal == 0.0 { 1.0 } else { mean_diagonal.abs() };
        if variance < margin * LEAST_VARIANCE * size {
            return Err(degenerate("all its values are nearly the same; choose a narrower kernel"));
        }
        // The effective rank of the centred matrix is its squared trace over the sum of its squares.
        let trace = count * variance;
        let squares = count * mean_of(&moments, |row| row.squares) - 2.0 * mean_of(&moments, |row| row.sum * row.sum)
            + (count * mean_excess).powi(2);
        let highest_rank = (1.0 - margin * LEAST_STRUCTURE) * (count - 1.0);
        if trace.powi(2) > highest_rank * squares {
            return Err(degenerate("no row is like any other; choose a wider kernel"));
        }
        let means = moments.iter().map(|row| f64::from(shift) + row.sum / count).collect();
        let diagonal = moments.iter().map(|row| row.diagonal).collect();
        Ok(Self { kernel, means, diagonal, grand_mean, variance })
    }
}

/// The mean of a `term` over the rows of a Gram matrix.
fn mean_of(rows: &[RowMoments], term: impl Fn(&RowMoments) -> f64) -> f64 {
    rows.iter().map(term).sum::<f64>() / rows.len() as f64
}
