//! The file reader's rules for columns, so that a frame is read as its file would be.

use foreshock::table::{self, Clock, Time};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::raised;

/// What a column is for, by its `name`, its finite `numbers` and whether it `is_first`.
#[pyfunction]
pub fn role_of(name: &str, numbers: PyReadonlyArray1<f64>, is_first: bool) -> PyResult<&'static str> {
    let numbers = numbers.as_slice()?;
    Ok(if table::is_sensor(name, numbers, is_first) {
        "sensor"
    } else if table::is_time(name, numbers, is_first) {
        "time"
    } else if table::is_label(name, numbers, is_first) {
        "label"
    } else {
        "other"
    })
}

/// Whether `text` has a date or only a time of day, if it is a time at all. A mere number is none.
#[pyfunction]
pub fn clock_of(text: &str) -> Option<&'static str> {
    if text.trim().parse::<f64>().is_ok() {
        return None;
    }
    match text.parse::<Time>().ok()?.clock() {
        Clock::Calendar => Some("date"),
        Clock::TimeOfDay => Some("time of day"),
        Clock::Elapsed => None,
    }
}

/// The position among `names` of each name in `wanted`, whatever its case or padding.
#[pyfunction]
pub fn find_columns(names: Vec<String>, wanted: Vec<String>) -> PyResult<Vec<usize>> {
    table::find_columns(&names, &wanted).map_err(raised)
}

/// The same for a model's sensors, of which a few may be gone.
#[pyfunction]
pub fn find_most_columns(names: Vec<String>, wanted: Vec<String>) -> PyResult<Vec<Option<usize>>> {
    table::find_most_columns(&names, &wanted).map_err(raised)
}

/// The same where any may be gone.
#[pyfunction]
pub fn find_any_columns(names: Vec<String>, wanted: Vec<String>) -> Vec<Option<usize>> {
    let position_of = |name: &String| table::find_columns(&names, std::slice::from_ref(name)).ok()?.pop();
    table::find_most_columns(&names, &wanted).unwrap_or_else(|_| wanted.iter().map(position_of).collect())
}
