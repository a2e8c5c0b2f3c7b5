//! Scoring the periods under `keep` with the fitted model, and remembering their alarms as precedents.

use std::ops::Range;

use super::history::{Row, Selection};
use crate::Result;
use crate::gpu::Gpu;
use crate::monitor::model::Model;
use crate::monitor::model::plant::precedents::{AGAIN, Alarm, ECHO, Precedent};
use crate::monitor::scoring::health::Ailment;
use crate::monitor::scoring::monitor::Monitor;
use crate::monitor::scoring::tick::Tick;
use crate::monitor::scoring::verdict::Verdict;

/// The rows before and after a kept period that are scored with it, to fill the detectors' windows and to empty them.
const CONTEXT: usize = 600;
/// The most precedents of one model.
const MOST: usize = 1000;
/// A kept period, scored.
struct ScoredPeriod {
    /// One for each row of the period and its context.
    verdicts: Vec<Verdict>,
    readings: Vec<f64>,
    /// The period among those rows.
    kept: Range<usize>,
}

impl Model {
    /// The same model, which raises no event again that it does in the kept rows of its `history`.
    pub(crate) fn accepting(mut self, gpu: &Gpu, history: &[Row]) -> Result<Self> {
        if !history.iter().any(|row| row.selection == Selection::Kept) {
            return Ok(self);
        }
        // A sensor that is no longer called frozen is seen by the detectors, so its habits come first.
        for ScoredPeriod { verdicts, kept, .. } in self.score_kept_periods(gpu, history)? {
            let events = verdicts.iter().flat_map(Verdict::ended_events).filter(|event| event.ailment.is_some());
            for event in events.filter(|event| event.start <= kept.end as u64 && event.end > kept.start as u64) {
                let rows = event.lead + event.end.min(kept.end as u64) - event.start + 1;
                let patience = (AGAIN * rows as f64) as u32;
                for (habit, _) in self.header.habits.iter_mut().zip(&event.shares).filter(|(_, share)| **share > 0.0) {
                    match event.ailment {
                        Some(Ailment::Silent) => habit.silent_after = habit.silent_after.max(patience),
                        _ => habit.frozen_after = habit.frozen_after.max(Some(patience)),
                    }
                }
            }
        }
        let mut precedents: Vec<_> =
            self.score_kept_periods(gpu, history)?.iter().flat_map(|period| self.precedents(period)).collect();
        precedents.sort_by(|a, b| b.highest_score.total_cmp(&a.highest_score));
        precedents.truncate(MOST);
        if !precedents.is_empty() {
            self.header.summary.notes.push(format!(
                "remembered {} burst(s) of alarms under `keep` as normal; the like of them will not alarm",
                precedents.len()
            ));
        }
        self.header.plant.precedents = precedents;
        Ok(self)
    }

    /// Scores each stretch of kept rows.
    fn score_kept_periods(&self, gpu: &Gpu, history: &[Row]) -> Result<Vec<ScoredPeriod>> {
        let mut monitor = Monitor::new(gpu, self)?;
        monitor.keep_expected(true);
        let mut score_kept_periods = Vec::new();
        for run in history.chunk_by(|a, b| a.run == b.run) {
            let mut end = 0;
            for stretch in run.chunk_by(|a, b| (a.selection == Selection::Kept) == (b.selection == Selection::Kept)) {
                let start = end;
                end += stretch.len();
                if stretch[0].selection != Selection::Kept {
                    continue;
                }
                let first = start.saturating_sub(CONTEXT);
                let rows = &run[first..run.len().min(end + CONTEXT)];
                let readings: Vec<f64> = rows.iter().flat_map(|row| row.readings.iter().copied()).collect();
                let gaps: Vec<bool> = rows.iter().map(|row| row.table.follows_gap(row.position)).collect();
                let stream = monitor.stream(run[0].asset())?;
                let mut verdicts =
                    monitor.run(Tick { gaps: &gaps, ..Tick::plain(&vec![stream; rows.len()], &readings) })?;
                if let Some(last) = verdicts.last_mut() {
                    monitor.open_events(stream).for_each(|event| last.close(event.clone()));
                }
                monitor.forget(stream)?;
                score_kept_periods.push(ScoredPeriod { verdicts, readings, kept: start - first..end - first });
            }
        }
        Ok(score_kept_periods)
    }

    /// One for each burst in a `period` that could open an event.
    fn precedents(&self, period: &ScoredPeriod) -> Vec<Precedent> {
        let rows = period.verdicts.iter().zip(period.readings.chunks(self.sensors().len())).skip(period.kept.start);
        let alarms = rows.filter(|(verdict, _)| verdict.alarm);
        let alarms: Vec<(u64, Alarm)> = alarms
            .map(|(verdict, row)| {
                (verdict.row, Alarm::new(self, verdict.score, verdict.suspects(), row, &verdict.expected))
            })
            .collect();
        let kept = alarms.partition_point(|(row, _)| *row <= period.kept.end as u64);
        let mut precedents = Vec::new();
        let mut end = 0;
        for burst in alarms[..kept].chunk_by(|a, b| b.0 - a.0 <= self.config().off_delay as u64) {
            end += burst.len();
            let later = &alarms[end..];
            let aftermath = &later[..later.partition_point(|(row, _)| row - alarms[end - 1].0 <= ECHO)];
            // A period may end just after its first alarm.
            if burst.len() + if end == kept { aftermath.len() } else { 0 } >= self.config().on_delay {
                precedents.push(Precedent::of(burst, aftermath));
            }
        }
        precedents
    }
}
