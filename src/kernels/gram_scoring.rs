//! What follows a Gram matrix when rows are scored: the charts of a subspace, and each row's nearest landmark.

use super::Matrix;
use super::launch::{MAX_ITERATIONS, each_quad, each_team, overlapping_lanes, require, require_shapes};
use crate::gpu::shaders::{gram_nearest, subspace_statistics};
use crate::gpu::{GpuResult, Recording};

/// A third statistic as a weighted sum of T², SPE, an extra column and 1. It is held above zero.
#[derive(Clone, Copy, Default)]
pub(crate) struct ThirdStatistic {
    pub of_t2: f32,
    pub of_spe: f32,
    pub of_extra: f32,
    pub constant: f32,
}

/// T², SPE and a third statistic, for rows that were projected on axes in a kernel's feature space.
pub(crate) struct SubspaceStatistics<'a> {
    /// For each row, the mean of its kernel values less `grand_mean`, and then its scores.
    pub projected: &'a Matrix,
    /// A row like those, with the inverse of each score's deviation.
    pub scales: &'a Matrix,
    /// The column of k(x, x).
    pub diagonal: &'a Matrix,
    /// A column for the third statistic.
    pub extra: &'a Matrix,
    /// The mean of the landmarks' Gram matrix.
    pub grand_mean: f32,
    /// The variance in the feature space, which is the unit of SPE.
    pub variance: f32,
    pub third: ThirdStatistic,
}

impl SubspaceStatistics<'_> {
    /// Records a row of the three for each row.
    pub fn record(&self, recording: &mut Recording) -> GpuResult<Matrix> {
        let Self { projected, scales, diagonal, extra, grand_mean, variance, third } = *self;
        let rows = projected.rows();
        let columns = projected.columns();
        let statistics = Matrix::zeros(recording.gpu(), rows, 3)?;
        let matrices = [
            ("projected", projected, [1, rows, columns]),
            ("scales", scales, [1, 1, columns]),
            ("diagonal", diagonal, [1, rows, 1]),
            ("extra", extra, [1, rows, 1]),
            ("statistics", &statistics, [1, rows, 3]),
        ];
        require_shapes(subspace_statistics::NAME, &matrices)?;
        require(subspace_statistics::NAME, projected.quads() <= MAX_ITERATIONS, "there are too many scores")?;
        let ThirdStatistic { of_t2, of_spe, of_extra, constant } = third;
        let arguments = subspace_statistics::Arguments {
            projected,
            scales,
            diagonal,
            extra,
            statistics: &statistics,
            grand_mean,
            variance,
            of_t2,
            of_spe,
            of_extra,
            constant,
        };
        arguments.dispatch(recording, each_quad(&statistics))?;
        Ok(statistics)
    }
}

/// The search for each row's nearest landmark: the first with the largest `gram` + `bias`.
pub(crate) struct NearestLandmark<'a> {
    /// rows x landmarks: their kernel values.
    pub gram: &'a Matrix,
    /// 1 x landmarks. A bias of -k(y, y) / 2 finds the nearest in the feature space.
    pub bias: &'a Matrix,
    pub rows: &'a Matrix,
    pub landmarks: &'a Matrix,
}

impl NearestLandmark<'_> {
    /// Records each row's squared differences from its nearest landmark, column by column.
    pub fn record_residuals(&self, recording: &mut Recording, residuals: &Matrix) -> GpuResult<()> {
        let Self { gram, bias, rows, landmarks } = *self;
        let count = gram.rows();
        let landmark_count = gram.columns();
        let columns = rows.columns();
        let matrices = [
            ("gram", gram, [1, count, landmark_count]),
            ("bias", bias, [1, 1, landmark_count]),
            ("rows", rows, [1, count, columns]),
            ("landmarks", landmarks, [1, landmark_count, columns]),
            ("residuals", residuals, [1, count, columns]),
        ];
        require_shapes(gram_nearest::NAME, &matrices)?;
        require(gram_nearest::NAME, gram.quads() + rows.quads() <= MAX_ITERATIONS, "there are too many landmarks")?;
        let gpu = &recording.gpu().clone();
        let shape = overlapping_lanes(gpu, gram.quads().min(rows.quads()));
        gram_nearest::Arguments { gram, bias, rows, landmarks, residuals, shape }
            .dispatch(recording, each_team(gpu, count, 1))
    }
}
