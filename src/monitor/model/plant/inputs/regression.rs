//! One sensor as a sum of straight or bent lines in others.

use serde::{Deserialize, Serialize};

use crate::stats::moments::mean_and_deviation;

/// `weight * (max(reading, floor) - centre)`, for one sensor's reading.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Term {
    pub sensor: usize,
    pub floor: f64,
    pub centre: f64,
    pub weight: f64,
}

impl Term {
    /// One that has the mean 0 and the deviation 1 in `rows`, unless it is constant there.
    pub fn standard(sensor: usize, floor: f64, rows: &[&[f64]]) -> Option<Self> {
        let readings = rows.iter().map(|row| row[sensor]).filter(|reading| reading.is_finite());
        let (centre, deviation) = mean_and_deviation(readings.map(|reading| reading.max(floor)));
        (deviation > 1e-9 * centre.abs()).then(|| Self { sensor, floor, centre, weight: deviation.recip() })
    }

    pub fn value(&self, row: &[f64]) -> f64 {
        self.of_reading(row[self.sensor])
    }

    /// It is 0 if the `reading` is missing.
    pub fn of_reading(&self, reading: f64) -> f64 {
        if reading.is_finite() { self.weight * (reading.max(self.floor) - self.centre) } else { 0.0 }
    }
}

/// One sensor as a sum of terms in others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Regression {
    pub sensor: usize,
    pub mean: f64,
    pub terms: Vec<Term>,
}

impl Regression {
    /// With `weights` on the leading ones of these standard `terms`.
    pub fn new(sensor: usize, mean: f64, terms: &[Term], weights: &[f64]) -> Self {
        let terms = terms.iter().zip(weights).map(|(term, weight)| Term { weight: term.weight * weight, ..*term });
        Self { sensor, mean, terms: terms.collect() }
    }

    /// What the sensor is expected to read in a row.
    pub fn value(&self, row: &[f64]) -> f64 {
        self.mean + self.shift(row)
    }

    /// How far from its mean the sensor is expected in a row.
    pub fn shift(&self, row: &[f64]) -> f64 {
        self.terms.iter().map(|term| term.value(row)).sum()
    }
}
