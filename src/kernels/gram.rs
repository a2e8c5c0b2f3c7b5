//! Gram matrices: stored, centred, or multiplied and summed without being stored.

use super::gram_function::KernelParams;
use super::launch::{MAX_ITERATIONS, each_quad, require, require_shapes, workgroups};
use super::matrix::View;
use super::{Kernel, Matrix, Slices, column_sums};
use crate::gpu::{Buffer, Gpu, GpuResult, Params, Recording, Shader, Tuning, params};

const GRAM: [Shader; 2] = shuffling_shader!("gram", "math", "kernel", "pairs");
const PRODUCT: [Shader; 2] = shuffling_shader!("gram_product", "math", "kernel", "pairs");
const MOMENTS: [Shader; 2] = shuffling_shader!("gram_moments", "math", "kernel", "pairs");
const DIAGONAL: Shader = shader!("gram_diagonal", "math", "kernel");

params! {
    struct GramParams {
        own: View, other: View, kernel: KernelParams, gram: View, row_offsets: View, column_offsets: View, share: u32,
    }
}
params! {
    struct ProductParams {
        own: View, other: View, kernel: KernelParams, weights: View, product: View,
        share: u32, slices: u32, slice_step: u32, shift: f32,
    }
}
params! { struct MomentsParams { own: View, other: View, kernel: KernelParams, moments: View, share: u32, shift: f32 } }
params! { struct DiagonalParams { rows: View, diagonal: View, kernel: KernelParams } }

/// The most columns in a row.
const MAX_COLUMNS: usize = 8192;
/// The most quads of a row that an invocation keeps in registers.
const MAX_HELD: usize = 16;
/// The rows on each side from which a matrix repays a longer compilation.
const LARGE: usize = 3000;

/// How the pairs of rows are cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GramTile {
    high: u32,
    batch: u32,
    group: u32,
    held: bool,
    staged: bool,
}

impl GramTile {
    /// An invocation keeps eight whole rows of up to 64 columns to itself: for a software adapter.
    pub const HELD: Self = Self { high: 2, batch: 1, group: 8, held: true, staged: false };
    /// The same with sixteen rows, which is faster but slower to compile: for large matrices there.
    pub const HELD_LARGE: Self = Self { high: 4, ..Self::HELD };
    /// 4 x 8 pairs an invocation, straight from memory: for wider rows on a software adapter.
    pub const DIRECT: Self = Self { high: 1, batch: 8, group: 8, held: false, staged: false };
    /// 256 x 8 pairs a workgroup through workgroup memory, 4 x 8 an invocation: for a GPU.
    pub const STAGED: Self = Self { high: 1, batch: 8, group: 64, held: false, staged: true };
    /// Every tile.
    pub const ALL: [Self; 4] = [Self::HELD, Self::HELD_LARGE, Self::DIRECT, Self::STAGED];
}

/// One dispatch over the pairs of `own` and `other` rows, as `lib/pairs.wgsl` walks them.
struct Walk<'a> {
    shuffles: bool,
    constants: Vec<(&'static str, u32)>,
    buffers: Vec<(&'static str, &'a Buffer)>,
    kernel: KernelParams,
    groups: usize,
    share: u32,
    slices: usize,
}

impl Walk<'_> {
    /// Records the walk, `passes` times over, by the form of `shader` that suits its tile.
    fn dispatch(
        &self,
        recording: &mut Recording,
        shader: &[Shader; 2],
        params: &impl Params,
        passes: usize,
    ) -> GpuResult<()> {
        let groups = workgroups(self.groups, self.slices * passes);
        recording.dispatch(&shader[usize::from(self.shuffles)], &self.constants, params, &self.buffers, groups)
    }
}

/// The Gram matrix K\[i, j\] = k(x\[i\], y\[j\]) of the rows of two matrices.
///
/// ```
/// use foreshock::gpu::{Gpu, Recording};
/// use foreshock::kernels::{Function, Gram, Kernel, Matrix};
///
/// let gpu = Gpu::new()?;
/// let rows = Matrix::from_rows(&gpu, 2, &[0.0, 0.0, 3.0, 4.0])?;
/// let gram = Matrix::zeros(&gpu, 2, 2)?;
/// let mut recording = Recording::new(&gpu);
/// Gram::new(Kernel::new(Function::Cauchy, 25.0), &rows, &rows).record(&mut recording, &gram)?;
/// recording.run()?;
/// assert!((gram.read()?[1] - 0.5).abs() < 1e-6);
/// # Ok::<(), foreshock::gpu::GpuError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Gram<'a> {
    kernel: Kernel,
    x: &'a Matrix,
    y: &'a Matrix,
    tile: Option<GramTile>,
}

impl<'a> Gram<'a> {
    /// The Gram matrix of two matrices of one part, with the same 1 to 8192 columns.
    pub fn new(kernel: Kernel, x: &'a Matrix, y: &'a Matrix) -> Self {
        Self { kernel, x, y, tile: None }
    }

    /// Overrides the tile that the adapter and the sizes would choose.
    pub fn tile(self, tile: impl Into<Option<GramTile>>) -> Self {
        Self { tile: tile.into(), ..self }
    }

    fn walk(&self, gpu: &Gpu, own: &'a Matrix, other: &'a Matrix) -> GpuResult<Walk<'a>> {
        let columns = self.x.columns();
        let shapes = [("x", self.x, [1, self.x.rows(), columns]), ("y", self.y, [1, self.y.rows(), columns])];
        require_shapes(GRAM[0].name, &shapes)?;
        require(GRAM[0].name, columns <= MAX_COLUMNS, &format!("a row may have at most {MAX_COLUMNS} columns"))?;
        let (tile, busy) = match gpu.tuning() {
            Tuning::Software if own.quads() > MAX_HELD => (GramTile::DIRECT, 16),
            Tuning::Software if own.rows() >= LARGE && other.rows() >= LARGE => (GramTile::HELD_LARGE, 16),
            Tuning::Software => (GramTile::HELD, 16),
            Tuning::Hardware => (GramTile::STAGED, 1024usize),
        };
        let tile = self.tile.unwrap_or(tile);
        require(GRAM[0].name, !tile.held || own.quads() <= MAX_HELD, "the rows are too wide for this tile")?;
        let groups = own.rows().div_ceil((4 * tile.high * tile.group) as usize);
        // Slices short enough to keep `busy` workgroups going, and to stay within the cap on an invocation's loops.
        let longest = (MAX_ITERATIONS / (own.quads() + 8) / tile.high as usize).min(1024);
        let share = other.rows().div_ceil(busy.div_ceil(groups)).max(32).min(longest).next_multiple_of(8);
        let mut constants = vec![
            ("HIGH", tile.high),
            ("BATCH", tile.batch),
            ("GROUP", tile.group),
            ("HELD", if tile.held { own.quads() as u32 } else { 0 }),
            ("STAGED", tile.staged.into()),
        ];
        constants.extend(self.kernel.constants());
        let (buffers, slices) = (vec![("own", &own.buffer), ("other", &other.buffer)], other.rows().div_ceil(share));
        let shuffles = !tile.staged && gpu.shuffles();
        Ok(Walk { shuffles, constants, buffers, kernel: self.kernel.params()?, groups, share: share as u32, slices })
    }

    /// Records K into `gram`.
    pub fn record(&self, recording: &mut Recording, gram: &Matrix) -> GpuResult<()> {
        self.record_less(recording, None, None, gram)
    }

    /// Records K less a column of `row_offsets` and a row of `column_offsets`. The means of K's rows, and those of its
    /// columns less the mean of all, make it the centred matrix.
    pub fn record_less(
        &self,
        recording: &mut Recording,
        row_offsets: Option<&Matrix>,
        column_offsets: Option<&Matrix>,
        gram: &Matrix,
    ) -> GpuResult<()> {
        let (rows, columns) = (self.x.rows(), self.y.rows());
        let mut walk = self.walk(recording.gpu(), self.y, self.x)?;
        let mut matrices = vec![("gram", gram, [1, rows, columns])];
        matrices.extend(row_offsets.map(|offsets| ("row_offsets", offsets, [1, rows, 1])));
        matrices.extend(column_offsets.map(|offsets| ("column_offsets", offsets, [1, 1, columns])));
        require_shapes(GRAM[0].name, &matrices)?;
        walk.buffers.extend(matrices.iter().map(|&(name, matrix, _)| (name, &matrix.buffer)));
        walk.constants.push(("ROW_OFFSETS", row_offsets.is_some().into()));
        walk.constants.push(("COLUMN_OFFSETS", column_offsets.is_some().into()));
        let [row_offsets, column_offsets] = [row_offsets, column_offsets].map(|offsets| offsets.unwrap_or(gram).view);
        let Walk { kernel, share, .. } = walk;
        let (own, other) = (self.y.view, self.x.view);
        let params = GramParams { own, other, kernel, gram: gram.view, row_offsets, column_offsets, share };
        walk.dispatch(recording, &GRAM, &params, 1)
    }

    /// Records (K - `shift`) `weights` without storing K. A shift near K's values saves the digits of a wide kernel.
    ///
    /// K is computed again for each 32 columns of `weights`.
    pub fn product(&self, recording: &mut Recording, shift: f32, weights: &Matrix) -> GpuResult<Matrix> {
        require_shapes(PRODUCT[0].name, &[("weights", weights, [1, self.y.rows(), weights.columns()])])?;
        let gpu = recording.gpu().clone();
        let mut walk = self.walk(&gpu, self.x, self.y)?;
        let product = Matrix::zeros(&gpu, self.x.rows(), weights.columns())?;
        let (terms, first) = Slices::of(&gpu, walk.slices, &product)?;
        let wide = weights.quads().next_power_of_two().min(8);
        walk.constants.push(("WIDE", wide as u32));
        walk.buffers.extend([("weights", &weights.buffer), ("product", &first.buffer)]);
        let (slices, slice_step) = terms.params();
        let params = ProductParams {
            own: self.x.view,
            other: self.y.view,
            kernel: walk.kernel,
            weights: weights.view,
            product: first.view,
            share: walk.share,
            slices,
            slice_step,
            shift,
        };
        walk.dispatch(recording, &PRODUCT, &params, weights.quads().div_ceil(wide))?;
        let flat = |matrix: &Matrix, rows| Matrix::within(&matrix.buffer, 0, 1, rows, terms.step);
        column_sums(recording, &flat(&first, walk.slices), None, &flat(&product, 1), Slices::WHOLE)?;
        Ok(product)
    }

    /// Sums over each row of K - `shift`, which is not stored. It waits for the device.
    pub fn moments(&self, gpu: &Gpu, shift: f32) -> GpuResult<Vec<RowMoments>> {
        let (mut walk, mut recording) = (self.walk(gpu, self.x, self.y)?, Recording::new(gpu));
        let own_diagonal = self.kernel.diagonal(&mut recording, self.x)?;
        let other_diagonal = self.kernel.diagonal(&mut recording, self.y)?;
        let moments = Matrix::in_parts(gpu, 6, walk.slices, self.x.rows())?;
        walk.buffers.extend([("own_diagonal", &own_diagonal.buffer), ("other_diagonal", &other_diagonal.buffer)]);
        walk.buffers.push(("moments", &moments.buffer));
        let Walk { kernel, share, .. } = walk;
        let params =
            MomentsParams { own: self.x.view, other: self.y.view, kernel, moments: moments.view, share, shift };
        walk.dispatch(&mut recording, &MOMENTS, &params, 1)?;
        let mut program = recording.finish(&[&moments.buffer, &own_diagonal.buffer])?;
        program.run()?;
        let of_row = |row: usize| {
            let (moments, stored) = (&moments, program.output(0));
            let terms = |part| (0..walk.slices).map(move |slice| f64::from(moments.row_in(stored, slice, part)[row]));
            RowMoments {
                diagonal: own_diagonal.row_in(program.output(1), row, 0)[0].into(),
                sum: terms(0).sum(),
                squares: terms(1).sum(),
                magnitudes: terms(2).sum(),
                distances: terms(3).sum(),
                nearest: terms(4).fold(f64::INFINITY, f64::min),
                farthest: terms(5).fold(0.0, f64::max),
            }
        };
        Ok((0..self.x.rows()).map(of_row).collect())
    }
}

/// What [`Gram::moments`] finds for a row x, over all rows y. Distances are those in the kernel's feature space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowMoments {
    /// k(x, x)
    pub diagonal: f64,
    /// Σ (k(x, y) - shift)
    pub sum: f64,
    /// Σ (k(x, y) - shift)²
    pub squares: f64,
    /// Σ |k(x, y) - shift|
    pub magnitudes: f64,
    /// The sum of the distances.
    pub distances: f64,
    /// The least distance.
    pub nearest: f64,
    /// The greatest distance.
    pub farthest: f64,
}

impl Kernel {
    /// Records the column of k(x, x) for each of `rows`.
    pub fn diagonal(self, recording: &mut Recording, rows: &Matrix) -> GpuResult<Matrix> {
        let fits = rows.parts() == 1 && rows.columns() <= MAX_COLUMNS;
        require(DIAGONAL.name, fits, &format!("the rows may have one part of at most {MAX_COLUMNS} columns"))?;
        let diagonal = Matrix::zeros(recording.gpu(), rows.rows(), 1)?;
        let params = DiagonalParams { rows: rows.view, diagonal: diagonal.view, kernel: self.params()? };
        let buffers = [("rows", &rows.buffer), ("diagonal", &diagonal.buffer)];
        recording.dispatch(&DIAGONAL, &self.constants(), &params, &buffers, each_quad(&diagonal))?;
        Ok(diagonal)
    }
}
