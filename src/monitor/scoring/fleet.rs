//! All of a monitor's shards: making room for streams, and taking a tick through them.

use sysinfo::System;

use super::host::Host;
use super::shard::{Blueprint, Shard, Waiting};
use super::stream::Stream;
use super::tick::{QueuedRow, Tick};
use crate::detectors::{Rings, Scorer};
use crate::gpu::{Gpu, GpuError, Program};
use crate::monitor::model::Model;
use crate::{Error, Result};

/// Less memory than this is taken without asking the system how much there is.
const LITTLE_MEMORY: u64 = 64 << 20;

/// The bytes of one stream.
pub(crate) struct Footprint {
    pub on_host: usize,
    pub on_device: usize,
}

impl Footprint {
    pub fn of(model: &Model, rings: &Rings) -> Self {
        Self { on_host: Stream::most_bytes(model.sensors().len(), rings.reach() + 1), on_device: rings.stream_bytes() }
    }
}

pub(crate) struct Fleet {
    gpu: Gpu,
    shards: Vec<Shard>,
    /// The rows of each stream that have been put in the queue. All are 0 between calls.
    queued: Vec<usize>,
}

impl Fleet {
    pub fn new(gpu: &Gpu, model: &Model, streams: usize) -> Result<Self> {
        let mut fleet = Self { gpu: gpu.clone(), shards: Vec::new(), queued: Vec::new() };
        fleet.make_room(model, streams.max(1))?;
        Ok(fleet)
    }

    /// The scorer of the first shard. All have the same detectors.
    pub fn scorer(&self) -> &Scorer {
        &self.shards[0].scorer
    }

    /// The streams that it has room for.
    pub fn capacity(&self) -> usize {
        self.queued.len()
    }

    /// Adds shards, each as large as the device's buffers allow, until they hold `streams`.
    pub fn make_room(&mut self, model: &Model, streams: usize) -> Result<()> {
        let mut most = streams;
        while self.capacity() < streams {
            let wanted = streams - self.capacity();
            let size = wanted.min(most);
            match Blueprint::new(&self.gpu, model, size) {
                Err(Error::Gpu(GpuError::TooLarge { .. } | GpuError::OutOfMemory { .. })) if size > 1 => {
                    most = size.div_ceil(2);
                }
                blueprint => {
                    let blueprint = blueprint?;
                    self.require_memory(model, &blueprint, wanted)?;
                    self.shards.push(Shard::new(blueprint, self.capacity())?);
                    self.queued.resize(self.queued.len() + size, 0);
                }
            }
        }
        Ok(())
    }

    /// Refuses `streams` more that would not fit, before the system has to give a page to any of them.
    fn require_memory(&self, model: &Model, blueprint: &Blueprint, streams: usize) -> Result<()> {
        let Footprint { on_host, on_device } = Footprint::of(model, &blueprint.rings);
        let in_main_memory = if self.gpu.adapter().has_own_memory() { on_host } else { on_host + on_device };
        let needed = streams as u64 * in_main_memory as u64;
        match (needed > LITTLE_MEMORY).then(free_memory).flatten() {
            Some(free) if free < needed => Err(Error::Data(format!(
                "{streams} more streams need {:.1} GB of memory, {} kB each, and {:.1} GB are free; use fewer streams or \
                 shorter windows",
                needed as f64 / 1e9,
                in_main_memory / 1000,
                free as f64 / 1e9
            ))),
            _ => Ok(()),
        }
    }

    fn shard_of(&self, stream: usize) -> usize {
        self.shards.partition_point(|shard| shard.first <= stream) - 1
    }

    pub fn restart(&mut self, stream: usize) -> Result<()> {
        let index = self.shard_of(stream);
        let shard = &mut self.shards[index];
        shard.scorer.restart(stream - shard.first)
    }

    /// Fills the host's queue with rows of these `streams`.
    pub fn begin_tick(&mut self, host: &mut Host, streams: &[usize]) {
        host.queue.clear();
        for (index, &stream) in streams.iter().enumerate() {
            let shard = self.shard_of(stream);
            let round = self.queued[stream] / self.shards[shard].scorer.longest_of_one_stream();
            self.queued[stream] += 1;
            host.queue.push(QueuedRow { shard, round, stream, index, later: 0 });
        }
        for entry in &mut host.queue {
            self.queued[entry.stream] -= 1;
            entry.later = self.queued[entry.stream];
        }
        host.queue.sort_unstable();
        let mut start = 0;
        for (index, shard) in self.shards.iter_mut().enumerate() {
            let end = host.queue.partition_point(|entry| entry.shard <= index);
            shard.begin_tick(start..end);
            start = end;
        }
        host.begin_tick();
    }

    /// Moves every shard on by a chunk, in one submission, and says whether the tick has ended.
    pub fn advance(&mut self, host: &mut Host, tick: Tick, waiting: Waiting) -> Result<bool> {
        let mut programs = Vec::new();
        for shard in &mut self.shards {
            programs.extend(shard.swap_chunks(host, tick, waiting)?);
        }
        Program::start_all(&mut programs)?;
        self.shards.iter_mut().try_for_each(|shard| shard.work(host, tick))?;
        let has_ended = self.shards.iter().all(Shard::is_done);
        if has_ended {
            host.end_tick(tick, self.scorer().reach() + 1);
        }
        Ok(has_ended)
    }
}

/// The bytes that this process could still get, within its container's limit if it has one.
fn free_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_container)).filter(|&free| free > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, Fit, Method, Table};

    #[test]
    fn a_fleet_that_no_machine_could_hold_is_refused_with_its_size() {
        let gpu = Gpu::with_adapter("cpu").unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let history = Table::new(vec!["a".into(), "b".into()], (0..1000).map(|_| rng.f64()).collect()).unwrap();
        let model = Fit::new(&gpu, &Config::with_methods(&[Method::Pca])).run(&[history]).unwrap();
        let message = Fleet::new(&gpu, &model, 1 << 40).err().unwrap().to_string();
        assert!(message.contains("1099511627776 more streams need") && message.contains("GB are free"), "{message}");
    }
}
