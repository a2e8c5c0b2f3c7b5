//! The one scoring path: it advances streams by a chunk of rows, through every detector, in one program.

use super::{Chunk, Outputs, Rings, Scoring};
use crate::gpu::{Program, Recording};
use crate::kernels::{Matrix, Place, Places};
use crate::{Error, Result};

/// A program for chunks of one length. A shorter chunk is padded.
struct Tier {
    input: Matrix,
    places: Vec<Places>,
    outputs: Vec<Outputs>,
    /// Where each detector's buffers begin among the program's outputs.
    firsts: Vec<usize>,
    program: Program,
}

impl Tier {
    fn record(rings: &Rings, sensors: usize, rows: usize, detectors: &[Box<dyn Scoring>]) -> Result<Self> {
        let input = Matrix::in_parts(&rings.gpu, 2, rows, sensors)?;
        let mut recording = Recording::new(&rings.gpu);
        let (mut places, mut outputs, mut firsts) = (Vec::new(), Vec::<Outputs>::new(), Vec::new());
        for detector in detectors {
            let own = Places::new(&rings.gpu, rows, rings.room.streams)?;
            firsts.push(outputs.iter().flat_map(Outputs::buffers).count());
            outputs
                .push(detector.record(&mut recording, &Chunk { places: &own, rows: &input.part(0), marked: &input })?);
            places.push(own);
        }
        let program = recording.finish(&outputs.iter().flat_map(Outputs::buffers).collect::<Vec<_>>())?;
        Ok(Self { input, places, outputs, firsts, program })
    }
}

/// What the detectors said of the last chunk.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a>(&'a Tier);

impl<'a> Evidence<'a> {
    pub fn statistics(self, detector: usize, row: usize) -> &'a [f32] {
        self.0.outputs[detector].statistics.row_in(self.0.program.output(self.0.firsts[detector]), row, 0)
    }

    pub fn contributions(self, detector: usize, statistic: usize, row: usize) -> &'a [f32] {
        let matrix = &self.0.outputs[detector].contributions;
        matrix.row_in(self.0.program.output(self.0.firsts[detector] + 1), row, statistic.min(matrix.parts() - 1))
    }

    fn check(self, rows: usize) -> Result<Self> {
        let sound = self.0.outputs.iter().zip(&self.0.firsts).enumerate().all(|(detector, (outputs, first))| {
            let converged = outputs.unconverged.is_none() || self.0.program.output(first + 2)[0] == 0.0;
            converged && (0..rows).flat_map(|row| self.statistics(detector, row)).all(|value| value.is_finite())
        });
        sound
            .then_some(self)
            .ok_or_else(|| Error::Numerical("the GPU gave no finite score; try another adapter".into()))
    }
}

/// Detectors and the state of their streams.
pub(crate) struct Scorer {
    rings: Rings,
    sensors: usize,
    detectors: Vec<Box<dyn Scoring>>,
    /// Recorded when first needed, for chunks of 1, 4, 16, ... rows.
    tiers: Vec<Tier>,
    /// The position of each stream's next row. Positions below zero hold the history.
    positions: Vec<i64>,
    /// The positions of the last chunk's rows, and the tier that took them.
    started: (Vec<i64>, usize),
}

impl Scorer {
    /// Every stream stands at the start of a run.
    pub fn new(rings: Rings, sensors: usize, detectors: Vec<Box<dyn Scoring>>) -> Result<Self> {
        let positions = vec![0; rings.room.streams];
        let mut scorer = Self { rings, sensors, detectors, tiers: Vec::new(), positions, started: (Vec::new(), 0) };
        scorer.restart(0)?;
        if scorer.streams() > 1 {
            let mut recording = Recording::new(&scorer.rings.gpu);
            scorer.rings.made.iter().try_for_each(|ring| ring.spread(&mut recording))?;
            recording.run()?;
        }
        Ok(scorer)
    }

    pub fn detectors(&self) -> &[Box<dyn Scoring>] {
        &self.detectors
    }

    pub fn streams(&self) -> usize {
        self.positions.len()
    }

    /// The most rows in a chunk.
    pub fn longest(&self) -> usize {
        self.rings.longest
    }

    /// A bound on the earlier rows that a score depends on.
    pub fn reach(&self) -> usize {
        self.rings.made.iter().map(|ring| ring.window() - 1).sum()
    }

    /// Begins a new run of one stream.
    pub fn restart(&mut self, stream: usize) -> Result<()> {
        let longest = self.detectors.iter().map(|detector| detector.history()).max_by_key(|history| history.len());
        // Detectors without a history run along, and never look back at it.
        let history = marked_as_measured(longest.unwrap_or_default(), self.sensors);
        self.positions[stream] = -((history.len() / (2 * self.sensors)) as i64);
        self.advance(stream, &history, |_, _| ())
    }

    /// The first detector's statistics on a new run of `marked` rows.
    pub fn statistics_of_marked_run(&mut self, marked: &[f32]) -> Result<Vec<f32>> {
        if self.positions[0] != 0 {
            self.restart(0)?;
        }
        let mut statistics = Vec::new();
        self.advance(0, marked, |evidence, row| statistics.extend_from_slice(evidence.statistics(0, row)))?;
        Ok(statistics)
    }

    /// The first detector's statistics on a new run in which every value was measured.
    pub fn statistics_of_run(&mut self, run: &[f32]) -> Result<Vec<f32>> {
        self.statistics_of_marked_run(&marked_as_measured(run, self.sensors))
    }

    /// Scores any number of `marked` rows of one stream.
    pub fn advance(&mut self, stream: usize, mut marked: &[f32], mut each: impl FnMut(Evidence, usize)) -> Result<()> {
        while !marked.is_empty() {
            let count = self.start(std::iter::repeat(stream), marked)?;
            let evidence = self.finish()?;
            (0..count).for_each(|row| each(evidence, row));
            marked = &marked[count * 2 * self.sensors..];
        }
        Ok(())
    }

    /// Starts on as many `marked` rows, each its values and then their marks, as make a chunk. Returns their number.
    pub fn start(&mut self, streams: impl Iterator<Item = usize> + Clone, marked: &[f32]) -> Result<usize> {
        let (before, chunk) = (self.positions.clone(), self.rings.room.chunk as i64);
        let mut positions = std::mem::take(&mut self.started.0);
        positions.clear();
        let mut last = 0;
        for stream in streams.clone().take(self.rings.longest.min(marked.len() / (2 * self.sensors))) {
            if self.positions[stream] - before[stream] == chunk {
                break;
            }
            positions.push(self.positions[stream]);
            self.positions[stream] += 1;
            last = stream;
        }
        let (count, index) = (positions.len(), self.tier_for(positions.len())?);
        let tier = &mut self.tiers[index];
        tier.input.write(&marked[..count * 2 * self.sensors])?;
        for (places, detector) in tier.places.iter().zip(&self.detectors) {
            let history = (detector.history().len() / self.sensors) as i64;
            let place = |(stream, &position): (usize, &i64)| Place {
                stream,
                position: position as u64,
                earlier: (position + history).max(0) as u64,
            };
            // Padding goes to the next free slot, which the next real row overwrites.
            let padding = Place { stream: last, position: self.positions[last] as u64, earlier: 0 };
            places.set(streams.clone().zip(&positions).map(place).chain(std::iter::repeat(padding)))?;
        }
        tier.program.start()?;
        self.started = (positions, index);
        Ok(count)
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub fn is_ready(&mut self) -> Result<bool> {
        Ok(self.tiers[self.started.1].program.is_ready()?)
    }

    /// Waits for the chunk that was started.
    pub fn finish(&mut self) -> Result<Evidence<'_>> {
        let tier = &mut self.tiers[self.started.1];
        tier.program.finish()?;
        Evidence(tier).check(self.started.0.len())
    }

    fn tier_for(&mut self, count: usize) -> Result<usize> {
        let rows = (1 << count.next_power_of_two().ilog2().next_multiple_of(2)).min(self.rings.longest);
        if let Some(index) = self.tiers.iter().position(|tier| tier.input.rows() == rows) {
            return Ok(index);
        }
        self.tiers.push(Tier::record(&self.rings, self.sensors, rows, &self.detectors)?);
        Ok(self.tiers.len() - 1)
    }
}

fn marked_as_measured(rows: &[f32], sensors: usize) -> Vec<f32> {
    let marks = vec![0.0; sensors];
    rows.chunks(sensors).flat_map(|row| [row, &marks]).flatten().copied().collect()
}
