//! FAENet: FENet with more features, which a network has learnt from a known fault.

mod extractor;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::quadratic::Affine;
use super::stage::Stage;
use super::{Detector, Fenet, Job, Profile, Rings, Runs, Scoring, TransferRuns};
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::Gpu;
use crate::kernels::Activation::{Clamp, Identity};
use crate::stats::information::screen;
use crate::stats::moments::inverse;
use crate::{Error, Result};
use extractor::{Extractor, WIDE_TAPS, WINDOW};

/// The most varying sensors. A training step holds 96 windows of each.
const MAX_SENSORS: usize = 256;

/// The settings of `faenet`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Faenet {
    /// The channels of each convolution.
    pub channels: usize,
    /// The features that the extractor gives (h).
    pub features: usize,
    /// The weight of the maximum mean discrepancy in the loss (λ).
    pub discrepancy_weight: f64,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The least information gain of a feature that is kept, in bits (ΔH).
    pub threshold: f64,
    /// The most features that are kept (A).
    pub kept: usize,
    /// The net that they join.
    pub net: Fenet,
}

impl Default for Faenet {
    fn default() -> Self {
        Self {
            channels: 8,
            features: 8,
            discrepancy_weight: 0.1,
            learning_rate: 0.01,
            threshold: 0.1,
            kept: 3,
            net: Fenet::default(),
        }
    }
}

impl Faenet {
    /// Trains the extractor and screens its features. It sees the source and the target data, and no training row.
    fn learn_features(&self, job: &mut Job) -> Result<Arrays> {
        let gpu = job.gpu;
        let given = job.context.transfer(2 * WINDOW)?;
        let residuals = TransferRuns {
            normal: residuals_of(gpu, &given.normal, &given.normal)?,
            faulty: residuals_of(gpu, &given.faulty, &given.normal)?,
            target: residuals_of(gpu, &given.target, &given.target)?,
        };
        let extractor = Extractor::new(self, given.normal.sensors);
        let weights = extractor.train(job, self, &residuals)?;

        // Each feature's values over the source rows, and whether each of those rows is faulty.
        let mut features = vec![Vec::new(); self.features];
        let mut labels = Vec::new();
        for (runs, is_faulty) in [(&residuals.normal, false), (&residuals.faulty, true)] {
            for row in runs.through(gpu, |rings| extractor.load(rings, &weights))?.windows(1) {
                for (feature, &value) in features.iter_mut().zip(row) {
                    feature.push(value);
                }
                labels.push(is_faulty);
            }
        }

        let kept = screen(&features, &labels, self.threshold, self.kept);
        let mut arrays = Arrays::default();
        if kept.is_empty() {
            let note = "faenet kept no feature, since none tells enough of the source fault; it works as fenet does";
            job.context.note(note.to_owned());
            return Ok(arrays);
        }
        let gains: Vec<_> = kept.iter().map(|(_, gain)| format!("{gain:.2}")).collect();
        let gains = gains.join(", ");
        job.context.note(format!(
            "faenet kept {} of {} features, with gains of {gains} bits",
            kept.len(),
            self.features
        ));
        let mut choice = DMatrix::zeros(self.features, kept.len());
        for (output, &(feature, _)) in kept.iter().enumerate() {
            choice[(feature, output)] = 1.0;
        }
        Affine::store(&mut arrays, "choice", &DVector::zeros(self.features), &[choice]);
        arrays.nest("network", weights);
        Ok(arrays)
    }

    /// The stage from the sensors to FENet's base statistics and the kept features.
    fn features(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Stage> {
        let base = self.net.base(rings, sensors, arrays)?;
        let learnt = arrays.nested("extractor");
        if learnt.singles.is_empty() {
            return Ok(base);
        }
        let residuals = Stage::affine(&rings.gpu, arrays, "residuals", sensors, Clamp)?;
        let network = Extractor::new(self, sensors).load(rings, &learnt.nested("network"))?;
        let choice = Stage::affine(&rings.gpu, &learnt, "choice", self.features, Identity)?;
        Ok(base.beside(residuals.then(network).then(choice)))
    }
}

/// What the extractor reads of `runs`, in a condition whose normal rows are `usual`.
fn residuals_of(gpu: &Gpu, runs: &Runs, usual: &Runs) -> Result<Runs> {
    let mut arrays = Arrays::default();
    store_residuals(gpu, usual, &mut arrays)?;
    runs.through(gpu, |_| Stage::affine(gpu, &arrays, "residuals", runs.sensors, Clamp))
}

/// Stores the map to what the extractor reads: each sensor's residual given the others in these `usual` rows, in
/// units of the spread of its mean over a convolution's taps. A sensor that wanders then weighs no more than one that
/// is noise.
fn store_residuals(gpu: &Gpu, usual: &Runs, arrays: &mut Arrays) -> Result<()> {
    let moments = usual.lagged_moments(0);
    let precision = inverse(moments.covariance)?;
    Affine::store(arrays, "residuals", &moments.mean, std::slice::from_ref(&precision));
    let means = usual.through(gpu, |rings| {
        let unscaled = Stage::affine(gpu, arrays, "residuals", usual.sensors, Identity)?;
        Ok(unscaled.then(Stage::averaging(rings, usual.sensors, WIDE_TAPS)?))
    })?;
    Affine::store(arrays, "residuals", &moments.mean, &[precision * means.standardisation().scaling]);
    Ok(())
}

impl Detector for Faenet {
    fn profile(&self) -> Profile {
        Profile { needs_transfer: true, ..self.net.profile() }
    }

    fn check(&self) -> Result<()> {
        within("faenet.channels", self.channels, 1..=64)?;
        within("faenet.features", self.features, 1..=256)?;
        within("faenet.discrepancy_weight", self.discrepancy_weight, 0.0..=1000.0)?;
        within("faenet.learning_rate", self.learning_rate, 1e-8..=1.0)?;
        within("faenet.threshold", self.threshold, 0.0..=1.0)?;
        within("faenet.kept", self.kept, 1..=8)?;
        self.net.check_in("faenet.net")
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        if runs.sensors > MAX_SENSORS {
            let count = runs.sensors;
            return Err(Error::Data(format!(
                "faenet takes {MAX_SENSORS} varying sensors, not {count}; choose columns"
            )));
        }
        self.net.plan_for("faenet", WINDOW, runs)
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let context = job.context;
        let mut arrays = self.net.fit_base(job, runs, WINDOW)?;
        arrays.nest("extractor", context.for_all_folds(|| self.learn_features(job))?);
        store_residuals(job.gpu, runs, &mut arrays)?;
        let features = runs.through(job.gpu, |rings| self.features(rings, runs.sensors, &arrays))?;
        self.net.fit_layers(job, features, &mut arrays)?;
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let features = self.features(rings, sensors, arrays)?;
        self.net.load_on(rings, sensors, arrays, features)
    }
}
