//! Why a table could not be made or read.

use super::names::{list, quote};

/// What was wrong with a table, where, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{}{problem}", self.place())]
pub struct TableError {
    file: Option<String>,
    line: Option<usize>,
    problem: Box<Problem>,
}

impl TableError {
    /// What was wrong.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The line to blame, counted from 1 as an editor does.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    #[cfg(feature = "files")]
    pub(super) fn in_file(self, file: &str) -> TableError {
        TableError { file: Some(file.to_owned()), ..self }
    }

    fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}, line {line}: "),
            (Some(file), None) => format!("{file}: "),
            (None, Some(line)) => format!("line {line}: "),
            (None, None) => String::new(),
        }
    }
}

impl From<Problem> for TableError {
    fn from(problem: Problem) -> TableError {
        TableError { file: None, line: None, problem: Box::new(problem) }
    }
}

impl From<std::io::Error> for TableError {
    fn from(error: std::io::Error) -> TableError {
        Problem::Io(error).into()
    }
}

/// The kinds of [`TableError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The input could not be opened, read or decompressed.
    #[error("cannot be read: {0}")]
    Io(std::io::Error),
    /// The input is a workbook or another binary format.
    #[error("this is not a text table; save or export it as CSV in UTF-8")]
    NotText,
    /// The input is empty, or has a header alone.
    #[error("there are no data rows; check that the export finished")]
    NoRows,
    /// No column holds readings. The notes say what the columns hold instead.
    #[error(
        "no column holds sensor readings, which must be plain numbers{}",
        .0.iter().flat_map(|note| ["; ", note]).collect::<String>()
    )]
    NoSensors(Vec<String>),
    /// The table has a row for each tag and time. The name is that of the column of tags.
    #[error("this is a long table, with tags in column {}; pivot it to one column for each sensor", quote(.0))]
    LongTable(String),
    /// A line is longer than this many bytes.
    #[error("the line is longer than the limit of {0} bytes; a table has one row on each line")]
    LineTooLong(usize),
    /// The table has more columns than this.
    #[error("there are more columns than the limit of {0}; a table has a column for each sensor, a row for each time")]
    TooManyColumns(usize),
    /// A quoted cell does not end.
    #[error("a quote opens and is never closed; close or remove it")]
    OpenQuote,
    /// A line has too few or too many cells.
    #[error(
        "the table has {expected} columns but this line has {found}; \
         give it one cell for each column, and quote any cell that holds the separator"
    )]
    Ragged {
        /// The cells on the line.
        found: usize,
        /// The columns of the table.
        expected: usize,
    },
    /// A row of totals, which starts with this text, has data rows after it.
    #[error("a summary row ({}) stands among the data rows; remove it", quote(.0))]
    Summary(String),
    /// Nothing shows whether a comma marks decimals or thousands.
    #[error(
        "the comma of {} in column {} could mark decimals or thousands; \
         say which with `--decimal comma` or `--decimal point`",
        quote(.cell), quote(.column)
    )]
    AmbiguousNumber {
        /// The column's name.
        column: String,
        /// The number as written.
        cell: String,
    },
    /// A cell of the label column is not a label.
    #[error("{} in column {} is not a label; write 0, 1, true or false", quote(.cell), quote(.column))]
    BadLabel {
        /// The column's name.
        column: String,
        /// The cell as written.
        cell: String,
    },
    /// Two columns have this name, or one column was chosen twice.
    #[error("column {} occurs twice; give each column a name of its own, and choose it once", quote(.0))]
    DuplicateName(String),
    /// Columns that were asked for are not there.
    #[error("no column is called {}; the columns are {}; check the header", list(.missing), list(.present))]
    MissingColumns {
        /// The names that were not found.
        missing: Vec<String>,
        /// The names that are there.
        present: Vec<String>,
    },
    /// A column that was chosen as a sensor holds the time or the labels.
    #[error(
        "column {position} ({}) holds the time or the labels and cannot be a sensor; \
         leave it out, counting every column of the file from 1",
        quote(.name)
    )]
    NotASensor {
        /// The column's place in the file, from 1.
        position: usize,
        /// The column's name.
        name: String,
    },
    /// Part of a list of columns is not a range within the file.
    #[error("{} is not within columns 1-{columns}; list numbers, ranges or names, such as 1-22,42-52", quote(.item))]
    BadColumns {
        /// The part of the list.
        item: String,
        /// The columns of the table.
        columns: usize,
    },
    /// The text is not a range of rows.
    #[error("{} is not a range of rows; write it as 1-400 or 201-, counting from 1", quote(.0))]
    BadRows(String),
    /// A range of rows goes beyond the file.
    #[error("row {wanted} was asked for, but there are only {rows} data rows; choose rows within 1-{rows}")]
    TooFewRows {
        /// The row that is not there.
        wanted: usize,
        /// The data rows of the file.
        rows: usize,
    },
    /// The text is not a decimal mark.
    #[error("{} is not a decimal mark; write point or comma", quote(.0))]
    BadDecimal(String),
    /// Values do not fill whole rows.
    #[error("{values} values do not make rows of {columns} columns; give one name or more, and whole rows")]
    Shape {
        /// The number of values.
        values: usize,
        /// The number of names.
        columns: usize,
    },
}

#[cfg(feature = "files")]
impl Problem {
    pub(super) fn at(self, line: usize) -> TableError {
        TableError { line: Some(line), ..self.into() }
    }
}
