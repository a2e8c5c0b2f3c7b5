//! The data from which `faenet` learns its features.

use super::history::rows_of;
use super::rows::Rows;
use super::screening::usable_rows;
use crate::Result;
use crate::detectors::Gaps;
use crate::detectors::{Runs, TransferRuns};
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::plant::adjustment::Adjustment;
use crate::monitor::model::sensors::Sensor;
use crate::table::Table;

/// Runs of a source condition in which a fault is known, and of the target condition that is to be watched. Their
/// columns are found by the names of the training data's.
#[derive(Clone, Debug, Default)]
pub struct Transfer {
    /// Normal operation in the source condition.
    pub normal: Vec<Table>,
    /// The source condition with the fault, from the first row on.
    pub faulty: Vec<Table>,
    /// The target condition, without labels. The training runs will do.
    pub target: Vec<Table>,
}

impl Transfer {
    /// The three, standardised and filled in as the training rows are.
    pub(crate) fn runs(
        &self,
        sensors: &[Sensor],
        adjustment: &Adjustment,
        imputer: &mut Imputer,
    ) -> Result<TransferRuns> {
        let names: Vec<_> = sensors.iter().map(|sensor| sensor.name.clone()).collect();
        let mut runs = |tables: &[Table]| -> Result<Runs> {
            let tables = tables.iter().map(|table| table.select(&names)).collect::<Result<Vec<_>, _>>()?;
            let mut history = usable_rows(rows_of(tables.iter()), &names).rows;
            adjustment.apply(&mut history);
            let mut rows = Rows::new(&history, sensors);
            rows.fill(imputer);
            Ok(rows.all_runs(Gaps::Closed))
        };
        Ok(TransferRuns { normal: runs(&self.normal)?, faulty: runs(&self.faulty)?, target: runs(&self.target)? })
    }
}
