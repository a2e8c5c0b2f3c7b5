//! From readings as they came to adjusted ones, and back.

use serde::{Deserialize, Serialize};

use super::baselines::{Assets, LinearMap};
use super::inputs::Dependence;
use crate::monitor::model::expected::Expected;

/// All that stands between a reading and what the detectors see.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Adjustment {
    pub(crate) assets: Assets,
    pub(crate) dependence: Dependence,
}

/// The adjustment of one asset's rows.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub baseline: Option<&'a [LinearMap]>,
    pub dependence: &'a Dependence,
}

impl Frame<'_> {
    /// Adjusts a `row`.
    pub fn apply(self, row: &mut [f64]) {
        for (reading, line) in row.iter_mut().zip(self.baseline.unwrap_or_default()) {
            *reading = line.apply(*reading);
        }
        for unexplained in self.dependence.take_out(row) {
            row[unexplained] = f64::NAN;
        }
    }

    pub(crate) fn line(self, sensor: usize) -> LinearMap {
        self.baseline.map_or(LinearMap::SAME, |baseline| baseline[sensor])
    }

    /// The reading of a `sensor` that would be this `value` in an `adjusted` row.
    pub fn reading(self, sensor: usize, value: f64, adjusted: &[f64]) -> f64 {
        self.line(sensor).undo(value + self.dependence.taken_out(sensor, adjusted))
    }

    /// The same for what is `expected` of it.
    pub fn expected(self, sensor: usize, expected: Expected, adjusted: &[f64]) -> Expected {
        Expected { value: self.reading(sensor, expected.value, adjusted), band: expected.band / self.line(sensor).gain }
    }
}

impl Adjustment {
    pub fn is_empty(&self) -> bool {
        self.assets.known.is_empty() && self.assets.typical.is_none() && self.dependence.is_empty()
    }

    /// For an asset with this `baseline`, or for the typical one.
    pub(crate) fn frame<'a>(&'a self, baseline: Option<&'a [LinearMap]>) -> Frame<'a> {
        Frame { baseline, dependence: &self.dependence }
    }

    /// For the `asset` with this name. One that is not known is taken for the typical one.
    pub fn frame_of(&self, asset: &str) -> Frame<'_> {
        self.frame(self.assets.known.get(asset).map(Vec::as_slice))
    }

    /// The names of the assets that have baselines.
    pub fn assets(&self) -> impl Iterator<Item = &str> {
        self.assets.known.keys().map(String::as_str)
    }

    pub(crate) fn fits(&self, sensors: usize) -> bool {
        self.dependence.fits(sensors)
            && self.assets.known.values().all(|baseline| baseline.len() == sensors)
            && self.assets.typical.as_ref().is_none_or(|typical| typical.levels.len() == sensors)
    }
}
