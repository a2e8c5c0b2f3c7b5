//! The program that scores chunks of one length, with what goes up to the device and what comes back.

use super::evidence::{Evidence, ReadBack};
use super::{Chunk, Contest, Rings, Scoring};
use crate::Result;
use crate::gpu::shaders::View;
use crate::gpu::{Program, Recording};
use crate::kernels::{Matrix, Place, Places};

/// Up to this many rows, the `cpu` adapter is done before another thread could join in.
const FEW_ROWS: usize = 4;
/// In a shorter chunk, all contributions come back sooner than a GPU could start choosing among them.
const LONG_CHUNK: usize = 64;

/// A shorter chunk is padded.
pub(super) struct Tier {
    pub program: Program,
    /// Its values and their mask. They lie after every detector's places in one buffer, which one copy fills.
    masked: Matrix,
    /// The host's side of that buffer.
    staged: Vec<f32>,
    /// Whether the mask on the device is other than zero. Clean rows upload none.
    has_mask: bool,
    read_back: ReadBack,
}

impl Tier {
    pub fn record(
        rings: &Rings,
        sensors: usize,
        rows: usize,
        detectors: &[Box<dyn Scoring>],
        contest: &Contest,
    ) -> Result<Self> {
        let places_len = 4 * rows * detectors.len();
        let values_len = Matrix::padded_len(1, rows, sensors);
        let input = rings.gpu.buffer(places_len + 2 * values_len)?;
        let values = Matrix::within(&input, places_len, 1, rows, sensors);
        let masked = values.viewed(View { parts: 2, step: values_len as u32 / 4, ..values.view() });

        let mut recording = Recording::new(&rings.gpu);
        if rows <= FEW_ROWS {
            recording.keep_on_calling_thread();
        }
        let mut outputs = Vec::new();
        for (index, detector) in detectors.iter().enumerate() {
            let places = &Places::within(Matrix::within(&input, 4 * rows * index, 1, rows, 4), rings.room.streams);
            outputs.push(detector.record(&mut recording, &Chunk { places, rows: &values, masked: &masked })?);
        }
        let is_worth_choosing = !rings.gpu.is_native() && rows >= LONG_CHUNK && contest.entrants.len() > 1;
        let blame = is_worth_choosing.then(|| contest.record(&mut recording, &outputs)).transpose()?;
        let read_back = ReadBack::new(&outputs, contest, blame.as_ref());
        let program = recording.finish(&read_back.buffers())?;
        Ok(Self { program, masked, staged: vec![0.0; input.len()], has_mask: false, read_back })
    }

    pub fn rows(&self) -> usize {
        self.masked.rows()
    }

    /// Sets one detector's places for the next upload.
    pub fn place(&mut self, detector: usize, places: impl Iterator<Item = Place>) {
        let rows = self.rows();
        let mut entries = self.staged[4 * rows * detector..][..4 * rows].chunks_exact_mut(4);
        let mut last = Place { stream: 0, position: 0, earlier: 0 };
        for (place, entry) in places.zip(&mut entries) {
            entry.copy_from_slice(&place.entry(true));
            last = place;
        }
        for entry in entries {
            last = last.next_padding();
            entry.copy_from_slice(&last.entry(false));
        }
    }

    /// Uploads the places and `masked` rows, each its values and then their mask.
    pub fn upload(&mut self, masked: &[f32]) -> Result<()> {
        let sensors = self.masked.columns();
        let stride = 4 * self.masked.quads();
        let mask_start = self.masked.part(1).extent().start;
        let (before_mask, mask) = self.staged.split_at_mut(mask_start);
        let values = &mut before_mask[self.masked.extent().start..];
        let had_mask = std::mem::take(&mut self.has_mask);
        if had_mask {
            mask.fill(0.0);
        }
        let places = values.chunks_exact_mut(stride).zip(mask.chunks_exact_mut(stride));
        for (row, (values, mask)) in masked.chunks_exact(2 * sensors).zip(places) {
            let (own_values, own_mask) = row.split_at(sensors);
            values[..sensors].copy_from_slice(own_values);
            if own_mask.iter().fold(0, |bits, mask_value| bits | mask_value.to_bits()) != 0 {
                mask[..sensors].copy_from_slice(own_mask);
                self.has_mask = true;
            }
        }
        let end = if had_mask || self.has_mask { self.staged.len() } else { mask_start };
        Ok(self.masked.buffer().write(0, &self.staged[..end])?)
    }

    pub fn evidence(&self) -> Evidence<'_> {
        self.read_back.evidence(self.program.outputs())
    }
}
