//! Why a table could not be made or read.

use std::fmt;

use super::Problem;

/// What was wrong with a table, where, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{}{problem}", self.prefix())]
pub struct TableError {
    file: Option<String>,
    location: Location,
    problem: Box<Problem>,
}

impl TableError {
    /// What was wrong.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The line to blame, counted from 1 as an editor does.
    pub fn line(&self) -> Option<usize> {
        if let Location::Line(line) = self.location { Some(line) } else { None }
    }

    #[cfg(feature = "files")]
    pub(super) fn in_file(self, file: &str) -> TableError {
        TableError { file: Some(file.to_owned()), ..self }
    }

    #[cfg(feature = "files")]
    pub(super) fn at_location(self, location: Location) -> TableError {
        TableError { location, ..self }
    }

    /// What stands before the problem in the message.
    fn prefix(&self) -> String {
        match (&self.file, self.location) {
            (Some(file), Location::Unknown) => format!("{file}: "),
            (Some(file), location) => format!("{file}, {location}: "),
            (None, Location::Unknown) => String::new(),
            (None, location) => format!("{location}: "),
        }
    }
}

/// Where a row is: on a line of text, or at a count of data rows.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(feature = "files"), expect(dead_code))]
pub(super) enum Location {
    #[default]
    Unknown,
    Line(usize),
    Row(usize),
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Unknown => Ok(()),
            Location::Line(line) => write!(formatter, "line {line}"),
            Location::Row(row) => write!(formatter, "row {row}"),
        }
    }
}

impl From<Problem> for TableError {
    fn from(problem: Problem) -> TableError {
        TableError { file: None, location: Location::Unknown, problem: Box::new(problem) }
    }
}

impl From<std::io::Error> for TableError {
    fn from(error: std::io::Error) -> TableError {
        Problem::Io(error).into()
    }
}

#[cfg(feature = "files")]
impl Problem {
    /// Whether it spoils one line, so that a live stream can go on with the next.
    pub(super) fn spoils_one_line(&self) -> bool {
        use Problem::*;
        matches!(
            self,
            BadJson(_)
                | LineTooLong(_)
                | OpenQuote
                | Ragged { .. }
                | Summary(_)
                | AmbiguousNumber { .. }
                | BadLabel { .. }
                | BadTime(_)
        )
    }

    /// This problem on a line of text.
    pub(super) fn at(self, line: usize) -> TableError {
        self.at_location(Location::Line(line))
    }

    pub(super) fn at_location(self, location: Location) -> TableError {
        TableError::from(self).at_location(location)
    }
}
