//! Matrices on the device, and views into them.

use super::launch::require;
use crate::gpu::{Buffer, Gpu, GpuResult, params};

params! {
    /// `View` of `lib/view.wgsl`.
    pub(super) struct View { offset: u32, stride: u32, step: u32, parts: u32, turn: u32, rows: u32, columns: u32, band: u32 }
}

/// A row-major `f32` matrix on the device, or a view into one. Clones and views share the memory.
///
/// Rows are padded with zeros to a multiple of four columns. A matrix may have several *parts* of one shape side by
/// side, which a kernel treats alike in one dispatch. A kernel's output must not share a buffer with its inputs.
#[derive(Clone)]
pub struct Matrix {
    pub(super) buffer: Buffer,
    pub(super) view: View,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(gpu: &Gpu, rows: usize, columns: usize) -> GpuResult<Self> {
        Self::in_parts(gpu, 1, rows, columns)
    }

    /// `parts` matrices of zeros, side by side.
    pub fn in_parts(gpu: &Gpu, parts: usize, rows: usize, columns: usize) -> GpuResult<Self> {
        require("matrix", parts > 0 && rows > 0 && columns > 0, "no size may be zero")?;
        let buffer = gpu.buffer(Self::padded_len(parts, rows, columns))?;
        Ok(Self::within(&buffer, 0, parts, rows, columns))
    }

    /// A copy of row-major `values`.
    pub fn from_rows(gpu: &Gpu, columns: usize, values: &[f32]) -> GpuResult<Self> {
        let matrix = Self::zeros(gpu, values.len() / columns.max(1), columns)?;
        matrix.write(values)?;
        Ok(matrix)
    }

    /// Zeros of this matrix's shape, in a buffer of their own.
    pub fn zeros_like(&self, gpu: &Gpu) -> GpuResult<Self> {
        Self::in_parts(gpu, self.parts(), self.rows(), self.columns())
    }

    /// The number of values that a matrix of this shape takes up.
    pub(crate) fn padded_len(parts: usize, rows: usize, columns: usize) -> usize {
        columns.div_ceil(4).saturating_mul(4).saturating_mul(parts).saturating_mul(rows)
    }

    /// The matrix that starts `offset` values, a multiple of four, into `buffer`.
    pub(crate) fn within(buffer: &Buffer, offset: usize, parts: usize, rows: usize, columns: usize) -> Self {
        let [offset, step, parts, rows, columns] =
            [offset / 4, columns.div_ceil(4), parts, rows, columns].map(|n| n as u32);
        let view = View { offset, stride: parts * step, step, parts, rows, columns, ..View::default() };
        Self { buffer: buffer.clone(), view }
    }

    /// The same place in another buffer.
    pub(crate) fn moved_to(&self, buffer: &Buffer) -> Self {
        Self { buffer: buffer.clone(), view: self.view }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.view.rows as usize
    }

    /// The number of columns in one part.
    pub fn columns(&self) -> usize {
        self.view.columns as usize
    }

    /// The number of parts.
    pub fn parts(&self) -> usize {
        self.view.parts as usize
    }

    /// The buffer that holds it.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub(super) fn shape(&self) -> [usize; 3] {
        [self.parts(), self.rows(), self.columns()]
    }

    pub(super) fn quads(&self) -> usize {
        self.columns().div_ceil(4)
    }

    fn viewed(&self, view: View) -> Self {
        Self { buffer: self.buffer.clone(), view }
    }

    /// One part; the index wraps around.
    pub fn part(&self, index: usize) -> Self {
        let View { offset, step, parts, turn, .. } = self.view;
        let offset = offset + (index as u32 + turn) % parts * step;
        self.viewed(View { offset, parts: 1, turn: 0, ..self.view })
    }

    /// The parts in cyclic order from part `first`.
    pub fn turned(&self, first: usize) -> Self {
        self.viewed(View { turn: (self.view.turn + first as u32) % self.view.parts, ..self.view })
    }

    /// The first part, `parts` times over, to be read.
    pub fn repeated(&self, parts: usize) -> Self {
        self.viewed(View { parts: parts.max(1) as u32, step: 0, ..self.part(0).view })
    }

    /// The parts of a whole matrix as one, padding included.
    pub(crate) fn joined(&self) -> Self {
        let View { step, parts, columns, .. } = self.view;
        self.viewed(View { columns: 4 * step * (parts - 1) + columns, parts: 1, turn: 0, ..self.view })
    }

    /// With more or fewer of the zeros that end its last quad as columns, to be read.
    pub(crate) fn with_columns(&self, columns: usize) -> Self {
        self.viewed(View { columns: columns.min(4 * self.quads()) as u32, ..self.view })
    }

    /// `count` columns from `first`. Both ends lie at a multiple of four, or the range ends with the row.
    pub fn column_range(&self, first: usize, count: usize) -> GpuResult<Self> {
        let end = first + count;
        let aligned = first.is_multiple_of(4) && (end.is_multiple_of(4) || end == self.columns());
        require("matrix", aligned && count > 0 && end <= self.columns(), "a range of columns must cover whole quads")?;
        Ok(self.viewed(View { offset: self.view.offset + first as u32 / 4, columns: count as u32, ..self.view }))
    }

    /// `count` rows from `first`.
    pub fn row_range(&self, first: usize, count: usize) -> GpuResult<Self> {
        require("matrix", count > 0 && first + count <= self.rows(), "the rows are out of range")?;
        let offset = self.view.offset + first as u32 * self.view.stride;
        Ok(self.viewed(View { offset, rows: count as u32, ..self.view }))
    }

    /// Where one part of one row starts in the buffer.
    fn start(&self, row: usize, part: usize) -> usize {
        let View { offset, stride, step, parts, turn, .. } = self.view;
        let turned = part as u32 + turn;
        4 * (offset + row as u32 * stride + if turned >= parts { turned - parts } else { turned } * step) as usize
    }

    /// Where each row of each part starts, in the order of [`write`](Self::write).
    fn starts(&self) -> impl Iterator<Item = usize> {
        (0..self.rows()).flat_map(move |row| (0..self.parts()).map(move |part| self.start(row, part)))
    }

    /// One part of one row, in a copy of the whole buffer.
    pub(crate) fn row_in<'a>(&self, contents: &'a [f32], row: usize, part: usize) -> &'a [f32] {
        &contents[self.start(row, part)..][..self.columns()]
    }

    /// Overwrites the first rows with `values`: row by row, and part by part within a row.
    pub fn write(&self, values: &[f32]) -> GpuResult<()> {
        let View { offset, stride, parts, .. } = self.view;
        let width = self.parts() * self.columns();
        let fits = values.len().is_multiple_of(width) && values.len() <= self.rows() * width;
        require("matrix", fits, "the values do not make whole rows of it")?;
        require("matrix", stride == parts * self.quads() as u32, "a view of some columns cannot be written")?;
        let first = 4 * offset as usize;
        let mut padded = vec![0.0; values.len() / width * 4 * stride as usize];
        for (start, row) in self.starts().zip(values.chunks(self.columns())) {
            padded[start - first..][..row.len()].copy_from_slice(row);
        }
        self.buffer.write(first, &padded)
    }

    /// Waits for the device and copies the matrix out, in the order of [`write`](Self::write).
    pub fn read(&self) -> GpuResult<Vec<f32>> {
        Ok(self.unpack(&self.buffer.read()?, self.rows()))
    }

    /// Picks the first `rows` rows out of a copy of the whole buffer.
    pub(crate) fn unpack(&self, contents: &[f32], rows: usize) -> Vec<f32> {
        let mut values = Vec::with_capacity(rows * self.parts() * self.columns());
        for start in self.starts().take(rows * self.parts()) {
            values.extend_from_slice(&contents[start..start + self.columns()]);
        }
        values
    }
}

/// A long sum cut into terms that are computed side by side and added later, in order. That keeps a device busy on
/// a small result without atomics, so training repeats exactly.
#[derive(Clone, Copy, Debug)]
pub struct Slices {
    /// The number of terms.
    pub count: usize,
    /// The values from one term to the next in the buffer, a multiple of four.
    pub step: usize,
}

impl Slices {
    /// The whole sum as one term.
    pub const WHOLE: Self = Self { count: 1, step: 0 };

    /// Room for `count` terms of the shape of `like`, and the first of them.
    pub fn of(gpu: &Gpu, count: usize, like: &Matrix) -> GpuResult<(Self, Matrix)> {
        let [parts, rows, columns] = like.shape();
        let first = Matrix::in_parts(gpu, parts, count * rows, columns)?.row_range(0, rows)?;
        Ok((Self { count, step: Matrix::padded_len(parts, rows, columns) }, first))
    }

    pub(super) fn params(self) -> (u32, u32) {
        (self.count.max(1) as u32, self.step as u32 / 4)
    }
}
