//! Causal attention over a band of recent rows.

use super::launch::{Team, require, require_shapes};
use super::matrix::View;
use super::reduce::row_dots;
use super::{MAX_WINDOW, Matmul, Matrix, Places, Tile};
use crate::gpu::{Gpu, GpuResult, Recording, Shader, Tuning, params};

const ATTENTION: [Shader; 2] = shuffling_shader!("attention", "math", "ring", "team");
const BAND: [Shader; 2] = shuffling_shader!("attention_band", "math", "product");

params! { struct ForwardParams { queries: View, keys: View, values: View, output: View, summary: View, context: u32 } }
params! { struct BandParams { a: View, b: View, c: View, summary: View, across: u32 } }

/// How the forward pass is cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttentionShape {
    queries: u32,
    team: u32,
}

impl AttentionShape {
    /// An invocation does several rows, which share each load of a key: for a software adapter.
    pub const REGISTERS: Self = Self { queries: 4, team: 1 };
    /// Eight invocations share a row's keys.
    pub const TEAM: Self = Self { queries: 1, team: 8 };
    /// A workgroup shares a row's keys: for a few rows on a GPU.
    pub const WORKGROUP: Self = Self { queries: 1, team: 64 };
    /// Every shape.
    pub const ALL: [Self; 3] = [Self::REGISTERS, Self::TEAM, Self::WORKGROUP];

    fn choose(gpu: &Gpu, places: &Places, queries: &Matrix) -> Self {
        match gpu.tuning() {
            Tuning::Software if places.streams() == 1 && queries.rows() > 8 && queries.columns() <= 128 => {
                Self::REGISTERS
            }
            Tuning::Hardware if queries.rows() <= 64 => Self::WORKGROUP,
            _ => Self::TEAM,
        }
    }
}

/// output\[t\] = Σ_s softmax_s(query\[t\] · key\[s\] / √n) value\[s\], over the last `context` rows s of t's run.
pub struct Attention<'a> {
    /// The chunk's rows.
    pub places: &'a Places,
    /// rows x n, with n at most 256.
    pub queries: &'a Matrix,
    /// A [`Ring`](super::Ring)'s slots; or rows x n, when each row's slot is its index.
    pub keys: &'a Matrix,
    /// Like `keys`.
    pub values: &'a Matrix,
    /// The rows that a query sees, its own included: at most [`MAX_WINDOW`].
    pub context: usize,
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
        let shapes = [("keys", keys, ring), ("values", values, ring), ("output", output, queries.shape())];
        require_shapes(ATTENTION[0].name, &shapes)?;
        places.require(ATTENTION[0].name, rows, context)?;
        require(ATTENTION[0].name, columns <= 256, "a query may have at most 256 columns")?;
        let shape = shape.unwrap_or_else(|| AttentionShape::choose(recording.gpu(), places, queries));
        require(ATTENTION[0].name, shape.queries == 1 || places.streams() == 1, "this shape takes one stream")?;
        // Drivers unroll loops of up to 32 quads; longer ones count towards lavapipe's cap.
        let bounded = columns <= 128 || shape.team > 1 || context <= MAX_WINDOW / 16;
        require(ATTENTION[0].name, bounded, "this shape cannot do so wide a query over so long a context")?;

        let summary = Matrix::in_parts(recording.gpu(), parts, rows, 2)?;
        let params = ForwardParams {
            queries: queries.view,
            keys: keys.view,
            values: values.view,
            output: output.view,
            summary: summary.view,
            context: context as u32,
        };
        let buffers = [
            ("places", places.buffer()),
            ("queries", &queries.buffer),
            ("keys", &keys.buffer),
            ("values", &values.buffer),
            ("output", &output.buffer),
            ("summary", &summary.buffer),
        ];
        let team = Team::of(recording.gpu(), shape.team);
        let constants = team.constants(&[("QUADS", queries.quads() as u32), ("QUERIES", shape.queries)]);
        let groups = team.each(rows.div_ceil(shape.queries as usize), parts);
        let shuffles = shape.queries > 1 && recording.gpu().shuffles();
        recording.dispatch(&ATTENTION[usize::from(shuffles)], &constants, &params, &buffers, groups)?;
        Ok(summary)
    }

    /// Adds to the gradients of the queries, the keys and the values. Each row's slot must be its index.
    ///
    /// The gradient is five products over the band, which pass through one scratch band in turn.
    pub fn backward(
        &self,
        recording: &mut Recording,
        [output, summary, output_gradient]: [&Matrix; 3],
        [queries_gradient, keys_gradient, values_gradient]: [&Matrix; 3],
        tile: Option<Tile>,
    ) -> GpuResult<()> {
        let Self { queries, keys, values, context, .. } = *self;
        let [parts, rows, _] = queries.shape();
        let alike = [("keys", keys), ("values", values), ("output", output), ("output_gradient", output_gradient)];
        require_shapes(BAND[0].name, &alike.map(|(name, matrix)| (name, matrix, queries.shape())))?;
        require_shapes(BAND[0].name, &[("summary", summary, [parts, rows, 2])])?;
        let mut band = Matrix::in_parts(recording.gpu(), parts, rows, context + 4)?;
        band.view = View { columns: rows as u32, band: context as u32, ..band.view };
        let tile = tile.unwrap_or_else(|| Tile::choose(recording.gpu(), rows, context));

        fill_band(recording, true, [queries, keys, summary, &band], tile)?;
        Matmul::new(&band, output_gradient).transpose_a().accumulate().tile(tile).record(recording, values_gradient)?;
        let dots = row_dots(recording, output_gradient, output)?;
        fill_band(recording, false, [output_gradient, values, &dots, &band], tile)?;
        Matmul::new(&band, keys).accumulate().tile(tile).record(recording, queries_gradient)?;
        Matmul::new(&band, queries).transpose_a().accumulate().tile(tile).record(recording, keys_gradient)
    }
}

fn fill_band(recording: &mut Recording, weights: bool, [a, b, summary, c]: [&Matrix; 4], tile: Tile) -> GpuResult<()> {
    let (across, groups) = tile.cover(recording.gpu(), c, 1);
    let params = BandParams { a: a.view, b: b.view, c: c.view, summary: summary.view, across };
    let buffers = [("a", &a.buffer), ("b", &b.buffer), ("summary", &summary.buffer), ("c", &c.buffer)];
    let constants = [&tile.constants()[..], &[("WEIGHTS", weights.into())]].concat();
    recording.dispatch(&BAND[usize::from(tile.shuffles(recording.gpu()))], &constants, &params, &buffers, groups)
}
