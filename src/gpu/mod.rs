//! Adapters, buffers and recorded programs.
//!
//! Work is written once into a [`Recording`], and replayed as a [`Program`]. A GPU runs the kernels' WGSL through wgpu,
//! in `driver`. The `cpu` adapter runs the Rust that the build made of the same WGSL, in `native`.

mod adapter;
mod buffer;
mod device;
mod driver;
mod error;
mod gather;
mod matrix;
pub(crate) mod native;
mod program;
mod recording;
mod shader;
pub(crate) mod shaders;
mod workers;

pub use adapter::{Adapter, adapters};
pub use buffer::Buffer;
pub(crate) use device::TileChoice;
pub use device::{Gpu, Options};
pub use error::GpuError;
pub(crate) use internal::*;
pub use matrix::Matrix;
pub use program::Program;
pub use recording::Recording;
pub(crate) use recording::{Operand, Product};
pub(crate) use shader::{Dispatch, Grid, Shader, Wgsl};
pub use workers::MAX_THREADS;
pub(crate) use workers::Workers;

/// What tests and benchmarks ask of a device. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use super::device::Traffic;
    pub use super::shader::{ShaderSource, every_shader};
}

/// The result of anything that touches the device.
pub type GpuResult<T> = Result<T, GpuError>;
