//! Puts entries that are all in memory in time order.

use super::cursor::{Cursor, Move};
use super::entry::{Entry, Readings};
use super::rhythm::Rhythm;
use super::streams::ByStream;
use crate::table::{Clock, Problem, Time};

/// The order in which entries are to be taken.
pub(crate) struct Ordered {
    items: Vec<Item>,
    /// The rhythm of the entries in this order.
    pub rhythm: Rhythm,
}

/// One entry in the order.
#[derive(Clone, Copy)]
struct Item {
    /// Its index among the entries as they came.
    index: usize,
    /// Its time, with the second pass through a repeated hour marked.
    time: Option<Time>,
}

/// A value for each series: a stream's rows, or one of its tags.
#[derive(Default)]
struct BySeries<T>(ByStream<Vec<T>>);

impl<T: Clone + Default> BySeries<T> {
    fn of(&mut self, entry: &Entry) -> &mut T {
        let index = match entry.readings {
            Readings::Row(_) => 0,
            Readings::One { sensor, .. } => sensor + 1,
        };
        let series = self.0.entry(entry.origin.stream);
        series.resize(series.len().max(index + 1), T::default());
        &mut series[index]
    }
}

impl Ordered {
    /// Sorts the `count` entries that `entry` gives. One without a time stays behind the one before it.
    ///
    /// Fails if whole series turn out to lie on top of each other, as those of two assets would.
    pub fn new<'a>(count: usize, entry: impl Fn(usize) -> Entry<'a>) -> Result<Ordered, Problem> {
        let mut items: Vec<Item> = (0..count).map(|index| Item { index, time: entry(index).origin.time }).collect();
        let steps = StepCounts::of((0..count).map(&entry));
        if steps.backward > steps.forward {
            items.reverse();
        }
        if !steps.are_shuffled() {
            correct_times(&mut items, &entry);
        }
        // Rows without dates that run one way pass midnight or start new runs, and sorting would mix those.
        let is_undated_row = |Entry { origin, readings }: Entry| {
            matches!(readings, Readings::Row(_)) && origin.time.is_none_or(|time| time.clock() != Clock::Calendar)
        };
        if steps.are_shuffled() || !(0..count).map(&entry).all(is_undated_row) {
            sort(&mut items);
        }
        let mut ordered = Ordered { items, rhythm: Rhythm::default() };
        for rank in 0..count {
            let entry = ordered.entry(rank, &entry);
            ordered.rhythm.add(&entry);
        }
        // A few more rows may come to share a time by being sorted, but not a quarter of them.
        if ordered.rhythm.tied_rows() > steps.tied + count / 4 {
            return Err(Problem::OverlappingSeries);
        }
        Ok(ordered)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether it differs from the order in which the entries came.
    #[cfg(feature = "files")]
    pub fn moves_rows(&self) -> bool {
        !self.items.is_sorted_by_key(|item| item.index)
    }

    /// The index of the entry that has this `rank` in time.
    pub fn index(&self, rank: usize) -> usize {
        self.items[rank].index
    }

    /// The entry that has this `rank` in time, of those that `entry` gives.
    pub fn entry<'a>(&self, rank: usize, entry: impl Fn(usize) -> Entry<'a>) -> Entry<'a> {
        let Item { index, time } = self.items[rank];
        let mut entry = entry(index);
        entry.origin.time = time;
        entry
    }
}

/// Which way the time moves from each entry to the next of its series.
#[derive(Default)]
struct StepCounts {
    forward: usize,
    backward: usize,
    tied: usize,
}

impl StepCounts {
    fn of<'a>(entries: impl Iterator<Item = Entry<'a>>) -> StepCounts {
        let mut counts = StepCounts::default();
        let mut latest = BySeries::<Option<Time>>::default();
        for entry in entries {
            let Some(time) = entry.origin.time else { continue };
            let Some(before) = latest.of(&entry).replace(time) else { continue };
            match time.nanoseconds_since(before) {
                0 => counts.tied += 1,
                1.. => counts.forward += 1,
                _ => counts.backward += 1,
            }
        }
        counts
    }

    /// Whether over a third of the steps go against the others, so that an entry's neighbours say nothing of it.
    fn are_shuffled(&self) -> bool {
        3 * self.forward.min(self.backward) > self.forward + self.backward
    }
}

/// Corrects each time by those before it in its series: for the end of summer time, and the order of its date.
fn correct_times<'a>(items: &mut [Item], entry: impl Fn(usize) -> Entry<'a>) {
    let mut cursors = BySeries::<Cursor>::default();
    for item in items {
        let Some(time) = &mut item.time else { continue };
        let entry = entry(item.index);
        // Within one tag's series, a reading stands for its row.
        let fingerprint = match entry.readings {
            Readings::One { value, .. } => Readings::Row(&[value]).fingerprint(),
            row => row.fingerprint(),
        };
        let cursor = cursors.of(&entry);
        if let Move::Earlier { .. } = cursor.advance(time, fingerprint, None) {
            *cursor = Cursor::at(*time);
        }
    }
}

/// Sorts by time. An item without one takes that of the item before it, and equal ones keep their order.
fn sort(items: &mut Vec<Item>) {
    let mut latest = None;
    let mut keys = Vec::with_capacity(items.len());
    for (position, item) in items.iter().enumerate() {
        latest = item.time.map(Time::sort_key).or(latest);
        keys.push((latest, position));
    }
    keys.sort();
    *items = keys.into_iter().map(|(_, position)| items[position]).collect();
}
