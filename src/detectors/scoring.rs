//! What a fitted detector is given on the device, and what it gives back.

use crate::Result;
use crate::gpu::Recording;
use crate::kernels::{Matrix, Places};

/// A chunk of rows on the device.
pub(crate) struct Chunk<'a> {
    pub places: &'a Places,
    /// Standardised values, with estimates in the place of missing ones.
    pub rows: &'a Matrix,
    /// Two parts: `rows`, and their mask. A mask value is 0 for a value that was measured, 1 for an estimate, in between
    /// for a value that was rounded coarsely, and 2 throughout a row that follows a gap in time.
    pub masked: &'a Matrix,
}

/// What a detector says of a chunk, on the device.
pub(crate) struct Outputs {
    /// rows x statistics
    pub statistics: Matrix,
    /// rows x sensors, in a part for each statistic: how much each sensor has to do with it, on any scale from 0.
    /// Statistics beyond the last part share that one.
    pub contributions: Matrix,
    /// 1 x 1, and not zero if an iteration failed to converge.
    pub unconverged: Option<Matrix>,
}

/// A fitted detector on the device.
pub(crate) trait Scoring: Send {
    /// Records the work for one chunk. A row's outputs may depend only on that row and, through rings, earlier ones.
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs>;

    /// Normal rows with which every stream's windows start filled: the end of the longest training run.
    fn history(&self) -> &[f32] {
        &[]
    }

    /// How many of a stream's first rows it cannot judge.
    fn warming(&self) -> usize {
        0
    }

    /// How many of a run's first rows say nothing of the limit, because their windows are not yet their own.
    fn settling(&self) -> usize {
        self.warming()
    }

    /// Whether it discounts masked values itself. If not, it is warming again after a gap or a row without data.
    fn heeds_mask(&self) -> bool {
        false
    }

    /// Whether it judges the rows after one without data as well as any others.
    fn bridges_empty_rows(&self) -> bool {
        false
    }
}
