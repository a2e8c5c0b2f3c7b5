//! Which of the first lines are titles, which is the header, and where the data start.

use std::collections::{BTreeMap, HashSet};

use super::cells::{SPACES, Splitter};
use super::lines::Line;
use super::separator;
use crate::table::files::value::{CellKind, has_clock};
use crate::table::files::{Columns, Decimal, MAX_COLUMNS, ReadOptions, structure};
use crate::table::names::key;
use crate::table::roles::is_time_name;
use crate::table::{Problem, TableError};

/// The most lines of units and descriptions between the header and the data, where times show which lines are data.
const MOST_UNIT_LINES: usize = 3;
/// The lines in a row that must look like data before a live stream is taken to have no header that its model knows.
const CONVINCING_LINES: usize = 3;

/// What the caller, and above all a model's sensors, tell about the table.
#[derive(Default)]
pub struct Wanted {
    /// Names to look for in the header.
    names: HashSet<String>,
    /// The highest position, where the sensors go by number.
    last_position: Option<usize>,
    /// The separator and the decimal mark, where they are known.
    separator: Option<u8>,
    mark: Option<Decimal>,
}

impl Wanted {
    pub fn new(separator: Option<u8>, options: &ReadOptions) -> Wanted {
        let base = Wanted { separator, mark: options.decimal, ..Wanted::default() };
        let Columns::Named(names) = &options.columns else { return base };
        let positions = names.iter().map(|name| name.parse().ok().filter(|&position: &usize| position > 0));
        match positions.collect::<Option<Vec<_>>>() {
            Some(positions) => Wanted { last_position: positions.into_iter().max(), ..base },
            None => Wanted { names: names.iter().map(|name| key(name)).collect(), ..base },
        }
    }
}

/// One line of the sample.
pub struct Row {
    pub cells: Vec<String>,
    kinds: Vec<CellKind>,
    pub comment: bool,
}

impl Row {
    fn count(&self, kind: CellKind) -> usize {
        self.kinds.iter().filter(|&&other| other == kind).count()
    }

    /// The cells that are numbers or times.
    fn values(&self) -> usize {
        if self.comment { 0 } else { self.count(CellKind::Number) + self.count(CellKind::Time) }
    }

    fn filled(&self) -> usize {
        self.cells.len() - self.count(CellKind::Empty)
    }

    /// The cells up to the last one that is not empty.
    fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// The different cells. An empty first cell is one, since that is how an index is headed.
    fn distinct(&self) -> usize {
        let named = self.cells.iter().enumerate().filter(|(column, cell)| *column == 0 || !cell.is_empty());
        named.map(|(_, cell)| cell).collect::<HashSet<_>>().len()
    }

    /// Whether the cells are words. Beside a missing time, a `1` is the unit of a ratio.
    fn has_only_units(&self) -> bool {
        let ones = self.cells.iter().skip(1).filter(|cell| *cell == "1").count();
        let values_that_are_units = if self.count(CellKind::Text) > ones { ones } else { 0 };
        self.values() == values_that_are_units
    }

    fn names_a_time(&self) -> bool {
        self.cells.iter().any(|cell| is_time_name(cell))
    }

    /// Whether a cell is a number with a decimal mark, which no header has.
    pub fn has_fractions(&self) -> bool {
        self.cells.iter().zip(&self.kinds).any(|(cell, &kind)| kind == CellKind::Number && cell.contains(['.', ',']))
    }

    /// Whether the cells count 0, 1, 2 and so on, which is how pandas heads the columns of an array.
    fn counts_from_zero(&self) -> bool {
        let cells = &self.cells[usize::from(self.kinds.first() == Some(&CellKind::Empty))..];
        cells.len() > 1 && cells.iter().enumerate().all(|(column, cell)| cell.parse() == Ok(column))
    }
}

/// Where the table starts among the rows of a page.
#[derive(Clone, Copy)]
pub struct TableStart {
    pub header: Option<usize>,
    /// The first data row, or the number of rows if there is none.
    pub data: usize,
}

/// The sample, split into cells.
pub struct Page<'a> {
    pub separator: u8,
    pub rows: Vec<Row>,
    /// The usual number of cells in a data row.
    pub width: usize,
    wanted: &'a Wanted,
}

impl<'a> Page<'a> {
    pub fn new(sample: &[Line], wanted: &'a Wanted) -> Result<Page<'a>, TableError> {
        let separator = wanted.separator.unwrap_or_else(|| match separator::find(sample, &wanted.names) {
            b',' if separator::is_one_column(sample, wanted.mark) => b';',
            found => found,
        });
        let mut splitter = Splitter::new(separator);
        let mut rows = Vec::new();
        for line in sample {
            let cells = splitter.split(line.comment().unwrap_or(&line.text));
            if cells.len() > MAX_COLUMNS {
                return Err(Problem::TooManyColumns(MAX_COLUMNS).at(line.number));
            }
            rows.push(Row {
                cells: cells.iter().map(str::to_owned).collect(),
                kinds: cells.iter().map(CellKind::of).collect(),
                comment: line.comment().is_some(),
            });
        }
        Ok(Page { separator, width: usual_width(&rows), rows, wanted })
    }

    /// Whether a live stream has come to its first data row, and is not still in a title that holds a number.
    pub fn shows_data(&self) -> bool {
        let Some(last) = self.rows.last() else { return false };
        let start = self.table_start();
        if start.data == self.rows.len() {
            return false;
        }
        if self.named_header().is_some() {
            return true;
        }
        let names = &self.wanted.names;
        if let Some(header) = start.header {
            let names_a_sensor = last.values() > 0 && last.cells.iter().any(|cell| names.contains(&key(cell)));
            if structure::is_long_header(&self.rows[header].cells) || names_a_sensor {
                return true;
            }
            if names.is_empty() {
                return last.values() > 0 || last.cells.len() > 1;
            }
        }
        // Above the header that a model waits for, a line of settings may have a word and several numbers.
        if !names.is_empty() && last.kinds[0] == CellKind::Text {
            let is_mostly_values = |row: &Row| 2 * row.values() >= row.filled() && row.values() > 1;
            let latest = self.rows.last_chunk::<CONVINCING_LINES>();
            return latest.is_some_and(|rows| rows.iter().all(is_mostly_values));
        }
        let is_wide_enough = self.wanted.last_position.is_some_and(|position| last.cells.len() >= position);
        2 * last.values() > last.filled() || (is_wide_enough && (last.values() > 0 || last.distinct() == 1))
    }

    /// The header's row and the first data row.
    pub fn table_start(&self) -> TableStart {
        match self.named_header().or_else(|| self.likely_header()) {
            Some(header) => TableStart { header: Some(header), data: header + 1 + self.unit_lines(header) },
            None => TableStart { header: None, data: self.title_lines() },
        }
    }

    /// The rows above a table that has no header.
    fn title_lines(&self) -> usize {
        // A title or a `key, value` line may be padded to the table's width.
        let is_title = |row: &Row| {
            row.kinds.first() == Some(&CellKind::Text) && (2 * row.filled() <= self.width || row.used() > self.width)
        };
        self.rows.iter().take_while(|row| row.comment || row.cells.len() < self.width || is_title(row)).count()
    }

    /// The rows of units and descriptions below the `header`.
    fn unit_lines(&self, header: usize) -> usize {
        let names = &self.rows[header];
        let below = &self.rows[header + 1..];
        let is_timed = names.names_a_time() || below.iter().any(|row| row.count(CellKind::Time) > 0);
        // Without a time, only variety tells a row of units from a row in which every sensor says `Bad`.
        let is_units = |row: &&Row| {
            let has_only_words = if is_timed { row.has_only_units() } else { row.values() == 0 && row.distinct() > 1 };
            has_only_words && row.cells.len() >= names.used()
        };
        below.iter().take(if is_timed { MOST_UNIT_LINES } else { 1 }).take_while(is_units).count()
    }

    /// The first row that holds most of the model's names.
    fn named_header(&self) -> Option<usize> {
        let names = &self.wanted.names;
        let found = |row: &Row| names.intersection(&row.cells.iter().map(|cell| key(cell)).collect()).count();
        let is_header =
            |row: &Row| row.count(CellKind::Time) == 0 && !row.has_fractions() && 2 * found(row) > names.len();
        let at = if names.is_empty() { None } else { self.rows.iter().position(is_header) };
        // In a long table the names are in the data.
        at.filter(|&at| !self.rows[..at].iter().any(|row| structure::is_long_header(&row.cells)))
    }

    /// Of the rows above the data, the one with the most different names: titles, groups and units have fewer.
    fn likely_header(&self) -> Option<usize> {
        let most_values = self.rows.iter().map(Row::values).max().unwrap_or(0);
        let has_fractions = self.rows.iter().any(Row::has_fractions);
        let could_be_names = |row: &Row| {
            let is_mostly_words =
                row.count(CellKind::Text) > row.count(CellKind::Number) && row.values() < most_values.max(1);
            let looks_named = is_mostly_words || row.names_a_time() || (has_fractions && row.counts_from_zero());
            looks_named && row.count(CellKind::Time) == 0 && !row.has_fractions()
        };
        let is_data =
            |row: &Row| row.cells.len() >= self.width && 2 * row.values() > most_values && !could_be_names(row);
        let first_data = self.rows.iter().position(is_data).unwrap_or(self.rows.len());
        let above = &self.rows[..first_data.max(self.preamble())];
        let used =
            self.rows[above.len()..].iter().find(|row| row.cells.len() >= self.width).map_or(self.width, Row::used);
        let spans_table = |row: &Row| match self.separator {
            // Any sentence has cells here, so only a count that fits shows a header.
            SPACES => row.cells.len() == self.width || (row.cells.len() + 1 == self.width && self.starts_with_key()),
            _ => 2 * row.distinct() > used || (row.distinct() > 1 && row.filled() == row.cells.len()),
        };
        let candidates = above.iter().enumerate().filter(|(_, row)| could_be_names(row) && spans_table(row));
        candidates.rev().max_by_key(|(_, row)| (row.distinct().min(self.width), row.names_a_time())).map(|(at, _)| at)
    }

    /// The lines of settings, such as `Samples 60 60 60`, and the header after them: each starts with a word, where
    /// the data start with a value.
    fn preamble(&self) -> usize {
        let starts_with_value = |row: &Row| !row.comment && row.kinds.first().is_some_and(|kind| kind.is_value());
        let lines = self.rows.iter().position(starts_with_value).unwrap_or(0);
        // A few rows are enough to show that the data keep starting so.
        let rest_is_data = self.rows[lines..].iter().take(20).all(starts_with_value);
        let ends_with_names = lines > 0 && self.rows[lines - 1].values() == 0;
        if ends_with_names && rest_is_data { lines } else { 0 }
    }

    /// Whether the data rows start with a time or a row number, which some programs leave out of the header.
    fn starts_with_key(&self) -> bool {
        let rows = self.rows.iter().filter(|row| row.cells.len() == self.width && row.values() > 0);
        let numbered = |at: usize, row: &Row| row.cells[0].parse() == Ok(at + 1);
        rows.take(5).enumerate().all(|(at, row)| row.kinds[0] == CellKind::Time || numbered(at, row))
    }

    /// The header's cells, one for each column.
    pub fn names(&self, header: usize, start: usize) -> Vec<String> {
        let row = &self.rows[header];
        let data = &self.rows[start..];
        let mut names = row.cells.clone();
        let has_one_more_cell = |other: &&Row| other.used() == names.len() + 1 && other.cells.len() == self.width;
        if let Some(first) = data.first().filter(has_one_more_cell).filter(|_| self.starts_with_key()) {
            // Spaces cut a time stamp in two under its one name; R writes no name above its row numbers.
            if self.separator == SPACES && first.cells.get(1).is_some_and(|cell| has_clock(cell)) {
                names.insert(1, String::new());
            } else if !row.names_a_time() && row.used() == names.len() && !row.cells[0].is_empty() {
                names.insert(0, String::new());
            }
        }
        let used = data.iter().map(Row::used).max().unwrap_or(0);
        // Separators at the end of every line make no columns.
        while names.len() > used && names.pop_if(|name| name.is_empty()).is_some() {}
        names
    }
}

/// The commonest number of cells among the rows that hold values, and then among all rows.
fn usual_width(rows: &[Row]) -> usize {
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    struct Votes {
        rows_with_values: usize,
        rows: usize,
    }
    let mut by_width: BTreeMap<usize, Votes> = BTreeMap::new();
    for row in rows {
        let votes = by_width.entry(row.cells.len()).or_default();
        votes.rows_with_values += usize::from(row.values() > 0);
        votes.rows += 1;
    }
    by_width.into_iter().max_by_key(|&(_, votes)| votes).map_or(0, |(width, _)| width)
}
