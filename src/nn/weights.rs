//! A network's weights, in one buffer so that one dispatch updates them all.

use crate::Result;
use crate::arrays::Arrays;
use crate::gpu::Gpu;
use crate::kernels::{Matrix, Spline};
use crate::stats::random::normal;

/// The values that an array has before training.
#[derive(Clone, Copy)]
enum Start {
    /// Uniform within ±1 / √inputs.
    FanIn(usize),
    /// Normal about zero, with this deviation.
    Normal(f64),
    /// A row of ones, then zeros.
    GainAndShift,
    /// A row of zeros, then ones. No gradient moves them.
    Moments,
}

/// One array of weights.
struct Entry {
    name: String,
    /// Where it starts among all the weights.
    offset: usize,
    parts: usize,
    rows: usize,
    columns: usize,
    start: Start,
}

/// The names, shapes and starting values of a network's weights. A layer in several parts has weights for each.
#[derive(Default)]
pub(crate) struct Layout {
    entries: Vec<Entry>,
    len: usize,
}

impl Layout {
    fn add(&mut self, layer: &str, role: &str, parts: usize, rows: usize, columns: usize, start: Start) {
        self.entries.push(Entry { name: format!("{layer}.{role}"), offset: self.len, parts, rows, columns, start });
        // Each starts on a cache line, and the whole is made of wide vectors.
        self.len += Matrix::padded_len(parts, rows, columns).next_multiple_of(16);
    }

    /// Adds a linear layer, or a convolution whose patches have `inputs` values.
    pub fn linear(&mut self, name: &str, parts: usize, inputs: usize, outputs: usize) {
        self.add(name, "weight", parts, inputs, outputs, Start::FanIn(inputs));
        self.add(name, "bias", parts, 1, outputs, Start::FanIn(inputs));
    }

    /// Adds a Kolmogorov-Arnold layer.
    pub fn kan(&mut self, name: &str, parts: usize, inputs: usize, outputs: usize, spline: Spline) {
        self.add(name, "base", parts, inputs, outputs, Start::FanIn(inputs));
        self.add(name, "scale", parts, inputs, outputs, Start::FanIn(inputs));
        self.add(name, "coefficients", parts, spline.bases() * inputs, outputs, Start::Normal(0.01));
    }

    /// Adds the gain and the shift of a layer norm.
    pub fn norm(&mut self, name: &str, parts: usize, width: usize) {
        self.add(name, "affine", parts, 2, width, Start::GainAndShift);
    }

    /// Adds those of a batch normalisation, and its running moments.
    pub fn batch_norm(&mut self, name: &str, width: usize) {
        self.norm(name, 1, width);
        self.add(name, "moments", 1, 2, width, Start::Moments);
    }

    /// The number of trainable values.
    pub fn count(&self) -> usize {
        let trainable = self.entries.iter().filter(|entry| !matches!(entry.start, Start::Moments));
        trainable.map(|entry| entry.parts * entry.rows * entry.columns).sum()
    }

    /// Starting values, each array as rows x parts x columns.
    pub fn random(&self, rng: &mut fastrand::Rng) -> Arrays {
        let mut arrays = Arrays::default();
        for &Entry { ref name, parts, rows, columns, start, .. } in &self.entries {
            let value = |index| match start {
                Start::FanIn(inputs) => (2.0 * rng.f64() - 1.0) / (inputs as f64).sqrt(),
                Start::Normal(deviation) => deviation * normal(rng),
                Start::GainAndShift => f64::from(index < parts * columns),
                Start::Moments => f64::from(index >= parts * columns),
            };
            arrays.put(name, &[parts, columns], (0..rows * parts * columns).map(value).map(|x| x as f32).collect());
        }
        arrays
    }
}

/// Weights on the device.
pub(crate) struct Weights {
    layout: Layout,
    /// All of them as one row.
    pub(super) flat: Matrix,
}

impl Weights {
    /// Takes each entry of the `layout` from the array of its name.
    pub fn upload(gpu: &Gpu, layout: Layout, arrays: &Arrays) -> Result<Self> {
        let weights = Self { flat: Matrix::zeros(gpu, 1, layout.len)?, layout };
        for entry @ Entry { name, parts, rows, columns, .. } in &weights.layout.entries {
            weights.matrix(entry).write(arrays.get(name, *rows, &[*parts, *columns])?)?;
        }
        Ok(weights)
    }

    /// Waits for the device, and gives an array for each entry.
    pub fn download(&self) -> Result<Arrays> {
        Ok(self.name_values(&self.flat.buffer().read()?))
    }

    /// Cuts values that are laid out as the weights are into named arrays.
    pub(super) fn name_values(&self, flat: &[f32]) -> Arrays {
        let mut arrays = Arrays::default();
        for entry @ Entry { name, parts, rows, columns, .. } in &self.layout.entries {
            arrays.put(name, &[*parts, *columns], self.matrix(entry).unpack(flat, *rows));
        }
        arrays
    }

    fn matrix(&self, &Entry { offset, parts, rows, columns, .. }: &Entry) -> Matrix {
        Matrix::within(self.flat.buffer(), offset, parts, rows, columns)
    }

    /// The array `layer.role`, such as `query.weight`.
    pub(super) fn get(&self, layer: &str, role: &str) -> Result<Matrix> {
        let name = format!("{layer}.{role}");
        let entry = self.layout.entries.iter().find(|entry| entry.name == name);
        entry
            .map(|entry| self.matrix(entry))
            .ok_or_else(|| crate::Error::Setting(format!("the network has no `{name}`")))
    }
}
