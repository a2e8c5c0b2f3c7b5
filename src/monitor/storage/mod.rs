//! The files of models and checkpoints, in every released format version.

pub(crate) mod checkpoint;
pub(crate) mod checkpoint_file;
pub(crate) mod container;
pub(crate) mod model_file;
pub(crate) mod version_1;
pub(crate) mod version_2;
