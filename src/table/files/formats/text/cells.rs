//! A line to its cells, without allocating.

use csv_core::{ReaderBuilder, Terminator};

/// The separator that stands for any run of spaces and tabs.
pub const SPACES: u8 = b' ';

/// Splits lines at one separator, into buffers that it keeps.
pub struct Splitter {
    separator: u8,
    csv: Box<csv_core::Reader>,
    /// The line with one space for each run of them.
    squeezed: Vec<u8>,
    /// The cells one after another, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
}

/// The cells of one line, without quotes or padding.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    text: &'a str,
    ends: &'a [usize],
}

impl Splitter {
    pub fn new(separator: u8) -> Splitter {
        // Lines are already cut, so the terminator is a byte that UTF-8 never holds.
        let csv = Box::new(ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(0xff)).build());
        Splitter { separator, csv, squeezed: Vec::new(), text: Vec::new(), ends: Vec::new() }
    }

    pub fn split(&mut self, line: &str) -> Cells<'_> {
        let mut line = line.as_bytes();
        if self.separator == SPACES {
            self.squeezed.clear();
            for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
                self.squeezed.extend_from_slice(word);
                self.squeezed.push(SPACES);
            }
            self.squeezed.pop();
            line = &self.squeezed;
        }
        if self.text.len() < line.len() + 2 {
            self.text.resize(line.len() + 2, 0);
            self.ends.resize(line.len() + 2, 0);
        }
        self.csv.reset();
        let (_, _, written, cells) = self.csv.read_record(line, &mut self.text, &mut self.ends);
        // Empty input ends the last cell.
        let (_, _, _, last) = self.csv.read_record(&[], &mut self.text[written..], &mut self.ends[cells..]);
        Cells { text: str::from_utf8(&self.text[..written]).unwrap_or_default(), ends: &self.ends[..cells + last] }
    }
}

impl<'a> Cells<'a> {
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// One cell; empty beyond the end of the line.
    pub fn get(self, index: usize) -> &'a str {
        let Some(&end) = self.ends.get(index) else { return "" };
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        let cell = self.text.get(start..end).unwrap_or_default().trim();
        // A quote after a separator and a space is still there.
        cell.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim)
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |index| self.get(index))
    }
}
