//! What the commands write, and where to.

mod columns;
mod destination;
mod event_log;
pub mod model;
mod sheet;

pub use columns::{EventWriter, Origin, OutputLayout, VerdictWriter, each_verdict, write_table};
pub use destination::{Destination, format_of, is_standard, keep_apart, write_named};
pub use event_log::EventLog;
pub use sheet::Format;
