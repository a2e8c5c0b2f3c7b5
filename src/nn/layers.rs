//! The layers. Each takes its weights from the [`Layout`](super::Layout) entry of the same name.
//!
//! A name that starts with `d`, such as `dx`, is the gradient of the loss with respect to what follows it.

use super::{Graph, Loss, Tensor};
use crate::Result;
use crate::kernels::{
    Activation, Attention, FilmNorm, KanLayer, KanWeights, Matmul, Matrix, Places, Spline, SquaredError,
    record_in_pairs, sparsity_penalty,
};

/// A linear layer with its input, and the tensor or the view of one that it fills.
pub(crate) struct Linear {
    pub name: String,
    pub x: Tensor,
    pub y: Tensor,
}

/// What a sparse autoencoder asks of its latent units.
#[derive(Clone, Copy)]
pub(crate) struct Sparsity {
    /// Each unit's mean activation (ρ).
    pub activation: f64,
    /// The weight in the loss of the divergence from that (β).
    pub weight: f64,
}

impl Graph<'_> {
    /// activation(x weight + bias)
    pub fn linear(&mut self, name: &str, x: &Tensor, activation: Activation) -> Result<Tensor> {
        let outputs = self.weights.get(name, "weight")?.columns();
        let y = self.tensor(x.value.parts(), x.value.rows(), outputs)?;
        self.linears(&[Linear { name: name.to_owned(), x: x.clone(), y: y.clone() }], activation)?;
        Ok(y)
    }

    /// Linear layers of which none reads another's output, so that they can share dispatches. Either all their inputs
    /// need a gradient, or none.
    pub fn linears(&mut self, layers: &[Linear], activation: Activation) -> Result<()> {
        let get = |role| layers.iter().map(|layer| self.weights.get(&layer.name, role)).collect::<Result<Vec<_>>>();
        let weights = get("weight")?;
        let biases = get("bias")?;
        let mut products = Vec::new();
        for (index, Linear { x, y, .. }) in layers.iter().enumerate() {
            products.push(
                Matmul::new(&x.value, &weights[index]).bias(&biases[index]).activation(activation).into(&y.value),
            );
        }
        record_in_pairs(self.forward, &products)?;

        let Some(last) = layers.last() else { return Ok(()) };
        Ok(self.on_backward(&last.y, |recording, backward, _| {
            let dweights: Vec<_> = weights.iter().map(|weight| backward.of(weight)).collect();
            let dbiases: Vec<_> = biases.iter().map(|bias| backward.of(bias)).collect();
            let dxs: Vec<_> = layers.iter().map(|layer| layer.x.gradient()).collect();
            let dys: Vec<_> = layers.iter().filter_map(|layer| layer.y.gradient()).collect();
            // dweight = xᵀ dy, dbias = the sums of dy's columns, and dx += dy weightᵀ.
            let mut products = Vec::new();
            for (index, (Linear { x, y, .. }, dy)) in layers.iter().zip(&dys).enumerate() {
                activation.backward(recording, &y.value, dy)?;
                let dweight = Matmul::new(&x.value, dy).transpose_a().sliced(backward.slices);
                products.push(dweight.with_column_sums(&dbiases[index]).into(&dweights[index]));
                let dx = Matmul::new(dy, &weights[index]).transpose_b().accumulate();
                products.extend(dxs[index].as_ref().map(|gradient| dx.into(gradient)));
            }
            record_in_pairs(recording, &products)
        })?)
    }

    /// A Kolmogorov-Arnold layer.
    pub fn kan(&mut self, name: &str, x: &Tensor, spline: Spline) -> Result<Tensor> {
        let weight = |role| self.weights.get(name, role);
        let weights =
            KanWeights { base: weight("base")?, scale: weight("scale")?, coefficients: weight("coefficients")? };
        let combined = spline.combine(self.forward, &weights)?;
        let y = self.tensor(x.value.parts(), x.value.rows(), combined.columns())?;
        let layer = KanLayer { spline, x: &x.value, combined: &combined };
        if !self.is_training() {
            layer.forward(self.forward, &y.value)?;
            return Ok(y);
        }
        let basis = layer.forward_for_training(self.forward, &y.value)?;
        let dx = x.gradient();
        self.on_backward(&y, |recording, backward, dy| {
            let dx = dx.map_or_else(|| x.value.zeros_like(recording.gpu()), Ok)?;
            let (slices, dcombined) = layer.backward(recording, basis.as_ref(), backward.slices.count, dy, &dx)?;
            spline.combine_backward(recording, &weights, (slices, &dcombined), &backward.gradients)
        })?;
        Ok(y)
    }

    /// Attention over the last `context` rows of the batch.
    pub fn attention(
        &mut self,
        queries: &Tensor,
        keys: &Tensor,
        values: &Tensor,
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
        if !self.is_training() {
            values.forward(self.forward)?;
            return Ok(y);
        }
        let dfeatures = features.needed_gradient()?;
        let dattended = attended.needed_gradient()?;
        let saved = values.forward_for_training(self.forward)?;
        self.on_backward(&y, |recording, backward, dy| {
            let dfilm = film.and_then(Tensor::gradient);
            let daffine = backward.of(affine);
            let gradients = FilmNorm {
                features: &dfeatures,
                attended: &dattended,
                film: dfilm.as_ref(),
                affine: &daffine,
                output: dy,
            };
            values.backward(recording, &saved, gradients, backward.slices)
        })?;
        Ok(y)
    }

    /// The sparse autoencoder's loss: the mean squared error of `estimate`, with `weights` on its columns, and the
    /// penalty on the `latent` units.
    pub fn sparse_loss(
        &mut self,
        estimate: &Tensor,
        truth: &Matrix,
        weights: &Matrix,
        latent: &Tensor,
        sparsity: Sparsity,
    ) -> Result<Loss> {
        let destimate = estimate.needed_gradient()?;
        let dlatent = latent.needed_gradient()?;
        let errors =
            SquaredError { estimate: &estimate.value, truth, weights }.with_gradient(self.forward, &destimate)?;
        let penalties = sparsity_penalty(
            self.forward,
            &latent.value,
            &dlatent,
            sparsity.activation as f32,
            sparsity.weight as f32,
        )?;
        Ok(Loss { errors, penalties })
    }
}
