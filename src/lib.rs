//! Foreshock finds incipient faults in industrial sensor data. It learns from normal history, scores files and live
//! streams on a GPU, and names the sensors to blame.
//!
//! ```
//! use foreshock::{Config, Gpu, Method, Model, Monitor, Table};
//!
//! // Normal operation: the outflow follows the inflow.
//! let mut rng = fastrand::Rng::with_seed(1);
//! let rows = (0..500).flat_map(|_| {
//!     let inflow = 10.0 + rng.f64();
//!     [inflow, inflow + 0.05 * rng.f64(), 60.0 + rng.f64()]
//! });
//! let history = Table::new(vec!["inflow".into(), "outflow".into(), "temperature".into()], rows.collect())?;
//!
//! let gpu = Gpu::new()?;
//! let model = Model::fit(&gpu, &[history], &Config::with_methods(&[Method::Mahalanobis]))?;
//! let mut monitor = Monitor::new(&gpu, &model)?;
//! assert!(!monitor.push(&[10.7, 10.72, 60.5])?.alarm);
//!
//! // A leak, though each reading is within its usual range.
//! let verdict = monitor.push(&[10.7, 10.4, 60.5])?;
//! assert!(verdict.alarm);
//! assert!(model.sensors()[verdict.suspects()[0].sensor].name.ends_with("flow"));
//! # Ok::<(), foreshock::Error>(())
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | read a file | [`Table`], with the `files` feature |
//! | choose methods and the false alarm rate | [`Config`] |
//! | tell a fit about the plant | [`plant`] |
//! | fit, save and load | [`Model`], [`Fit`] |
//! | score a file, a live feed or a fleet | [`Monitor`] |
//! | work on your own wgpu device | [`Gpu::from_device`] |
//! | count faults caught and false alarms | [`eval`] |
//! | choose the kernel function of `kpca` | [`tune`] |
//! | use a kernel alone | [`kernels`] |

#[macro_use]
mod named;

mod arrays;
// `bench` and `stats` are public only for the program, the tests and the benchmarks, and may change in any release.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod bench;
mod cache;
#[cfg(feature = "datasets")]
pub mod datasets;
pub mod detectors;
mod draft;
mod error;
pub mod eval;
mod features;
pub mod gpu;
pub mod kernels;
pub mod monitor;
#[cfg(feature = "datasets")]
#[doc(hidden)]
pub mod network;
mod nn;
pub mod plant;
#[cfg(feature = "report")]
pub mod report;
#[doc(hidden)]
pub mod stats;
pub mod table;
pub mod tune;

pub use detectors::{Config, Method};
pub use draft::Draft;
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use monitor::{Event, EventKind, Expected, Fit, Model, Monitor, Status, Transfer, Verdict};
pub use stats::kde::Bandwidth;
pub use table::Table;
/// The version of wgpu that [`Gpu::from_device`] takes.
pub use wgpu;
