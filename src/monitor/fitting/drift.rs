//! The drift that a history itself shows, by which a fit's promise of false alarms is widened.
//!
//! Held-out rows lie among the training rows, so they cannot show that a plant moves on. The later half of the history
//! can: a plain chart is fitted on the earlier half alone, and its alarms in the later one are counted. That takes a small
//! part of a fit's time, where fitting the real methods again would double it.

use super::fit::{Fit, Fitted, statistics};
use super::limits::{Limits, NormalScores, learn_limits};
use super::rows::Rows;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::{Config, Method};
use crate::gpu::Gpu;
use crate::monitor::model::limits::LIMIT;

/// Half a history shows nothing with fewer rows than this, or than this many for each sensor.
const LEAST_ROWS: usize = 100;
const ROWS_PER_SENSOR: usize = 3;

/// The share of the later half of the `rows` that alarms on a Mahalanobis chart of the earlier half, whose limit is set
/// for the `wanted` rate. It is `None` if they are too few.
pub(crate) fn later_alarm_rate(gpu: &Gpu, rows: &Rows, wanted: f64) -> Result<Option<f64>> {
    let later = rows.count() / 2..rows.count();
    if later.start < LEAST_ROWS.max(ROWS_PER_SENSOR * rows.sensors) {
        return Ok(None);
    }
    let method = Method::Mahalanobis;
    let config = Config { false_alarms: wanted, ..Config::with_methods(&[method]) };
    let detector = config.detector(method);
    let rows = rows.rescaled_without(&later);
    let Fitted { learnt, normal_statistics } =
        Fit::new(gpu, &config).method(method, &config, &rows.first(later.start), None)?;
    let normal = vec![NormalScores { method, statistics: normal_statistics }];
    let Limits { limits, .. } = learn_limits(&mut Arrays::default(), &config, normal, &mut Vec::new())?;
    let statistics = statistics(gpu, detector, &learnt, &rows, &later)?;
    let alarms = statistics.chunks(statistics.len() / later.len()).filter(|row| limits[0].score(row) > LIMIT);
    Ok(Some(alarms.count() as f64 / later.len() as f64))
}
