//! What the wrappers share: argument checks, and the grids that `lib/view.wgsl` and `lib/team.wgsl` expect.

use super::Matrix;
use crate::gpu::{Gpu, GpuError, GpuResult, Tuning};

/// lavapipe silently ends an invocation's loops after 65,535 iterations in all. A kernel refuses sizes that would
/// take its main loop past this, which leaves room for the small loops around it.
pub(super) const MAX_ITERATIONS: usize = 32_768;

pub(super) fn require(kernel: &'static str, holds: bool, problem: &str) -> GpuResult<()> {
    if holds { Ok(()) } else { Err(GpuError::Arguments { kernel, problem: problem.to_owned() }) }
}

/// Checks that each matrix has the parts, rows and columns beside it.
pub(super) fn require_shapes(kernel: &'static str, matrices: &[(&str, &Matrix, [usize; 3])]) -> GpuResult<()> {
    for (name, matrix, wanted) in matrices {
        let found = matrix.shape();
        require(kernel, found == *wanted, &format!("`{name}` has parts, rows and columns {found:?}, not {wanted:?}"))?;
    }
    Ok(())
}

/// `count` workgroups for each part, folded as `workgroup_number` unfolds them.
pub(super) fn workgroups(count: usize, parts: usize) -> [u32; 3] {
    [count.min(32_768), count.div_ceil(32_768), parts].map(|n| n as u32)
}

/// An invocation for each quad of `matrix`.
pub(super) fn each_quad(matrix: &Matrix) -> [u32; 3] {
    workgroups((matrix.rows() * matrix.quads()).div_ceil(64), matrix.parts())
}

/// The invocations that share one job, and those in a workgroup.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub size: u32,
    group: u32,
}

impl Team {
    pub fn of(gpu: &Gpu, size: u32) -> Self {
        // On a CPU, idle invocations cost as much as busy ones at every barrier.
        Self { size, group: size.max(if gpu.tuning() == Tuning::Software { 8 } else { 64 }) }
    }

    /// The team for a sum of `terms` quads.
    pub fn summing(gpu: &Gpu, terms: usize) -> Self {
        Self::of(gpu, if gpu.tuning() == Tuning::Software && terms <= MAX_ITERATIONS { 1 } else { 16 })
    }

    /// The team's constants, then `others`.
    pub fn constants(self, others: &[(&'static str, u32)]) -> Vec<(&'static str, u32)> {
        [&[("TEAM", self.size), ("GROUP", self.group)], others].concat()
    }

    /// A team for each of `jobs`.
    pub fn each(self, jobs: usize, parts: usize) -> [u32; 3] {
        workgroups((jobs * self.size as usize).div_ceil(self.group as usize), parts)
    }
}
