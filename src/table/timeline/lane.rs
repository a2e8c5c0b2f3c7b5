//! One stream's way through the timeline.

use serde::{Deserialize, Serialize};

use super::cursor::{Cursor, Move};
use super::decimate::Filtered;
use super::entry::{Entry, Origin, Readings, is_sparse, mixed};
use super::grid::TimeGrid;
use super::outlet::Outlet;
use super::tally::Irregularity;
use super::tempo::{Arrival, Disposition, Tempo};
use crate::table::{Clock, Period, Problem, Time};

/// A leap forward is taken back if the old times go on within this many entries: it was a wrong stamp.
const LEAP_WATCH_ENTRIES: u32 = 1000;
/// Only a step of more than this many of the one before is watched in that way.
const LEAP_FACTOR: i64 = 100;
/// The late entries in a row that show an input to be out of order: each older than the last, or of a tag that has never
/// been on time.
const BACKWARD_RUN: u32 = 20;
/// The slow steps from its start after which a feed is refused.
const SLOW_FEED: u32 = 10;
/// The share by which a single step may be rounded for a message.
const STEP_ROUNDING: f64 = 0.02;
/// The most slots without an entry that are filled with held readings. A longer silence is a gap.
const LONGEST_QUIET: i64 = 100;

/// All that the timeline remembers of one stream.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lane {
    cursor: Cursor,
    tempo: Tempo,
    /// Present if readings are gathered into rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    grid: Option<Box<TimeGrid>>,
    /// Whether the grid holds only a sparse first row, which the next may or may not add to.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    on_trial: bool,
    /// The stream's part in the decimation filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filtered: Option<Filtered>,
    /// The last row's missing values, if it had some.
    #[serde(skip_serializing_if = "Option::is_none")]
    holes: Option<MissingPattern>,
    /// The first row's fingerprint, and whether it has come again since the time last moved on.
    #[serde(rename = "opener")]
    first_fingerprint: Option<u64>,
    replaying: bool,
    /// The longest recent step.
    #[serde(rename = "stride")]
    longest_step: i64,
    /// The leap that is being watched.
    #[serde(skip_serializing_if = "Option::is_none")]
    leap: Option<Leap>,
    /// The last leap that was taken back, and the latest time that had followed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    undone: Option<(Leap, Time)>,
    /// Whether all entries so far have had one time, which may be a wrong stamp.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_one_time: bool,
    /// How far back the last late entry lay, and how many in a row have looked out of order.
    back: i64,
    backward_run: u32,
}

/// Which values a row lacks.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct MissingPattern {
    /// A hash of where they are.
    pattern: u64,
    /// Whether the row has readings, but for no more than half of the sensors.
    sparse: bool,
}

impl MissingPattern {
    fn of(values: &[f64]) -> Option<MissingPattern> {
        // Unlike `all`, this has no branch, and becomes vector instructions.
        if values.iter().fold(true, |complete, value| complete & value.is_finite()) {
            return None;
        }
        let missing = values.iter().zip(1..).filter(|(value, _)| !value.is_finite());
        Some(MissingPattern {
            pattern: missing.map(|(_, position)| mixed(position)).fold(0, u64::wrapping_add),
            sparse: is_sparse(values),
        })
    }
}

/// A long step forward that may yet turn out to be a wrong stamp.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Leap {
    from: Time,
    to: Time,
    /// That of the row at which it landed.
    fingerprint: Option<u64>,
    /// The entries that have come since.
    entries: u32,
}

impl Lane {
    /// A lane that goes on from a `latest` time, with a `usual` step in nanoseconds.
    pub fn resumed(latest: Time, usual: Option<f64>) -> Lane {
        Lane { cursor: Cursor::at(latest), tempo: Tempo::with_usual(usual), ..Lane::default() }
    }

    pub fn latest(&self) -> Option<Time> {
        self.cursor.latest()
    }

    /// The time at which the first sensor of `readings` is due again: a `period` after it last came, and not in the past.
    pub fn due_time(&self, readings: Readings, period: Period) -> Option<Time> {
        let latest = self.latest()?;
        let last_came = self.grid.as_ref()?.last_came(readings).unwrap_or(i64::MIN);
        Some(latest.plus(last_came.saturating_add(period.nanoseconds()).saturating_sub(latest.nanoseconds()).max(0)))
    }

    /// Whether readings are waiting for the rest of their row.
    pub fn is_waiting(&self) -> bool {
        self.grid.as_ref().is_some_and(|grid| !grid.closed)
    }

    /// Whether one that was read from a file suits this many sensors.
    pub fn fits(&self, sensors: usize) -> bool {
        self.grid.as_ref().is_none_or(|grid| (sensors..=sensors + 1).contains(&grid.tags()))
            && self.filtered.as_ref().is_none_or(|filtered| filtered.fits(sensors))
    }

    /// Takes in an entry, and sends on the rows that it completes.
    pub fn push(&mut self, entry: &Entry, outlet: &mut Outlet) -> Result<(), Problem> {
        let Entry { mut origin, readings } = *entry;
        let Some(mut time) = origin.time else {
            outlet.tally_untimed(&origin, readings);
            let Readings::Row(values) = readings else { return Ok(()) };
            return outlet.send(&mut self.filtered, &origin, values, Disposition::Next);
        };
        let period = outlet.period(time.clock());
        let arrival = self.arrive(&mut time, entry, period, outlet)?;
        origin.time = Some(time);
        let Some(arrival) = arrival else { return Ok(()) };
        if let Readings::Row(values) = readings {
            let is_part = self.decide_on_gathering(&origin, values, arrival, period, outlet)?;
            if !is_part {
                return self.send(&origin, values, arrival, period, outlet);
            }
        }
        self.gather(&Entry { origin, readings }, time, arrival, period, outlet)
    }

    /// Places an entry in time. Gives `None` for one that is done with: a repeat, a replay or a latecomer.
    fn arrive(
        &mut self,
        time: &mut Time,
        entry: &Entry,
        period: Option<i64>,
        outlet: &mut Outlet,
    ) -> Result<Option<Arrival>, Problem> {
        let fingerprint = entry.readings.fingerprint();
        let comes_again = |(leap, _): &mut (Leap, Time)| leap.to == *time && leap.fingerprint == fingerprint;
        if let Some((_, latest)) = self.undone.take_if(comes_again).filter(|_| fingerprint.is_some()) {
            // The leap was over an outage, whose backlog has now caught up with the rows that were judged.
            self.cursor = Cursor::at(latest);
        }
        let before = self.cursor.latest();
        let back = match self.cursor.advance(time, fingerprint, period) {
            Move::First => {
                self.first_fingerprint = fingerprint;
                self.has_one_time = true;
                return Ok(Some(Arrival::First));
            }
            Move::Later { step, rows } => {
                self.follow_leaps(before, *time, step, period, fingerprint);
                self.has_one_time = false;
                self.replaying = false;
                self.back = 0;
                self.backward_run = 0;
                return Ok(Some(Arrival::Later { step, rows }));
            }
            Move::Tie => return Ok(Some(Arrival::Tie)),
            Move::Repeat => {
                outlet.tally(Irregularity::Repeated, &entry.origin);
                return Ok(None);
            }
            Move::Earlier { back } => back,
        };
        if self.take_late_reading(entry, *time, back, period, outlet)? {
            return Ok(None);
        }
        self.count_backward_run(entry.readings, back);
        self.replaying |= fingerprint.is_some() && fingerprint == self.first_fingerprint;
        if self.clock_starts_again(*time, back, period, fingerprint) {
            self.undone = self.leap.take().zip(before);
            self.has_one_time = false;
            self.cursor = Cursor::default();
            self.cursor.advance(time, fingerprint, None);
            outlet.tally(Irregularity::Restarted, &entry.origin);
            return Ok(Some(Arrival::Restart));
        }
        if self.backward_run >= BACKWARD_RUN && outlet.refuses(&entry.origin) {
            return Err(Problem::Unsorted);
        }
        outlet.tally(Irregularity::Late, &entry.origin);
        Ok(None)
    }

    /// Takes an entry that lies `back` before the latest time into the open slot, if it is still of use there.
    fn take_late_reading(
        &mut self,
        entry: &Entry,
        time: Time,
        back: i64,
        period: Option<i64>,
        outlet: &mut Outlet,
    ) -> Result<bool, Problem> {
        let Some(grid) = &mut self.grid else { return Ok(false) };
        if !period.is_some_and(|period| grid.takes_late(entry.readings, time, back, period)) {
            return Ok(false);
        }
        grid.advance_in_slot(0);
        if grid.receive(entry.readings, time, entry.origin.faulty) {
            self.close_slot(entry.origin.stream, outlet)?;
        }
        Ok(true)
    }

    /// Counts a late entry if it looks like part of an input that runs newest first, or tag by tag.
    fn count_backward_run(&mut self, readings: Readings, back: i64) {
        let is_of_new_tag = self.grid.as_ref().is_some_and(|grid| grid.has_never_had(readings));
        if back < self.back && !is_of_new_tag {
            self.backward_run = 0;
        } else if back != self.back {
            self.backward_run = self.backward_run.saturating_add(1);
        }
        self.back = back;
    }

    /// Whether a `time` that lies `back` before the latest is the right one, from which the stream goes on.
    fn clock_starts_again(&self, time: Time, back: i64, period: Option<i64>, fingerprint: Option<u64>) -> bool {
        // Without a date, a clock that goes back has started a new run. With one, only a wrong leap is taken back.
        let is_new_run = time.clock() != Clock::Calendar && !self.replaying && fingerprint.is_some();
        let leapt_wrongly = self.leap.is_some_and(|leap| {
            let since = time.nanoseconds_since(leap.from);
            since > 0 && since < leap.to.nanoseconds_since(time)
        });
        let began_wrongly = self.has_one_time && period.is_some_and(|period| back / LEAP_FACTOR > period);
        is_new_run || leapt_wrongly || began_wrongly
    }

    /// Starts to watch a `step` from `before` to `time` if it is a leap, or else goes on watching the last one.
    fn follow_leaps(
        &mut self,
        before: Option<Time>,
        time: Time,
        step: i64,
        period: Option<i64>,
        fingerprint: Option<u64>,
    ) {
        let expected = self.longest_step.max(period.unwrap_or(0));
        if let Some(from) = before
            && step / LEAP_FACTOR > expected
        {
            self.leap = Some(Leap { from, to: time, fingerprint, entries: 0 });
        } else if let Some(leap) = &mut self.leap {
            leap.entries += 1;
            if leap.entries >= LEAP_WATCH_ENTRIES {
                self.leap = None;
            }
        }
        // A leap counts as no longer than a step may be, and a long step fades by a sixteenth with each later one.
        let capped_step = step.min(expected.saturating_mul(LEAP_FACTOR).max(1));
        self.longest_step = capped_step.max(self.longest_step - self.longest_step / 16);
    }

    /// Says whether a row is only a part of one, as when each tag or each device writes lines of its own. A first row
    /// that was held back for this is sent on if it turns out to be whole.
    fn decide_on_gathering(
        &mut self,
        origin: &Origin,
        values: &[f64],
        arrival: Arrival,
        period: Option<i64>,
        outlet: &mut Outlet,
    ) -> Result<bool, Problem> {
        let Some(time) = origin.time.filter(|_| !outlet.rows_are_whole()) else { return Ok(false) };
        let is_close = match arrival {
            Arrival::Tie => true,
            Arrival::Later { step, .. } => period.is_some_and(|period| step <= period / 2),
            Arrival::First | Arrival::Restart => false,
        };
        if std::mem::take(&mut self.on_trial) && !is_close && !outlet.on_change().contains(&true) {
            self.close_slot(origin.stream, outlet)?;
            self.grid = None;
        }
        if self.grid.is_some() {
            return Ok(true);
        }
        let holes = MissingPattern::of(values);
        let last = std::mem::replace(&mut self.holes, holes);
        let Some(holes) = holes else { return Ok(false) };
        if matches!(arrival, Arrival::First) && holes.sparse {
            self.on_trial = true;
            return Ok(true);
        }
        let adds_to_last_row =
            is_close && last.is_some_and(|last| last.pattern != holes.pattern && (last.sparse || holes.sparse));
        if adds_to_last_row {
            // The slot's first part has gone out as if it were all.
            let mut grid = TimeGrid::new(outlet.tags(), time, period);
            grid.closed = true;
            self.grid = Some(Box::new(grid));
        }
        Ok(adds_to_last_row)
    }

    /// Takes an entry into the grid, after closing the slots that its time has left behind.
    fn gather(
        &mut self,
        entry: &Entry,
        time: Time,
        arrival: Arrival,
        period: Option<i64>,
        outlet: &mut Outlet,
    ) -> Result<(), Problem> {
        let stream = entry.origin.stream;
        if matches!(arrival, Arrival::Restart) {
            self.close_slot(stream, outlet)?;
            self.grid = None;
        }
        match (&mut self.grid, arrival) {
            (None, _) => {
                let mut grid = TimeGrid::new(outlet.tags(), time, period);
                grid.start(&entry.origin, entry.readings, None);
                grid.arrival = arrival;
                self.grid = Some(Box::new(grid));
            }
            (Some(grid), Arrival::Later { step, .. }) => {
                match period.map_or(1, |period| grid.slots_ahead(entry.readings, time, step, period)) {
                    0 => {
                        grid.advance_in_slot(step);
                        outlet.note_grid(period);
                    }
                    slots => self.open_slot(entry, time, step, slots, period, outlet)?,
                }
            }
            _ => {}
        }
        let complete = self.grid.as_mut().is_some_and(|grid| grid.receive(entry.readings, time, entry.origin.faulty));
        if complete { self.close_slot(stream, outlet) } else { Ok(()) }
    }

    /// Closes the open slot and any quiet ones after it, and opens the one that is `slots` on for an entry.
    fn open_slot(
        &mut self,
        entry: &Entry,
        time: Time,
        step: i64,
        slots: i64,
        period: Option<i64>,
        outlet: &mut Outlet,
    ) -> Result<(), Problem> {
        self.close_slot(entry.origin.stream, outlet)?;
        let Some(grid) = &self.grid else { return Ok(()) };
        let length = period.unwrap_or(step);
        let position = period.map_or(0, |period| grid.position_after(step, slots * period));
        let quiet = slots <= LONGEST_QUIET && grid.is_merely_quiet(slots as u32 - 1, outlet.on_change());
        let filled = if quiet { slots - 1 } else { 0 };
        for before in (1..=filled).rev() {
            let slot_time = time.plus(-position - before * length);
            if let Some(grid) = &mut self.grid {
                grid.open_empty(slot_time, 1, length);
            }
            self.close_slot(entry.origin.stream, outlet)?;
        }
        if let Some(grid) = &mut self.grid {
            let skipped = slots - filled;
            grid.open_empty(time, skipped.try_into().unwrap_or(u32::MAX), skipped * length);
            grid.start(&entry.origin, entry.readings, Some(position));
        }
        Ok(())
    }

    /// Sends on the open slot's row, unless that has been done.
    pub fn close_slot(&mut self, stream: &str, outlet: &mut Outlet) -> Result<(), Problem> {
        let Some(mut grid) = self.grid.take_if(|grid| !grid.closed) else { return Ok(()) };
        grid.closed = true;
        let arrival = grid.arrival;
        let mut values = std::mem::take(&mut outlet.state.scratch);
        let count = outlet.count_gathered();
        let origin = Origin { stream, ..grid.row(outlet.on_change(), &mut values, count) };
        let period = origin.time.and_then(|time| outlet.period(time.clock()));
        let sent = self.send(&origin, &values, arrival, period, outlet);
        outlet.state.scratch = values;
        self.grid = Some(grid);
        sent
    }

    /// Sends on a whole row, unless it is early.
    fn send(
        &mut self,
        origin: &Origin,
        values: &[f64],
        arrival: Arrival,
        period: Option<i64>,
        outlet: &mut Outlet,
    ) -> Result<(), Problem> {
        let disposition = match arrival {
            Arrival::First => Disposition::Next,
            Arrival::Restart => Disposition::AfterGap,
            // A line about something else, such as another device's, at the time of a row that was judged.
            Arrival::Tie if !values.iter().any(|value| value.is_finite()) => return Ok(()),
            Arrival::Tie => self.tempo.tie(),
            Arrival::Later { step, rows } => {
                if !outlet.minds_slow_rows() {
                    self.tempo.expect(step);
                }
                self.tempo.later(step, rows, period)
            }
        };
        if let Arrival::Later { step, .. } = arrival
            && let Some(expected) = period.and_then(Period::new)
            && self.tempo.slow_from_start() >= SLOW_FEED
            && outlet.minds_slow_rows()
            && outlet.refuses(origin)
        {
            let found = Period::near(step as f64, STEP_ROUNDING).unwrap_or(expected);
            return Err(Problem::TooSlow { found, expected });
        }
        if matches!(arrival, Arrival::Tie) && disposition == Disposition::Next {
            outlet.tally(Irregularity::Tied, origin);
        }
        outlet.send(&mut self.filtered, origin, values, disposition)
    }
}
