//! Where results go: a file that is whole or not there, or standard output.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use foreshock::{Draft, Error};

use super::sheet::Format;
use crate::{Result, terminal};

/// The endings of formats that tables are not written in. Text under such a name would mislead whatever opens it.
const UNWRITTEN_FORMATS: &[&str] = &[
    "xlsx", "xlsm", "xls", "ods", "parquet", "pq", "npy", "npz", "mat", "html", "htm", "pdf", "zip", "zst", "xz", "bz2",
];

/// An output that has been started.
pub enum Destination {
    Standard(io::Stdout),
    File(Draft),
    Zipped(Box<GzEncoder<Draft>>),
}

impl Destination {
    /// Starts the file at `path`, which must be none of the command's `other` files. `-` is standard output, and a
    /// name that ends in `.gz` is compressed.
    pub fn open<'a>(path: &Path, other: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        if is_standard(path) {
            return Ok(Self::Standard(io::stdout()));
        }
        keep_apart(path, other)?;
        let draft = Draft::new(path).map_err(|cause| Error::in_file(path, cause))?;
        Ok(match ending(path).as_str() {
            "gz" => Self::Zipped(Box::new(GzEncoder::new(draft, Compression::fast()))),
            _ => Self::File(draft),
        })
    }

    /// Writes all of an output, and gives a file its name.
    pub fn write_whole(mut self, contents: &[u8]) -> io::Result<()> {
        self.write_all(contents)?;
        self.commit()
    }

    /// Ends the output, and gives a file its name.
    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::Standard(mut out) => out.flush(),
            Self::File(draft) => draft.commit(),
            Self::Zipped(encoder) => encoder.finish()?.commit(),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Standard(out) => out,
            Self::File(draft) => draft,
            Self::Zipped(encoder) => encoder,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// Writes all of the `destination` that was opened at `path`. If that is a file, it is named in a note or an error.
pub fn write_named(destination: Destination, path: &Path, contents: &str) -> Result {
    if is_standard(path) {
        return Ok(destination.write_whole(contents.as_bytes())?);
    }
    destination.write_whole(contents.as_bytes()).map_err(|cause| Error::in_file(path, cause))?;
    terminal::say(format_args!("wrote {}", path.display()));
    Ok(())
}

/// Whether a path stands for standard output.
pub fn is_standard(path: &Path) -> bool {
    path == "-"
}

/// What follows the last dot of a file's name, in lower case.
pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The format of a table at `path`: the one that was `asked` for, or else the one that its ending gives, or CSV.
pub fn format_of(path: &Path, asked: Option<Format>) -> Result<Format> {
    let unzipped = if ending(path) == "gz" { path.with_extension("") } else { path.to_owned() };
    let by_ending = match ending(&unzipped).as_str() {
        "jsonl" | "ndjson" => Format::Jsonl,
        "json" => Format::Json,
        "tsv" | "tab" => Format::Tsv,
        other if UNWRITTEN_FORMATS.contains(&other) && asked.is_none() => {
            let advice = "end the name in .csv, .tsv, .jsonl or .json, with .gz after that to compress it";
            return Err(Error::in_file(path, format!("tables are not written as .{other}; {advice}")).into());
        }
        _ => Format::Csv,
    };
    Ok(asked.unwrap_or(by_ending))
}

/// Refuses an output `path` that is also one of the command's `other` files.
pub fn keep_apart<'a>(path: &Path, other: impl IntoIterator<Item = &'a PathBuf>) -> Result {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    // A device, such as /dev/null, can take several outputs.
    let is_plain_file = path.is_file() || !path.exists();
    if is_plain_file && other.into_iter().any(|other| resolved(other) == resolved(path)) {
        let problem = "this command uses that file already; choose another name for the output";
        return Err(Error::in_file(path, problem).into());
    }
    Ok(())
}
