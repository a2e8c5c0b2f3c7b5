//! `foreshock fit`

use std::path::PathBuf;

use clap::Args;
use foreshock::Method;
use foreshock::table::ReadOptions;

use crate::input::read_whole;
use crate::options::{Device, History, Settings, TransferFiles};
use crate::{Result, output, terminal};

#[derive(Args)]
pub struct Fit {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// Set the alarm limit on this separate normal run, read whole, instead of on held-out rows; may be repeated
    #[arg(long, value_name = "FILE")]
    validation: Vec<PathBuf>,
    #[command(flatten)]
    history: History,
    #[command(flatten)]
    transfer: TransferFiles,
}

impl Fit {
    pub fn run(self, device: &Device) -> Result {
        let config = self.settings.to_config()?;
        if self.transfer.paths().next().is_some() && !config.methods.contains(&Method::Faenet) {
            return Err(
                "only `--method faenet` takes source and target data; choose that method, or leave them out".into()
            );
        }
        // A place that cannot be written is better found before the work than after it.
        let inputs = self.history.data.iter().chain(&self.validation).chain(self.transfer.paths());
        output::model::check_place(&self.output, inputs.chain(&self.settings.config))?;

        let runs = self.history.read()?;
        let like_training = self.history.like(&runs[0]);
        let validation = read_whole(&self.validation, &like_training)?;
        let transfer = self.transfer.read(&ReadOptions { guess_label: false, ..like_training })?;
        let gpu = device.open()?;
        let model = foreshock::Fit::new(&gpu, &config)
            .validation(&validation)
            .transfer(&transfer)
            .progress(terminal::progress())
            .run(&runs)?;
        output::model::write(&model, &self.output)?;
        terminal::say(format_args!("{}wrote {}", output::model::summary(&model), self.output.display()));
        Ok(())
    }
}
