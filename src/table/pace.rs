//! Finding the gaps in a stream's times.

use serde::{Deserialize, Serialize};

/// A step of more than this many usual ones is a gap.
const GAP: f64 = 5.0;

/// How a stream's times have gone so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    /// The last time in seconds, if the day comes before the month and if after.
    last: Option<[f64; 2]>,
    /// The usual step, which follows a change of rate within some tens of rows.
    usual: Option<f64>,
}

impl Pace {
    /// Takes in a row's time as written, and says whether a gap lies before it. A time that stands still, goes back
    /// as at the end of summer, or cannot be read is none.
    pub fn follows_gap(&mut self, time: &str) -> bool {
        let now = seconds(time).filter(|both| both.iter().all(|seconds| seconds.is_finite()));
        let (Some(last), Some(now)) = (std::mem::replace(&mut self.last, now), now) else { return false };
        // In the wrong order of day and month, midnight is a leap.
        let steps = now.into_iter().flat_map(|now| last.map(|last| now - last));
        let step = steps.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        if step <= 0.0 {
            return false;
        }
        let usual = self.usual.unwrap_or(step);
        self.usual = Some(usual + (step.min(2.0 * GAP * usual) - usual) / 8.0);
        step > GAP * usual
    }
}

#[cfg(feature = "files")]
use super::files::seconds;

#[cfg(not(feature = "files"))]
fn seconds(time: &str) -> Option<[f64; 2]> {
    time.trim().parse().ok().map(|seconds| [seconds; 2])
}

#[cfg(all(test, feature = "files"))]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_step_forward_is_a_gap() {
        let times =
            ["03/12/2026 23:50", "03/12/2026 23:55", "03/13/2026 00:00", "03/12/2026 23:05", "03/12/2026 23:20"];
        let mut pace = Pace::default();
        assert!(times.iter().all(|time| !pace.follows_gap(time)));
        assert!(pace.follows_gap("03/13/2026 07:00") && !pace.follows_gap("03/13/2026 07:05"));
    }
}
