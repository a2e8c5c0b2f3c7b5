//! What the detectors said of a chunk, once it is back on the host.

use super::Outputs;
use super::contest::Contest;
use crate::gpu::Buffer;
use crate::kernels::Matrix;
use crate::{Error, Result};

/// Where a matrix lies among a program's results.
#[derive(Clone, Copy)]
struct Region {
    start: usize,
    /// The values from one row to the next, and from one part to the next.
    stride: usize,
    step: usize,
    parts: usize,
    columns: usize,
}

impl Region {
    /// A part beyond the last is the last.
    #[inline(always)]
    fn row(self, results: &[f32], row: usize, part: usize) -> &[f32] {
        &results[self.start + row * self.stride + part.min(self.parts - 1) * self.step..][..self.columns]
    }
}

/// Where one detector's [`Outputs`] lie.
struct Regions {
    statistics: Region,
    contributions: Region,
    unconverged: Option<Region>,
}

/// The buffers that a program reads back, one after another, and what lies where in them.
#[derive(Default)]
pub(super) struct ReadBack {
    buffers: Vec<Buffer>,
    detectors: Vec<Regions>,
}

impl ReadBack {
    /// For the detectors' `outputs`. If a `contest` has chosen the `blame`, that stands for its entrants' contributions.
    pub fn new(outputs: &[Outputs], contest: &Contest, blame: Option<&Matrix>) -> Self {
        let mut read_back = Self::default();
        let chosen = blame.map(|blame| read_back.add(blame));
        for (detector, Outputs { statistics, contributions, unconverged }) in outputs.iter().enumerate() {
            let chosen = chosen.filter(|_| contest.includes(detector));
            let regions = Regions {
                statistics: read_back.add(statistics),
                contributions: chosen.unwrap_or_else(|| read_back.add(contributions)),
                unconverged: unconverged.as_ref().map(|unconverged| read_back.add(unconverged)),
            };
            read_back.detectors.push(regions);
        }
        read_back
    }

    fn add(&mut self, matrix: &Matrix) -> Region {
        let earlier: usize = self.buffers.iter().map(Buffer::len).sum();
        self.buffers.push(matrix.buffer().clone());
        Region {
            start: earlier + matrix.extent().start,
            stride: 4 * matrix.view().stride as usize,
            step: 4 * matrix.view().step as usize,
            parts: matrix.parts(),
            columns: matrix.columns(),
        }
    }

    pub fn buffers(&self) -> Vec<&Buffer> {
        self.buffers.iter().collect()
    }

    pub fn evidence<'a>(&'a self, results: &'a [f32]) -> Evidence<'a> {
        Evidence { results, detectors: &self.detectors }
    }
}

/// What the detectors said of the last chunk.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    results: &'a [f32],
    detectors: &'a [Regions],
}

impl<'a> Evidence<'a> {
    #[inline(always)]
    pub fn statistics(self, detector: usize, row: usize) -> &'a [f32] {
        self.detectors[detector].statistics.row(self.results, row, 0)
    }

    /// Of the entrants in a [`Contest`], only the row's winner may be asked for.
    #[inline(always)]
    pub fn contributions(self, detector: usize, statistic: usize, row: usize) -> &'a [f32] {
        self.detectors[detector].contributions.row(self.results, row, statistic)
    }

    /// Requires that every statistic of the first `rows` is a number.
    pub(super) fn check(self, rows: usize) -> Result<()> {
        for Regions { statistics, unconverged, .. } in self.detectors {
            let has_converged = unconverged.is_none_or(|flag| flag.row(self.results, 0, 0)[0] == 0.0);
            let is_finite = |row| statistics.row(self.results, row, 0).iter().all(|value| value.is_finite());
            if !(has_converged && (0..rows).all(is_finite)) {
                return Err(Error::Numerical("the GPU gave no finite score; try another adapter".into()));
            }
        }
        Ok(())
    }
}
