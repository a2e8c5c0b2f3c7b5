//! The three streams of features, side by side in one row: four process statistics (T², Q, I², Ie²), the four
//! singular values of their trailing window, and the sensors. Each is standardised over the training rows.

use nalgebra::{DMatrix, DVector};

use super::SmkDca;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::{Statistics, ica_factors, pca_factors, store_blame, store_statistics};
use crate::detectors::{Chunk, Outputs, Rings, Runs, Scorer, Scoring};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Activation, Matrix, Ring, SingularValues, copy};
use crate::stats::moments::mean_and_deviation;
use crate::stats::pca::Pca;

/// The number of process statistics, and so of singular values.
pub(super) const STATISTICS: usize = 4;
/// The columns before the sensors.
pub(super) const DERIVED: usize = 2 * STATISTICS;

/// The features on the device.
pub(super) struct Features {
    pub statistics: Statistics,
    pub recent: Ring,
    pub singular_scaling: Matrix,
}

impl Features {
    /// Learns the features. Returns each run's feature rows too, from its first full window on.
    pub fn fit(gpu: &Gpu, settings: &SmkDca, runs: &Runs) -> Result<(Arrays, Vec<Vec<f32>>)> {
        let moments = runs.lagged_moments(0);
        let pca = Pca::of(&moments.covariance);
        let factors =
            [pca_factors(&pca, settings.variance), ica_factors(runs.windows(1), &moments, &pca, settings.components)];
        let (mut arrays, features) = Self::standardise(gpu, settings, runs, &moments.mean, factors.as_flattened())?;
        store_blame(&mut arrays, runs.sensors, &moments.mean, &[pca.whitening()]);
        Ok((arrays, features))
    }

    /// Learns the scaling of the statistics with these `factors`, and of their singular values.
    pub fn standardise(
        gpu: &Gpu,
        settings: &SmkDca,
        runs: &Runs,
        mean: &DVector<f64>,
        factors: &[DMatrix<f64>],
    ) -> Result<(Arrays, Vec<Vec<f32>>)> {
        let mut arrays = Arrays::default();
        store_statistics(&mut arrays, mean, factors);
        arrays.put("singular.scaling", &[STATISTICS], [[1.0f32; STATISTICS], [0.0; STATISTICS]].concat());

        // Each stream's scaling needs a pass with the scaling of the stream before it in place.
        let width = DERIVED + runs.sensors;
        let [scale, shift] = scaling(&Self::of_runs(gpu, settings, &arrays, runs, 0)?, width, 0);
        let sums = arrays.rows::<f32>("sums.weight", &[1, STATISTICS])?.iter().zip(scale.iter().cycle());
        arrays.put("sums.weight", &[1, STATISTICS], sums.map(|(sum, scale)| sum * scale).collect());
        arrays.put("sums.bias", &[1, STATISTICS], shift.to_vec());
        // The Mahalanobis distance is I² + Ie², the last two statistics with their scaling undone.
        arrays.put("witness.weight", &[1, 2], vec![0.0, 0.0, 0.0, 0.0, 0.0, scale[2].recip(), 0.0, scale[3].recip()]);
        arrays.put("witness.bias", &[1, 2], vec![0.0, -shift[2] / scale[2] - shift[3] / scale[3]]);

        let mut features = Self::of_runs(gpu, settings, &arrays, runs, settings.window - 1)?;
        let [scale, shift] = scaling(&features, width, STATISTICS);
        for row in features.iter_mut().flat_map(|run| run.chunks_mut(width)) {
            (0..STATISTICS).for_each(|i| row[STATISTICS + i] = row[STATISTICS + i] * scale[i] + shift[i]);
        }
        arrays.put("singular.scaling", &[STATISTICS], [scale, shift].concat());
        Ok((arrays, features))
    }

    /// The feature rows of each run, without its first `skipped`.
    fn of_runs(gpu: &Gpu, settings: &SmkDca, arrays: &Arrays, runs: &Runs, skipped: usize) -> Result<Vec<Vec<f32>>> {
        let mut rings = Rings::new(gpu, runs.sensors, 1);
        let features = Self::load(&mut rings, settings, runs.sensors, arrays)?;
        let mut scorer = Scorer::new(rings, runs.sensors, vec![Box::new(features)])?;
        let of_run = |run: &Vec<f32>| {
            let mut rows = scorer.statistics_of_run(run)?;
            rows.drain(..rows.len().min(skipped * (DERIVED + runs.sensors)));
            Ok(rows)
        };
        runs.runs.iter().map(of_run).collect()
    }

    pub fn load(rings: &mut Rings, settings: &SmkDca, sensors: usize, arrays: &Arrays) -> Result<Self> {
        let singular_scaling = arrays.get("singular.scaling", 2, &[STATISTICS])?;
        Ok(Self {
            statistics: Statistics::load(&rings.gpu, arrays, sensors, 2 * sensors, STATISTICS)?,
            recent: rings.ring(1, STATISTICS, settings.window)?,
            singular_scaling: Matrix::from_rows(&rings.gpu, STATISTICS, singular_scaling)?,
        })
    }
}

impl Scoring for Features {
    /// Gives the feature rows in the place of statistics.
    fn record(&self, recording: &mut Recording, &Chunk { places, rows, .. }: &Chunk) -> Result<Outputs> {
        let features = Matrix::zeros(recording.gpu(), rows.rows(), DERIVED + rows.columns())?;
        let statistics = features.column_range(0, STATISTICS)?;
        self.statistics.record(recording, rows, Activation::Clamp, &statistics)?;
        self.recent.push(recording, places, &statistics)?;
        let unconverged = SingularValues { places, ring: &self.recent, affine: &self.singular_scaling }
            .record(recording, &features.column_range(STATISTICS, STATISTICS)?)?;
        copy(recording, rows, &features.column_range(DERIVED, rows.columns())?)?;
        Ok(Outputs {
            statistics: features,
            contributions: Matrix::zeros(recording.gpu(), rows.rows(), 1)?,
            unconverged: Some(unconverged),
        })
    }
}

/// The scale and shift that standardise four columns from `first`. One that hardly varies is only centred.
fn scaling(runs: &[Vec<f32>], width: usize, first: usize) -> [[f32; STATISTICS]; 2] {
    let mut scaling = [[0.0; STATISTICS]; 2];
    for i in 0..STATISTICS {
        let column = runs.iter().flat_map(|run| run.chunks(width)).map(|row| f64::from(row[first + i]));
        let (mean, deviation) = mean_and_deviation(column);
        let scale = if deviation > 1e-4 { deviation.recip() } else { 1.0 };
        (scaling[0][i], scaling[1][i]) = (scale as f32, (-mean * scale) as f32);
    }
    scaling
}
