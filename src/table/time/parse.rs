//! Times as exports write them.

use std::str::FromStr;

use super::order::midnight;
use super::{AmbiguousDate, Clock, DateOrder, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND, Time};
use crate::table::texts::same;
use crate::table::{Problem, TableError};

/// The starts of the months' names, in English and German.
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"];

/// From 1973 on, a Unix time in any unit is at least this. A smaller number is elapsed time.
const FIRST_UNIX_TIME: f64 = 1e8;

/// Reads a date, a time of day, both, a Unix time in any unit, or elapsed seconds. A date that could be meant in
/// several orders is read with the day first.
impl FromStr for Time {
    type Err = TableError;

    fn from_str(text: &str) -> Result<Time, TableError> {
        Ok(parse(text.trim()).ok_or_else(|| Problem::BadTime(text.to_owned()))?)
    }
}

/// Reads the times of one column. Most differ from the one before only in their minutes and seconds, and for those
/// nothing else is parsed.
#[derive(Clone, Default)]
pub(crate) struct TimeParser {
    /// The order of the dates, if it is known. Otherwise a time stays open to every order.
    order: Option<DateOrder>,
    /// What stood before and after the minutes and seconds of the last time that was read in full.
    before: String,
    after: String,
    /// The start of that time's hour.
    hour: Option<Time>,
}

impl TimeParser {
    pub fn new(order: Option<DateOrder>) -> TimeParser {
        TimeParser { order, ..TimeParser::default() }
    }

    /// The time that `text` spells, if any.
    pub fn parse(&mut self, text: &str) -> Option<Time> {
        if let Some(hour) = self.hour
            && let Some((since_hour, after)) = text.strip_prefix(&self.before).and_then(minutes_and_seconds)
            && same(after, &self.after)
        {
            return Some(hour.plus(since_hour));
        }
        let time = parse(text.trim())?;
        let time = match self.order {
            Some(order) => time.in_order(order)?.settled(),
            None => time,
        };
        if let Some(colon) = text.find(':')
            && let Some((since_hour, after)) = minutes_and_seconds(&text[colon + 1..])
            && since_hour == time.past_multiple_of(HOUR)
        {
            text[..=colon].clone_into(&mut self.before);
            after.clone_into(&mut self.after);
            self.hour = Some(time.plus(-since_hour));
        }
        Some(time)
    }
}

/// A time in any of the forms that are read.
fn parse(text: &str) -> Option<Time> {
    if !text.contains(':') {
        return compact(text).or_else(|| number(text)).or_else(|| date(text));
    }
    let (before, after) = text.split_once(':')?;
    let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut hours = i64::from(before[day.len()..].parse::<u16>().ok()?);
    let (since_hour, rest) = minutes_and_seconds(after)?;
    if rest.starts_with(['.', ':']) {
        return None;
    }

    // What follows is AM or PM, an offset, a zone's name, or the rest of the date.
    let mut day = day.to_owned();
    let mut offset = None;
    for word in rest.split('[').next()?.split_whitespace() {
        match word.replace('.', "").to_lowercase().trim_start_matches("utc").trim_start_matches("gmt") {
            "am" => hours %= 12,
            "pm" => hours = hours % 12 + 12,
            "" | "z" => offset = Some(0),
            zone if zone.starts_with(['+', '-']) => offset = Some(zone_offset(zone)?),
            _ => day.extend([" ", word]),
        }
    }
    let has_date = day.contains(|c: char| c.is_ascii_digit());
    if has_date && hours > 24 {
        return None;
    }
    let start = if has_date { date(&day)? } else { Time::new(Clock::TimeOfDay, 0)? };
    Some(Time { offset, ..start.plus(hours * HOUR + since_hour) })
}

/// The nanoseconds in the `07`, `07:30` or `07:30.25` that starts `text`, and the rest of it.
fn minutes_and_seconds(text: &str) -> Option<(i64, &str)> {
    let (minutes, rest) = two_digits(text).filter(|&(minutes, _)| minutes < 60)?;
    let Some(rest) = rest.strip_prefix(':') else { return Some((minutes * MINUTE, rest)) };
    let (seconds, rest) = two_digits(rest).filter(|&(seconds, _)| seconds <= 60)?;
    let whole = minutes * MINUTE + seconds * SECOND;
    let [b'.' | b',' | b':', b'0'..=b'9', ..] = rest.as_bytes() else { return Some((whole, rest)) };
    let digits = rest[1..].bytes().take_while(u8::is_ascii_digit).count();
    // Nine digits reach the nanoseconds.
    let kept = digits.min(9);
    let fraction = rest[1..=kept].bytes().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
    Some((whole + fraction * 10_i64.pow(9 - kept as u32), &rest[1 + digits..]))
}

/// The number of one or two digits that starts `text`, and the rest of it.
fn two_digits(text: &str) -> Option<(i64, &str)> {
    match *text.as_bytes() {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] => {
            Some((i64::from(10 * (tens - b'0') + (ones - b'0')), &text[2..]))
        }
        [ones @ b'0'..=b'9', ..] => Some((i64::from(ones - b'0'), &text[1..])),
        _ => None,
    }
}

/// `20261024`, `202610241200`, `20261024120000` or `20261024T120000Z`.
fn compact(text: &str) -> Option<Time> {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (digits, rest) = text.split_at_checked(8)?;
    // The century tells a date from a Unix time or a count of seconds.
    if !("19".."22").contains(&digits) || !is_digits(digits) {
        return None;
    }
    let year = digits[..4].parse().ok()?;
    let month = digits[4..6].parse().ok()?;
    let day = digits[6..].parse().ok()?;
    let start = Time::new(Clock::Calendar, midnight(year, month, day)?)?;
    let date = start.date_time().date();
    let rest = rest.trim_start_matches(['T', ' ', '_', '-']);
    let (clock, zone) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    match clock.len() {
        0 if zone.is_empty() => Some(start),
        4 => parse(&format!("{date} {}:{}{zone}", &clock[..2], &clock[2..])),
        6 => parse(&format!("{date} {}:{}:{}{zone}", &clock[..2], &clock[2..4], &clock[4..])),
        _ => None,
    }
}

/// A Unix time, whose size shows its unit, or elapsed seconds.
fn number(text: &str) -> Option<Time> {
    let whole = text.parse::<i64>().ok();
    let number = match whole {
        Some(whole) => whole as f64,
        None => {
            text.parse().or_else(|_| text.replace(',', ".").parse()).ok().filter(|number: &f64| number.is_finite())?
        }
    };
    // Each unit serves from 1973 until the numbers of the next one begin.
    let unit = match number {
        ..1e11 => SECOND,
        ..1e14 => MILLISECOND,
        ..1e17 => MICROSECOND,
        _ => 1,
    };
    let nanoseconds = match whole {
        Some(whole) => whole.checked_mul(unit)?,
        None => (number * unit as f64).round() as i64,
    };
    if number < FIRST_UNIX_TIME {
        return Time::new(Clock::Elapsed, nanoseconds);
    }
    Some(Time { offset: Some(0), ..Time::new(Clock::Calendar, nanoseconds)? })
}

/// The minutes in `+02:00`, `+0200` or `+2`.
fn zone_offset(zone: &str) -> Option<i16> {
    let digits = zone[1..].replace(':', "");
    let number = digits.parse::<i16>().ok().filter(|number| (0..2400).contains(number))?;
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    Some(if zone.starts_with('-') { -minutes } else { minutes })
}

/// The midnight that starts a date.
fn date(text: &str) -> Option<Time> {
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let start = |year: &str, month: i8, day: &str| {
        Time::new(Clock::Calendar, midnight(year.parse().ok()?, month, day.parse().ok()?)?)
    };
    match (named_month(text), &numbers[..]) {
        (Some(month), &[year, day]) if year.len() == 4 => start(year, month, day),
        (Some(month), &[day, year]) => start(year, month, day),
        (None, &[year, month, day]) if year.len() == 4 => start(year, month.parse().ok()?, day),
        (None, &[day, month, year]) if year.len() == 4 && text.contains('.') => start(year, month.parse().ok()?, day),
        (None, &[first, second, third]) => likeliest_reading(AmbiguousDate {
            first: first.parse().ok()?,
            second: second.parse().ok()?,
            third: third.parse().ok()?,
            separator: text.bytes().find(|byte| b"/.-".contains(byte))?,
        }),
        _ => None,
    }
}

/// The month, from 1, that a word of `text` names.
fn named_month(text: &str) -> Option<i8> {
    let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2);
    let index = words.find_map(|word| {
        let word = word.to_lowercase();
        MONTHS.iter().position(|names| names.split(' ').any(|name| word.starts_with(name)))
    })?;
    Some(index as i8 + 1)
}

/// The midnight of a date in the likeliest order in which it exists. It stays open to the other orders.
fn likeliest_reading(date: AmbiguousDate) -> Option<Time> {
    let likeliest = date.orders().iter().find_map(|&order| Time::new(Clock::Calendar, date.midnight(order)?))?;
    Some(Time { ambiguous_date: Some(date), ..likeliest })
}
