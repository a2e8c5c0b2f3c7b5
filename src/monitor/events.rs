//! Turning alarms into events, with an on delay and an off delay.

use serde::{Deserialize, Serialize};

use super::{Status, Suspect, Verdict};
use crate::detectors::Config;

/// A stretch of alarms. Rows are numbered as in [`Verdict::row`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Its number in its stream, from 1.
    pub number: u64,
    /// The first of the alarms that opened it.
    pub start: u64,
    /// Its last alarm.
    pub end: u64,
    /// Its highest score.
    pub peak: f64,
    /// The row of that score.
    pub peak_row: u64,
    /// Each sensor's share of the blame, averaged over its first 50 alarms.
    pub shares: Vec<f32>,
    /// With `aff-dad`, the number from 1 of its cluster. Events that push the sensors the same way share one.
    pub cluster: Option<usize>,
}

impl Event {
    /// The alarms that its blame comes from. Later, the control loops have spread a fault over the whole plant.
    pub const BLAME_ALARMS: u64 = 50;

    /// Up to three sensors that have most to do with it, the first most.
    pub fn suspects(&self) -> Vec<Suspect> {
        Suspect::top(&self.shares).into_iter().filter(|suspect| suspect.share > 0.0).collect()
    }
}

/// One stream's event so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tracker {
    /// An open event, or alarms that are still too few for one.
    current: Option<Event>,
    /// The events that have opened.
    opened: u64,
    alarms: u64,
    quiet: usize,
}

impl Tracker {
    pub fn open(&self) -> Option<&Event> {
        self.current.as_ref().filter(|event| event.number == self.opened)
    }

    /// Gives the open event its cluster.
    pub fn assign(&mut self, cluster: Option<usize>) {
        self.current.iter_mut().for_each(|event| event.cluster = cluster);
    }

    /// Whether one that was read from a file suits a model with this many sensors.
    pub fn fits(&self, sensors: usize) -> bool {
        self.current.as_ref().is_none_or(|event| event.shares.len() == sensors)
    }

    /// Takes in a row, whose verdict it tells of the events. A row without data neither opens nor closes one.
    pub fn follow(&mut self, config: &Config, shares: &[f32], verdict: &mut Verdict) {
        let Verdict { row, score, .. } = *verdict;
        if verdict.alarm {
            let event = self.current.get_or_insert_with(|| {
                self.alarms = 0;
                Event {
                    number: self.opened + 1,
                    start: row,
                    end: row,
                    peak: score,
                    peak_row: row,
                    shares: shares.to_vec(),
                    cluster: None,
                }
            });
            (event.end, self.quiet) = (row, 0);
            self.alarms += 1;
            for (mean, share) in event.shares.iter_mut().zip(shares).filter(|_| self.alarms <= Event::BLAME_ALARMS) {
                *mean += (share - *mean) / self.alarms as f32;
            }
            if score > event.peak {
                (event.peak, event.peak_row) = (score, row);
            }
            if self.alarms >= config.on_delay as u64 {
                self.opened = event.number;
            }
        } else if verdict.status != Status::NoData {
            self.quiet = self.quiet.saturating_add(1);
            let open = self.open().is_some();
            verdict.ended =
                self.current.take_if(|_| !open || self.quiet >= config.off_delay).filter(|_| open).map(Box::new);
        }
        verdict.event = self.open().map(|event| event.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_drop_short_bursts_and_bridge_short_lulls() {
        let mut config = Config::default();
        (config.on_delay, config.off_delay) = (3, 2);
        let mut tracker = Tracker::default();
        let scores = [2, 2, 0, 2, 2, 2, 0, 9, 0, 0, 2, 2, 2];
        let follow = |(row, score): (u64, i32)| {
            let mut verdict = Verdict { row, score: score.into(), alarm: score > 1, ..Verdict::default() };
            tracker.follow(&config, &[f32::from(score < 9), f32::from(score == 9)], &mut verdict);
            verdict
        };
        let verdicts: Vec<_> = (1..).zip(scores).map(follow).collect();
        let open: Vec<_> = verdicts.iter().map(|verdict| verdict.event.unwrap_or(0)).collect();
        assert_eq!(open, [0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 2]);
        let ended: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.ended.as_deref()).collect();
        assert_eq!(
            ended,
            [&Event { number: 1, start: 4, end: 8, peak: 9.0, peak_row: 8, shares: vec![0.75, 0.25], cluster: None }]
        );
        assert_eq!(tracker.open().map(|event| event.start), Some(11));
    }
}
