//! Saving the state of streams, and going on from it. A checkpoint holds their recent rows, and no device buffer.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::container::{Container, Contents};
use super::version_1;
use crate::Result;
use crate::arrays::{Array, Arrays};
use crate::gpu::Gpu;
use crate::monitor::model::Model;
use crate::monitor::scoring::carry::Succession;
use crate::monitor::scoring::health::Health;
use crate::monitor::scoring::monitor::Monitor;
use crate::monitor::scoring::stream::Progress;
use crate::monitor::scoring::tick::Tick;
use crate::table::timeline::SavedLane;

pub(crate) const CHECKPOINT: Container = Container("checkpoint");

/// The array of bytes that holds the streams as JSON. A large fleet's would not fit in a header.
const STREAMS: &str = "streams";
/// About the rows, of all streams together, that are scored again at a time when they are rebuilt.
const BATCH: usize = 1 << 16;

#[derive(Serialize, Deserialize)]
struct CheckpointHeader {
    /// The model's fingerprint.
    model: String,
    /// Its sensors' names and its pace, by which the streams go over to another model. Version 1 had neither.
    #[serde(default)]
    sensors: Vec<String>,
    #[serde(default)]
    pace: Option<String>,
    /// The rows of the streams that have been forgotten.
    #[serde(default)]
    forgotten_rows: u64,
    /// Version 1 had them here.
    #[serde(default, skip_serializing)]
    streams: Vec<Saved<'static>>,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    name: Cow<'a, str>,
    progress: Cow<'a, Progress>,
    #[serde(default)]
    health: Cow<'a, Health>,
    /// Its rows in the array `recent`.
    recent: usize,
    /// Where it stands in time, and the readings that wait for the rest of their row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lane: Option<SavedLane>,
    /// The entries that other streams have had since its last.
    #[serde(default)]
    idle: u64,
}

impl Saved<'_> {
    /// Goes over to a new model. Readings that wait for the rest of their row stay only if it `keeps_lane`.
    fn carry_over(&mut self, succession: &Succession, keeps_lane: bool) {
        self.progress = Cow::Owned(std::mem::take(&mut self.progress).into_owned().carried_over(succession));
        self.health.to_mut().carry_over(succession);
        self.lane = self.lane.take().map(|lane| if keeps_lane { lane } else { lane.bare() });
    }
}

impl Monitor {
    /// The state of every stream after the last tick that ended, for any device. A [`CheckpointFile`] keeps it safely.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        let width = self.model().sensors().len() + 1;
        let mut recent = Vec::new();
        let mut streams = Vec::new();
        for (number, name) in self.streams() {
            let stream = &self.host.streams[number];
            recent.extend(&stream.recent);
            streams.push(Saved {
                name: name.into(),
                progress: Cow::Borrowed(&stream.settled),
                health: Cow::Borrowed(&stream.settled_health),
                recent: stream.recent.len() / width,
                lane: self.intake.timeline.save(name),
                idle: self.intake.entries - self.intake.heard[number],
            });
        }
        let json = serde_json::to_vec(&streams).map_err(|cause| CHECKPOINT.damaged(cause))?;
        let mut arrays = Arrays::default();
        arrays.put::<f64>("recent", &[width], recent);
        arrays.bytes.insert(STREAMS.to_owned(), Array { shape: vec![json.len()], values: json });
        let header = CheckpointHeader {
            model: self.model().fingerprint(),
            sensors: self.model().names(),
            pace: self.model().recipe().pace(),
            forgotten_rows: self.forgotten_rows,
            streams: Vec::new(),
        };
        CHECKPOINT.pack(&header, &arrays)
    }

    /// A monitor that goes on where a [`checkpoint`](Self::checkpoint) was taken. Streams keep their names and their
    /// order, but the numbers of forgotten ones are closed up.
    ///
    /// The model may be a new one of the same plant, with most of the same sensors. Streams then keep their rows, their
    /// place in time and their open events, which go on or close as the new model judges, and a
    /// [note](Self::take_notes) says so.
    pub fn resume(gpu: &Gpu, model: &Model, checkpoint: &[u8]) -> Result<Self> {
        let (header, arrays): (CheckpointHeader, _) = read_checkpoint(checkpoint)?;
        let succession =
            (header.model != model.fingerprint()).then(|| Succession::new(&header.sensors, model)).transpose()?;
        let mut streams: Vec<Saved> = match arrays.bytes.get(STREAMS) {
            Some(json) => serde_json::from_slice(&json.values).map_err(|cause| CHECKPOINT.damaged(cause))?,
            None => header.streams,
        };
        let sensors = succession.as_ref().map_or(model.sensors().len(), |succession| succession.old_sensors);
        let mismatch = || CHECKPOINT.damaged("its streams do not match its rows");
        let mut rest = arrays.rows::<f64>("recent", &[sensors + 1])?;
        let mut recent = Vec::new();
        for saved in &streams {
            let rows = rest.split_off(..saved.recent.saturating_mul(sensors + 1));
            let is_sound = saved.progress.events.fits(sensors) && saved.health.fits(sensors);
            recent.push(rows.filter(|_| is_sound).ok_or_else(mismatch)?);
        }
        if let Some(succession) = &succession {
            let keeps_lanes = succession.is_unchanged() && header.pace == model.recipe().pace();
            streams.iter_mut().for_each(|saved| saved.carry_over(succession, keeps_lanes));
        }

        let mut monitor = Self::with_room(gpu, model, streams.len())?;
        monitor.forgotten_rows = header.forgotten_rows;
        monitor.intake.entries = streams.iter().map(|saved| saved.idle).max().unwrap_or(0);
        for (number, saved) in streams.iter().enumerate() {
            if monitor.add_stream(&saved.name)? != number
                || !monitor.intake.timeline.restore(&saved.name, saved.lane.clone())
            {
                return Err(mismatch());
            }
            monitor.intake.heard[number] -= saved.idle;
            monitor.host.inputs[number].health.situation = saved.health.situation.clone();
            monitor.host.take_baseline(number);
        }
        monitor.rebuild(&recent, succession.as_ref())?;
        for ((stream, input), saved) in monitor.host.streams.iter_mut().zip(&mut monitor.host.inputs).zip(streams) {
            stream.current = saved.progress.into_owned();
            let situation = std::mem::take(&mut input.health.situation);
            input.health = saved.health.into_owned();
            input.health.situation = situation;
            stream.settle(&input.health);
        }
        if succession.is_some() {
            let open: usize = (0..recent.len()).map(|stream| monitor.open_events(stream).count()).sum();
            let note = format!("carried {} stream(s) with {open} open event(s) over to the new model", recent.len());
            monitor.host.inspector.add_note(note);
        }
        Ok(monitor)
    }

    /// Scores each stream's `recent` rows again, which fills its rings on the device.
    fn rebuild(&mut self, recent: &[&[f64]], succession: Option<&Succession>) -> Result<()> {
        let sensors = succession.map_or(self.model().sensors().len(), |succession| succession.old_sensors);
        let longest = recent.iter().map(|rows| rows.len() / (sensors + 1)).max().unwrap_or(0);
        let turn = BATCH.div_ceil(recent.len().max(1));
        for first in (0..longest).step_by(turn) {
            let mut streams = Vec::new();
            let mut readings = Vec::new();
            let mut gaps = Vec::new();
            for (stream, rows) in recent.iter().enumerate() {
                for row in rows.chunks(sensors + 1).skip(first).take(turn) {
                    streams.push(stream);
                    match succession {
                        Some(succession) => readings.extend(succession.values(&row[..sensors], f64::NAN)),
                        None => readings.extend_from_slice(&row[..sensors]),
                    }
                    gaps.push(row[sensors] != 0.0);
                }
            }
            self.run(Tick { streams: &streams, readings: &readings, gaps: &gaps, table: None, is_replay: true })?;
        }
        Ok(())
    }
}

/// Reads a checkpoint of any version.
pub(crate) fn read_checkpoint<H: DeserializeOwned>(bytes: &[u8]) -> Result<(H, Arrays)> {
    let Contents { version, mut header, arrays } = CHECKPOINT.unpack(bytes)?;
    if version == 1 {
        version_1::checkpoint(&mut header);
    }
    Ok((CHECKPOINT.parse(header)?, arrays))
}
