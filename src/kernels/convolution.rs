//! What makes a convolution of a matrix product, and pooling.

use super::Matrix;
use super::launch::{MAX_ITERATIONS, each_quad, each_span, require, require_shapes};
use crate::gpu::shaders::{max_pool, patches};
use crate::gpu::{GpuResult, Recording};

/// The sizes of one sample of a signal. Its values lie as samples x positions x lanes x channels, in that order.
#[derive(Clone, Copy, Debug)]
pub struct Signal {
    /// The positions along which a convolution slides.
    pub length: usize,
    /// The separate signals that share a convolution's weights.
    pub lanes: usize,
    /// The values at one position of one lane.
    pub channels: usize,
}

impl Signal {
    /// The values in a sample.
    fn values(self) -> usize {
        self.length * self.lanes * self.channels
    }
}

/// Which way values flow through a layer.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

/// The patches that a convolution's kernel covers. Their product with a (taps channels) x outputs matrix is the
/// convolution, and is a signal of `count` positions.
#[derive(Clone, Copy, Debug)]
pub struct Patches {
    /// The sizes of a sample.
    pub signal: Signal,
    /// The position at which the first patch starts.
    pub first: usize,
    /// The positions in a patch.
    pub taps: usize,
    /// The positions from one patch to the next.
    pub stride: usize,
    /// The patches in a lane.
    pub count: usize,
}

impl Patches {
    /// The rows and columns of the patches of `signal`, whose values may lie in rows of any length.
    pub fn size(&self, signal: &Matrix) -> [usize; 2] {
        let samples = signal.rows() * signal.columns() / self.signal.values().max(1);
        [samples * self.count * self.signal.lanes, self.taps * self.signal.channels]
    }

    /// Copies them from `signal` to `patches`.
    pub fn forward(&self, recording: &mut Recording, signal: &Matrix, patches: &Matrix) -> GpuResult<()> {
        self.dispatch(recording, signal, patches, Direction::Forward)
    }

    /// Adds to the gradient of the `signal` what follows from that of the `patches`.
    pub fn backward(&self, recording: &mut Recording, signal: &Matrix, patches: &Matrix) -> GpuResult<()> {
        self.dispatch(recording, signal, patches, Direction::Backward)
    }

    fn dispatch(
        &self,
        recording: &mut Recording,
        signal: &Matrix,
        patches: &Matrix,
        direction: Direction,
    ) -> GpuResult<()> {
        let Self { signal: Signal { length, lanes, channels }, first, taps, stride, count } = *self;
        let [rows, columns] = self.size(signal);
        require_shapes(patches::NAME, &[("patches", patches, [1, rows, columns])])?;
        let is_whole = signal.parts() == 1 && (signal.rows() * signal.columns()).is_multiple_of(self.signal.values());
        let is_inside = first + (count - 1) * stride + taps <= length && 4 * count <= MAX_ITERATIONS;
        require(patches::NAME, is_whole && is_inside, "the patches must lie within whole samples")?;
        let backward = direction == Direction::Backward;
        let input = if backward { patches } else { signal };
        let output = if backward { signal } else { patches };
        let grid = each_span(recording.gpu(), output);
        patches::Arguments { input, output, length, lanes, channels, first, taps, stride, count, backward }
            .dispatch(recording, grid)
    }
}

/// The largest value of each lane and channel in each group of `size` positions. A row holds the channels.
#[derive(Clone, Copy, Debug)]
pub struct MaxPool {
    /// The positions in a group.
    pub size: usize,
    /// The rows from one position to the next.
    pub lanes: usize,
}

impl MaxPool {
    /// Writes them to `pooled`.
    pub fn forward(&self, recording: &mut Recording, values: &Matrix, pooled: &Matrix) -> GpuResult<()> {
        self.dispatch(recording, values, pooled, None)
    }

    /// Adds to the `gradient` of the `values` what follows from that of the `pooled` ones.
    pub fn backward(
        &self,
        recording: &mut Recording,
        values: &Matrix,
        pooled: &Matrix,
        gradient: &Matrix,
    ) -> GpuResult<()> {
        self.dispatch(recording, values, pooled, Some(gradient))
    }

    fn dispatch(
        &self,
        recording: &mut Recording,
        values: &Matrix,
        pooled: &Matrix,
        gradient: Option<&Matrix>,
    ) -> GpuResult<()> {
        let Self { size, lanes } = *self;
        let output = gradient.unwrap_or(pooled);
        let shape = [1, pooled.rows() * size, pooled.columns()];
        require_shapes(max_pool::NAME, &[("values", values, shape), ("gradient", gradient.unwrap_or(values), shape)])?;
        let fits = pooled.rows().is_multiple_of(lanes) && 2 * size <= MAX_ITERATIONS;
        require(max_pool::NAME, fits, "the rows must make whole lanes, in groups of at most 16,384")?;
        let pooled_gradient = if gradient.is_some() { pooled } else { values }.buffer();
        let backward = gradient.is_some();
        max_pool::Arguments { values, pooled: pooled.view(), pooled_gradient, output, size, lanes, backward }
            .dispatch(recording, each_quad(pooled))
    }
}
