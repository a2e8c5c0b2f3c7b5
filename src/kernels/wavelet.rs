//! Causal wavelet denoising.

use super::launch::{each_quad, require, require_shapes};
use super::matrix::View;
use super::{Matrix, Places, Ring};
use crate::gpu::{GpuResult, Recording, Shader, params};

const DENOISE: Shader = shader!("window_denoise", "ring");

params! { struct DenoiseParams { ring: View, thresholds: View, denoised: View, window: u32 } }

/// The chunk's rows, already pushed, with their undecimated Haar details shrunk towards zero.
///
/// A window of 2ⁿ rows has n levels. The row of `thresholds` is the finest level's, and falls by √2 with each level, as
/// white noise does.
pub fn denoise(recording: &mut Recording, places: &Places, ring: &Ring, thresholds: &Matrix) -> GpuResult<Matrix> {
    let (slots, window) = (ring.slots(), ring.window() as u32);
    let denoised = Matrix::zeros(recording.gpu(), places.rows(), slots.columns())?;
    ring.require(DENOISE.name, places, &denoised)?;
    require_shapes(DENOISE.name, &[("thresholds", thresholds, [1, 1, slots.columns()])])?;
    require(DENOISE.name, window.is_power_of_two(), "the window must be a power of two")?;
    let params = DenoiseParams { ring: slots.view, thresholds: thresholds.view, denoised: denoised.view, window };
    let buffers = [
        ("places", places.buffer()),
        ("ring", &slots.buffer),
        ("thresholds", &thresholds.buffer),
        ("denoised", &denoised.buffer),
    ];
    recording.dispatch(&DENOISE, &[], &params, &buffers, each_quad(&denoised))?;
    Ok(denoised)
}
