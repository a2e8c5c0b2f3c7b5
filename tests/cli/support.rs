//! Running the program, and reading what it writes.
#![allow(missing_docs, clippy::new_without_default)]

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use foreshock::stats::random::normal;

/// A temporary folder in which the program runs.
pub struct Folder(tempfile::TempDir);

/// A line of output, by its columns' names.
pub type Row = HashMap<String, String>;

impl Folder {
    /// An empty one.
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `plant.csv` from [`plant`], and the `model` that `options` fit on its first 300 rows.
    pub fn with_model(options: &str) -> Self {
        let folder = Self::new();
        folder.write("plant.csv", plant());
        folder.succeed(&format!("fit plant.csv --rows 1-300 -o model {options}"));
        folder
    }

    /// Where its file of this `name` is.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `foreshock` with `arguments`, which are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(program());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The standard output of a command that must succeed.
    pub fn succeed(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Asserts that a command fails, without a panic, and says `words`.
    pub fn fail(&self, arguments: &str, words: &str) {
        let Output { status, stderr, .. } = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(matches!(status.code(), Some(1 | 2)) && message.contains(words), "{arguments}: {status}: {message}");
    }
}

/// Where the program is. A packed test is told.
pub fn program() -> PathBuf {
    std::env::var_os("FORESHOCK_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_foreshock").into()).into()
}

/// 400 timed rows of `Feed`, `Level`, `Outlet` and a constant `Mode`. `Outlet` reads high from row 351.
pub fn plant() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let row = |row: usize| {
        let [feed, level, outlet] = [(); 3].map(|()| normal(&mut rng));
        let outlet = 90.0 + 0.5 * feed + outlet + if row > 350 { 9.0 } else { 0.0 };
        format!("2026-03-01 {:02}:{:02},{feed:.4},{:.4},{outlet:.4},1\n", row / 60, row % 60, 2705.0 + level)
    };
    "time,Feed,Level,Outlet,Mode\n".to_owned() + &(1..=400).map(row).collect::<String>()
}

/// The [`plant`] with a column `broken`, which is 1 from the row `onset` on.
pub fn labelled_plant(onset: usize) -> String {
    let label = |row: usize| match row {
        0 => "broken",
        _ if row < onset => "0",
        _ => "1",
    };
    plant().lines().enumerate().map(|(row, line)| format!("{line},{}\n", label(row))).collect()
}

/// The rows of CSV without quotes, each by the header's names.
pub fn rows(csv: &str) -> Vec<Row> {
    let mut lines = csv.lines().map(|line| line.split(',').map(str::to_owned).collect::<Vec<_>>());
    let header = lines.next().unwrap();
    lines.map(|cells| header.iter().cloned().zip(cells).collect()).collect()
}

/// The cells of one column.
pub fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

/// Asserts that two outputs have the same verdicts in the same order, whatever their rows' numbers and times. Scores
/// may differ by a relative 1e-4.
#[track_caller]
pub fn assert_same_verdicts(found: &[Row], expected: &[Row]) {
    assert_eq!(found.len(), expected.len());
    let score = |row: &Row| row["score"].parse::<f64>().unwrap();
    for (found, expected) in found.iter().zip(expected) {
        let is_near = (score(found) - score(expected)).abs() <= 1e-4 * score(expected);
        let is_same = ["alarm", "status", "event"].iter().all(|&key| found[key] == expected[key]);
        assert!(is_near && is_same, "{found:?} is not {expected:?}");
    }
}

/// The same, for rows that have the same numbers too.
#[track_caller]
pub fn assert_same_scores(found: &[Row], expected: &[Row]) {
    assert_same_verdicts(found, expected);
    assert_eq!(column(found, "row"), column(expected, "row"));
}

/// A path below the folder that `FORESHOCK_DATA` names.
pub fn data(path: &str) -> String {
    let folder = std::env::var_os("FORESHOCK_DATA").expect("FORESHOCK_DATA must name the data sets");
    std::path::absolute(Path::new(&folder).join(path)).unwrap().display().to_string()
}
