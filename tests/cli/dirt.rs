//! Ways to spoil the histories of [`feeds`](crate::feeds), and to see what a model makes of them.

use std::ops::Range;

use crate::feeds::*;
use crate::support::{Folder, Row, rows};

/// Replaces the readings of one `sensor` in some `rows`, which are counted from 0.
pub fn change(samples: &mut [Sample], sensor: usize, rows: Range<usize>, mut new_value: impl FnMut(f64) -> f64) {
    samples[rows].iter_mut().for_each(|sample| sample.values[sensor] = new_value(sample.values[sensor]));
}

/// Gives every sensor one `value` in some `rows`.
pub fn fill(samples: &mut [Sample], rows: Range<usize>, value: f64) {
    samples[rows].iter_mut().for_each(|sample| sample.values.fill(value));
}

/// 2,000 clean rows a minute apart.
pub fn training() -> Vec<Sample> {
    history(2000, 1, 60)
}

/// 1,000 rows in which `Temp` reads high `by` so much from row 501. Its own noise has a deviation of 0.3.
pub fn raised(by: f64) -> Vec<Sample> {
    let mut samples = history(1000, 2, 60);
    change(&mut samples, TEMP, 500..1000, |x| x + by);
    samples
}

/// The samples with a ninth sensor.
pub fn with_column(samples: &[Sample], name: &str, mut cell: impl FnMut(usize, &Sample) -> String) -> String {
    let line =
        |(row, sample): (usize, &Sample)| format!("{},{},{}", sample.time(), sample.cells(","), cell(row, sample));
    lines(&format!("time,{},{name}", NAMES.join(",")), samples.iter().enumerate(), line)
}

/// The share of verdicts that alarm.
pub fn alarm_rate(rows: &[Row]) -> f64 {
    rows.iter().filter(|row| row["alarm"] == "1").count() as f64 / rows.len() as f64
}

/// A folder with a `model` of `scan`, and what its fit said.
pub fn fit_with_notes(training: &str) -> (Folder, Answer) {
    let folder = Folder::new();
    folder.write("train.csv", training);
    let answer = folder.feed("fit train.csv --method scan -o model", "");
    assert!(answer.success, "{}", answer.notes);
    (folder, answer)
}

/// A folder with a `model` of `scan`, fitted on the [`training`] rows as they are.
pub fn clean_model() -> Folder {
    Folder::fitted(&wide(&training()), "")
}

impl Folder {
    /// The lines of `--events` for a file with this `text`. Commas within the summary become semicolons.
    pub fn events(&self, text: &str) -> Vec<Row> {
        let output = self.detect(text, "--events -");
        assert!(output.success, "{}", output.notes);
        let mut unquoted = String::new();
        for (index, part) in output.output.split('"').enumerate() {
            let is_quoted = index % 2 == 1;
            unquoted += &if is_quoted { part.replace(',', ";") } else { part.to_owned() };
        }
        let mut events = rows(&unquoted);
        events.sort_by_key(|event| event["event"].parse::<u64>().unwrap());
        events
    }
}
