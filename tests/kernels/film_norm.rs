//! FiLM with layer norm, and their gradients.

use foreshock::kernels::Slices;
use foreshock::kernels::internal::FilmNorm;
use nalgebra::DMatrix;

use crate::support::*;

/// The layer's inputs on the host.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    features: &'a Parts,
    attended: &'a Parts,
    film: Option<&'a Parts>,
    affine: &'a Parts,
}

impl Inputs<'_> {
    /// (1 + γ) features + β + attended
    fn mixed(&self, part: usize) -> DMatrix<f64> {
        let modulated = self.features[part].map_with_location(|row, column, feature| {
            let Some(film) = self.film.map(|film| &film[part]) else { return feature };
            (1.0 + film[(row, column)]) * feature + film[(row, film.ncols() / 2 + column)]
        });
        modulated + &self.attended[part]
    }

    fn output(&self) -> Parts {
        let of_part = |part: usize| {
            let mut normal = self.mixed(part);
            for mut row in normal.row_iter_mut() {
                row.add_scalar_mut(-row.mean());
                row /= (row.norm_squared() / row.len() as f64 + 1e-5).sqrt();
            }
            let affine = &self.affine[part];
            normal.map_with_location(|_, column, value| value * affine[(0, column)] + affine[(1, column)])
        };
        (0..self.features.len()).map(of_part).collect()
    }
}

#[test]
fn output_and_gradients_match_with_and_without_film() {
    on_every_adapter(|| {
        for (size @ [parts, rows, columns], has_film) in
            [([3, 19, 7usize], true), ([1, 5, 70], true), ([2, 11, 7], false), ([2, 6, 32], true)]
        {
            let film_size = [parts, rows, 2 * columns.next_multiple_of(4)];
            let features = &random(1, size, 1.0);
            let attended = &random(2, size, 1.0);
            let upstream = &random(3, size, 1.0);
            let film = &random(4, film_size, 1.0);
            let affine = &random(5, [parts, 2, columns], 1.0);

            let film_on_device = upload(film);
            let values = FilmNorm {
                features: &upload(features),
                attended: &upload(attended),
                film: has_film.then_some(&film_on_device),
                affine: &upload(affine),
                output: &zeros(size),
            };
            let film_gradient = zeros(film_size);
            let gradients = FilmNorm {
                features: &zeros(size),
                attended: &zeros(size),
                film: has_film.then_some(&film_gradient),
                affine: &zeros([parts, 2, columns]),
                output: &upload(upstream),
            };
            run(|recording| {
                let saved = values.forward_for_training(recording)?;
                values.backward(recording, &saved, gradients, Slices::WHOLE)
            });

            let inputs = Inputs { features, attended, film: has_film.then_some(film), affine };
            let loss = |inputs: Inputs| inner(&inputs.output(), upstream);
            assert_close("output", &download(values.output), &inputs.output());
            assert_gradient("features", gradients.features, features, |features| loss(Inputs { features, ..inputs }));
            assert_gradient("attended", gradients.attended, attended, |attended| loss(Inputs { attended, ..inputs }));
            assert_gradient("film", &film_gradient, film, |film| {
                loss(Inputs { film: has_film.then_some(film), ..inputs })
            });
            assert_gradient("affine", gradients.affine, affine, |affine| loss(Inputs { affine, ..inputs }));
        }
    });
}
