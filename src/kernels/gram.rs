//! Gram matrices: stored, centred, or multiplied and summed without being stored.

use std::ops::Range;

use super::launch::{MAX_ITERATIONS, WIDE_QUADS, each_quad, require, require_shapes};
use super::{Kernel, Matmul, Matrix, Slices, column_sums};
use crate::gpu::shaders::gram::NAME;
use crate::gpu::shaders::lanes::Shape as Lanes;
use crate::gpu::shaders::pairs::LONGEST_BATCH as BATCH;
use crate::gpu::shaders::{Walk, gram, gram_diagonal, gram_moments, gram_product, gram_transpose, transposed};
use crate::gpu::{Buffer, Gpu, GpuResult, Grid, Recording};

/// The most columns in a row.
const MAX_COLUMNS: usize = 8192;
/// The workgroups that keep a GPU busy.
const BUSY: usize = 1024;
/// The most other rows in a slice.
const LONGEST_SLICE: usize = 1024;
/// The piece of K that the `cpu` adapter stores for a product, which stays in a core's cache.
const PIECE_ROWS: usize = 64;
const PIECE_COLUMNS: usize = 1024;

/// Rows as the invocations that own them read them. Rows that serve many times are worth keeping in this form.
#[derive(Clone)]
pub(crate) struct Transposed {
    buffer: Buffer,
    quads: usize,
}

impl Transposed {
    pub fn record(recording: &mut Recording, rows: &Matrix) -> GpuResult<Self> {
        let tile = if recording.gpu().is_native() { transposed::NATIVE_TILE } else { transposed::GPU_TILE };
        let quads = rows.rows().div_ceil(4);
        let buffer = recording.gpu().buffer(4 * quads.next_multiple_of(tile) * rows.columns())?;
        gram_transpose::Arguments { rows, transposed: &buffer }
            .dispatch(recording, Grid::invocations(quads * rows.quads(), 1))?;
        Ok(Self { buffer, quads })
    }
}

/// One dispatch over the pairs of own and other rows, as `lib/pairs.wgsl` walks them.
struct Pass {
    walk: Walk,
    shape: Lanes,
    slices: usize,
}

impl Pass {
    /// The passes over this many `quads` of own rows, with a `share` of the `other` rows in each slice. On the native
    /// adapter, whole wide vectors go first, and then the rest.
    fn over(gpu: &Gpu, quads: usize, other: &Matrix, share: usize) -> Vec<Self> {
        let pass = |quads: Range<usize>, shape: Lanes, in_a_workgroup: usize| Self {
            walk: Walk {
                first_quad: quads.start as u32,
                end_quad: quads.end as u32,
                workgroups: quads.len().div_ceil(in_a_workgroup) as u32,
                share: share as u32,
            },
            shape,
            slices: other.rows().div_ceil(share),
        };
        if !gpu.is_native() {
            return vec![pass(0..quads, Lanes::Four, transposed::GPU_TILE)];
        }
        let wide = quads / WIDE_QUADS * WIDE_QUADS;
        let mut passes = vec![pass(0..wide, Lanes::Sixteen, WIDE_QUADS), pass(wide..quads, Lanes::Four, 1)];
        passes.retain(|pass| pass.walk.workgroups > 0);
        passes
    }

    fn grid(&self, layers: usize) -> Grid {
        Grid::workgroups(self.walk.workgroups as usize * self.slices, layers)
    }
}

/// The other rows in a slice: few enough to keep a GPU busy, and to stay within the cap on an invocation's loops.
fn share(own_quads: usize, other: &Matrix) -> usize {
    let longest = (MAX_ITERATIONS / (other.columns() + 64) * BATCH / 4).min(LONGEST_SLICE);
    let slices = BUSY.div_ceil(own_quads.div_ceil(transposed::GPU_TILE));
    other.rows().div_ceil(slices).max(4 * BATCH).min(longest).next_multiple_of(BATCH)
}

/// The rows of y that make the columns of one piece of K, and their weights in a product.
struct Stretch {
    y: Matrix,
    transposed: Transposed,
    weights: Matrix,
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
    y_transposed: Option<&'a Transposed>,
}

impl<'a> Gram<'a> {
    /// The Gram matrix of two matrices of one part, with the same 1 to 8192 columns.
    pub fn new(kernel: Kernel, x: &'a Matrix, y: &'a Matrix) -> Self {
        Self { kernel, x, y, y_transposed: None }
    }

    /// Saves transposing y in each run.
    pub(crate) fn with_transposed(self, y: &'a Transposed) -> Self {
        Self { y_transposed: Some(y), ..self }
    }

    fn check(&self) -> GpuResult<()> {
        let columns = self.x.columns();
        require_shapes(
            NAME,
            &[("x", self.x, [1, self.x.rows(), columns]), ("y", self.y, [1, self.y.rows(), columns])],
        )?;
        require(NAME, columns <= MAX_COLUMNS, &format!("a row may have at most {MAX_COLUMNS} columns"))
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
        self.check()?;
        let gpu = &recording.gpu().clone();
        let zeros = Matrix::zeros(gpu, 1, self.y.rows())?;
        let no_row_offsets = zeros.with_columns(1).repeated_row(self.x.rows());
        let row_offsets = row_offsets.unwrap_or(&no_row_offsets);
        let column_offsets = column_offsets.unwrap_or(&zeros);
        let shapes = [
            ("gram", gram, [1, self.x.rows(), self.y.rows()]),
            ("row_offsets", row_offsets, [1, self.x.rows(), 1]),
            ("column_offsets", column_offsets, [1, 1, self.y.rows()]),
        ];
        require_shapes(NAME, &shapes)?;
        let own = match self.y_transposed {
            Some(transposed) => transposed.clone(),
            None => Transposed::record(recording, self.y)?,
        };
        // On a processor, adjacent invocations then go along a few rows of the result.
        let share = if gpu.is_native() { BATCH } else { share(own.quads, self.x) };
        for pass in Pass::over(gpu, own.quads, self.x, share) {
            let arguments = gram::Arguments {
                own: &own.buffer,
                other: self.x,
                kernel: self.kernel.params()?,
                walk: pass.walk,
                gram,
                row_offsets,
                column_offsets,
                function: self.kernel.function.number(),
                lowered: self.kernel.lowered,
                shape: pass.shape,
            };
            arguments.dispatch(recording, pass.grid(1))?;
        }
        Ok(())
    }

    /// Records (K - `shift`) `weights` without storing K. A shift near K's values saves the digits of a wide kernel.
    pub fn product(&self, recording: &mut Recording, shift: f32, weights: &Matrix) -> GpuResult<Matrix> {
        self.check()?;
        require_shapes(NAME, &[("weights", weights, [1, self.y.rows(), weights.columns()])])?;
        let product = Matrix::zeros(recording.gpu(), self.x.rows(), weights.columns())?;
        if recording.gpu().is_native() {
            self.multiply_in_pieces(recording, shift, weights, &product)?;
        } else {
            self.multiply_in_registers(recording, shift, weights, &product)?;
        }
        Ok(product)
    }

    /// On a GPU, K is computed again for each sixteen columns of `weights`.
    fn multiply_in_registers(
        &self,
        recording: &mut Recording,
        shift: f32,
        weights: &Matrix,
        product: &Matrix,
    ) -> GpuResult<()> {
        let gpu = &recording.gpu().clone();
        let own = Transposed::record(recording, self.x)?;
        for pass in Pass::over(gpu, own.quads, self.y, share(own.quads, self.y)) {
            let (terms, first) = Slices::of(gpu, pass.slices, product)?;
            let arguments = gram_product::Arguments {
                own: &own.buffer,
                other: self.y,
                kernel: self.kernel.params()?,
                walk: pass.walk,
                weights,
                product: &first,
                slice_step: terms.quad_step(),
                shift,
                function: self.kernel.function.number(),
                lowered: self.kernel.lowered,
                shape: pass.shape,
            };
            arguments.dispatch(recording, pass.grid(weights.quads().div_ceil(gram_product::WIDE)))?;
            let flat = |matrix: &Matrix, rows| Matrix::within(matrix.buffer(), 0, 1, rows, terms.step);
            column_sums(recording, &flat(&first, pass.slices), None, &flat(product, 1), Slices::WHOLE)?;
        }
        Ok(())
    }

    /// On the `cpu` adapter, each thread stores a piece of K at a time and has the library multiply it.
    fn multiply_in_pieces(
        &self,
        recording: &mut Recording,
        shift: f32,
        weights: &Matrix,
        product: &Matrix,
    ) -> GpuResult<()> {
        let gpu = &recording.gpu().clone();
        let shifts = Matrix::from_rows(gpu, PIECE_COLUMNS, &[shift; PIECE_COLUMNS])?;
        let mut stretches = Vec::new();
        for first in (0..self.y.rows()).step_by(PIECE_COLUMNS) {
            let count = PIECE_COLUMNS.min(self.y.rows() - first);
            let y = self.y.row_range(first, count)?;
            let transposed = Transposed::record(recording, &y)?;
            stretches.push(Stretch { y, transposed, weights: weights.row_range(first, count)? });
        }
        let firsts: Vec<usize> = (0..self.x.rows()).step_by(PIECE_ROWS).collect();
        recording.side_by_side("gram_product", recording.shares(&firsts), |recording, firsts| {
            let scratch = gpu.buffer(PIECE_ROWS * PIECE_COLUMNS)?;
            for &first in firsts {
                let count = PIECE_ROWS.min(self.x.rows() - first);
                let x = self.x.row_range(first, count)?;
                for (index, Stretch { y, transposed, weights }) in stretches.iter().enumerate() {
                    let piece = Matrix::within(&scratch, 0, 1, count, y.rows());
                    let shifts = Matrix::within(shifts.buffer(), 0, 1, 1, y.rows());
                    let gram = Gram::new(self.kernel, &x, y).with_transposed(transposed);
                    gram.record_less(recording, None, Some(&shifts), &piece)?;
                    let term = Matmul::new(&piece, weights);
                    let term = if index == 0 { term } else { term.accumulate() };
                    term.record(recording, &product.row_range(first, count)?)?;
                }
            }
            Ok(())
        })
    }

    /// Sums over each row of K - `shift`, which is not stored. It waits for the device.
    pub fn moments(&self, gpu: &Gpu, shift: f32) -> GpuResult<Vec<RowMoments>> {
        self.check()?;
        let mut recording = Recording::new(gpu);
        let diagonal = self.kernel.diagonal(&mut recording, self.x)?;
        let other_diagonal = &self.kernel.diagonal(&mut recording, self.y)?;
        let own = Transposed::record(&mut recording, self.x)?;
        let own_diagonal = Transposed::record(&mut recording, &diagonal)?;
        let share = if gpu.is_native() { LONGEST_SLICE } else { share(own.quads, self.y) };
        let moments = &Matrix::in_parts(gpu, gram_moments::MOMENTS, self.y.rows().div_ceil(share), self.x.rows())?;
        for pass in Pass::over(gpu, own.quads, self.y, share) {
            let arguments = gram_moments::Arguments {
                own: &own.buffer,
                other: self.y,
                kernel: self.kernel.params()?,
                walk: pass.walk,
                own_diagonal: &own_diagonal.buffer,
                other_diagonal,
                moments,
                shift,
                function: self.kernel.function.number(),
                lowered: self.kernel.lowered,
                shape: pass.shape,
            };
            arguments.dispatch(&mut recording, pass.grid(1))?;
        }
        let mut program = recording.finish(&[moments.buffer(), diagonal.buffer()])?;
        program.run()?;
        let of_row = |row: usize| {
            let stored = program.output(0);
            let terms =
                |part| (0..moments.rows()).map(move |slice| f64::from(moments.row_in(stored, slice, part)[row]));
            RowMoments {
                diagonal: diagonal.row_in(program.output(1), row, 0)[0].into(),
                sum: terms(gram_moments::SUM).sum(),
                squares: terms(gram_moments::SQUARES).sum(),
                magnitudes: terms(gram_moments::MAGNITUDES).sum(),
                distances: terms(gram_moments::DISTANCES).sum(),
                nearest: terms(gram_moments::NEAREST).fold(f64::INFINITY, f64::min),
                farthest: terms(gram_moments::FARTHEST).fold(0.0, f64::max),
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
        require(gram_diagonal::NAME, fits, &format!("the rows may have one part of at most {MAX_COLUMNS} columns"))?;
        let diagonal = Matrix::zeros(recording.gpu(), rows.rows(), 1)?;
        let function = self.function.number();
        gram_diagonal::Arguments { rows, diagonal: &diagonal, kernel: self.params()?, function, lowered: self.lowered }
            .dispatch(recording, each_quad(&diagonal))?;
        Ok(diagonal)
    }
}
