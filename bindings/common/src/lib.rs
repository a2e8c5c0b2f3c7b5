//! What the libraries for C and Python share, so that both treat rows, times and settings as the command line does.

mod session;
mod times;

use foreshock::gpu::Options;
use foreshock::{Config, Error, Gpu, Result};

pub use session::{Pushed, Session, StreamEvent};
pub use times::{time_of_text, times_of_seconds};

/// The most sensors that a verdict or an event names.
pub const SUSPECTS: usize = 3;

/// Opens the `adapter` with this number or part of a name. What is not given comes from the environment.
pub fn open_gpu(adapter: Option<&str>, threads: Option<usize>) -> Result<Gpu> {
    let mut options = Options::from_environment();
    if let Some(adapter) = adapter {
        options.adapter = adapter.to_owned();
    }
    options.threads = threads.or(options.threads);
    let gpu = Gpu::open(&options)?;
    foreshock::kernels::use_measured_tiles(&gpu)?;
    Ok(gpu)
}

/// Reads the text of a plant file, or a JSON object with its keys.
pub fn read_settings(text: &str) -> Result<Config> {
    if text.trim_start().starts_with('{') {
        return Config::from_json(text);
    }
    let toml = toml::Deserializer::parse(text).map_err(|cause| Error::Setting(cause.to_string()))?;
    Config::read(toml)
}

/// The indices of the first `suspects`, with -1 where there are fewer.
pub fn suspect_indices(suspects: &[foreshock::monitor::Suspect]) -> [i32; SUSPECTS] {
    std::array::from_fn(|rank| suspects.get(rank).map_or(-1, |suspect| suspect.sensor as i32))
}
