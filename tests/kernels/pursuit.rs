//! Orthogonal matching pursuit.

use foreshock::kernels::internal::{MAX_ATOMS, MAX_SPARSITY, pursuit};
use nalgebra::DMatrix;
use serde_json::Value;

use crate::support::*;

fn with_unit_rows(mut atoms: DMatrix<f64>) -> DMatrix<f64> {
    atoms.row_iter_mut().for_each(|mut atom| atom /= atom.norm());
    atoms
}

fn codes(signals: &DMatrix<f64>, atoms: &DMatrix<f64>, sparsity: usize) -> Parts {
    let [signals, atoms] = [signals, atoms].map(|matrix| upload(std::slice::from_ref(matrix)));
    download(&run(|recording| pursuit(recording, &signals, &atoms, sparsity)))
}

#[test]
fn the_codes_are_scikit_learns() {
    on_every_adapter(|| {
        let reference: Value = serde_json::from_str(include_str!("../reference/pursuit.json")).unwrap();
        let matrix = |list: &Value, rows: usize| {
            let values: Vec<f64> = serde_json::from_value(list.clone()).unwrap();
            DMatrix::from_row_slice(rows, values.len() / rows, &values)
        };
        let atoms = with_unit_rows(matrix(&reference["atoms"], 27));
        let signals = matrix(&reference["signals"], 12);
        for sparsity in [1, 4, 9] {
            let expected = matrix(&reference["codes"][sparsity.to_string()], 12);
            assert_close("codes", &codes(&signals, &atoms, sparsity), &[expected]);
        }
    });
}

#[test]
fn the_largest_code_is_whole() {
    on_every_adapter(|| {
        let atoms = with_unit_rows(random(1, [1, MAX_ATOMS, 600], 1.0).remove(0));
        let weight = |row: usize, atom: usize| f64::from((atom + row).is_multiple_of(MAX_ATOMS / MAX_SPARSITY));
        let planted = DMatrix::from_fn(70, MAX_ATOMS, |row, atom| weight(row, atom) * (1.0 + atom as f64 / 256.0));
        assert_close("codes", &codes(&(&planted * &atoms), &atoms, MAX_SPARSITY), &[planted]);
    });
}

#[test]
fn it_stops_at_an_exact_fit_and_ignores_a_repeated_atom() {
    on_every_adapter(|| {
        let atoms = DMatrix::from_row_slice(3, 2, &[0.6, 0.8, 0.6, 0.8, 1.0, 0.0]);
        let signals = DMatrix::from_row_slice(3, 2, &[0.0, 0.0, 3.0, 4.0, 4.0, 4.0]);
        let expected = DMatrix::from_row_slice(3, 3, &[0.0, 0.0, 0.0, 5.0, 0.0, 0.0, 5.0, 0.0, 1.0]);
        assert_close("codes", &codes(&signals, &atoms, 3), &[expected]);
    });
}
