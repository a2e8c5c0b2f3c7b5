//! From a history to a model.
//!
//! [`fit`] has the steps in order: screen the rows, describe the sensors, fit each method, and set the limits on rows
//! that it has not learnt.

pub(crate) mod adjustment;
pub(crate) mod columns;
pub(crate) mod counters;
pub(crate) mod drift;
pub(crate) mod feedback;
pub(crate) mod filling;
pub(crate) mod fit;
pub(crate) mod habits;
pub(crate) mod history;
pub(crate) mod instructions;
pub(crate) mod limits;
pub(crate) mod pace;
pub(crate) mod rebaseline;
pub(crate) mod rebaseline_input;
pub(crate) mod rows;
pub(crate) mod screening;
pub(crate) mod sensors;
pub(crate) mod signs;
pub(crate) mod training;
pub(crate) mod transfer;
pub(crate) mod wander;
