//! Verdicts and events as dicts of plain values, from which the Python package makes its own classes.

use foreshock::{Model, Verdict};
use foreshock_bindings::{Pushed, StreamEvent, suspect_indices};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The fields of `_verdicts.Verdict`.
#[derive(IntoPyObject)]
pub struct VerdictFields {
    score: f64,
    alarm: bool,
    status: &'static str,
    event: u64,
    /// The index and the share of each.
    suspects: Vec<(usize, f32)>,
}

impl VerdictFields {
    pub fn of(pushed: &Pushed) -> Self {
        let verdict = pushed.verdict;
        Self {
            score: verdict.score,
            alarm: verdict.alarm,
            status: pushed.status().to_str().unwrap_or_default(),
            event: verdict.event.unwrap_or(0),
            suspects: verdict.suspects().iter().map(|suspect| (suspect.sensor, suspect.share)).collect(),
        }
    }
}

/// The fields of `_verdicts.Verdicts`, each flat. Those that were not asked for are empty.
#[derive(IntoPyObject)]
pub struct VerdictColumns<'py> {
    score: Array<'py, f64>,
    alarm: Array<'py, bool>,
    /// Indices in `STATUSES`.
    status: Array<'py, u8>,
    event: Array<'py, u64>,
    suspects: Array<'py, i32>,
    shares: Array<'py, f32>,
    expected: Array<'py, f64>,
    band: Array<'py, f64>,
    distances: Array<'py, f64>,
}

impl<'py> VerdictColumns<'py> {
    /// Each row gets this many `expected_values`, which are NaN for one that was not judged.
    pub fn new(py: Python<'py>, verdicts: &[Verdict], expected_values: usize, distances: Vec<f64>) -> Self {
        let rows = || verdicts.iter();
        let expected = || rows().flat_map(|verdict| (0..expected_values).map(|sensor| verdict.expected.get(sensor)));
        Self {
            score: array(py, rows().map(|verdict| verdict.score)),
            alarm: array(py, rows().map(|verdict| verdict.alarm)),
            status: array(py, rows().map(|verdict| verdict.status as u8)),
            event: array(py, rows().map(|verdict| verdict.event.unwrap_or(0))),
            suspects: array(py, rows().flat_map(|verdict| suspect_indices(verdict.suspects()))),
            shares: array(py, rows().flat_map(|verdict| verdict.shares.iter().copied())),
            expected: array(py, expected().map(|expected| expected.map_or(f64::NAN, |expected| expected.value))),
            band: array(py, expected().map(|expected| expected.map_or(f64::NAN, |expected| expected.band))),
            distances: distances.into_pyarray(py),
        }
    }
}

fn array<T: Element>(py: Python<'_>, items: impl Iterator<Item = T>) -> Array<'_, T> {
    items.collect::<Vec<T>>().into_pyarray(py)
}

/// The fields of `_verdicts.Event`.
#[derive(IntoPyObject)]
pub struct EventFields {
    stream: String,
    number: u64,
    kind: &'static str,
    /// Among the stream's judged rows.
    start: u64,
    end: u64,
    /// Among the rows of the call that had them.
    start_in_input: u64,
    end_in_input: u64,
    start_time: Option<String>,
    end_time: Option<String>,
    peak: f64,
    open: bool,
    /// The name and the share of each.
    sensors: Vec<(String, f32)>,
    summary: String,
}

impl EventFields {
    pub fn of(&StreamEvent { event, stream_name, open, .. }: &StreamEvent, model: &Model) -> Self {
        let name_of = |sensor: usize| model.sensors()[sensor].name.clone();
        Self {
            stream: stream_name.to_owned(),
            number: event.number,
            kind: event.kind.name(),
            start: event.start,
            end: event.end,
            start_in_input: event.start_origin.row,
            end_in_input: event.end_origin.row,
            start_time: event.start_origin.time.clone(),
            end_time: event.end_origin.time.clone(),
            peak: event.peak,
            open,
            sensors: event.suspects().iter().map(|suspect| (name_of(suspect.sensor), suspect.share)).collect(),
            summary: event.summary(model),
        }
    }
}
