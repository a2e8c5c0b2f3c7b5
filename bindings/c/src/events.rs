//! Events.

use std::ffi::{CString, c_char};

use foreshock::Model;
use foreshock_bindings::{StreamEvent, suspect_indices};

use crate::boundary::{c_string, guarded, require_room, required, succeeds};
use crate::monitor::ForeshockMonitor;

/// A stretch of alarms with one cause, or of rows in which a sensor is frozen, silent or beyond a hard limit.
#[repr(C)]
pub struct ForeshockEvent {
    /// Its stream.
    pub stream: usize,
    /// Its number in that stream, from 1.
    pub number: u64,
    /// Its first row, counted from 1 among the stream's judged rows.
    pub start: u64,
    /// Its last row so far.
    pub end: u64,
    /// Its highest score.
    pub peak: f64,
    /// "process", "sensor" or "limit". It lives as long as the library.
    pub kind: *const c_char,
    /// What happened, in one sentence. It lives until the monitor is next asked for its events, or freed.
    pub summary: *const c_char,
    /// The indices of the sensors most to blame, or -1 where there are fewer than three.
    pub sensors: [i32; 3],
    /// Whether it still stands.
    pub open: bool,
}

/// Where and when an event happened. The texts live as long as its summary.
#[repr(C)]
pub struct ForeshockEventOrigin {
    /// The name of its stream.
    pub stream: *const c_char,
    /// The time of its first row, or "" if that had none.
    pub start_time: *const c_char,
    /// The time of its last row so far, or "".
    pub end_time: *const c_char,
}

/// The texts of an event that was handed out, which the monitor keeps alive.
pub(crate) struct EventTexts {
    summary: CString,
    stream: CString,
    start_time: CString,
    end_time: CString,
}

impl EventTexts {
    fn of(StreamEvent { event, stream_name, .. }: &StreamEvent, model: &Model) -> Self {
        Self {
            summary: c_string(&event.summary(model)),
            stream: c_string(stream_name),
            start_time: c_string(event.start_origin.time.as_deref().unwrap_or_default()),
            end_time: c_string(event.end_origin.time.as_deref().unwrap_or_default()),
        }
    }
}

impl ForeshockEvent {
    fn new(&StreamEvent { event, stream, open, .. }: &StreamEvent, texts: &EventTexts) -> Self {
        Self {
            stream,
            number: event.number,
            start: event.start,
            end: event.end,
            peak: event.peak,
            kind: event.kind.c_name().as_ptr(),
            summary: texts.summary.as_ptr(),
            sensors: suspect_indices(&event.suspects()),
            open,
        }
    }
}

/// Writes up to `room` `events`: those that the last call with rows closed, and then all that are open. It returns
/// how many there are, which may be more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_events(
    monitor: Option<&mut ForeshockMonitor>,
    events: *mut ForeshockEvent,
    room: usize,
) -> usize {
    let count = guarded(|| {
        let ForeshockMonitor { session, event_texts, .. } = required("monitor", monitor)?;
        require_room("events", events, room)?;
        let all = session.events();
        *event_texts = all.iter().take(room).map(|event| EventTexts::of(event, session.monitor.model())).collect();
        for (index, texts) in event_texts.iter().enumerate() {
            unsafe { events.add(index).write(ForeshockEvent::new(&all[index], texts)) };
        }
        Ok(all.len())
    });
    count.unwrap_or(0)
}

/// Writes the `origin` of the event that `foreshock_monitor_events` last wrote at `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_event_origin(
    monitor: Option<&ForeshockMonitor>,
    index: usize,
    origin: *mut ForeshockEventOrigin,
) -> bool {
    succeeds(|| {
        require_room("origin", origin, 1)?;
        let Some(texts) = required("monitor", monitor)?.event_texts.get(index) else {
            return Err(format!("`foreshock_monitor_events` has written no event {index}; call it first").into());
        };
        let own = ForeshockEventOrigin {
            stream: texts.stream.as_ptr(),
            start_time: texts.start_time.as_ptr(),
            end_time: texts.end_time.as_ptr(),
        };
        unsafe { origin.write(own) };
        Ok(())
    })
}
