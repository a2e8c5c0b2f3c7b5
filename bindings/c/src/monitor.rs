//! Scoring streams, and keeping their state.

use std::ffi::{CString, c_char};

use foreshock::{Draft, Error, Monitor};
use foreshock_bindings::{Session, times_of_seconds};

use crate::boundary::{
    c_strings, free, items, new_handle, optional_text, require_room, required, string_at, succeeds, text,
};
use crate::events::EventTexts;
use crate::gpu::ForeshockGpu;
use crate::model::ForeshockModel;
use crate::rows::ForeshockRows;
use crate::verdict::{ForeshockVerdict, write_verdicts};

/// A model on a device, with the state of its streams. One thread at a time may use it.
pub struct ForeshockMonitor {
    pub(crate) session: Session,
    /// Those of the events that were last handed out.
    pub(crate) event_texts: Vec<EventTexts>,
    /// Those of the last call that took rows.
    notes: Vec<CString>,
}

impl From<Monitor> for ForeshockMonitor {
    fn from(monitor: Monitor) -> Self {
        let session = Session::from(monitor);
        Self { notes: c_strings(session.notes()), event_texts: Vec::new(), session }
    }
}

impl ForeshockMonitor {
    /// Runs a call that takes rows, and keeps its notes for C.
    fn take_rows<T>(&mut self, call: impl FnOnce(&mut Session) -> foreshock::Result<T>) -> foreshock::Result<T> {
        let outcome = call(&mut self.session);
        self.notes = c_strings(self.session.notes());
        outcome
    }
}

/// A monitor of `streams` streams, numbered from 0. A single one is called "", and several by their numbers. For
/// streams with names of your own, give 0: each is added when it first comes.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_monitor_new(
    gpu: Option<&ForeshockGpu>,
    model: Option<&ForeshockModel>,
    streams: usize,
) -> Option<Box<ForeshockMonitor>> {
    new_handle(|| {
        let mut monitor = Monitor::fleet(&required("gpu", gpu)?.gpu, &required("model", model)?.model, streams.max(1))?;
        for number in 0..streams {
            let name = if streams == 1 { String::new() } else { number.to_string() };
            monitor.stream(&name)?;
        }
        Ok(monitor.into())
    })
}

/// Writes the `number` of the stream called `name`, which is added if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_stream(
    monitor: Option<&mut ForeshockMonitor>,
    name: *const c_char,
    number: *mut usize,
) -> bool {
    succeeds(|| {
        require_room("number", number, 1)?;
        let stream = required("monitor", monitor)?.session.monitor.stream(unsafe { text("name", name) }?)?;
        unsafe { number.write(stream) };
        Ok(())
    })
}

/// Judges `rows` x `sensors` `readings` as they come, with no times, and writes `rows` `verdicts`. NaN is a missing
/// value. `streams` has the number of each row's stream, or is NULL if all belong to stream 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_score(
    monitor: Option<&mut ForeshockMonitor>,
    streams: *const usize,
    readings: *const f64,
    rows: usize,
    sensors: usize,
    verdicts: *mut ForeshockVerdict,
) -> bool {
    succeeds(|| {
        let monitor = required("monitor", monitor)?;
        let readings = unsafe { items("readings", readings, rows.saturating_mul(sensors)) }?;
        require_room("verdicts", verdicts, rows)?;
        if sensors == 0 && rows > 0 {
            return Err("`sensors` is 0; give the number of readings in a row".into());
        }
        let all_of_first_stream = vec![0; if streams.is_null() { rows } else { 0 }];
        let streams =
            if streams.is_null() { &all_of_first_stream } else { unsafe { items("streams", streams, rows) }? };
        let judged = monitor.take_rows(|session| session.tick(streams, readings))?;
        unsafe { write_verdicts(&judged, verdicts) };
        Ok(())
    })
}

/// Judges `rows` as `foreshock detect` judges a file, by their names, times and streams, and writes a verdict for
/// each. One that is not judged itself, such as a repeat, gets the verdict of the row before it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_score_rows(
    monitor: Option<&mut ForeshockMonitor>,
    rows: Option<&ForeshockRows>,
    verdicts: *mut ForeshockVerdict,
) -> bool {
    succeeds(|| {
        let monitor = required("monitor", monitor)?;
        let table = unsafe { required("rows", rows)?.to_table(Some(monitor.session.monitor.model())) }?;
        require_room("verdicts", verdicts, table.rows())?;
        let judged = monitor.take_rows(|session| session.score_table(&table))?;
        unsafe { write_verdicts(&judged, verdicts) };
        Ok(())
    })
}

/// Takes the next row of the `stream` with this name, or with NULL of "", as `foreshock watch` takes a line. Its time
/// is in `seconds` since 1970, or NaN. It writes the stream's latest `verdict`, whose status is "held" if the row was
/// dropped, or waits for the rest of its readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_push(
    monitor: Option<&mut ForeshockMonitor>,
    stream: *const c_char,
    seconds: f64,
    readings: *const f64,
    sensors: usize,
    verdict: *mut ForeshockVerdict,
) -> bool {
    succeeds(|| {
        let stream = unsafe { optional_text(stream) }?.unwrap_or_default();
        let time = times_of_seconds(&[seconds])?[0];
        let readings = unsafe { items("readings", readings, sensors) }?;
        require_room("verdict", verdict, 1)?;
        let latest = required("monitor", monitor)?.take_rows(|session| {
            let pushed = session.push(stream, time, readings)?;
            Ok(ForeshockVerdict { status: pushed.status().as_ptr(), ..pushed.verdict.into() })
        })?;
        unsafe { verdict.write(latest) };
        Ok(())
    })
}

/// A sentence on what the last call that took rows dropped or assumed, or NULL beyond the last. It lives until the
/// next such call.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_monitor_note(monitor: Option<&ForeshockMonitor>, index: usize) -> *const c_char {
    monitor.map_or(std::ptr::null(), |monitor| string_at(&monitor.notes, index))
}

/// Writes the state of every stream to a file. It works even after the device has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_checkpoint(monitor: Option<&ForeshockMonitor>, path: *const c_char) -> bool {
    succeeds(|| {
        let path = unsafe { text("path", path) }?;
        let bytes = required("monitor", monitor)?.session.monitor.checkpoint()?;
        Ok(Draft::write_whole(path, &bytes).map_err(|cause| Error::in_file(path, cause))?)
    })
}

/// A monitor that goes on from a checkpoint file of the same model, or of one with most of its sensors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_resume(
    gpu: Option<&ForeshockGpu>,
    model: Option<&ForeshockModel>,
    path: *const c_char,
) -> Option<Box<ForeshockMonitor>> {
    new_handle(|| {
        let path = unsafe { text("path", path) }?;
        let bytes = std::fs::read(path).map_err(|cause| Error::in_file(path, cause))?;
        Ok(Monitor::resume(&required("gpu", gpu)?.gpu, &required("model", model)?.model, &bytes)?.into())
    })
}

/// Frees a monitor.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_monitor_free(monitor: Option<Box<ForeshockMonitor>>) {
    free(monitor);
}
