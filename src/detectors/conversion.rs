//! Between the host's `f64` matrices, which lie column by column, and the device's `f32` ones, which lie row by row.

use nalgebra::DMatrix;

use crate::Result;
use crate::gpu::Gpu;
use crate::kernels::Matrix;

/// The values in single precision.
pub(super) fn singles(values: impl IntoIterator<Item = f64>) -> Vec<f32> {
    values.into_iter().map(|value| value as f32).collect()
}

/// The values of `matrix`, row after row.
pub(super) fn by_rows(matrix: &DMatrix<f64>) -> Vec<f32> {
    by_columns(&matrix.transpose())
}

/// The values of `matrix`, column after column. On the device, that is its transpose.
pub(super) fn by_columns(matrix: &DMatrix<f64>) -> Vec<f32> {
    singles(matrix.iter().copied())
}

/// The values of matrices of one shape as the parts of one: row after row, and part by part within a row.
pub(super) fn interleaved(parts: &[DMatrix<f64>]) -> Vec<f32> {
    let mut values = Vec::with_capacity(parts.len() * parts[0].len());
    for row in 0..parts[0].nrows() {
        for part in parts {
            values.extend(part.row(row).iter().map(|&value| value as f32));
        }
    }
    values
}

/// Matrices of one shape on the device, as the parts of one.
pub(super) fn upload(gpu: &Gpu, parts: &[DMatrix<f64>]) -> Result<Matrix> {
    let matrix = Matrix::in_parts(gpu, parts.len(), parts[0].nrows(), parts[0].ncols())?;
    matrix.write(&interleaved(parts))?;
    Ok(matrix)
}

/// The first `rows` of a matrix on the device.
pub(super) fn download(matrix: &Matrix, rows: usize) -> Result<DMatrix<f64>> {
    Ok(DMatrix::from_row_iterator(rows, matrix.columns(), matrix.read()?.into_iter().map(f64::from)))
}
