//! From the detectors' statistics on a row to one score.
//!
//! A row alarms when any statistic exceeds its limit, or a wandering sensor its band. Without more, its score is the
//! highest of their ratios. But one method's noise then hides what another sees below its limit, and one method's
//! alarm on a harmless change outranks a fault that all see. So where a monitor watches both levels and changes, the
//! score is a geometric mean of those two views, and a ratio that stands alone is drawn towards 0 if it is under
//! the limit and towards 1 if it is over. That orders the rows differently, and moves no alarm.

use super::bands::Bands;
use crate::detectors::{Calibration, Evidence, Scorer, View};
use crate::monitor::model::Model;
use crate::monitor::model::limits::{LIMIT, Limit};
use crate::monitor::model::phases::{ModeTrack, Phases};

/// The highest score, which an `f32` holds with room to spare.
const HIGHEST: f64 = 1e30;

/// One chart of one detector.
struct ActiveChart {
    detector: usize,
    limit: Limit,
    warming: u64,
    heeds_mask: bool,
    bridges_empty_rows: bool,
}

impl ActiveChart {
    /// The rows, up to this one, that nothing has come between.
    fn rows_in_a_row(&self, past: Past) -> u64 {
        if self.bridges_empty_rows { past.since_gap } else { past.unbroken }
    }

    fn has_say(&self, past: Past) -> bool {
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

/// A row to be judged.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    /// A reading for each of the model's sensors.
    pub readings: &'a [f64],
    pub evidence: Evidence<'a>,
    /// Its row in the `evidence`.
    pub at: usize,
    pub past: Past,
    /// A factor on every limit, for the error in its asset's baseline.
    pub allowance: f64,
}

/// What the detectors together make of a row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Assessment<'a> {
    /// In units of the limit.
    pub score: f64,
    /// How much each varying sensor has to do with it, on any scale from 0. Empty if no detector has a say.
    pub contributions: &'a [f32],
    /// The index of its operating mode, if a method tells them apart.
    pub mode: Option<usize>,
}

/// Where a ratio to a limit comes from.
#[derive(Clone, Copy, Default)]
enum Signal {
    #[default]
    Nothing,
    Bands,
    Chart(usize),
}

/// The highest of some ratios.
#[derive(Clone, Copy, Default)]
struct Highest {
    ratio: f64,
    source: Signal,
}

impl Highest {
    fn offer(&mut self, ratio: f64, source: Signal) {
        if ratio > self.ratio {
            *self = Self { ratio: ratio.min(HIGHEST), source };
        }
    }
}

/// How the two views make one score.
#[derive(Clone, Copy)]
struct Joint {
    levels_weight: f64,
    lone_power: f64,
}

impl Joint {
    /// From the highest ratio of the `levels`, that of the `changes`, and the highest of all. The score is on the same
    /// side of the limit as that last one.
    fn score(self, levels: f64, changes: f64, highest: f64) -> f64 {
        let together = levels.powf(self.levels_weight) * changes.powf(1.0 - self.levels_weight);
        together.max(highest.powf(if highest > LIMIT { self.lone_power.recip() } else { self.lone_power }))
    }
}

/// Joins the statistics of a model's detectors.
pub(crate) struct Combiner {
    charts: Vec<ActiveChart>,
    bands: Bands,
    /// The detector that names the modes, and their phases.
    phases: Option<(usize, Phases)>,
    /// Set if both views are watched.
    joint: Option<Joint>,
}

impl Combiner {
    /// For a `model` whose methods are the detectors of the `scorer`, and see its `varying` sensors.
    pub fn new(model: &Model, varying: &[usize], scorer: &Scorer) -> Self {
        let mut charts = Vec::new();
        let mut phases = None;
        for (detector, (method, scoring)) in model.config().methods.iter().zip(scorer.detectors()).enumerate() {
            let limits = model.header.limits.iter().filter(|limit| limit.method == *method);
            charts.extend(limits.map(|limit| ActiveChart {
                detector,
                limit: limit.clone(),
                warming: scoring.warming() as u64,
                heeds_mask: scoring.heeds_mask(),
                bridges_empty_rows: scoring.bridges_empty_rows(),
            }));
            let own = model.header.phases.as_ref().filter(|phases| phases.method == *method);
            phases = phases.or(own.map(|own| (detector, own.clone())));
        }
        let watches = |view| charts.iter().any(|chart| chart.limit.view == view);
        let Calibration { levels_weight, lone_power, .. } = model.config().calibration;
        let joint = (watches(View::Levels) && watches(View::Changes)).then_some(Joint { levels_weight, lone_power });
        Self { charts, bands: Bands::new(model.sensors(), varying), phases, joint }
    }

    /// Whether a detector lacks some of the earlier rows that it needs.
    pub fn is_warming(&self, past: Past) -> bool {
        self.charts.iter().any(|chart| chart.warming >= chart.rows_in_a_row(past))
    }

    /// The finding on the next row of the stream whose modes are on this `track`.
    pub fn weigh<'a>(&'a mut self, case: Case<'a>, track: &mut ModeTrack) -> Assessment<'a> {
        let Case { readings, evidence, at, past, allowance: for_baseline } = case;
        let mut mode = None;
        let mut phase = None;
        if let Some((detector, phases)) = &self.phases {
            mode = evidence.statistics(*detector, at).get(phases.column).map(|&mode| mode as usize);
            phase = mode.map(|mode| phases.follow(track, mode));
        }

        let mut levels = Highest::default();
        levels.offer(self.bands.score(readings), Signal::Bands);
        let mut changes = Highest::default();
        let mut overall = levels;
        for (index, chart) in self.charts.iter().enumerate().filter(|(_, chart)| chart.has_say(past)) {
            let allowance = phase.and_then(|phase| chart.limit.allowances.get(phase)).unwrap_or(&1.0);
            let ratio = chart.limit.score(evidence.statistics(chart.detector, at)) / (allowance * for_baseline);
            overall.offer(ratio, Signal::Chart(index));
            match chart.limit.view {
                View::Levels => levels.offer(ratio, Signal::Chart(index)),
                View::Changes => changes.offer(ratio, Signal::Chart(index)),
                View::Other => {}
            }
        }

        let score = self.joint.map_or(overall.ratio, |joint| joint.score(levels.ratio, changes.ratio, overall.ratio));
        let contributions = match if levels.ratio > LIMIT { levels.source } else { overall.source } {
            Signal::Nothing => &[],
            Signal::Bands => self.bands.contributions(readings),
            Signal::Chart(index) => {
                evidence.contributions(self.charts[index].detector, self.charts[index].limit.column, at)
            }
        };
        // Rounded as the output will show it, so that the two agree on the alarm.
        Assessment { score: f64::from(score as f32), contributions, mode }
    }
}
