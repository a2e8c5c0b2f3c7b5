//! Gathers readings that have times of their own into rows, one for each period.
//!
//! A row takes each sensor's first reading in its slot, and not their mean: a sample has the noise that the model
//! learnt, whatever the rate of the feed, and the row is complete as soon as every sensor has come.

use serde::{Deserialize, Serialize};

use super::entry::{Origin, Readings};
use super::tempo::Arrival;
use crate::table::Time;

/// A polled sensor that comes at least this often, in slots, is missing between its readings. The monitor then uses
/// each reading at its own time. A slower one would hardly be watched that way, so its reading is held.
pub(super) const LONGEST_UNHELD: u32 = 8;
/// The intervals after which it is clear whether a sensor is polled, and the share of them that must then be alike.
const TELLING_INTERVALS: u32 = 8;
const POLLED_REGULARITY: f32 = 0.7;
/// The recent intervals over which that share is taken.
const REGULARITY_MEMORY: u32 = 100;

/// A reading that is new for its sensor is taken into the open slot if it is at most this many periods late, as it is
/// when its device's clock is behind or its path is slow.
const MOST_LAG: i64 = 5;

/// How a sensor is logged, as far as its readings have shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Logging {
    Unknown,
    /// At even intervals, so that no entry means no reading.
    Polled,
    /// When it changes, so that no entry means no change.
    OnChange,
}

/// One sensor of one stream.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Tag {
    /// Its latest reading, unless that was bad.
    latest: Option<f64>,
    /// Its first good reading in the open slot.
    sample: Option<f64>,
    /// The slots since it last came; `None` if it never has.
    age: Option<u32>,
    /// The time of its latest reading, in nanoseconds.
    at: i64,
    /// Its last two intervals, in slots.
    interval: u32,
    interval_before: u32,
    /// How many intervals it has had.
    intervals: u32,
    /// The share of its recent intervals that were like the one before.
    regularity: f32,
}

impl Tag {
    /// Takes in a reading, and says whether it is the first in this slot.
    fn receive(&mut self, value: f64, at: i64) -> bool {
        self.at = at;
        self.latest = value.is_finite().then_some(value);
        self.sample = self.sample.or(self.latest);
        match self.age.replace(0) {
            Some(0) => return false,
            Some(age) => {
                // Within a quarter of the last one.
                let alike = self.intervals == 0 || age.abs_diff(self.interval) <= self.interval / 4;
                self.intervals = self.intervals.saturating_add(1);
                self.regularity += (f32::from(alike) - self.regularity) / self.intervals.min(REGULARITY_MEMORY) as f32;
                self.interval_before = std::mem::replace(&mut self.interval, age);
            }
            None => {}
        }
        true
    }

    fn logging(&self, known_on_change: bool) -> Logging {
        match self.intervals {
            _ if known_on_change => Logging::OnChange,
            ..TELLING_INTERVALS => Logging::Unknown,
            _ if self.regularity >= POLLED_REGULARITY => Logging::Polled,
            _ => Logging::OnChange,
        }
    }

    /// Whether a polled sensor is later than its usual interval allows, after `slots` more.
    fn is_overdue(&self, slots: u32) -> bool {
        let usual = self.interval.min(self.interval_before);
        self.age.unwrap_or(0).saturating_add(slots) > usual.saturating_add(usual / 2)
    }

    /// What the open slot's row has for it.
    fn value(&self, known_on_change: bool) -> f64 {
        let held = match self.logging(known_on_change) {
            Logging::OnChange if known_on_change => true,
            Logging::Polled => self.interval.min(self.interval_before) > LONGEST_UNHELD && !self.is_overdue(0),
            // The model has not learnt from stale values of this sensor, so they are a last resort.
            Logging::OnChange | Logging::Unknown => self.age > Some(LONGEST_UNHELD) || self.interval > LONGEST_UNHELD,
        };
        self.sample.or(self.latest.filter(|_| held)).unwrap_or(f64::NAN)
    }
}

/// One stream's open slot, and what is known of its sensors.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TimeGrid {
    /// The sensors, and after them the label if that comes as a tag.
    tags: Vec<Tag>,
    /// How many of them have come in the slot.
    arrived: usize,
    /// How far the stream's latest time is past the slot's own.
    position: i64,
    /// The time of the slot's first entry, and how far that is past the slot's own.
    opened: Time,
    opened_at: i64,
    /// That time as it was written, or empty if the slot has had no entry.
    text: String,
    /// The input's number for that entry, or `None` if it is no row, as in a long table.
    number: Option<usize>,
    faulty: bool,
    /// Whether any slot has had entries of different times. Until then, rows keep their times as written.
    #[serde(rename = "spread")]
    has_mixed_times: bool,
    /// How the slot follows the one before.
    pub arrival: Arrival,
    /// Whether the slot's row has gone out.
    #[serde(rename = "answered")]
    pub closed: bool,
}

impl TimeGrid {
    /// A grid for this many `tags`, whose slots lie on the whole or half periods nearest to the first entry's `time`.
    pub fn new(tags: usize, time: Time, period: Option<i64>) -> TimeGrid {
        let half = period.map_or(1, |period| (period / 2).max(1));
        let position = time.plus(half / 2).past_multiple_of(half) - half / 2;
        TimeGrid {
            tags: vec![Tag::default(); tags],
            arrived: 0,
            position,
            opened: time,
            opened_at: position,
            text: String::new(),
            number: None,
            faulty: false,
            has_mixed_times: false,
            arrival: Arrival::First,
            closed: false,
        }
    }

    pub fn tags(&self) -> usize {
        self.tags.len()
    }

    /// How many slots on `readings` belong whose `time` is `step` after the latest. An entry that ends a silence may be
    /// early by half of it, so that a burst is not cut in two by its jitter. For a tag that the slot has already, that
    /// is the tag's own silence.
    pub fn slots_ahead(&self, readings: Readings, time: Time, step: i64, period: i64) -> i64 {
        let repeated_tag = self.first_tag(readings).filter(|tag| tag.age == Some(0));
        let silence = repeated_tag.map_or(step, |tag| time.nanoseconds().saturating_sub(tag.at).max(step));
        (self.position + step + silence.min(period) / 2).div_euclid(period).max(0)
    }

    /// Whether `readings` of this `time`, which is `back` before the stream's latest, are no replay and still of use.
    pub fn takes_late(&self, readings: Readings, time: Time, back: i64, period: i64) -> bool {
        let is_news = |tag: &Tag| tag.age.is_none() || time.nanoseconds() > tag.at;
        back / MOST_LAG <= period && self.first_tag(readings).is_some_and(is_news)
    }

    /// Whether the first sensor of `readings` has never come.
    pub fn has_never_had(&self, readings: Readings) -> bool {
        self.first_tag(readings).is_some_and(|tag| tag.age.is_none())
    }

    /// When the first sensor of `readings` last came, in nanoseconds, if it ever has.
    pub fn last_came(&self, readings: Readings) -> Option<i64> {
        self.first_tag(readings).filter(|tag| tag.age.is_some()).map(|tag| tag.at)
    }

    /// The tag of the first sensor that `readings` have a value for.
    fn first_tag(&self, readings: Readings) -> Option<&Tag> {
        match readings {
            Readings::One { sensor, .. } => self.tags.get(sensor),
            Readings::Row(values) => self.tags.get(values.iter().position(|value| value.is_finite())?),
        }
    }

    /// Notes that the stream's latest time has moved by `step` within the slot.
    pub fn advance_in_slot(&mut self, step: i64) {
        self.position += step;
        self.has_mixed_times = true;
    }

    /// Whether `slots` slots without any entry mean that nothing changed, and not that the feed was down.
    pub fn is_merely_quiet(&self, slots: u32, on_change: &[bool]) -> bool {
        let mut tags = self.tags.iter().zip(on_change).map(|(tag, &known)| (tag, tag.logging(known)));
        tags.clone().any(|(_, logging)| logging == Logging::OnChange)
            && tags.all(|(tag, logging)| logging != Logging::Polled || !tag.is_overdue(slots + 1))
    }

    /// Moves on by `slots`, which last `step`, to one that has no entry and whose own time is `time`.
    pub fn open_empty(&mut self, time: Time, slots: u32, step: i64) {
        for tag in &mut self.tags {
            tag.sample = None;
            tag.age = tag.age.map(|age| age.saturating_add(slots));
        }
        self.arrived = 0;
        self.opened = time;
        self.opened_at = 0;
        self.text.clear();
        self.arrival = Arrival::Later { step, rows: 1 };
        self.closed = false;
    }

    /// Where an entry that comes `step` after the latest lies in the slot that is `distance` after the open one.
    pub fn position_after(&self, step: i64, distance: i64) -> i64 {
        self.position + step - distance
    }

    /// Makes an entry at `position` the first of the open slot.
    pub fn start(&mut self, origin: &Origin, readings: Readings, position: Option<i64>) {
        self.position = position.unwrap_or(self.position);
        self.opened_at = self.position;
        self.opened = origin.time.unwrap_or(self.opened);
        origin.text.clone_into(&mut self.text);
        self.number = matches!(readings, Readings::Row(_)).then_some(origin.number);
        self.faulty = false;
    }

    /// Takes an entry into the open slot, and says whether every sensor has now come.
    pub fn receive(&mut self, readings: Readings, time: Time, faulty: bool) -> bool {
        self.faulty |= faulty;
        let at = time.nanoseconds();
        match readings {
            Readings::One { sensor, value } => {
                if let Some(tag) = self.tags.get_mut(sensor) {
                    self.arrived += usize::from(tag.receive(value, at));
                }
            }
            Readings::Row(values) => {
                for (tag, &value) in self.tags.iter_mut().zip(values).filter(|(_, value)| value.is_finite()) {
                    self.arrived += usize::from(tag.receive(value, at));
                }
            }
        }
        self.arrived == self.tags.len()
    }

    /// Writes the slot's row into `values`, and gives its origin. `count` numbers it if the input does not.
    pub fn row(&mut self, on_change: &[bool], values: &mut Vec<f64>, count: usize) -> Origin<'_> {
        values.clear();
        values.extend(self.tags.iter().zip(on_change).map(|(tag, &known)| tag.value(known)));
        let mut time = self.opened;
        if self.text.is_empty() || (self.has_mixed_times && self.opened_at != 0) {
            time = time.plus(-self.opened_at);
            self.text = time.to_string();
        }
        let label = self.tags.get(on_change.len()).and_then(|label| label.sample.or(label.latest));
        let faulty = self.faulty || label == Some(1.0);
        Origin { number: self.number.unwrap_or(count), time: Some(time), text: &self.text, stream: "", faulty }
    }
}
