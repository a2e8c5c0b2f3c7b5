//! `foreshock evaluate`

mod backtest;
mod figures;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Arg, ArgGroup, Args, value_parser};
use foreshock::Model;
use foreshock::eval::call_outs::{CallOuts, Fault, Tally};
use foreshock::eval::metrics::Metrics;
use foreshock::eval::walk::Walk;
use foreshock::table::{Columns, Period};
use serde::Serialize;

use self::figures::{Evaluator, FileFigures, Truth};
use crate::input::read_whole;
use crate::options::{Device, ModelFile, Reading, read_config, read_history};
use crate::{Result, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  foreshock evaluate plant.model week.csv --fault 2026-03-06T18:19    did the model warn of a known failure?
  foreshock evaluate history.csv --config plant.toml                  how many false call-outs should I expect?")]
#[command(group(ArgGroup::new("labels").args(["label", "onset"])))]
#[command(mut_args(model_or_history))]
pub struct Evaluate {
    #[command(flatten)]
    model: ModelFile,
    /// The files to score. Without --fault, --label or --onset, or without a model, they are walked forward through
    data: Vec<PathBuf>,
    /// A known fault: the time of a failure, or a period such as 2026-03-01T15:00/2026-03-01T18:20; may be repeated
    #[arg(long, value_name = "WHEN")]
    fault: Vec<Fault>,
    /// How long before a fault an event counts as its warning [default: 7d for --fault, at most a quarter of the run]
    #[arg(long, value_name = "PERIOD")]
    warning: Option<Period>,
    /// The first faulty row of every file, from 1
    #[arg(long, value_name = "ROW", value_parser = value_parser!(u64).range(1..))]
    onset: Option<u64>,
    /// Separate runs with no fault: every alarm in their chosen rows is false
    #[arg(long, value_name = "FILE", num_args = 1..)]
    normal: Vec<PathBuf>,
    /// Walk forward with the settings of this plant file; all files are then history, and none is a model
    #[arg(long, value_name = "FILE", conflicts_with_all = ["onset", "normal"])]
    config: Option<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

/// Says in the help that a history may stand in the model's place.
fn model_or_history(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "path" => argument.value_name("MODEL|HISTORY").help("A model to test, or a history to walk forward through"),
        _ => argument,
    }
}

/// What `--json` prints.
#[derive(Serialize)]
struct Evaluation {
    files: Vec<FileFigures>,
    pooled: Option<Metrics>,
    normal_files: Vec<FileFigures>,
    normal_pooled: Option<Metrics>,
    events: CallOuts,
}

impl Evaluate {
    pub fn run(self, device: &Device) -> Result {
        let knows_faults = self.onset.is_some() || self.reading.has_label() || !self.fault.is_empty();
        let text = if self.config.is_some() || (self.data.is_empty() && self.normal.is_empty()) {
            self.walk(device, None)?
        } else if knows_faults || self.data.is_empty() {
            self.compare(device)?
        } else if self.normal.is_empty() {
            self.walk(device, Some(self.model.load()?))?
        } else {
            return Err("say where the faults are, with --fault, --label or --onset".into());
        };
        Ok(io::stdout().write_all(terminal::printable_lines(&text).as_bytes())?)
    }

    /// Holds the model's alarms and events against the known faults.
    fn compare(&self, device: &Device) -> Result<String> {
        let model = self.model.load()?;
        let gpu = device.open()?;
        let truth = Truth { onset: self.onset, faults: &self.fault };
        let mut evaluator = Evaluator::new(&gpu, &model, Tally::new(self.warning));
        let faulty = evaluator.measure(&self.data, &self.reading.options(model.read_options()), truth)?;
        if let Some(fault) = self.fault.iter().find(|fault| !evaluator.tally.has_seen(fault)) {
            let advice = "check its date, and its asset if it names one";
            return Err(format!("no row lies in the fault \"{fault}\", or shortly before it; {advice}").into());
        }
        let normal =
            evaluator.measure(&self.normal, &self.reading.chosen_rows(model.read_options()), Truth::default())?;
        if self.normal.is_empty() && self.fault.is_empty() {
            terminal::say(
                "note: the rows before a fault can understate false alarms; give separate runs with --normal",
            );
        }
        let events = evaluator.tally.call_outs()?;
        if self.json {
            let evaluation = Evaluation {
                files: faulty.files,
                pooled: faulty.pooled,
                normal_files: normal.files,
                normal_pooled: normal.pooled,
                events,
            };
            return Ok(serde_json::to_string_pretty(&evaluation)? + "\n");
        }
        // The time of a failure makes no row faulty, and a table of rows would show its warnings as false alarms.
        let has_faulty_rows = faulty.pooled.as_ref().is_some_and(|pooled| pooled.faulty_rows > 0);
        let mut sections = Vec::new();
        if self.fault.is_empty() || has_faulty_rows {
            sections.extend(faulty.faulty_table());
        }
        sections.extend(normal.normal_table());
        sections.push(backtest::record(&events));
        Ok(sections.join("\n"))
    }

    /// Walks forward through a history, with the settings and the sensors of a `model` if there is one.
    fn walk(&self, device: &Device, model: Option<Model>) -> Result<String> {
        let mut paths = self.data.clone();
        if model.is_none() {
            // What stands in the model's place is the first file of the history.
            paths.insert(0, self.model.path.clone());
        }
        if self.onset.is_some() || (model.is_none() && Model::load(&paths[0]).is_ok()) {
            return Err("give a model and its data, or a history without a model; --onset needs a model".into());
        }
        let (config, runs) = match &model {
            Some(model) => (model.config().clone(), read_whole(&paths, &self.reading.options(model.read_options()))?),
            None => {
                let config = self.model.overriding(read_config(self.config.as_deref())?);
                (config, read_history(&paths, Columns::Sensors, &self.reading)?)
            }
        };
        let mut progress = terminal::progress();
        let walk = Walk { config: &config, faults: &self.fault, warning: self.warning };
        let (legs, tally) = walk.run(&device.open()?, &runs, move |done| progress("walking", done))?;
        for fault in self.fault.iter().filter(|fault| !tally.has_seen(fault)) {
            terminal::say(format_args!(
                "note: \"{fault}\" is not counted: it lies in the first third, or outside the history"
            ));
        }
        let events = tally.call_outs()?;
        if self.json {
            return Ok(serde_json::to_string_pretty(&serde_json::json!({ "legs": legs, "events": events }))? + "\n");
        }
        Ok(backtest::walk(&legs, &events))
    }
}
