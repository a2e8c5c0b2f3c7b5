//! Singular values of subsets of the columns of trailing windows.

use super::launch::{require, workgroups};
use super::matrix::View;
use super::window::svd_shape;
use super::{Matrix, Places, Ring};
use crate::gpu::{GpuResult, Recording, Shader, params};

const TRIANGLE: Shader = shader!("window_triangle", "ring", "svd");
const SUBSET: Shader = shader!("subset_svd", "ring", "svd");

params! { struct TriangleParams { ring: View, triangles: View, window: u32 } }
params! { struct SubsetParams { ring: View, subsets: View, output: View, window: u32 } }

/// The singular values, largest first, of several subsets of the columns of each row's window, which is not centred.
///
/// A window is read once, and folded into a triangle with the same inner products of columns. One dispatch then
/// decomposes every subset of every triangle.
pub struct SubsetSingularValues<'a> {
    /// The chunk's rows, already pushed.
    pub places: &'a Places,
    /// One part of at most 32 columns.
    pub ring: &'a Ring,
    /// Lists of column indices, all of one length.
    pub subsets: &'a [Vec<usize>],
    /// 1 x 1: it turns to 1 if a window fails to converge.
    pub unconverged: &'a Matrix,
}

impl SubsetSingularValues<'_> {
    /// Returns them, in a part for each subset.
    pub fn record(&self, recording: &mut Recording) -> GpuResult<Matrix> {
        let Self { places, ring, subsets, unconverged } = *self;
        let (gpu, slots, rows) = (recording.gpu().clone(), ring.slots(), places.rows());
        let (all, size) = (slots.columns(), subsets.first().map_or(0, Vec::len));
        let sound = |subset: &Vec<usize>| subset.len() == size && size <= all && subset.iter().all(|&i| i < all);
        require(SUBSET.name, subsets.iter().all(sound), "each subset must have as many of the ring's columns")?;
        require(SUBSET.name, slots.parts() == 1 && all <= 32, "a window may have one part of at most 32 columns")?;
        ring.require_places(SUBSET.name, places)?;

        let triangles = Matrix::zeros(&gpu, rows * all, all)?;
        let params = TriangleParams { ring: slots.view, triangles: triangles.view, window: ring.window() as u32 };
        let buffers = [("places", places.buffer()), ("ring", &slots.buffer), ("triangles", &triangles.buffer)];
        let (constants, groups) = svd_shape(&gpu, rows, all);
        recording.dispatch(&TRIANGLE, &constants, &params, &buffers, workgroups(groups, 1))?;

        let output = Matrix::in_parts(&gpu, subsets.len(), rows, size)?;
        let subsets = Matrix::from_rows(&gpu, size, &subsets.iter().flatten().map(|&i| i as f32).collect::<Vec<_>>())?;
        let ring = View { columns: size as u32, ..triangles.view };
        let params = SubsetParams { ring, subsets: subsets.view, output: output.view, window: all as u32 };
        let buffers = [
            ("ring", &triangles.buffer),
            ("subsets", &subsets.buffer),
            ("output", &output.buffer),
            ("unconverged", &unconverged.buffer),
        ];
        let (constants, groups) = svd_shape(&gpu, rows, size);
        recording.dispatch(&SUBSET, &constants, &params, &buffers, workgroups(groups, output.parts()))?;
        Ok(output)
    }
}
