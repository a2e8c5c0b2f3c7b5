//! MATLAB 5 files, which MATLAB writes up to `-v7`.
//!
//! After a header of 128 bytes come elements, each a type, a length and data. A variable is an element, perhaps
//! compressed, that holds elements for its class, shape, name and values.

use std::io::Read;
use std::path::Path;

use flate2::read::ZlibDecoder;

use super::arrays::{Element, Kind, Matrix, Variable};
use super::{check_loaded, damaged};
use crate::table::files::{Columns, MAX_LOADED_BYTES, ReadOptions};
use crate::table::names::key;
use crate::table::{Problem, TableError};

const FORMAT: &str = "MATLAB 5";

const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const COMPLEX_FLAG: u64 = 0x800;
const LOGICAL_FLAG: u64 = 0x200;

pub fn load(path: &Path, options: &ReadOptions) -> Result<Vec<Variable>, TableError> {
    check_loaded(path.metadata()?.len())?;
    let file = std::fs::read(path)?;
    let big_endian = match file.get(124..128) {
        Some([0, 1, b'I', b'M']) => false,
        Some([1, 0, b'M', b'I']) => true,
        Some([0, 2, b'I', b'M']) => return Err(Problem::Matlab73.into()),
        _ => return Err(damaged(FORMAT, "the header is not that of this version")),
    };
    let (mut elements, mut variables, mut loaded) = (Elements { rest: &file[128..], big_endian }, Vec::new(), 0);
    while !elements.rest.is_empty() {
        let mut unpacked = Vec::new();
        let (mut kind, mut data) = elements.next()?;
        if kind == COMPRESSED {
            let mut decoder = ZlibDecoder::new(data).take(MAX_LOADED_BYTES as u64 + 1 - loaded);
            loaded += decoder.read_to_end(&mut unpacked).map_err(|error| damaged(FORMAT, error))? as u64;
            check_loaded(loaded)?;
            (kind, data) = Elements { rest: &unpacked, big_endian }.next()?;
        }
        if kind == MATRIX && !data.is_empty() {
            variables.extend(variable(Elements { rest: data, big_endian })?);
        }
    }
    drop_record_number(&mut variables, options);
    Ok(variables)
}

/// `None` for what has no name of its own, such as an object or the data behind it.
fn variable(mut parts: Elements) -> Result<Option<Variable>, TableError> {
    let word = parts.word();
    let flags = parts.next()?.1.get(..4).map_or(0, |flags| word.bits(flags));
    if flags & 0xff > 15 {
        return Ok(None);
    }
    let shape: Vec<usize> = parts.next()?.1.chunks_exact(4).map(|length| word.bits(length) as usize).collect();
    let name = String::from_utf8_lossy(parts.next()?.1).into_owned();
    let mut matrix = None;
    // Classes 6 to 15 are numbers. Their values may be stored in any type that holds them.
    if flags & 0xff >= 6 && flags & COMPLEX_FLAG == 0 {
        let (stored, data) = parts.next()?;
        let (kind, bytes) = match stored {
            2 if flags & LOGICAL_FLAG != 0 => (Kind::Bool, 1),
            1 | 3 | 5 => (Kind::Signed, 1 << (stored / 2)),
            2 | 4 | 6 => (Kind::Unsigned, 1 << (stored / 2 - 1)),
            7 => (Kind::Float, 4),
            9 => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => return Err(damaged(FORMAT, "numbers are stored in an unknown type")),
        };
        if shape.iter().fold(bytes, |bytes: usize, &length| bytes.saturating_mul(length)) != data.len() {
            return Err(damaged(FORMAT, "a variable does not have the size of its shape"));
        }
        matrix = Matrix::new(Element { kind, bytes, ..word }, &shape, true, data.to_vec());
    }
    Ok((!name.is_empty()).then(|| Variable { stem: name.clone(), name, matrix }))
}

/// Calls `X097_DE_time` `DE_time` if every variable has that number, so that one model reads every record of a series.
fn drop_record_number(variables: &mut [Variable], options: &ReadOptions) {
    let number = |name: &str| {
        let rest = name.strip_prefix('X')?.trim_start_matches(|c: char| c.is_ascii_digit());
        let stem = rest.trim_start_matches('_');
        (rest.len() + 1 < name.len() && !stem.is_empty())
            .then(|| (name[..name.len() - rest.len()].to_owned(), stem.to_owned()))
    };
    let Some(parts) = variables.iter().map(|variable| number(&variable.name)).collect::<Option<Vec<_>>>() else {
        return;
    };
    let is_wanted = |variable: &Variable| match &options.columns {
        Columns::Named(names) => names.iter().any(|name| key(name) == key(&variable.name)),
        _ => false,
    };
    if parts.iter().all(|(number, _)| *number == parts[0].0) && !variables.iter().any(is_wanted) {
        variables.iter_mut().zip(parts).for_each(|(variable, (_, stem))| variable.stem = stem);
    }
}

struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    fn word(&self) -> Element {
        Element { kind: Kind::Unsigned, bytes: 4, big_endian: self.big_endian }
    }

    /// The type and the data of the next element.
    fn next(&mut self) -> Result<(u32, &'a [u8]), TableError> {
        let short = || damaged(FORMAT, "a variable is cut short");
        let tag = self.rest.get(..8).ok_or_else(short)?;
        let first = self.word().bits(tag) as u32;
        // Up to four bytes of data share the eight with their type and length.
        let (kind, start, length) = match first >> 16 {
            0 => (first, 8, self.word().bits(&tag[4..]) as usize),
            length => (first & 0xffff, 4, length as usize),
        };
        let data = self.rest[start..].get(..length).ok_or_else(short)?;
        let end = if kind == COMPRESSED { start + length } else { (start + length).next_multiple_of(8) };
        self.rest = self.rest.get(end..).unwrap_or_default();
        Ok((kind, data))
    }
}
