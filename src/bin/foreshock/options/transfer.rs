//! The options that give `faenet` its source and target data.

use std::path::PathBuf;

use clap::Args;
use foreshock::table::{ReadOptions, RowRange};

use crate::Result;
use crate::input::read_whole;

#[derive(Args)]
#[command(next_help_heading = "The data from which faenet learns its features; each FILE option may be repeated")]
pub struct TransferFiles {
    /// A run of the source condition with a known fault
    #[arg(long, value_name = "FILE")]
    source_fault: Vec<PathBuf>,
    /// Its faulty rows [default: all]
    #[arg(long, value_name = "A-B", allow_hyphen_values = true, requires = "source_fault")]
    source_fault_rows: Option<RowRange>,
    /// Its decimation, if that is not the other files'
    #[arg(long, value_name = "N", requires = "source_fault")]
    source_fault_decimate: Option<usize>,
    /// A normal run of the source condition; it may be the same file
    #[arg(long, value_name = "FILE")]
    source_normal: Vec<PathBuf>,
    /// Its normal rows [default: all]
    #[arg(long, value_name = "A-B", allow_hyphen_values = true, requires = "source_normal")]
    source_normal_rows: Option<RowRange>,
    /// A run of the condition to be watched, without labels; the training file will do
    #[arg(long, value_name = "FILE")]
    target: Vec<PathBuf>,
    /// Its rows [default: all]
    #[arg(long, value_name = "A-B", allow_hyphen_values = true, requires = "target")]
    target_rows: Option<RowRange>,
}

impl TransferFiles {
    /// Every file that was named.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.source_fault.iter().chain(&self.source_normal).chain(&self.target)
    }

    /// Reads the files with `options`, apart from their own choices.
    pub fn read(&self, options: &ReadOptions) -> Result<foreshock::Transfer> {
        let of_rows = |rows| ReadOptions { rows, ..options.clone() };
        let decimate = self.source_fault_decimate.or(options.decimate);
        Ok(foreshock::Transfer {
            normal: read_whole(&self.source_normal, &of_rows(self.source_normal_rows))?,
            faulty: read_whole(&self.source_fault, &ReadOptions { decimate, ..of_rows(self.source_fault_rows) })?,
            target: read_whole(&self.target, &of_rows(self.target_rows))?,
        })
    }
}
