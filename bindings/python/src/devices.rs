//! The open devices, which share their compiled kernels among all models.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use foreshock::{Gpu, Result};
use pyo3::prelude::*;

use crate::errors::raised;

/// By the words that chose them.
static DEVICES: LazyLock<Mutex<HashMap<Option<String>, Gpu>>> = LazyLock::new(Mutex::default);

/// The device of an `adapter`, which is opened when it is first asked for.
pub fn device(adapter: Option<String>) -> Result<Gpu> {
    let mut devices = DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(gpu) = devices.get(&adapter) {
        return Ok(gpu.clone());
    }
    let gpu = foreshock_bindings::open_gpu(adapter.as_deref(), None)?;
    devices.insert(adapter, gpu.clone());
    Ok(gpu)
}

/// Has the next model or monitor open a new device, since one has failed.
pub fn forget_devices() {
    DEVICES.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

/// The adapters that `Detector(adapter=...)` can choose from, the best first.
#[pyfunction]
pub fn adapters() -> PyResult<Vec<String>> {
    Ok(foreshock::gpu::adapters().map_err(raised)?.iter().map(ToString::to_string).collect())
}
