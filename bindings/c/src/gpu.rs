//! Devices.

use std::ffi::c_char;

use foreshock::Gpu;
use foreshock_bindings::open_gpu;

use crate::boundary::{free, new_handle, optional_text};

/// A device. Threads may share one.
pub struct ForeshockGpu {
    pub(crate) gpu: Gpu,
}

/// Opens the adapter with this number or part of a name, or with NULL the best one. "cpu" is the native adapter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_gpu_open(adapter: *const c_char) -> Option<Box<ForeshockGpu>> {
    unsafe { foreshock_gpu_open_with_threads(adapter, 0) }
}

/// The same with this many threads, which change no result. With 0 there are FORESHOCK_THREADS, or one for each core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_gpu_open_with_threads(
    adapter: *const c_char,
    threads: usize,
) -> Option<Box<ForeshockGpu>> {
    new_handle(|| {
        let adapter = unsafe { optional_text(adapter) }?;
        let threads = (threads > 0).then_some(threads);
        Ok(ForeshockGpu { gpu: open_gpu(adapter, threads)? })
    })
}

/// Frees a device. Monitors on it keep working.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_gpu_free(gpu: Option<Box<ForeshockGpu>>) {
    free(gpu);
}
