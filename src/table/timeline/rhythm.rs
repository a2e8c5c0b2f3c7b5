//! What the times of a whole input show: whether it is in order, its period, and which tags are logged on change.

use std::collections::BTreeMap;

use super::cursor::{Cursor, Move};
use super::entry::{Entry, Readings, is_sparse};
use super::grid::LONGEST_UNHELD;
use super::streams::ByStream;
use super::tempo::TOO_SLOW;
use crate::table::{Clock, Period, Problem, Recipe, Time, share};

/// The bins into which each doubling of a step's length is divided.
const BINS_PER_OCTAVE: f64 = 16.0;
/// Steps are steady if this share of them is nearer to one usual step than to none or two.
const STEADY: f64 = 0.85;
/// Fewer steps than this say nothing of how a tag is logged.
const TELLING_STEPS: u64 = 4;
/// A measured period may always be rounded by this share of it.
const LEAST_ROUNDING: f64 = 0.005;

/// The lengths of some steps, in constant memory.
#[derive(Clone, Default)]
struct Steps {
    bins: BTreeMap<i32, Bin>,
    /// The latest length and how often it has come in a row, which is not in the bins yet.
    run: Option<EqualSteps>,
    count: u64,
}

#[derive(Clone, Copy)]
struct EqualSteps {
    length: i64,
    count: u64,
}

/// Steps of about one length.
#[derive(Clone, Copy, Default)]
struct Bin {
    count: f64,
    sum: f64,
}

impl Bin {
    fn mean(&self) -> f64 {
        self.sum / self.count
    }
}

/// The usual length of some steps.
#[derive(Clone, Copy)]
struct Usual {
    period: Period,
    /// Whether nearly all of them are near it.
    steady: bool,
    /// How many there are in all.
    steps: u64,
}

impl Steps {
    fn add(&mut self, step: i64) {
        self.count += 1;
        match &mut self.run {
            Some(run) if run.length == step => run.count += 1,
            _ => {
                self.end_run();
                self.run = Some(EqualSteps { length: step, count: 1 });
            }
        }
    }

    fn end_run(&mut self) {
        let Some(EqualSteps { length, count }) = self.run.take() else { return };
        let bin = self.bins.entry(((length as f64).log2() * BINS_PER_OCTAVE) as i32).or_default();
        bin.count += count as f64;
        bin.sum += count as f64 * length as f64;
    }

    /// The mean of the steps near the median, rounded as far as their scatter allows.
    fn usual(&self) -> Option<Usual> {
        self.near_quantile(0.5)
    }

    /// The same for the steps near another `quantile`.
    fn near_quantile(&self, quantile: f64) -> Option<Usual> {
        let mut all = self.clone();
        all.end_run();
        let mut below = 0.0;
        let middle = all.bins.values().find(|bin| {
            below += bin.count;
            below >= quantile * self.count as f64
        })?;
        let centre = middle.mean();
        let near = || all.bins.values().filter(|bin| (bin.mean() / centre - 1.0).abs() < 0.5);
        let count: f64 = near().map(|bin| bin.count).sum();
        let mean = near().map(|bin| bin.sum).sum::<f64>() / count;
        let variance = near().map(|bin| bin.count * (bin.mean() / mean - 1.0).powi(2)).sum::<f64>() / count;
        let steady = count >= STEADY * self.count as f64;
        // Three standard errors of the mean, or the whole scatter of steps that have no one length.
        let tolerance = if steady { 3.0 * (variance / count).sqrt() } else { variance.sqrt() };
        Some(Usual { period: Period::near(mean, tolerance.max(LEAST_ROUNDING))?, steady, steps: self.count })
    }
}

/// Where one stream stands.
#[derive(Clone, Default)]
struct Track {
    cursor: Cursor,
    /// When each sensor last came.
    sensors: Vec<Option<Time>>,
}

/// Gathers what the times of entries show.
#[derive(Clone, Default)]
pub(crate) struct Rhythm {
    tracks: ByStream<Track>,
    clock: Option<Clock>,
    /// The steps between whole rows, and between each sensor's readings where those come apart.
    rows: Steps,
    sensors: Vec<Steps>,
    entries: usize,
    /// The entries that were single readings or sparse rows.
    partial: usize,
    /// The single readings among those.
    single: usize,
    /// The entries whose time went back, that shared it with other readings, and that repeated a row.
    earlier: usize,
    tied: usize,
    repeated: usize,
}

impl Rhythm {
    /// Takes in the next entry.
    pub fn add(&mut self, entry: &Entry) {
        let Some(mut time) = entry.origin.time else { return };
        let track = self.tracks.entry(entry.origin.stream);
        self.clock.get_or_insert(time.clock());
        self.entries += 1;
        match track.cursor.advance(&mut time, entry.readings.fingerprint(), None) {
            Move::First => {}
            Move::Later { step, .. } if matches!(entry.readings, Readings::One { .. }) => self.rows.add(step),
            Move::Later { step, rows } => self.rows.add((step / i64::from(rows.max(1))).max(1)),
            Move::Tie => self.tied += 1,
            Move::Repeat => self.repeated += 1,
            Move::Earlier { .. } => {
                self.earlier += 1;
                track.cursor = Cursor::at(time);
            }
        }
        let mut add_reading = |sensor: usize| {
            track.sensors.resize(track.sensors.len().max(sensor + 1), None);
            self.sensors.resize_with(self.sensors.len().max(sensor + 1), Steps::default);
            let step = track.sensors[sensor].replace(time).map(|before| time.nanoseconds_since(before));
            if let Some(step @ 1..) = step {
                self.sensors[sensor].add(step);
            }
        };
        match entry.readings {
            Readings::One { sensor, .. } => {
                self.partial += 1;
                self.single += 1;
                add_reading(sensor);
            }
            Readings::Row(values) => {
                self.partial += usize::from(is_sparse(values));
                // Following each sensor is costly, so it is done only while over a quarter of the rows are sparse.
                if 4 * self.partial > self.entries {
                    (0..values.len()).filter(|&sensor| values[sensor].is_finite()).for_each(add_reading);
                }
            }
        }
    }

    /// Whether no stream's time ever goes back.
    pub fn is_in_order(&self) -> bool {
        self.earlier == 0
    }

    /// Whether each stream's time always moves on.
    #[cfg(feature = "files")]
    pub fn always_rises(&self) -> bool {
        self.earlier + self.tied + self.repeated == 0
    }

    /// The whole rows that share their time with another, and differ from it.
    pub fn tied_rows(&self) -> usize {
        if self.comes_apart() { 0 } else { self.tied }
    }

    /// Whether the sensors come one by one, and not as rows of which some sensor is in nearly all.
    fn comes_apart(&self) -> bool {
        let busiest = self.sensors.iter().map(|steps| steps.count as usize + 1).max().unwrap_or(0);
        self.single > 0 || (share(self.partial, self.entries) >= 0.5 && share(busiest, self.entries) < 0.8)
    }

    /// The step between rows. Of tags with different rates it is the fastest polled one's, unless most polled tags
    /// would then have to be held.
    fn usual(&self) -> Option<Usual> {
        if !self.comes_apart() {
            return self.rows.usual().map(|usual| Usual { steady: true, ..usual });
        }
        let mut tags: Vec<Usual> = self.sensors.iter().filter_map(Steps::usual).collect();
        tags.sort_by_key(|tag| tag.period);
        let steps: u64 = tags.iter().map(|tag| tag.steps).sum();
        let polled: Vec<Usual> = tags.iter().copied().filter(|tag| tag.steady && tag.steps >= TELLING_STEPS).collect();
        let polled_steps: u64 = polled.iter().map(|tag| tag.steps).sum();
        // The polled tags set the period if they make at least a quarter of the entries.
        if !polled.is_empty() && 4 * polled_steps >= steps {
            let median_tag = polled[(polled.len() - 1) / 2];
            let shortest = median_tag.period.nanoseconds() / i64::from(LONGEST_UNHELD);
            return polled.into_iter().find(|tag| tag.period.nanoseconds() >= shortest);
        }
        // Tags that are logged on change come at multiples of the period at which they are scanned.
        let mut tags: Vec<Usual> = self.sensors.iter().filter_map(|steps| steps.near_quantile(0.25)).collect();
        tags.sort_by_key(|tag| tag.period);
        let mut below = 0;
        let typical = tags.into_iter().find(|tag| {
            below += tag.steps;
            2 * below >= steps
        });
        let shared = self.rows.usual().filter(|rows| rows.steady && self.single > 0);
        shared.or(typical).map(|usual| Usual { steady: false, ..usual })
    }

    /// The names of the sensors that come unevenly, or hardly ever.
    fn on_change<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = String> + 'a {
        let busiest = self.sensors.iter().map(|steps| steps.count).max().unwrap_or(0);
        let is_on_change = move |steps: &Steps| match steps.usual() {
            Some(usual) if steps.count >= TELLING_STEPS => !usual.steady,
            // It has hardly come, while another has come often.
            _ => busiest >= 10 * TELLING_STEPS,
        };
        let tags = self.sensors.iter().zip(names).filter(|_| self.comes_apart());
        tags.filter(move |(steps, _)| is_on_change(steps)).map(|(_, name)| name.clone())
    }

    /// Fills in what `recipe` leaves open about the pace of the sensors `names`. Entries that are too slow for
    /// the period that it has are refused.
    pub fn complete(&self, recipe: &mut Recipe, names: &[String]) -> Result<(), Problem> {
        let Some(clock) = self.clock else { return Ok(()) };
        let factor = recipe.decimate.unwrap_or(1).max(1) as f64;
        let usual = self.usual();
        match recipe.period.filter(|_| recipe.suits(clock)).and_then(|period| period.scaled(factor.recip())) {
            Some(expected) => {
                let limit = TOO_SLOW * expected.nanoseconds() as f64;
                let is_slow = |usual: &Usual| {
                    usual.steady && usual.steps >= 2 * TELLING_STEPS && usual.period.nanoseconds() as f64 > limit
                };
                if let Some(usual) = usual.filter(is_slow).filter(|_| !recipe.allows_slower) {
                    return Err(Problem::TooSlow { found: usual.period, expected });
                }
            }
            // A model without a period takes whole rows as they come.
            None if recipe.allows_slower && !self.comes_apart() => recipe.period = None,
            None => recipe.period = usual.and_then(|usual| usual.period.scaled(factor)),
        }
        // What a model has learnt of its sensors holds for every input, as it must for a live one.
        if recipe.clock.replace(clock).is_none() {
            recipe.on_change.extend(self.on_change(names));
        }
        Ok(())
    }
}
