//! SMK-DCA: a network learns to reconstruct three streams of features, and its error is the index of a fault.

mod features;
mod network;
mod settings;
#[cfg(test)]
mod tests;
mod training;

pub use settings::{Backbone, Fusion, SmkDca};

use super::quadratic::Affine;
use super::{Chunk, Detector, Job, Outputs, Rings, Runs, Scoring, shrink};
use crate::arrays::Arrays;
use crate::gpu::Recording;
use crate::kernels::{Activation, Matrix, Places, Ring, SquaredError, add};
use crate::nn::{Graph, Memory, Weights};
use crate::{Error, Result};
use features::{DERIVED, Features};
use network::Network;

/// A centred window needs more rows than columns.
const MIN_WINDOW: usize = 5;
/// The rows over which blame is averaged.
const BLAME_ROWS: usize = 8;

impl SmkDca {
    /// The number of trainable values in the network for this many sensors.
    pub fn parameter_count(&self, sensors: usize) -> usize {
        Network { settings: self.clone(), sensors }.layout().count()
    }
}

impl Detector for SmkDca {
    fn statistics(&self) -> &'static [&'static str] {
        &["J"]
    }

    fn folds(&self) -> usize {
        3
    }

    fn closes_gaps(&self) -> bool {
        true
    }

    fn check(&self) -> Result<()> {
        self.check_ranges()
    }

    fn adapt(&mut self, runs: &Runs) -> Result<Vec<String>> {
        // With a third of the rows held out, most of the rest must still end a full window.
        let longest = runs.lengths().max().unwrap_or(0);
        if longest / 4 < MIN_WINDOW {
            let least = 4 * MIN_WINDOW;
            return Err(Error::Data(format!("smk-dca needs a run of {least} rows, and the longest has {longest}")));
        }
        let windows = [("window", &mut self.window), ("context", &mut self.context), ("average", &mut self.average)];
        Ok(windows
            .into_iter()
            .filter_map(|(name, rows)| shrink(&format!("smk-dca's {name}"), rows, longest / 4))
            .collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let (mut arrays, features) = Features::fit(job.gpu, self, runs)?;
        if features.iter().all(Vec::is_empty) {
            return Err(Error::Data(
                "smk-dca has no full window once a fold is held out; give it longer runs".to_owned(),
            ));
        }
        arrays.nest(
            "network",
            training::train(job, &Network { settings: self.clone(), sensors: runs.sensors }, features)?,
        );
        let longest = runs.runs.iter().max_by_key(|run| run.len()).map_or(&[][..], Vec::as_slice);
        let history = (self.window + self.context + self.average.max(BLAME_ROWS)) * runs.sensors;
        arrays.put("history", &[runs.sensors], longest[longest.len().saturating_sub(history)..].to_vec());
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let network = Network { settings: self.clone(), sensors };
        Ok(Box::new(Loaded {
            features: Features::load(rings, self, sensors, arrays)?,
            weights: Weights::upload(&rings.gpu, network.layout(), &arrays.nested("network"))?,
            error_weights: network.error_weights(&rings.gpu)?,
            memory: Memory::new(|| rings.ring(network.branches(), self.width, self.context))?,
            recent_errors: (self.average > 1).then(|| rings.ring(1, 1, self.average)).transpose()?,
            blame: Affine::load(&rings.gpu, arrays, "blame", [1, sensors, sensors])?,
            recent_blame: rings.ring(1, sensors, BLAME_ROWS)?,
            history: arrays.rows("history", &[sensors])?.to_vec(),
            network,
        }))
    }
}

struct Loaded {
    network: Network,
    features: Features,
    weights: Weights,
    error_weights: Matrix,
    memory: Memory,
    recent_errors: Option<Ring>,
    blame: Affine,
    recent_blame: Ring,
    history: Vec<f32>,
}

impl Scoring for Loaded {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let Outputs { statistics: features, unconverged, .. } = self.features.record(recording, chunk)?;
        let mut graph = Graph::scoring(recording, &self.weights);
        let made = self.network.record(&mut graph, &features, chunk.places, Some(&self.memory))?;
        let terms = made.truth.zeros_like(recording.gpu())?;
        let error = SquaredError { estimate: &made.estimate.value, truth: &made.truth, weights: &self.error_weights };
        let mut statistics = error.with_terms(recording, &terms)?;
        if let Some(recent) = &self.recent_errors {
            statistics = averaged(recording, recent, chunk.places, &statistics)?;
        }

        // The statistics and their singular values are not sensors. What moves them is what moves the Mahalanobis
        // distance, I² + Ie², so a sensor's blame is its contribution to that plus its own squared error.
        let blame = self.blame.apply(recording, chunk.rows, Activation::Square)?;
        let (target, sensors) = (self.network.target(), self.network.sensors);
        if target.end > DERIVED {
            add(recording, sensors as f32, &terms.column_range(DERIVED - target.start, sensors)?, &blame)?;
        }
        Ok(Outputs {
            statistics,
            contributions: averaged(recording, &self.recent_blame, chunk.places, &blame)?,
            unconverged,
        })
    }

    fn history(&self) -> &[f32] {
        &self.history
    }
}

fn averaged(recording: &mut Recording, recent: &Ring, places: &Places, rows: &Matrix) -> Result<Matrix> {
    let means = rows.zeros_like(recording.gpu())?;
    recent.push(recording, places, rows)?;
    recent.means(recording, places, &means)?;
    Ok(means)
}
