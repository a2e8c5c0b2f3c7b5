//! Accepting a recalibrated or replaced sensor from a short stretch of normal operation, with no refit.

use std::collections::BTreeMap;

use super::adjustment::tallies;
use super::history::{Row, Selection, rows_of};
use super::instructions::select_off;
use super::pace::at_one_pace;
use super::rebaseline_input::InputStretch;
use crate::monitor::model::Model;
use crate::monitor::model::expected::BAND_DEVIATIONS;
use crate::monitor::model::habits::Habit;
use crate::monitor::model::plant::adjustment::Frame;
use crate::monitor::model::plant::baselines::{Level, LinearMap, RunningSums};
use crate::monitor::model::sensors::Role;
use crate::monitor::model::words::number;
use crate::monitor::storage::container::checksum;
use crate::table::{Table, matching_names, plain_name};
use crate::{Error, Result};

/// The fewest readings from which a sensor is accepted.
const LEAST_READINGS: f64 = 10.0;
/// The logarithm of a scale is known to within this where the other sensors explain all of a sensor's movement,
const SCALE_UNCERTAINTY: f64 = 0.05;
/// and this much more where they explain none: a short stretch may show a third of a slow sensor's wander.
const NOISE_UNCERTAINTY: f64 = 1.1;

/// A sensor's readings in a stretch, beside what the model expected of them.
#[derive(Clone, Default)]
struct Comparison {
    readings: RunningSums,
    expected: RunningSums,
    /// The deviations of normal readings around the expected ones.
    noise: RunningSums,
}

impl Comparison {
    /// The line from the new readings to the old ones, if there are enough.
    ///
    /// A new zero and a new gain both move a level. The one is believed that better suits how much the readings move,
    /// and the scale is taken from that movement alone only if neither does.
    fn line(&self, role: Role, spread: f64) -> Option<LinearMap> {
        let new: Level = self.readings.level().filter(|level| level.readings >= LEAST_READINGS)?;
        let old = self.expected.level()?;
        let noise = if role == Role::Steps { spread } else { self.noise.level()?.mean };
        let movement_of = |level: Level| if role == Role::Steps { level.step } else { level.deviation };
        let movement = movement_of(new);
        let explained = movement_of(old);
        let measured = explained.hypot(noise) / movement;
        let uncertainty = SCALE_UNCERTAINTY + NOISE_UNCERTAINTY * noise / explained.hypot(noise);
        let miss = |gain: f64| (gain / measured).ln().abs();
        let through_zero = old.mean / new.mean;
        let nearer = if miss(through_zero) < miss(1.0) { through_zero } else { 1.0 };
        let gain = if measured.is_normal() && miss(nearer) > uncertainty { measured } else { nearer };
        Some(LinearMap { from: new.mean, to: old.mean, gain })
    }
}

fn too_short(what: &str) -> Error {
    Error::Data(format!("the stretch has under {LEAST_READINGS} readings of {what} while it runs; give a longer one"))
}

impl Model {
    /// The same model, for which the `sensors` with these names or wildcards read right in a `stretch` of normal
    /// operation, and a sentence on each. The other sensors tell what they should have read.
    ///
    /// If the stretch names its assets, only their baselines change.
    ///
    /// # Errors
    /// A name is not a sensor's, or the stretch has too few of its readings while the plant runs.
    pub fn rebaseline(&self, stretch: &Table, sensors: &[String]) -> Result<(Self, Vec<String>)> {
        let names = self.names();
        let mut chosen = Vec::new();
        for name in sensors {
            chosen.append(&mut matching_names(name, &names)?);
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen.retain(|&sensor| !matches!(self.sensors()[sensor].role, Role::Counter | Role::Ignored));
        if chosen.is_empty() {
            return Err(Error::Setting(
                "name a sensor whose level is watched; counters and ignored ones have none".into(),
            ));
        }
        let tables = [stretch.select_or_missing(&names)?];
        let tables = at_one_pace(&tables, &mut Some(self.recipe().clone()), &mut Vec::new())?;
        let mut rows = rows_of(tables.iter());
        select_off(&mut rows, self.plant().running.as_ref());
        let mut assets: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
        for row in &rows {
            assets.entry(row.asset()).or_default().extend(Some(row).filter(|row| row.selection != Selection::Off));
        }
        if assets.is_empty() {
            return Err(Error::Data("the stretch has no rows".to_owned()));
        }

        let mut model = self.clone();
        let mut sentences = Vec::new();
        for (asset, rows) in assets {
            let known = &self.plant().adjustment.assets;
            let has_baseline = known.known.contains_key(asset);
            if let Some(typical) = known.typical.as_ref().filter(|_| chosen.len() == self.adjustable()) {
                // No sensor is left to tell what another should read, so the asset is measured as in a fit.
                if (rows.len() as f64) < LEAST_READINGS {
                    return Err(too_short(&format!("{asset:?}")));
                }
                let baseline = typical.baseline(&tallies(rows.iter().copied(), names.len()));
                sentences.push(format!("gave {asset:?} a new baseline, from {} rows", rows.len()));
                model.header.plant.adjustment.assets.known.insert(asset.to_owned(), baseline);
                continue;
            }
            if known.typical.is_some() && !has_baseline {
                return Err(Error::Data(match asset {
                    "" => "each asset of this model has its own baseline; name the column of assets with `--stream`"
                        .into(),
                    _ => format!(
                        "the model has no baseline for {asset:?} yet; accept all its sensors, with the name \"*\""
                    ),
                }));
            }
            let frame = self.plant().adjustment.frame_of(asset);
            let of_asset = if asset.is_empty() { String::new() } else { format!(" of {asset}") };
            for (&sensor, line) in chosen.iter().zip(self.lines(frame, &rows, &chosen)) {
                let name = format!("{}{of_asset}", plain_name(&names[sensor]));
                let line = line.ok_or_else(|| too_short(&name))?;
                sentences.push(self.acceptance(&name, sensor, line));
                model.move_range(sensor, line, asset.is_empty() && !has_baseline);
                if asset.is_empty() && !has_baseline {
                    model.recalibrate(sensor, line);
                } else {
                    let old = frame.line(sensor);
                    let baselines = &mut model.header.plant.adjustment.assets.known;
                    baselines.entry(asset.to_owned()).or_insert_with(|| vec![LinearMap::SAME; names.len()])[sensor] =
                        LinearMap { from: line.from, to: old.apply(line.to), gain: line.gain * old.gain };
                }
            }
        }
        let mut header = model.header;
        header.summary.notes.extend_from_slice(&sentences);
        header.fingerprint =
            checksum(&serde_json::json!([&header.fingerprint, &header.sensors, &header.plant]), &self.arrays);
        Ok((Self::assemble(header, model.arrays)?, sentences))
    }

    /// Tells the user of the `line` from the new readings of a `sensor` to its old ones.
    fn acceptance(&self, name: &str, sensor: usize, line: LinearMap) -> String {
        let unit = self.unit_suffix(sensor);
        let precision = self.sensors()[sensor].deviation.min((line.from - line.to).abs()).max(1e-5 * line.to.abs());
        let from = number(line.from, precision / line.gain.abs());
        let to = number(line.to, precision);
        let scale = if line.gain == 1.0 {
            "a new zero".to_owned()
        } else {
            format!("{:.3} times its old scale", line.gain.recip())
        };
        format!("accepted {name} at {from}{unit} where {to}{unit} was expected, with {scale}")
    }

    /// The number of sensors that have a level.
    fn adjustable(&self) -> usize {
        self.sensors().iter().filter(|sensor| !matches!(sensor.role, Role::Counter | Role::Ignored)).count()
    }

    /// For each of the `chosen` sensors, the line from its readings in `rows` to those that it used to give.
    fn lines(&self, frame: Frame, rows: &[&Row], chosen: &[usize]) -> Vec<Option<LinearMap>> {
        let sensors = self.sensors();
        let has_predictor =
            (0..sensors.len()).any(|other| sensors[other].role == Role::Level && !chosen.contains(&other));
        let mut comparisons = vec![Comparison::default(); chosen.len()];
        for (index, row) in rows.iter().enumerate() {
            let follows = index > 0 && row.follows(rows[index - 1]);
            let readings = self.readings_without(row, &[]);
            let mut adjusted = self.readings_without(row, chosen);
            frame.apply(&mut adjusted);
            let all_expected = self.expected_adjusted(&adjusted, &[]);
            for (&sensor, comparison) in chosen.iter().zip(&mut comparisons) {
                let mut expected = all_expected[sensor];
                if sensors[sensor].role == Role::Input || (!has_predictor && sensors[sensor].role == Role::Level) {
                    // An input has been estimated from the sensors that follow it, if any do.
                    expected.value =
                        Some(adjusted[sensor]).filter(|value| value.is_finite()).unwrap_or(sensors[sensor].mean);
                    expected.band = BAND_DEVIATIONS * sensors[sensor].deviation;
                }
                let expected = frame.expected(sensor, expected, &adjusted);
                let is_there = readings[sensor].is_finite();
                comparison.readings.add(readings[sensor], follows);
                comparison.expected.add(if is_there { expected.value } else { f64::NAN }, follows);
                comparison.noise.add(expected.band / BAND_DEVIATIONS, follows);
            }
        }
        let line = |(&sensor, comparison): (&usize, &Comparison)| {
            let line = comparison.line(sensors[sensor].role, sensors[sensor].spread / frame.line(sensor).gain)?;
            if sensors[sensor].role != Role::Input {
                return Some(line);
            }
            let others: Vec<usize> = chosen.iter().copied().filter(|&other| other != sensor).collect();
            let rows = rows.iter().map(|row| self.readings_without(row, &others)).collect();
            Some(InputStretch { model: self, frame, input: sensor, rows }.best_line(line))
        };
        chosen.iter().zip(&comparisons).map(line).collect()
    }

    /// The readings of a `row`, with NaN for error codes and for some `sensors`.
    fn readings_without(&self, row: &Row, sensors: &[usize]) -> Vec<f64> {
        let without_code =
            |(&reading, habit): (&f64, &Habit)| if habit.codes.contains(&reading) { f64::NAN } else { reading };
        let mut readings: Vec<f64> = row.readings.iter().zip(&self.header.habits).map(without_code).collect();
        sensors.iter().for_each(|&sensor| readings[sensor] = f64::NAN);
        readings
    }

    /// Moves the range that a `sensor`'s readings are known to have, or only widens it unless `is_everywhere`.
    fn move_range(&mut self, sensor: usize, line: LinearMap, is_everywhere: bool) {
        let habit = &mut self.header.habits[sensor];
        let lowest = line.undo(habit.lowest);
        let highest = line.undo(habit.highest);
        habit.lowest = if is_everywhere { lowest } else { lowest.min(habit.lowest) };
        habit.highest = if is_everywhere { highest } else { highest.max(habit.highest) };
    }

    /// Describes a `sensor` in its new readings, so that they cost a row nothing.
    fn recalibrate(&mut self, sensor: usize, line: LinearMap) {
        let scale = line.gain.recip();
        self.header.plant.adjustment.dependence.recalibrate(sensor, |old| line.undo(old), scale);
        if let Some(condition) = &mut self.header.plant.running {
            condition.recalibrate(sensor, |old| line.undo(old));
        }
        let sensor = &mut self.header.sensors[sensor];
        sensor.mean = line.undo(sensor.mean);
        sensor.deviation *= scale;
        sensor.spread *= scale;
        sensor.band = sensor.band.map(|band| band * scale);
    }
}
