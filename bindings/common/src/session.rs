//! A monitor for callers who ask afterwards what their rows led to.

use std::collections::HashMap;

use foreshock::table::{Batch, Time};
use foreshock::{Error, Event, Monitor, Result, Table, Verdict};

/// A monitor, with the events that its last call closed and the notes that came up in that call.
pub struct Session {
    /// The monitor itself. Rows go through the session's own calls.
    pub monitor: Monitor,
    /// Each with the number of its stream.
    closed_events: Vec<(usize, Event)>,
    notes: Vec<String>,
    /// By the numbers of their streams.
    last_pushed: HashMap<usize, Verdict>,
}

/// An event with the stream that it belongs to.
pub struct StreamEvent<'a> {
    /// The event.
    pub event: &'a Event,
    /// The stream's number.
    pub stream: usize,
    /// The stream's name.
    pub stream_name: &'a str,
    /// Whether the event still stands.
    pub open: bool,
}

/// The answer to one row of a live feed.
pub struct Pushed<'a> {
    /// The stream's latest verdict.
    pub verdict: &'a Verdict,
    /// Whether that is an earlier call's, because the row was dropped or waits for the rest of its readings.
    pub is_held: bool,
}

impl Pushed<'_> {
    /// The verdict's status, or `held`.
    pub fn status(&self) -> &'static std::ffi::CStr {
        if self.is_held { c"held" } else { self.verdict.status.c_name() }
    }
}

impl From<Monitor> for Session {
    fn from(mut monitor: Monitor) -> Self {
        let notes = monitor.take_notes();
        Self { monitor, closed_events: Vec::new(), notes, last_pushed: HashMap::new() }
    }
}

impl Session {
    /// Judges rows without times, each for the stream with its number in `streams`.
    pub fn tick(&mut self, streams: &[usize], readings: &[f64]) -> Result<Vec<Verdict>> {
        let verdicts = self.monitor.tick(streams, readings)?;
        self.record(&verdicts);
        self.last_pushed.clear();
        Ok(verdicts)
    }

    /// Judges a table as `foreshock detect` does, and gives a verdict for each of its rows.
    pub fn score_table(&mut self, table: &Table) -> Result<Vec<Verdict>> {
        let verdicts = self.monitor.score_table(table)?;
        self.record(&verdicts);
        self.last_pushed.clear();
        Ok(verdicts)
    }

    /// Takes a stream's next row as `foreshock watch` takes a line.
    pub fn push(&mut self, stream_name: &str, time: Option<Time>, readings: &[f64]) -> Result<Pushed<'_>> {
        let model = self.monitor.model();
        let sensors = model.sensors().len();
        if readings.len() != sensors {
            let given = readings.len();
            return Err(Error::Data(format!("the row has {given} readings, and the model has {sensors} sensors")));
        }
        let needs_timeline = time.is_some() || model.recipe().decimate.is_some();
        let stream = self.monitor.stream(stream_name)?;
        let mut verdicts = if needs_timeline {
            let mut batch = Batch::new(sensors);
            batch.push_row(stream_name, time, readings)?;
            self.judge(&batch)?
        } else {
            let verdicts = self.monitor.tick(&[stream], readings)?;
            self.record(&verdicts);
            verdicts
        };
        let latest = self.last_pushed.entry(stream).or_default();
        let is_held = verdicts.is_empty();
        if let Some(verdict) = verdicts.pop() {
            *latest = verdict;
        }
        Ok(Pushed { verdict: latest, is_held })
    }

    fn judge(&mut self, batch: &Batch) -> Result<Vec<Verdict>> {
        let judged = self.monitor.judge(batch)?;
        self.record(&judged.verdicts);
        self.notes.extend_from_slice(judged.rows.notes());
        judged.stopped.map_or(Ok(judged.verdicts), Err)
    }

    /// Keeps the events that `verdicts` closed and the monitor's new notes, in place of the last call's.
    fn record(&mut self, verdicts: &[Verdict]) {
        self.notes = self.monitor.take_notes();
        self.closed_events.clear();
        for verdict in verdicts {
            self.closed_events.extend(verdict.ended_events().map(|event| (verdict.stream, event.clone())));
        }
    }

    /// What the last call dropped or assumed, in sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The events that the last call closed, and then all that are open.
    pub fn events(&self) -> Vec<StreamEvent<'_>> {
        let names: Vec<&str> = self.monitor.stream_names().collect();
        let mut events = Vec::new();
        for (stream, event) in &self.closed_events {
            events.push(StreamEvent { event, stream: *stream, stream_name: names[*stream], open: false });
        }
        for (stream, stream_name) in self.monitor.streams() {
            for event in self.monitor.open_events(stream) {
                events.push(StreamEvent { event, stream, stream_name, open: true });
            }
        }
        events
    }
}
