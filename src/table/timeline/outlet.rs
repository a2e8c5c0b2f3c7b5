//! The end of the timeline, which all streams share: it chooses rows, decimates them, and appends them to a table.

use super::decimate::{Decimator, Filtered};
use super::entry::{Origin, Readings};
use super::selection::Selection;
use super::tally::{Irregularity, Tallies};
use super::tempo::Disposition;
use super::{Pacing, Stage};
use crate::table::{Clock, Period, Problem, Table};

/// What the outlet keeps from call to call.
#[derive(Clone, Default)]
pub(super) struct OutletState {
    pub pacing: Pacing,
    pub decimator: Option<Decimator>,
    /// The choice among rows that exist only once they are gathered.
    pub selection: Option<Selection>,
    pub tallies: Tallies,
    /// The rows that have been gathered, that have reached the decimator, and that have left it.
    pub gathered: usize,
    pub undecimated: usize,
    pub decimated: usize,
    /// Whether the user has been told that readings are put on a grid.
    grid_is_noted: bool,
    /// Memory for a gathered row, and for a filtered one.
    pub scratch: Vec<f64>,
    filtered: Vec<f64>,
}

/// Where a lane sends its rows and its notes during one call.
pub(super) struct Outlet<'a> {
    pub state: &'a mut OutletState,
    /// How far the entries have come already.
    pub stage: Stage,
    pub table: &'a mut Table,
}

impl Outlet<'_> {
    /// The period in nanoseconds at which rows with times on `clock` should come.
    pub fn period(&self, clock: Clock) -> Option<i64> {
        let pacing = &self.state.pacing;
        let period =
            pacing.period.filter(|_| pacing.elapsed.is_none_or(|elapsed| elapsed == (clock == Clock::Elapsed)));
        let decimator = self.state.decimator.as_ref().filter(|_| self.stage != Stage::Decimated);
        let factor = decimator.map_or(1, |decimator| decimator.factor as i64);
        period.map(|period| (period.nanoseconds() / factor).max(1))
    }

    /// Whether the entries are rows that another timeline has gathered already.
    pub fn rows_are_whole(&self) -> bool {
        self.stage != Stage::Raw
    }

    pub fn on_change(&self) -> &[bool] {
        &self.state.pacing.on_change
    }

    /// The tags that make a row complete.
    pub fn tags(&self) -> usize {
        self.on_change().len() + usize::from(self.state.pacing.label_is_tag)
    }

    pub fn minds_slow_rows(&self) -> bool {
        self.state.pacing.minds_slow_rows
    }

    /// Whether a stream that cannot be judged is an error. One asset must not stop a fleet, and a file has been
    /// checked as a whole.
    pub fn refuses(&self, origin: &Origin) -> bool {
        self.state.pacing.live && self.stage == Stage::Raw && origin.stream.is_empty()
    }

    /// The number of the next gathered row.
    pub fn count_gathered(&mut self) -> usize {
        self.state.gathered += 1;
        self.state.gathered
    }

    /// Counts an irregular row, with a note if one is due.
    pub fn tally(&mut self, irregularity: Irregularity, origin: &Origin) {
        // The timeline that the rows came through has told of these.
        if self.stage != Stage::Raw
            && !matches!(irregularity, Irregularity::Repeated | Irregularity::Late | Irregularity::Early)
        {
            return;
        }
        let period = origin.time.and_then(|time| self.period(time.clock())).and_then(Period::new);
        let pace = || period.map_or("the model's".to_owned(), |period| format!("one every {period}"));
        self.table.notes.extend(self.state.tallies.count(irregularity, origin, self.state.pacing.live, pace));
    }

    /// Counts an entry without a time, unless it is a row that never had one.
    pub fn tally_untimed(&mut self, origin: &Origin, readings: Readings) {
        if !origin.text.is_empty() || matches!(readings, Readings::One { .. }) {
            self.tally(Irregularity::Untimed, origin);
        }
    }

    /// Says once that readings are gathered into rows.
    pub fn note_grid(&mut self, period: Option<i64>) {
        if let Some(period) = period.and_then(Period::new)
            && !std::mem::replace(&mut self.state.grid_is_noted, true)
        {
            self.table.notes.push(format!("the readings have times of their own, and are put on a grid of {period}"));
        }
    }

    /// Appends a row, unless it is early, not chosen, or only feeds its stream's filter.
    pub fn send(
        &mut self,
        filtered: &mut Option<Filtered>,
        origin: &Origin,
        values: &[f64],
        disposition: Disposition,
    ) -> Result<(), Problem> {
        let is_slow = disposition == Disposition::Slow && self.minds_slow_rows();
        if disposition == Disposition::Early {
            self.tally(Irregularity::Early, origin);
            return Ok(());
        } else if is_slow {
            self.tally(Irregularity::Slow, origin);
        }
        let gap = is_slow || disposition == Disposition::AfterGap;
        let state = &mut *self.state;
        if let Some(selection) = &mut state.selection
            && !selection.holds(origin.number, origin.time, origin.text)?
        {
            return Ok(());
        }
        let Some(decimator) = state.decimator.as_ref().filter(|_| self.stage != Stage::Decimated) else {
            self.table.push(origin, values, gap);
            return Ok(());
        };
        if origin.time.is_none() && state.undecimated == 0 && state.pacing.decimation_is_remembered {
            self.table.notes.push(format!(
                "the rows are decimated by {}, as in training; if they come at the lower rate already, say `--decimate 1`",
                decimator.factor
            ));
        }
        let filtered = decimator.state(filtered, values.len(), gap);
        state.undecimated += 1;
        if decimator.filter(filtered, values, &mut state.filtered) {
            state.decimated += 1;
            self.table.push(origin, &state.filtered, std::mem::take(&mut filtered.follows_gap));
        }
        Ok(())
    }
}
