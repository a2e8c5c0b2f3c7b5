//! The feature adaptive extractor: two convolutions, each with batch normalisation and pooling, and a linear layer.
//!
//! A window is an image of rows by sensors, and the convolutions run along time alone. All sensors share them, and the
//! second pooling is over the sensors, so what is learnt from a fault in one sensor serves for a fault in another.

use super::Faenet;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::stage::Stage;
use crate::detectors::{Job, Rings, TransferRuns};
use crate::kernels::Activation::Identity;
use crate::kernels::{Matrix, MaxPool, Patches, Signal};
use crate::nn::{Graph, Layout, Tensor, Trainer, Weights};

/// The rows that the first convolution covers, and the rows from one of its positions to the next.
pub(super) const WIDE_TAPS: usize = 64;
const STRIDE: usize = 4;
/// The positions that the first pooling makes one.
const POOL: usize = 2;
/// The positions that the second convolution covers.
const NARROW_TAPS: usize = 3;
/// The positions after the first convolution, which leave one after the second.
const POSITIONS: usize = POOL * NARROW_TAPS;
/// The rows in a window.
pub(super) const WINDOW: usize = WIDE_TAPS + (POSITIONS - 1) * STRIDE;
/// The windows in a training step from each of the normal source, the faulty source and the target.
const PER_DOMAIN: usize = 32;
/// All the windows in a training step.
const BATCH: usize = 3 * PER_DOMAIN;

/// The network for a number of sensors.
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
        layout.linear("wide", 1, WIDE_TAPS, self.channels);
        layout.batch_norm("wide_norm", self.channels);
        layout.linear("narrow", 1, NARROW_TAPS * self.channels, self.channels);
        layout.batch_norm("narrow_norm", self.channels);
        layout.linear("features", 1, self.channels, self.features);
        layout.linear("classify", 1, self.features, 1);
        layout
    }

    /// Records the features of `windows`, each a row that has its newest row first.
    fn record(self, graph: &mut Graph, windows: &Matrix) -> Result<Tensor> {
        let lanes = self.sensors;
        let signal = Signal { length: WINDOW, lanes, channels: 1 };
        let wide = Patches { signal, first: 0, taps: WIDE_TAPS, stride: STRIDE, count: POSITIONS };
        let x = graph.convolution("wide", &Tensor::input(windows.clone()), wide, Identity)?;
        let x = graph.batch_norm("wide_norm", &x)?;
        let x = graph.max_pool(&x, MaxPool { size: POOL, lanes })?;

        let signal = Signal { length: NARROW_TAPS, lanes, channels: self.channels };
        let narrow = Patches { signal, first: 0, taps: NARROW_TAPS, stride: 1, count: 1 };
        let x = graph.convolution("narrow", &x, narrow, Identity)?;
        let x = graph.batch_norm("narrow_norm", &x)?;
        let x = graph.max_pool(&x, MaxPool { size: self.sensors, lanes: 1 })?;
        graph.linear("features", &x, Identity)
    }

    /// The stage from residuals to all the features.
    pub fn load(self, rings: &mut Rings, arrays: &Arrays) -> Result<Stage> {
        rings.allow(self.sensors * POSITIONS * WIDE_TAPS);
        let weights = Weights::upload(&rings.gpu, self.layout(), arrays)?;
        let network = Stage::new(self.features, move |recording, _, windows| {
            Ok(self.record(&mut Graph::scoring(recording, &weights), windows)?.value)
        });
        Ok(Stage::unfolding(rings, self.sensors, WINDOW)?.then(network))
    }

    /// A `faulty` window, turned either way and faded into a `usual` one until it is about as strong as the noise.
    /// Any network tells a gross fault from normal operation, so only a faint one teaches it anything.
    fn incipient(self, usual: &[f32], faulty: &[f32], rng: &mut fastrand::Rng) -> Vec<f32> {
        let strongest = |window: &[f32]| {
            let energy = |sensor: usize| window[sensor..].iter().step_by(self.sensors).map(|x| x * x).sum::<f32>();
            (0..self.sensors).map(energy).fold(f32::MIN_POSITIVE, f32::max).sqrt()
        };
        // From half as strong as the noise to twice as strong.
        let strength = (2.0 * rng.f32() - 1.0).exp2();
        let fault_share = (strength * strongest(usual) / strongest(faulty)).min(1.0);
        let usual_share = (1.0 - fault_share * fault_share).sqrt();
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        usual.iter().zip(faulty).map(|(usual, faulty)| usual_share * usual + sign * fault_share * faulty).collect()
    }

    /// Trains on the `residuals` of the source and the target, and returns the weights.
    pub fn train(self, job: &mut Job, settings: &Faenet, residuals: &TransferRuns) -> Result<Arrays> {
        let gpu = job.gpu;
        let mut rng = fastrand::Rng::with_seed(job.seed);
        let normal: Vec<_> = residuals.normal.windows(WINDOW).collect();
        let faulty: Vec<_> = residuals.faulty.windows(WINDOW).collect();
        let target: Vec<_> = residuals.target.windows(WINDOW).collect();

        // A batch has normal windows, then faulty ones, and then those of the target, which have no label.
        let windows = Matrix::zeros(gpu, BATCH, WINDOW * self.sensors)?;
        let labels = Matrix::from_rows(gpu, 1, [[0.0; PER_DOMAIN], [1.0; PER_DOMAIN]].as_flattened())?;
        let weights = Weights::upload(gpu, self.layout(), &self.layout().random(&mut rng))?;
        let mut trainer = Trainer::new(gpu, &weights, BATCH * POSITIONS * self.sensors, |graph| {
            let features = self.record(graph, &windows)?;
            let logits = graph.linear("classify", &features, Identity)?;
            graph.transfer_loss(&logits, &labels, &features, settings.discrepancy_weight)
        })?;

        let steps = job.steps((normal.len() + faulty.len()).div_ceil(2 * PER_DOMAIN));
        for done in 0..steps {
            let of_normal = draw(&normal, &mut rng);
            let backgrounds = draw(&normal, &mut rng);
            let faults = draw(&faulty, &mut rng);
            let of_target = draw(&target, &mut rng);
            let mut faint = Vec::new();
            for (background, fault) in backgrounds.into_iter().zip(faults) {
                faint.push(self.incipient(background, fault, &mut rng));
            }
            let batch = of_normal.into_iter().chain(faint.iter().map(Vec::as_slice)).chain(of_target);
            let newest_first: Vec<_> = batch.flat_map(|window| window.rchunks(self.sensors)).collect();
            windows.write(&newest_first.concat())?;
            trainer.queue_step(settings.learning_rate, steps - done, "faenet.learning_rate")?;
            (job.progress)((done + 1) as f64 / steps as f64);
        }
        weights.download()
    }
}

/// One domain's share of a batch, drawn with replacement from its `windows`.
fn draw<'a>(windows: &[&'a [f32]], rng: &mut fastrand::Rng) -> [&'a [f32]; PER_DOMAIN] {
    std::array::from_fn(|_| windows[rng.usize(..windows.len())])
}
