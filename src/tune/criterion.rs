//! The criteria that judge a kernel.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// What judges a kernel. The direct ones, up to [`Gamma`](Self::Gamma), compare the normal rows with all faulty
/// rows in the feature space. The indirect ones fit on two thirds of the normal rows and try the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Criterion {
    /// The least distance between a normal and a faulty row.
    MinDistance,
    /// The greatest such distance.
    MaxDistance,
    /// Their mean.
    MeanDistance,
    /// The distance between the means of the two classes.
    CentreDistance,
    /// The mean distance of a row from the other class's mean.
    CrossDistance,
    /// The trace of the scatter between the classes over that within them.
    Fisher,
    /// The cosine between the Gram matrix and the ideal one, which is 1 within a class and -1 between them.
    Alignment,
    /// Their inner product, for each entry.
    Polarisation,
    /// The deviations of the classes along the line between their means, over its length. Less is better.
    Fsm,
    /// The correlation between a pair's kernel value and its being within one class.
    Alpha,
    /// Welch's t between the kernel values within the classes and those between them.
    Beta,
    /// Levene's statistic for a difference in their spreads. Less is better.
    Gamma,
    /// The shares of normal and of faulty rows that are judged rightly, added. Fewer components break a tie.
    MonitoringRate,
    /// The share of all rows that are judged wrongly. Less is better.
    Errors,
    /// The same over three folds. Less is better.
    CrossValidation,
    /// The detection rate less the false alarm rate, averaged over T² and SPE.
    Detection,
    /// The leading eigenvector's share of the Rényi entropy estimate.
    Entropy,
    /// The mean squared error of held-out rows that are rebuilt from their scores. Less is better.
    Prediction,
    /// 1 less the mean area under the faults' ROC curves. Less is better.
    Auc,
    /// The false alarm rate on held-out rows. Less is better.
    FalseAlarms,
    /// The sum of those two: the survey's own proposal. Less is better.
    FarAuc,
}

named!(Criterion, "criterion");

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

    /// A `value` of it, turned so that less is better.
    pub(super) fn loss(self, value: f64) -> f64 {
        if self.is_minimised() { value } else { -value }
    }
}
