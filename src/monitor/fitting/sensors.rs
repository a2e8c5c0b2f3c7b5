//! Describing each sensor from its training readings.

use super::counters::recognise_counter;
use super::history::{Row, for_columns};
use super::instructions::Instructions;
use super::wander::wanders;
use crate::detectors::Calibration;
use crate::monitor::model::sensors::{Role, Sensor, Wander};
use crate::plant::Purpose;
use crate::stats::moments::mean_and_deviation;

/// The least share of a sensor's variance that is taken to be noise.
const LEAST_NOISE: f64 = 1e-6;

/// What may be watched in a sensor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watching {
    /// Its level, whatever it does.
    Levels,
    /// Its steps instead, if it wanders.
    LevelsOrSteps,
}

/// Describes each sensor from `history`. One that moves only in the `spare` rows is not constant.
pub(crate) fn describe(history: &[Row], spare: &[Row], instructions: &Instructions, watching: Watching) -> Vec<Sensor> {
    let names = &instructions.names;
    let calibration = &instructions.config.calibration;
    let follows: Vec<bool> = history.windows(2).map(|pair| pair[1].follows(&pair[0])).collect();
    let runs: Vec<usize> = history.iter().map(|row| row.run).collect();
    for_columns(history, names.len(), |index, readings| {
        let purpose = instructions.settings[index].role;
        let mut sensor = Sensor::learn(
            &names[index],
            readings,
            (watching == Watching::LevelsOrSteps).then_some(&follows),
            purpose,
            calibration,
        );
        if sensor.role == Role::Constant && !spare.is_empty() {
            readings.extend(spare.iter().map(|row| row.readings[index]));
            sensor = Sensor::learn(&names[index], readings, None, purpose, calibration);
        } else if sensor.role != Role::Constant && purpose.is_none() {
            recognise_counter(&mut sensor, readings, &runs);
        }
        sensor.role = instructions.unwatched_role(index).unwrap_or(sensor.role);
        sensor
    })
}

impl Sensor {
    /// Describes a sensor. It may be found to drift if told which of its `readings` the next one `follows`, and
    /// is then taken to if the plant file gives it that `purpose`.
    pub(crate) fn learn(
        name: &str,
        readings: &[f64],
        follows: Option<&[bool]>,
        purpose: Option<Purpose>,
        calibration: &Calibration,
    ) -> Self {
        let mut measured: Vec<f64> = readings.iter().copied().filter(|reading| reading.is_finite()).collect();
        let (mean, deviation) = mean_and_deviation(measured.iter().copied());
        let mut sensor = Self {
            name: name.to_owned(),
            role: Role::Constant,
            mean,
            deviation,
            unit: None,
            low: None,
            high: None,
            band: None,
            counts_down: false,
            offsets_beyond: None,
            wander: None,
            spread: 0.0,
            noise: 0.0,
        };
        // A calculated constant may differ in the last bits of its `f64`.
        if deviation <= 1e-13 * mean.abs() {
            return sensor;
        }
        let pairs = readings.windows(2).zip(follows.unwrap_or_default()).filter(|(_, follows)| **follows);
        let steps: Vec<f64> =
            pairs.map(|(pair, _)| (pair[1] - pair[0]).powi(2)).filter(|step| step.is_finite()).collect();
        let drifts = match purpose {
            None => 2 * steps.len() > measured.len() && wanders(&measured, calibration),
            Some(purpose) => purpose == Purpose::Steps && !steps.is_empty(),
        };
        let variance = if drifts { steps.iter().sum::<f64>() / steps.len() as f64 } else { deviation.powi(2) };
        sensor.wander = drifts.then(|| Wander::of(&measured, mean));
        measured.sort_unstable_by(f64::total_cmp);
        let gaps = measured.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
        let rounding = gaps.fold(f64::INFINITY, f64::min).powi(2) / 12.0;
        sensor.role = if drifts { Role::Steps } else { Role::Level };
        sensor.spread = (variance + rounding).sqrt().max(1e-150);
        sensor.noise = rounding / sensor.spread.powi(2) + LEAST_NOISE;
        sensor
    }
}
