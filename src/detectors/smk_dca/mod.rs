//! SMK-DCA: a network learns to reconstruct three streams of features, and its error is the index of a fault.
//!
//! `features` makes the streams of each row, `network` is the architecture as the paper gives it, and `training` fits
//! it. `folded` is the same network as it scores, and `scoring` adds the index, its gate and the blame.

mod features;
mod folded;
mod network;
mod scoring;
mod settings;
#[cfg(test)]
mod tests;
mod training;

pub use settings::{Backbone, Fusion, SmkDca};

use super::{Detector, Gaps, HeldOut, Job, Profile, Rings, Runs, Scoring, Statistic, shrink, too_short};
use crate::arrays::Arrays;
use crate::{Error, Result};
use features::{Features, FittedFeatures};
use network::Network;

/// A centred window needs more rows than columns.
const MIN_WINDOW: usize = 5;
/// The longest run must hold this many windows, so that with a third of it held out most rows still end a full one.
const WINDOWS_PER_RUN: usize = 4;
/// The rows over which the gate and the blame are averaged.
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
        let longest_window = runs.longest() / WINDOWS_PER_RUN;
        if longest_window < MIN_WINDOW {
            return Err(too_short("smk-dca", WINDOWS_PER_RUN * MIN_WINDOW, runs.longest()));
        }
        let mut notes = Vec::new();
        notes.extend(shrink("smk-dca's window", &mut self.window, longest_window));
        notes.extend(shrink("smk-dca's context", &mut self.context, longest_window));
        notes.extend(shrink("smk-dca's average", &mut self.average, longest_window));
        Ok(notes)
    }

    fn fit(&self, job: &mut Job, runs: &Runs) -> Result<Arrays> {
        let FittedFeatures { mut arrays, of_runs } = Features::fit(job.gpu, self, runs)?;
        if of_runs.iter().all(Vec::is_empty) {
            return Err(Error::Data(
                "smk-dca has no full window once a fold is held out; give it longer runs".to_owned(),
            ));
        }
        let network = Network { settings: self.clone(), sensors: runs.sensors };
        arrays.nest("network", training::train(job, &network, of_runs)?);
        // Every stream starts with these rows in its windows.
        let history = runs.last_rows(self.window + self.context + self.average.max(RECENT_ROWS));
        arrays.put("history", &[runs.sensors], history);
        Ok(arrays)
    }

    fn load(&self, rings: &mut Rings, sensors: usize, arrays: &Arrays) -> Result<Box<dyn Scoring>> {
        Ok(Box::new(scoring::SmkDcaScoring::new(rings, Network { settings: self.clone(), sensors }, arrays)?))
    }
}
