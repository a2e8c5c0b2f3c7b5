//! What a method declares of itself, as data. It is all that the monitor knows of it.

use serde::{Deserialize, Serialize};

/// How a method is fitted, calibrated and joined with others.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// The columns of its output, in order. They grow with the evidence of a fault and are never negative.
    pub statistics: Vec<Statistic>,
    /// Where its scores on rows that it has not learnt come from.
    pub held_out: HeldOut,
    /// What becomes of the gaps within a training run.
    pub gaps: Gaps,
    /// Whether its statistics stop growing far from the normal rows, so that a limit could lie beyond their reach.
    pub saturates: bool,
    /// What its evidence is of.
    pub view: View,
    /// Whether it learns from [`Transfer`](crate::Transfer) data.
    pub needs_transfer: bool,
    /// How it sorts events into clusters, if it does.
    pub clusters: Option<ClusterRule>,
}

impl Profile {
    /// The usual profile, for a method with these `statistics`.
    pub fn of(statistics: impl IntoIterator<Item = Statistic>) -> Self {
        Self {
            statistics: statistics.into_iter().collect(),
            held_out: HeldOut::Folds(10),
            gaps: Gaps::Cut,
            saturates: false,
            view: View::Other,
            needs_transfer: false,
            clusters: None,
        }
    }

    /// The columns of its statistics that have this `purpose`.
    pub fn columns(&self, purpose: Purpose) -> Vec<usize> {
        (0..self.statistics.len()).filter(|&column| self.statistics[column].purpose == purpose).collect()
    }
}

/// What a method's evidence is of. Where a monitor has both of the first two, a row's score is their joint one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum View {
    /// How far the sensors stand from their expected values. Its blame is therefore preferred when it alarms.
    Levels,
    /// What the recent rows failed to predict. It gathers weak evidence for as long as a fault lasts and drops it
    /// when the fault ends, so beside it the gates of other methods apply. It sees the faintest faults, which a higher
    /// limit would lose, and so gets more of the false alarms.
    Changes,
    /// Anything else.
    #[default]
    Other,
}

/// One column of a method's output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Statistic {
    pub name: &'static str,
    pub purpose: Purpose,
    /// Whether its windows gather the plant's slow drift, so that its scores may be worth few independent ones.
    pub drifts: bool,
    /// A stretch of held-out scores that reaches this many times their median is a disturbance, and sets no limit.
    /// Only a method's sole statistic can have this.
    pub excursion: Option<f32>,
}

impl Statistic {
    /// A statistic that alarms above its limit.
    pub fn chart(name: &'static str) -> Self {
        Self { name, purpose: Purpose::Chart, drifts: false, excursion: None }
    }

    /// A chart that [`drifts`](Self::drifts).
    pub fn drifting(name: &'static str) -> Self {
        Self { drifts: true, ..Self::chart(name) }
    }

    /// A statistic with a short memory, which keeps the method's long windows from holding an alarm.
    pub fn gate(name: &'static str) -> Self {
        Self { purpose: Purpose::Gate, ..Self::chart(name) }
    }

    /// The column that names each row's operating mode.
    pub fn mode() -> Self {
        Self { purpose: Purpose::Mode, ..Self::chart("mode") }
    }
}

/// What the monitor does with a statistic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It alarms above its limit.
    Chart,
    /// It never alarms. The method's charts count only while it is above its limit too.
    Gate,
    /// It is the index of the row's mode. The method's arrays hold the [`Mixture`](super::Mixture) of those modes.
    Mode,
}

/// Where a method's scores on rows that it has not learnt come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeldOut {
    /// The monitor fits it again without each of this many contiguous folds, and scores the fold.
    Folds(usize),
    /// Its fit leaves them in the array [`HELD_OUT`](super::HELD_OUT): a row for each training row, with NaN in those
    /// that it cannot judge.
    Own,
}

/// What becomes of the gaps within a training run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gaps {
    /// The run is cut at each, so that no row is predicted from rows that did not come right before it.
    Cut,
    /// They are closed up, for methods whose windows are longer than most unbroken stretches.
    Closed,
}

/// How a method sorts events. Its fit leaves the first clusters' unit vectors in the array
/// [`CLUSTERS`](super::CLUSTERS).
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClusterRule {
    /// The distance between unit vectors within which an event joins a cluster.
    pub radius: f64,
    /// The rows after a break that its first statistic cannot judge.
    pub warming: usize,
}
