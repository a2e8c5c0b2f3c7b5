//! The one scoring path: it advances streams by a chunk of rows, through every detector, in one program.

use super::tier::Tier;
use super::{Contest, Evidence, Rings, Scoring};
use crate::Result;
use crate::gpu::{Program, Recording};
use crate::kernels::Place;

/// Where a row stands in its stream.
struct Position {
    stream: usize,
    position: i64,
}

/// Detectors and the state of their streams.
pub(crate) struct Scorer {
    rings: Rings,
    sensors: usize,
    detectors: Vec<Box<dyn Scoring>>,
    contest: Contest,
    /// Recorded when first needed, for chunks of several lengths.
    tiers: Vec<Tier>,
    /// The position of each stream's next row. Positions below zero hold the history.
    positions: Vec<i64>,
    /// The rows of the last chunk.
    chunk: Vec<Position>,
    /// The tier that took it.
    loaded: usize,
    /// The tier of the last chunk that was finished.
    finished: usize,
}

impl Scorer {
    /// Every stream stands at the start of a run.
    pub fn new(rings: Rings, sensors: usize, detectors: Vec<Box<dyn Scoring>>) -> Result<Self> {
        Self::with_contest(rings, sensors, detectors, Contest::default())
    }

    /// The same for a monitor, which needs the contributions of only the winner of a `contest`.
    pub fn with_contest(
        rings: Rings,
        sensors: usize,
        detectors: Vec<Box<dyn Scoring>>,
        contest: Contest,
    ) -> Result<Self> {
        let streams = rings.room.streams;
        let mut scorer = Self {
            rings,
            sensors,
            detectors,
            contest,
            tiers: Vec::new(),
            positions: vec![0; streams],
            chunk: Vec::new(),
            loaded: 0,
            finished: 0,
        };
        scorer.restart(0)?;
        if streams > 1 {
            let mut recording = Recording::new(&scorer.rings.gpu);
            scorer.rings.made.iter().try_for_each(|ring| ring.spread(&mut recording))?;
            recording.run()?;
        }
        Ok(scorer)
    }

    pub fn detectors(&self) -> &[Box<dyn Scoring>] {
        &self.detectors
    }

    pub fn rings(&self) -> &Rings {
        &self.rings
    }

    /// The most rows in a chunk.
    pub fn longest(&self) -> usize {
        self.rings.longest
    }

    /// The most of those that one stream may have.
    pub fn longest_of_one_stream(&self) -> usize {
        self.rings.room.chunk.min(self.rings.longest)
    }

    /// A bound on the earlier rows that a score depends on.
    pub fn reach(&self) -> usize {
        self.rings.reach()
    }

    /// Begins a new run of one stream.
    pub fn restart(&mut self, stream: usize) -> Result<()> {
        let longest = self.detectors.iter().map(|detector| detector.history()).max_by_key(|history| history.len());
        // Detectors without a history run along, and never look back at it.
        let history = with_clear_mask(longest.unwrap_or_default(), self.sensors);
        self.positions[stream] = -((history.len() / (2 * self.sensors)) as i64);
        self.advance(stream, &history, |_, _| ())
    }

    /// The first detector's statistics on a new run of `masked` rows.
    pub fn statistics_of_masked_run(&mut self, masked: &[f32]) -> Result<Vec<f32>> {
        if self.positions[0] != 0 {
            self.restart(0)?;
        }
        let mut statistics = Vec::new();
        self.advance(0, masked, |evidence, row| statistics.extend_from_slice(evidence.statistics(0, row)))?;
        Ok(statistics)
    }

    /// The first detector's statistics on a new run in which every value was measured.
    pub fn statistics_of_run(&mut self, run: &[f32]) -> Result<Vec<f32>> {
        self.statistics_of_masked_run(&with_clear_mask(run, self.sensors))
    }

    /// Scores any number of `masked` rows of one stream.
    pub fn advance(&mut self, stream: usize, masked: &[f32], mut each: impl FnMut(Evidence, usize)) -> Result<()> {
        let width = 2 * self.sensors;
        for chunk in masked.chunks(self.longest_of_one_stream() * width) {
            let rows = chunk.len() / width;
            self.load(std::iter::repeat_n(stream, rows), chunk)?;
            self.program().run()?;
            self.finish()?;
            (0..rows).for_each(|row| each(self.evidence(), row));
        }
        Ok(())
    }

    /// Uploads a chunk: for each row its stream, and its values and then their mask.
    pub fn load(&mut self, streams: impl Iterator<Item = usize>, masked: &[f32]) -> Result<()> {
        self.chunk.clear();
        for stream in streams {
            self.chunk.push(Position { stream, position: self.positions[stream] });
            self.positions[stream] += 1;
        }

        self.loaded = self.tier_for(self.chunk.len())?;
        let tier = &mut self.tiers[self.loaded];
        for (index, detector) in self.detectors.iter().enumerate() {
            let history = (detector.history().len() / self.sensors) as i64;
            let place = |&Position { stream, position }: &Position| Place {
                stream,
                position: position.cast_unsigned(),
                earlier: (position + history).max(0).cast_unsigned(),
            };
            tier.place(index, self.chunk.iter().map(place));
        }
        tier.upload(masked)
    }

    /// The program for the chunk that was loaded, to be run or started.
    pub fn program(&mut self) -> &mut Program {
        &mut self.tiers[self.loaded].program
    }

    /// Waits for that program, if it is still at work.
    pub fn finish(&mut self) -> Result<()> {
        self.program().finish()?;
        self.finished = self.loaded;
        self.evidence().check(self.chunk.len())
    }

    /// What came of the last chunk that was finished. It stays while the next is at work.
    pub fn evidence(&self) -> Evidence<'_> {
        self.tiers[self.finished].evidence()
    }

    fn tier_for(&mut self, count: usize) -> Result<usize> {
        let rows = self.rings.padded(count);
        if let Some(index) = self.tiers.iter().position(|tier| tier.rows() == rows) {
            return Ok(index);
        }
        self.tiers.push(Tier::record(&self.rings, self.sensors, rows, &self.detectors, &self.contest)?);
        Ok(self.tiers.len() - 1)
    }
}

fn with_clear_mask(rows: &[f32], sensors: usize) -> Vec<f32> {
    let mask = vec![0.0; sensors];
    rows.chunks(sensors).flat_map(|row| [row, &mask]).flatten().copied().collect()
}
