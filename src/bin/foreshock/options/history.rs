//! The files that a model learns from.

use std::path::PathBuf;

use clap::Args;
use foreshock::Table;
use foreshock::table::{Columns, ReadOptions};

use super::reading::Reading;
use crate::Result;
use crate::input::read_whole;

/// Normal history, and which of it to read.
#[derive(Args)]
pub struct History {
    /// Files of normal operation, each a separate run
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// The sensors, by position from 1 or by name: 1-22,42-52,Flow*; !NAME leaves out [default: all but times, labels
    /// and text]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    columns: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl History {
    /// Reads the runs.
    pub fn read(&self) -> Result<Vec<Table>> {
        read_history(&self.data, self.columns.clone().map_or(Columns::Sensors, Columns::Listed), &self.reading)
    }

    /// The options that read every row of other files, with the sensors of `run` and at its pace.
    pub fn like(&self, run: &Table) -> ReadOptions {
        self.reading.whole_file(like(run))
    }
}

/// Reads at least one run. The first settles the sensors, and the others must have them.
pub fn read_history(paths: &[PathBuf], columns: Columns, reading: &Reading) -> Result<Vec<Table>> {
    let (first, others) = paths.split_at(1);
    let base = ReadOptions { columns, guess_label: true, ..ReadOptions::default() };
    let mut runs = read_whole(first, &reading.options(base))?;
    runs.append(&mut read_whole(others, &reading.options(like(&runs[0])))?);
    Ok(runs)
}

/// The options that give other files the sensors and the pace of `run`.
fn like(run: &Table) -> ReadOptions {
    let like = run.recipe().cloned().unwrap_or_default();
    ReadOptions { columns: Columns::Named(run.names().to_vec()), like, guess_label: true, ..ReadOptions::default() }
}
