//! SMK-DCA for one row in one dispatch of a GPU. On the `cpu` adapter a dispatch costs next to nothing, and the
//! batch kernels are faster.

use super::bundle::{Bundle, Map};
use super::launch::MAX_ITERATIONS;
use super::{Matrix, Places, Ring, Spline};
use crate::gpu::shaders::smk_dca_row::{Arguments, Shape};
use crate::gpu::shaders::{SmkDcaMaps, SmkDcaRegions};
use crate::gpu::{GpuResult, Grid, Recording};

/// The quads of the features before the sensors: the process statistics and their singular values.
const DERIVED_QUADS: usize = 2;

/// The three-branch network with a KAN layer, its features and its rings.
pub(crate) struct RowNetwork<'a> {
    pub projection: Map<'a>,
    pub sums: Map<'a>,
    pub singular_scaling: &'a Matrix,
    pub gate: Map<'a>,
    pub blame: Map<'a>,
    pub embed_raw: Map<'a>,
    pub embed_statistics: Map<'a>,
    pub embed_singular: Map<'a>,
    pub kan: &'a Matrix,
    pub spline: Spline,
    pub query: Map<'a>,
    pub film: Map<'a>,
    pub norm: &'a Matrix,
    pub encode: Map<'a>,
    pub output: Map<'a>,
    pub error_weights: &'a Matrix,
    pub recent: &'a Ring,
    pub memory: &'a Ring,
    pub blames: &'a Ring,
}

/// What the network says of its one row.
pub(crate) struct RowFindings {
    /// 1 x 2: the index and its gate.
    pub statistics: Matrix,
    /// 1 x sensors
    pub contributions: Matrix,
}

impl RowNetwork<'_> {
    /// The regions of the kernel's workgroup memory, and the quad at which they end.
    fn regions(&self) -> (SmkDcaRegions, usize) {
        let sensors = self.blame.weight.quads();
        let streams = self.kan.parts() * self.kan.quads();
        let blame = DERIVED_QUADS + sensors;
        let enhanced = blame + sensors;
        // The enhanced region ends by holding the estimate.
        let small = enhanced + streams.max(self.output.weight.quads());
        let large = small + streams;
        let users = [self.projection.weight.quads(), streams * (self.spline.order + 3), self.encode.weight.quads()];
        let regions =
            SmkDcaRegions { blame: blame as u32, enhanced: enhanced as u32, small: small as u32, large: large as u32 };
        (regions, large + users.into_iter().max().unwrap_or(0))
    }

    /// Records the one `row`. Gives `None`, and records nothing, on the `cpu` adapter and for sizes that one
    /// workgroup cannot do.
    pub fn record(&self, recording: &mut Recording, places: &Places, row: &Matrix) -> GpuResult<Option<RowFindings>> {
        let gpu = &recording.gpu().clone();
        if gpu.is_native() {
            return Ok(None);
        }
        let mut bundle = Bundle::default();
        let maps = SmkDcaMaps {
            projection: bundle.add(self.projection),
            sums: bundle.add(self.sums),
            singular_scaling: bundle.add(self.singular_scaling),
            gate: bundle.add(self.gate),
            blame: bundle.add(self.blame),
            embed_raw: bundle.add(self.embed_raw),
            embed_statistics: bundle.add(self.embed_statistics),
            embed_singular: bundle.add(self.embed_singular),
            kan: bundle.add(self.kan),
            query: bundle.add(self.query),
            film: bundle.add(self.film),
            norm: bundle.add(self.norm),
            encode: bundle.add(self.encode),
            output: bundle.add(self.output),
            error_weights: bundle.add(self.error_weights),
        };
        let shape = Shape::Whole;
        let (regions, end) = self.regions();
        if end > shape.work() || bundle.len() / 1024 > MAX_ITERATIONS / 2 {
            return Ok(None);
        }
        let statistics = Matrix::zeros(gpu, 1, 2)?;
        let contributions = row.zeros_like(gpu)?;
        let arguments = Arguments {
            places: places.entries(),
            row,
            weights: &bundle.fill(gpu)?,
            recent: self.recent.slots(),
            memory: self.memory.slots(),
            blames: self.blames.slots(),
            statistics: statistics.buffer(),
            contributions: contributions.buffer(),
            maps,
            regions,
            window: self.recent.window(),
            context: self.memory.window(),
            averaged: self.blames.window(),
            grid: self.spline.grid,
            failure: f32::INFINITY,
            order: self.spline.order,
            packed: self.memory.slots().is_packed(),
            shape,
        };
        arguments.dispatch(recording, Grid::workgroups(1, 1))?;
        Ok(Some(RowFindings { statistics, contributions }))
    }
}
