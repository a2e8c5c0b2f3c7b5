//! Scoring streams, and keeping their state.

use std::sync::{Mutex, PoisonError};

use foreshock::{Result, Status, Table, Verdict};
use foreshock_bindings::{Session, time_of_text};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::devices::device;
use crate::errors::{in_python_terms, raised};
use crate::frame::Frame;
use crate::model::Model;
use crate::verdicts::{EventFields, VerdictColumns, VerdictFields};

/// `_monitor.Extras`
#[derive(FromPyObject)]
struct Extras {
    shares: bool,
    expected: bool,
    distances: bool,
}

/// A model on a device, with the state of its streams. Threads that share one take turns.
#[pyclass(frozen, module = "foreshock._native")]
pub struct Monitor(Mutex<Session>);

impl Monitor {
    /// Does some `work` with the GIL released.
    fn with_session<T: Send>(&self, py: Python, work: impl FnOnce(&mut Session) -> Result<T> + Send) -> PyResult<T> {
        py.detach(|| work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))).map_err(raised)
    }
}

#[pymethods]
impl Monitor {
    #[new]
    fn new(
        py: Python,
        model: &Model,
        streams: usize,
        checkpoint: Option<&[u8]>,
        adapter: Option<String>,
    ) -> PyResult<Self> {
        let open = || match checkpoint {
            Some(checkpoint) => foreshock::Monitor::resume(&device(adapter)?, &model.0, checkpoint),
            None => foreshock::Monitor::fleet(&device(adapter)?, &model.0, streams),
        };
        let monitor = py.detach(open).map_err(raised)?;
        Ok(Self(Mutex::new(monitor.into())))
    }

    /// The stream's latest verdict, and the call's notes.
    fn push(
        &self,
        py: Python,
        readings: PyReadonlyArray1<f64>,
        stream: &str,
        time: Option<&str>,
    ) -> PyResult<(VerdictFields, Vec<String>)> {
        let readings = readings.as_array().to_vec();
        self.with_session(py, |session| {
            session.monitor.keep_shares(false);
            session.monitor.keep_expected(false);
            let time = time.map(time_of_text).transpose()?;
            let verdict = VerdictFields::of(&session.push(stream, time, &readings)?);
            Ok((verdict, notes_of(session)))
        })
    }

    /// A verdict for each row of a `frame`, which has the model's sensors in its order, and the call's notes.
    fn score<'py>(
        &self,
        py: Python<'py>,
        frame: Frame,
        extras: Extras,
    ) -> PyResult<(VerdictColumns<'py>, Vec<String>)> {
        let table = frame.into_table()?;
        let (verdicts, distances, notes) = self.with_session(py, |session| {
            session.monitor.keep_shares(extras.shares);
            session.monitor.keep_expected(extras.expected);
            let verdicts = session.score_table(&table)?;
            let distances =
                if extras.distances { distances_in_bands(&session.monitor, &table, &verdicts)? } else { Vec::new() };
            Ok((verdicts, distances, notes_of(session)))
        })?;
        let sensors = table.names().len();
        let expected_values = if extras.expected { sensors } else { 0 };
        Ok((VerdictColumns::new(py, &verdicts, expected_values, distances), notes))
    }

    /// The notes of the last call, or of the checkpoint that the monitor goes on from.
    fn notes(&self, py: Python) -> PyResult<Vec<String>> {
        self.with_session(py, |session| Ok(notes_of(session)))
    }

    /// The events that the last call closed, and then all that are open.
    fn events(&self, py: Python) -> PyResult<Vec<EventFields>> {
        self.with_session(py, |session| {
            Ok(session.events().iter().map(|event| EventFields::of(event, session.monitor.model())).collect())
        })
    }

    fn checkpoint(&self, py: Python) -> PyResult<Vec<u8>> {
        self.with_session(py, |session| session.monitor.checkpoint())
    }
}

fn notes_of(session: &Session) -> Vec<String> {
    session.notes().iter().map(|note| in_python_terms(note)).collect()
}

/// For each quiet row that some method may not have judged, how many bands its farthest reading lies from its expected
/// value. The other rows have 0.
fn distances_in_bands(monitor: &foreshock::Monitor, table: &Table, verdicts: &[Verdict]) -> Result<Vec<f64>> {
    let mut distances = vec![0.0_f64; verdicts.len()];
    for (index, verdict) in verdicts.iter().enumerate() {
        // Any other status may stand in front of `warming`.
        if verdict.alarm || matches!(verdict.status, Status::Ok | Status::Off | Status::NoData) {
            continue;
        }
        let readings = table.row(index);
        for (reading, expected) in readings.iter().zip(monitor.expected(verdict.stream, readings, &[])?) {
            let distance = (reading - expected.value).abs() / expected.band;
            if distance.is_finite() {
                distances[index] = distances[index].max(distance);
            }
        }
    }
    Ok(distances)
}
