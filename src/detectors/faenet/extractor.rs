//! The feature adaptive extractor: two convolutions, each with batch normalisation and pooling, and a linear layer.
//!
//! A window is an image of rows by sensors, and the kernels run along time alone. All sensors share them, and the
//! second pooling is over the sensors, so what is learnt from a fault in one sensor serves for a fault in another.

use super::Faenet;
use crate::arrays::Arrays;
use crate::detectors::stage::{Stage, chain, unfolding};
use crate::detectors::{Job, Rings, Runs};
use crate::kernels::Activation::Identity;
use crate::kernels::{Matrix, MaxPool, Patches, Signal};
use crate::nn::{Graph, Layout, Tensor, Trainer, Weights};
use crate::{Error, Result};

/// The kernels of the two convolutions.
pub(super) const TAPS: [usize; 2] = [64, 3];
const STRIDE: usize = 4;
const POOL: usize = 2;
/// The positions after the first convolution, which leave one after the second.
const POSITIONS: usize = POOL * TAPS[1];
/// The rows in a window.
pub(super) const WINDOW: usize = TAPS[0] + (POSITIONS - 1) * STRIDE;
/// The windows in a training step from each of the normal source, the faulty source and the target.
const SHARE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Extractor {
    sensors: usize,
    channels: usize,
    features: usize,
}

impl Extractor {
    pub fn new(settings: &Faenet, sensors: usize) -> Self {
        Self { sensors, channels: settings.channels, features: settings.features }
    }

    fn layout(self) -> Layout {
        let mut layout = Layout::default();
        layout.linear("wide", 1, TAPS[0], self.channels);
        layout.batch_norm("wide_norm", self.channels);
        layout.linear("narrow", 1, TAPS[1] * self.channels, self.channels);
        layout.batch_norm("narrow_norm", self.channels);
        layout.linear("features", 1, self.channels, self.features);
        layout.linear("classify", 1, self.features, 1);
        layout
    }

    /// Records the features of `windows`, each a row that has its newest row first.
    fn record(self, graph: &mut Graph, windows: &Matrix) -> Result<Tensor> {
        let lanes = self.sensors;
        let wide = Patches {
            signal: Signal { length: WINDOW, lanes, channels: 1 },
            first: 0,
            taps: TAPS[0],
            stride: STRIDE,
            count: POSITIONS,
        };
        let narrow = Patches {
            signal: Signal { length: TAPS[1], lanes, channels: self.channels },
            first: 0,
            taps: TAPS[1],
            stride: 1,
            count: 1,
        };
        let pools = [MaxPool { size: POOL, lanes }, MaxPool { size: lanes, lanes: 1 }];
        let mut x = Tensor::input(windows.clone());
        for ((name, patches), pool) in [("wide", wide), ("narrow", narrow)].into_iter().zip(pools) {
            x = graph.convolution(name, &x, patches, Identity)?;
            x = graph.batch_norm(&format!("{name}_norm"), &x)?;
            x = graph.max_pool(&x, pool)?;
        }
        graph.linear("features", &x, Identity)
    }

    /// The stage from residuals to all the features.
    pub fn load(self, rings: &mut Rings, arrays: &Arrays) -> Result<Stage> {
        rings.allow(self.sensors * POSITIONS * TAPS[0]);
        let weights = Weights::upload(&rings.gpu, self.layout(), arrays)?;
        let network: Stage = Box::new(move |recording, _, windows| {
            Ok(self.record(&mut Graph::scoring(recording, &weights), windows)?.value)
        });
        Ok(chain(vec![unfolding(rings, self.sensors, WINDOW)?, network]))
    }

    /// A `faulty` window, turned either way and faded into a `usual` one until it is about as strong as the noise.
    /// Any kernel tells a gross fault from normal operation, so only a faint one teaches the network anything.
    fn incipient(self, usual: &[f32], faulty: &[f32], rng: &mut fastrand::Rng) -> Vec<f32> {
        let strongest = |window: &[f32]| {
            let energy = |sensor: usize| window[sensor..].iter().step_by(self.sensors).map(|x| x * x).sum::<f32>();
            (0..self.sensors).map(energy).fold(f32::MIN_POSITIVE, f32::max).sqrt()
        };
        let share = ((2.0 * rng.f32() - 1.0).exp2() * strongest(usual) / strongest(faulty)).min(1.0);
        let (rest, sign) = ((1.0 - share * share).sqrt(), if rng.bool() { 1.0 } else { -1.0 });
        usual.iter().zip(faulty).map(|(usual, faulty)| rest * usual + sign * share * faulty).collect()
    }

    /// Trains on the residuals of the normal source, the faulty source and the target, and returns the weights.
    pub fn train(self, job: &mut Job, settings: &Faenet, domains: &[Runs; 3]) -> Result<Arrays> {
        let (gpu, mut rng) = (job.gpu, fastrand::Rng::with_seed(job.seed));
        let domains = domains.each_ref().map(|runs| runs.windows(WINDOW).collect::<Vec<_>>());
        let weights = Weights::upload(gpu, self.layout(), &self.layout().random(&mut rng))?;
        let windows = Matrix::zeros(gpu, 3 * SHARE, WINDOW * self.sensors)?;
        let labels = Matrix::from_rows(gpu, 1, [[0.0; SHARE], [1.0; SHARE]].as_flattened())?;
        let mut trainer = Trainer::new(gpu, &weights, 3 * SHARE * POSITIONS * self.sensors, |graph| {
            let features = self.record(graph, &windows)?;
            let logits = graph.linear("classify", &features, Identity)?;
            graph.transfer_loss(&logits, &labels, &features, settings.discrepancy_weight)
        })?;
        let steps = job.steps((domains[0].len() + domains[1].len()).div_ceil(2 * SHARE));
        for done in 0..steps {
            let [normal, usual, faulty, target] =
                [0, 0, 1, 2].map(|domain| [(); SHARE].map(|()| domains[domain][rng.usize(..domains[domain].len())]));
            let faint: Vec<_> = (0..SHARE).map(|i| self.incipient(usual[i], faulty[i], &mut rng)).collect();
            let drawn = normal.into_iter().chain(faint.iter().map(Vec::as_slice)).chain(target);
            windows.write(&drawn.flat_map(|window| window.rchunks(self.sensors)).collect::<Vec<_>>().concat())?;
            if !trainer.queue_step(settings.learning_rate, steps - done)? {
                return Err(Error::Numerical("training diverged; lower `faenet.learning_rate`".to_owned()));
            }
            (job.progress)((done + 1) as f64 / steps as f64);
        }
        weights.download()
    }
}
