//! The quality that stands beside a value: a word, or a code of OPC Classic or OPC UA.

use super::record::Cell;
use crate::table::roles::{is_named, words};

const QUALITY_NAMES: &str = "quality qual q opcquality statuscode qualität qualitaet validity valid";
const GOOD_WORDS: [&str; 7] = ["good", "ok", "gut", "valid", "normal", "true", "online"];

/// In OPC Classic, these two bits are 11 for good, 01 for uncertain and 00 for bad; 10 is not used.
const CLASSIC_QUALITY: u32 = 0xc0;
const CLASSIC_GOOD: u32 = 0xc0;
const CLASSIC_UNUSED: u32 = 0x80;
/// In OPC UA, these two are 00 for good, 01 for uncertain and 10 for bad.
const UA_SEVERITY: u32 = 0xc000_0000;
/// A good UA code may have this bit, which says that the bits below it describe the value.
const UA_INFO: u32 = 0x400;
/// Some historians give a percentage.
const FULL_PERCENTAGE: u32 = 100;

/// Whether a column of this name can only be a quality.
pub fn is_quality_name(name: &str) -> bool {
    is_named(name, QUALITY_NAMES)
}

/// How well a column of a long table suits as its quality by its name, the best lowest; `None` if not at all.
pub fn rank(name: &str) -> Option<u8> {
    let joined = words(name).concat();
    match joined.as_str() {
        "opcquality" | "statuscode" => Some(0),
        _ if is_quality_name(name) => Some(1),
        "status" => Some(2),
        _ => joined.contains("quality").then_some(3),
    }
}

/// Reads one column of qualities. Historians disagree on 0 and 1, so those go by the column's other codes.
#[derive(Clone)]
pub struct Quality {
    pub column: usize,
    /// Whether a code for good has come beside which 0 is bad.
    zero_is_bad: bool,
    /// How often the codes 0 and 1 have come.
    zeros: u64,
    ones: u64,
    /// Whether the name says that 1 is good.
    is_flag: bool,
    /// Whether the user has had a note on its bad values.
    is_noted: bool,
}

impl Quality {
    /// For the `column` called `name`, of which these `cells` are known.
    pub fn new<'a>(column: usize, name: &str, cells: impl Iterator<Item = &'a str>) -> Quality {
        let is_flag = words(name).last().is_some_and(|word| word.starts_with("valid"));
        let mut quality = Quality { column, zero_is_bad: false, zeros: 0, ones: 0, is_flag, is_noted: false };
        for cell in cells {
            quality.learn(Cell::Text(cell));
        }
        quality
    }

    /// Takes in a cell ahead of time, so that it is known what 0 and 1 mean when the first of them is heeded.
    pub fn learn(&mut self, cell: Cell) {
        self.is_bad(cell);
    }

    /// Whether the value beside `cell` is not to be trusted.
    pub fn is_bad(&mut self, cell: Cell) -> bool {
        let text = match cell {
            Cell::Number(code) => return code.is_finite() && self.is_bad_code(code as i64),
            Cell::Text(text) => text,
        };
        let hexadecimal = || text.strip_prefix("0x").or(text.strip_prefix("0X")).or(text.strip_prefix("16#"));
        let code = text.strip_suffix(".0").unwrap_or(text).parse().ok();
        match code.or_else(|| i64::from_str_radix(hexadecimal()?, 16).ok()) {
            Some(code) => self.is_bad_code(code),
            None => {
                let starts = |word: &&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
                !text.is_empty() && !text.eq_ignore_ascii_case("g") && !GOOD_WORDS.iter().any(starts)
            }
        }
    }

    fn is_bad_code(&mut self, code: i64) -> bool {
        // A negative code is one whose top bit is set, in the narrowest signed type that holds it.
        let code = match code {
            -0x80..0 => u32::from(code as u8),
            -0x8000..0 => u32::from(code as u16),
            _ => code as u32,
        };
        match code {
            0 => {
                self.zeros += 1;
                self.zero_is_bad || self.is_flag || self.ones > self.zeros
            }
            1 => {
                self.ones += 1;
                !self.is_flag && (self.zero_is_bad || self.zeros > self.ones)
            }
            // In Classic these are bad, with the bits of a limit.
            2 | 3 => self.zero_is_bad,
            _ if code & UA_SEVERITY != 0 => true,
            _ if code & CLASSIC_QUALITY == CLASSIC_GOOD || code == FULL_PERCENTAGE => {
                self.zero_is_bad = true;
                false
            }
            _ if code & CLASSIC_QUALITY == CLASSIC_UNUSED => false,
            // What is left is bad or uncertain in Classic, and good with a sub-code or information in UA.
            _ => self.zero_is_bad || (code <= 0xffff && code & UA_INFO == 0),
        }
    }

    /// True for the first bad value alone.
    pub fn needs_note(&mut self) -> bool {
        !std::mem::replace(&mut self.is_noted, true)
    }
}
