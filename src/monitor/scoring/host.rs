//! The host's side of all streams, and the sharing of its work among threads.
//!
//! A stream's rows depend on one another, so threads take whole streams. Besides, one chunk is prepared while an earlier
//! one is concluded, which gives a lone stream two threads.

use std::ops::Range;

use super::conclude::{Conclusion, Requested};
use super::health::{Inspection, Inspector};
use super::judge::Judge;
use super::prepare::{InputState, Preparation};
use super::sorting::EventSorter;
use super::stream::Stream;
use super::tick::{FEW_ROWS, QueuedRow, Tick, portions};
use super::verdict::Verdict;
use crate::Result;
use crate::detectors::{Evidence, Scorer};
use crate::gpu::Gpu;
use crate::monitor::model::Model;
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::scaler::Scaler;

/// From this many rows on, threads share the first writes to the verdicts' memory, which cost more than any later one.
const MANY_ROWS: usize = 4096;

/// A chunk that the device is done with.
pub(crate) struct Finished<'a> {
    /// Its rows in the queue.
    pub rows: Range<usize>,
    pub evidence: Evidence<'a>,
}

pub(crate) struct Host {
    gpu: Gpu,
    pub model: Model,
    pub inspector: Inspector,
    scaler: Scaler,
    sorter: Option<EventSorter>,
    pub requested: Requested,
    /// One of each for each thread.
    imputers: Vec<Imputer>,
    judges: Vec<Judge>,
    /// One of each for each stream.
    pub inputs: Vec<InputState>,
    pub streams: Vec<Stream>,
    /// The tick's rows in the order in which they are scored, and one of each for each of those.
    pub queue: Vec<QueuedRow>,
    inspection: Vec<Inspection>,
    pub verdicts: Vec<Verdict>,
}

impl Host {
    pub fn new(gpu: &Gpu, model: &Model, scorer: &Scorer) -> Result<Self> {
        let scaler = Scaler::new(model.sensors());
        let threads = gpu.workers().threads();
        Ok(Self {
            gpu: gpu.clone(),
            model: model.clone(),
            inspector: Inspector::new(model),
            sorter: EventSorter::load(model)?,
            requested: Requested::default(),
            imputers: vec![Imputer::load(&model.arrays, scaler.varying.len())?; threads],
            judges: (0..threads).map(|_| Judge::new(model, &scaler, scorer)).collect(),
            scaler,
            inputs: Vec::new(),
            streams: Vec::new(),
            queue: Vec::new(),
            inspection: Vec::new(),
            verdicts: Vec::new(),
        })
    }

    pub fn is_native(&self) -> bool {
        self.gpu.is_native()
    }

    /// Adds a stream that has no name yet.
    pub fn add_stream(&mut self) {
        self.streams.push(Stream::default());
        self.inputs.push(InputState::default());
    }

    /// Forgets all of a stream but its name.
    pub fn restart(&mut self, stream: usize) {
        let name = std::mem::take(&mut self.streams[stream].name);
        self.streams[stream] = Stream { name, ..Stream::default() };
        self.inputs[stream] = InputState::default();
        self.take_baseline(stream);
    }

    /// Gives a stream the baseline that goes with its name.
    pub fn take_baseline(&mut self, stream: usize) {
        self.inputs[stream].health.situation.take_baseline(self.model.plant(), &self.streams[stream].name);
    }

    /// Makes room for what comes of the rows in the queue.
    pub fn begin_tick(&mut self) {
        self.inspection.resize_with(self.queue.len().max(self.inspection.len()), Inspection::default);
        self.gpu.workers().only_if(self.queue.len() > MANY_ROWS).extend(&mut self.verdicts, self.queue.len());
    }

    /// Concludes a `finished` chunk, and prepares a later one, the rows `coming` in the queue, into `masked`.
    pub fn work(
        &mut self,
        tick: Tick,
        finished: Option<Finished>,
        coming: Range<usize>,
        masked: &mut Vec<f32>,
    ) -> Result<()> {
        let Self { ref model, ref inspector, ref scaler, ref queue, requested, .. } = *self;
        let threads = self.judges.len();
        let rows = coming.len() + finished.as_ref().map_or(0, |finished| finished.rows.len());
        let workers = self.gpu.workers().only_if(rows > FEW_ROWS);
        let (earlier_findings, mut inspection) = self.inspection.split_at_mut(coming.start);

        let width = 2 * scaler.varying.len();
        if !coming.is_empty() {
            masked.resize(coming.len() * width, 0.0);
        }
        let mut masked = masked.as_mut_slice();
        let coming_portions = portions(&queue[coming], &mut self.inputs, threads);
        let preparations = coming_portions.zip(&mut self.imputers).filter_map(|(portion, imputer)| {
            let masked = masked.split_off_mut(..portion.entries.len() * width)?;
            let inspection = inspection.split_off_mut(..portion.entries.len())?;
            Some(Preparation { model, inspector, scaler, imputer, portion, masked, inspection })
        });
        let prepare = || workers.for_each(preparations, |preparation| preparation.run(tick));
        let Some(Finished { rows, evidence }) = finished else {
            prepare();
            return Ok(());
        };

        let sorter = self.sorter.as_ref();
        let mut inspection = &earlier_findings[rows.clone()];
        let mut verdicts = &mut self.verdicts[rows.clone()];
        let finished_portions = portions(&queue[rows.clone()], &mut self.streams, threads);
        let conclusions = finished_portions.zip(&mut self.judges).filter_map(|(portion, judge)| {
            let first_row = rows.len() - verdicts.len();
            let inspection = inspection.split_off(..portion.entries.len())?;
            let verdicts = verdicts.split_off_mut(..portion.entries.len())?;
            Some(Conclusion { model, sorter, requested, judge, evidence, first_row, portion, inspection, verdicts })
        });
        let conclude = || workers.try_for_each(conclusions, |conclusion| conclusion.run(tick));
        workers.join(conclude, prepare).0
    }

    /// Makes the tick part of what a checkpoint holds, with the last `kept` rows of each stream, and puts its verdicts in
    /// the order of its rows.
    pub fn end_tick(&mut self, tick: Tick, kept: usize) {
        let sensors = self.model.sensors().len();
        let mut next_row = 0;
        for round in self.queue.chunk_by(|a, b| (a.shard, a.round) == (b.shard, b.round)) {
            if round.iter().all(|entry| entry.later >= kept) {
                next_row += round.len();
                continue;
            }
            let round_portions = portions(round, &mut self.streams, self.judges.len()).map(|portion| {
                let first_row = next_row;
                next_row += portion.entries.len();
                (first_row, portion)
            });
            let workers = self.gpu.workers().only_if(round.len() > FEW_ROWS);
            workers.for_each(round_portions, |(first_row, mut portion)| {
                for (row, entry) in (first_row..).zip(portion.entries) {
                    let stream = portion.state_of(entry);
                    if entry.later < kept {
                        let inspection = &self.inspection[row];
                        let follows_gap = tick.follows_gap(entry.index) || inspection.admission.pause.is_some();
                        stream.keep(inspection.checked(tick.row(entry.index, sensors)).measured, follows_gap, kept);
                    }
                    if entry.later == 0 {
                        stream.settle(&self.inputs[entry.stream].health);
                    }
                }
            });
        }
        for row in 0..self.queue.len() {
            while self.queue[row].index != row {
                let index = self.queue[row].index;
                self.queue.swap(row, index);
                self.verdicts.swap(row, index);
            }
        }
    }
}
