//! SMK-DCA for one row in one dispatch.

use super::launch::MAX_ITERATIONS;
use super::matrix::View;
use super::{Matrix, Places, Ring, Spline, copy};
use crate::gpu::{Gpu, GpuResult, Recording, Shader, Tuning, params};

const ROW: Shader = shader!("smk_dca_row", "math", "activation", "ring", "spline", "svd");

params! {
    struct RowParams {
        projection: View, sums: View, singular_scaling: View, witness: View, blame: View,
        embed_raw: View, embed_statistics: View, embed_singular: View,
        kan: View, query: View, film: View, norm: View, encode: View, output: View,
        ring: View, memory: View, blames: View, window: u32, context: u32, recent: u32, failure: u32,
    }
}

/// The quads of workgroup memory that every device has, less what the window decomposition declares.
const WORKGROUP_QUADS: usize = 1000;

/// The weights of the three-branch network with a KAN layer, and of its features, in one buffer.
pub(crate) struct RowNetwork {
    weights: Matrix,
    params: RowParams,
    constants: Vec<(&'static str, u32)>,
}

impl RowNetwork {
    /// Copies `maps`, each a matrix and perhaps its biases, in the order of the shader's parameters. Gives `None` for
    /// sizes that one workgroup cannot do.
    pub fn new(gpu: &Gpu, maps: [&[&Matrix]; 14], spline: Spline, context: usize) -> GpuResult<Option<Self>> {
        let [projection, _, _, _, blame, embed, .., encode, _] = maps.map(|map| map[0]);
        let group = if gpu.tuning() == Tuning::Software { 8 } else { 256 };
        let (sensors, width) = (blame.quads(), embed.quads());
        let widest = projection.quads().max(sensors + 2).max(6 * width).max(encode.quads());
        let large = widest.max(3 * width * (spline.order + 3)).max(3 * context.div_ceil(4));
        let regions = [("BLAME", 2 + sensors), ("ENHANCED", sensors), ("SMALL", 3 * width), ("LARGE", 3 * width)];
        let regions = regions.into_iter().chain([("PARTIAL", large), ("END", widest.max(group))]);
        let (mut constants, mut end) = (vec![("GROUP", group as u32), ("WIDTH", width as u32)], 0);
        for (name, before) in regions {
            end += before;
            constants.push((name, end as u32));
        }
        constants.extend(spline.constants()?);
        let len = |matrix: &&Matrix| Matrix::padded_len(matrix.parts(), matrix.rows(), matrix.columns());
        let total: usize = maps.iter().copied().flatten().map(len).sum();
        if end > WORKGROUP_QUADS || (total + 24 * width * context) / (16 * group) > MAX_ITERATIONS / 2 {
            return Ok(None);
        }

        let (weights, mut recording) = (Matrix::zeros(gpu, 1, total)?, Recording::new(gpu));
        let (mut views, mut offset) = ([View::default(); 14], 0);
        for (view, map) in views.iter_mut().zip(maps) {
            for matrix in map {
                let place = Matrix::within(&weights.buffer, offset, matrix.parts(), matrix.rows(), matrix.columns());
                copy(&mut recording, matrix, &place)?;
                *view = if view.rows == 0 { place.view } else { *view };
                offset += len(matrix);
            }
        }
        recording.run()?;
        let mut params = RowParams { failure: f32::INFINITY.to_bits(), ..RowParams::default() };
        bytemuck::bytes_of_mut(&mut params)[..size_of_val(&views)].copy_from_slice(bytemuck::cast_slice(&views));
        Ok(Some(Self { weights, params, constants }))
    }

    /// Records the one `row`, and returns its two statistics and its contributions.
    pub fn record(
        &self,
        recording: &mut Recording,
        places: &Places,
        row: &Matrix,
        rings: [&Ring; 3],
    ) -> GpuResult<[Matrix; 2]> {
        let [statistics, contributions] = [Matrix::zeros(recording.gpu(), 1, 2)?, row.zeros_like(recording.gpu())?];
        let [ring, memory, blames] = rings.map(Ring::slots);
        let [window, context, recent] = rings.map(|ring| ring.window() as u32);
        let params = RowParams {
            ring: ring.view,
            memory: memory.view,
            blames: blames.view,
            window,
            context,
            recent,
            ..self.params
        };
        let buffers = [
            ("places", places.buffer()),
            ("rows", &row.buffer),
            ("weights", &self.weights.buffer),
            ("ring", &ring.buffer),
            ("memory", &memory.buffer),
            ("blames", &blames.buffer),
            ("statistics", &statistics.buffer),
            ("contributions", &contributions.buffer),
        ];
        recording.dispatch(&ROW, &self.constants, &params, &buffers, [1, 1, 1])?;
        Ok([statistics, contributions])
    }
}
