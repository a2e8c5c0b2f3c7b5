//! Particle swarms, plain and chaotic.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::{Objective, SearchHistory};

/// The pull towards a particle's own best point, and towards the swarm's.
const LEARNING_RATE: f64 = 2.0;
/// A chaotic swarm's inertia falls from the greatest towards the least. A plain one keeps their mean.
const GREATEST_INERTIA: f64 = 0.9;
const LEAST_INERTIA: f64 = 0.4;
/// The side of the box around the best point that the chaotic search covers, as a share of the whole.
const CHAOTIC_BOX: f64 = 0.5;

/// The settings of a particle swarm.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Swarm {
    /// Whether the logistic map places the particles, and after each move as many points around the best one.
    pub chaotic: bool,
    /// The number of particles.
    pub particles: usize,
    /// The number of their moves.
    pub iterations: usize,
    /// The longest move along a coordinate, as a share of its range.
    pub speed: f64,
}

impl Default for Swarm {
    fn default() -> Self {
        Self { chaotic: true, particles: 20, iterations: 100, speed: 0.25 }
    }
}

/// The best point so far, in the unit cube.
struct Best {
    point: Vec<f64>,
    value: f64,
}

impl Best {
    fn keep_if_better(&mut self, point: &[f64], value: f64) {
        if value < self.value {
            *self = Self { point: point.to_vec(), value };
        }
    }
}

struct Particle {
    position: Vec<f64>,
    velocity: Vec<f64>,
    best: Best,
}

impl Particle {
    /// Moves by what `inertia` leaves of its velocity, and by random pulls towards its own and the swarm's best point.
    fn advance(&mut self, swarm_best: &[f64], inertia: f64, max_speed: f64, rng: &mut Rng) {
        for (axis, (position, velocity)) in self.position.iter_mut().zip(&mut self.velocity).enumerate() {
            let own_pull = rng.f64() * (self.best.point[axis] - *position);
            let swarm_pull = rng.f64() * (swarm_best[axis] - *position);
            *velocity = (inertia * *velocity + LEARNING_RATE * (own_pull + swarm_pull)).min(max_speed).max(-max_speed);
            *position = (*position + *velocity).clamp(0.0, 1.0);
        }
    }
}

/// Points of the unit cube: the orbit of the logistic map if it is chaotic, and otherwise random ones.
struct PointSource {
    chaotic: bool,
    last: Vec<f64>,
}

impl PointSource {
    fn next(&mut self, rng: &mut Rng) -> Vec<f64> {
        for coordinate in &mut self.last {
            // Rounding can drop the map into its fixed point at 0.
            let follows_map = self.chaotic && *coordinate > 1e-12;
            *coordinate = if follows_map { 4.0 * *coordinate * (1.0 - *coordinate) } else { rng.f64() };
        }
        self.last.clone()
    }
}

impl Swarm {
    /// Searches within the `bounds` of each coordinate, and stops at `function`'s first error.
    pub fn minimise<E>(
        self,
        bounds: &[RangeInclusive<f64>],
        seed: u64,
        mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    ) -> Result<SearchHistory, E> {
        let mut objective = Objective { bounds, function: &mut function, history: SearchHistory::default() };
        self.search(&mut objective, seed)?;
        Ok(objective.history)
    }

    pub(super) fn search<E>(self, objective: &mut Objective<E>, seed: u64) -> Result<(), E> {
        let mut rng = Rng::with_seed(seed);
        let dimensions = objective.dimensions();
        let max_speed = self.speed.abs();
        let mut points = PointSource { chaotic: self.chaotic, last: (0..dimensions).map(|_| rng.f64()).collect() };
        let mut best = Best { point: vec![0.5; dimensions], value: f64::INFINITY };
        let mut particles = Vec::new();
        for _ in 0..self.particles {
            let position = points.next(&mut rng);
            let velocity = (0..dimensions).map(|_| max_speed * (2.0 * rng.f64() - 1.0)).collect();
            let value = objective.value(&position)?;
            best.keep_if_better(&position, value);
            particles.push(Particle { best: Best { point: position.clone(), value }, position, velocity });
        }
        for iteration in 1..=self.iterations {
            for particle in &mut particles {
                particle.advance(&best.point, self.inertia(iteration), max_speed, &mut rng);
                let value = objective.value(&particle.position)?;
                particle.best.keep_if_better(&particle.position, value);
                best.keep_if_better(&particle.position, value);
            }
            if self.chaotic {
                for _ in 0..self.particles {
                    let point = near(&best.point, &points.next(&mut rng));
                    best.keep_if_better(&point, objective.value(&point)?);
                }
            }
        }
        Ok(())
    }

    /// The share of its velocity that a particle keeps in an `iteration`, counted from 1.
    fn inertia(self, iteration: usize) -> f64 {
        let divisor = if self.chaotic { iteration as f64 } else { 2.0 };
        LEAST_INERTIA + (GREATEST_INERTIA - LEAST_INERTIA) / divisor
    }
}

/// A `point` of the unit cube, moved into the box around `centre` that the chaotic search covers.
fn near(centre: &[f64], point: &[f64]) -> Vec<f64> {
    let moved = |(centre, coordinate): (&f64, &f64)| (centre + CHAOTIC_BOX * (coordinate - 0.5)).clamp(0.0, 1.0);
    centre.iter().zip(point).map(moved).collect()
}
