//! What the tests make of held-out residuals: how much to discount each, and then the statistic's normal scores.

use nalgebra::DMatrix;

use super::Scan;
use crate::Result;
use crate::detectors::{Calibration, Chunk, Job, Outputs, Rings, Runs, Scorer, Scoring};
use crate::gpu::shaders::scan::{BURST, DISCOUNTS, KINDS, SCALES, SLOW};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Matrix, ScanMemory, ScanTests};
use crate::stats::moments::independent_count;

/// The variance that a row adds to each kind of sum, if residuals are independent and normal: that of u, that of u²,
/// and for the square of a sum of four, 2 (1 + 2 (9 + 4 + 1) / 16), since it shares rows with three on each side.
const VARIANCES: [f64; KINDS] = [1.0, 2.0, 5.5];
/// The kind of sum that tests the slow variance.
const SLOW_VARIANCE: usize = 2;
/// The fourth moment of a normal distribution.
const NORMAL_KURTOSIS: f64 = 3.0;

/// The scan as its held-out residuals calibrate it.
pub(super) struct Null {
    /// The rows of [`ScanTests::scales`].
    pub scales: Vec<f32>,
    /// The statistic of each row of the residuals.
    pub statistics: Vec<f32>,
}

/// Calibrates the tests on held-out `residuals` of `runs`, which have unit variance and are in time order.
pub(super) fn learn(job: &Job, settings: &Scan, runs: &Runs, residuals: &DMatrix<f64>) -> Result<Null> {
    let columns = residuals.ncols();
    let series: Vec<f32> = residuals.transpose().iter().map(|&u| u as f32).collect();
    let trial = Trial { gpu: job.gpu, settings, sensors: runs.sensors, columns, series };
    let mut scales = vec![1.0; SCALES * columns];

    let means = trial.block_moments(&scales, 1)?;
    for (column, u) in residuals.column_iter().enumerate() {
        scales[SLOW * columns + column] = (1.0 + means[SLOW_VARIANCE * columns + column]).max(1.0) as f32;
        let heaviness = u.map(|u| u.powi(4)).mean() / NORMAL_KURTOSIS;
        scales[BURST * columns + column] = heaviness.max(1.0).sqrt() as f32;
    }

    // Slow, harmless wander makes sums over a block vary more than those of independent rows.
    let variances = trial.block_moments(&scales, 2)?;
    for sensor in 0..runs.sensors {
        let unseen = unseen_wander(&job.context.calibration, runs, sensor);
        for column in [sensor, columns / 2 + sensor] {
            for (kind, if_independent) in VARIANCES.iter().enumerate() {
                let inflation = (variances[kind * columns + column] / if_independent).max(1.0);
                scales[(DISCOUNTS + kind) * columns + column] = (inflation * unseen) as f32;
            }
        }
    }
    Ok(Null { statistics: trial.run(&scales, Wanted::Statistic)?, scales })
}

/// A discount for the wander that the training rows cannot show: more for a sensor that has had few independent
/// values in them, or many that were filled in, and more on a plant where many sensors drift.
fn unseen_wander(calibration: &Calibration, runs: &Runs, sensor: usize) -> f64 {
    let values: Vec<f64> = runs.windows(1).map(|row| f64::from(row[sensor])).collect();
    // A predictor learns a sensor's memory from pairs of measured values. What it has not learnt stays in the residuals
    // once the sensor comes in every row, and multiplies the variance of their sums.
    let unlearnt_memory = runs.traits.imputed[sensor].powi(2) * runs.traits.memory[sensor];
    calibration.scan_discount
        + calibration.scan_wander / independent_count(&values)
        + calibration.scan_drifting * runs.traits.drifting
        + unlearnt_memory
}

/// The tests on one series of residuals, with scales that are yet to be chosen.
struct Trial<'a> {
    gpu: &'a Gpu,
    settings: &'a Scan,
    sensors: usize,
    columns: usize,
    /// Row after row.
    series: Vec<f32>,
}

impl Trial<'_> {
    fn run(&self, scales: &[f32], wanted: Wanted) -> Result<Vec<f32>> {
        let mut rings = Rings::new(self.gpu, 4 * self.columns, 1);
        let offsets = Matrix::zeros(self.gpu, self.sensors, self.sensors)?;
        let rows = self.series.len() / self.columns;
        let probe = Probe { tests: self.settings.tests(&mut rings, scales, offsets, rows as f32)?, wanted };
        Scorer::new(rings, self.columns, vec![Box::new(probe)])?.statistics_of_run(&self.series)
    }

    /// For each kind of sum and each column, the mean `power` of a whole block's sum, for each row of the block.
    fn block_moments(&self, scales: &[f32], power: i32) -> Result<Vec<f64>> {
        let sums = self.run(scales, Wanted::BlockSums)?;
        let whole_blocks = sums.chunks(KINDS * self.columns).skip(ScanTests::BLOCK - 1);
        let rows = (whole_blocks.len() * ScanTests::BLOCK) as f64;
        let mut moments = vec![0.0; KINDS * self.columns];
        for block in whole_blocks {
            moments.iter_mut().zip(block).for_each(|(moment, &sum)| *moment += f64::from(sum).powi(power) / rows);
        }
        Ok(moments)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// Each kind of sum over the block that ends at a row.
    BlockSums,
    /// The statistic of the whole scan.
    Statistic,
}

/// Takes residuals in the place of rows.
struct Probe {
    tests: ScanTests,
    wanted: Wanted,
}

impl Scoring for Probe {
    fn record(&self, recording: &mut Recording, &Chunk { places, masked, .. }: &Chunk) -> Result<Outputs> {
        self.tests.push(recording, places, masked, None, 0)?;
        let statistics = match &self.tests.memory {
            ScanMemory::Blocks(blocks) if self.wanted == Wanted::BlockSums => {
                let sums = Matrix::in_parts(recording.gpu(), KINDS, masked.rows(), masked.columns())?;
                self.tests.sum_blocks(recording, places, blocks)?;
                blocks.shortened(1).means(recording, places, &sums)?;
                sums.joined()
            }
            _ => self.tests.record(recording, places)?.statistics,
        };
        Ok(Outputs { statistics, contributions: Matrix::zeros(recording.gpu(), masked.rows(), 1)?, unconverged: None })
    }
}
