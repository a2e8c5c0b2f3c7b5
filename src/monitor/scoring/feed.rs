//! Judging rows that have times: tables, and the batches of a live feed. They all pass through the monitor's timeline.

use std::borrow::Cow;
use std::collections::HashMap;

use super::intake::{Idle, LATEST_TIMES, live_pacing};
use super::monitor::{MAX_STREAMS, Monitor};
use super::tick::Tick;
use super::verdict::{Status, Verdict};
use crate::table::rows::Extras;
use crate::table::texts::same;
use crate::table::timeline::{Entry, InOrder, Pacing, SavedLane, Stage};
use crate::table::{Batch, Period, Recipe, Table, TableError, Time};
use crate::{Error, Result};

/// The rows that a monitor made of its input, and their verdicts.
#[derive(Debug)]
#[non_exhaustive]
pub struct Judged<'a> {
    /// In time order and at the model's pace. Its notes tell of the rows that were dropped.
    pub rows: Cow<'a, Table>,
    /// One for each of `rows`.
    pub verdicts: Vec<Verdict>,
    /// The rows and readings that were not taken because their streams are past [`MAX_STREAMS`].
    pub refused: usize,
    /// Why the rest of a batch was not taken, as when it is too slow for the model.
    pub stopped: Option<Error>,
}

impl Monitor {
    /// Puts the input on a grid of `every`, or decimates it by `decimate`, in place of what the model remembers.
    ///
    /// # Errors
    /// The rows would not come at the model's pace.
    pub fn set_pace(&mut self, every: Option<Period>, decimate: Option<usize>) -> Result<()> {
        let recipe = self.model().recipe().overridden(every, decimate).map_err(TableError::from)?;
        let pacing = Pacing { decimation_is_remembered: decimate.is_none(), ..live_pacing(&recipe, self.model()) };
        self.intake.timeline.set_pacing(pacing).map_err(TableError::from)?;
        self.intake.recipe = recipe;
        Ok(())
    }

    /// Has [`judge`](Self::judge) [forget](Self::forget) the streams that have been silent for so long.
    pub fn forget_after(&mut self, patience: Option<Idle>) {
        self.intake.patience = patience;
    }

    /// Judges what has arrived on a live feed.
    ///
    /// Rows that repeat or are older than their stream's latest are dropped, faster ones are thinned, and single
    /// readings wait until their row is complete or the next one begins. What waits is part of every checkpoint.
    ///
    /// # Errors
    /// The batch is for another number of sensors, or the device fails. None of it has then been taken.
    pub fn judge(&mut self, batch: &Batch) -> Result<Judged<'static>> {
        if batch.sensors() != self.model().sensors().len() {
            let found = batch.sensors();
            let expected = self.model().sensors().len();
            return Err(Error::Data(format!("the batch has {found} sensors, and the model has {expected}")));
        }
        let mut rows = self.no_rows(batch.extras);
        rows.notes.extend_from_slice(batch.notes());
        rows.notes.extend(self.forget_idle()?);
        let mut judged = self.take((0..batch.len()).map(|index| batch.entry(index)), Stage::Raw, rows)?;
        judged.rows.to_mut().notes.extend(self.forget_idle()?);
        Ok(judged)
    }

    /// Judges the rows that are still waiting for readings, as at the end of the input.
    pub fn flush(&mut self) -> Result<Judged<'static>> {
        let waiting: Vec<String> = self.intake.timeline.waiting().map(str::to_owned).collect();
        let before = waiting.into_iter().map(|name| (self.intake.timeline.save(&name), name));
        let before: HashMap<_, _> = before.map(|(lane, name)| (name, lane)).collect();
        let mut rows = self.no_rows(Extras { times: true, ..Extras::default() });
        let stopped = self.intake.timeline.flush(&mut rows).err().map(|problem| TableError::from(problem).into());
        rows.notes.extend(self.dropped_note());
        let verdicts = self.score_or_undo(&mut rows, before)?;
        Ok(Judged { rows: Cow::Owned(rows), verdicts, refused: 0, stopped })
    }

    /// When the first single reading of a `batch` was due: a period after its sensor last came in its stream. That is
    /// the likeliest time of a reading which has none of its own, and has waited in a queue.
    pub fn due_time(&self, batch: &Batch) -> Option<Time> {
        let period = self.intake.recipe.period.filter(|_| !batch.is_empty())?;
        self.intake.timeline.due_time(&batch.entry(0), period)
    }

    /// The streams whose readings are waiting for the rest of their row.
    pub fn waiting_streams(&self) -> usize {
        self.intake.timeline.waiting().count()
    }

    /// A sentence with the number of rows that were dropped as repeats or replays, if that has grown since the last.
    pub fn dropped_note(&mut self) -> Option<String> {
        self.intake.timeline.totals()
    }

    /// Judges a table's rows in time order, with its columns found by name. They go to the streams that it names, or
    /// to the one called `""`. As in a live feed, repeats are dropped and faster rows are thinned.
    ///
    /// # Errors
    /// The table lacks more than a few sensors, is too slow for the model or has too many streams, or the device fails.
    pub fn judge_table<'a>(&mut self, table: &'a Table) -> Result<Judged<'a>> {
        let names = self.model().names();
        let mut table =
            if names == table.names() { Cow::Borrowed(table) } else { Cow::Owned(table.select_or_missing(&names)?) };
        let stage = Stage::of(&table);
        if !table.extras().times && self.intake.timeline.passes_untimed(stage) {
            let verdicts = self.score_rows(&table)?;
            for note in self.take_notes() {
                table.to_mut().notes.push(note);
            }
            return Ok(Judged { rows: table, verdicts, refused: 0, stopped: None });
        }
        self.stream_numbers(&table)?;
        let mut rows = self.no_rows(table.extras());
        rows.reserve(table.rows());
        rows.notes.extend_from_slice(table.notes());
        let judged = if table.recipe().is_some_and(|recipe| recipe.period == self.intake.recipe.period) {
            self.take((0..table.rows()).map(|index| table.entry(index)), stage, rows)?
        } else {
            let in_order = InOrder::new(&table).map_err(TableError::from)?;
            let decimate = self.intake.recipe.decimate.filter(|_| stage != Stage::Decimated);
            let mut recipe = Recipe { decimate, ..self.intake.recipe.clone() };
            in_order.rhythm.complete(&mut recipe, &names).map_err(TableError::from)?;
            self.take(in_order.entries().map(|(_, entry)| entry), stage, rows)?
        };
        judged.stopped.map_or(Ok(()), Err)?;
        Ok(Judged { stopped: None, ..judged })
    }

    /// As [`judge_table`](Self::judge_table), but with a verdict for each of the table's rows, in its order.
    ///
    /// A row that is not judged itself, such as a repeat or one of a faster feed, has the verdict of the last row
    /// before it that was. If the table has none, as in a replay, its status is [`Status::NoData`]. What
    /// there is to say of the rows is left for [`take_notes`](Self::take_notes).
    pub fn score_table(&mut self, table: &Table) -> Result<Vec<Verdict>> {
        let mut judged = self.judge_table(table)?;
        if let Cow::Owned(rows) = &mut judged.rows {
            self.keep_notes(rows.notes.drain(..).filter(|note| !table.notes().contains(note)));
        }
        let same_number = |index: usize| judged.rows.row_number(index) == table.row_number(index);
        if judged.verdicts.len() == table.rows() && (0..table.rows()).all(same_number) {
            return Ok(judged.verdicts);
        }
        let mut own = HashMap::new();
        let flushed = self.flush()?;
        self.keep_notes(flushed.rows.notes().iter().cloned());
        for Judged { rows, verdicts, .. } in [judged, flushed] {
            for (index, verdict) in verdicts.into_iter().enumerate() {
                own.entry(rows.row_number(index)).or_insert(verdict);
            }
        }
        let streams = self.stream_numbers(table)?;
        let shares = vec![0.0; if self.host.requested.shares { self.model().sensors().len() } else { 0 }];
        let mut verdicts = vec![Verdict::default(); table.rows()];
        let mut latest: HashMap<usize, usize> = HashMap::new();
        for (index, entry) in InOrder::new(table).map_err(TableError::from)?.entries() {
            let stream = streams[index];
            verdicts[index] = match (own.remove(&entry.origin.number), latest.insert(stream, index)) {
                (Some(verdict), _) => verdict,
                (None, Some(before)) => Verdict { ended: None, also_ended: Vec::new(), ..verdicts[before].clone() },
                (None, None) => {
                    Verdict { stream, status: Status::NoData, shares: shares.clone(), ..Verdict::default() }
                }
            };
        }
        Ok(verdicts)
    }

    fn keep_notes(&mut self, notes: impl Iterator<Item = String>) {
        notes.for_each(|note| self.host.inspector.add_note(note));
    }

    /// An empty table for the rows that come out of the timeline, which may be any stream's.
    fn no_rows(&self, extras: Extras) -> Table {
        let has_names = self.stream_names().take(2).any(|name| !name.is_empty());
        Table::empty(self.model().names(), Extras { streams: extras.streams || has_names, ..extras })
    }

    /// Sends `entries` through the timeline into `rows`, and scores those.
    fn take<'a>(
        &mut self,
        entries: impl Iterator<Item = Entry<'a>>,
        stage: Stage,
        mut rows: Table,
    ) -> Result<Judged<'static>> {
        let mut before = HashMap::new();
        let mut current: Option<(&str, Option<usize>)> = None;
        let mut refused = 0;
        let mut stopped = None;
        let first = self.intake.entries;
        for entry in entries {
            let name = entry.origin.stream;
            let has_switched = current.is_none_or(|(last, _)| !same(last, name));
            if has_switched {
                let number = self.has_room_for(name).then(|| self.stream(name)).transpose();
                current = Some((name, number.inspect_err(|_| self.undo(std::mem::take(&mut before)))?));
            }
            let Some((_, Some(stream))) = current else {
                refused += 1;
                continue;
            };
            // A new stream counts as heard at the moment when it was added.
            let may_be_new = has_switched && self.intake.heard[stream] == self.intake.entries;
            if self.intake.heard[stream] <= first || may_be_new {
                before.entry(name.to_owned()).or_insert_with(|| self.intake.timeline.save(name));
            }
            self.intake.hear(stream, entry.origin.time);
            if let Err(problem) = self.intake.timeline.push(&entry, stage, &mut rows) {
                stopped = Some(TableError::from(problem).into());
                break;
            }
        }
        if refused > 0 {
            rows.notes.push(format!(
                "{refused} row(s) of new streams are refused: a monitor takes at most {MAX_STREAMS} streams"
            ));
        }
        let verdicts = self.score_or_undo(&mut rows, before)?;
        Ok(Judged { rows: Cow::Owned(rows), verdicts, refused, stopped })
    }

    /// Scores rows from the timeline. If that fails, their streams' lanes go back to what they were `before`, so that
    /// the rows are not taken for replays when they are given again.
    fn score_or_undo(&mut self, rows: &mut Table, before: HashMap<String, Option<SavedLane>>) -> Result<Vec<Verdict>> {
        let verdicts = self.score_rows(rows).inspect_err(|_| self.undo(before))?;
        rows.notes.append(&mut self.take_notes());
        Ok(verdicts)
    }

    fn undo(&mut self, before: HashMap<String, Option<SavedLane>>) {
        for (name, lane) in before {
            self.intake.timeline.restore(&name, lane);
        }
    }

    /// Scores rows that need nothing more from the timeline.
    fn score_rows(&mut self, rows: &Table) -> Result<Vec<Verdict>> {
        let streams = self.stream_numbers(rows)?;
        self.run(Tick {
            streams: &streams,
            readings: rows.values(),
            gaps: rows.gaps(),
            table: Some(rows),
            is_replay: false,
        })
    }

    fn stream_numbers(&mut self, table: &Table) -> Result<Vec<usize>> {
        if !table.extras().streams && table.rows() > 0 {
            return Ok(vec![self.stream("")?; table.rows()]);
        }
        (0..table.rows()).map(|index| self.stream(table.stream(index).unwrap_or_default())).collect()
    }

    /// Forgets the idle streams, and gives a note if there were any. Looking takes a small share of the time.
    fn forget_idle(&mut self) -> Result<Option<String>> {
        let intake = &self.intake;
        let is_due = intake.swept.is_none_or(|swept| intake.entries - swept > intake.heard.len() as u64 / 16);
        let Some(patience) = intake.patience.filter(|_| is_due) else { return Ok(None) };
        let now = intake.latest_times.iter().copied().min_by_key(|time| time.nanoseconds());
        let now = now.filter(|_| intake.latest_times.len() == LATEST_TIMES);
        let is_idle = |&(stream, name): &(usize, &str)| match patience {
            Idle::Rows(rows) => intake.entries - intake.heard[stream] > rows,
            Idle::Time(period) => (now.zip(intake.timeline.latest(name)))
                .is_some_and(|(now, latest)| now.nanoseconds_since(latest) > period.nanoseconds()),
        };
        let idle: Vec<usize> = self.streams().filter(is_idle).map(|(stream, _)| stream).collect();
        self.intake.swept = Some(self.intake.entries);
        let Some(&first) = idle.first() else { return Ok(None) };
        let in_event = idle.iter().filter(|&&stream| self.open_event(stream).is_some()).count();
        let name = &self.host.streams[first].name;
        let note = format!("forgot {} idle stream(s), such as {name:?}; {in_event} had an open event", idle.len());
        idle.into_iter().try_for_each(|stream| self.forget(stream))?;
        Ok(Some(note))
    }
}
