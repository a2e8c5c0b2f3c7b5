//! From the detectors' statistics on a row to one score.
//!
//! A row alarms when any statistic exceeds its limit, or a wandering sensor its band. Without more, its score is the
//! highest of their ratios. But one method's noise then hides what another sees below its limit, and one method's
//! alarm on a harmless change outranks a fault that all see. So where a monitor watches both levels and changes, the
//! score is a geometric mean of those two views, and a ratio that stands alone is drawn towards 0 if it is under
//! the limit and towards 1 if it is over. That orders the rows differently, and moves no alarm.

use super::bands::Bands;
use super::charts::{ActiveChart, Past, mode_column};
use crate::detectors::{Calibration, Evidence, ModeColumn, Scorer, View};
use crate::monitor::model::Model;
use crate::monitor::model::limits::LIMIT;
use crate::monitor::model::phases::{ModeTrack, Phases};

/// The highest score, which an `f32` holds with room to spare.
const HIGHEST: f64 = 1e30;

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

/// The signal that gives a row its blame. `shaders/leading_blame.wgsl` must find the same chart.
#[derive(Clone, Copy, Default)]
struct Leader {
    /// Whether it is of the levels and alarms. Its blame then agrees with the expected values, and so comes first.
    is_preferred: bool,
    ratio: f64,
    signal: Signal,
}

impl Leader {
    #[inline(always)]
    fn offer(&mut self, ratio: f64, view: View, signal: Signal) {
        let is_preferred = view == View::Levels && ratio > LIMIT;
        let ratio = ratio.min(HIGHEST);
        if (is_preferred, ratio) > (self.is_preferred, self.ratio) {
            *self = Self { is_preferred, ratio, signal };
        }
    }
}

/// A row's highest ratios to a limit.
#[derive(Clone, Copy, Default)]
struct Highest {
    levels: f64,
    changes: f64,
    of_all: f64,
}

impl Highest {
    #[inline(always)]
    fn offer(&mut self, ratio: f64, view: View) {
        let ratio = ratio.min(HIGHEST);
        self.of_all = self.of_all.max(ratio);
        match view {
            View::Levels => self.levels = self.levels.max(ratio),
            View::Changes => self.changes = self.changes.max(ratio),
            View::Other => {}
        }
    }
}

/// How the two views make one score.
#[derive(Clone, Copy)]
struct Joint {
    levels_weight: f32,
    lone_power: f32,
}

impl Joint {
    /// The score, which is on the same side of the limit as the highest ratio of all.
    #[inline(always)]
    fn score(self, highest: Highest) -> f64 {
        let logarithm = |ratio: f64| (ratio as f32).max(f32::MIN_POSITIVE).log2();
        let weight = self.levels_weight;
        let together = weight * logarithm(highest.levels) + (1.0 - weight) * logarithm(highest.changes);
        let power = if highest.of_all > LIMIT { self.lone_power.recip() } else { self.lone_power };
        f64::from(together.max(power * logarithm(highest.of_all)).exp2())
    }
}

/// Joins the statistics of a model's detectors.
pub(crate) struct Combiner {
    charts: Vec<ActiveChart>,
    bands: Bands,
    /// Where the modes are named, and their phases.
    phases: Option<(ModeColumn, Phases)>,
    /// Set if both views are watched.
    joint: Option<Joint>,
}

impl Combiner {
    /// For a `model` whose methods are the detectors of the `scorer`, and see its `varying` sensors.
    pub fn new(model: &Model, varying: &[usize], scorer: &Scorer) -> Self {
        let charts = ActiveChart::all(model, scorer.detectors());
        let phases = mode_column(model).zip(model.header.phases.clone());
        let watches = |view| charts.iter().any(|chart| chart.limit.view == view);
        let Calibration { levels_weight, lone_power, .. } = model.config().calibration;
        let joint = Joint { levels_weight: levels_weight as f32, lone_power: lone_power as f32 };
        let joint = (watches(View::Levels) && watches(View::Changes)).then_some(joint);
        Self { charts, bands: Bands::new(model.sensors(), varying), phases, joint }
    }

    /// Whether a detector lacks some of the earlier rows that it needs.
    pub fn is_warming(&self, past: Past) -> bool {
        self.charts.iter().any(|chart| chart.warming >= chart.rows_in_a_row(past))
    }

    /// Assesses the next row of the stream whose modes are on this `track`.
    #[inline(always)]
    pub fn weigh<'a>(&'a mut self, case: Case<'a>, track: &mut ModeTrack) -> Assessment<'a> {
        let Case { readings, evidence, at, past, allowance: for_baseline } = case;
        let mut mode = None;
        let mut phase = None;
        let mut steady_phase = None;
        if let Some((ModeColumn { detector, column }, phases)) = &self.phases {
            mode = evidence.statistics(*detector, at).get(*column).map(|&mode| mode as usize);
            phase = mode.map(|mode| phases.follow(track, mode));
            steady_phase = mode.map(|mode| phases.steady(mode));
        }

        let mut highest = Highest::default();
        let mut leader = Leader::default();
        let of_bands = self.bands.score(readings);
        highest.offer(of_bands, View::Levels);
        leader.offer(of_bands, View::Levels, Signal::Bands);
        for (index, chart) in self.charts.iter().enumerate().filter(|(_, chart)| chart.has_say(past)) {
            let limit = &chart.limit;
            let ratio = limit.score(evidence.statistics(chart.detector, at));
            highest.offer(ratio / (limit.allowance(phase) * for_baseline), limit.view);
            // The blame goes by what the row itself shows, so that a device can choose it too.
            leader.offer(ratio / limit.allowance(steady_phase), limit.view, Signal::Chart(index));
        }

        let score = self.joint.map_or(highest.of_all, |joint| joint.score(highest));
        let contributions = match leader.signal {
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
