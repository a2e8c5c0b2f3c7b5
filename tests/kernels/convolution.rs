use foreshock::kernels::Matmul;
use foreshock::kernels::internal::{BatchNorm, MaxPool, Patches, Signal, cross_entropy, mean_discrepancy};
use nalgebra::DMatrix;

use crate::support::*;

#[test]
fn a_product_of_patches_is_a_convolution() {
    on_every_adapter(|| {
        // Three samples, once as a row each and once as a row for each position and lane.
        for ([length, lanes, channels], first, taps, stride, count, width) in
            [([84, 5, 1], 0, 64, 4, 6, 420), ([9, 2, 7], 1, 3, 2, 3, 7), ([4, 1, 3], 1, 1, 1, 1, 12)]
        {
            let (patches, size) = (
                Patches { signal: Signal { length, lanes, channels }, first, taps, stride, count },
                [1, 3 * length * lanes * channels / width, width],
            );
            let (x, kernel) = (random(1, size, 1.0), random(2, [1, taps * channels, 5], 1.0));
            let convolved = |x: &Parts| {
                let value = |row: usize, output| {
                    let (sample, place, lane) = (row / (count * lanes), row / lanes % count, row % lanes);
                    let term = |k: usize| {
                        let position = sample * length + first + place * stride + k / channels;
                        let index = (position * lanes + lane) * channels + k % channels;
                        x[0][(index / width, index % width)] * kernel[0][(k, output)]
                    };
                    (0..taps * channels).map(term).sum::<f64>()
                };
                vec![DMatrix::from_fn(3 * count * lanes, 5, value)]
            };
            let (rows, dx) = (3 * count * lanes, zeros(size));
            let (gathered, y, dy) =
                (Guarded::new([1, rows, taps * channels]), zeros([1, rows, 5]), random(3, [1, rows, 5], 1.0));
            run(|recording| {
                patches.forward(recording, &upload(&x), &gathered.inner)?;
                Matmul::new(&gathered.inner, &upload(&kernel)).record(recording, &y)?;
                patches.backward(recording, &dx, &upload(&[&dy[0] * kernel[0].transpose()]))
            });
            gathered.download();
            assert_close("y", &download(&y), &convolved(&x));
            assert_gradient("x", &dx, &x, |x| inner(&convolved(x), &dy));
        }
    });
}

#[test]
fn pooling_takes_the_largest_and_gives_it_the_gradient() {
    on_every_adapter(|| {
        for pool @ MaxPool { size, lanes } in [MaxPool { size: 2, lanes: 7 }, MaxPool { size: 5, lanes: 1 }] {
            let (x, dy) = (random(1, [1, 21 * size, 6], 1.0), random(2, [1, 21, 6], 1.0));
            let pooled = |x: &Parts| {
                let group = |row: usize| (0..size).map(move |i| (row / lanes * size + i) * lanes + row % lanes);
                vec![DMatrix::from_fn(21, 6, |row, j| group(row).map(|i| x[0][(i, j)]).fold(f64::MIN, f64::max))]
            };
            let (y, dx) = (Guarded::new([1, 21, 6]), zeros([1, 21 * size, 6]));
            run(|recording| {
                pool.forward(recording, &upload(&x), &y.inner)?;
                pool.backward(recording, &upload(&x), &upload(&dy), &dx)
            });
            assert_eq!(y.download(), pooled(&x));
            assert_gradient("x", &dx, &x, |x| inner(&pooled(x), &dy));
        }
    });
}

#[test]
fn batch_normalisation_has_its_moments_and_its_gradients() {
    on_every_adapter(|| {
        let size = [1, 301, 7];
        let (x, affine, dy) =
            (vec![random(1, size, 2.0)[0].add_scalar(8.0)], random(2, [1, 2, 7], 1.0), random(3, size, 1.0));
        let moments = |x: &Parts| DMatrix::from_fn(2, 7, |i, j| [x[0].column(j).mean(), x[0].column(j).variance()][i]);
        let normalised = |x: &Parts, affine: &Parts| {
            let (moments, affine) = (moments(x), &affine[0]);
            let unit = |j, x: f64| (x - moments[(0, j)]) / (moments[(1, j)] + 1e-5).sqrt();
            vec![x[0].map_with_location(|_, j, x| (unit(j, x) * affine[(0, j)] + affine[(1, j)]).max(0.0))]
        };
        let ([trained, scored], dx, daffine) = ([(); 2].map(|()| Guarded::new(size)), zeros(size), zeros([1, 2, 7]));
        let layer = BatchNorm { x: &upload(&x), affine: &upload(&affine), output: &trained.inner };
        let sums = run(|recording| {
            BatchNorm { output: &scored.inner, ..layer }.with_moments(recording, &upload(&[moments(&x)]))?;
            let batch = layer.of_batch(recording)?;
            layer.backward(recording, &batch, BatchNorm { x: &dx, affine: &daffine, output: &upload(&dy) })?;
            Ok(batch.sums)
        });
        assert_close("sums", &download(&sums), &[moments(&x) * 301.0]);
        assert_close("in training", &trained.download(), &normalised(&x, &affine));
        assert_close("in scoring", &scored.download(), &normalised(&x, &affine));
        assert_gradient("x", &dx, &x, |x| inner(&normalised(x, &affine), &dy));
        assert_gradient("affine", &daffine, &affine, |affine| inner(&normalised(&x, affine), &dy));
    });
}

#[test]
fn cross_entropy_stays_finite_and_has_its_gradient() {
    on_every_adapter(|| {
        let (mut logits, labels) = (random(1, [1, 70, 1], 6.0), DMatrix::from_fn(70, 1, |i, _| (i % 2) as f64));
        (logits[0][2], logits[0][3]) = (300.0, 300.0);
        let errors = |logits: &Parts| logits[0].zip_map(&labels, |x, label| (x * (1.0 - 2.0 * label)).exp().ln_1p());
        let (on_device, gradient) = (upload(std::slice::from_ref(&labels)), zeros([1, 70, 1]));
        let found = run(|recording| cross_entropy(recording, &upload(&logits), &on_device, &gradient));
        assert_close("errors", &download(&found), &[errors(&logits)]);
        assert_gradient("logits", &gradient, &logits, |logits| errors(logits).mean());
    });
}

#[test]
fn the_discrepancy_is_the_distance_of_kernel_means() {
    on_every_adapter(|| {
        let mut x = random(1, [1, 37, 6], 2.0);
        x[0].rows_mut(25, 12).add_scalar_mut(1.0);
        let squared = |x: &Parts| {
            let gaussian = |i, j, width: f64| (-(x[0].row(i) - x[0].row(j)).norm_squared() / (6.0 * width)).exp();
            let k = DMatrix::from_fn(37, 37, |i, j| {
                [0.25, 1.0, 4.0, 16.0].map(|s| gaussian(i, j, s)).iter().sum::<f64>() / 4.0
            });
            k.view((0, 0), (25, 25)).mean() + k.view((25, 25), (12, 12)).mean() - 2.0 * k.view((0, 25), (25, 12)).mean()
        };
        let gradient = zeros([1, 37, 6]);
        let terms = run(|recording| mean_discrepancy(recording, &upload(&x), &gradient, 25, 0.5));
        let [found, expected] =
            [download(&terms)[0].sum(), 0.5 * squared(&x)].map(|sum| DMatrix::from_element(1, 1, sum));
        assert_close("discrepancy", &[found], &[expected]);
        assert_gradient("features", &gradient, &x, |x| 0.5 * squared(x));
    });
}
