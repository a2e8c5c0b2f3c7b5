//! Measuring a monitor.
//!
//! | to | use |
//! | --- | --- |
//! | compare alarms with labels, row by row | [`metrics`] |
//! | count faults caught and false call-outs | [`call_outs`] |
//! | fit on the past and score what followed | `walk`, with the `files` feature |
//! | try settings on a public benchmark | `Lab` and `protocols`, with `files` and `datasets` |

pub mod call_outs;
// Public only for the program's demo and the tests. The protocols need it too, so it cannot live in the program.
#[doc(hidden)]
pub mod inverter;
#[cfg(all(feature = "datasets", feature = "files"))]
mod lab;
pub mod metrics;
#[cfg(all(feature = "datasets", feature = "files"))]
pub mod protocols;
#[cfg(feature = "files")]
pub mod walk;

#[cfg(all(feature = "datasets", feature = "files"))]
pub use lab::{Finding, Lab, Outcome};
