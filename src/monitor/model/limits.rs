//! Control limits as a model stores them.
//!
//! Each has all that it was worked out from. So no later change to a fit moves the limits of a saved model, even when
//! it is given another false alarm rate.

use serde::{Deserialize, Serialize};

use super::density::Density;
use crate::arrays::Arrays;
use crate::detectors::{Config, Method, View};
use crate::{Error, Result};

/// A score is a statistic divided by its control limit, so a row alarms above this.
pub const LIMIT: f64 = 1.0;

/// A statistic and its control limit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Chart {
    /// The method that gives it.
    pub method: Method,
    /// Its name.
    pub statistic: &'static str,
    /// The value above which it alarms.
    pub limit: f64,
    /// The rows whose scores set the limit.
    pub rows: usize,
    /// How many independent rows they are worth, given the autocorrelation of their high scores.
    pub independent_rows: f64,
}

/// A statistic's limit as a model stores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Limit {
    pub method: Method,
    /// The statistic's column in the method's output.
    pub column: usize,
    /// The value above which it alarms.
    pub value: f64,
    /// Its share of the monitor's false alarms.
    pub share: f64,
    pub density: Density,
    /// The limit of another statistic of the method, which must be exceeded too.
    pub gate: Option<Box<Limit>>,
    /// What its evidence is of.
    pub view: View,
    /// For each of the plant's [`Phases`], a factor of at least 1 on the limit. It is 1 beyond the last.
    pub allowances: Vec<f64>,
}

impl Limit {
    /// A limit that is not [`set`](Self::set) yet, with no gate and no allowances.
    pub fn new(method: Method, column: usize, share: f64, density: Density) -> Self {
        Self { method, column, value: 0.0, share, density, gate: None, view: View::Other, allowances: Vec::new() }
    }

    /// The score of a row with these `statistics`, before any allowance.
    pub fn score(&self, statistics: &[f32]) -> f64 {
        let own = f64::from(statistics[self.column]) / self.value;
        self.gate.as_ref().map_or(own, |gate| own.min(f64::from(statistics[gate.column]) / gate.value))
    }

    /// The factor on it in a `phase`.
    pub fn allowance(&self, phase: Option<usize>) -> f64 {
        phase.and_then(|phase| self.allowances.get(phase)).map_or(1.0, |&factor| factor)
    }

    /// Works out the limit, and its gate's, for a monitor with this rate of `false_alarms`.
    pub fn set(&mut self, arrays: &Arrays, false_alarms: f64) -> Result<()> {
        self.value = self.density.limit(arrays, false_alarms * self.share)?;
        if !self.is_usable() {
            return Err(Error::Numerical(format!("the scores of {} give no limit", self.method)));
        }
        self.gate.iter_mut().try_for_each(|gate| gate.set(arrays, false_alarms))
    }

    fn is_usable(&self) -> bool {
        self.value.is_finite() && self.value > 0.0 && self.allowances.iter().all(|&factor| factor >= 1.0)
    }

    /// The limit as users see it, or `None` if it does not suit a model with these settings.
    pub fn chart(&self, config: &Config) -> Option<Chart> {
        let statistic = *config.detector(self.method).profile().statistics.get(self.column)?;
        let mut independent_rows = self.density.independent_rows;
        if let Some(gate) = &self.gate {
            let gate = gate.chart(config).filter(|gate| gate.method == self.method)?;
            independent_rows = independent_rows.max(gate.independent_rows);
        }
        (self.is_usable() && config.methods.contains(&self.method)).then_some(Chart {
            method: self.method,
            statistic: statistic.name,
            limit: self.value,
            rows: self.density.rows,
            independent_rows,
        })
    }
}
