//! One self-contained HTML page that says what is wrong with a plant or a fleet, since when, and how badly.
//!
//! Rows are reduced as they come, so neither the memory nor the page grows with their number.
//!
//! ```no_run
//! # fn write(gpu: &foreshock::Gpu, model: &foreshock::Model, table: &foreshock::Table) -> foreshock::Result<()> {
//! let mut report = foreshock::report::Report::new(gpu, model)?;
//! report.add(table)?;
//! let page: String = report.html("Reactor 2, October");
//! # Ok(()) }
//! ```

mod asset;
mod close_ups;
mod data;
mod html;
mod page;
pub mod review;
mod steps;

use crate::monitor::Judged;
use crate::{Error, Event, Gpu, Model, Monitor, Result, Table, Verdict};
use asset::{Asset, PageBudget};

/// The most assets in one report.
pub const MAX_ASSETS: usize = 10_000;

/// Scores one run of each asset, and keeps what the page needs.
pub struct Report {
    monitor: Monitor,
    /// The only asset whose rows are taken, if the caller named one.
    chosen: Option<String>,
    /// By the numbers of their streams.
    assets: Vec<Asset>,
}

impl Report {
    /// A report with no rows yet.
    pub fn new(gpu: &Gpu, model: &Model) -> Result<Self> {
        Ok(Self { monitor: Monitor::new(gpu, model)?, chosen: None, assets: Vec::new() })
    }

    /// Takes only this asset's rows from tables that have [streams](Table::streams). Otherwise the page ranks them all.
    pub fn asset(self, name: &str) -> Self {
        Self { chosen: Some(name.to_owned()), ..self }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.monitor.model()
    }

    /// The first asset's foremost event that is still open.
    pub fn open_event(&self) -> Option<&Event> {
        self.monitor.open_event(0)
    }

    /// The rows so far.
    pub fn rows(&self) -> u64 {
        self.assets.iter().map(Asset::rows).sum()
    }

    /// Scores the next rows, with the columns found by name, and gives the verdicts of those that are
    /// [judged](Monitor::judge_table).
    ///
    /// # Errors
    /// The table cannot be judged, or brings the assets to more than [`MAX_ASSETS`].
    pub fn add(&mut self, table: &Table) -> Result<Vec<Verdict>> {
        let own = self
            .chosen
            .as_deref()
            .filter(|_| table.extras().streams)
            .map(|chosen| table.subset((0..table.rows()).filter(|&index| table.stream(index) == Some(chosen))));
        let Judged { rows, verdicts, .. } = self.monitor.judge_table(own.as_ref().unwrap_or(table))?;
        let assets = self.monitor.stream_names().count();
        if assets > MAX_ASSETS {
            return Err(Error::Data(format!("a report takes at most {MAX_ASSETS} assets; choose one with --asset")));
        }
        let room = PageBudget::among(assets, rows.names().len());
        if assets > self.assets.len() {
            self.assets.iter_mut().for_each(|asset| asset.steps.keep_to(room.steps));
            self.assets.resize_with(assets, || Asset::new(rows.names().len()));
        }
        for (index, verdict) in verdicts.iter().enumerate() {
            self.assets[verdict.stream].push(&rows, index, verdict, room);
        }
        Ok(verdicts)
    }

    /// The page.
    pub fn html(mut self, title: &str) -> String {
        let room = PageBudget::among(self.assets.len(), self.model().sensors().len());
        for (stream, asset) in self.assets.iter_mut().enumerate() {
            asset.finish(self.monitor.open_events(stream), room);
        }
        page::write(&self, room, title)
    }
}
