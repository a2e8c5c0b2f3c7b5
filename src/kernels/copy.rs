//! Copies and sums of whole matrices.

use super::Matrix;
use super::launch::{each_quad, require_shapes};
use super::matrix::View;
use crate::gpu::{GpuResult, Recording, Shader, params};

const COPY: Shader = shader!("copy");

params! { struct CopyParams { source: View, destination: View, factor: f32 } }

/// destination = source
pub fn copy(recording: &mut Recording, source: &Matrix, destination: &Matrix) -> GpuResult<()> {
    dispatch(recording, source, destination, 1.0, false)
}

/// destination += factor source
pub fn add(recording: &mut Recording, factor: f32, source: &Matrix, destination: &Matrix) -> GpuResult<()> {
    dispatch(recording, source, destination, factor, true)
}

fn dispatch(recording: &mut Recording, source: &Matrix, destination: &Matrix, factor: f32, add: bool) -> GpuResult<()> {
    require_shapes(COPY.name, &[("destination", destination, source.shape())])?;
    let params = CopyParams { source: source.view, destination: destination.view, factor };
    let buffers = [("source", &source.buffer), ("destination", &destination.buffer)];
    recording.dispatch(&COPY, &[("ACCUMULATE", add.into())], &params, &buffers, each_quad(source))
}
