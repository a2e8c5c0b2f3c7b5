//! Matrix products, their epilogues, and views.

use foreshock::gpu::Recording;
use foreshock::kernels::internal::{add, column_sums, copy};
use foreshock::kernels::{Activation, Matmul, Matrix, Slices, Tile};
use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::support::*;

type Function = fn(f64) -> f64;

fn transposed(parts: &Parts) -> Parts {
    parts.iter().map(DMatrix::transpose).collect()
}

fn product(a: &Parts, b: &Parts) -> Parts {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The operand of a product that is stored transposed.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Transposed {
    Neither,
    A,
    B,
}

fn assert_every_tile_multiplies(a: &Parts, b: &Parts, stored: Transposed) {
    let left = if stored == Transposed::A { upload(&transposed(a)) } else { upload(a) };
    let right = if stored == Transposed::B { upload(&transposed(b)) } else { upload(b) };
    for tile in Tile::ALL {
        let c = Guarded::new([a.len(), a[0].nrows(), b[0].ncols()]);
        let plain = Matmul::new(&left, &right).tile(tile);
        let matmul = match stored {
            Transposed::Neither => plain,
            Transposed::A => plain.transpose_a(),
            Transposed::B => plain.transpose_b(),
        };
        run(|recording| matmul.record(recording, &c.inner));
        assert_close(&format!("{tile:?}"), &c.download(), &product(a, b));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_tile_multiplies_any_sizes(
        parts in 1usize..4, rows in 1usize..150, depth in 1usize..90, columns in 1usize..90,
        stored in prop::sample::select(vec![Transposed::Neither, Transposed::A, Transposed::B]),
    ) {
        let a = random(1, [parts, rows, depth], 1.0);
        let b = random(2, [parts, depth, columns], 1.0);
        on_every_adapter(|| assert_every_tile_multiplies(&a, &b, stored));
    }
}

#[test]
fn epilogues_match_their_formulas() {
    on_every_adapter(|| {
        let a = random(1, [2, 37, 13], 1.0);
        let b = random(2, [2, 13, 19], 1.0);
        let bias = random(3, [2, 1, 19], 1.0);
        let cases: [(Activation, f64, Function); 6] = [
            (Activation::Sigmoid, 1.0, sigmoid),
            (Activation::Sigmoid, 1e6, sigmoid),
            (Activation::Relu, 1.0, |x| x.max(0.0)),
            (Activation::Square, 1.0, |x| x * x),
            (Activation::Root, 1.0, |x| x.max(0.0).sqrt()),
            (Activation::Clamp, 16384.0, |x| x.clamp(-1e4, 1e4)),
        ];
        for (activation, scale, function) in cases {
            let a: Parts = a.iter().map(|part| part * scale).collect();
            let c = Guarded::new([2, 37, 19]);
            let [left, right, row] = [&a, &b, &bias].map(|parts| upload(parts));
            run(|recording| {
                Matmul::new(&left, &right)
                    .bias(&row)
                    .activation(activation)
                    .accumulate()
                    .tile(Tile::SMALL)
                    .record(recording, &c.inner)
            });
            let finish = |(sums, bias): (DMatrix<f64>, &DMatrix<f64>)| {
                sums.map_with_location(|_, j, x| SENTINEL + function(x + bias[j]))
            };
            assert_close(
                &format!("{activation:?}"),
                &c.download(),
                &product(&a, &b).into_iter().zip(&bias).map(finish).collect::<Parts>(),
            );
        }
    });
}

#[test]
fn activations_have_their_gradients() {
    on_every_adapter(|| {
        let x = random(1, [2, 9, 7], 2.0);
        let upstream = random(2, [2, 9, 7], 1.0);
        let cases: [(Activation, Function); 2] = [(Activation::Sigmoid, sigmoid), (Activation::Relu, |x| x.max(0.0))];
        for (activation, function) in cases {
            let apply = |x: &Parts| x.iter().map(|part| part.map(function)).collect::<Parts>();
            let gradient = upload(&upstream);
            run(|recording| activation.backward(recording, &upload(&apply(&x)), &gradient));
            assert_gradient("activation", &gradient, &x, |x| inner(&apply(x), &upstream));
        }
    });
}

#[test]
fn slices_add_up_to_the_whole() {
    on_every_adapter(|| {
        let a = random(1, [2, 203, 9], 1.0);
        let b = random(2, [2, 203, 9], 1.0);
        let left = upload(&a);
        let right = upload(&b);
        for tile in Tile::ALL {
            let (slices, c) = Slices::of(&GPU, 5, &zeros([2, 9, 9])).unwrap();
            run(|recording| Matmul::new(&left, &right).transpose_a().sliced(slices).tile(tile).record(recording, &c));
            assert_close("product", &sum_of_slices(&c, 5), &product(&transposed(&a), &b));
        }
        let (slices, sums) = Slices::of(&GPU, 5, &zeros([2, 1, 9])).unwrap();
        run(|recording| column_sums(recording, &left, Some(&right), &sums, slices));
        let expected = a.iter().zip(&b).map(|(a, b)| DMatrix::from_element(1, 203, 1.0) * a.component_mul(b));
        assert_close("column sums", &sum_of_slices(&sums, 5), &expected.collect::<Parts>());
    });
}

#[test]
fn sums_longer_than_lavapipes_loop_cap_are_whole_or_refused() {
    on_every_adapter(|| {
        for (tile, depth) in Tile::ALL.into_iter().zip([131_072, 32_768, 32_768]) {
            let ones = |depth| upload(&[DMatrix::from_element(depth, 1, 1.0)]);
            let longest = ones(depth);
            let longer = ones(depth + 1);
            let c = zeros([1, 1, 1]);
            run(|recording| Matmul::new(&longest, &longest).transpose_a().tile(tile).record(recording, &c));
            assert_eq!(c.read().unwrap(), [depth as f32], "{tile:?}");
            assert!(
                Matmul::new(&longer, &longer).transpose_a().tile(tile).record(&mut Recording::new(&GPU), &c).is_err()
            );
        }
        let ones = upload(&[DMatrix::from_element(200_000, 1, 1.0)]);
        let sum = zeros([1, 1, 1]);
        run(|recording| column_sums(recording, &ones, None, &sum, Slices::WHOLE));
        assert_eq!(sum.read().unwrap(), [200_000.0]);
    });
}

#[test]
fn views_turn_parts_and_grids_fold_past_the_workgroup_limit() {
    on_every_adapter(|| {
        let source = random(1, [3, 5, 6], 1.0);
        let destination = Guarded::new([3, 5, 6]);
        run(|recording| {
            copy(recording, &upload(&source).turned(1), &destination.inner)?;
            add(recording, 2.0, &upload(&source).repeated(3), &destination.inner)
        });
        assert_close("turned", &destination.download(), &[1, 2, 0].map(|part| &source[part] + 2.0 * &source[0]));

        let tall = random(2, [1, 64 * 65_536 + 1, 1], 1.0);
        let copied = zeros([1, tall[0].nrows(), 1]);
        run(|recording| copy(recording, &upload(&tall), &copied));
        assert!(download(&copied) == tall);
    });
}

#[test]
fn a_sum_may_have_more_slices_than_it_fills() {
    on_every_adapter(|| {
        let a = random(1, [1, 9, 4], 1.0);
        let b = random(2, [1, 9, 4], 1.0);
        let like = Matrix::zeros(&GPU, 4, 4).unwrap();
        let (slices, first) = Slices::of(&GPU, 8, &like).unwrap();
        let left = upload(&a);
        let right = upload(&b);
        run(|recording| Matmul::new(&left, &right).transpose_a().sliced(slices).record(recording, &first));
        let terms = first.buffer().read().unwrap();
        let corner: f32 = terms.iter().step_by(slices.step).sum();
        assert!((f64::from(corner) - (a[0].transpose() * &b[0])[(0, 0)]).abs() < 1e-5);
    });
}
