//! The innovation scan's tests on unit residuals.

mod row;

pub(crate) use row::RowScan;

use super::launch::{each_team, overlapping_lanes, require, require_shapes, spans};
use super::{Activation, Findings, Matmul, Matrix, Places, Ring};
use crate::gpu::shaders::{scan, scan_blocks, scan_decide, scan_push, scan_recomputed, scan_tests, scan_windows};
use crate::gpu::{GpuResult, Grid, Recording};

/// What it takes to estimate the masked cells of each row's window of w values from its other cells.
#[derive(Clone, Copy)]
pub struct ScanWindows<'a> {
    /// rows x w in two parts: the windows, and their mask. A mask value is 0 for a measured value and 1 for a missing one.
    /// In between it is v / (1 + v), for a value with an error of variance v. Above 1 it breaks the window.
    pub lagged: &'a Matrix,
    /// (w + 1) x w: the precision of a window, and then its mean.
    pub precision: &'a Matrix,
    /// w x n: the map from a window to its residuals.
    pub weights: &'a Matrix,
}

/// What the scan's long windows are made of.
pub enum ScanMemory {
    /// The sums over each row's block, in three parts. The window has one row more than all but one of the blocks.
    Blocks(Ring),
    /// For a large fleet: n / 2 columns that hold the clipped residuals in 16 bits, which are summed again for each
    /// row. The window has three rows more than the blocks, of which there are at most [`ScanTests::MOST_RECOMPUTED`].
    Residuals(Ring),
}

impl ScanMemory {
    /// The blocks in the longest window.
    fn blocks(&self) -> usize {
        match self {
            Self::Blocks(ring) => ring.window().div_ceil(ScanTests::BLOCK),
            Self::Residuals(ring) => ring.window().saturating_sub(3) / ScanTests::BLOCK,
        }
    }
}

/// Likelihood ratio tests over trailing windows, on two residuals for each sensor.
///
/// A row has n columns: each sensor's first residual, padded to a multiple of four, and then each one's second.
pub struct ScanTests {
    /// The recent residuals, with a window of [`RESIDUALS`](Self::RESIDUALS).
    pub residuals: Ring,
    /// The earlier ones.
    pub memory: ScanMemory,
    /// 5 x n: the variance of half a sum of four residuals, the heaviness of their tails, and the discounts on the
    /// tests for a mean, a variance and a slow variance.
    pub scales: Matrix,
    /// Sensors x sensors: each column is the filter, of unit variance, that finds an offset in its sensor in the first
    /// residuals.
    pub offsets: Matrix,
    /// What is added to the inverse of a window's length, for the error of the fitted parameters.
    pub uncertainty: f32,
}

impl ScanTests {
    /// The rows in a block.
    pub const BLOCK: usize = scan::BLOCK;
    /// The residuals that a block's sums reach.
    pub const RESIDUALS: usize = Self::BLOCK + 3;
    /// The deviations at which a residual is clipped within a block.
    pub const CLIP: f64 = scan::CLIP as f64;
    /// The values that the tests write for each residual of a row.
    pub const EVIDENCE: usize = scan::EVIDENCE;
    /// The most blocks of [`ScanMemory::Residuals`].
    pub const MOST_RECOMPUTED: usize = scan_recomputed::MOST_BLOCKS;

    /// Takes in the two parts of `predicted`, residuals and the error bound of each, and ignores a run's first `warming`
    /// rows. With their `windows`, residuals are corrected for masked cells; without, they are only discounted.
    pub fn push(
        &self,
        recording: &mut Recording,
        places: &Places,
        predicted: &Matrix,
        windows: Option<ScanWindows>,
        warming: usize,
    ) -> GpuResult<()> {
        use scan_push::NAME;
        let [parts, rows, columns] = predicted.shape();
        self.residuals.require(NAME, places, &predicted.part(0))?;
        require(
            NAME,
            parts == 2 && columns.is_multiple_of(8),
            "the residuals and their error bounds must be two parts",
        )?;
        let window = windows.map_or(0, |windows| windows.lagged.columns());
        if let Some(ScanWindows { lagged, precision, weights }) = windows {
            let shapes = [
                ("lagged", lagged, [2, rows, window]),
                ("precision", precision, [1, window + 1, window]),
                ("weights", weights, [1, window, columns]),
            ];
            require_shapes(NAME, &shapes)?;
        }
        let history = match &self.memory {
            ScanMemory::Blocks(_) => None,
            ScanMemory::Residuals(ring) => {
                ring.require(NAME, places, &predicted.part(0).column_range(0, columns / 2)?)?;
                Some(ring.slots())
            }
        };
        let unused = Matrix::unused(recording.gpu())?;
        let windows = windows.unwrap_or(ScanWindows { lagged: predicted, precision: predicted, weights: predicted });
        let arguments = scan_push::Arguments {
            places: places.entries(),
            predicted,
            lagged: windows.lagged,
            precisions: windows.precision,
            weights: windows.weights,
            residuals: self.residuals.slots(),
            history: history.unwrap_or(&unused),
            warming,
            window,
            keeps_history: history.is_some(),
        };
        arguments.dispatch(recording, Grid::workgroups(rows, 1))
    }

    /// Sums each pushed row's block into `blocks`.
    pub fn sum_blocks(&self, recording: &mut Recording, places: &Places, blocks: &Ring) -> GpuResult<()> {
        let gpu = &recording.gpu().clone();
        let residuals = self.residuals.slots();
        blocks.require_places(scan_blocks::NAME, places)?;
        let blocks = blocks.slots();
        require_shapes(scan_blocks::NAME, &[("blocks", blocks, [scan::KINDS, blocks.rows(), residuals.columns()])])?;
        let shape = overlapping_lanes(gpu, residuals.quads());
        scan_blocks::Arguments { places: places.entries(), residuals, scales: &self.scales, blocks, shape }
            .dispatch(recording, Grid::invocations(places.rows() * spans(gpu, residuals.quads()), 1))
    }

    /// Each residual's evidence, in the parts that `lib/scan.wgsl` lists.
    fn record_evidence(&self, recording: &mut Recording, places: &Places) -> GpuResult<Matrix> {
        let gpu = &recording.gpu().clone();
        let Self { scales, uncertainty, .. } = self;
        let residuals = self.residuals.slots();
        let rows = places.rows();
        let evidence = &Matrix::in_parts(gpu, scan::EVIDENCE, rows, residuals.columns())?;
        let longest = self.memory.blocks();
        let uncertainty = *uncertainty;
        match &self.memory {
            ScanMemory::Blocks(ring) => {
                self.sum_blocks(recording, places, ring)?;
                let places = places.entries();
                let blocks = ring.slots();
                let testers = if gpu.is_native() { 1 } else { scan_tests::GPU_TESTERS };
                let shape = overlapping_lanes(gpu, residuals.quads());
                scan_windows::Arguments { places, residuals, blocks, scales, evidence, longest, uncertainty, shape }
                    .dispatch(recording, Grid::invocations(rows * spans(gpu, residuals.quads()) * testers, 1))?;
            }
            ScanMemory::Residuals(ring) => {
                let fits =
                    (1..=Self::MOST_RECOMPUTED).contains(&longest) && 2 * ring.slots().quads() == residuals.quads();
                require(scan_recomputed::NAME, fits, "the ring of residuals has the wrong size")?;
                let places = places.entries();
                let history = ring.slots();
                let shape = overlapping_lanes(gpu, history.quads());
                scan_recomputed::Arguments {
                    places,
                    residuals,
                    history,
                    scales,
                    evidence,
                    longest,
                    uncertainty,
                    shape,
                }
                .dispatch(recording, Grid::workgroups(rows, 2))?;
            }
        }
        Ok(evidence.clone())
    }

    /// Tests the pushed rows, and returns their statistics and each sensor's contributions.
    pub fn record(&self, recording: &mut Recording, places: &Places) -> GpuResult<Findings> {
        use scan_decide::NAME;
        let gpu = &recording.gpu().clone();
        let rows = places.rows();
        let sensors = self.offsets.columns();
        let columns = 2 * sensors.next_multiple_of(4);
        require(NAME, self.residuals.slots().columns() == columns, "a sensor must have two residuals")?;
        require(NAME, self.residuals.window() >= Self::RESIDUALS, "the residuals' window is too short")?;
        require_shapes(NAME, &[("scales", &self.scales, [1, scan::SCALES, columns])])?;
        let evidence = &self.record_evidence(recording, places)?;

        let totals = evidence.part(scan::TOTAL).column_range(0, columns / 2)?.with_columns(sensors);
        let offsets = &Matrix::zeros(gpu, rows, sensors)?;
        Matmul::new(&totals, &self.offsets).activation(Activation::Square).record(recording, offsets)?;
        let statistics = Matrix::zeros(gpu, rows, 1)?;
        let contributions = Matrix::zeros(gpu, rows, sensors)?;
        scan_decide::Arguments { evidence, offsets, statistics: &statistics, contributions: &contributions }
            .dispatch(recording, each_team(gpu, rows, 1))?;
        Ok(Findings { statistics, contributions })
    }
}
