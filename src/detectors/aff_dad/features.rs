//! The stages at the edge: alignment, normalisation, reduction and sparse coding. They look at one row at a time.

use nalgebra::{DMatrix, DVector};

use super::{AffDad, dictionary};
use crate::Result;
use crate::arrays::Arrays;
use crate::detectors::quadratic::Affine;
use crate::detectors::stage::{Stage, beside, chain, mapping};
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
        let (moments, mut arrays) = (runs.lagged_moments(0), Arrays::default());
        let mut grid = self.align(job.context.columns("aff-dad.regions", &self.regions)?, &moments.covariance, rng)?;
        if self.normalise {
            for mut cell in grid.column_iter_mut() {
                // A cell that never varies is zero throughout, as in the paper.
                let deviation = (&moments.covariance * &cell).dot(&cell).sqrt();
                cell *= if deviation > 1e-9 { deviation.recip() } else { 0.0 };
            }
        }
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
            let learnt = dictionary::learn(job.gpu, &signals, [atoms, self.sparsity.min(atoms), self.rounds], rng)?;
            arrays.put("dictionary", &[basis.ncols()], learnt.iter().map(|&value| value as f32).collect());
            basis *= learnt;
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
        runs.through(gpu, |_| Ok(self.features(gpu, runs.sensors, arrays)?.0))
    }

    /// The stage from the sensors to the fused features, and their number. The last is the length of all that
    /// reduction and coding lose of the grid, since a fault may lie wholly in that.
    pub(super) fn features(&self, gpu: &Gpu, sensors: usize, arrays: &Arrays) -> Result<(Stage, usize)> {
        let (mut coding, mut count) = mapping(gpu, arrays, "reduction", sensors, Identity)?;
        if self.fuse {
            let dictionary = Matrix::from_rows(gpu, count, arrays.rows("dictionary", &[count])?)?;
            count = dictionary.rows();
            let sparsity = self.sparsity.min(count);
            coding =
                chain(vec![coding, Box::new(move |recording, _, y| Ok(pursuit(recording, y, &dictionary, sparsity)?))]);
        } else if !self.reduce {
            return Ok((coding, count));
        }
        let (grid, cells) = mapping(gpu, arrays, "grid", sensors, Identity)?;
        let (synthesis, _) = mapping(gpu, arrays, "synthesis", count, Identity)?;
        let (ones, one) = (Matrix::from_rows(gpu, cells, &vec![1.0; cells])?, Matrix::from_rows(gpu, 1, &[1.0])?);
        let features: Stage = Box::new(move |recording, places, x| {
            let (codes, truth) = (coding(recording, places, x)?, &grid(recording, places, x)?);
            let (estimate, terms) = (&synthesis(recording, places, &codes)?, truth.zeros_like(recording.gpu())?);
            let squares = SquaredError { estimate, truth, weights: &ones }.with_terms(recording, &terms)?;
            let lost = squares.zeros_like(recording.gpu())?;
            Matmul::new(&squares, &one).activation(Root).record(recording, &lost)?;
            beside(recording, &codes, &lost)
        });
        Ok((features, count + 1))
    }
}
