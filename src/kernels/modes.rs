//! Judging rows against the nearest of some Gaussians.

use super::launch::{MAX_ITERATIONS, each_team, require, require_shapes};
use super::{Findings, Matrix, Places, Ring};
use crate::gpu::shaders::modes::{Arguments, NAME};
use crate::gpu::shaders::team::GPU_TEAM;
use crate::gpu::{GpuResult, Recording};

/// The test of each row's trailing window against the operating modes, for n sensors and k modes.
pub struct ModeTest {
    /// k x n in two parts: each mode's centre, and each sensor's deviation in it given the other sensors.
    pub modes: Matrix,
    /// Each mode's n x n precision, followed by rows of zeros up to a multiple of four.
    pub precisions: Matrix,
    /// 3 x n: the weight of each sensor's mean residual, and its lower and upper bound.
    pub sensors: Matrix,
    /// The recent residuals, with the test's window.
    pub residuals: Ring,
}

impl ModeTest {
    /// Tests the rows of `masked`, whose two parts are their values and their mask. The statistics are the test's and the
    /// mode's index. A lone row takes one dispatch.
    pub fn record(&self, recording: &mut Recording, places: &Places, masked: &Matrix) -> GpuResult<Findings> {
        let [parts, rows, columns] = masked.shape();
        let count = self.modes.rows();
        require(NAME, parts == 2, "the values and their mask must be two parts")?;
        self.residuals.require(NAME, places, &masked.part(0))?;
        let shapes = [
            ("modes", &self.modes, [2, count, columns]),
            ("precisions", &self.precisions, [1, count * columns.next_multiple_of(4), columns]),
            ("sensors", &self.sensors, [1, 3, columns]),
        ];
        require_shapes(NAME, &shapes)?;
        require(NAME, masked.quads().pow(2) / GPU_TEAM <= MAX_ITERATIONS, "a row has too many columns")?;
        let gpu = &recording.gpu().clone();
        let statistics = Matrix::zeros(gpu, rows, 2)?;
        let contributions = Matrix::zeros(gpu, rows, columns)?;
        let push = Arguments {
            places: places.entries(),
            masked,
            modes: &self.modes,
            precisions: &self.precisions,
            sensors: &self.sensors,
            ring: self.residuals.slots(),
            statistics: &statistics,
            contributions: &contributions,
            window: self.residuals.window(),
            pushes: true,
            weighs: rows == 1,
        };
        let weigh = Arguments { pushes: false, weighs: true, ..push };
        push.dispatch(recording, each_team(gpu, rows, 1))?;
        if rows > 1 {
            weigh.dispatch(recording, each_team(gpu, rows, 1))?;
        }
        Ok(Findings { statistics, contributions })
    }
}
