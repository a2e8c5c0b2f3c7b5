//! What each sensor should have read.

use foreshock::Expected;

use crate::boundary::{Result, items, require_room, required, succeeds};
use crate::model::ForeshockModel;
use crate::monitor::ForeshockMonitor;
use crate::verdict::ForeshockVerdict;

/// What a sensor should read, in its own units.
#[repr(C)]
pub struct ForeshockExpected {
    /// The likeliest reading.
    pub value: f64,
    /// How far to either side of it a normal reading may lie.
    pub band: f64,
}

/// Writes what each of the `sensors` should read in one row of `readings`, given the plant's mode and the other
/// sensors. `verdict` is the row's, so that the sensor that it blames explains no other, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_expected(
    model: Option<&ForeshockModel>,
    readings: *const f64,
    sensors: usize,
    verdict: Option<&ForeshockVerdict>,
    expected: *mut ForeshockExpected,
) -> bool {
    succeeds(|| {
        let model = &required("model", model)?.model;
        let readings = unsafe { items("readings", readings, sensors) }?;
        let blamed = verdict.and_then(ForeshockVerdict::blamed);
        unsafe { write_expected(&model.expected(readings, blamed.as_slice())?, expected) }
    })
}

/// The same for a row of the `stream` with this number, in the level and the scale of its own asset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_monitor_expected(
    monitor: Option<&ForeshockMonitor>,
    stream: usize,
    readings: *const f64,
    sensors: usize,
    verdict: Option<&ForeshockVerdict>,
    expected: *mut ForeshockExpected,
) -> bool {
    succeeds(|| {
        let monitor = &required("monitor", monitor)?.session.monitor;
        let readings = unsafe { items("readings", readings, sensors) }?;
        let blamed = verdict.and_then(ForeshockVerdict::blamed);
        unsafe { write_expected(&monitor.expected(stream, readings, blamed.as_slice())?, expected) }
    })
}

unsafe fn write_expected(values: &[Expected], output: *mut ForeshockExpected) -> Result<()> {
    require_room("expected", output, values.len())?;
    for (index, expected) in values.iter().enumerate() {
        unsafe { output.add(index).write(ForeshockExpected { value: expected.value, band: expected.band }) };
    }
    Ok(())
}
