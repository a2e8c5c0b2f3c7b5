//! Where things are kept that can be made or fetched again.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;

/// `foreshock` in the platform's cache folder, or `None` for a user who has no home folder.
pub(crate) fn folder() -> Option<PathBuf> {
    let folders = choose_native_strategy().ok()?;
    Some(folders.cache_dir().join("foreshock"))
}
