//! The room that detectors have for what they remember, and the chunks that go through it.

use crate::gpu::{Gpu, GpuResult};
use crate::kernels::{Ring, Room};

/// The rows in a chunk on the `cpu` adapter, whose matrices should stay in the caches.
const NATIVE_CHUNK: usize = 1024;
/// The fewest and the most on a GPU, which takes a row for each `BYTES_PER_GPU_ROW` of its largest buffer.
const SHORTEST_GPU_CHUNK: usize = 4096;
const LONGEST_GPU_CHUNK: usize = 16_384;
const BYTES_PER_GPU_ROW: u64 = 1 << 16;
/// The most readings in a chunk, so that many sensors make it shorter.
const CHUNK_READINGS: usize = 1 << 20;
/// The most values in a matrix of a chunk on the `cpu` adapter.
const NATIVE_VALUES: usize = 1 << 23;
/// A fleet's rings have about this many slots for a chunk in all.
const FLEET_SLOTS: usize = 4096;
/// With more streams than this, a row of each makes a long enough chunk, and more slots would only cost memory.
const FULL_CHUNK_STREAMS: usize = 1024;
/// From this many streams on, the long rings hold 16 bits, which moves a score by about a part in 100,000.
pub(crate) const LARGE_FLEET: usize = 256;

/// Makes the rings in which a detector keeps all that it remembers of a stream.
pub(crate) struct Rings {
    pub gpu: Gpu,
    pub(super) room: Room,
    /// The most rows in a chunk, of all streams together.
    pub(super) longest: usize,
    /// Every ring that has been made.
    pub(super) made: Vec<Ring>,
    /// For each detector, the earlier rows that its rings reach back, if each is fed from the one before.
    reaches: Vec<usize>,
}

impl Rings {
    /// For this many `streams` of `sensors`, with chunks as long as suit the adapter.
    pub fn new(gpu: &Gpu, sensors: usize, streams: usize) -> Self {
        let for_the_adapter = if gpu.is_native() {
            NATIVE_CHUNK
        } else {
            ((gpu.largest_buffer() / BYTES_PER_GPU_ROW) as usize).clamp(SHORTEST_GPU_CHUNK, LONGEST_GPU_CHUNK)
        };
        let usual = for_the_adapter.min(CHUNK_READINGS / sensors.next_power_of_two());
        let chunk = match streams {
            1 => usual,
            ..=FULL_CHUNK_STREAMS => (FLEET_SLOTS / streams).min(usual),
            _ => 1,
        };
        // A GPU takes a row of every stream in one submission.
        let longest = if gpu.is_native() { usual } else { usual.max(streams) };
        Self {
            gpu: gpu.clone(),
            room: Room { streams, chunk },
            longest: longest.min(streams * chunk),
            made: Vec::new(),
            reaches: vec![0],
        }
    }

    /// Shortens the chunks, if need be, for a matrix that has this many `values` for each of their rows.
    pub fn allow(&mut self, values: usize) {
        // On a GPU, a matrix of four-byte values may fill half a buffer.
        let room = if self.gpu.is_native() { NATIVE_VALUES } else { self.gpu.largest_buffer() as usize / 8 };
        self.longest = self.longest.min((room / values.next_multiple_of(4)).max(1));
    }

    /// The rows of the program that takes a chunk of `count`. A GPU records fewer programs, and pads more.
    pub(super) fn padded(&self, count: usize) -> usize {
        // The `cpu` adapter has a program for each power of two, and a GPU for each power of four.
        let doublings = if self.gpu.is_native() { 1 } else { 2 };
        let rows = 1 << count.next_power_of_two().ilog2().next_multiple_of(doublings);
        let is_for_a_tick = (count..=rows).contains(&self.room.streams);
        let wanted = if is_for_a_tick { self.room.streams } else { rows };
        wanted.min(self.longest)
    }

    /// Whether memory matters more than the last digits of a score.
    pub fn is_large_fleet(&self) -> bool {
        self.room.streams >= LARGE_FLEET
    }

    /// A ring that holds a `window` of earlier rows, each of `parts` x `columns`, for every stream.
    pub fn ring(&mut self, parts: usize, columns: usize, window: usize) -> GpuResult<Ring> {
        Ring::new(&self.gpu, self.room, parts, columns, window).inspect(|ring| self.note(ring))
    }

    /// A ring that only attention reads.
    pub fn attention_ring(&mut self, parts: usize, columns: usize, window: usize) -> GpuResult<Ring> {
        let make = if self.is_large_fleet() { Ring::packed } else { Ring::new };
        make(&self.gpu, self.room, parts, columns, window).inspect(|ring| self.note(ring))
    }

    fn note(&mut self, ring: &Ring) {
        self.made.push(ring.clone());
        if let Some(reach) = self.reaches.last_mut() {
            *reach += ring.window() - 1;
        }
    }

    /// Says that the rings from here on are fed from none of those before.
    pub fn begin_detector(&mut self) {
        self.reaches.push(0);
    }

    /// A bound on the earlier rows that a score depends on.
    pub fn reach(&self) -> usize {
        self.reaches.iter().copied().max().unwrap_or(0)
    }

    /// The memory of one stream.
    pub fn stream_bytes(&self) -> usize {
        self.made.iter().map(Ring::stream_bytes).sum()
    }
}
