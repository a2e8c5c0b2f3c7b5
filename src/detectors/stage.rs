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

/// Records the step from a chunk's rows to other rows.
pub(super) type Stage = Box<dyn Fn(&mut Recording, &Places, &Matrix) -> Result<Matrix> + Send>;

/// Each of `stages` on the output of the one before.
pub(super) fn chain(stages: Vec<Stage>) -> Stage {
    Box::new(move |recording, places, x| stages.iter().try_fold(x.clone(), |x, stage| stage(recording, places, &x)))
}

/// Each row beside the earlier ones of its `window`, newest first.
pub(super) fn unfolding(rings: &mut Rings, columns: usize, window: usize) -> Result<Stage> {
    let ring = rings.ring(1, columns, window)?;
    Ok(Box::new(move |recording, places, x| {
        ring.push(recording, places, x)?;
        Ok(ring.unfold(recording, places)?)
    }))
}

/// The mean of each row's `window`.
pub(super) fn averaging(rings: &mut Rings, columns: usize, window: usize) -> Result<Stage> {
    let ring = rings.ring(1, columns, window)?;
    Ok(Box::new(move |recording, places, x| {
        let means = x.zeros_like(recording.gpu())?;
        ring.push(recording, places, x)?;
        ring.means(recording, places, &means)?;
        Ok(means)
    }))
}

/// The [`Affine`] map that was stored under `name` in one part, and its number of outputs.
pub(super) fn mapping(
    gpu: &Gpu,
    arrays: &Arrays,
    name: &str,
    inputs: usize,
    activation: Activation,
) -> Result<(Stage, usize)> {
    let outputs = arrays.width(&format!("{name}.bias"))?;
    let map = Affine::load(gpu, arrays, name, [1, inputs, outputs])?;
    Ok((Box::new(move |recording, _, x| Ok(map.apply(recording, x, activation)?)), outputs))
}

/// The stage from `inputs` columns to the statistics that `store_statistics` stored, and their number.
pub(super) fn quadratic(gpu: &Gpu, arrays: &Arrays, inputs: usize, finish: Activation) -> Result<(Stage, usize)> {
    let (squares, projected) = mapping(gpu, arrays, "projection", inputs, Activation::Square)?;
    let (sums, count) = mapping(gpu, arrays, "sums", projected, finish)?;
    Ok((chain(vec![squares, sums]), count))
}

/// The columns of `left` and then those of `right`, wherever in a quad the first end.
pub(super) fn beside(recording: &mut Recording, left: &Matrix, right: &Matrix) -> Result<Matrix> {
    let (gpu, width) = (recording.gpu().clone(), left.columns() + right.columns());
    let both = Matrix::zeros(&gpu, left.rows(), width)?;
    for (part, first) in [(left, 0), (right, left.columns())] {
        let entries = (0..part.columns() * width).map(|index| f32::from(index % width == first + index / width));
        let placing = Matrix::from_rows(&gpu, width, &entries.collect::<Vec<_>>())?;
        let product = Matmul::new(part, &placing);
        if first == 0 { product } else { product.accumulate() }.record(recording, &both)?;
    }
    Ok(both)
}

/// A stage whose output stands in the place of statistics.
struct Alone(Stage);

impl Scoring for Alone {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let statistics = self.0(recording, chunk.places, chunk.rows)?;
        let contributions = Matrix::zeros(recording.gpu(), statistics.rows(), 1)?;
        Ok(Outputs { statistics, contributions, unconverged: None })
    }
}

impl Runs {
    /// Runs of rows that no sensor gave, and so have no rounding of their own.
    pub(super) fn derived(columns: usize, runs: Vec<Vec<f32>>) -> Self {
        Self { sensors: columns, runs, traits: Traits::new(vec![0.0; columns], usize::MAX, 0) }
    }

    /// What a stage makes of each run, from the first row on whose windows are full.
    pub(super) fn through(&self, gpu: &Gpu, load: impl FnOnce(&mut Rings) -> Result<Stage>) -> Result<Self> {
        let mut rings = Rings::new(gpu, self.sensors, 1);
        let stage = Alone(load(&mut rings)?);
        let mut scorer = Scorer::new(rings, self.sensors, vec![Box::new(stage)])?;
        let (reach, mut columns, mut runs) = (scorer.reach(), 0, Vec::new());
        for (run, rows) in self.runs.iter().zip(self.lengths()).filter(|&(_, rows)| rows > reach) {
            let mut output = scorer.statistics_of_run(run)?;
            columns = output.len() / rows;
            runs.push(output.split_off(reach * columns));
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

    /// The columns' means, and the diagonal matrix that then standardises them.
    pub(super) fn standardising(&self) -> (DVector<f64>, DMatrix<f64>) {
        let of = |column: usize| mean_and_deviation(self.windows(1).map(|row| f64::from(row[column])));
        let (means, deviations): (Vec<_>, Vec<_>) = (0..self.sensors).map(of).unzip();
        let scale = |deviation: f64| if deviation > LEAST_DEVIATION { deviation.recip() } else { 1.0 };
        (means.into(), DMatrix::from_diagonal(&DVector::from_vec(deviations).map(scale)))
    }

    /// The last `rows` of the longest run, or all that it has.
    pub(super) fn end(&self, rows: usize) -> Vec<f32> {
        let longest = self.runs.iter().max_by_key(|run| run.len()).map_or(&[][..], Vec::as_slice);
        longest[longest.len().saturating_sub(rows * self.sensors)..].to_vec()
    }
}
