//! The methods and their settings. A [`Config`] has a field for the settings of each [`Method`].
//!
//! Within the crate, those settings implement `Detector`. A detector gives statistics, and the monitor decides.
//! `docs/extending.md` walks through adding one.

mod aff_dad;
mod calibration;
mod config;
mod contest;
mod context;
mod conversion;
mod evidence;
mod faenet;
mod fenet;
mod kica;
mod kpca;
mod linear;
mod modes;
mod profile;
mod quadratic;
mod rings;
mod scan;
mod scorer;
mod scoring;
mod smk_dca;
mod stage;
mod tier;

pub use aff_dad::{AffDad, Alignment};
pub use calibration::Calibration;
pub use config::{Config, LimitRule, Method};
pub(crate) use contest::{Contest, Entrant, ModeColumn};
pub(crate) use context::{Context, TransferRuns};
pub(crate) use evidence::Evidence;
pub use faenet::Faenet;
pub use fenet::Fenet;
pub use kica::{Fitness, Kica};
pub use kpca::Kpca;
pub(crate) use kpca::{Centring, KernelComponents, evenly};
pub use linear::{Dpca, Ica, Mahalanobis, Pca};
pub use modes::Modes;
pub(crate) use modes::{Mixture, Mode};
pub(crate) use profile::{ClusterRule, Gaps, HeldOut, Profile, Purpose, Statistic, View};
#[cfg(feature = "cli")]
pub(crate) use rings::LARGE_FLEET;
pub(crate) use rings::Rings;
pub use scan::Scan;
pub(crate) use scorer::Scorer;
pub(crate) use scoring::{Chunk, Outputs, Scoring};
pub use smk_dca::{Backbone, Fusion, SmkDca};

use nalgebra::DMatrix;

use crate::arrays::Arrays;
use crate::gpu::Gpu;
use crate::stats::moments::Moments;
use crate::{Error, Result};

/// The parts of methods that tests check by themselves. They may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use super::kpca::KernelComponents;
}

/// The array in which a detector with [`HeldOut::Own`] leaves its statistics on held-out rows.
pub(crate) const HELD_OUT: &str = "held-out";
/// The array in which a detector with a [`ClusterRule`] leaves its clusters.
pub(crate) const CLUSTERS: &str = "clusters";

/// With more sensors than this for each training row, a covariance is too uncertain to be taken as it is.
const SHRINKAGE_FROM: f64 = 0.2;
/// A network's training steps, unless epochs are asked for: those of the SMK-DCA paper, whose 761 rows are one batch.
const DEFAULT_STEPS: usize = 100;

/// What holds for all the training rows, and so for every fold of them.
#[derive(Clone)]
pub(crate) struct Traits {
    /// The variance of each sensor's rounding, which no relation between sensors can be trusted beyond.
    pub noise: Vec<f64>,
    /// The share by which a covariance's diagonal grows when there are few rows for each sensor. A fold must not have
    /// a larger one of its own, or its scores would be tamer than the model's.
    pub shrinkage: f64,
    /// The share of the sensors that drift.
    pub drifting: f64,
    /// The share of each sensor's values that were missing, and were filled in.
    pub imputed: Vec<f64>,
    /// For each sensor that has such values, the rows over which its measured ones are worth one independent value.
    pub memory: Vec<f64>,
}

impl Traits {
    pub fn new(noise: Vec<f64>, rows: usize, drifting: usize) -> Self {
        let sensors = noise.len() as f64;
        let sensors_per_row = sensors / rows as f64;
        Self {
            imputed: vec![0.0; noise.len()],
            memory: vec![0.0; noise.len()],
            noise,
            shrinkage: if sensors_per_row > SHRINKAGE_FROM { sensors_per_row * sensors_per_row } else { 0.0 },
            drifting: drifting as f64 / sensors,
        }
    }

    /// A covariance of the sensors, at any number of lags, with their noise and the shrinkage on its diagonal.
    pub fn regularised(&self, mut covariance: DMatrix<f64>) -> DMatrix<f64> {
        for (i, noise) in (0..covariance.nrows()).zip(self.noise.iter().cycle()) {
            covariance[(i, i)] = (covariance[(i, i)] + noise) * (1.0 + self.shrinkage);
        }
        covariance
    }
}

/// Standardised training rows with no gaps, in separate runs.
#[derive(Clone)]
pub(crate) struct Runs {
    pub sensors: usize,
    /// Each run's rows, one after another.
    pub runs: Vec<Vec<f32>>,
    pub traits: Traits,
}

impl Runs {
    /// The rows in each run.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().map(|run| run.len() / self.sensors)
    }

    /// Every row's window of `rows`, oldest first, within one run.
    pub fn windows(&self, rows: usize) -> impl Iterator<Item = &[f32]> {
        self.runs.iter().flat_map(move |run| run.windows(rows * self.sensors).step_by(self.sensors))
    }

    /// The moments of each row beside its `lags` earlier ones, newest first, as a ring unfolds them.
    pub fn lagged_moments(&self, lags: usize) -> Moments {
        let width = (lags + 1) * self.sensors;
        let mut oldest_first = Moments::of(width, self.windows(lags + 1));
        oldest_first.covariance = self.traits.regularised(oldest_first.covariance);
        let mut newest_first = Vec::with_capacity(width);
        for row in (0..=lags).rev() {
            newest_first.extend(row * self.sensors..(row + 1) * self.sensors);
        }
        oldest_first.select(&newest_first)
    }
}

/// Lowers a setting to the `most` that the data allow, and says so.
fn shrink(what: &str, setting: &mut usize, most: usize) -> Option<String> {
    let asked = *setting;
    *setting = asked.min(most);
    (asked > most).then(|| format!("{what} went down from {asked} to {most} to suit the size of the training data"))
}

/// The error for a `method` that needs a run of `least` rows, where the `longest` is shorter.
fn too_short(method: &str, least: usize, longest: usize) -> Error {
    Error::Data(format!(
        "{method} needs a run of {least} rows, and the longest has {longest}; give a longer stretch without a break, or \
         choose another method, such as pca"
    ))
}

/// What a fit may use besides its data.
pub(crate) struct Job<'a> {
    pub gpu: &'a Gpu,
    pub seed: u64,
    pub epochs: Option<usize>,
    pub context: &'a Context,
    /// Takes the share of this fit that is done.
    pub progress: &'a mut dyn FnMut(f64),
}

impl Job<'_> {
    /// A network's training steps, when an epoch has this many `batches`.
    pub fn steps(&self, batches: usize) -> usize {
        self.epochs.map_or(DEFAULT_STEPS, |epochs| epochs * batches)
    }
}

/// A method. Its settings implement this; what it learns is [`Arrays`], so the model file needs no code of its own.
pub(crate) trait Detector {
    /// Its statistics, and how they are calibrated.
    fn profile(&self) -> Profile;

    /// Refuses settings outside their ranges.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Suits the settings to the data, once for all folds, and says what it chose.
    fn plan(&mut self, _job: &mut Job, _runs: &Runs) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Learns from normal rows.
    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays>;

    /// Puts what [`fit`](Self::fit) learnt on the device.
    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>>;
}
