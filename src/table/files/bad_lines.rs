//! Telling the user of a live stream's bad lines, without a note for each.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use crate::table::Problem;

/// The lines with one kind of problem that each get a note. After them, only every power of ten does.
const NOTED_LINES: u64 = 3;

/// How often each kind of problem has come.
#[derive(Default)]
pub struct BadLines {
    counts: HashMap<Discriminant<Problem>, u64>,
}

impl BadLines {
    /// Counts a line with this `problem`. If the user is to be told of it, gives the reason for the note.
    pub fn count(&mut self, problem: &Problem) -> Option<String> {
        let count = self.counts.entry(discriminant(problem)).or_default();
        *count += 1;
        match *count {
            ..NOTED_LINES => Some(problem.to_string()),
            NOTED_LINES => {
                Some(format!("{problem} (of further such lines, only the 10th, 100th and so on get a note)"))
            }
            count if is_power_of_ten(count) => Some(format!("{problem} ({count} such lines so far)")),
            _ => None,
        }
    }
}

/// Whether `count` is 1, 10, 100 or so on.
pub fn is_power_of_ten(count: u64) -> bool {
    count.checked_ilog10().is_some_and(|exponent| 10_u64.pow(exponent) == count)
}
