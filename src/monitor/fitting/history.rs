//! The rows that a fit is given, run by run.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::table::Table;

/// The rows in a stretch, when there are more rows than a fit needs.
const STRETCH: usize = 1024;
/// The readings of a row that share a cache line.
const SENSORS_AT_A_TIME: usize = 8;

/// What the plant file says of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Selection {
    Ordinary,
    Kept,
    Excluded,
    Off,
}

/// One row of readings.
#[derive(Clone)]
pub(crate) struct Row<'a> {
    /// Those of its table, until screening blanks some.
    pub readings: Cow<'a, [f64]>,
    /// The number of its run, from 0.
    pub run: usize,
    /// Its own number in the run, which skips one at a gap in time.
    pub index: usize,
    /// The table that it comes from.
    pub table: &'a Table,
    /// That table's index among those that were given.
    pub file: usize,
    /// Its own index in the table.
    pub position: usize,
    pub selection: Selection,
}

impl<'a> Row<'a> {
    /// The name of its asset, which is empty if it has none.
    pub fn asset(&self) -> &'a str {
        self.table.stream(self.position).unwrap_or_default()
    }

    /// Undoes any adjustment. What screening has blanked stays so.
    pub fn unadjust(&mut self) {
        if let Cow::Owned(readings) = &mut self.readings {
            let pairs = readings.iter_mut().zip(self.table.row(self.position));
            pairs.filter(|(reading, _)| reading.is_finite()).for_each(|(reading, original)| *reading = *original);
        }
    }

    pub fn follows(&self, earlier: &Row) -> bool {
        self.run == earlier.run && self.index == earlier.index + 1
    }

    pub fn is_labelled_faulty(&self) -> bool {
        self.selection != Selection::Kept && self.table.labels().is_some_and(|labels| labels[self.position])
    }

    /// Its time as it was written.
    pub fn time(&self) -> Option<String> {
        self.table.time_text(self.position).map(str::to_owned)
    }
}

/// The rows of `tables`, run after run. Each table is a run, or each of its streams if it has them.
pub(crate) fn rows_of<'a>(tables: impl Iterator<Item = &'a Table>) -> Vec<Row<'a>> {
    let mut numbers = BTreeMap::new();
    let mut runs: Vec<Vec<Row>> = Vec::new();
    for (file, table) in tables.enumerate() {
        for position in 0..table.rows() {
            let run = *numbers.entry((file, table.stream(position))).or_insert(runs.len());
            if run == runs.len() {
                runs.push(Vec::new());
            }
            let skipped = usize::from(table.follows_gap(position));
            let index = runs[run].last().map_or(0, |last| last.index + 1 + skipped);
            let readings = table.row(position).into();
            runs[run].push(Row { readings, run, index, table, file, position, selection: Selection::Ordinary });
        }
    }
    runs.into_iter().flatten().collect()
}

/// `each` sensor's readings in `rows`. A few sensors are gathered at a time, to read each row's memory once.
pub(crate) fn for_columns<T>(rows: &[Row], sensors: usize, mut each: impl FnMut(usize, &mut Vec<f64>) -> T) -> Vec<T> {
    let mut results = Vec::new();
    let mut columns = vec![Vec::new(); SENSORS_AT_A_TIME];
    for first in (0..sensors).step_by(SENSORS_AT_A_TIME) {
        columns.iter_mut().for_each(Vec::clear);
        for row in rows {
            columns.iter_mut().zip(&row.readings[first..]).for_each(|(column, &reading)| column.push(reading));
        }
        results.extend((first..sensors).zip(&mut columns).map(|(sensor, column)| each(sensor, column)));
    }
    results
}

/// A history, cut down to the rows that a fit needs.
#[derive(Default)]
pub(crate) struct Thinned<'a> {
    /// Evenly spread stretches.
    pub kept: Vec<Row<'a>>,
    pub spare: Vec<Row<'a>>,
}

/// Keeps about `most` of the `rows`.
pub(crate) fn thinned(rows: Vec<Row<'_>>, most: usize) -> Thinned<'_> {
    if rows.len() <= most {
        return Thinned { kept: rows, spare: Vec::new() };
    }
    let stretches = rows.len().div_ceil(STRETCH);
    let wanted = most.div_ceil(STRETCH);
    let mut thinned = Thinned::default();
    for (index, row) in rows.into_iter().enumerate() {
        // As in drawing a line on a grid: of all stretches, `wanted` pass, at even distances.
        let is_kept = index / STRETCH * wanted % stretches < wanted;
        if is_kept { &mut thinned.kept } else { &mut thinned.spare }.push(row);
    }
    thinned
}
