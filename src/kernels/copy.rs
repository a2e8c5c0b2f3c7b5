//! Copies and sums of whole matrices.

use super::Matrix;
use super::launch::{each_quad, require_shapes};
use super::matrix::View;
use crate::gpu::{GpuResult, Recording, Shader, params};

const COPY: Shader = shader!("copy");

params! { struct CopyParams { source: View, destination: View, factor: f32, keep: f32 } }

/// destination = source
pub fn copy(recording: &mut Recording, source: &Matrix, destination: &Matrix) -> GpuResult<()> {
    blend(recording, 1.0, source, 0.0, destination)
}

/// destination += factor source
pub fn add(recording: &mut Recording, factor: f32, source: &Matrix, destination: &Matrix) -> GpuResult<()> {
    blend(recording, factor, source, 1.0, destination)
}

/// destination = factor source + keep destination
pub fn blend(
    recording: &mut Recording,
    factor: f32,
    source: &Matrix,
    keep: f32,
    destination: &Matrix,
) -> GpuResult<()> {
    require_shapes(COPY.name, &[("destination", destination, source.shape())])?;
    let params = CopyParams { source: source.view, destination: destination.view, factor, keep };
    let buffers = [("source", &source.buffer), ("destination", &destination.buffer)];
    recording.dispatch(&COPY, &[("ACCUMULATE", (keep != 0.0).into())], &params, &buffers, each_quad(source))
}
