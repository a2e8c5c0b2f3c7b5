//! FiLM, a residual and layer norm in one kernel.

use super::launch::{WIDE_QUADS, each_team, lanes, require, require_shapes};
use super::{Matrix, Slices, column_sums};
use crate::gpu::shaders::film_norm::{self, NAME};
use crate::gpu::shaders::film_norm_backward;
use crate::gpu::{GpuResult, Recording};

/// The most columns in a row.
const MAX_COLUMNS: usize = 4096;

/// output = LayerNorm((1 + γ) features + β + attended). The same struct names the gradients.
#[derive(Clone, Copy)]
pub struct FilmNorm<'a> {
    /// rows x n, with n at most 4096.
    pub features: &'a Matrix,
    /// rows x n
    pub attended: &'a Matrix,
    /// rows x (γ, β), each padded to a multiple of four columns. Without it, γ = β = 0.
    pub film: Option<&'a Matrix>,
    /// 2 x n: the layer norm's gain and shift.
    pub affine: &'a Matrix,
    /// rows x n
    pub output: &'a Matrix,
}

impl FilmNorm<'_> {
    /// Records the forward pass.
    pub fn forward(&self, recording: &mut Recording) -> GpuResult<()> {
        self.dispatch_forward(recording, None)
    }

    /// Records the forward pass, and returns what [`backward`](Self::backward) needs of it.
    pub fn forward_for_training(&self, recording: &mut Recording) -> GpuResult<Matrix> {
        let [parts, rows, _] = self.features.shape();
        let saved = Matrix::in_parts(recording.gpu(), parts, rows, self.saved_columns())?;
        self.dispatch_forward(recording, Some(&saved))?;
        Ok(saved)
    }

    fn dispatch_forward(&self, recording: &mut Recording, saved: Option<&Matrix>) -> GpuResult<()> {
        self.check(self.features.shape())?;
        let gpu = &recording.gpu().clone();
        let [parts, rows, _] = self.features.shape();
        let unused = Matrix::unused(gpu)?;
        let arguments = film_norm::Arguments {
            features: self.features,
            attended: self.attended,
            film: self.film.unwrap_or(self.features),
            affine: self.affine,
            output: self.output,
            saved: saved.unwrap_or(&unused),
            modulated: self.film.is_some(),
            save: saved.is_some(),
            shape: lanes(gpu, self.features.quads()),
        };
        arguments.dispatch(recording, each_team(gpu, rows, parts))
    }

    /// From the gradient of the output, adds to those of `features` and `attended`, and writes those of `film` and,
    /// in `slices` terms, `affine`.
    pub fn backward(
        &self,
        recording: &mut Recording,
        saved: &Matrix,
        gradients: Self,
        slices: Slices,
    ) -> GpuResult<()> {
        let gpu = &recording.gpu().clone();
        let [parts, rows, columns] = self.features.shape();
        self.check(self.features.shape())?;
        gradients.check(self.features.shape())?;
        require_shapes(NAME, &[("saved", saved, [parts, rows, self.saved_columns()])])?;
        require(NAME, self.film.is_some() == gradients.film.is_some(), "the modulation needs a gradient")?;
        let unused = Matrix::unused(gpu)?;
        let arguments = film_norm_backward::Arguments {
            features: self.features,
            film: self.film.unwrap_or(self.features),
            affine: self.affine,
            saved,
            output_gradient: gradients.output,
            features_gradient: gradients.features,
            attended_gradient: gradients.attended,
            film_gradient: gradients.film.unwrap_or(&unused),
            modulated: self.film.is_some(),
            shape: lanes(gpu, self.features.quads()),
        };
        arguments.dispatch(recording, each_team(gpu, rows, parts))?;
        let normal = saved.column_range(0, self.padded_columns())?.with_columns(columns);
        column_sums(recording, gradients.output, Some(&normal), gradients.affine, slices)
    }

    fn padded_columns(&self) -> usize {
        4 * self.features.quads()
    }

    /// The normalised row, and then its inverse deviation in every lane of the widest vector.
    fn saved_columns(&self) -> usize {
        self.padded_columns() + 4 * WIDE_QUADS
    }

    fn check(&self, shape @ [parts, rows, columns]: [usize; 3]) -> GpuResult<()> {
        let mut shapes = vec![
            ("features", self.features, shape),
            ("attended", self.attended, shape),
            ("affine", self.affine, [parts, 2, columns]),
            ("output", self.output, shape),
        ];
        shapes.extend(self.film.map(|film| ("film", film, [parts, rows, 2 * self.padded_columns()])));
        require_shapes(NAME, &shapes)?;
        require(NAME, columns <= MAX_COLUMNS, &format!("a row may have at most {MAX_COLUMNS} columns"))
    }
}
