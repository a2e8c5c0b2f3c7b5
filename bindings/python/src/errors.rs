//! The engine's errors as Python's exceptions.

use foreshock::Error;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::devices::forget_devices;

pyo3::create_exception!(foreshock, GpuError, PyRuntimeError, "The device failed, or there is none.");

/// `GpuError` for a device, an `OSError` for a file that cannot be opened, and `ValueError` for all else.
pub fn raised(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Gpu(error) => {
            forget_devices();
            GpuError::new_err(error.to_string())
        }
        Error::File { path, cause } => match cause.downcast::<std::io::Error>() {
            Ok(cause) => std::io::Error::new(cause.kind(), Error::in_file(path, cause).to_string()).into(),
            Err(cause) => PyValueError::new_err(Error::in_file(path, cause).to_string()),
        },
        error => PyValueError::new_err(in_python_terms(&error.to_string())),
    }
}

/// A message whose advice names Python's arguments, and not the options of the command line.
pub fn in_python_terms(message: &str) -> String {
    message.replace("`--stream`", "`streams=`").replace("--asset", "asset=")
}
