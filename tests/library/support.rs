use std::sync::LazyLock;

use foreshock::{Config, Fit, Gpu, Method, Model, Monitor, Table, Transfer, Verdict};

#[path = "../common/adapters.rs"]
mod adapters;
pub use adapters::*;

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

/// The sensors of [`MODELS`].
pub const SENSORS: usize = 6;

/// A model of each method, and one of the default monitor, fitted on 1,000 rows of [`stationary`].
pub static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let choices = Method::ALL.iter().map(|&method| vec![method]).chain([Config::default().methods]);
    choices.map(|methods| fit(&methods, stationary(1, 1000, SENSORS))).collect()
});

pub fn stationary(seed: u64, rows: usize, sensors: usize) -> Vec<f64> {
    foreshock::bench::readings(seed, rows, sensors).unwrap().values().to_vec()
}

pub fn table(sensors: usize, values: Vec<f64>) -> Table {
    Table::new((0..sensors).map(|sensor| format!("s{sensor}")).collect(), values).unwrap()
}

/// The default settings, with a network that is small enough to train in a test.
pub fn quick(methods: &[Method]) -> Config {
    let mut config = Config::with_methods(methods);
    config.epochs = Some(5);
    config.smk_dca.width = 16;
    config.smk_dca.latent = 8;
    config.smk_dca.window = 40;
    config.smk_dca.context = 40;
    config.kica.steps = 3;
    config
}

/// What `faenet` learns from: a source whose fault is a step in sensor 1.
pub fn transfer() -> Transfer {
    let mut runs = [11, 12, 13].map(|seed| stationary(seed, 500, SENSORS));
    change(&mut runs[1], 1, 0..500, |x| x + 4.0);
    let [normal, faulty, target] = runs.map(|values| vec![table(SENSORS, values)]);
    Transfer { normal, faulty, target }
}

pub fn fit(methods: &[Method], values: Vec<f64>) -> Model {
    Fit::new(&GPU, &quick(methods)).transfer(&transfer()).run(&[table(SENSORS, values)]).unwrap()
}

pub fn default_model() -> &'static Model {
    MODELS.last().unwrap()
}

pub fn score(model: &Model, values: &[f64]) -> Vec<Verdict> {
    Monitor::new(&GPU, model).unwrap().score(values).unwrap()
}

pub fn alarm_rate(verdicts: &[Verdict]) -> f64 {
    verdicts.iter().filter(|verdict| verdict.alarm).count() as f64 / verdicts.len() as f64
}

/// Changes one of the [`SENSORS`] in some rows, counted from 0.
pub fn change(values: &mut [f64], sensor: usize, rows: std::ops::Range<usize>, by: impl Fn(f64) -> f64) {
    rows.for_each(|row| values[row * SENSORS + sensor] = by(values[row * SENSORS + sensor]));
}

pub fn assert_same(model: &Model, found: &[Verdict], expected: &[Verdict]) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        let same = (a.score - b.score).abs() <= 1e-4 * b.score.max(0.01)
            && (a.row, a.status, a.event) == (b.row, b.status, b.event);
        assert!(same, "{:?}: {a:?} is not {b:?}", model.config().methods);
    }
}
