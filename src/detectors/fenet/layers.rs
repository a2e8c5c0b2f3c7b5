//! The feature transformer layers and the decision layer.
//!
//! Each standardises its features, takes the singular values of subsets of the columns of a window, and makes
//! quadratic statistics of those: T² and Q for each subset, or in the decision layer the index.

use nalgebra::DMatrix;

use super::Fenet;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::{Affine, pca_factors, store_statistics};
use crate::detectors::stage::{Stage, chain, mapping, quadratic};
use crate::detectors::{Job, Rings, Runs};
use crate::kernels::{Activation, Matrix, SubsetSingularValues};
use crate::stats::pca::Pca;

impl Fenet {
    /// Learns every layer from the base `features` of the training rows, and adds it to `arrays`.
    pub(in crate::detectors) fn fit_layers(
        &self,
        job: &mut Job,
        mut features: Runs,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let (gpu, mut rng) = (job.gpu, fastrand::Rng::with_seed(job.seed));
        for layer in 0..=self.layers {
            let (columns, decides, mut own) = (features.sensors, layer == self.layers, Arrays::default());
            let subsets = if decides { vec![(0..columns).collect()] } else { self.subsets(columns, &mut rng) };
            let size = subsets[0].len();
            own.put("subsets", &[size], subsets.iter().flatten().map(|&column| column as f32).collect());
            let (mean, scaling) = features.standardising();
            Affine::store(&mut own, "scaling", &mean, &[scaling]);

            let flag = Matrix::zeros(gpu, 1, 1)?;
            let spectra = features.through(gpu, |rings| Ok(self.spectra(rings, &own, columns, &flag)?.0))?;
            let (mean, scaling) = spectra.standardising();
            if decides {
                store_statistics(&mut own, &mean, &[scaling]);
            } else {
                store_statistics(&mut own, &mean, &self.factors(&spectra, &scaling, size));
                features =
                    spectra.through(gpu, |_| Ok(quadratic(gpu, &own, spectra.sensors, Activation::Identity)?.0))?;
            }
            arrays.nest(&format!("layer{layer}"), own);
            (job.progress)((layer + 1) as f64 / (self.layers + 1) as f64);
        }
        Ok(())
    }

    /// The stage from `columns` base features to the index.
    pub(super) fn load_layers(
        &self,
        rings: &mut Rings,
        arrays: &Arrays,
        mut columns: usize,
        flag: &Matrix,
    ) -> Result<Stage> {
        let mut stages = Vec::new();
        for layer in 0..=self.layers {
            let own = arrays.nested(&format!("layer{layer}"));
            let (spectra, width) = self.spectra(rings, &own, columns, flag)?;
            let finish = if layer == self.layers { Activation::Root } else { Activation::Identity };
            let (statistics, count) = quadratic(&rings.gpu, &own, width, finish)?;
            stages.extend([spectra, statistics]);
            columns = count;
        }
        Ok(chain(stages))
    }

    /// Subsets of ⌊0.95 k⌋ of k `columns`: all of them, or a seeded choice if there are too many.
    fn subsets(&self, columns: usize, rng: &mut fastrand::Rng) -> Vec<Vec<usize>> {
        // Up to 20 columns one is left out, and up to 40 two are.
        let pairs = (0..columns).flat_map(|a| (0..=a).map(move |b| [a, b]));
        let mut left_out: Vec<_> = pairs.filter(|[a, b]| (a == b) == (columns <= 20)).collect();
        rng.shuffle(&mut left_out);
        left_out.truncate(self.combinations);
        left_out.sort_unstable();
        left_out.iter().map(|out| (0..columns).filter(|column| !out.contains(column)).collect()).collect()
    }

    /// The stage from features to each subset's singular values, side by side in whole quads, and their width.
    fn spectra(&self, rings: &mut Rings, arrays: &Arrays, columns: usize, flag: &Matrix) -> Result<(Stage, usize)> {
        let size = arrays.width("subsets")?;
        let numbers = arrays.rows::<f32>("subsets", &[size])?.chunks(size);
        let subsets: Vec<Vec<usize>> = numbers.map(|row| row.iter().map(|&column| column as usize).collect()).collect();
        let width = subsets.len().saturating_sub(1) * size.next_multiple_of(4) + size;
        let (scaling, _) = mapping(&rings.gpu, arrays, "scaling", columns, Activation::Clamp)?;
        let (ring, flag) = (rings.ring(1, columns, self.window)?, flag.clone());
        let spectra: Stage = Box::new(move |recording, places, x| {
            ring.push(recording, places, x)?;
            let values = SubsetSingularValues { places, ring: &ring, subsets: &subsets, unconverged: &flag };
            Ok(values.record(recording)?.joined())
        });
        Ok((chain(vec![scaling, spectra]), width))
    }

    /// The factors of T² and Q for each subset of `size` among `spectra`, once `scaling` has standardised them.
    fn factors(&self, spectra: &Runs, scaling: &DMatrix<f64>, size: usize) -> Vec<DMatrix<f64>> {
        let of_subset = |first: usize| {
            // The singular values are far from zero, so they are centred before they are multiplied.
            let rows: Vec<f64> =
                spectra.windows(1).flat_map(|row| &row[first..first + size]).map(|&x| x.into()).collect();
            let mut values = DMatrix::from_row_slice(rows.len() / size, size, &rows);
            values.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
            values *= scaling.view((first, first), (size, size));
            let pca = Pca::of(&(values.tr_mul(&values) / (values.nrows().max(2) - 1) as f64));
            pca_factors(&pca, self.variance).map(|factor| scaling.columns(first, size) * factor)
        };
        (0..spectra.sensors).step_by(size.next_multiple_of(4)).flat_map(of_subset).collect()
    }
}
