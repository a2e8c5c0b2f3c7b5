//! Tables as the Python package hands them over.

use foreshock::table::Time;
use foreshock::{Result, Table};
use foreshock_bindings::times_of_seconds;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::raised;

/// `_tables.Frame`
#[derive(FromPyObject)]
pub struct Frame<'py> {
    names: Vec<String>,
    values: PyReadonlyArray2<'py, f64>,
    times: Option<Times<'py>>,
    streams: Option<Vec<String>>,
    faulty: Option<PyReadonlyArray1<'py, bool>>,
}

/// `_times.Times`
#[derive(FromPyObject)]
enum Times<'py> {
    Dates { seconds: PyReadonlyArray1<'py, f64>, utc_offsets: Option<PyReadonlyArray1<'py, f64>> },
    Numbers { numbers: PyReadonlyArray1<'py, f64> },
    Texts { texts: Vec<String> },
}

impl Frame<'_> {
    /// A copy, which other Python threads cannot change while the GIL is released.
    pub fn into_table(self) -> PyResult<Table> {
        self.copy().map_err(raised)
    }

    fn copy(self) -> Result<Table> {
        let (values, _) = self.values.as_array().as_standard_layout().into_owned().into_raw_vec_and_offset();
        let mut table = Table::new(self.names, values)?;
        if let Some(times) = self.times {
            table = times.add_to(table)?;
        }
        if let Some(faulty) = self.faulty {
            table = table.with_labels(faulty.as_array().to_vec())?;
        }
        if let Some(streams) = self.streams {
            table = table.with_streams(streams)?;
        }
        Ok(table)
    }
}

/// Copies of several runs.
pub fn into_tables(frames: Vec<Frame>) -> PyResult<Vec<Table>> {
    frames.into_iter().map(Frame::into_table).collect()
}

impl Times<'_> {
    fn add_to(self, table: Table) -> Result<Table> {
        let texts = match self {
            Times::Dates { seconds, utc_offsets } => {
                let times = times_of_seconds(&seconds.as_array().to_vec())?;
                let Some(utc_offsets) = utc_offsets else { return Ok(table.with_parsed_times(times)?) };
                times.into_iter().zip(utc_offsets.as_array()).map(|(time, &offset)| with_offset(time, offset)).collect()
            }
            Times::Numbers { numbers } => numbers.as_array().iter().map(number_text).collect(),
            Times::Texts { texts } => texts,
        };
        Ok(table.with_times(texts)?)
    }
}

/// A local `time` as a file would have it, on a clock that is `offset` seconds ahead of UTC.
fn with_offset(time: Option<Time>, offset: f64) -> String {
    let Some(time) = time else { return String::new() };
    let sign = if offset < 0.0 { '-' } else { '+' };
    let minutes = (offset.abs() / 60.0).round() as u32;
    format!("{time}{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}

fn number_text(number: &f64) -> String {
    if number.is_finite() { number.to_string() } else { String::new() }
}
