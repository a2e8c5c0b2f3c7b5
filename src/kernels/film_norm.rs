//! FiLM, a residual and layer norm in one kernel.

use super::launch::{Team, require, require_shapes};
use super::matrix::View;
use super::{Matrix, Slices, column_sums};
use crate::gpu::{Buffer, GpuResult, Recording, Shader, params};

const FORWARD: Shader = shader!("film_norm", "team");
const BACKWARD: Shader = shader!("film_norm_backward", "team");

params! { struct FilmParams { features: View, attended: View, film: View, affine: View, output: View, saved: View } }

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
    /// Records the forward pass. With `training`, returns what [`backward`](Self::backward) needs.
    pub fn forward(&self, recording: &mut Recording, training: bool) -> GpuResult<Option<Matrix>> {
        let [parts, rows, _] = self.features.shape();
        let saved = training.then(|| Matrix::in_parts(recording.gpu(), parts, rows, self.padded() + 4)).transpose()?;
        let buffers = vec![("attended", &self.attended.buffer), ("output", &self.output.buffer)];
        self.dispatch(recording, &FORWARD, saved.as_ref(), buffers)?;
        Ok(saved)
    }

    /// From the gradient of the output, adds to those of `features` and `attended`, and writes those of `film` and,
    /// in `slices` terms, `affine`. Each gradient must lie in its buffer as its matrix does.
    pub fn backward(
        &self,
        recording: &mut Recording,
        saved: &Matrix,
        gradients: Self,
        slices: Slices,
    ) -> GpuResult<()> {
        let views = |of: &Self| [of.features, of.attended, of.film.unwrap_or(of.output), of.output].map(|m| m.view);
        let alike = bytemuck::bytes_of(&views(self)) == bytemuck::bytes_of(&views(&gradients));
        require(BACKWARD.name, alike, "each gradient must lie in its buffer as its matrix does")?;
        let mut buffers = vec![
            ("output_gradient", &gradients.output.buffer),
            ("features_gradient", &gradients.features.buffer),
            ("attended_gradient", &gradients.attended.buffer),
        ];
        buffers.extend(gradients.film.map(|film| ("film_gradient", &film.buffer)));
        self.dispatch(recording, &BACKWARD, Some(saved), buffers)?;
        let normal = Matrix { view: View { columns: self.features.view.columns, ..saved.view }, ..saved.clone() };
        column_sums(recording, gradients.output, Some(&normal), &gradients.affine.row_range(0, 1)?, slices)?;
        column_sums(recording, gradients.output, None, &gradients.affine.row_range(1, 1)?, slices)
    }

    fn padded(&self) -> usize {
        4 * self.features.quads()
    }

    fn dispatch<'b>(
        &'b self,
        recording: &mut Recording,
        shader: &Shader,
        saved: Option<&'b Matrix>,
        mut buffers: Vec<(&str, &'b Buffer)>,
    ) -> GpuResult<()> {
        let Self { features, attended, film, affine, output } = *self;
        let shape @ [parts, rows, columns] = features.shape();
        let mut shapes =
            vec![("attended", attended, shape), ("affine", affine, [parts, 2, columns]), ("output", output, shape)];
        shapes.extend(film.map(|film| ("film", film, [parts, rows, 2 * self.padded()])));
        shapes.extend(saved.map(|saved| ("saved", saved, [parts, rows, self.padded() + 4])));
        require_shapes(shader.name, &shapes)?;
        require(shader.name, columns <= 4096, "a row may have at most 4096 columns")?;

        let team = Team::summing(recording.gpu(), features.quads());
        let held = (features.quads() as u32).div_ceil(team.size);
        let constants =
            team.constants(&[("HELD", held), ("FILM", film.is_some().into()), ("SAVE", saved.is_some().into())]);
        let params = FilmParams {
            features: features.view,
            attended: attended.view,
            film: film.unwrap_or(output).view,
            affine: affine.view,
            output: output.view,
            saved: saved.unwrap_or(output).view,
        };
        buffers.extend([("features", &features.buffer), ("affine", &affine.buffer)]);
        buffers.extend(film.map(|film| ("film", &film.buffer)));
        buffers.extend(saved.map(|saved| ("saved", &saved.buffer)));
        recording.dispatch(shader, &constants, &params, &buffers, team.each(rows, parts))
    }
}
