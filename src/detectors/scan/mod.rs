//! The innovation scan: a vector autoregression predicts each row, and likelihood ratio tests over windows of many
//! lengths watch what it fails to predict.

mod null;
mod predictor;

use serde::{Deserialize, Serialize};

use self::predictor::Predictor;
use super::quadratic::Affine;
use super::{Chunk, Detector, HELD_OUT, HeldOut, Job, Outputs, Profile, Rings, Runs, Scoring, Statistic, View, shrink};
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::Recording;
use crate::gpu::shaders::scan::SCALES;
use crate::kernels::{
    Findings, MAX_WINDOW, Matrix, Ring, RowScan, ScanMemory, ScanTests, ScanWindows, record_in_pairs,
};
use crate::{Error, Result};

/// The most regressors. Solving for them takes time in their cube.
const MAX_REGRESSORS: usize = 1024;
/// A predictor needs this many rows for each regressor, beyond the spare ones.
const ROWS_PER_REGRESSOR: usize = 6;
const SPARE_ROWS: usize = 100;
/// The fewest rows with all their lags from which any predictor is fitted.
const LEAST_EXAMPLES: usize = 20;
/// The lags of a predictor that sees only each sensor's own past.
const OWN_LAGS: usize = 2;

/// The settings of `scan`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scan {
    /// The earlier rows from which a row is predicted.
    pub order: usize,
    /// Whether a sensor is predicted from its own past alone. A fit turns this on when it has too few rows for more.
    pub own_lags: bool,
    /// The rows in the longest window, which is rounded up to a multiple of 16.
    pub window: usize,
}

impl Default for Scan {
    fn default() -> Self {
        Self { order: 4, own_lags: false, window: 256 }
    }
}

impl Scan {
    fn tests(&self, rings: &mut Rings, scales: &[f32], offsets: Matrix, rows: f32) -> Result<ScanTests> {
        let columns = scales.len() / SCALES;
        let blocks = self.window.div_ceil(ScanTests::BLOCK);
        let rows_in_blocks = blocks * ScanTests::BLOCK;
        let memory = if rings.is_large_fleet() && blocks <= ScanTests::MOST_RECOMPUTED {
            ScanMemory::Residuals(rings.ring(
                1,
                columns / 2,
                rows_in_blocks + ScanTests::RESIDUALS - ScanTests::BLOCK,
            )?)
        } else {
            ScanMemory::Blocks(rings.ring(3, columns, rows_in_blocks - ScanTests::BLOCK + 1)?)
        };
        rings.allow(ScanTests::EVIDENCE * columns);
        Ok(ScanTests {
            residuals: rings.ring(1, columns, ScanTests::RESIDUALS)?,
            memory,
            scales: Matrix::from_rows(&rings.gpu, columns, scales)?,
            offsets,
            uncertainty: 2.0 / rows,
        })
    }
}

/// The columns of residuals, as [`ScanTests`] lays them out.
fn columns(sensors: usize) -> usize {
    2 * sensors.next_multiple_of(4)
}

impl Detector for Scan {
    fn profile(&self) -> Profile {
        // Its long windows outlast a fold, so it pools the folds' residuals first and tests them afterwards.
        Profile { held_out: HeldOut::Own, view: View::Changes, ..Profile::of([Statistic::drifting("LR")]) }
    }

    fn check(&self) -> Result<()> {
        within("scan.order", self.order, 1..=16)?;
        within("scan.window", self.window, 1..=MAX_WINDOW)
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        let rows: usize = runs.lengths().sum();
        let mut notes = Vec::new();
        let most = (rows.saturating_sub(SPARE_ROWS) / ROWS_PER_REGRESSOR).min(MAX_REGRESSORS) / runs.sensors;
        if most == 0 && !self.own_lags {
            notes.push(
                "scan predicts each sensor from its own past alone, to suit the size of the training data".into(),
            );
            self.own_lags = true;
            self.order = self.order.min(OWN_LAGS);
        } else if !self.own_lags {
            notes.extend(shrink("scan's order", &mut self.order, most));
        }
        let examples = runs.windows(self.order + 1).count();
        if examples < LEAST_EXAMPLES {
            return Err(Error::Data(format!(
                "too few rows: scan needs {LEAST_EXAMPLES} with {} unbroken rows before them",
                self.order
            )));
        }
        // The longest window holds about a quarter of the rows, so that its scores are not all one.
        let blocks = ((examples + 2 * ScanTests::BLOCK) / (4 * ScanTests::BLOCK)).max(2);
        notes.extend(shrink("scan's longest window", &mut self.window, blocks * ScanTests::BLOCK));
        Ok(notes)
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let Predictor { mut arrays, residuals } = predictor::fit(self, runs)?;
        (job.progress)(0.5);
        let null::Null { scales, statistics: held_out } = null::learn(job, self, runs, &residuals)?;
        arrays.put("scales", &[columns(runs.sensors)], scales);
        arrays.put("rows", &[], vec![held_out.len() as f32]);
        let mut judged = held_out.into_iter();
        let rows = runs.lengths().flat_map(|length| 0..length);
        let padded = rows.map(|earlier| if earlier < self.order { None } else { judged.next() }.unwrap_or(f32::NAN));
        arrays.put(HELD_OUT, &[], padded.collect());
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let scales = arrays.get("scales", SCALES, &[columns(sensors)])?;
        let rows = arrays.get("rows", 1, &[])?[0];
        let offsets = Matrix::from_rows(&rings.gpu, sensors, arrays.get("offsets", sensors, &[sensors])?)?;
        let width = (self.order + 1) * sensors;
        let precision = match arrays.singles.contains_key(predictor::WINDOW) {
            true => Some(Matrix::from_rows(&rings.gpu, width, arrays.get(predictor::WINDOW, width + 1, &[width])?)?),
            false => None,
        };
        rings.allow(2 * width);
        Ok(Box::new(Loaded {
            precision,
            recent: rings.ring(2, sensors, self.order + 1)?,
            maps: Affine::load_apart::<2>(&rings.gpu, arrays, "predictor", width, columns(sensors))?,
            tests: self.tests(rings, scales, offsets, rows)?,
        }))
    }
}

struct Loaded {
    recent: Ring,
    /// From the lagged rows to their residuals, and from their mask to the error bound of each residual.
    maps: Vec<Affine>,
    /// That of a window, by which its missing values are estimated. Without it, they only get an error bound.
    precision: Option<Matrix>,
    tests: ScanTests,
}

impl Scoring for Loaded {
    fn record(&self, recording: &mut Recording, &Chunk { places, masked, .. }: &Chunk) -> Result<Outputs> {
        let predictor = &self.maps[0];
        let error_bounds = &self.maps[1];
        let precision = self.precision.as_ref();
        let whole = RowScan {
            recent: &self.recent,
            predictor: predictor.as_map(),
            error_bounds: error_bounds.as_map(),
            precision,
            tests: &self.tests,
        };
        if masked.rows() == 1
            && let Some(Findings { statistics, contributions }) = whole.record(recording, places, masked)?
        {
            return Ok(Outputs { statistics, contributions, unconverged: None });
        }

        self.recent.push(recording, places, masked)?;
        let lagged = self.recent.unfold(recording, places)?;
        let predicted = Matrix::in_parts(recording.gpu(), 2, masked.rows(), predictor.weight.columns())?;
        record_in_pairs(
            recording,
            &[
                predictor.product(&lagged.part(0)).into(&predicted.part(0)),
                error_bounds.product(&lagged.part(1)).into(&predicted.part(1)),
            ],
        )?;
        let windows = precision.map(|precision| ScanWindows { lagged: &lagged, precision, weights: &predictor.weight });
        self.tests.push(recording, places, &predicted, windows, self.warming())?;
        let Findings { statistics, contributions } = self.tests.record(recording, places)?;
        Ok(Outputs { statistics, contributions, unconverged: None })
    }

    fn warming(&self) -> usize {
        self.recent.window() - 1
    }

    fn heeds_mask(&self) -> bool {
        true
    }

    fn bridges_empty_rows(&self) -> bool {
        self.precision.is_some()
    }
}
