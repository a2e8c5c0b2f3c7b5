//! Causal attention and its gradients.

use foreshock::kernels::{Attention, AttentionShape, MAX_WINDOW, Place, Places, Ring, Room, Tile};
use nalgebra::{DMatrix, RowDVector};

use crate::support::*;

/// Row t sees itself and `earlier[t]` rows before it, within the context.
fn attend(q: &Parts, k: &Parts, v: &Parts, earlier: &[usize], context: usize) -> Parts {
    let part = |part: usize| {
        let row = |t: usize| {
            let count = context.min(earlier[t] + 1);
            let keys = k[part].rows(t + 1 - count, count);
            let values = v[part].rows(t + 1 - count, count);
            let scores = q[part].row(t) * keys.transpose() / (keys.ncols() as f64).sqrt();
            let weights = scores.add_scalar(-scores.max()).map(f64::exp);
            &weights * values / weights.sum()
        };
        DMatrix::from_rows(&(0..earlier.len()).map(row).collect::<Vec<RowDVector<f64>>>())
    };
    (0..q.len()).map(part).collect()
}

/// A batch of two runs: for each row, the rows of its run before it, and their places.
fn batch(rows: usize, break_at: usize) -> (Vec<usize>, Places) {
    let earlier: Vec<usize> = (0..break_at).chain(0..rows - break_at).collect();
    let places = Places::new(&GPU, rows, 1).unwrap();
    let place = |(position, &earlier): (u64, &usize)| Place { stream: 0, position, earlier: earlier as u64 };
    places.set((0..).zip(&earlier).map(place)).unwrap();
    (earlier, places)
}

#[test]
fn every_shape_attends_within_the_band_and_the_run() {
    on_every_adapter(|| {
        for (size @ [_, rows, _], context, scale) in [
            ([3, 75, 7], 22, 2.0),
            ([1, 1, 5], 9, 1.0),
            ([2, 301, 6], 200, 9.0),
            ([1, 9, 8], 1, 1.0),
            ([2, 70, 80], 33, 1.0),
        ] {
            let [q, k, v] = [1, 2, 3].map(|seed| random(seed, size, scale));
            let (earlier, places) = batch(rows, rows / 7);
            let attention =
                Attention { places: &places, queries: &upload(&q), keys: &upload(&k), values: &upload(&v), context };
            for shape in AttentionShape::ALL {
                let output = Guarded::new(size);
                run(|recording| attention.forward(recording, &output.inner, Some(shape)));
                assert_close(&format!("{shape:?}"), &output.download(), &attend(&q, &k, &v, &earlier, context));
            }
        }
    });
}

#[test]
fn every_tile_gives_the_gradients() {
    on_every_adapter(|| {
        for (size @ [_, rows, _], context) in [([2, 141, 7], 70), ([1, 37, 5], 200), ([3, 70, 6], 5), ([1, 13, 8], 2)] {
            let [q, k, v, upstream] = [1, 2, 3, 4].map(|seed| random(seed, size, 1.5));
            let (earlier, places) = batch(rows, rows / 5);
            let attention =
                Attention { places: &places, queries: &upload(&q), keys: &upload(&k), values: &upload(&v), context };
            let loss = |q: &Parts, k: &Parts, v: &Parts| inner(&attend(q, k, v, &earlier, context), &upstream);
            let gradients = Tile::ALL.map(|tile| {
                let [output, dq, dk, dv] = [(); 4].map(|()| zeros(size));
                run(|recording| {
                    let summary = attention.forward(recording, &output, None)?;
                    attention.backward(recording, [&output, &summary, &upload(&upstream)], [&dq, &dk, &dv], Some(tile))
                });
                [dq, dk, dv]
            });
            let [dq, dk, dv] = &gradients[0];
            assert_gradient("queries", dq, &q, |q| loss(q, &k, &v));
            assert_gradient("keys", dk, &k, |k| loss(&q, k, &v));
            assert_gradient("values", dv, &v, |v| loss(&q, &k, v));
            for (tile, of_tile) in Tile::ALL.iter().zip(&gradients) {
                for (found, of_first_tile) in of_tile.iter().zip(&gradients[0]) {
                    assert_close(&format!("{tile:?}"), &download(found), &download(of_first_tile));
                }
            }
        }
    });
}

#[test]
fn a_ring_fed_in_chunks_gives_the_batchs_result() {
    on_every_adapter(|| {
        let size @ [parts, rows, columns] = [2, 90, 7];
        let context = 11;
        let chunk = 5;
        let [q, k, v] = [1, 2, 3].map(|seed| random(seed, size, 2.0));
        let [queries, keys, values, output] = [upload(&q), upload(&k), upload(&v), zeros(size)];
        let [key_ring, value_ring] =
            [(); 2].map(|()| Ring::new(&GPU, Room { streams: 1, chunk }, parts, columns, context).unwrap());
        let places = Places::new(&GPU, chunk, 1).unwrap();
        for first in (0..rows).step_by(chunk) {
            places.follow(first as u64).unwrap();
            run(|recording| {
                key_ring.push(recording, &places, &keys.row_range(first, chunk)?)?;
                value_ring.push(recording, &places, &values.row_range(first, chunk)?)?;
                let queries = &queries.row_range(first, chunk)?;
                let attention =
                    Attention { places: &places, queries, keys: key_ring.slots(), values: value_ring.slots(), context };
                attention.forward(recording, &output.row_range(first, chunk)?, None)
            });
        }
        assert_close("ring", &download(&output), &attend(&q, &k, &v, &(0..rows).collect::<Vec<_>>(), context));
    });
}

#[test]
fn the_widest_query_over_the_longest_context_is_whole() {
    on_every_adapter(|| {
        let [q, k, v] =
            [(1, 1), (2, MAX_WINDOW), (3, MAX_WINDOW)].map(|(seed, rows)| random(seed, [1, rows, 256], 1.0));
        let places = Places::new(&GPU, 1, 1).unwrap();
        let output = zeros([1, 1, 256]);
        places.follow(MAX_WINDOW as u64 - 1).unwrap();
        let attention = Attention {
            places: &places,
            queries: &upload(&q),
            keys: &upload(&k),
            values: &upload(&v),
            context: MAX_WINDOW,
        };
        run(|recording| attention.forward(recording, &output, None));
        let weights = (&q[0] * k[0].transpose() / 16.0).map(f64::exp);
        assert_close("longest", &download(&output), &[&weights * &v[0] / weights.sum()]);
    });
}
