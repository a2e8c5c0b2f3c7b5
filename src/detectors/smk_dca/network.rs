//! The network: embedding, KAN, cyclic cross-attention, FiLM and a sparse autoencoder.

use std::ops::Range;

use super::features::{DERIVED, STATISTICS};
use super::{Backbone, Fusion, SmkDca};
use crate::Result;
use crate::gpu::{Gpu, GpuResult};
use crate::kernels::Activation::{Identity, Relu, Sigmoid};
use crate::kernels::{Matrix, Places, Spline};
use crate::nn::{Graph, Layout, Linear, Tensor};

/// The values in a buffer that every adapter can bind.
const MOST_VALUES: usize = 1 << 25;

/// The architecture for a number of sensors.
#[derive(Clone)]
pub(super) struct Network {
    pub settings: SmkDca,
    pub sensors: usize,
}

/// What the network makes of feature rows.
pub(super) struct Reconstruction {
    pub estimate: Tensor,
    /// The columns of the features that `estimate` is of.
    pub truth: Matrix,
    pub latent: Tensor,
}

/// The columns of each stream within a row of features.
struct Streams {
    raw: Range<usize>,
    statistics: Range<usize>,
    singular: Range<usize>,
}

/// What a stream gives to attention. Branch a takes its query from stream a, its keys from the next stream, and its
/// values from the one after.
#[derive(Clone, Copy)]
pub(super) enum BranchRole {
    Query = 0,
    Key = 1,
    Value = 2,
}

impl Network {
    fn streams(&self) -> Streams {
        Streams { raw: DERIVED..DERIVED + self.sensors, statistics: 0..STATISTICS, singular: STATISTICS..DERIVED }
    }

    /// The columns that each embedding reads, in the paper's order.
    pub fn inputs(&self) -> Vec<Range<usize>> {
        let Streams { raw, statistics, singular } = self.streams();
        match self.settings.fusion {
            Fusion::Cyclic | Fusion::OneBranch => vec![raw, statistics, singular],
            Fusion::Concatenated => vec![statistics.start..raw.end; 1],
            Fusion::Raw => vec![raw],
            Fusion::Statistics => vec![statistics],
            Fusion::SingularValues => vec![singular],
        }
    }

    /// The columns that are reconstructed.
    pub fn target(&self) -> Range<usize> {
        let raw = self.streams().raw;
        match &self.inputs()[..] {
            _ if !self.settings.multi_target => raw,
            [only] => only.clone(),
            _ => 0..raw.end,
        }
    }

    /// The branches of attention.
    pub fn branches(&self) -> usize {
        if self.settings.fusion == Fusion::Cyclic { 3 } else { 1 }
    }

    /// The streams of `all` that have this `role`, a part for each branch.
    pub fn role(&self, all: &Matrix, role: BranchRole) -> Matrix {
        if self.branches() == 1 { all.part(role as usize) } else { all.turned(role as usize) }
    }

    pub fn spline(&self) -> Spline {
        Spline { grid: self.settings.grid, order: self.settings.order }
    }

    /// The most rows in a training step: the setting, unless a matrix would then outgrow the buffers of some adapter.
    pub fn batch(&self) -> usize {
        let SmkDca { width, context, batch, .. } = self.settings;
        // The widest are the basis of the KAN layer and the band of attention, with its padding.
        let widest = self.inputs().len() * self.spline().expanded(width).max(context + 8);
        batch.min(MOST_VALUES / widest.max(DERIVED + self.sensors + 4))
    }

    /// Each target column's weight in the index: the streams' mean squared errors are added.
    pub fn error_weights(&self, gpu: &Gpu) -> GpuResult<Matrix> {
        let weight = |column| 1.0 / if column < DERIVED { STATISTICS } else { self.sensors } as f32;
        Matrix::from_rows(gpu, self.target().len(), &self.target().map(weight).collect::<Vec<_>>())
    }

    /// The weights of every layer.
    pub fn layout(&self) -> Layout {
        let SmkDca { width, latent, backbone, film, .. } = self.settings;
        let inputs = self.inputs();
        let branches = self.branches();
        let mut layout = Layout::default();
        for (index, input) in inputs.iter().enumerate() {
            layout.linear(&format!("embed{index}"), 1, input.len(), width);
        }
        match backbone {
            Backbone::Kan => layout.kan("kan", inputs.len(), width, width, self.spline()),
            Backbone::Mlp => {
                layout.linear("mlp0", inputs.len(), width, width);
                layout.linear("mlp1", inputs.len(), width, width);
            }
        }
        for name in ["query", "key", "value"] {
            layout.linear(name, branches, width, width);
        }
        if film {
            layout.linear("film", branches, width, 2 * width);
        }
        layout.norm("norm", branches, width);
        layout.linear("fuse", 1, branches * width, width);
        layout.linear("encode", 1, width, latent);
        layout.linear("decode", 1, latent, width);
        layout.linear("output", 1, width, self.target().len());
        layout
    }

    /// Records the network, unfolded, on a training batch of `features`, which attends within itself.
    pub fn record(&self, graph: &mut Graph, features: &Matrix, places: &Places) -> Result<Reconstruction> {
        let SmkDca { width, context, backbone, film, .. } = self.settings;
        let columns = |range: Range<usize>| features.column_range(range.start, range.len());
        let inputs = self.inputs();

        // Embed each stream, and enhance it.
        let embedded = graph.tensor(inputs.len(), features.rows(), width)?;
        let mut embeddings = Vec::new();
        for (index, input) in inputs.into_iter().enumerate() {
            let y = embedded.viewed(|all| all.part(index));
            embeddings.push(Linear { name: format!("embed{index}"), x: Tensor::input(columns(input)?), y });
        }
        graph.linears(&embeddings, Identity)?;
        let enhanced = match backbone {
            Backbone::Kan => graph.kan("kan", &embedded, self.spline())?,
            Backbone::Mlp => {
                let hidden = graph.linear("mlp0", &embedded, Relu)?;
                graph.linear("mlp1", &hidden, Identity)?
            }
        };

        // Cross-attention, whose result modulates the stream that asked.
        let in_role = |role| enhanced.viewed(|all| self.role(all, role));
        let mut projection = |name: &str, role| -> Result<Linear> {
            Ok(Linear {
                name: name.to_owned(),
                x: in_role(role),
                y: graph.tensor(self.branches(), features.rows(), width)?,
            })
        };
        let projections = [
            projection("query", BranchRole::Query)?,
            projection("key", BranchRole::Key)?,
            projection("value", BranchRole::Value)?,
        ];
        graph.linears(&projections, Identity)?;
        let [query, key, value] = &projections;
        let attended = graph.attention(&query.y, &key.y, &value.y, places, context)?;
        let modulation = film.then(|| graph.linear("film", &attended, Identity)).transpose()?;
        let branches = graph.film_norm("norm", &in_role(BranchRole::Query), &attended, modulation.as_ref())?;

        // Fuse the branches, and pass them through the sparse autoencoder.
        let fused = graph.linear("fuse", &branches.viewed(Matrix::joined), Identity)?;
        let latent = graph.linear("encode", &fused, Sigmoid)?;
        let decoded = graph.linear("decode", &latent, Identity)?;
        Ok(Reconstruction {
            estimate: graph.linear("output", &decoded, Identity)?,
            truth: columns(self.target())?,
            latent,
        })
    }
}
