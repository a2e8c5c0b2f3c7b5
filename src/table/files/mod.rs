//! Tables from files and live streams.
//!
//! Each of the [`formats`] opens its input as a [`source`] of [`record`]s, and nothing after that knows the format.
//! Before the rows are read:
//!
//! 1. [`survey`] says what each column holds.
//! 2. [`keys`] finds the time and the stream.
//! 3. [`structure`] tells a wide table from a [`long`] one, or from one whose sensors have their [`own_times`].
//! 4. [`choice`] picks the sensors, and [`plan`] puts all that together.
//!
//! The [`decoder`] then takes the records one by one, and its [`converter`] turns them into entries for a timeline,
//! reading each cell by [`cells`], [`value`] and [`quality`].
//!
//! A file can be read more than once, so its [`reader`] first makes a [`time_scan`] of it, and counts its [`words`].
//! A live stream is only checked as it goes, for [`bad_lines`] and for [`mixing`] assets.

mod bad_lines;
mod cells;
mod choice;
mod converter;
mod decoder;
mod formats;
mod keys;
mod long;
mod mixing;
mod options;
mod own_times;
mod plan;
mod quality;
mod reader;
mod record;
mod source;
mod structure;
mod survey;
mod time_scan;
mod value;
mod words;

use super::Decimal;
pub use decoder::Decoder;
pub use options::{Columns, ReadOptions};
pub use reader::Reader;

/// The most columns that a file may have, and the most tags of a long table.
pub const MAX_COLUMNS: usize = 10_000;

/// The longest line that is read, in bytes of UTF-8.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The most that is unpacked from a workbook, a file of arrays, or a table that is transposed or has to be sorted.
/// These are held in memory.
pub const MAX_LOADED_BYTES: usize = 1 << 31;
