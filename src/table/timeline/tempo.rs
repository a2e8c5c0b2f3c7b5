//! Holds a stream's rows to the model's pace: it thins faster ones, and finds gaps and slower ones.

use serde::{Deserialize, Serialize};

/// A step of more than this many usual ones is a gap.
const GAP: f64 = 5.0;
/// Rows are too slow if their steps are more than this many periods: nearer to two periods than to one.
pub(super) const TOO_SLOW: f64 = 1.5;
/// Rows are thinned if their steps average less than this share of the period. Jitter stays well above it.
const TOO_FAST: f64 = 0.75;
/// The slow steps in a row that show a slower feed and not lost rows, once it has been at the right pace and before.
const SLOW_RUN: u32 = 8;
const SLOW_START: u32 = 3;
/// A running mean takes this share of each new step, and so follows a change within some tens of rows.
const SMOOTHING: f64 = 0.125;
/// A step counts as at most this many periods towards the spacing, so that a pause does not hide a fast feed.
const LONGEST_SPACING: f64 = 1.25;

/// How an entry that is not dropped follows the one before.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Arrival {
    /// It is its stream's first.
    First,
    /// The clock was set anew, so the step is not known.
    Restart,
    /// At the same time.
    Tie,
    /// By `step` nanoseconds, after `rows` rows had shared the time before.
    Later { step: i64, rows: u32 },
}

/// What becomes of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Disposition {
    /// It is judged, as the successor of the row before.
    Next,
    /// It is judged, but not compared with the row before.
    AfterGap,
    /// The same, because the rows keep coming too slowly.
    Slow,
    /// It came before the next row was due.
    Early,
}

/// How fast a stream's rows have come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tempo {
    /// The running mean of the steps between times, in nanoseconds.
    usual: Option<f64>,
    /// The running mean of the steps between rows, in periods, with long ones cut short.
    spacing: Option<f64>,
    /// How long ago the last kept row was due.
    since_due: i64,
    /// The latest steps in a row that were too slow.
    slow_steps: u32,
    /// Whether any step has not been.
    has_kept_pace: bool,
}

impl Tempo {
    /// The tempo of a stream whose `usual` step is known.
    pub fn with_usual(usual: Option<f64>) -> Tempo {
        Tempo { usual, ..Tempo::default() }
    }

    /// The slow steps in a row of a stream that has never been at the right pace.
    pub fn slow_from_start(&self) -> u32 {
        if self.has_kept_pace { 0 } else { self.slow_steps }
    }

    /// Takes `step` for the usual one, unless that is known. Otherwise the period stands in for it.
    pub fn expect(&mut self, step: i64) {
        self.usual.get_or_insert(step as f64);
    }

    /// Takes in a row that has the time of the one before, as under a clock that shows only minutes.
    pub fn tie(&self) -> Disposition {
        if self.is_fast() { Disposition::Early } else { Disposition::Next }
    }

    /// Takes in a row that comes `step` after a time that `rows` rows shared.
    pub fn later(&mut self, step: i64, rows: u32, period: Option<i64>) -> Disposition {
        let length = step as f64;
        let rows = f64::from(rows.max(1));
        let expected = period.map(|period| period as f64 * rows);
        let usual = self.usual.or(expected).unwrap_or(length);
        let is_gap = length > GAP * usual.max(expected.unwrap_or(0.0));
        self.usual = Some(usual + SMOOTHING * (length.min(2.0 * GAP * usual) - usual));
        let disposition = if is_gap { Disposition::AfterGap } else { Disposition::Next };
        let Some(period) = period else { return disposition };

        let periods = length / rows / period as f64;
        self.spacing = Some(match self.spacing {
            Some(spacing) => spacing + SMOOTHING * (periods.min(LONGEST_SPACING) - spacing),
            // One step that is only a little short may be jitter.
            None if periods > 0.5 => 1.0,
            None => periods,
        });
        self.slow_steps = if periods > TOO_SLOW { self.slow_steps.saturating_add(1) } else { 0 };
        self.has_kept_pace |= self.slow_steps == 0;
        if self.is_fast() && !is_gap {
            // Of faster rows, the one nearest to each due time is kept.
            self.since_due += step;
            if self.since_due + step / 2 < period {
                return Disposition::Early;
            }
            let tolerance = step.min(period) / 2;
            self.since_due = (self.since_due - period).clamp(-tolerance, tolerance);
        } else {
            self.since_due = 0;
        }
        let telling_steps = if self.has_kept_pace { SLOW_RUN } else { SLOW_START };
        if self.slow_steps >= telling_steps { Disposition::Slow } else { disposition }
    }

    fn is_fast(&self) -> bool {
        self.spacing.is_some_and(|spacing| spacing < TOO_FAST)
    }
}
