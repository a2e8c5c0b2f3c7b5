//! SMK-DCA's settings: the paper's values are the defaults, and each of its ablations is a choice here.

use serde::{Deserialize, Serialize};

use crate::error::within;
use crate::kernels::MAX_WINDOW;
use crate::stats::ica;
use crate::{Error, Result};

/// How the three streams of features meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fusion {
    /// Three branches, in which the streams take turns as query, key and value.
    Cyclic,
    /// One branch: the sensors ask, the statistics give keys, the singular values give values.
    OneBranch,
    /// Self-attention on the streams side by side (SMK-CSA).
    Concatenated,
    /// Self-attention on the sensors alone (SMKSA).
    Raw,
    /// Self-attention on the process statistics alone.
    Statistics,
    /// Self-attention on the singular values alone.
    SingularValues,
}

/// The layer that each stream passes through before attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backbone {
    /// A Kolmogorov-Arnold layer.
    Kan,
    /// Two linear layers around a ReLU (SMM-DCA).
    Mlp,
}

/// The settings of `smk-dca`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SmkDca {
    /// The share of the variance that T²'s components hold (CPV).
    pub variance: f64,
    /// The independent components in I² (n_IC), or one fewer than the sensors.
    pub components: usize,
    /// The rows in a window of singular values (w).
    pub window: usize,
    /// The rows that a query attends to, its own included.
    pub context: usize,
    /// How the streams meet.
    pub fusion: Fusion,
    /// The layer before attention.
    pub backbone: Backbone,
    /// Whether attention modulates the features.
    pub film: bool,
    /// Whether every input stream is reconstructed, or only the sensors.
    pub multi_target: bool,
    /// The width of the hidden layers, a multiple of four.
    pub width: usize,
    /// The latent units.
    pub latent: usize,
    /// The spans of the splines' grid (G).
    pub grid: usize,
    /// The degree of the splines.
    pub order: usize,
    /// The mean activation asked of a latent unit (ρ).
    pub sparsity: f64,
    /// The weight of that demand (β); 0 gives a plain autoencoder.
    pub sparsity_weight: f64,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The most rows in one training step.
    pub batch: usize,
    /// The rows over which the index is averaged.
    pub average: usize,
}

impl Default for SmkDca {
    fn default() -> Self {
        Self {
            variance: 0.9,
            components: 10,
            window: 200,
            context: 200,
            fusion: Fusion::Cyclic,
            backbone: Backbone::Kan,
            film: true,
            multi_target: true,
            width: 64,
            latent: 32,
            grid: 5,
            order: 3,
            sparsity: 0.15,
            sparsity_weight: 0.3,
            learning_rate: 1e-3,
            batch: 1024,
            average: 1,
        }
    }
}

impl SmkDca {
    pub(super) fn check_ranges(&self) -> Result<()> {
        within("smk-dca.variance", self.variance, 0.01..=1.0)?;
        within("smk-dca.components", self.components, 1..=ica::MAX_ROTATED)?;
        within("smk-dca.window", self.window, super::MIN_WINDOW..=MAX_WINDOW)?;
        within("smk-dca.context", self.context, 1..=MAX_WINDOW)?;
        within("smk-dca.width", self.width, 4..=256)?;
        within("smk-dca.latent", self.latent, 1..=1024)?;
        within("smk-dca.grid", self.grid, 1..=64)?;
        within("smk-dca.order", self.order, 1..=7)?;
        within("smk-dca.sparsity", self.sparsity, 1e-4..=0.9999)?;
        within("smk-dca.sparsity_weight", self.sparsity_weight, 0.0..=1000.0)?;
        within("smk-dca.learning_rate", self.learning_rate, 1e-8..=1.0)?;
        within("smk-dca.batch", self.batch, 16..=16_384)?;
        within("smk-dca.average", self.average, 1..=MAX_WINDOW)?;
        if !self.width.is_multiple_of(4) {
            return Err(Error::Setting(format!("`smk-dca.width` is {}; it must be a multiple of four", self.width)));
        }
        Ok(())
    }
}
