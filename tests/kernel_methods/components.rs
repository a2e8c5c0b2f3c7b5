//! Kernel components, FastICA and SVDD by themselves.

use foreshock::detectors::Kpca;
use foreshock::detectors::internal::KernelComponents;
use foreshock::gpu::Recording;
use foreshock::kernels::{Function, Gram, Kernel, Matrix};
use foreshock::stats::moments::Moments;
use foreshock::stats::svdd::Svdd;
use foreshock::stats::{ica, pca::Pca};
use nalgebra::DMatrix;

use crate::support::*;

fn settings(kernel: Function, theta: f64) -> Kpca {
    let mut settings = Kpca::default();
    settings.kernel = kernel;
    settings.theta = Some(theta);
    settings
}

fn fit(settings: &Kpca, rows: &DMatrix<f64>) -> foreshock::Result<KernelComponents> {
    KernelComponents::fit(&GPU, settings, rows.ncols(), &singles(rows))
}

/// The eigenvalues of a centred Gram matrix over its size, largest first.
fn variances(gram: &DMatrix<f64>) -> Vec<f64> {
    let size = gram.nrows();
    let centring = DMatrix::identity(size, size).add_scalar(-1.0 / size as f64);
    let mut values: Vec<f64> = ((&centring * gram * &centring).symmetric_eigenvalues() / size as f64).data.into();
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

#[test]
fn gram_matrices_are_scikit_learns() {
    let upload = |name| Matrix::from_rows(&GPU, 3, &singles(&scikit_learn(name))).unwrap();
    let new = upload("new");
    let rows = upload("rows").row_range(0, 10).unwrap();
    let mut cubic = Kernel::new(Function::Polynomial, 3.0);
    cubic.slope = 0.5;
    for kernel in [Kernel::new(Function::Gaussian, 2.0), cubic] {
        let gram = Matrix::zeros(&GPU, 12, 10).unwrap();
        let mut recording = Recording::new(&GPU);
        Gram::new(kernel, &new, &rows).record(&mut recording, &gram).unwrap();
        recording.run().unwrap();
        let found = DMatrix::from_row_slice(12, 10, &gram.read().unwrap()).cast();
        let name = kernel.function.name();
        assert_near(name, &found, &scikit_learn(name), 1e-5);
    }
}

#[test]
fn eigenvalues_and_scores_are_scikit_learns() {
    let mut settings = settings(Function::Gaussian, 2.0);
    let rows = scikit_learn("rows");
    settings.components = 6;
    let components = fit(&settings, &rows).unwrap();
    let eigenvalues = DMatrix::from_row_slice(1, 6, components.variances()) * rows.nrows() as f64;
    assert_near("eigenvalues", &eigenvalues, &scikit_learn("eigenvalues"), 1e-5);
    let scores = components.scores(&GPU, &singles(&scikit_learn("new"))).unwrap();
    let expected = scikit_learn("scores");
    assert_near("scores", &aligned(&scores, &expected), &expected, 1e-3);
}

#[test]
fn the_rule_keeps_the_components_of_an_f64_decomposition_at_any_width() {
    let rows = scikit_learn("rows");
    for theta in [0.9, 2.0, 40.0] {
        let all = variances(&gaussian(&rows, &rows, 2.0 * theta * theta));
        let expected: Vec<_> = all.iter().filter(|&&value| value > 1e-4 * all.iter().sum::<f64>()).collect();
        let components = fit(&settings(Function::Gaussian, theta), &rows).unwrap();
        assert_eq!(components.variances().len(), expected.len(), "{theta}");
        assert!(components.variances().iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-3), "{theta}");
    }
}

#[test]
fn landmarks_give_the_components_of_all_rows() {
    let mut settings = settings(Function::Gaussian, 2.0);
    let rows = circle(1, 1500, 1.0);
    settings.landmarks = 1500;
    let exact = fit(&settings, &rows).unwrap();
    settings.landmarks = 100;
    let [found, expected] =
        [fit(&settings, &rows).unwrap(), exact].map(|of| DMatrix::from_row_slice(1, 6, &of.variances()[..6]));
    assert_near("Nyström's variances", &found, &expected, 1e-2);
}

#[test]
fn negative_eigenvalues_are_left_out_and_reported() {
    let rows = scikit_learn("rows");
    let gram = DMatrix::from_fn(160, 160, |i, j| -rows.row(i).metric_distance(&rows.row(j)).powi(3));
    let (positive, negative): (Vec<_>, Vec<_>) = variances(&gram).into_iter().partition(|&value| value > 0.0);
    let components = fit(&settings(Function::Power, 3.0), &rows).unwrap();
    let expected = -negative.iter().sum::<f64>() / positive.iter().sum::<f64>();
    assert!((components.negative_share() / expected - 1.0).abs() < 0.05, "{}", components.negative_share());
    assert!((components.variances()[0] / positive[0] - 1.0).abs() < 1e-4);
}

#[test]
fn a_degenerate_gram_matrix_is_an_error_that_says_so() {
    let rows = scikit_learn("rows");
    let cases = [
        (Function::Gaussian, 1e-4, "no row is like any other"),
        (Function::Gaussian, 1e5, "nearly the same"),
        (Function::Power, 50.0, "overflow"),
    ];
    for (kernel, theta, why) in cases {
        let error = fit(&settings(kernel, theta), &rows).unwrap_err().to_string();
        assert!(error.contains("makes the Gram matrix degenerate") && error.contains(why), "{error}");
    }
    assert!(fit(&Kpca::default(), &(&rows * f64::NAN)).unwrap_err().to_string().contains("whole rows"));
}

#[test]
fn two_rows_repeated_have_one_component() {
    let rows = DMatrix::from_fn(200, 3, |row, _| (row % 2) as f64);
    assert_eq!(fit(&settings(Function::Gaussian, 2.0), &rows).unwrap().variances().len(), 1);
}

#[test]
fn fastica_finds_scikit_learns_sources() {
    let rows = scikit_learn("rows");
    let moments = Moments::of(3, singles(&rows).chunks(3));
    let centred = |rows: DMatrix<f64>| rows.map_with_location(|_, sensor, value| value - moments.mean[sensor]);
    let unmixing = ica::unmixing(&centred(rows), &Pca::of(&moments.covariance));
    // scikit-learn's variance has n below the line, not n - 1.
    let found = centred(scikit_learn("new")) * unmixing * (160.0f64 / 159.0).sqrt();
    let expected = scikit_learn("sources");
    assert_near("sources", &aligned(&found, &expected), &expected, 1e-2);
}

#[test]
fn svdd_has_scikit_learns_boundary() {
    let rows = scikit_learn("rows");
    let new = scikit_learn("new");
    let svdd = Svdd::of(&gaussian(&rows, &rows, 8.0), 0.1).unwrap();
    let beyond =
        (gaussian(&new, &rows, 8.0) * &svdd.weights).map(|k| 1.0 - 2.0 * k + svdd.centre - svdd.radius_squared);
    assert_near(
        "D² - R²",
        &DMatrix::from_column_slice(12, 1, beyond.as_slice()),
        &scikit_learn("beyond_boundary"),
        1e-4,
    );
    assert!(Svdd::of(&DMatrix::zeros(0, 0), 0.1).is_none());
}
