//! The Kolmogorov-Arnold layer and its gradients.

use foreshock::kernels::{KanWeights, Matmul, Matrix, Slices, Spline, Tile};
use nalgebra::DMatrix;

use crate::support::*;

/// The B-spline of `degree` on the knots 0, 1, ..., degree + 1, by its recursive definition.
fn cardinal(degree: usize, x: f64) -> f64 {
    if degree == 0 {
        return f64::from((0.0..1.0).contains(&x));
    }
    (x * cardinal(degree - 1, x) + (degree as f64 + 1.0 - x) * cardinal(degree - 1, x - 1.0)) / degree as f64
}

/// `weights` holds the rows of the base, the scale and the coefficients, one group after another.
fn layer(spline: Spline, x: &Parts, weights: &Parts) -> Parts {
    let part = |(x, w): (&DMatrix<f64>, &DMatrix<f64>)| {
        let inputs = x.ncols();
        let edge = |x: f64, i: usize, o: usize| {
            let position = (x + 1.0) * spline.grid as f64 / 2.0 + spline.order as f64;
            let term = |b: usize| w[((2 + b) * inputs + i, o)] * cardinal(spline.order, position - b as f64);
            w[(i, o)] * x * sigmoid(x) + w[(inputs + i, o)] * (0..spline.bases()).map(term).sum::<f64>()
        };
        DMatrix::from_fn(x.nrows(), w.ncols(), |row, o| (0..inputs).map(|i| edge(x[(row, i)], i, o)).sum())
    };
    x.iter().zip(weights).map(part).collect()
}

#[test]
fn the_layer_and_its_gradients_match_for_any_grid_and_order() {
    on_every_adapter(|| {
        for (spline, [parts, rows, inputs], outputs) in [
            (Spline { grid: 5, order: 3 }, [3, 21, 7], 9),
            (Spline { grid: 1, order: 1 }, [1, 3, 1], 1),
            (Spline { grid: 8, order: 2 }, [2, 5, 8], 3),
            (Spline { grid: 40, order: 5 }, [1, 4, 3], 5),
            (Spline { grid: 3, order: 7 }, [2, 6, 32], 16),
        ] {
            let x = random(1, [parts, rows, inputs], 2.6);
            let upstream = random(2, [parts, rows, outputs], 1.0);
            let weights = random(3, [parts, (2 + spline.bases()) * inputs, outputs], 1.0);
            let stored = upload(&weights);
            let input = upload(&x);
            let dy = upload(&upstream);
            let group = |first, count| stored.row_range(first * inputs, count * inputs).unwrap();
            let kan = KanWeights { base: group(0, 1), scale: group(1, 1), coefficients: group(2, spline.bases()) };
            let [y, dx, dweights] = [&dy, &input, &stored].map(|like: &Matrix| like.zeros_like(&GPU).unwrap());
            run(|recording| {
                let basis = spline.expand(recording, &input)?;
                let combined = spline.combine(recording, &kan)?;
                let tile = Tile::SMALL;
                Matmul::new(&basis, &combined).tile(tile).record(recording, &y)?;
                let (slices, dcombined) = Slices::of(&GPU, 2, &combined)?;
                Matmul::new(&basis, &dy).transpose_a().sliced(slices).tile(tile).record(recording, &dcombined)?;
                spline.combine_backward(recording, &kan, (slices, &dcombined), &dweights)?;
                Matmul::new(&dy, &combined).transpose_b().tile(tile).record(recording, &basis)?;
                spline.expand_backward(recording, &input, &basis, &dx)
            });
            assert_close("output", &download(&y), &layer(spline, &x, &weights));
            assert_gradient("input", &dx, &x, |x| inner(&layer(spline, x, &weights), &upstream));
            let groups =
                [("base", 0, inputs), ("scale", inputs, inputs), ("coefficients", 2 * inputs, spline.bases() * inputs)];
            for (name, first, count) in groups {
                let of_group: Parts = weights.iter().map(|part| part.rows(first, count).into()).collect();
                assert_gradient(name, &dweights.row_range(first, count).unwrap(), &of_group, |moved| {
                    let mut weights = weights.clone();
                    for (part, moved) in weights.iter_mut().zip(moved) {
                        part.rows_mut(first, count).copy_from(moved);
                    }
                    inner(&layer(spline, &x, &weights), &upstream)
                });
            }
        }
    });
}
