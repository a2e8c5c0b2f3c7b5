//! Fitting, loading, saving and changing a model.

use std::ffi::{CString, c_char};

use foreshock::{Fit, Model};
use foreshock_bindings::read_settings;

use crate::boundary::{c_strings, free, items, new_handle, optional_text, required, string_at, succeeds, text, texts};
use crate::gpu::ForeshockGpu;
use crate::rows::{ForeshockRows, runs_to_tables};

/// A fitted model. Threads may share one.
pub struct ForeshockModel {
    pub(crate) model: Model,
    sensor_names: Vec<CString>,
    notes: Vec<CString>,
}

impl From<Model> for ForeshockModel {
    fn from(model: Model) -> Self {
        Self { sensor_names: c_strings(&model.names()), notes: c_strings(&model.summary().notes), model }
    }
}

/// Learns from `rows` x `sensors` normal `readings`, row after row. With NULL `names` the sensors are called "1", "2"
/// and so on. `settings` is NULL, the text of a plant file, or a JSON object with its keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_fit(
    gpu: Option<&ForeshockGpu>,
    readings: *const f64,
    rows: usize,
    sensors: usize,
    names: *const *const c_char,
    settings: *const c_char,
) -> Option<Box<ForeshockModel>> {
    let run = ForeshockRows::plain(readings, rows, sensors, names);
    unsafe { foreshock_model_fit_runs(gpu, &run, 1, std::ptr::null(), 0, settings) }
}

/// Learns from `run_count` separate `runs` of normal operation, which may have times and streams. If
/// `validation_count` is not 0, the limit is set on that many further normal runs. `settings` is as above.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_fit_runs(
    gpu: Option<&ForeshockGpu>,
    runs: *const ForeshockRows,
    run_count: usize,
    validation: *const ForeshockRows,
    validation_count: usize,
    settings: *const c_char,
) -> Option<Box<ForeshockModel>> {
    new_handle(|| {
        let gpu = &required("gpu", gpu)?.gpu;
        let config = read_settings(unsafe { optional_text(settings) }?.unwrap_or_default())?;
        let runs = unsafe { runs_to_tables("runs", runs, run_count) }?;
        let validation = unsafe { runs_to_tables("validation", validation, validation_count) }?;
        Ok(Fit::new(gpu, &config).validation(&validation).run(&runs)?.into())
    })
}

/// A new model that accepts `count` recalibrated or replaced `sensors`, from a short `stretch` of normal rows since
/// the change. Their names may have wildcards. Its last notes say what was changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_rebaseline(
    model: Option<&ForeshockModel>,
    stretch: Option<&ForeshockRows>,
    sensors: *const *const c_char,
    count: usize,
) -> Option<Box<ForeshockModel>> {
    new_handle(|| {
        let model = &required("model", model)?.model;
        let stretch = unsafe { required("stretch", stretch)?.to_table(Some(model)) }?;
        let sensors = unsafe { texts("sensors", sensors, count) }?;
        let (accepted, changes) = model.rebaseline(&stretch, &sensors)?;
        let mut accepted = ForeshockModel::from(accepted);
        accepted.notes.extend(c_strings(&changes));
        Ok(accepted)
    })
}

/// Reads a model file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_load(path: *const c_char) -> Option<Box<ForeshockModel>> {
    new_handle(|| Ok(Model::load(unsafe { text("path", path) }?)?.into()))
}

/// Reads a model from the bytes of its file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_from_bytes(bytes: *const u8, length: usize) -> Option<Box<ForeshockModel>> {
    new_handle(|| Ok(Model::from_bytes(unsafe { items("bytes", bytes, length) }?)?.into()))
}

/// Writes a model file. An earlier file stays whole until the new one is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn foreshock_model_save(model: Option<&ForeshockModel>, path: *const c_char) -> bool {
    succeeds(|| Ok(required("model", model)?.model.save(unsafe { text("path", path) }?)?))
}

/// The number of readings in a row. A fit leaves out sensors that hardly ever gave a value.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_model_sensors(model: Option<&ForeshockModel>) -> usize {
    model.map_or(0, |model| model.sensor_names.len())
}

/// A sensor's name, which lives as long as the model, or NULL beyond the last.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_model_sensor_name(model: Option<&ForeshockModel>, index: usize) -> *const c_char {
    model.map_or(std::ptr::null(), |model| string_at(&model.sensor_names, index))
}

/// A sentence on what the fit left out, assumed or changed, which lives as long as the model, or NULL beyond the last.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_model_note(model: Option<&ForeshockModel>, index: usize) -> *const c_char {
    model.map_or(std::ptr::null(), |model| string_at(&model.notes, index))
}

/// Frees a model. Monitors of it keep working.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_model_free(model: Option<Box<ForeshockModel>>) {
    free(model);
}
