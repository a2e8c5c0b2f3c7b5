//! The rows that a criterion sees.

use crate::detectors::evenly;
use crate::{Config, Error, Gpu, Result, Table};

/// Standardised rows, one after another, with what is needed to fit on them.
pub(super) struct Sample<'a> {
    pub gpu: &'a Gpu,
    pub config: &'a Config,
    /// The values in a row.
    pub sensors: usize,
    pub normal: Vec<f32>,
    /// The rows of each fault.
    pub faults: Vec<Vec<f32>>,
}

impl<'a> Sample<'a> {
    /// Up to so many `rows` of the `normal` runs, evenly spread, and twice as many of the `faults` between them.
    pub fn take(gpu: &'a Gpu, config: &'a Config, normal: &[Table], faults: &[Table], rows: usize) -> Result<Self> {
        let (normal, standardised_faults) = crate::monitor::standardised(normal, faults, config)?;
        let sensors = normal.sensors;
        let rows_of_each_fault = (2 * rows / faults.len().max(1)).max(2);
        let mut sampled_faults = Vec::new();
        for (index, (values, table)) in standardised_faults.iter().zip(faults).enumerate() {
            let is_faulty = |row: usize| table.labels().is_none_or(|labels| labels.get(row) == Some(&true));
            let faulty_rows = values.chunks(sensors).enumerate().filter(|(row, _)| is_faulty(*row));
            let faulty: Vec<f32> = faulty_rows.flat_map(|(_, values)| values).copied().collect();
            let sampled = evenly(&faulty, sensors, rows_of_each_fault);
            if sampled.len() < 2 * sensors {
                let advice = "check its labels, or leave it out";
                return Err(Error::Data(format!("faulty run {} has fewer than two faulty rows; {advice}", index + 1)));
            }
            sampled_faults.push(sampled);
        }
        Ok(Self { gpu, config, sensors, normal: evenly(&normal.runs.concat(), sensors, rows), faults: sampled_faults })
    }
}
