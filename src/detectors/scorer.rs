//! The one scoring path: it advances streams by a chunk of rows, through every detector, in one program.

use std::iter::repeat;

use crate::gpu::{Buffer, Gpu, GpuResult, Program, Recording, Tuning};
use crate::kernels::{Matrix, Place, Places, Ring, Room};
use crate::{Error, Result};

/// Makes the rings in which a detector keeps all that it remembers of a stream.
pub(crate) struct Rings {
    pub gpu: Gpu,
    room: Room,
}

impl Rings {
    /// For one stream of `sensors`, with chunks as long as suit the adapter.
    pub fn single(gpu: &Gpu, sensors: usize) -> Self {
        let longest = if gpu.tuning() == Tuning::Software { 1024 } else { 4096 };
        let chunk = longest.min((1 << 20) / sensors.next_power_of_two());
        Self { gpu: gpu.clone(), room: Room { streams: 1, chunk } }
    }

    pub fn ring(&mut self, parts: usize, columns: usize, window: usize) -> GpuResult<Ring> {
        Ring::new(&self.gpu, self.room, parts, columns, window)
    }
}

/// A chunk of rows on the device.
pub(crate) struct Chunk<'a> {
    pub places: &'a Places,
    /// Standardised values, with estimates in the place of missing ones.
    pub rows: &'a Matrix,
    /// 1 for each value that was measured, and 0 for an estimate.
    pub valid: &'a Matrix,
}

/// What a detector says of a chunk, on the device.
pub(crate) struct Outputs {
    /// rows x statistics
    pub statistics: Matrix,
    /// rows x sensors, in a part for each statistic: how much each sensor has to do with it, on any scale from 0.
    pub contributions: Matrix,
    /// 1 x 1, and not zero if an iteration failed to converge.
    pub unconverged: Option<Matrix>,
}

impl Outputs {
    fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        [&self.statistics, &self.contributions].into_iter().chain(&self.unconverged).map(Matrix::buffer)
    }
}

/// [`Outputs`] on the host, row after row.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub statistics: Vec<f32>,
    pub contributions: Vec<f32>,
}

/// A fitted detector on the device.
pub(crate) trait Scoring: Send {
    /// Records the work for one chunk. A row's outputs may depend only on that row and, through rings, earlier ones.
    fn record(&self, recording: &mut Recording, chunk: &Chunk) -> Result<Outputs>;

    /// Normal rows with which every stream's windows start filled.
    fn history(&self) -> &[f32] {
        &[]
    }

    /// How many of a stream's first rows it cannot judge.
    fn warming(&self) -> usize {
        0
    }
}

/// A program for chunks of one length. A shorter chunk is padded.
struct Tier {
    /// Values, then validity, as two parts.
    input: Matrix,
    places: Vec<Places>,
    outputs: Vec<Outputs>,
    program: Program,
}

impl Tier {
    fn record(rings: &Rings, sensors: usize, rows: usize, detectors: &[Box<dyn Scoring>]) -> Result<Self> {
        let input = Matrix::in_parts(&rings.gpu, 2, rows, sensors)?;
        let mut recording = Recording::new(&rings.gpu);
        let (mut places, mut outputs) = (Vec::new(), Vec::new());
        for detector in detectors {
            let own = Places::new(&rings.gpu, rows, rings.room.streams)?;
            let chunk = Chunk { places: &own, rows: &input.part(0), valid: &input.part(1) };
            outputs.push(detector.record(&mut recording, &chunk)?);
            places.push(own);
        }
        let program = recording.finish(&outputs.iter().flat_map(Outputs::buffers).collect::<Vec<_>>())?;
        Ok(Self { input, places, outputs, program })
    }

    /// Adds what the last run said of its first `rows` to each detector's `evidence`.
    fn collect(&self, rows: usize, evidence: &mut [Evidence]) -> Result<()> {
        let mut buffers = (0..).map(|index| self.program.output(index));
        let mut next = |matrix: &Matrix, rows| matrix.unpack(buffers.next().unwrap_or_default(), rows);
        for (outputs, evidence) in self.outputs.iter().zip(evidence) {
            let statistics = next(&outputs.statistics, rows);
            evidence.contributions.append(&mut next(&outputs.contributions, rows));
            let unconverged = outputs.unconverged.as_ref().is_some_and(|flag| next(flag, 1) != [0.0]);
            if unconverged || !statistics.iter().all(|value| value.is_finite()) {
                return Err(Error::Numerical("the GPU gave no finite score; try another adapter".to_owned()));
            }
            evidence.statistics.extend(statistics);
        }
        Ok(())
    }
}

/// Detectors and the state of their streams.
pub(crate) struct Scorer {
    rings: Rings,
    sensors: usize,
    detectors: Vec<Box<dyn Scoring>>,
    /// Recorded when first needed, for chunks of 1, 4, 16, ... rows.
    tiers: Vec<Tier>,
    /// The rows that the stream has had, not counting history.
    seen: u64,
}

impl Scorer {
    pub fn new(rings: Rings, sensors: usize, detectors: Vec<Box<dyn Scoring>>) -> Result<Self> {
        let mut scorer = Self { rings, sensors, detectors, tiers: Vec::new(), seen: 0 };
        scorer.restart()?;
        Ok(scorer)
    }

    pub fn detectors(&self) -> &[Box<dyn Scoring>] {
        &self.detectors
    }

    /// Begins a new run.
    pub fn restart(&mut self) -> Result<()> {
        let longest = self.detectors.iter().map(|detector| detector.history()).max_by_key(|history| history.len());
        let history = longest.unwrap_or_default().to_vec();
        // Positions before zero hold the history. Detectors without one run along, and never look back at it.
        self.seen = 0u64.wrapping_sub((history.len() / self.sensors) as u64);
        self.advance_valid(&history).map(drop)
    }

    /// The first detector's statistics on a new run in which every value was measured.
    pub fn statistics_of_run(&mut self, run: &[f32]) -> Result<Vec<f32>> {
        if self.seen != 0 {
            self.restart()?;
        }
        let mut statistics = Vec::new();
        for rows in run.chunks(self.sensors * self.rings.room.chunk) {
            statistics.append(&mut self.advance_valid(rows)?[0].statistics);
        }
        Ok(statistics)
    }

    fn advance_valid(&mut self, rows: &[f32]) -> Result<Vec<Evidence>> {
        let ones = vec![1.0; self.sensors];
        self.advance(&rows.chunks(self.sensors).flat_map(|row| [row, &ones]).flatten().copied().collect::<Vec<_>>())
    }

    /// Scores `rows`, each its values and then their validity, and returns each detector's evidence.
    pub fn advance(&mut self, rows: &[f32]) -> Result<Vec<Evidence>> {
        let mut evidence = vec![Evidence::default(); self.detectors.len()];
        for chunk in rows.chunks(2 * self.sensors * self.rings.room.chunk) {
            let count = chunk.len() / (2 * self.sensors);
            let index = self.tier_for(count)?;
            let tier = &mut self.tiers[index];
            tier.input.write(chunk)?;
            for (places, detector) in tier.places.iter().zip(&self.detectors) {
                let history = (detector.history().len() / self.sensors) as i64;
                let place = |row: usize| {
                    let position = self.seen.wrapping_add(row as u64);
                    Place { stream: 0, position, earlier: (position as i64 + history).max(0) as u64 }
                };
                // Padding goes to the next free slot, which the next real row overwrites.
                places.set((0..count).map(place).chain(repeat(Place { earlier: 0, ..place(count) })))?;
            }
            tier.program.run()?;
            tier.collect(count, &mut evidence)?;
            self.seen = self.seen.wrapping_add(count as u64);
        }
        Ok(evidence)
    }

    fn tier_for(&mut self, count: usize) -> Result<usize> {
        let rows = (1 << count.next_power_of_two().ilog2().next_multiple_of(2)).min(self.rings.room.chunk);
        if let Some(index) = self.tiers.iter().position(|tier| tier.input.rows() == rows) {
            return Ok(index);
        }
        self.tiers.push(Tier::record(&self.rings, self.sensors, rows, &self.detectors)?);
        Ok(self.tiers.len() - 1)
    }
}
