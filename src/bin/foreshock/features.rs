//! `foreshock features`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use foreshock::table::Columns;
use foreshock::{Draft, Model, Table};

use crate::options::{Device, Reading, draft};
use crate::output::{Format, write_table};
use crate::{Result, terminal};

#[derive(Args)]
pub struct Features {
    /// A file that `foreshock fit --method aff-dad` wrote
    model: PathBuf,
    /// The file whose rows are to be fused
    data: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output's format [default: csv]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    reading: Reading,
}

impl Features {
    pub fn run(self, device: &Device) -> Result {
        let mut file = self.output.as_deref().map(|path| draft(path, [&self.model, &self.data])).transpose()?;
        let model = Model::load(&self.model)?;
        let table = Table::read(&self.data, &self.reading.options(Columns::Named(model.names())))?;
        terminal::notes(table.notes());
        let features = model.fused_features(&device.open()?, &table)?;
        let out: Box<dyn Write> = match &mut file {
            Some(file) => Box::new(file),
            None => Box::new(io::stdout().lock()),
        };
        write_table(BufWriter::new(out), self.format.unwrap_or(Format::Csv), &features)?;
        Ok(file.map_or(Ok(()), Draft::commit)?)
    }
}
