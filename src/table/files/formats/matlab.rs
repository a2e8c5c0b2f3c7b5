//! MATLAB 5 files, which MATLAB writes up to `-v7`.
//!
//! After a header of 128 bytes come elements, each a type, a length and data. A variable is an element, perhaps
//! compressed, that holds elements for its class, shape, name and values.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use flate2::read::ZlibDecoder;

use super::arrays::{ElementKind, ElementType, Order, StoredMatrix, Variable};
use super::{check_loaded, damaged};
use crate::table::files::{Columns, MAX_LOADED_BYTES, ReadOptions};
use crate::table::names::key;
use crate::table::{Problem, TableError};

const FORMAT: &str = "MATLAB 5";

const HEADER_BYTES: usize = 128;

// The types of elements.
const INT8: u32 = 1;
const UINT8: u32 = 2;
const INT16: u32 = 3;
const UINT16: u32 = 4;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const SINGLE: u32 = 7;
const DOUBLE: u32 = 9;
const INT64: u32 = 12;
const UINT64: u32 = 13;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

// The parts of a variable's flags.
const CLASS_BITS: u64 = 0xff;
const COMPLEX_FLAG: u64 = 0x800;
const LOGICAL_FLAG: u64 = 0x200;

/// The classes below these are cells, structures, text and the like. Those above them have no name of their own.
const NUMERIC_CLASSES: RangeInclusive<u64> = 6..=15;

/// Every variable of a file.
pub fn load(path: &Path, options: &ReadOptions) -> Result<Vec<Variable>, TableError> {
    check_loaded(path.metadata()?.len())?;
    let file = std::fs::read(path)?;
    // The header ends with the version, and two letters that show the order of the bytes.
    let big_endian = match file.get(HEADER_BYTES - 4..HEADER_BYTES) {
        Some([0, 1, b'I', b'M']) => false,
        Some([1, 0, b'M', b'I']) => true,
        Some([0, 2, b'I', b'M']) => return Err(Problem::Matlab73.into()),
        _ => return Err(damaged(FORMAT, "the header is not that of this version")),
    };
    let mut elements = Elements { rest: &file[HEADER_BYTES..], big_endian };
    let mut variables = Vec::new();
    let mut loaded = 0;
    while !elements.rest.is_empty() {
        let mut unpacked = Vec::new();
        let mut element = elements.next()?;
        if element.kind == COMPRESSED {
            let mut decoder = ZlibDecoder::new(element.data).take(MAX_LOADED_BYTES as u64 + 1 - loaded);
            loaded += decoder.read_to_end(&mut unpacked).map_err(|error| damaged(FORMAT, error))? as u64;
            check_loaded(loaded)?;
            element = Elements { rest: &unpacked, big_endian }.next()?;
        }
        if element.kind == MATRIX && !element.data.is_empty() {
            variables.extend(variable(Elements { rest: element.data, big_endian })?);
        }
    }
    drop_record_number(&mut variables, options);
    Ok(variables)
}

/// `None` for what has no name of its own, such as an object or the data behind it.
fn variable(mut parts: Elements) -> Result<Option<Variable>, TableError> {
    let word = parts.word();
    let flags = parts.next()?.data.get(..4).map_or(0, |flags| word.bits(flags));
    let class = flags & CLASS_BITS;
    if class > *NUMERIC_CLASSES.end() {
        return Ok(None);
    }
    let shape: Vec<usize> = parts.next()?.data.chunks_exact(4).map(|length| word.bits(length) as usize).collect();
    let name = String::from_utf8_lossy(parts.next()?.data).into_owned();
    let mut matrix = None;
    if NUMERIC_CLASSES.contains(&class) && flags & COMPLEX_FLAG == 0 {
        // Whatever their class, the values may be stored in any type that holds them.
        let values = parts.next()?;
        let stored_as = |kind, bytes| ElementType { kind, bytes, big_endian: word.big_endian };
        let element = match values.kind {
            UINT8 if flags & LOGICAL_FLAG != 0 => stored_as(ElementKind::Bool, 1),
            INT8 => stored_as(ElementKind::Signed, 1),
            INT16 => stored_as(ElementKind::Signed, 2),
            INT32 => stored_as(ElementKind::Signed, 4),
            INT64 => stored_as(ElementKind::Signed, 8),
            UINT8 => stored_as(ElementKind::Unsigned, 1),
            UINT16 => stored_as(ElementKind::Unsigned, 2),
            UINT32 => stored_as(ElementKind::Unsigned, 4),
            UINT64 => stored_as(ElementKind::Unsigned, 8),
            SINGLE => stored_as(ElementKind::Float, 4),
            DOUBLE => stored_as(ElementKind::Float, 8),
            _ => return Err(damaged(FORMAT, "numbers are stored in an unknown type")),
        };
        if shape.iter().fold(element.bytes, |bytes, &length| bytes.saturating_mul(length)) != values.data.len() {
            return Err(damaged(FORMAT, "a variable does not have the size of its shape"));
        }
        matrix = StoredMatrix::new(element, &shape, Order::ColumnMajor, values.data.to_vec());
    }
    Ok((!name.is_empty()).then(|| Variable { stem: name.clone(), name, matrix }))
}

/// The two parts of a name such as `X097_DE_time`.
struct NumberedName {
    record_number: String,
    stem: String,
}

impl NumberedName {
    fn parse(name: &str) -> Option<NumberedName> {
        let numbered = name.strip_prefix('X')?;
        let (number, rest) = numbered.split_at(numbered.bytes().take_while(u8::is_ascii_digit).count());
        let stem = rest.trim_start_matches('_');
        let has_both_parts = !number.is_empty() && !stem.is_empty();
        has_both_parts.then(|| NumberedName { record_number: number.to_owned(), stem: stem.to_owned() })
    }
}

/// Calls `X097_DE_time` `DE_time` if every variable has that number, so that one model reads every record of a series.
fn drop_record_number(variables: &mut [Variable], options: &ReadOptions) {
    let names: Option<Vec<_>> = variables.iter().map(|variable| NumberedName::parse(&variable.name)).collect();
    let Some(names) = names else { return };
    let is_wanted = |variable: &Variable| match &options.columns {
        Columns::Named(names) => names.iter().any(|name| key(name) == key(&variable.name)),
        _ => false,
    };
    let share_one_number = names.iter().all(|name| name.record_number == names[0].record_number);
    if share_one_number && !variables.iter().any(is_wanted) {
        for (variable, name) in variables.iter_mut().zip(names) {
            variable.stem = name.stem;
        }
    }
}

/// One element of the file.
struct DataElement<'a> {
    /// One of the types above.
    kind: u32,
    data: &'a [u8],
}

/// Elements that stand one after another.
struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    /// The type of the numbers in a tag.
    fn word(&self) -> ElementType {
        ElementType { kind: ElementKind::Unsigned, bytes: 4, big_endian: self.big_endian }
    }

    fn next(&mut self) -> Result<DataElement<'a>, TableError> {
        let cut_short = || damaged(FORMAT, "a variable is cut short");
        let tag = self.rest.get(..8).ok_or_else(cut_short)?;
        let first_word = self.word().bits(tag) as u32;
        // Up to four bytes of data share the tag's eight with their type and length, which then take half a word each.
        let small_length = (first_word >> 16) as usize;
        let is_small = small_length > 0;
        let kind = first_word & 0xffff;
        let start = if is_small { 4 } else { 8 };
        let length = if is_small { small_length } else { self.word().bits(&tag[4..]) as usize };
        let data = self.rest[start..].get(..length).ok_or_else(cut_short)?;
        let end = if kind == COMPRESSED { start + length } else { (start + length).next_multiple_of(8) };
        self.rest = self.rest.get(end..).unwrap_or_default();
        Ok(DataElement { kind, data })
    }
}
