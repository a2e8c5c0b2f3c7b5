//! The layers and losses of convolutional networks.

use super::{Graph, Loss, Tensor};
use crate::Result;
use crate::kernels::{
    Activation, BatchNorm, Matrix, MaxPool, Patches, SquaredError, add, blend, copy, cross_entropy, mean_discrepancy,
};

/// The weight of a batch in the running moments of a batch normalisation.
const MOMENTUM: f32 = 0.1;

impl Graph<'_> {
    /// activation(x ⋆ weight + bias). The weights are those of a linear layer on a patch.
    pub fn convolution(&mut self, name: &str, x: &Tensor, shape: Patches, activation: Activation) -> Result<Tensor> {
        let [rows, columns] = shape.size(&x.value);
        let patches = match x.gradient() {
            Some(_) => self.tensor(1, rows, columns)?,
            None => Tensor::input(Matrix::zeros(self.gpu(), rows, columns)?),
        };
        shape.forward(self.forward, &x.value, &patches.value)?;
        if let Some(dx) = x.gradient() {
            self.on_backward(&patches, |recording, _, dpatches| shape.backward(recording, &dx, dpatches))?;
        }
        self.linear(name, &patches, activation)
    }

    /// Batch normalisation and a ReLU. Training keeps running moments among the weights, and scoring uses those.
    pub fn batch_norm(&mut self, name: &str, x: &Tensor) -> Result<Tensor> {
        let affine = &self.weights.get(name, "affine")?;
        let running = &self.weights.get(name, "moments")?;
        let y = self.tensor(1, x.value.rows(), x.value.columns())?;
        let values = BatchNorm { x: &x.value, affine, output: &y.value };
        if !self.is_training() {
            values.with_moments(self.forward, running)?;
            return Ok(y);
        }
        let batch = values.of_batch(self.forward)?;
        let dx = x.needed_gradient()?;
        blend(self.forward, MOMENTUM / x.value.rows() as f32, &batch.sums, 1.0 - MOMENTUM, running)?;
        self.on_backward(&y, |recording, backward, output| {
            values.backward(recording, &batch, BatchNorm { x: &dx, affine: &backward.of(affine), output })
        })?;
        Ok(y)
    }

    /// The largest value of each group of positions.
    pub fn max_pool(&mut self, x: &Tensor, pool: MaxPool) -> Result<Tensor> {
        let y = self.tensor(1, x.value.rows() / pool.size, x.value.columns())?;
        pool.forward(self.forward, &x.value, &y.value)?;
        if let Some(dx) = x.gradient() {
            self.on_backward(&y, |recording, _, dy| pool.backward(recording, &x.value, dy, &dx))?;
        }
        Ok(y)
    }

    /// a + b
    pub fn sum(&mut self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let y = self.tensor(1, a.value.rows(), a.value.columns())?;
        copy(self.forward, &a.value, &y.value)?;
        add(self.forward, 1.0, &b.value, &y.value)?;
        self.on_backward(&y, |recording, _, dy| {
            [a, b].into_iter().filter_map(Tensor::gradient).try_for_each(|dx| add(recording, 1.0, dy, &dx))
        })?;
        Ok(y)
    }

    /// The mean squared error of `estimate`.
    pub fn squared_loss(&mut self, estimate: &Tensor, truth: &Matrix) -> Result<Loss> {
        let columns = truth.columns();
        let weights = &Matrix::from_rows(self.gpu(), columns, &vec![1.0 / columns as f32; columns])?;
        let error = SquaredError { estimate: &estimate.value, truth, weights };
        let errors = error.with_gradient(self.forward, &estimate.needed_gradient()?)?;
        Ok(Loss { errors, penalties: Matrix::zeros(self.gpu(), 1, 1)? })
    }

    /// The cross-entropy of the first `logits`, which have `labels`, plus `weight` times the squared maximum mean
    /// discrepancy between the `features` of those rows and of the others.
    pub fn transfer_loss(&mut self, logits: &Tensor, labels: &Matrix, features: &Tensor, weight: f64) -> Result<Loss> {
        let rows = labels.rows();
        let dfeatures = features.needed_gradient()?;
        let labelled = logits.value.row_range(0, rows)?;
        let gradient = logits.needed_gradient()?.row_range(0, rows)?;
        Ok(Loss {
            errors: cross_entropy(self.forward, &labelled, labels, &gradient)?,
            penalties: mean_discrepancy(self.forward, &features.value, &dfeatures, rows, weight as f32)?,
        })
    }
}
