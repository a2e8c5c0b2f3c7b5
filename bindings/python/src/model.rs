//! Fitting, loading, saving and changing a model.

use std::path::PathBuf;

use foreshock::report::Report;
use foreshock::{Config, Fit, Result, Transfer};
use pyo3::prelude::*;

use crate::devices::device;
use crate::errors::raised;
use crate::frame::{Frame, into_tables};

/// `_training.TrainingData`
#[derive(FromPyObject)]
struct TrainingData<'py> {
    runs: Vec<Frame<'py>>,
    validation: Vec<Frame<'py>>,
    source_normal: Vec<Frame<'py>>,
    source_fault: Vec<Frame<'py>>,
    target: Vec<Frame<'py>>,
    time_column: Option<String>,
    stream_column: Option<String>,
}

/// A fitted model. It pickles as the bytes of its file.
#[pyclass(frozen, module = "foreshock._native")]
pub struct Model(pub foreshock::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        foreshock::Model::from_bytes(bytes).map(Self).map_err(raised)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(raised)?,))
    }

    #[staticmethod]
    fn fit(py: Python, data: TrainingData, settings: &str, adapter: Option<String>) -> PyResult<Self> {
        let config = Config::from_json(settings).map_err(raised)?;
        let runs = into_tables(data.runs)?;
        let validation = into_tables(data.validation)?;
        let transfer = Transfer {
            normal: into_tables(data.source_normal)?,
            faulty: into_tables(data.source_fault)?,
            target: into_tables(data.target)?,
        };
        let fit = || Fit::new(&device(adapter)?, &config).validation(&validation).transfer(&transfer).run(&runs);
        let model = py.detach(fit).map_err(raised)?;
        Ok(Self(model.with_key_columns(data.time_column, data.stream_column)))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        foreshock::Model::load(path).map(Self).map_err(raised)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raised)
    }

    fn with_false_alarms(&self, rate: f64) -> PyResult<Self> {
        self.0.clone().with_false_alarms(rate).map(Self).map_err(raised)
    }

    fn with_delays(&self, on_delay: usize, off_delay: usize) -> PyResult<Self> {
        self.0.clone().with_delays(on_delay, off_delay).map(Self).map_err(raised)
    }

    /// The new model, and a sentence on each change.
    fn rebaseline(&self, stretch: Frame, sensors: Vec<String>) -> PyResult<(Self, Vec<String>)> {
        let (model, changes) = self.0.rebaseline(&stretch.into_table()?, &sensors).map_err(raised)?;
        Ok((Self(model), changes))
    }

    /// The page of `foreshock report`.
    fn report(
        &self,
        py: Python,
        frame: Frame,
        title: &str,
        asset: Option<&str>,
        adapter: Option<String>,
    ) -> PyResult<String> {
        let table = frame.into_table()?;
        let page = || -> Result<String> {
            let mut report = Report::new(&device(adapter)?, &self.0)?;
            if let Some(asset) = asset {
                report = report.asset(asset);
            }
            report.add(&table)?;
            Ok(report.html(title))
        };
        py.detach(page).map_err(raised)
    }

    /// What `foreshock inspect --json` prints.
    fn describe(&self) -> String {
        self.0.to_json().to_string()
    }

    /// Its part `recipe` alone, which says how the training data were read.
    fn recipe(&self) -> String {
        serde_json::json!(self.0.recipe()).to_string()
    }
}
