//! Rows of cells as CSV, tab-separated text or JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use clap::ValueEnum;

use crate::terminal::printable;

/// The text that is gathered before it is written.
const BUFFER_BYTES: usize = 1 << 16;

/// How a table is written.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Text with commas between the cells
    Csv,
    /// Text with tabs between the cells
    Tsv,
    /// JSON Lines: an object for each row
    Jsonl,
    /// One JSON list of those objects
    Json,
}

impl Format {
    fn is_json(self) -> bool {
        matches!(self, Format::Jsonl | Format::Json)
    }

    fn separator(self) -> u8 {
        if self == Format::Tsv { b'\t' } else { b',' }
    }

    /// A text as a cell of this format.
    pub fn encode(self, text: &str) -> EncodedText {
        let mut bytes = Vec::new();
        self.push_text(text, &mut bytes);
        EncodedText(bytes)
    }

    fn push_text(self, text: &str, out: &mut Vec<u8>) {
        // Times and most names need no care in any format.
        let is_plain =
            |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b' ' | b'-' | b'.' | b'/' | b':' | b'_' | b'+');
        // A fold has no early exit, so it checks many bytes at once.
        let is_safe = text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().fold(true, |all, byte| all & is_plain(byte));
        if !is_safe {
            out.extend_from_slice(self.escaped(text).as_bytes());
        } else if self.is_json() {
            out.push(b'"');
            out.extend_from_slice(text.as_bytes());
            out.push(b'"');
        } else {
            out.extend_from_slice(text.as_bytes());
        }
    }

    /// Any text as a cell that neither a parser, a terminal nor a spreadsheet can mistake.
    fn escaped(self, text: &str) -> String {
        if self.is_json() {
            return printable(&serde_json::Value::from(text).to_string()).into_owned();
        }
        let text = printable(text);
        let text = without_formula(&text);
        if text.contains(['"', self.separator().into()]) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text.into_owned()
        }
    }
}

/// Text that a spreadsheet would run as a formula gets an apostrophe before it.
fn without_formula(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// A text that is quoted and escaped already, since it comes in many rows.
#[derive(Clone)]
pub struct EncodedText(Vec<u8>);

/// One value of a row.
pub enum Cell<'a> {
    Count(u64),
    Number(f32),
    /// A number in a sensor's units, which may vary only in its last digits.
    Reading(f64),
    Text(&'a str),
    Encoded(&'a EncodedText),
    Empty,
}

impl<'a> From<Option<&'a str>> for Cell<'a> {
    fn from(text: Option<&'a str>) -> Self {
        text.map_or(Self::Empty, Self::Text)
    }
}

/// Rows of cells under named columns.
pub struct Sheet<W: Write> {
    format: Format,
    /// What stands before each column's cell.
    prefixes: Vec<Vec<u8>>,
    buffer: Vec<u8>,
    rows: u64,
    out: W,
}

impl<W: Write> Sheet<W> {
    /// Begins a sheet, with a header if its `format` has one.
    pub fn new(out: W, format: Format, columns: Vec<String>) -> io::Result<Self> {
        let mut prefixes = Vec::new();
        for name in &columns {
            let is_first = prefixes.is_empty();
            prefixes.push(if format.is_json() {
                let EncodedText(key) = format.encode(name);
                [if is_first { b"{" } else { b"," }, &key[..], b":"].concat()
            } else if is_first {
                Vec::new()
            } else {
                vec![format.separator()]
            });
        }
        let mut sheet = Self { format, prefixes, buffer: Vec::new(), rows: 0, out };
        match format {
            Format::Csv | Format::Tsv => sheet.row(columns.iter().map(|name| Cell::Text(name)))?,
            Format::Json => sheet.buffer.push(b'['),
            Format::Jsonl => {}
        }
        Ok(sheet)
    }

    /// Adds a row, which has a cell for each column.
    pub fn row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> io::Result<()> {
        let Self { format, prefixes, buffer, .. } = self;
        if *format == Format::Json {
            buffer.extend_from_slice(if self.rows == 0 { b"\n" } else { b",\n" });
        }
        let mut prefixes = prefixes.iter();
        cells.for_each(|cell| {
            match prefixes.next().map(Vec::as_slice) {
                Some(&[separator]) => buffer.push(separator),
                prefix => buffer.extend_from_slice(prefix.unwrap_or_default()),
            }
            match cell {
                Cell::Count(count) => buffer.extend_from_slice(itoa::Buffer::new().format(count).as_bytes()),
                Cell::Number(number) if number.is_finite() => {
                    buffer.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes());
                }
                Cell::Reading(number) if number.is_finite() => {
                    buffer.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes());
                }
                Cell::Text(text) => format.push_text(text, buffer),
                Cell::Encoded(EncodedText(text)) => buffer.extend_from_slice(text),
                Cell::Number(_) | Cell::Reading(_) | Cell::Empty if format.is_json() => {
                    buffer.extend_from_slice(b"null")
                }
                Cell::Number(_) | Cell::Reading(_) | Cell::Empty => {}
            }
        });
        buffer.extend_from_slice(match format {
            Format::Csv | Format::Tsv => b"\n",
            Format::Jsonl => b"}\n",
            Format::Json => b"}",
        });
        self.rows += 1;
        if self.buffer.len() >= BUFFER_BYTES { self.drain() } else { Ok(()) }
    }

    /// Writes out the buffer.
    fn drain(&mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    /// Hands on the rows so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.drain()?;
        self.out.flush()
    }

    /// Ends the sheet, and gives back where it was written to.
    pub fn finish(mut self) -> io::Result<W> {
        if self.format == Format::Json {
            self.buffer.extend_from_slice(b"\n]\n");
        }
        self.drain()?;
        Ok(self.out)
    }
}
