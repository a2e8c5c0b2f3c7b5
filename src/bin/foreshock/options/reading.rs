//! How a table is read.

use clap::Args;
use foreshock::table::{DateOrder, Decimal, Period, ReadOptions, RowRange};

/// What these options stand under in a command's help.
const HEADING: &str = "Reading the data";

/// How to read a table.
#[derive(Args)]
pub struct Reading {
    /// The data rows to read, from 1: 1-400, or 201- for the rest
    #[arg(long, value_name = "A-B", allow_hyphen_values = true, help_heading = HEADING)]
    rows: Option<RowRange>,
    /// Read the rows from this time on: 2026-10-24 or 2026-10-24T12:00
    #[arg(long, value_name = "TIME", help_heading = HEADING)]
    from: Option<String>,
    /// Read the rows before this time
    #[arg(long, value_name = "TIME", help_heading = HEADING)]
    until: Option<String>,
    /// In a fleet, the column that names the asset of each row
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    stream: Option<String>,
    /// The column that marks faulty rows with 0, 1, true or false; it is never a sensor
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    label: Option<String>,
    /// The column of times, or DATE,TIME [default: the one whose times change most]
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    time: Option<String>,
    /// In a file with one reading a line, the column that names the sensor; several are joined [default: by its structure]
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    tag: Option<String>,
    /// In such a file, the column that holds the reading [default: by its structure]
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    value: Option<String>,
    /// The lines to skip before the header
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true, help_heading = HEADING)]
    skip: usize,
    /// The order of dates such as 01/02/03, if the file does not show it: day-first, month-first or year-first
    #[arg(long, value_name = "ORDER", help_heading = HEADING)]
    dates: Option<DateOrder>,
    /// Put the readings on a grid with this period, such as 10s or 5min [default: the model's, or the data's own]
    #[arg(long, value_name = "PERIOD", help_heading = HEADING)]
    every: Option<Period>,
    /// Keep every Nth row, after a low-pass filter [default: as when the model was fitted]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    decimate: Option<usize>,
    /// The file has a row for each sensor and a column for each time
    #[arg(long, help_heading = HEADING)]
    transpose: bool,
    /// The sheet of a workbook [default: the first with numbers]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    sheet: Option<String>,
    /// The decimal mark, if the file does not show what 1,234 means: point or comma
    #[arg(long, value_name = "MARK", help_heading = HEADING)]
    decimal: Option<Decimal>,
}

impl Reading {
    /// These options, for the sensors and the pace of `base`.
    pub fn options(&self, base: ReadOptions) -> ReadOptions {
        ReadOptions { label: self.label.clone(), ..self.chosen_rows(base) }
    }

    /// Whether they name a column of labels.
    pub fn has_label(&self) -> bool {
        self.label.is_some()
    }

    /// The options without labels.
    pub fn chosen_rows(&self, base: ReadOptions) -> ReadOptions {
        ReadOptions { rows: self.rows, from: self.from.clone(), until: self.until.clone(), ..self.whole_file(base) }
    }

    /// The options without their choice of rows, and without labels.
    pub fn whole_file(&self, base: ReadOptions) -> ReadOptions {
        ReadOptions {
            stream: self.stream.clone(),
            decimal: self.decimal,
            decimate: self.decimate,
            transpose: self.transpose,
            sheet: self.sheet.clone(),
            time: self.time.clone(),
            tag: self.tag.clone(),
            value: self.value.clone(),
            skip: self.skip,
            dates: self.dates,
            every: self.every,
            ..base
        }
    }
}
