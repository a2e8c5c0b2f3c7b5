//! Which character separates the cells.

use std::collections::HashSet;

use super::cells::{Cells, SPACES, Splitter};
use super::lines::Line;
use crate::table::files::Decimal;
use crate::table::files::value::{self, CellKind};
use crate::table::names::key;

/// Earlier ones win a tie: a comma or a space is more often something else.
pub const SEPARATORS: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];

/// The lines that are tried with every separator.
const TRIED_LINES: usize = 200;

/// The separator that finds the most of the `wanted` names on one line, or else that leaves the most digits in numbers
/// and times. Counting separators would not do: `0,25;2704,4` has more commas than semicolons.
pub fn find(sample: &[Line], wanted: &HashSet<String>) -> u8 {
    SEPARATORS.into_iter().rev().max_by_key(|&separator| Merit::of(separator, sample, wanted)).unwrap_or(b',')
}

/// How well a separator splits a sample. The fields are compared in their order.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// The most of the wanted names on one line, if that is more than one.
    names: usize,
    /// The digits that end up in numbers and times.
    digits: usize,
    /// The lines that it splits, if there are no such digits.
    split_lines: usize,
}

impl Merit {
    fn of(separator: u8, sample: &[Line], wanted: &HashSet<String>) -> Merit {
        let mut splitter = Splitter::new(separator);
        let mut names = 0;
        let mut digits = 0;
        let mut split_lines = 0;
        let mut lone_values = 0;
        for line in sample.iter().take(TRIED_LINES) {
            let cells = splitter.split(line.comment().unwrap_or(&line.text));
            let content = LineContent::of(cells, wanted);
            // Spaces would also find the numbers and names within the text cells of a table with another separator.
            let has_other_separator = content.has_punctuated_text || line.text.contains('\t');
            let cuts_text = separator == SPACES && content.has_text && has_other_separator;
            lone_values += usize::from(cells.len() == 1 && !content.has_text);
            if cells.len() > 1 && !cuts_text {
                names = names.max(content.names);
                digits += content.digits;
                split_lines += 1;
            }
        }
        // The spaces in a title, or in the name above a single column, separate nothing.
        if separator == SPACES && (split_lines <= lone_values || names + digits == 0) {
            return Merit::default();
        }
        Merit {
            names: if names > 1 { names } else { 0 },
            digits,
            split_lines: if digits == 0 { split_lines } else { 0 },
        }
    }
}

/// What the cells of one line hold.
#[derive(Default)]
struct LineContent {
    /// The cells that are wanted names.
    names: usize,
    /// The digits of the cells that are numbers or times.
    digits: usize,
    /// Whether some cell is neither.
    has_text: bool,
    /// Whether a cell that is no number holds a semicolon, a pipe or a comma.
    has_punctuated_text: bool,
}

impl LineContent {
    fn of(cells: Cells, wanted: &HashSet<String>) -> LineContent {
        let mut content = LineContent::default();
        for cell in cells.iter() {
            let kind = CellKind::of(cell);
            content.has_punctuated_text |= kind != CellKind::Number && cell.contains([';', '|', ',']);
            if kind.is_value() {
                content.digits += cell.bytes().filter(u8::is_ascii_digit).count();
            } else {
                content.has_text = true;
                content.names += usize::from(wanted.contains(&key(cell)));
            }
        }
        content
    }
}

/// Whether lines that commas split in two are one column with decimal commas: the user says so, or it has one name.
pub fn is_one_column(sample: &[Line], mark: Option<Decimal>) -> bool {
    let [first, rest @ ..] = sample else { return false };
    let is_number = |line: &Line| value::number(line.text.trim(), Decimal::Comma).is_some();
    let is_cell = |line: &Line| !line.text.contains(',') || (is_number(line) && !line.text.contains('.'));
    let has_one_name = !first.text.contains(',') && CellKind::of(first.text.trim()) == CellKind::Text;
    match mark {
        Some(mark) => mark == Decimal::Comma && is_cell(first) && rest.iter().all(is_cell),
        None => has_one_name && rest.iter().all(is_cell),
    }
}
