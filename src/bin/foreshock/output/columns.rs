//! The columns of verdicts and of events.

use std::io::{self, Write};

use foreshock::monitor::{Judged, LIMIT, Suspect};
use foreshock::{Event, Expected, Model, Monitor, Table, Verdict};

use super::sheet::{Cell, EncodedText, Format, Sheet};
use crate::terminal;

fn cluster_cell(number: Option<usize>) -> Cell<'static> {
    number.map_or(Cell::Empty, |number| Cell::Count(number as u64))
}

/// Writes a table of numbers, after its times if it has them.
pub fn write_table<W: Write>(out: W, format: Format, table: &Table) -> io::Result<W> {
    let columns = table.times().map(|_| "time".to_owned()).into_iter().chain(table.names().iter().cloned());
    let mut sheet = Sheet::new(out, format, columns.collect())?;
    for row in 0..table.rows() {
        let time = table.time_text(row).map(Cell::Text);
        sheet.row(time.into_iter().chain(table.row(row).iter().map(|&value| Cell::Number(value as f32))))?;
    }
    sheet.finish()
}

/// The format of an output, and which of the optional columns it has.
#[derive(Clone)]
pub struct OutputLayout {
    pub format: Format,
    /// The names of the model's sensors.
    pub sensors: Vec<String>,
    pub has_time: bool,
    pub has_streams: bool,
    pub has_shares: bool,
    pub has_expected: bool,
    /// Whether the model has `aff-dad`, which gives clusters and probabilities.
    pub has_clusters: bool,
}

impl OutputLayout {
    /// The optional columns that both verdicts and events have. They differ in the names of their `times`.
    fn optional_columns(&self, times: &[&str]) -> Vec<String> {
        let mut columns = Vec::new();
        if self.has_time {
            columns.extend(times.iter().map(|&name| name.to_owned()));
        }
        if self.has_streams {
            columns.push("stream".to_owned());
        }
        if self.has_shares {
            columns.extend(self.sensors.iter().map(|name| format!("share_{name}")));
        }
        columns
    }

    /// The cells of the [`optional_columns`](Self::optional_columns).
    fn optional_cells<'a>(
        &self,
        times: &[Option<&'a str>],
        stream: &'a str,
        shares: &[f32],
    ) -> impl Iterator<Item = Cell<'a>> {
        let times = times.iter().filter(|_| self.has_time).map(|&time| time.into());
        let stream = self.has_streams.then_some(Cell::Text(stream));
        let shares = shares.iter().filter(|_| self.has_shares).map(|&share| Cell::Number(share));
        times.chain(stream).chain(shares)
    }

    fn encoded_sensors(&self) -> Vec<EncodedText> {
        self.sensors.iter().map(|name| self.format.encode(name)).collect()
    }
}

/// The three cells that name `suspects`, of the sensors with these `names`.
fn suspect_cells<'a>(names: &'a [EncodedText], suspects: &[Suspect]) -> [Cell<'a>; 3] {
    [0, 1, 2].map(|rank| suspects.get(rank).map_or(Cell::Empty, |suspect| Cell::Encoded(&names[suspect.sensor])))
}

/// An expected value and its band, down to the band's fourth digit.
fn expected_cells<'a>(expected: &Expected) -> [Cell<'a>; 2] {
    // A power of ten above 300 would come close to overflowing.
    let decimals = (3.0 - expected.band.log10().floor()).clamp(0.0, 300.0);
    let scale = 10f64.powi(decimals as i32);
    let rounded = |number: f64| if expected.band > 0.0 { (number * scale).round() / scale } else { number };
    [expected.value, expected.band].map(|number| Cell::Reading(rounded(number)))
}

/// Where a row stood in the input.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub row: u64,
    pub time: Option<&'a str>,
    /// Its stream's name.
    pub stream: &'a str,
}

/// Shows the notes of judged rows, and gives each verdict with where its row came from.
pub fn each_verdict(judged: &Judged, mut each: impl FnMut(&Verdict, Origin) -> io::Result<()>) -> io::Result<()> {
    let rows = &*judged.rows;
    terminal::notes(rows.notes());
    for (index, verdict) in judged.verdicts.iter().enumerate() {
        let stream = rows.stream(index).unwrap_or_default();
        each(verdict, Origin { row: rows.row_number(index) as u64, time: rows.time_text(index), stream })?;
    }
    Ok(())
}

/// Writes a line for each row.
pub struct VerdictWriter<W: Write> {
    sheet: Sheet<W>,
    layout: OutputLayout,
    names: Vec<EncodedText>,
}

impl<W: Write> VerdictWriter<W> {
    /// Begins the output.
    pub fn new(out: W, layout: &OutputLayout) -> io::Result<Self> {
        let fixed = ["row", "score", "limit", "alarm", "status", "sensor_1", "sensor_2", "sensor_3", "event"];
        let mut columns = fixed.map(str::to_owned).to_vec();
        if layout.has_clusters {
            columns.extend(["cluster", "probability"].map(str::to_owned));
        }
        columns.extend(layout.optional_columns(&["time"]));
        if layout.has_expected {
            columns.extend(layout.sensors.iter().flat_map(|name| [format!("expected_{name}"), format!("band_{name}")]));
        }
        let sheet = Sheet::new(out, layout.format, columns)?;
        Ok(Self { sheet, layout: layout.clone(), names: layout.encoded_sensors() })
    }

    /// Writes the line of one row.
    pub fn write(&mut self, verdict: &Verdict, origin: Origin) -> io::Result<()> {
        let Self { sheet, layout, names } = self;
        let first = [
            Cell::Count(origin.row),
            Cell::Number(verdict.score as f32),
            Cell::Number(LIMIT as f32),
            Cell::Count(verdict.alarm.into()),
            Cell::Text(verdict.status.name()),
        ];
        let suspects = suspect_cells(names, verdict.suspects());
        let event = verdict.event.map_or(Cell::Empty, Cell::Count);
        let probability = verdict.probability.map_or(Cell::Empty, |share| Cell::Number(share as f32));
        let cluster = [cluster_cell(verdict.cluster), probability].into_iter().filter(|_| layout.has_clusters);
        let times = [origin.time];
        let optional = layout.optional_cells(&times, origin.stream, &verdict.shares);
        let expected = verdict.expected.iter().flat_map(expected_cells);
        sheet.row(first.into_iter().chain(suspects).chain([event]).chain(cluster).chain(optional.chain(expected)))
    }

    /// Hands on the lines so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.sheet.flush()
    }

    /// Ends the output, and gives back where it was written to.
    pub fn finish(self) -> io::Result<W> {
        self.sheet.finish()
    }
}

/// Whether an event is over when it is written.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Open,
    Closed,
}

/// Writes a line for each event.
pub struct EventWriter<W: Write> {
    sheet: Sheet<W>,
    layout: OutputLayout,
    names: Vec<EncodedText>,
    model: Model,
}

impl<W: Write> EventWriter<W> {
    /// Begins the output.
    pub fn new(out: W, layout: &OutputLayout, model: &Model) -> io::Result<Self> {
        let fixed = ["event", "start", "end", "peak", "peak_row", "open", "sensor_1", "sensor_2", "sensor_3"];
        let mut columns = fixed.map(str::to_owned).to_vec();
        if layout.has_clusters {
            columns.push("cluster".to_owned());
        }
        columns.extend(layout.optional_columns(&["start_time", "end_time"]));
        columns.extend(["kind", "summary"].map(str::to_owned));
        let sheet = Sheet::new(out, layout.format, columns)?;
        Ok(Self { sheet, layout: layout.clone(), names: layout.encoded_sensors(), model: model.clone() })
    }

    /// Ends the output, and gives back where it was written to.
    pub fn finish(self) -> io::Result<W> {
        self.sheet.finish()
    }

    /// Writes the events that a row of this `stream` closed.
    pub fn write_ended(&mut self, verdict: &Verdict, stream: &str) -> io::Result<()> {
        verdict.ended_events().try_for_each(|event| self.write(event, Progress::Closed, stream))
    }

    /// Writes those that are still open.
    pub fn write_open(&mut self, monitor: &Monitor) -> io::Result<()> {
        for (number, name) in monitor.streams() {
            monitor.open_events(number).try_for_each(|event| self.write(event, Progress::Open, name))?;
        }
        Ok(())
    }

    fn write(&mut self, event: &Event, progress: Progress, stream: &str) -> io::Result<()> {
        let first = [
            Cell::Count(event.number),
            Cell::Count(event.start_origin.row),
            Cell::Count(event.end_origin.row),
            Cell::Number(event.peak as f32),
            Cell::Count(event.peak_origin.row),
            Cell::Count((progress == Progress::Open).into()),
        ];
        let times = [event.start_origin.time.as_deref(), event.end_origin.time.as_deref()];
        let summary = event.summary(&self.model);
        let suspects = suspect_cells(&self.names, &event.suspects());
        let cluster = self.layout.has_clusters.then(|| cluster_cell(event.cluster));
        let optional = self.layout.optional_cells(&times, stream, &event.shares);
        let last = [Cell::Text(event.kind.name()), Cell::Text(&summary)];
        self.sheet.row(first.into_iter().chain(suspects).chain(cluster).chain(optional).chain(last))
    }
}
