//! A fitted SMK-DCA on the device.

use super::features::{DERIVED, Features, GATE, OUTPUTS, STATISTICS};
use super::folded::{Enhancer, Folded};
use super::network::Network;
use super::{Fusion, RECENT_ROWS};
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::Affine;
use crate::detectors::{Chunk, Outputs, Rings, Scoring};
use crate::gpu::Recording;
use crate::kernels::{Activation, Matrix, Places, Ring, RowFindings, RowNetwork, SquaredError, add};

/// It gives two statistics: the index J, which is the weighted error of the reconstruction, and its gate.
pub(super) struct SmkDcaScoring {
    network: Network,
    features: Features,
    folded: Folded,
    error_weights: Matrix,
    /// The ring of the index, if that is averaged.
    recent_errors: Option<Ring>,
    /// From the mean of the recent process statistics to the Mahalanobis distance, in the second of two columns.
    gate: Affine,
    blame: Affine,
    recent_blame: Ring,
    history: Vec<f32>,
}

impl SmkDcaScoring {
    pub fn new(rings: &mut Rings, network: Network, arrays: &Arrays) -> Result<Self> {
        let settings = &network.settings;
        let sensors = network.sensors;
        Ok(Self {
            features: Features::load(rings, settings, sensors, arrays)?,
            folded: Folded::load(rings, &network, &arrays.nested("network"))?,
            error_weights: network.error_weights(&rings.gpu)?,
            recent_errors: (settings.average > 1).then(|| rings.ring(1, 1, settings.average)).transpose()?,
            gate: Affine::load(&rings.gpu, arrays, GATE, STATISTICS, OUTPUTS)?,
            blame: Affine::load(&rings.gpu, arrays, "blame", sensors, sensors)?,
            recent_blame: rings.ring(1, sensors, RECENT_ROWS.min(settings.window))?,
            history: arrays.rows("history", &[sensors])?.to_vec(),
            network,
        })
    }

    /// The whole of the paper's architecture as one kernel. Its ablations have none.
    fn row_network(&self) -> Option<RowNetwork<'_>> {
        let Self { network: Network { settings, .. }, features, folded, .. } = self;
        let is_the_papers = settings.fusion == Fusion::Cyclic && settings.multi_target && settings.average == 1;
        if !is_the_papers {
            return None;
        }
        let Enhancer::Kan(kan) = &folded.enhancer else { return None };
        let [raw, statistics, singular] = &folded.embed[..] else { return None };
        Some(RowNetwork {
            projection: features.statistics.projection.as_map(),
            sums: features.statistics.sums.as_map(),
            singular_scaling: &features.singular_scaling,
            gate: self.gate.as_map(),
            blame: self.blame.as_map(),
            embed_raw: raw.as_map(),
            embed_statistics: statistics.as_map(),
            embed_singular: singular.as_map(),
            kan,
            spline: self.network.spline(),
            query: folded.query.as_map(),
            film: folded.film.as_map(),
            norm: &folded.norm,
            encode: folded.encode.as_map(),
            output: folded.output.as_map(),
            error_weights: &self.error_weights,
            recent: &features.recent,
            memory: &folded.memory,
            blames: &self.recent_blame,
        })
    }
}

impl Scoring for SmkDcaScoring {
    fn record(&self, recording: &mut Recording, chunk @ &Chunk { places, rows, .. }: &Chunk) -> Result<Outputs> {
        let gpu = &recording.gpu().clone();
        if rows.rows() == 1
            && let Some(network) = self.row_network()
            && let Some(RowFindings { statistics, contributions }) = network.record(recording, places, rows)?
        {
            return Ok(Outputs { statistics, contributions, unconverged: None });
        }

        let Outputs { statistics: features, unconverged, .. } = self.features.record(recording, chunk)?;
        let target = self.network.target();
        let sensors = self.network.sensors;
        let estimate = &self.folded.record(recording, &features, places)?;
        let truth = &features.column_range(target.start, target.len())?;
        let terms = estimate.zeros_like(gpu)?;
        let mut index = SquaredError { estimate, truth, weights: &self.error_weights }.with_terms(recording, &terms)?;
        if let Some(recent) = &self.recent_errors {
            index = averaged(recording, recent, places, &index)?;
        }

        // The gate fills the second column, and the index is added to the first.
        let means = Matrix::zeros(gpu, rows.rows(), STATISTICS)?;
        self.features.recent.shortened(self.recent_blame.window()).means(recording, places, &means)?;
        let statistics = self.gate.apply(recording, &means, Activation::Relu)?;
        add(recording, 1.0, &index.with_columns(OUTPUTS), &statistics)?;

        // The statistics and their singular values are not sensors. What moves them is what moves the Mahalanobis
        // distance, I² + Ie², so a sensor's blame is its contribution to that plus its own squared error.
        let blame = self.blame.apply(recording, rows, Activation::Square)?;
        if target.end > DERIVED {
            add(recording, sensors as f32, &terms.column_range(DERIVED - target.start, sensors)?, &blame)?;
        }
        Ok(Outputs { statistics, contributions: averaged(recording, &self.recent_blame, places, &blame)?, unconverged })
    }

    fn history(&self) -> &[f32] {
        &self.history
    }
}

/// Puts `rows` in their ring, and gives the mean of each one's window.
fn averaged(recording: &mut Recording, recent: &Ring, places: &Places, rows: &Matrix) -> Result<Matrix> {
    let means = rows.zeros_like(recording.gpu())?;
    recent.push(recording, places, rows)?;
    recent.means(recording, places, &means)?;
    Ok(means)
}
