//! The level of a sensor that wanders.
//!
//! Its training rows hold too few independent values to show its normal level, so the detectors see only its steps.
//! Steps hide a slow climb. So the level gets a band of its own, wide enough for the wander that training showed.

use crate::detectors::Calibration;
use crate::monitor::model::sensors::{Role, Sensor, Wander};
use crate::monitor::model::words::listed;
use crate::stats::moments::{independent_count, mean_and_deviation, quantile};
use crate::table::plain_name;

/// A step is a jump beyond this many times the size that 98 in 100 stay within.
const JUMP: f64 = 2.0;
/// Jumps make a sensor's levels if their running sum has at least this share of its variance.
const BY_JUMPS: f64 = 0.5;

/// Whether `readings` wander. Those that only jump between levels, as a set point does, have modes and do not.
pub(crate) fn wanders(readings: &[f64], calibration: &Calibration) -> bool {
    let few = calibration.wander_rows;
    independent_count(readings) < few && !jumps_between_levels(readings, few)
}

/// Within their levels, such readings are worth far more than a `few` independent ones.
fn jumps_between_levels(readings: &[f64], few: f64) -> bool {
    let steps = readings.windows(2).map(|pair| pair[1] - pair[0]);
    let jump = JUMP * quantile(&mut steps.clone().map(f64::abs).collect::<Vec<_>>(), 0.98);
    let (_, deviation) = mean_and_deviation(readings.iter().copied());
    // A slow level that is logged coarsely is all jumps too, but small ones beside its range.
    if steps.clone().all(|step| step.abs() < deviation) {
        return false;
    }

    // A spike is two jumps that leave the level where it was.
    let jumped = steps.scan(0.0, |sum, step| {
        *sum += if step.abs() > jump { step } else { 0.0 };
        Some(*sum)
    });
    let (_, deviation_of_jumps) = mean_and_deviation(jumped);
    if deviation_of_jumps.powi(2) < BY_JUMPS * deviation.powi(2) {
        return false;
    }

    let mut within_levels = Vec::new();
    for stretch in readings.chunk_by(|a, b| (b - a).abs() <= jump) {
        let (level, _) = mean_and_deviation(stretch.iter().copied());
        within_levels.extend(stretch.iter().map(|reading| reading - level));
    }
    independent_count(&within_levels) >= 3.0 * few
}

impl Wander {
    /// From the `measured` readings in time order, and their `mean`.
    pub fn of(measured: &[f64], mean: f64) -> Self {
        let count = measured.len() as f64;
        // These times run from -1/2 to 1/2, and so have a variance of 1/12.
        let times = (0..measured.len()).map(|row| (row as f64 + 0.5) / count - 0.5);
        let covariance = times.zip(measured).map(|(time, reading)| time * (reading - mean)).sum::<f64>() / count;
        let farthest = measured.iter().map(|reading| (reading - mean).abs()).fold(0.0, f64::max);
        Self { trend: 12.0 * covariance, farthest }
    }
}

/// Gives each wandering sensor its band, and returns a note for the user if there is one.
///
/// A band has a few deviations for wander about the mean, and a share of the trend, which may well go on. It always
/// holds every training reading, with a deviation to spare.
pub(crate) fn give_bands(sensors: &mut [Sensor], calibration: &Calibration) -> Option<String> {
    let mut described = Vec::new();
    for sensor in sensors.iter_mut().filter(|sensor| sensor.role == Role::Steps) {
        let Some(Wander { trend, farthest }) = sensor.wander else { continue };
        let usual = calibration.band_deviations * sensor.deviation + calibration.band_trend * trend.abs();
        let band = usual.max(farthest + sensor.deviation);
        sensor.band = Some(band);
        // Two digits of the band are shown.
        let decimals = (1.0 - band.log10().floor()).clamp(0.0, 20.0) as usize;
        described.push(format!(
            "{} ({:.decimals$} to {:.decimals$})",
            plain_name(&sensor.name),
            sensor.mean - band,
            sensor.mean + band
        ));
    }
    (!described.is_empty()).then(|| {
        let words = "drifting in training, so they alarm only on a sudden change or outside a wide band";
        format!("{words}, which a longer history would narrow: {}", listed(&described))
    })
}
