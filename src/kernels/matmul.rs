//! Matrix products with fused epilogues.

use super::launch::{MAX_ITERATIONS, each_quad, require, require_shapes, workgroups};
use super::matrix::View;
use super::{Matrix, Slices};
use crate::gpu::{Gpu, GpuResult, Recording, Shader, Tuning, params};

const MATMUL: [Shader; 2] = shuffling_shader!("matmul", "math", "activation", "product");
const ACTIVATION_BACKWARD: Shader = shader!("activation_backward", "math", "activation");

params! { struct MatmulParams { a: View, b: View, c: View, bias: View, across: u32, slices: u32, slice_step: u32 } }
params! { struct BackwardParams { output: View, gradient: View } }

/// A function applied to each value of a product.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activation {
    /// x
    #[default]
    Identity,
    /// 1 / (1 + e⁻ˣ)
    Sigmoid,
    /// max(x, 0)
    Relu,
    /// x²
    Square,
    /// x held within ±10⁴, so that its square and the squares of that stay finite.
    Clamp,
    /// √max(x, 0)
    Root,
}

impl Activation {
    /// Turns the `gradient` of the activation's `output` into that of its input, in place.
    pub fn backward(self, recording: &mut Recording, output: &Matrix, gradient: &Matrix) -> GpuResult<()> {
        let name = ACTIVATION_BACKWARD.name;
        require(name, !matches!(self, Self::Square | Self::Clamp | Self::Root), "this activation has no gradient")?;
        require_shapes(name, &[("gradient", gradient, output.shape())])?;
        if self == Self::Identity {
            return Ok(());
        }
        let params = BackwardParams { output: output.view, gradient: gradient.view };
        let buffers = [("output", &output.buffer), ("gradient", &gradient.buffer)];
        recording.dispatch(&ACTIVATION_BACKWARD, &[("ACTIVATION", self as u32)], &params, &buffers, each_quad(output))
    }
}

/// How a product is cut up. Every tile adds its terms in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    high: u32,
    wide: u32,
    team: u32,
    group: u32,
}

impl Tile {
    /// 4 x 4 results an invocation, straight from memory: for a few rows on any adapter.
    pub const SMALL: Self = Self { high: 1, wide: 1, team: 1, group: 32 };
    /// 8 x 16 results an invocation, straight from memory: for a software adapter.
    pub const REGISTERS: Self = Self { high: 2, wide: 4, team: 1, group: 8 };
    /// 8 x 32 results an invocation, straight from memory: for a software adapter with many registers.
    pub const REGISTERS_WIDE: Self = Self { high: 2, wide: 8, team: 1, group: 8 };
    /// 32 x 32 results a workgroup through workgroup memory, 4 x 4 an invocation: for a GPU.
    pub const STAGED: Self = Self { high: 1, wide: 1, team: 8, group: 64 };
    /// 64 x 64 results a workgroup through workgroup memory, 8 x 8 an invocation: for large products on a GPU.
    pub const STAGED_LARGE: Self = Self { high: 2, wide: 2, team: 8, group: 64 };
    /// Every tile.
    pub const ALL: [Self; 5] = [Self::SMALL, Self::REGISTERS, Self::REGISTERS_WIDE, Self::STAGED, Self::STAGED_LARGE];

    pub(super) fn choose(gpu: &Gpu, rows: usize, columns: usize) -> Self {
        let large = rows * columns >= 1 << 20;
        match (gpu.preferred_tiles(), gpu.tuning()) {
            _ if rows <= 8 || columns <= 4 => Self::SMALL,
            (Some(measured), _) if columns >= 32 => Self::ALL[measured[usize::from(large)]],
            (_, Tuning::Software) => Self::REGISTERS,
            (_, Tuning::Hardware) if large => Self::STAGED_LARGE,
            (_, Tuning::Hardware) => Self::STAGED,
        }
    }

    pub(super) fn constants(self) -> [(&'static str, u32); 4] {
        [("HIGH", self.high), ("WIDE", self.wide), ("TEAM", self.team), ("GROUP", self.group)]
    }

    /// Whether its workgroups share their loads of B on this device.
    pub(super) fn shuffles(self, gpu: &Gpu) -> bool {
        self.team == 1 && self.high > 1 && gpu.shuffles()
    }

    /// The tiles in a row of tiles, and the workgroups that cover `c`.
    pub(super) fn cover(self, gpu: &Gpu, c: &Matrix, slices: u32) -> (u32, [u32; 3]) {
        let (high, wide) = (self.high * self.team, self.wide * self.team);
        let together = if self.shuffles(gpu) { high * self.group } else { high };
        let quads = if c.view.band == 0 { c.quads() as u32 } else { c.view.band.div_ceil(4) + together };
        let across = quads.div_ceil(wide);
        let down = c.view.rows.div_ceil(4 * high);
        let groups = match (self.team, self.high) {
            (1, 1) => (across * down).div_ceil(self.group),
            (1, _) => across * down.div_ceil(self.group),
            _ => across * down,
        };
        (across, workgroups(groups as usize, c.parts() * slices as usize))
    }

    /// The longest sum of one slice. A staged tile spends three iterations of its loops on each block of four terms.
    fn max_depth(self) -> usize {
        if self.team == 1 { 4 * MAX_ITERATIONS } else { MAX_ITERATIONS }
    }
}

/// The product C = activation(A B + bias), part by part.
pub struct Matmul<'a> {
    a: &'a Matrix,
    b: &'a Matrix,
    transposed: [bool; 2],
    bias: Option<&'a Matrix>,
    activation: Activation,
    accumulate: bool,
    slices: Slices,
    tile: Option<Tile>,
}

impl<'a> Matmul<'a> {
    /// The plain product A B.
    pub fn new(a: &'a Matrix, b: &'a Matrix) -> Self {
        let (activation, slices) = (Activation::Identity, Slices::WHOLE);
        Self { a, b, transposed: [false; 2], bias: None, activation, accumulate: false, slices, tile: None }
    }

    /// Uses Aᵀ.
    pub fn transpose_a(self) -> Self {
        Self { transposed: [true, self.transposed[1]], ..self }
    }

    /// Uses Bᵀ.
    pub fn transpose_b(self) -> Self {
        Self { transposed: [self.transposed[0], true], ..self }
    }

    /// Adds a row to each row of the product.
    pub fn bias(self, bias: &'a Matrix) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Applies a function after the bias.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Adds the result to C instead of replacing it.
    pub fn accumulate(self) -> Self {
        Self { accumulate: true, ..self }
    }

    /// Leaves a plain product as several terms, of which C is the first.
    pub fn sliced(self, slices: Slices) -> Self {
        Self { slices, ..self }
    }

    /// Overrides the tile that the adapter and the sizes would choose.
    pub fn tile(self, tile: impl Into<Option<Tile>>) -> Self {
        Self { tile: tile.into(), ..self }
    }

    /// Records the product into `c`.
    pub fn record(self, recording: &mut Recording, c: &Matrix) -> GpuResult<()> {
        let Self { a, b, transposed: [transpose_a, transpose_b], .. } = self;
        let [parts, rows, columns] = c.shape();
        let depth = if transpose_a { a.rows() } else { a.columns() };
        let stored =
            |rows, columns, transposed| if transposed { [parts, columns, rows] } else { [parts, rows, columns] };
        let mut shapes =
            vec![("a", a, stored(rows, depth, transpose_a)), ("b", b, stored(depth, columns, transpose_b))];
        shapes.extend(self.bias.map(|bias| ("bias", bias, [parts, 1, columns])));
        require_shapes(MATMUL[0].name, &shapes)?;
        let (slices, slice_step) = self.slices.params();
        let plain = self.bias.is_none() && self.activation == Activation::Identity;
        require(MATMUL[0].name, plain || slices == 1, "a sliced product can have no bias or activation")?;
        let tile = self.tile.unwrap_or_else(|| Tile::choose(recording.gpu(), rows, columns));
        let terms = if a.view.band == 0 { depth.div_ceil(slices as usize) } else { a.view.band as usize };
        require(MATMUL[0].name, terms <= tile.max_depth(), "the sums are too long for one slice")?;

        let mut constants = vec![
            ("TRANSPOSE_A", transpose_a.into()),
            ("TRANSPOSE_B", transpose_b.into()),
            ("BAND_A", (a.view.band > 0).into()),
            ("BIAS", self.bias.is_some().into()),
            ("ACTIVATION", self.activation as u32),
            ("ACCUMULATE", self.accumulate.into()),
        ];
        constants.extend(tile.constants());
        let (across, groups) = tile.cover(recording.gpu(), c, slices);
        let bias = self.bias.unwrap_or(b);
        let params = MatmulParams { a: a.view, b: b.view, c: c.view, bias: bias.view, across, slices, slice_step };
        let buffers = [("a", &a.buffer), ("b", &b.buffer), ("bias", &bias.buffer), ("c", &c.buffer)];
        recording.dispatch(&MATMUL[usize::from(tile.shuffles(recording.gpu()))], &constants, &params, &buffers, groups)
    }
}
