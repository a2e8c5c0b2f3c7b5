//! The stage in the cloud: a network predicts a row's features from those of the rows before it.
//!
//! Two convolutions over the past stand beside a linear path from the last row. That path starts as the least-squares
//! fit and the last convolution at zero, so that a short training refines a predictor that is already sound.

use nalgebra::DMatrix;

use super::AffDad;
use crate::arrays::Arrays;
use crate::detectors::conversion::{by_columns, singles};
use crate::detectors::stage::Stage;
use crate::detectors::{Job, Rings, Runs};
use crate::kernels::Activation::{Identity, Relu};
use crate::kernels::{Matrix, Patches, Signal};
use crate::nn::{Graph, Layout, Tensor, Trainer, Weights};
use crate::stats::moments::inverse;
use crate::{Error, Result};

/// The rows that the first convolution covers.
pub(super) const TAPS: usize = 3;
/// The windows in a training step.
const BATCH: usize = 128;
/// The least ridge, which keeps the least-squares fit from trusting features that are nearly the same.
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
    fn hidden_positions(self) -> usize {
        self.past + 1 - TAPS
    }

    pub fn layout(self) -> Layout {
        let mut layout = Layout::default();
        layout.linear("last", 1, self.features, self.features);
        layout.linear("hidden", 1, TAPS * self.features, self.width);
        layout.linear("output", 1, self.hidden_positions() * self.width, self.features);
        layout
    }

    /// Records the network on `windows`: each a row and then its past, newest first. It never reads the row itself.
    fn record(self, graph: &mut Graph, windows: &Matrix) -> Result<Tensor> {
        let windows = Tensor::input(windows.clone());
        let signal = Signal { length: self.past + 1, lanes: 1, channels: self.features };
        let last_row = Patches { signal, first: 1, taps: 1, stride: 1, count: 1 };
        let linear = graph.convolution("last", &windows, last_row, Identity)?;

        let positions = self.hidden_positions();
        let past_rows = Patches { signal, first: 1, taps: TAPS, stride: 1, count: positions };
        let hidden = graph.convolution("hidden", &windows, past_rows, Relu)?;
        let signal = Signal { length: positions, lanes: 1, channels: self.width };
        let all_positions = Patches { signal, first: 0, taps: positions, stride: 1, count: 1 };
        let output = graph.convolution("output", &hidden, all_positions, Identity)?;
        graph.sum(&linear, &output)
    }

    /// The stage from standardised features to their prediction.
    pub fn load(self, rings: &mut Rings, arrays: &Arrays) -> Result<Stage> {
        rings.allow(self.past * TAPS * self.features.max(self.width));
        let weights = Weights::upload(&rings.gpu, self.layout(), arrays)?;
        let network = Stage::new(self.features, move |recording, _, windows| {
            Ok(self.record(&mut Graph::scoring(recording, &weights), windows)?.value)
        });
        Ok(Stage::unfolding(rings, self.features, self.past + 1)?.then(network))
    }

    /// Trains on standardised features, and returns the weights.
    pub fn train(self, job: &mut Job, runs: &Runs, learning_rate: f64, rng: &mut fastrand::Rng) -> Result<Arrays> {
        let features = self.features;
        let examples: Vec<_> = runs.windows(self.past + 1).collect();
        if examples.is_empty() {
            return Err(Error::Data(
                "aff-dad has no window to train on; lower `aff-dad.start` or `aff-dad.past`".into(),
            ));
        }
        let weights = Weights::upload(job.gpu, self.layout(), &self.first_weights(runs, rng)?)?;
        let windows = Matrix::zeros(job.gpu, BATCH, (self.past + 1) * features)?;
        let truth = Matrix::zeros(job.gpu, BATCH, features)?;
        let mut trainer = Trainer::new(job.gpu, &weights, BATCH, |graph| {
            let estimate = self.record(graph, &windows)?;
            graph.squared_loss(&estimate, &truth)
        })?;

        let steps = job.steps(examples.len().div_ceil(BATCH));
        for done in 0..steps {
            let mut newest_first = Vec::with_capacity(BATCH * windows.columns());
            let mut newest = Vec::with_capacity(BATCH * features);
            for _ in 0..BATCH {
                let window = examples[rng.usize(..examples.len())];
                newest.extend_from_slice(&window[self.past * features..]);
                newest_first.extend(window.rchunks(features).flatten());
            }
            truth.write(&newest)?;
            windows.write(&newest_first)?;
            let falling_rate = learning_rate * (1.0 - done as f64 / steps as f64);
            trainer.queue_step(falling_rate, steps - done, "aff-dad.learning_rate")?;
            (job.progress)((done + 1) as f64 / steps as f64);
        }
        weights.download()
    }

    /// The linear path as the regression of a row on the one before, a random hidden layer, and an output of zero.
    fn first_weights(self, runs: &Runs, rng: &mut fastrand::Rng) -> Result<Arrays> {
        let count = self.features;
        let pairs = runs.lagged_moments(1);
        let ridge = DMatrix::identity(count, count) * RIDGE.max((count as f64 / pairs.count as f64).powi(2));
        let with_previous = pairs.covariance.view((0, count), (count, count));
        let among_previous = pairs.covariance.view((count, count), (count, count));
        let regression = with_previous * inverse(among_previous + ridge)?;
        let bias = pairs.mean.rows(0, count) - &regression * pairs.mean.rows(count, count);

        let mut arrays = self.layout().random(rng);
        arrays.put("last.weight", &[1, count], by_columns(&regression));
        arrays.put("last.bias", &[1, count], singles(bias.iter().copied()));
        for (name, array) in &mut arrays.singles {
            if name.starts_with("output.") {
                array.values.fill(0.0);
            }
        }
        Ok(arrays)
    }
}
