//! The SVDD boundary around the independent components.

use nalgebra::DMatrix;

use crate::arrays::Arrays;
use crate::detectors::kpca::{Centring, download, singles};
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Function, Gram, Kernel, Matmul, Matrix};
use crate::stats::svdd::Svdd;
use crate::{Error, Result};

/// The width c of its kernel exp(-d² / c), for each component. D² stops growing at about this I².
const WIDTH: f64 = 10.0;

/// It is lowered, so k(x, x) = 0 and D² = centre - 2 Σ a k.
fn kernel(components: usize) -> Kernel {
    Centring::form(Kernel::new(Function::Gaussian, Function::Gaussian.theta_for(WIDTH * components as f64)))
}

pub(super) struct Boundary {
    unmixing: Matrix,
    supports: Matrix,
    weights: Matrix,
}

impl Boundary {
    /// Stores the sphere that leaves the share `outside` of the rows of `scores` outside, once they are unmixed.
    pub fn store(gpu: &Gpu, arrays: &mut Arrays, [scores, unmixing]: [&DMatrix<f64>; 2], outside: f64) -> Result<()> {
        let (rows, components) = scores.shape();
        let sources = singles((scores * unmixing).transpose().iter().copied());
        let (on_device, gram) = (Matrix::from_rows(gpu, components, &sources)?, Matrix::zeros(gpu, rows, rows)?);
        let mut recording = Recording::new(gpu);
        Gram::new(kernel(components), &on_device, &on_device).record(&mut recording, &gram)?;
        recording.run()?;
        let svdd = Svdd::of(&download(&gram, rows)?, outside);
        let svdd = svdd.ok_or_else(|| Error::Numerical("kica's components are not finite".to_owned()))?;

        let supports = sources.chunks(components).zip(&svdd.weights).filter(|(_, weight)| **weight > 0.0);
        arrays.put("supports", &[components], supports.clone().flat_map(|(row, _)| row).copied().collect());
        arrays.put("weights", &[], singles(supports.map(|(_, weight)| *weight)));
        // A projection's first column is no score.
        arrays.put("unmixing", &[components], singles(unmixing.transpose().insert_column(0, 0.0).iter().copied()));
        // D² / R²
        let radius = svdd.radius_squared.max(1e-9);
        arrays.put("third", &[], singles([0.0, 0.0, -2.0 / radius, svdd.centre / radius].into_iter()));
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
