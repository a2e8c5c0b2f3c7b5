//! Learning each asset's baseline and what the inputs explain, and adjusting training rows by them.

use std::collections::BTreeMap;

use super::counters::largest_rise;
use super::history::{Row, for_columns};
use super::instructions::Instructions;
use crate::monitor::model::plant::adjustment::{Adjustment, Frame};
use crate::monitor::model::plant::baselines::{Assets, Baseline, Level, RunningSums, Typical};
use crate::monitor::model::plant::inputs::Dependence;
use crate::monitor::model::sensors::Role;
use crate::monitor::model::words::listed;
use crate::plant::Baselines;
use crate::{Error, Result};

/// The most inputs of one model.
const MAX_INPUTS: usize = 50;
/// A sensor with no more different readings than this shows a state, and has no scale.
const STATES: usize = 3;
/// A training row's baseline comes from the others of so many stretches of its asset. New rows never had a say in their
/// baseline either, and the limits must allow for that.
const FOLDS: usize = 4;

impl Adjustment {
    /// Learns from normal `rows` as they came, and adjusts them. The `spare` ones add to the baselines.
    pub fn learn<'t>(rows: &mut [Row<'t>], spare: &mut [Row<'t>], instructions: &Instructions) -> Result<Self> {
        let sensors = instructions.names.len();
        let inputs: Vec<usize> =
            (0..sensors).filter(|&own| instructions.unwatched_role(own) == Some(Role::Input)).collect();
        if inputs.len() > MAX_INPUTS {
            let count = inputs.len();
            return Err(Error::Setting(format!("{count} sensors are inputs, and a model takes {MAX_INPUTS}")));
        }
        let is_fleet = rows.iter().chain(&*spare).any(|row| row.asset() != rows[0].asset());
        let may_differ = instructions.config.baselines == Baselines::Own
            || (instructions.config.baselines == Baselines::Auto && is_fleet);
        let mut adjustment = Self::default();
        if rows.is_empty() || (inputs.is_empty() && !may_differ) {
            return Ok(adjustment);
        }
        let scaled = has_scale(rows, instructions);
        if may_differ {
            adjustment.assets = learn_baselines(rows, spare, &scaled, instructions)?;
        }
        if !inputs.is_empty() {
            let is_candidate = |&sensor: &usize| scaled[sensor] && instructions.unwatched_role(sensor).is_none();
            let candidates: Vec<usize> = (0..sensors).filter(is_candidate).collect();
            let readings: Vec<&[f64]> = rows.iter().map(|row| &*row.readings).collect();
            adjustment.dependence = Dependence::learn(&readings, &inputs, &candidates);
            // No follower is blanked here, since a blank outlasts `Row::unadjust`.
            for row in rows.iter_mut().chain(spare) {
                adjustment.dependence.take_out(row.readings.to_mut());
            }
        }
        Ok(adjustment)
    }

    /// Adjusts other normal `rows`. An asset that is not known gets its baseline from them.
    pub fn apply(&self, rows: &mut [Row]) {
        if self.is_empty() {
            return;
        }
        for (name, mut rows) in by_asset(rows) {
            let unknown = self.assets.typical.as_ref().filter(|_| !self.assets.known.contains_key(name));
            let own =
                unknown.map(|typical| typical.baseline(&tallies(rows.iter().map(|row| &**row), typical.levels.len())));
            let frame = own.as_deref().map_or_else(|| self.frame_of(name), |own| self.frame(Some(own)));
            rows.iter_mut().for_each(|row| frame.apply(row.readings.to_mut()));
        }
    }

    /// What was learnt, in sentences for the user.
    pub fn notes(&self, instructions: &Instructions) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(Typical { rows, .. }) = self.assets.typical {
            let count = self.assets.known.len();
            notes.push(format!(
                "each of {count} asset(s) is measured against its own level and scale, and a new one learns those from \
                 its first {rows} rows; `baselines` sets that"
            ));
        }
        let followers: Vec<&String> = self.dependence.followers().map(|sensor| &instructions.names[sensor]).collect();
        if !followers.is_empty() {
            notes.push(format!("explained in part by the inputs: {}", listed(&followers)));
        } else if (0..instructions.names.len()).any(|sensor| instructions.unwatched_role(sensor) == Some(Role::Input)) {
            notes.push("no sensor follows the inputs in the training rows, so they explain nothing".to_owned());
        }
        notes
    }
}

/// Whether each sensor measures something, as opposed to counting, showing a state or being ignored.
fn has_scale(rows: &[Row], instructions: &Instructions) -> Vec<bool> {
    let runs: Vec<usize> = rows.iter().map(|row| row.run).collect();
    for_columns(rows, instructions.names.len(), |sensor, readings| {
        let mut values = Vec::new();
        for reading in readings.iter().filter(|reading| reading.is_finite()) {
            if values.len() <= STATES && !values.contains(reading) {
                values.push(*reading);
            }
        }
        let switches = |row: usize| runs[row] == runs[row - 1] && (readings[row] - readings[row - 1]).abs() > 0.0;
        let is_state = values.len() <= STATES && (1..readings.len()).any(switches);
        let is_counter = instructions.settings[sensor].role.is_none() && largest_rise(readings, &runs).is_some();
        !is_state && !is_counter && instructions.unwatched_role(sensor) != Some(Role::Ignored)
    })
}

fn by_asset<'r, 't>(rows: &'r mut [Row<'t>]) -> BTreeMap<&'t str, Vec<&'r mut Row<'t>>> {
    let mut assets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for run in rows.chunk_by_mut(|a, b| a.run == b.run) {
        assets.entry(run[0].asset()).or_default().extend(run);
    }
    assets
}

/// One for each of the `sensors`.
pub(crate) fn tallies<'r, 't: 'r>(rows: impl Iterator<Item = &'r Row<'t>>, sensors: usize) -> Vec<RunningSums> {
    let mut tallies = vec![RunningSums::default(); sensors];
    let mut previous = None;
    for row in rows {
        let follows = previous.replace(row).is_some_and(|previous| row.follows(previous));
        tallies.iter_mut().zip(row.readings.iter()).for_each(|(tally, &reading)| tally.add(reading, follows));
    }
    tallies
}

/// Gives each asset a baseline for the `scaled` sensors and applies it, if the assets need that.
fn learn_baselines<'t>(
    rows: &mut [Row<'t>],
    spare: &mut [Row<'t>],
    scaled: &[bool],
    instructions: &Instructions,
) -> Result<Assets> {
    let sensors = scaled.len();
    let mut assets = by_asset(rows);
    let mut spare_assets = by_asset(spare);
    for name in spare_assets.keys() {
        assets.entry(name).or_default();
    }
    let tallies_without = |name: &str, rows: &[&mut Row<'t>], held_out: std::ops::Range<usize>| {
        let spare = spare_assets.get(name).into_iter().flatten();
        let kept = rows[..held_out.start].iter().chain(&rows[held_out.end..]);
        tallies(kept.chain(spare).map(|row| &**row), sensors)
    };
    let whole: Vec<Vec<RunningSums>> = assets.iter().map(|(name, rows)| tallies_without(name, rows, 0..0)).collect();
    let levels_of = |sensor: usize| -> Vec<Level> {
        whole.iter().filter(|_| scaled[sensor]).filter_map(|tallies| tallies[sensor].level()).collect()
    };
    if instructions.config.baselines == Baselines::Auto
        && !(0..sensors).any(|sensor| Level::differs_among(&levels_of(sensor)))
    {
        return Ok(Assets::default());
    }
    let levels = (0..sensors).map(|sensor| Level::typical(&levels_of(sensor))).collect();
    let typical = Typical::new(levels, instructions.config.first_stretch.rows("first_stretch", instructions.period)?);
    let names = assets.keys().map(|&name| name.to_owned());
    let known: BTreeMap<String, Baseline> = names.zip(whole.iter().map(|tallies| typical.baseline(tallies))).collect();

    let apply = |baseline: &Baseline, rows: &mut [&mut Row]| {
        let frame = Frame { baseline: Some(baseline), dependence: &Dependence::default() };
        rows.iter_mut().for_each(|row| frame.apply(row.readings.to_mut()));
    };
    for (name, rows) in &mut assets {
        let length = rows.len().div_ceil(FOLDS).max(1);
        let folds = (0..rows.len()).step_by(length).map(|start| start..rows.len().min(start + length));
        let baselines: Vec<Baseline> = folds.map(|fold| typical.baseline(&tallies_without(name, rows, fold))).collect();
        baselines.iter().zip(rows.chunks_mut(length)).for_each(|(baseline, rows)| apply(baseline, rows));
    }
    spare_assets.iter_mut().for_each(|(&name, rows)| apply(&known[name], rows));
    Ok(Assets { known, typical: Some(typical) })
}
