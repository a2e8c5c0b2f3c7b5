//! What tuning finds.

use super::criterion::Criterion;
use crate::kernels::Function;
use crate::{Config, Method};

/// A kernel with its best θ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The kernel.
    pub kernel: Function,
    /// Its best θ.
    pub theta: f64,
    /// The criterion there.
    pub value: f64,
    /// Each θ that was tried, in ascending order, with the criterion unless the Gram matrix was degenerate.
    pub curve: Vec<(f64, Option<f64>)>,
}

impl Candidate {
    /// `config` with `kpca` as its method, and this kernel.
    pub fn applied_to(&self, config: &Config) -> Config {
        let mut config = config.clone();
        config.methods = vec![Method::Kpca];
        config.kpca.kernel = self.kernel;
        config.kpca.theta = Some(self.theta);
        config
    }
}

/// The outcome of a [`Plan`](super::Plan).
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    pub(super) criterion: Criterion,
    pub(super) candidates: Vec<Candidate>,
    pub(super) refused: Vec<String>,
}

impl Ranking {
    /// The kernels that gave a value, best first. There is at least one.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The first of them.
    pub fn best(&self) -> &Candidate {
        &self.candidates[0]
    }

    /// Why each other kernel gave none.
    pub fn refused(&self) -> &[String] {
        &self.refused
    }
}
