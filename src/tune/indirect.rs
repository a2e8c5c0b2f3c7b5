//! The indirect criteria: kernel components are fitted on two thirds of the normal rows, and tried on the rest.

use nalgebra::{DMatrix, DVector};

use super::criterion::Criterion;
use super::sample::Sample;
use crate::detectors::{KernelComponents, Kpca};
use crate::eval::metrics::Metrics;
use crate::gpu::Recording;
use crate::kernels::{Gram, Matrix};
use crate::stats::kde::Kde;
use crate::stats::moments::{Moments, mean_and_deviation};
use crate::{Error, Result};

const FOLDS: usize = 3;
/// The indices of the statistics in a row of them, as `kpca` writes it.
const T2: usize = 0;
const SPE: usize = 1;
const COMBINED: usize = 2;
const STATISTICS: usize = 3;
/// The weight of each tie-breaker beside the one before it.
const RESOLUTION: f64 = 1e-3;
/// The steps of the power iteration.
const POWER_STEPS: usize = 20;

/// An indirect `criterion`, for the kernel of these `settings`.
pub(super) fn value(criterion: Criterion, sample: &Sample, settings: &Kpca) -> Result<f64> {
    match criterion {
        Criterion::Entropy => return entropy(sample, settings),
        Criterion::Prediction => return Fold::fit(sample, settings, FOLDS - 1)?.prediction(sample),
        Criterion::CrossValidation => {
            let errors = (0..FOLDS).map(|fold| Ok(Fold::fit(sample, settings, fold)?.score(sample)?.errors()));
            return Ok(errors.sum::<Result<f64>>()? / FOLDS as f64);
        }
        _ => {}
    }
    let fold = Fold::fit(sample, settings, FOLDS - 1)?;
    let scores = fold.score(sample)?;
    let margin = |statistic| scores.detection(statistic) - scores.false_alarms(statistic);
    Ok(match criterion {
        Criterion::MonitoringRate => {
            let components = fold.components.variances().len() as f64;
            let limit = scores.limits[SPE];
            1.0 + margin(COMBINED) + RESOLUTION * (components.recip() - RESOLUTION * limit / (1.0 + limit))
        }
        Criterion::Errors => scores.errors(),
        Criterion::Detection => margin(T2).midpoint(margin(SPE)),
        Criterion::Auc => 1.0 - scores.area()?,
        Criterion::FarAuc => scores.false_alarms(COMBINED) + 1.0 - scores.area()?,
        _ => scores.false_alarms(COMBINED),
    })
}

/// Kernel components, fitted on all normal rows but one fold's.
struct Fold<'a> {
    fitted: Vec<f32>,
    held_out: &'a [f32],
    components: KernelComponents,
}

impl<'a> Fold<'a> {
    fn fit(sample: &'a Sample, settings: &Kpca, fold: usize) -> Result<Self> {
        let normal_rows = sample.normal.len() / sample.sensors;
        let start_of = |fold: usize| fold * normal_rows / FOLDS * sample.sensors;
        let start = start_of(fold);
        let end = start_of(fold + 1);
        let fitted = [&sample.normal[..start], &sample.normal[end..]].concat();
        let components = KernelComponents::fit(sample.gpu, settings, sample.sensors, &fitted)?;
        Ok(Self { fitted, held_out: &sample.normal[start..end], components })
    }

    fn moments(&self, sample: &Sample) -> Moments {
        Moments::of(sample.sensors, self.fitted.chunks(sample.sensors))
    }

    /// The mean squared error of the held-out rows, rebuilt from their scores.
    fn prediction(&self, sample: &Sample) -> Result<f64> {
        let rebuilt = self.components.preimages(&self.components.scores(sample.gpu, self.held_out)?);
        let mean = self.moments(sample).mean;
        let centred =
            |row: usize, sensor: usize| f64::from(self.held_out[row * sample.sensors + sensor]) - mean[sensor];
        Ok((DMatrix::from_fn(rebuilt.nrows(), sample.sensors, centred) - &rebuilt).norm_squared()
            / rebuilt.len() as f64)
    }

    /// The limits come from the fitted rows, as in the survey, so a kernel that learns them by heart has false alarms.
    fn score(&self, sample: &Sample) -> Result<FoldScores> {
        let all_rows = [&self.fitted, self.held_out, &sample.faults.concat()].concat();
        let statistics = Kpca::statistics_of(sample.gpu, &self.components, self.moments(sample), &all_rows)?;
        let mut rows = statistics.chunks(STATISTICS).map(|row| [T2, SPE, COMBINED].map(|index| f64::from(row[index])));
        let mut next_rows = |values: &[f32]| rows.by_ref().take(values.len() / sample.sensors).collect::<Vec<_>>();
        let fitted = next_rows(&self.fitted);
        let normal = next_rows(self.held_out);
        let faults = sample.faults.iter().map(|fault| next_rows(fault)).collect();

        let config = sample.config;
        let limit = |statistic: usize| {
            let scores: Vec<f64> = fitted.iter().map(|row| row[statistic]).collect();
            let (_, deviation) = mean_and_deviation(scores.iter().copied());
            let width = config.bandwidth_factor * config.bandwidth.width(deviation, scores.len() as f64);
            Kde { scores: &scores, width: width.max(1e-12) }.limit(config.false_alarms)
        };
        Ok(FoldScores { limits: [T2, SPE, COMBINED].map(limit), normal, faults })
    }
}

/// The statistics of the held-out rows and of each fault's.
struct FoldScores {
    limits: [f64; STATISTICS],
    normal: Vec<[f64; STATISTICS]>,
    faults: Vec<Vec<[f64; STATISTICS]>>,
}

impl FoldScores {
    fn alarms(&self, rows: &[[f64; STATISTICS]], statistic: usize) -> f64 {
        rows.iter().filter(|row| row[statistic] > self.limits[statistic]).count() as f64
    }

    fn false_alarms(&self, statistic: usize) -> f64 {
        self.alarms(&self.normal, statistic) / self.normal.len() as f64
    }

    fn detection(&self, statistic: usize) -> f64 {
        let faulty = self.faults.concat();
        self.alarms(&faulty, statistic) / faulty.len() as f64
    }

    /// The share of all rows that are judged wrongly.
    fn errors(&self) -> f64 {
        let faulty = self.faults.concat();
        let missed = faulty.len() as f64 - self.alarms(&faulty, COMBINED);
        (self.alarms(&self.normal, COMBINED) + missed) / (self.normal.len() + faulty.len()) as f64
    }

    /// The mean of the areas under the faults' ROC curves.
    fn area(&self) -> Result<f64> {
        let area = |fault: &Vec<[f64; STATISTICS]>| {
            let scores: Vec<_> = self.normal.iter().chain(fault).map(|row| row[COMBINED]).collect();
            let faulty: Vec<_> = (0..scores.len()).map(|row| row >= self.normal.len()).collect();
            // The area does not depend on the alarms, so the labels stand in for them.
            let metrics = Metrics::new(&scores, &faulty, &faulty).map_err(|cause| Error::Data(cause.to_string()))?;
            Ok(metrics.roc_area.unwrap_or(f64::NAN))
        };
        Ok(self.faults.iter().map(area).sum::<Result<f64>>()? / self.faults.len() as f64)
    }
}

/// λ (1ᵀe)² of the uncentred Gram matrix's dominant eigenpair, over the sum of all such terms, which is 1ᵀK1.
fn entropy(sample: &Sample, settings: &Kpca) -> Result<f64> {
    let rows = Matrix::from_rows(sample.gpu, sample.sensors, &sample.normal)?;
    let vector = Matrix::zeros(sample.gpu, rows.rows(), 1)?;
    let mut recording = Recording::new(sample.gpu);
    let gram = Gram::new(settings.kernel_for(sample.sensors).as_similarity(), &rows, &rows);
    let image = gram.product(&mut recording, 0.0, &vector)?;
    let mut program = recording.finish(&[])?;
    let mut apply = |unit: &DVector<f64>| -> Result<DVector<f64>> {
        vector.write(&unit.iter().map(|&value| value as f32).collect::<Vec<_>>())?;
        program.run()?;
        Ok(DVector::from_vec(image.read()?).cast())
    };
    let mut unit = DVector::from_element(rows.rows(), 1.0);
    let total = apply(&unit)?.sum();
    for _ in 0..POWER_STEPS {
        unit = apply(&unit)?.normalize();
    }
    Ok(unit.dot(&apply(&unit)?) * unit.sum().powi(2) / total)
}
