//! CPSO-KICA: independent components of denoised rows in a Gaussian kernel's feature space, inside an SVDD boundary.

mod boundary;
mod denoiser;

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::kpca::{FOLDS, SubspaceCharts, longest_window};
use super::{
    Chunk, Detector, HeldOut, Job, KernelComponents, Kpca, Outputs, Profile, Rings, Runs, Scoring, Statistic, evenly,
    shrink,
};
use crate::arrays::Arrays;
use crate::error::within;
use crate::gpu::{Gpu, Recording};
use crate::kernels::Function;
use crate::stats::ica;
use crate::stats::moments::Moments;
use crate::stats::pca::Pca;
use crate::stats::search::Search;
use crate::{Error, Result};
use boundary::Boundary;
use denoiser::Denoiser;

/// The most rows that the search, FastICA and SVDD see.
const SAMPLE: usize = 1024;

/// What the search for the kernel's width wants of the first independent component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Fitness {
    /// The least negentropy, as the paper's Equation 8 is printed.
    LeastNegentropy,
    /// The most, as its text says.
    MostNegentropy,
}

named!(Fitness, "fitness");

/// The settings of `kica`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Kica {
    /// The c of the kernel exp(-d² / c). Unless it is given, a search finds it.
    pub width: Option<f64>,
    /// The least and the greatest c that the search tries, for each sensor.
    pub widths: [f64; 2],
    /// The number of widths between those, evenly spaced in their logarithm. Each is fitted at most once.
    pub steps: usize,
    /// How it searches.
    pub search: Search,
    /// The points that it visits.
    pub evaluations: usize,
    /// What it looks for.
    pub fitness: Fitness,
    /// A component is kept if its eigenvalue is more than this share of their sum.
    pub share: f64,
    /// The most components.
    pub components: usize,
    /// The most rows in the Gram matrix.
    pub landmarks: usize,
    /// The levels of the wavelet transform. With none, the rows are not denoised.
    pub levels: u32,
    /// The wavelet details shrink by this many deviations of their noise.
    pub threshold: f64,
    /// The share of the training rows that may lie outside the SVDD boundary.
    pub outside: f64,
    /// The rows over which each statistic is averaged.
    pub average: usize,
}

impl Default for Kica {
    fn default() -> Self {
        let Kpca { share, landmarks, average, .. } = Kpca::default();
        Self {
            width: None,
            widths: [300.0, 10_000.0],
            steps: 48,
            search: Search::Cpso,
            evaluations: 200,
            fitness: Fitness::LeastNegentropy,
            share,
            components: ica::MAX_ROTATED,
            landmarks,
            levels: 2,
            threshold: 1.0,
            outside: 0.05,
            average,
        }
    }
}

/// The kernel whitening of some rows, and the unmixing of a sample of their scores.
struct Sources {
    components: KernelComponents,
    /// sample x components
    scores: DMatrix<f64>,
    /// components x sources
    unmixing: DMatrix<f64>,
}

impl Sources {
    fn of(gpu: &Gpu, whitening: &Kpca, sensors: usize, rows: &[f32]) -> Result<Self> {
        let components = KernelComponents::fit(gpu, whitening, sensors, rows)?;
        let scores = components.scores(gpu, &evenly(rows, sensors, SAMPLE))?;
        // The scores are uncorrelated already, so their principal axes are their own.
        let variances = DVector::from_column_slice(components.variances());
        let pca = Pca { loadings: DMatrix::identity(variances.len(), variances.len()), variances };
        Ok(Self { unmixing: ica::unmixing(&scores, &pca), components, scores })
    }

    /// J(y) = E[y³]² / 12 + kurt(y)² / 48 of the first source.
    fn negentropy(&self) -> f64 {
        let first = &self.scores * self.unmixing.column(0);
        let moment = |power| first.map(|y| y.powi(power)).mean();
        moment(3).powi(2) / 12.0 + (moment(4) - 3.0 * moment(2).powi(2)).powi(2) / 48.0
    }
}

impl Kica {
    /// Sets the width that suits the fitness best on denoised `rows`, and says which it is.
    fn find_width(&mut self, job: &mut Job, sensors: usize, rows: &[f32]) -> Result<String> {
        let sample = evenly(rows, sensors, SAMPLE);
        let [least, most] = self.widths;
        let last_step = (self.steps - 1) as f64;
        let width_at = |step: f64| sensors as f64 * least * (most / least).powf(step.round() / last_step);
        // The search minimises.
        let sign = if self.fitness == Fitness::LeastNegentropy { 1.0 } else { -1.0 };

        let mut fitness_of_width = HashMap::new();
        let mut last_refusal = String::new();
        let mut visits = 0.0;
        let trace = self.search.minimise(&[0.0..=last_step], self.evaluations, job.seed, |point| {
            visits += 1.0;
            (job.progress)(visits / self.evaluations as f64);
            let width = width_at(point[0]);
            if let Some(&fitness) = fitness_of_width.get(&width.to_bits()) {
                return Ok(fitness);
            }
            let fitness = match Sources::of(job.gpu, &self.whitening(Some(width)), sensors, &sample) {
                Ok(sources) => sign * sources.negentropy(),
                Err(Error::Numerical(cause)) => {
                    last_refusal = cause;
                    f64::INFINITY
                }
                Err(other) => return Err(other),
            };
            fitness_of_width.insert(width.to_bits(), fitness);
            Ok(fitness)
        })?;

        let Some(best) = trace.best() else {
            return Err(Error::Numerical(format!("no width in `kica.widths` serves: {last_refusal}")));
        };
        let width = width_at(best.point[0]);
        self.width = Some(width);
        Ok(format!(
            "{} chose kica's width {width:.0}, with a negentropy of {:.1e}, after trying {} widths",
            self.search,
            sign * best.value,
            fitness_of_width.len()
        ))
    }

    /// The settings of the kernel components that whiten the rows.
    fn whitening(&self, width: Option<f64>) -> Kpca {
        let Self { share, components, landmarks, .. } = *self;
        let theta = width.map(|width| Function::Gaussian.theta_for(width));
        Kpca { theta, share, components, landmarks, ..Kpca::default() }
    }
}

impl Detector for Kica {
    fn profile(&self) -> Profile {
        let statistics = ["I2", "Q", "D2"].map(Statistic::chart);
        Profile { held_out: HeldOut::Folds(FOLDS), saturates: true, ..Profile::of(statistics) }
    }

    fn check(&self) -> Result<()> {
        within("kica.width", self.width.unwrap_or(1.0), 1e-6..=1e12)?;
        within("kica.widths[0]", self.widths[0], 1e-3..=1e6)?;
        within("kica.widths[1]", self.widths[1], self.widths[0]..=1e6)?;
        within("kica.steps", self.steps, 2..=10_000)?;
        within("kica.evaluations", self.evaluations, 1..=self.search.most_evaluations())?;
        within("kica.share", self.share, 1e-6..=0.5)?;
        within("kica.components", self.components, 1..=ica::MAX_ROTATED)?;
        within("kica.landmarks", self.landmarks, 16..=4096)?;
        within("kica.levels", self.levels, 0..=8)?;
        within("kica.threshold", self.threshold, 0.0..=100.0)?;
        within("kica.outside", self.outside, 1e-3..=0.5)?;
        within("kica.average", self.average, 1..=1024)
    }

    fn plan(&mut self, job: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        let longest = longest_window(runs);
        let mut notes = Vec::new();
        notes.extend(shrink("kica's average", &mut self.average, longest));
        let mut levels = self.levels as usize;
        notes.extend(shrink("kica's wavelet levels", &mut levels, longest.ilog2() as usize));
        self.levels = levels as u32;

        let rows = Denoiser::rows_of(job.gpu, self.levels, &Denoiser::thresholds(runs, self.threshold), runs)?;
        if self.width.is_none() {
            notes.push(self.find_width(job, runs.sensors, &rows)?);
        }
        self.components = self.whitening(self.width).trial(job.gpu, runs.sensors, &rows)?.variances().len();
        Ok(notes)
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let thresholds = Denoiser::thresholds(runs, self.threshold);
        let rows = Denoiser::rows_of(job.gpu, self.levels, &thresholds, runs)?;
        let sources = Sources::of(job.gpu, &self.whitening(self.width), runs.sensors, &rows)?;
        let mut arrays = sources.components.arrays();
        arrays.put("thresholds", &[], thresholds);
        Boundary::store(job.gpu, &mut arrays, &sources.scores, &sources.unmixing, self.outside)?;
        let mut moments = Moments::of(runs.sensors, rows.chunks(runs.sensors));
        moments.covariance = runs.traits.regularised(moments.covariance);
        sources.components.store_blame(&mut arrays, moments)?;
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let denoiser = Denoiser::new(rings, self.levels, arrays.get("thresholds", sensors, &[])?)?;
        let charts =
            SubspaceCharts::load(rings, self.whitening(self.width).kernel_for(sensors), sensors, self.average, arrays)?;
        let boundary = Boundary::load(&rings.gpu, charts.subspace.components(), arrays)?;
        Ok(Box::new(KicaScoring { denoiser, charts, boundary }))
    }
}

/// A fitted KICA on the device.
struct KicaScoring {
    denoiser: Denoiser,
    charts: SubspaceCharts,
    boundary: Boundary,
}

impl Scoring for KicaScoring {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let rows = self.denoiser.apply(recording, chunk)?;
        let projection = self.charts.subspace.project(recording, &rows)?;
        let closeness = self.boundary.closeness(recording, &projection.projected)?;
        self.charts.record_projected(recording, chunk.places, &projection, Some(&closeness))
    }

    fn warming(&self) -> usize {
        self.denoiser.warming() + self.charts.earlier_rows()
    }
}
