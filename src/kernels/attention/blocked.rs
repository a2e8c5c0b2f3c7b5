//! Attention on the `cpu` adapter: for each block of queries, two library products round a softmax.
//!
//! A block's scores are kept as keys x queries. The library then packs only the small side of each product, and each
//! lane of the softmax has a query of its own.

use std::ops::Range;

use super::{Attention, Backward};
use crate::gpu::shaders::{View, attention_softmax, ring_unroll};
use crate::gpu::{GpuResult, Grid, Operand, Product, Recording};
use crate::kernels::Matrix;
use crate::kernels::launch::{each_span, lanes, require};

/// The queries in a block. With more, the products are faster, but more of their scores lie outside the band.
const QUERIES: usize = 48;

/// Some queries of one part, and the keys that any of them sees.
struct Block {
    part: usize,
    queries: Range<usize>,
    keys: Range<usize>,
    /// How many of those keys come before the first query's own.
    lead: usize,
}

/// The blocks, for keys that begin `before` rows before the first query.
fn blocks(attention: &Attention, before: usize) -> Vec<Block> {
    let [parts, rows, _] = attention.queries.shape();
    let mut blocks = Vec::new();
    for first in (0..rows).step_by(QUERIES) {
        let end = rows.min(first + QUERIES);
        let lead = (first + before).min(attention.context - 1);
        let keys = first + before - lead..end + before;
        blocks.extend((0..parts).map(|part| Block { part, queries: first..end, keys: keys.clone(), lead }));
    }
    blocks
}

impl Block {
    fn of_queries(&self, matrix: &Matrix) -> Operand {
        matrix.operand(self.part).rows(self.queries.clone())
    }

    fn of_keys(&self, matrix: &Matrix) -> Operand {
        matrix.operand(self.part).rows(self.keys.clone())
    }

    /// Its corner of a scratch matrix of keys x queries.
    fn within(&self, scratch: &Matrix) -> Operand {
        scratch.operand(0).rows(0..self.keys.len()).columns(0..self.queries.len())
    }

    /// Leaves the softmax's weights in `scores`. The `gradients` of those, if there are any, become those of the scores.
    fn record_weights(
        &self,
        recording: &mut Recording,
        attention: &Attention,
        scores: &Matrix,
        gradients: Option<&Matrix>,
    ) -> GpuResult<()> {
        let queries = self.of_queries(attention.queries).transposed();
        let product = Product::new(self.of_keys(attention.keys), queries, self.within(scores));
        recording.product(Product { factor: scale(attention), ..product })?;
        let shape = attention_softmax::Shape::Sixteen;
        let unused = Matrix::unused(recording.gpu())?;
        let arguments = attention_softmax::Arguments {
            places: &attention.places.entries().row_range(self.queries.start, self.queries.len())?,
            scores: &scores.row_range(0, self.keys.len())?,
            gradients: gradients.unwrap_or(&unused),
            context: attention.context,
            lead: self.lead,
            backward: gradients.is_some(),
            shape,
        };
        arguments.dispatch(recording, Grid::invocations(self.queries.len().div_ceil(shape.lanes()), 1))
    }
}

/// The factor on the scores, 1 / √n.
fn scale(attention: &Attention) -> f32 {
    (attention.queries.columns() as f32).sqrt().recip()
}

/// Room for one block's keys x queries.
fn scratch(recording: &Recording, attention: &Attention) -> GpuResult<Matrix> {
    Matrix::zeros(recording.gpu(), QUERIES + attention.context - 1, QUERIES)
}

/// The rows of `ring` that the chunk's queries see, oldest first.
fn unroll(recording: &mut Recording, attention: &Attention, ring: &Matrix) -> GpuResult<Matrix> {
    let gpu = &recording.gpu().clone();
    let unrolled =
        &Matrix::in_parts(gpu, ring.parts(), attention.context - 1 + attention.queries.rows(), ring.columns())?;
    ring_unroll::Arguments { places: attention.places.entries(), ring, unrolled, shape: lanes(gpu, ring.quads()) }
        .dispatch(recording, each_span(gpu, unrolled))?;
    Ok(unrolled.clone())
}

pub(super) fn forward(recording: &mut Recording, attention: &Attention, output: &Matrix) -> GpuResult<()> {
    output.buffer_to_write(attention_softmax::NAME)?;
    let is_apart =
        [attention.queries, attention.places.entries()].iter().all(|input| input.buffer() != output.buffer());
    require(attention_softmax::NAME, is_apart, "the output needs a buffer of its own")?;
    let keys = &unroll(recording, attention, attention.keys)?;
    let key_view = attention.keys.view();
    let value_view = attention.values.view();
    // Keys and values that are parts of one ring are unrolled once.
    let is_one_ring =
        attention.keys.buffer() == attention.values.buffer() && key_view == View { turn: key_view.turn, ..value_view };
    let values = &if is_one_ring {
        keys.turned((value_view.turn + key_view.parts - key_view.turn) as usize)
    } else {
        unroll(recording, attention, attention.values)?
    };
    let unrolled = Attention { keys, values, ..*attention };
    let blocks = blocks(attention, attention.context - 1);
    recording.side_by_side("attention", recording.shares(&blocks), |recording, blocks| {
        let weights = scratch(recording, attention)?;
        for block in blocks {
            block.record_weights(recording, &unrolled, &weights, None)?;
            let product =
                Product::new(block.within(&weights).transposed(), block.of_keys(values), block.of_queries(output));
            recording.product(product)?;
        }
        Ok(())
    })
}

/// One thread's room for a block's softmax weights, and for their gradients.
struct BackwardScratch {
    weights: Matrix,
    gradients: Matrix,
}

pub(super) fn backward(recording: &mut Recording, attention: &Attention, pass: &Backward) -> GpuResult<()> {
    // Adjacent blocks add to the gradients of the same keys, so each round takes blocks that lie a whole band apart.
    // The order of the sums is then the same for any number of threads.
    let blocks = blocks(attention, 0);
    let rounds = (attention.context - 1).div_ceil(QUERIES) + 1;
    let mut scratches = Vec::new();
    for round in 0..rounds {
        let apart: Vec<_> = blocks.iter().filter(|block| block.queries.start / QUERIES % rounds == round).collect();
        let shares = recording.shares(&apart);
        while scratches.len() < shares.len() {
            scratches.push(BackwardScratch {
                weights: scratch(recording, attention)?,
                gradients: scratch(recording, attention)?,
            });
        }
        recording.side_by_side(
            "attention_backward",
            shares.into_iter().zip(&scratches),
            |recording, (blocks, scratch)| {
                blocks.iter().try_for_each(|block| block.record_backward(recording, attention, pass, scratch))
            },
        )?;
    }
    Ok(())
}

impl Block {
    fn record_backward(
        &self,
        recording: &mut Recording,
        attention: &Attention,
        pass: &Backward,
        BackwardScratch { weights, gradients }: &BackwardScratch,
    ) -> GpuResult<()> {
        let incoming = self.of_queries(pass.output_gradient);
        recording.product(Product::new(
            self.of_keys(attention.values),
            incoming.clone().transposed(),
            self.within(gradients),
        ))?;
        self.record_weights(recording, attention, weights, Some(gradients))?;
        let mut add = |factor, a, b, c| recording.product(Product { a, b, c, factor, accumulate: true });
        let scale = scale(attention);
        add(1.0, self.within(weights), incoming, self.of_keys(pass.values_gradient))?;
        add(scale, self.within(gradients), self.of_queries(attention.queries), self.of_keys(pass.keys_gradient))?;
        add(
            scale,
            self.within(gradients).transposed(),
            self.of_keys(attention.keys),
            self.of_queries(pass.queries_gradient),
        )
    }
}
