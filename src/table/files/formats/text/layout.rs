//! Takes a sample of the first lines, and learns the table's shape from it.

use super::lines::{Line, Lines};
use super::page::{Page, TableStart, Wanted};
use crate::table::files::source::SAMPLE_ROWS;
use crate::table::files::{MAX_LINE_BYTES, ReadOptions};
use crate::table::names::quote;
use crate::table::roles::is_named;
use crate::table::{Problem, TableError};

/// A live stream is examined anew after each line, so it is given fewer lines to show a table in.
const LIVE_SAMPLE_LINES: usize = 50;

/// A zero byte within this many lines of its start shows a file to be binary.
const BINARY_CHECK_LINES: usize = 5;

/// The names of a last column that rows fill only now and then.
const REMARK_NAMES: &str = "comment comments note notes remark remarks kommentar bemerkung";

/// The shape of a table.
pub struct TextLayout {
    pub separator: u8,
    /// A cell for each column, empty where the column has no name.
    pub header: Vec<String>,
    /// The header as written, to know it again where files were joined.
    pub header_line: Option<String>,
    /// The cells of the first data rows.
    pub sample: Vec<Vec<String>>,
    /// The columns for remarks after the last of `header`, which a row need not have.
    pub remarks: usize,
    pub notes: Vec<String>,
}

impl TextLayout {
    /// Reads a sample, and leaves `lines` at the first data row. Of a live stream it takes nothing after that row.
    pub fn read(lines: &mut Lines, separator: Option<u8>, options: &ReadOptions) -> Result<TextLayout, TableError> {
        let wanted = Wanted::new(separator, options);
        let FirstLines { filled, empty_rows } = FirstLines::read(lines, &wanted)?;
        let page = Page::new(&filled, &wanted)?;
        let start = page.table_start();
        let awaits_rows = lines.live && start.header.is_some();
        if start.data == filled.len() && !awaits_rows {
            return Err(Problem::NoRows.into());
        }
        let mut header = match start.header {
            Some(header) => page.names(header, start.data),
            None => vec![String::new(); page.width],
        };
        let data = &page.rows[start.data..];
        // The one data row of a live stream may be outvoted by the lines of settings above it.
        let width = match data.first() {
            Some(first) if lines.live && start.header.is_some() => page.width.min(first.cells.len()),
            _ => page.width,
        };
        let mut remarks = 0;
        while header.len() > width && header.pop_if(|name| is_named(name, REMARK_NAMES)).is_some() {
            remarks += 1;
        }
        if let Some(first) = data.first()
            && !lines.live
            && data.iter().all(|row| row.cells.len() < header.len())
        {
            let ragged = Problem::Ragged { found: first.cells.len(), expected: header.len() };
            return Err(ragged.at(filled[start.data].number));
        }
        let notes = notes(&page, &filled, start);
        let data = page.rows.into_iter().skip(start.data);
        let layout = TextLayout {
            separator: page.separator,
            header_line: start.header.map(|header| filled[header].text.clone()),
            sample: data.filter(|row| !row.comment && row.cells.len() >= header.len()).map(|row| row.cells).collect(),
            header,
            remarks,
            notes,
        };
        // Empty rows say nothing of the layout, but the reader tells of those among the data.
        let first_data_line = filled.get(start.data).map_or(usize::MAX, |line| line.number);
        lines.unread.extend(filled.into_iter().chain(empty_rows).filter(|line| line.number >= first_data_line));
        lines.unread.make_contiguous().sort_by_key(|line| line.number);
        Ok(layout)
    }
}

/// The lines from which the layout is judged.
#[derive(Default)]
struct FirstLines {
    filled: Vec<Line>,
    /// Those that have nothing but separators.
    empty_rows: Vec<Line>,
}

impl FirstLines {
    fn read(lines: &mut Lines, wanted: &Wanted) -> Result<FirstLines, TableError> {
        let limit = if lines.live { LIVE_SAMPLE_LINES } else { SAMPLE_ROWS };
        let mut first = FirstLines::default();
        let mut bytes = 0;
        let mut line = Line::default();
        while first.filled.len() < limit && bytes < 2 * MAX_LINE_BYTES && lines.read(&mut line)? {
            if first.filled.len() < BINARY_CHECK_LINES && line.text.contains('\0') && !lines.live {
                return Err(Problem::NotText.into());
            }
            if !line.is_blank() {
                bytes += line.text.len();
                first.filled.push(std::mem::take(&mut line));
                if lines.live && Page::new(&first.filled, wanted)?.shows_data() {
                    break;
                }
            } else if !line.text.trim().is_empty() {
                bytes += line.text.len();
                first.empty_rows.push(std::mem::take(&mut line));
            }
        }
        Ok(first)
    }
}

/// What was skipped of the `lines` that make the `page`, or assumed about them.
fn notes(page: &Page, lines: &[Line], start: TableStart) -> Vec<String> {
    let titles = start.header.unwrap_or(start.data);
    let mut notes = Vec::new();
    notes.extend(skipped(&lines[..titles], "above the table"));
    if let Some(header) = start.header {
        notes.extend(skipped(&lines[header + 1..start.data], "below the header"));
        return notes;
    }
    if titles > 0 {
        notes.push(format!("no line has a name for each of the {} columns, so they go by number", page.width));
    }
    // Whole numbers above nothing but fractions may be the numbers of tags.
    if let [first, others @ ..] = &page.rows[start.data..]
        && !first.has_fractions()
        && others.len() > 1
        && others.iter().all(|row| row.has_fractions())
    {
        let line = lines[start.data].number;
        notes.push(format!("line {line} is read as data; if it is a header, put a letter in each name"));
    }
    notes
}

/// The note on skipped `lines`, if there are any.
fn skipped(lines: &[Line], whereabouts: &str) -> Option<String> {
    let first = lines.first()?;
    let last = lines.last()?;
    let span = if lines.len() == 1 { "line".to_owned() } else { format!("lines {} to", first.number) };
    Some(format!("skipped {span} {} {whereabouts}: {}", last.number, quote(&first.text)))
}
