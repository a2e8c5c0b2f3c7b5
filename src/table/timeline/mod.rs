//! The one path in time that every row takes on its way to a fit or a monitor.
//!
//! [`Entry`]s go in: whole rows, or single readings. Each stream has a [`lane`], in which a [`cursor`] drops repeats
//! and replays, a [`grid`] gathers single readings into rows, and a [`tempo`] thins faster rows and finds the gaps. The
//! [`outlet`] then decimates the rows and appends them to a table. No step looks ahead, so a file and a live feed
//! give the same rows.
//!
//! Only input that is known as a whole can be put in order first. Its [`rhythm`] shows whether that is needed, and
//! what its period is, and a [`batch`] holds it meanwhile.

mod batch;
mod cursor;
mod decimate;
mod entry;
mod grid;
mod lane;
mod order;
mod outlet;
mod rhythm;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
mod selection;
mod streams;
mod tables;
mod tally;
mod tempo;

use serde::{Deserialize, Serialize};

pub use batch::Batch;
pub use decimate::MAX_DECIMATION;
pub(crate) use entry::{Entry, Origin, Readings};
pub(crate) use order::Ordered;
pub(crate) use rhythm::Rhythm;
pub use selection::RowRange;
pub(crate) use selection::Selection;
#[cfg(feature = "files")]
pub(crate) use selection::WrittenRange;
pub(crate) use tables::{InOrder, paced};

use self::decimate::Decimator;
use self::lane::Lane;
use self::outlet::{Outlet, OutletState};
use self::streams::ByStream;
use super::time::SECOND;
use super::{Clock, Period, Problem, Recipe, Table, Time};

/// What a timeline holds its rows to.
#[derive(Clone, Default)]
pub(crate) struct Pacing {
    /// The time between the rows that come out, after any decimation.
    pub period: Option<Period>,
    /// Whether the period is one of elapsed time; `None` if it holds for any clock.
    pub elapsed: Option<bool>,
    /// The factor of decimation.
    pub decimate: Option<usize>,
    /// Whether that is the model's factor, which the user may not have in mind.
    pub decimation_is_remembered: bool,
    /// For each sensor, whether it is known to be logged on change.
    pub on_change: Vec<bool>,
    /// Whether the label comes as single readings do.
    pub label_is_tag: bool,
    /// Whether slower rows would mislead, as they do a model that compares a row with those before it.
    pub minds_slow_rows: bool,
    /// Whether the input has no end that could be waited for.
    pub live: bool,
}

impl Pacing {
    /// The pace of a `recipe`, for the sensors called `names`.
    pub fn new(recipe: &Recipe, names: &[String]) -> Pacing {
        Pacing {
            period: recipe.period,
            elapsed: recipe.clock.map(|clock| clock == Clock::Elapsed),
            decimate: recipe.decimate,
            on_change: names.iter().map(|name| recipe.on_change.contains(name)).collect(),
            minds_slow_rows: !recipe.allows_slower,
            ..Pacing::default()
        }
    }
}

/// How far entries have come before they reach a timeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// As they were written.
    Raw,
    /// They are whole rows from another timeline.
    Paced,
    /// That one has also decimated them, or was told not to.
    Decimated,
}

impl Stage {
    /// How far the rows of a table have come.
    pub fn of(table: &Table) -> Stage {
        match table.recipe() {
            None => Stage::Raw,
            Some(Recipe { decimate: None, .. }) => Stage::Paced,
            Some(_) => Stage::Decimated,
        }
    }
}

/// Turns the entries of any number of streams into the rows that are judged.
#[derive(Clone)]
pub(crate) struct Timeline {
    lanes: ByStream<Lane>,
    outlet: OutletState,
}

/// One stream's part in a timeline, as a checkpoint holds it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SavedLane(Lane);

impl SavedLane {
    /// The same without all that depends on the sensors or the pace. It still knows a replay.
    pub fn bare(self) -> SavedLane {
        SavedLane(self.0.latest().map_or_else(Lane::default, |latest| Lane::resumed(latest, None)))
    }

    /// The lane of a stream of which only the `latest` time and the `usual` step are known, in seconds.
    pub fn from_seconds(latest: f64, usual: Option<f64>) -> Option<SavedLane> {
        // The parser tells a Unix time from elapsed seconds.
        let latest: Time = latest.to_string().parse().ok()?;
        Some(SavedLane(Lane::resumed(latest, usual.map(|seconds| SECOND as f64 * seconds))))
    }
}

impl Timeline {
    pub fn new(pacing: Pacing) -> Result<Timeline, Problem> {
        let mut timeline = Timeline { lanes: ByStream::default(), outlet: OutletState::default() };
        timeline.set_pacing(pacing)?;
        Ok(timeline)
    }

    pub fn pacing(&self) -> &Pacing {
        &self.outlet.pacing
    }

    /// Changes the pace for the entries to come.
    pub fn set_pacing(&mut self, pacing: Pacing) -> Result<(), Problem> {
        self.outlet.decimator = pacing.decimate.filter(|&factor| factor != 1).map(Decimator::new).transpose()?;
        self.outlet.pacing = pacing;
        Ok(())
    }

    /// Lets through only the gathered rows that `selection` holds.
    #[cfg(feature = "files")]
    pub fn choose(&mut self, selection: Selection) {
        self.outlet.selection = Some(selection);
    }

    /// Whether rows without times would come out as they go in.
    pub fn passes_untimed(&self, stage: Stage) -> bool {
        self.outlet.decimator.is_none() || stage == Stage::Decimated
    }

    /// Takes in an entry, and appends to `table` the rows that it completes and any notes.
    pub fn push(&mut self, entry: &Entry, stage: Stage, table: &mut Table) -> Result<(), Problem> {
        // Streams without times need no lane, of which there could be very many.
        let needs_lane = entry.origin.time.is_some() || !self.passes_untimed(stage);
        let mut outlet = Outlet { state: &mut self.outlet, stage, table };
        if needs_lane {
            self.lanes.entry(entry.origin.stream).push(entry, &mut outlet)
        } else {
            Lane::default().push(entry, &mut outlet)
        }
    }

    /// Appends the rows that are still waiting for readings.
    pub fn flush(&mut self, table: &mut Table) -> Result<(), Problem> {
        let mut outlet = Outlet { state: &mut self.outlet, stage: Stage::Raw, table };
        self.lanes.iter_mut().try_for_each(|(stream, lane)| lane.close_slot(stream, &mut outlet))
    }

    /// A note with the number of rows that were dropped, if it has grown since the last.
    pub fn totals(&mut self) -> Option<String> {
        self.outlet.tallies.totals()
    }

    /// Ends a whole input, and refuses one that lacked the chosen rows or never filled the filter.
    pub fn finish(&mut self, table: &mut Table) -> Result<(), Problem> {
        self.flush(table)?;
        table.notes.extend(self.totals());
        self.outlet.selection.as_ref().map_or(Ok(()), Selection::check_end)?;
        match &self.outlet.decimator {
            Some(decimator) if self.outlet.undecimated > 0 && self.outlet.decimated == 0 => {
                Err(Problem::TooShortToDecimate { rows: self.outlet.undecimated, needed: decimator.length() })
            }
            _ => Ok(()),
        }
    }

    /// The streams whose readings are waiting for the rest of their row.
    pub fn waiting(&self) -> impl Iterator<Item = &str> {
        self.lanes.iter().filter(|(_, lane)| lane.is_waiting()).map(|(stream, _)| stream)
    }

    /// A stream's latest time.
    pub fn latest(&self, stream: &str) -> Option<Time> {
        self.lanes.get(stream)?.latest()
    }

    /// When the sensor of an `entry` is due again in its stream, if that has had single readings.
    pub fn due_time(&self, entry: &Entry, period: Period) -> Option<Time> {
        self.lanes.get(entry.origin.stream)?.due_time(entry.readings, period)
    }

    /// A copy of a stream's state, if it has any.
    pub fn save(&self, stream: &str) -> Option<SavedLane> {
        self.lanes.get(stream).cloned().map(SavedLane)
    }

    /// Puts back what [`save`](Self::save) gave, so `None` forgets the stream. Returns false for a state that does
    /// not suit the sensors.
    pub fn restore(&mut self, stream: &str, saved: Option<SavedLane>) -> bool {
        match saved {
            Some(SavedLane(lane)) if !lane.fits(self.pacing().on_change.len()) => return false,
            Some(SavedLane(lane)) => *self.lanes.entry(stream) = lane,
            None => self.lanes.remove(stream),
        }
        true
    }
}
