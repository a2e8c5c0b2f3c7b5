//! Searches for the least value of a costly function within a box.

mod bayes;
mod swarm;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use swarm::Swarm;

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
pub struct Trace(pub Vec<Sample>);

impl Trace {
    /// The first sample with the least value, unless none has a finite one.
    pub fn best(&self) -> Option<&Sample> {
        self.0.iter().filter(|sample| sample.value.is_finite()).min_by(|a, b| a.value.total_cmp(&b.value))
    }
}

/// A function seen from the unit cube, which keeps its trace.
struct Problem<'a, E> {
    bounds: &'a [[f64; 2]],
    function: &'a mut dyn FnMut(&[f64]) -> Result<f64, E>,
    trace: Trace,
}

impl<E> Problem<'_, E> {
    fn value(&mut self, unit: &[f64]) -> Result<f64, E> {
        let point: Vec<f64> = unit.iter().zip(self.bounds).map(|(u, [low, high])| low + (high - low) * u).collect();
        let value = Some((self.function)(&point)?).filter(|value| value.is_finite()).unwrap_or(f64::INFINITY);
        self.trace.0.push(Sample { point, value });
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
        bounds: &[[f64; 2]],
        evaluations: usize,
        seed: u64,
        mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    ) -> Result<Trace, E> {
        let mut problem = Problem { bounds, function: &mut function, trace: Trace::default() };
        match self {
            Self::Grid => grid(&mut problem, evaluations)?,
            Self::Bayes => bayes::minimise(&mut problem, evaluations, seed)?,
            Self::Pso | Self::Cpso => {
                let (chaotic, particles) = (self == Self::Cpso, evaluations.div_ceil(3).min(10));
                let iterations = evaluations.saturating_sub(particles) / (particles.max(1) << usize::from(chaotic));
                Swarm { chaotic, particles, iterations, ..Swarm::default() }.fly(&mut problem, seed)?;
            }
        }
        Ok(problem.trace)
    }
}

fn grid<E>(problem: &mut Problem<E>, evaluations: usize) -> Result<(), E> {
    let dimensions = problem.bounds.len() as u32;
    let side = ((evaluations as f64).powf(f64::from(dimensions.max(1)).recip()) + 1e-9) as usize;
    for index in 0..side.pow(dimensions) {
        let along = |axis| if side == 1 { 0.5 } else { (index / side.pow(axis) % side) as f64 / (side - 1) as f64 };
        problem.value(&(0..dimensions).map(along).collect::<Vec<_>>())?;
    }
    Ok(())
}
