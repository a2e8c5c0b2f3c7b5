//! An event in one sentence.

use super::Event;
use super::breaches::Breach;
use super::departure::Departure;
use crate::monitor::model::Model;
use crate::monitor::model::sensors::Role;
use crate::monitor::model::words::number;
use crate::monitor::scoring::health::Ailment;
use crate::table::plain_name;

/// The sensors that a sentence names.
const NAMED: usize = 3;

impl Event {
    /// What happened, in one sentence, such as "Bearing 1 is 0.021 above its expected 0.061, and rising". `model` is the
    /// one that found it.
    pub fn summary(&self, model: &Model) -> String {
        let name =
            |sensor: usize| model.sensors().get(sensor).map_or("A sensor".into(), |sensor| plain_name(&sensor.name));
        let is_counter = |sensor: usize| model.sensors().get(sensor).is_some_and(|sensor| sensor.role == Role::Counter);
        if let Some(Breach { sensor, limit, reading }) = self.breach {
            let unit = model.unit_suffix(sensor);
            let verb = if reading > limit { "risen" } else { "fallen" };
            let side = if reading > limit { "above its high" } else { "below its low" };
            let reading = number(reading, reading - limit);
            return format!("{} has {verb} to {reading}{unit}, {side} limit of {limit}{unit}", name(sensor));
        }
        match (self.ailment, &self.departure, self.suspects().first()) {
            (Some(ailment), ..) => self.ailment_summary(model, ailment),
            (None, Some(departure), _) if departure.sensor < model.sensors().len() => {
                departure_summary(model, departure)
            }
            (None, _, Some(suspect)) if is_counter(suspect.sensor) => {
                format!("{} has leapt or run backwards", name(suspect.sensor))
            }
            (None, _, Some(suspect)) => format!("{} behaves as it did not in training", name(suspect.sensor)),
            (None, _, None) => "The plant behaves as it did not in training".to_owned(),
        }
    }

    fn ailment_summary(&self, model: &Model, ailment: Ailment) -> String {
        let rows = self.lead + self.end.saturating_sub(self.start) + 1;
        let sensors = || model.sensors().iter().zip(&self.shares);
        let ailing = sensors().filter(|(_, share)| **share > 0.0);
        let names: Vec<_> = ailing.map(|(sensor, _)| plain_name(&sensor.name)).collect();
        let is_whole_feed = sensors().all(|(sensor, &share)| share > 0.0 || !sensor.role.is_scored());
        let subject = match names.as_slice() {
            [] => "A sensor has".to_owned(),
            [one] => format!("{one} has"),
            _ if is_whole_feed => "The whole feed has".to_owned(),
            [most @ .., last] if names.len() <= NAMED => format!("{} and {last} have", most.join(", ")),
            _ => format!("{} and {} more have", names[..NAMED].join(", "), names.len() - NAMED),
        };
        match ailment {
            Ailment::Frozen(reading) if names.len() == 1 => {
                format!("{subject} been frozen at {} for {rows} rows", number(reading, 1e-5 * reading))
            }
            Ailment::Frozen(_) => format!("{subject} been frozen for {rows} rows"),
            Ailment::Silent => format!("{subject} given no value for {rows} rows"),
        }
    }
}

fn departure_summary(model: &Model, departure: &Departure) -> String {
    let name = plain_name(&model.sensors()[departure.sensor].name);
    let unit = model.unit_suffix(departure.sensor);
    let offset = if departure.is_growing() { departure.recent_offset } else { departure.mean_offset };
    let size = if departure.is_offset() { offset.abs() } else { departure.swing() };
    let expected = departure.expected.value;
    // A wild reading does not cost the expected value its digits.
    let expected = number(expected, size.min(expected.abs().max(departure.expected.band))) + &unit;
    let size = number(size, size) + &unit;
    if departure.swing() < 0.4 * departure.expected.band || departure.swing() == 0.0 {
        format!("{name} moves as it did not in training, though it stays near its expected {expected}")
    } else if !departure.is_offset() {
        format!("{name} swings by about {size} around its expected {expected}")
    } else {
        let side = if offset > 0.0 { "above" } else { "below" };
        let trend = if offset > 0.0 { ", and rising" } else { ", and falling" };
        format!("{name} is {size} {side} its expected {expected}{}", if departure.is_growing() { trend } else { "" })
    }
}
