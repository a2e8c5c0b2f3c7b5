use foreshock::kernels::Slices;
use foreshock::kernels::internal::FilmNorm;
use nalgebra::DMatrix;

use crate::support::*;

fn film_norm([features, attended, film, affine]: [&Parts; 4], modulated: bool) -> Parts {
    let part = |part: usize| {
        let padded = film[part].ncols() / 2;
        let mut mixed = features[part].map_with_location(|i, j, feature| {
            let (gain, shift) = if modulated { (film[part][(i, j)], film[part][(i, padded + j)]) } else { (0.0, 0.0) };
            (1.0 + gain) * feature + shift + attended[part][(i, j)]
        });
        for mut row in mixed.row_iter_mut() {
            row.add_scalar_mut(-row.mean());
            row /= (row.norm_squared() / row.len() as f64 + 1e-5).sqrt();
        }
        DMatrix::from_fn(mixed.nrows(), mixed.ncols(), |i, j| {
            mixed[(i, j)] * affine[part][(0, j)] + affine[part][(1, j)]
        })
    };
    (0..features.len()).map(part).collect()
}

#[test]
fn output_and_gradients_match_with_and_without_film() {
    on_every_adapter(|| {
        for (size @ [parts, rows, columns], modulated) in
            [([3, 19, 7], true), ([1, 5, 70], true), ([2, 11, 7], false), ([2, 6, 32], true)]
        {
            let [features, attended, upstream] = [1, 2, 3].map(|seed| random(seed, size, 1.0));
            let (film, affine) =
                (random(4, [parts, rows, 2 * columns.next_multiple_of(4)], 1.0), random(5, [parts, 2, columns], 1.0));
            let inputs = [&features, &attended, &film, &affine];
            let (stored, output, dy) = (inputs.map(|input| upload(input)), zeros(size), upload(&upstream));
            let gradients = stored.each_ref().map(|like| like.zeros_like(&GPU).unwrap());
            let [values, backward] =
                [(&stored, &output), (&gradients, &dy)].map(|([features, attended, film, affine], output)| FilmNorm {
                    features,
                    attended,
                    film: modulated.then_some(film),
                    affine,
                    output,
                });
            run(|recording| {
                let saved = values.forward_for_training(recording)?;
                values.backward(recording, &saved, backward, Slices::WHOLE)
            });
            assert_close("output", &download(&output), &film_norm(inputs, modulated));
            for (index, name) in ["features", "attended", "film", "affine"].into_iter().enumerate() {
                assert_gradient(name, &gradients[index], inputs[index], |moved| {
                    let mut inputs = inputs;
                    inputs[index] = moved;
                    inner(&film_norm(inputs, modulated), &upstream)
                });
            }
        }
    });
}
