//! Delimited text.
//!
//! [`lines`] turns bytes into lines and [`cells`] splits them. In the sample of first lines that [`layout`] takes,
//! [`separator`] and [`page`] find the table. [`rows`] then streams it.

mod cells;
mod layout;
mod lines;
mod page;
mod rows;
mod separator;

pub use cells::{SPACES, Splitter};
pub use lines::{Line, Lines};
pub use rows::open;
pub use separator::find as find_separator;
