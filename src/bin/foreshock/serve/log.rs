//! What the service says of itself: notes that do not repeat, and problems that last.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::terminal;

/// For this long a note is not repeated, and there are no more than [`MOST_NOTES`].
const QUIET_TIME: Duration = Duration::from_secs(600);
const MOST_NOTES: usize = 200;
/// In characters.
const LONGEST_NOTE: usize = 500;

/// A part of the service that can fail while the rest goes on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Journal,
    Events,
    Snapshot,
    Model,
    Assets,
    Mqtt,
    Webhook,
}

impl Part {
    /// Whether rows cannot come in while it fails.
    pub fn is_vital(self) -> bool {
        matches!(self, Part::Journal | Part::Mqtt)
    }
}

/// What has been said on standard error.
pub struct Log {
    problems: BTreeMap<Part, String>,
    /// The notes since `since`, without their digits, since each message has other line numbers and times.
    said: HashSet<String>,
    since: Instant,
}

impl Log {
    /// One that has said nothing.
    pub fn new() -> Self {
        Self { problems: BTreeMap::new(), said: HashSet::new(), since: Instant::now() }
    }

    /// Says a note, unless one like it was said of late.
    pub fn note(&mut self, note: &str) {
        if self.since.elapsed() > QUIET_TIME {
            self.said.clear();
            self.since = Instant::now();
        }
        let note: String = note.chars().take(LONGEST_NOTE).collect();
        if self.said.len() < MOST_NOTES && self.said.insert(note.replace(char::is_numeric, "")) {
            terminal::say(format_args!("note: {}", terminal::printable(&note)));
        }
    }

    /// Says that a `part` fails, unless that is known.
    pub fn fail(&mut self, part: Part, problem: impl Display) {
        let problem = problem.to_string();
        if self.problems.get(&part) != Some(&problem) {
            terminal::say(format_args!("warning: {}", terminal::printable(&problem)));
            self.problems.insert(part, problem);
        }
    }

    /// Says that a `part` works again, if it had failed.
    pub fn recover(&mut self, part: Part) {
        if let Some(problem) = self.problems.remove(&part) {
            terminal::say(format_args!("note: this is over: {}", terminal::printable(&problem)));
        }
    }

    /// The parts that fail now, each with its reason.
    pub fn problems(&self) -> &BTreeMap<Part, String> {
        &self.problems
    }
}
