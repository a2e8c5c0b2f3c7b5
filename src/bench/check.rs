//! Testing an adapter against the native one: every shape of every kernel, and every method.

use std::time::Instant;

use serde::Serialize;

use super::inputs::Bench;
use super::measure::{ALLOWED_DIFFERENCE, difference, reference, worst};
use super::methods::{readings, transfer};
use super::paths::Path;
use super::shapes::{Case, cases};
use crate::gpu::every_shader;
use crate::{Config, Error, Fit, Gpu, Method, Model, Result};

/// The training data of each method.
const SENSORS: usize = 7;
const TRAINING_ROWS: usize = 300;

/// The result of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// What was checked.
    pub name: String,
    /// Whether it ran, and agreed with the `cpu` adapter.
    pub passed: bool,
    /// How far it lay from that, if it ran.
    pub difference: Option<f64>,
    /// How far it may lie.
    pub allowed: f64,
    /// Why it did not run, if it did not.
    pub error: Option<String>,
    /// Its time, with the compiling of kernels.
    pub seconds: f64,
}

impl CheckResult {
    fn of(name: String, allowed: f64, run: impl FnOnce() -> Result<f64>) -> Self {
        let started = Instant::now();
        let result = run();
        let difference = result.as_ref().ok().copied();
        let passed = difference.is_some_and(|difference| difference <= allowed);
        let error = result.err().map(|error| error.to_string());
        Self { name, passed, difference, allowed, error, seconds: started.elapsed().as_secs_f64() }
    }
}

/// Runs every check on `gpu`, and tells `progress` what is next and the share that is done. One that fails does not stop
/// the others.
pub fn check(gpu: &Gpu, mut progress: impl FnMut(&str, f64)) -> Result<Vec<CheckResult>> {
    let reference = reference()?;
    let cases = cases();
    let total = (cases.len() + Path::ALL.len() * Method::ALL.len()) as f64;
    let mut checks = Vec::new();
    for case in cases {
        progress("kernels", checks.len() as f64 / total);
        let compare = || {
            let found = results(gpu, &case)?;
            let expected = results(&reference, &case)?;
            Ok(worst(found.iter().zip(&expected).map(|(found, expected)| difference(found, expected))))
        };
        checks.push(CheckResult::of(case.name.clone(), ALLOWED_DIFFERENCE, compare));
    }
    for &method in Method::ALL {
        progress(method.name(), checks.len() as f64 / total);
        // The first path fits it, so that a fit that fails is a check that fails.
        let mut model = None;
        for path in Path::ALL {
            checks.push(CheckResult::of(format!("{method}, {}", path.name()), path.allowed(), || {
                let fitted = model.take().map_or_else(|| fit(gpu, method), Ok)?;
                path.difference(gpu, model.insert(fitted))
            }));
        }
    }
    if !gpu.is_native() {
        checks
            .push(CheckResult::of("every shape of every kernel has run".to_owned(), 0.0, || require_every_shape(gpu)));
    }
    Ok(checks)
}

fn results(gpu: &Gpu, case: &Case) -> Result<Vec<Vec<f32>>> {
    let mut bench = Bench::new(gpu);
    let outputs = (case.record)(&mut bench)?;
    bench.recording.run()?;
    outputs.iter().map(|output| Ok(output.read()?)).collect()
}

/// A small model, fitted on `gpu`.
fn fit(gpu: &Gpu, method: Method) -> Result<Model> {
    let mut config = Config::with_methods(&[method]);
    config.epochs = Some(1);
    config.smk_dca.width = 20;
    config.smk_dca.latent = 6;
    config.fenet.window = 20;
    config.kica.steps = 2;
    // With a component for every sensor, Q would be a remainder so small that rounding shows in it on any adapter.
    config.kica.components = 3;
    config.kpca.components = 3;
    let history = readings(1, TRAINING_ROWS, SENSORS)?;
    Fit::new(gpu, &config).transfer(&transfer(&history)?).run(std::slice::from_ref(&history))
}

/// Fails if a shader has a shape that no check has compiled, and so none has tested.
fn require_every_shape(gpu: &Gpu) -> Result<f64> {
    let compiled = gpu.compiled_shaders();
    let mut left = every_shader();
    left.retain(|shader| !compiled.iter().any(|other| (other.name, other.shape) == (shader.name, shader.shape)));
    let names: Vec<_> = left.iter().map(|shader| format!("{} {}", shader.name, shader.shape)).collect();
    if names.is_empty() { Ok(0.0) } else { Err(Error::Numerical(format!("these have not: {}", names.join(", ")))) }
}
