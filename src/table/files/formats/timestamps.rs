//! The times of binary formats, which are counts of nanoseconds.

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::table::files::record::{Cell, Record};
use crate::table::time;

pub const MICROSECOND: i128 = time::MICROSECOND as i128;
pub const MILLISECOND: i128 = time::MILLISECOND as i128;
pub const SECOND: i128 = time::SECOND as i128;
pub const MINUTE: i128 = time::MINUTE as i128;
pub const HOUR: i128 = time::HOUR as i128;
pub const DAY: i128 = time::DAY as i128;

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
    let time = if range.contains(&since_1970) { Timestamp::from_nanosecond(since_1970).ok() } else { None };
    match (time, form) {
        (Some(time), Form::Utc) => record.push_written(time),
        (Some(time), Form::Local) => record.push_written(Offset::UTC.to_datetime(time)),
        (Some(time), Form::Date) => record.push_written(Offset::UTC.to_datetime(time).date()),
        (None, _) => record.push(Cell::EMPTY),
    }
}
