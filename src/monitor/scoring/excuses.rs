//! Withdrawing the alarms that have a precedent under `keep`.

use serde::{Deserialize, Serialize};

use super::verdict::Verdict;
use crate::monitor::model::Model;
use crate::monitor::model::limits::LIMIT;
use crate::monitor::model::plant::precedents::Alarm;
use crate::table::Table;

/// What one stream remembers for the sake of precedents.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct PrecedentState {
    /// The rows of the first and the last alarm of the latest burst, excused or not.
    first_alarm: u64,
    last_alarm: u64,
    /// The precedent that was last under way, and the row at which it was.
    under_way: Option<(usize, u64)>,
}

impl PrecedentState {
    /// Withdraws the alarm of a `verdict` on these `adjusted` readings if it has a precedent, or if its `place`, a table
    /// and an index, is itself in a kept period. Its score is then that of the limit.
    pub fn review(&mut self, model: &Model, adjusted: &[f64], place: Option<(&Table, usize)>, verdict: &mut Verdict) {
        let mut dated = model.config().keep.iter().filter(|span| span.is_dated());
        let is_kept = place.is_some_and(|(table, index)| dated.any(|span| span.holds(table, index)));
        if (!model.plant().precedents.is_empty() && self.excuses(model, adjusted, verdict)) || is_kept {
            verdict.score = LIMIT;
            verdict.alarm = false;
        }
    }

    fn excuses(&mut self, model: &Model, adjusted: &[f64], verdict: &Verdict) -> bool {
        let row = verdict.row;
        if self.last_alarm == 0 || row.saturating_sub(self.last_alarm) > model.config().off_delay as u64 {
            self.first_alarm = row;
        }
        self.last_alarm = row;
        let expected = model.expected_adjusted(adjusted, verdict.suspects());
        let alarm = Alarm::new(model, verdict.score, verdict.suspects(), adjusted, &expected);
        let mut is_excused = false;
        let mut longest_tail = 0;
        for (index, precedent) in model.plant().precedents.iter().enumerate().filter(|(_, own)| own.covers(&alarm)) {
            if precedent.is_under_way(&alarm) && precedent.tail > longest_tail {
                longest_tail = precedent.tail;
                self.under_way = Some((index, row));
            }
            let is_fading = |(latest, at): (usize, u64)| latest == index && row.saturating_sub(at) <= precedent.tail;
            is_excused |=
                self.under_way.is_some_and(is_fading) || row.saturating_sub(self.first_alarm) < precedent.lead;
        }
        is_excused
    }
}
