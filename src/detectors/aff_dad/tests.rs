//! The stages that the library does not show by themselves.

use nalgebra::{DMatrix, DVector};

use super::*;
use crate::gpu::Gpu;
use crate::stats::random::normal;

#[test]
fn k_svd_recovers_a_planted_dictionary() {
    // The experiment of Aharon, Elad and Bruckstein: 50 atoms in 20 dimensions, three to a signal, noise at 20 dB.
    let gpu = Gpu::new().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut planted = DMatrix::from_fn(20, 50, |_, _| normal(&mut rng));
    planted.column_iter_mut().for_each(|mut atom| atom /= atom.norm());
    let mut signal = |_| {
        let noise = DVector::from_fn(20, |_, _| 0.1 * (3.0f64 / 20.0).sqrt() * normal(&mut rng));
        rng.choose_multiple(0..50, 3).into_iter().fold(noise, |sum, atom| sum + normal(&mut rng) * planted.column(atom))
    };
    let signals = DMatrix::from_columns(&(0..1500).map(&mut signal).collect::<Vec<_>>());
    let [start, learnt] = [0, 80].map(|rounds| {
        let atoms = dictionary::KSvd { atoms: 50, sparsity: 3, rounds }.learn(&gpu, &signals, &mut rng).unwrap();
        planted.tr_mul(&atoms).row_iter().filter(|likeness| likeness.amax() > 0.99).count()
    });
    println!("recovered {learnt} of 50 atoms");
    assert!(start < 10 && learnt >= 45, "{start} atoms at the start, and {learnt} at the end");
}

fn aligned(alignment: Alignment, samples: usize) -> DMatrix<f64> {
    // Sensor 3 is twice sensor 0, and sensors 7 to 9 are in no region.
    let mut covariance = DMatrix::identity(10, 10);
    covariance[(0, 3)] = 2.0;
    covariance[(3, 0)] = 2.0;
    covariance[(3, 3)] = 4.1;
    let settings = AffDad { alignment, samples, ..AffDad::default() };
    let regions = vec![vec![0, 1, 2, 3], vec![6, 5, 4]];
    settings.align(regions, &covariance, &mut fastrand::Rng::with_seed(1)).unwrap()
}

#[test]
fn each_fill_completes_the_short_regions() {
    let row = DVector::from_fn(10, |sensor, _| sensor as f64);
    let fills =
        [(Alignment::Mean, [5.0, 8.0]), (Alignment::Nearest, [4.0, 9.0]), (Alignment::Regression, [12.0, 14.0])];
    for (alignment, [second, third]) in fills {
        let expected = DVector::from_vec(vec![0.0, 1.0, 2.0, 3.0, 6.0, 5.0, 4.0, second, 7.0, 8.0, 9.0, third]);
        assert!((aligned(alignment, 1).tr_mul(&row) - expected).amax() < 1e-6, "{alignment:?}");
    }
}

#[test]
fn sampling_covers_every_device_in_a_smaller_grid() {
    for samples in [1, 500] {
        let map = aligned(Alignment::Sampling, samples);
        assert_eq!(map.shape(), (10, 4));
        assert!(map.row_iter().all(|device| device.amax() > 0.0));
    }
}
