//! Matrices on the device, and views into them.

use super::shaders::View;
use super::{Buffer, Gpu, GpuError, GpuResult, Operand};

fn require(holds: bool, problem: &str) -> GpuResult<()> {
    if holds { Ok(()) } else { Err(GpuError::arguments("matrix", problem)) }
}

/// A row-major `f32` matrix on the device, or a view into one. Clones and views share the memory.
///
/// Rows are padded with zeros to a multiple of four columns. A matrix may have several *parts* of one shape side by
/// side, which a kernel treats alike in one dispatch. A kernel's output must not share a buffer with its inputs.
#[derive(Clone)]
pub struct Matrix {
    buffer: Buffer,
    view: View,
    /// Whether it is a ring of 16-bit numbers, as `lib/packed.wgsl` lays them out.
    is_packed: bool,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(gpu: &Gpu, rows: usize, columns: usize) -> GpuResult<Self> {
        Self::in_parts(gpu, 1, rows, columns)
    }

    /// `parts` matrices of zeros, side by side.
    pub fn in_parts(gpu: &Gpu, parts: usize, rows: usize, columns: usize) -> GpuResult<Self> {
        require(parts > 0 && rows > 0 && columns > 0, "no size may be zero")?;
        let buffer = gpu.buffer(Self::padded_len(parts, rows, columns))?;
        Ok(Self::within(&buffer, 0, parts, rows, columns))
    }

    /// Zeros in 16 bits, with a quad of units at the end of each row. Only attention reads them.
    pub(crate) fn packed(gpu: &Gpu, parts: usize, rows: usize, columns: usize) -> GpuResult<Self> {
        require((1..=4).contains(&parts), "a packed ring has at most four parts")?;
        let step = columns.div_ceil(8);
        let words = Self::zeros(gpu, rows, 4 * (parts * step + 1))?;
        let view = View { step: step as u32, parts: parts as u32, columns: columns as u32, ..words.view };
        Ok(Self { view, is_packed: true, ..words })
    }

    /// A stand-in for a matrix that a kernel is told not to use.
    pub(crate) fn unused(gpu: &Gpu) -> GpuResult<Self> {
        Self::zeros(gpu, 1, 1)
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
        let step = columns.div_ceil(4) as u32;
        let view = View {
            offset: (offset / 4) as u32,
            stride: parts as u32 * step,
            step,
            parts: parts as u32,
            turn: 0,
            rows: rows as u32,
            columns: columns as u32,
            slots: rows as u32,
        };
        Self { buffer: buffer.clone(), view, is_packed: false }
    }

    /// The same place in another buffer.
    pub(crate) fn moved_to(&self, buffer: &Buffer) -> Self {
        Self { buffer: buffer.clone(), ..self.clone() }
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

    /// Its buffer, for a `kernel` that writes it. Parts that are one and the same would race.
    pub(crate) fn buffer_to_write(&self, kernel: &'static str) -> GpuResult<&Buffer> {
        let View { parts, step, rows, stride, .. } = self.view;
        let is_repeated = (parts > 1 && step == 0) || (rows > 1 && stride == 0);
        if is_repeated {
            Err(GpuError::arguments(kernel, "a repeated matrix can only be read"))
        } else {
            Ok(&self.buffer)
        }
    }

    /// Where it lies in its buffer, as a shader is told.
    pub(crate) fn view(&self) -> View {
        self.view
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.is_packed
    }

    /// Its parts, rows and columns.
    pub(crate) fn shape(&self) -> [usize; 3] {
        [self.parts(), self.rows(), self.columns()]
    }

    /// The quads, groups of four columns, in a row of one part.
    pub(crate) fn quads(&self) -> usize {
        self.columns().div_ceil(4)
    }

    /// The stretch of its buffer from its first value to its last.
    pub(crate) fn extent(&self) -> std::ops::Range<usize> {
        let View { offset, stride, step, parts, rows, .. } = self.view;
        let last_start = (offset + (rows - 1) * stride + (parts - 1) * step) as usize;
        4 * offset as usize..4 * (last_start + self.quads())
    }

    /// Whether its stretch of a buffer and `other`'s have nothing in common.
    pub(crate) fn is_apart_from(&self, other: &Self) -> bool {
        self.extent().end <= other.extent().start || other.extent().end <= self.extent().start
    }

    /// Another view into the same buffer.
    pub(crate) fn viewed(&self, view: View) -> Self {
        Self { view, ..self.clone() }
    }

    /// One part; the index wraps around.
    pub fn part(&self, index: usize) -> Self {
        let offset = (self.start(0, index % self.parts()) / 4) as u32;
        self.viewed(View { offset, parts: 1, turn: 0, ..self.view })
    }

    /// The parts in cyclic order from part `first`.
    pub fn turned(&self, first: usize) -> Self {
        self.viewed(View { turn: (self.view.turn + (first % self.parts()) as u32) % self.view.parts, ..self.view })
    }

    /// The first part, `parts` times over, to be read.
    pub fn repeated(&self, parts: usize) -> Self {
        self.viewed(View { parts: parts.clamp(1, u16::MAX.into()) as u32, step: 0, ..self.part(0).view })
    }

    /// The first row, `rows` times over, to be read.
    pub(crate) fn repeated_row(&self, rows: usize) -> Self {
        self.viewed(View { rows: rows as u32, stride: 0, ..self.view })
    }

    /// The parts of a whole matrix as one, padding included.
    pub(crate) fn joined(&self) -> Self {
        let View { step, parts, columns, .. } = self.view;
        self.viewed(View { columns: 4 * step * (parts - 1) + columns, parts: 1, turn: 0, ..self.view })
    }

    /// The same matrix with more or fewer `columns`, to be read. Added ones are the zeros that pad its last quad.
    pub(crate) fn with_columns(&self, columns: usize) -> Self {
        self.viewed(View { columns: columns.min(4 * self.quads()) as u32, ..self.view })
    }

    /// `count` columns from `first`. Both ends lie at a multiple of four, or the range ends with the row.
    pub fn column_range(&self, first: usize, count: usize) -> GpuResult<Self> {
        let end = first.saturating_add(count);
        let is_aligned = first.is_multiple_of(4) && (end.is_multiple_of(4) || end == self.columns());
        require(is_aligned && count > 0 && end <= self.columns(), "a range of columns must cover whole quads")?;
        Ok(self.viewed(View { offset: self.view.offset + first as u32 / 4, columns: count as u32, ..self.view }))
    }

    /// `count` rows from `first`.
    pub fn row_range(&self, first: usize, count: usize) -> GpuResult<Self> {
        require(count > 0 && first.saturating_add(count) <= self.rows(), "the rows are out of range")?;
        let offset = self.view.offset + first as u32 * self.view.stride;
        Ok(self.viewed(View { offset, rows: count as u32, slots: count as u32, ..self.view }))
    }

    /// One part, for a product on the `cpu` adapter.
    pub(crate) fn operand(&self, part: usize) -> Operand {
        Operand {
            buffer: self.buffer.clone(),
            offset: self.start(0, part),
            rows: self.rows(),
            columns: self.columns(),
            row_step: 4 * self.view.stride as usize,
            column_step: 1,
        }
    }

    /// Where one part of one row starts in the buffer.
    fn start(&self, row: usize, part: usize) -> usize {
        let View { offset, stride, step, parts, turn, .. } = self.view;
        let turned = part as u32 + turn;
        let stored_part = if turned >= parts { turned - parts } else { turned };
        4 * (offset + row as u32 * stride + stored_part * step) as usize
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
        require(fits, "the values do not make whole rows of it")?;
        require(stride == parts * self.quads() as u32, "a view of some columns cannot be written")?;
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
