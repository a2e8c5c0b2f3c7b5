//! `foreshock features`

use std::path::PathBuf;

use clap::Args;
use foreshock::Model;

use crate::Result;
use crate::input::read_table;
use crate::options::{Device, Reading};
use crate::output::{Destination, Format, format_of, write_table};

#[derive(Args)]
pub struct Features {
    /// A file that `foreshock fit --method aff-dad` wrote
    model: PathBuf,
    /// The file whose rows are to be turned into features
    data: PathBuf,
    /// The file to write, whose ending gives its format; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The output's format [default: by the file's ending, or else csv]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    reading: Reading,
}

impl Features {
    pub fn run(self, device: &Device) -> Result {
        let format = format_of(&self.output, self.format)?;
        let file = Destination::open(&self.output, [&self.model, &self.data])?;
        let model = Model::load(&self.model)?;
        let table = read_table(&self.data, &self.reading.options(model.read_options()))?;
        let features = model.fused_features(&device.open()?, &table)?;
        Ok(write_table(file, format, &features)?.commit()?)
    }
}
