//! Singular values of trailing windows.

use super::launch::{require, require_shapes};
use super::{Matrix, Places, Ring};
use crate::gpu::shaders::svd::MAX_COLUMNS;
use crate::gpu::shaders::svd_batch::Shape;
use crate::gpu::shaders::{subset_svd, window_svd, window_triangle};
use crate::gpu::{Gpu, GpuResult, Grid, Recording};

/// The smallest shape that holds `columns`, and its grid for `rows` matrices in each of `parts`.
fn plan(gpu: &Gpu, parts: usize, rows: usize, columns: usize) -> (Shape, Grid) {
    let shapes: &[Shape] = if gpu.is_native() {
        &[Shape::Lanes6, Shape::Lanes32]
    } else {
        &[Shape::Crews4, Shape::Crews8, Shape::Crews16, Shape::Crews32]
    };
    let largest = shapes[shapes.len() - 1];
    let shape = shapes.iter().copied().find(|shape| shape.capacity() >= columns).unwrap_or(largest);
    let in_a_workgroup = if gpu.is_native() { shape.lanes() } else { shape.crews() };
    (shape, Grid::workgroups(rows.div_ceil(in_a_workgroup), parts))
}

fn require_narrow(kernel: &'static str, ring: &Ring) -> GpuResult<()> {
    let fits = ring.slots().parts() == 1 && ring.slots().columns() <= MAX_COLUMNS;
    require(kernel, fits, &format!("a window may have one part of at most {MAX_COLUMNS} columns"))
}

/// The singular values of each row's centred window, largest first.
pub struct SingularValues<'a> {
    /// The chunk's rows, already pushed.
    pub places: &'a Places,
    /// One part of at most 32 columns.
    pub ring: &'a Ring,
    /// 2 x columns: each value is multiplied by the first row, and the second is added.
    pub affine: &'a Matrix,
}

impl SingularValues<'_> {
    /// Records them into `output`. Returns a 1 x 1 matrix that turns from 0 to 1 if a window fails to converge.
    pub fn record(&self, recording: &mut Recording, output: &Matrix) -> GpuResult<Matrix> {
        let Self { places, ring, affine } = *self;
        ring.require(window_svd::NAME, places, output)?;
        require_narrow(window_svd::NAME, ring)?;
        require_shapes(window_svd::NAME, &[("affine", affine, [1, 2, output.columns()])])?;
        let unconverged = Matrix::zeros(recording.gpu(), 1, 1)?;
        let (shape, grid) = plan(recording.gpu(), 1, output.rows(), output.columns());
        let arguments = window_svd::Arguments {
            places: places.entries(),
            ring: ring.slots(),
            output,
            affine,
            unconverged: unconverged.buffer(),
            window: ring.window(),
            shape,
        };
        arguments.dispatch(recording, grid)?;
        Ok(unconverged)
    }
}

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
        let gpu = &recording.gpu().clone();
        let rows = places.rows();
        let columns = ring.slots().columns();
        let size = subsets.first().map_or(0, Vec::len);
        let is_sound =
            |subset: &Vec<usize>| subset.len() == size && size <= columns && subset.iter().all(|&i| i < columns);
        require(subset_svd::NAME, subsets.iter().all(is_sound), "each subset must have as many of the ring's columns")?;
        require_narrow(subset_svd::NAME, ring)?;
        ring.require_places(subset_svd::NAME, places)?;

        let folded = &Matrix::zeros(gpu, rows * columns, columns)?;
        let (shape, grid) = plan(gpu, 1, rows, columns);
        window_triangle::Arguments {
            places: places.entries(),
            ring: ring.slots(),
            folded,
            window: ring.window(),
            shape,
        }
        .dispatch(recording, grid)?;

        let output = Matrix::in_parts(gpu, subsets.len(), rows, size)?;
        let numbers: Vec<f32> = subsets.iter().flatten().map(|&column| column as f32).collect();
        let subsets = &Matrix::from_rows(gpu, size, &numbers)?;
        let (shape, grid) = plan(gpu, output.parts(), rows, size);
        subset_svd::Arguments { folded, subsets, output: &output, unconverged: unconverged.buffer(), shape }
            .dispatch(recording, grid)?;
        Ok(output)
    }
}
