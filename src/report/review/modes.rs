//! Telling a plant's operating modes apart in words.

use std::fmt;

use crate::table::{find_columns, plain_name};
use crate::{Model, Result, Status, Table, Verdict};

/// The sensors that describe a mode.
const TELLING: usize = 3;

/// One operating mode.
pub(super) struct ModeSketch {
    /// From 1.
    number: usize,
    /// Its share of the training rows.
    share: f64,
    /// The sensors that set it apart most, each with its mean in it.
    telling: Vec<(String, f64)>,
}

impl fmt::Display for ModeSketch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "mode {}, {:.0}% of the rows", self.number, 100.0 * self.share)?;
        self.telling.iter().try_for_each(|(name, mean)| write!(f, "; {} near {}", plain_name(name), rounded(*mean)))
    }
}

/// To four significant digits.
pub(super) fn rounded(number: f64) -> String {
    format!("{:?}", format!("{number:.3e}").parse().unwrap_or(number))
}

/// The modes of a `model`, from its `verdicts` on the `runs`. There are none if it has only one.
pub(super) fn sketch(model: &Model, runs: &[Table], verdicts: &[Vec<Verdict>]) -> Result<Vec<ModeSketch>> {
    let shares = model.mode_shares();
    if shares.len() < 2 {
        return Ok(Vec::new());
    }
    let sensors = model.sensors();
    let mut sums = vec![vec![0.0; sensors.len()]; shares.len()];
    let mut counts = vec![0usize; shares.len()];
    for (run, verdicts) in runs.iter().zip(verdicts) {
        let columns = find_columns(run.names(), &model.names())?;
        for (row, verdict) in verdicts.iter().enumerate() {
            let Some(mode) = verdict.mode.filter(|_| !verdict.alarm && verdict.status != Status::Off) else { continue };
            counts[mode] += 1;
            for ((sum, &column), sensor) in sums[mode].iter_mut().zip(&columns).zip(sensors) {
                // A missing reading or an error code stands at the mean.
                let offset = (run.row(row)[column] - sensor.mean) / sensor.deviation;
                *sum += if offset.abs() < 100.0 && sensor.role.is_scored() { offset } else { 0.0 };
            }
        }
    }
    let sketch = |(mode, share): (usize, f64)| {
        let mut offsets: Vec<(usize, f64)> =
            sums[mode].iter().map(|sum| sum / counts[mode].max(1) as f64).enumerate().collect();
        offsets.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let telling = offsets.iter().take(TELLING).map(|&(index, offset)| {
            let sensor = &sensors[index];
            (sensor.name.clone(), sensor.mean + offset * sensor.deviation)
        });
        ModeSketch { number: mode + 1, share, telling: telling.collect() }
    };
    Ok(shares.into_iter().enumerate().map(sketch).collect())
}
