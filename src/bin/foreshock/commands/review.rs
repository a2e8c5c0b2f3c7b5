//! `foreshock review`

use std::path::{Path, PathBuf};

use clap::Args;
use foreshock::{Draft, Error};

use crate::options::{Device, History};
use crate::output::{Destination, is_standard, write_named};
use crate::{Result, terminal};

#[derive(Args)]
#[command(mut_arg("data", |data| data.help("Files of raw history, each a separate run")))]
pub struct Review {
    /// The plant file to write; - is standard output. One that is there already is kept as FILE.1
    #[arg(short, long, value_name = "FILE.toml", default_value = "-")]
    output: PathBuf,
    /// Also write a page with every sensor over time, and the periods marked
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    history: History,
}

impl Review {
    pub fn run(self, device: &Device) -> Result {
        let data = &self.history.data;
        if is_standard(&self.output) && self.report.as_deref().is_some_and(is_standard) {
            return Err("the plant file and the page cannot both go to standard output; give `-o` a file".into());
        }
        let plant_file = Destination::open(&self.output, data.iter().chain(&self.report))?;
        let page = self.report.as_ref().map(|path| Destination::open(path, data)).transpose()?;
        let runs = self.history.read()?;
        let review = foreshock::report::review::Review::new(&device.open()?, &runs)?;
        terminal::say(format_args!("{}.", review.summary()));

        let text = review.plant_file();
        keep_earlier(&self.output, text.as_bytes())?;
        write_named(plant_file, &self.output, &text)?;
        if let Some((page, path)) = page.zip(self.report.as_ref()) {
            let title = format!("Review of {}", data[0].file_name().unwrap_or_default().display());
            write_named(page, path, &review.html(&title)?)?;
        }
        Ok(())
    }
}

/// Copies the file at `path` to a free name, unless it holds the `new` text: someone may have put work into it.
fn keep_earlier(path: &Path, new: &[u8]) -> Result {
    if is_standard(path) || !path.is_file() {
        return Ok(());
    }
    let earlier = std::fs::read(path).map_err(|cause| Error::in_file(path, cause))?;
    let mut names = (1..u32::MAX).map(|number| PathBuf::from(format!("{}.{number}", path.display())));
    if let Some(copy) = names.find(|name| !name.exists()).filter(|_| earlier != new) {
        Draft::write_whole(&copy, &earlier).map_err(|cause| Error::in_file(&copy, cause))?;
        terminal::say(format_args!("note: the earlier {} is kept as {}", path.display(), copy.display()));
    }
    Ok(())
}
