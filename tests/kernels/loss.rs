//! The sparse autoencoder's loss, and Adam.

use foreshock::gpu::Recording;
use foreshock::kernels::internal::{Adam, SquaredError, sparsity_penalty};
use nalgebra::DMatrix;

use crate::support::*;

#[test]
fn squared_error_has_its_terms_and_its_gradient() {
    on_every_adapter(|| {
        let size = [1, 23, 71];
        let estimate = random(1, size, 2.0);
        let truth = random(2, size, 2.0);
        let weights = vec![random(3, [1, 1, 71], 1.0)[0].abs()];
        let terms = |estimate: &Parts| {
            (&estimate[0] - &truth[0]).map_with_location(|_, j, error| weights[0][j] * error * error)
        };
        let error = SquaredError { estimate: &upload(&estimate), truth: &upload(&truth), weights: &upload(&weights) };
        let found = Guarded::new(size);
        let gradient = zeros(size);
        let errors = run(|recording| error.with_terms(recording, &found.inner));
        assert_close("terms", &found.download(), &[terms(&estimate)]);
        assert_close("errors", &download(&errors), &[terms(&estimate) * DMatrix::from_element(71, 1, 1.0)]);
        run(|recording| error.with_gradient(recording, &gradient));
        assert_gradient("estimate", &gradient, &estimate, |estimate| terms(estimate).sum() / 23.0);
    });
}

#[test]
fn the_sparsity_penalty_is_a_divergence() {
    on_every_adapter(|| {
        let latent = vec![random(1, [1, 531, 5], 3.0)[0].map(|x| f64::from(sigmoid(x) as f32))];
        let divergence = |mean: f64| 0.3 * (0.15 * (0.15 / mean).ln() + 0.85 * (0.85 / (1.0 - mean)).ln());
        let penalties = |latent: &Parts| DMatrix::from_fn(1, 5, |_, j| divergence(latent[0].column(j).mean()));
        let gradient = zeros([1, 531, 5]);
        let found = run(|recording| sparsity_penalty(recording, &upload(&latent), &gradient, 0.15, 0.3));
        assert_close("penalties", &download(&found), &[penalties(&latent)]);
        assert_gradient("latent", &gradient, &latent, |latent| penalties(latent).sum());
    });
}

#[test]
fn adam_follows_its_recurrence() {
    on_every_adapter(|| {
        let mut expected = DMatrix::zeros(1, 267);
        let mut mean = DMatrix::zeros(1, 267);
        let mut square = DMatrix::zeros(1, 267);
        let weights = zeros([1, 1, 267]);
        let gradients = zeros([1, 3, 267]);
        let mut recording = Recording::new(&GPU);
        let mut adam = Adam::record(&mut recording, &weights, &gradients).unwrap();
        let mut program = recording.finish(&[]).unwrap();
        for step in 1..=9 {
            let slices = random(step as u64, [1, 3, 267], 1.0);
            write(&gradients, &slices);
            adam.advance(0.01).unwrap();
            program.run().unwrap();
            let gradient = DMatrix::from_element(1, 3, 1.0) * &slices[0];
            mean = 0.9 * mean + 0.1 * &gradient;
            square = 0.999 * square + 0.001 * gradient.component_mul(&gradient);
            let update = |m: f64, v: f64| {
                0.01 * m / (1.0 - 0.9f64.powi(step)) / ((v / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8)
            };
            expected -= mean.zip_map(&square, update);
        }
        assert_close("weights", &download(&weights), &[expected]);
    });
}
