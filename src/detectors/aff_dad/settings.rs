//! AFF-DAD's settings. Each of the paper's ablations is a choice here.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::within;
use crate::kernels::{MAX_ATOMS, MAX_SPARSITY};

/// How regions with different numbers of devices become one grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alignment {
    /// The paper's: pad with zeros, sample a smaller grid many times, and mix the samples by a 1 x 1 convolution.
    Sampling,
    /// Fill a region's empty places with the mean of its devices.
    Mean,
    /// Fill them with its last device.
    Nearest,
    /// Fill them by a regression on its devices, learnt in the largest region.
    Regression,
    /// Take the sensors as they are.
    Off,
}

/// The settings of `aff-dad`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AffDad {
    /// The names of each region's devices. The sensors that no region names are one more.
    pub regions: Vec<Vec<String>>,
    /// How two or more regions are aligned.
    pub alignment: Alignment,
    /// The grids that are sampled.
    pub samples: usize,
    /// Whether each cell of the grid is divided by its deviation.
    pub normalise: bool,
    /// Whether the grid is reduced to its principal components.
    pub reduce: bool,
    /// The share of the variance that they hold.
    pub variance: f64,
    /// Whether the features are sparse codes in a learnt dictionary.
    pub fuse: bool,
    /// The dictionary's atoms. By default it has one for each component.
    pub atoms: Option<usize>,
    /// The most atoms in a code (L).
    pub sparsity: usize,
    /// K-SVD's rounds.
    pub rounds: usize,
    /// Whether a row's features are compared with their prediction, or only with their usual values.
    pub predict: bool,
    /// The earlier rows from which a row is predicted (T).
    pub past: usize,
    /// The channels of the predictor's hidden layer.
    pub width: usize,
    /// Adam's first step size, from which it falls to zero.
    pub learning_rate: f64,
    /// The rows at the start of each run that the predictor does not train on.
    pub start: usize,
    /// The share of the training errors, the smallest, that say what a usual error is.
    pub support: f64,
    /// The highest-scoring training rows that found the first clusters (N).
    pub anomalies: usize,
    /// The most of those clusters (M).
    pub clusters: usize,
    /// The distance within which an anomaly joins a cluster (thre), between vectors of unit length.
    pub radius: f64,
}

impl Default for AffDad {
    fn default() -> Self {
        Self {
            regions: Vec::new(),
            alignment: Alignment::Sampling,
            samples: 500,
            normalise: true,
            reduce: true,
            variance: 0.9,
            fuse: true,
            atoms: None,
            sparsity: 4,
            rounds: 10,
            predict: true,
            past: 8,
            width: 16,
            learning_rate: 1e-3,
            start: 0,
            support: 0.9,
            anomalies: 20,
            clusters: 4,
            radius: 0.7,
        }
    }
}

impl AffDad {
    pub(super) fn check_ranges(&self) -> Result<()> {
        within("the number of aff-dad.regions", self.regions.len(), 0..=256)?;
        within("aff-dad.samples", self.samples, 1..=10_000)?;
        within("aff-dad.variance", self.variance, 0.01..=1.0)?;
        within("aff-dad.atoms", self.atoms.unwrap_or(1), 1..=MAX_ATOMS)?;
        within("aff-dad.sparsity", self.sparsity, 1..=MAX_SPARSITY)?;
        within("aff-dad.rounds", self.rounds, 0..=1000)?;
        within("aff-dad.past", self.past, super::predictor::TAPS..=64)?;
        within("aff-dad.width", self.width, 1..=256)?;
        within("aff-dad.learning_rate", self.learning_rate, 1e-8..=1.0)?;
        within("aff-dad.support", self.support, 0.5..=1.0)?;
        within("aff-dad.anomalies", self.anomalies, 0..=10_000)?;
        within("aff-dad.clusters", self.clusters, 0..=32)?;
        within("aff-dad.radius", self.radius, 0.0..=2.0)
    }
}
