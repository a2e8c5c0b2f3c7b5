//! The fused features of `aff-dad`, as a table to send on.

use crate::detectors::Runs;
use crate::{Error, Gpu, Method, Model, Result, Table};

impl Model {
    /// What the feature stages of `aff-dad` make of each row of one run, in columns called `feature_1` and so on.
    ///
    /// A row without any reading has none.
    ///
    /// An `aff-dad` with `reduce` and `fuse` switched off is the predictor alone, and can be fitted on such a table.
    pub fn fused_features(&self, gpu: &Gpu, table: &Table) -> Result<Table> {
        if !self.config().methods.contains(&Method::AffDad) {
            return Err(Error::Setting("the model has no feature stages; fit it with the method aff-dad".to_owned()));
        }
        if table.streams().is_some() {
            return Err(Error::Data(
                "features are made for one stream at a time; give each asset its own table".to_owned(),
            ));
        }
        let table = table.select(&self.names())?;
        let rows = self.standardised(&table)?;
        let learnt = self.learnt_by(Method::AffDad);
        let Runs { sensors: count, runs, .. } = self.config().aff_dad.fuse_runs(gpu, &rows, &learnt)?;
        let mut values: Vec<f64> = runs.concat().into_iter().map(f64::from).collect();
        for (row, features) in values.chunks_mut(count).enumerate() {
            if !table.row(row).iter().any(|reading| reading.is_finite()) {
                features.fill(f64::NAN);
            }
        }
        let names = (1..=count).map(|number| format!("feature_{number}")).collect();
        let features = Table::new(names, values)?;
        Ok(match table.times() {
            Some(times) => features.with_times(times.to_vec())?,
            None => features,
        })
    }
}
