//! Writing verdicts and events as CSV or JSON Lines.

use std::borrow::Cow;
use std::io::{self, Write};

use clap::ValueEnum;
use foreshock::monitor::{LIMIT, Suspect};
use foreshock::{Event, Table, Verdict};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Csv,
    /// JSON Lines: an object for each row
    Jsonl,
}

enum Cell<'a> {
    Count(u64),
    Number(f32),
    Text(&'a str),
    Empty,
}

impl<'a> From<Option<&'a str>> for Cell<'a> {
    fn from(text: Option<&'a str>) -> Self {
        text.map_or(Self::Empty, Self::Text)
    }
}

fn cluster(number: Option<usize>) -> Cell<'static> {
    number.map_or(Cell::Empty, |number| Cell::Count(number as u64))
}

/// Rows of cells under named columns.
struct Sheet<W: Write> {
    format: Format,
    columns: Vec<String>,
    out: W,
    quoting: csv_core::Writer,
}

impl<W: Write> Sheet<W> {
    fn new(out: W, format: Format, columns: Vec<String>) -> io::Result<Self> {
        let mut sheet = Self { format, columns: columns.clone(), out, quoting: csv_core::Writer::new() };
        if format == Format::Csv {
            sheet.row(columns.iter().map(|name| Cell::Text(name)))?;
        }
        Ok(sheet)
    }

    fn row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> io::Result<()> {
        let (out, json) = (&mut self.out, self.format == Format::Jsonl);
        for (index, (cell, column)) in cells.zip(&self.columns).enumerate() {
            out.write_all(if index > 0 { b"," } else { &b"{"[..usize::from(json)] })?;
            if json {
                serde_json::to_writer(&mut *out, column)?;
                out.write_all(b":")?;
            }
            match cell {
                Cell::Count(count) => serde_json::to_writer(&mut *out, &count)?,
                Cell::Number(number) if number.is_nan() && !json => {}
                Cell::Number(number) => serde_json::to_writer(&mut *out, &number)?,
                Cell::Text(text) if json => serde_json::to_writer(&mut *out, text)?,
                Cell::Text(text) => match inert(text) {
                    text if self.quoting.should_quote(text.as_bytes()) => {
                        write!(out, "\"{}\"", text.replace('"', "\"\""))?
                    }
                    text => out.write_all(text.as_bytes())?,
                },
                Cell::Empty => out.write_all(if json { b"null" } else { b"" })?,
            }
        }
        out.write_all(if json { b"}\n" } else { b"\n" })
    }
}

/// Text that a spreadsheet would run as a formula gets an apostrophe before it.
fn inert(text: &str) -> Cow<'_, str> {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    if formula { format!("'{text}").into() } else { text.into() }
}

/// Writes a table of numbers, after its times if it has them.
pub fn write_table(out: impl Write, format: Format, table: &Table) -> io::Result<()> {
    let columns = table.times().map(|_| "time".to_owned()).into_iter().chain(table.names().iter().cloned());
    let mut sheet = Sheet::new(out, format, columns.collect())?;
    for row in 0..table.rows() {
        let time = table.times().map(|times| Cell::Text(&times[row]));
        sheet.row(time.into_iter().chain(table.row(row).iter().map(|&value| Cell::Number(value as f32))))?;
    }
    sheet.out.flush()
}

/// The columns that an input has besides its sensors, or that were asked for.
#[derive(Clone)]
pub struct Shape {
    pub format: Format,
    pub sensors: Vec<String>,
    pub time: bool,
    pub stream: bool,
    pub shares: bool,
    /// Whether the model has `aff-dad`, which gives clusters and probabilities.
    pub anomalies: bool,
}

impl Shape {
    /// `own` columns, with the `times` among them, then those that verdicts and events share.
    fn columns(&self, own: &[&str], times: &[&str]) -> Vec<String> {
        let optional = times.iter().filter(|_| self.time).chain(self.stream.then_some(&"stream"));
        let shares = self.sensors.iter().filter(|_| self.shares).map(|name| format!("share_{name}"));
        own.iter().chain(optional).map(|&name| name.to_owned()).chain(shares).collect()
    }

    fn suspects(&self, suspects: &[Suspect]) -> [Cell<'_>; 3] {
        [0, 1, 2].map(|rank| suspects.get(rank).map(|suspect| self.sensors[suspect.sensor].as_str()).into())
    }

    fn rest<'a>(&self, times: &[Option<&'a str>], stream: &'a str, shares: &[f32]) -> impl Iterator<Item = Cell<'a>> {
        let times = times.iter().filter(|_| self.time).map(|&time| time.into());
        let shares = shares.iter().filter(|_| self.shares).map(|&share| Cell::Number(share));
        times.chain(self.stream.then_some(Cell::Text(stream))).chain(shares)
    }
}

/// Where a row stood in the input.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub row: u64,
    pub time: Option<&'a str>,
    /// Its stream's number and name.
    pub stream: (usize, &'a str),
}

/// A line for each row.
pub struct Verdicts<W: Write>(Sheet<W>, Shape);

impl<W: Write> Verdicts<W> {
    pub fn new(out: W, shape: &Shape) -> io::Result<Self> {
        let own = ["row", "score", "limit", "alarm", "status", "sensor_1", "sensor_2", "sensor_3", "event"];
        let own = [&own[..], if shape.anomalies { &["cluster", "probability"] } else { &[] }].concat();
        Ok(Self(Sheet::new(out, shape.format, shape.columns(&own, &["time"]))?, shape.clone()))
    }

    pub fn write(&mut self, verdict: &Verdict, Origin { row, time, stream }: Origin) -> io::Result<()> {
        let Self(sheet, shape) = self;
        let own = [
            Cell::Count(row),
            Cell::Number(verdict.score as f32),
            Cell::Number(LIMIT as f32),
            Cell::Count(verdict.alarm.into()),
            Cell::Text(verdict.status.name()),
        ];
        let own = own.into_iter().chain(shape.suspects(verdict.suspects()));
        let event = verdict.event.map_or(Cell::Empty, Cell::Count);
        let probability = verdict.probability.map_or(Cell::Empty, |share| Cell::Number(share as f32));
        let anomaly = [cluster(verdict.cluster), probability].into_iter().filter(|_| shape.anomalies);
        sheet.row(own.chain([event]).chain(anomaly).chain(shape.rest(&[time], stream.1, &verdict.shares)))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.out.flush()
    }
}

/// A line for each event.
pub struct Events<W: Write> {
    sheet: Sheet<W>,
    shape: Shape,
    /// For each stream, the input's row and time of the first, the highest and the last alarm since it was last quiet.
    landmarks: Vec<Option<[Landmark; 3]>>,
}

#[derive(Clone)]
struct Landmark {
    row: u64,
    time: Option<String>,
    score: f64,
}

impl<W: Write> Events<W> {
    pub fn new(out: W, shape: &Shape) -> io::Result<Self> {
        let own = ["event", "start", "end", "peak", "peak_row", "open", "sensor_1", "sensor_2", "sensor_3"];
        let own = [&own[..], if shape.anomalies { &["cluster"] } else { &[] }].concat();
        let sheet = Sheet::new(out, shape.format, shape.columns(&own, &["start_time", "end_time"]))?;
        Ok(Self { sheet, shape: shape.clone(), landmarks: Vec::new() })
    }

    /// Takes in a row, and writes the event that it closed.
    pub fn follow(&mut self, verdict: &Verdict, Origin { row, time, stream }: Origin) -> io::Result<()> {
        self.landmarks.resize(self.landmarks.len().max(stream.0 + 1), None);
        if verdict.alarm {
            let now = Landmark { row, time: time.map(str::to_owned), score: verdict.score };
            let [_, peak, last] = self.landmarks[stream.0].get_or_insert_with(|| [(); 3].map(|()| now.clone()));
            if now.score > peak.score {
                peak.clone_from(&now);
            }
            *last = now;
        }
        verdict.ended.as_deref().map_or(Ok(()), |event| self.write(event, false, stream))?;
        if !verdict.alarm && verdict.event.is_none() && verdict.status != foreshock::Status::NoData {
            self.landmarks[stream.0] = None;
        }
        Ok(())
    }

    pub fn write(&mut self, event: &Event, open: bool, (number, name): (usize, &str)) -> io::Result<()> {
        let Some([start, peak, end]) = &self.landmarks[number] else { return Ok(()) };
        let own = [
            Cell::Count(event.number),
            Cell::Count(start.row),
            Cell::Count(end.row),
            Cell::Number(event.peak as f32),
            Cell::Count(peak.row),
            Cell::Count(open.into()),
        ];
        let times = [start.time.as_deref(), end.time.as_deref()];
        let own = own.into_iter().chain(self.shape.suspects(&event.suspects()));
        let own = own.chain(self.shape.anomalies.then(|| cluster(event.cluster)));
        self.sheet.row(own.chain(self.shape.rest(&times, name, &event.shares)))
    }
}
