//! A row has one verdict: alone, in a batch or in a fleet, on either adapter, with any number of threads.

use foreshock::bench::Path;
use foreshock::gpu::Options;
use foreshock::{Config, Fit, Gpu, Method, Model, Monitor, Verdict};

use crate::support::*;

/// Settings whose sizes are seldom whole quads or wide vectors.
fn random_config(rng: &mut fastrand::Rng, method: Method) -> Config {
    let mut config = quick(&[method]);
    config.epochs = Some(2);
    config.smk_dca.width = 4 * rng.usize(1..=6);
    config.smk_dca.latent = rng.usize(1..=19);
    config.smk_dca.grid = rng.usize(1..=9);
    config.smk_dca.order = rng.usize(2..=3);
    config.smk_dca.window = rng.usize(8..=50);
    config.smk_dca.context = rng.usize(1..=70);
    config.scan.order = rng.usize(1..=5);
    config.scan.window = rng.usize(1..=100);
    config.fenet.window = rng.usize(12..=40);
    config.kpca.components = rng.usize(1..=9);
    config.kica.steps = 2;
    config
}

fn fitted(config: &Config, sensors: usize) -> Model {
    let history = table(sensors, stationary(1, 500, sensors));
    Fit::new(&checked_native(), config).transfer(&transfer()).run(&[history]).unwrap()
}

fn assert_every_path_agrees(case: &str, model: &Model) {
    for gpu in both_adapters() {
        for path in Path::ALL {
            let difference = path.difference(&gpu, model).unwrap();
            assert!(difference <= path.allowed(), "{case}, {} on {}: {difference:.1e}", path.name(), gpu.adapter());
        }
    }
}

#[test]
fn random_methods_settings_and_sizes_give_equal_scores_and_blame_on_every_path() {
    let mut rng = fastrand::Rng::with_seed(1);
    let defaults = Config::default().methods.repeat(2);
    for &method in Method::ALL.iter().chain(&defaults) {
        let sensors = if method == Method::Faenet { SENSORS } else { rng.usize(3..=21) };
        let config = random_config(&mut rng, method);
        assert_every_path_agrees(&format!("{method} on {sensors} sensors"), &fitted(&config, sensors));
    }
}

#[test]
fn a_gpu_that_reads_back_only_one_methods_blame_picks_the_one_that_the_host_would() {
    // Two modes, of which the second is the noisier. `dpca` has no say at first, and so stays out of the GPU's choice.
    let with_modes = |seed| {
        let mut values = stationary(seed, 1200, SENSORS);
        for sensor in 0..SENSORS {
            [200..400, 600..800, 1000..1200]
                .into_iter()
                .for_each(|rows| change(&mut values, sensor, rows, |x| 3.0 * x));
        }
        values
    };
    let model = fit(&[Method::SmkDca, Method::Scan, Method::Modes, Method::Pca, Method::Dpca], with_modes(1));
    assert_eq!(model.mode_shares().len(), 2);
    let mut values = with_modes(2);
    change(&mut values, 2, 500..700, |x| x + 4.0);
    let expected = score(&model, &values);
    for gpu in both_adapters() {
        let found = Monitor::new(&gpu, &model).unwrap().score(&values).unwrap();
        let first_share = |verdict: &Verdict| verdict.suspects()[0].share;
        for (found, expected) in found.iter().zip(&expected) {
            assert!((first_share(found) - first_share(expected)).abs() < 2e-3, "{found:?} is not {expected:?}");
        }
    }
}

#[test]
fn a_latent_layer_that_is_not_whole_quads_scores_live_as_in_a_batch() {
    let mut config = quick(&[Method::SmkDca]);
    config.smk_dca.latent = 5;
    assert_every_path_agrees("five latent units", &fitted(&config, SENSORS));
}

#[test]
fn a_fine_grid_scores_a_long_batch_on_every_adapter() {
    let mut config = quick(&[Method::SmkDca]);
    config.smk_dca.width = 64;
    config.smk_dca.grid = 40;
    config.smk_dca.context = 2;
    config.epochs = Some(1);
    let model = fitted(&config, SENSORS);
    let values = stationary(2, 1100, SENSORS);
    let expected = score(&model, &values);
    both_adapters()
        .iter()
        .for_each(|gpu| assert_same(&model, &Monitor::new(gpu, &model).unwrap().score(&values).unwrap(), &expected));
}

#[test]
fn the_number_of_threads_changes_no_bit_of_a_model_or_a_score() {
    let values = stationary(2, 3000, SENSORS);
    for &method in Method::ALL {
        let outcomes = [1, 2, 7].map(|threads| {
            let mut options = Options::default();
            options.adapter = "cpu".to_owned();
            options.threads = Some(threads);
            let gpu = Gpu::open(&options).unwrap();
            let history = table(SENSORS, stationary(1, 700, SENSORS));
            let model = Fit::new(&gpu, &quick(&[method])).transfer(&transfer()).run(&[history]).unwrap();
            (model.to_bytes().unwrap(), Monitor::new(&gpu, &model).unwrap().score(&values).unwrap())
        });
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{method}");
    }
}
