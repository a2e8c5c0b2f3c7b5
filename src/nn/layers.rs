//! The layers. Each takes its weights from the [`Layout`](super::Layout) entry of the same name.

use super::{Graph, Loss, Tensor};
use crate::Result;
use crate::kernels::{
    Activation, Attention, FilmNorm, KanWeights, Matmul, Matrix, Places, Slices, Spline, SquaredError, column_sums,
    sparsity_penalty,
};

impl Graph<'_> {
    /// activation(x weight + bias)
    pub fn linear(&mut self, name: &str, x: &Tensor, activation: Activation) -> Result<Tensor> {
        let outputs = self.weights.get(name, "weight")?.columns();
        let y = self.tensor(x.value.parts(), x.value.rows(), outputs)?;
        self.linear_into(name, x, activation, &y)?;
        Ok(y)
    }

    /// As [`linear`](Self::linear), into a view of a larger tensor.
    pub fn linear_into(&mut self, name: &str, x: &Tensor, activation: Activation, y: &Tensor) -> Result<()> {
        let (weight, bias) = (self.weights.get(name, "weight")?, self.weights.get(name, "bias")?);
        Matmul::new(&x.value, &weight).bias(&bias).activation(activation).record(self.forward, &y.value)?;
        Ok(self.on_backward(y, |recording, backward, dy| {
            activation.backward(recording, &y.value, dy)?;
            Matmul::new(&x.value, dy).transpose_a().sliced(backward.slices).record(recording, &backward.of(&weight))?;
            column_sums(recording, dy, None, &backward.of(&bias), backward.slices)?;
            x.gradient().map_or(Ok(()), |dx| Matmul::new(dy, &weight).transpose_b().accumulate().record(recording, &dx))
        })?)
    }

    /// A Kolmogorov-Arnold layer.
    pub fn kan(&mut self, name: &str, x: &Tensor, spline: Spline) -> Result<Tensor> {
        let weight = |role| self.weights.get(name, role);
        let weights =
            KanWeights { base: weight("base")?, scale: weight("scale")?, coefficients: weight("coefficients")? };
        let combined = spline.combine(self.forward, &weights)?;
        let basis = spline.expand(self.forward, &x.value)?;
        let y = self.tensor(x.value.parts(), x.value.rows(), combined.columns())?;
        Matmul::new(&basis, &combined).record(self.forward, &y.value)?;
        self.on_backward(&y, |recording, backward, dy| {
            let (slices, dcombined) = Slices::of(recording.gpu(), backward.slices.count, &combined)?;
            Matmul::new(&basis, dy).transpose_a().sliced(slices).record(recording, &dcombined)?;
            spline.combine_backward(recording, &weights, (slices, &dcombined), &backward.gradients)?;
            let Some(dx) = x.gradient() else { return Ok(()) };
            // The basis has served its purpose, so its gradient takes its place.
            Matmul::new(dy, &combined).transpose_b().record(recording, &basis)?;
            spline.expand_backward(recording, &x.value, &basis, &dx)
        })?;
        Ok(y)
    }

    /// Attention over the last `context` rows of the batch.
    pub fn attention(
        &mut self,
        [queries, keys, values]: [&Tensor; 3],
        places: &Places,
        context: usize,
    ) -> Result<Tensor> {
        let attention =
            Attention { places, queries: &queries.value, keys: &keys.value, values: &values.value, context };
        let y = self.tensor(queries.value.parts(), queries.value.rows(), queries.value.columns())?;
        let summary = attention.forward(self.forward, &y.value, None)?;
        if let [Some(dq), Some(dk), Some(dv)] = [queries, keys, values].map(Tensor::gradient) {
            self.on_backward(&y, |recording, _, dy| {
                attention.backward(recording, [&y.value, &summary, dy], [&dq, &dk, &dv], None)
            })?;
        }
        Ok(y)
    }

    /// LayerNorm((1 + γ) features + β + attended), where `film` holds γ and β.
    pub fn film_norm(
        &mut self,
        name: &str,
        features: &Tensor,
        attended: &Tensor,
        film: Option<&Tensor>,
    ) -> Result<Tensor> {
        let affine = &self.weights.get(name, "affine")?;
        let y = self.tensor(features.value.parts(), features.value.rows(), features.value.columns())?;
        let values = FilmNorm {
            features: &features.value,
            attended: &attended.value,
            film: film.map(|film| &film.value),
            affine,
            output: &y.value,
        };
        let saved = values.forward(self.forward, self.backward.is_some())?;
        if let (Some(saved), Some(features), Some(attended)) = (&saved, &features.gradient(), &attended.gradient()) {
            self.on_backward(&y, |recording, backward, output| {
                let (film, affine) = (film.and_then(Tensor::gradient), &backward.of(affine));
                let gradients = FilmNorm { features, attended, film: film.as_ref(), affine, output };
                values.backward(recording, saved, gradients, backward.slices)
            })?;
        }
        Ok(y)
    }

    /// The sparse autoencoder's loss: the mean weighted squared error of `estimate`, and `weight` times the
    /// divergence of each `latent` unit's mean activation from `sparsity`.
    pub fn sparse_loss(
        &mut self,
        estimate: &Tensor,
        [truth, weights]: [&Matrix; 2],
        latent: &Tensor,
        [sparsity, weight]: [f64; 2],
    ) -> Result<Loss> {
        let (destimate, dlatent) = (estimate.needed_gradient()?, latent.needed_gradient()?);
        let errors =
            SquaredError { estimate: &estimate.value, truth, weights }.with_gradient(self.forward, &destimate)?;
        let penalties = sparsity_penalty(self.forward, &latent.value, &dlatent, sparsity as f32, weight as f32)?;
        Ok(Loss { errors, penalties })
    }
}
