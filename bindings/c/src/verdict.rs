//! The judgement of one row.

use std::ffi::c_char;

use foreshock::Verdict;
use foreshock::monitor::Suspect;
use foreshock_bindings::suspect_indices;

/// The judgement of one row.
#[repr(C)]
pub struct ForeshockVerdict {
    /// How abnormal the row is, in units of the limit.
    pub score: f64,
    /// The number of the open event in the row's stream, or 0.
    pub event: u64,
    /// "ok", or why the row was judged less than in full. It lives as long as the library.
    pub status: *const c_char,
    /// The indices of the sensors most to blame, or -1 where there are fewer than three.
    pub sensors: [i32; 3],
    /// Their shares of the blame.
    pub shares: [f32; 3],
    /// Whether the score exceeds 1.
    pub alarm: bool,
}

impl From<&Verdict> for ForeshockVerdict {
    fn from(verdict: &Verdict) -> Self {
        let suspects = verdict.suspects();
        Self {
            score: verdict.score,
            event: verdict.event.unwrap_or(0),
            status: verdict.status.c_name().as_ptr(),
            sensors: suspect_indices(suspects),
            shares: std::array::from_fn(|rank| suspects.get(rank).map_or(0.0, |suspect| suspect.share)),
            alarm: verdict.alarm,
        }
    }
}

impl ForeshockVerdict {
    /// The sensor that is most to blame, if the row alarms.
    pub(crate) fn blamed(&self) -> Option<Suspect> {
        let sensor = usize::try_from(self.sensors[0]).ok()?;
        self.alarm.then_some(Suspect { sensor, share: self.shares[0] })
    }
}

/// Writes `verdicts` to the caller's memory, which has room for them.
pub(crate) unsafe fn write_verdicts(verdicts: &[Verdict], output: *mut ForeshockVerdict) {
    for (index, verdict) in verdicts.iter().enumerate() {
        unsafe { output.add(index).write(verdict.into()) };
    }
}
