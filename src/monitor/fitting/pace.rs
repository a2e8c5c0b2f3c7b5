//! Bringing the runs of a fit to one pace.

use std::borrow::Cow;

use crate::Result;
use crate::gpu::Gpu;
use crate::monitor::model::Model;
use crate::monitor::model::sensors::Role;
use crate::monitor::scoring::monitor::Monitor;
use crate::table::timeline::paced;
use crate::table::{Recipe, Table, TableError};

/// Puts `runs` in time order and at the pace of `recipe`. The first run that has times gives it one if it has none.
pub(crate) fn at_one_pace<'a>(
    runs: &'a [Table],
    recipe: &mut Option<Recipe>,
    notes: &mut Vec<String>,
) -> Result<Cow<'a, [Table]>> {
    let mut changed = Vec::new();
    for run in runs {
        let own = paced(run, recipe.as_ref().unwrap_or(&Recipe::default())).map_err(TableError::from)?;
        notes.extend(own.iter().flat_map(Table::notes).cloned());
        match (recipe.as_mut(), own.as_ref().unwrap_or(run).recipe()) {
            (None, own) => *recipe = own.cloned(),
            (Some(recipe), Some(own)) if recipe.period.is_none() => {
                recipe.period = own.period;
                recipe.clock = own.clock;
            }
            _ => {}
        }
        changed.push(own);
    }
    if changed.iter().all(Option::is_none) {
        return Ok(Cow::Borrowed(runs));
    }
    Ok(changed.into_iter().zip(runs).map(|(own, run)| own.unwrap_or_else(|| run.clone())).collect())
}

impl Model {
    /// The same model, which allows slower rows if it has no period to hold them to, or if no verdict depends on an
    /// earlier row.
    pub(crate) fn knowing_its_memory(mut self, gpu: &Gpu) -> Result<Model> {
        let by_steps = self.sensors().iter().any(|sensor| sensor.role == Role::Steps) || self.plant().running.is_some();
        let allows_slower = self.recipe().period.is_none() || (!by_steps && Monitor::new(gpu, &self)?.reach() == 0);
        self.header.recipe.allows_slower = allows_slower;
        Ok(self)
    }
}
