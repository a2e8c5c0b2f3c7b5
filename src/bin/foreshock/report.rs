//! `foreshock report`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use foreshock::Error;
use foreshock::table::Columns;

use crate::options::{Device, ModelFile, Reading, draft};
use crate::{Result, score, terminal};

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    model: ModelFile,
    /// The file to score
    data: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// The page's title [default: the file's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The asset to show, if the file has several
    #[arg(long, value_name = "NAME", requires = "stream")]
    asset: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Report {
    pub fn run(self, device: &Device) -> Result {
        let (mut file, model) = (draft(&self.output, [&self.model.model, &self.data])?, self.model.load()?);
        let chunks = score::chunks(&self.data, &self.reading.options(Columns::Named(model.names())))?;
        let mut report = foreshock::report::Report::new(&device.open()?, &model)?;
        if let Some(asset) = &self.asset {
            report = report.asset(asset);
        }
        let counter = terminal::row_counter();
        for table in chunks {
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
        let written = file.write_all(report.html(&title).as_bytes()).and_then(|()| file.commit());
        written.map_err(|cause| Error::in_file(&self.output, cause))?;
        terminal::say(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
