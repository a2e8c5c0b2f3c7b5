//! Adam, with its state on the device.

use super::Matrix;
use super::launch::{each_quad, require_shapes};
use super::matrix::View;
use crate::gpu::{Buffer, GpuResult, Recording, Shader, params};

const ADAM: Shader = shader!("adam");

params! { struct AdamParams { weights: View, gradients: View, moments: View } }

/// Adam with β₁ = 0.9, β₂ = 0.999 and ε = 10⁻⁸.
pub struct Adam {
    step: Buffer,
    steps: i32,
}

impl Adam {
    /// Records one update of `weights`, a single row, from the sum of the rows of `gradients`.
    pub fn record(recording: &mut Recording, weights: &Matrix, gradients: &Matrix) -> GpuResult<Self> {
        let columns = weights.columns();
        let shapes = [("weights", weights, [1, 1, columns]), ("gradients", gradients, [1, gradients.rows(), columns])];
        require_shapes(ADAM.name, &shapes)?;
        let (moments, step) = (Matrix::zeros(recording.gpu(), 2, columns)?, recording.gpu().buffer(4)?);
        let params = AdamParams { weights: weights.view, gradients: gradients.view, moments: moments.view };
        let buffers = [
            ("step", &step),
            ("gradients", &gradients.buffer),
            ("weights", &weights.buffer),
            ("moments", &moments.buffer),
        ];
        recording.dispatch(&ADAM, &[], &params, &buffers, each_quad(weights))?;
        Ok(Self { step, steps: 0 })
    }

    /// Sets up the next update. Call it before each run of the program.
    pub fn advance(&mut self, learning_rate: f64) -> GpuResult<()> {
        self.steps = self.steps.saturating_add(1);
        let [mean, square] = [0.9f64, 0.999].map(|decay| 1.0 - decay.powi(self.steps));
        self.step.write(0, &[(learning_rate / mean) as f32, square.sqrt().recip() as f32])
    }
}
