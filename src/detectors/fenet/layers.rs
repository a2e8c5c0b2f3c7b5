//! The feature transformer layers and the decision layer.
//!
//! Each standardises its features, takes the singular values of subsets of the columns of a window, and makes
//! quadratic statistics of those: T² and Q for each subset, or in the decision layer the index.

use nalgebra::DMatrix;

use super::Fenet;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::{pca_factors, store_statistics};
use crate::detectors::stage::{Stage, Standardisation};
use crate::detectors::{Job, Rings, Runs};
use crate::kernels::{Activation, Matrix, SubsetSingularValues};
use crate::stats::pca::Pca;

/// Of up to this many columns, ⌊0.95 k⌋ leaves out one. Of up to twice as many, it leaves out two.
const ONE_LEFT_OUT: usize = 20;

impl Fenet {
    /// Learns every layer from the base `features` of the training rows, and adds it to `arrays`.
    pub(in crate::detectors) fn fit_layers(
        &self,
        job: &mut Job,
        mut features: Runs,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let gpu = job.gpu;
        let mut rng = fastrand::Rng::with_seed(job.seed);
        // Whether a window converged is checked when the model scores its training rows.
        let unconverged = Matrix::zeros(gpu, 1, 1)?;
        for layer in 0..=self.layers {
            let is_decision_layer = layer == self.layers;
            let columns = features.sensors;
            let subsets =
                if is_decision_layer { vec![(0..columns).collect()] } else { self.subsets(columns, &mut rng) };
            let subset_size = subsets[0].len();
            let mut learnt = Arrays::default();
            learnt.put("subsets", &[subset_size], subsets.iter().flatten().map(|&column| column as f32).collect());
            features.standardisation().store(&mut learnt, "scaling");

            let spectra = features.through(gpu, |rings| self.spectra(rings, &learnt, columns, &unconverged))?;
            let Standardisation { mean, scaling } = spectra.standardisation();
            if is_decision_layer {
                store_statistics(&mut learnt, &mean, &[scaling]);
            } else {
                store_statistics(&mut learnt, &mean, &self.factors(&spectra, &scaling, subset_size));
                features =
                    spectra.through(gpu, |_| Stage::quadratic(gpu, &learnt, spectra.sensors, Activation::Identity))?;
            }
            arrays.nest(&format!("layer{layer}"), learnt);
            (job.progress)((layer + 1) as f64 / (self.layers + 1) as f64);
        }
        Ok(())
    }

    /// The stage of the base `features`, followed by every layer. Its one output is the index.
    pub(super) fn add_layers(
        &self,
        features: Stage,
        rings: &mut Rings,
        arrays: &Arrays,
        unconverged: &Matrix,
    ) -> Result<Stage> {
        let mut net = features;
        for layer in 0..=self.layers {
            let learnt = arrays.nested(&format!("layer{layer}"));
            let spectra = self.spectra(rings, &learnt, net.outputs, unconverged)?;
            let activation = if layer == self.layers { Activation::Root } else { Activation::Identity };
            let statistics = Stage::quadratic(&rings.gpu, &learnt, spectra.outputs, activation)?;
            net = net.then(spectra).then(statistics);
        }
        Ok(net)
    }

    /// Subsets of ⌊0.95 k⌋ of k `columns`: all of them, or a seeded choice if there are too many.
    fn subsets(&self, columns: usize, rng: &mut fastrand::Rng) -> Vec<Vec<usize>> {
        let mut omissions = Vec::new();
        for column in 0..columns {
            if columns <= ONE_LEFT_OUT {
                omissions.push(vec![column]);
            } else {
                omissions.extend((0..column).map(|other| vec![column, other]));
            }
        }
        rng.shuffle(&mut omissions);
        omissions.truncate(self.combinations);
        omissions.sort_unstable();
        let without = |omitted: &Vec<usize>| (0..columns).filter(|column| !omitted.contains(column)).collect();
        omissions.iter().map(without).collect()
    }

    /// The stage from features to each subset's singular values, side by side. Each subset starts a quad.
    fn spectra(&self, rings: &mut Rings, arrays: &Arrays, columns: usize, unconverged: &Matrix) -> Result<Stage> {
        let subset_size = arrays.width("subsets")?;
        let stored = arrays.rows::<f32>("subsets", &[subset_size])?.chunks(subset_size);
        let subsets: Vec<Vec<usize>> = stored.map(|row| row.iter().map(|&column| column as usize).collect()).collect();
        let outputs = subsets.len().saturating_sub(1) * subset_size.next_multiple_of(4) + subset_size;
        let scaling = Stage::affine(&rings.gpu, arrays, "scaling", columns, Activation::Clamp)?;
        let ring = rings.ring(1, columns, self.window)?;
        let unconverged = unconverged.clone();
        Ok(scaling.then(Stage::new(outputs, move |recording, places, features| {
            ring.push(recording, places, features)?;
            let values = SubsetSingularValues { places, ring: &ring, subsets: &subsets, unconverged: &unconverged };
            Ok(values.record(recording)?.joined())
        })))
    }

    /// The factors of T² and Q for each subset of `size` among `spectra`, once `scaling` has standardised them.
    fn factors(&self, spectra: &Runs, scaling: &DMatrix<f64>, size: usize) -> Vec<DMatrix<f64>> {
        let mut factors = Vec::new();
        for first in (0..spectra.sensors).step_by(size.next_multiple_of(4)) {
            let of_subset = spectra.windows(1).flat_map(|row| &row[first..first + size]);
            let rows: Vec<f64> = of_subset.map(|&value| value.into()).collect();
            let mut values = DMatrix::from_row_slice(rows.len() / size, size, &rows);
            // The singular values are far from zero, so they are centred before they are multiplied.
            for mut column in values.column_iter_mut() {
                column.add_scalar_mut(-column.mean());
            }
            values *= scaling.view((first, first), (size, size));
            let covariance = values.tr_mul(&values) / (values.nrows().max(2) - 1) as f64;
            for factor in pca_factors(&Pca::of(&covariance), self.variance).into_vec() {
                factors.push(scaling.columns(first, size) * factor);
            }
        }
        factors
    }
}
