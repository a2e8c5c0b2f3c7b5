//! A data set's description, and the check of a file against it.

use std::io::{self, Read};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::DatasetError;

/// A data set, as its manifest describes it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Dataset {
    /// Its name on the command line, and the name of its folder.
    pub name: String,
    /// What it is, in one line.
    pub title: String,
    /// Whether it was measured or simulated.
    pub origin: Origin,
    /// Who made and labelled it.
    pub credit: String,
    /// The terms of its use.
    pub licence: String,
    /// What to fit on, what to score, and where the faults are.
    pub protocol: String,
    /// The base address of its files. Our own runs have none: they come compressed with the source.
    pub address: Option<String>,
    /// Its files, the source's licence among them.
    pub files: Vec<DataFile>,
}

/// How a data set came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// Recorded from real equipment.
    Measured,
    /// Computed by a simulator.
    Simulated,
}

/// One file of a data set.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DataFile {
    /// Its path within the set's folder, with `/` as the separator.
    pub path: String,
    /// Its path below the set's address, where that differs from `path`.
    pub remote: Option<String>,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256 checksum in lower-case hexadecimal.
    pub sha256: String,
}

impl Dataset {
    /// Reads a manifest in TOML.
    ///
    /// # Errors
    /// If a field is missing or unknown, a checksum is malformed, or a path could lead out of the set's folder.
    pub fn parse(manifest: &str) -> Result<Self, DatasetError> {
        let dataset: Self = toml::from_str(manifest).map_err(|error| DatasetError::Manifest(error.to_string()))?;
        check_path(&dataset.name)?;
        for DataFile { path, sha256, .. } in &dataset.files {
            check_path(path)?;
            if sha256.len() != 64 || !sha256.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
                let reason = format!("the sha256 of {path} must be 64 lower-case hexadecimal digits");
                return Err(DatasetError::Manifest(reason));
            }
        }
        Ok(dataset)
    }

    /// The size of all its files together.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}

/// A path is joined both to a folder and to an address, so it is held to what means the same in each.
fn check_path(path: &str) -> Result<(), DatasetError> {
    let plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    if path.split('/').all(plain) {
        return Ok(());
    }
    Err(DatasetError::Manifest(format!(
        "{path:?} must be a relative path of letters, digits, `.`, `_` and `-`, without `..`"
    )))
}

impl DataFile {
    /// Reads `source` and returns its content only if that is this file. `progress` hears the bytes read so far.
    pub(super) fn read_verified(&self, source: impl Read, progress: &mut dyn FnMut(u64)) -> io::Result<Vec<u8>> {
        const CHUNK: u64 = 1 << 16;
        // One byte more than expected shows that a source is too long, without following it to its end.
        let mut source = source.take(self.bytes.saturating_add(1));
        let mut content = Vec::new();
        while source.by_ref().take(CHUNK).read_to_end(&mut content)? > 0 {
            progress(self.bytes.min(content.len() as u64));
        }
        let length = content.len() as u64;
        let expected = self.bytes;
        let checksum: String = Sha256::digest(&content).iter().map(|byte| format!("{byte:02x}")).collect();
        let flaw = if length > expected {
            format!("it is longer than the {expected} bytes expected")
        } else if length < expected {
            format!("it has {length} of the {expected} bytes expected")
        } else if checksum != self.sha256 {
            format!("its SHA-256 is {checksum}, not {}", self.sha256)
        } else {
            return Ok(content);
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, flaw))
    }
}
