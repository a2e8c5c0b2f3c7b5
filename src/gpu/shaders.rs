//! What the build makes of `shaders/`: a module for each file, with its shapes, its shared constants and, for a
//! kernel, its `Arguments` and its translation for the `cpu` adapter. `build/interface.rs` writes it.
#![allow(unused, clippy::all)]

use super::{Buffer, Dispatch, GpuResult, Grid, Matrix, Recording, Shader, Wgsl};

/// Something that a shader takes among its parameters.
trait Parameter {
    fn append_to(&self, words: &mut Vec<u32>);
}

/// A parameter that lies in memory as it does in a shader.
trait Plain: bytemuck::Pod {}

impl Plain for f32 {}

impl<T: Plain> Parameter for T {
    fn append_to(&self, words: &mut Vec<u32>) {
        words.extend_from_slice(bytemuck::cast_slice(std::slice::from_ref(self)));
    }
}

impl Parameter for usize {
    fn append_to(&self, words: &mut Vec<u32>) {
        words.push(u32::try_from(*self).unwrap_or(u32::MAX));
    }
}

impl Parameter for &Matrix {
    fn append_to(&self, words: &mut Vec<u32>) {
        self.view().append_to(words);
    }
}

include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
