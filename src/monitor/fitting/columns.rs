//! Choosing the columns that a fit learns from.

use std::borrow::Cow;

use crate::monitor::model::MAX_SENSORS;
use crate::monitor::model::words::listed;
use crate::table::Table;
use crate::{Error, Result};

/// A sensor is watched if it has a number in this share of the rows, and in full from the second share on.
const LEAST_PRESENT: f64 = 0.1;
const MOSTLY_PRESENT: f64 = 0.5;

/// The first run's sensors, without those that hardly ever gave a value.
pub(crate) fn measured_sensors(runs: &[Table], notes: &mut Vec<String>) -> Result<Vec<String>> {
    let names = runs.first().ok_or_else(|| Error::Data("there is no data to fit on".to_owned()))?.names();
    if names.len() > MAX_SENSORS {
        let count = names.len();
        return Err(Error::Data(format!(
            "the data have {count} sensors, and a model takes {MAX_SENSORS}; choose columns"
        )));
    }
    let runs = with_columns(runs, names)?;
    let mut counts = vec![0; names.len()];
    for row in runs.iter().flat_map(|run| run.values().chunks(names.len())) {
        counts.iter_mut().zip(row).for_each(|(count, reading)| *count += usize::from(reading.is_finite()));
    }
    let rows: usize = runs.iter().map(|run| run.rows()).sum();
    let mut measured = Vec::new();
    let mut sparse = Vec::new();
    let mut silent = Vec::new();
    for (name, count) in names.iter().zip(counts) {
        let share_present = count as f64 / rows as f64;
        if share_present < LEAST_PRESENT {
            silent.push(name);
            continue;
        }
        if share_present < MOSTLY_PRESENT {
            sparse.push(name);
        }
        measured.push(name.clone());
    }
    if measured.is_empty() {
        return Err(Error::Data("no sensor has a number in even a tenth of the rows".to_owned()));
    }
    if !sparse.is_empty() {
        notes.push(format!("without a number in over half of the rows, so watched less keenly: {}", listed(&sparse)));
    }
    if !silent.is_empty() {
        notes.push(format!("not watched, for lack of a number in even a tenth of the rows: {}", listed(&silent)));
    }
    Ok(measured)
}

pub(crate) fn with_columns<'a>(tables: &'a [Table], names: &[String]) -> Result<Vec<Cow<'a, Table>>> {
    let select = |table: &'a Table| {
        Ok(if table.names() == names { Cow::Borrowed(table) } else { Cow::Owned(table.select(names)?) })
    };
    tables.iter().map(select).collect()
}
