//! What the inputs, such as load and weather, explain of the other sensors.
//!
//! Each sensor is regressed on the inputs of its row: not at all, along straight lines, or along lines that bend at the
//! inputs' quartiles, whichever predicts held-out stretches best. The detectors see what is left. So an input that goes
//! where it never was raises no alarm for as long as the others follow it.

mod fallback;
mod least_squares;
mod regression;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::fallback::Fallback;
use self::least_squares::{Fold, best_weights, estimates};
use self::regression::{Regression, Term};
use crate::stats::moments::quantile;

/// The rows that the regressions are made on.
const SAMPLE: usize = 10_000;
/// The contiguous stretches that are held out in turn.
const FOLDS: usize = 5;
/// Where an input's line may bend.
const BENDS: [f64; 3] = [0.25, 0.5, 0.75];

/// How a plant's sensors depend on its inputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dependence {
    /// The sensors that follow the inputs, in order.
    followers: Vec<Regression>,
    /// Each input from those sensors, for the rows in which it is missing.
    estimates: Vec<Regression>,
    /// How far those estimates can be trusted. An input that training mostly lacked has none: the limits allow for that.
    #[serde(default)]
    fallbacks: Vec<Fallback>,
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
            let weights = best_weights(&folds, term, &[lines.len(), terms.len()])?;
            Some(Regression::new(term.sensor, term.centre, &terms, &weights))
        };
        let followers: Vec<Regression> = straight(candidates).iter().filter_map(follower).collect();
        let predictors = straight(&followers.iter().map(|follower| follower.sensor).collect::<Vec<_>>());
        let estimates = estimates(&complete, &lines, &predictors);
        let fallbacks = estimates.iter().filter_map(|estimate| Fallback::learn(estimate, &followers, &rows)).collect();
        Self { followers, estimates, fallbacks }
    }

    pub fn is_empty(&self) -> bool {
        self.followers.is_empty()
    }

    /// The sensors that follow the inputs.
    pub fn followers(&self) -> impl Iterator<Item = usize> {
        self.followers.iter().map(|follower| follower.sensor)
    }

    /// Takes what the inputs explain out of a `row`, in which the missing ones are estimated first. Gives the followers
    /// that those estimates do not explain.
    pub fn take_out(&self, row: &mut [f64]) -> Vec<usize> {
        let mut unexplained = Vec::new();
        for estimate in &self.estimates {
            if !row[estimate.sensor].is_finite() {
                row[estimate.sensor] = estimate.value(row);
                if let Some(fallback) = self.fallbacks.iter().find(|fallback| fallback.input == estimate.sensor) {
                    unexplained.extend_from_slice(fallback.refine(estimate, &self.followers, row));
                }
            }
        }
        for follower in &self.followers {
            row[follower.sensor] -= follower.shift(row);
        }
        unexplained
    }

    /// The followers that are not judged while these `sensors` are missing.
    pub fn unexplained_without(&self, sensors: &[usize]) -> BTreeSet<usize> {
        let fallbacks = self.fallbacks.iter().filter(|fallback| sensors.contains(&fallback.input));
        fallbacks.flat_map(|fallback| &fallback.unexplained).copied().filter(|own| !sensors.contains(own)).collect()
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
        self.fallbacks.iter_mut().filter(|own| own.input == sensor).for_each(|own| own.recalibrate(&convert));
    }

    pub fn fits(&self, sensors: usize) -> bool {
        let fits = |own: &Regression| own.sensor < sensors && own.terms.iter().all(|term| term.sensor < sensors);
        self.followers.iter().chain(&self.estimates).all(fits) && self.fallbacks.iter().all(|own| own.fits(sensors))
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
