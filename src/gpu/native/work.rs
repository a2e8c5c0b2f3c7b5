//! What a translated kernel is given, and the choice of instructions that it runs with.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::memory::{Lease, Memory, Storage};
use crate::gpu::Dispatch;

/// The accesses that went outside a buffer or an array. They read zeros or the first entry, and write nothing else.
#[derive(Default)]
pub struct StrayAccesses {
    pub(super) read: Cell<bool>,
    pub(super) write: Cell<bool>,
}

impl StrayAccesses {
    /// `index`, if an array of `len` has it.
    #[inline(always)]
    pub fn within(&self, index: u32, len: u32) -> usize {
        if index < len {
            return index as usize;
        }
        rarely();
        self.read.set(true);
        0
    }
}

/// Tells the compiler to keep the branch that calls it out of the way.
#[cold]
#[inline(always)]
pub(super) fn rarely() {}

/// Some workgroups of a dispatch, for one thread.
pub struct Work<'a> {
    pub(super) level: Level,
    pub(super) dispatch: &'a Dispatch,
    pub(super) buffers: &'a [Arc<Memory>],
    pub(super) lease: &'a Lease<'a>,
    /// Counted through the parts first, so that a thread keeps to the same rows from one dispatch to the next.
    pub(super) workgroups: Range<usize>,
    pub(super) strays: StrayAccesses,
}

impl Work<'_> {
    /// The instructions to use.
    #[inline]
    pub fn level(&self) -> Level {
        self.level
    }

    /// One word of the shader's `Params`.
    #[inline]
    pub fn parameter<T: bytemuck::Pod>(&self, index: usize) -> T {
        bytemuck::cast(self.dispatch.params[index])
    }

    /// The value of one of its `override`s.
    #[inline]
    pub fn override_value(&self, index: usize) -> u32 {
        self.dispatch.overrides[index].1
    }

    /// One of its buffers.
    #[inline]
    pub fn storage<T: bytemuck::Pod>(&self, index: usize) -> Storage<'_, T> {
        Storage::new(self.lease, &self.buffers[index], &self.strays)
    }

    #[inline]
    pub fn strays(&self) -> &StrayAccesses {
        &self.strays
    }

    /// The `workgroup_id` of each.
    #[inline(always)]
    pub fn workgroups(&self) -> impl Iterator<Item = [u32; 3]> {
        let parts = self.dispatch.grid.parts;
        let mut number = self.workgroups.start / parts;
        let mut part = self.workgroups.start % parts;
        self.workgroups.clone().map(move |_| {
            let id = [number as u32, 0, part as u32];
            part += 1;
            if part == parts {
                part = 0;
                number += 1;
            }
            id
        })
    }
}

/// Defines a kernel's `invoke`, which calls its generic `run`, compiled for the best instructions that the processor
/// has. They are all in the kernel's own module, so kernels compile side by side, and again only when they change.
macro_rules! entry_point {
    ($($level:ident $function:ident),*) => {
        $(fearless_simd::kernel!(#[inline(never)] fn $function(simd: $level, work: &Work) { run(simd, work) });)*
        fearless_simd::kernel!(#[inline(never)] fn as_neon(simd: Neon, work: &Work) { run(simd, work) });

        pub fn invoke(work: &Work) {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            {
                $(if let Some(simd) = work.level().$function() { return $function(simd, work); })*
            }
            #[cfg(target_arch = "aarch64")]
            if let Some(simd) = work.level().as_neon() {
                return as_neon(simd, work);
            }
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            fearless_simd::dispatch!(work.level(), simd => run(simd, work));
        }
    };
}
pub(crate) use entry_point;

/// The name of the instructions that [`entry_point`] chooses.
pub(super) fn instructions(level: Level) -> &'static str {
    #[cfg(target_arch = "x86_64")]
    let sets = [(level.as_avx512().is_some(), "AVX-512"), (level.as_avx2().is_some(), "AVX2 and FMA"), (true, "SSE2")];
    #[cfg(not(target_arch = "x86_64"))]
    let sets = [(cfg!(target_arch = "aarch64") && !level.is_fallback(), "NEON")];
    sets.into_iter().find(|&(is_present, _)| is_present).map_or("portable code", |(_, name)| name)
}
