//! The innovation scan for one row in one dispatch of a GPU.

use super::{ScanMemory, ScanTests};
use crate::gpu::shaders::scan::EVIDENCE;
use crate::gpu::shaders::scan_row::{Arguments, Shape};
use crate::gpu::shaders::{ScanMaps, ScanRegions};
use crate::gpu::{GpuResult, Grid, Recording};
use crate::kernels::bundle::{Bundle, Map};
use crate::kernels::{Findings, Matrix, Places, Ring};

/// The whole scan, from a masked row to its statistic.
pub(crate) struct RowScan<'a> {
    /// The masked rows that predict the next.
    pub recent: &'a Ring,
    /// From a window to its residuals.
    pub predictor: Map<'a>,
    /// From a window's mask to the error bound of each residual.
    pub error_bounds: Map<'a>,
    /// As in [`ScanWindows`](super::ScanWindows), if masked cells are estimated.
    pub precision: Option<&'a Matrix>,
    pub tests: &'a ScanTests,
}

impl RowScan<'_> {
    /// Records the one `masked` row, and returns its statistic and its contributions. Gives `None`, and records nothing,
    /// for sizes that one workgroup cannot do, in a large fleet, and on the `cpu` adapter.
    pub fn record(&self, recording: &mut Recording, places: &Places, masked: &Matrix) -> GpuResult<Option<Findings>> {
        let gpu = &recording.gpu().clone();
        let tests = self.tests;
        let shape = Shape::Whole;
        let window = self.predictor.weight.rows();
        let width = self.predictor.weight.quads();
        let mask = window.div_ceil(4);
        let evidence = 2 * mask + 2 * width;
        let offsets = evidence + EVIDENCE * width;
        let fits = !gpu.is_native() && offsets + width / 2 <= shape.work();
        let (ScanMemory::Blocks(blocks), true) = (&tests.memory, fits) else {
            return Ok(None);
        };

        let mut bundle = Bundle::default();
        let maps = ScanMaps {
            predictor: bundle.add(self.predictor),
            error_bounds: bundle.add(self.error_bounds),
            precisions: self.precision.map(|precision| bundle.add(precision)).unwrap_or_default(),
            scales: bundle.add(&tests.scales),
            offsets: bundle.add(&tests.offsets),
        };
        let statistics = Matrix::zeros(gpu, 1, 1)?;
        let contributions = Matrix::zeros(gpu, 1, masked.columns())?;
        let arguments = Arguments {
            places: places.entries(),
            masked,
            weights: &bundle.fill(gpu)?,
            recent: self.recent.slots(),
            residuals: tests.residuals.slots(),
            blocks: blocks.slots(),
            statistics: statistics.buffer(),
            contributions: contributions.buffer(),
            maps,
            regions: ScanRegions {
                mask: mask as u32,
                predicted: 2 * mask as u32,
                evidence: evidence as u32,
                offsets: offsets as u32,
            },
            warming: self.recent.window() - 1,
            window: if self.precision.is_some() { window } else { 0 },
            longest: tests.memory.blocks(),
            uncertainty: tests.uncertainty,
            shape,
        };
        arguments.dispatch(recording, Grid::workgroups(1, 1))?;
        Ok(Some(Findings { statistics, contributions }))
    }
}
