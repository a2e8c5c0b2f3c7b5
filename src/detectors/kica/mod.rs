//! CPSO-KICA: independent components of denoised rows in a Gaussian kernel's feature space, inside an SVDD boundary.

mod boundary;
mod denoiser;

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::kpca::{Charts, FOLDS, longest_window};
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
    scores: DMatrix<f64>,
    unmixing: DMatrix<f64>,
}

impl Sources {
    fn of(gpu: &Gpu, whitening: &Kpca, sensors: usize, rows: &[f32]) -> Result<Self> {
        let components = KernelComponents::fit(gpu, whitening, sensors, rows)?;
        let scores = components.scores(gpu, &evenly(rows, sensors, SAMPLE))?;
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
        let (rows, [least, most], last) = (evenly(rows, sensors, SAMPLE), self.widths, (self.steps - 1) as f64);
        let width_at = |step: f64| sensors as f64 * least * (most / least).powf(step.round() / last);
        let sign = if self.fitness == Fitness::LeastNegentropy { 1.0 } else { -1.0 };
        let (mut known, mut refusal, mut visits) = (HashMap::new(), String::new(), 0.0);
        let trace = self.search.minimise(&[0.0..=last], self.evaluations, job.seed, |step| {
            visits += 1.0;
            (job.progress)(visits / self.evaluations as f64);
            let width = width_at(step[0]);
            if let Some(&value) = known.get(&width.to_bits()) {
                return Ok(value);
            }
            let value = match Sources::of(job.gpu, &self.whitening(Some(width)), sensors, &rows) {
                Ok(sources) => sign * sources.negentropy(),
                Err(Error::Numerical(cause)) => {
                    refusal = cause;
                    f64::INFINITY
                }
                Err(other) => return Err(other),
            };
            known.insert(width.to_bits(), value);
            Ok(value)
        })?;
        let best =
            trace.best().ok_or_else(|| Error::Numerical(format!("no width in `kica.widths` serves: {refusal}")))?;
        let (width, negentropy, search, tried) = (width_at(best.point[0]), sign * best.value, self.search, known.len());
        self.width = Some(width);
        Ok(format!(
            "{search} chose kica's width {width:.0}, with a negentropy of {negentropy:.1e}, after trying {tried} widths"
        ))
    }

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
        let (longest, mut levels) = (longest_window(runs), self.levels as usize);
        let notes = [
            shrink("kica's average", &mut self.average, longest),
            shrink("kica's wavelet levels", &mut levels, longest.ilog2() as usize),
        ];
        self.levels = levels as u32;
        let rows = Denoiser::rows_of(job.gpu, self.levels, &Denoiser::thresholds(runs, self.threshold), runs)?;
        let note = self.width.is_none().then(|| self.find_width(job, runs.sensors, &rows)).transpose()?;
        self.components = self.whitening(self.width).trial(job.gpu, runs.sensors, &rows)?.variances().len();
        Ok(notes.into_iter().chain([note]).flatten().collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let thresholds = Denoiser::thresholds(runs, self.threshold);
        let rows = Denoiser::rows_of(job.gpu, self.levels, &thresholds, runs)?;
        let sources = Sources::of(job.gpu, &self.whitening(self.width), runs.sensors, &rows)?;
        let mut arrays = sources.components.arrays();
        arrays.put("thresholds", &[], thresholds);
        Boundary::store(job.gpu, &mut arrays, [&sources.scores, &sources.unmixing], self.outside)?;
        let mut moments = Moments::of(runs.sensors, rows.chunks(runs.sensors));
        moments.covariance = runs.traits.regularised(moments.covariance);
        sources.components.store_blame(&mut arrays, moments)?;
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        let denoiser = Denoiser::new(rings, self.levels, arrays.get("thresholds", sensors, &[])?)?;
        let charts =
            Charts::load(rings, self.whitening(self.width).kernel_for(sensors), sensors, self.average, arrays)?;
        let boundary = Boundary::load(&rings.gpu, charts.subspace.components(), arrays)?;
        Ok(Box::new(Stages { denoiser, charts, boundary }))
    }
}

struct Stages {
    denoiser: Denoiser,
    charts: Charts,
    boundary: Boundary,
}

impl Scoring for Stages {
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs> {
        let rows = self.denoiser.apply(recording, chunk)?;
        let projection = self.charts.subspace.project(recording, &rows)?;
        let closeness = self.boundary.closeness(recording, &projection.projected)?;
        self.charts.record(recording, chunk.places, &projection, Some(&closeness))
    }

    fn warming(&self) -> usize {
        self.denoiser.warming() + self.charts.warming()
    }
}
