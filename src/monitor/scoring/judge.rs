//! From the detectors' statistics to a score, an alarm and blame.

use super::combine::{Assessment, Case, Combiner};
use super::events::breaches::Breach;
use super::health::{Ailment, Checked, Trouble};
use super::stream::Progress;
use super::verdict::{Status, Verdict};
use crate::detectors::{Evidence, Scorer};
use crate::monitor::model::Model;
use crate::monitor::model::limits::LIMIT;
use crate::monitor::model::ranking::{Ranking, weight};
use crate::monitor::model::row::count_missing;
use crate::monitor::model::scaler::Scaler;
use crate::monitor::model::sensors::Role;
use crate::monitor::model::suspect::Suspect;

/// A row that is ready to be judged.
#[derive(Clone, Copy)]
pub(crate) struct Scored<'a> {
    pub checked: Checked<'a>,
    pub follows_gap: bool,
    /// What the detectors said of its chunk.
    pub evidence: Evidence<'a>,
    /// Its index in that chunk.
    pub at: usize,
    /// A factor on every limit, for the error in its asset's baseline.
    pub allowance: f64,
    /// Whether all shares of the blame are wanted even if it does not alarm.
    pub wants_shares: bool,
}

pub(crate) struct Judge {
    combiner: Combiner,
    /// The indices of the sensors that the detectors see, of the constant ones, and of the counters.
    varying: Vec<usize>,
    constant: Vec<usize>,
    counters: Vec<usize>,
    /// The sensors that alarm in the row at hand by a rule of the monitor, and not by a method.
    changed: Vec<usize>,
    /// The indices of the sensors that have hard limits, and their breaches in the last row.
    limited: Vec<usize>,
    pub breaches: Vec<Breach>,
    /// The last row's shares of the blame, if it alarmed or they were wanted.
    pub shares: Vec<f32>,
}

impl Judge {
    pub fn new(model: &Model, scaler: &Scaler, scorer: &Scorer) -> Self {
        let sensors = model.sensors();
        let with_role = |role: Role| (0..sensors.len()).filter(|&index| sensors[index].role == role).collect();
        Self {
            combiner: Combiner::new(model, &scaler.varying, scorer),
            varying: scaler.varying.clone(),
            constant: with_role(Role::Constant),
            counters: with_role(Role::Counter),
            changed: Vec::new(),
            limited: (0..sensors.len()).filter(|&index| sensors[index].low.or(sensors[index].high).is_some()).collect(),
            breaches: Vec::new(),
            shares: vec![0.0; sensors.len()],
        }
    }

    /// Judges the process in the next row of a `stream`, and fills in that much of its `verdict`.
    #[inline(always)]
    pub fn judge(&mut self, model: &Model, stream: &mut Progress, scored: Scored, verdict: &mut Verdict) {
        let Scored { checked: Checked { readings, measured, troubles }, follows_gap, evidence, at, allowance, .. } =
            scored;
        let missing = count_missing(measured);
        let has_data = missing < readings.len();
        let is_lone = follows_gap && has_data && stream.since_gap == 1 && stream.unbroken == 1;
        let past = stream.count_row(follows_gap, has_data);
        let some_constant_moves = self.follow_unscored(model, stream, scored);
        if is_lone {
            self.judge_lone_row(model, scored);
        }
        let Assessment { mut score, contributions, mode } = match has_data {
            true => self.combiner.weigh(Case { readings, evidence, at, past, allowance }, &mut stream.modes),
            false => Assessment::default(),
        };

        // Most rows need no more of the blame than its top three.
        let is_plain = missing == 0 && score <= LIMIT && contributions.len() == self.shares.len();
        let is_plain = is_plain && !scored.wants_shares && self.changed.is_empty();
        if is_plain {
            verdict.top = Suspect::top(contributions);
        } else {
            self.shares.fill(0.0);
            // A sensor that gave no value cannot be to blame.
            for (&sensor, &own) in self.varying.iter().zip(contributions) {
                self.shares[sensor] = if readings[sensor].is_finite() { weight(own) } else { 0.0 };
            }
            verdict.top = self.share_out(score > LIMIT);
        }
        if !self.changed.is_empty() {
            score = score.max(model.rules().changed_score);
        }

        let status = match missing {
            0 if follows_gap => Status::Gap,
            0 if self.combiner.is_warming(past) => Status::Warming,
            0 if some_constant_moves => Status::Changed,
            0 => Status::Ok,
            _ if troubles.iter().any(|trouble| trouble.ailment != Ailment::Silent) => Status::Frozen,
            _ if has_data => Status::Missing,
            _ => Status::NoData,
        };
        verdict.row = past.rows;
        verdict.score = score;
        verdict.alarm = score > LIMIT;
        verdict.status = status;
        verdict.mode = mode;
    }

    /// Turns the contributions in `shares` into shares that add up to 1, with the changed sensors', and gives the top.
    fn share_out(&mut self, detectors_alarm: bool) -> [Suspect; 3] {
        let of_detectors = Ranking::of(&self.shares).total;
        // Each changed sensor weighs as much as a whole alarm of the detectors, and far more than their silence.
        let each = if detectors_alarm { of_detectors.max(f32::MIN_POSITIVE) } else { 1e3 * of_detectors.max(1.0) };
        self.changed.iter().for_each(|&sensor| self.shares[sensor] = weight(each));
        let top = Suspect::top(&self.shares);
        let total = of_detectors + weight(each) * self.changed.len() as f32;
        let scale = total.max(f32::MIN_POSITIVE).recip();
        self.shares.iter_mut().for_each(|share| *share *= scale);
        top
    }

    /// Lists the constant sensors and the counters that alarm, and says whether a constant one moves without alarming.
    #[inline]
    fn follow_unscored(&mut self, model: &Model, stream: &mut Progress, scored: Scored) -> bool {
        let readings = scored.checked.readings;
        let mut some_constant_moves = false;
        self.changed.clear();
        for &sensor in &self.constant {
            match stream.departures.follow(model.rules(), sensor, &model.sensors()[sensor], readings[sensor]) {
                Some(true) => self.changed.push(sensor),
                Some(false) => some_constant_moves = true,
                None => {}
            }
        }
        if scored.follows_gap {
            stream.counts.forget();
        }
        for (number, &sensor) in self.counters.iter().enumerate() {
            if stream.counts.follow(model.rules(), number, &model.sensors()[sensor], stream.rows, readings[sensor]) {
                self.changed.push(sensor);
            }
        }
        some_constant_moves
    }

    /// Lists the sensors that are far from their expected values, in a row of a feed that has become too slow.
    fn judge_lone_row(&mut self, model: &Model, scored: Scored) {
        let Some(bands) = model.rules().lone_row_bands else { return };
        let readings = scored.checked.readings;
        let expected = model.expected_adjusted(readings, &[]);
        let distance = |sensor: usize| expected[sensor].distance(&model.sensors()[sensor], readings[sensor]).abs();
        self.changed.extend(self.varying.iter().filter(|&&sensor| distance(sensor) > bands * scored.allowance));
    }

    /// Makes a `verdict` alarm for the `readings`, as they came, that are beyond hard limits. One that is off does not.
    #[inline(always)]
    pub fn alarm_for_limits(&mut self, model: &Model, readings: &[f64], verdict: &mut Verdict) {
        self.breaches.clear();
        if self.limited.is_empty() || verdict.status == Status::Off {
            return;
        }
        self.breaches.extend(self.limited.iter().filter_map(|&sensor| Breach::of(model, sensor, readings)));
        if !self.breaches.is_empty() && !verdict.alarm {
            blame_alone(model, self.breaches.iter().map(|breach| breach.sensor), &mut self.shares, verdict);
        }
    }

    /// Makes a quiet `verdict` alarm for sensors that are frozen where they cannot be.
    ///
    /// Such a reading may be true, as that of a stuck valve is. The detectors no longer see it, so that it hides no
    /// other fault, and without this its own alarm would end while it lasts.
    pub fn alarm_for_frozen(&mut self, model: &Model, troubles: &[Trouble], verdict: &mut Verdict) {
        let stuck = troubles.iter().filter(|trouble| trouble.is_contradicted);
        if !verdict.alarm && stuck.clone().next().is_some() {
            blame_alone(model, stuck.map(|trouble| trouble.sensor), &mut self.shares, verdict);
        }
    }
}

/// Makes a `verdict` alarm, with equal `shares` for these `sensors` and none for the others.
fn blame_alone(model: &Model, sensors: impl Iterator<Item = usize> + Clone, shares: &mut [f32], verdict: &mut Verdict) {
    let each = (sensors.clone().count() as f32).recip();
    shares.fill(0.0);
    sensors.for_each(|sensor| shares[sensor] = each);
    verdict.score = model.rules().changed_score;
    verdict.alarm = true;
    verdict.top = Suspect::top(shares);
}
