//! Support vector data description: the smallest sphere in a kernel's feature space that holds most of the rows.

use nalgebra::{DMatrix, DVector};

/// The steps for each row after which the solver stops.
const STEPS_PER_ROW: usize = 200;
/// It stops sooner when no pair of rows is out of order by more than this share of the largest D².
const TOLERANCE: f64 = 1e-6;

/// A sphere whose centre is Σ aᵢ φ(xᵢ). A row's squared distance from it is D² = k(x, x) - 2 Σ aᵢ k(x, xᵢ) + `centre`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svdd {
    /// The multipliers a, which add up to 1. The rows with one above zero are the support vectors.
    pub weights: DVector<f64>,
    /// Σᵢ Σⱼ aᵢ aⱼ k(xᵢ, xⱼ)
    pub centre: f64,
    /// R², the D² of the boundary.
    pub radius_squared: f64,
}

impl Svdd {
    /// The sphere that leaves at most the share `outside` of the rows outside, from their positive definite `gram`
    /// matrix. `None` unless that is square, finite and not empty.
    ///
    /// This is sequential minimal optimisation: each step moves weight from the innermost support vector to the
    /// outermost row that can take more.
    pub fn of(gram: &DMatrix<f64>, outside: f64) -> Option<Self> {
        let rows = gram.nrows();
        if rows == 0 || !gram.is_square() || gram.iter().any(|value| !value.is_finite()) {
            return None;
        }
        let max_weight = (outside * rows as f64).max(1.0).min(rows as f64).recip();
        // The first rows start with all that they may have, until the weights add up to 1.
        let mut weights = DVector::from_fn(rows, |row, _| (1.0 - row as f64 * max_weight).clamp(0.0, max_weight));
        // Each row's D², less the term `centre` that all rows share.
        let mut distances = gram.diagonal() - 2.0 * gram * &weights;
        let tolerance = TOLERANCE * (distances.max() + weights.dot(&(gram * &weights)));
        let mut boundary = distances[0];
        for _ in 0..STEPS_PER_ROW * rows {
            let by_distance = |one: &usize, other: &usize| distances[*one].total_cmp(&distances[*other]);
            let inner = (0..rows).filter(|&row| weights[row] > 0.0).min_by(by_distance)?;
            let outer = (0..rows).filter(|&row| weights[row] < max_weight).max_by(by_distance).unwrap_or(inner);
            boundary = distances[inner].midpoint(distances[outer]);
            let gap = distances[outer] - distances[inner];
            if gap <= tolerance.max(0.0) {
                break;
            }
            // The squared distance between the two rows in the feature space, which is zero for equal ones.
            let apart = (gram[(outer, outer)] + gram[(inner, inner)] - 2.0 * gram[(outer, inner)]).max(1e-300);
            let step = (gap / (2.0 * apart)).min(weights[inner]).min(max_weight - weights[outer]);
            weights[inner] -= step;
            weights[outer] += step;
            distances.axpy(-2.0 * step, &gram.column(outer), 1.0);
            distances.axpy(2.0 * step, &gram.column(inner), 1.0);
        }
        let centre = weights.dot(&(gram * &weights));
        Some(Self { weights, centre, radius_squared: boundary + centre })
    }
}
