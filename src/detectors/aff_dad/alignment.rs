//! Aligning regions. Every way is linear in the sensors, so each gives one matrix: sensors x cells.

use nalgebra::DMatrix;

use super::{AffDad, Alignment};
use crate::stats::moments::inverse;
use crate::stats::random::normal;
use crate::{Error, Result};

/// The most cells in the padded grid.
const MAX_CELLS: usize = 2048;

impl AffDad {
    /// The map from the sensors, which have this `covariance`, to the aligned grid. `regions` list their columns.
    pub(super) fn align(
        &self,
        mut regions: Vec<Vec<usize>>,
        covariance: &DMatrix<f64>,
        rng: &mut fastrand::Rng,
    ) -> Result<DMatrix<f64>> {
        let sensors = covariance.nrows();
        let rest: Vec<_> = (0..sensors).filter(|sensor| !regions.iter().any(|list| list.contains(sensor))).collect();
        if !rest.is_empty() {
            regions.push(rest);
        }
        let largest = regions.iter().max_by_key(|region| region.len()).map_or(&[][..], Vec::as_slice);
        if regions.len() < 2 || self.alignment == Alignment::Off {
            return Ok(DMatrix::identity(sensors, sensors));
        }
        if regions.len() * largest.len() > MAX_CELLS {
            return Err(Error::Setting(format!(
                "`aff-dad.regions` pad to more than {MAX_CELLS} cells; split the largest region"
            )));
        }

        let mut padded = DMatrix::zeros(sensors, regions.len() * largest.len());
        for (region, first) in regions.iter().zip((0..).step_by(largest.len())) {
            let (present, absent) = largest.split_at(region.len());
            let fill = self.fill(covariance, present, absent)?;
            for (device, &sensor) in region.iter().enumerate() {
                padded[(sensor, first + device)] = 1.0;
                padded.view_mut((sensor, first + present.len()), (1, absent.len())).copy_from(&fill.row(device));
            }
        }
        if self.alignment != Alignment::Sampling {
            return Ok(padded);
        }
        // The paper's grid is smaller than the number of regions one way, and than the smallest region the other.
        let smallest = regions.iter().map(Vec::len).min().unwrap_or(1);
        let sampling = self.sampling(padded.ncols(), (regions.len() - 1) * (smallest - 1).max(1), rng);
        Ok(padded * sampling)
    }

    /// The map from a short region's devices to its empty places. Those are where the largest region has the sensors
    /// `present` and `absent`.
    fn fill(&self, covariance: &DMatrix<f64>, present: &[usize], absent: &[usize]) -> Result<DMatrix<f64>> {
        let devices = present.len();
        Ok(match self.alignment {
            Alignment::Mean => DMatrix::from_element(devices, absent.len(), 1.0 / devices as f64),
            Alignment::Nearest => DMatrix::from_fn(devices, absent.len(), |device, _| f64::from(device + 1 == devices)),
            Alignment::Regression => {
                let rows = covariance.select_rows(present);
                inverse(rows.select_columns(present))? * rows.select_columns(absent)
            }
            Alignment::Sampling | Alignment::Off => DMatrix::zeros(devices, absent.len()),
        })
    }

    /// The map from `cells` to `outputs`: each sample draws a cell for each output, and has one weight of the 1 x 1
    /// convolution. Cells are dealt as from a pack of cards, so that none is left out.
    fn sampling(&self, cells: usize, outputs: usize, rng: &mut fastrand::Rng) -> DMatrix<f64> {
        let samples = self.samples.max(cells.div_ceil(outputs));
        let mut map = DMatrix::zeros(cells, outputs);
        let mut pack: Vec<_> = (0..cells).collect();
        let mut dealt = 0;
        for _ in 0..samples {
            let weight = normal(rng) / (samples as f64).sqrt();
            for output in 0..outputs {
                if dealt % cells == 0 {
                    rng.shuffle(&mut pack);
                }
                map[(pack[dealt % cells], output)] += weight;
                dealt += 1;
            }
        }
        map
    }
}
