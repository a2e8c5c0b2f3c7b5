//! Gram matrices of every kernel function.

use foreshock::gpu::Recording;
use foreshock::kernels::{Function, Gram, Kernel};
use nalgebra::DMatrix;

use crate::support::*;

/// The survey's Table 1, term by term.
fn reference(kernel: Kernel, x: &DMatrix<f64>, y: &DMatrix<f64>) -> DMatrix<f64> {
    let theta = kernel.theta;
    DMatrix::from_fn(x.nrows(), y.nrows(), |i, j| {
        let d = (x.row(i) - y.row(j)).norm();
        let base = kernel.slope * x.row(i).dot(&y.row(j)) + kernel.offset;
        let r = d / theta;
        let gaussian = (-d * d / (2.0 * theta * theta)).exp();
        let series = |term: &dyn Fn(i32) -> f64| (1..=3).map(term).sum::<f64>();
        let value = match kernel.function {
            Function::Gaussian => gaussian,
            Function::Cauchy => 1.0 / (1.0 + d * d / theta),
            Function::RationalQuadratic => 1.0 - d * d / (d * d + theta),
            Function::TStudent => 1.0 / (1.0 + d.powf(theta)),
            Function::Laplacian => (-r).exp(),
            Function::Exponential => (-d / (2.0 * theta * theta)).exp(),
            Function::Polynomial => base.powi(theta.round() as i32),
            Function::Multiquadric => d.hypot(theta),
            Function::InverseMultiquadric => d.hypot(theta).recip(),
            Function::Power => -d.powf(theta),
            Function::Log => -d.powf(theta).ln_1p(),
            Function::Nnk13 => 1.0 - (std::f64::consts::FRAC_PI_2 * r.min(1.0)).sin(),
            Function::RbfPoly => kernel.weight * base.powi(kernel.degree as i32) + (1.0 - kernel.weight) * gaussian,
            Function::Nnk10 => 1.0 - series(&|i| (-r).powi(i) / 2f64.powi(i - 1)),
            Function::Nnk12 => 1.0 - (1.0 + series(&|i| (-1f64).powi(i) / (1.0 + r.powi(i)))),
            Function::Nnk11 => 1.0 - series(&|i| (-r).powi(i) / f64::from((1..i).product::<i32>())),
            other => panic!("no reference for {other}"),
        };
        if kernel.negated { -value } else { value }
    })
}

fn stored(gram: Gram, rows: usize, columns: usize) -> Parts {
    let output = Guarded::new([1, rows, columns]);
    run(|recording| gram.record(recording, &output.inner));
    output.download()
}

#[test]
fn sixteen_functions_match_their_formulas_and_stay_finite() {
    on_every_adapter(|| {
        let x = random(1, [1, 21, 3], 2.0);
        let y = random(2, [1, 38, 3], 2.0);
        let wild: Parts = vec![&x[0] * 5e3];
        let [left, right, far] = [&x, &y, &wild].map(|rows| upload(rows));
        assert_eq!(Function::ALL.len(), 16);
        for &function in Function::ALL {
            let mut kernel = Kernel::new(function, 2.7).as_similarity();
            kernel.slope = 0.7;
            kernel.offset = 0.4;
            kernel.degree = 2;
            kernel.weight = 0.3;
            let found = stored(Gram::new(kernel, &left, &right), 21, 38);
            assert_close(function.name(), &found, &[reference(kernel, &x[0], &y[0])]);
            for theta in [1e-6, 1e6] {
                let found = stored(Gram::new(Kernel::new(function, theta), &far, &far), 21, 21);
                assert!(found[0].iter().all(|value| value.is_finite()), "{function} with {theta}");
            }
        }
    });
}

#[test]
fn any_sizes_are_stored_centred_multiplied_and_summed() {
    on_every_adapter(|| {
        let mut kernel = Kernel::new(Function::RbfPoly, 1.5);
        kernel.slope = 0.1;
        // x is m x d, y is n x d, and the weights are n x p.
        for [m, n, d, p] in [[70, 261, 5, 3], [150, 131, 2, 2], [45, 1099, 67, 6], [301, 75, 37, 21]] {
            let x = random(1, [1, m, d], 0.5);
            let y = random(2, [1, n, d], 0.5);
            let weights = random(3, [1, n, p], 1.0);
            let left = upload(&x);
            let right = upload(&y);
            let k = reference(kernel, &x[0], &y[0]);
            let gram = Gram::new(kernel, &left, &right);
            let name = format!("{m} x {n}");

            let of_rows = k.column_mean();
            let of_columns = k.row_mean().add_scalar(-k.mean());
            let rows = upload(&[DMatrix::from_column_slice(m, 1, of_rows.as_slice())]);
            let columns = upload(&[DMatrix::from_row_slice(1, n, of_columns.as_slice())]);
            let centred = Guarded::new([1, m, n]);
            run(|recording| gram.record_less(recording, Some(&rows), Some(&columns), &centred.inner));
            let centring = |size| DMatrix::identity(size, size).add_scalar(-1.0 / size as f64);
            assert_close(&name, &centred.download(), &[centring(m) * &k * centring(n)]);

            let product = run(|recording| gram.product(recording, 0.5, &upload(&weights)));
            assert_close(&name, &download(&product), &[k.add_scalar(-0.5) * &weights[0]]);

            let own = reference(kernel, &x[0], &x[0]).diagonal();
            let other = reference(kernel, &y[0], &y[0]).diagonal();
            let excess = k.add_scalar(-0.5);
            let distances = k.map_with_location(|i, j, k| (own[i] + other[j] - 2.0 * k).sqrt());
            for (row, found) in gram.moments(&GPU, 0.5).unwrap().iter().enumerate() {
                let excess = excess.row(row);
                let distances = distances.row(row);
                let pairs = [
                    (found.diagonal, own[row]),
                    (found.sum, excess.sum()),
                    (found.squares, excess.norm_squared()),
                    (found.magnitudes, excess.abs().sum()),
                    (found.distances, distances.sum()),
                    (found.nearest, distances.min()),
                    (found.farthest, distances.max()),
                ];
                for (found, expected) in pairs {
                    assert!(
                        (found - expected).abs() <= 1e-4 * expected.abs().max(1.0),
                        "{name}: {found}, not {expected}"
                    );
                }
            }
        }
    });
}

#[test]
fn near_duplicates_keep_their_distance() {
    on_every_adapter(|| {
        // Rows near 1000 that differ by one step of an f32, where |x|² + |y|² - 2 x·y is wrong by a whole unit.
        let step = 2f64.powi(-14);
        let rows = vec![DMatrix::from_fn(9, 3, |i, j| 1000.0 + j as f64 + (i / 2) as f64 * step)];
        let matrix = upload(&rows);
        let kernel = Kernel::new(Function::Laplacian, 1e-3);
        let found = stored(Gram::new(kernel, &matrix, &matrix), 9, 9);
        assert_close("near duplicates", &found, &[reference(kernel, &rows[0], &rows[0])]);
        assert_eq!(found[0][(0, 1)], 1.0);
    });
}

#[test]
fn long_and_wide_sums_are_whole() {
    on_every_adapter(|| {
        let kernel = Kernel::new(Function::Gaussian, 1.0);
        for [rows, columns, count] in [[70_000, 1, 1], [300, 8192, 37]] {
            let x = zeros([1, 2, columns]);
            let y = zeros([1, rows, columns]);
            let weights = upload(&[DMatrix::from_fn(rows, count, |_, j| j as f64 + 1.0)]);
            let product = run(|recording| Gram::new(kernel, &x, &y).product(recording, 0.0, &weights));
            assert_close("sums", &download(&product), &[DMatrix::from_fn(2, count, |_, j| (rows * (j + 1)) as f64)]);
        }
    });
}

#[test]
fn wrong_shapes_and_parameters_are_refused() {
    on_every_adapter(|| {
        let x = zeros([1, 4, 65]);
        let narrow = zeros([1, 4, 3]);
        let gram = zeros([1, 4, 4]);
        let refusal = |of: Gram| of.record(&mut Recording::new(&GPU), &gram).unwrap_err().to_string();
        let kernel = Kernel::new(Function::Gaussian, 1.0);
        assert!(refusal(Gram::new(kernel, &x, &narrow)).contains("`y` has"));
        assert!(refusal(Gram::new(Kernel::new(Function::Gaussian, f64::NAN), &x, &x)).contains("theta"));
    });
}
