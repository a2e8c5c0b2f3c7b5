//! A checkpoint on disk, locked against other processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::gpu::Gpu;
use crate::monitor::model::Model;
use crate::monitor::scoring::monitor::Monitor;
use crate::{Draft, Error, Result};

/// The file of a monitor's checkpoints, which no other process can use while this exists.
///
/// The lock is the system's, on a file beside it whose name ends in `.lock`. It ends with the process, however that ends.
pub struct CheckpointFile {
    path: PathBuf,
    _lock: File,
}

impl CheckpointFile {
    /// Takes the checkpoint at `path`, which need not exist yet.
    ///
    /// # Errors
    /// Another process has it, or its folder cannot be written.
    pub fn lock(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        // A checkpoint is replaced at each save, so it cannot carry the lock itself.
        let mut name = path.canonicalize().unwrap_or_else(|_| path.clone()).into_os_string();
        name.push(".lock");
        let lock = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(name)
            .map_err(|cause| Error::in_file(&path, cause))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::in_file(
                path,
                "the checkpoint is locked, since it is in use by another process; stop that one, or give this one a file of its own",
            )),
            Err(TryLockError::Error(cause)) => Err(Error::in_file(path, cause)),
        }
    }

    /// The monitor that goes on from the file, or `None` if there is no file yet.
    pub fn resume(&self, gpu: &Gpu, model: &Model) -> Result<Option<Monitor>> {
        match fs::read(&self.path) {
            Ok(bytes) => {
                Monitor::resume(gpu, model, &bytes).map(Some).map_err(|cause| Error::in_file(&self.path, cause))
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::in_file(&self.path, cause)),
        }
    }

    /// Saves the monitor's state. The earlier file stays whole until the new one is.
    pub fn save(&self, monitor: &Monitor) -> Result<()> {
        Draft::write_whole(&self.path, &monitor.checkpoint()?).map_err(|cause| Error::in_file(&self.path, cause))
    }
}
