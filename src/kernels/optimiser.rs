//! Adam, with its state on the device.

use super::Matrix;
use super::launch::{each_span, lanes, require_shapes};
use crate::gpu::shaders::adam::{Arguments, NAME};
use crate::gpu::{Buffer, GpuResult, Recording};

/// The decay of the mean gradient (β₁) and of its mean square (β₂), as in `adam.wgsl`.
const MEAN_DECAY: f64 = 0.9;
const SQUARE_DECAY: f64 = 0.999;

/// Adam with β₁ = 0.9, β₂ = 0.999 and ε = 10⁻⁸.
pub struct Adam {
    /// The two factors of the next update, as the shader takes them.
    step: Buffer,
    steps: i32,
}

impl Adam {
    /// Records one update of `weights`, a single row, from the sum of the rows of `gradients`.
    pub fn record(recording: &mut Recording, weights: &Matrix, gradients: &Matrix) -> GpuResult<Self> {
        let columns = weights.columns();
        let shapes = [("weights", weights, [1, 1, columns]), ("gradients", gradients, [1, gradients.rows(), columns])];
        require_shapes(NAME, &shapes)?;
        let gpu = &recording.gpu().clone();
        let moments = &Matrix::zeros(gpu, 2, columns)?;
        let step = gpu.buffer(2)?;
        Arguments { step: &step, gradients, weights, moments, shape: lanes(gpu, weights.quads()) }
            .dispatch(recording, each_span(gpu, weights))?;
        Ok(Self { step, steps: 0 })
    }

    /// Sets up the next update. Call it before each run of the program.
    pub fn advance(&mut self, learning_rate: f64) -> GpuResult<()> {
        self.steps = self.steps.saturating_add(1);
        // Both moments start at zero, and these correct for that.
        let mean_correction = 1.0 - MEAN_DECAY.powi(self.steps);
        let square_correction = 1.0 - SQUARE_DECAY.powi(self.steps);
        self.step.write(0, &[(learning_rate / mean_correction) as f32, square_correction.sqrt().recip() as f32])
    }
}
