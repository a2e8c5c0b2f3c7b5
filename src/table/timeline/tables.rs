//! Tables that are in memory as a whole, on their way through a timeline.

use super::{Entry, Ordered, Pacing, Rhythm, Stage, Timeline};
use crate::table::{Problem, Recipe, Table};

/// A table's rows in time order.
pub(crate) struct InOrder<'a> {
    table: &'a Table,
    /// `None` if that is their own order.
    order: Option<Ordered>,
    pub rhythm: Rhythm,
}

impl<'a> InOrder<'a> {
    pub fn new(table: &'a Table) -> Result<InOrder<'a>, Problem> {
        let mut rhythm = Rhythm::default();
        for index in 0..table.rows() {
            rhythm.add(&table.entry(index));
        }
        if rhythm.is_in_order() || table.recipe().is_some() {
            return Ok(InOrder { table, order: None, rhythm });
        }
        let mut order = Ordered::new(table.rows(), |index| table.entry(index))?;
        Ok(InOrder { table, rhythm: std::mem::take(&mut order.rhythm), order: Some(order) })
    }

    /// Each row's index in the table, and the row.
    pub fn entries(&self) -> impl Iterator<Item = (usize, Entry<'a>)> {
        (0..self.order.as_ref().map_or(self.table.rows(), Ordered::len)).map(|rank| match &self.order {
            Some(order) => (order.index(rank), order.entry(rank, |index| self.table.entry(index))),
            None => (rank, self.table.entry(rank)),
        })
    }
}

/// A run as it is learnt from: in time order, without repeats, and at the pace of `like` if that has one.
/// Gives `None` for one that is so already.
pub(crate) fn paced(table: &Table, like: &Recipe) -> Result<Option<Table>, Problem> {
    let own = table.recipe();
    let is_ready = own.is_some_and(|own| like.period.is_none() || own.period == like.period);
    if is_ready || !table.extras().times {
        return Ok(None);
    }
    let rows = InOrder::new(table)?;
    let mut recipe =
        Recipe { period: like.period, clock: like.clock, on_change: like.on_change.clone(), ..Recipe::default() };
    rows.rhythm.complete(&mut recipe, table.names())?;
    let mut timeline = Timeline::new(Pacing::new(&recipe, table.names()))?;
    let mut paced = Table::empty(table.names().to_vec(), table.extras());
    for (_, entry) in rows.entries() {
        timeline.push(&entry, Stage::of(table), &mut paced)?;
    }
    timeline.finish(&mut paced)?;
    paced.recipe = Some(recipe);
    paced.source.clone_from(&table.source);
    Ok(Some(paced))
}
