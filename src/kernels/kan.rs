//! The parts of a Kolmogorov-Arnold layer around its matrix product.
//!
//! The layer is y\[o\] = Σᵢ base\[i, o\] silu(x\[i\]) + scale\[i, o\] Σ_b coefficients\[b, i, o\] B_b(x\[i\]): the
//! product of [`Spline::expand`] and [`Spline::combine`].

use super::launch::{each_quad, require, require_shapes};
use super::matrix::View;
use super::{Matrix, Slices};
use crate::gpu::{GpuResult, Recording, Shader, params};

const BASIS: Shader = shader!("kan_basis", "math", "spline");
const BASIS_BACKWARD: Shader = shader!("kan_basis_backward", "math", "spline");
const WEIGHTS: Shader = shader!("kan_weights");

params! { struct BasisParams { x: View, basis: View } }
params! { struct BackwardParams { x: View, basis_gradient: View, x_gradient: View } }
params! {
    struct WeightsParams { base: View, scale: View, coefficients: View, combined: View, slices: u32, slice_step: u32 }
}

/// B-splines on a uniform grid over \[-1, 1\].
#[derive(Clone, Copy, Debug)]
pub struct Spline {
    /// The number of spans, G: 1 to 64.
    pub grid: usize,
    /// The degree of the pieces, 3 for cubics: 1 to 7.
    pub order: usize,
}

/// A KAN layer's weights, all in one buffer.
#[derive(Clone)]
pub struct KanWeights {
    /// inputs x outputs
    pub base: Matrix,
    /// inputs x outputs
    pub scale: Matrix,
    /// A group of `inputs` rows for each basis, x outputs.
    pub coefficients: Matrix,
}

impl Spline {
    /// The number of basis functions.
    pub fn bases(self) -> usize {
        self.grid + self.order
    }

    fn expanded(self, inputs: usize) -> usize {
        (1 + self.bases()) * inputs.next_multiple_of(4)
    }

    pub(super) fn constants(self) -> GpuResult<[(&'static str, u32); 2]> {
        let within = (1..=64).contains(&self.grid) && (1..=7).contains(&self.order);
        require(BASIS.name, within, "the grid must be 1 to 64 and the order 1 to 7")?;
        Ok([("GRID", self.grid as u32), ("ORDER", self.order as u32)])
    }

    /// The left side of the layer's product: silu and each basis of `x`.
    pub fn expand(self, recording: &mut Recording, x: &Matrix) -> GpuResult<Matrix> {
        let constants = self.constants()?;
        let basis = Matrix::in_parts(recording.gpu(), x.parts(), x.rows(), self.expanded(x.columns()))?;
        let params = BasisParams { x: x.view, basis: basis.view };
        recording.dispatch(&BASIS, &constants, &params, &[("x", &x.buffer), ("basis", &basis.buffer)], each_quad(x))?;
        Ok(basis)
    }

    /// Adds to `x_gradient` what follows from the gradient of [`expand`](Self::expand)'s result.
    pub fn expand_backward(
        self,
        recording: &mut Recording,
        x: &Matrix,
        basis_gradient: &Matrix,
        x_gradient: &Matrix,
    ) -> GpuResult<()> {
        let (constants, expanded) = (self.constants()?, [x.parts(), x.rows(), self.expanded(x.columns())]);
        let shapes = [("basis_gradient", basis_gradient, expanded), ("x_gradient", x_gradient, x.shape())];
        require_shapes(BASIS_BACKWARD.name, &shapes)?;
        let params = BackwardParams { x: x.view, basis_gradient: basis_gradient.view, x_gradient: x_gradient.view };
        let buffers =
            [("x", &x.buffer), ("basis_gradient", &basis_gradient.buffer), ("x_gradient", &x_gradient.buffer)];
        recording.dispatch(&BASIS_BACKWARD, &constants, &params, &buffers, each_quad(x))
    }

    /// The right side of the layer's product.
    pub fn combine(self, recording: &mut Recording, weights: &KanWeights) -> GpuResult<Matrix> {
        self.constants()?;
        let [parts, inputs, outputs] = weights.base.shape();
        let combined = Matrix::in_parts(recording.gpu(), parts, self.expanded(inputs), outputs)?;
        self.dispatch_weights(recording, weights, &combined, Slices::WHOLE, None)?;
        Ok(combined)
    }

    /// From the gradient of [`combine`](Self::combine)'s result, in `slices` terms, writes the gradient of each of
    /// `weights` to the same place in the buffer of `gradients`.
    pub fn combine_backward(
        self,
        recording: &mut Recording,
        weights: &KanWeights,
        (slices, combined_gradient): (Slices, &Matrix),
        gradients: &Matrix,
    ) -> GpuResult<()> {
        self.dispatch_weights(recording, weights, combined_gradient, slices, Some(gradients))
    }

    fn dispatch_weights(
        self,
        recording: &mut Recording,
        KanWeights { base, scale, coefficients }: &KanWeights,
        combined: &Matrix,
        slices: Slices,
        gradients: Option<&Matrix>,
    ) -> GpuResult<()> {
        let [parts, inputs, outputs] = base.shape();
        let shapes = [
            ("scale", scale, base.shape()),
            ("coefficients", coefficients, [parts, self.bases() * inputs, outputs]),
            ("combined", combined, [parts, self.expanded(inputs), outputs]),
        ];
        require_shapes(WEIGHTS.name, &shapes)?;
        let together = base.buffer == scale.buffer && base.buffer == coefficients.buffer;
        require(WEIGHTS.name, together, "the weights must lie in one buffer")?;
        let (slices, slice_step) = slices.params();
        let (scale, coefficients) = (scale.view, coefficients.view);
        let params =
            WeightsParams { base: base.view, scale, coefficients, combined: combined.view, slices, slice_step };
        let mut buffers = vec![("weights", &base.buffer), ("result", &gradients.unwrap_or(combined).buffer)];
        buffers.extend(gradients.map(|_| ("incoming", &combined.buffer)));
        let constants = [("BASES", self.bases() as u32), ("BACKWARD", gradients.is_some().into())];
        recording.dispatch(&WEIGHTS, &constants, &params, &buffers, each_quad(base))
    }
}
