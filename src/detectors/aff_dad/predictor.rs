//! The stage in the cloud: a network predicts a row's features from those of the rows before it.
//!
//! Two convolutions over the past stand beside a linear path from the last row. That path starts as the least-squares
//! fit and the last convolution at zero, so that a short training refines a predictor that is already sound.

use nalgebra::DMatrix;

use super::AffDad;
use crate::arrays::Arrays;
use crate::detectors::stage::{Stage, chain, unfolding};
use crate::detectors::{Job, Rings, Runs};
use crate::kernels::Activation::{Identity, Relu};
use crate::kernels::{Matrix, Patches, Signal};
use crate::nn::{Graph, Layout, Tensor, Trainer, Weights};
use crate::stats::moments::inverse;
use crate::{Error, Result};

/// The rows that the first convolution's kernel covers.
pub(super) const TAPS: usize = 3;
/// The windows in a training step.
const BATCH: usize = 128;
/// It keeps the least-squares fit from trusting features that are nearly the same.
const RIDGE: f64 = 1e-3;

/// The network for a number of features.
#[derive(Clone, Copy)]
pub(super) struct Predictor {
    features: usize,
    past: usize,
    width: usize,
}

impl Predictor {
    pub fn new(settings: &AffDad, features: usize) -> Self {
        Self { features, past: settings.past, width: settings.width }
    }

    /// The positions of the hidden layer.
    fn hidden(self) -> usize {
        self.past + 1 - TAPS
    }

    pub fn layout(self) -> Layout {
        let mut layout = Layout::default();
        layout.linear("last", 1, self.features, self.features);
        layout.linear("hidden", 1, TAPS * self.features, self.width);
        layout.linear("output", 1, self.hidden() * self.width, self.features);
        layout
    }

    /// Records the network on `windows`: each a row and then its past, newest first. It never reads the row itself.
    fn record(self, graph: &mut Graph, windows: &Matrix) -> Result<Tensor> {
        let (windows, signal) =
            (Tensor::input(windows.clone()), Signal { length: self.past + 1, lanes: 1, channels: self.features });
        let last = Patches { signal, first: 1, taps: 1, stride: 1, count: 1 };
        let linear = graph.convolution("last", &windows, last, Identity)?;
        let hidden =
            graph.convolution("hidden", &windows, Patches { taps: TAPS, count: self.hidden(), ..last }, Relu)?;
        let whole = Patches {
            signal: Signal { length: self.hidden(), lanes: 1, channels: self.width },
            first: 0,
            taps: self.hidden(),
            ..last
        };
        let output = graph.convolution("output", &hidden, whole, Identity)?;
        graph.sum(&linear, &output)
    }

    /// The stage from standardised features to their prediction.
    pub fn load(self, rings: &mut Rings, arrays: &Arrays) -> Result<Stage> {
        rings.allow(self.past * TAPS * self.features.max(self.width));
        let weights = Weights::upload(&rings.gpu, self.layout(), arrays)?;
        let network: Stage = Box::new(move |recording, _, windows| {
            Ok(self.record(&mut Graph::scoring(recording, &weights), windows)?.value)
        });
        Ok(chain(vec![unfolding(rings, self.features, self.past + 1)?, network]))
    }

    /// Trains on standardised features, and returns the weights.
    pub fn train(self, job: &mut Job, runs: &Runs, learning_rate: f64, rng: &mut fastrand::Rng) -> Result<Arrays> {
        let (features, all) = (self.features, runs.windows(self.past + 1).collect::<Vec<_>>());
        if all.is_empty() {
            return Err(Error::Data(
                "aff-dad has no window to train on; lower `aff-dad.start` or `aff-dad.past`".into(),
            ));
        }
        let weights = Weights::upload(job.gpu, self.layout(), &self.start(runs, rng)?)?;
        let windows = Matrix::zeros(job.gpu, BATCH, (self.past + 1) * features)?;
        let truth = Matrix::zeros(job.gpu, BATCH, features)?;
        let mut trainer = Trainer::new(job.gpu, &weights, BATCH, |graph| {
            let estimate = self.record(graph, &windows)?;
            graph.squared_loss(&estimate, &truth)
        })?;
        let steps = job.steps(all.len().div_ceil(BATCH));
        for done in 0..steps {
            let batch: Vec<_> = (0..BATCH).map(|_| all[rng.usize(..all.len())].rchunks(features)).collect();
            truth.write(&batch.iter().flat_map(|rows| rows.clone().take(1)).collect::<Vec<_>>().concat())?;
            windows.write(&batch.into_iter().flatten().collect::<Vec<_>>().concat())?;
            if !trainer.queue_step(learning_rate * (1.0 - done as f64 / steps as f64), steps - done)? {
                return Err(Error::Numerical("training diverged; lower `aff-dad.learning_rate`".to_owned()));
            }
            (job.progress)((done + 1) as f64 / steps as f64);
        }
        weights.download()
    }

    fn start(self, runs: &Runs, rng: &mut fastrand::Rng) -> Result<Arrays> {
        let (n, moments, mut arrays) = (self.features, runs.lagged_moments(1), self.layout().random(rng));
        let ridge = DMatrix::identity(n, n) * RIDGE.max((n as f64 / moments.count as f64).powi(2));
        let map = moments.covariance.view((0, n), (n, n)) * inverse(moments.covariance.view((n, n), (n, n)) + ridge)?;
        let bias = moments.mean.rows(0, n) - &map * moments.mean.rows(n, n);
        for (name, values) in [("last.weight", map.as_slice()), ("last.bias", bias.as_slice())] {
            arrays.put(name, &[1, n], values.iter().map(|&value| value as f32).collect());
        }
        arrays.singles.iter_mut().filter(|(name, _)| name.starts_with("output.")).for_each(|(_, a)| a.values.fill(0.0));
        Ok(arrays)
    }
}
