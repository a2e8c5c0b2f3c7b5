//! Where a data set's files come from, and where they are kept.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use flate2::read::GzDecoder;

use super::{DataFile, Dataset, DatasetError, download};

/// The places that data sets are taken from. Each holds a file at `<set's name>/<file's path>`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Store {
    /// The folder that downloaded and unpacked files go to.
    pub cache: PathBuf,
    /// A folder of plain files that is preferred to all else for the sets that it has. It is never written to.
    pub local_copy: Option<PathBuf>,
    /// A base address that is used in place of the sets' own.
    pub mirror: Option<String>,
    /// The `datasets/` folder of a checkout, which holds our own runs with `.gz` added to their paths.
    pub bundled: Option<PathBuf>,
    /// How long a server may stay silent.
    pub timeout: Duration,
}

/// What [`Store::fetch`] would find, or have to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Whole, in this folder of the local copy.
    Local(PathBuf),
    /// Whole, in this folder of the cache.
    Cached(PathBuf),
    /// Some or all files must be unpacked from the checkout.
    Packed,
    /// Some or all files must be downloaded.
    Remote,
    /// Fetching would fail: the set has no public address, and neither a checkout nor a mirror is in reach.
    NeedsCheckout,
    /// Fetching would fail: the local copy is missing or damaged.
    DamagedLocalCopy,
}

/// Where a file that is not in the cache can be had.
enum Source {
    /// A compressed file of the checkout.
    Archive(PathBuf),
    /// A server.
    Address(String),
}

impl Store {
    /// A store with this cache folder, a timeout of 30 seconds, and no local copy, mirror or checkout.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        Self { cache: cache.into(), local_copy: None, mirror: None, bundled: None, timeout: Duration::from_secs(30) }
    }

    /// The store that `FORESHOCK_DATA` (a local copy), `FORESHOCK_MIRROR` and `FORESHOCK_CACHE` describe. The cache is
    /// `foreshock/datasets` in the platform's cache folder by default. An empty variable counts as unset.
    ///
    /// Our own runs come from the checkout that is the current folder, or else the one that this was built from.
    ///
    /// # Errors
    /// If the environment names neither a cache folder nor a home folder.
    pub fn from_env() -> Result<Self, DatasetError> {
        Self::from_variables(|name| env::var_os(name))
    }

    fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Self, DatasetError> {
        let variable = |name| lookup(name).filter(|value| !value.is_empty());
        let folder = |name| variable(name).map(PathBuf::from);
        let cache = folder("FORESHOCK_CACHE").or_else(|| Some(crate::cache::folder()?.join("datasets")));
        let checkouts = [".", env!("CARGO_MANIFEST_DIR")].map(|root| Path::new(root).join("datasets"));
        Ok(Self {
            local_copy: folder("FORESHOCK_DATA"),
            mirror: variable("FORESHOCK_MIRROR").map(|address| address.to_string_lossy().into_owned()),
            bundled: checkouts.into_iter().find(|datasets| datasets.join("tep-controls.toml").is_file()),
            ..Self::new(cache.ok_or(DatasetError::NoCache)?)
        })
    }

    /// Where a data set stands. Verifies the files at hand, but writes nothing and contacts no server.
    pub fn status(&self, dataset: &Dataset) -> Status {
        match self.local_folder(dataset) {
            Ok(Some(folder)) => return Status::Local(folder),
            Err(_) => return Status::DamagedLocalCopy,
            Ok(None) => {}
        }
        let folder = self.cache.join(&dataset.name);
        let Some(missing) = dataset.files.iter().find(|file| verify(file, &folder).is_err()) else {
            return Status::Cached(folder);
        };
        match self.source(dataset, missing) {
            Some(Source::Archive(_)) => Status::Packed,
            Some(Source::Address(_)) => Status::Remote,
            None => Status::NeedsCheckout,
        }
    }

    /// Returns a folder that holds every file of the data set, plain and verified.
    ///
    /// That is the local copy's folder if it has one for the set, and otherwise the cache's, after unpacking or
    /// downloading each file that is missing or damaged there. `progress` hears the bytes done and the bytes in all.
    ///
    /// # Errors
    /// If the local copy is damaged, a file cannot be had or differs from the manifest, or the cache cannot be
    /// written. The files that were complete by then stay in the cache.
    pub fn fetch(&self, dataset: &Dataset, progress: &mut dyn FnMut(u64, u64)) -> Result<PathBuf, DatasetError> {
        let total = dataset.bytes();
        if let Some(folder) = self.local_folder(dataset)? {
            progress(total, total);
            return Ok(folder);
        }
        let folder = self.cache.join(&dataset.name);
        let mut done = 0;
        for file in &dataset.files {
            if verify(file, &folder).is_err() {
                let content = self.obtain(dataset, file, &mut |read| progress(done + read, total))?;
                let path = folder.join(&file.path);
                write_atomically(&path, &content).map_err(|reason| DatasetError::Cache { path, reason })?;
            }
            done += file.bytes;
            progress(done, total);
        }
        Ok(folder)
    }

    /// The set's verified folder in the local copy, if it has one.
    fn local_folder(&self, dataset: &Dataset) -> Result<Option<PathBuf>, DatasetError> {
        let Some(root) = &self.local_copy else { return Ok(None) };
        // Whoever names a local copy may want no downloads, so a slip in its name must not start one.
        if !root.is_dir() {
            return Err(DatasetError::LocalCopy { path: root.clone(), reason: "there is no such folder".into() });
        }
        let folder = root.join(&dataset.name);
        if !folder.exists() {
            return Ok(None);
        }
        for file in &dataset.files {
            verify(file, &folder).map_err(|error| DatasetError::LocalCopy {
                path: folder.join(&file.path),
                reason: error.to_string(),
            })?;
        }
        Ok(Some(folder))
    }

    /// The checkout if it has the file, or else the mirror, or else the set's own address.
    fn source(&self, dataset: &Dataset, file: &DataFile) -> Option<Source> {
        let path = format!("{}/{}", dataset.name, file.path);
        let below = |base: &str, path: &str| Source::Address(format!("{}/{path}", base.trim_end_matches('/')));
        let archive = self.bundled.as_ref().map(|folder| folder.join(format!("{path}.gz")));
        match (archive.filter(|archive| archive.is_file()), &self.mirror, &dataset.address) {
            (Some(archive), _, _) => Some(Source::Archive(archive)),
            (None, Some(mirror), _) => Some(below(mirror, &path)),
            (None, None, Some(address)) => Some(below(address, file.remote.as_ref().unwrap_or(&file.path))),
            (None, None, None) => None,
        }
    }

    /// Unpacks or downloads a file, and gives its verified content.
    fn obtain(
        &self,
        dataset: &Dataset,
        file: &DataFile,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Vec<u8>, DatasetError> {
        match self.source(dataset, file) {
            Some(Source::Archive(path)) => File::open(&path)
                .and_then(|archive| file.read_verified(GzDecoder::new(archive), progress))
                .map_err(|error| DatasetError::Archive { path, reason: error.to_string() }),
            Some(Source::Address(address)) => download::open(&address, self.timeout)
                .and_then(|body| file.read_verified(body, progress))
                .map_err(|error| DatasetError::Download { address: address.clone(), reason: error.to_string() }),
            None => Err(DatasetError::NeedsCheckout { name: dataset.name.clone() }),
        }
    }
}

/// Checks that the `folder` holds the `file`, whole and unchanged.
fn verify(file: &DataFile, folder: &Path) -> io::Result<()> {
    file.read_verified(File::open(folder.join(&file.path))?, &mut |_| {}).map(drop)
}

/// Another process sees the old file or the whole new one.
fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    crate::Draft::write_whole(path, content)
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Local(_) => "local copy",
            Self::Cached(_) => "cached",
            Self::Packed => "to unpack",
            Self::Remote => "to download",
            Self::NeedsCheckout => "needs a checkout",
            Self::DamagedLocalCopy => "local copy damaged",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(variables: &[(&str, &str)]) -> Store {
        let lookup = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Store::from_variables(lookup).unwrap()
    }

    #[test]
    fn the_cache_follows_the_platform() {
        let folder = |name| env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let root = match env::consts::OS {
            "windows" => folder("LOCALAPPDATA").unwrap(),
            "macos" => env::home_dir().unwrap().join("Library/Caches"),
            _ => folder("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap().join(".cache")),
        };
        assert_eq!(store(&[("FORESHOCK_CACHE", "")]).cache, root.join("foreshock/datasets"));
    }

    #[test]
    fn our_variables_come_first() {
        let store = store(&[("FORESHOCK_CACHE", "cache"), ("FORESHOCK_DATA", "copy"), ("FORESHOCK_MIRROR", "mirror")]);
        assert_eq!(store.cache, Path::new("cache"));
        assert_eq!(store.local_copy, Some("copy".into()));
        assert_eq!(store.mirror, Some("mirror".into()));
        assert!(store.bundled.unwrap().join("tep-controls/twin03.dat.gz").is_file());
    }
}
