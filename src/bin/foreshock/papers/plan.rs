//! What a paper's tables need, before anything is fitted.

use std::rc::Rc;

use foreshock::eval::protocols::Protocol;
use foreshock::eval::{Lab, Outcome};
use foreshock::{Config, Error, Method, Result};

use super::table::ComputedTable;

/// A set of tables.
#[derive(Clone, Copy, Debug)]
pub struct Paper {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it is about.
    pub title: &'static str,
    /// Gives all its tables. The arguments are those of [`tables`](Self::tables).
    pub plan: fn(base: &Config, quick: bool) -> Vec<PlannedTable>,
}

impl Paper {
    /// The tables with these `numbers`, or all if there are none. `base` gives the settings that a table leaves open.
    /// A `quick` plan has fewer variants.
    pub fn tables(&self, base: &Config, quick: bool, numbers: &[u32]) -> Result<Vec<PlannedTable>> {
        let mut tables = (self.plan)(base, quick);
        let mut known: Vec<_> = tables.iter().map(|table| table.number).collect();
        known.dedup();
        if let Some(number) = numbers.iter().find(|number| !known.contains(number)) {
            let known = known.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            return Err(Error::Setting(format!("{} has no table {number} here; choose from {known}", self.name)));
        }
        tables.retain(|table| numbers.is_empty() || numbers.contains(&table.number));
        Ok(tables)
    }
}

/// A protocol with the settings to try on it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub protocol: Protocol,
    /// The settings of every fit.
    pub config: Config,
}

impl PartialEq for Trial {
    fn eq(&self, other: &Self) -> bool {
        self.protocol.name == other.protocol.name && self.config == other.config
    }
}

/// The `base` settings, with one method alone.
pub fn with_method(base: &Config, method: Method) -> Config {
    let mut config = base.clone();
    config.methods = vec![method];
    config
}

type Layout = Box<dyn Fn(&mut Lab, &[Rc<Outcome>]) -> Result<ComputedTable>>;

/// A table, or one part of it, that is yet to be computed.
pub struct PlannedTable {
    /// The table's number in its paper.
    pub number: u32,
    /// What it shows.
    pub title: String,
    /// The trials that it needs.
    pub trials: Vec<Trial>,
    layout: Layout,
}

impl PlannedTable {
    /// `layout` takes the outcomes of the `trials`, in their order.
    pub fn new(
        number: u32,
        title: impl Into<String>,
        trials: Vec<Trial>,
        layout: impl Fn(&mut Lab, &[Rc<Outcome>]) -> Result<ComputedTable> + 'static,
    ) -> Self {
        Self { number, title: title.into(), trials, layout: Box::new(layout) }
    }

    /// Runs those of its trials that the lab has not run yet, and lays out their figures.
    pub fn compute(&self, lab: &mut Lab) -> Result<ComputedTable> {
        let outcomes = self.trials.iter().map(|trial| lab.run(trial.protocol, &trial.config));
        let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        (self.layout)(lab, &outcomes)
    }
}

/// The fits that these tables need between them.
pub fn fits<'a>(tables: impl IntoIterator<Item = &'a PlannedTable>, quick: bool) -> usize {
    let mut distinct = Vec::<&Trial>::new();
    for trial in tables.into_iter().flat_map(|table| &table.trials) {
        if !distinct.contains(&trial) {
            distinct.push(trial);
        }
    }
    let splits = distinct.iter().map(|trial| trial.protocol.splits);
    splits.map(|splits| if quick { splits.quick } else { splits.full }).sum()
}
