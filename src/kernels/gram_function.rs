//! The kernel functions of a Gram matrix, and their parameters.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::launch::require;
use crate::gpu::GpuResult;
use crate::gpu::shaders::{KernelParams, kernel};

/// A kernel function of two rows x and y, with d = ‖x - y‖ and r = d / θ. The order is that of Table 1 in the
/// survey by Bernal-de-Lázaro and others. Powers are held within ±10¹⁵, so that every value is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Function {
    /// exp(-d² / 2θ²)
    Gaussian,
    /// 1 / (1 + d² / θ)
    Cauchy,
    /// 1 - d² / (d² + θ), which is [`Cauchy`](Self::Cauchy) again.
    RationalQuadratic,
    /// 1 / (1 + d^θ)
    TStudent,
    /// exp(-r)
    Laplacian,
    /// exp(-d / 2θ²)
    Exponential,
    /// (slope x·y + offset)^θ, with θ rounded to a whole number from 1.
    Polynomial,
    /// √(d² + θ²)
    Multiquadric,
    /// 1 / √(d² + θ²)
    InverseMultiquadric,
    /// -d^θ
    Power,
    /// -ln(1 + d^θ)
    Log,
    /// 1 - sin(π r / 2), and 0 beyond r = 1.
    Nnk13,
    /// weight (slope x·y + offset)^degree + (1 - weight) exp(-d² / 2θ²)
    RbfPoly,
    /// 1 + r - r² / 2 + r³ / 4
    Nnk10,
    /// 1 / (1 + r) - 1 / (1 + r²) + 1 / (1 + r³)
    Nnk12,
    /// 1 + r - r² + r³ / 2
    Nnk11,
}

named!(Function, "kernel");

impl Function {
    /// Its number in `lib/kernel.wgsl`.
    pub(super) fn number(self) -> usize {
        match self {
            Self::Gaussian => kernel::GAUSSIAN,
            Self::Cauchy => kernel::CAUCHY,
            Self::RationalQuadratic => kernel::RATIONAL_QUADRATIC,
            Self::TStudent => kernel::T_STUDENT,
            Self::Laplacian => kernel::LAPLACIAN,
            Self::Exponential => kernel::EXPONENTIAL,
            Self::Polynomial => kernel::POLYNOMIAL,
            Self::Multiquadric => kernel::MULTIQUADRIC,
            Self::InverseMultiquadric => kernel::INVERSE_MULTIQUADRIC,
            Self::Power => kernel::POWER,
            Self::Log => kernel::LOG,
            Self::Nnk13 => kernel::NNK13,
            Self::RbfPoly => kernel::RBF_POLY,
            Self::Nnk10 => kernel::NNK10,
            Self::Nnk12 => kernel::NNK12,
            Self::Nnk11 => kernel::NNK11,
        }
    }

    /// Whether it grows with the distance, so that it is a similarity only when negated.
    pub fn grows(self) -> bool {
        matches!(self, Self::Multiquadric | Self::Nnk10 | Self::Nnk11)
    }

    /// Whether its θ is an exponent, and not a width.
    pub fn has_exponent(self) -> bool {
        matches!(self, Self::TStudent | Self::Polynomial | Self::Power | Self::Log)
    }

    /// The θ that makes it as wide as exp(-d² / `width`). An exponent is 1, or 2 for a polynomial.
    pub fn theta_for(self, width: f64) -> f64 {
        let theta = match self {
            Self::Polynomial => 2.0,
            _ if self.has_exponent() => 1.0,
            Self::Gaussian | Self::RbfPoly => (width / 2.0).sqrt(),
            Self::Cauchy | Self::RationalQuadratic => width,
            Self::Exponential => (width.sqrt() / 2.0).sqrt(),
            _ => width.sqrt(),
        };
        theta.clamp(*Kernel::THETA.start(), *Kernel::THETA.end())
    }
}

/// A kernel function and its parameters: the similarity of two rows, which a [`Gram`](super::Gram) matrix holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Kernel {
    /// The function.
    pub function: Function,
    /// θ: a width or an exponent, within [`THETA`](Self::THETA).
    pub theta: f64,
    /// The factor on x·y in a polynomial.
    pub slope: f64,
    /// What a polynomial adds to that.
    pub offset: f64,
    /// The degree of the polynomial in [`Function::RbfPoly`].
    pub degree: u32,
    /// Its weight there.
    pub weight: f64,
    /// Whether the function is negated.
    pub negated: bool,
    /// Whether the exponentials and the Cauchy kernel come less 1. Centring removes a constant anyway, and without it
    /// a wide kernel keeps its digits.
    pub lowered: bool,
}

impl Kernel {
    /// The range of θ.
    pub const THETA: RangeInclusive<f64> = 1e-6..=1e6;

    /// The function with this θ, a weight of a half, and 1 for its other parameters.
    pub fn new(function: Function, theta: f64) -> Self {
        Self { function, theta, slope: 1.0, offset: 1.0, degree: 1, weight: 0.5, negated: false, lowered: false }
    }

    /// The same kernel, negated if it [grows](Function::grows) with the distance.
    pub fn as_similarity(self) -> Self {
        Self { negated: self.function.grows(), ..self }
    }

    pub(super) fn params(self) -> GpuResult<KernelParams> {
        require("gram", Self::THETA.contains(&self.theta), "theta must be from 1e-6 to 1e6")?;
        let is_moderate = [self.slope, self.offset, self.weight].iter().all(|number| number.abs() <= 1e6);
        require("gram", is_moderate, "the slope, the offset and the weight must be within ±1e6")?;
        let degree = if self.function == Function::Polynomial { self.theta.round() } else { self.degree.into() };
        Ok(KernelParams {
            theta: self.theta as f32,
            inverse: self.theta.recip() as f32,
            slope: self.slope as f32,
            offset: self.offset as f32,
            degree: degree.max(1.0) as f32,
            weight: self.weight as f32,
            sign: if self.negated { -1.0 } else { 1.0 },
            unused: 0.0,
        })
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the {} kernel with theta = {}", self.function, self.theta as f32)
    }
}
