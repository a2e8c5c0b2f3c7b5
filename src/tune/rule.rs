//! Rules of thumb for a kernel's width.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// A rule for the width c of exp(-d² / c). Most give a length σ, for c = 2σ².
/// [`Function::theta_for`](crate::kernels::Function::theta_for) carries it to the other kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// c is ten times the sum of the sensors' variances.
    Variance,
    /// σ is the greatest distance of a row from the mean.
    Farthest,
    /// σ is the sum of the sensors' ranges.
    Ranges,
    /// 1 / σ is the median of the inverse distances from the mean.
    Median,
    /// σ is the mean distance from a row to the nearest different one.
    Nearest,
}

named!(Rule, "rule");

impl Rule {
    /// The width for some rows.
    pub(super) fn width(self, sensors: usize, rows: &[f32]) -> f64 {
        // Each row of readings is a column here.
        let rows = DMatrix::from_iterator(sensors, rows.len() / sensors, rows.iter().copied().map(f64::from));
        let mean = rows.column_mean();
        let count = rows.ncols();
        let mut distances: Vec<f64> = rows.column_iter().map(|row| row.metric_distance(&mean)).collect();
        distances.sort_by(f64::total_cmp);
        let nearest = |row| {
            let distances = rows.column_iter().map(|other| other.metric_distance(&rows.column(row)));
            distances.filter(|&distance| distance > 0.0).reduce(f64::min).unwrap_or(0.0)
        };
        let length = match self {
            Self::Variance => return 10.0 * rows.column_variance().sum(),
            Self::Farthest => distances[count - 1],
            Self::Ranges => rows.row_iter().map(|sensor| sensor.max() - sensor.min()).sum(),
            Self::Median => distances[count / 2],
            Self::Nearest => (0..count).map(nearest).sum::<f64>() / count as f64,
        };
        2.0 * length * length
    }
}
