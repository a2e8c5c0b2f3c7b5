//! The stages at the edge: alignment, normalisation, reduction and sparse coding. They look at one row at a time.

use nalgebra::{DMatrix, DVector};

use super::AffDad;
use super::dictionary::KSvd;
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::conversion::by_columns;
use crate::detectors::quadratic::Affine;
use crate::detectors::stage::{Stage, side_by_side};
use crate::detectors::{Job, Runs};
use crate::gpu::Gpu;
use crate::kernels::Activation::{Identity, Root};
use crate::kernels::{MAX_ATOMS, Matmul, Matrix, SquaredError, pursuit};
use crate::stats::pca::Pca;

/// K-SVD sees at most this many rows, evenly spread.
const DICTIONARY_ROWS: usize = 4096;

impl AffDad {
    /// Learns the feature stages.
    pub(super) fn fit_features(&self, job: &Job, runs: &Runs, rng: &mut fastrand::Rng) -> Result<Arrays> {
        let moments = runs.lagged_moments(0);
        let mut arrays = Arrays::default();

        // Alignment and normalisation give a map from the sensors to the cells of a grid.
        let regions = job.context.columns("aff-dad.regions", &self.regions)?;
        let mut grid = self.align(regions, &moments.covariance, rng)?;
        if self.normalise {
            for mut cell in grid.column_iter_mut() {
                // A cell that never varies is zero throughout, as in the paper.
                let deviation = (&moments.covariance * &cell).dot(&cell).sqrt();
                cell *= if deviation > 1e-9 { deviation.recip() } else { 0.0 };
            }
        }

        // Reduction and fusion give a basis of cells x features.
        let mut basis = DMatrix::identity(grid.ncols(), grid.ncols());
        if self.reduce {
            let pca = Pca::of(&(grid.transpose() * &moments.covariance * &grid));
            basis = pca.loadings.columns(0, pca.components_for(self.variance)).into();
        }
        let reduction = &grid * &basis;
        if self.fuse {
            let sample: Vec<_> = runs.windows(1).step_by(moments.count.div_ceil(DICTIONARY_ROWS)).collect();
            let centred = |sensor, row: usize| f64::from(sample[row][sensor]) - moments.mean[sensor];
            let signals = reduction.tr_mul(&DMatrix::from_fn(runs.sensors, sample.len(), centred));
            let atoms = self.atoms.unwrap_or(basis.ncols().min(MAX_ATOMS));
            let k_svd = KSvd { atoms, sparsity: self.sparsity.min(atoms), rounds: self.rounds };
            let dictionary = k_svd.learn(job.gpu, &signals, rng)?;
            arrays.put("dictionary", &[basis.ncols()], by_columns(&dictionary));
            basis *= dictionary;
        }
        Affine::store(&mut arrays, "reduction", &moments.mean, &[reduction]);
        if self.reduce || self.fuse {
            Affine::store(&mut arrays, "grid", &moments.mean, &[grid]);
            Affine::store(&mut arrays, "synthesis", &DVector::zeros(basis.ncols()), &[basis.transpose()]);
        }
        Ok(arrays)
    }

    /// The fused features of each row.
    pub(crate) fn fuse_runs(&self, gpu: &Gpu, runs: &Runs, arrays: &Arrays) -> Result<Runs> {
        runs.through(gpu, |_| self.features(gpu, runs.sensors, arrays))
    }

    /// The stage from the sensors to the fused features. The last is the length of all that
    /// reduction and coding lose of the grid, since a fault may lie wholly in that.
    pub(super) fn features(&self, gpu: &Gpu, sensors: usize, arrays: &Arrays) -> Result<Stage> {
        let mut coding = Stage::affine(gpu, arrays, "reduction", sensors, Identity)?;
        if !self.reduce && !self.fuse {
            return Ok(coding);
        }
        if self.fuse {
            let components = coding.outputs;
            let dictionary = Matrix::from_rows(gpu, components, arrays.rows("dictionary", &[components])?)?;
            let atoms = dictionary.rows();
            let sparsity = self.sparsity.min(atoms);
            coding = coding.then(Stage::new(atoms, move |recording, _, reduced| {
                Ok(pursuit(recording, reduced, &dictionary, sparsity)?)
            }));
        }
        let grid = Stage::affine(gpu, arrays, "grid", sensors, Identity)?;
        let synthesis = Stage::affine(gpu, arrays, "synthesis", coding.outputs, Identity)?;
        let cell_weights = Matrix::from_rows(gpu, grid.outputs, &vec![1.0; grid.outputs])?;
        let one = Matrix::from_rows(gpu, 1, &[1.0])?;
        Ok(Stage::new(coding.outputs + 1, move |recording, places, rows| {
            let codes = coding.record(recording, places, rows)?;
            let truth = &grid.record(recording, places, rows)?;
            let estimate = &synthesis.record(recording, places, &codes)?;
            let terms = truth.zeros_like(recording.gpu())?;
            let squared_loss =
                SquaredError { estimate, truth, weights: &cell_weights }.with_terms(recording, &terms)?;
            // A product with 1 is only there for its activation.
            let loss = squared_loss.zeros_like(recording.gpu())?;
            Matmul::new(&squared_loss, &one).activation(Root).record(recording, &loss)?;
            side_by_side(recording, &codes, &loss)
        }))
    }
}
