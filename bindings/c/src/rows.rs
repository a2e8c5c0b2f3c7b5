//! Rows with their times and the names of their sensors and streams.

use std::ffi::c_char;

use foreshock::{Model, Table};
use foreshock_bindings::times_of_seconds;

use crate::boundary::{Result, items, texts};

/// Rows of readings, with what else is known of them. Any pointer but `readings` may be NULL.
#[repr(C)]
pub struct ForeshockRows {
    /// `rows` x `sensors` readings, row after row. NaN is a missing value.
    pub readings: *const f64,
    /// The number of rows.
    pub rows: usize,
    /// The number of readings in a row.
    pub sensors: usize,
    /// Each sensor's name, by which a model finds its own. With NULL they are the model's sensors in its order, and
    /// a fit calls them "1", "2" and so on.
    pub names: *const *const c_char,
    /// Each row's time in seconds since 1970, or NaN for a row without one.
    pub seconds: *const f64,
    /// In place of `seconds`, each row's time as a file would have it, such as "2026-10-24 13:00+02:00".
    pub times: *const *const c_char,
    /// The name of each row's stream, which is its asset. With NULL all belong to the stream "".
    pub streams: *const *const c_char,
}

impl ForeshockRows {
    /// Rows of which only the readings and perhaps the sensors' names are known.
    pub(crate) fn plain(readings: *const f64, rows: usize, sensors: usize, names: *const *const c_char) -> Self {
        use std::ptr::null;
        Self { readings, rows, sensors, names, seconds: null(), times: null(), streams: null() }
    }

    /// A copy, for a `model` or for a fit.
    pub(crate) unsafe fn to_table(&self, model: Option<&Model>) -> Result<Table> {
        let readings = unsafe { items("readings", self.readings, self.rows.saturating_mul(self.sensors)) }?;
        let mut table = Table::new(unsafe { self.sensor_names(model) }?, readings.to_vec())?;
        if !self.seconds.is_null() && !self.times.is_null() {
            return Err("the rows have both `seconds` and `times`; set one of them to NULL".into());
        }
        if !self.seconds.is_null() {
            let seconds = unsafe { items("seconds", self.seconds, self.rows) }?;
            table = table.with_parsed_times(times_of_seconds(seconds)?)?;
        }
        if !self.times.is_null() {
            table = table.with_times(unsafe { texts("times", self.times, self.rows) }?)?;
        }
        if !self.streams.is_null() {
            table = table.with_streams(unsafe { texts("streams", self.streams, self.rows) }?)?;
        }
        Ok(table)
    }

    unsafe fn sensor_names(&self, model: Option<&Model>) -> Result<Vec<String>> {
        if !self.names.is_null() {
            return unsafe { texts("names", self.names, self.sensors) };
        }
        let given = self.sensors;
        match model.map(Model::names) {
            Some(names) if names.len() == given => Ok(names),
            Some(names) => {
                let expected = names.len();
                Err(format!("a row has {given} readings, and the model has {expected} sensors; give `names`").into())
            }
            None if self.rows == 0 => Err("there are no rows to learn from".into()),
            None => Ok((1..=given).map(|number| number.to_string()).collect()),
        }
    }
}

/// Copies of the `count` runs in the argument called `name`, for a fit.
pub(crate) unsafe fn runs_to_tables(name: &str, runs: *const ForeshockRows, count: usize) -> Result<Vec<Table>> {
    let runs = unsafe { items(name, runs, count) }?;
    runs.iter().map(|run| unsafe { run.to_table(None) }).collect()
}
