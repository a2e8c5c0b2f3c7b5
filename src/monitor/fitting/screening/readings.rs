//! Single readings that are no measurements: error codes, wild values, and those of a frozen sensor.

use std::ops::{Range, RangeInclusive};

use super::finding::{Finding, FindingKind, Treatment};
use crate::monitor::fitting::history::{Row, for_columns};
use crate::stats::moments::quantile;

/// The readings from which a sensor's usual range is taken.
const SAMPLE: usize = 4096;
/// With this many different values a sensor is a measurement, and with fewer a state or a set point.
const MEASURED_VALUES: usize = 20;
/// The usual ranges beyond which one exact value may be a code, if the other sensors go on as usual meanwhile.
const FAR: f64 = 3.0;
/// Those beyond which it is a code whatever they do, unless it is 0, which is also what a stopped plant reads.
const ABSURD: f64 = 100.0;
/// Those beyond which rare readings are wild, whether or not they repeat.
const WILD: f64 = 1e4;
/// A code that is not absurd is remembered by the model if it came in this many stretches.
const RECURRING: usize = 3;
/// The most codes, and the most resting values, of one sensor.
const MOST_VALUES: usize = 8;
/// A repeat is long from this many readings, and from this many times the length that 19 in 20 stay within.
const LONG_REPEAT: usize = 20;
const LONG_FACTOR: f64 = 10.0;
/// A value within this share of a sensor's range from its end is at that end: "off" seldom reads the same twice.
const END_OF_RANGE: f64 = 0.02;
/// More long repeats than this are the sensor's habit, as when it is logged with a dead band.
const MOST_FREEZES: usize = 10;
/// The shortest freeze is this many times the longest repeat that is none.
const CLEAR_OF_HABIT: usize = 4;

/// Equal readings in a row. Missing ones between them do not end it.
struct Repeat {
    value: f64,
    rows: Range<usize>,
    readings: usize,
}

/// How one sensor repeats its readings.
pub(crate) struct Repeats {
    /// The readings in its longest repeat that is not at one of the `rests`.
    pub longest: usize,
    /// Values at which it stays for long as part of its work: the ends of its range, and those that it comes back to.
    pub rests: Vec<f64>,
    /// The readings in its longest stay at one of them.
    pub longest_rest: usize,
    /// Whether it changes often enough for a long repeat to mean anything.
    pub is_lively: bool,
    /// The longest repeats that are not at one of the `rests`, longest first.
    others: Vec<Repeat>,
    /// The readings from which a repeat is long.
    long_from: usize,
}

impl Repeats {
    pub fn of(readings: &[f64]) -> Self {
        let mut all: Vec<Repeat> = Vec::new();
        for (row, &value) in readings.iter().enumerate().filter(|(_, value)| value.is_finite()) {
            match all.last_mut() {
                Some(repeat) if repeat.value == value => {
                    repeat.rows.end = row + 1;
                    repeat.readings += 1;
                }
                _ => all.push(Repeat { value, rows: row..row + 1, readings: 1 }),
            }
        }
        let mut lengths: Vec<f64> = all.iter().map(|repeat| repeat.readings as f64).collect();
        let long_from = LONG_REPEAT.max((LONG_FACTOR * quantile(&mut lengths, 0.95)) as usize);
        let lowest = all.iter().map(|repeat| repeat.value).fold(f64::INFINITY, f64::min);
        let highest = all.iter().map(|repeat| repeat.value).fold(f64::NEG_INFINITY, f64::max);

        let mut stays: Vec<f64> = all.iter().filter(|r| r.readings >= long_from).map(|r| r.value).collect();
        stays.sort_by(f64::total_cmp);
        let mut rests: Vec<&[f64]> = stays.chunk_by(|a, b| a == b).collect();
        let is_at_an_end = |value: f64| (value - lowest).min(highest - value) <= END_OF_RANGE * (highest - lowest);
        rests.retain(|stays| stays.len() > 1 || is_at_an_end(stays[0]));
        rests.sort_by_key(|stays| std::cmp::Reverse(stays.len()));
        let rests: Vec<f64> = rests.iter().take(MOST_VALUES).map(|stays| stays[0]).collect();

        let resting = all.extract_if(.., |repeat| rests.contains(&repeat.value));
        let longest_rest = resting.map(|repeat| repeat.readings).max().unwrap_or(0);
        let longest = all.iter().map(|repeat| repeat.readings).max().unwrap_or(0);
        let is_lively = all.len() >= MEASURED_VALUES && distinct_sample(readings).len() > 3;
        let longest_first = |repeat: &Repeat| std::cmp::Reverse(repeat.readings);
        if all.len() > MOST_FREEZES + 1 {
            all.select_nth_unstable_by_key(MOST_FREEZES + 1, longest_first);
            all.truncate(MOST_FREEZES + 1);
        }
        all.sort_by_key(longest_first);
        Self { longest, rests, longest_rest, is_lively, others: all, long_from }
    }
}

/// The different values among evenly spread `readings`, in order.
fn distinct_sample(readings: &[f64]) -> Vec<f64> {
    let mut values = sample(readings.iter().copied().filter(|reading| reading.is_finite()), readings.len());
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// Evenly spread ones among at most `count` values. The step is odd, so that it keeps time with few cycles.
fn sample(values: impl Iterator<Item = f64>, count: usize) -> Vec<f64> {
    values.step_by((count / SAMPLE) | 1).collect()
}

/// The range that holds nine in ten of a sensor's values. A code counts once in it, however often it came.
#[derive(Clone, Copy)]
struct Usual {
    low: f64,
    high: f64,
    is_measurement: bool,
}

impl Usual {
    fn of(readings: &[f64]) -> Self {
        let mut values = distinct_sample(readings);
        let is_measurement = values.len() >= MEASURED_VALUES;
        if !is_measurement {
            values = sample(readings.iter().copied().filter(|reading| reading.is_finite()), readings.len());
        }
        Self { low: quantile(&mut values, 0.05), high: quantile(&mut values, 0.95), is_measurement }
    }

    /// How many of its own widths a `reading` lies outside it; 0 if it has no width.
    fn widths_outside(self, reading: f64) -> f64 {
        let outside = (self.low - reading).max(reading - self.high).max(0.0);
        if self.high > self.low { outside / (self.high - self.low) } else { 0.0 }
    }

    /// The readings that an instrument with this range could give at all.
    fn possible(self) -> RangeInclusive<f64> {
        let reach = 1e6 * self.high.abs().max(self.low.abs()).max(1.0);
        (self.low - reach).max(-1e150)..=(self.high + reach).min(1e150)
    }
}

/// Readings of one sensor that are to count as missing.
struct Bad {
    sensor: usize,
    kind: FindingKind,
    rows: Vec<usize>,
}

/// Turns codes, wild values and frozen stretches into missing values, and returns each sensor's codes to remember.
pub(crate) fn blank_bad_readings(history: &mut [Row], names: &[String], findings: &mut Vec<Finding>) -> Vec<Vec<f64>> {
    let mut codes = vec![Vec::new(); names.len()];
    let found = for_columns(history, names.len(), |sensor, readings| {
        let usual = Usual::of(readings);
        let mut bad = Vec::new();
        for code in repeated_far_values(readings, usual) {
            let rows: Vec<usize> = (0..readings.len()).filter(|&row| readings[row] == code).collect();
            let is_absurd = !usual.possible().contains(&code) || (code != 0.0 && usual.widths_outside(code) > ABSURD);
            // A fault can repeat one value too, and would be hidden for good. Codes within reach are whole numbers.
            let is_whole = code.fract() == 0.0;
            if is_absurd || (is_whole && usual.is_measurement && others_go_on(history, sensor, &rows)) {
                if is_absurd || rows.chunk_by(|a, b| a + 1 == *b).count() >= RECURRING {
                    codes[sensor].push(code);
                }
                rows.iter().for_each(|&row| readings[row] = f64::NAN);
                bad.push(Bad { sensor, kind: FindingKind::Code(code), rows });
            }
        }
        bad.push(Bad { sensor, kind: FindingKind::Wild, rows: wild_rows(readings, usual) });
        bad.push(Bad { sensor, kind: FindingKind::Frozen, rows: frozen_rows(readings) });
        bad
    });
    let mut found: Vec<Bad> = found.into_iter().flatten().filter(|bad| !bad.rows.is_empty()).collect();
    found.sort_by_key(|bad| (bad.kind == FindingKind::Frozen, bad.kind == FindingKind::Wild, bad.rows[0]));
    for together in found.chunk_by(|a, b| a.kind == b.kind && a.rows == b.rows) {
        let Bad { kind, rows, .. } = &together[0];
        let sensors = together.iter().map(|bad| names[bad.sensor].clone()).collect();
        findings.push(Finding::of(*kind, Treatment::Blanked, sensors, history, rows.iter().copied()));
        for &row in rows {
            together.iter().for_each(|bad| history[row].readings.to_mut()[bad.sensor] = f64::NAN);
        }
    }
    codes
}

/// Exact values that lie far from the `usual` ones, come more than once, and make up most of what lies near them.
fn repeated_far_values(readings: &[f64], usual: Usual) -> Vec<f64> {
    let possible = usual.possible();
    let is_far = |reading: &f64| usual.widths_outside(*reading) > FAR || !possible.contains(reading);
    let mut far: Vec<f64> = readings.iter().copied().filter(|reading| reading.is_finite()).filter(is_far).collect();
    far.sort_unstable_by(f64::total_cmp);
    let stands_out = |equal: &&[f64]| {
        let reach = 0.1 * (equal[0] - usual.low).abs();
        let near = far.partition_point(|&x| x <= equal[0] + reach) - far.partition_point(|&x| x < equal[0] - reach);
        equal.len() > 1 && 2 * equal.len() > near
    };
    let mut values: Vec<&[f64]> = far.chunk_by(|a, b| a == b).filter(stands_out).collect();
    values.sort_by_key(|equal| std::cmp::Reverse(equal.len()));
    values.iter().take(MOST_VALUES).map(|equal| equal[0]).collect()
}

/// Whether every sensor but one has its median in these `rows` within the range that it has in the others.
fn others_go_on(history: &[Row], sensor: usize, rows: &[usize]) -> bool {
    let inside: Vec<usize> = rows.iter().copied().step_by(rows.len() / 256 + 1).collect();
    let spread = (0..history.len()).step_by((history.len() / 512) | 1);
    let outside: Vec<usize> = spread.filter(|row| rows.binary_search(row).is_err()).collect();
    (0..history[0].readings.len()).filter(|&other| other != sensor).all(|other| {
        let readings_in = |rows: &[usize]| -> Vec<f64> {
            rows.iter().map(|&row| history[row].readings[other]).filter(|reading| reading.is_finite()).collect()
        };
        let mut meanwhile = readings_in(&inside);
        let mut otherwise = readings_in(&outside);
        let low = quantile(&mut otherwise, 0.01);
        let high = quantile(&mut otherwise, 0.99);
        let margin = (high - low) / 4.0;
        meanwhile.is_empty() || (low - margin..=high + margin).contains(&quantile(&mut meanwhile, 0.5))
    })
}

/// Far readings in over 1% of the rows are not wild but a mode, such as a pump that seldom runs.
fn wild_rows(readings: &[f64], usual: Usual) -> Vec<usize> {
    let possible = usual.possible();
    let is_far = |reading: f64| reading.is_finite() && usual.widths_outside(reading) > WILD;
    let is_rare = 100 * readings.iter().filter(|&&reading| is_far(reading)).count() <= readings.len();
    let is_wild = |reading: f64| reading.is_finite() && (!possible.contains(&reading) || (is_rare && is_far(reading)));
    (0..readings.len()).filter(|&row| is_wild(readings[row])).collect()
}

/// The rows of a sensor's few longest repeats, if they stand well clear of all its others.
fn frozen_rows(readings: &[f64]) -> Vec<usize> {
    let Repeats { is_lively, others, long_from, longest_rest, .. } = Repeats::of(readings);
    let is_last_freeze =
        |pair: &[Repeat]| pair[0].readings >= long_from.max(CLEAR_OF_HABIT * pair[1].readings.max(longest_rest));
    let freezes = others.windows(2).take(MOST_FREEZES).rposition(is_last_freeze).map_or(0, |last| last + 1);
    let mut rows: Vec<usize> = others[..freezes].iter().flat_map(|repeat| repeat.rows.clone()).collect();
    rows.sort_unstable();
    if is_lively && 2 * rows.len() < readings.len() { rows } else { Vec::new() }
}
