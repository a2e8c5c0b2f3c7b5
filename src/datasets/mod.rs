//! The data sets that Foreshock is measured on: what they are, and verified copies of their files.
//!
//! A [`Dataset`] is a manifest from the `datasets/` folder, compiled into the library. A [`Store`] turns it into a
//! folder of plain files whose checksums match.
//!
//! ```no_run
//! use foreshock::datasets::{self, Store};
//!
//! let folder = Store::from_env()?.fetch(&datasets::find("tep")?, &mut |_done, _total| {})?;
//! let normal_run = folder.join("d00_te.dat");
//! # Ok::<(), datasets::DatasetError>(())
//! ```

mod download;
mod error;
mod manifest;
mod store;

pub use error::DatasetError;
pub use manifest::{DataFile, Dataset, Origin};
pub use store::{Status, Store};

const MANIFESTS: [&str; 8] = [
    include_str!("../../datasets/tep.toml"),
    include_str!("../../datasets/tep-controls.toml"),
    include_str!("../../datasets/tep-closed-loop.toml"),
    include_str!("../../datasets/skab.toml"),
    include_str!("../../datasets/plant.toml"),
    include_str!("../../datasets/cwru.toml"),
    include_str!("../../datasets/tabular.toml"),
    include_str!("../../datasets/pmu-lbnl.toml"),
];

/// Every data set that this build knows.
///
/// # Errors
/// If a built-in manifest is invalid.
pub fn all() -> Result<Vec<Dataset>, DatasetError> {
    MANIFESTS.into_iter().map(Dataset::parse).collect()
}

/// The data set with this name.
///
/// # Errors
/// If there is none. The error lists the names that exist.
pub fn find(name: &str) -> Result<Dataset, DatasetError> {
    let datasets = all()?;
    let known = datasets.iter().map(|dataset| dataset.name.clone()).collect();
    datasets.into_iter().find(|dataset| dataset.name == name).ok_or(DatasetError::Unknown { name: name.into(), known })
}
