//! `kpca`, `kica` and tuning, against `f64` references and scikit-learn.

mod charts;
mod components;
mod search;
mod support;
#[cfg(all(feature = "datasets", feature = "files"))]
mod tuning;
