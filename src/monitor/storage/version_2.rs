//! Opening models of format version 2. Its checkpoints need no change.

use serde_json::Value;

/// Numbers of its calibration that only a fit used, and that no fit has any more.
const GONE: [&str; 2] = ["mode_wander", "scan_filled"];

/// Brings the `header` of a model to today's form.
pub(crate) fn model(mut header: Value) -> Value {
    if let Some(calibration) = header.pointer_mut("/settings/calibration").and_then(Value::as_object_mut) {
        calibration.retain(|key, _| !GONE.contains(&key.as_str()));
    }
    header
}
