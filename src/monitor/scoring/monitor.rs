//! Scoring streams: a file, a live feed or a fleet.

use std::collections::{BTreeSet, HashMap};

use super::events::Event;
use super::fleet::{Fleet, Footprint};
use super::host::Host;
use super::intake::Intake;
use super::shard::Waiting;
use super::tick::Tick;
use super::verdict::Verdict;
use crate::gpu::{Gpu, GpuError};
use crate::monitor::model::Model;
use crate::monitor::model::expected::Expected;
use crate::monitor::model::suspect::Suspect;
use crate::{Error, Result};

/// The most streams in one monitor.
pub const MAX_STREAMS: usize = 100_000;

/// A [`Model`] on a device, with the state of its streams.
///
/// A row's verdict depends only on its stream's earlier rows: not on later ones, on other streams, or on how rows are
/// grouped into calls. Readings come in the order of [`Model::sensors`], and one that is NaN or infinite is missing.
///
/// After an error of the device, take a [`checkpoint`](Self::checkpoint), which needs no device,
/// [`resume`](Self::resume) from it on a new one, and give the rows of the call that failed again.
pub struct Monitor {
    gpu: Gpu,
    pub(crate) host: Host,
    fleet: Fleet,
    pub(crate) intake: Intake,
    numbers: HashMap<String, usize>,
    /// The numbers of the streams that have been forgotten, and the rows that those had.
    vacant: BTreeSet<usize>,
    pub(crate) forgotten_rows: u64,
    submitted: Submitted,
    has_noted_first_stretch: bool,
    failed: bool,
}

/// A copy of the rows that [`Monitor::submit`] was given.
#[derive(Default)]
struct Submitted {
    streams: Vec<usize>,
    readings: Vec<f64>,
}

impl Monitor {
    /// A monitor for one stream. It makes room for more if they come.
    pub fn new(gpu: &Gpu, model: &Model) -> Result<Self> {
        Self::fleet(gpu, model, 1)
    }

    /// A monitor with room for this many streams, which then share as few dispatches as they can.
    ///
    /// # Errors
    /// There are more than [`MAX_STREAMS`], or they would not fit in the memory that is free.
    pub fn fleet(gpu: &Gpu, model: &Model, streams: usize) -> Result<Self> {
        if streams > MAX_STREAMS { Err(too_many_streams()) } else { Self::with_room(gpu, model, streams) }
    }

    /// As [`fleet`](Self::fleet), but past the limit too, since a checkpoint opens whatever it holds.
    pub(crate) fn with_room(gpu: &Gpu, model: &Model, streams: usize) -> Result<Self> {
        let fleet = Fleet::new(gpu, model, streams)?;
        Ok(Self {
            gpu: gpu.clone(),
            host: Host::new(gpu, model, fleet.scorer())?,
            fleet,
            intake: Intake::new(model)?,
            numbers: HashMap::new(),
            vacant: BTreeSet::new(),
            forgotten_rows: 0,
            submitted: Default::default(),
            has_noted_first_stretch: false,
            failed: false,
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.host.model
    }

    /// Whether verdicts hold every sensor's share of the blame, besides the top three.
    pub fn keep_shares(&mut self, keep: bool) {
        self.host.requested.shares = keep;
    }

    /// Whether verdicts hold every sensor's [`Expected`](crate::monitor::Expected) value. It is not worked out otherwise.
    pub fn keep_expected(&mut self, keep: bool) {
        self.host.requested.expected = keep;
    }

    /// Judges the next row of the stream called `""`. On the `cpu` adapter, a quiet row allocates no memory.
    pub fn push(&mut self, readings: &[f64]) -> Result<Verdict> {
        let stream = self.stream("")?;
        self.run_to_end(Tick::plain(&[stream], readings))?;
        Ok(self.host.verdicts.remove(0))
    }

    /// Judges the next rows of the stream called `""`, given one after another.
    pub fn score(&mut self, readings: &[f64]) -> Result<Vec<Verdict>> {
        let stream = self.stream("")?;
        self.tick(&vec![stream; readings.len().div_ceil(self.model().sensors().len())], readings)
    }

    /// As [`tick`](Self::tick), for rows in a buffer on the monitor's device, from `offset` bytes on.
    ///
    /// The rows are `f32` with each sensor's [`mean`](crate::monitor::Sensor::mean) already taken off, which keeps the digits
    /// that matter. The buffer needs `COPY_SRC`: the rows pass through the host, which fills in missing values and
    /// keeps them for checkpoints. Work that was submitted to the queue before this call is waited for.
    pub fn tick_buffer(&mut self, streams: &[usize], buffer: &wgpu::Buffer, offset: u64) -> Result<Vec<Verdict>> {
        let sensors = self.model().sensors();
        let centred = self.gpu.read_foreign(buffer, offset, streams.len() * sensors.len())?;
        let readings =
            centred.iter().zip(sensors.iter().cycle()).map(|(&value, sensor)| sensor.mean + f64::from(value));
        self.tick(streams, &readings.collect::<Vec<_>>())
    }

    /// Forgets all that a stream has seen, as if it were new.
    pub fn restart(&mut self, stream: usize) -> Result<()> {
        self.check_idle(&[stream])?;
        self.fleet.restart(stream).inspect_err(|_| self.failed = true)?;
        self.intake.timeline.restore(&self.host.streams[stream].name, None);
        self.host.restart(stream);
        Ok(())
    }

    /// Drops a stream with all that it has seen, and makes room for another, which may get its number.
    pub fn forget(&mut self, stream: usize) -> Result<()> {
        let rows = self.host.streams.get(stream).map_or(0, |stream| stream.settled.rows);
        self.restart(stream)?;
        self.numbers.remove(&std::mem::take(&mut self.host.streams[stream].name));
        self.vacant.insert(stream);
        self.forgotten_rows += rows;
        Ok(())
    }

    /// The number of the stream called `name`, which is added if it is new. Numbers count from 0.
    ///
    /// # Errors
    /// It is new, and there are [`MAX_STREAMS`] already. The monitor goes on with those.
    pub fn stream(&mut self, name: &str) -> Result<usize> {
        match self.numbers.get(name) {
            Some(&number) => Ok(number),
            None if self.has_room_for(name) => self.add_stream(name).inspect(|&number| self.note_first_stretch(number)),
            None => Err(too_many_streams()),
        }
    }

    /// Tells the user, once, that a new stream is not judged yet.
    fn note_first_stretch(&mut self, stream: usize) {
        let lacks_baseline = self.host.inputs[stream].health.situation.lacks_baseline(self.model().plant());
        if lacks_baseline && !std::mem::replace(&mut self.has_noted_first_stretch, true) {
            let name = &self.host.streams[stream].name;
            let asset = if name.is_empty() { "rows that name no asset".to_owned() } else { format!("{name:?}") };
            self.host.inspector.add_note(format!(
                "the model has no baseline for {asset}; like any new asset's, it is learnt from the first stretch, \
                 which is taken as normal and is `warming`"
            ));
        }
    }

    /// As [`Model::expected`], in the level and the scale of a stream's asset.
    pub fn expected(&self, stream: usize, readings: &[f64], suspects: &[Suspect]) -> Result<Vec<Expected>> {
        let input = self.host.inputs.get(stream).ok_or_else(|| Error::Data(format!("there is no stream {stream}")))?;
        self.model().expected_in(input.health.situation.frame(self.model().plant()), readings, suspects)
    }

    pub(crate) fn has_room_for(&self, name: &str) -> bool {
        self.numbers.len() < MAX_STREAMS || self.numbers.contains_key(name)
    }

    pub(crate) fn add_stream(&mut self, name: &str) -> Result<usize> {
        if self.vacant.is_empty() {
            let number = self.host.streams.len();
            if number == self.fleet.capacity() {
                // Few shards make a fast tick, and little room to spare makes a small fleet.
                let more = (3 * number).clamp(15, 256).max(number / 4);
                self.fleet.make_room(&self.host.model, number + more)?;
            }
            self.host.add_stream();
            self.intake.heard.push(0);
        }
        let number = self.vacant.pop_first().unwrap_or(self.host.streams.len() - 1);
        name.clone_into(&mut self.host.streams[number].name);
        self.host.take_baseline(number);
        self.intake.heard[number] = self.intake.entries;
        Ok(*self.numbers.entry(name.to_owned()).or_insert(number))
    }

    /// The number and the name of each stream.
    pub fn streams(&self) -> impl Iterator<Item = (usize, &str)> {
        self.stream_names().enumerate().filter(|(number, _)| !self.vacant.contains(number))
    }

    /// The streams' names, by their numbers. That of a forgotten one is empty.
    pub fn stream_names(&self) -> impl Iterator<Item = &str> {
        self.host.streams.iter().map(|stream| stream.name.as_str())
    }

    /// The rows that all streams together have had.
    pub fn rows(&self) -> u64 {
        self.forgotten_rows + self.host.streams.iter().map(|stream| stream.settled.rows).sum::<u64>()
    }

    /// About the most memory that one stream comes to take, on the device and on the host together.
    pub fn bytes_per_stream(&self) -> usize {
        let Footprint { on_host, on_device } = Footprint::of(self.model(), self.fleet.scorer().rings());
        on_host + on_device
    }

    /// A bound on the earlier rows that a score depends on.
    pub(crate) fn reach(&self) -> usize {
        self.fleet.scorer().reach()
    }

    /// The events that are still open in a stream: those of the process, oldest first, and then those of its
    /// limits and its sensors.
    pub fn open_events(&self, stream: usize) -> impl Iterator<Item = &Event> {
        self.host.streams.get(stream).into_iter().flat_map(|stream| stream.settled.events.open())
    }

    /// Sentences for the user that have come up since the last call, such as that a sensor has lost its decimals.
    /// The calls that judge tables and batches put them among their rows' notes instead.
    pub fn take_notes(&mut self) -> Vec<String> {
        self.host.inspector.take_notes()
    }

    /// The open event of a stream that its last [`Verdict::event`] names.
    pub fn open_event(&self, stream: usize) -> Option<&Event> {
        self.host.streams.get(stream)?.settled.events.foremost()
    }

    /// Judges a row for each entry of `streams`, in batched dispatches. A stream may come any number of times.
    pub fn tick(&mut self, streams: &[usize], readings: &[f64]) -> Result<Vec<Verdict>> {
        self.run(Tick::plain(streams, readings))
    }

    pub(crate) fn run(&mut self, tick: Tick) -> Result<Vec<Verdict>> {
        self.run_to_end(tick)?;
        Ok(std::mem::take(&mut self.host.verdicts))
    }

    /// Leaves the verdicts with the host.
    fn run_to_end(&mut self, tick: Tick) -> Result<()> {
        self.enqueue(tick)?;
        while !self.advance(tick, Waiting::Block)? {}
        Ok(())
    }

    /// Starts a [`tick`](Self::tick) without waiting for the device. [`poll`](Self::poll) ends it.
    pub fn submit(&mut self, streams: &[usize], readings: &[f64]) -> Result<()> {
        self.enqueue(Tick::plain(streams, readings))?;
        streams.clone_into(&mut self.submitted.streams);
        readings.clone_into(&mut self.submitted.readings);
        self.poll().map(drop)
    }

    /// The verdicts of the submitted rows, or `None` while the device is still at work.
    pub fn poll(&mut self) -> Result<Option<Vec<Verdict>>> {
        let submitted = std::mem::take(&mut self.submitted);
        let has_ended = self.advance(Tick::plain(&submitted.streams, &submitted.readings), Waiting::Poll);
        self.submitted = submitted;
        Ok(has_ended?.then(|| std::mem::take(&mut self.host.verdicts)))
    }

    fn enqueue(&mut self, Tick { streams, readings, .. }: Tick) -> Result<()> {
        self.check_idle(streams)?;
        let sensors = self.model().sensors().len();
        let rows = streams.len();
        let values = readings.len();
        if values != rows * sensors {
            return Err(Error::Data(format!(
                "{values} values do not make {rows} row(s) of the model's {sensors} sensors"
            )));
        }
        self.fleet.begin_tick(&mut self.host, streams);
        Ok(())
    }

    fn check_idle(&self, streams: &[usize]) -> Result<()> {
        self.check_sound()?;
        if !self.host.verdicts.is_empty() {
            return Err(Error::Data("the submitted rows' verdicts have not been taken; poll for them".to_owned()));
        }
        let unknown =
            streams.iter().find(|&&stream| stream >= self.host.streams.len() || self.vacant.contains(&stream));
        unknown.map_or(Ok(()), |stream| Err(Error::Data(format!("there is no stream {stream}"))))
    }

    fn check_sound(&self) -> Result<()> {
        if self.failed { Err(GpuError::Lost("an earlier tick failed".to_owned()).into()) } else { Ok(()) }
    }

    /// Moves the tick on, and says whether it has ended.
    fn advance(&mut self, tick: Tick, waiting: Waiting) -> Result<bool> {
        self.check_sound()?;
        if self.host.verdicts.is_empty() {
            return Ok(true);
        }
        self.fleet.advance(&mut self.host, tick, waiting).inspect_err(|_| self.failed = true)
    }
}

fn too_many_streams() -> Error {
    Error::Data(format!(
        "a monitor takes at most {MAX_STREAMS} streams; forget idle ones, or share them among monitors"
    ))
}
