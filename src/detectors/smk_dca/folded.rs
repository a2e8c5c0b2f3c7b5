//! The trained network as it scores, with adjacent linear maps folded into one.
//!
//! A key's map moves to the query, as q·(Wx + b) is (Wᵀq)·x plus a term that the softmax drops, and a value's map moves
//! past the attention into FiLM's. So a stream remembers one row of enhanced features, and no keys or values.

use nalgebra::{DMatrix, DMatrixView};

use super::network::{BranchRole, Network};
use super::{Backbone, SmkDca};
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::Rings;
use crate::detectors::conversion::upload;
use crate::detectors::quadratic::Affine;
use crate::gpu::{Gpu, Recording};
use crate::kernels::Activation::{Identity, Relu, Sigmoid};
use crate::kernels::{Attention, FilmNorm, KanLayer, Matrix, Places, Ring, record_in_pairs};

/// A linear layer on the host: y = x weight + bias.
#[derive(Clone)]
struct HostLayer {
    /// The weights, above the row of biases.
    stacked: DMatrix<f64>,
}

impl HostLayer {
    fn zeros(inputs: usize, outputs: usize) -> Self {
        Self { stacked: DMatrix::zeros(inputs + 1, outputs) }
    }

    /// Each of the `parts` of the layer that training stored under `name`.
    fn read_parts(arrays: &Arrays, name: &str, parts: usize, inputs: usize, outputs: usize) -> Result<Vec<Self>> {
        let weights = read_parts(arrays, &format!("{name}.weight"), parts, inputs, outputs)?;
        let biases = read_parts(arrays, &format!("{name}.bias"), parts, 1, outputs)?;
        let stack = |(weight, bias): (DMatrix<f64>, DMatrix<f64>)| {
            let mut stacked = weight.insert_row(inputs, 0.0);
            stacked.set_row(inputs, &bias.row(0));
            Self { stacked }
        };
        Ok(weights.into_iter().zip(biases).map(stack).collect())
    }

    /// The layer of one part that training stored under `name`.
    fn read(arrays: &Arrays, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self::read_parts(arrays, name, 1, inputs, outputs)?.remove(0))
    }

    fn inputs(&self) -> usize {
        self.stacked.nrows() - 1
    }

    fn weight(&self) -> DMatrixView<'_, f64> {
        self.stacked.rows(0, self.inputs())
    }

    fn bias(&self) -> DMatrixView<'_, f64> {
        self.stacked.rows(self.inputs(), 1)
    }

    /// The layer that does this one and then `next`.
    fn then(&self, next: &Self) -> Self {
        let mut stacked = &self.stacked * next.weight();
        let mut bias = stacked.rows_mut(self.inputs(), 1);
        bias += next.bias();
        Self { stacked }
    }
}

/// Each of the `parts` of a stored array, which are `rows` x `columns`.
fn read_parts(arrays: &Arrays, name: &str, parts: usize, rows: usize, columns: usize) -> Result<Vec<DMatrix<f64>>> {
    let values = arrays.get::<f32>(name, rows, &[parts, columns])?;
    let part = |part| DMatrix::from_fn(rows, columns, |i, j| f64::from(values[(i * parts + part) * columns + j]));
    Ok((0..parts).map(part).collect())
}

/// Layers of one size on the device, as the parts of one.
fn upload_layers(gpu: &Gpu, layers: &[HostLayer]) -> Result<Affine> {
    let weights: Vec<_> = layers.iter().map(|layer| layer.weight().into_owned()).collect();
    let biases: Vec<_> = layers.iter().map(|layer| layer.bias().into_owned()).collect();
    Ok(Affine { weight: upload(gpu, &weights)?, bias: upload(gpu, &biases)? })
}

/// What each stream passes through before attention, with a part for each stream.
pub(super) enum Enhancer {
    /// The right side of a KAN layer's product.
    Kan(Matrix),
    /// Two layers around a ReLU.
    Mlp { first: Box<Affine>, second: Box<Affine> },
}

impl Enhancer {
    fn load(gpu: &Gpu, network: &Network, arrays: &Arrays) -> Result<Self> {
        let streams = network.inputs().len();
        let width = network.settings.width;
        let layer = |name| upload_layers(gpu, &HostLayer::read_parts(arrays, name, streams, width, width)?);
        Ok(match network.settings.backbone {
            Backbone::Kan => Self::Kan(upload(gpu, &kan_weights(network, arrays)?)?),
            Backbone::Mlp => Self::Mlp { first: Box::new(layer("mlp0")?), second: Box::new(layer("mlp1")?) },
        })
    }
}

/// For each stream, its KAN layer's base weights above its scaled coefficients.
fn kan_weights(network: &Network, arrays: &Arrays) -> Result<Vec<DMatrix<f64>>> {
    let streams = network.inputs().len();
    let width = network.settings.width;
    let bases = network.spline().bases();
    let base = read_parts(arrays, "kan.base", streams, width, width)?;
    let scale = read_parts(arrays, "kan.scale", streams, width, width)?;
    let coefficients = read_parts(arrays, "kan.coefficients", streams, bases * width, width)?;
    let of_stream = |stream: usize| {
        DMatrix::from_fn((1 + bases) * width, width, |row, output| match row.checked_sub(width) {
            None => base[stream][(row, output)],
            Some(coefficient) => scale[stream][(row % width, output)] * coefficients[stream][(coefficient, output)],
        })
    };
    Ok((0..streams).map(of_stream).collect())
}

/// Each branch's query layer, with the transpose of its key layer's weights after it.
fn folded_queries(network: &Network, arrays: &Arrays) -> Result<Vec<HostLayer>> {
    let width = network.settings.width;
    let queries = HostLayer::read_parts(arrays, "query", network.branches(), width, width)?;
    let keys = HostLayer::read_parts(arrays, "key", network.branches(), width, width)?;
    let fold =
        |(query, key): (&HostLayer, &HostLayer)| HostLayer { stacked: &query.stacked * key.weight().transpose() };
    Ok(queries.iter().zip(&keys).map(fold).collect())
}

/// Each branch's value layer and then its FiLM layer, whose shift β takes in the attended value itself.
fn folded_films(network: &Network, arrays: &Arrays) -> Result<Vec<HostLayer>> {
    let width = network.settings.width;
    let branches = network.branches();
    let values = HostLayer::read_parts(arrays, "value", branches, width, width)?;
    let films = if network.settings.film {
        HostLayer::read_parts(arrays, "film", branches, width, 2 * width)?
    } else {
        vec![HostLayer::zeros(width, 2 * width); branches]
    };
    let mut folded = Vec::new();
    for (value, mut film) in values.iter().zip(films) {
        for unit in 0..width {
            film.stacked[(unit, width + unit)] += 1.0;
        }
        folded.push(value.then(&film));
    }
    Ok(folded)
}

/// The layers on the device, in the order in which a row passes them.
pub(super) struct Folded {
    network: Network,
    /// One for each stream.
    pub embed: Vec<Affine>,
    pub enhancer: Enhancer,
    /// The enhanced features of the rows that attention sees.
    pub memory: Ring,
    pub query: Affine,
    /// From the attention's mix of enhanced features to γ, and to β plus the attended value.
    pub film: Affine,
    /// The layer norm's gain and shift.
    pub norm: Matrix,
    /// The fusion of the branches, and the encoder.
    pub encode: Affine,
    /// The decoder, and the output layer.
    pub output: Affine,
}

impl Folded {
    /// Folds the weights that training left in `arrays`.
    pub fn load(rings: &mut Rings, network: &Network, arrays: &Arrays) -> Result<Self> {
        let gpu = &rings.gpu.clone();
        let SmkDca { width, latent, context, .. } = network.settings;
        let branches = network.branches();
        let streams = network.inputs().len();
        rings.allow((2 * streams * width).max(latent));

        let mut embed = Vec::new();
        for (index, input) in network.inputs().iter().enumerate() {
            embed.push(upload_layers(gpu, &[HostLayer::read(arrays, &format!("embed{index}"), input.len(), width)?])?);
        }
        let fuse = HostLayer::read(arrays, "fuse", branches * width, width)?;
        let encode = HostLayer::read(arrays, "encode", width, latent)?;
        let decode = HostLayer::read(arrays, "decode", latent, width)?;
        let output = HostLayer::read(arrays, "output", width, network.target().len())?;
        Ok(Self {
            network: network.clone(),
            embed,
            enhancer: Enhancer::load(gpu, network, arrays)?,
            memory: rings.attention_ring(streams, width, context)?,
            query: upload_layers(gpu, &folded_queries(network, arrays)?)?,
            film: upload_layers(gpu, &folded_films(network, arrays)?)?,
            norm: upload(gpu, &read_parts(arrays, "norm.affine", branches, 2, width)?)?,
            encode: upload_layers(gpu, &[fuse.then(&encode)])?,
            output: upload_layers(gpu, &[decode.then(&output)])?,
        })
    }

    /// Records the estimate of the target columns of `features`.
    pub fn record(&self, recording: &mut Recording, features: &Matrix, places: &Places) -> Result<Matrix> {
        let embedded = self.record_embedding(recording, features)?;
        let enhanced = self.record_enhancer(recording, embedded)?;
        let branches = self.record_attention(recording, &enhanced, places)?;
        let latent = self.encode.apply(recording, &branches.joined(), Sigmoid)?;
        Ok(self.output.apply(recording, &latent, Identity)?)
    }

    /// Gives a part for each stream.
    fn record_embedding(&self, recording: &mut Recording, features: &Matrix) -> Result<Matrix> {
        let embedded =
            Matrix::in_parts(recording.gpu(), self.embed.len(), features.rows(), self.network.settings.width)?;
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for (stream, columns) in self.network.inputs().into_iter().enumerate() {
            inputs.push(features.column_range(columns.start, columns.len())?);
            outputs.push(embedded.part(stream));
        }
        let product = |stream: usize| self.embed[stream].product(&inputs[stream]).into(&outputs[stream]);
        record_in_pairs(recording, &(0..self.embed.len()).map(product).collect::<Vec<_>>())?;
        Ok(embedded)
    }

    fn record_enhancer(&self, recording: &mut Recording, embedded: Matrix) -> Result<Matrix> {
        match &self.enhancer {
            Enhancer::Kan(combined) => {
                KanLayer { spline: self.network.spline(), x: &embedded, combined }.forward(recording, &embedded)?;
                Ok(embedded)
            }
            Enhancer::Mlp { first, second } => {
                let hidden = first.apply(recording, &embedded, Relu)?;
                Ok(second.apply(recording, &hidden, Identity)?)
            }
        }
    }

    /// Attention, FiLM and the layer norm. Gives a part for each branch.
    fn record_attention(&self, recording: &mut Recording, enhanced: &Matrix, places: &Places) -> Result<Matrix> {
        let gpu = &recording.gpu().clone();
        self.memory.push(recording, places, enhanced)?;
        let asking = &self.network.role(enhanced, BranchRole::Query);
        let queries = &self.query.apply(recording, asking, Identity)?;
        let keys = &self.network.role(self.memory.slots(), BranchRole::Key);
        let values = &self.network.role(self.memory.slots(), BranchRole::Value);
        let mixed = queries.zeros_like(gpu)?;
        Attention { places, queries, keys, values, context: self.memory.window() }.forward(recording, &mixed, None)?;

        let film = self.film.apply(recording, &mixed, Identity)?;
        // The attended values are already part of FiLM's shift, and the mix has served its purpose.
        let zeros = Matrix::in_parts(gpu, queries.parts(), 1, queries.columns())?.repeated_row(queries.rows());
        FilmNorm { features: asking, attended: &zeros, film: Some(&film), affine: &self.norm, output: &mixed }
            .forward(recording)?;
        Ok(mixed)
    }
}
