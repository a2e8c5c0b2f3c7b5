//! Writing a model, and saying what it has learnt.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use foreshock::{Error, Model};

use super::destination::{Destination, ending, is_standard};
use crate::Result;

/// The endings of files that a model must not replace, as it would after `-o *.csv`.
const DATA_ENDINGS: &[&str] =
    &["csv", "tsv", "txt", "dat", "gz", "jsonl", "json", "xlsx", "parquet", "npy", "npz", "mat"];

/// Refuses a `path` that cannot take a model, or where one would replace data or one of the `inputs`.
pub fn check_place<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result {
    drop(Destination::open(path, inputs)?);
    if is_standard(path) && io::stdout().is_terminal() {
        return Err("a model is not text; give `-o` a file, or pipe it into a program".into());
    }
    if path.exists() && DATA_ENDINGS.contains(&ending(path).as_str()) {
        return Err(Error::in_file(path, "this looks like data; choose another name for the model").into());
    }
    Ok(())
}

/// Writes a `model` to a file, or to standard output.
pub fn write(model: &Model, path: &Path) -> Result {
    if is_standard(path) {
        return Ok(Destination::Standard(io::stdout()).write_whole(&model.to_bytes()?)?);
    }
    Ok(model.save(path)?)
}

/// What a fit found, and how sure its limit is.
pub fn summary(model: &Model) -> String {
    let notes = model.summary().notes.iter().map(|note| format!("note: {note}"));
    let sentences = model.overview().into_iter().chain(model.recipe().pace());
    notes.chain(sentences).map(|line| line + "\n").collect()
}
