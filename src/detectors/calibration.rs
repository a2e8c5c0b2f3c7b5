//! The numbers in the default monitor's calibration that had to be measured, because no argument fixes them.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::within;

macro_rules! calibration {
    ($($(#[$doc:meta])* $name:ident = $default:literal in $range:expr,)*) => {
        /// The measured numbers of a fit: the table `calibration` of a config file.
        ///
        /// They are settings so that `benches/calibrate.py` can measure them again. A plant should need no others.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Calibration {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Default for Calibration {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Calibration {
            pub(super) fn check(&self) -> Result<()> {
                $(within(concat!("calibration.", stringify!($name)), self.$name, $range)?;)*
                Ok(())
            }
        }
    };
}

calibration! {
    /// A factor on the width of a limit's kernel, for the tail beyond the largest score that was seen.
    kernel_widening = 1.3 in 0.1..=10.0,
    /// The widest such kernel, in logarithms of a score.
    widest_kernel = 0.2 in 0.01..=10.0,
    /// The same for a statistic whose long windows gather the plant's drift.
    widest_drifting_kernel = 0.4 in 0.01..=10.0,
    /// The false alarms of the method that watches changes, for each one that another method gets.
    changes_budget = 2.0 in 0.1..=100.0,

    /// What each doubling of the number of modes must save, in -2 ln(likelihood) for a held-out row.
    mode_cost = 0.5 in 0.0..=1000.0,
    /// The rows for each sensor at which a mode trusts its own covariance as much as the one that all modes share.
    borrowed_rows = 20.0 in 1.0..=1e6,
    /// The share of a sensor's variance below which no relation within a mode is trusted.
    mode_ridge = 3e-4 in 0.0..=1.0,

    /// The least discount on the scan's windows of 16 rows and more, against its tests of the last rows.
    scan_discount = 1.2 in 1.0..=1000.0,
    /// For a sensor whose training rows are worth n independent ones, this over n is added to it.
    scan_wander = 30.0 in 0.0..=1e4,
    /// So is this times the share of the sensors that drift.
    scan_drifting = 8.0 in 0.0..=1000.0,

    /// A sensor may wander if its training rows are worth fewer independent ones than this.
    wander_rows = 10.0 in 0.0..=1000.0,
    /// The deviations in the band of a wandering sensor.
    band_deviations = 5.0 in 0.0..=1000.0,
    /// The share of its trend over the training rows that is added to them.
    band_trend = 0.45 in 0.0..=1000.0,

    /// The weight of the levels in the joint score. The changes have the rest.
    levels_weight = 0.667 in 0.0..=1.0,
    /// The power that draws in a ratio to a limit which the other view does not back.
    lone_power = 3.0 in 1.0..=10.0,
}
