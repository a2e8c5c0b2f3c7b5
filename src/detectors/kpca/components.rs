//! Kernel principal components: exact on the landmarks, and Nyström's approximation beyond them.

use nalgebra::{DMatrix, DVector};

use super::subspace::{SPE, Subspace};
use super::{Centring, Kpca, eigen, evenly};
use crate::arrays::Arrays;
use crate::detectors::Detector;
use crate::detectors::conversion::{by_rows, download, singles};
use crate::detectors::quadratic::store_blame;
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Kernel, Matrix, ThirdStatistic};
use crate::stats::moments::{Moments, chi_squared, mean_and_deviation};
use crate::stats::pca::Pca;
use crate::{Error, Result};

/// The rows that are projected at a time.
const CHUNK: usize = 1024;
/// The 99% point of the standard normal distribution.
const NORMAL_99: f64 = 2.326;
/// Below this many degrees of freedom, Wilson and Hilferty's approximation of χ² fails.
const LEAST_FREEDOM: f64 = 2.0 / 9.0;

/// The kernel principal components of some rows, without a monitor around them.
///
/// The eigenvectors of the landmarks' centred Gram matrix span a subspace of the feature space. The components are the
/// principal axes of all rows within it, so time and memory are linear in the rows beyond the landmarks.
#[derive(Clone, Debug)]
pub struct KernelComponents {
    centring: Centring,
    sensors: usize,
    landmarks: Vec<f32>,
    /// landmarks x components: each axis as a sum of the landmarks' images.
    axes: DMatrix<f64>,
    variances: DVector<f64>,
    /// sensors x components: the mean product of each sensor and each score.
    covariances: DMatrix<f64>,
    /// The mean and the deviation of the rows' SPE.
    spe_mean: f64,
    spe_deviation: f64,
    negative_share: f64,
}

impl KernelComponents {
    /// The components of finite `rows` of `sensors` values each, which are taken as they are, without scaling.
    pub fn fit(gpu: &Gpu, settings: &Kpca, sensors: usize, rows: &[f32]) -> Result<Self> {
        settings.check()?;
        if sensors == 0 || rows.len() < 3 * sensors {
            return Err(Error::Data("kernel components need at least three rows".to_owned()));
        }
        require_rows(sensors, rows)?;
        let landmarks = evenly(rows, sensors, settings.landmarks);
        let on_device = Matrix::from_rows(gpu, sensors, &landmarks)?;
        let centring = Centring::of(gpu, settings.kernel_for(sensors), &on_device, 1.0)?;
        let eigen = eigen::leading(gpu, &centring, &on_device, settings.share, settings.components)?;
        let axes = eigen.vectors * DMatrix::from_diagonal(&eigen.values.map(|value| value.sqrt().recip()));
        let of_landmarks = Self {
            centring,
            sensors,
            landmarks,
            covariances: DMatrix::zeros(sensors, axes.ncols()),
            axes,
            variances: eigen.values,
            spe_mean: 0.0,
            spe_deviation: 0.0,
            negative_share: eigen.negative_share,
        };
        of_landmarks.refined(gpu, rows)
    }

    /// Turns the axes within their span to suit all `rows`, and finds the moments of those.
    fn refined(mut self, gpu: &Gpu, rows: &[f32]) -> Result<Self> {
        let components = self.axes.ncols();
        let row_weight = 1.0 / (rows.len() / self.sensors) as f64;
        let mut score_products = DMatrix::zeros(components, components);
        let mut covariances = DMatrix::zeros(self.sensors, components);
        let mut spe = Vec::new();
        self.project(gpu, rows, |chunk, scores, statistics| {
            let values = DMatrix::from_iterator(self.sensors, scores.nrows(), chunk.iter().copied().map(f64::from));
            score_products.gemm(row_weight, &scores.transpose(), &scores, 1.0);
            covariances.gemm(row_weight, &values, &scores, 1.0);
            spe.extend(statistics.column(SPE).iter());
        })?;
        let pca = Pca::of(&(score_products / self.centring.variance));
        self.axes = &self.axes * &pca.loadings;
        self.covariances = covariances * &pca.loadings;
        self.variances = pca.variances * self.centring.variance;
        (self.spe_mean, self.spe_deviation) = mean_and_deviation(spe.into_iter());
        Ok(self)
    }

    /// Hands each chunk of `rows` to `each`, with its scores and its statistics.
    fn project(&self, gpu: &Gpu, rows: &[f32], mut each: impl FnMut(&[f32], DMatrix<f64>, DMatrix<f64>)) -> Result<()> {
        let subspace = Subspace::load(gpu, self.centring.kernel, self.sensors, &self.arrays())?;
        let input = Matrix::zeros(gpu, (rows.len() / self.sensors).clamp(1, CHUNK), self.sensors)?;
        let mut recording = Recording::new(gpu);
        let projection = subspace.project(&mut recording, &input)?;
        let statistics = subspace.statistics(&mut recording, &projection, None, ThirdStatistic::default())?;
        let mut program = recording.finish(&[])?;
        for chunk in rows.chunks(CHUNK * self.sensors) {
            input.write(chunk)?;
            program.run()?;
            let count = chunk.len() / self.sensors;
            each(chunk, download(&projection.projected, count)?.remove_column(0), download(&statistics, count)?);
        }
        Ok(())
    }

    /// The variance of each component, largest first. With every row a landmark, these are the centred Gram matrix's
    /// eigenvalues over the number of rows.
    pub fn variances(&self) -> &[f64] {
        self.variances.as_slice()
    }

    /// The negative eigenvalues that were met and left out, as a share of the positive ones.
    pub fn negative_share(&self) -> f64 {
        self.negative_share
    }

    /// The share of the rows' variance in the feature space that the components leave out.
    pub fn unexplained(&self) -> f64 {
        self.spe_mean
    }

    /// A row of scores for each of `rows`.
    pub fn scores(&self, gpu: &Gpu, rows: &[f32]) -> Result<DMatrix<f64>> {
        require_rows(self.sensors, rows)?;
        let mut all = DMatrix::zeros(rows.len() / self.sensors, self.axes.ncols());
        let mut first = 0;
        self.project(gpu, rows, |_, scores, _| {
            all.rows_mut(first, scores.nrows()).copy_from(&scores);
            first += scores.nrows();
        })?;
        Ok(all)
    }

    /// The rows, less their mean, that least squares gives back for these `scores`.
    pub(crate) fn preimages(&self, scores: &DMatrix<f64>) -> DMatrix<f64> {
        scores * DMatrix::from_diagonal(&self.variances.map(f64::recip)) * self.covariances.transpose()
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.centring.kernel
    }

    /// The limit of T² at 99%, were it a χ² number.
    pub(crate) fn nominal_t2_limit(&self) -> f64 {
        let components = self.variances.len() as f64;
        nominal_limit(components, (2.0 * components).sqrt())
    }

    /// The limit of SPE at 99%, were it a scaled χ² number.
    pub(crate) fn nominal_spe_limit(&self) -> f64 {
        nominal_limit(self.spe_mean, self.spe_deviation)
    }

    /// What [`Subspace::load`] takes.
    pub(crate) fn arrays(&self) -> Arrays {
        let Centring { means, diagonal, grand_mean, variance, .. } = &self.centring;
        let nearness = means.iter().zip(diagonal).map(|(mean, own)| mean - own / 2.0);
        // One more axis, before the others, gives a row's mean kernel value. It has no part in T².
        let axes = self.axes.clone().insert_column(0, 1.0 / means.len() as f64);
        let scales = self.variances.iter().map(|variance| variance.sqrt().recip());

        let mut arrays = Arrays::default();
        arrays.put("landmarks", &[self.sensors], self.landmarks.clone());
        arrays.put("means", &[], singles(means.iter().copied()));
        arrays.put("nearness", &[], singles(nearness));
        arrays.put("axes", &[axes.ncols()], by_rows(&axes));
        arrays.put("scales", &[], singles(std::iter::once(0.0).chain(scales)));
        arrays.put("level", &[], singles([*grand_mean, *variance]));
        arrays
    }

    /// Stores the blame for T², as if the scores were their least squares fit to the rows, which have these `moments`.
    pub(crate) fn store_blame(&self, arrays: &mut Arrays, moments: Moments) -> Result<()> {
        let ridge = DMatrix::from_diagonal_element(self.sensors, self.sensors, 1e-6);
        let factor = (moments.covariance + ridge).cholesky();
        let factor = factor.ok_or_else(|| Error::Numerical("the sensors' covariance has no inverse".to_owned()))?;
        let whitening = DMatrix::from_diagonal(&self.variances.map(|variance| variance.sqrt().recip()));
        store_blame(arrays, self.sensors, &moments.mean, &[factor.solve(&self.covariances) * whitening]);
        Ok(())
    }
}

/// The 99% point of the scaled χ² distribution that has this `mean` and `deviation`.
fn nominal_limit(mean: f64, deviation: f64) -> f64 {
    let freedom = (2.0 * (mean / deviation.max(1e-12)).powi(2)).max(LEAST_FREEDOM);
    (mean * chi_squared(freedom, NORMAL_99) / freedom).max(1e-5)
}

fn require_rows(sensors: usize, rows: &[f32]) -> Result<()> {
    if rows.len().is_multiple_of(sensors) && rows.iter().all(|value| value.abs() <= 1e9) {
        return Ok(());
    }
    Err(Error::Data(format!("kernel components take whole rows of {sensors} values, each within ±1e9")))
}
