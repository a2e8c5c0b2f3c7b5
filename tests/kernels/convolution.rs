//! The layers and losses of FAENet's extractor.

use foreshock::kernels::Matmul;
use foreshock::kernels::internal::{BatchNorm, MaxPool, Patches, Signal, cross_entropy, mean_discrepancy};
use nalgebra::DMatrix;

use crate::support::*;

#[test]
fn a_product_of_patches_is_a_convolution() {
    on_every_adapter(|| {
        // Three samples, once as a row each and once as a row for each position and lane.
        let like_faenets =
            Patches { signal: Signal { length: 84, lanes: 5, channels: 1 }, first: 0, taps: 64, stride: 4, count: 6 };
        let with_channels =
            Patches { signal: Signal { length: 9, lanes: 2, channels: 7 }, first: 1, taps: 3, stride: 2, count: 3 };
        let one_tap =
            Patches { signal: Signal { length: 4, lanes: 1, channels: 3 }, first: 1, taps: 1, stride: 1, count: 1 };
        for (patches, width) in [(like_faenets, 420), (with_channels, 7), (one_tap, 12)] {
            let Patches { signal: Signal { length, lanes, channels }, first, taps, stride, count } = patches;
            let size = [1, 3 * length * lanes * channels / width, width];
            let x = random(1, size, 1.0);
            let kernel = random(2, [1, taps * channels, 5], 1.0);
            let convolved = |x: &Parts| {
                let value = |row: usize, output| {
                    let sample = row / (count * lanes);
                    let place = row / lanes % count;
                    let lane = row % lanes;
                    let term = |k: usize| {
                        let position = sample * length + first + place * stride + k / channels;
                        let index = (position * lanes + lane) * channels + k % channels;
                        x[0][(index / width, index % width)] * kernel[0][(k, output)]
                    };
                    (0..taps * channels).map(term).sum::<f64>()
                };
                vec![DMatrix::from_fn(3 * count * lanes, 5, value)]
            };
            let rows = 3 * count * lanes;
            let dx = zeros(size);
            let gathered = Guarded::new([1, rows, taps * channels]);
            let y = zeros([1, rows, 5]);
            let dy = random(3, [1, rows, 5], 1.0);
            run(|recording| {
                patches.forward(recording, &upload(&x), &gathered.inner)?;
                Matmul::new(&gathered.inner, &upload(&kernel)).record(recording, &y)?;
                patches.backward(recording, &dx, &upload(&[&dy[0] * kernel[0].transpose()]))
            });
            // This checks that nothing was written outside the patches.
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
            let x = random(1, [1, 21 * size, 6], 1.0);
            let dy = random(2, [1, 21, 6], 1.0);
            let pooled = |x: &Parts| {
                let group = |row: usize| (0..size).map(move |i| (row / lanes * size + i) * lanes + row % lanes);
                vec![DMatrix::from_fn(21, 6, |row, j| group(row).map(|i| x[0][(i, j)]).fold(f64::MIN, f64::max))]
            };
            let y = Guarded::new([1, 21, 6]);
            let dx = zeros([1, 21 * size, 6]);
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
        let x = vec![random(1, size, 2.0)[0].add_scalar(8.0)];
        let affine = random(2, [1, 2, 7], 1.0);
        let dy = random(3, size, 1.0);
        let moments = |x: &Parts| DMatrix::from_fn(2, 7, |i, j| [x[0].column(j).mean(), x[0].column(j).variance()][i]);
        let normalised = |x: &Parts, affine: &Parts| {
            let moments = moments(x);
            let affine = &affine[0];
            let unit = |j, x: f64| (x - moments[(0, j)]) / (moments[(1, j)] + 1e-5).sqrt();
            vec![x[0].map_with_location(|_, j, x| (unit(j, x) * affine[(0, j)] + affine[(1, j)]).max(0.0))]
        };
        let [trained, scored] = [(); 2].map(|()| Guarded::new(size));
        let dx = zeros(size);
        let daffine = zeros([1, 2, 7]);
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
        let mut logits = random(1, [1, 70, 1], 6.0);
        let labels = DMatrix::from_fn(70, 1, |i, _| (i % 2) as f64);
        logits[0][2] = 300.0;
        logits[0][3] = 300.0;
        let errors = |logits: &Parts| logits[0].zip_map(&labels, |x, label| (x * (1.0 - 2.0 * label)).exp().ln_1p());
        let on_device = upload(std::slice::from_ref(&labels));
        let gradient = zeros([1, 70, 1]);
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
