//! Topic filters whose levels name the asset and the sensor.

use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const ASSET: &str = "{asset}";
const TAG: &str = "{tag}";
/// What would change a topic's meaning, besides the bytes beyond ASCII, which brokers are free to refuse.
const RESERVED: &AsciiSet = &CONTROLS.add(b'/').add(b'+').add(b'#').add(b'%').add(b'$');

/// An MQTT filter in which `{asset}` and `{tag}` each stand for a level.
#[derive(Clone)]
pub struct Pattern(String);

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pattern = Self(text.to_owned());
        let filter = pattern.filter();
        if filter.contains(['{', '}']) || !rumqttc::valid_filter(&filter) {
            return Err(
                "each of +, {asset} and {tag} must be a whole level, and # the last, as in plant/{asset}/{tag}",
            );
        }
        Ok(pattern)
    }
}

impl Pattern {
    /// What the broker is asked for.
    pub fn filter(&self) -> String {
        self.0.replace(ASSET, "+").replace(TAG, "+")
    }

    /// Whether a `topic` passes its filter.
    pub fn matches(&self, topic: &str) -> bool {
        rumqttc::matches(topic, &self.filter())
    }

    /// The asset that a `topic` names, if the pattern has a level for that.
    pub fn asset(&self, topic: &str) -> Option<String> {
        self.levels(topic, ASSET)
    }

    /// The same for the sensor.
    pub fn tag(&self, topic: &str) -> Option<String> {
        self.levels(topic, TAG)
    }

    /// The levels of a `topic` that stand where the pattern has this `placeholder`, if it has any.
    fn levels(&self, topic: &str, placeholder: &str) -> Option<String> {
        let pairs = self.0.split('/').zip(topic.split('/'));
        let levels: Vec<&str> = pairs.filter(|&(own, _)| own == placeholder).map(|(_, level)| level).collect();
        (!levels.is_empty()).then(|| levels.join("/"))
    }
}

/// The topic of an asset's events: one level under the `prefix`, whatever its name.
pub fn of_events(prefix: &str, asset: &str) -> String {
    if asset.is_empty() { prefix.to_owned() } else { format!("{prefix}/{}", utf8_percent_encode(asset, RESERVED)) }
}
