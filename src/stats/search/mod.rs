//! Searches for the least value of a costly function within a box.

mod bayes;
mod swarm;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use swarm::Swarm;

/// The particles of a swarm whose settings are not given.
const MOST_PARTICLES: usize = 10;

/// A way to search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Search {
    /// Evenly spaced points.
    Grid,
    /// A Gaussian process, and the point with the largest expected improvement.
    Bayes,
    /// A particle swarm.
    Pso,
    /// A particle swarm with chaotic starts and a chaotic search around its best point.
    Cpso,
}

named!(Search, "search");

/// A point that was tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// Its coordinates.
    pub point: Vec<f64>,
    /// The function's value. Infinity stands for none.
    pub value: f64,
}

/// The points of a search, in the order in which they were tried.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SearchHistory {
    /// The points and their values.
    pub samples: Vec<Sample>,
}

impl SearchHistory {
    /// The first sample with the least value, unless none has a finite one.
    pub fn best(&self) -> Option<&Sample> {
        self.samples
            .iter()
            .filter(|sample| sample.value.is_finite())
            .min_by(|one, other| one.value.total_cmp(&other.value))
    }
}

/// A function seen from the unit cube, which keeps its history.
struct Objective<'a, E> {
    bounds: &'a [RangeInclusive<f64>],
    function: &'a mut dyn FnMut(&[f64]) -> Result<f64, E>,
    history: SearchHistory,
}

impl<E> Objective<'_, E> {
    fn dimensions(&self) -> usize {
        self.bounds.len()
    }

    /// The function at a point of the unit cube, or infinity where it has no finite value.
    fn value(&mut self, unit: &[f64]) -> Result<f64, E> {
        let within =
            |(share, range): (&f64, &RangeInclusive<f64>)| range.start() + (range.end() - range.start()) * share;
        let point: Vec<f64> = unit.iter().zip(self.bounds).map(within).collect();
        let value = (self.function)(&point)?;
        let value = if value.is_finite() { value } else { f64::INFINITY };
        self.history.samples.push(Sample { point, value });
        Ok(value)
    }
}

impl Search {
    /// The most evaluations that suit it: a Gaussian process takes time in their fourth power.
    pub fn most_evaluations(self) -> usize {
        if self == Self::Bayes { 300 } else { 100_000 }
    }

    /// Tries about `evaluations` points within the `bounds` of each coordinate, and stops at `function`'s first error.
    ///
    /// A swarm has ten particles here; [`Swarm`] offers all its settings.
    pub fn minimise<E>(
        self,
        bounds: &[RangeInclusive<f64>],
        evaluations: usize,
        seed: u64,
        mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    ) -> Result<SearchHistory, E> {
        let mut objective = Objective { bounds, function: &mut function, history: SearchHistory::default() };
        match self {
            Self::Grid => grid(&mut objective, evaluations)?,
            Self::Bayes => bayes::minimise(&mut objective, evaluations, seed)?,
            Self::Pso | Self::Cpso => {
                let chaotic = self == Self::Cpso;
                // Few evaluations still leave the particles a start and two moves.
                let particles = evaluations.div_ceil(3).min(MOST_PARTICLES);
                let evaluations_per_move = if chaotic { 2 * particles.max(1) } else { particles.max(1) };
                let iterations = evaluations.saturating_sub(particles) / evaluations_per_move;
                Swarm { chaotic, particles, iterations, ..Swarm::default() }.search(&mut objective, seed)?;
            }
        }
        Ok(objective.history)
    }
}

/// Tries the finest grid that has no more than `evaluations` points.
fn grid<E>(objective: &mut Objective<E>, evaluations: usize) -> Result<(), E> {
    let dimensions = objective.dimensions() as u32;
    // A root that should be whole may come out just below that.
    let side = ((evaluations as f64).powf(f64::from(dimensions.max(1)).recip()) + 1e-9) as usize;
    for index in 0..side.pow(dimensions) {
        let along = |axis| if side == 1 { 0.5 } else { (index / side.pow(axis) % side) as f64 / (side - 1) as f64 };
        objective.value(&(0..dimensions).map(along).collect::<Vec<_>>())?;
    }
    Ok(())
}
