//! Feedback that sticks: what alarms in a period under `keep` does not alarm again.
//!
//! Forty unusual rows among thousands would not teach the detectors that they are normal, and would blunt them to all
//! else. So the fitted model scores each kept period, and remembers each burst of alarms there as a precedent. A later
//! alarm is excused while it has the same sensors to blame, is about as far off in the same direction, and is no worse.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::monitor::model::Model;
use crate::monitor::model::expected::Expected;
use crate::monitor::model::limits::LIMIT;
use crate::monitor::model::suspect::Suspect;

/// The rows after a burst in which alarms may be its echo, and those for which it may seem to be over.
pub(crate) const ECHO: u64 = 200;
const LULL: u64 = 10;
/// A recurrence may score this many times as high, and take this many times as long to build up and to fade.
pub(crate) const AGAIN: f64 = 2.0;
/// Its sensors may be this many times as far off, and this many bands more.
const FARTHER: f64 = 1.25;
const MARGIN: f64 = 0.5;
/// It is under way while its main sensor is off by this share of the most that it was.
const UNDER_WAY: f64 = 0.5;

/// An alarm, as precedents see it.
pub(crate) struct Alarm {
    score: f64,
    first_suspect: Option<usize>,
    /// How many bands each sensor lies above its expected value; 0 where that is not known.
    distances: Vec<f64>,
}

impl Alarm {
    pub fn new(model: &Model, score: f64, suspects: &[Suspect], readings: &[f64], expected: &[Expected]) -> Self {
        let distance = |(sensor, expected): (usize, &Expected)| {
            let bands = expected.distance(&model.sensors()[sensor], readings[sensor]);
            if bands.is_nan() { 0.0 } else { bands }
        };
        Self {
            score,
            first_suspect: suspects.first().map(|suspect| suspect.sensor),
            distances: expected.iter().enumerate().map(distance).collect(),
        }
    }
}

/// A burst of alarms that the user has called normal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Precedent {
    /// The sensors that may be blamed first.
    suspects: Vec<usize>,
    pub highest_score: f64,
    /// Each sensor's distances from its expected value.
    distances: Vec<Range<f64>>,
    /// The one of the suspects that was farthest off, and the signed distance from which the precedent is under way.
    main: usize,
    under_way: f64,
    /// Whether that sensor swung about as far to the other side.
    swings: bool,
    /// For so many rows an alarm may come before that, and outlast it.
    pub lead: u64,
    pub tail: u64,
}

impl Precedent {
    /// From the alarms of a `burst` in a kept period, and those of its `aftermath`. Each comes with its row.
    pub fn of(burst: &[(u64, Alarm)], aftermath: &[(u64, Alarm)]) -> Self {
        let alarms = || burst.iter().map(|(_, alarm)| alarm);
        let mut suspects: Vec<usize> = alarms().filter_map(|alarm| alarm.first_suspect).collect();
        // The blame may as well fall on any sensor that was outside its band for much of the time.
        let rows_outside = |sensor: usize| alarms().filter(|alarm| alarm.distances[sensor].abs() > 1.0).count();
        suspects.extend((0..burst[0].1.distances.len()).filter(|&sensor| 4 * rows_outside(sensor) > burst.len()));
        let range = |sensor: usize| {
            let distances = || alarms().map(move |alarm| alarm.distances[sensor]);
            let lowest = distances().fold(0.0, f64::min);
            let highest = distances().fold(0.0, f64::max);
            // Any sensor leaves its band now and then.
            (FARTHER * lowest).min(-1.0) - MARGIN..(FARTHER * highest).max(1.0) + MARGIN
        };
        let blamed = alarms().filter_map(|alarm| alarm.first_suspect.map(|sensor| (sensor, alarm.distances[sensor])));
        let (main, farthest) = blamed.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or_default();
        let mut precedent = Self {
            suspects,
            highest_score: AGAIN * alarms().map(|alarm| alarm.score).fold(LIMIT, f64::max),
            distances: (0..burst[0].1.distances.len()).map(range).collect(),
            main,
            under_way: UNDER_WAY * farthest,
            swings: alarms().any(|alarm| -alarm.distances[main] / farthest >= UNDER_WAY),
            lead: 0,
            tail: 0,
        };
        // The detectors' windows still hold the period when it is over, and their blame is then less sure.
        let echoes: Vec<_> = aftermath.iter().take_while(|(_, alarm)| precedent.is_no_worse(alarm)).collect();
        let goes_on =
            |(index, (row, _)): &(usize, &&(u64, Alarm))| row - burst[burst.len() - 1].0 <= 2 * *index as u64 + LULL;
        let blamed = echoes.iter().enumerate().take_while(goes_on).filter_map(|(_, (_, alarm))| alarm.first_suspect);
        precedent.suspects.extend(blamed);
        precedent.suspects.sort_unstable();
        precedent.suspects.dedup();
        let echoes: Vec<_> = echoes.into_iter().filter(|(_, alarm)| precedent.covers(alarm)).collect();
        let mut last_under_way = None;
        for (row, alarm) in burst.iter().chain(echoes) {
            match last_under_way {
                _ if precedent.is_under_way(alarm) => last_under_way = Some(*row),
                Some(last) => precedent.tail = precedent.tail.max(row - last),
                None => precedent.lead = row - burst[0].0 + 1,
            }
        }
        precedent.lead = (AGAIN * precedent.lead as f64) as u64;
        precedent.tail = (AGAIN * precedent.tail as f64) as u64 + LULL;
        precedent
    }

    pub fn is_under_way(&self, alarm: &Alarm) -> bool {
        let distance = alarm.distances[self.main] * self.under_way.signum();
        let main_is_off = distance >= self.under_way.abs() || (self.swings && -distance >= self.under_way.abs());
        // Where related sensors move together, which of them seems to be off changes from row to row.
        main_is_off || self.suspects.iter().filter(|&&sensor| self.is_off_as_before(sensor, alarm)).count() >= 2
    }

    /// Whether a `sensor` is outside its band, on a side to which it went far in the precedent.
    fn is_off_as_before(&self, sensor: usize, alarm: &Alarm) -> bool {
        let (Some(range), Some(&distance)) = (self.distances.get(sensor), alarm.distances.get(sensor)) else {
            return false;
        };
        let reach = if distance > 0.0 { range.end } else { -range.start };
        distance.abs() > 1.0 && reach > 2.0 * (1.0 + MARGIN)
    }

    pub fn covers(&self, alarm: &Alarm) -> bool {
        // Sensors that are far off drag the blame onto related ones. The others' distances then have to do.
        let is_plain = self.under_way.abs() > 1.0 && self.is_under_way(alarm);
        self.is_no_worse(alarm)
            && (is_plain || alarm.first_suspect.is_none_or(|sensor| self.suspects.contains(&sensor)))
    }

    fn is_no_worse(&self, alarm: &Alarm) -> bool {
        alarm.score <= self.highest_score
            && self.distances.iter().zip(&alarm.distances).all(|(range, distance)| range.contains(distance))
    }

    pub(crate) fn fits(&self, sensors: usize) -> bool {
        self.main < sensors && self.distances.len() == sensors
    }
}
