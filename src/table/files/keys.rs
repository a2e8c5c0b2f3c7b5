//! The columns that say when a row was taken, and of which asset.

use super::source::Head;
use super::{Columns, ReadOptions, survey};
use crate::table::roles::ColumnRole;
use crate::table::{Problem, names};

/// Columns by position from 0.
#[derive(Clone)]
pub struct Keys {
    /// None, one, or a date and a time of day.
    pub time: Vec<usize>,
    pub stream: Option<usize>,
}

impl Keys {
    /// The columns that the options name, or else those that look like times.
    pub fn find(head: &Head, options: &ReadOptions) -> Result<Keys, Problem> {
        let all = head.names();
        let stream = named_columns(&all, options.stream.as_deref(), options.like.stream.as_deref())?.pop();
        let mut time = named_columns(&all, options.time.as_deref(), options.like.time.as_deref())?;
        if time.is_empty() {
            // A model's sensor stays one, even if it rises like a time in this file.
            let is_sensor = |at: usize| match &options.columns {
                Columns::Named(wanted) if head.columns[at].role == ColumnRole::Elapsed => {
                    wanted.iter().any(|name| name.trim().eq_ignore_ascii_case(all[at].trim()) && name.len() > 1)
                }
                _ => false,
            };
            let candidates = (0..all.len()).filter(|&at| Some(at) != stream && !is_sensor(at));
            time = survey::time_columns(&head.columns, candidates);
        }
        Ok(Keys { time, stream })
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.time.iter().copied().chain(self.stream)
    }

    /// How many of a record's first cells hold all the keys.
    pub fn width(&self) -> usize {
        self.columns().max().map_or(0, |last| last + 1)
    }
}

/// The columns that an option names, which must be there, or else those that a model remembers, if they are.
/// Several names have commas between them.
pub fn named_columns(all: &[String], given: Option<&str>, remembered: Option<&str>) -> Result<Vec<usize>, Problem> {
    let find = |text: &str| {
        let parts: Vec<String> = text.split(',').map(str::to_owned).collect();
        names::find(all, &[text.to_owned()]).or_else(|_| names::find(all, &parts))
    };
    match given {
        Some("") => Ok(Vec::new()),
        Some(text) => find(text),
        None => Ok(remembered.and_then(|text| find(text).ok()).unwrap_or_default()),
    }
}
