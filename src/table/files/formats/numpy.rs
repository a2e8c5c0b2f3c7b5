//! NumPy's `.npy` files, and `.npz` archives of them.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use super::arrays::{ElementKind, ElementType, Order, StoredMatrix, Variable};
use super::timestamps::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};
use super::{check_loaded, damaged};
use crate::table::TableError;

const FORMAT: &str = "NumPy";

/// The most that is read of an array's header.
const MAX_HEADER_BYTES: u32 = 1 << 20;

/// The array of a `.npy` file.
pub fn load_one(path: &Path) -> Result<Vec<Variable>, TableError> {
    let matrix = matrix(BufReader::new(File::open(path)?), 0)?;
    Ok(vec![Variable { name: String::new(), stem: String::new(), matrix }])
}

/// The arrays of a `.npz` file.
pub fn load_archive(path: &Path) -> Result<Vec<Variable>, TableError> {
    let bad = |error| damaged(FORMAT, error);
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(path)?)).map_err(bad)?;
    let mut variables = Vec::new();
    let mut loaded = 0;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(bad)?;
        if let Some(name) = entry.name().map_err(bad)?.strip_suffix(".npy").map(str::to_owned) {
            let matrix = matrix(entry, loaded)?;
            loaded += matrix.as_ref().map_or(0, StoredMatrix::bytes);
            variables.push(Variable { stem: name.clone(), name, matrix });
        }
    }
    Ok(variables)
}

/// One array, or `None` if it is not a table of numbers. `loaded` bytes of others are in memory already.
fn matrix(mut input: impl Read, loaded: u64) -> Result<Option<StoredMatrix>, TableError> {
    let header = header(&mut input).map_err(|error| damaged(FORMAT, error))?;
    // The header is a Python literal: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }
    let field = |name: &str| Some(header.split_once(&format!("'{name}':"))?.1.trim_start());
    let lengths = field("shape").and_then(|text| text.strip_prefix('(')?.split_once(')'));
    let shape: Option<Vec<usize>> = lengths.and_then(|(text, _)| {
        text.split([',', ' ', 'L']).filter(|length| !length.is_empty()).map(|length| length.parse().ok()).collect()
    });
    let incomplete = || damaged(FORMAT, "the header does not give a type, an order and a shape");
    let shape = shape.ok_or_else(incomplete)?;
    let descr = field("descr").ok_or_else(incomplete)?;
    let is_fortran_order = field("fortran_order").ok_or_else(incomplete)?.starts_with("True");
    let order = if is_fortran_order { Order::ColumnMajor } else { Order::RowMajor };
    let Some(element) = descr.strip_prefix('\'').and_then(|rest| element(rest.split('\'').next()?)) else {
        return Ok(None);
    };
    let bytes = shape.iter().fold(element.bytes as u64, |bytes, &length| bytes.saturating_mul(length as u64));
    check_loaded(bytes.saturating_add(loaded))?;
    // Memory follows what is there, not what the header claims. Reading to the end also checks an archive's sum.
    let mut data = Vec::new();
    input.take(bytes + 1).read_to_end(&mut data).map_err(|error| damaged(FORMAT, error))?;
    if data.len() as u64 != bytes {
        return Err(damaged(FORMAT, format!("an array does not have the {bytes} bytes of its shape")));
    }
    Ok(StoredMatrix::new(element, &shape, order, data))
}

/// Reads up to the array's data, and gives the text that describes them.
fn header(input: &mut impl Read) -> io::Result<String> {
    let mut start = [0; 8];
    input.read_exact(&mut start)?;
    if !start.starts_with(b"\x93NUMPY") {
        return Err(io::Error::other("an array does not start as NumPy's do"));
    }
    let major_version = start[6];
    let length_bytes = if major_version == 1 { 2 } else { 4 };
    let mut length = [0; 4];
    input.read_exact(&mut length[..length_bytes])?;
    let mut text = Vec::new();
    input.take(u32::from_le_bytes(length).min(MAX_HEADER_BYTES).into()).read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// The element that a description such as `<f8` or `<M8[ms]` stands for.
fn element(descr: &str) -> Option<ElementType> {
    let (order, code) = descr.split_at_checked(1)?;
    let (letter, size) = code.split_at_checked(1)?;
    let kind = match (letter, size) {
        ("b", "1") => ElementKind::Bool,
        ("i", "1" | "2" | "4" | "8") => ElementKind::Signed,
        ("u", "1" | "2" | "4" | "8") => ElementKind::Unsigned,
        ("f", "2" | "4" | "8") => ElementKind::Float,
        ("M", "8[D]") => ElementKind::Time(DAY),
        ("M", "8[h]") => ElementKind::Time(HOUR),
        ("M", "8[m]") => ElementKind::Time(MINUTE),
        ("M", "8[s]") => ElementKind::Time(SECOND),
        ("M", "8[ms]") => ElementKind::Time(MILLISECOND),
        ("M", "8[us]") => ElementKind::Time(MICROSECOND),
        ("M", "8[ns]") => ElementKind::Time(1),
        _ => return None,
    };
    Some(ElementType { kind, bytes: size[..1].parse().ok()?, big_endian: order == ">" })
}
