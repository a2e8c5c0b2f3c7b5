//! Rings of recent rows, and kernels over each row's trailing window.

use super::Matrix;
use super::launch::{each_quad, require, require_shapes, workgroups};
use super::matrix::View;
use crate::gpu::{Buffer, Gpu, GpuResult, Recording, Shader, Tuning, params};

const PUSH: Shader = shader!("ring_push", "ring");
const SPREAD: Shader = shader!("ring_spread");
const MEAN: Shader = shader!("window_mean", "ring");
const UNFOLD: Shader = shader!("window_unfold", "ring");
const SVD: Shader = shader!("window_svd", "ring", "svd");

params! { struct PushParams { rows: View, ring: View } }
params! { struct SpreadParams { ring: View, streams: u32 } }
params! { struct MeanParams { ring: View, means: View, window: u32 } }
params! { struct UnfoldParams { ring: View, lagged: View } }
params! { struct SvdParams { ring: View, output: View, affine: View, window: u32 } }

/// The most rows in a window or an attention context.
pub const MAX_WINDOW: usize = 4096;

/// Slots count modulo this power of two, which every ring's size divides and an `f32` holds exactly.
const SLOTS: u64 = 1 << 24;

/// Where a row lies in its stream.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The stream's index.
    pub stream: usize,
    /// How many rows the stream has had before it. It may wrap around.
    pub position: u64,
    /// How many of those a window may reach: 0 where a run begins, and otherwise one more than in the row before.
    pub earlier: u64,
}

/// The [`Place`] of each row of a chunk, on the device.
#[derive(Clone)]
pub struct Places {
    entries: Matrix,
    streams: usize,
}

impl Places {
    /// Places for a chunk of `rows` from a power of two of `streams`.
    pub fn new(gpu: &Gpu, rows: usize, streams: usize) -> GpuResult<Self> {
        require("places", streams.is_power_of_two(), "the number of streams must be a power of two")?;
        Ok(Self { entries: Matrix::zeros(gpu, rows, 3)?, streams })
    }

    /// The rows in a chunk.
    pub fn rows(&self) -> usize {
        self.entries.rows()
    }

    /// The number of streams.
    pub fn streams(&self) -> usize {
        self.streams
    }

    /// Says that the chunk goes on with the first stream, whose one run has had `seen` rows.
    pub fn follow(&self, seen: u64) -> GpuResult<()> {
        self.set((seen..).map(|position| Place { stream: 0, position, earlier: position }))
    }

    /// Places each row.
    pub fn set(&self, places: impl Iterator<Item = Place>) -> GpuResult<()> {
        let entry = |Place { stream, position, earlier }| {
            let slot = position.wrapping_mul(self.streams as u64).wrapping_add(stream as u64);
            [(slot % SLOTS) as f32, earlier.min(SLOTS) as f32, self.streams as f32]
        };
        self.entries.write(&places.take(self.rows()).flat_map(entry).collect::<Vec<_>>())
    }

    pub(super) fn buffer(&self) -> &Buffer {
        &self.entries.buffer
    }

    pub(super) fn require(&self, kernel: &'static str, rows: usize, window: usize) -> GpuResult<()> {
        require(kernel, self.rows() == rows, "the places are for a chunk of another length")?;
        require_window(kernel, window)
    }
}

/// What a set of rings must have room for.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The number of streams, a power of two.
    pub streams: usize,
    /// The most rows of one stream in a chunk.
    pub chunk: usize,
}

/// The recent rows of each stream.
#[derive(Clone)]
pub struct Ring {
    slots: Matrix,
    window: usize,
    room: Room,
}

impl Ring {
    /// A ring that holds a `window` of rows for each row of a chunk.
    pub fn new(gpu: &Gpu, room: Room, parts: usize, columns: usize, window: usize) -> GpuResult<Self> {
        require_window(PUSH.name, window)?;
        let slots = (window + room.chunk).next_power_of_two().saturating_mul(room.streams);
        Ok(Self { slots: Matrix::in_parts(gpu, parts, slots, columns)?, window, room })
    }

    /// The slots, a row each.
    pub fn slots(&self) -> &Matrix {
        &self.slots
    }

    /// The rows in a window.
    pub fn window(&self) -> usize {
        self.window
    }

    /// The same rows with a window of at most `window`.
    pub fn shortened(&self, window: usize) -> Self {
        Self { window: window.clamp(1, self.window), ..self.clone() }
    }

    /// Gives every stream the first one's rows.
    pub fn spread(&self, recording: &mut Recording) -> GpuResult<()> {
        let params = SpreadParams { ring: self.slots.view, streams: self.room.streams as u32 };
        recording.dispatch(&SPREAD, &[], &params, &[("ring", &self.slots.buffer)], each_quad(&self.slots))
    }

    /// Copies the chunk's `rows` to their slots.
    pub fn push(&self, recording: &mut Recording, places: &Places, rows: &Matrix) -> GpuResult<()> {
        self.require(PUSH.name, places, rows)?;
        let params = PushParams { rows: rows.view, ring: self.slots.view };
        let buffers = [("places", places.buffer()), ("rows", &rows.buffer), ("ring", &self.slots.buffer)];
        recording.dispatch(&PUSH, &[], &params, &buffers, each_quad(rows))
    }

    /// The mean of each row's window, which is shorter at the start of a run.
    pub fn means(&self, recording: &mut Recording, places: &Places, means: &Matrix) -> GpuResult<()> {
        self.require(MEAN.name, places, means)?;
        let params = MeanParams { ring: self.slots.view, means: means.view, window: self.window as u32 };
        let buffers = [("places", places.buffer()), ("ring", &self.slots.buffer), ("means", &means.buffer)];
        recording.dispatch(&MEAN, &[], &params, &buffers, each_quad(means))
    }

    /// Each row's window as one row, newest first, with zeros before the start of a run.
    pub fn unfold(&self, recording: &mut Recording, places: &Places) -> GpuResult<Matrix> {
        let lagged =
            Matrix::in_parts(recording.gpu(), self.slots.parts(), places.rows(), self.window * self.slots.columns())?;
        self.require_places(UNFOLD.name, places)?;
        let params = UnfoldParams { ring: self.slots.view, lagged: lagged.view };
        let buffers = [("places", places.buffer()), ("ring", &self.slots.buffer), ("lagged", &lagged.buffer)];
        recording.dispatch(&UNFOLD, &[], &params, &buffers, each_quad(&lagged))?;
        Ok(lagged)
    }

    pub(super) fn require(&self, kernel: &'static str, places: &Places, chunk: &Matrix) -> GpuResult<()> {
        require_shapes(kernel, &[("chunk", chunk, [self.slots.parts(), places.rows(), self.slots.columns()])])?;
        self.require_places(kernel, places)
    }

    pub(super) fn require_places(&self, kernel: &'static str, places: &Places) -> GpuResult<()> {
        let Room { streams, chunk } = self.room;
        require(
            kernel,
            places.streams == streams && places.rows() <= streams * chunk,
            "the ring has no room for the chunk",
        )
    }
}

fn require_window(kernel: &'static str, window: usize) -> GpuResult<()> {
    require(kernel, (1..=MAX_WINDOW).contains(&window), &format!("a window must be 1 to {MAX_WINDOW} rows"))
}

/// The constants of `lib/svd.wgsl` for windows of `columns`, and the workgroups for `rows` of them.
pub(super) fn svd_shape(gpu: &Gpu, rows: usize, columns: usize) -> ([(&'static str, u32); 2], usize) {
    // Up to six columns fit in an invocation's registers on a GPU. A CPU spills more cheaply than it meets at a barrier.
    let most = if gpu.tuning() == Tuning::Software { 16 } else { 6 };
    let (team, groups) = if columns <= most { (1, rows.div_ceil(32)) } else { (columns.next_power_of_two(), rows) };
    ([("COLUMNS", columns as u32), ("TEAM", team as u32)], groups)
}

/// The singular values of each row's centred window, largest first.
pub struct SingularValues<'a> {
    /// The chunk's rows, already pushed.
    pub places: &'a Places,
    /// One part of at most 32 columns.
    pub ring: &'a Ring,
    /// 2 x columns: each value is multiplied by the first row, and the second is added.
    pub affine: &'a Matrix,
}

impl SingularValues<'_> {
    /// Records them into `output`. Returns a 1 x 1 matrix that turns from 0 to 1 if a window fails to converge.
    pub fn record(&self, recording: &mut Recording, output: &Matrix) -> GpuResult<Matrix> {
        let Self { places, ring, affine } = *self;
        let [parts, rows, columns] = output.shape();
        ring.require(SVD.name, places, output)?;
        require_shapes(SVD.name, &[("affine", affine, [1, 2, columns])])?;
        require(SVD.name, parts == 1 && columns <= 32, "a window may have one part of at most 32 columns")?;
        let unconverged = Matrix::zeros(recording.gpu(), 1, 1)?;
        let params =
            SvdParams { ring: ring.slots.view, output: output.view, affine: affine.view, window: ring.window as u32 };
        let buffers = [
            ("places", places.buffer()),
            ("ring", &ring.slots.buffer),
            ("affine", &affine.buffer),
            ("output", &output.buffer),
            ("unconverged", &unconverged.buffer),
        ];
        let (constants, groups) = svd_shape(recording.gpu(), rows, columns);
        recording.dispatch(&SVD, &constants, &params, &buffers, workgroups(groups, 1))?;
        Ok(unconverged)
    }
}
