//! The time between two rows.

use std::fmt;
use std::str::FromStr;

use jiff::SpanRelativeTo;
use serde::{Deserialize, Serialize};

use super::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};
use crate::table::{Problem, TableError};

/// A unit in which a period is written.
struct Unit {
    name: &'static str,
    nanoseconds: i64,
}

const NANOSECONDS: Unit = Unit { name: "ns", nanoseconds: 1 };

/// The longest first.
const UNITS: [Unit; 7] = [
    Unit { name: "d", nanoseconds: DAY },
    Unit { name: "h", nanoseconds: HOUR },
    Unit { name: "min", nanoseconds: MINUTE },
    Unit { name: "s", nanoseconds: SECOND },
    Unit { name: "ms", nanoseconds: MILLISECOND },
    Unit { name: "us", nanoseconds: MICROSECOND },
    NANOSECONDS,
];

/// Ten years.
const LONGEST: i64 = 10 * 366 * DAY;

/// A length of time, from a nanosecond to ten years. Parses from `10s`, `500ms`, `5min`, `1h 30m` or `2 days`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Period(i64);

impl Period {
    /// The period of this many nanoseconds, if that is within the range.
    pub fn new(nanoseconds: i64) -> Option<Period> {
        (1..=LONGEST).contains(&nanoseconds).then_some(Period(nanoseconds))
    }

    /// Its length.
    pub fn nanoseconds(self) -> i64 {
        self.0
    }

    /// As someone would say it, such as `3.5 days` or `40 min`.
    pub fn roughly(self) -> String {
        let units = [("days", DAY), ("h", HOUR), ("min", MINUTE), ("s", SECOND)];
        let Some((name, unit)) = units.into_iter().find(|(_, unit)| self.0 >= 2 * unit) else {
            return self.to_string();
        };
        let count = self.0 as f64 / unit as f64;
        let rounded = if count < 10.0 { (10.0 * count).round() / 10.0 } else { count.round() };
        format!("{rounded} {name}")
    }

    /// The roundest period that lies within a share `tolerance` of a measured step.
    pub(crate) fn near(nanoseconds: f64, tolerance: f64) -> Option<Period> {
        let spans = [DAY, HOUR, 5 * MINUTE, MINUTE, 5 * SECOND, SECOND, SECOND / 10, SECOND / 100, SECOND / 1000];
        let rounded = spans.map(|span| (nanoseconds / span as f64).round() * span as f64);
        let close = rounded.into_iter().find(|rounded| (rounded - nanoseconds).abs() <= tolerance * nanoseconds);
        Period::new(close.unwrap_or(nanoseconds).round() as i64)
    }

    /// This period multiplied by `factor`, if that is within the range.
    pub(crate) fn scaled(self, factor: f64) -> Option<Period> {
        Period::new((self.0 as f64 * factor).round() as i64)
    }
}

impl TryFrom<i64> for Period {
    type Error = Problem;

    fn try_from(nanoseconds: i64) -> Result<Period, Problem> {
        Period::new(nanoseconds).ok_or_else(|| Problem::BadPeriod(format!("{nanoseconds}ns")))
    }
}

impl FromStr for Period {
    type Err = TableError;

    fn from_str(text: &str) -> Result<Period, TableError> {
        let span = text.trim().parse::<jiff::Span>().ok();
        let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let period = duration.and_then(|duration| Period::new(duration.as_nanos().try_into().ok()?));
        Ok(period.ok_or_else(|| Problem::BadPeriod(text.to_owned()))?)
    }
}

/// In the largest unit that leaves a whole number, and with a fraction if that number would be long.
impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let gives_short_whole_number =
            |unit: &&Unit| self.0 % unit.nanoseconds == 0 && self.0 / unit.nanoseconds < 10_000;
        // Nobody reads fractions of a minute or an hour easily.
        let suits_a_fraction = |unit: &&Unit| unit.nanoseconds <= SECOND.min(self.0);
        let unit = UNITS.iter().find(gives_short_whole_number).or_else(|| UNITS.iter().find(suits_a_fraction));
        let unit = unit.unwrap_or(&NANOSECONDS);
        let thousandths = (1000.0 * self.0 as f64 / unit.nanoseconds as f64).round();
        write!(formatter, "{}{}", thousandths / 1000.0, unit.name)
    }
}
