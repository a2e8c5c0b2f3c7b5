//! Particle swarms, plain and chaotic.

use super::{Problem, Trace};

/// The pull towards a particle's own best point, and towards the swarm's.
const LEARNING: f64 = 2.0;
/// A chaotic swarm's inertia falls from the second towards the first. A plain one keeps their mean.
const INERTIA: [f64; 2] = [0.4, 0.9];
/// The side of the box around the best point that the chaotic search covers, as a share of the whole.
const REACH: f64 = 0.5;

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

/// A point and its value.
type Known = (Vec<f64>, f64);

fn keep_better(best: &mut Known, point: &[f64], value: f64) {
    if value < best.1 {
        *best = (point.to_vec(), value);
    }
}

impl Swarm {
    /// Searches within the `bounds` of each coordinate, and stops at `function`'s first error.
    pub fn minimise<E>(
        self,
        bounds: &[[f64; 2]],
        seed: u64,
        mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    ) -> Result<Trace, E> {
        let mut problem = Problem { bounds, function: &mut function, trace: Trace::default() };
        self.fly(&mut problem, seed)?;
        Ok(problem.trace)
    }

    pub(super) fn fly<E>(self, problem: &mut Problem<E>, seed: u64) -> Result<(), E> {
        let (mut rng, dimensions, speed) = (fastrand::Rng::with_seed(seed), problem.bounds.len(), self.speed.abs());
        let mut orbit: Vec<f64> = (0..dimensions).map(|_| rng.f64()).collect();
        let mut draw = |rng: &mut fastrand::Rng| {
            for z in &mut orbit {
                // Rounding can drop the map into its fixed point at 0.
                *z = if self.chaotic && *z > 1e-12 { 4.0 * *z * (1.0 - *z) } else { rng.f64() };
            }
            orbit.clone()
        };
        let (mut best, mut particles) = ((vec![0.5; dimensions], f64::INFINITY), Vec::new());
        for _ in 0..self.particles {
            let position = draw(&mut rng);
            let velocity: Vec<f64> = (0..dimensions).map(|_| speed * (2.0 * rng.f64() - 1.0)).collect();
            let own = (position.clone(), problem.value(&position)?);
            keep_better(&mut best, &position, own.1);
            particles.push((position, velocity, own));
        }
        let [least, most] = INERTIA;
        for iteration in 1..=self.iterations {
            let inertia = least + (most - least) / if self.chaotic { iteration as f64 } else { 2.0 };
            for (position, velocity, own) in &mut particles {
                for (axis, (x, v)) in position.iter_mut().zip(velocity).enumerate() {
                    let pull = rng.f64() * (own.0[axis] - *x) + rng.f64() * (best.0[axis] - *x);
                    *v = (inertia * *v + LEARNING * pull).min(speed).max(-speed);
                    *x = (*x + *v).clamp(0.0, 1.0);
                }
                let value = problem.value(position)?;
                keep_better(own, position, value);
                keep_better(&mut best, position, value);
            }
            for _ in 0..self.particles * usize::from(self.chaotic) {
                let near = |(z, centre): (f64, &f64)| (centre + REACH * (z - 0.5)).clamp(0.0, 1.0);
                let point: Vec<f64> = draw(&mut rng).into_iter().zip(&best.0).map(near).collect();
                keep_better(&mut best, &point, problem.value(&point)?);
            }
        }
        Ok(())
    }
}
