//! The formats, each of which opens its input as a source of records.
//!
//! [`text`], [`json`] and [`parquet`] stream. A sheet of [`xlsx`], and a table that is transposed, is rewritten as text
//! [`in_memory`], so that titles, units and footers are found in one way. [`numpy`] and [`matlab`] load [`arrays`].

mod arrays;
mod in_memory;
mod json;
mod matlab;
mod numpy;
mod parquet;
mod text;
mod timestamps;
mod xlsx;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use self::text::Lines;
use super::source::{Input, Opened, Opener};
use super::{MAX_LOADED_BYTES, ReadOptions};
use crate::table::{Problem, TableError};

/// The way to open a file, as often as is needed.
pub fn opener<'a>(path: &'a Path, options: &'a ReadOptions) -> Result<Opener<'a>, TableError> {
    let lines = move || Lines::open(path)?.skipping(options.skip);
    Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "xlsx" | "xlsm" => xlsx::load(path, options)?,
        "npy" => arrays::opener(numpy::load_one(path)?, options)?,
        "npz" => arrays::opener(numpy::load_archive(path)?, options)?,
        "mat" => arrays::opener(matlab::load(path, options)?, options)?,
        "parquet" | "parq" | "pq" if options.transpose => return Err(Problem::CannotTranspose.into()),
        "parquet" | "parq" | "pq" => Box::new(|| parquet::open(path, options)),
        _ if has_json_ending(path) || lines()?.holds_json()? => {
            if options.transpose {
                return Err(Problem::CannotTranspose.into());
            }
            json::opener(lines, options)?
        }
        _ if options.transpose => in_memory::transposed(lines()?, options)?,
        _ => Box::new(move || text::open(lines()?, None, options)),
    })
}

fn has_json_ending(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".jsonl", ".ndjson", ".json"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end))
}

/// Opens a live stream.
pub fn live(input: Box<dyn Read>, options: &ReadOptions) -> Result<Opened, TableError> {
    if options.transpose {
        return Err(Problem::CannotTranspose.into());
    }
    let mut lines = Lines::new(input, Input::Live)?.skipping(options.skip)?;
    if lines.holds_json()? { json::live(lines, options) } else { text::open(lines, None, options) }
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
