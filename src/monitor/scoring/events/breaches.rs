//! Events of the kind `limit`. One opens at the first reading beyond a hard limit, whatever the on delay.

use serde::{Deserialize, Serialize};

use super::tracker::JudgedRow;
use super::{Event, EventKind};
use crate::monitor::model::Model;
use crate::monitor::scoring::verdict::Verdict;

/// A reading beyond one of its sensor's hard limits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breach {
    /// The sensor's index in [`Model::sensors`].
    pub sensor: usize,
    /// The limit.
    pub limit: f64,
    /// The reading. In an event, the one that was farthest beyond it.
    pub reading: f64,
}

impl Breach {
    /// That of a `sensor` in a row of `readings` as they came, if it has one. An error code is no reading.
    pub(crate) fn of(model: &Model, sensor: usize, readings: &[f64]) -> Option<Self> {
        let reading = readings[sensor];
        let own = &model.sensors()[sensor];
        let limit = own.high.filter(|&high| reading > high).or(own.low.filter(|&low| reading < low))?;
        let is_real = reading.is_finite() && !model.header.habits[sensor].codes.contains(&reading);
        is_real.then_some(Self { sensor, limit, reading })
    }
}

/// Extends or opens an event for each breach of a row, and closes those that have been quiet for the off delay.
/// `opened` counts the stream's events.
pub(crate) fn follow(open: &mut Vec<Event>, opened: &mut u64, model: &Model, seen: &JudgedRow, verdict: &mut Verdict) {
    for &breach in seen.breaches {
        let is_same = |own: Breach| (own.sensor, own.limit) == (breach.sensor, breach.limit);
        if let Some(event) = open.iter_mut().find(|event| event.breach.is_some_and(is_same)) {
            event.extend(seen);
            let is_worse = |own: &mut Breach| (breach.reading - breach.limit).abs() > (own.reading - own.limit).abs();
            event.breach.take_if(is_worse);
            event.breach.get_or_insert(breach);
        } else {
            *opened += 1;
            let mut event = Event::beginning(EventKind::Limit, seen, vec![0.0; seen.readings.len()]);
            event.shares[breach.sensor] = 1.0;
            open.push(Event { number: *opened, breach: Some(breach), ..event });
        }
    }
    let is_over = |event: &mut Event| seen.row.saturating_sub(event.end) >= model.config().off_delay as u64;
    open.extract_if(.., is_over).for_each(|event| verdict.close(event));
}
