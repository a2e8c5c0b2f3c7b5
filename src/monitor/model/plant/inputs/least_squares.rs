//! Finding the weights of regressions, and how many terms they deserve.

use nalgebra::{DMatrix, DVector};

use super::regression::{Regression, Term};

/// A richer regression must bring the held-out squared error below this share of the simpler one's.
const GAIN: f64 = 0.9;
/// Added to each term's mean square, for inputs that move together.
const RIDGE: f64 = 1e-7;
/// The same for the sensors from which a missing input is estimated, of which there may be many.
const ESTIMATE_RIDGE: f64 = 1e-3;

/// A stretch of rows with their terms. The first column is 1.
pub(super) struct Fold<'a> {
    rows: &'a [&'a [f64]],
    design: DMatrix<f64>,
    gram: DMatrix<f64>,
}

/// The sums of products of a least squares problem.
#[derive(Clone)]
struct Sums {
    gram: DMatrix<f64>,
    cross: DVector<f64>,
    squares: f64,
}

impl<'a> Fold<'a> {
    pub fn new(rows: &'a [&'a [f64]], terms: &[Term]) -> Self {
        let entry = |row: usize, column: usize| column.checked_sub(1).map_or(1.0, |term| terms[term].value(rows[row]));
        let design = DMatrix::from_fn(rows.len(), 1 + terms.len(), entry);
        Self { rows, gram: design.tr_mul(&design), design }
    }

    /// Those for a `target`, over the rows that have it.
    fn sums(&self, target: &Term) -> Sums {
        let values = DVector::from_iterator(self.rows.len(), self.rows.iter().map(|row| target.value(row)));
        let lacking: Vec<usize> =
            (0..self.rows.len()).filter(|&row| !self.rows[row][target.sensor].is_finite()).collect();
        let lacking = self.design.select_rows(&lacking);
        Sums {
            gram: &self.gram - lacking.tr_mul(&lacking),
            cross: self.design.tr_mul(&values),
            squares: values.norm_squared(),
        }
    }
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self { gram: self.gram + other.gram, cross: self.cross + other.cross, squares: self.squares + other.squares }
    }

    /// The constant, and the weights of the first `terms`.
    fn solve(&self, terms: usize) -> Option<DVector<f64>> {
        let size = 1 + terms;
        let gram = self.gram.view((0, 0), (size, size)) + DMatrix::identity(size, size) * (RIDGE * self.gram[0]);
        Some(gram.cholesky()?.solve(&self.cross.rows(0, size)))
    }

    fn squared_error(&self, weights: &DVector<f64>) -> f64 {
        let size = weights.len();
        let fitted = self.gram.view((0, 0), (size, size)) * weights;
        self.squares - 2.0 * weights.dot(&self.cross.rows(0, size)) + weights.dot(&fitted)
    }
}

/// The weights of as many terms, among the `choices`, as predict a `target` best; `None` if no term helps.
pub(super) fn best_weights(folds: &[Fold], target: &Term, choices: &[usize]) -> Option<Vec<f64>> {
    let sums: Vec<Sums> = folds.iter().map(|fold| fold.sums(target)).collect();
    let without = |held_out: Option<usize>| {
        let others = sums.iter().enumerate().filter(|(fold, _)| Some(*fold) != held_out);
        others.map(|(_, sums)| sums.clone()).reduce(Sums::plus)
    };
    let error = |terms: usize| -> Option<f64> {
        (0..sums.len()).map(|fold| Some(sums[fold].squared_error(&without(Some(fold))?.solve(terms)?))).sum()
    };
    let mut best_terms = None;
    let mut least_error = error(0)?;
    for &terms in choices {
        if let Some(error) = error(terms).filter(|&error| error < GAIN * least_error) {
            best_terms = Some(terms);
            least_error = error;
        }
    }
    let weights = without(None)?.solve(best_terms?)?;
    Some(weights.iter().skip(1).map(|weight| weight / target.weight).collect())
}

/// Each of the `inputs` as a regression on the `predictors`.
pub(super) fn estimates(rows: &[&[f64]], inputs: &[Term], predictors: &[Term]) -> Vec<Regression> {
    let matrix = |terms: &[Term]| DMatrix::from_fn(rows.len(), terms.len(), |row, term| terms[term].value(rows[row]));
    let design = matrix(predictors);
    let transposed = design.transpose();
    let ridge = DMatrix::identity(predictors.len(), predictors.len()) * (ESTIMATE_RIDGE * rows.len() as f64);
    let Some(factor) = (&transposed * &design + ridge).cholesky() else { return Vec::new() };
    let weights = factor.solve(&(transposed * matrix(inputs)));
    let estimate = |(column, input): (usize, &Term)| {
        Regression::new(input.sensor, input.centre, predictors, (weights.column(column) / input.weight).as_slice())
    };
    inputs.iter().enumerate().map(estimate).collect()
}
