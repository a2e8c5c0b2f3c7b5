//! Rings of recent rows, and the simple kernels over each row's trailing window.

use super::launch::{each_span, each_team, lanes, overlapping_lanes, require, require_shapes};
use super::places::PERIOD;
use super::{MAX_WINDOW, Matrix, Places};
use crate::gpu::shaders::{View, ring_pack, ring_push, ring_spread, window_mean, window_unfold};
use crate::gpu::{Gpu, GpuResult, Recording};

/// The most rows of one stream in a chunk.
const MAX_CHUNK: usize = 1 << 24;

/// What a set of rings must have room for.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The number of streams.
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
        Self::of(room, window, |rows| Matrix::in_parts(gpu, parts, rows, columns))
    }

    /// The same in 16 bits, for attention's keys and values.
    pub(crate) fn packed(gpu: &Gpu, room: Room, parts: usize, columns: usize, window: usize) -> GpuResult<Self> {
        Self::of(room, window, |rows| Matrix::packed(gpu, parts, rows, columns))
    }

    fn of(room: Room, window: usize, allocate: impl FnOnce(usize) -> GpuResult<Matrix>) -> GpuResult<Self> {
        let fits = (1..=MAX_WINDOW).contains(&window) && (1..=MAX_CHUNK).contains(&room.chunk);
        require("ring", fits, &format!("a window must be 1 to {MAX_WINDOW} rows, and a chunk 1 to {MAX_CHUNK}"))?;
        // Positions wrap around at `PERIOD`, so the slots must divide it.
        let least = (window + room.chunk - 1) as u32;
        let slots = (least..PERIOD).find(|&slots| PERIOD.is_multiple_of(slots)).unwrap_or(PERIOD);
        let matrix = allocate(room.streams.saturating_mul(slots as usize))?;
        Ok(Self { slots: matrix.viewed(View { slots, ..matrix.view() }), window, room })
    }

    /// The slots, a row each. Each stream has an equal stretch of them.
    pub fn slots(&self) -> &Matrix {
        &self.slots
    }

    /// The rows in a window.
    pub fn window(&self) -> usize {
        self.window
    }

    /// The bytes that it takes for each stream.
    pub(crate) fn stream_bytes(&self) -> usize {
        4 * self.slots.buffer().len() / self.room.streams
    }

    /// The same rows with a window of at most `window`.
    pub fn shortened(&self, window: usize) -> Self {
        Self { window: window.clamp(1, self.window), ..self.clone() }
    }

    /// Gives every stream the first one's rows.
    pub fn spread(&self, recording: &mut Recording) -> GpuResult<()> {
        let ring = &Matrix::within(self.slots.buffer(), 0, 1, self.room.streams, self.stream_bytes() / 4);
        ring_spread::Arguments { ring }.dispatch(recording, each_span(&recording.gpu().clone(), ring))
    }

    /// Copies the chunk's `rows` to their slots.
    pub fn push(&self, recording: &mut Recording, places: &Places, rows: &Matrix) -> GpuResult<()> {
        self.require(ring_push::NAME, places, rows)?;
        let gpu = &recording.gpu().clone();
        let places = places.entries();
        if self.slots.is_packed() {
            return ring_pack::Arguments { places, rows, memory: &self.slots, packed: true }
                .dispatch(recording, each_team(gpu, rows.rows(), 1));
        }
        ring_push::Arguments { places, rows, ring: &self.slots, shape: lanes(gpu, rows.quads()) }
            .dispatch(recording, each_span(gpu, rows))
    }

    /// The mean of each row's window, which is shorter at the start of a run.
    pub fn means(&self, recording: &mut Recording, places: &Places, means: &Matrix) -> GpuResult<()> {
        self.require(window_mean::NAME, places, means)?;
        let gpu = &recording.gpu().clone();
        let shape = overlapping_lanes(gpu, means.quads());
        window_mean::Arguments { places: places.entries(), ring: &self.slots, means, window: self.window, shape }
            .dispatch(recording, each_span(gpu, means))
    }

    /// Each row's window as one row, newest first, with zeros before the start of a run.
    pub fn unfold(&self, recording: &mut Recording, places: &Places) -> GpuResult<Matrix> {
        self.require_places(window_unfold::NAME, places)?;
        let gpu = &recording.gpu().clone();
        let lagged = Matrix::in_parts(gpu, self.slots.parts(), places.rows(), self.window * self.slots.columns())?;
        window_unfold::Arguments { places: places.entries(), recent: &self.slots, lagged: &lagged }
            .dispatch(recording, each_span(gpu, &lagged))?;
        Ok(lagged)
    }

    pub(super) fn require(&self, kernel: &'static str, places: &Places, chunk: &Matrix) -> GpuResult<()> {
        require_shapes(kernel, &[("chunk", chunk, [self.slots.parts(), places.rows(), self.slots.columns()])])?;
        self.require_places(kernel, places)
    }

    pub(super) fn require_places(&self, kernel: &'static str, places: &Places) -> GpuResult<()> {
        let Room { streams, chunk } = self.room;
        let fits = places.streams() == streams && places.rows() <= streams * chunk;
        require(kernel, fits, "the ring has no room for the chunk")?;
        places.require_room(kernel, 0, chunk)
    }
}
