//! Events of the kind `sensor`. Sensors that fail in the same way at the same time share one.

use std::mem::discriminant;

use super::tracker::JudgedRow;
use super::{Event, EventKind};
use crate::monitor::scoring::health::Trouble;

/// Troubles that began within this many rows of one another began together.
const TOGETHER: u64 = 5;
/// With this many sensor events open in a stream, further sensors join the latest of their kind.
const MOST_OPEN: usize = 16;

/// Extends, joins or opens an event for each trouble of a row. `opened` counts the stream's events.
pub(crate) fn follow(open: &mut Vec<Event>, opened: &mut u64, seen: &JudgedRow) {
    for trouble in seen.troubles {
        let is_alike =
            |event: &Event| event.ailment.is_some_and(|own| discriminant(&own) == discriminant(&trouble.ailment));
        let known = open.iter().position(|event| is_alike(event) && event.shares[trouble.sensor] > 0.0);
        let index = known.unwrap_or_else(|| {
            let lead = u64::from(trouble.rows).saturating_sub(1);
            let began = seen.row.saturating_sub(lead);
            let began_with = |event: &Event| event.start.saturating_sub(event.lead).abs_diff(began) <= TOGETHER;
            let shared =
                open.iter().rposition(|event| is_alike(event) && (began_with(event) || open.len() >= MOST_OPEN));
            let index = shared.unwrap_or(open.len());
            if shared.is_none() {
                *opened += 1;
                let event = Event::beginning(EventKind::Sensor, seen, vec![0.0; seen.readings.len()]);
                open.push(Event { number: *opened, ailment: Some(trouble.ailment), lead, ..event });
            }
            join(&mut open[index], trouble);
            index
        });
        if open[index].end != seen.row {
            open[index].extend(seen);
        }
    }
}

fn join(event: &mut Event, trouble: &Trouble) {
    event.shares[trouble.sensor] = 1.0;
    let each = (event.shares.iter().filter(|&&share| share > 0.0).count() as f32).recip();
    event.shares.iter_mut().filter(|share| **share > 0.0).for_each(|share| *share = each);
}
