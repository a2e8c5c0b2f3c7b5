//! The drift that a history itself shows, by which a fit's promise of false alarms is widened.
//!
//! Held-out rows lie among the training rows, so they cannot show that a plant moves on. The later half of the history
//! can: a monitor is fitted on the earlier half alone, and its alarms in the later one are counted. It has only the
//! model's quick methods, since fitting a network again would add a quarter to the time.

use std::collections::BTreeMap;

use super::fit::Fit;
use super::history::Row;
use super::instructions::Instructions;
use super::screening::Screened;
use super::training::Training;
use crate::detectors::HeldOut;
use crate::gpu::Gpu;
use crate::monitor::model::summary::Summary;
use crate::monitor::scoring::monitor::Monitor;
use crate::monitor::scoring::tick::Tick;
use crate::table::Recipe;
use crate::{Config, Method, Result};

/// Half a history shows nothing with fewer rows than this, or than this many for each sensor.
const LEAST_ROWS: usize = 100;
const ROWS_PER_SENSOR: usize = 3;

/// The share of the later half of a `screened` history that alarms under a model of the earlier half. It is `None` if
/// the rows are too few.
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
        let readings: Vec<f64> = later.iter().flat_map(|row| row.readings.iter().copied()).collect();
        let gaps: Vec<bool> = (0..later.len()).map(|row| row > 0 && !later[row].follows(later[row - 1])).collect();
        let stream = monitor.stream(asset)?;
        let verdicts = monitor.run(Tick { gaps: &gaps, ..Tick::plain(&vec![stream; later.len()], &readings) })?;
        monitor.forget(stream)?;
        alarms += verdicts.iter().filter(|verdict| verdict.alarm).count();
        judged += verdicts.len();
    }
    Ok(Some(alarms as f64 / judged as f64))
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
