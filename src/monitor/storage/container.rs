//! The file format of models and checkpoints: safetensors, with a versioned and checksummed JSON header.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::arrays::{Array, Arrays};
use crate::{Error, Result};

/// The format version that this release writes.
const VERSION: u64 = 3;

/// The one metadata entry. Several would be written in a random order, and one seed must give one file.
#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u64,
    #[serde(default)]
    sha256: String,
    #[serde(default)]
    header: serde_json::Value,
}

/// What a file holds, before its header is read by the rules of its version.
pub(crate) struct Contents {
    pub version: u64,
    pub header: serde_json::Value,
    pub arrays: Arrays,
}

/// A kind of file, by the word for it.
#[derive(Clone, Copy)]
pub(crate) struct Container(pub &'static str);

impl Container {
    pub fn pack(self, header: &impl Serialize, arrays: &Arrays) -> Result<Vec<u8>> {
        let header = serde_json::to_value(header).map_err(|cause| self.damaged(cause))?;
        let envelope = Envelope { version: VERSION, sha256: checksum(&header, arrays), header };
        let envelope = serde_json::to_string(&envelope).map_err(|cause| self.damaged(cause))?;
        let views = raw(arrays)
            .map(|RawArray { name, kind, shape, bytes }| Ok((name, TensorView::new(kind, shape.to_vec(), bytes)?)));
        let views = views.collect::<Result<Vec<_>, safetensors::SafeTensorError>>();
        let metadata = HashMap::from([(self.key(), envelope)]);
        views.and_then(|views| safetensors::serialize(views, Some(metadata))).map_err(|cause| self.damaged(cause))
    }

    pub fn unpack(self, bytes: &[u8]) -> Result<Contents> {
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|cause| self.damaged(cause))?;
        let entry = metadata.metadata().as_ref().and_then(|entries| entries.get(&self.key()));
        let entry = entry.ok_or_else(|| self.damaged("it holds something else"))?;
        let envelope: Envelope = serde_json::from_str(entry).map_err(|cause| self.damaged(cause))?;
        if envelope.version > VERSION {
            return Err(Error::Newer { kind: self.0, found: envelope.version, supported: VERSION });
        }
        let mut arrays = Arrays::default();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(|cause| self.damaged(cause))?.iter() {
            match view.dtype() {
                Dtype::F32 => take(&mut arrays.singles, name, &view),
                Dtype::F64 => take(&mut arrays.doubles, name, &view),
                Dtype::U8 => take(&mut arrays.bytes, name, &view),
                other => return Err(self.damaged(format!("`{name}` has the type {other}"))),
            }
        }
        if envelope.version == 0 || envelope.sha256 != checksum(&envelope.header, &arrays) {
            return Err(self.damaged("its checksum does not match"));
        }
        Ok(Contents { version: envelope.version, header: envelope.header, arrays })
    }

    pub fn parse<H: DeserializeOwned>(self, header: serde_json::Value) -> Result<H> {
        serde_json::from_value(header).map_err(|cause| self.damaged(cause))
    }

    pub fn damaged(self, cause: impl ToString) -> Error {
        Error::Damaged { kind: self.0, cause: cause.to_string() }
    }

    fn key(self) -> String {
        format!("foreshock.{}", self.0)
    }
}

fn take<T: bytemuck::Pod>(arrays: &mut BTreeMap<String, Array<T>>, name: &str, view: &TensorView) {
    let values = view.data().chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect();
    arrays.insert(name.to_owned(), Array { shape: view.shape().to_vec(), values });
}

/// An array as the file holds it.
struct RawArray<'a> {
    name: &'a String,
    kind: Dtype,
    shape: &'a [usize],
    bytes: &'a [u8],
}

fn raw(arrays: &Arrays) -> impl Iterator<Item = RawArray<'_>> {
    let singles = raw_of(&arrays.singles, Dtype::F32);
    singles.chain(raw_of(&arrays.doubles, Dtype::F64)).chain(raw_of(&arrays.bytes, Dtype::U8))
}

fn raw_of<T: bytemuck::Pod>(arrays: &BTreeMap<String, Array<T>>, kind: Dtype) -> impl Iterator<Item = RawArray<'_>> {
    arrays.iter().map(move |(name, array)| RawArray {
        name,
        kind,
        shape: &array.shape,
        bytes: bytemuck::cast_slice(&array.values),
    })
}

/// The SHA-256 of the header with its keys sorted, then of each array's name, type, shape and bytes.
pub(crate) fn checksum(header: &serde_json::Value, arrays: &Arrays) -> String {
    let mut header = header.clone();
    header.sort_all_objects();
    let mut hash = Sha256::new_with_prefix(header.to_string());
    for RawArray { name, kind, shape, bytes } in raw(arrays) {
        hash.update(format!("{name} {kind} {shape:?}"));
        hash.update(bytes);
    }
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
