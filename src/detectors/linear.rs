//! The classical charts: PCA, dynamic PCA, ICA and the Mahalanobis distance.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::quadratic::{Affine, QuadraticStatistics, ica_factors, pca_factors, store_blame, store_statistics};
use super::{Chunk, Detector, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic};
use crate::Result;
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::Recording;
use crate::kernels::{Activation, Matrix, Ring};
use crate::stats::moments::Moments;
use crate::stats::{ica, pca};

/// The most columns of a lagged row. Its eigendecomposition takes time in their cube.
const MAX_LAGGED: usize = 1024;

/// The settings of `pca`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pca {
    /// The share of the variance that T²'s components hold. Q has the rest.
    pub variance: f64,
}

/// The settings of `dpca`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Dpca {
    /// The earlier rows that stand beside each row.
    pub lags: usize,
    /// The share of the variance that T²'s components hold. Q has the rest.
    pub variance: f64,
}

/// The settings of `ica`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ica {
    /// The independent components in I², or one fewer than the sensors. Ie² has the rest.
    pub components: usize,
}

/// The settings of `mahalanobis`, which has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Mahalanobis {}

impl Default for Pca {
    fn default() -> Self {
        Self { variance: 0.9 }
    }
}

impl Default for Dpca {
    fn default() -> Self {
        Self { lags: 2, variance: 0.9 }
    }
}

impl Default for Ica {
    fn default() -> Self {
        Self { components: 10 }
    }
}

impl Dpca {
    /// The most lags that suit the size of the data.
    pub(super) fn most_lags(runs: &Runs) -> usize {
        (MAX_LAGGED / runs.sensors).saturating_sub(1).min(runs.longest() / 4)
    }
}

impl Detector for Pca {
    fn profile(&self) -> Profile {
        Profile::of(["T2", "Q"].map(Statistic::chart))
    }

    fn check(&self) -> Result<()> {
        within("pca.variance", self.variance, 0.01..=1.0)
    }

    fn fit(&self, _: &mut Job, runs: &Runs) -> Result<Arrays> {
        Ok(fit(runs, 0, |_, pca| pca_factors(pca, self.variance).into_vec()))
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        LinearScoring::load(self, rings, sensors, 0, arrays)
    }
}

impl Detector for Dpca {
    fn profile(&self) -> Profile {
        Profile::of(["T2", "Q"].map(Statistic::chart))
    }

    fn check(&self) -> Result<()> {
        within("dpca.lags", self.lags, 0..=16)?;
        within("dpca.variance", self.variance, 0.01..=1.0)
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        Ok(super::shrink("dpca's lags", &mut self.lags, Self::most_lags(runs)).into_iter().collect())
    }

    fn fit(&self, _: &mut Job, runs: &Runs) -> Result<Arrays> {
        Ok(fit(runs, self.lags, |_, pca| pca_factors(pca, self.variance).into_vec()))
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        LinearScoring::load(self, rings, sensors, self.lags, arrays)
    }
}

impl Detector for Ica {
    fn profile(&self) -> Profile {
        Profile::of(["I2", "Ie2"].map(Statistic::chart))
    }

    fn check(&self) -> Result<()> {
        within("ica.components", self.components, 1..=ica::MAX_ROTATED)
    }

    fn fit(&self, _: &mut Job, runs: &Runs) -> Result<Arrays> {
        Ok(fit(runs, 0, |moments, pca| ica_factors(runs.windows(1), moments, pca, self.components).into_vec()))
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        LinearScoring::load(self, rings, sensors, 0, arrays)
    }
}

impl Detector for Mahalanobis {
    fn profile(&self) -> Profile {
        Profile::of(["D2"].map(Statistic::chart))
    }

    fn fit(&self, _: &mut Job, runs: &Runs) -> Result<Arrays> {
        Ok(fit(runs, 0, |_, pca| vec![pca.whitening()]))
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        LinearScoring::load(self, rings, sensors, 0, arrays)
    }
}

/// Learns the statistics of the rows with their `lags`. From the rows' moments and principal components, `factors`
/// gives the factor P of each statistic ‖Pᵀ(x - mean)‖². Together they have a column for each input.
fn fit(runs: &Runs, lags: usize, factors: impl FnOnce(&Moments, &pca::Pca) -> Vec<DMatrix<f64>>) -> Arrays {
    let moments = runs.lagged_moments(lags);
    let factors = factors(&moments, &pca::Pca::of(&moments.covariance));
    let mut arrays = Arrays::default();
    store_statistics(&mut arrays, &moments.mean, &factors);
    // One statistic alone may have too few directions to tell sensors apart, so blame is for their combined index:
    // the sum of the statistics, each over its mean.
    let over_its_mean = |factor: &DMatrix<f64>| {
        let statistic_mean = (&moments.covariance * factor).dot(factor);
        factor / statistic_mean.max(1e-6).sqrt()
    };
    let scaled: Vec<_> = factors.iter().map(over_its_mean).collect();
    let combined = DMatrix::from_columns(&scaled.iter().flat_map(DMatrix::column_iter).collect::<Vec<_>>());
    store_blame(&mut arrays, runs.sensors, &moments.mean, &[combined]);
    arrays
}

/// Any of the four, fitted and on the device.
struct LinearScoring {
    statistic_count: usize,
    lags: usize,
    /// The rows that the lags come from, if there are lags.
    recent: Option<Ring>,
    statistics: QuadraticStatistics,
    blame: Affine,
}

impl LinearScoring {
    fn load(
        method: &dyn Detector,
        rings: &mut Rings,
        sensors: usize,
        lags: usize,
        arrays: &Arrays,
    ) -> Result<Box<dyn Scoring>> {
        let inputs = (lags + 1) * sensors;
        let statistic_count = method.profile().statistics.len();
        Ok(Box::new(Self {
            statistic_count,
            lags,
            recent: (lags > 0).then(|| rings.ring(1, sensors, lags + 1)).transpose()?,
            statistics: QuadraticStatistics::load(&rings.gpu, arrays, inputs, inputs, statistic_count)?,
            blame: Affine::load(&rings.gpu, arrays, "blame", inputs, sensors)?,
        }))
    }
}

impl Scoring for LinearScoring {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let mut x = chunk.rows.clone();
        if let Some(recent) = &self.recent {
            recent.push(recording, chunk.places, chunk.rows)?;
            x = recent.unfold(recording, chunk.places)?;
        }
        let contributions = self.blame.apply(recording, &x, Activation::Square)?;
        let statistics = Matrix::zeros(recording.gpu(), x.rows(), self.statistic_count)?;
        self.statistics.record(recording, &x, Activation::Identity, &statistics)?;
        Ok(Outputs { statistics, contributions, unconverged: None })
    }

    fn warming(&self) -> usize {
        self.lags
    }
}
