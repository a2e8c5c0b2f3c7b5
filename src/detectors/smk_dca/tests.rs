//! The features and the network against the PyTorch reference, whose results `tests/reference` holds.

use nalgebra::DMatrix;
use serde_json::Value;

use super::features::DERIVED;
use super::folded::Folded;
use super::training::TrainingStep;
use super::*;
use crate::detectors::quadratic::pca_factors;
use crate::gpu::{Gpu, Recording, adapters};
use crate::kernels::SquaredError;
use crate::stats::pca::Pca;

fn reference() -> Value {
    serde_json::from_str(include_str!("../../../tests/reference/smk_dca.json")).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// `noise` of `export_smk_dca.py`, times `scale`.
fn noise(name: &str, len: usize, scale: f32) -> Vec<f32> {
    let salt: u64 = (1..).zip(name.bytes()).map(|(position, byte)| position * u64::from(byte)).sum();
    let hash = |index: u64| {
        let x = (index + 1 + salt * 1_000_003).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (x ^ (x >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 40
    };
    (0..len as u64).map(|index| scale * (hash(index) as f32 / 8_388_608.0 - 1.0)).collect()
}

#[track_caller]
fn assert_close(what: &str, found: impl IntoIterator<Item = f32>, expected: &[f64], typical: f64) {
    let found: Vec<_> = found.into_iter().map(f64::from).collect();
    assert_eq!(found.len(), expected.len(), "{what}");
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= 1e-4 * expected.abs().max(typical), "{what}: {found}, not {expected}");
    }
}

#[test]
fn errors_loss_and_gradients_are_the_references() {
    let reference = reference();
    let network = Network { settings: SmkDca::default(), sensors: 33 };
    assert_eq!(reference["parameters"], network.settings.parameter_count(33));
    let mut start = network.layout().random(&mut fastrand::Rng::with_seed(0));
    start.singles.iter_mut().for_each(|(name, array)| array.values = noise(name, array.values.len(), 0.25));
    let driver = adapters().unwrap().into_iter().find(|adapter| !adapter.is_native());
    for name in std::iter::once("cpu".to_owned()).chain(driver.map(|adapter| adapter.name)) {
        let gpu = Gpu::with_adapter(&name).unwrap();
        let mut step = TrainingStep::record(&gpu, &network, &start, 301).unwrap();
        step.features.write(&noise("features", 301 * 41, 2.0)).unwrap();
        step.places.follow(0).unwrap();
        // The second step shows that the first leaves nothing behind in the gradients.
        step.trainer.step(0.0).unwrap();
        let loss = step.trainer.step(0.0).unwrap();
        assert_close("loss", [loss as f32], &[reference["loss"].as_f64().unwrap()], 0.0);
        assert_close("errors", step.trainer.errors(), &numbers(&reference["errors"]), 0.0);
        for (name, array) in step.trainer.gradients(&step.weights).unwrap().singles {
            let expected = &reference["gradients"][&name];
            let values = array.values;
            // The keys' bias cannot move a softmax, so its gradient is rounding alone.
            let typical = expected["rms"].as_f64().unwrap().max(1e-4);
            assert_close(
                &name,
                (0..24).map(|i| values[i * 7919 % values.len()]),
                &numbers(&expected["samples"]),
                typical,
            );
            let rms = (values.iter().map(|value| value * value).sum::<f32>() / values.len() as f32).sqrt();
            assert_close(&name, [rms], &[expected["rms"].as_f64().unwrap()], typical);
        }
    }
}

#[test]
fn folding_changes_no_error_in_any_architecture() {
    let gpu = Gpu::new().unwrap();
    let base = SmkDca { width: 8, latent: 5, context: 9, ..SmkDca::default() };
    let architectures = [
        base.clone(),
        SmkDca { fusion: Fusion::OneBranch, film: false, ..base.clone() },
        SmkDca { fusion: Fusion::Concatenated, backbone: Backbone::Mlp, multi_target: false, ..base },
    ];
    for network in architectures.map(|settings| Network { settings, sensors: 5 }) {
        let mut weights = network.layout().random(&mut fastrand::Rng::with_seed(0));
        weights.singles.iter_mut().for_each(|(name, array)| array.values = noise(name, array.values.len(), 0.6));
        let mut step = TrainingStep::record(&gpu, &network, &weights, 30).unwrap();
        step.features.write(&noise("features", 30 * 13, 2.0)).unwrap();
        step.places.follow(0).unwrap();
        step.trainer.step(0.0).unwrap();

        let mut recording = Recording::new(&gpu);
        let target = network.target();
        let folded = Folded::load(&mut Rings::new(&gpu, 5, 1), &network, &weights).unwrap();
        let estimate = &folded.record(&mut recording, &step.features, &step.places).unwrap();
        let truth = &step.features.column_range(target.start, target.len()).unwrap();
        let error = SquaredError { estimate, truth, weights: &network.error_weights(&gpu).unwrap() };
        let errors = error.with_terms(&mut recording, &estimate.zeros_like(&gpu).unwrap()).unwrap();
        recording.run().unwrap();
        let expected: Vec<_> = step.trainer.errors().into_iter().map(f64::from).collect();
        assert_close("errors", errors.read().unwrap(), &expected, 0.0);
    }
}

#[test]
fn features_are_the_references_given_its_unmixing() {
    let reference = reference();
    let matrix = |name, rows| DMatrix::from_row_slice(rows, 7, &noise(name, rows * 7, 1.0)).cast::<f64>();
    let mut data = matrix("sources", 260) * matrix("mixing", 7);
    for mut column in data.column_iter_mut() {
        column.add_scalar_mut(-column.mean());
        column /= column.norm() / 259f64.sqrt();
    }
    let runs = Runs {
        sensors: 7,
        traits: crate::detectors::Traits::new(vec![0.0; 7], 260, 0),
        runs: vec![data.transpose().cast::<f32>().as_slice().to_vec()],
    };
    let moments = runs.lagged_moments(0);
    let unmixing = DMatrix::from_vec(7, 7, numbers(&reference["unmixing"]));
    let of_pca = pca_factors(&Pca::of(&moments.covariance), 0.9);
    let factors = [of_pca.leading, of_pca.residual, unmixing.columns(0, 3).into(), unmixing.columns(3, 4).into()];
    let rows = Features::standardise(&Gpu::new().unwrap(), &SmkDca::default(), &runs, &moments.mean, &factors)
        .unwrap()
        .of_runs;
    // The reference divides by n where the sample deviation divides by n - 1.
    let correction = |column: usize| [260.0f32 / 259.0, 61.0 / 60.0][column / 4].sqrt();
    let derived = rows[0].chunks(15).flat_map(|row| (0..DERIVED).map(move |column| row[column] * correction(column)));
    assert_close("features", derived, &numbers(&reference["features"]), 1.0);
}
