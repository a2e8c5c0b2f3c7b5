//! Kernel components on the device, and what `kpca` and `kica` both do with them.

use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::Affine;
use crate::detectors::{Outputs, Rings};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{
    Activation, Gram, Kernel, Matmul, Matrix, NearestLandmark, Places, Ring, SubspaceStatistics, ThirdStatistic,
    Transposed,
};

/// The statistics' columns, and the parts of their contributions.
const T2: usize = 0;
pub(super) const SPE: usize = 1;
const THIRD: usize = 2;
const STATISTICS: usize = 3;

/// Stores what the third statistic is made of, for [`SubspaceCharts::load`].
pub(crate) fn store_third(arrays: &mut Arrays, third: ThirdStatistic) {
    arrays.put("third", &[], vec![third.of_t2, third.of_spe, third.of_extra, third.constant]);
}

fn load_third(arrays: &Arrays) -> Result<ThirdStatistic> {
    let stored = arrays.get::<f32>("third", 4, &[])?;
    Ok(ThirdStatistic { of_t2: stored[0], of_spe: stored[1], of_extra: stored[2], constant: stored[3] })
}

/// What [`KernelComponents::arrays`](super::KernelComponents::arrays) stored, on the device.
pub(crate) struct Subspace {
    kernel: Kernel,
    landmarks: Matrix,
    transposed: Transposed,
    /// The mean of each row of the landmarks' Gram matrix.
    means: Matrix,
    /// What makes a centred kernel value largest at the nearest landmark.
    nearness: Matrix,
    axes: Matrix,
    /// The inverse of each score's deviation.
    scales: Matrix,
    grand_mean: f32,
    variance: f32,
}

/// Some rows, seen from a [`Subspace`].
pub(crate) struct Projection {
    rows: Matrix,
    gram: Matrix,
    /// For each row, its mean centred kernel value and then its scores.
    pub projected: Matrix,
}

impl Subspace {
    pub fn load(gpu: &Gpu, kernel: Kernel, sensors: usize, arrays: &Arrays) -> Result<Self> {
        let means = arrays.rows::<f32>("means", &[])?;
        let scales = arrays.rows::<f32>("scales", &[])?;
        let level = arrays.get::<f32>("level", 2, &[])?;
        let count = means.len();
        let columns = scales.len();
        let landmarks = Matrix::from_rows(gpu, sensors, arrays.get("landmarks", count, &[sensors])?)?;
        let mut recording = Recording::new(gpu);
        let transposed = Transposed::record(&mut recording, &landmarks)?;
        recording.run()?;
        Ok(Self {
            kernel: super::Centring::form(kernel),
            landmarks,
            transposed,
            means: Matrix::from_rows(gpu, count, means)?,
            nearness: Matrix::from_rows(gpu, count, arrays.get("nearness", count, &[])?)?,
            axes: Matrix::from_rows(gpu, columns, arrays.get("axes", count, &[columns])?)?,
            scales: Matrix::from_rows(gpu, columns, scales)?,
            grand_mean: level[0],
            variance: level[1],
        })
    }

    pub fn components(&self) -> usize {
        self.axes.columns() - 1
    }

    /// Records the scores of `rows`. Each axis's weights add up to zero, so the rows of the Gram matrix need no
    /// centring.
    pub fn project(&self, recording: &mut Recording, rows: &Matrix) -> Result<Projection> {
        let gram = Matrix::zeros(recording.gpu(), rows.rows(), self.landmarks.rows())?;
        let projected = Matrix::zeros(recording.gpu(), rows.rows(), self.axes.columns())?;
        let with_landmarks = Gram::new(self.kernel, rows, &self.landmarks).with_transposed(&self.transposed);
        with_landmarks.record_less(recording, None, Some(&self.means), &gram)?;
        Matmul::new(&gram, &self.axes).record(recording, &projected)?;
        Ok(Projection { rows: rows.clone(), gram, projected })
    }

    /// T², SPE, and the `third` mixture of those, `extra` and 1.
    pub fn statistics(
        &self,
        recording: &mut Recording,
        projection: &Projection,
        extra: Option<&Matrix>,
        third: ThirdStatistic,
    ) -> Result<Matrix> {
        let diagonal = &self.kernel.diagonal(recording, &projection.rows)?;
        let statistics = SubspaceStatistics {
            projected: &projection.projected,
            scales: &self.scales,
            diagonal,
            extra: extra.unwrap_or(diagonal),
            grand_mean: self.grand_mean,
            variance: self.variance,
            third,
        };
        Ok(statistics.record(recording)?)
    }
}

/// A subspace with its blame, and the averaging of both over recent rows.
pub(crate) struct SubspaceCharts {
    pub subspace: Subspace,
    /// The map whose squares are each sensor's contribution to T².
    blame: Affine,
    third: ThirdStatistic,
    recent_statistics: Ring,
    recent_contributions: Ring,
}

impl SubspaceCharts {
    /// The charts that are averaged over this many rows.
    pub fn load(rings: &mut Rings, kernel: Kernel, sensors: usize, average: usize, arrays: &Arrays) -> Result<Self> {
        Ok(Self {
            third: load_third(arrays)?,
            subspace: Subspace::load(&rings.gpu, kernel, sensors, arrays)?,
            blame: Affine::load(&rings.gpu, arrays, "blame", sensors, sensors)?,
            recent_statistics: rings.ring(1, STATISTICS, average)?,
            recent_contributions: rings.ring(STATISTICS, sensors, average)?,
        })
    }

    /// The rows before each that its average takes in.
    pub fn earlier_rows(&self) -> usize {
        self.recent_statistics.window() - 1
    }

    /// Records the statistics and the contributions of a `projection`. The third statistic may need an `extra` column.
    pub fn record_projected(
        &self,
        recording: &mut Recording,
        places: &Places,
        projection: &Projection,
        extra: Option<&Matrix>,
    ) -> Result<Outputs> {
        let Projection { rows, gram, .. } = projection;
        let statistics = self.subspace.statistics(recording, projection, extra, self.third)?;
        let contributions = Matrix::in_parts(recording.gpu(), STATISTICS, rows.rows(), rows.columns())?;
        // SPE is the distance from the normal rows, so its blame is the difference from the nearest of them.
        let nearest =
            NearestLandmark { gram, bias: &self.subspace.nearness, rows, landmarks: &self.subspace.landmarks };
        nearest.record_residuals(recording, &contributions.part(SPE))?;
        for statistic in [T2, THIRD] {
            self.blame.apply_into(recording, rows, Activation::Square, &contributions.part(statistic))?;
        }
        if self.earlier_rows() > 0 {
            for (ring, values) in [(&self.recent_statistics, &statistics), (&self.recent_contributions, &contributions)]
            {
                ring.push(recording, places, values)?;
                ring.means(recording, places, values)?;
            }
        }
        Ok(Outputs { statistics, contributions, unconverged: None })
    }
}
