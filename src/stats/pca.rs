//! Principal components.

use nalgebra::{DMatrix, DVector};

use super::decompose::Eigen;

/// The least variance that a direction of standardised data is taken to have. Duplicated sensors have none in their
/// difference, and the rounding of an `f32` must not look like a fault there.
pub(crate) const VARIANCE_FLOOR: f64 = 1e-9;

/// The eigendecomposition of a covariance, largest variance first.
pub struct Pca {
    /// Each component's variance, held above a small floor.
    pub variances: DVector<f64>,
    /// A unit column for each component.
    pub loadings: DMatrix<f64>,
}

impl Pca {
    /// Decomposes a finite, symmetric matrix.
    pub fn of(covariance: &DMatrix<f64>) -> Self {
        let Eigen { values, vectors } = Eigen::of(covariance);
        Self { variances: values.map(|variance| variance.max(VARIANCE_FLOOR)), loadings: vectors }
    }

    /// The fewest components that hold `share` of the variance, leaving one for the residual if there are two.
    pub fn components_for(&self, share: f64) -> usize {
        let mut left = share * self.variances.sum();
        let reached = self.variances.iter().position(|variance| {
            left -= variance;
            left <= 0.0
        });
        reached.map_or(usize::MAX, |index| index + 1).min(self.variances.len() - 1).max(1)
    }

    /// The loadings scaled so that each component has unit variance.
    pub fn whitening(&self) -> DMatrix<f64> {
        let mut whitening = self.loadings.clone();
        for (mut column, variance) in whitening.column_iter_mut().zip(&self.variances) {
            column /= variance.sqrt();
        }
        whitening
    }
}
