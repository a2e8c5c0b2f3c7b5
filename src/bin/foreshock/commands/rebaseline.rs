//! `foreshock rebaseline`

use std::path::PathBuf;

use clap::Args;
use foreshock::Model;

use crate::input::read_table;
use crate::options::Reading;
use crate::{Result, output, terminal};

#[derive(Args)]
pub struct Rebaseline {
    /// A file that `foreshock fit` wrote
    model: PathBuf,
    /// Normal operation since the change; choose its stretch with --rows, or --from and --until
    data: PathBuf,
    /// The sensor that was recalibrated or replaced; may be repeated, and may have wildcards
    #[arg(long, value_name = "NAME", required = true)]
    sensor: Vec<String>,
    /// The model file to write
    #[arg(short, long, value_name = "NEW")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Rebaseline {
    pub fn run(self) -> Result {
        output::model::check_place(&self.output, [&self.data])?;
        let model = Model::load(&self.model)?;
        let stretch = read_table(&self.data, &self.reading.options(model.read_options()))?;
        let (accepted, sentences) = model.rebaseline(&stretch, &self.sensor)?;
        output::model::write(&accepted, &self.output)?;
        sentences.iter().for_each(terminal::say);
        terminal::say(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
