//! The host's work on a row after the device's: it gets its verdict, and its stream's events are followed.

use super::admission::Pause;
use super::events::tracker::JudgedRow;
use super::health::Inspection;
use super::judge::{Judge, Scored};
use super::sorting::EventSorter;
use super::stream::Stream;
use super::tick::{Portion, QueuedRow, Tick};
use super::verdict::Verdict;
use crate::Result;
use crate::detectors::Evidence;
use crate::monitor::model::Model;
use crate::monitor::model::expected::Expected;
use crate::monitor::model::row::vectorised;

/// What a verdict holds only on request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Requested {
    pub shares: bool,
    pub expected: bool,
}

/// One thread's share of a chunk.
pub(crate) struct Conclusion<'a> {
    pub model: &'a Model,
    pub sorter: Option<&'a EventSorter>,
    pub requested: Requested,
    pub judge: &'a mut Judge,
    pub evidence: Evidence<'a>,
    /// The part's first row in the `evidence`.
    pub first_row: usize,
    pub portion: Portion<'a, Stream>,
    pub inspection: &'a [Inspection],
    pub verdicts: &'a mut [Verdict],
}

impl Conclusion<'_> {
    pub fn run(mut self, tick: Tick) -> Result<()> {
        vectorised(
            #[inline(always)]
            || {
                for (row, entry) in self.portion.entries.iter().enumerate() {
                    self.conclude(tick, entry, row)?;
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn conclude(&mut self, tick: Tick, entry: &QueuedRow, row: usize) -> Result<()> {
        let Self { model, evidence, .. } = *self;
        let index = entry.index;
        let at = self.first_row + row;
        let progress = &mut self.portion.state_of(entry).current;
        let as_read = tick.row(index, model.sensors().len());
        let checked = self.inspection[row].checked(as_read);
        let admission = &self.inspection[row].admission;
        let frame = admission.frame(model.plant());
        let follows_gap = tick.follows_gap(index);
        let verdict = &mut self.verdicts[row];
        verdict.stream = entry.stream;
        let scored = Scored {
            checked,
            follows_gap: follows_gap || admission.pause.is_some(),
            evidence,
            at,
            allowance: 1.0 + admission.limit_increase,
            wants_shares: self.requested.shares,
        };
        self.judge.judge(model, progress, scored, verdict);
        verdict.status = admission.pause.map_or(verdict.status, Pause::status);
        if verdict.alarm && !model.config().keep.is_empty() {
            progress.leniency.review(model, checked.readings, tick.table.map(|table| (table, index)), verdict);
        }
        let score = verdict.score;
        self.judge.alarm_for_frozen(model, checked.troubles, verdict);
        self.judge.alarm_for_limits(model, as_read, verdict);

        let seen = JudgedRow {
            row: verdict.row,
            input_row: tick.table.map_or(verdict.row, |table| table.row_number(index) as u64),
            time: tick.table.and_then(|table| table.time_text(index)),
            follows_long_gap: progress.follow_time(model, tick.table.and_then(|table| table.time(index)), follows_gap),
            readings: checked.readings,
            frame,
            is_off: admission.pause == Some(Pause::Off),
            breaches: &self.judge.breaches,
            has_data: progress.unbroken > 0,
            troubles: checked.troubles,
            score,
            shares: &self.judge.shares,
        };
        progress.events.follow(model, &seen, verdict);
        if let Some(sorter) = self.sorter {
            sorter.follow(progress, scored, verdict);
        }
        if self.requested.expected {
            let suspects = if verdict.alarm { verdict.suspects() } else { &[] };
            verdict.expected = model.expected_as_read(frame, checked.readings, suspects);
            if admission.pause.is_some() {
                verdict.expected.fill(Expected { value: f64::NAN, band: f64::NAN });
            }
        }
        if self.requested.shares {
            verdict.shares.clone_from(&self.judge.shares);
        }
        Ok(())
    }
}
