//! Choosing the kernel of `kpca` and its parameter θ, by the rules and criteria of Bernal-de-Lázaro's survey.
//!
//! ```no_run
//! use foreshock::tune::{Criterion, Plan};
//! use foreshock::{Config, Gpu, Model, Table};
//!
//! # let (normal, faulty): (Vec<Table>, Vec<Table>) = Default::default();
//! let gpu = Gpu::new()?;
//! let ranking = Plan::new(Criterion::Alpha).run(&gpu, &Config::default(), &normal, &faulty, |_, _| ())?;
//! let model = Model::fit(&gpu, &normal, &ranking.best().applied_to(&Config::default()))?;
//! # Ok::<(), foreshock::Error>(())
//! ```

mod criterion;
mod direct;
mod indirect;
mod plan;
mod plot;
mod ranking;
mod rule;
mod sample;

pub use crate::stats::search::Search;
pub use criterion::Criterion;
pub use plan::Plan;
pub use ranking::{Candidate, Ranking};
pub use rule::Rule;
