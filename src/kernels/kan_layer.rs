//! A whole Kolmogorov-Arnold layer. Its basis is many times as large as its input, so as little of it is stored at a
//! time as keeps the adapter busy.

use std::ops::Range;

use super::{Matmul, Matrix, Slices, Spline, record_in_pairs};
use crate::gpu::{GpuResult, Recording};

/// The rows whose basis stays in a core's cache.
const NATIVE_ROWS: usize = 128;
/// The values of the basis that fill a GPU.
const GPU_VALUES: usize = 1 << 23;
/// A GPU with small buffers gets one value for this many bytes of its largest, since each of its many shards has a basis.
const BYTES_PER_GPU_VALUE: usize = 128;

/// y = expand(x) `combined`, where `combined` is from [`Spline::combine`].
#[derive(Clone, Copy)]
pub(crate) struct KanLayer<'a> {
    pub spline: Spline,
    pub x: &'a Matrix,
    pub combined: &'a Matrix,
}

/// Some rows of one part.
struct Block {
    part: usize,
    rows: Range<usize>,
}

impl Block {
    fn of(&self, matrix: &Matrix) -> GpuResult<Matrix> {
        matrix.part(self.part).row_range(self.rows.start, self.rows.len())
    }
}

/// `rows` in pieces of at most `most`.
fn pieces(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(most).map(move |first| first..rows.end.min(first + most))
}

impl KanLayer<'_> {
    /// Records the layer into `y`, which may be `x` itself.
    pub fn forward(&self, recording: &mut Recording, y: &Matrix) -> GpuResult<()> {
        self.spline.check()?;
        if recording.gpu().is_native() {
            self.forward_in_blocks(recording, y)
        } else {
            self.forward_in_pieces(recording, y)
        }
    }

    /// The same, but a GPU stores the whole basis, which it returns for [`backward`](Self::backward).
    pub fn forward_for_training(&self, recording: &mut Recording, y: &Matrix) -> GpuResult<Option<Matrix>> {
        if recording.gpu().is_native() {
            self.forward(recording, y)?;
            return Ok(None);
        }
        let basis = self.spline.expand(recording, self.x)?;
        Matmul::new(&basis, self.combined).record(recording, y)?;
        Ok(Some(basis))
    }

    /// On a GPU, the rows go through one scratch basis, as many at a time as it holds.
    fn forward_in_pieces(&self, recording: &mut Recording, y: &Matrix) -> GpuResult<()> {
        let [parts, rows, inputs] = self.x.shape();
        let expanded = self.spline.expanded(inputs);
        let values = GPU_VALUES.min(recording.gpu().largest_buffer() as usize / BYTES_PER_GPU_VALUE);
        let most_rows = (values / (parts * expanded)).clamp(1, rows);
        let basis = Matrix::in_parts(recording.gpu(), parts, most_rows, expanded)?;
        for piece in pieces(0..rows, most_rows) {
            let x = &self.x.row_range(piece.start, piece.len())?;
            KanLayer { x, ..*self }.multiply(recording, &basis, &y.row_range(piece.start, piece.len())?)?;
        }
        Ok(())
    }

    /// On the `cpu` adapter, each thread has a scratch basis of its own for its blocks.
    fn forward_in_blocks(&self, recording: &mut Recording, y: &Matrix) -> GpuResult<()> {
        let [parts, rows, inputs] = self.x.shape();
        let in_parts = |rows: Range<usize>| (0..parts).map(move |part| Block { part, rows: rows.clone() });
        let blocks: Vec<_> = pieces(0..rows, NATIVE_ROWS).flat_map(in_parts).collect();
        recording.side_by_side("kan", recording.shares(&blocks), |recording, blocks| {
            let basis = Matrix::zeros(recording.gpu(), NATIVE_ROWS.min(rows), self.spline.expanded(inputs))?;
            for block in blocks {
                let own = KanLayer { x: &block.of(self.x)?, combined: &self.combined.part(block.part), ..*self };
                own.multiply(recording, &basis, &block.of(y)?)?;
            }
            Ok(())
        })
    }

    /// Expands x into the first rows of `scratch`, and multiplies.
    fn multiply(&self, recording: &mut Recording, scratch: &Matrix, y: &Matrix) -> GpuResult<()> {
        let basis = scratch.row_range(0, self.x.rows())?;
        self.spline.expand_into(recording, self.x, &basis)?;
        Matmul::new(&basis, self.combined).record(recording, y)
    }

    /// From the gradient `dy`, adds to `dx`, and returns the gradient of `combined` in slices. With the `basis` of a GPU's
    /// forward pass, there are `slices` of them.
    pub fn backward(
        &self,
        recording: &mut Recording,
        basis: Option<&Matrix>,
        slices: usize,
        dy: &Matrix,
        dx: &Matrix,
    ) -> GpuResult<(Slices, Matrix)> {
        let Some(basis) = basis else { return self.backward_in_blocks(recording, slices, dy, dx) };
        let (slices, dcombined) = Slices::of(recording.gpu(), slices, self.combined)?;
        let dbasis = basis.zeros_like(recording.gpu())?;
        let of_weights = Matmul::new(basis, dy).transpose_a().sliced(slices).into(&dcombined);
        let of_basis = Matmul::new(dy, self.combined).transpose_b().into(&dbasis);
        record_in_pairs(recording, &[of_weights, of_basis])?;
        self.spline.expand_backward(recording, self.x, &dbasis, dx)?;
        Ok((slices, dcombined))
    }

    /// On the `cpu` adapter, finding the basis again is cheaper than fetching it from memory. A task has one slice of
    /// one part.
    fn backward_in_blocks(
        &self,
        recording: &mut Recording,
        slices: usize,
        dy: &Matrix,
        dx: &Matrix,
    ) -> GpuResult<(Slices, Matrix)> {
        let gpu = &recording.gpu().clone();
        let [parts, rows, inputs] = self.x.shape();
        let stretches: Vec<_> = pieces(0..rows, rows.div_ceil(2 * slices)).collect();
        let (slices, dcombined) = Slices::of(gpu, stretches.len(), self.combined)?;
        let tasks = stretches.iter().enumerate().flat_map(|stretch| (0..parts).map(move |part| (stretch, part)));
        recording.side_by_side("kan_backward", tasks, |recording, ((slice, stretch), part)| {
            let scratch = Matrix::zeros(gpu, NATIVE_ROWS.min(rows), self.spline.expanded(inputs))?;
            let sum = slices.term(&dcombined, slice).part(part);
            for rows in pieces(stretch.clone(), NATIVE_ROWS) {
                let is_first = rows.start == stretch.start;
                let block = Block { part, rows };
                let x = block.of(self.x)?;
                let dy = block.of(dy)?;
                let basis = scratch.row_range(0, x.rows())?;
                self.spline.expand_into(recording, &x, &basis)?;
                let term = Matmul::new(&basis, &dy).transpose_a();
                let term = if is_first { term } else { term.accumulate() };
                term.record(recording, &sum)?;
                // The basis has served its purpose, so its gradient takes its place.
                Matmul::new(&dy, &self.combined.part(part)).transpose_b().record(recording, &basis)?;
                self.spline.expand_backward(recording, &x, &basis, &block.of(dx)?)?;
            }
            Ok(())
        })?;
        Ok((slices, dcombined))
    }
}
