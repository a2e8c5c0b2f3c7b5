//! A method from end to end: its fit, one sample, a fleet's tick and a batch.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::measure::{ADVICE, median, timings};
use crate::detectors::LimitRule;
use crate::nn::STEPS_BETWEEN_WAITS;
use crate::stats::moments::quantile;
use crate::stats::random::normal;
use crate::{Config, Error, Fit, Gpu, Method, Monitor, Result, Table, Transfer, Verdict};

/// Before so many ticks, a detector that starts cold has less than its windows to look at.
const WARMING_TICKS: usize = 8;

/// How much a method is given.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sizes {
    /// The sensors.
    pub sensors: usize,
    /// The rows of the fit.
    pub training_rows: usize,
    /// The rows of a batch.
    pub batch_rows: usize,
    /// The streams of a fleet.
    pub streams: usize,
}

impl Default for Sizes {
    /// Those of Tennessee Eastman, where it has them.
    fn default() -> Self {
        Self { sensors: 33, training_rows: 960, batch_rows: 16_384, streams: 1000 }
    }
}

/// Simulated normal rows of unit variance. A sensor has a correlation of 0.5 with its last value and 0.36 with the others.
pub fn readings(seed: u64, rows: usize, sensors: usize) -> Result<Table> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut deviations = vec![0.0; sensors];
    let mut values = Vec::new();
    for _ in 0..rows {
        let common = normal(&mut rng);
        for deviation in &mut deviations {
            // The squares of each pair of weights add up to 1, which keeps the variance.
            let shock = 0.6 * common + 0.8 * normal(&mut rng);
            *deviation = 0.5 * *deviation + 0.75f64.sqrt() * shock;
        }
        values.extend(deviations.iter().map(|deviation| 100.0 + deviation));
    }
    Ok(Table::new((0..sensors).map(|sensor| format!("s{sensor}")).collect(), values)?)
}

/// What `faenet` learns from: a source condition whose fault is an offset in every other value.
pub(super) fn transfer(history: &Table) -> Result<Transfer> {
    let normal = readings(4, 400, history.names().len())?;
    let faulty = normal.values().iter().enumerate().map(|(index, value)| value + 2.0 * (index % 2) as f64).collect();
    let faulty = vec![Table::new(history.names().to_vec(), faulty)?];
    Ok(Transfer { normal: vec![normal], faulty, target: vec![history.clone()] })
}

/// The seconds of each of `steps` training steps of a network on `history`. The host waits only for every sixteenth,
/// so each figure is the mean of such a group.
pub fn training_steps(gpu: &Gpu, config: &Config, history: &Table, steps: usize) -> Result<Vec<f64>> {
    let mut config = config.clone();
    config.limit = LimitRule::Training;
    // The first group has no wait before it, so it is not timed.
    config.epochs = Some(steps.next_multiple_of(STEPS_BETWEEN_WAITS) + STEPS_BETWEEN_WAITS);
    let mut instants = Vec::new();
    // A network reports its progress after each step, and nothing else reports as often.
    let note = |_: &str, done: f64| instants.extend((done > 0.0).then(Instant::now));
    Fit::new(gpu, &config).transfer(&transfer(history)?).progress(note).run(std::slice::from_ref(history))?;
    let waits: Vec<_> =
        instants.chunks_exact(STEPS_BETWEEN_WAITS).map(|group| group[STEPS_BETWEEN_WAITS - 1]).collect();
    let means = waits.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() / STEPS_BETWEEN_WAITS as f64);
    let seconds: Vec<f64> = means.flat_map(|mean| [mean; STEPS_BETWEEN_WAITS]).take(steps).collect();
    Ok(if seconds.len() == steps { seconds } else { Vec::new() })
}

/// The seconds that one sample takes. In JSON it is a list of the three.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(into = "[f64; 3]")]
pub struct Latency {
    /// Half of the samples take longer.
    pub median: f64,
    /// One in a hundred does.
    pub percentile_99: f64,
    /// The slowest.
    pub worst: f64,
}

impl From<Latency> for [f64; 3] {
    fn from(latency: Latency) -> Self {
        [latency.median, latency.percentile_99, latency.worst]
    }
}

/// The most bytes of device memory that were seen in use. Metal does not tell. In JSON it is a list of the three.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(into = "[Option<u64>; 3]")]
pub struct MemoryUse {
    /// During the fit.
    pub fit: Option<u64>,
    /// While one stream was scored.
    pub one_stream: Option<u64>,
    /// While the fleet was.
    pub fleet: Option<u64>,
}

impl From<MemoryUse> for [Option<u64>; 3] {
    fn from(memory: MemoryUse) -> Self {
        [memory.fit, memory.one_stream, memory.fleet]
    }
}

/// A method's speed. Every time is from the host's readings to its verdicts, and a median unless it says otherwise.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MethodTiming {
    /// The methods that ran together.
    pub method: String,
    /// One sample.
    pub sample_seconds: Latency,
    /// The dispatches for it.
    pub sample_dispatches: u64,
    /// One row of every stream.
    pub tick_seconds: f64,
    /// The dispatches for that.
    pub tick_dispatches: u64,
    /// The rows scored in a second, in batches.
    pub rows_per_second: f64,
    /// One training step, if it has a network.
    pub step_seconds: Option<f64>,
    /// One whole fit, with the refits that set the limit and any compiling of kernels.
    pub fit_seconds: f64,
    /// The device memory that it needs.
    pub memory_bytes: MemoryUse,
}

impl MethodTiming {
    /// Fits `config` on simulated rows, checks the model, and times each kind of work for about `budget`.
    pub fn measure(gpu: &Gpu, config: &Config, sizes: Sizes, budget: Duration) -> Result<Self> {
        let Sizes { sensors, training_rows, batch_rows, streams } = sizes;
        let method = config.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(",");
        let history = readings(1, training_rows, sensors)?;
        let batch = readings(2, batch_rows.max(streams), sensors)?;
        let transfer = transfer(&history)?;

        let mut fit_memory = None;
        let started = Instant::now();
        let fit = Fit::new(gpu, config).transfer(&transfer).progress(|_, _| fit_memory = fit_memory.max(gpu.memory()));
        let model = fit.run(std::slice::from_ref(&history))?;
        let fit_seconds = started.elapsed().as_secs_f64();

        let mut monitor = Monitor::new(gpu, &model)?;
        check(&mut monitor, &method, sensors)?;
        let mut rows = batch.values().chunks(sensors).cycle();
        let mut push = || monitor.push(rows.next().unwrap_or_default()).map(drop);
        let sample_dispatches = dispatches(gpu, &mut push)?;
        let mut samples = timings(100, budget, push)?;
        let batches = timings(1, budget, || monitor.score(&batch.values()[..batch_rows * sensors]).map(drop))?;
        let stream_memory = gpu.memory();

        monitor = Monitor::fleet(gpu, &model, streams)?;
        let numbers = (0..streams).map(|stream| monitor.stream(&stream.to_string())).collect::<Result<Vec<_>>>()?;
        let mut tick = || monitor.tick(&numbers, &batch.values()[..streams * sensors]).map(drop);
        (0..WARMING_TICKS).try_for_each(|_| tick())?;
        let tick_dispatches = dispatches(gpu, &mut tick)?;
        let ticks = timings(3, budget, tick)?;
        let memory_bytes = MemoryUse { fit: fit_memory, one_stream: stream_memory, fleet: gpu.memory() };
        drop(monitor);

        let trains =
            config.methods.iter().any(|method| [Method::SmkDca, Method::Faenet, Method::AffDad].contains(method));
        let steps = if trains { training_steps(gpu, config, &history, 5 * STEPS_BETWEEN_WAITS)? } else { Vec::new() };
        Ok(Self {
            method,
            sample_seconds: Latency {
                median: quantile(&mut samples, 0.5),
                percentile_99: quantile(&mut samples, 0.99),
                worst: quantile(&mut samples, 1.0),
            },
            sample_dispatches,
            tick_seconds: median(ticks),
            tick_dispatches,
            rows_per_second: batch_rows as f64 / median(batches),
            step_seconds: (!steps.is_empty()).then(|| median(steps)),
            fit_seconds,
            memory_bytes,
        })
    }
}

/// The dispatches of one call of `work`, after another that sets it up.
fn dispatches(gpu: &Gpu, work: &mut impl FnMut() -> Result<()>) -> Result<u64> {
    work()?;
    let before = gpu.dispatches();
    work().map(|()| gpu.dispatches() - before)
}

/// A large fault must alarm, most normal rows must not, and rows must score one by one as they do in a batch.
fn check(monitor: &mut Monitor, method: &str, sensors: usize) -> Result<()> {
    const NORMAL_ROWS: usize = 300;
    const FAULTY_ROWS: usize = 100;
    let mut rows = readings(3, NORMAL_ROWS + FAULTY_ROWS, sensors)?.values().to_vec();
    rows[NORMAL_ROWS * sensors..].iter_mut().step_by(2).for_each(|reading| *reading += 20.0);
    let together = monitor.score(&rows)?;
    monitor.restart(0)?;
    let alone = rows.chunks(sensors).map(|row| monitor.push(row)).collect::<Result<Vec<_>>>()?;
    let agree = alone.iter().zip(&together).all(|(a, b)| (a.score - b.score).abs() <= 1e-4 * b.score.max(1.0));
    let alarms = |verdicts: &[Verdict]| verdicts.iter().filter(|verdict| verdict.alarm).count();
    let (normal, faulty) = together.split_at(NORMAL_ROWS);
    let sound = agree && alarms(normal) < NORMAL_ROWS / 2 && alarms(faulty) > FAULTY_ROWS / 2;
    sound
        .then_some(())
        .ok_or_else(|| Error::Numerical(format!("{method} gives wrong scores on this adapter; {ADVICE}")))
}
