//! The criteria that judge a kernel.

use super::{Data, direct, indirect};
use crate::Result;
use crate::detectors::Kpca;

named! {
    /// What judges a kernel. The direct ones, up to [`Gamma`](Self::Gamma), compare the normal rows with all faulty
    /// rows in the feature space. The indirect ones fit on two thirds of the normal rows and try the rest.
    "criterion" => Criterion {
        /// The least distance between a normal and a faulty row.
        "min-distance" => MinDistance,
        /// The greatest such distance.
        "max-distance" => MaxDistance,
        /// Their mean.
        "mean-distance" => MeanDistance,
        /// The distance between the means of the two classes.
        "centre-distance" => CentreDistance,
        /// The mean distance of a row from the other class's mean.
        "cross-distance" => CrossDistance,
        /// The trace of the scatter between the classes over that within them.
        "fisher" => Fisher,
        /// The cosine between the Gram matrix and the ideal one, which is 1 within a class and -1 between them.
        "alignment" => Alignment,
        /// Their inner product, for each entry.
        "polarisation" => Polarisation,
        /// The deviations of the classes along the line between their means, over its length. Less is better.
        "fsm" => Fsm,
        /// The correlation between a pair's kernel value and its being within one class.
        "alpha" => Alpha,
        /// Welch's t between the kernel values within the classes and those between them.
        "beta" => Beta,
        /// Levene's statistic for a difference in their spreads. Less is better.
        "gamma" => Gamma,
        /// The shares of normal and of faulty rows that are judged rightly, added. Fewer components break a tie.
        "monitoring-rate" => MonitoringRate,
        /// The share of all rows that are judged wrongly. Less is better.
        "errors" => Errors,
        /// The same over three folds. Less is better.
        "cross-validation" => CrossValidation,
        /// The detection rate less the false alarm rate, averaged over T² and SPE.
        "detection" => Detection,
        /// The leading eigenvector's share of the Rényi entropy estimate.
        "entropy" => Entropy,
        /// The mean squared error of held-out rows that are rebuilt from their scores. Less is better.
        "prediction" => Prediction,
        /// 1 less the mean area under the faults' ROC curves. Less is better.
        "auc" => Auc,
        /// The false alarm rate on held-out rows. Less is better.
        "false-alarms" => FalseAlarms,
        /// The sum of those two: the survey's own proposal. Less is better.
        "far-auc" => FarAuc,
    }
}

impl Criterion {
    /// Whether it needs only the Gram matrix, and no fitted monitor.
    pub fn is_direct(self) -> bool {
        self as usize <= Self::Gamma as usize
    }

    /// Whether it needs faulty rows.
    pub fn needs_faults(self) -> bool {
        !matches!(self, Self::Entropy | Self::Prediction | Self::FalseAlarms)
    }

    /// Whether less is better.
    pub fn is_minimised(self) -> bool {
        use Criterion::*;
        matches!(self, Fsm | Gamma | Errors | CrossValidation | Prediction | Auc | FalseAlarms | FarAuc)
    }

    pub(super) fn loss(self, value: f64) -> f64 {
        if self.is_minimised() { value } else { -value }
    }

    pub(super) fn value(self, data: &Data, settings: &Kpca) -> Result<f64> {
        if self.is_direct() { direct::value(self, data, settings) } else { indirect::value(self, data, settings) }
    }
}
