//! The rows that a fit is given, and which of them can be used at all.

use std::collections::BTreeMap;

use crate::stats::moments::quantile;
use crate::table::{Pace, Table};

/// A reading is wild beyond this many times the range that holds nine in ten of its sensor's.
const WILD: f64 = 100.0;
/// The rows in a stretch, when there are more rows than a fit needs.
const STRETCH: usize = 1024;

/// One row of readings.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub readings: &'a [f64],
    /// The number of its run, and its own in the run, from 0, which skips one at a gap in time.
    pub run: usize,
    pub index: usize,
    /// Whether a label says so.
    pub faulty: bool,
}

impl Row<'_> {
    pub fn follows(&self, earlier: &Row) -> bool {
        (self.run, self.index) == (earlier.run, earlier.index + 1)
    }
}

/// The rows of `tables`, run after run. Each table is a run, or each of its streams if it has them.
pub(super) fn rows_of<'a>(tables: impl Iterator<Item = &'a Table>) -> Vec<Row<'a>> {
    let mut runs = BTreeMap::new();
    for (file, table) in tables.enumerate() {
        let stream = |row: usize| table.streams().map(|streams| &streams[row]);
        for row in 0..table.rows() {
            let number = runs.len();
            let (_, pace, rows) =
                runs.entry((file, stream(row))).or_insert_with(|| (number, Pace::default(), Vec::<Row>::new()));
            let gap = table.times().is_some_and(|times| pace.follows_gap(&times[row]));
            let (run, index) = rows.last().map_or((number, 0), |last| (last.run, last.index + 1 + usize::from(gap)));
            rows.push(Row {
                readings: table.row(row),
                run,
                index,
                faulty: table.labels().is_some_and(|labels| labels[row]),
            });
        }
    }
    let mut runs: Vec<_> = runs.into_values().collect();
    runs.sort_by_key(|run| run.0);
    runs.into_iter().flat_map(|run| run.2).collect()
}

/// `each` sensor's readings in `rows`. A few sensors are gathered at a time, to read each row's memory once.
pub(super) fn for_columns<T>(rows: &[Row], sensors: usize, mut each: impl FnMut(usize, &mut Vec<f64>) -> T) -> Vec<T> {
    let (mut results, mut columns) = (Vec::new(), vec![Vec::new(); 8]);
    for first in (0..sensors).step_by(columns.len()) {
        columns.iter_mut().for_each(Vec::clear);
        rows.iter()
            .for_each(|row| columns.iter_mut().zip(&row.readings[first..]).for_each(|(column, &x)| column.push(x)));
        results.extend((first..sensors).zip(&mut columns).map(|(sensor, column)| each(sensor, column)));
    }
    results
}

/// Drops the rows in which most sensors gave no value, or one gave a wild one such as a historian's 6.4e29.
pub(super) fn keep_usable(rows: &mut Vec<Row>, sensors: usize, notes: &mut Vec<String>) {
    let ranges = for_columns(rows, sensors, |_, readings| {
        readings.retain(|reading| reading.is_finite());
        let [low, high] = [0.05, 0.95].map(|share| quantile(readings, share));
        let within = |reach: f64| (low - reach).max(-1e150)..=(high + reach).min(1e150);
        let (near, possible) = (within(WILD * (high - low)), within(1e6 * high.abs().max(low.abs()).max(1.0)));
        let far: Vec<_> = readings.iter().filter(|x| !near.contains(x) && possible.contains(x)).collect();
        // Far readings are a mode, such as a pump that seldom runs, unless they are rare or one code such as -9999.
        let is_mode = 100 * far.len() > readings.len() && far.iter().any(|x| *x != far[0]);
        if is_mode || high == low { possible } else { near }
    });
    let mut drop = |why: &str, unusable: &dyn Fn(&[f64]) -> bool| {
        let before = rows.len();
        rows.retain(|row| !unusable(row.readings));
        notes.extend((rows.len() < before).then(|| format!("left out {} row(s) {why}", before - rows.len())));
    };
    drop("in which most sensors gave no value", &|row| 2 * row.iter().filter(|x| x.is_finite()).count() < sensors);
    drop("with a wild reading", &|row| row.iter().zip(&ranges).any(|(x, range)| x.is_finite() && !range.contains(x)));
}

/// The rows of `tables` that no label calls faulty.
pub(super) fn normal_rows<'a>(tables: impl Iterator<Item = &'a Table>, notes: &mut Vec<String>) -> Vec<Row<'a>> {
    let mut rows = rows_of(tables);
    let faulty = rows.extract_if(.., |row| row.faulty).count();
    notes.extend((faulty > 0).then(|| format!("left out {faulty} row(s) labelled as faulty")));
    rows
}

/// Splits `rows` into about `most`, in evenly spread stretches, and the rest.
pub(super) fn thinned<'a>(rows: Vec<Row<'a>>, most: usize) -> [Vec<Row<'a>>; 2] {
    let (stretches, kept) = (rows.len().div_ceil(STRETCH), most.div_ceil(STRETCH));
    let mut split = [Vec::new(), Vec::new()];
    for (number, stretch) in rows.chunks(STRETCH).enumerate() {
        split[usize::from(number * kept % stretches >= kept)].extend_from_slice(stretch);
    }
    split
}
