//! FENet: the statistics of several simple charts are features, and the singular values of their windows, layer upon
//! layer, show changes that are too small for any one chart.

mod layers;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::quadratic::{pca_factors, store_blame, store_statistics};
use super::stage::{Stage, averaging, chain, mapping, quadratic, unfolding};
use super::{Chunk, Detector, Dpca, Gaps, HeldOut, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic, shrink};
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::Recording;
use crate::kernels::{Activation, MAX_WINDOW, Matrix};
use crate::stats::pca::Pca;
use crate::{Error, Result};

/// The fewest rows in a window.
const MIN_WINDOW: usize = 4;
/// The folds that give the held-out scores.
const FOLDS: usize = 4;
/// An index of this many times its median is no longer normal operation.
const EXCURSION: f32 = 30.0;

/// The settings of `fenet`. The defaults are the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Fenet {
    /// The feature transformer layers before the decision layer (l_max).
    pub layers: usize,
    /// The rows in a window of each layer (w).
    pub window: usize,
    /// The most combinations of columns in a layer.
    pub combinations: usize,
    /// The share of the variance that the components of every T² hold.
    pub variance: f64,
    /// The lags of the dynamic PCA among the base statistics.
    pub lags: usize,
    /// Lists of sensors' names. The Mahalanobis distance within each is one more base statistic.
    pub groups: Vec<Vec<String>>,
}

impl Default for Fenet {
    fn default() -> Self {
        Self { layers: 1, window: 150, combinations: 16, variance: 0.9, lags: 2, groups: Vec::new() }
    }
}

impl Fenet {
    /// Refuses settings outside their ranges. They are in the `table` of this name.
    pub(super) fn check_in(&self, table: &str) -> Result<()> {
        within(&format!("{table}.layers"), self.layers, 0..=8)?;
        within(&format!("{table}.window"), self.window, MIN_WINDOW..=MAX_WINDOW)?;
        within(&format!("{table}.combinations"), self.combinations, 1..=16)?;
        within(&format!("{table}.variance"), self.variance, 0.01..=1.0)?;
        within(&format!("{table}.lags"), self.lags, 0..=16)?;
        within(&format!("the number of {table}.groups"), self.groups.len(), 0..=16)
    }

    /// Fits the settings of `method` to the data, of which its base features use up the first `lead` rows.
    pub(super) fn adapt_as(&mut self, method: &str, lead: usize, runs: &Runs) -> Result<Vec<String>> {
        let (longest, windows) = (runs.lengths().max().unwrap_or(0), 3 * (self.layers + 1));
        let least = 3 * lead + windows * MIN_WINDOW;
        if longest < least {
            return Err(Error::Data(format!("{method} needs a run of {least} rows, and the longest has {longest}")));
        }
        let lags = shrink(&format!("{method}'s lags"), &mut self.lags, Dpca::most_lags(runs).min(longest / 12));
        // A fold must outlast the windows of all layers several times over, or its scores would be those of training rows.
        let most =
            (runs.lengths().sum::<usize>() / (FOLDS * windows)).clamp(MIN_WINDOW, (longest - 3 * lead) / windows);
        let window = shrink(&format!("{method}'s window"), &mut self.window, most);
        Ok(lags.into_iter().chain(window).collect())
    }

    /// Learns the base statistics: T² and Q of PCA and of dynamic PCA, and the Mahalanobis distances. It keeps the
    /// blame too, and a history for features that use up `lead` rows.
    pub(super) fn fit_base(&self, job: &Job, runs: &Runs, lead: usize) -> Result<Arrays> {
        let (lagged, plain) = (runs.lagged_moments(self.lags), runs.lagged_moments(0));
        let (pca, inputs) = (Pca::of(&plain.covariance), lagged.mean.len());
        // The newest row comes first among the lagged ones.
        let placed = |factor: &DMatrix<f64>, columns: &[usize]| {
            let mut whole = DMatrix::zeros(inputs, factor.ncols());
            columns.iter().zip(factor.row_iter()).for_each(|(&column, row)| whole.set_row(column, &row));
            whole
        };
        let all: Vec<_> = (0..runs.sensors).collect();
        let mut factors = pca_factors(&pca, self.variance).map(|factor| placed(&factor, &all)).to_vec();
        factors.extend(pca_factors(&Pca::of(&lagged.covariance), self.variance));
        factors.push(placed(&pca.whitening(), &all));
        for group in job.context.columns("groups", &self.groups)? {
            factors.push(placed(&Pca::of(&plain.select(&group).covariance).whitening(), &group));
        }
        let mut arrays = Arrays::default();
        store_statistics(&mut arrays, &lagged.mean, &factors);
        store_blame(&mut arrays, runs.sensors, &plain.mean, &[pca.whitening()]);
        arrays.put("history", &[runs.sensors], runs.end(lead + self.lags + (self.layers + 1) * self.window));
        Ok(arrays)
    }

    /// The stage from the sensors to the base statistics, and their number.
    pub(super) fn base(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<(Stage, usize)> {
        let (statistics, count) = quadratic(&rings.gpu, arrays, (self.lags + 1) * sensors, Activation::Identity)?;
        Ok((chain(vec![unfolding(rings, sensors, self.lags + 1)?, statistics]), count))
    }

    /// The whole net, on these `features` of the sensors and their number.
    pub(super) fn load_on(
        &self,
        rings: &mut Rings,
        sensors: usize,
        arrays: &Arrays,
        (features, count): (Stage, usize),
    ) -> Result<Box<dyn Scoring>> {
        let unconverged = Matrix::zeros(&rings.gpu, 1, 1)?;
        let (blame, _) = mapping(&rings.gpu, arrays, "blame", sensors, Activation::Square)?;
        Ok(Box::new(Loaded {
            index: chain(vec![features, self.load_layers(rings, arrays, count, &unconverged)?]),
            blame: chain(vec![blame, averaging(rings, sensors, self.window)?]),
            history: arrays.rows("history", &[sensors])?.to_vec(),
            settling: (self.layers + 1) * self.window,
            unconverged,
        }))
    }
}

impl Detector for Fenet {
    fn profile(&self) -> Profile {
        // Its scores are worth very few independent ones. This kernel keeps the rate that was asked for on simulated
        // stationary data.
        let index = Statistic { excursion: Some(EXCURSION), ..Statistic::drifting("D") };
        Profile { held_out: HeldOut::Folds(FOLDS), gaps: Gaps::Closed, ..Profile::of([index]) }
    }

    fn check(&self) -> Result<()> {
        self.check_in("fenet")
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        self.adapt_as("fenet", 0, runs)
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let mut arrays = self.fit_base(job, runs, 0)?;
        let features = runs.through(job.gpu, |rings| Ok(self.base(rings, runs.sensors, &arrays)?.0))?;
        self.fit_layers(job, features, &mut arrays)?;
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let base = self.base(rings, sensors, arrays)?;
        self.load_on(rings, sensors, arrays, base)
    }
}

struct Loaded {
    index: Stage,
    /// The net's features are not sensors. What moves them is what moves the Mahalanobis distance over a window.
    blame: Stage,
    history: Vec<f32>,
    settling: usize,
    unconverged: Matrix,
}

impl Scoring for Loaded {
    fn record(&self, recording: &mut Recording, &Chunk { places, rows, .. }: &Chunk) -> Result<Outputs> {
        Ok(Outputs {
            statistics: (self.index)(recording, places, rows)?,
            contributions: (self.blame)(recording, places, rows)?,
            unconverged: Some(self.unconverged.clone()),
        })
    }

    fn history(&self) -> &[f32] {
        &self.history
    }

    fn settling(&self) -> usize {
        self.settling
    }
}
