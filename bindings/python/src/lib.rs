//! The native module behind the Python package. Every call that works on the device releases the GIL.

mod columns;
mod devices;
mod errors;
mod frame;
mod model;
mod monitor;
mod verdicts;

use std::path::PathBuf;

use foreshock::{Draft, Error, Status};
use pyo3::prelude::*;

use errors::{GpuError, raised};

/// The settings in a plant file, as JSON.
#[pyfunction]
fn read_plant_file(path: PathBuf) -> PyResult<String> {
    let text = foreshock::plant::read_text(&path).map_err(|cause| raised(Error::in_file(&path, cause)))?;
    let config = foreshock_bindings::read_settings(&text).map_err(|cause| raised(Error::in_file(&path, cause)))?;
    Ok(serde_json::json!(config).to_string())
}

/// Writes a file. An earlier one stays whole until the new one is.
#[pyfunction]
fn write_text(path: PathBuf, text: &str) -> PyResult<()> {
    Draft::write_whole(&path, text.as_bytes()).map_err(|cause| raised(Error::in_file(&path, cause)))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<model::Model>()?;
    module.add_class::<monitor::Monitor>()?;
    module.add_function(wrap_pyfunction!(columns::role_of, module)?)?;
    module.add_function(wrap_pyfunction!(columns::clock_of, module)?)?;
    module.add_function(wrap_pyfunction!(columns::find_columns, module)?)?;
    module.add_function(wrap_pyfunction!(columns::find_most_columns, module)?)?;
    module.add_function(wrap_pyfunction!(columns::find_any_columns, module)?)?;
    module.add_function(wrap_pyfunction!(devices::adapters, module)?)?;
    module.add_function(wrap_pyfunction!(read_plant_file, module)?)?;
    module.add_function(wrap_pyfunction!(write_text, module)?)?;
    module.add("GpuError", module.py().get_type::<GpuError>())?;
    module.add("STATUSES", Status::ALL.iter().map(|status| status.name()).collect::<Vec<_>>())?;
    module.add("MIN_ROWS", foreshock::monitor::MIN_ROWS)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
