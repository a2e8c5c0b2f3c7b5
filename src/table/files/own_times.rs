//! Wide tables such as `Time, Flow, Time, Pressure`, in which a line joins readings of different times.

use super::source::Head;
use crate::table::names::key;
use crate::table::roles::ColumnRole;
use crate::table::time::TimeParser;

/// The columns of times that sensors have to themselves.
pub struct OwnTimes {
    pub columns: Vec<usize>,
    /// Whether each stands after its sensors, and not before them.
    trailing: bool,
}

impl OwnTimes {
    /// Finds them by several columns of changing times, with sensors between, which drift apart or are named alike.
    /// Local time beside UTC does neither.
    pub fn find(head: &Head) -> Option<OwnTimes> {
        let columns = &head.columns;
        let filled = |at: usize| head.sample.iter().filter(|row| !row[at].is_empty()).count();
        let is_time = |&at: &usize| columns[at].role.is_time() && 2 * columns[at].distinct_times > filled(at);
        let times: Vec<usize> = (0..columns.len()).filter(is_time).collect();
        let sensors: Vec<usize> = (0..columns.len()).filter(|&at| columns[at].role == ColumnRole::Sensor).collect();
        let trailing = sensors.first() < times.first() && sensors.last() < times.last();
        let all = OwnTimes { columns: times, trailing };
        let mut used: Vec<usize> = sensors.iter().filter_map(|&sensor| all.of(sensor)).collect();
        used.dedup();
        let (&first, others) = used.split_first()?;
        // Programs number a name that comes again. Among numbers only the name tells a time from a `Run time`.
        let is_named_alike = |&at: &usize| key(&columns[at].name).starts_with(&key(&columns[first].name));
        let are_timestamps = used.iter().all(|&at| columns[at].role == ColumnRole::Timestamp);
        let is_own = |at: &usize| is_named_alike(at) || (are_timestamps && drift_apart(head, first, *at));
        others.iter().any(is_own).then_some(OwnTimes { columns: used, trailing })
    }

    /// The column that has the times of the column `sensor`.
    pub fn of(&self, sensor: usize) -> Option<usize> {
        let before = self.columns.partition_point(|&time| time < sensor);
        self.columns.get(if self.trailing { before } else { before.saturating_sub(1) }).copied()
    }
}

/// Whether the distance between two columns of times changes by more than half of the first one's mean step.
fn drift_apart(head: &Head, first: usize, second: usize) -> bool {
    let mut parser = TimeParser::new(None);
    let mut times = Vec::new();
    let mut distances = Vec::new();
    for row in &head.sample {
        if let Some((one, other)) = parser.parse(&row[first]).zip(parser.parse(&row[second])) {
            times.push(i128::from(one.nanoseconds()));
            distances.push(i128::from(other.nanoseconds_since(one)));
        }
    }
    let range = |values: &[i128]| values.iter().max().zip(values.iter().min()).map_or(0, |(most, least)| most - least);
    // The mean step is the range of the times over their number.
    2 * range(&distances) * times.len() as i128 > range(&times)
}
