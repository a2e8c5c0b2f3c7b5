//! Carrying a checkpoint's streams over to a new model of the same plant, whose sensors may differ a little.

use crate::monitor::model::Model;
use crate::monitor::model::words::listed;
use crate::table::positions_of;
use crate::{Error, Result};

/// How the sensors of a new model lie among those of the old one.
pub(crate) struct Succession {
    /// For each new sensor, its index among the old ones.
    pub columns: Vec<Option<usize>>,
    /// The number of the old ones.
    pub old_sensors: usize,
}

impl Succession {
    /// From a model with the `old` sensors to this one.
    ///
    /// # Errors
    /// They share too few sensors to be of one plant.
    pub fn new(old: &[String], model: &Model) -> Result<Self> {
        let columns = positions_of(old, &model.names());
        let shared = columns.iter().flatten().count();
        if 2 * shared <= old.len().min(columns.len()) {
            let cause = match old.is_empty() {
                true => "and is too old to be carried over".to_owned(),
                false => format!("of another plant: they share {shared} of its sensors, {}", listed(old)),
            };
            return Err(Error::Data(format!(
                "the checkpoint belongs to another model, {cause}; to start afresh, give a new checkpoint file or state folder"
            )));
        }
        Ok(Self { columns, old_sensors: old.len() })
    }

    /// Whether both have the same sensors, in the same order.
    pub fn is_unchanged(&self) -> bool {
        self.columns.iter().copied().eq((0..self.old_sensors).map(Some))
    }

    /// The new index of the sensor with this `old` one.
    pub fn sensor(&self, old: usize) -> Option<usize> {
        self.columns.iter().position(|&column| column == Some(old))
    }

    /// What the new sensors have of `old` values. Those that are new get `otherwise`.
    pub fn values<'a, T: Copy>(&'a self, old: &'a [T], otherwise: T) -> impl Iterator<Item = T> + 'a {
        self.columns.iter().map(move |column| column.and_then(|column| old.get(column).copied()).unwrap_or(otherwise))
    }
}
