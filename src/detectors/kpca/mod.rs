//! Kernel principal components: T², SPE and their combined index.

mod centring;
mod components;
mod eigen;
mod subspace;

use serde::{Deserialize, Serialize};

pub(crate) use centring::Centring;
pub use components::KernelComponents;
pub(super) use subspace::{SubspaceCharts, store_third};

use super::{Chunk, Detector, HeldOut, Job, Outputs, Profile, Rings, Runs, Scorer, Scoring, Statistic, shrink};
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Function, Kernel, ThirdStatistic};
use crate::stats::moments::Moments;
use crate::{Error, Result};

/// The width c of exp(-d² / c) for each sensor, unless θ is given.
const WIDTH: f64 = 1000.0;
/// The folds that give the held-out scores.
pub(super) const FOLDS: usize = 5;
/// A window may take up one part in this many of a fold.
const WINDOWS_PER_FOLD: usize = 5;
/// With this many components for each row, the rows are learnt by heart.
const CROWDED: f64 = 0.9;
/// A kernel is rough if at least this many components leave more than this share of the variance unexplained.
const ROUGH_COMPONENTS: usize = 32;
const ROUGH_UNEXPLAINED: f64 = 0.2;
/// The least percentage of negative eigenvalues that is worth a note.
const NOTABLE_PERCENT: f64 = 0.05;

/// The settings of `kpca`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Kpca {
    /// The kernel function.
    pub kernel: Function,
    /// Its θ. By default the kernel is as wide as exp(-d² / c), with c = 1000 for each sensor.
    pub theta: Option<f64>,
    /// The factor on x·y in a polynomial.
    pub slope: f64,
    /// What a polynomial adds to that.
    pub offset: f64,
    /// The degree of the polynomial in `rbf-poly`.
    pub degree: u32,
    /// Its weight there.
    pub weight: f64,
    /// A component is kept if its eigenvalue is more than this share of their sum.
    pub share: f64,
    /// The most components.
    pub components: usize,
    /// The most rows in the Gram matrix. From more, it takes evenly spread ones.
    pub landmarks: usize,
    /// The most rows that it learns from. A fit sets this for a kernel whose T² grows with their number.
    pub rows: Option<usize>,
    /// The rows over which each statistic is averaged.
    pub average: usize,
}

impl Default for Kpca {
    fn default() -> Self {
        let Kernel { function: kernel, slope, offset, degree, weight, .. } = Kernel::new(Function::Gaussian, 1.0);
        Self {
            kernel,
            theta: None,
            slope,
            offset,
            degree,
            weight,
            share: 1e-4,
            components: 128,
            landmarks: 2048,
            rows: None,
            average: 8,
        }
    }
}

impl Kpca {
    /// The kernel that it uses on this many sensors.
    pub fn kernel_for(&self, sensors: usize) -> Kernel {
        let theta = self.theta.unwrap_or_else(|| self.kernel.theta_for(WIDTH * sensors as f64));
        let Self { slope, offset, degree, weight, .. } = *self;
        Kernel { slope, offset, degree, weight, ..Kernel::new(self.kernel, theta) }
    }

    /// The components of the landmarks among `rows`. Their number caps that of every fold: a fold with more would have
    /// a smaller SPE than the model, and set its limit too low.
    pub(super) fn trial(&self, gpu: &Gpu, sensors: usize, rows: &[f32]) -> Result<KernelComponents> {
        KernelComponents::fit(gpu, self, sensors, &evenly(rows, sensors, self.landmarks))
    }

    /// All that a model keeps of the `components` of rows that have these `moments`.
    fn arrays(components: &KernelComponents, moments: Moments) -> Result<Arrays> {
        let mut arrays = components.arrays();
        // The combined index is the sum of T² and SPE, each over its nominal limit.
        let combined = ThirdStatistic {
            of_t2: components.nominal_t2_limit().recip() as f32,
            of_spe: components.nominal_spe_limit().recip() as f32,
            ..ThirdStatistic::default()
        };
        store_third(&mut arrays, combined);
        components.store_blame(&mut arrays, moments)?;
        Ok(arrays)
    }

    /// What the user should know of the kernel, which gave these `components` on this many `sensors`.
    fn kernel_notes(&self, components: &KernelComponents, sensors: usize) -> Vec<String> {
        let mut notes = Vec::new();
        if self.kernel.grows() {
            notes.push(format!("the {} kernel grows with distance, so it is negated", self.kernel));
        }
        let percent = 100.0 * components.negative_share();
        if percent >= NOTABLE_PERCENT {
            let kernel = self.kernel_for(sensors);
            notes.push(format!(
                "{kernel} is not positive definite: left out negative eigenvalues worth {percent:.1}% of the rest"
            ));
        }
        notes
    }

    /// The three statistics of each of `rows`, without averaging, from the `components` of the rows `fitted`.
    pub(crate) fn statistics_of(
        gpu: &Gpu,
        components: &KernelComponents,
        fitted: Moments,
        rows: &[f32],
    ) -> Result<Vec<f32>> {
        let sensors = fitted.mean.len();
        let mut rings = Rings::new(gpu, sensors, 1);
        let charts =
            SubspaceCharts::load(&mut rings, components.kernel(), sensors, 1, &Self::arrays(components, fitted)?)?;
        Scorer::new(rings, sensors, vec![Box::new(charts)])?.statistics_of_run(rows)
    }
}

impl Detector for Kpca {
    fn profile(&self) -> Profile {
        let statistics = ["T2", "SPE", "combined"].map(Statistic::chart);
        Profile { held_out: HeldOut::Folds(FOLDS), saturates: true, ..Profile::of(statistics) }
    }

    fn check(&self) -> Result<()> {
        within("kpca.theta", self.theta.unwrap_or(1.0), Kernel::THETA)?;
        within("kpca.slope", self.slope, 1e-6..=1e6)?;
        within("kpca.offset", self.offset, 0.0..=1e6)?;
        within("kpca.degree", self.degree, 1..=10)?;
        within("kpca.weight", self.weight, 0.0..=1.0)?;
        within("kpca.share", self.share, 1e-6..=0.5)?;
        within("kpca.components", self.components, 1..=1024)?;
        within("kpca.landmarks", self.landmarks, 16..=4096)?;
        within("kpca.rows", self.rows.unwrap_or(16), 16..=100_000_000)?;
        within("kpca.average", self.average, 1..=1024)
    }

    fn plan(&mut self, job: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        self.theta = Some(self.kernel_for(runs.sensors).theta);
        let shortened = shrink("kpca's average", &mut self.average, longest_window(runs));
        let components = self.trial(job.gpu, runs.sensors, &runs.runs.concat())?;
        self.components = components.variances().len();
        let rows = runs.lengths().sum::<usize>();
        let fold_rows = rows * (FOLDS - 1) / FOLDS;
        if self.components.min(runs.sensors) as f64 >= CROWDED * rows as f64 {
            return Err(Error::Data(format!(
                "too few rows: with {rows} rows of {} sensors, kpca has a component for nearly every row, and cannot keep \
                 to a false alarm rate; give more rows or fewer sensors, or choose another method, such as pca",
                runs.sensors
            )));
        }
        // Under a rough kernel, or with few rows, each row is mostly its own direction, and new rows score higher the
        // more were learnt. The model may then have no more than a fold, or its limit would be too low.
        let is_rough = self.components >= ROUGH_COMPONENTS && components.unexplained() > ROUGH_UNEXPLAINED;
        if is_rough || self.components as f64 >= CROWDED * fold_rows as f64 {
            self.rows = Some(self.rows.map_or(fold_rows, |rows| rows.min(fold_rows)));
        }
        Ok(shortened.into_iter().chain(self.kernel_notes(&components, runs.sensors)).collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let rows = evenly(&runs.runs.concat(), runs.sensors, self.rows.unwrap_or(usize::MAX));
        Self::arrays(&KernelComponents::fit(job.gpu, self, runs.sensors, &rows)?, runs.lagged_moments(0))
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        Ok(Box::new(SubspaceCharts::load(rings, self.kernel_for(sensors), sensors, self.average, arrays)?))
    }
}

impl Scoring for SubspaceCharts {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let projection = self.subspace.project(recording, chunk.rows)?;
        self.record_projected(recording, chunk.places, &projection, None)
    }

    fn warming(&self) -> usize {
        self.earlier_rows()
    }

    /// An empty row stands at the mean, which only thins the average.
    fn bridges_empty_rows(&self) -> bool {
        true
    }
}

/// The longest window that leaves each fold most of its rows.
pub(super) fn longest_window(runs: &Runs) -> usize {
    (runs.longest() / (WINDOWS_PER_FOLD * FOLDS)).max(1)
}

/// At `most` so many of the `rows`, evenly spread.
pub(crate) fn evenly(rows: &[f32], sensors: usize, most: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(0);
    let count = rows.len() / sensors;
    let kept = count.min(most);
    // Any row of each stretch: a fixed step could keep time with a cycle in the data.
    let chosen = (0..kept).map(|stretch| rng.usize(stretch * count / kept..(stretch + 1) * count / kept));
    chosen.flat_map(|row| &rows[row * sensors..][..sensors]).copied().collect()
}
