//! The charts that compete for a row's blame. A verdict needs only the winner's contributions, so a GPU that scores a
//! long chunk reads back no others.

use super::Outputs;
use crate::Result;
use crate::gpu::Recording;
use crate::kernels::{Contender, Matrix, Threshold, leading_blame};

/// A chart that has a say in every row. The fields are those of a [`Contender`].
pub(crate) struct Entrant {
    pub detector: usize,
    pub own: Threshold,
    pub gate: Option<Threshold>,
    pub allowances: Vec<f32>,
    pub is_preferred: bool,
}

/// Where each row's operating mode stands among the detectors' statistics.
#[derive(Clone, Copy, Default)]
pub(crate) struct ModeColumn {
    pub detector: usize,
    pub column: usize,
}

/// If one chart of a detector is an entrant, all are.
#[derive(Default)]
pub(crate) struct Contest {
    pub entrants: Vec<Entrant>,
    /// Any column will do where no entrant has allowances.
    pub modes: ModeColumn,
}

impl Contest {
    pub(super) fn includes(&self, detector: usize) -> bool {
        self.entrants.iter().any(|entrant| entrant.detector == detector)
    }

    /// Records the choice among the detectors' `outputs`, and returns each row's blame.
    pub(super) fn record(&self, recording: &mut Recording, outputs: &[Outputs]) -> Result<Matrix> {
        let mut contenders = Vec::new();
        for &Entrant { detector, own, gate, ref allowances, is_preferred } in &self.entrants {
            let Outputs { statistics, contributions, .. } = &outputs[detector];
            let contributions = contributions.part(own.column.min(contributions.parts() - 1));
            contenders.push(Contender { statistics, own, gate, allowances, is_preferred, contributions });
        }
        let blame = contenders[0].contributions.zeros_like(recording.gpu())?;
        leading_blame(recording, &contenders, &outputs[self.modes.detector].statistics, self.modes.column, &blame)?;
        Ok(blame)
    }
}
