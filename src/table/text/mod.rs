//! Delimited text.
//!
//! [`lines`] turns bytes into lines and [`cells`] splits them. In the sample of first lines that [`layout`] takes,
//! [`separator`] and [`page`] find the table, [`survey`] says what each column holds, and [`plan`] picks the ones to
//! read. [`reader`] then streams the rows, whose cells [`row`] converts with the help of [`value`].

mod cells;
mod layout;
mod lines;
mod options;
mod page;
mod plan;
mod reader;
mod row;
mod separator;
mod survey;
mod value;

pub use options::{Columns, Decimal, ReadOptions, RowRange};
pub use reader::Reader;

/// The most columns that a file may have.
pub const MAX_COLUMNS: usize = 10_000;

/// The longest line that is read, in bytes of UTF-8.
pub const MAX_LINE_BYTES: usize = 1 << 20;
