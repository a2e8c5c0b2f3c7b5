//! Which character separates the cells.

use std::collections::HashSet;

use super::cells::{SPACES, Splitter};
use super::lines::Line;
use crate::table::files::Decimal;
use crate::table::files::value::{self, Kind};
use crate::table::names::key;

/// Earlier ones win a tie: a comma or a space is more often something else.
const SEPARATORS: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];

/// The lines that are tried with every separator.
const TRIED_LINES: usize = 200;

/// The separator that finds the most of the `wanted` names on one line, or else that leaves the most digits in numbers
/// and times. Counting separators would not do: `0,25;2704,4` has more commas than semicolons.
pub fn find(sample: &[Line], wanted: &HashSet<String>) -> u8 {
    let score = |separator: u8| {
        let mut splitter = Splitter::new(separator);
        let (mut names, mut digits, mut splits, mut lone_values) = (0, 0, 0, 0);
        for line in sample.iter().take(TRIED_LINES) {
            let cells = splitter.split(line.comment().unwrap_or(&line.text));
            let (mut line_names, mut line_digits, mut has_text) = (0, 0, false);
            let mut has_other = line.text.contains('\t');
            for cell in cells.iter() {
                let kind = Kind::of(cell);
                has_other |= kind != Kind::Number && cell.contains([';', '|', ',']);
                if kind.is_value() {
                    line_digits += cell.bytes().filter(u8::is_ascii_digit).count();
                } else {
                    has_text = true;
                    line_names += usize::from(wanted.contains(&key(cell)));
                }
            }
            // Spaces would also find the numbers and names within the text cells of a table with another separator.
            let within_text = separator == SPACES && has_text && has_other;
            lone_values += usize::from(cells.len() == 1 && !has_text);
            if cells.len() > 1 && !within_text {
                names = names.max(line_names);
                digits += line_digits;
                splits += 1;
            }
        }
        // The spaces in a title, or in the name above a single column, separate nothing.
        if separator == SPACES && (splits <= lone_values || names + digits == 0) {
            return (0, 0, 0);
        }
        (if names > 1 { names } else { 0 }, digits, if digits == 0 { splits } else { 0 })
    };
    SEPARATORS.into_iter().rev().max_by_key(|&separator| score(separator)).unwrap_or(b',')
}

/// Whether lines that commas split in two are one column with decimal commas: the user says so, or it has one name.
pub fn is_one_column(sample: &[Line], mark: Option<Decimal>) -> bool {
    let [first, rest @ ..] = sample else { return false };
    let is_number = |line: &Line| value::number(line.text.trim(), Decimal::Comma).is_some();
    let is_cell = |line: &Line| !line.text.contains(',') || (is_number(line) && !line.text.contains('.'));
    let named = !first.text.contains(',') && Kind::of(first.text.trim()) == Kind::Text;
    match mark {
        Some(mark) => mark == Decimal::Comma && is_cell(first) && rest.iter().all(is_cell),
        None => named && rest.iter().all(is_cell),
    }
}
