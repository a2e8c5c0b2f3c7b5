//! The papers' tables, computed here beside the published figures.
//!
//! A paper is a module with a `PAPER`, and a line in [`PAPERS`]. It gives [`PlannedTable`]s, which name their trials
//! before any is run: that is how their cost is known, and how tables share fits.

mod aff_dad;
mod alarms;
mod comparison;
mod cpso_kica;
mod faenet;
mod kernel_criteria;
mod plan;
mod smk_dca;
mod table;

use foreshock::{Error, Result};

pub use plan::{Paper, PlannedTable, fits};
pub use table::ComputedTable;

/// Every paper.
pub const PAPERS: &[Paper] =
    &[alarms::PAPER, smk_dca::PAPER, kernel_criteria::PAPER, cpso_kica::PAPER, faenet::PAPER, aff_dad::PAPER];

/// The paper with this name.
pub fn find(name: &str) -> Result<Paper> {
    PAPERS.iter().copied().find(|paper| paper.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let known: Vec<_> = PAPERS.iter().map(|paper| paper.name).collect();
        Error::Setting(format!("there is no paper `{name}`; choose from {}", known.join(", ")))
    })
}
