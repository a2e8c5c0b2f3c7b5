//! Products on a GPU, in tiles.

use super::{Assignment, Matmul};
use crate::gpu::shaders::product::{self, Shape};
use crate::gpu::shaders::{Epilogue, Job, View, matmul};
use crate::gpu::{Gpu, GpuResult, Grid, Recording};
use crate::kernels::Matrix;
use crate::kernels::launch::MAX_ITERATIONS;

/// From this many results on, a product is large.
const LARGE_RESULT: usize = 1 << 20;

/// How a GPU cuts up a product. Every tile adds its terms in the same order. The `cpu` adapter has no use for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile(pub(in crate::kernels) Shape);

impl Tile {
    /// 4 x 4 results an invocation, straight from memory: for a few rows.
    pub const SMALL: Self = Self(Shape::Small);
    /// 32 x 32 results a workgroup through workgroup memory, 4 x 4 an invocation.
    pub const STAGED: Self = Self(Shape::Staged);
    /// 64 x 32 results a workgroup through workgroup memory, 8 x 4 an invocation: for large products.
    pub const STAGED_LARGE: Self = Self(Shape::StagedLarge);
    /// Every tile.
    pub const ALL: [Self; 3] = [Self::SMALL, Self::STAGED, Self::STAGED_LARGE];

    pub(super) fn choose(gpu: &Gpu, Assignment { product, c }: &Assignment) -> Self {
        if let Some(tile) = product.tile {
            return tile;
        }
        // A staged tile would be mostly idle.
        if !product.transpose_a && (c.rows() <= 8 || c.columns() <= 4) {
            return Self::SMALL;
        }
        let is_large = c.rows() * c.columns() >= LARGE_RESULT;
        // The tiles are measured on plain products, which say nothing of how the others load their operands.
        let is_like_measured =
            !product.transpose_a && !product.transpose_b && product.diagonals.is_none() && c.columns() >= 32;
        match gpu.preferred_tiles().filter(|_| is_like_measured) {
            Some(measured) if is_large => Self::ALL[measured.large],
            Some(measured) => Self::ALL[measured.small],
            None if is_large => Self::STAGED_LARGE,
            None => Self::STAGED,
        }
    }

    /// The longest sum of one slice. A staged tile spends three iterations of its loops on each block of four terms.
    pub(super) fn max_depth(self) -> usize {
        if self.0.side() == 1 { 4 * MAX_ITERATIONS } else { MAX_ITERATIONS }
    }

    /// The rows of a tile.
    fn rows(self) -> usize {
        4 * self.0.high() * self.0.side()
    }

    /// The tiles in a row of `quads`.
    fn across(self, quads: usize) -> usize {
        quads.div_ceil(self.0.wide() * self.0.side())
    }

    /// The workgroups for a job whose result has this many rows.
    fn workgroups(self, job: &Job, rows: usize) -> usize {
        let tiles = job.across as usize * rows.div_ceil(self.rows());
        if self.0.side() == 1 { tiles.div_ceil(self.0.group()) } else { tiles }
    }
}

/// A square matrix of which only the main diagonal and some below it are stored.
pub(in crate::kernels) struct Band {
    pub matrix: Matrix,
    pub diagonals: usize,
}

impl Band {
    pub fn zeros(gpu: &Gpu, parts: usize, rows: usize, diagonals: usize) -> GpuResult<Self> {
        // A row's diagonals may begin anywhere in a quad.
        let stored = Matrix::in_parts(gpu, parts, rows, diagonals + 4)?;
        Ok(Self { matrix: stored.viewed(View { columns: rows as u32, ..stored.view() }), diagonals })
    }
}

/// The job that puts the band of A Bᵀ in `c`, and its grid.
pub(in crate::kernels) fn band_job(a: &Matrix, b: &Matrix, c: &Band, tile: Tile) -> (Job, Grid) {
    let job = Job {
        across: tile.across(c.diagonals.div_ceil(4) + tile.rows() / 4) as u32,
        diagonals: c.diagonals as u32,
        ..Matmul::new(a, b).transpose_b().into(&c.matrix).job(tile)
    };
    (job, Grid::workgroups(tile.workgroups(&job, c.matrix.rows()), c.matrix.parts()))
}

/// The bits of those flags that are set.
fn flags<const N: usize>(flags: [(usize, bool); N]) -> u32 {
    flags.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| flag as u32).sum()
}

impl Assignment<'_> {
    fn job(&self, tile: Tile) -> Job {
        let Self { product, c } = self;
        Job {
            a: product.a.view(),
            b: product.b.view(),
            c: c.view(),
            across: tile.across(c.quads()) as u32,
            slices: product.slices.count as u32,
            diagonals: product.diagonals.unwrap_or(0) as u32,
            flags: flags([
                (product::TRANSPOSE_A, product.transpose_a),
                (product::TRANSPOSE_B, product.transpose_b),
                (product::BAND_A, product.diagonals.is_some()),
                (product::SUMS_OF_B, product.column_sums.is_some()),
            ]),
        }
    }

    /// What becomes of its sums, when it follows the `earlier` product of its pair or is the first.
    fn epilogue(&self, earlier: Option<&Self>) -> Epilogue {
        let shares_output = earlier.is_some_and(|earlier| earlier.c.buffer() == self.c.buffer());
        let product = &self.product;
        Epilogue {
            row: product.bias.or(product.column_sums).map(Matrix::view).unwrap_or_default(),
            activation: product.activation as u32,
            slice_step: product.slices.quad_step() as u32,
            flags: flags([
                (matmul::BIAS, product.bias.is_some()),
                (matmul::ACCUMULATE, product.accumulate),
                (matmul::SHARES_OUTPUT, shares_output),
            ]),
            layers: self.layers() as u32,
        }
    }

    fn layers(&self) -> usize {
        self.c.parts() * self.product.slices.count
    }

    fn result_rows(&self) -> usize {
        self.c.rows() + usize::from(self.product.column_sums.is_some())
    }
}

/// Records one product, or two in one dispatch.
pub(super) fn record(recording: &mut Recording, pair: &[Assignment]) -> GpuResult<()> {
    let gpu = recording.gpu();
    let first = &pair[0];
    // A product that is alone stands in for the second too.
    let second = &pair[pair.len() - 1];
    let tile = std::cmp::max_by_key(Tile::choose(gpu, first), Tile::choose(gpu, second), |tile| tile.rows());
    let shares_output = first.c.buffer() == second.c.buffer();
    let unused = gpu.buffer(0)?;
    let workgroups = |one: &Assignment| tile.workgroups(&one.job(tile), one.result_rows());
    let grid = Grid::workgroups(workgroups(first).max(workgroups(second)), pair.iter().map(Assignment::layers).sum());
    let arguments = matmul::Arguments {
        first: first.job(tile),
        first_epilogue: first.epilogue(None),
        first_a: first.product.a.buffer(),
        first_b: first.product.b.buffer(),
        first_bias: first.product.bias.unwrap_or(first.product.b).buffer(),
        first_c: first.c.buffer(),
        second: second.job(tile),
        second_epilogue: second.epilogue(Some(first)),
        second_a: second.product.a.buffer(),
        second_b: second.product.b.buffer(),
        second_bias: second.product.bias.unwrap_or(second.product.b).buffer(),
        second_c: if shares_output { &unused } else { second.c.buffer() },
        paired: pair.len() == 2,
        shape: tile.0,
    };
    arguments.dispatch(recording, grid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measured_tile_serves_only_products_like_the_one_measured() {
        let gpu = Gpu::with_adapter("cpu").unwrap();
        gpu.prefer_tiles(crate::gpu::TileChoice { small: 0, large: 0 });
        let square = Matrix::zeros(&gpu, 64, 64).unwrap();
        let band = Band::zeros(&gpu, 1, 64, 8).unwrap();
        let plain = Matmul::new(&square, &square);
        assert_eq!(Tile::choose(&gpu, &plain.into(&square)), Tile::SMALL);
        for other in [plain.transpose_a(), plain.transpose_b(), Matmul::of_band(&band, &square)] {
            assert_eq!(Tile::choose(&gpu, &other.into(&square)), Tile::STAGED);
        }
    }
}
