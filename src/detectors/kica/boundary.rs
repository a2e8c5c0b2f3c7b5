//! The SVDD boundary around the independent components.

use nalgebra::DMatrix;

use crate::arrays::Arrays;
use crate::detectors::conversion::{by_rows, download};
use crate::detectors::kpca::{Centring, store_third};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Function, Gram, Kernel, Matmul, Matrix, ThirdStatistic};
use crate::stats::svdd::Svdd;
use crate::{Error, Result};

/// The width c of its kernel exp(-d² / c), for each component. D² stops growing at about this I².
const WIDTH: f64 = 10.0;

/// The boundary's kernel. It is lowered, so k(x, x) = 0 and D² = centre - 2 Σ a k.
fn kernel(components: usize) -> Kernel {
    Centring::form(Kernel::new(Function::Gaussian, Function::Gaussian.theta_for(WIDTH * components as f64)))
}

/// The boundary on the device.
pub(super) struct Boundary {
    /// From a projection to the independent components.
    unmixing: Matrix,
    /// The support vectors, a row each, and the column of their weights a.
    supports: Matrix,
    weights: Matrix,
}

impl Boundary {
    /// Stores the sphere that leaves the share `outside` of the rows of `scores` outside, once they are unmixed.
    pub fn store(
        gpu: &Gpu,
        arrays: &mut Arrays,
        scores: &DMatrix<f64>,
        unmixing: &DMatrix<f64>,
        outside: f64,
    ) -> Result<()> {
        let (rows, components) = scores.shape();
        let sources = by_rows(&(scores * unmixing));
        let on_device = Matrix::from_rows(gpu, components, &sources)?;
        let gram = Matrix::zeros(gpu, rows, rows)?;
        let mut recording = Recording::new(gpu);
        Gram::new(kernel(components), &on_device, &on_device).record(&mut recording, &gram)?;
        recording.run()?;
        let svdd = Svdd::of(&download(&gram, rows)?, outside).ok_or_else(|| {
            Error::Numerical("kica's components are not finite; try another `kica.width`, or another method".to_owned())
        })?;

        let mut supports = Vec::new();
        let mut weights = Vec::new();
        for (row, &weight) in sources.chunks(components).zip(&svdd.weights) {
            if weight > 0.0 {
                supports.extend_from_slice(row);
                weights.push(weight as f32);
            }
        }
        arrays.put("supports", &[components], supports);
        arrays.put("weights", &[], weights);
        // A projection's first column is no score, so it gets a row of zeros.
        arrays.put("unmixing", &[components], by_rows(&unmixing.clone().insert_row(0, 0.0)));
        // The third statistic is D² / R², and its extra column is Σ a k.
        let radius_squared = svdd.radius_squared.max(1e-9);
        let distance = ThirdStatistic {
            of_extra: (-2.0 / radius_squared) as f32,
            constant: (svdd.centre / radius_squared) as f32,
            ..ThirdStatistic::default()
        };
        store_third(arrays, distance);
        Ok(())
    }

    pub fn load(gpu: &Gpu, components: usize, arrays: &Arrays) -> Result<Self> {
        let weights = arrays.rows::<f32>("weights", &[])?;
        Ok(Self {
            unmixing: Matrix::from_rows(gpu, components, arrays.get("unmixing", components + 1, &[components])?)?,
            supports: Matrix::from_rows(gpu, components, arrays.get("supports", weights.len(), &[components])?)?,
            weights: Matrix::from_rows(gpu, 1, weights)?,
        })
    }

    /// The column of Σ a k for `projected` rows.
    pub fn closeness(&self, recording: &mut Recording, projected: &Matrix) -> Result<Matrix> {
        let components = self.unmixing.columns();
        let sources = Matrix::zeros(recording.gpu(), projected.rows(), components)?;
        Matmul::new(projected, &self.unmixing).record(recording, &sources)?;
        Ok(Gram::new(kernel(components), &sources, &self.supports).product(recording, 0.0, &self.weights)?)
    }
}
