//! What a fit knows besides its training rows.

use crate::table::find_names;
use crate::{Error, Result};

/// It is the same for every fold.
#[derive(Default)]
pub(crate) struct Context {
    /// Every sensor's name.
    pub names: Vec<String>,
    /// The index among them of each column of the rows. Constant sensors have no column.
    pub varying: Vec<usize>,
}

impl Context {
    /// The columns of the sensors in each of the `lists` of a `setting`. A list of constant sensors is left out.
    pub fn columns(&self, setting: &str, lists: &[Vec<String>]) -> Result<Vec<Vec<usize>>> {
        let mut found = Vec::new();
        for list in lists {
            let sensors =
                find_names(&self.names, list).map_err(|cause| Error::Setting(format!("`{setting}`: {cause}")))?;
            let columns: Vec<_> = sensors.iter().filter_map(|sensor| self.varying.binary_search(sensor).ok()).collect();
            found.extend((!columns.is_empty()).then_some(columns));
        }
        Ok(found)
    }
}
