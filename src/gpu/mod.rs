//! Adapters, buffers, shaders and recorded programs: the only code that calls wgpu.
//!
//! Work is written once into a [`Recording`], with every buffer and bind group made beforehand, and replayed as a
//! [`Program`]: one pass, one submit and one read-back.

mod adapter;
mod device;
mod error;
mod program;
mod shader;
mod wide_loads;

pub use adapter::{Adapter, Tuning, adapters};
pub use device::{Buffer, Gpu};
pub use error::GpuError;
pub use program::{Program, Recording};
pub(crate) use shader::params;
pub(crate) use shader::{Params, Shader};

/// The result of anything that touches the device.
pub type GpuResult<T> = Result<T, GpuError>;
