//! Checking each sensor's health before a row is scored.
//!
//! A known error code and the readings of a frozen sensor count as missing, so that they hide no fault in the process.
//! Readings that have lost decimals are masked as rough, so that their rounding is not taken for one.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::admission::{Admission, Pause, PlantState};
use super::carry::Succession;
use super::tick::Tick;
use super::track::Track;
use crate::monitor::model::Model;
use crate::monitor::model::habits::{Habit, is_multiple};
use crate::monitor::model::impute::rounding_mask;
use crate::monitor::model::plant::Plant;
use crate::monitor::model::sensors::Role;
use crate::table::plain_name;

/// The user is told of rounding after this many readings, beyond twice those that show it.
const NOTE_AFTER: u32 = 10;

/// What is wrong with a sensor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ailment {
    /// It has repeated this reading for far longer than it ever did in training.
    Frozen(f64),
    /// It has given no value for far longer than it usually did in training.
    Silent,
}

/// A sensor that ails in a row.
#[derive(Clone, Copy)]
pub(crate) struct Trouble {
    pub sensor: usize,
    pub ailment: Ailment,
    /// For how many readings, or rows without one, it has been so.
    pub rows: u32,
    /// Whether it is frozen at a value that cannot be right: the other sensors would move it, or it was never there.
    pub is_contradicted: bool,
}

/// The health of one stream's sensors. It is empty before the first row.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Health {
    /// Each sensor's last reading.
    last: Vec<f64>,
    /// The sensors whose last reading was not plainly healthy, in order, with their tracks.
    watched: Vec<(usize, Track)>,
    /// Where it stands with the plant file.
    #[serde(default)]
    pub situation: PlantState,
}

impl Health {
    /// Whether one that was read from a file suits a model with this many sensors.
    pub fn fits(&self, sensors: usize) -> bool {
        let is_in_order = self.watched.is_sorted_by(|a, b| a.0 < b.0);
        self.situation.fits(sensors) && is_in_order && self.watched.last().is_none_or(|&(sensor, _)| sensor < sensors)
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.last.clone_from(&other.last);
        self.watched.clone_from(&other.watched);
        self.situation.copy_from(&other.situation);
    }

    /// Goes over to a new model.
    pub fn carry_over(&mut self, succession: &Succession) {
        self.situation.carry_over(&succession.columns);
        if self.last.is_empty() {
            return;
        }
        self.last = succession.values(&self.last, 0.0).collect();
        let track = |(sensor, column): (usize, &Option<usize>)| match *column {
            Some(old) => self.watched.iter().find(|watched| watched.0 == old).map(|&(_, track)| (sensor, track)),
            None => Some((sensor, Track::default())),
        };
        self.watched = succession.columns.iter().enumerate().filter_map(track).collect();
    }

    /// Masks the values of the last row's rounded sensors as rough. `mask` is that of the `varying` sensors.
    pub fn mask_rounded(&self, model: &Model, varying: &[usize], mask: &mut [f32]) {
        for &(index, track) in &self.watched {
            let Some(column) = varying.binary_search(&index).ok().filter(|&column| mask[column] == 0.0) else {
                continue;
            };
            let habit = &model.header.habits[index];
            if let Some(step) = track.coarse_step(habit).filter(|_| !habit.rests.contains(&track.last)) {
                let sensor = &model.sensors()[index];
                // A step from row to row has the errors of two readings.
                let reach = if sensor.role == Role::Steps { step } else { step / 2.0 };
                mask[column] = rounding_mask(reach / sensor.spread);
            }
        }
    }
}

/// What was found in one row.
#[derive(Default)]
pub(crate) struct Inspection {
    /// Its readings if any was blanked, or else nothing.
    blanked: Vec<f64>,
    troubles: Vec<Trouble>,
    pub admission: Admission,
}

impl Inspection {
    /// For a row that is not checked.
    pub fn clear(&mut self) {
        self.blanked.clear();
        self.troubles.clear();
    }

    /// The row, which came with these `readings`.
    pub fn checked<'a>(&'a self, readings: &'a [f64]) -> Checked<'a> {
        let Admission { pause, adjusted, .. } = &self.admission;
        let measured = if pause.is_some() {
            adjusted
        } else if self.blanked.is_empty() {
            readings
        } else {
            &self.blanked
        };
        Checked { readings: if adjusted.is_empty() { measured } else { adjusted }, measured, troubles: &self.troubles }
    }

    /// Adjusts a row that came with these `readings` and has been checked, or learns a baseline from it.
    pub fn admit(&mut self, plant: &Plant, situation: &mut PlantState, readings: &[f64], tick: Tick, index: usize) {
        let measured = if self.blanked.is_empty() { readings } else { &self.blanked };
        if !situation.lacks_baseline(plant) {
            return self.admission.adjust(plant, situation, measured);
        }
        if !tick.is_replay {
            situation.learn(plant, measured, tick.follows_gap(index));
        }
        self.admission.pause(Pause::FirstStretch, readings.len());
    }
}

/// A row after its sensors were checked.
#[derive(Clone, Copy)]
pub(crate) struct Checked<'a> {
    /// As the detectors are to take them: `measured`, and then adjusted.
    pub readings: &'a [f64],
    /// With NaN for codes and frozen readings, and throughout a row that is not judged.
    pub measured: &'a [f64],
    pub troubles: &'a [Trouble],
}

/// Checks rows, on any number of threads.
pub(crate) struct Inspector {
    /// For each sensor, the inverse of the finest rounding that matters, or NaN.
    per_unit: Vec<f64>,
    /// Its codes lie from the first of these to the second.
    lowest_codes: Vec<f64>,
    highest_codes: Vec<f64>,
    /// The sensors whose rounding has had its note.
    noted: Vec<AtomicBool>,
    /// Sentences for the user that have not been taken yet.
    notes: Mutex<Vec<String>>,
}

impl Inspector {
    pub fn new(model: &Model) -> Self {
        let habits = model.header.habits.iter();
        let per_unit = |habit: &Habit| habit.rounding.as_ref().map_or(f64::NAN, |rounding| rounding.finest.recip());
        Self {
            per_unit: habits.clone().map(per_unit).collect(),
            lowest_codes: habits.clone().map(|habit| habit.codes.iter().copied().fold(f64::NAN, f64::min)).collect(),
            highest_codes: habits.map(|habit| habit.codes.iter().copied().fold(f64::NAN, f64::max)).collect(),
            noted: model.sensors().iter().map(|_| AtomicBool::new(false)).collect(),
            notes: Mutex::default(),
        }
    }

    pub fn add_note(&mut self, note: String) {
        self.notes.get_mut().unwrap_or_else(PoisonError::into_inner).push(note);
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(self.notes.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Checks the next `readings` of a stream with this `health`. Says whether any sensor is being rounded.
    #[inline(always)]
    pub fn check(&self, model: &Model, health: &mut Health, readings: &[f64], inspection: &mut Inspection) -> bool {
        inspection.clear();
        if health.last.len() != readings.len() {
            health.last = vec![0.0; readings.len()];
            health.watched = (0..readings.len()).map(|sensor| (sensor, Track::default())).collect();
        }
        if self.count_plain(readings, &health.last, 0..readings.len()) == readings.len() {
            health.last.copy_from_slice(readings);
            health.watched.clear();
            return false;
        }
        self.check_each(model, health, readings, inspection)
    }

    /// How many of some `sensors` are plainly healthy, which leaves nothing to remember but the reading.
    #[inline(always)]
    fn count_plain(&self, readings: &[f64], last: &[f64], sensors: Range<usize>) -> usize {
        let codes = self.lowest_codes[sensors.clone()].iter().zip(&self.highest_codes[sensors.clone()]);
        let pairs = readings[sensors.clone()].iter().zip(&last[sensors.clone()]);
        let mut count = 0;
        for (((&reading, &last), &per_unit), (&lowest, &highest)) in pairs.zip(&self.per_unit[sensors]).zip(codes) {
            let may_be_code = (lowest <= reading) & (reading <= highest);
            let has_moved = reading.is_finite() & (reading != last) & (reading != 0.0);
            count += usize::from(has_moved & !may_be_code & !is_multiple(reading, per_unit));
        }
        count
    }

    fn check_each(&self, model: &Model, health: &mut Health, readings: &[f64], inspection: &mut Inspection) -> bool {
        let Health { last, watched, .. } = health;
        let is_plain = |sensor: usize, last: &[f64]| self.count_plain(readings, last, sensor..sensor + 1) == 1;
        watched.retain(|&(sensor, _)| !is_plain(sensor, last));
        let mut any_is_rounded = false;
        let mut place = 0;
        for (sensor, &reading) in readings.iter().enumerate() {
            if watched.get(place).is_none_or(|&(next, _)| next != sensor) {
                if is_plain(sensor, last) {
                    last[sensor] = reading;
                    continue;
                }
                watched.insert(place, (sensor, Track { last: last[sensor], repeats: 1, ..Track::default() }));
            }
            let track = &mut watched[place].1;
            place += 1;
            if !self.examine(model, sensor, track, reading, &mut inspection.troubles) {
                if inspection.blanked.is_empty() {
                    inspection.blanked.extend_from_slice(readings);
                }
                inspection.blanked[sensor] = f64::NAN;
            }
            last[sensor] = track.last;
            any_is_rounded |= track.coarse_step(&model.header.habits[sensor]).is_some();
        }
        any_is_rounded
    }

    /// Takes in a reading that is not plainly healthy, and says whether it may stand.
    fn examine(
        &self,
        model: &Model,
        index: usize,
        track: &mut Track,
        reading: f64,
        troubles: &mut Vec<Trouble>,
    ) -> bool {
        let habit = &model.header.habits[index];
        let sensor = &model.sensors()[index];
        let is_code = habit.codes.contains(&reading);
        if is_code || !reading.is_finite() {
            track.absent = track.absent.saturating_add(1);
            if track.absent >= habit.silent_after {
                let silent =
                    Trouble { sensor: index, ailment: Ailment::Silent, rows: track.absent, is_contradicted: false };
                troubles.push(silent);
            }
            return !is_code;
        }
        // Zero and a resting value are as round as ever, and say nothing.
        if let Some(rounding) = habit.rounding.as_ref().filter(|_| reading != 0.0 && !habit.rests.contains(&reading)) {
            track.follow_rounding(rounding, reading);
            let has_lasted = track.rounded >= rounding.readings.saturating_mul(2).saturating_add(NOTE_AFTER);
            let is_news = has_lasted && !self.noted[index].load(Ordering::Relaxed);
            // A sensor that has run into a round limit, such as 100%, has not been rounded.
            let is_in_range = (habit.lowest - track.step..=habit.highest + track.step).contains(&reading);
            if is_news && is_in_range && !self.noted[index].swap(true, Ordering::Relaxed) {
                self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(format!(
                    "{} now comes in steps of {}, coarser than in training; changes within a step raise no alarm",
                    plain_name(&sensor.name),
                    track.coarse_step(habit).unwrap_or(track.step) as f32
                ));
            }
        }
        track.repeats = if reading == track.last { track.repeats.saturating_add(1) } else { 1 };
        track.last = reading;
        track.absent = 0;
        let is_frozen = track.is_frozen(sensor, habit);
        if is_frozen {
            let usual = habit.lowest - sensor.deviation..=habit.highest + sensor.deviation;
            let is_contradicted = habit.is_related || !usual.contains(&reading);
            troubles.push(Trouble {
                sensor: index,
                ailment: Ailment::Frozen(reading),
                rows: track.repeats,
                is_contradicted,
            });
        }
        !is_frozen
    }
}
