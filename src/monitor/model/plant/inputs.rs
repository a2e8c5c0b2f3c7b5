//! What the inputs, such as load and weather, explain of the other sensors.
//!
//! Each sensor is regressed on the inputs of its row: not at all, along straight lines, or along lines that bend at the
//! inputs' quartiles, whichever predicts held-out stretches best. The detectors see what is left. So an input that goes
//! where it never was raises no alarm for as long as the others follow it.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::stats::moments::{mean_and_deviation, quantile};

/// The rows that the regressions are made on.
const SAMPLE: usize = 10_000;
/// The contiguous stretches that are held out in turn.
const FOLDS: usize = 5;
/// A richer regression must bring the held-out squared error below this share of the simpler one's.
const GAIN: f64 = 0.9;
/// Where an input's line may bend.
const BENDS: [f64; 3] = [0.25, 0.5, 0.75];
/// Added to each term's mean square, for inputs that move together.
const RIDGE: f64 = 1e-7;
/// The same for the sensors from which a missing input is estimated, of which there may be many.
const ESTIMATE_RIDGE: f64 = 1e-3;

/// `weight * (max(reading, floor) - centre)`, for one sensor's reading.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Term {
    sensor: usize,
    floor: f64,
    centre: f64,
    weight: f64,
}

impl Term {
    /// One that has the mean 0 and the deviation 1 in `rows`, unless it is constant there.
    fn standard(sensor: usize, floor: f64, rows: &[&[f64]]) -> Option<Self> {
        let readings = rows.iter().map(|row| row[sensor]).filter(|reading| reading.is_finite());
        let (centre, deviation) = mean_and_deviation(readings.map(|reading| reading.max(floor)));
        (deviation > 1e-9 * centre.abs()).then(|| Self { sensor, floor, centre, weight: deviation.recip() })
    }

    /// It is 0 if the reading is missing.
    fn value(&self, row: &[f64]) -> f64 {
        let reading = row[self.sensor];
        if reading.is_finite() { self.weight * (reading.max(self.floor) - self.centre) } else { 0.0 }
    }
}

/// One sensor as a sum of terms in others.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Regression {
    sensor: usize,
    mean: f64,
    terms: Vec<Term>,
}

impl Regression {
    /// With `weights` on the leading ones of these standard `terms`.
    fn new(sensor: usize, mean: f64, terms: &[Term], weights: &[f64]) -> Self {
        let terms = terms.iter().zip(weights).map(|(term, weight)| Term { weight: term.weight * weight, ..*term });
        Self { sensor, mean, terms: terms.collect() }
    }

    /// How far from its mean the sensor is expected in a row.
    fn shift(&self, row: &[f64]) -> f64 {
        self.terms.iter().map(|term| term.value(row)).sum()
    }
}

/// How a plant's sensors depend on its inputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dependence {
    /// The sensors that follow the inputs, in order.
    followers: Vec<Regression>,
    /// Each input from those sensors, for the rows in which it is missing.
    estimates: Vec<Regression>,
}

impl Dependence {
    /// How the `candidates` depend on the `inputs` in normal `rows`, which are in time order.
    pub fn learn(rows: &[&[f64]], inputs: &[usize], candidates: &[usize]) -> Self {
        let rows: Vec<&[f64]> = rows.iter().copied().step_by(rows.len() / SAMPLE + 1).collect();
        let straight = |sensors: &[usize]| -> Vec<Term> {
            sensors.iter().filter_map(|&sensor| Term::standard(sensor, f64::MIN, &rows)).collect()
        };
        let lines = straight(inputs);
        let bends = lines.iter().flat_map(|line| bends_of(line, &rows));
        let terms: Vec<Term> = lines.iter().copied().chain(bends).collect();
        // An input that is seldom there would take all rows with it.
        let count_with = |line: &Term| rows.iter().filter(|row| row[line.sensor].is_finite()).count();
        let frequent: Vec<&Term> = lines.iter().filter(|line| 2 * count_with(line) > rows.len()).collect();
        let is_complete = |row: &&[f64]| frequent.iter().all(|line| row[line.sensor].is_finite());
        let complete: Vec<&[f64]> = rows.iter().copied().filter(is_complete).collect();
        if lines.is_empty() || complete.len() < 2 * FOLDS {
            return Self::default();
        }

        let folds: Vec<Fold> =
            complete.chunks(complete.len().div_ceil(FOLDS)).map(|rows| Fold::new(rows, &terms)).collect();
        let follower = |term: &Term| {
            let weights = best_weights(&folds, term, [lines.len(), terms.len()])?;
            Some(Regression::new(term.sensor, term.centre, &terms, &weights))
        };
        let followers: Vec<Regression> = straight(candidates).iter().filter_map(follower).collect();
        let predictors = straight(&followers.iter().map(|follower| follower.sensor).collect::<Vec<_>>());
        Self { estimates: estimates(&complete, &lines, &predictors), followers }
    }

    pub fn is_empty(&self) -> bool {
        self.followers.is_empty()
    }

    /// The sensors that follow the inputs.
    pub fn followers(&self) -> impl Iterator<Item = usize> {
        self.followers.iter().map(|follower| follower.sensor)
    }

    /// Takes what the inputs explain out of a `row`, in which the missing ones are estimated first.
    pub fn take_out(&self, row: &mut [f64]) {
        for estimate in &self.estimates {
            if !row[estimate.sensor].is_finite() {
                row[estimate.sensor] = estimate.mean + estimate.shift(row);
            }
        }
        for follower in &self.followers {
            row[follower.sensor] -= follower.shift(row);
        }
    }

    /// What was taken out of a `sensor` in a `row`.
    pub fn taken_out(&self, sensor: usize, row: &[f64]) -> f64 {
        let found = self.followers.binary_search_by_key(&sensor, |follower| follower.sensor);
        found.map_or(0.0, |index| self.followers[index].shift(row))
    }

    /// Takes in that a `sensor` now reads `convert` of what it did, with changes that are `scale` times as large.
    pub fn recalibrate(&mut self, sensor: usize, convert: impl Fn(f64) -> f64, scale: f64) {
        for regression in self.followers.iter_mut().chain(&mut self.estimates) {
            if regression.sensor == sensor {
                regression.mean = convert(regression.mean);
                regression.terms.iter_mut().for_each(|term| term.weight *= scale);
            }
            for term in regression.terms.iter_mut().filter(|term| term.sensor == sensor) {
                term.floor = if term.floor == f64::MIN { term.floor } else { convert(term.floor) };
                term.centre = convert(term.centre);
                term.weight /= scale;
            }
        }
    }

    pub fn fits(&self, sensors: usize) -> bool {
        let fits = |own: &Regression| own.sensor < sensors && own.terms.iter().all(|term| term.sensor < sensors);
        self.followers.iter().chain(&self.estimates).all(fits)
    }
}

/// The terms by which an input's `line` may bend, at those of its quartiles that have readings on both sides.
fn bends_of(line: &Term, rows: &[&[f64]]) -> Vec<Term> {
    let mut readings: Vec<f64> = rows.iter().map(|row| row[line.sensor]).filter(|x| x.is_finite()).collect();
    let lowest = quantile(&mut readings, 0.05);
    let highest = quantile(&mut readings, 0.95);
    let mut floors = BENDS.map(|share| quantile(&mut readings, share)).to_vec();
    floors.dedup();
    floors.retain(|&floor| lowest < floor && floor < highest);
    floors.into_iter().filter_map(|floor| Term::standard(line.sensor, floor, rows)).collect()
}

/// A stretch of rows with their terms. The first column is 1.
struct Fold<'a> {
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
    fn new(rows: &'a [&'a [f64]], terms: &[Term]) -> Self {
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
fn best_weights(folds: &[Fold], target: &Term, choices: [usize; 2]) -> Option<Vec<f64>> {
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
    for terms in choices {
        if let Some(error) = error(terms).filter(|&error| error < GAIN * least_error) {
            best_terms = Some(terms);
            least_error = error;
        }
    }
    let weights = without(None)?.solve(best_terms?)?;
    Some(weights.iter().skip(1).map(|weight| weight / target.weight).collect())
}

/// Each of the `inputs` as a regression on the `predictors`.
fn estimates(rows: &[&[f64]], inputs: &[Term], predictors: &[Term]) -> Vec<Regression> {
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
