//! Noticing that the model's file has been replaced.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use foreshock::Model;

use crate::Result;
use crate::options::ModelFile;

/// Taking up a model holds up the rows, so one that could not be saved is not tried again sooner.
const RETRY: Duration = Duration::from_secs(60);

/// What tells one version of the file from the next.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    bytes: u64,
}

/// The model's file, and what was last seen of it.
pub struct WatchedModel {
    file: ModelFile,
    /// `None` for a file that is not there.
    loaded: Option<Stamp>,
    last_seen: Option<Stamp>,
    retry: Option<Instant>,
}

impl WatchedModel {
    /// One that has not been loaded yet.
    pub fn new(file: ModelFile) -> Self {
        Self { file, loaded: None, last_seen: None, retry: None }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    fn stamp(&self) -> Option<Stamp> {
        self.path().metadata().ok().map(|metadata| Stamp { modified: metadata.modified().ok(), bytes: metadata.len() })
    }

    /// Reads it, and remembers which version that was.
    pub fn load(&mut self) -> Result<Model> {
        self.loaded = self.stamp();
        self.retry = None;
        self.file.load()
    }

    /// Whether the file is not the one that was last loaded, and is as it was at the last call: a copy takes time.
    pub fn has_changed(&mut self) -> bool {
        let stamp = self.stamp();
        let is_settled = std::mem::replace(&mut self.last_seen, stamp) == stamp;
        is_settled && (stamp != self.loaded || self.retry.is_some_and(|retry| retry <= Instant::now()))
    }

    /// Has the file count as changed again in a while, after a failure that was not its own.
    pub fn try_again(&mut self) {
        self.retry = Some(Instant::now() + RETRY);
    }
}
