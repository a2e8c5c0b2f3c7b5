//! How far the snapshots have come, and when the next is due.

use std::io;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::serve::store::Progress;

/// The next snapshot waits for this many times as long as the last one held up the rows, within these bounds.
const PAUSE: u32 = 300;
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
/// It comes sooner if the journal has grown by this much.
const JOURNAL_BYTES: usize = 256 << 20;

/// The state of the snapshots.
pub struct Schedule {
    /// The number of the snapshot that the database names.
    pub latest: i64,
    /// The last message that it holds.
    pub last_saved: i64,
    /// The next, if it is on its way to the disk while the rows go on.
    pub writing: Option<Writing>,
    /// By how much the journal has grown since the last one was begun.
    journal_bytes: usize,
    due: Instant,
}

/// A snapshot that is being written.
pub struct Writing {
    pub thread: JoinHandle<io::Result<()>>,
    /// The last message that it holds.
    pub last_message: i64,
}

impl Schedule {
    /// Goes on from where the state folder has come to.
    pub fn new(progress: &Progress) -> Self {
        Self {
            latest: progress.snapshot,
            last_saved: progress.last_saved,
            writing: None,
            journal_bytes: 0,
            due: Instant::now() + SHORTEST_PAUSE,
        }
    }

    /// Notes that the journal has grown.
    pub fn count(&mut self, bytes: usize) {
        self.journal_bytes += bytes;
    }

    /// Whether to begin a snapshot, now that the messages up to `last_judged` are judged.
    pub fn is_due(&self, last_judged: i64) -> bool {
        self.last_saved < last_judged && (self.due <= Instant::now() || self.journal_bytes > JOURNAL_BYTES)
    }

    /// Notes that a snapshot has begun, after it `held_up` the rows for so long.
    pub fn begin(&mut self, writing: Writing, held_up: Duration) {
        self.due = Instant::now() + (PAUSE * held_up).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        self.journal_bytes = 0;
        self.writing = Some(writing);
    }
}
