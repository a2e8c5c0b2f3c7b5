//! AFF-DAD: each row is fused into a few sparse features, a network predicts them from the rows before, and the size
//! of its error is the anomaly score.

mod alignment;
mod dictionary;
mod features;
mod predictor;
mod settings;
#[cfg(test)]
mod tests;

use nalgebra::{DMatrix, DVector};
pub use settings::{AffDad, Alignment};

use super::quadratic::{Affine, store_statistics};
use super::stage::Stage;
use super::{
    CLUSTERS, Chunk, ClusterRule, Detector, Gaps, HeldOut, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic,
    shrink, too_short,
};
use crate::Result;
use crate::arrays::Arrays;
use crate::gpu::Recording;
use crate::kernels::Activation::{Clamp, Identity};
use crate::kernels::{Matrix, SquaredError, add, copy};
use crate::stats::clusters::Clusters;
use crate::stats::moments::{Moments, inverse, quantile};
use crate::stats::pca::Pca;
use predictor::{Predictor, TAPS};

/// The rounds in which the usual errors are chosen again.
const CONCENTRATIONS: usize = 10;
/// The share of each error's variance that counts as noise, so that an atom in rare use does not rule the score.
const RIDGE: f64 = 0.01;
/// With fewer errors than this for each feature, none can be spared from the covariance.
const ROWS_PER_FEATURE: usize = 20;
/// The errors whose distances are found in one product.
const BLOCK_ROWS: usize = 1024;
/// The longest run must hold the predictor's past this many times.
const PASTS_PER_RUN: usize = 6;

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
        Ok(Stage::new(features, |recording, _, rows| Ok(rows.zeros_like(recording.gpu())?)))
    }

    /// Stores the score, a squared Mahalanobis distance among the usual `errors`, and returns each error's.
    ///
    /// The usual ones are found by the concentration steps of the minimum covariance determinant, so that anomalies
    /// among the training rows do not pass for normal spread.
    fn fit_score(&self, errors: &Runs, arrays: &mut Arrays) -> Vec<f64> {
        let features = errors.sensors;
        let rows: Vec<_> = errors.windows(1).collect();
        let variances = errors.lagged_moments(0).covariance.diagonal();
        let ridge = DMatrix::from_diagonal(&variances.add_scalar(1e-6)) * RIDGE;
        let rounds = if rows.len() >= ROWS_PER_FEATURE * features { CONCENTRATIONS } else { 1 };
        // In the first round, every error is usual.
        let mut scores = vec![0.0; rows.len()];
        let mut highest_usual = 0.0;
        for _ in 0..rounds {
            let usual_rows =
                rows.iter().zip(&scores).filter(|&(_, &score)| score <= highest_usual).map(|(&row, _)| row);
            let usual = Moments::of(features, usual_rows);
            let whitening = Pca::of(&(usual.covariance + &ridge)).whitening();
            scores = squared_distances(&rows, &usual.mean, &whitening);
            highest_usual = quantile(&mut scores.clone(), self.support);
            store_statistics(arrays, &usual.mean, &[whitening]);
        }
        scores
    }

    /// Stores the first clusters: those of the training rows with the highest `scores`.
    fn fit_clusters(&self, runs: &Runs, scores: &[f64], arrays: &mut Arrays) {
        let rows = runs.runs.iter().flat_map(|run| run.chunks(runs.sensors).skip(self.lead()));
        let mut ranked: Vec<_> = scores.iter().zip(rows).collect();
        ranked.sort_by(|(score, _), (other, _)| other.total_cmp(score));
        let mut clusters = Clusters::default();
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
        if !self.predict {
            return Ok(Vec::new());
        }
        let longest = runs.longest();
        if longest < PASTS_PER_RUN * TAPS {
            return Err(too_short("aff-dad", PASTS_PER_RUN * TAPS, longest));
        }
        let past_note = shrink("aff-dad's past", &mut self.past, longest / PASTS_PER_RUN);
        let start_note = shrink("aff-dad's start", &mut self.start, longest / 2);
        Ok(past_note.into_iter().chain(start_note).collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let gpu = job.gpu;
        let mut rng = fastrand::Rng::with_seed(job.seed);

        // Fuse each row into features, and standardise them.
        let mut arrays = self.fit_features(job, runs, &mut rng)?;
        let fused = self.fuse_runs(gpu, runs, &arrays)?;
        let count = fused.sensors;
        fused.standardisation().store(&mut arrays, "scaling");
        let features = fused.through(gpu, |_| Stage::affine(gpu, &arrays, "scaling", count, Clamp))?;
        fit_decoder(runs, &features, &mut arrays)?;

        // Learn to predict them from the rows before.
        if self.predict {
            let after_start = features.runs.iter().filter_map(|run| run.get(self.start * count..));
            let training = Runs::derived(count, after_start.map(<[f32]>::to_vec).collect());
            arrays.nest("network", Predictor::new(self, count).train(job, &training, self.learning_rate, &mut rng)?);
        }

        // Learn what errors are usual, and cluster the rows with the largest.
        let errors = features.through(gpu, |rings| {
            let prediction = self.prediction(rings, count, &arrays)?;
            Ok(Stage::new(count, move |recording, places, features| {
                let predicted = prediction.record(recording, places, features)?;
                difference(recording, features, &predicted)
            }))
        })?;
        let scores = self.fit_score(&errors, &mut arrays);
        self.fit_clusters(runs, &scores, &mut arrays);
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let gpu = &rings.gpu.clone();
        let fused = self.features(gpu, sensors, arrays)?;
        let count = fused.outputs;
        Ok(Box::new(AffDadScoring {
            features: fused.then(Stage::affine(gpu, arrays, "scaling", count, Clamp)?),
            prediction: self.prediction(rings, count, arrays)?,
            score: Stage::quadratic(gpu, arrays, count, Identity)?,
            decoder: Stage::affine(gpu, arrays, "decoder", count, Identity)?,
            ones: Matrix::from_rows(gpu, sensors, &vec![1.0; sensors])?,
            warming: self.lead(),
        }))
    }
}

/// ‖whiteningᵀ (row - mean)‖² for each of `rows`.
fn squared_distances(rows: &[&[f32]], mean: &DVector<f64>, whitening: &DMatrix<f64>) -> Vec<f64> {
    let transposed = whitening.transpose();
    let mut distances = Vec::with_capacity(rows.len());
    for block in rows.chunks(BLOCK_ROWS) {
        let centred =
            DMatrix::from_fn(mean.len(), block.len(), |column, row| f64::from(block[row][column]) - mean[column]);
        distances.extend((&transposed * centred).column_iter().map(|whitened| whitened.norm_squared()));
    }
    distances
}

/// Stores the ridge regression of the sensors on their standardised `features`.
fn fit_decoder(runs: &Runs, features: &Runs, arrays: &mut Arrays) -> Result<()> {
    let count = features.sensors;
    let joint = features.beside(runs).lagged_moments(0);
    let among_features = joint.covariance.view((0, 0), (count, count));
    let with_sensors = joint.covariance.view((0, count), (count, runs.sensors));
    let decoder = inverse(among_features + DMatrix::identity(count, count) * RIDGE)? * with_sensors;
    Affine::store(arrays, "decoder", &joint.mean.rows(0, count).into(), &[decoder]);
    Ok(())
}

/// Records a - b.
fn difference(recording: &mut Recording, a: &Matrix, b: &Matrix) -> Result<Matrix> {
    let difference = a.zeros_like(recording.gpu())?;
    copy(recording, a, &difference)?;
    add(recording, -1.0, b, &difference)?;
    Ok(difference)
}

/// A fitted AFF-DAD on the device.
struct AffDadScoring {
    /// From the sensors to the standardised features.
    features: Stage,
    prediction: Stage,
    /// From the prediction's error to its squared Mahalanobis distance.
    score: Stage,
    /// From predicted features to the sensors that they stand for. A sensor's blame is its squared error there.
    decoder: Stage,
    /// The weight of each sensor's squared error.
    ones: Matrix,
    warming: usize,
}

impl Scoring for AffDadScoring {
    fn record(&self, recording: &mut Recording, &Chunk { places, rows, .. }: &Chunk) -> Result<Outputs> {
        let features = self.features.record(recording, places, rows)?;
        let predicted = self.prediction.record(recording, places, &features)?;
        let errors = difference(recording, &features, &predicted)?;
        let estimate = &self.decoder.record(recording, places, &predicted)?;
        let contributions = rows.zeros_like(recording.gpu())?;
        SquaredError { estimate, truth: rows, weights: &self.ones }.with_terms(recording, &contributions)?;
        Ok(Outputs { statistics: self.score.record(recording, places, &errors)?, contributions, unconverged: None })
    }

    fn warming(&self) -> usize {
        self.warming
    }
}
