//! The drift that a history itself shows, by which a fit's promise of false alarms is widened.
//!
//! Held-out rows lie among the training rows, so they cannot show that a plant moves on. The later half of the history
//! can: a monitor is fitted on the earlier half alone, and its alarms in the later one are counted. It has only the
//! model's quick methods, since fitting a network again would add a quarter to the time.

use std::collections::BTreeMap;

use super::fit::{Fit, MIN_ROWS};
use super::history::Row;
use super::instructions::Instructions;
use super::screening::Screened;
use super::training::Training;
use crate::detectors::HeldOut;
use crate::gpu::Gpu;
use crate::monitor::model::summary::Summary;
use crate::monitor::scoring::monitor::Monitor;
use crate::monitor::scoring::tick::Tick;
use crate::stats::moments::{independent_count, mean_and_deviation};
use crate::table::Recipe;
use crate::{Config, Method, Result};

/// Half a history shows nothing with fewer rows than this, or than this many for each sensor.
const LEAST_ROWS: usize = 100;
const ROWS_PER_SENSOR: usize = 3;
/// The most rows of one asset in which a creep is looked for.
const CREEP_ROWS: usize = 2048;
/// Chance moves a sensor by this many standard errors in one history of 2,000.
const SIGNIFICANT: f64 = 3.5;

/// The share of the later half of a `screened` history that alarms under a model of the earlier half, with any
/// creep carried on. It is `None` if the rows are too few.
pub(crate) fn later_alarm_rate(gpu: &Gpu, screened: &Screened, instructions: &Instructions) -> Result<Option<f64>> {
    if screened.rows.len() / 2 < LEAST_ROWS.max(ROWS_PER_SENSOR * instructions.names.len()) {
        return Ok(None);
    }
    let mut assets: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for run in screened.rows.chunk_by(|a, b| a.run == b.run) {
        assets.entry(run[0].asset()).or_default().extend(run);
    }

    let config = &with_quick_methods(instructions.config);
    let instructions = &Instructions { config, ..instructions.clone() };
    let earlier = assets.values().flat_map(|rows| &rows[..rows.len() / 2]).map(|&row| row.clone());
    let earlier = Screened { rows: earlier.collect(), codes: screened.codes.clone(), ..Screened::default() };
    let training = Training::learn(earlier, instructions, &mut Vec::new())?;
    let model = Fit::new(gpu, config).model(training, None, instructions, Recipe::default(), Summary::default())?;

    let mut monitor = Monitor::new(gpu, &model)?;
    let mut alarms = 0;
    let mut judged = 0;
    for (asset, rows) in assets {
        let later = &rows[rows.len() / 2..];
        let mut readings: Vec<f64> = later.iter().flat_map(|row| row.readings.iter().copied()).collect();
        let gaps: Vec<bool> = (0..later.len()).map(|row| row > 0 && !later[row].follows(later[row - 1])).collect();
        let stream = monitor.stream(asset)?;
        if let Some(Creep { sensor, offset, .. }) = Creep::plainest(&monitor, stream, &readings)? {
            readings.iter_mut().skip(sensor).step_by(model.sensors().len()).for_each(|reading| *reading += offset);
        }
        let verdicts = monitor.run(Tick { gaps: &gaps, ..Tick::plain(&vec![stream; later.len()], &readings) })?;
        monitor.forget(stream)?;
        alarms += verdicts.iter().filter(|verdict| verdict.alarm).count();
        judged += verdicts.len();
    }
    Ok(Some(alarms as f64 / judged as f64))
}

/// A sensor that reads off its expected value throughout the later half.
///
/// The centre of a stretch that follows the whole history lies twice as far from that history's as the two halves' lie
/// apart. So a creep that goes on is twice as large there, and may alarm where the later half does not.
struct Creep {
    sensor: usize,
    offset: f64,
    /// The offset in its own standard errors.
    significance: f64,
}

impl Creep {
    /// The most significant one in the later `readings` of a `stream`, if any is beyond chance.
    fn plainest(monitor: &Monitor, stream: usize, readings: &[f64]) -> Result<Option<Self>> {
        let sensors = monitor.model().sensors();
        let rows = readings.chunks(sensors.len());
        let mut residuals = vec![Vec::new(); sensors.len()];
        for row in rows.clone().step_by(rows.len().div_ceil(CREEP_ROWS).max(1)) {
            for (sensor, expected) in monitor.expected(stream, row, &[])?.into_iter().enumerate() {
                residuals[sensor].extend(Some(row[sensor] - expected.value).filter(|residual| residual.is_finite()));
            }
        }
        let creep_of = |(sensor, residuals): (usize, &Vec<f64>)| {
            let (offset, deviation) = mean_and_deviation(residuals.iter().copied());
            // The expected values have as large an error, from the earlier half.
            let error = deviation * (2.0 / independent_count(residuals)).sqrt();
            Self { sensor, offset, significance: offset.abs() / error }
        };
        let is_watched =
            |(sensor, own): &(usize, &Vec<f64>)| sensors[*sensor].role.is_scored() && own.len() >= MIN_ROWS;
        let creeps = residuals.iter().enumerate().filter(is_watched).map(creep_of);
        let beyond_chance = creeps.filter(|creep| creep.significance > SIGNIFICANT);
        Ok(beyond_chance.max_by(|a, b| a.significance.total_cmp(&b.significance)))
    }
}

/// The same settings with the methods that need one fit for their limits, or else with a plain chart.
fn with_quick_methods(config: &Config) -> Config {
    let mut quick = Config { keep: Vec::new(), ..config.clone() };
    quick.methods.retain(|&method| config.detector(method).profile().held_out == HeldOut::Own);
    if quick.methods.is_empty() {
        quick.methods.push(Method::Mahalanobis);
    }
    quick
}
