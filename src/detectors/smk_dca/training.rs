//! The training loop.

use super::features::DERIVED;
use super::network::{Network, Reconstruction};
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::Job;
use crate::gpu::Gpu;
use crate::kernels::{Matrix, Place, Places};
use crate::nn::{Sparsity, Trainer, Weights};

/// A recorded training step and its inputs.
pub(super) struct TrainingStep {
    pub weights: Weights,
    pub features: Matrix,
    pub places: Places,
    pub trainer: Trainer,
}

impl TrainingStep {
    /// Records the step for a batch of `rows`, with the weights at `start`.
    pub fn record(gpu: &Gpu, network: &Network, start: &Arrays, rows: usize) -> Result<Self> {
        let weights = Weights::upload(gpu, network.layout(), start)?;
        let features = Matrix::zeros(gpu, rows, DERIVED + network.sensors)?;
        let places = Places::new(gpu, rows, 1)?;
        let sparsity = Sparsity { activation: network.settings.sparsity, weight: network.settings.sparsity_weight };
        let error_weights = network.error_weights(gpu)?;
        let trainer = Trainer::new(gpu, &weights, rows, |graph| {
            let Reconstruction { estimate, truth, latent } = network.record(graph, &features, &places)?;
            graph.sparse_loss(&estimate, &truth, &error_weights, &latent, sparsity)
        })?;
        Ok(Self { weights, features, places, trainer })
    }
}

/// Trains on each run's feature rows, and returns the weights.
///
/// A batch is a stretch of consecutive rows, in which attention stops at the start of a run. All batches have one
/// length, so the last may overlap the one before it.
pub(super) fn train(job: &mut Job, network: &Network, runs: Vec<Vec<f32>>) -> Result<Arrays> {
    let width = DERIVED + network.sensors;
    // For each row, the rows of its run that come before it.
    let earlier: Vec<u64> = runs.iter().flat_map(|run| 0..(run.len() / width) as u64).collect();
    let features = runs.concat();
    drop(runs);
    let batches = earlier.len().div_ceil(network.batch());
    let rows = earlier.len().div_ceil(batches);
    let steps = job.steps(batches);

    let mut rng = fastrand::Rng::with_seed(job.seed);
    let mut step = TrainingStep::record(job.gpu, network, &network.layout().random(&mut rng), rows)?;
    let mut order: Vec<usize> = (0..batches).collect();
    for done in 0..steps {
        if done % batches == 0 {
            rng.shuffle(&mut order);
        }
        if done == 0 || batches > 1 {
            let first = (order[done % batches] * rows).min(earlier.len() - rows);
            step.features.write(&features[first * width..][..rows * width])?;
            let place =
                |(position, &earlier): (u64, &u64)| Place { stream: 0, position, earlier: earlier.min(position) };
            step.places.set((0..).zip(&earlier[first..]).map(place))?;
        }
        step.trainer.queue_step(network.settings.learning_rate, steps - done, "smk-dca.learning_rate")?;
        (job.progress)((done + 1) as f64 / steps as f64);
    }
    step.weights.download()
}
