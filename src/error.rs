//! The crate's error.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::gpu::GpuError;
use crate::table::TableError;

/// What can go wrong in fitting, saving, loading or scoring.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device failed.
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// A table could not be read, or lacks a column.
    #[error(transparent)]
    Table(#[from] TableError),
    /// A data set could not be had.
    #[cfg(feature = "datasets")]
    #[error(transparent)]
    Dataset(#[from] crate::datasets::DatasetError),
    /// A setting is outside its range.
    #[error("{0}")]
    Setting(String),
    /// The data cannot be used, for the reason given.
    #[error("{0}")]
    Data(String),
    /// A computation gave no finite answer.
    #[error("{0}")]
    Numerical(String),
    /// The bytes are not a whole model, or not a whole checkpoint.
    #[error("not a Foreshock {kind}, or a damaged one ({cause})")]
    Damaged {
        /// `model` or `checkpoint`.
        kind: &'static str,
        /// What was wrong with it.
        cause: String,
    },
    /// A model or a checkpoint was written by a later release.
    #[error(
        "the {kind} has the newer format version {found}, and this release reads up to {supported}; upgrade Foreshock"
    )]
    Newer {
        /// `model` or `checkpoint`.
        kind: &'static str,
        /// The file's format version.
        found: u64,
        /// The latest that this release reads.
        supported: u64,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What was wrong with it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// An error in the file at `path`.
    pub fn in_file(path: impl Into<PathBuf>, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::File { path: path.into(), cause: cause.into() }
    }
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Refuses a setting outside `range`.
pub(crate) fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::Setting(format!("`{name}` is {value}; it must be from {} to {}", range.start(), range.end())))
}
