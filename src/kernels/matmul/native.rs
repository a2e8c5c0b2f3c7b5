//! Products on the `cpu` adapter: a library multiplies blocks of rows, and the epilogue follows while they are in cache.

use std::ops::Range;

use super::{Assignment, Matmul};
use crate::gpu::shaders::{matmul_epilogue, row_product};
use crate::gpu::{Gpu, GpuResult, Grid, Product, Recording};
use crate::kernels::launch::{each_span, lanes, overlapping_lanes};
use crate::kernels::{Matrix, Slices, add, column_sums};

/// The rows of a block. The library packs B again for each, and the blocks are what threads share.
const BLOCK_ROWS: usize = 128;
/// The terms that are added up at a time. The library cuts longer sums in ways that depend on the number of rows, and a
/// row's score must not.
const STRETCH: usize = row_product::STRETCH;
/// With fewer multiply-adds than this, a product is over before another thread could join in.
const SMALL: usize = 1 << 17;

/// Some rows of one part of one slice.
struct Block<'a> {
    assignment: Assignment<'a>,
    rows: Range<usize>,
    part: usize,
    slice: usize,
}

pub(super) fn record(recording: &mut Recording, assignments: &[Assignment]) -> GpuResult<()> {
    let mut blocks = Vec::new();
    let mut multiply_adds = 0;
    for &assignment in assignments {
        let Assignment { product, c } = assignment;
        if product.accumulate && !product.is_plain() {
            // The epilogue must not see what C held.
            let term = c.zeros_like(recording.gpu())?;
            Matmul { accumulate: false, ..product }.record(recording, &term)?;
            add(recording, 1.0, &term, c)?;
            continue;
        }
        multiply_adds += c.shape().iter().product::<usize>() * product.depth();
        let block_rows = c.rows().div_ceil(c.rows().div_ceil(BLOCK_ROWS)).next_multiple_of(4);
        for first in (0..c.rows()).step_by(block_rows) {
            let rows = first..c.rows().min(first + block_rows);
            for slice in 0..product.slices.count {
                blocks.extend((0..c.parts()).map(|part| Block { assignment, rows: rows.clone(), part, slice }));
            }
        }
    }
    let tasks = blocks.chunks(if multiply_adds < SMALL { usize::MAX } else { 1 });
    recording
        .side_by_side("matmul", tasks, |recording, blocks| blocks.iter().try_for_each(|block| block.record(recording)))
}

impl Block<'_> {
    fn record(&self, recording: &mut Recording) -> GpuResult<()> {
        let Assignment { product, c } = self.assignment;
        let is_transposed = product.transpose_a || product.transpose_b;
        let has_more_to_do = product.accumulate || product.slices.count > 1 || product.column_sums.is_some();
        if c.rows() == 1 && !is_transposed && !has_more_to_do {
            return self.record_one_row(recording);
        }
        let share = product.depth().div_ceil(product.slices.count);
        let depth = product.depth().min(self.slice * share)..product.depth().min((self.slice + 1) * share);
        let operand = |matrix: &Matrix, transposed: bool| {
            let stored = matrix.operand(self.part);
            if transposed { stored.transposed() } else { stored }
        };
        let a = operand(product.a, product.transpose_a).rows(self.rows.clone()).columns(depth.clone());
        let b = operand(product.b, product.transpose_b).rows(depth.clone());
        let c = &product.slices.term(c, self.slice).part(self.part).row_range(self.rows.start, self.rows.len())?;
        for first in (0..depth.len().max(1)).step_by(STRETCH) {
            let terms = first..depth.len().min(first + STRETCH);
            let stretch = Product::new(a.columns(terms.clone()), b.rows(terms), c.operand(0));
            recording.product(Product { accumulate: product.accumulate || first > 0, ..stretch })?;
        }

        if let Some(sums) = product.column_sums.filter(|_| self.rows.start == 0 && !depth.is_empty()) {
            let terms = product.b.part(self.part).row_range(depth.start, depth.len())?;
            column_sums(
                recording,
                &terms,
                None,
                &product.slices.term(sums, self.slice).part(self.part),
                Slices::WHOLE,
            )?;
        }
        if product.is_plain() {
            return Ok(());
        }
        let gpu = &recording.gpu().clone();
        let bias = &self.bias(gpu)?;
        matmul_epilogue::Arguments { bias, c, activation: product.activation as usize, shape: lanes(gpu, c.quads()) }
            .dispatch(recording, each_span(gpu, c))
    }

    fn record_one_row(&self, recording: &mut Recording) -> GpuResult<()> {
        let Assignment { product, c } = self.assignment;
        let gpu = &recording.gpu().clone();
        let shape = overlapping_lanes(gpu, c.quads());
        let invocations = c.quads().div_ceil(row_product::VECTORS * shape.lanes() / 4);
        let [a, b, c] = &[product.a, product.b, c].map(|matrix| matrix.part(self.part));
        let activation = product.activation as usize;
        row_product::Arguments { a, b, bias: &self.bias(gpu)?, c, activation, shape }
            .dispatch(recording, Grid::invocations(invocations, 1))
    }

    fn bias(&self, gpu: &Gpu) -> GpuResult<Matrix> {
        let Assignment { product, c } = self.assignment;
        product.bias.map_or_else(|| Matrix::zeros(gpu, 1, c.columns()), |bias| Ok(bias.part(self.part)))
    }
}
