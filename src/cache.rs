//! Where things are kept that can be made or fetched again.

use std::ffi::OsString;
use std::path::PathBuf;

/// `foreshock` in the cache folder of the platform `os`, by the environment variables that `lookup` finds.
pub(crate) fn folder(os: &str, lookup: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let folder = |name| lookup(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = match os {
        "windows" => folder("LOCALAPPDATA"),
        "macos" => folder("HOME").map(|home| home.join("Library/Caches")),
        _ => folder("XDG_CACHE_HOME").or(folder("HOME").map(|home| home.join(".cache"))),
    };
    root.map(|root| root.join("foreshock"))
}
