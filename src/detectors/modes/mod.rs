//! Operating modes: each row is judged against the Gaussian of the mode that it is in.

mod learning;
mod mixture;
mod partition;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

pub(crate) use mixture::{Mixture, Mode};

use super::{Chunk, Detector, HELD_OUT, HeldOut, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic, View, shrink};
use crate::Result;
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::Recording;
use crate::kernels::{Findings, Matrix, ModeTest};
use crate::stats::moments::robust_deviation;

/// The settings of `modes`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Modes {
    /// The most modes. A fit finds how many there are.
    pub most: usize,
    /// The rows over which each sensor's residual is averaged.
    pub window: usize,
}

impl Default for Modes {
    fn default() -> Self {
        Self { most: Mixture::MOST_MODES, window: 8 }
    }
}

impl Modes {
    /// Turns each column of `residuals`, which is a row, into the mean of its window as the kernel takes it.
    fn average(&self, residuals: &mut DMatrix<f32>) {
        let sensors = residuals.nrows();
        let values = residuals.as_mut_slice();
        for end in (0..values.len()).rev() {
            let window = values[..=end].iter().rev().step_by(sensors).take(self.window);
            let spike = window.clone().skip(1).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(&0.0);
            values[end] = (window.sum::<f32>() - spike) / self.window as f32;
        }
    }
}

impl Detector for Modes {
    fn profile(&self) -> Profile {
        let statistics = [Statistic::drifting("M"), Statistic::mode()];
        // A mode may lie wholly in one fold, so it needs folds that follow the modes.
        Profile { held_out: HeldOut::Own, view: View::Levels, ..Profile::of(statistics) }
    }

    fn check(&self) -> Result<()> {
        within("modes.most", self.most, 1..=64)?;
        within("modes.window", self.window, 1..=256)
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        let rows: usize = runs.lengths().sum();
        Ok(shrink("the window of modes", &mut self.window, (rows / 16).max(1)).into_iter().collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let (mixture, mut held_out) = Mixture::learn(runs, self.most, &job.context.calibration)?;
        if mixture.modes.len() > 1 {
            job.context.note(format!("found {} operating modes", mixture.modes.len()));
        }
        self.average(&mut held_out.residuals);
        let means = held_out.residuals;
        // No mean is trusted further than that of independent residuals of the size that the modes claim.
        let least = (self.window as f64).sqrt().recip();
        let weight = |sensor| robust_deviation(means.row(sensor).iter().copied()).max(least).recip() as f32;
        let weights: Vec<f32> = (0..runs.sensors).map(weight).collect();
        let statistics = means.column_iter().zip(held_out.modes).flat_map(|(row, mode)| {
            let squares: f32 = row.iter().zip(&weights).map(|(mean, weight)| (weight * mean).powi(2)).sum();
            [squares / runs.sensors as f32, mode as f32]
        });
        let mut arrays = mixture.arrays();
        arrays.put(HELD_OUT, &[], statistics.collect());
        arrays.put("weights", &[], weights);
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let Mixture { modes, lowest, highest, .. } = Mixture::load(arrays, sensors)?;
        let single = |value: &f64| *value as f32;
        let mut centres_and_deviations = Vec::new();
        let mut precisions = Vec::new();
        for mode in &modes {
            centres_and_deviations.extend(mode.centre.iter().chain(&mode.deviations()).map(single));
            precisions.extend(mode.precision.iter().map(single));
            precisions.resize(precisions.len().next_multiple_of(sensors.next_multiple_of(4) * sensors), 0.0);
        }
        let mut weights_and_bounds = arrays.get::<f32>("weights", sensors, &[])?.to_vec();
        weights_and_bounds.extend(lowest.iter().chain(&highest).map(single));
        let test = ModeTest {
            modes: Matrix::in_parts(&rings.gpu, 2, modes.len(), sensors)?,
            precisions: Matrix::from_rows(&rings.gpu, sensors, &precisions)?,
            sensors: Matrix::from_rows(&rings.gpu, sensors, &weights_and_bounds)?,
            residuals: rings.ring(1, sensors, self.window)?,
        };
        test.modes.write(&centres_and_deviations)?;
        Ok(Box::new(test))
    }
}

impl Scoring for ModeTest {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let Findings { statistics, contributions } = ModeTest::record(self, recording, chunk.places, chunk.masked)?;
        Ok(Outputs { statistics, contributions, unconverged: None })
    }

    fn heeds_mask(&self) -> bool {
        true
    }
}
