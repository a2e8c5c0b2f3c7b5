//! The words of a column that starts without numbers: a sensor that was off, a signal with two states, or just text.

use super::record::Cell;
use super::{Decimal, quality, value};
use crate::table::States;
use crate::table::roles::{among, is_label_name, words};

/// More different words than this are text.
const MOST_WORDS: usize = 8;
/// The share of the cells that a signal's two words must fill. The others are a historian's words for a missing value.
const STATE_SHARE: f64 = 0.95;

/// Words in a column's name that show it to be about the record and not about the plant.
const RECORD_WORDS: &str = "operator shift crew user batch lot comment note remark name tag id unit units asset \
                            site host source measurement field split set";
/// The starts of the words that are read as 0, if only one of the two has such a start. Otherwise it is the first in
/// the alphabet. A model does not care, but a file with 0 and 1 in place of the words should mean the same.
const OFF_STARTS: [&str; 12] = ["stop", "clos", "shut", "off", "no", "idle", "in", "dis", "low", "stand", "aus", "zu"];

/// How often each word of a column occurs.
#[derive(Clone, Default)]
pub struct Words {
    /// The first few different words, each with its count.
    counts: Vec<(String, usize)>,
    /// The cells that held text.
    cells: usize,
    has_number: bool,
}

impl Words {
    pub fn add(&mut self, cell: Cell) {
        let text = match cell {
            Cell::Text("") => return,
            Cell::Text(text) => text,
            Cell::Number(number) => {
                self.has_number |= number.is_finite();
                return;
            }
        };
        self.cells += 1;
        let is_same = |word: &str| word.eq_ignore_ascii_case(text);
        if let Some((_, count)) = self.counts.iter_mut().find(|(word, _)| is_same(word)) {
            *count += 1;
        } else if cell.number(Decimal::Point).is_some() || value::is_measure(text) {
            self.has_number = true;
        } else if self.counts.len() < MOST_WORDS {
            self.counts.push((text.to_owned(), 1));
        }
    }

    pub fn has_number(&self) -> bool {
        self.has_number
    }

    /// The two states of a signal, if the column called `name` is one.
    pub fn states(&self, name: &str) -> Option<States> {
        let is_about_record = words(name).iter().any(|word| among(word, RECORD_WORDS));
        if self.has_number || is_about_record || is_label_name(name) || quality::is_quality_name(name) {
            return None;
        }
        let mut counts: Vec<_> = self.counts.iter().map(|(word, count)| (*count, word.to_lowercase())).collect();
        counts.sort();
        let [.., (second_count, second), (first_count, first)] = &counts[..] else { return None };
        // `P1` and `P2`, or `shift A` and `shift B`, name things.
        let is_state =
            |word: &str| word.split(' ').all(|part| part.chars().count() > 1) && !word.contains(char::is_numeric);
        let fill_column = (first_count + second_count) as f64 >= STATE_SHARE * self.cells as f64;
        if !fill_column || !is_state(first) || !is_state(second) {
            return None;
        }
        let sounds_off = |word: &str| OFF_STARTS.iter().any(|start| word.starts_with(start));
        let mut pair = [first.clone(), second.clone()];
        pair.sort_by_key(|word| (!sounds_off(word), word.clone()));
        let [off, on] = pair;
        Some(States { off, on })
    }
}
