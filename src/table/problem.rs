//! Everything that can be wrong with a table, each with its message.

use super::Period;
use super::names::{self, advice, list, quote};

/// The kinds of [`TableError`](super::TableError).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The input could not be opened, read or decompressed.
    #[error("cannot be read: {0}")]
    Io(std::io::Error),
    /// The input is binary, and its name does not give a format that is read.
    #[error(
        "this is not a text table; save it as CSV in UTF-8, \
         or end its name in .xlsx, .parquet, .npy, .npz or .mat if it is one of those"
    )]
    NotText,
    /// A binary file is not what its name says.
    #[error("this {format} file is damaged, or is not one ({cause}); copy or export it again")]
    Damaged {
        /// The format that the name gives.
        format: &'static str,
        /// What the decoder found.
        cause: String,
    },
    /// The file is in MATLAB's HDF5 format.
    #[error("this is a MATLAB 7.3 file; save it with the option -v7")]
    Matlab73,
    /// A NumPy or MATLAB file holds nothing that could be a table.
    #[error("there is no vector or matrix of real numbers; save one with a row for each time, outside any structure")]
    NoArrays,
    /// None of these sheets looks like a table.
    #[error("no sheet has two rows of numbers; choose one of {} with `--sheet`", list(.0))]
    NoSheet(Vec<String>),
    /// The workbook has no sheet of that name.
    #[error("no sheet is called {}; the sheets are {}", quote(.missing), list(.present))]
    MissingSheet {
        /// The name that was not found.
        missing: String,
        /// The names that are there.
        present: Vec<String>,
    },
    /// A table that has to be held in memory is larger than this many bytes.
    #[error("the table unpacks to more than the limit of {0} bytes; save it as Parquet or CSV, which are streamed")]
    TooLarge(usize),
    /// The input is read a row at a time.
    #[error("Parquet, JSON Lines and live input cannot be transposed; leave out `--transpose`")]
    CannotTranspose,
    /// A line of JSON Lines goes wrong at this character.
    #[error("this is not a JSON object (see character {0}); write objects one after another, or a list of them")]
    BadJson(usize),
    /// The input is empty, or has a header alone.
    #[error("there are no data rows; check that the export finished")]
    NoRows,
    /// No column holds readings. The notes say what the columns hold instead.
    #[error(
        "no column holds sensor readings, which must be plain numbers{}",
        .0.iter().flat_map(|note| ["; ", note]).collect::<String>()
    )]
    NoSensors(Vec<String>),
    /// A long table has no times. The name is that of the column of tags.
    #[error("this is a long table, with tags in {}, but it has no times; name their column with `--time`", names::column(.0))]
    LongTable(String),
    /// It is not clear which column of a long table is which.
    #[error("this is a long table, but it is not clear which of {} holds the {option}s; name it with `--{option}`", list(.columns))]
    UnclearLong {
        /// The names of the columns.
        columns: Vec<String>,
        /// The option that would say.
        option: &'static str,
    },
    /// The rows of several assets stand in one table. The name is that of the column that tells them apart.
    #[error(
        "the rows are those of several series, which column {column} tells apart, and would be judged as one; \
         if they are assets, say `--stream {column}`; if they are sensors, say `--tag {column} --value COLUMN`; \
         if they are one series after all, say `--stream \"\"`",
        column = quote(.0)
    )]
    MixedAssets(String),
    /// A long table has each tag once for each value of another column.
    #[error(
        "each tag comes once for each value of column {column}; if those are assets, say `--stream {column}`; \
         to make a sensor of each pair, say `--tag {pair}`",
        column = quote(.other), pair = quote(&format!("{other},{tag}"))
    )]
    MixedTags {
        /// The column of tags.
        tag: String,
        /// The column that tells their series apart.
        other: String,
    },
    /// The same times come again with other readings, and no column tells the series apart.
    #[error(
        "the same times come again with other readings, as if the files of several assets had been joined; \
         give each its own file, or add a column of their names for `--stream`"
    )]
    OverlappingSeries,
    /// A live input runs backwards in time, or goes tag by tag.
    #[error(
        "the rows come newest first or tag by tag, and live input cannot be sorted; score the file with `foreshock detect`"
    )]
    Unsorted,
    /// The rows are further apart than those that they are to be compared with.
    #[error(
        "the rows are {found} apart, but they must come every {expected}, or the steps between them would look like \
         faults; export them at that rate, or fit the model with `--every {found}`"
    )]
    TooSlow {
        /// The usual step between the rows.
        found: Period,
        /// The model's period, or the one that was asked for.
        expected: Period,
    },
    /// A grid was asked for that is not the model's.
    #[error("the model takes a row every {expected}, so `--every {asked}` would mislead it; leave that out, or refit")]
    OtherPeriod {
        /// The period that was asked for.
        asked: Period,
        /// The model's.
        expected: Period,
    },
    /// The text is not a period.
    #[error("{} is not a period; write a number and a unit, such as 500ms, 10s, 5min, 1h or 2d", quote(.0))]
    BadPeriod(String),
    /// The text is not an order of dates.
    #[error("{} is not an order of dates; write day-first, month-first or year-first", quote(.0))]
    BadDateOrder(String),
    /// A sensor's cells have another unit than in training.
    #[error(
        "{} is in {}, but the model learnt it in {}; export it in that unit",
        names::column(.sensor), quote(.found), quote(.expected)
    )]
    OtherUnit {
        /// The sensor's name.
        sensor: String,
        /// The unit in the file.
        found: String,
        /// The unit in training.
        expected: String,
    },
    /// A table that is not in time order is larger than this many bytes.
    #[error("the rows are not in time order, and more than the {0} bytes that are sorted; export them oldest first")]
    TooLargeToSort(usize),
    /// The tags of a live long table were not given. The name is that of the column of tags.
    #[error("this is a long table, with tags in {}; to read it live, name the tags, as a model does", names::column(.0))]
    LongLive(String),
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
    /// A header with other columns, or another order, stands among the data rows.
    #[error("a second header names the columns differently from the first; split the input here")]
    OtherHeader,
    /// From a second header on, the rows have another separator.
    #[error("from here on the rows have another separator, as if two exports had been joined; split the input here")]
    OtherSeparator,
    /// A Parquet file is compressed in a way that is not read.
    #[error("its compression is not read; export it with Snappy, gzip, Zstandard or LZ4")]
    Compression,
    /// Nothing shows whether a comma marks decimals or thousands.
    #[error(
        "the comma of {} in {} could mark decimals or thousands; \
         say which with `--decimal comma` or `--decimal point`",
        quote(.cell), names::column(.column)
    )]
    AmbiguousNumber {
        /// The column's name.
        column: String,
        /// The number as written.
        cell: String,
    },
    /// A cell of the label column is not a label.
    #[error("{} in {} is not a label; write 0, 1, true or false", quote(.cell), names::column(.column))]
    BadLabel {
        /// The column's name.
        column: String,
        /// The cell as written.
        cell: String,
    },
    /// Two columns have this name, or one column was chosen twice.
    #[error("{} occurs twice; give each column a name of its own, and choose it once", names::column(.0))]
    DuplicateName(String),
    /// Columns that were asked for are not there.
    #[error("no column is called {}; the columns are {}; {}", list(.missing), list(.present), advice(.missing, .present))]
    MissingColumns {
        /// The names that were not found.
        missing: Vec<String>,
        /// The names that are there.
        present: Vec<String>,
    },
    /// A column that was chosen as a sensor holds the time, the labels or the streams.
    #[error(
        "column {position} ({}) holds the time, the labels or the streams and cannot be a sensor; \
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
    /// A time range was asked of a table without times.
    #[error("there is no time column for `--from`, `--until` or `--every`; name it with `--time`, or go by `--rows`")]
    NoTimes,
    /// The text is not an end of a time range.
    #[error("{} is not a time to choose rows by; write it as 2026-10-24 or 2026-10-24T12:00", quote(.0))]
    BadBound(String),
    /// Of this time in the file and the ends of the range, only some have a date.
    #[error(
        "the time {} cannot be compared with `--from` or `--until`; give dates for dates, and otherwise write \
         times of day or numbers as the file does",
        quote(.0)
    )]
    UnlikeBound(String),
    /// A cell of the time column is not a time.
    #[error("{} is not a time that can be read; write it as 2026-10-24 12:00, or choose rows with `--rows`", quote(.0))]
    BadTime(String),
    /// Nothing shows whether the day or the month comes first, and it matters.
    #[error(
        "{} could have the day or the month first, and no other date shows which; \
         say `--dates day-first` or `--dates month-first`",
        quote(.0)
    )]
    AmbiguousDate(String),
    /// No row lies in the time range.
    #[error("no row lies in the chosen time; the rows run from {} to {}", quote(.first), quote(.last))]
    EmptyPeriod {
        /// The first row's time.
        first: String,
        /// The last row's time.
        last: String,
    },
    /// The factor of decimation is out of range.
    #[error("cannot decimate by {factor}; choose a factor within 1-{limit}")]
    BadDecimation {
        /// The factor that was asked for.
        factor: usize,
        /// The largest one.
        limit: usize,
    },
    /// The rows do not fill the decimation filter.
    #[error("the filter for this decimation needs {needed} rows, but there are {rows}; choose a smaller factor")]
    TooShortToDecimate {
        /// The rows of the longest stream.
        rows: usize,
        /// The filter's length.
        needed: usize,
    },
    /// Times, labels or streams do not match the rows.
    #[error("there are {found} {what} for {rows} rows; give one for each row")]
    NotOnePerRow {
        /// Which of them.
        what: &'static str,
        /// How many were given.
        found: usize,
        /// The rows of the table.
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
