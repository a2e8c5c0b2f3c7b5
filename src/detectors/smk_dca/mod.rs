//! SMK-DCA: a network learns to reconstruct three streams of features, and its error is the index of a fault.

mod features;
mod folded;
mod network;
mod scoring;
mod settings;
#[cfg(test)]
mod tests;
mod training;

pub use settings::{Backbone, Fusion, SmkDca};

use super::{Detector, Gaps, HeldOut, Job, Profile, Rings, Runs, Scoring, Statistic, shrink};
use crate::arrays::Arrays;
use crate::{Error, Result};
use features::Features;
use network::Network;

/// A centred window needs more rows than columns.
const MIN_WINDOW: usize = 5;
/// The rows over which the witness and the blame are averaged.
const RECENT_ROWS: usize = 8;

impl SmkDca {
    /// The number of trainable values in the network for this many sensors.
    pub fn parameter_count(&self, sensors: usize) -> usize {
        Network { settings: self.clone(), sensors }.layout().count()
    }
}

impl Detector for SmkDca {
    fn profile(&self) -> Profile {
        let statistics = [Statistic::drifting("J"), Statistic::gate("D2")];
        Profile { held_out: HeldOut::Folds(3), gaps: Gaps::Closed, ..Profile::of(statistics) }
    }

    fn check(&self) -> Result<()> {
        self.check_ranges()
    }

    fn plan(&mut self, _: &mut Job, runs: &Runs) -> Result<Vec<String>> {
        // With a third of the rows held out, most of the rest must still end a full window.
        let longest = runs.lengths().max().unwrap_or(0);
        if longest / 4 < MIN_WINDOW {
            let least = 4 * MIN_WINDOW;
            return Err(Error::Data(format!("smk-dca needs a run of {least} rows, and the longest has {longest}")));
        }
        let windows = [("window", &mut self.window), ("context", &mut self.context), ("average", &mut self.average)];
        Ok(windows
            .into_iter()
            .filter_map(|(name, rows)| shrink(&format!("smk-dca's {name}"), rows, longest / 4))
            .collect())
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let (mut arrays, features) = Features::fit(job.gpu, self, runs)?;
        if features.iter().all(Vec::is_empty) {
            return Err(Error::Data(
                "smk-dca has no full window once a fold is held out; give it longer runs".to_owned(),
            ));
        }
        arrays.nest(
            "network",
            training::train(job, &Network { settings: self.clone(), sensors: runs.sensors }, features)?,
        );
        let longest = runs.runs.iter().max_by_key(|run| run.len()).map_or(&[][..], Vec::as_slice);
        let history = (self.window + self.context + self.average.max(RECENT_ROWS)) * runs.sensors;
        arrays.put("history", &[runs.sensors], longest[longest.len().saturating_sub(history)..].to_vec());
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        Ok(Box::new(scoring::Loaded::new(rings, Network { settings: self.clone(), sensors }, arrays)?))
    }
}
