//! Excel workbooks.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::in_memory::{self, TextTable};
use super::{check_loaded, damaged, guarded};
use crate::table::files::source::Opener;
use crate::table::files::value::CellKind;
use crate::table::files::{MAX_COLUMNS, ReadOptions, value};
use crate::table::names::{key, list, quote};
use crate::table::{Problem, TableError};

const FORMAT: &str = "xlsx";

/// The rows of a sheet in Excel.
const MAX_ROWS: usize = 1 << 20;

const MIDNIGHT: &str = " 00:00:00";

type Workbook = Xlsx<BufReader<File>>;

/// A cell that is not empty.
struct SheetCell {
    column: usize,
    text: String,
}

/// The sheet that is read.
struct ChosenSheet {
    table: TextTable,
    /// Says which it is, if the workbook has others.
    note: Option<String>,
}

/// Reads the sheet that `options` name, or else the first visible one in which several rows hold numbers.
pub fn load<'a>(path: &Path, options: &'a ReadOptions) -> Result<Opener<'a>, TableError> {
    let archive = zip::ZipArchive::new(BufReader::new(File::open(path)?)).map_err(|error| damaged(FORMAT, error))?;
    // The markup is several times the size of the cells, and is not held.
    check_loaded((archive.decompressed_size().unwrap_or(0) / 4).try_into().unwrap_or(u64::MAX))?;
    let file = archive.into_inner();
    let ChosenSheet { table, note } = guarded(FORMAT, || {
        let workbook = Xlsx::new(file).map_err(|error| damaged(FORMAT, error))?;
        choose(workbook, options)
    })?;
    let opener = if options.transpose {
        let open_lines = table.lines();
        in_memory::transposed(open_lines()?.skipping(options.skip)?, options)?
    } else {
        table.opener(options.skip, options)
    };
    Ok(Box::new(move || {
        let mut opened = opener()?;
        opened.head.notes.splice(..0, note.clone());
        Ok(opened)
    }))
}

fn choose(mut workbook: Workbook, options: &ReadOptions) -> Result<ChosenSheet, TableError> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible || options.sheet.is_some());
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &options.sheet {
        let Some(name) = names.iter().find(|name| key(name) == key(wanted)) else {
            return Err(Problem::MissingSheet { missing: wanted.clone(), present: names }.into());
        };
        return Ok(ChosenSheet { table: as_text(&rows(&mut workbook, name)?)?, note: None });
    }
    for name in &names {
        let rows = rows(&mut workbook, name)?;
        let numeric = rows.iter().filter(|row| row.iter().any(|cell| CellKind::of(&cell.text) == CellKind::Number));
        if numeric.take(2).count() == 2 || names.len() == 1 {
            let note = || format!("read sheet {} of {}; `--sheet` chooses another", quote(name), list(&names));
            return Ok(ChosenSheet { table: as_text(&rows)?, note: (names.len() > 1).then(note) });
        }
    }
    Err(Problem::NoSheet(names).into())
}

/// The cells that are not empty, for each row of a sheet.
fn rows(workbook: &mut Workbook, sheet: &str) -> Result<Vec<Vec<SheetCell>>, TableError> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(|error| damaged(FORMAT, error))?;
    let mut rows = Vec::new();
    let mut bytes = 0;
    while let Some(cell) = cells.next_cell().map_err(|error| damaged(FORMAT, error))? {
        let (row, column) = cell.get_position();
        let row = row as usize;
        let column = column as usize;
        let text = text(cell.get_value());
        if text.is_empty() {
            continue;
        }
        if row >= MAX_ROWS {
            return Err(damaged(FORMAT, "a cell lies below the last row of a sheet"));
        }
        if column >= MAX_COLUMNS {
            return Err(Problem::TooManyColumns(MAX_COLUMNS).at(row + 1));
        }
        bytes += (text.len() + size_of::<SheetCell>()) as u64;
        check_loaded(bytes)?;
        rows.resize_with(rows.len().max(row + 1), Vec::new);
        rows[row].push(SheetCell { column, text });
    }
    Ok(rows)
}

/// The sheet as text whose lines have the numbers of its rows, without the columns that are empty throughout.
fn as_text(rows: &[Vec<SheetCell>]) -> Result<TextTable, Problem> {
    let used: BTreeSet<usize> = rows.iter().flatten().map(|cell| cell.column).collect();
    let used = Vec::from_iter(used);
    check_loaded(rows.iter().filter(|row| !row.is_empty()).count() as u64 * used.len() as u64)?;
    // Excel keeps a date as its midnight.
    let has_hour = |text: &str| value::has_clock(text) && !text.ends_with(MIDNIGHT);
    let timed_cells = rows.iter().flatten().filter(|cell| has_hour(&cell.text));
    let timed: BTreeSet<usize> = timed_cells.map(|cell| cell.column).collect();
    let mut table = TextTable::new(b',');
    for row in rows {
        let mut cells = vec![""; if row.is_empty() { 0 } else { used.len() }];
        for SheetCell { column, text } in row {
            let text = if timed.contains(column) { text } else { text.trim_end_matches(MIDNIGHT) };
            cells[used.partition_point(|other| other < column)] = text;
        }
        table.push(cells.into_iter())?;
    }
    Ok(table)
}

/// The cell as a CSV export would have it.
fn text(cell: &DataRef) -> String {
    match cell {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => {
            let text = number.to_string();
            // A last zero keeps the point of `1.234` from being taken for a mark of thousands.
            if text.contains('.') && value::shown_mark(&text).is_none() { text + "0" } else { text }
        }
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(time) => time_text(time),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

/// A date and time in ISO form, or a time of day or a duration alone.
fn time_text(time: &ExcelDateTime) -> String {
    let clock = |milliseconds: u64| {
        let seconds = milliseconds / 1000;
        let rest = milliseconds % 1000;
        let fraction = if rest > 0 { format!(".{rest:03}") } else { String::new() };
        format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    if time.is_duration() || time.as_f64() < 1.0 {
        // Excel counts in days.
        return clock((time.as_f64() * 86_400_000.0).round() as u64);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let seconds = (u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second);
    format!("{year:04}-{month:02}-{day:02} {}", clock(seconds * 1000 + u64::from(milli)))
}
