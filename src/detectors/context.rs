//! What a fit knows besides its training rows.

use std::cell::{OnceCell, RefCell};

use super::{Calibration, Runs};
use crate::arrays::Arrays;
use crate::table::find_names;
use crate::{Error, Result};

/// [`Transfer`](crate::Transfer) data, on the scale of the training rows.
pub(crate) struct TransferRuns {
    /// Normal operation in the source condition.
    pub normal: Runs,
    /// The source condition with the fault.
    pub faulty: Runs,
    /// The condition to be watched.
    pub target: Runs,
}

/// What a fit knows besides its training rows. It is the same for every fold.
#[derive(Default)]
pub(crate) struct Context {
    /// Every sensor's name.
    pub names: Vec<String>,
    /// The index among them of each column of the rows. Constant sensors have no column.
    pub varying: Vec<usize>,
    pub transfer: Option<TransferRuns>,
    pub calibration: Calibration,
    /// What a method has to tell the user.
    pub notes: RefCell<Vec<String>>,
    /// What [`for_all_folds`](Self::for_all_folds) has learnt.
    pub shared: OnceCell<Arrays>,
}

impl Context {
    /// Adds a line to the notes of the fit.
    pub fn note(&self, note: String) {
        self.notes.borrow_mut().push(note);
    }

    /// What `learn` gives, which is called only for the first fold. It must not look at the training rows.
    pub fn for_all_folds(&self, learn: impl FnOnce() -> Result<Arrays>) -> Result<Arrays> {
        match self.shared.get() {
            Some(learnt) => Ok(learnt.clone()),
            None => learn().map(|learnt| self.shared.get_or_init(|| learnt).clone()),
        }
    }

    /// The transfer data, if each of the three has a run of `rows`.
    pub fn transfer(&self, rows: usize) -> Result<&TransferRuns> {
        let given = self.transfer.as_ref();
        let wanted = [
            (given.map(|data| &data.normal), "a normal run of the source condition (--source-normal)"),
            (given.map(|data| &data.faulty), "a run of the source condition with a known fault (--source-fault)"),
            (
                given.map(|data| &data.target),
                "a run of the condition to be watched (--target; the training file will do)",
            ),
        ];
        let is_long_enough = |runs: &Runs| runs.lengths().any(|length| length >= rows);
        let mut missing = Vec::new();
        for (runs, description) in wanted {
            if !runs.is_some_and(is_long_enough) {
                missing.push(description);
            }
        }
        match given {
            Some(data) if missing.is_empty() => Ok(data),
            _ => Err(Error::Data(format!("faenet lacks {}; each needs {rows} usable rows", missing.join(", and ")))),
        }
    }

    /// The columns of the sensors in each of the `lists` of a `setting`. A list of constant sensors is left out.
    pub fn columns(&self, setting: &str, lists: &[Vec<String>]) -> Result<Vec<Vec<usize>>> {
        let mut found = Vec::new();
        for list in lists {
            let sensors =
                find_names(&self.names, list).map_err(|cause| Error::Setting(format!("`{setting}`: {cause}")))?;
            let columns: Vec<_> = sensors.iter().filter_map(|sensor| self.varying.binary_search(sensor).ok()).collect();
            if !columns.is_empty() {
                found.push(columns);
            }
        }
        Ok(found)
    }
}
