//! The rows of one call, and the order in which they go through the device.

use crate::table::Table;

/// The rows of one tick: a stream's number and its readings for each.
#[derive(Clone, Copy)]
pub(crate) struct Tick<'a> {
    pub streams: &'a [usize],
    pub readings: &'a [f64],
    /// Whether each row follows a gap in time; empty if none does.
    pub gaps: &'a [bool],
    /// The same rows, if they came in a table, which has their numbers and times.
    pub table: Option<&'a Table>,
    /// Whether they were judged before, and only rebuild what the device holds of their streams.
    pub is_replay: bool,
}

impl<'a> Tick<'a> {
    /// Rows of which nothing else is known.
    pub fn plain(streams: &'a [usize], readings: &'a [f64]) -> Self {
        Self { streams, readings, gaps: &[], table: None, is_replay: false }
    }

    pub fn row(&self, index: usize, sensors: usize) -> &'a [f64] {
        &self.readings[index * sensors..][..sensors]
    }

    pub fn follows_gap(&self, index: usize) -> bool {
        self.gaps.get(index) == Some(&true)
    }
}

/// A row's place in its tick's queue, which is sorted by these fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct QueuedRow {
    pub shard: usize,
    /// A stream has only as many rows in a round as its rings have room for. So streams take turns, and share chunks.
    pub round: usize,
    pub stream: usize,
    /// The row's index in the tick.
    pub index: usize,
    /// The rows of its stream that come after it in the tick.
    pub later: usize,
}

/// Some rows of a round, and the state of the streams that they belong to. No other part has those streams.
pub(crate) struct Portion<'a, State> {
    pub entries: &'a [QueuedRow],
    first_stream: usize,
    states: &'a mut [State],
}

impl<State> Portion<'_, State> {
    pub fn state_of(&mut self, entry: &QueuedRow) -> &mut State {
        &mut self.states[entry.stream - self.first_stream]
    }
}

/// Fewer rows than this are done before another thread could join in.
pub(crate) const FEW_ROWS: usize = 128;

/// Cuts `entries` of one round into at most `count` parts, between streams. `states` are those of all streams.
pub(crate) fn portions<'a, State>(
    mut entries: &'a [QueuedRow],
    mut states: &'a mut [State],
    count: usize,
) -> impl Iterator<Item = Portion<'a, State>> {
    let rows = entries.len().div_ceil(count).max(FEW_ROWS);
    let mut next_stream = 0;
    std::iter::from_fn(move || {
        let last_stream = entries.get(rows - 1).or(entries.last())?.stream;
        let own = entries.split_off(..entries.partition_point(|entry| entry.stream <= last_stream))?;
        let first_stream = std::mem::replace(&mut next_stream, last_stream + 1);
        Some(Portion { entries: own, first_stream, states: states.split_off_mut(..next_stream - first_stream)? })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parts_hold_every_row_once_with_its_own_stream(rows in prop::collection::vec(0..200usize, 1..9), count in 1..5usize) {
            let streams = rows.iter().enumerate().flat_map(|(stream, &rows)| std::iter::repeat_n(stream, rows));
            let entries: Vec<QueuedRow> =
                streams.enumerate().map(|(index, stream)| QueuedRow { shard: 0, round: 0, stream, index, later: 0 }).collect();
            let mut seen = vec![0; rows.len()];
            for mut portion in portions(&entries, &mut seen, count).take(count) {
                portion.entries.iter().for_each(|entry| *portion.state_of(entry) += 1);
            }
            prop_assert_eq!(seen, rows);
        }
    }
}
