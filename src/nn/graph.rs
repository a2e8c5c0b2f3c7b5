//! Recording a network, for scoring or for training.

use super::Weights;
use crate::gpu::{Buffer, Gpu, GpuResult, Program, Recording};
use crate::kernels::{Adam, Matrix, Slices};
use crate::{Error, Result};

/// The steps that are queued on a GPU before the host waits for one and looks at its loss.
pub(crate) const STEPS_BETWEEN_WAITS: usize = 16;
/// The rows in a slice of the weights' gradient on the `cpu` adapter.
const NATIVE_SLICE: usize = 1024;
/// The fewest rows in such a slice on a GPU, and the most slices.
const GPU_SLICE: usize = 64;
const MOST_GPU_SLICES: usize = 16;

/// A matrix and, in training, its gradient at the same place in another buffer.
#[derive(Clone)]
pub(crate) struct Tensor {
    pub value: Matrix,
    gradient: Option<Buffer>,
}

impl Tensor {
    /// A matrix that needs no gradient.
    pub fn input(value: Matrix) -> Self {
        Self { value, gradient: None }
    }

    /// The gradient, if it has one.
    pub fn gradient(&self) -> Option<Matrix> {
        self.gradient.as_ref().map(|buffer| self.value.moved_to(buffer))
    }

    /// The gradient of a tensor that a loss is taken of.
    pub(super) fn needed_gradient(&self) -> Result<Matrix> {
        self.gradient().ok_or_else(|| Error::Setting("a loss needs a graph that trains".to_owned()))
    }

    /// A view of the value, with the same view of the gradient.
    pub fn viewed(&self, view: impl FnOnce(&Matrix) -> Matrix) -> Self {
        Self { value: view(&self.value), gradient: self.gradient.clone() }
    }
}

/// What only training needs.
pub(super) struct Backward {
    /// A row for each slice, laid out as the weights are.
    pub gradients: Matrix,
    pub slices: Slices,
    /// Each layer's dispatches, in the order of the forward pass.
    pub layers: Vec<Recording>,
}

impl Backward {
    /// The first slice of the gradient of `weight`.
    pub fn of(&self, weight: &Matrix) -> Matrix {
        weight.moved_to(self.gradients.buffer())
    }
}

/// A network being recorded.
pub(crate) struct Graph<'a> {
    pub(super) weights: &'a Weights,
    pub(super) forward: &'a mut Recording,
    pub(super) backward: Option<Backward>,
}

impl<'a> Graph<'a> {
    /// Records the forward pass alone, with weights that will not change.
    pub fn scoring(recording: &'a mut Recording, weights: &'a Weights) -> Self {
        Self { weights, forward: recording, backward: None }
    }

    pub fn gpu(&self) -> &Gpu {
        self.forward.gpu()
    }

    /// Whether the layers record their gradients too.
    pub(super) fn is_training(&self) -> bool {
        self.backward.is_some()
    }

    /// Room for a layer's output. Its gradient starts each step at zero, and every user of it adds to that.
    pub fn tensor(&mut self, parts: usize, rows: usize, columns: usize) -> GpuResult<Tensor> {
        let value = Matrix::in_parts(self.gpu(), parts, rows, columns)?;
        if !self.is_training() {
            return Ok(Tensor::input(value));
        }
        let gradient = value.zeros_like(self.gpu())?.buffer().clone();
        self.forward.clear(&gradient);
        Ok(Tensor { value, gradient: Some(gradient) })
    }

    /// In training, records a layer's backward dispatches from the gradient of its `output`.
    pub(super) fn on_backward(
        &mut self,
        output: &Tensor,
        record: impl FnOnce(&mut Recording, &Backward, &Matrix) -> GpuResult<()>,
    ) -> GpuResult<()> {
        let Some(backward) = &mut self.backward else { return Ok(()) };
        let Some(gradient) = output.gradient() else { return Ok(()) };
        let mut recording = Recording::new(self.forward.gpu());
        record(&mut recording, backward, &gradient)?;
        backward.layers.push(recording);
        Ok(())
    }
}

/// The terms of a loss, already recorded: it is the mean of `errors` plus the sum of `penalties`.
pub(crate) struct Loss {
    pub errors: Matrix,
    pub penalties: Matrix,
}

/// One recorded step of Adam on a network's loss.
pub(crate) struct Trainer {
    program: Program,
    adam: Adam,
    loss: Loss,
    /// The steps that have been queued so far.
    queued: usize,
    #[cfg(test)]
    gradients: Matrix,
}

impl Trainer {
    /// Records the step. `network` records the layers and the loss on a batch of `rows`.
    pub fn new(
        gpu: &Gpu,
        weights: &Weights,
        rows: usize,
        network: impl FnOnce(&mut Graph) -> Result<Loss>,
    ) -> Result<Self> {
        let mut recording = Recording::new(gpu);
        let step = weights.flat.columns();
        // A GPU needs many slices of the rows to be busy. A processor needs only enough to keep each sum short.
        let wanted =
            if gpu.is_native() { rows.div_ceil(NATIVE_SLICE) } else { rows.div_ceil(GPU_SLICE).min(MOST_GPU_SLICES) };
        let slices = Slices { count: wanted.min(gpu.largest_buffer() as usize / (4 * step)).max(1), step };
        let gradients = Matrix::zeros(gpu, slices.count, slices.step)?;
        let backward = Some(Backward { gradients: gradients.clone(), slices, layers: Vec::new() });
        let mut graph = Graph { weights, forward: &mut recording, backward };
        let loss = network(&mut graph)?;
        for layer in graph.backward.into_iter().flat_map(|backward| backward.layers).rev() {
            recording.append(layer);
        }
        let adam = Adam::record(&mut recording, &weights.flat, &gradients)?;
        let program = recording.finish(&[loss.errors.buffer(), loss.penalties.buffer()])?;
        Ok(Self {
            program,
            adam,
            loss,
            queued: 0,
            #[cfg(test)]
            gradients,
        })
    }

    /// Updates the weights once, with `left` steps to go, this one included. It seldom waits for the device. If it then
    /// finds that the loss is no longer finite, the error names the `rate_setting` to lower.
    pub fn queue_step(&mut self, learning_rate: f64, left: usize, rate_setting: &str) -> Result<()> {
        self.queued += 1;
        let waits = left == 1 || self.queued.is_multiple_of(STEPS_BETWEEN_WAITS);
        if !waits {
            self.adam.advance(learning_rate)?;
            self.program.queue()?;
        } else if !self.step(learning_rate)?.is_finite() {
            return Err(Error::Numerical(format!("training diverged; lower `{rate_setting}`")));
        }
        Ok(())
    }

    /// Updates the weights once, and returns the loss before the update.
    pub fn step(&mut self, learning_rate: f64) -> GpuResult<f64> {
        self.adam.advance(learning_rate)?;
        self.program.run()?;
        let errors = self.errors();
        let penalties = self.loss.penalties.unpack(self.program.output(1), 1);
        let sum = |values: &[f32]| values.iter().copied().map(f64::from).sum::<f64>();
        Ok(sum(&errors) / errors.len() as f64 + sum(&penalties))
    }

    /// Each row's error in the last step.
    pub fn errors(&self) -> Vec<f32> {
        self.loss.errors.unpack(self.program.output(0), self.loss.errors.rows())
    }

    /// The last step's gradients, under the weights' names.
    #[cfg(test)]
    pub fn gradients(&self, weights: &Weights) -> GpuResult<crate::arrays::Arrays> {
        let slices = self.gradients.read()?;
        let len = self.gradients.columns();
        let sums: Vec<f32> = (0..len).map(|index| slices[index..].iter().step_by(len).sum()).collect();
        Ok(weights.name_values(&sums))
    }
}
