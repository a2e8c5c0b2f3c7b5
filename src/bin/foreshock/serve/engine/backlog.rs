//! Times for bare values that have waited in the broker's queue.
//!
//! A bare value gets the time of its arrival. Those of an outage all arrive at once, and would make one row of many.
//! So each is put a period after its tag's last, until they have caught up or come at their own pace again.

use std::collections::HashMap;

use foreshock::Monitor;
use foreshock::table::Period;

use crate::serve::message::Decoded;

const NANOSECONDS_IN_A_MILLISECOND: i64 = 1_000_000;
/// A broker empties its queue without a pause of this many milliseconds.
const LULL: i64 = 3000;

/// What has come since the latest connection to the broker began. All times are in milliseconds of Unix time.
#[derive(Default)]
pub struct Backlog {
    connected: i64,
    /// When the latest value of its backlog arrived.
    last_arrived: i64,
    assets: HashMap<String, AssetBacklog>,
}

#[derive(Default)]
struct AssetBacklog {
    /// Whether its values come as they are measured.
    is_live: bool,
    /// The latest time that any of them was given.
    latest: i64,
    tags: HashMap<String, LastValue>,
}

#[derive(Clone, Copy)]
struct LastValue {
    arrived: i64,
    given: i64,
}

impl Backlog {
    /// The time for a `decoded` value, if that is earlier than its arrival. Rows come a `period` apart.
    pub fn earlier_time(&mut self, decoded: &Decoded, monitor: &Monitor, period: Period) -> Option<i64> {
        let message = &decoded.message;
        let connected = message.may_have_waited_until.filter(|_| decoded.is_timed_by_arrival)?;
        let tag = message.tag.as_ref()?;
        let name = decoded.batch.streams().next()?;
        if connected != self.connected {
            *self = Self { connected, last_arrived: connected, assets: HashMap::new() };
        }
        if message.arrived - self.last_arrived > LULL {
            return None;
        }
        self.last_arrived = message.arrived;
        let asset = self.assets.entry(name.to_owned()).or_default();
        let period = period.nanoseconds() / NANOSECONDS_IN_A_MILLISECOND;
        let last = asset.tags.get(tag).copied();
        asset.is_live |= last.is_some_and(|last| 2 * (message.arrived - last.arrived) >= period);
        if asset.is_live {
            return None;
        }
        let due = match last {
            Some(last) => Some(last.given + period),
            None => monitor.due_time(&decoded.batch).map(|time| time.nanoseconds() / NANOSECONDS_IN_A_MILLISECOND),
        };
        let given = due.unwrap_or(i64::MAX).max(asset.latest).min(message.arrived);
        asset.latest = given;
        asset.tags.insert(tag.clone(), LastValue { arrived: message.arrived, given });
        asset.is_live = given == message.arrived;
        Some(given).filter(|_| !asset.is_live)
    }
}
