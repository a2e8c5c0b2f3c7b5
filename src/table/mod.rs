//! Files in, named columns out.
//!
//! A [`Table`] is rows of sensor readings under column names. With the `files` feature, `Table::read` takes one from
//! a file as people export it, and `Reader` does the same a chunk at a time, from a file or a live stream.
//!
//! Whatever their source, rows pass through one timeline on their way to a fit or a monitor. It puts them in time
//! order, drops repeats, gathers readings that have times of their own, keeps the model's pace, and marks the gaps.
//!
//! ```
//! use foreshock::table::Table;
//!
//! let table = Table::new(vec!["Flow".into(), "Pressure".into()], vec![0.25, 2704.4, f64::NAN, 2706.2])?;
//! assert_eq!(table.select(&["pressure".into()])?.values(), [2704.4, 2706.2]);
//! # Ok::<(), foreshock::table::TableError>(())
//! ```

mod error;
#[cfg(feature = "files")]
mod files;
mod names;
mod problem;
mod recipe;
mod roles;
pub(crate) mod rows;
pub(crate) mod texts;
mod time;
pub(crate) mod timeline;

pub use error::TableError;
#[cfg(feature = "files")]
pub use files::{Columns, Decoder, MAX_COLUMNS, MAX_LINE_BYTES, MAX_LOADED_BYTES, ReadOptions, Reader};
pub use names::plain_name;
pub(crate) use names::{find as find_names, matching as matching_names, nearest as nearest_name, positions_of};
pub use problem::Problem;
pub use recipe::{Decimal, Recipe, States};
pub use roles::{is_label, is_sensor, is_time};
pub use rows::Table;
pub(crate) use time::DAY;
pub use time::{Clock, DateOrder, Period, Time};
pub use timeline::{Batch, MAX_DECIMATION, RowRange};

/// The position in `present` of each name in `wanted`, whatever its case or padding.
///
/// # Errors
/// A name is not there, or could mean two columns.
pub fn find_columns(present: &[String], wanted: &[String]) -> Result<Vec<usize>, TableError> {
    Ok(names::find(present, wanted)?)
}

/// As [`find_columns`], for the sensors of a model, which scores on if a few are gone: one, or up to a quarter.
pub fn find_most_columns(present: &[String], wanted: &[String]) -> Result<Vec<Option<usize>>, TableError> {
    Ok(names::find_all_but(present, wanted, names::most_missing(wanted))?)
}

/// The share that `part` is of `whole`. Of nothing it is NaN, which fails every comparison.
fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole as f64
}
