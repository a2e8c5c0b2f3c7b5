//! `foreshock report`

use std::path::PathBuf;

use clap::Args;
use foreshock::Error;

use crate::input::Input;
use crate::options::{Device, ModelFile, Reading};
use crate::output::{Destination, write_named};
use crate::{Result, terminal};

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    model: ModelFile,
    /// The file to score
    data: PathBuf,
    /// The page to write; - is standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// The page's title [default: the file's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The only asset to show, in more detail [default: all, ranked]
    #[arg(long, value_name = "NAME")]
    asset: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Report {
    pub fn run(self, device: &Device) -> Result {
        let file = Destination::open(&self.output, [&self.model.path, &self.data])?;
        let model = self.model.load()?;
        let input = Input::file(&self.data, self.reading.options(model.read_options()));
        if !input.layout()?.has_streams && self.asset.is_some() {
            return Err("`--asset` needs `--stream`, which names the column of assets".into());
        }
        let mut report = foreshock::report::Report::new(&device.open()?, &model)?;
        if let Some(asset) = &self.asset {
            report = report.asset(asset);
        }
        let counter = terminal::row_counter();
        for table in input.chunks {
            let table = table?;
            terminal::notes(table.notes());
            report.add(&table)?;
            counter.inc(table.rows() as u64);
        }
        drop(counter);
        if let Some(asset) = self.asset.filter(|_| report.rows() == 0) {
            return Err(Error::in_file(&self.data, format!("no row belongs to the asset `{asset}`")).into());
        }
        let title = self.title.unwrap_or_else(|| self.data.file_name().unwrap_or_default().display().to_string());
        write_named(file, &self.output, &report.html(&title))
    }
}
