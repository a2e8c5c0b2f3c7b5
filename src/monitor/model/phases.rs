//! The phases of a plant with several modes: steady in one of them, or settling after a change.
//!
//! One limit for all rows would spend its false alarms on the starts and the noisiest mode, where they come in bursts
//! that open events. So each statistic gets an allowance for each phase, from the held-out rows of that phase.

use serde::{Deserialize, Serialize};

use crate::detectors::Method;

/// The rows after a change of mode at which each phase of settling ends. The first is as long as the detectors' own
/// memory of a jump; the others give the plant time.
const SETTLING: [u64; 3] = [16, 32, 64];

/// How a model tells the phases apart. Those of settling are numbered first, and then one for each mode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Phases {
    /// The method that names each row's mode.
    pub method: Method,
    /// The column of its output in which it does, from 0.
    pub column: usize,
    /// The rows after a change of mode at which each phase of settling ends.
    settling: Vec<u64>,
    /// A plant that keeps changing its mode for more rows than this is not settling: it may be cycling on a fault.
    longest_unsettled: u64,
}

/// What one stream remembers of its modes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ModeTrack {
    /// The last row's mode.
    mode: Option<usize>,
    /// The rows since the last change, if there was one.
    since_change: Option<u64>,
    /// The rows since the plant was last steady.
    unsettled: u64,
}

impl Phases {
    /// The phases that normal rows in these `modes` show, and each row's phase. A mode is NaN where it is unknown.
    pub fn learn(method: Method, column: usize, modes: impl Iterator<Item = f32>) -> (Self, Vec<Option<usize>>) {
        let mut phases = Self { method, column, settling: SETTLING.to_vec(), longest_unsettled: u64::MAX };
        let mut track = ModeTrack::default();
        let mut longest = 0;
        let follow = |mode: f32| {
            let phase = mode.is_finite().then(|| phases.follow(&mut track, mode as usize));
            longest = longest.max(track.unsettled);
            phase
        };
        let of_rows = modes.map(follow).collect();
        phases.longest_unsettled = 2 * longest;
        (phases, of_rows)
    }

    /// Takes in the `mode` of a stream's next row, and returns its phase.
    pub fn follow(&self, track: &mut ModeTrack, mode: usize) -> usize {
        let has_changed = track.mode.replace(mode).is_some_and(|last| last != mode);
        track.since_change = if has_changed { Some(0) } else { track.since_change.map(|rows| rows.saturating_add(1)) };
        let settling = track.since_change.and_then(|rows| self.settling.iter().position(|&end| rows < end));
        track.unsettled = if settling.is_some() { track.unsettled.saturating_add(1) } else { 0 };
        settling.filter(|_| track.unsettled <= self.longest_unsettled).unwrap_or(self.steady(mode))
    }

    /// The phase of steady running in a `mode`.
    pub fn steady(&self, mode: usize) -> usize {
        self.settling.len() + mode
    }
}
