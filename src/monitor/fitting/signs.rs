//! Learning from a history's stops which sensors show that the plant runs, besides that of the run condition.

use std::ops::Range;

use super::history::{Row, Selection};
use super::instructions::Instructions;
use crate::monitor::model::plant::running::{RunCondition, Sign, Signs};
use crate::monitor::model::sensors::Role;
use crate::stats::moments::quantile;

/// The rows of each kind that are looked at.
const SAMPLE: usize = 2048;
/// The share of a sensor's readings at each end that is not part of its usual range.
const TAIL: f64 = 0.05;
/// A sign's two ranges lie apart by this share of the running one. Those of a sensor that merely drifts do not.
const LEAST_GAP: f64 = 0.25;
/// A plant takes time to run down. The signs must last this many times as long as they did in nine stops of ten.
const MARGIN: f64 = 2.0;

/// The signs in a `history` whose rows have been selected under these `instructions`, if there are enough.
pub(crate) fn learn_signs(history: &[Row], instructions: &Instructions) -> Option<Signs> {
    let condition = instructions.running.as_ref()?;
    let is_stopped = |row: &Row| condition.is_met(&row.readings) == Some(false);
    let stopped = sample(history, is_stopped);
    let running = sample(history, |row| row.selection == Selection::Ordinary);
    let may_be_sign =
        |&sensor: &usize| sensor != condition.sensor && instructions.unwatched_role(sensor) != Some(Role::Input);
    let sensors = (0..instructions.names.len()).filter(may_be_sign);
    let signs = sensors.filter_map(|sensor| sign(sensor, &stopped, &running)).collect();
    let mut signs = Some(Signs { signs, patience: 0 }).filter(|signs| signs.signs.len() >= Signs::FEWEST)?;

    let stops = history.chunk_by(|a, b| is_stopped(a) == is_stopped(b)).filter(|rows| is_stopped(&rows[0]));
    let mut run_downs: Vec<f64> = stops.map(|stop| longest_contradiction(stop, &signs) as f64).collect();
    signs.patience = RunCondition::PATIENCE.max((MARGIN * quantile(&mut run_downs, 0.9)) as u64);
    Some(signs)
}

/// The readings of some evenly spread ones of the rows that are `wanted`.
fn sample<'a>(history: &'a [Row], wanted: impl Fn(&Row) -> bool) -> Vec<&'a [f64]> {
    let rows = || history.iter().filter(|row| wanted(row));
    rows().step_by(rows().count() / SAMPLE + 1).map(|row| &*row.readings).collect()
}

fn usual_range(sensor: usize, rows: &[&[f64]]) -> Option<Range<f64>> {
    let mut readings: Vec<f64> = rows.iter().map(|row| row[sensor]).filter(|reading| reading.is_finite()).collect();
    (2 * readings.len() > rows.len()).then(|| quantile(&mut readings, TAIL)..quantile(&mut readings, 1.0 - TAIL))
}

fn sign(sensor: usize, stopped: &[&[f64]], running: &[&[f64]]) -> Option<Sign> {
    let stopped = usual_range(sensor, stopped)?;
    let running = usual_range(sensor, running)?;
    let runs_above = running.start > stopped.end;
    let gap = if runs_above { stopped.end..running.start } else { running.end..stopped.start };
    let is_plain = gap.end - gap.start > LEAST_GAP * (running.end - running.start);
    is_plain.then(|| Sign { sensor, threshold: gap.start.midpoint(gap.end), runs_above })
}

/// The most rows in a row of a `stop` in which the `signs` said that the plant ran.
fn longest_contradiction(stop: &[Row], signs: &Signs) -> usize {
    stop.split(|row| !signs.vote(&row.readings).shows_running()).map(<[Row]>::len).max().unwrap_or(0)
}
