//! Inputs, and comparisons with references.

use std::sync::LazyLock;

use foreshock::stats::random::normal;
use foreshock::{Gpu, Table};
use nalgebra::DMatrix;

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

/// A matrix of `tests/reference/kernel_methods.json`.
pub fn scikit_learn(name: &str) -> DMatrix<f64> {
    let all: serde_json::Value = serde_json::from_str(include_str!("../reference/kernel_methods.json")).unwrap();
    let rows: Vec<Vec<f64>> = serde_json::from_value(all[name].clone()).unwrap();
    DMatrix::from_row_slice(rows.len(), rows[0].len(), &rows.concat())
}

/// The values in single precision, row after row.
pub fn singles(rows: &DMatrix<f64>) -> Vec<f32> {
    rows.transpose().iter().map(|&value| value as f32).collect()
}

pub fn table(rows: &DMatrix<f64>) -> Table {
    let names = (0..rows.ncols()).map(|sensor| format!("s{sensor}")).collect();
    Table::new(names, rows.transpose().as_slice().to_vec()).unwrap()
}

/// exp(-d² / `width`) for each pair of rows.
pub fn gaussian(x: &DMatrix<f64>, y: &DMatrix<f64>, width: f64) -> DMatrix<f64> {
    DMatrix::from_fn(x.nrows(), y.nrows(), |i, j| (-x.row(i).metric_distance(&y.row(j)).powi(2) / width).exp())
}

/// Rows of three sensors: the first two lie on a circle of this `radius`, and the third is noise.
pub fn circle(seed: u64, rows: usize, radius: f64) -> DMatrix<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let row = |_| {
        let angle = std::f64::consts::TAU * rng.f64();
        let radius = radius + 0.02 * normal(&mut rng);
        [radius * angle.cos(), radius * angle.sin(), rng.f64()]
    };
    DMatrix::from_row_iterator(rows, 3, (0..rows).flat_map(row))
}

/// No value is further from the expected one than `share` of the largest. NaN fails.
#[track_caller]
pub fn assert_near(what: &str, found: &DMatrix<f64>, expected: &DMatrix<f64>, share: f64) {
    let errors = (found - expected).abs() / expected.amax();
    assert!(errors.iter().all(|&error| error <= share), "{what} is off by {}", errors.max());
    println!("{what} is off by {:.1e}", errors.max());
}

/// The columns of `found` that are most like those of `expected`, with their signs.
pub fn aligned(found: &DMatrix<f64>, expected: &DMatrix<f64>) -> DMatrix<f64> {
    let nearest = |wanted: nalgebra::DVectorView<f64>| {
        let signed = found.column_iter().flat_map(|column| [column.into_owned(), -column]);
        signed.min_by(|a, b| a.metric_distance(&wanted).total_cmp(&b.metric_distance(&wanted))).unwrap()
    };
    DMatrix::from_columns(&expected.column_iter().map(nearest).collect::<Vec<_>>())
}
