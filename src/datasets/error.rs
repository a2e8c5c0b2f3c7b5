//! What can go wrong on the way to a data set.

use std::io;
use std::path::PathBuf;

/// Why a data set could not be found or fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DatasetError {
    /// No data set has this name.
    #[error("there is no data set named {name:?}; choose one of {}", known.join(", "))]
    Unknown {
        /// The name asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// A manifest does not parse, or breaks a rule. Holds the reason.
    #[error("a data set's manifest is invalid: {0}")]
    Manifest(String),
    /// The environment names neither a cache folder nor a home folder.
    #[error("there is no home folder to keep data sets in; set FORESHOCK_CACHE to a folder that you can write to")]
    NoCache,
    /// The local copy is not there, or one of its files is missing or differs from the manifest.
    #[error("the local copy at {path} cannot be used: {reason}; restore it, or change or unset FORESHOCK_DATA")]
    LocalCopy {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A set with no public address was asked for where no checkout is in reach.
    #[error(
        "{name} has no public address, and comes with Foreshock's source; run `foreshock dataset fetch {name}` once \
         in the root of a checkout, or set FORESHOCK_DATA or FORESHOCK_MIRROR to a copy"
    )]
    NeedsCheckout {
        /// The data set.
        name: String,
    },
    /// A compressed run of the checkout does not unpack to the file in the manifest.
    #[error("could not unpack {path}: {reason}; restore it with `git restore datasets`")]
    Archive {
        /// The compressed file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A server could not be reached, or did not send the file in the manifest.
    #[error(
        "could not download {address}: {reason}; try again, or set FORESHOCK_MIRROR to another server or \
         FORESHOCK_DATA to a local copy"
    )]
    Download {
        /// The file's address.
        address: String,
        /// What went wrong.
        reason: String,
    },
    /// A file could not be written to the cache.
    #[error("could not write {path}: {reason}; make room, or set FORESHOCK_CACHE to a folder that you can write to")]
    Cache {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: io::Error,
    },
}
