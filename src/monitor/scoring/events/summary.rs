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
                let others = self.outside_band.iter().copied().filter(|&sensor| sensor != departure.sensor);
                let also = names_of(model, others).map(|names| format!("; far off too: {names}"));
                departure_summary(model, departure) + &also.unwrap_or_default()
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
        let ailing: Vec<usize> = (0..self.shares.len()).filter(|&sensor| self.shares[sensor] > 0.0).collect();
        let is_whole_feed = sensors().all(|(sensor, &share)| share > 0.0 || !sensor.role.is_scored());
        let subject = match names_of(model, ailing.iter().copied()) {
            None => "A sensor has".to_owned(),
            Some(name) if ailing.len() == 1 => format!("{name} has"),
            Some(_) if is_whole_feed => "The whole feed has".to_owned(),
            Some(names) => format!("{names} have"),
        };
        let unexplained = model.plant().adjustment.dependence.unexplained_without(&ailing);
        let unjudged = names_of(model, unexplained.into_iter()).filter(|_| !is_whole_feed);
        let consequence = unjudged.map(|names| format!("; not judged meanwhile: {names}")).unwrap_or_default();
        match ailment {
            Ailment::Frozen(reading) if ailing.len() == 1 => {
                format!("{subject} been frozen at {} for {rows} rows{consequence}", number(reading, 1e-5 * reading))
            }
            Ailment::Frozen(_) => format!("{subject} been frozen for {rows} rows{consequence}"),
            Ailment::Silent => format!("{subject} given no value for {rows} rows{consequence}"),
        }
    }
}

/// The first few of some `sensors`, as in "Flow, Level, Speed and 2 more". `None` if there are none.
fn names_of(model: &Model, sensors: impl Iterator<Item = usize>) -> Option<String> {
    let names: Vec<_> = sensors.filter_map(|sensor| Some(plain_name(&model.sensors().get(sensor)?.name))).collect();
    match names.as_slice() {
        [] => None,
        [one] => Some(one.to_string()),
        [most @ .., last] if names.len() <= NAMED => Some(format!("{} and {last}", most.join(", "))),
        _ => Some(format!("{} and {} more", names[..NAMED].join(", "), names.len() - NAMED)),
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
