//! Streams that share rings and dispatches, and the way of their rows through the device, chunk by chunk.

use std::ops::Range;

use super::charts::contest;
use super::host::{Finished, Host};
use super::tick::{QueuedRow, Tick};
use crate::Result;
use crate::detectors::{Contest, Rings, Scorer, Scoring};
use crate::gpu::{Gpu, Program};
use crate::monitor::model::Model;

/// What a call does while the device is at work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waiting {
    Block,
    /// It returns at once.
    Poll,
}

/// A model on the device, before its rings are filled.
pub(crate) struct Blueprint {
    pub rings: Rings,
    sensors: usize,
    detectors: Vec<Box<dyn Scoring>>,
    contest: Contest,
}

impl Blueprint {
    pub fn new(gpu: &Gpu, model: &Model, streams: usize) -> Result<Self> {
        let config = model.config();
        let sensors = model.sensors().iter().filter(|sensor| sensor.role.is_scored()).count();
        let mut rings = Rings::new(gpu, sensors, streams);
        let mut detectors = Vec::new();
        for &method in &config.methods {
            rings.begin_detector();
            detectors.push(config.detector(method).load(&mut rings, sensors, &model.arrays.nested(method.name()))?);
        }
        Ok(Self { rings, sensors, contest: contest(model, &detectors), detectors })
    }
}

/// Its rows pass through four steps, and three chunks are under way at once: the host concludes one and prepares
/// another while the device scores the one between them. The ranges are of the host's queue.
pub(crate) struct Shard {
    pub scorer: Scorer,
    /// The number of its first stream.
    pub first: usize,
    waiting: Range<usize>,
    prepared: Range<usize>,
    on_device: Range<usize>,
    finished: Range<usize>,
    /// The prepared rows.
    masked: Vec<f32>,
}

impl Shard {
    pub fn new(Blueprint { rings, sensors, detectors, contest }: Blueprint, first: usize) -> Result<Self> {
        let scorer = Scorer::with_contest(rings, sensors, detectors, contest)?;
        Ok(Self { scorer, first, waiting: 0..0, prepared: 0..0, on_device: 0..0, finished: 0..0, masked: Vec::new() })
    }

    pub fn begin_tick(&mut self, rows: Range<usize>) {
        self.waiting = rows;
    }

    pub fn is_done(&self) -> bool {
        [&self.waiting, &self.prepared, &self.on_device, &self.finished].iter().all(|rows| rows.is_empty())
    }

    /// Takes the results of the chunk on the device, once it is ready, and uploads the next.
    /// Returns the program that is to be started on that.
    pub fn swap_chunks(&mut self, host: &mut Host, tick: Tick, waiting: Waiting) -> Result<Option<&mut Program>> {
        let waits = waiting == Waiting::Block;
        if self.on_device.is_empty() {
            self.work(host, tick)?;
        } else if waits || self.scorer.program().is_ready()? {
            self.scorer.finish()?;
            self.finished = std::mem::take(&mut self.on_device);
        }
        if self.prepared.is_empty() || !self.on_device.is_empty() {
            return Ok(None);
        }
        self.on_device = std::mem::take(&mut self.prepared);
        let streams = host.queue[self.on_device.clone()].iter().map(|entry| entry.stream - self.first);
        self.scorer.load(streams, &self.masked)?;
        if waits && host.is_native() && self.waiting.is_empty() && self.finished.is_empty() {
            // The host has nothing to do meanwhile, so it saves the way to another thread and back.
            self.scorer.program().run()?;
            return Ok(None);
        }
        Ok(Some(self.scorer.program()))
    }

    /// Concludes the finished chunk and prepares the next, where there are such.
    pub fn work(&mut self, host: &mut Host, tick: Tick) -> Result<()> {
        let mut coming = self.waiting.start..self.waiting.start;
        if self.prepared.is_empty() {
            coming.end += self.next_chunk_len(&host.queue[self.waiting.clone()]);
            self.waiting.start = coming.end;
            self.prepared = coming.clone();
        }
        let rows = std::mem::take(&mut self.finished);
        let finished = (!rows.is_empty()).then(|| Finished { rows, evidence: self.scorer.evidence() });
        if finished.is_none() && coming.is_empty() {
            return Ok(());
        }
        host.work(tick, finished, coming, &mut self.masked)
    }

    fn next_chunk_len(&self, waiting: &[QueuedRow]) -> usize {
        waiting.partition_point(|entry| entry.round == waiting[0].round).min(self.scorer.longest())
    }
}
