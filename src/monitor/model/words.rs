//! Numbers and lists in sentences for the user.

use std::fmt::Display;

use crate::table::plain_name;

use super::Model;

/// A `value` with as many decimals as give `scale` two digits, less any zeros at the end.
pub(crate) fn number(value: f64, scale: f64) -> String {
    if value != 0.0 && !(1e-9..1e12).contains(&value.abs()) {
        return format!("{value:.1e}");
    }
    let decimals = (1.0 - scale.abs().log10().floor()).clamp(0.0, 12.0) as usize;
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

/// A list for a note, which names the first twenty.
pub(crate) fn listed(items: &[impl Display]) -> String {
    const NAMED: usize = 20;
    let named: Vec<_> = items.iter().take(NAMED).map(|item| plain_name(&item.to_string()).into_owned()).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

impl Model {
    /// The unit of a `sensor` with a space before it, to follow a number; empty if it has none.
    pub(crate) fn unit_suffix(&self, sensor: usize) -> String {
        self.unit(sensor).map_or(String::new(), |unit| format!(" {unit}"))
    }
}
