//! Saving and loading a model.

use std::path::Path;
use std::sync::Arc;

use super::container::{Container, Contents};
use super::{version_1, version_2};
use crate::arrays::Arrays;
use crate::monitor::model::Model;
use crate::monitor::model::header::Header;
use crate::{Draft, Error, Result};

pub(crate) const MODEL: Container = Container("model");

impl Model {
    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        MODEL.pack(&self.header, &self.arrays)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, arrays) = read_model(bytes)?;
        Self::assemble(header, Arc::new(arrays))
    }

    /// Writes the model file. An earlier file stays whole until the new one is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Draft::write_whole(&path, &self.to_bytes()?).map_err(|cause| Error::in_file(path.as_ref(), cause))
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let bytes = std::fs::read(&path).map_err(|cause| Error::in_file(path.as_ref(), cause))?;
        Self::from_bytes(&bytes).map_err(|cause| Error::in_file(path.as_ref(), cause))
    }
}

/// Reads a model file of any version.
pub(crate) fn read_model(bytes: &[u8]) -> Result<(Header, Arrays)> {
    let Contents { version, header, mut arrays } = MODEL.unpack(bytes)?;
    let header = match version {
        1 => version_1::model(header, &mut arrays)?,
        2 => MODEL.parse(version_2::model(header))?,
        _ => MODEL.parse(header)?,
    };
    Ok((header, arrays))
}
