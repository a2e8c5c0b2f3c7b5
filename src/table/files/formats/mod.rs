//! The formats, each of which opens its input as a source of records.
//!
//! [`text`], [`json`] and [`parquet`] stream. [`xlsx`] and [`transpose`] rewrite their table as text in memory, so that
//! titles, units and footers are found in one way. [`numpy`] and [`matlab`] load [`arrays`].

mod arrays;
mod json;
mod matlab;
mod numpy;
mod parquet;
mod text;
mod transpose;
mod xlsx;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use self::text::Lines;
use super::source::{Opened, Opener};
use super::{MAX_LOADED_BYTES, ReadOptions};
use crate::table::{Problem, TableError};

/// Opens a file. Also returns the way to open it again, unless it is a pipe, and whether it is JSON Lines.
pub fn open<'a>(path: &'a Path, options: &'a ReadOptions) -> Result<(Opened, Option<Opener<'a>>, bool), TableError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let json_lines = [".jsonl", ".ndjson", ".json"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end));
    let opener: Opener = match name.rsplit_once('.').unwrap_or_default().1 {
        "xlsx" | "xlsm" => xlsx::load(path, options)?,
        "npy" => arrays::opener(numpy::load_one(path)?, options)?,
        "npz" => arrays::opener(numpy::load_archive(path)?, options)?,
        "mat" => arrays::opener(matlab::load(path, options)?, options)?,
        "parquet" | "parq" | "pq" if options.transpose => return Err(Problem::CannotTranspose.into()),
        "parquet" | "parq" | "pq" => Box::new(|| parquet::open(path, options)),
        _ if json_lines && options.transpose => return Err(Problem::CannotTranspose.into()),
        _ if json_lines => json::opener(path, options)?,
        _ if options.transpose => transpose::load(Lines::open(path)?, options)?,
        _ => Box::new(|| text::open(Lines::open(path)?, None, options)),
    };
    Ok((opener()?, Some(opener).filter(|_| path.is_file()), json_lines))
}

/// Opens a live stream, and says whether it is JSON Lines.
pub fn live(input: Box<dyn Read>, options: &ReadOptions) -> Result<(Opened, bool), TableError> {
    if options.transpose {
        return Err(Problem::CannotTranspose.into());
    }
    let mut lines = Lines::new(input, true)?;
    if lines.starts_with_brace()? {
        Ok((json::open(lines, options)?, true))
    } else {
        Ok((text::open(lines, None, options)?, false))
    }
}

/// The error for a binary file that is not what its name says.
fn damaged(format: &'static str, cause: impl ToString) -> TableError {
    Problem::Damaged { format, cause: cause.to_string().chars().take(200).collect() }.into()
}

/// Runs a library's decoder, some of whose checks of a damaged file are assertions.
fn guarded<T>(format: &'static str, decode: impl FnOnce() -> Result<T, TableError>) -> Result<T, TableError> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged(format, "its parts contradict each other")))
}

/// Refuses to hold more than the limit in memory.
fn check_loaded(bytes: u64) -> Result<(), Problem> {
    if bytes > MAX_LOADED_BYTES as u64 { Err(Problem::TooLarge(MAX_LOADED_BYTES)) } else { Ok(()) }
}
