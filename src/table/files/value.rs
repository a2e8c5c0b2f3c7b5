//! What one cell holds.

use super::Decimal;

/// What a cell holds, as far as the cell alone can show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellKind {
    Empty,
    /// A number, or a word for on or off.
    Number,
    Time,
    Text,
}

impl CellKind {
    pub fn of(cell: &str) -> CellKind {
        if cell.is_empty() {
            CellKind::Empty
        } else if number(cell, Decimal::Point).is_some() || switch(cell).is_some() || is_measure(cell) {
            CellKind::Number
        } else if is_time(cell) {
            CellKind::Time
        } else {
            CellKind::Text
        }
    }

    /// Whether this is what data rows hold and headers do not.
    pub fn is_value(self) -> bool {
        matches!(self, CellKind::Number | CellKind::Time)
    }
}

/// A number such as `-2704.5`, with at most 15 digits and no more than a sign and a decimal `mark`. Nearly every cell
/// is one, and its digits and their power of ten are both exact, so that one division rounds it correctly.
#[inline]
pub fn plain(cell: &str, mark: Decimal) -> Option<f64> {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let point = if mark == Decimal::Point { b'.' } else { b',' };
    let negative = cell.starts_with('-');
    let bytes = &cell.as_bytes()[usize::from(negative)..];
    if !(1..=15).contains(&bytes.len()) {
        return None;
    }
    let mut digits = 0;
    let mut decimals = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..10 => digits = 10 * digits + i64::from(digit),
            _ if byte == point && decimals == 0 && at + 1 < bytes.len() => decimals = bytes.len() - 1 - at,
            _ => return None,
        }
    }
    let magnitude = digits as f64 / POWERS[decimals];
    Some(if negative { -magnitude } else { magnitude })
}

/// The two parts of a cell such as `4.176 bar` or `80°C`.
pub struct Quantity<'a> {
    pub number: &'a str,
    pub unit: &'a str,
}

/// The cell as a number with a unit, if it is one.
pub fn quantity(cell: &str) -> Option<Quantity<'_>> {
    const LONGEST_UNIT: usize = 10;
    let starts_unit = |c: char| c.is_alphabetic() || "°%‰".contains(c);
    let is_exponent = |rest: &str| rest.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit());
    let mut unit_start = cell.find(starts_unit)?;
    // The `e` of an exponent starts no unit.
    if cell[unit_start..].strip_prefix(['e', 'E']).is_some_and(is_exponent) {
        unit_start += 1 + cell[unit_start + 1..].find(starts_unit)?;
    }
    let digits = cell[..unit_start].trim_end();
    let unit = &cell[unit_start..];
    let is_unit = unit.chars().count() <= LONGEST_UNIT && !unit.contains([' ', ',', ';', '|', '\t', ':']);
    let is_number = || digits.ends_with(|c: char| c.is_ascii_digit()) && number(digits, Decimal::Point).is_some();
    (is_unit && is_number()).then_some(Quantity { number: digits, unit })
}

/// The cell without the `unit` at its end, if it has that.
pub fn without_unit<'a>(cell: &'a str, unit: Option<&str>) -> &'a str {
    unit.and_then(|unit| cell.strip_suffix(unit)).map_or(cell, str::trim_end)
}

/// Whether the cell has a unit after a number with a fraction, which no column's name has.
pub fn is_measure(cell: &str) -> bool {
    quantity(cell).is_some_and(|quantity| quantity.number.contains(['.', ',']))
}

/// A finite number. `mark` decides only between two possible readings, as of `1,234`.
pub fn number(cell: &str, mark: Decimal) -> Option<f64> {
    let other = if mark == Decimal::Point { Decimal::Comma } else { Decimal::Point };
    parse(cell, mark).or_else(|| parse(cell, other))
}

/// The decimal mark of a number that can be read in one way only.
pub fn shown_mark(cell: &str) -> Option<Decimal> {
    match (parse(cell, Decimal::Point), parse(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// A finite number with this decimal mark, whose thousands may be set apart by the other mark, a space or `'`.
fn parse(cell: &str, mark: Decimal) -> Option<f64> {
    if mark == Decimal::Point
        && let Ok(value) = cell.parse::<f64>()
    {
        return value.is_finite().then_some(value);
    }
    // Spreadsheets write a negative number in brackets, and SAP puts the sign last.
    let negated = cell.strip_prefix('(').map_or_else(|| cell.strip_suffix('-'), |rest| rest.strip_suffix(')'));
    let sign = if negated.is_some() { -1.0 } else { 1.0 };
    let magnitude = parse_grouped(negated.unwrap_or(cell), mark)?;
    Some(sign * magnitude).filter(|value| value.is_finite())
}

/// Checks that the thousands are in groups of three, and parses what is left without their separators.
fn parse_grouped(cell: &str, mark: Decimal) -> Option<f64> {
    /// How far the full-width forms of East Asian text lie above their ASCII characters.
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    let point = if mark == Decimal::Point { '.' } else { ',' };
    let thousands = if mark == Decimal::Point { ',' } else { '.' };
    // The number as Rust would write it.
    let mut plain = [0; 64];
    let mut length = 0;
    let mut group_digits = 0;
    let mut is_grouped = false;
    let mut in_whole_part = true;
    for written in cell.chars() {
        let character = match written {
            '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(written) - FULL_WIDTH_OFFSET)?,
            '\u{2212}' => '-',
            // Spaces of several widths, and apostrophes.
            '\u{a0}' | '\u{2009}' | '\u{202f}' | ' ' | '\u{2019}' | '\'' => thousands,
            _ => written,
        };
        if character == thousands {
            let can_be_first_group = (1..=3).contains(&group_digits) && plain[length - group_digits] != b'0';
            let group_is_whole = if is_grouped { group_digits == 3 } else { can_be_first_group };
            if !in_whole_part || !group_is_whole {
                return None;
            }
            group_digits = 0;
            is_grouped = true;
            continue;
        }
        match character {
            '0'..='9' => group_digits += usize::from(in_whole_part),
            '+' | '-' => {}
            'e' | 'E' => in_whole_part = false,
            _ if character == point => in_whole_part = false,
            _ => return None,
        }
        *plain.get_mut(length)? = if character == point { b'.' } else { character as u8 };
        length += 1;
    }
    // `1,` is a number cut from a list by the wrong separator.
    if (is_grouped && group_digits != 3) || cell.ends_with(',') {
        return None;
    }
    str::from_utf8(&plain[..length]).ok()?.parse().ok()
}

/// Whether the cell shows a time of day.
pub fn has_clock(cell: &str) -> bool {
    cell.as_bytes().windows(4).any(|bytes| matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9']))
}

/// Whether the cell has the shape of a date or a time. It is never parsed, so day-first or month-first is all one.
fn is_time(cell: &str) -> bool {
    const CALENDAR: &str = "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun";
    const MOST_WORDS: usize = 5;
    const MOST_NUMBERS: usize = 10;
    let in_calendar = |word: &str| {
        word.get(..3).is_some_and(|start| CALENDAR.split(' ').any(|name| name.eq_ignore_ascii_case(start)))
    };
    let runs = |keep: fn(char) -> bool| cell.split(move |c| !keep(c)).filter(|run| !run.is_empty());
    let words: Vec<&str> = runs(char::is_alphabetic).take(MOST_WORDS + 1).collect();
    let number_lengths: Vec<usize> = runs(|c| c.is_ascii_digit()).map(str::len).take(MOST_NUMBERS + 1).collect();
    let starts_well = cell.starts_with(|c: char| c.is_ascii_digit()) || in_calendar(cell);
    // A comma may follow a day, or start the fraction of a second. Any other separates cells.
    let may_follow_comma = |rest: &str| rest.starts_with(' ') || rest.bytes().all(|byte| byte.is_ascii_digit());
    let one_cell =
        !cell.contains([';', '|', '\t']) && cell.match_indices(',').all(|(at, _)| may_follow_comma(&cell[at + 1..]));
    if !starts_well || !one_cell || words.len() > MOST_WORDS || number_lengths.len() > MOST_NUMBERS {
        return false;
    }
    match (&words[..], &number_lengths[..]) {
        _ if has_clock(cell) => true,
        // `2026-10-24` or `24.10.26`
        ([], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 2 | 4]) => {
            ['-', '/', '.'].iter().any(|&c| cell.matches(c).count() >= 2)
        }
        // `24 Oct 2026`
        ([month], [1 | 2, 2 | 4] | [4, 1 | 2]) => in_calendar(month),
        // `20261024T120000Z`
        (["T", ..], [8, 6, ..]) => true,
        _ => false,
    }
}

/// A label: 0, 1, true or false.
pub fn label(cell: &str) -> Option<bool> {
    match number(cell, Decimal::Point) {
        Some(value) => (value == 0.0 || value == 1.0).then_some(value == 1.0),
        None => switch(cell),
    }
}

/// A word for on or off.
pub fn switch(cell: &str) -> Option<bool> {
    let words = [("true", true), ("false", false), ("on", true), ("off", false)];
    words.into_iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|(_, on)| on)
}
