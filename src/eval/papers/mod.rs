//! The papers' tables, computed here beside the published figures.
//!
//! A paper is a module with a `PAPER`, and a line in [`PAPERS`]. It plans [`Exhibit`]s, which name their trials before
//! any is run: that is how their cost is known, and how tables share fits.

mod aff_dad;
mod alarms;
mod comparison;
mod cpso_kica;
mod faenet;
mod kernel_criteria;
mod sheet;
mod smk_dca;

use std::rc::Rc;

pub use sheet::{Cell, Sheet};

use super::{Lab, Outcome, Trial};
use crate::{Config, Error, Result};

/// Every paper.
pub const PAPERS: &[Paper] =
    &[alarms::PAPER, smk_dca::PAPER, kernel_criteria::PAPER, cpso_kica::PAPER, faenet::PAPER, aff_dad::PAPER];

/// A set of tables.
#[derive(Clone, Copy, Debug)]
pub struct Paper {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it is about.
    pub title: &'static str,
    plan: fn(&Config, bool) -> Vec<Exhibit>,
}

impl Paper {
    /// The paper with this name.
    pub fn find(name: &str) -> Result<Self> {
        PAPERS.iter().copied().find(|paper| paper.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known: Vec<_> = PAPERS.iter().map(|paper| paper.name).collect();
            Error::Setting(format!("there is no paper `{name}`; choose from {}", known.join(", ")))
        })
    }

    /// The tables with these `numbers`, or all if there are none. `base` gives the settings that a table leaves open.
    /// A `quick` plan has fewer variants.
    pub fn plan(&self, base: &Config, quick: bool, numbers: &[u32]) -> Result<Vec<Exhibit>> {
        let mut exhibits = (self.plan)(base, quick);
        let mut known: Vec<_> = exhibits.iter().map(|exhibit| exhibit.number).collect();
        known.dedup();
        if let Some(number) = numbers.iter().find(|number| !known.contains(number)) {
            let known = known.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            return Err(Error::Setting(format!("{} has no table {number} here; choose from {known}", self.name)));
        }
        exhibits.retain(|exhibit| numbers.is_empty() || numbers.contains(&exhibit.number));
        Ok(exhibits)
    }
}

type Layout = Box<dyn Fn(&mut Lab, &[Rc<Outcome>]) -> Result<Sheet>>;

/// A table, or one part of it, that is yet to be computed.
pub struct Exhibit {
    /// The table's number in its paper.
    pub number: u32,
    /// What it shows.
    pub title: String,
    /// The trials that it needs.
    pub trials: Vec<Trial>,
    layout: Layout,
}

impl Exhibit {
    /// `layout` takes the outcomes of the `trials`, in their order.
    fn new(
        number: u32,
        title: impl Into<String>,
        trials: Vec<Trial>,
        layout: impl Fn(&mut Lab, &[Rc<Outcome>]) -> Result<Sheet> + 'static,
    ) -> Self {
        Self { number, title: title.into(), trials, layout: Box::new(layout) }
    }

    /// Runs those of its trials that the lab has not run yet.
    pub fn compute(&self, lab: &mut Lab) -> Result<Sheet> {
        let outcomes = self.trials.iter().map(|trial| lab.run(trial.protocol, &trial.config));
        let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        (self.layout)(lab, &outcomes)
    }
}

/// The fits that these tables need between them.
pub fn fits<'a>(exhibits: impl IntoIterator<Item = &'a Exhibit>, quick: bool) -> usize {
    let trials: Vec<_> = exhibits.into_iter().flat_map(|exhibit| &exhibit.trials).collect();
    let distinct = trials.iter().enumerate().filter(|(index, trial)| !trials[..*index].contains(trial));
    distinct.map(|(_, trial)| trial.protocol.splits[usize::from(quick)]).sum()
}
