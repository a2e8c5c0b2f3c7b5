//! The kernel that shows how much arithmetic a device can do.

use super::Matrix;
use super::launch::{each_quad, require};
use super::matrix::View;
use crate::gpu::{GpuResult, Recording, Shader, params};

const MULTIPLY_ADD: Shader = shader!("multiply_add");

params! { struct CeilingParams { values: View, rounds: u32, factor: f32 } }

/// Records fused multiply-adds that take every entry of `values` to 3, and returns the number of operations.
pub fn multiply_adds(recording: &mut Recording, values: &Matrix) -> GpuResult<f64> {
    let whole = values.columns() == 4 && values.rows().is_multiple_of(64);
    require(MULTIPLY_ADD.name, whole, "the values must be 4 columns and a multiple of 64 rows")?;
    let params = CeilingParams { values: values.view, rounds: 256, factor: 0.5 };
    recording.dispatch(&MULTIPLY_ADD, &[], &params, &[("values", &values.buffer)], each_quad(values))?;
    Ok((values.parts() * values.rows()) as f64 * f64::from(params.rounds) * 16.0 * 12.0 * 2.0)
}
