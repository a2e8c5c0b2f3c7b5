//! The `cpu` adapter. It runs the Rust that `build/` makes of each kernel's WGSL, and needs no driver.

mod builtins;
mod memory;
mod program;
mod work;

use std::sync::Arc;

use fearless_simd::Level;

pub(super) use memory::Memory;
pub(super) use program::Program;
pub(crate) use work::Work;

use super::{GpuError, GpuResult, Options};

/// What translated kernels use.
pub(crate) mod prelude {
    pub use fearless_simd::prelude::*;
    pub use fearless_simd::{f32x4, f32x16, i32x4, i32x16, mask32x4, mask32x16, u32x4, u32x16};

    pub use super::builtins::*;
    pub use super::memory::Storage;
    pub(crate) use super::work::entry_point;
    pub use super::work::{StrayAccesses, Work};
}

/// Kernels count a buffer's values in 32 bits, with room to spare.
pub(super) const LARGEST_BUFFER: u64 = if usize::BITS < 64 { 1 << 30 } else { 1 << 32 };

pub(super) struct Device {
    level: Level,
    index_checks: bool,
    ledger: Arc<memory::Ledger>,
}

impl Device {
    pub fn new(options: &Options) -> Self {
        let level = if options.baseline_instructions { Level::baseline() } else { Level::new() };
        Self { level, index_checks: options.index_checks, ledger: Arc::default() }
    }

    /// The vector instructions that its kernels use.
    pub fn instructions(&self) -> &'static str {
        work::instructions(self.level)
    }

    pub fn allocate(&self, len: usize) -> GpuResult<Memory> {
        Memory::zeros(&self.ledger, len).ok_or(GpuError::OutOfMemory { bytes: 4 * len as u64 })
    }

    /// The bytes of all its buffers.
    pub fn memory(&self) -> u64 {
        self.ledger.bytes()
    }
}
