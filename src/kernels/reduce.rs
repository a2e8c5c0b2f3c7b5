//! Sums along columns and rows.

use super::launch::{MAX_ITERATIONS, Team, require, require_shapes};
use super::matrix::View;
use super::{Matrix, Slices};
use crate::gpu::{GpuResult, Recording, Shader, params};

const COLUMN_SUMS: Shader = shader!("column_sums", "team");
const ROW_DOTS: Shader = shader!("row_dots", "team");

params! { struct SumsParams { values: View, weights: View, sums: View, slices: u32, slice_step: u32 } }
params! { struct DotsParams { a: View, b: View, dots: View } }

/// sums\[j\] = Σᵢ values\[i, j\] weights\[i, j\], with weights of 1 if there are none, left as `slices` terms.
pub fn column_sums(
    recording: &mut Recording,
    values: &Matrix,
    weights: Option<&Matrix>,
    sums: &Matrix,
    slices: Slices,
) -> GpuResult<()> {
    let (weighted, weights) = (weights.is_some(), weights.unwrap_or(values));
    let [parts, rows, columns] = values.shape();
    require_shapes(COLUMN_SUMS.name, &[("weights", weights, values.shape()), ("sums", sums, [parts, 1, columns])])?;
    let (slices, slice_step) = slices.params();
    let terms = rows.div_ceil(slices as usize);
    let team = Team::summing(recording.gpu(), terms);
    require(COLUMN_SUMS.name, terms <= team.size as usize * MAX_ITERATIONS, "the sums are too long for one slice")?;
    let params = SumsParams { values: values.view, weights: weights.view, sums: sums.view, slices, slice_step };
    let buffers = [("values", &values.buffer), ("weights", &weights.buffer), ("sums", &sums.buffer)];
    let groups = team.each(values.quads() * slices as usize, parts);
    recording.dispatch(&COLUMN_SUMS, &team.constants(&[("WEIGHTED", weighted.into())]), &params, &buffers, groups)
}

/// dots\[i\] = Σⱼ a\[i, j\] b\[i, j\], for matrices of one shape.
pub(super) fn row_dots(recording: &mut Recording, a: &Matrix, b: &Matrix) -> GpuResult<Matrix> {
    let dots = Matrix::in_parts(recording.gpu(), a.parts(), a.rows(), 1)?;
    let team = Team::summing(recording.gpu(), a.quads());
    let params = DotsParams { a: a.view, b: b.view, dots: dots.view };
    let buffers = [("a", &a.buffer), ("b", &b.buffer), ("dots", &dots.buffer)];
    recording.dispatch(&ROW_DOTS, &team.constants(&[]), &params, &buffers, team.each(a.rows(), a.parts()))?;
    Ok(dots)
}
