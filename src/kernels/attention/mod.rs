//! Causal attention over a band of recent rows.

mod banded;
mod blocked;

use super::launch::{lanes, require, require_shapes};
use super::{Matrix, Places, Tile};
use crate::gpu::shaders::attention::{self, NAME};
use crate::gpu::shaders::attention_rows;
use crate::gpu::{GpuResult, Grid, Recording};

/// The most columns in a query.
const MAX_COLUMNS: usize = 256;
/// With no more rows than this, sharing keys saves less than it costs.
const FEW_ROWS: usize = 8;

/// How the forward pass is cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttentionShape {
    shares_keys: bool,
}

impl AttentionShape {
    /// Adjacent rows of one stream share each load of a key.
    pub const SHARED: Self = Self { shares_keys: true };
    /// Each row reads its own keys: for a fleet, or for very few rows.
    pub const ROWS: Self = Self { shares_keys: false };
    /// Every shape.
    pub const ALL: [Self; 2] = [Self::SHARED, Self::ROWS];
}

/// output\[t\] = Σ_s softmax_s(query\[t\] · key\[s\] / √n) value\[s\], over the last `context` rows s of t's run.
#[derive(Clone, Copy)]
pub struct Attention<'a> {
    /// The chunk's rows.
    pub places: &'a Places,
    /// rows x n, with n at most 256.
    pub queries: &'a Matrix,
    /// A [`Ring`](super::Ring)'s slots; or rows x n, when each row's position is its index.
    pub keys: &'a Matrix,
    /// Like `keys`.
    pub values: &'a Matrix,
    /// The rows that a query sees, its own included: at most [`MAX_WINDOW`](super::MAX_WINDOW).
    pub context: usize,
}

/// The matrices of a backward pass, besides the forward one's inputs.
struct Backward<'a> {
    output: &'a Matrix,
    summary: &'a Matrix,
    output_gradient: &'a Matrix,
    queries_gradient: &'a Matrix,
    keys_gradient: &'a Matrix,
    values_gradient: &'a Matrix,
}

impl Attention<'_> {
    /// Records the forward pass, and returns the summary that [`backward`](Self::backward) needs.
    pub fn forward(
        &self,
        recording: &mut Recording,
        output: &Matrix,
        shape: Option<AttentionShape>,
    ) -> GpuResult<Matrix> {
        let Self { places, queries, keys, values, context } = *self;
        let [parts, rows, columns] = queries.shape();
        let ring = [parts, keys.rows(), columns];
        require_shapes(NAME, &[("keys", keys, ring), ("values", values, ring), ("output", output, queries.shape())])?;
        places.require(NAME, rows, context)?;
        require(NAME, columns <= MAX_COLUMNS, &format!("a query may have at most {MAX_COLUMNS} columns"))?;
        let can_share = places.streams() == 1 && !keys.is_packed();
        let shares_keys = shape.map_or(can_share && rows > FEW_ROWS, |shape| shape.shares_keys);
        require(NAME, can_share || !shares_keys, "this shape takes one stream")?;

        let summary = &Matrix::in_parts(recording.gpu(), parts, rows, 2)?;
        let places = places.entries();
        if !shares_keys {
            let packed = keys.is_packed();
            // A wide vector must lie within one half of a packed row.
            let shape = lanes(recording.gpu(), if packed && columns % 8 == 0 { columns / 8 } else { keys.quads() });
            let key_units = keys.buffer();
            let value_units = values.buffer();
            attention_rows::Arguments {
                places,
                queries,
                keys,
                values,
                key_units,
                value_units,
                output,
                summary,
                context,
                packed,
                shape,
            }
            .dispatch(recording, Grid::workgroups(rows, parts))?;
        } else if recording.gpu().is_native() {
            blocked::forward(recording, self, output)?;
        } else {
            let layers = parts * queries.quads().div_ceil(attention::SLAB);
            attention::Arguments {
                places,
                queries,
                keys,
                values,
                output,
                summary,
                context,
                shape: attention::Shape::Shared,
            }
            .dispatch(recording, Grid::workgroups(rows.div_ceil(attention::QUERIES), layers))?;
        }
        Ok(summary.clone())
    }

    /// Adds to the gradients of the queries, the keys and the values, in that order, which need a buffer each. Before
    /// them come the forward pass's output, its summary, and the output's gradient. Each row's position must be
    /// its index.
    pub fn backward(
        &self,
        recording: &mut Recording,
        [output, summary, output_gradient]: [&Matrix; 3],
        [queries_gradient, keys_gradient, values_gradient]: [&Matrix; 3],
        tile: Option<Tile>,
    ) -> GpuResult<()> {
        let [parts, rows, _] = self.queries.shape();
        let inputs = [self.queries, self.keys, self.values, output, output_gradient];
        let gradients = [queries_gradient, keys_gradient, values_gradient];
        for matrix in inputs.into_iter().chain(gradients) {
            require_shapes(NAME, &[("each matrix", matrix, self.queries.shape())])?;
        }
        for gradient in gradients {
            let buffer = gradient.buffer_to_write(NAME)?;
            let users = inputs.iter().chain(&gradients).filter(|matrix| matrix.buffer() == buffer);
            require(NAME, users.count() == 1, "each gradient needs a buffer of its own")?;
        }
        require_shapes(NAME, &[("summary", summary, [parts, rows, 2])])?;
        self.places.require(NAME, rows, self.context)?;
        let backward = Backward { output, summary, output_gradient, queries_gradient, keys_gradient, values_gradient };
        if recording.gpu().is_native() {
            blocked::backward(recording, self, &backward)
        } else {
            banded::backward(recording, self, &backward, tile.unwrap_or(Tile::STAGED))
        }
    }
}
