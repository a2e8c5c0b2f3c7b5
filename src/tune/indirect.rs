//! The indirect criteria: kernel components are fitted on two thirds of the normal rows, and tried on the rest.

use nalgebra::{DMatrix, DVector};

use super::{Criterion, Data};
use crate::detectors::{KernelComponents, Kpca};
use crate::eval::metrics::Metrics;
use crate::gpu::Recording;
use crate::kernels::{Gram, Matrix};
use crate::stats::kde::Kde;
use crate::stats::moments::{Moments, mean_and_deviation};
use crate::{Error, Result};

const FOLDS: usize = 3;
/// The places of the statistics in a row of them.
const T2: usize = 0;
const SPE: usize = 1;
const COMBINED: usize = 2;
/// The weight of each tie-breaker beside the one before it.
const RESOLUTION: f64 = 1e-3;
/// The steps of the power iteration.
const POWERS: usize = 20;

pub(super) fn value(criterion: Criterion, data: &Data, settings: &Kpca) -> Result<f64> {
    match criterion {
        Criterion::Entropy => return entropy(data, settings),
        Criterion::Prediction => return Fold::fit(data, settings, FOLDS - 1)?.prediction(data),
        Criterion::CrossValidation => {
            let errors = (0..FOLDS).map(|fold| Ok(Fold::fit(data, settings, fold)?.tried(data)?.errors()));
            return Ok(errors.sum::<Result<f64>>()? / FOLDS as f64);
        }
        _ => {}
    }
    let fold = Fold::fit(data, settings, FOLDS - 1)?;
    let trial = fold.tried(data)?;
    let margin = |statistic| trial.detection(statistic) - trial.false_alarms(statistic);
    Ok(match criterion {
        Criterion::MonitoringRate => {
            let (components, limit) = (fold.components.variances().len() as f64, trial.limits[SPE]);
            1.0 + margin(COMBINED) + RESOLUTION * (components.recip() - RESOLUTION * limit / (1.0 + limit))
        }
        Criterion::Errors => trial.errors(),
        Criterion::Detection => margin(T2).midpoint(margin(SPE)),
        Criterion::Auc => 1.0 - trial.area()?,
        Criterion::FarAuc => trial.false_alarms(COMBINED) + 1.0 - trial.area()?,
        _ => trial.false_alarms(COMBINED),
    })
}

struct Fold<'a> {
    fitted: Vec<f32>,
    held_out: &'a [f32],
    components: KernelComponents,
}

impl<'a> Fold<'a> {
    fn fit(data: &'a Data, settings: &Kpca, fold: usize) -> Result<Self> {
        let [start, end] =
            [fold, fold + 1].map(|edge| edge * (data.normal.len() / data.sensors) / FOLDS * data.sensors);
        let fitted = [&data.normal[..start], &data.normal[end..]].concat();
        let components = KernelComponents::fit(data.gpu, settings, data.sensors, &fitted)?;
        Ok(Self { fitted, held_out: &data.normal[start..end], components })
    }

    fn moments(&self, data: &Data) -> Moments {
        Moments::of(data.sensors, self.fitted.chunks(data.sensors))
    }

    fn prediction(&self, data: &Data) -> Result<f64> {
        let (rebuilt, mean) =
            (self.components.preimages(&self.components.scores(data.gpu, self.held_out)?), self.moments(data).mean);
        let centred = |i: usize, j: usize| f64::from(self.held_out[i * data.sensors + j]) - mean[j];
        Ok((DMatrix::from_fn(rebuilt.nrows(), data.sensors, centred) - &rebuilt).norm_squared() / rebuilt.len() as f64)
    }

    /// The limits come from the fitted rows, as in the survey, so a kernel that learns them by heart has false alarms.
    fn tried(&self, data: &Data) -> Result<Trial> {
        let sets: Vec<&[f32]> =
            [&self.fitted[..], self.held_out].into_iter().chain(data.faults.iter().map(Vec::as_slice)).collect();
        let statistics = Kpca::statistics_of(data.gpu, &self.components, self.moments(data), &sets.concat())?;
        let mut rows = statistics.chunks(3).map(|row| [T2, SPE, COMBINED].map(|index| f64::from(row[index])));
        let mut sets = sets.iter().map(|set| rows.by_ref().take(set.len() / data.sensors).collect::<Vec<_>>());
        let (fitted, normal) = (sets.next().unwrap_or_default(), sets.next().unwrap_or_default());
        let limit = |statistic: usize| {
            let (scores, config): (Vec<_>, _) = (fitted.iter().map(|row| row[statistic]).collect(), data.config);
            let width = config.bandwidth.width(mean_and_deviation(scores.iter().copied()).1, scores.len() as f64);
            Kde { scores: &scores, width: (config.bandwidth_factor * width).max(1e-12) }.limit(config.false_alarms)
        };
        Ok(Trial { limits: [T2, SPE, COMBINED].map(limit), normal, faults: sets.collect() })
    }
}

/// The statistics of the held-out rows and of each fault's.
struct Trial {
    limits: [f64; 3],
    normal: Vec<[f64; 3]>,
    faults: Vec<Vec<[f64; 3]>>,
}

impl Trial {
    fn alarms(&self, rows: &[[f64; 3]], statistic: usize) -> f64 {
        rows.iter().filter(|row| row[statistic] > self.limits[statistic]).count() as f64
    }

    fn false_alarms(&self, statistic: usize) -> f64 {
        self.alarms(&self.normal, statistic) / self.normal.len() as f64
    }

    fn detection(&self, statistic: usize) -> f64 {
        let faulty = self.faults.concat();
        self.alarms(&faulty, statistic) / faulty.len() as f64
    }

    fn errors(&self) -> f64 {
        let faulty = self.faults.concat();
        let missed = faulty.len() as f64 - self.alarms(&faulty, COMBINED);
        (self.alarms(&self.normal, COMBINED) + missed) / (self.normal.len() + faulty.len()) as f64
    }

    /// The mean of the areas under the faults' ROC curves.
    fn area(&self) -> Result<f64> {
        let area = |fault: &Vec<[f64; 3]>| {
            let scores: Vec<_> = self.normal.iter().chain(fault).map(|row| row[COMBINED]).collect();
            let faulty: Vec<_> = (0..scores.len()).map(|row| row >= self.normal.len()).collect();
            let metrics = Metrics::new(&scores, &faulty, &faulty).map_err(|cause| Error::Data(cause.to_string()))?;
            Ok(metrics.roc_area.unwrap_or(f64::NAN))
        };
        Ok(self.faults.iter().map(area).sum::<Result<f64>>()? / self.faults.len() as f64)
    }
}

/// λ (1ᵀe)² of the uncentred Gram matrix's dominant eigenpair, over the sum of all such terms, which is 1ᵀK1.
fn entropy(data: &Data, settings: &Kpca) -> Result<f64> {
    let rows = Matrix::from_rows(data.gpu, data.sensors, &data.normal)?;
    let (vector, mut recording) = (Matrix::zeros(data.gpu, rows.rows(), 1)?, Recording::new(data.gpu));
    let gram = Gram::new(settings.kernel_for(data.sensors).as_similarity(), &rows, &rows);
    let image = gram.product(&mut recording, 0.0, &vector)?;
    let mut program = recording.finish(&[])?;
    let mut apply = |unit: &DVector<f64>| -> Result<DVector<f64>> {
        vector.write(&unit.iter().map(|&value| value as f32).collect::<Vec<_>>())?;
        program.run()?;
        Ok(DVector::from_vec(image.read()?).cast())
    };
    let mut unit = DVector::from_element(rows.rows(), 1.0);
    let total = apply(&unit)?.sum();
    for _ in 0..POWERS {
        unit = apply(&unit)?.normalize();
    }
    Ok(unit.dot(&apply(&unit)?) * unit.sum().powi(2) / total)
}
