//! A process event while it is open.

use serde::{Deserialize, Serialize};

use super::causes::Cause;
use super::departure::Departure;
use super::tracker::JudgedRow;
use super::{Event, EventKind};
use crate::monitor::model::expected::Expected;
use crate::monitor::model::limits::LIMIT;
use crate::monitor::model::plant::adjustment::Frame;
use crate::monitor::model::suspect::Suspect;

/// The least share of the blame at which an event is about a sensor.
const OWN_SHARE: f32 = 0.1;

/// An open process event.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenEvent {
    pub event: Event,
    /// The alarms that its shares come from.
    pub alarms: u64,
    /// What keeps it open while another stands too. Empty if that is not known.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// The looks in a row at which none of them did.
    #[serde(default)]
    pub lapsed: u32,
}

impl OpenEvent {
    pub fn beginning(seen: &JudgedRow) -> Self {
        let event = Event::beginning(EventKind::Process, seen, seen.shares.to_vec());
        Self { event, alarms: 0, causes: Vec::new(), lapsed: 0 }
    }

    /// Takes in an alarm, and says whether that is its new peak.
    pub fn extend(&mut self, seen: &JudgedRow) -> bool {
        if self.alarms < Event::BLAME_ALARMS {
            self.alarms += 1;
            for (mean, share) in self.event.shares.iter_mut().zip(seen.shares) {
                *mean += (share - *mean) / self.alarms as f32;
            }
        }
        self.event.extend(seen)
    }

    /// Whether an alarm that blames a `sensor` first is its own. Until its blame has settled, every alarm is.
    pub fn is_about(&self, sensor: usize) -> bool {
        self.alarms < Event::BLAME_ALARMS || self.event.shares[sensor] >= OWN_SHARE
    }

    /// Its part in an alarm that blames a `sensor` first: all of the score if that is its own, and else its sensors' share.
    pub fn part_in<'a>(&self, seen: &JudgedRow<'a>, sensor: usize) -> JudgedRow<'a> {
        if self.is_about(sensor) {
            return *seen;
        }
        let own = seen.shares.iter().zip(&self.event.shares).filter(|(_, own)| **own >= OWN_SHARE);
        let share: f32 = own.map(|(share, _)| share).sum();
        JudgedRow { score: (seen.score * f64::from(share)).max(LIMIT), ..*seen }
    }

    pub fn first_suspect(&self) -> usize {
        Suspect::top(&self.event.shares)[0].sensor
    }

    /// Follows its first suspect through a row of adjusted `readings`.
    pub fn describe(&mut self, frame: Frame, readings: &[f64], expected: &[Expected]) {
        let first = self.first_suspect();
        // Blame moves about as an alarm fades. A sensor that was plainly off yields only to one that is now.
        let is_off_now = (readings[first] - expected[first].value).abs() > expected[first].band;
        let plain = self.event.departure.as_ref().filter(|own| !is_off_now && own.swing() > own.expected.band);
        let sensor = plain.map(|own| own.sensor).filter(|&sensor| sensor < readings.len()).unwrap_or(first);
        let reading = frame.reading(sensor, readings[sensor], readings);
        let expected = frame.expected(sensor, expected[sensor], readings);
        if (reading - expected.value).is_finite() {
            self.event.departure.take_if(|departure| departure.sensor != sensor);
            let departure = self.event.departure.get_or_insert_with(|| Departure::new(sensor, expected));
            departure.follow(reading, expected);
        }
    }
}
