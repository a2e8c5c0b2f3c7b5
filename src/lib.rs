//! Foreshock
mod arrays;
#[cfg(feature = "datasets")]
pub mod datasets;
pub mod detectors;
mod error;
pub mod eval;
pub mod gpu;
pub mod kernels;
mod nn;
pub mod stats;
pub mod table;

pub use error::{Error, Result};
