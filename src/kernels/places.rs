//! Where the rows of a chunk lie in their streams.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Matrix;
use super::launch::require;
use crate::gpu::{Gpu, GpuResult};

/// The most rows in a window or an attention context.
pub const MAX_WINDOW: usize = 4096;

/// Positions count modulo this. It has so many divisors that a ring of almost any length can be one of them.
pub(super) const PERIOD: u32 = 4096 * 9 * 5 * 7 * 11 * 13 * 17;

/// Where a row lies in its stream.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The stream's index.
    pub stream: usize,
    /// How many rows the stream has had before it. It may wrap around below zero.
    pub position: u64,
    /// How many of those a window may reach: 0 where a run begins, and otherwise one more than in the row before.
    pub earlier: u64,
}

impl Place {
    /// The quad that `place_of` reads. A row that is not real only pads its chunk, and goes in no ring.
    pub(crate) fn entry(self, is_real: bool) -> [f32; 4] {
        let position = self.position.cast_signed().rem_euclid(PERIOD.into()) as u32;
        [self.stream as u32, position, self.earlier.min(1 << 24) as u32, is_real.into()].map(f32::from_bits)
    }

    /// The place of a row that pads the chunk after this one.
    pub(crate) fn next_padding(self) -> Self {
        Self { position: self.position.wrapping_add(1), earlier: 0, ..self }
    }
}

/// With more rows of one stream in a chunk than a ring has room for, two would be written to one slot.
struct Crowding {
    /// The most rows of one stream that have been set.
    found: usize,
    /// The most that every ring allows.
    allowed: usize,
}

/// The [`Place`] of each row of a chunk, on the device.
#[derive(Clone)]
pub struct Places {
    entries: Matrix,
    streams: usize,
    crowding: Arc<Mutex<Crowding>>,
}

impl Places {
    /// Places for a chunk of `rows` from this many `streams`.
    pub fn new(gpu: &Gpu, rows: usize, streams: usize) -> GpuResult<Self> {
        require("places", streams > 0, "there must be a stream")?;
        Ok(Self::within(Matrix::zeros(gpu, rows, 4)?, streams))
    }

    /// Places whose entries the caller writes, keeping to the rules of [`set`](Self::set).
    pub(crate) fn within(entries: Matrix, streams: usize) -> Self {
        Self { entries, streams, crowding: Arc::new(Mutex::new(Crowding { found: 0, allowed: usize::MAX })) }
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
        let positions = (0..self.rows() as u64).map(|row| seen.wrapping_add(row));
        self.set(positions.map(|position| Place { stream: 0, position, earlier: position }))
    }

    /// Places each row. A stream's rows must have consecutive positions. Rows that get no place are padding.
    pub fn set(&self, places: impl Iterator<Item = Place>) -> GpuResult<()> {
        let mut entries = Vec::new();
        // For each stream, its first position in the chunk and its rows so far.
        let mut runs: HashMap<usize, (u64, usize)> = HashMap::new();
        let mut last = Place { stream: 0, position: 0, earlier: 0 };
        for place in places.take(self.rows()) {
            let (first, count) = runs.entry(place.stream).or_insert((place.position, 0));
            let follows = place.stream < self.streams && place.position == first.wrapping_add(*count as u64);
            require("places", follows, "each row must be the next of one of the streams")?;
            *count += 1;
            entries.push(place.entry(true));
            last = place;
        }
        entries.resize_with(self.rows(), || {
            last = last.next_padding();
            last.entry(false)
        });
        self.require_room("places", runs.values().map(|&(_, count)| count).max().unwrap_or(0), usize::MAX)?;
        self.entries.write(entries.as_flattened())
    }

    pub(super) fn entries(&self) -> &Matrix {
        &self.entries
    }

    /// Notes that a chunk has this many rows of one stream, or that a ring allows this many, unless the two clash.
    pub(super) fn require_room(&self, kernel: &'static str, found: usize, allowed: usize) -> GpuResult<()> {
        let mut crowding = self.crowding.lock().unwrap_or_else(PoisonError::into_inner);
        let both = Crowding { found: crowding.found.max(found), allowed: crowding.allowed.min(allowed) };
        require(kernel, both.found <= both.allowed, "the ring has no room for so many rows of one stream")?;
        *crowding = both;
        Ok(())
    }

    pub(super) fn require(&self, kernel: &'static str, rows: usize, window: usize) -> GpuResult<()> {
        require(kernel, self.rows() == rows, "the places are for a chunk of another length")?;
        require(kernel, (1..=MAX_WINDOW).contains(&window), &format!("a window must be 1 to {MAX_WINDOW} rows"))
    }
}
