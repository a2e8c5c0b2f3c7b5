//! The three streams of features, side by side in one row: four process statistics (T², Q, I², Ie²), the four
//! singular values of their trailing window, and the sensors. Each is standardised over the training rows.

use nalgebra::{DMatrix, DVector};

use super::SmkDca;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::{QuadraticStatistics, ica_factors, pca_factors, store_blame, store_statistics};
use crate::detectors::stage::standardising_scale;
use crate::detectors::{Chunk, Outputs, Rings, Runs, Scorer, Scoring};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Activation, Matrix, Ring, SingularValues, copy};
use crate::stats::moments::mean_and_deviation;
use crate::stats::pca::Pca;

/// The number of process statistics, and so of singular values.
pub(super) const STATISTICS: usize = 4;
/// The columns before the sensors.
pub(super) const DERIVED: usize = 2 * STATISTICS;
/// The columns of I² and Ie² among the statistics.
const I2: usize = 2;
const IE2: usize = 3;

/// The array of the map from the statistics to the gate, under the name that model files give it.
pub(super) const GATE: &str = "witness";
/// The method's outputs are the index and then its gate.
pub(super) const OUTPUTS: usize = 2;
const GATE_COLUMN: usize = 1;

/// The features on the device.
pub(super) struct Features {
    pub statistics: QuadraticStatistics,
    /// The statistics of each stream's window.
    pub recent: Ring,
    /// 2 x 4: the scale and the shift of the singular values.
    pub singular_scaling: Matrix,
}

/// What a fit learns of the features.
pub(super) struct FittedFeatures {
    pub arrays: Arrays,
    /// Each run's feature rows, from its first full window on.
    pub of_runs: Vec<Vec<f32>>,
}

/// x scale + shift, for each of the four columns of a stream.
struct Scaling {
    scale: [f32; STATISTICS],
    shift: [f32; STATISTICS],
}

impl Scaling {
    const NONE: Self = Self { scale: [1.0; STATISTICS], shift: [0.0; STATISTICS] };

    /// What standardises four columns from `first` of feature rows of `width`. One that hardly varies is only centred.
    fn standardising(runs: &[Vec<f32>], width: usize, first: usize) -> Self {
        let mut scaling = Self::NONE;
        for column in 0..STATISTICS {
            let values = runs.iter().flat_map(|run| run.chunks(width)).map(|row| f64::from(row[first + column]));
            let (mean, deviation) = mean_and_deviation(values);
            let scale = standardising_scale(deviation);
            scaling.scale[column] = scale as f32;
            scaling.shift[column] = (-mean * scale) as f32;
        }
        scaling
    }

    fn apply(&self, values: &mut [f32]) {
        for (column, value) in values.iter_mut().enumerate() {
            *value = *value * self.scale[column] + self.shift[column];
        }
    }

    /// Stores it as that of the singular values.
    fn store_for_singular_values(&self, arrays: &mut Arrays) {
        arrays.put("singular.scaling", &[STATISTICS], [self.scale, self.shift].concat());
    }

    /// Makes it part of the sums that give the statistics.
    fn fold_into_statistics(&self, arrays: &mut Arrays) -> Result<()> {
        let sums = arrays.rows::<f32>("sums.weight", &[1, STATISTICS])?;
        let scaled = sums.iter().zip(self.scale.iter().cycle()).map(|(sum, scale)| sum * scale).collect();
        arrays.put("sums.weight", &[1, STATISTICS], scaled);
        arrays.put("sums.bias", &[1, STATISTICS], self.shift.to_vec());
        Ok(())
    }

    /// Stores the map to the gate, the Mahalanobis distance I² + Ie², from statistics that have this scaling.
    fn store_gate(&self, arrays: &mut Arrays) {
        let mut weight = [[0.0; OUTPUTS]; STATISTICS];
        weight[I2][GATE_COLUMN] = self.scale[I2].recip();
        weight[IE2][GATE_COLUMN] = self.scale[IE2].recip();
        let mut bias = vec![0.0; OUTPUTS];
        bias[GATE_COLUMN] = -self.shift[I2] / self.scale[I2] - self.shift[IE2] / self.scale[IE2];
        arrays.put(&format!("{GATE}.weight"), &[1, OUTPUTS], weight.concat());
        arrays.put(&format!("{GATE}.bias"), &[1, OUTPUTS], bias);
    }
}

impl Features {
    /// Learns the statistics, the scaling of all features, and the blame.
    pub fn fit(gpu: &Gpu, settings: &SmkDca, runs: &Runs) -> Result<FittedFeatures> {
        let moments = runs.lagged_moments(0);
        let pca = Pca::of(&moments.covariance);
        let of_pca = pca_factors(&pca, settings.variance);
        let of_ica = ica_factors(runs.windows(1), &moments, &pca, settings.components);
        let factors = [of_pca.leading, of_pca.residual, of_ica.leading, of_ica.residual];
        let mut fitted = Self::standardise(gpu, settings, runs, &moments.mean, &factors)?;
        store_blame(&mut fitted.arrays, runs.sensors, &moments.mean, &[pca.whitening()]);
        Ok(fitted)
    }

    /// Learns the scaling of the statistics with these `factors`, and of their singular values. Each stream's scaling
    /// needs a pass with the scaling of the stream before it in place.
    pub fn standardise(
        gpu: &Gpu,
        settings: &SmkDca,
        runs: &Runs,
        mean: &DVector<f64>,
        factors: &[DMatrix<f64>],
    ) -> Result<FittedFeatures> {
        let width = DERIVED + runs.sensors;
        let mut arrays = Arrays::default();
        store_statistics(&mut arrays, mean, factors);
        Scaling::NONE.store_for_singular_values(&mut arrays);

        let of_statistics = Scaling::standardising(&Self::of_runs(gpu, settings, &arrays, runs, 0)?, width, 0);
        of_statistics.fold_into_statistics(&mut arrays)?;
        of_statistics.store_gate(&mut arrays);

        let mut of_runs = Self::of_runs(gpu, settings, &arrays, runs, settings.window - 1)?;
        let of_singular_values = Scaling::standardising(&of_runs, width, STATISTICS);
        of_singular_values.store_for_singular_values(&mut arrays);
        for row in of_runs.iter_mut().flat_map(|run| run.chunks_mut(width)) {
            of_singular_values.apply(&mut row[STATISTICS..DERIVED]);
        }
        Ok(FittedFeatures { arrays, of_runs })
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
            statistics: QuadraticStatistics::load(&rings.gpu, arrays, sensors, 2 * sensors, STATISTICS)?,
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
