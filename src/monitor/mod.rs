//! Detectors, limits, alarms and blame: a [`Model`] is fitted once, and a [`Monitor`] scores streams with it.

// Each of these uses only those above it.
mod model;

mod scoring;

mod storage;

mod fitting;

pub(crate) use fitting::fit::standardised;
pub use fitting::fit::{Fit, MIN_ROWS, screen};
pub use fitting::screening::finding::{Finding, FindingKind, Stretch, Treatment};
pub use fitting::transfer::Transfer;
pub use model::expected::Expected;
pub use model::limits::{Chart, LIMIT};
pub use model::sensors::{Role, Sensor};
pub use model::summary::{Source, Summary};
pub use model::suspect::Suspect;
pub use model::{MAX_SENSORS, Model};
pub use scoring::events::breaches::Breach;
pub use scoring::events::departure::Departure;
pub use scoring::events::{Event, EventKind, Origin};
pub use scoring::feed::Judged;
pub use scoring::health::Ailment;
pub use scoring::intake::Idle;
pub use scoring::monitor::{MAX_STREAMS, Monitor};
pub use scoring::verdict::{Status, Verdict};
pub use storage::checkpoint_file::CheckpointFile;
#[cfg(feature = "cli")]
pub(crate) use storage::container::Container;
