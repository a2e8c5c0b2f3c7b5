//! The options of the commands that write a verdict for each row.

use clap::Args;
use foreshock::Model;

use super::model_file::ModelFile;
use super::reading::Reading;
use crate::input::InputLayout;
use crate::output::{Format, OutputLayout};

/// What `detect` and `watch` share.
#[derive(Args)]
pub struct Scoring {
    #[command(flatten)]
    pub model: ModelFile,
    /// Add a column for each sensor's share of the blame
    #[arg(long)]
    pub shares: bool,
    /// Add columns for each sensor's expected value, and for how far to either side of it a normal reading may lie
    #[arg(long)]
    pub expected: bool,
    /// The output's format [default: by the file's ending, or else csv; jsonl when watching JSON]
    #[arg(long)]
    pub format: Option<Format>,
    #[command(flatten)]
    pub reading: Reading,
}

impl Scoring {
    /// The layout of the output for an `input`.
    pub fn layout(&self, model: &Model, input: InputLayout, format: Format) -> OutputLayout {
        OutputLayout {
            format,
            sensors: model.names(),
            has_time: input.has_time,
            has_streams: input.has_streams,
            has_shares: self.shares,
            has_expected: self.expected,
            has_clusters: model.sorts_events(),
        }
    }
}
