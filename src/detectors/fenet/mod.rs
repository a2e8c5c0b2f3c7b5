//! FENet: the statistics of several simple charts are features, and the singular values of their windows, layer upon
//! layer, show changes that are too small for any one chart.

mod layers;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::quadratic::{pca_factors, store_blame, store_statistics};
use super::stage::Stage;
use super::{
    Chunk, Detector, Dpca, Gaps, HeldOut, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic, shrink, too_short,
};
use crate::Result;
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::Recording;
use crate::kernels::{Activation, MAX_WINDOW, Matrix};
use crate::stats::pca::Pca;

/// The fewest rows in a window.
const MIN_WINDOW: usize = 4;
/// The folds that give the held-out scores.
const FOLDS: usize = 4;
/// An index of this many times its median is no longer normal operation.
const EXCURSION: f32 = 30.0;
/// A run or a fold must be this many times as long as the windows of all layers together, or its scores would be those
/// of the rows that were learnt.
const WINDOW_MARGIN: usize = 3;
/// Dynamic PCA may have a lag for each this many rows of the longest run.
const ROWS_PER_LAG: usize = 12;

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

    /// Suits the settings of `method` to the data, of which its base features use up the first `lead` rows.
    pub(super) fn plan_for(&mut self, method: &str, lead: usize, runs: &Runs) -> Result<Vec<String>> {
        let longest = runs.longest();
        let lead_rows = WINDOW_MARGIN * lead;
        let windows = WINDOW_MARGIN * (self.layers + 1);
        let least = lead_rows + windows * MIN_WINDOW;
        if longest < least {
            return Err(too_short(method, least, longest));
        }
        let most_lags = Dpca::most_lags(runs).min(longest / ROWS_PER_LAG);
        let lags_note = shrink(&format!("{method}'s lags"), &mut self.lags, most_lags);
        let rows = runs.lengths().sum::<usize>();
        let longest_window = (rows / (FOLDS * windows)).clamp(MIN_WINDOW, (longest - lead_rows) / windows);
        let window_note = shrink(&format!("{method}'s window"), &mut self.window, longest_window);
        Ok(lags_note.into_iter().chain(window_note).collect())
    }

    /// Learns the base statistics: T² and Q of PCA and of dynamic PCA, and the Mahalanobis distances. It keeps the
    /// blame too, and a history for features that use up `lead` rows.
    pub(super) fn fit_base(&self, job: &Job, runs: &Runs, lead: usize) -> Result<Arrays> {
        let lagged = runs.lagged_moments(self.lags);
        let plain = runs.lagged_moments(0);
        let pca = Pca::of(&plain.covariance);
        // Every statistic reads the lagged row, in which the newest comes first. A factor of only some of its columns
        // has zeros in the others.
        let on_lagged_row = |factor: &DMatrix<f64>, columns: &[usize]| {
            let mut whole = DMatrix::zeros(lagged.mean.len(), factor.ncols());
            for (&column, row) in columns.iter().zip(factor.row_iter()) {
                whole.set_row(column, &row);
            }
            whole
        };
        let newest: Vec<_> = (0..runs.sensors).collect();
        let of_pca = pca_factors(&pca, self.variance);
        let of_dynamic_pca = pca_factors(&Pca::of(&lagged.covariance), self.variance);
        let mut factors = vec![
            on_lagged_row(&of_pca.leading, &newest),
            on_lagged_row(&of_pca.residual, &newest),
            of_dynamic_pca.leading,
            of_dynamic_pca.residual,
            on_lagged_row(&pca.whitening(), &newest),
        ];
        for group in job.context.columns("groups", &self.groups)? {
            let whitening = Pca::of(&plain.select(&group).covariance).whitening();
            factors.push(on_lagged_row(&whitening, &group));
        }

        let mut arrays = Arrays::default();
        store_statistics(&mut arrays, &lagged.mean, &factors);
        store_blame(&mut arrays, runs.sensors, &plain.mean, &[pca.whitening()]);
        arrays.put("history", &[runs.sensors], runs.last_rows(lead + self.lags + (self.layers + 1) * self.window));
        Ok(arrays)
    }

    /// The stage from the sensors to the base statistics.
    pub(super) fn base(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Stage> {
        let lagged = Stage::unfolding(rings, sensors, self.lags + 1)?;
        let statistics = Stage::quadratic(&rings.gpu, arrays, lagged.outputs, Activation::Identity)?;
        Ok(lagged.then(statistics))
    }

    /// The whole net, on these `features` of the sensors.
    pub(super) fn load_on(
        &self,
        rings: &mut Rings,
        sensors: usize,
        arrays: &Arrays,
        features: Stage,
    ) -> Result<Box<dyn Scoring>> {
        let unconverged = Matrix::zeros(&rings.gpu, 1, 1)?;
        let blame = Stage::affine(&rings.gpu, arrays, "blame", sensors, Activation::Square)?;
        Ok(Box::new(FenetScoring {
            index: self.add_layers(features, rings, arrays, &unconverged)?,
            blame: blame.then(Stage::averaging(rings, sensors, self.window)?),
            history: arrays.rows("history", &[sensors])?.to_vec(),
            settling: (self.layers + 1) * self.window,
            unconverged,
        }))
    }
}

impl Detector for Fenet {
    fn profile(&self) -> Profile {
        // Its scores are worth very few independent ones, so they are calibrated as those of a drifting chart.
        let index = Statistic { excursion: Some(EXCURSION), ..Statistic::drifting("D") };
        Profile { held_out: HeldOut::Folds(FOLDS), gaps: Gaps::Closed, ..Profile::of([index]) }
    }

    fn check(&self) -> Result<()> {
        self.check_in("fenet")
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        self.plan_for("fenet", 0, runs)
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let mut arrays = self.fit_base(job, runs, 0)?;
        let features = runs.through(job.gpu, |rings| self.base(rings, runs.sensors, &arrays))?;
        self.fit_layers(job, features, &mut arrays)?;
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let base = self.base(rings, sensors, arrays)?;
        self.load_on(rings, sensors, arrays, base)
    }
}

/// A fitted net on the device.
struct FenetScoring {
    /// From the sensors to the index D.
    index: Stage,
    /// The net's features are not sensors. What moves them is what moves the Mahalanobis distance over a window.
    blame: Stage,
    history: Vec<f32>,
    settling: usize,
    unconverged: Matrix,
}

impl Scoring for FenetScoring {
    fn record(&self, recording: &mut Recording, &Chunk { places, rows, .. }: &Chunk) -> Result<Outputs> {
        Ok(Outputs {
            statistics: self.index.record(recording, places, rows)?,
            contributions: self.blame.record(recording, places, rows)?,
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
