//! Bytes to numbered lines of text, in bounded memory and without reading ahead.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::table::files::MAX_LINE_BYTES;
use crate::table::files::source::Input;
use crate::table::{Problem, TableError};

const BUFFER_BYTES: usize = 1 << 16;

/// A line without its line end. In a file it runs on over line ends within quotes.
#[derive(Default)]
pub struct Line {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
    /// Why the text is empty, for a line that could not be read.
    pub flaw: Option<Problem>,
    /// Whether the input ended within it.
    pub unfinished: bool,
}

impl Line {
    /// The text of a comment or an annotation: what follows `# `, `##`, or the `#` of a word with small letters. That
    /// keeps `#N/A` and a column called `#` from being one.
    pub fn comment(&self) -> Option<&str> {
        let rest = self.text.strip_prefix('#')?;
        let is_word = rest.chars().take_while(|c| c.is_alphabetic()).any(char::is_lowercase);
        (is_word || rest.starts_with([' ', '#'])).then(|| rest.trim_start_matches('#').trim_start_matches(' '))
    }

    /// Whether there is nothing but separators, as in a spreadsheet's empty row.
    pub fn is_blank(&self) -> bool {
        self.flaw.is_none() && self.text.chars().all(|c| c.is_whitespace() || ",;|\"\u{1a}".contains(c))
    }
}

/// The lines of a file or a live stream.
pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    /// Whether a read may wait for a row that is not yet written.
    pub live: bool,
    /// Lines that were taken as a sample, and are to be read again.
    pub unread: VecDeque<Line>,
    /// Whether quotes are those of delimited text, within which a line goes on.
    pub has_quoted_cells: bool,
    /// The longest line.
    pub max_bytes: usize,
    /// The lines that have been taken from the input.
    count: usize,
    /// The last line ended in CR. Looking for the LF at once could block, so the next line drops it.
    after_cr: bool,
    at_end: bool,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Lines> {
        let file = File::open(path)?;
        let zipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        Lines::new(if zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) }, Input::File)
    }

    /// The lines of `input`, whose encoding is judged by its first bytes.
    pub fn new(input: Box<dyn Read>, kind: Input) -> io::Result<Lines> {
        let live = kind == Input::Live;
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let mut head = Vec::new();
        let arrived = if live { fill(&mut input)?.len() } else { BUFFER_BYTES };
        input.by_ref().take(arrived as u64).read_to_end(&mut head)?;
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&head, false);
        // The bytes of `°C` are also a Chinese character. The hint lets Windows-1252 win such close calls.
        let encoding = detector.guess(Some(b"uk"), Utf8Detection::Allow);
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .build(Cursor::new(head).chain(input));
        let input = BufReader::with_capacity(BUFFER_BYTES, Box::new(text) as Box<dyn Read>);
        Ok(Lines {
            input,
            live,
            unread: VecDeque::new(),
            has_quoted_cells: true,
            max_bytes: MAX_LINE_BYTES,
            count: 0,
            after_cr: false,
            at_end: false,
        })
    }

    /// Passes over the first `count` lines, whatever they hold.
    pub fn skipping(mut self, count: usize) -> Result<Lines, TableError> {
        let mut skipped = Vec::new();
        while self.count < count && self.append_line(&mut skipped)? {
            skipped.clear();
        }
        Ok(self)
    }

    /// Whether the first line that is not blank is JSON, or the end of an object, as when a feed is joined in mid-line.
    pub fn holds_json(&mut self) -> Result<bool, TableError> {
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            if !self.append_line(&mut bytes)? {
                return Ok(false);
            }
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let line = text.trim();
        let opens = line.trim_start_matches(['[', ' ']).starts_with('{') || line == "[";
        let is_json = opens || (line.ends_with('}') && (line.contains("\":") || !line.contains('{')));
        self.unread.push_back(Line { number: self.count, text, ..Line::default() });
        Ok(is_json)
    }

    /// Whether a whole line has arrived, so that [`read`](Self::read) will not wait.
    pub fn has_line(&self) -> bool {
        let buffer = self.input.buffer();
        let rest = buffer.strip_prefix(b"\n").filter(|_| self.after_cr).unwrap_or(buffer);
        !self.unread.is_empty() || memchr::memchr2(b'\n', b'\r', rest).is_some()
    }

    /// Reads the next line into `line`, reusing its memory. Returns false at the end of the input.
    ///
    /// A line that is too long or leaves a quote open is an error in a file, and a `flaw` in a live stream.
    pub fn read(&mut self, line: &mut Line) -> Result<bool, TableError> {
        if let Some(unread) = self.unread.pop_front() {
            *line = unread;
            return Ok(true);
        }
        let mut bytes = std::mem::take(&mut line.text).into_bytes();
        bytes.clear();
        line.number = self.count + 1;
        line.flaw = None;
        if !self.append_line(&mut bytes)? {
            return Ok(false);
        }
        line.unfinished = self.at_end;
        let mut quoted =
            !line.unfinished && self.has_quoted_cells && quoting_after(&bytes, Quoting::Outside) == Quoting::Inside;
        if bytes.len() > self.max_bytes {
            line.flaw = Some(Problem::LineTooLong(self.max_bytes));
        }
        while quoted && line.flaw.is_none() {
            bytes.push(b' ');
            let start = bytes.len();
            // In a live stream one stray quote would hold back every later row.
            if self.live || !self.append_line(&mut bytes)? || bytes.len() > self.max_bytes {
                line.flaw = Some(Problem::OpenQuote);
            }
            quoted = quoting_after(&bytes[start..], Quoting::Inside) == Quoting::Inside;
        }
        if let Some(flaw) = line.flaw.take_if(|_| !self.live) {
            return Err(flaw.at(line.number));
        }
        if line.flaw.is_none() {
            line.text = String::from_utf8(bytes).map_err(|_| Problem::NotText.at(line.number))?;
        }
        Ok(true)
    }

    /// Appends the text up to the next LF, CR or CRLF, stopping a little past the limit.
    fn append_line(&mut self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let start = bytes.len();
        self.count += 1;
        // A live stream reads on to the end of a long line, so as to go on with the next.
        while self.live || bytes.len() <= self.max_bytes {
            let buffer = fill(&mut self.input)?;
            if buffer.is_empty() {
                self.at_end = true;
                return Ok(bytes.len() > start);
            }
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            if bytes.len() <= self.max_bytes {
                bytes.extend_from_slice(&buffer[..length]);
            }
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                break;
            }
        }
        Ok(true)
    }
}

/// `fill_buf`, tried again after a signal.
fn fill<R: Read>(input: &mut BufReader<R>) -> io::Result<&[u8]> {
    while let Err(error) = input.fill_buf() {
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(input.buffer())
}

/// Where some text stands in relation to the quotes around a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Inside,
    Outside,
}

/// How `text` ends if it starts with this `quoting`. A quote opens a cell only after a separator, so `2" pipe` does not.
fn quoting_after(text: &[u8], mut quoting: Quoting) -> Quoting {
    let mut closed_at = None;
    for at in memchr::memchr_iter(b'"', text) {
        if quoting == Quoting::Inside {
            quoting = Quoting::Outside;
            closed_at = Some(at);
        } else if at == 0 || b",;\t| ".contains(&text[at - 1]) || closed_at == Some(at - 1) {
            // The last case is a doubled quote, which stands for one.
            quoting = Quoting::Inside;
        }
    }
    quoting
}
