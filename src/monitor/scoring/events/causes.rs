//! Noticing a new cause, or a steep worsening, while an event stands.
//!
//! The score cannot show either: it is high already, and one faulty sensor moves the residuals of many. So every few
//! rows each reading is set against its expected value, which a faulty sensor does not drag along. What the standing
//! events have shown is the new normal, and a sensor that stays well beyond that is news.

use serde::{Deserialize, Serialize};

use crate::monitor::model::header::CauseRules;

/// The weight of the latest look in a sensor's smoothed distance.
const SMOOTHING: f32 = 1.0 / 3.0;

/// One sensor while events stand.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Watched {
    /// The root mean square of its distance in the last few looks.
    smoothed: f32,
    /// The distance that counts as usual for it, or 0 if it has no part in what stands.
    usual: f32,
    /// A cumulative sum of the evidence that it is beyond its bar.
    evidence: f32,
    /// The looks in a row at which it was too near its expected value to have a part in an event.
    #[serde(default)]
    calm: u32,
}

impl Watched {
    /// Takes a `distance` into the smoothed one. A large one would fade slowly, so it is dropped once it is plainly over.
    fn smooth(&mut self, rules: &CauseRules, distance: f32) {
        self.calm = if distance < rules.involved { self.calm.saturating_add(1) } else { 0 };
        let square = self.smoothed.powi(2);
        self.smoothed = (square + SMOOTHING * (distance.powi(2) - square)).sqrt();
        if self.calm as f32 >= rules.confirming_looks {
            self.smoothed = self.smoothed.min(rules.involved);
        }
    }

    /// The distance beyond which it is news.
    fn bar(&self, rules: &CauseRules) -> f32 {
        rules.new_cause.max(rules.worsening * self.usual)
    }
}

/// A sensor that is the cause of an event for as long as it stays beyond a distance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub sensor: usize,
    pub beyond: f32,
}

/// What the standing events of one stream have shown.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Causes {
    sensors: Vec<Watched>,
    /// The looks since the last event opened.
    looks: u32,
}

impl Causes {
    /// Takes in each sensor's distance from its expected value, which is NaN if it is not known. Returns the sensors
    /// that are news, if it is time for another event.
    pub fn look(&mut self, rules: &CauseRules, distances: impl ExactSizeIterator<Item = f32>) -> Vec<Cause> {
        self.sensors.resize(distances.len(), Watched::default());
        self.looks = self.looks.saturating_add(1);
        let is_settling = self.looks <= rules.settling;
        for (watched, distance) in self.sensors.iter_mut().zip(distances).filter(|(_, distance)| !distance.is_nan()) {
            watched.smooth(rules, distance);
            if is_settling {
                watched.usual = watched.usual.max(watched.smoothed);
            } else {
                // No single look proves anything, however wild.
                let excess = ((distance / watched.bar(rules)).powi(2) - 1.0).min(1.0);
                watched.evidence = (watched.evidence + excess).max(0.0);
                if watched.evidence == 0.0 {
                    watched.usual = watched.smoothed.clamp(rules.fading * watched.usual, rules.growth * watched.usual);
                }
            }
            if watched.usual < rules.involved {
                watched.usual = 0.0;
            }
        }
        if self.sensors.iter().all(|watched| watched.evidence < rules.confirming_looks) {
            return Vec::new();
        }
        let news =
            self.sensors.iter().enumerate().filter(|(_, watched)| watched.evidence >= rules.confirming_looks / 2.0);
        let causes =
            news.map(|(sensor, watched)| Cause { sensor, beyond: rules.involved * watched.bar(rules) }).collect();
        self.sensors.iter_mut().for_each(|watched| watched.evidence = 0.0);
        self.looks = 0;
        causes
    }

    /// Whether some sensor has begun to look like news.
    pub fn is_stirring(&self) -> bool {
        self.sensors.iter().any(|watched| watched.evidence > 0.0)
    }

    /// The sensors that have a part in what stands, once the first event has settled.
    pub fn just_settled(&self, rules: &CauseRules) -> Option<Vec<Cause>> {
        let involved = self.sensors.iter().enumerate().filter(|(_, watched)| watched.usual > 0.0);
        (self.looks == rules.settling)
            .then(|| involved.map(|(sensor, _)| Cause { sensor, beyond: rules.involved }).collect())
    }

    /// The sensors that have a part in what stands, and are far enough off to be a cause by themselves.
    pub fn far_off(&self, rules: &CauseRules) -> impl Iterator<Item = usize> {
        let is_far_off = |watched: &Watched| watched.usual > 0.0 && watched.smoothed > rules.new_cause;
        self.sensors.iter().enumerate().filter(move |(_, watched)| is_far_off(watched)).map(|(sensor, _)| sensor)
    }

    /// How many times its distance a cause is beyond it now.
    pub fn strength(&self, cause: &Cause) -> f32 {
        self.sensors.get(cause.sensor).map_or(0.0, |watched| watched.smoothed / cause.beyond)
    }
}
