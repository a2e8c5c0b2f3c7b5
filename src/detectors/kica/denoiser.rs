//! Causal wavelet denoising, in a fit and in a stream alike.

use crate::Result;
use crate::detectors::{Chunk, Outputs, Rings, Runs, Scorer, Scoring};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Matrix, Ring, denoise};

/// The median magnitude of a standard normal number.
const NORMAL_MEDIAN: f32 = 0.6745;

/// The shrinking of each row's Haar details, from the row's past alone.
pub(super) struct Denoiser {
    recent: Ring,
    thresholds: Matrix,
}

impl Denoiser {
    pub fn new(rings: &mut Rings, levels: u32, thresholds: &[f32]) -> Result<Self> {
        let recent = rings.ring(1, thresholds.len(), 1 << levels)?;
        Ok(Self { recent, thresholds: Matrix::from_rows(&rings.gpu, thresholds.len(), thresholds)? })
    }

    /// `factor` times the deviation of each sensor's finest detail, from its median magnitude.
    pub fn thresholds(runs: &Runs, factor: f64) -> Vec<f32> {
        let threshold = |sensor: usize| {
            let detail = |pair: &[f32]| (pair[runs.sensors + sensor] - pair[sensor]).abs() / 2.0;
            let mut details: Vec<f32> = runs.windows(2).map(detail).collect();
            details.sort_unstable_by(f32::total_cmp);
            details.get(details.len() / 2).map_or(0.0, |median| factor as f32 * median / NORMAL_MEDIAN)
        };
        (0..runs.sensors).map(threshold).collect()
    }

    /// The rows of all `runs`, each run denoised from its start.
    pub fn rows_of(gpu: &Gpu, levels: u32, thresholds: &[f32], runs: &Runs) -> Result<Vec<f32>> {
        let mut rings = Rings::new(gpu, runs.sensors, 1);
        let denoiser = Box::new(Self::new(&mut rings, levels, thresholds)?);
        let mut scorer = Scorer::new(rings, runs.sensors, vec![denoiser])?;
        let mut rows = Vec::new();
        for run in &runs.runs {
            rows.extend(scorer.statistics_of_run(run)?);
        }
        Ok(rows)
    }

    /// Records the chunk's denoised rows.
    pub fn apply(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Matrix> {
        self.recent.push(recording, chunk.places, chunk.rows)?;
        Ok(denoise(recording, chunk.places, &self.recent, &self.thresholds)?)
    }
}

/// The denoised values are its statistics.
impl Scoring for Denoiser {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let statistics = self.apply(recording, chunk)?;
        Ok(Outputs { contributions: statistics.clone(), statistics, unconverged: None })
    }

    fn warming(&self) -> usize {
        self.recent.window() - 1
    }
}
