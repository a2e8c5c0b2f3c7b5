//! The ways in which rows can reach a monitor, which must all give the same verdicts.

use super::measure::{reference, worst};
use super::methods::readings;
use crate::{Gpu, Model, Monitor, Result, Verdict};

/// The rows of the run that is compared.
const ROWS: usize = 48;

/// One way of scoring a run. Each has kernels or rings of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// A call for each row.
    RowByRow,
    /// One call for all rows.
    Batch,
    /// In turn with other streams.
    Fleet,
    /// The same in a fleet so large that its rings hold 16 bits.
    LargeFleet,
}

impl Path {
    /// Every path.
    pub const ALL: [Self; 4] = [Self::RowByRow, Self::Batch, Self::Fleet, Self::LargeFleet];

    /// Its name in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::RowByRow => "row by row",
            Self::Batch => "in a batch",
            Self::Fleet => "in a fleet",
            Self::LargeFleet => "in a large fleet",
        }
    }

    /// The most that [`difference`](Self::difference) may be.
    pub fn allowed(self) -> f64 {
        if self == Self::LargeFleet { 2e-4 } else { 1e-4 }
    }

    /// How far its verdicts on `gpu` lie from those of a batch on the `cpu` adapter, over a run with a missing value and
    /// a fault: the largest relative difference of a score, or a tenth of that of a share of the blame.
    pub fn difference(self, gpu: &Gpu, model: &Model) -> Result<f64> {
        let expected = Self::Batch.score(&reference()?, model)?;
        let of_row = |(found, expected): (&Verdict, &Verdict)| {
            let shares = found.shares.iter().zip(&expected.shares).map(|(a, b)| f64::from((a - b).abs()) / 10.0);
            worst(shares.chain([(found.score - expected.score).abs() / expected.score.max(0.1)]))
        };
        Ok(worst(self.score(gpu, model)?.iter().zip(&expected).map(of_row)))
    }

    /// The verdicts on one simulated run.
    fn score(self, gpu: &Gpu, model: &Model) -> Result<Vec<Verdict>> {
        let sensors = model.sensors().len();
        let own = run_with_fault(2, sensors)?;
        let streams = match self {
            Self::RowByRow | Self::Batch => 1,
            Self::Fleet => 2,
            Self::LargeFleet => crate::detectors::LARGE_FLEET,
        };
        let mut monitor = Monitor::fleet(gpu, model, streams)?;
        monitor.keep_shares(true);
        match self {
            Self::RowByRow => own.chunks(sensors).map(|row| monitor.push(row)).collect(),
            Self::Batch => monitor.score(&own),
            Self::Fleet | Self::LargeFleet => {
                let turns = [monitor.stream("other")?, monitor.stream("own")?].repeat(ROWS);
                let other = run_with_fault(3, sensors)?;
                let rows: Vec<f64> = other
                    .chunks(sensors)
                    .zip(own.chunks(sensors))
                    .flat_map(|(other, own)| [other, own].concat())
                    .collect();
                // The last row comes alone.
                let last = turns.len() - 1;
                let mut verdicts = monitor.tick(&turns[..last], &rows[..last * sensors])?;
                verdicts.append(&mut monitor.tick(&turns[last..], &rows[last * sensors..])?);
                // Every second verdict is of its own stream.
                Ok(verdicts.into_iter().skip(1).step_by(2).collect())
            }
        }
    }
}

/// Simulated rows with a missing value, and then a fault in the last sensor.
fn run_with_fault(seed: u64, sensors: usize) -> Result<Vec<f64>> {
    let mut values = readings(seed, ROWS, sensors)?.values().to_vec();
    values[ROWS / 4 * sensors] = f64::NAN;
    values[ROWS / 2 * sensors - 1..].iter_mut().step_by(sensors).for_each(|value| *value += 5.0);
    Ok(values)
}
