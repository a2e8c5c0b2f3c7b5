//! AFF-DAD: each row is fused into a few sparse features, a network predicts them from the rows before, and the size
//! of its error is the anomaly score.

mod alignment;
mod dictionary;
mod features;
mod predictor;
mod settings;
#[cfg(test)]
mod tests;

use nalgebra::DMatrix;
pub use settings::{AffDad, Alignment};

use super::quadratic::{Affine, store_statistics};
use super::stage::{Stage, chain, mapping, quadratic};
use super::{
    CLUSTERS, Chunk, ClusterRule, Detector, Gaps, HeldOut, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic,
    shrink,
};
use crate::arrays::Arrays;
use crate::gpu::Recording;
use crate::kernels::Activation::{Clamp, Identity};
use crate::kernels::{Matrix, SquaredError, add, copy};
use crate::stats::clusters::Clusters;
use crate::stats::moments::{Moments, inverse, quantile};
use crate::stats::pca::Pca;
use crate::{Error, Result};
use predictor::{Predictor, TAPS};

/// The rounds in which the usual errors are chosen again.
const CONCENTRATIONS: usize = 10;
/// The share of each error's variance that counts as noise, so that an atom in rare use does not rule the score.
const RIDGE: f64 = 0.01;

impl AffDad {
    /// The number of trainable values in the predictor for this many features.
    pub fn parameter_count(&self, features: usize) -> usize {
        if self.predict { Predictor::new(self, features).layout().count() } else { 0 }
    }

    /// The rows before the first that has a prediction.
    pub(crate) fn lead(&self) -> usize {
        if self.predict { self.past } else { 0 }
    }

    /// The stage from standardised features to their prediction, which without a predictor is their mean.
    fn prediction(&self, rings: &mut Rings, features: usize, arrays: &Arrays) -> Result<Stage> {
        if self.predict {
            return Predictor::new(self, features).load(rings, &arrays.nested("network"));
        }
        Ok(Box::new(|recording, _, x| Ok(x.zeros_like(recording.gpu())?)))
    }

    /// Stores the score, a squared Mahalanobis distance among the usual `errors`, and returns each error's.
    ///
    /// The usual ones are found by the concentration steps of the minimum covariance determinant, so that anomalies
    /// among the training rows do not pass for normal spread.
    fn fit_score(&self, errors: &Runs, arrays: &mut Arrays) -> Vec<f64> {
        let (n, rows) = (errors.sensors, errors.windows(1).collect::<Vec<_>>());
        let ridge = DMatrix::from_diagonal(&errors.lagged_moments(0).covariance.diagonal().add_scalar(1e-6)) * RIDGE;
        let (mut scores, mut edge) = (vec![0.0; rows.len()], 0.0);
        // A few rows have no covariance to spare.
        for _ in 0..if rows.len() >= 20 * n { CONCENTRATIONS } else { 1 } {
            let usual = Moments::of(n, rows.iter().zip(&scores).filter(|(_, s)| **s <= edge).map(|(row, _)| *row));
            let factor = Pca::of(&(usual.covariance + &ridge)).whitening();
            let whitening = factor.transpose();
            for (rows, scores) in rows.chunks(1024).zip(scores.chunks_mut(1024)) {
                let block =
                    &whitening * DMatrix::from_fn(n, rows.len(), |i, row| f64::from(rows[row][i]) - usual.mean[i]);
                scores.iter_mut().zip(block.column_iter()).for_each(|(score, error)| *score = error.norm_squared());
            }
            edge = quantile(&mut scores.clone(), self.support);
            store_statistics(arrays, &usual.mean, &[factor]);
        }
        scores
    }

    /// Stores the first clusters: those of the training rows with the highest `scores`.
    fn fit_clusters(&self, runs: &Runs, scores: &[f64], arrays: &mut Arrays) {
        let rows = runs.runs.iter().flat_map(|run| run.chunks(runs.sensors).skip(self.lead()));
        let (mut ranked, mut clusters) = (scores.iter().zip(rows).collect::<Vec<_>>(), Clusters::default());
        ranked.sort_by(|a, b| b.0.total_cmp(a.0));
        for (_, row) in ranked.into_iter().take(self.anomalies) {
            clusters.assign(row, self.radius, self.clusters);
        }
        arrays.put(CLUSTERS, &[runs.sensors], clusters.centres().concat());
    }
}

impl Detector for AffDad {
    fn profile(&self) -> Profile {
        Profile {
            held_out: HeldOut::Folds(5),
            gaps: Gaps::Closed,
            clusters: Some(ClusterRule { radius: self.radius, warming: self.lead() }),
            ..Profile::of([Statistic::chart("E")])
        }
    }

    fn check(&self) -> Result<()> {
        self.check_ranges()
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        let (longest, least) = (runs.lengths().max().unwrap_or(0), 6 * TAPS);
        if !self.predict {
            return Ok(Vec::new());
        } else if longest < least {
            return Err(Error::Data(format!("aff-dad needs a run of {least} rows, and the longest has {longest}")));
        }
        let past = shrink("aff-dad's past", &mut self.past, longest / 6);
        Ok(past.into_iter().chain(shrink("aff-dad's start", &mut self.start, longest / 2)).collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let (gpu, mut rng) = (job.gpu, fastrand::Rng::with_seed(job.seed));
        let mut arrays = self.fit_features(job, runs, &mut rng)?;
        let fused = self.fuse_runs(gpu, runs, &arrays)?;
        let (count, (mean, scaling)) = (fused.sensors, fused.standardising());
        Affine::store(&mut arrays, "scaling", &mean, &[scaling]);
        let features = fused.through(gpu, |_| Ok(mapping(gpu, &arrays, "scaling", count, Clamp)?.0))?;
        fit_decoder(runs, &features, &mut arrays)?;
        if self.predict {
            let late = features.runs.iter().filter_map(|run| Some(run.get(self.start * count..)?.to_vec()));
            let late = Runs::derived(count, late.collect());
            arrays.nest("network", Predictor::new(self, count).train(job, &late, self.learning_rate, &mut rng)?);
        }
        let errors = features.through(gpu, |rings| {
            let prediction = self.prediction(rings, count, &arrays)?;
            Ok(Box::new(move |recording, places, x| {
                let predicted = prediction(recording, places, x)?;
                difference(recording, x, &predicted)
            }))
        })?;
        let scores = self.fit_score(&errors, &mut arrays);
        self.fit_clusters(runs, &scores, &mut arrays);
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let (gpu, (fused, count)) = (rings.gpu.clone(), self.features(&rings.gpu, sensors, arrays)?);
        Ok(Box::new(Loaded {
            features: chain(vec![fused, mapping(&gpu, arrays, "scaling", count, Clamp)?.0]),
            prediction: self.prediction(rings, count, arrays)?,
            score: quadratic(&gpu, arrays, count, Identity)?.0,
            decoder: mapping(&gpu, arrays, "decoder", count, Identity)?.0,
            ones: Matrix::from_rows(&gpu, sensors, &vec![1.0; sensors])?,
            warming: self.lead(),
        }))
    }
}

/// Stores the regression of the sensors on their standardised `features`.
fn fit_decoder(runs: &Runs, features: &Runs, arrays: &mut Arrays) -> Result<()> {
    let (n, moments) = (features.sensors, features.beside(runs).lagged_moments(0));
    let precision = inverse(moments.covariance.view((0, 0), (n, n)) + DMatrix::identity(n, n) * RIDGE)?;
    let decoder = precision * moments.covariance.view((0, n), (n, runs.sensors));
    Affine::store(arrays, "decoder", &moments.mean.rows(0, n).into(), &[decoder]);
    Ok(())
}

fn difference(recording: &mut Recording, a: &Matrix, b: &Matrix) -> Result<Matrix> {
    let difference = a.zeros_like(recording.gpu())?;
    copy(recording, a, &difference)?;
    add(recording, -1.0, b, &difference)?;
    Ok(difference)
}

struct Loaded {
    features: Stage,
    prediction: Stage,
    score: Stage,
    /// From predicted features to the sensors that they stand for. A sensor's blame is its squared error there.
    decoder: Stage,
    ones: Matrix,
    warming: usize,
}

impl Scoring for Loaded {
    fn record(&self, recording: &mut Recording, &Chunk { places, rows, .. }: &Chunk) -> Result<Outputs> {
        let features = (self.features)(recording, places, rows)?;
        let predicted = (self.prediction)(recording, places, &features)?;
        let errors = difference(recording, &features, &predicted)?;
        let (estimate, contributions) =
            (&(self.decoder)(recording, places, &predicted)?, rows.zeros_like(recording.gpu())?);
        SquaredError { estimate, truth: rows, weights: &self.ones }.with_terms(recording, &contributions)?;
        Ok(Outputs { statistics: (self.score)(recording, places, &errors)?, contributions, unconverged: None })
    }

    fn warming(&self) -> usize {
        self.warming
    }
}
