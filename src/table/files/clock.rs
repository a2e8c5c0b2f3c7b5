//! Times as exports write them, to something that can be compared.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::record::{Cell, Record};
use super::source::Opened;
use super::{Decimal, value};

/// In nanoseconds, as every count here is.
pub const SECOND: i128 = 1_000_000_000;
pub const HOUR: i128 = 3600 * SECOND;
pub const DAY: i128 = 24 * HOUR;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The starts of the months' names, in English and German.
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"];

/// How `01/02/2026` is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// A point in time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    /// What the clock showed: since 1970 if `dated`, else since midnight or the start of the run.
    pub wall: i128,
    /// How far that clock is ahead of UTC, if the text says.
    pub offset: Option<i128>,
    pub dated: bool,
    /// Whether the text leaves the [`Order`] to be known from elsewhere.
    pub needs_order: bool,
}

impl Moment {
    /// A date, a time of day, both, a Unix time in any unit, or elapsed seconds.
    pub fn parse(cell: &str, order: Order) -> Option<Moment> {
        let cell = cell.trim();
        if let Some(moment) = compact(cell) {
            return Some(moment);
        }
        if let Some(number) = value::number(cell, Decimal::Point) {
            return Some(from_number(cell, number));
        }
        let Some((before, after)) = cell.split_once(':') else { return date(cell, order) };
        let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let (minutes, rest) =
            after.split_at(after.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(after.len()));
        let (minutes, seconds) = minutes.split_once(':').unwrap_or((minutes, "0"));
        let seconds: f64 = seconds.trim_end_matches(',').replace([',', ':'], ".").parse().ok()?;
        let (mut hours, minutes) = (before[day.len()..].parse::<u16>().ok()?, minutes.parse::<u8>().ok()?);

        // What follows is AM or PM, an offset, a zone's name, or the rest of the date.
        let (mut day, mut offset) = (day.to_owned(), None);
        for word in rest.split('[').next()?.split_whitespace() {
            match word.replace('.', "").to_lowercase().trim_start_matches("utc").trim_start_matches("gmt") {
                "am" => hours %= 12,
                "pm" => hours = hours % 12 + 12,
                "" | "z" => offset = Some(0),
                zone if zone.starts_with(['+', '-']) => offset = Some(zone_offset(zone)?),
                _ => day.extend([" ", word]),
            }
        }
        let start = if day.contains(|c: char| c.is_ascii_digit()) { date(&day, order)? } else { UNDATED };
        let clock = (i128::from(hours) * 60 + i128::from(minutes)) * 60 * SECOND + (seconds * 1e9).round() as i128;
        let on_the_clock = (hours <= 24 || !start.dated) && minutes < 60 && seconds < 61.0;
        on_the_clock.then(|| Moment { wall: start.wall + clock, offset, ..start })
    }

    /// The count by which moments of one file are put in order.
    pub fn instant(self) -> i128 {
        self.wall - self.offset.unwrap_or(0)
    }
}

const UNDATED: Moment = Moment { wall: 0, offset: None, dated: false, needs_order: false };

/// The order that the first date in columns `time` to allow only one shows, if the dates need one.
pub fn find_order(table: Opened, time: &[usize]) -> Option<Order> {
    let mut order = None;
    table.scan(|record| {
        let cell = record.joined(time);
        order = shown_order(&cell);
        order.is_none() && Moment::parse(&cell, Order::DayFirst).is_none_or(|moment| moment.needs_order)
    });
    order
}

/// The order of a date that can be read in one way only.
pub fn shown_order(cell: &str) -> Option<Order> {
    match (Moment::parse(cell, Order::DayFirst), Moment::parse(cell, Order::MonthFirst)) {
        (Some(_), None) => Some(Order::DayFirst),
        (None, Some(_)) => Some(Order::MonthFirst),
        _ => None,
    }
}

/// How a count of nanoseconds since 1970 is to be written.
#[derive(Clone, Copy)]
pub enum Form {
    Utc,
    Local,
    Date,
}

/// Appends a time in ISO form, or an empty cell if it is beyond the calendar.
pub fn push_time(record: &mut Record, since_1970: i128, form: Form) {
    let range = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
    match (range.contains(&since_1970).then(|| Timestamp::from_nanosecond(since_1970).ok()).flatten(), form) {
        (Some(time), Form::Utc) => record.push_written(time),
        (Some(time), Form::Local) => record.push_written(Offset::UTC.to_datetime(time)),
        (Some(time), Form::Date) => record.push_written(Offset::UTC.to_datetime(time).date()),
        (None, _) => record.push(Cell::EMPTY),
    }
}

/// `20261024`, `20261024120000` or `20261024T120000Z`.
fn compact(cell: &str) -> Option<Moment> {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (day, rest) = cell.split_at_checked(8).filter(|(day, _)| digits(day) && ("19".."22").contains(day))?;
    let day = format!("{}-{}-{}", &day[..4], &day[4..6], &day[6..]);
    if rest.is_empty() {
        return date(&day, Order::DayFirst);
    }
    let (clock, zone) = rest.trim_start_matches(['T', ' ']).split_at_checked(6).filter(|(clock, _)| digits(clock))?;
    let spelled = format!("{day} {}:{}:{}{zone}", &clock[..2], &clock[2..4], &clock[4..]);
    Moment::parse(&spelled, Order::DayFirst).filter(|_| !zone.starts_with(|c: char| c.is_ascii_digit()))
}

/// The size of a Unix time shows its unit, from 1973 on. A smaller number is elapsed seconds.
fn from_number(cell: &str, number: f64) -> Moment {
    let unit = [(1e11, SECOND), (1e14, 1_000_000), (1e17, 1000)].into_iter().find(|&(below, _)| number < below);
    let unit = unit.map_or(1, |(_, unit)| unit);
    let rounded = || (number.clamp(-1e19, 1e19) * unit as f64).round() as i128;
    let wall = cell.parse::<i64>().map_or_else(|_| rounded(), |whole| i128::from(whole) * unit);
    let dated = number >= 1e8;
    Moment { wall, offset: dated.then_some(0), dated, needs_order: false }
}

/// `+02:00`, `+0200` or `+2`.
fn zone_offset(zone: &str) -> Option<i128> {
    let digits = zone[1..].replace(':', "");
    let number = i128::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    Some(if zone.starts_with('-') { -minutes } else { minutes } * 60 * SECOND)
}

/// The midnight that starts a date.
fn date(text: &str, order: Order) -> Option<Moment> {
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let named = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).find_map(|word| {
        let word = word.to_lowercase();
        MONTHS.iter().position(|names| names.split(' ').any(|name| word.starts_with(name)))
    });
    let named = named.map(|month| (month + 1).to_string());
    let (year, month, day, needs_order) = match (named.as_deref(), &numbers[..]) {
        (Some(month), &[year, day]) | (None, &[year, month, day]) if year.len() == 4 => (year, month, day, false),
        (Some(month), &[day, year]) => (year, month, day, false),
        // Nobody puts the month first between points.
        (None, &[day, month, year]) if text.contains('.') => (year, month, day, false),
        // The year of `26-10-24` could be at either end.
        (None, &[_, _, year]) if year.len() != 4 && !text.contains('/') => return None,
        (None, &[day, month, year]) if order == Order::DayFirst => (year, month, day, true),
        (None, &[month, day, year]) => (year, month, day, true),
        _ => return None,
    };
    let year = match year.parse().ok()? {
        year @ 0..70 => year + 2000,
        year @ 70..100 => year + 1900,
        year => year,
    };
    let date = Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?;
    Some(Moment { wall: DateTime::from(date).duration_since(EPOCH).as_nanos(), offset: None, dated: true, needs_order })
}

/// A time in seconds, read with the day first and with the month first. A reading that fails gives way to the other.
pub fn seconds(cell: &str) -> Option<[f64; 2]> {
    let day_first = Moment::parse(cell, Order::DayFirst);
    let month_first = day_first.filter(|moment| !moment.needs_order).or_else(|| Moment::parse(cell, Order::MonthFirst));
    Some([day_first.or(month_first)?, month_first.or(day_first)?].map(|moment| moment.instant() as f64 / SECOND as f64))
}
