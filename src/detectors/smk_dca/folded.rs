//! The trained network as it scores, with adjacent linear maps folded into one.
//!
//! A key's map moves to the query, as q·(Wx + b) is (Wᵀq)·x plus a term that the softmax drops, and a value's map moves
//! past the attention into FiLM's. So a stream remembers one row of enhanced features, and no keys or values.

use nalgebra::DMatrix;

use super::Backbone;
use super::network::Network;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::Rings;
use crate::detectors::quadratic::Affine;
use crate::gpu::{Gpu, Recording};
use crate::kernels::Activation::{Identity, Relu, Sigmoid};
use crate::kernels::{Attention, FilmNorm, KanLayer, Matrix, Places, Ring, record_in_pairs};

/// A linear layer's weights above its row of biases.
type Map = DMatrix<f64>;

/// The map that does `first` and then `second`.
fn then(first: &Map, second: &Map) -> Map {
    let mut both = first * second.rows(0, first.ncols());
    both.row_mut(first.nrows() - 1).zip_apply(&second.row(first.ncols()), |sum, bias| *sum += bias);
    both
}

/// Each part of a stored array of `shape`.
fn parts(arrays: &Arrays, name: &str, [parts, rows, columns]: [usize; 3]) -> Result<Vec<DMatrix<f64>>> {
    let values = arrays.get::<f32>(name, rows, &[parts, columns])?;
    let part = |part| DMatrix::from_fn(rows, columns, |i, j| f64::from(values[(i * parts + part) * columns + j]));
    Ok((0..parts).map(part).collect())
}

/// The `rows` of each of `parts`, on the device.
fn upload(gpu: &Gpu, parts: &[DMatrix<f64>], rows: std::ops::Range<usize>) -> Result<Matrix> {
    let matrix = Matrix::in_parts(gpu, parts.len(), rows.len(), parts[0].ncols())?;
    let values =
        rows.flat_map(|i| parts.iter().flat_map(move |part| (0..part.ncols()).map(move |j| part[(i, j)] as f32)));
    matrix.write(&values.collect::<Vec<_>>())?;
    Ok(matrix)
}

pub(super) enum Enhancer {
    /// The right side of a KAN layer's product.
    Kan(Matrix),
    Mlp(Box<[Affine; 2]>),
}

pub(super) struct Folded {
    network: Network,
    pub embed: Vec<Affine>,
    pub enhancer: Enhancer,
    pub memory: Ring,
    pub query: Affine,
    /// From the attention's mix of enhanced features to γ, and to β plus the attended value.
    pub film: Affine,
    pub norm: Matrix,
    pub encode: Affine,
    pub output: Affine,
}

impl Folded {
    pub fn load(rings: &mut Rings, network: &Network, arrays: &Arrays) -> Result<Self> {
        let (gpu, settings, branches, inputs) =
            (&rings.gpu.clone(), &network.settings, network.branches(), network.inputs());
        let (width, latent, streams) = (settings.width, settings.latent, inputs.len());
        let maps = |name: &str, shape @ [count, inputs, outputs]: [usize; 3]| -> Result<Vec<Map>> {
            let weights = parts(arrays, &format!("{name}.weight"), shape)?;
            let biases = parts(arrays, &format!("{name}.bias"), [count, 1, outputs])?;
            let join = |(weight, bias): (&Map, &Map)| {
                Map::from_fn(inputs + 1, outputs, |i, j| if i < inputs { weight[(i, j)] } else { bias[j] })
            };
            Ok(weights.iter().zip(&biases).map(join).collect())
        };
        let affine = |maps: Vec<Map>| -> Result<Affine> {
            let inputs = maps[0].nrows() - 1;
            Ok(Affine { weight: upload(gpu, &maps, 0..inputs)?, bias: upload(gpu, &maps, inputs..inputs + 1)? })
        };
        let chain = |names: [&str; 2], [inputs, between, outputs]: [usize; 3]| {
            affine(vec![then(&maps(names[0], [1, inputs, between])?[0], &maps(names[1], [1, between, outputs])?[0])])
        };

        let square = [branches, width, width];
        let queries = std::iter::zip(maps("query", square)?, maps("key", square)?);
        let films = match settings.film {
            true => maps("film", [branches, width, 2 * width])?,
            false => vec![Map::zeros(width + 1, 2 * width); branches],
        };
        let film = |(value, mut film): (Map, Map)| {
            (0..width).for_each(|i| film[(i, width + i)] += 1.0);
            then(&value, &film)
        };
        let embed = |(index, input): (usize, &std::ops::Range<usize>)| {
            affine(maps(&format!("embed{index}"), [1, input.len(), width])?)
        };
        let layer = [streams, width, width];
        rings.allow((2 * streams * width).max(latent));
        Ok(Self {
            embed: inputs.iter().enumerate().map(embed).collect::<Result<_>>()?,
            enhancer: match settings.backbone {
                Backbone::Kan => Enhancer::Kan(combined(gpu, arrays, layer, network.spline().bases())?),
                Backbone::Mlp => {
                    Enhancer::Mlp(Box::new([affine(maps("mlp0", layer)?)?, affine(maps("mlp1", layer)?)?]))
                }
            },
            memory: rings.attention_ring(streams, width, settings.context)?,
            query: affine(queries.map(|(query, key)| query * key.rows(0, width).transpose()).collect())?,
            film: affine(maps("value", square)?.into_iter().zip(films).map(film).collect())?,
            norm: upload(gpu, &parts(arrays, "norm.affine", [branches, 2, width])?, 0..2)?,
            encode: chain(["fuse", "encode"], [branches * width, width, latent])?,
            output: chain(["decode", "output"], [latent, width, network.target().len()])?,
            network: network.clone(),
        })
    }

    /// Records the estimate of the target columns of `features`.
    pub fn record(&self, recording: &mut Recording, features: &Matrix, places: &Places) -> Result<Matrix> {
        let (gpu, network) = (&recording.gpu().clone(), &self.network);
        let embedded = Matrix::in_parts(gpu, self.embed.len(), features.rows(), network.settings.width)?;
        let mut operands = Vec::new();
        for (index, input) in network.inputs().into_iter().enumerate() {
            operands.push((features.column_range(input.start, input.len())?, embedded.part(index)));
        }
        let products = self.embed.iter().zip(&operands).map(|(embed, (x, y))| embed.product(x).into(y));
        record_in_pairs(recording, &products.collect::<Vec<_>>())?;
        let enhanced = match &self.enhancer {
            Enhancer::Kan(combined) => {
                KanLayer { spline: network.spline(), x: &embedded, combined }.forward(recording, &embedded)?;
                embedded
            }
            Enhancer::Mlp(layers) => {
                let [first, second] = layers.as_ref();
                let hidden = first.apply(recording, &embedded, Relu)?;
                second.apply(recording, &hidden, Identity)?
            }
        };
        self.memory.push(recording, places, &enhanced)?;
        let own = &network.role(&enhanced, 0);
        let queries = &self.query.apply(recording, own, Identity)?;
        let (keys, values) = (&network.role(self.memory.slots(), 1), &network.role(self.memory.slots(), 2));
        let mixed = queries.zeros_like(gpu)?;
        // The attended values are already part of FiLM's shift.
        let nothing = Matrix::in_parts(gpu, queries.parts(), 1, queries.columns())?.repeated_row(queries.rows());
        Attention { places, queries, keys, values, context: self.memory.window() }.forward(recording, &mixed, None)?;
        let film = self.film.apply(recording, &mixed, Identity)?;
        FilmNorm { features: own, attended: &nothing, film: Some(&film), affine: &self.norm, output: &mixed }
            .forward(recording)?;
        let latent = self.encode.apply(recording, &mixed.joined(), Sigmoid)?;
        Ok(self.output.apply(recording, &latent, Identity)?)
    }
}

/// A KAN layer's base weights above its scaled coefficients.
fn combined(gpu: &Gpu, arrays: &Arrays, layer @ [streams, width, _]: [usize; 3], bases: usize) -> Result<Matrix> {
    let (base, scale) = (parts(arrays, "kan.base", layer)?, parts(arrays, "kan.scale", layer)?);
    let coefficients = parts(arrays, "kan.coefficients", [streams, bases * width, width])?;
    let entry = |part: usize, i: usize, j| match i.checked_sub(width) {
        None => base[part][(i, j)],
        Some(row) => scale[part][(i % width, j)] * coefficients[part][(row, j)],
    };
    let rows = (1 + bases) * width;
    upload(
        gpu,
        &(0..streams).map(|part| DMatrix::from_fn(rows, width, |i, j| entry(part, i, j))).collect::<Vec<_>>(),
        0..rows,
    )
}
