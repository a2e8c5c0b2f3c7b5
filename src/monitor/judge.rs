//! From the detectors' statistics to a score, an alarm and blame.

use super::sensors::{Role, Scaler};
use super::stream::Progress;
use super::{LIMIT, Model, Status, Suspect, Verdict};
use crate::detectors::{Evidence, Scorer};

/// The score of a row in which a sensor that was constant in training has changed.
const CHANGED: f64 = 2.0 * LIMIT;

/// One statistic of one detector.
struct Line {
    detector: usize,
    statistic: usize,
    scale: f64,
    warming: u64,
    heeds_marks: bool,
    /// The statistic and the scale of its witness.
    witness: Option<(usize, f64)>,
}

pub(super) struct Judge {
    lines: Vec<Line>,
    varying: Vec<usize>,
    constant: Vec<usize>,
    /// The last row's shares of the blame.
    pub shares: Vec<f32>,
}

impl Judge {
    pub fn new(model: &Model, scaler: &Scaler, scorer: &Scorer) -> Self {
        let line = |chart: &super::Chart| Line {
            detector: chart.place[0],
            statistic: chart.place[1],
            scale: chart.limit.recip(),
            warming: scorer.detectors()[chart.place[0]].warming() as u64,
            heeds_marks: scorer.detectors()[chart.place[0]].heeds_marks(),
            witness: chart.witness.map(|(statistic, limit)| (statistic, limit.recip())),
        };
        let sensors = model.sensors();
        Self {
            lines: model.charts().iter().map(line).collect(),
            varying: scaler.varying.clone(),
            constant: (0..sensors.len()).filter(|&index| sensors[index].role == Role::Constant).collect(),
            shares: vec![0.0; sensors.len()],
        }
    }

    /// Judges `readings`, which are the next row of their `stream`, perhaps after a `gap`, and row `at` of the `evidence`.
    pub fn judge(
        &mut self,
        model: &Model,
        stream: &mut Progress,
        (readings, gap): (&[f64], bool),
        evidence: Evidence,
        at: usize,
    ) -> Verdict {
        let missing = readings.iter().filter(|reading| !reading.is_finite()).count();
        let row = stream.rows.saturating_add(1);
        stream.rows = row;
        stream.unbroken = if missing == readings.len() {
            0
        } else if gap {
            1
        } else {
            stream.unbroken.saturating_add(1)
        };
        let unbroken = stream.unbroken;
        let is_warm = |line: &Line| line.warming < if line.heeds_marks { row } else { unbroken };
        let mut status = match missing {
            0 if gap => Status::Gap,
            0 if self.lines.iter().any(|line| line.warming >= unbroken) => Status::Warming,
            0 => Status::Ok,
            _ if missing == readings.len() => Status::NoData,
            _ => Status::Missing,
        };
        let (mut score, mut strongest) = (0.0, None);
        for line in self.lines.iter().filter(|line| is_warm(line) && status != Status::NoData) {
            let statistics = evidence.statistics(line.detector, at);
            let scaled = |(statistic, scale): (usize, f64)| f64::from(statistics[statistic]) * scale;
            let own = scaled((line.statistic, line.scale)).min(line.witness.map_or(f64::INFINITY, scaled));
            // Rounded as the output will show it, so that the two agree on the alarm.
            let own = f64::from(own.min(1e30) as f32);
            if own > score {
                (score, strongest) = (own, Some(line));
            }
        }

        self.shares.fill(0.0);
        let contributions = strongest.map_or(&[][..], |line| evidence.contributions(line.detector, line.statistic, at));
        let mut total = 0.0;
        for (&sensor, &contribution) in self.varying.iter().zip(contributions) {
            // A sensor that gave no value cannot be to blame.
            let counts = readings[sensor].is_finite() && contribution > 0.0;
            self.shares[sensor] = if counts { contribution.min(1e30) } else { 0.0 };
            total += self.shares[sensor];
        }
        let each = if score > LIMIT { total.max(f32::MIN_POSITIVE) } else { 1e3 * total.max(1.0) };
        for &sensor in &self.constant {
            match stream.departures.follow(sensor, &model.sensors()[sensor], readings[sensor]) {
                Some(true) => (self.shares[sensor], total, score) = (each, total + each, score.max(CHANGED)),
                Some(false) if status == Status::Ok => status = Status::Changed,
                _ => {}
            }
        }
        let scale = total.max(f32::MIN_POSITIVE).recip();
        self.shares.iter_mut().for_each(|share| *share *= scale);
        Verdict { row, score, alarm: score > LIMIT, status, top: Suspect::top(&self.shares), ..Verdict::default() }
    }
}
