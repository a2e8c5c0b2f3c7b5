//! Rings, and the kernels over trailing windows.

use foreshock::gpu::{GpuResult, Recording};
use foreshock::kernels::internal::SubsetSingularValues;
use foreshock::kernels::{MAX_WINDOW, Matrix, Place, Places, Ring, Room, SingularValues};
use nalgebra::DMatrix;

use crate::support::*;

/// Pushes all of `data`, then records `kernel` for its last `last` rows.
fn over_windows(
    data: &DMatrix<f64>,
    window: usize,
    last: usize,
    kernel: impl FnOnce(&mut Recording, &Ring, &Places) -> GpuResult<Matrix>,
) -> DMatrix<f64> {
    let ring = Ring::new(&GPU, Room { streams: 1, chunk: data.nrows() }, 1, data.ncols(), window).unwrap();
    let [all, end] = [data.nrows(), last].map(|rows| {
        let places = Places::new(&GPU, rows, 1).unwrap();
        places.follow((data.nrows() - rows) as u64).unwrap();
        places
    });
    download(&run(|recording| {
        ring.push(recording, &all, &upload(std::slice::from_ref(data)))?;
        kernel(recording, &ring, &end)
    }))
    .remove(0)
}

/// Each singular value is within 1e-4 of its own size, or within `f32` rounding of the largest.
fn assert_singular_values(data: &DMatrix<f64>, window: usize, last: usize) {
    let columns = data.ncols();
    let mut unconverged = None;
    let found = over_windows(data, window, last, |recording, ring, places| {
        let affine = upload(&[DMatrix::from_fn(2, columns, |row, _| [2.0, 0.0][row])]);
        let output = zeros([1, last, columns]);
        unconverged = Some(SingularValues { places, ring, affine: &affine }.record(recording, &output)?);
        Ok(output)
    });
    assert_eq!(unconverged.unwrap().read().unwrap(), [0.0]);
    for (row, end) in found.row_iter().zip(data.nrows() - last + 1..) {
        let mut centred = data.rows_range(end.saturating_sub(window)..end).into_owned();
        let size = centred.norm();
        centred.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
        let expected = centred.singular_values();
        for (index, found) in row.iter().map(|found| found / 2.0).enumerate() {
            let expected = expected.get(index).copied().unwrap_or(0.0);
            let allowed = (1e-4 * expected).max(2e-7 * size);
            assert!(
                (found - expected).abs() <= allowed,
                "{columns} columns to row {end}: σ{index} is {found}, not {expected}"
            );
        }
    }
}

#[test]
fn singular_values_match_for_every_width_and_from_the_first_row() {
    on_every_adapter(|| {
        for (columns, window) in [(1, 5), (3, 17), (4, 200), (6, 33), (7, 20), (14, 150), (31, 45), (32, 64)] {
            let rows = window + 9;
            assert_singular_values(&random(1, [1, rows, columns], 1.0)[0], window, rows);
        }
    });
}

#[test]
fn small_singular_values_survive_ill_conditioning() {
    on_every_adapter(|| {
        for columns in [4, 14] {
            // A Gram matrix in `f32` would lose everything below 3e-4 of the largest.
            let scales = DMatrix::from_fn(columns, columns, |i, j| {
                f64::from(i == j) * 1e-5f64.powf(i as f64 / (columns - 1) as f64)
            });
            let rotation = random(2, [1, columns, columns], 1.0).remove(0).qr().q();
            let data = (&random(1, [1, 220, columns], 1.0)[0] * scales * rotation).map(|x| f64::from(x as f32));
            assert_singular_values(&data, 200, 20);
            assert_singular_values(&DMatrix::from_fn(40, columns, |i, j| (j % 2 * i) as f64), 30, 40);
        }
    });
}

#[test]
fn a_spike_is_forgotten_once_it_has_left_the_window() {
    on_every_adapter(|| {
        for columns in [4, 14] {
            let mut data = random(1, [1, 120, columns], 1.0).remove(0);
            data[(40, 1)] = 1e6;
            assert_singular_values(&data, 50, 120);
        }
    });
}

#[test]
fn the_longest_window_is_whole() {
    on_every_adapter(|| {
        for columns in [6, 32] {
            assert_singular_values(&random(1, [1, MAX_WINDOW + 1, columns], 1.0)[0], MAX_WINDOW, 2);
        }
    });
}

#[test]
fn each_subset_of_columns_has_the_singular_values_of_its_own_window() {
    on_every_adapter(|| {
        for (columns, window, size) in [(2, 5, 1), (5, 150, 4), (7, 20, 6), (10, 7, 9), (32, 40, 30)] {
            let data = random(1, [1, window + 40, columns], 1.0).remove(0).add_scalar(0.5);
            let unconverged = zeros([1, 1, 1]);
            let subsets: Vec<Vec<_>> = (0..3).map(|first| (0..size).map(|i| (first + i) % columns).collect()).collect();
            let mut output = None;
            over_windows(&data, window, data.nrows(), |recording, ring, places| {
                let values = SubsetSingularValues { places, ring, subsets: &subsets, unconverged: &unconverged };
                Ok(output.insert(values.record(recording)?).clone())
            });
            let expected = |subset: &Vec<usize>| {
                let of = |end: usize| data.rows_range((end + 1).saturating_sub(window)..=end).select_columns(subset);
                let values: Vec<_> = (0..data.nrows()).map(|end| of(end).singular_values()).collect();
                DMatrix::from_fn(data.nrows(), size, |row, index| values[row].get(index).copied().unwrap_or(0.0))
            };
            assert_close("values", &download(&output.unwrap()), &subsets.iter().map(expected).collect::<Vec<_>>());
            assert_eq!(unconverged.read().unwrap(), [0.0]);
        }
    });
}

#[test]
fn means_and_lags_stop_at_the_start_of_the_run() {
    on_every_adapter(|| {
        let data = random(1, [1, 30, 7], 1.0).remove(0);
        let means = over_windows(&data, 9, 30, |recording, ring, places| {
            let means = zeros([1, 30, 7]);
            ring.means(recording, places, &means).map(|()| means)
        });
        assert_close(
            "means",
            &[means],
            &[DMatrix::from_fn(30, 7, |i, j| data.column(j).rows_range(i.saturating_sub(8)..=i).mean())],
        );
        let lagged = over_windows(&data, 3, 30, |recording, ring, places| ring.unfold(recording, places));
        assert_eq!(lagged, DMatrix::from_fn(30, 21, |i, j| i.checked_sub(j / 7).map_or(0.0, |row| data[(row, j % 7)])));
    });
}

#[test]
fn streams_in_one_ring_do_not_mix_even_where_positions_wrap() {
    on_every_adapter(|| {
        let ring = Ring::new(&GPU, Room { streams: 4, chunk: 2 }, 1, 1, 2).unwrap();
        let places = Places::new(&GPU, 4, 4).unwrap();
        let means = zeros([1, 4, 1]);
        let rows = [(3, u64::MAX, 0), (1, 0, 0), (3, 0, 1), (1, 1, 1)];
        places.set(rows.into_iter().map(|(stream, position, earlier)| Place { stream, position, earlier })).unwrap();
        run(|recording| {
            ring.push(recording, &places, &Matrix::from_rows(&GPU, 1, &[10.0, 1.0, 20.0, 3.0])?)?;
            ring.means(recording, &places, &means)
        });
        assert_eq!(means.read().unwrap(), [10.0, 1.0, 15.0, 2.0]);
    });
}
