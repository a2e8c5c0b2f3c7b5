//! A model's charts at work: when each has a say, and which compete on the device for a row's blame.

use crate::detectors::{Contest, Entrant, ModeColumn, Scoring, View};
use crate::kernels::Threshold;
use crate::monitor::model::Model;
use crate::monitor::model::limits::Limit;

/// One chart of one detector.
pub(crate) struct ActiveChart {
    pub detector: usize,
    pub limit: Limit,
    pub warming: u64,
    heeds_mask: bool,
    bridges_empty_rows: bool,
}

impl ActiveChart {
    /// Those of a `model` whose methods are these `detectors`.
    pub fn all(model: &Model, detectors: &[Box<dyn Scoring>]) -> Vec<Self> {
        let mut charts = Vec::new();
        for (detector, (method, scoring)) in model.config().methods.iter().zip(detectors).enumerate() {
            let limits = model.header.limits.iter().filter(|limit| limit.method == *method);
            charts.extend(limits.map(|limit| Self {
                detector,
                limit: limit.clone(),
                warming: scoring.warming() as u64,
                heeds_mask: scoring.heeds_mask(),
                bridges_empty_rows: scoring.bridges_empty_rows(),
            }));
        }
        charts
    }

    /// The rows, up to this one, that nothing has come between.
    pub fn rows_in_a_row(&self, past: Past) -> u64 {
        if self.bridges_empty_rows { past.since_gap } else { past.unbroken }
    }

    pub fn has_say(&self, past: Past) -> bool {
        self.warming < if self.heeds_mask { past.rows } else { self.rows_in_a_row(past) }
    }
}

/// How much of its past a row has. The counts include the row itself.
#[derive(Clone, Copy)]
pub(crate) struct Past {
    /// The rows of its stream.
    pub rows: u64,
    /// Those since the last gap or row without data.
    pub unbroken: u64,
    /// Those since the last gap.
    pub since_gap: u64,
}

/// Where the detectors of a `model` name each row's mode, if they do.
pub(crate) fn mode_column(model: &Model) -> Option<ModeColumn> {
    let phases = model.header.phases.as_ref()?;
    let detector = model.config().methods.iter().position(|&method| method == phases.method)?;
    Some(ModeColumn { detector, column: phases.column })
}

/// The contest among those charts of a `model` whose say the device can tell: they never lack one, or give 0 meanwhile.
pub(crate) fn contest(model: &Model, detectors: &[Box<dyn Scoring>]) -> Contest {
    let threshold = |limit: &Limit| Threshold { column: limit.column, limit: limit.value as f32 };
    let steady = |mode: usize| model.header.phases.as_ref().map(|phases| phases.steady(mode));
    let entrant = |ActiveChart { detector, limit, .. }: ActiveChart| Entrant {
        detector,
        own: threshold(&limit),
        gate: limit.gate.as_deref().map(threshold),
        allowances: (0..model.mode_shares().len()).map(|mode| limit.allowance(steady(mode)) as f32).collect(),
        is_preferred: limit.view == View::Levels,
    };
    let charts = ActiveChart::all(model, detectors).into_iter();
    let entrants = charts.filter(|chart| chart.warming == 0 || chart.heeds_mask).map(entrant).collect();
    Contest { entrants, modes: mode_column(model).unwrap_or_default() }
}
