//! Methods that are a chain of stages, each fitted on what the one before it makes of the training rows.

use nalgebra::{DMatrix, DVector};

use super::quadratic::Affine;
use super::{Chunk, Outputs, Rings, Runs, Scorer, Scoring, Traits};
use crate::arrays::Arrays;
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Activation, Matmul, Matrix, Places};
use crate::stats::moments::mean_and_deviation;
use crate::{Error, Result};

/// A column that varies less than this is rounding, and is not scaled up to look like a signal.
const LEAST_DEVIATION: f64 = 1e-4;

type Recorder = dyn Fn(&mut Recording, &Places, &Matrix) -> Result<Matrix> + Send;

/// A step on the device from a chunk's rows to as many other rows.
pub(super) struct Stage {
    /// The columns of the rows that it gives.
    pub outputs: usize,
    recorder: Box<Recorder>,
}

impl Stage {
    /// The stage whose dispatches `recorder` records, and which gives rows of `outputs` columns.
    pub fn new(
        outputs: usize,
        recorder: impl Fn(&mut Recording, &Places, &Matrix) -> Result<Matrix> + Send + 'static,
    ) -> Self {
        Self { outputs, recorder: Box::new(recorder) }
    }

    /// Each row beside the earlier ones of its `window`, newest first.
    pub fn unfolding(rings: &mut Rings, columns: usize, window: usize) -> Result<Self> {
        let ring = rings.ring(1, columns, window)?;
        Ok(Self::new(window * columns, move |recording, places, rows| {
            ring.push(recording, places, rows)?;
            Ok(ring.unfold(recording, places)?)
        }))
    }

    /// The mean of each row's `window`.
    pub fn averaging(rings: &mut Rings, columns: usize, window: usize) -> Result<Self> {
        let ring = rings.ring(1, columns, window)?;
        Ok(Self::new(columns, move |recording, places, rows| {
            let means = rows.zeros_like(recording.gpu())?;
            ring.push(recording, places, rows)?;
            ring.means(recording, places, &means)?;
            Ok(means)
        }))
    }

    /// The [`Affine`] map that was stored under `name` in one part, and then an `activation`.
    pub fn affine(gpu: &Gpu, arrays: &Arrays, name: &str, inputs: usize, activation: Activation) -> Result<Self> {
        let outputs = arrays.width(&format!("{name}.bias"))?;
        let map = Affine::load(gpu, arrays, name, inputs, outputs)?;
        Ok(Self::new(outputs, move |recording, _, rows| Ok(map.apply(recording, rows, activation)?)))
    }

    /// The statistics that [`store_statistics`](super::quadratic::store_statistics) stored, and then an `activation`.
    pub fn quadratic(gpu: &Gpu, arrays: &Arrays, inputs: usize, activation: Activation) -> Result<Self> {
        let squares = Self::affine(gpu, arrays, "projection", inputs, Activation::Square)?;
        let sums = Self::affine(gpu, arrays, "sums", squares.outputs, activation)?;
        Ok(squares.then(sums))
    }

    /// This stage, and `next` on its output.
    pub fn then(self, next: Self) -> Self {
        Self::new(next.outputs, move |recording, places, rows| {
            let between = self.record(recording, places, rows)?;
            next.record(recording, places, &between)
        })
    }

    /// This stage and `other` on the same rows, with their outputs side by side.
    pub fn beside(self, other: Self) -> Self {
        Self::new(self.outputs + other.outputs, move |recording, places, rows| {
            let left = self.record(recording, places, rows)?;
            let right = other.record(recording, places, rows)?;
            side_by_side(recording, &left, &right)
        })
    }

    /// Records it on a chunk's `rows`, and returns its output.
    pub fn record(&self, recording: &mut Recording, places: &Places, rows: &Matrix) -> Result<Matrix> {
        (self.recorder)(recording, places, rows)
    }
}

/// Scored alone, a stage gives its output in the place of statistics.
impl Scoring for Stage {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let statistics = Stage::record(self, recording, chunk.places, chunk.rows)?;
        let contributions = Matrix::zeros(recording.gpu(), statistics.rows(), 1)?;
        Ok(Outputs { statistics, contributions, unconverged: None })
    }
}

/// The columns of `left` and then those of `right`. A copy moves only whole quads, so each is multiplied by a matrix
/// of zeros and ones that puts it in its place.
pub(super) fn side_by_side(recording: &mut Recording, left: &Matrix, right: &Matrix) -> Result<Matrix> {
    let gpu = &recording.gpu().clone();
    let width = left.columns() + right.columns();
    let placing = |columns: usize, first: usize| {
        let mut entries = vec![0.0; columns * width];
        for column in 0..columns {
            entries[column * width + first + column] = 1.0;
        }
        Matrix::from_rows(gpu, width, &entries)
    };
    let both = Matrix::zeros(gpu, left.rows(), width)?;
    Matmul::new(left, &placing(left.columns(), 0)?).record(recording, &both)?;
    Matmul::new(right, &placing(right.columns(), left.columns())?).accumulate().record(recording, &both)?;
    Ok(both)
}

/// What gives each column of some rows a mean of 0 and a deviation of 1: (x - mean) scaling.
pub(super) struct Standardisation {
    pub mean: DVector<f64>,
    /// A diagonal matrix.
    pub scaling: DMatrix<f64>,
}

impl Standardisation {
    /// Stores it as an [`Affine`] map.
    pub fn store(self, arrays: &mut Arrays, name: &str) {
        Affine::store(arrays, name, &self.mean, &[self.scaling]);
    }
}

impl Runs {
    /// Runs of rows that no sensor gave, and so have no rounding of their own.
    pub(super) fn derived(columns: usize, runs: Vec<Vec<f32>>) -> Self {
        Self { sensors: columns, runs, traits: Traits::new(vec![0.0; columns], usize::MAX, 0) }
    }

    /// What the stage that `load` gives makes of each run, from the first row on whose windows are full.
    pub(super) fn through(&self, gpu: &Gpu, load: impl FnOnce(&mut Rings) -> Result<Stage>) -> Result<Self> {
        let mut rings = Rings::new(gpu, self.sensors, 1);
        let stage = load(&mut rings)?;
        let columns = stage.outputs;
        let mut scorer = Scorer::new(rings, self.sensors, vec![Box::new(stage)])?;
        let reach = scorer.reach();
        let mut runs = Vec::new();
        for (run, rows) in self.runs.iter().zip(self.lengths()) {
            if rows > reach {
                runs.push(scorer.statistics_of_run(run)?.split_off(reach * columns));
            }
        }
        if runs.is_empty() {
            return Err(Error::Data("no run is long enough to fill a window; give longer runs".to_owned()));
        }
        Ok(Self::derived(columns, runs))
    }

    /// Each row followed by the same row of `other`.
    pub(super) fn beside(&self, other: &Self) -> Self {
        let rows = self.windows(1).zip(other.windows(1)).flat_map(|(left, right)| [left, right]);
        Self::derived(self.sensors + other.sensors, vec![rows.flatten().copied().collect()])
    }

    /// What standardises the columns.
    pub(super) fn standardisation(&self) -> Standardisation {
        let mut mean = DVector::zeros(self.sensors);
        let mut scales = DVector::zeros(self.sensors);
        for column in 0..self.sensors {
            let (column_mean, deviation) = mean_and_deviation(self.windows(1).map(|row| f64::from(row[column])));
            mean[column] = column_mean;
            scales[column] = standardising_scale(deviation);
        }
        Standardisation { mean, scaling: DMatrix::from_diagonal(&scales) }
    }

    /// The rows in the longest run.
    pub(super) fn longest(&self) -> usize {
        self.lengths().max().unwrap_or(0)
    }

    /// The last `rows` of the longest run, or all that it has.
    pub(super) fn last_rows(&self, rows: usize) -> Vec<f32> {
        let longest = self.runs.iter().max_by_key(|run| run.len()).map_or(&[][..], Vec::as_slice);
        longest[longest.len().saturating_sub(rows * self.sensors)..].to_vec()
    }
}

/// The factor that gives a column of this `deviation` a deviation of 1, unless it hardly varies.
pub(super) fn standardising_scale(deviation: f64) -> f64 {
    if deviation > LEAST_DEVIATION { deviation.recip() } else { 1.0 }
}
