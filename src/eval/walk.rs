//! Walking forward through a history: fitting on the past and scoring what follows, as a live monitor would have.

use std::collections::HashMap;
use std::ops::Range;

use serde::Serialize;

use super::call_outs::{CallOuts, Fault, Tally, row_name};
use crate::table::Period;
use crate::{Config, Error, Gpu, Model, Monitor, Result, Table};

/// A history is cut into this many equal parts.
const PARTS: usize = 6;
/// The parts that the first fit learns from.
const FIRST_PARTS: usize = 2;
/// The rows that are scored at a time.
const CHUNK_ROWS: usize = 1 << 14;

/// One fit, and the part of the history that followed it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Leg {
    /// The rows that it was given.
    pub training_rows: usize,
    /// The time or the row at which it took over.
    pub from: String,
    /// Its record on that part alone.
    #[serde(flatten)]
    pub call_outs: CallOuts,
}

/// A walk forward: four fits on ever more of a history, each scored on the next sixth of it.
pub struct Walk<'a> {
    /// The settings of each fit. The periods that they exclude count as neither normal nor faulty.
    pub config: &'a Config,
    /// The known faults, besides those that labels mark. No fit is told of them.
    pub faults: &'a [Fault],
    /// As for [`Tally::new`].
    pub warning: Option<Period>,
}

impl Walk<'_> {
    /// Gives each leg, and the tally of them all. The `runs` must be in time order; each asset is cut by its own rows.
    /// `progress` gets the share of the work that is done.
    ///
    /// # Errors
    /// A fit fails, as when a third of the history is too short for one.
    pub fn run(&self, gpu: &Gpu, runs: &[Table], mut progress: impl FnMut(f64)) -> Result<(Vec<Leg>, Tally)> {
        let history = CutHistory::new(runs);
        let mut whole_walk = self.new_tally();
        let mut legs = Vec::new();
        for part in FIRST_PARTS..PARTS {
            progress((part - FIRST_PARTS) as f64 / (PARTS - FIRST_PARTS) as f64);
            legs.push(self.leg(gpu, &history, part, &mut whole_walk)?);
            whole_walk.restart();
        }
        Ok((legs, whole_walk))
    }

    fn new_tally(&self) -> Tally {
        let mut tally = Tally::new(self.warning);
        tally.set_aside(self.config.exclude.clone());
        tally
    }

    /// Fits on all that came before one `part`, and scores that part. Its call-outs are added to `whole_walk` too.
    fn leg(&self, gpu: &Gpu, history: &CutHistory, part: usize, whole_walk: &mut Tally) -> Result<Leg> {
        let past = history.before(part);
        let training_rows = past.iter().map(Table::rows).sum();
        let model = Model::fit(gpu, &past, self.config).map_err(|cause| {
            Error::Data(format!("cannot walk forward, since a fit on the first {training_rows} rows fails: {cause}"))
        })?;

        let mut this_leg = self.new_tally();
        let mut from = None;
        for (run, table) in history.runs.iter().enumerate() {
            let rows = history.rows_in(run, part..part + 1);
            let Some(&first_row) = rows.first() else { continue };
            from.get_or_insert_with(|| row_name(table, first_row));
            let mut monitor = Monitor::new(gpu, &model)?;
            for chunk in rows.chunks(CHUNK_ROWS) {
                let chunk = table.subset(chunk.iter().copied());
                let judged = monitor.judge_table(&chunk)?;
                let is_faulty = |row: usize| judged.rows.labels().is_some_and(|labels| labels[row]);
                this_leg.add(run, &judged, self.faults, is_faulty);
                whole_walk.add(run, &judged, self.faults, is_faulty);
            }
        }
        Ok(Leg { training_rows, from: from.unwrap_or_default(), call_outs: this_leg.call_outs()? })
    }
}

/// A history in which each asset's rows are cut into [`PARTS`] equal parts.
struct CutHistory<'a> {
    runs: &'a [Table],
    /// For each run, the part that each of its rows lies in.
    parts: Vec<Vec<usize>>,
}

impl<'a> CutHistory<'a> {
    fn new(runs: &'a [Table]) -> Self {
        let mut rows_of_asset = HashMap::<Option<&str>, usize>::new();
        for run in runs {
            for row in 0..run.rows() {
                *rows_of_asset.entry(run.stream(row)).or_default() += 1;
            }
        }
        let mut seen_of_asset = HashMap::<Option<&str>, usize>::new();
        let mut parts = Vec::new();
        for run in runs {
            let mut parts_of_run = Vec::with_capacity(run.rows());
            for row in 0..run.rows() {
                let asset = run.stream(row);
                let seen = seen_of_asset.entry(asset).or_default();
                parts_of_run.push(*seen * PARTS / rows_of_asset[&asset]);
                *seen += 1;
            }
            parts.push(parts_of_run);
        }
        Self { runs, parts }
    }

    /// The rows of one `run` that lie in the `wanted` parts.
    fn rows_in(&self, run: usize, wanted: Range<usize>) -> Vec<usize> {
        (0..self.runs[run].rows()).filter(|&row| wanted.contains(&self.parts[run][row])).collect()
    }

    /// Each run's rows before a `part`. Runs that are yet to come stay, without rows, since the settings may name them.
    fn before(&self, part: usize) -> Vec<Table> {
        self.runs.iter().enumerate().map(|(run, table)| table.subset(self.rows_in(run, 0..part).into_iter())).collect()
    }
}
