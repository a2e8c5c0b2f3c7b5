//! A simulated plant, and the ways in which its rows are exported and fed.
#![allow(missing_docs)]

use std::io::Write;
use std::process::{Output, Stdio};

use foreshock::stats::random::normal;
use foreshock::table::{Clock, Time};

use crate::support::{Folder, Row, rows};
pub use crate::support::{assert_same_verdicts, column};

/// The sensors.
pub const NAMES: [&str; 8] = ["Feed", "Pressure", "Temp", "Level", "Amps", "Vib", "Flow", "Valve"];
// The indices of some of them.
pub const FEED: usize = 0;
pub const PRESSURE: usize = 1;
pub const TEMP: usize = 2;
pub const AMPS: usize = 4;
pub const FLOW: usize = 6;
pub const VALVE: usize = 7;
/// The start of 2 June 2026, in Unix time.
const START: i64 = 1_780_358_400;

/// One row of the plant.
#[derive(Clone)]
pub struct Sample {
    pub milliseconds: i64,
    pub values: Vec<f64>,
}

/// Sensors that follow three slow factors, each with noise of its own, sampled every so many `seconds`.
pub fn history(rows: usize, seed: u64, seconds: i64) -> Vec<Sample> {
    let mut rng = fastrand::Rng::with_seed(0);
    let loadings = NAMES.map(|_| [(); 3].map(|()| normal(&mut rng)));
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut factors = [(); 3].map(|()| normal(&mut rng));
    let sample = |row: usize| {
        // The squares of the two weights add up to 1, which keeps the variance.
        factors = factors.map(|factor| 0.9 * factor + 0.436 * normal(&mut rng));
        let value = |(sensor, loadings): (usize, &[f64; 3])| {
            let common: f64 = loadings.iter().zip(factors).map(|(loading, factor)| loading * factor).sum();
            50.0 + 10.0 * sensor as f64 + common + 0.3 * normal(&mut rng)
        };
        Sample { milliseconds: 1000 * seconds * row as i64, values: loadings.iter().enumerate().map(value).collect() }
    };
    (0..rows).map(sample).collect()
}

/// 600 rows a minute apart, in which `Temp` reads 3 high from row 301.
pub fn faulty(seed: u64) -> Vec<Sample> {
    let mut samples = history(600, seed, 60);
    samples[300..].iter_mut().for_each(|sample| sample.values[TEMP] += 3.0);
    samples
}

/// As in `2026-06-02 00:01:00`.
pub fn stamp(milliseconds: i64) -> String {
    Time::new(Clock::Calendar, (1000 * START + milliseconds) * 1_000_000).unwrap().to_string()
}

/// A reading as text. A missing one is empty.
pub fn cell(value: f64) -> String {
    if value.is_nan() { String::new() } else { format!("{value:.3}") }
}

impl Sample {
    pub fn time(&self) -> String {
        stamp(self.milliseconds)
    }

    pub fn unix_time(&self) -> i64 {
        START + self.milliseconds / 1000
    }

    /// Its readings as text.
    pub fn cells(&self, separator: &str) -> String {
        self.values.iter().copied().map(cell).collect::<Vec<_>>().join(separator)
    }

    /// Its readings as the members of a JSON object.
    pub fn members(&self) -> String {
        let member = |(name, value): (&&str, &f64)| format!("\"{name}\": {value:.3}");
        NAMES.iter().zip(&self.values).map(member).collect::<Vec<_>>().join(", ")
    }
}

/// A `header` and a line for each item.
pub fn lines<T>(header: &str, items: impl IntoIterator<Item = T>, line: impl FnMut(T) -> String) -> String {
    let header = (!header.is_empty()).then(|| header.to_owned());
    header.into_iter().chain(items.into_iter().map(line)).map(|line| line + "\n").collect()
}

/// CSV with a column for each sensor.
pub fn wide(samples: &[Sample]) -> String {
    lines(&format!("time,{}", NAMES.join(",")), samples, |sample| format!("{},{}", sample.time(), sample.cells(",")))
}

/// An object for each row.
pub fn json_lines(samples: &[Sample]) -> String {
    lines("", samples, |sample| format!("{{\"time\": \"{}\", {}}}", sample.time(), sample.members()))
}

/// One reading of a long table.
#[derive(Clone, Copy)]
pub struct Reading {
    pub milliseconds: i64,
    pub sensor: usize,
    pub value: f64,
}

impl Reading {
    pub fn time(&self) -> String {
        stamp(self.milliseconds)
    }

    pub fn name(&self) -> &'static str {
        NAMES[self.sensor]
    }
}

/// The readings that are not missing, in time order, each stamped up to `late` milliseconds late.
pub fn melted(samples: &[Sample], late: i64) -> Vec<Reading> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut readings = Vec::new();
    for sample in samples {
        for (sensor, &value) in sample.values.iter().enumerate().filter(|(_, value)| value.is_finite()) {
            readings.push(Reading { milliseconds: sample.milliseconds + rng.i64(0..=late), sensor, value });
        }
    }
    readings.sort_by_key(|reading| reading.milliseconds);
    readings
}

/// The same readings, sensor after sensor.
pub fn by_tag(mut readings: Vec<Reading>) -> Vec<Reading> {
    readings.sort_by_key(|reading| reading.sensor);
    readings
}

/// CSV with a line for each reading.
pub fn long(readings: &[Reading]) -> String {
    lines("time,tag,value", readings, |reading| {
        format!("{},{},{}", reading.time(), reading.name(), cell(reading.value))
    })
}

/// What a command printed, and whether it succeeded.
pub struct Answer {
    pub success: bool,
    pub output: String,
    pub notes: String,
}

impl Answer {
    fn of(Output { status, stdout, stderr }: Output) -> Answer {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Answer { success: status.success(), output: text(stdout), notes: text(stderr) }
    }

    /// The rows of a command that must have succeeded.
    #[track_caller]
    pub fn rows(&self) -> Vec<Row> {
        assert!(self.success, "{}", self.notes);
        rows(&self.output)
    }

    /// Asserts that standard error has these `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Answer {
        assert!(self.notes.contains(words), "no {words:?} in {:?}", self.notes);
        self
    }

    /// Asserts that the command failed, with these `words`.
    #[track_caller]
    pub fn fails(self, words: &str) -> Answer {
        assert!(!self.success, "it succeeded, and said {:?}", self.notes);
        self.says(words)
    }
}

impl Folder {
    /// With a `model` of `scan`, fitted on the text of `train.csv` with more `options`.
    pub fn fitted(training: &str, options: &str) -> Folder {
        let folder = Folder::new();
        folder.write("train.csv", training);
        folder.succeed(&format!("fit train.csv --method scan -o model {options}"));
        folder
    }

    /// Fitted on 1,000 clean rows a minute apart.
    pub fn fitted_on_clean_rows() -> Folder {
        Folder::fitted(&wide(&history(1000, 1, 60)), "")
    }

    /// Runs a command with `input` on its standard input.
    pub fn feed(&self, arguments: &str, input: &str) -> Answer {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The program may stop before it has read everything.
            scope.spawn(move || pipe.write_all(input.as_bytes()).ok());
            Answer::of(child.wait_with_output().unwrap())
        })
    }

    /// Scores a file with this `text`.
    pub fn detect(&self, text: &str, options: &str) -> Answer {
        self.write("data.csv", text);
        Answer::of(self.command(&format!("detect model data.csv {options}")).output().unwrap())
    }

    /// Gives `watch` this `text` as its feed.
    pub fn watch(&self, text: &str, options: &str) -> Answer {
        self.feed(&format!("watch model --format csv {options}"), text)
    }
}

/// Asserts that the rows of [`faulty`] alarm from the fault on, on `Temp`, and hardly before it.
#[track_caller]
pub fn assert_finds_the_fault(rows: &[Row]) {
    assert_eq!(rows.len(), 600);
    let false_alarms = rows[..300].iter().filter(|row| row["alarm"] == "1").count();
    let found = rows[300..].iter().filter(|row| row["alarm"] == "1" && row["sensor_1"] == "Temp").count();
    assert!(false_alarms <= 15 && found >= 290, "{false_alarms} false alarms, and {found} true ones");
}
