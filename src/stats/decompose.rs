//! Decompositions of symmetric matrices. They go to faer, which is many times faster than nalgebra on large ones.

use faer::linalg::solvers::DenseSolveCore;
use faer::{MatRef, Side};
use nalgebra::{DMatrix, DVector};

use crate::{Error, Result};

/// The eigenvalues of a symmetric matrix, largest first, and a unit column for each.
pub struct Eigen {
    /// The eigenvalues.
    pub values: DVector<f64>,
    /// The eigenvectors, each with the sign that makes its largest entry positive.
    pub vectors: DMatrix<f64>,
}

fn to_faer(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

impl Eigen {
    /// Decomposes a symmetric matrix. One that is not finite gives NaN.
    pub fn of(matrix: &DMatrix<f64>) -> Self {
        let size = matrix.nrows();
        let Ok(eigen) = to_faer(matrix).self_adjoint_eigen(Side::Lower) else {
            return Self { values: DVector::repeat(size, f64::NAN), vectors: DMatrix::repeat(size, size, f64::NAN) };
        };
        // faer puts the smallest first.
        let mut vectors = DMatrix::from_fn(size, size, |row, rank| eigen.U()[(row, size - 1 - rank)]);
        for mut vector in vectors.column_iter_mut() {
            vector *= vector[vector.iamax()].signum();
        }
        Self { values: DVector::from_fn(size, |rank, _| eigen.S()[size - 1 - rank]), vectors }
    }
}

/// A covariance's inverse, and what a Gaussian density needs besides.
pub struct Precision {
    /// The inverse.
    pub matrix: DMatrix<f64>,
    /// The logarithm of the covariance's determinant.
    pub log_determinant: f64,
}

impl Precision {
    /// Inverts a covariance, which must be positive definite.
    pub fn of(covariance: &DMatrix<f64>) -> Result<Self> {
        let cholesky = to_faer(covariance)
            .llt(Side::Lower)
            .map_err(|_| Error::Numerical("the sensors' covariance has no inverse".into()))?;
        let inverse = cholesky.inverse();
        let size = covariance.nrows();
        Ok(Self {
            matrix: DMatrix::from_fn(size, size, |row, column| inverse[(row, column)]),
            log_determinant: (0..size).map(|row| 2.0 * cholesky.L()[(row, row)].ln()).sum(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decompositions_give_the_matrix_back_at_small_and_large_sizes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for size in [1, 7, 200] {
            let root = DMatrix::from_fn(size, 2 * size, |_, _| rng.f64() - 0.5);
            let matrix = &root * root.transpose();
            let Eigen { values, vectors } = Eigen::of(&matrix);
            assert!(values.as_slice().is_sorted_by(|a, b| a >= b));
            assert!((&vectors * DMatrix::from_diagonal(&values) * vectors.transpose() - &matrix).norm() < 1e-9);
            let precision = Precision::of(&matrix).unwrap();
            assert!((precision.matrix * &matrix).is_identity(1e-9));
            assert!((precision.log_determinant - values.map(f64::ln).sum()).abs() < 1e-8);
            assert!(Precision::of(&-matrix).is_err());
        }
    }
}
