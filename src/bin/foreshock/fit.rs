//! `foreshock fit`

use std::path::PathBuf;

use clap::Args;
use foreshock::table::{Columns, ReadOptions};
use foreshock::{Error, Method, Table};

use crate::options::{Device, Reading, Settings, draft};
use crate::transfer::Transfer;
use crate::{Result, inspect, terminal};

/// The endings of files that a model must not replace, as it would after `-o *.csv`.
const TABLES: &[&str] = &["csv", "tsv", "txt", "dat", "gz", "jsonl", "json", "xlsx", "parquet", "npy", "npz", "mat"];

/// Normal history, and which of it to read.
#[derive(Args)]
pub struct History {
    /// Files of normal operation, each a separate run
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// The sensors, by position from 1 or by name: 1-22,42-52,Flow [default: all but times, labels and text]
    #[arg(long, value_name = "LIST")]
    columns: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl History {
    /// Reads the runs. The first settles the sensors, and the others must have them.
    pub fn read(&self) -> Result<Vec<Table>> {
        let (first, others) = self.data.split_at(1);
        let columns = self.columns.clone().map_or(Columns::Sensors, Columns::Listed);
        let mut runs = read(first, &self.reading.options(columns))?;
        runs.append(&mut read(others, &self.reading.options(Columns::Named(runs[0].names().to_vec())))?);
        Ok(runs)
    }

    /// The options that read every row of other files, with the sensors of `run`.
    pub fn like(&self, run: &Table) -> ReadOptions {
        self.reading.whole_file(Columns::Named(run.names().to_vec()))
    }
}

pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Vec<Table>> {
    paths.iter().map(|path| Ok(Table::read(path, options).inspect(|table| terminal::notes(table.notes()))?)).collect()
}

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    history: History,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Set the limit on this separate normal run, read whole, instead of on held-out rows; may be repeated
    #[arg(long, value_name = "FILE")]
    validation: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    transfer: Transfer,
}

impl Fit {
    pub fn run(self, device: &Device) -> Result {
        let config = self.settings.to_config()?;
        if self.transfer.paths().next().is_some() && !config.methods.contains(&Method::Faenet) {
            return Err("only `--method faenet` takes source and target data".into());
        }
        // A place that cannot be written is better found before the work than after it.
        drop(draft(
            &self.output,
            self.history.data.iter().chain(&self.validation).chain(self.transfer.paths()).chain(&self.settings.config),
        )?);
        let ending = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        if self.output.exists() && TABLES.iter().any(|table| ending == *table) {
            return Err(Error::in_file(&self.output, "this looks like data; choose another name for the model").into());
        }
        let runs = self.history.read()?;
        let like_training = self.history.like(&runs[0]);
        let validation = read(&self.validation, &like_training)?;
        let transfer = self.transfer.read(&like_training)?;
        let gpu = device.open()?;
        let model = foreshock::Fit::new(&gpu, &config)
            .validation(&validation)
            .transfer(&transfer)
            .progress(terminal::progress())
            .run(&runs)?;
        model.save(&self.output)?;
        terminal::say(format_args!("{}wrote {}", inspect::summary(&model), self.output.display()));
        Ok(())
    }
}
