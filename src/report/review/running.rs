//! Looking for a plain run condition: a sensor that reads next to nothing whenever the whole plant rests.
//!
//! A wrong one would blind the monitor for all the time that it calls off. So a flag between two grades, a standby pump
//! and one of two pumps that take turns must not pass.

use crate::plant::{Length, Running};
use crate::stats::moments::quantile;
use crate::{Result, Table};

/// The rows that are looked at to compare sensors.
const SAMPLE: usize = 4096;
/// A reading within this share of a sensor's high level is next to nothing.
const NOTHING: f64 = 0.05;
/// A sensor is clear if its running level, in all but a tenth of its other rows, is over this share of its high level.
const RUNNING: f64 = 0.2;
/// The shares of the rows that may be off.
const OFF_SHARES: std::ops::Range<f64> = 0.005..0.95;
/// The fewest rows in a usual stop. Shorter ones are dropouts.
const SHORTEST_STOP: f64 = 5.0;
/// A start lies within the first of this many parts of a spell of running. A morning is not a start.
const START_PARTS: usize = 8;
/// The calm rows in a row that end a start.
const CALM_ROWS: usize = 3;
/// Among sensors that serve equally well, one with such a word in its name is preferred, the earlier the more.
const WORDS: [&str; 7] = ["run", "status", "speed", "rpm", "power", "current", "flow"];

/// A run condition, with the evidence for it.
pub(super) struct Switch {
    pub running: Running,
    pub off_share: f64,
    pub stops: usize,
    /// The other sensors that change with it.
    pub followers: usize,
}

impl Switch {
    pub fn evidence(&self) -> String {
        format!(
            "{} reads next to nothing in {:.0}% of the rows, in {} stop(s), and {} other sensor(s) change with it.",
            self.running.sensor,
            100.0 * self.off_share,
            self.stops,
            self.followers,
        )
    }
}

/// Where most of some readings lie.
#[derive(Clone, Copy)]
struct Level {
    low: f64,
    middle: f64,
    high: f64,
}

impl Level {
    /// Without this `share` of the `readings` at each end, or `None` if there are none.
    fn of(readings: impl Iterator<Item = f64>, share: f64) -> Option<Self> {
        let mut finite: Vec<f64> = readings.filter(|reading| reading.is_finite()).collect();
        (!finite.is_empty()).then(|| Self {
            low: quantile(&mut finite, share),
            middle: quantile(&mut finite, 0.5),
            high: quantile(&mut finite, 1.0 - share),
        })
    }

    /// With room for a load that differs early in a spell, as a morning's does from an afternoon's.
    fn widened(self) -> Self {
        let margin = (self.high - self.low) / 4.0;
        Self { low: self.low - margin, high: self.high + margin, ..self }
    }

    fn holds(self, reading: f64) -> bool {
        (self.low..=self.high).contains(&reading)
    }

    /// Whether it is next to nothing beside an `other` level, which stays clear of nothing.
    fn is_nothing_beside(self, other: Self) -> bool {
        self.middle.abs() <= NOTHING * other.middle && self.high < other.low
    }
}

/// The plain run condition of a history, if it has one.
pub(super) fn find(runs: &[Table]) -> Result<Option<Switch>> {
    let Some(first) = runs.first() else { return Ok(None) };
    let names = first.names();
    let tables = runs.iter().map(|run| run.select(names)).collect::<Result<Vec<_>, _>>()?;
    let streams = streams_of(&tables);
    let stride = (streams.iter().map(Vec::len).sum::<usize>() / SAMPLE) | 1;
    let sample: Vec<&[f64]> = streams.iter().flatten().copied().step_by(stride).collect();

    let mut candidates: Vec<(usize, f64)> =
        (0..names.len()).filter_map(|sensor| Some((sensor, threshold(&sample, sensor)?))).collect();
    let word_in = |name: &str| WORDS.iter().position(|word| name.to_lowercase().contains(word)).unwrap_or(WORDS.len());
    candidates.sort_by_key(|&(sensor, _)| word_in(&names[sensor]));
    Ok(candidates.into_iter().take(50).find_map(|(sensor, above)| {
        let followers = followers(&sample, sensor, above)?;
        let stretches = || {
            streams.iter().flat_map(|rows| rows.chunk_by(|a, b| is_off(a[sensor], above) == is_off(b[sensor], above)))
        };
        let stops = stretches().filter(|rows| is_off(rows[0][sensor], above));
        let mut stop_rows: Vec<f64> = stops.map(|rows| rows.len() as f64).collect();
        if quantile(&mut stop_rows, 0.75) < SHORTEST_STOP {
            return None;
        }
        let spells: Vec<&[&[f64]]> = stretches().filter(|rows| !is_off(rows[0][sensor], above)).collect();
        let rows = settling_rows(&spells, &followers);
        let time = first.recipe().and_then(|recipe| recipe.dated_period()?.scaled(rows as f64));
        let settle = Some(time.map_or(Length::Rows(rows as u64), Length::Time));
        Some(Switch {
            running: Running { sensor: names[sensor].clone(), above: Some(above), below: None, settle },
            off_share: stop_rows.iter().sum::<f64>() / streams.iter().map(Vec::len).sum::<usize>() as f64,
            stops: stop_rows.len(),
            followers: followers.len(),
        })
    }))
}

fn is_off(reading: f64, above: f64) -> bool {
    reading <= above
}

/// The rows of each asset of each table.
fn streams_of(tables: &[Table]) -> Vec<Vec<&[f64]>> {
    let mut streams = std::collections::BTreeMap::<_, Vec<&[f64]>>::new();
    for (file, table) in tables.iter().enumerate() {
        (0..table.rows()).for_each(|row| streams.entry((file, table.stream(row))).or_default().push(table.row(row)));
    }
    streams.into_values().collect()
}

/// A round reading that parts a `sensor`'s rows at next to nothing from the rest, if they are clearly apart.
fn threshold(sample: &[&[f64]], sensor: usize) -> Option<f64> {
    let readings = || sample.iter().map(|row| row[sensor]);
    let top = Level::of(readings(), 0.02)?.high;
    let is_nothing = |reading: &f64| reading.abs() <= NOTHING * top;
    let off_share = readings().filter(is_nothing).count() as f64 / sample.len() as f64;
    let running = Level::of(readings().filter(|reading| !is_nothing(reading)), 0.1)?;
    let is_clear = top > 0.0 && OFF_SHARES.contains(&off_share) && running.low >= RUNNING * top;
    // Far below the running level, so that a machine that fails to keep its speed is still watched.
    format!("{:.0e}", (0.25 * running.low).max(1.5 * NOTHING * top)).parse().ok().filter(|_| is_clear)
}

/// The other sensors that change when a `switch` falls to `above`, if they show that the plant then rests: at least a
/// third of those that ever vary change, one of them falls to nothing too, and none takes over.
fn followers(sample: &[&[f64]], switch: usize, above: f64) -> Option<Vec<usize>> {
    let (off_rows, on_rows): (Vec<&[f64]>, Vec<&[f64]>) = sample.iter().partition(|row| is_off(row[switch], above));
    let mut followers = Vec::new();
    let mut varying = 0;
    let mut one_falls = false;
    for sensor in (0..sample[0].len()).filter(|&sensor| sensor != switch) {
        let level = |rows: &[&[f64]]| Level::of(rows.iter().map(|row| row[sensor]), 0.1);
        let (Some(off), Some(on)) = (level(&off_rows), level(&on_rows)) else { continue };
        if on.is_nothing_beside(off) {
            return None;
        }
        one_falls |= off.is_nothing_beside(on);
        varying += usize::from(off.high.max(on.high) > off.low.min(on.low));
        if !on.holds(off.middle) {
            followers.push(sensor);
        }
    }
    (one_falls && 3 * followers.len() >= varying).then_some(followers)
}

/// The rows after a start until the `followers` are where they are in the rest of the `spells` of running. It has a
/// margin, but leaves most of a usual spell to be watched.
fn settling_rows(spells: &[&[&[f64]]], followers: &[usize]) -> usize {
    let steady: Vec<&[f64]> = spells.iter().flat_map(|rows| &rows[rows.len() / START_PARTS..]).copied().collect();
    let level_of = |&sensor: &usize| {
        let readings = steady.iter().step_by((steady.len() / SAMPLE) | 1).map(|row| row[sensor]);
        Some((sensor, Level::of(readings, 0.01)?.widened()))
    };
    let levels: Vec<(usize, Level)> = followers.iter().filter_map(level_of).collect();
    let is_calm = |row: &&[f64]| levels.iter().all(|&(sensor, level)| row[sensor].is_nan() || level.holds(row[sensor]));
    let settling = |rows: &&[&[f64]]| rows.windows(CALM_ROWS).position(|rows| rows.iter().all(is_calm));
    let mut needed: Vec<f64> = spells.iter().filter_map(settling).map(|rows| rows as f64).collect();
    let mut lengths: Vec<f64> = spells.iter().map(|rows| rows.len() as f64).collect();
    let with_margin = if needed.is_empty() { 0.0 } else { 1.5 * quantile(&mut needed, 0.75) };
    (with_margin + 2.0).min(quantile(&mut lengths, 0.75) / START_PARTS as f64).max(1.0) as usize
}
