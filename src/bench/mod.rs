//! Measuring and checking an adapter: what is behind `foreshock bench`, `foreshock check` and the criterion benchmarks.
//!
//! Every result is checked before it is timed.

mod check;
mod inputs;
mod kernels;
mod measure;
mod methods;
mod paths;
mod shapes;
mod workloads;

pub use check::{CheckResult, check};
pub use kernels::{Ceilings, KernelTiming};
pub use methods::{Latency, MemoryUse, MethodTiming, Sizes, readings, training_steps};
pub use paths::Path;
pub use workloads::{KERNELS, Workload};
