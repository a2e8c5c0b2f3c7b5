//! Tables from files and live streams.
//!
//! Each of the [`formats`] opens its input as a [`source`] of [`record`]s, and nothing after that knows the format.
//! [`survey`] says what each column holds, [`long`] turns a long table into a wide one, and [`plan`] picks the columns
//! to read. [`reader`] then streams the rows: [`period`] chooses them by time, [`row`] converts their cells, and
//! [`decimate`] thins them. [`value`] and [`clock`] read single cells.

mod clock;
mod decimate;
mod formats;
mod long;
mod options;
mod period;
mod plan;
mod reader;
mod record;
mod row;
mod source;
mod survey;
mod value;

pub(super) use clock::seconds;
pub use options::{Columns, Decimal, ReadOptions, RowRange};
pub use reader::Reader;

/// The most columns that a file may have, and the most tags of a long table.
pub const MAX_COLUMNS: usize = 10_000;

/// The longest line that is read, in bytes of UTF-8.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The most that is unpacked from a workbook, a file of arrays or a transposed table, which are held in memory.
pub const MAX_LOADED_BYTES: usize = 1 << 31;

/// The largest factor of decimation.
pub const MAX_DECIMATION: usize = 10_000;
