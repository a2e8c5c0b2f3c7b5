//! Turning one stream's rows into events: with an on delay and an off delay, and one for each cause.

use serde::{Deserialize, Serialize};

use super::breaches::Breach;
use super::causes::{Cause, Causes};
use super::process::OpenEvent;
use super::{Event, ailments, breaches};
use crate::monitor::model::Model;
use crate::monitor::model::header::CauseRules;
use crate::monitor::model::limits::LIMIT;
use crate::monitor::model::plant::adjustment::Frame;
use crate::monitor::scoring::carry::Succession;
use crate::monitor::scoring::health::Trouble;
use crate::monitor::scoring::verdict::Verdict;

/// The most process events that are open in one stream. Further causes are part of those.
const MOST_OPEN: usize = 16;

/// A row as it was judged.
#[derive(Clone, Copy)]
pub(crate) struct JudgedRow<'a> {
    /// Its number in its stream.
    pub row: u64,
    /// Its number in the input.
    pub input_row: u64,
    pub time: Option<&'a str>,
    /// Whether so much time has passed since the row before that nothing is known to have lasted.
    pub follows_long_gap: bool,
    /// Adjusted, and with NaN for those that were not used.
    pub readings: &'a [f64],
    /// The way back to the readings as they came.
    pub frame: Frame<'a>,
    /// Whether the plant does not run, so that nothing is known of its sensors.
    pub is_off: bool,
    pub breaches: &'a [Breach],
    pub has_data: bool,
    pub troubles: &'a [Trouble],
    /// The score of the process, to which frozen sensors add nothing.
    pub score: f64,
    /// Each sensor's share of the blame for that score.
    pub shares: &'a [f32],
}

/// One stream's events.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tracker {
    /// The open process events, oldest first.
    #[serde(rename = "standing")]
    process_events: Vec<OpenEvent>,
    /// Alarms that are still too few for an event, or the first signs of a new cause.
    pending: Option<Box<OpenEvent>>,
    /// The readings of the highest of those alarms, where they are finite.
    peak_readings: Vec<Option<f64>>,
    /// The open sensor events, oldest first.
    #[serde(rename = "ailing")]
    sensor_events: Vec<Event>,
    /// The open limit events, oldest first.
    #[serde(rename = "breaching")]
    limit_events: Vec<Event>,
    causes: Causes,
    /// The events that have opened.
    opened: u64,
    /// The alarms in a row while no event stands, and afterwards those since the last look.
    alarms: u64,
    /// The rows with data since the last alarm.
    #[serde(rename = "quiet")]
    quiet_rows: usize,
    /// The rows in a row that had no data.
    #[serde(rename = "empty")]
    empty_rows: u64,
}

impl Tracker {
    /// The latest process event that is open.
    pub fn latest_process_event(&self) -> Option<&Event> {
        self.process_events.last().map(|standing| &standing.event)
    }

    /// That, or else the latest limit event, or else the latest sensor event.
    pub fn foremost(&self) -> Option<&Event> {
        self.latest_process_event().or(self.limit_events.last()).or(self.sensor_events.last())
    }

    /// All that are open.
    pub fn open(&self) -> impl Iterator<Item = &Event> {
        self.process_events.iter().map(|standing| &standing.event).chain(&self.limit_events).chain(&self.sensor_events)
    }

    /// Whether nothing is open or about to open, as in most rows of most streams.
    #[inline(always)]
    fn is_idle(&self) -> bool {
        self.pending.is_none()
            && self.process_events.is_empty()
            && self.sensor_events.is_empty()
            && self.limit_events.is_empty()
    }

    /// As `clone_from`, but quick where both are idle.
    pub fn copy_from(&mut self, other: &Self) {
        if self.is_idle() && other.is_idle() {
            self.opened = other.opened;
            self.quiet_rows = other.quiet_rows;
            self.empty_rows = other.empty_rows;
        } else {
            self.clone_from(other);
        }
    }

    /// Its open events under a new model, which has its own view of their causes.
    pub fn carried_over(mut self, succession: &Succession) -> Self {
        self.process_events.iter_mut().for_each(|standing| standing.causes.clear());
        let standing = self.process_events.iter_mut().map(|standing| &mut standing.event);
        standing
            .chain(&mut self.limit_events)
            .chain(&mut self.sensor_events)
            .for_each(|event| event.carry_over(succession));
        Self { pending: None, peak_readings: Vec::new(), causes: Causes::default(), alarms: 0, ..self }
    }

    /// Gives the latest process event its cluster.
    pub fn assign(&mut self, cluster: Option<usize>) {
        if let Some(standing) = self.process_events.last_mut() {
            standing.event.cluster = cluster;
        }
    }

    /// Whether one that was read from a file suits a model with this many sensors.
    pub fn fits(&self, sensors: usize) -> bool {
        let pending = self.pending.iter().map(|pending| &pending.event);
        self.open().chain(pending).all(|event| event.fits(sensors))
    }

    /// Takes in a row, and tells its `verdict` of the events. A row without data neither opens nor closes one, but a
    /// long stretch of them is a gap. A stop is none: a fault that was there before it is likely there after it.
    #[inline(always)]
    pub fn follow(&mut self, model: &Model, seen: &JudgedRow, verdict: &mut Verdict) {
        self.empty_rows = if seen.has_data { 0 } else { self.empty_rows.saturating_add(u64::from(!seen.is_off)) };
        let is_plain = seen.score <= LIMIT && seen.breaches.is_empty() && seen.troubles.is_empty();
        if !(is_plain && self.is_idle()) {
            self.follow_events(model, seen, verdict);
        }
    }

    fn follow_events(&mut self, model: &Model, seen: &JudgedRow, verdict: &mut Verdict) {
        if seen.follows_long_gap || self.empty_rows == model.rules().long_gap {
            self.close_process_events(verdict);
        }
        if seen.score > LIMIT {
            self.quiet_rows = 0;
            self.follow_alarm(model, seen, verdict);
        } else if seen.has_data && (self.pending.is_some() || !self.process_events.is_empty()) {
            self.quiet_rows += 1;
            if self.process_events.is_empty() || self.quiet_rows >= model.config().off_delay {
                self.close_process_events(verdict);
            }
        }
        if !(seen.breaches.is_empty() && self.limit_events.is_empty()) {
            let seen = JudgedRow { score: verdict.score, ..*seen };
            breaches::follow(&mut self.limit_events, &mut self.opened, model, &seen, verdict);
        }
        if !(seen.is_off || seen.troubles.is_empty() && self.sensor_events.is_empty()) {
            self.follow_sensors(&JudgedRow { score: verdict.score, ..*seen }, verdict);
        }
        verdict.event = self.foremost().map(|event| event.number);
        verdict.event_kind = self.foremost().map(|event| event.kind);
    }

    fn follow_sensors(&mut self, seen: &JudgedRow, verdict: &mut Verdict) {
        if seen.follows_long_gap {
            self.sensor_events.drain(..).for_each(|event| verdict.close(event));
        }
        ailments::follow(&mut self.sensor_events, &mut self.opened, seen);
        self.sensor_events.extract_if(.., |event| event.end != seen.row).for_each(|event| verdict.close(event));
    }

    fn close_process_events(&mut self, verdict: &mut Verdict) {
        self.drop_pending();
        self.process_events.drain(..).for_each(|standing| verdict.close(standing.event));
        self.causes = Causes::default();
        self.alarms = 0;
    }

    /// Ends what has not become an event. If its score was the highest, the latest event has that peak.
    fn drop_pending(&mut self) {
        let Some(pending) = self.pending.take() else { return };
        if self.process_events.iter().all(|standing| standing.event.peak < pending.event.peak)
            && let Some(latest) = self.process_events.last_mut()
        {
            latest.event.take_peak_of(pending.event);
        }
    }

    fn follow_alarm(&mut self, model: &Model, seen: &JudgedRow, verdict: &mut Verdict) {
        self.alarms += 1;
        if self.process_events.is_empty() {
            return self.await_on_delay(model, seen);
        }
        let blamed = verdict.top[0].sensor;
        let mut is_claimed = false;
        for standing in self.process_events.iter_mut().filter(|standing| standing.lapsed == 0) {
            is_claimed |= standing.is_about(blamed);
            standing.extend(&standing.part_in(seen, blamed));
        }
        // An alarm that no event claims may be the start of the next.
        if !is_claimed || self.pending.is_some() {
            let unclaimed = JudgedRow { score: if is_claimed { LIMIT } else { seen.score }, ..*seen };
            self.pending.get_or_insert_with(|| OpenEvent::beginning(&unclaimed).into()).extend(&unclaimed);
        }
        if self.alarms >= model.rules().causes.stride {
            self.alarms = 0;
            self.update_causes(model, seen, verdict);
        }
    }

    fn await_on_delay(&mut self, model: &Model, seen: &JudgedRow) {
        let is_first = self.pending.is_none();
        let pending = self.pending.get_or_insert_with(|| OpenEvent::beginning(seen).into());
        if pending.extend(seen) || is_first {
            self.peak_readings.clear();
            self.peak_readings.extend(seen.readings.iter().map(|&reading| reading.is_finite().then_some(reading)));
        }
        if let Some(mut first) = self.pending.take_if(|_| self.alarms >= model.config().on_delay as u64) {
            // A spike may be over by now.
            let readings: Vec<f64> = self.peak_readings.drain(..).map(|reading| reading.unwrap_or(f64::NAN)).collect();
            if readings.len() == model.sensors().len() {
                first.describe(seen.frame, &readings, &model.expected_adjusted(&readings, &first.event.suspects()));
            }
            self.alarms = 0;
            self.add(*first);
        }
    }

    fn add(&mut self, mut standing: OpenEvent) {
        self.opened += 1;
        standing.event.number = self.opened;
        self.process_events.push(standing);
    }

    /// Sets a row against its expected values: for a new cause, for one that has gone, and for the events' summaries.
    fn update_causes(&mut self, model: &Model, seen: &JudgedRow, verdict: &mut Verdict) {
        let rules = &model.rules().causes;
        // The sensors that the events blame explain no other, or a second fault would be spread over the innocent.
        let mut trusted = seen.readings.to_vec();
        for standing in &self.process_events {
            trusted[standing.first_suspect()] = f64::NAN;
        }
        let expected = model.expected_adjusted(&trusted, &[]);
        let distance = |sensor: usize| expected[sensor].distance(&model.sensors()[sensor], seen.readings[sensor]);
        let news = self.causes.look(rules, (0..expected.len()).map(|sensor| distance(sensor).abs() as f32));
        if let [only] = &mut self.process_events[..]
            && let Some(causes) = self.causes.just_settled(rules).filter(|_| only.causes.is_empty())
        {
            only.causes = causes;
        }

        let beginning = || OpenEvent::beginning(&JudgedRow { score: LIMIT, ..*seen });
        if !news.is_empty() && self.process_events.len() < MOST_OPEN {
            let mut next = self.pending.take().map_or_else(beginning, |pending| *pending);
            let weight = |cause: &Cause| self.causes.strength(cause).powi(2);
            let total: f32 = news.iter().map(weight).sum();
            next.event.shares.fill(0.0);
            news.iter().for_each(|cause| next.event.shares[cause.sensor] = weight(cause) / total);
            let mut next = OpenEvent { alarms: Event::BLAME_ALARMS, causes: news, ..next };
            next.extend(&next.part_in(seen, verdict.top[0].sensor));
            self.add(next);
        } else if self.causes.is_stirring() {
            self.pending.get_or_insert_with(|| beginning().into());
        } else {
            self.drop_pending();
        }
        self.list_sensors_outside_their_bands(rules);

        let is_kept_open = |standing: &OpenEvent| {
            standing.causes.is_empty() || standing.causes.iter().any(|cause| self.causes.strength(cause) > 1.0)
        };
        let kept_open: Vec<bool> = self.process_events.iter().map(is_kept_open).collect();
        // The alarm goes on, so one event must too.
        let some_cause_is_left = kept_open.contains(&true);
        for (standing, is_kept_open) in self.process_events.iter_mut().zip(kept_open) {
            standing.lapsed = if is_kept_open || !some_cause_is_left { 0 } else { standing.lapsed + 1 };
            if standing.lapsed == 0 {
                standing.describe(seen.frame, seen.readings, &expected);
            }
        }
        let has_ended = |standing: &mut OpenEvent| standing.lapsed as f32 >= rules.confirming_looks;
        self.process_events.extract_if(.., has_ended).for_each(|standing| verdict.close(standing.event));
    }

    /// Gives the latest event those that no event has yet.
    fn list_sensors_outside_their_bands(&mut self, rules: &CauseRules) {
        for sensor in self.causes.far_off(rules) {
            if self.process_events.iter().all(|standing| !standing.event.outside_band.contains(&sensor))
                && let Some(latest) = self.process_events.last_mut()
            {
                latest.event.outside_band.push(sensor);
            }
        }
    }
}
