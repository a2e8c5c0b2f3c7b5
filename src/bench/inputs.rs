//! Seeded inputs for kernels.

use crate::gpu::{Gpu, GpuResult, Recording};
use crate::kernels::{Matrix, Places};

/// Those of an `f32`.
pub(super) const VALUE_BYTES: usize = 4;

/// A recording, with its inputs and a count of the bytes that it reads and writes.
pub(super) struct Bench {
    pub recording: Recording,
    pub inputs: Vec<Matrix>,
    pub bytes: usize,
}

impl Bench {
    pub fn new(gpu: &Gpu) -> Self {
        Self { recording: Recording::new(gpu), inputs: Vec::new(), bytes: 0 }
    }

    /// Values within ±1, the same on every adapter. A shape is its parts, rows and columns.
    pub fn random(&mut self, shape: [usize; 3]) -> GpuResult<Matrix> {
        let matrix = self.zeros(shape)?;
        let mut rng = fastrand::Rng::with_seed(self.bytes as u64);
        matrix.write(&(0..shape.iter().product()).map(|_| 2.0 * rng.f32() - 1.0).collect::<Vec<_>>())?;
        self.inputs.push(matrix.clone());
        Ok(matrix)
    }

    /// Where a chunk of so many `rows` of one stream lies, after its `earlier` rows.
    pub fn chunk(&self, rows: usize, earlier: usize) -> GpuResult<Places> {
        let places = Places::new(self.recording.gpu(), rows, 1)?;
        places.follow(earlier as u64)?;
        Ok(places)
    }

    /// Room for an output.
    pub fn zeros(&mut self, [parts, rows, columns]: [usize; 3]) -> GpuResult<Matrix> {
        self.bytes += VALUE_BYTES * parts * rows * columns;
        Matrix::in_parts(self.recording.gpu(), parts, rows, columns)
    }
}
