//! The state folder, and the monitor's checkpoints in it.
//!
//! Each snapshot has a file of its own, and counts only once the database names it. So whenever the process dies, the
//! database, its journal and the snapshot that it names agree.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use foreshock::{Draft, Error};

use super::store::Store;
use crate::Result;

/// A state folder, which no other process can use while this exists.
pub struct StateFolder {
    path: PathBuf,
    _lock: File,
}

impl StateFolder {
    /// Takes the folder at `path`. A new one is for its owner alone, since it holds the plant's readings.
    pub fn lock(path: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let mut open = || {
            builder.recursive(true).create(path.join("snapshots"))?;
            File::options().create(true).write(true).truncate(false).open(path.join("lock"))
        };
        let lock = open().map_err(|cause| Error::in_file(path, cause))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                let problem = "another process is serving from this folder; stop that one, or choose another --state";
                Err(Error::in_file(path, problem).into())
            }
            Err(TryLockError::Error(cause)) => Err(Error::in_file(path, cause).into()),
        }
    }

    /// Opens its database.
    pub fn open_store(&self) -> Result<Store> {
        let path = self.path.join("foreshock.sqlite");
        Ok(Store::open(&path).map_err(|cause| Error::in_file(path, cause))?)
    }

    /// The file of the snapshot with this number.
    pub fn snapshot(&self, number: i64) -> SnapshotFile {
        SnapshotFile { folder: self.path.join("snapshots"), name: format!("{number}.checkpoint") }
    }
}

/// Where a snapshot is, or is to be.
pub struct SnapshotFile {
    folder: PathBuf,
    name: String,
}

impl SnapshotFile {
    /// Where it is.
    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }

    /// Writes it whole, and waits until it is on the disk.
    pub fn write(&self, checkpoint: &[u8]) -> io::Result<()> {
        Draft::write_whole(self.path(), checkpoint)?;
        // Its name must outlast a power cut too.
        #[cfg(unix)]
        File::open(&self.folder)?.sync_all()?;
        Ok(())
    }

    /// Removes the other snapshots, and any that was cut short. One that stays is removed the next time.
    pub fn remove_others(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_snapshot = name.strip_suffix(".checkpoint").is_some_and(|number| number.parse::<i64>().is_ok());
            if name != self.name && (is_snapshot || name.starts_with(".tmp")) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}
