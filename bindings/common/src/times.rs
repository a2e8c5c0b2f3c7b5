//! Times as other languages hand them over.

use foreshock::table::{Clock, Time};
use foreshock::{Error, Result};

/// The times that lie these `seconds` after the start of 1970. NaN is a row without a time, and so is a wrong stamp
/// outside the years that a time can have.
///
/// # Errors
/// Every stamp is outside those years, which shows another unit.
pub fn times_of_seconds(seconds: &[f64]) -> Result<Vec<Option<Time>>> {
    let times: Vec<Option<Time>> = seconds.iter().map(|&seconds| time_of_seconds(seconds)).collect();
    let first_stamp = seconds.iter().find(|seconds| !seconds.is_nan());
    match first_stamp {
        Some(stamp) if times.iter().all(Option::is_none) => Err(Error::Data(format!(
            "the time {stamp} is not in the years 1828 to 2112; give seconds since 1970, and no smaller unit"
        ))),
        _ => Ok(times),
    }
}

fn time_of_seconds(seconds: f64) -> Option<Time> {
    if !seconds.is_finite() {
        return None;
    }
    // At today's dates an `f64` of seconds holds microseconds, and its further digits are noise.
    let microseconds = (seconds * 1e6).round() as i64;
    Time::new(Clock::Calendar, microseconds.checked_mul(1000)?)
}

/// The time of a single row, written as in a file.
///
/// # Errors
/// The text is no time, or is a date such as `01/02/2026`, whose order only a whole column could show.
pub fn time_of_text(text: &str) -> Result<Time> {
    let unreadable = |_| Error::Data(format!("{text:?} is not a time that can be read; write it as 2026-10-24 13:00"));
    let time = text.parse().map_err(unreadable)?;
    let is_short_number = |part: &str| part.len() <= 2 && part.parse::<u8>().is_ok();
    let parts: Vec<&str> = text.trim().splitn(3, ['/', '-']).collect();
    match parts[..] {
        [first, second, _] if is_short_number(first) && is_short_number(second) => Err(Error::Data(format!(
            "one row cannot show whether dates such as {text:?} have the day or the month first; \
             write the year first, as in 2026-10-24 13:00"
        ))),
        _ => Ok(time),
    }
}
