//! A generated pump, for the tests of the plant file, of feedback and of fleets.

#![allow(missing_docs)]

use foreshock::stats::random::normal;

use crate::support::{Folder, Row, rows};

pub const HEADER: &str = "Load,Flow,Pressure,Temperature,Vibration,Speed";
// The index of each sensor in a `Minute`.
pub const LOAD: usize = 0;
pub const FLOW: usize = 1;
pub const PRESSURE: usize = 2;
pub const TEMPERATURE: usize = 3;
pub const VIBRATION: usize = 4;
pub const SPEED: usize = 5;

/// The default methods with a small network, and with so few false alarms that a test meets no event by chance.
pub const QUICK: &str = "false_alarms = 0.001\nsmk-dca = { width = 16, latent = 8, window = 40, context = 40 }\n";

/// A minute's readings, under [`HEADER`].
pub type Minute = [f64; 6];

/// Normal operation, with `extra` load in each row. Flow, pressure and temperature follow the load.
pub fn loaded(seed: u64, count: usize, extra: impl Fn(usize) -> f64) -> Vec<Minute> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut wander = 0.0;
    let minute = |row: usize| {
        let mut noise = || normal(&mut rng);
        wander = 0.8 * wander + 0.6 * noise();
        let load = wander + extra(row);
        let flow = 120.0 + 6.0 * load + noise();
        let pressure = 8.0 - 0.2 * load + 0.1 * noise();
        let temperature = 60.0 + load + 0.5 * noise();
        [50.0 + 5.0 * load, flow, pressure, temperature, 2.0 + 0.1 * noise(), 1450.0 + 3.0 * noise()]
    };
    (0..count).map(minute).collect()
}

/// Normal operation under the usual load.
pub fn pump(seed: u64, count: usize) -> Vec<Minute> {
    loaded(seed, count, |_| 0.0)
}

/// The same with a `sensor` moved `by` so much in some `rows`, counted from 0.
pub fn moved(mut minutes: Vec<Minute>, sensor: usize, rows: std::ops::Range<usize>, by: f64) -> Vec<Minute> {
    minutes[rows].iter_mut().for_each(|minute| minute[sensor] += by);
    minutes
}

/// The time of a row, counted from 0, in the days from the first of a `month`.
pub fn time(month: usize, row: usize) -> String {
    format!("2026-{month:02}-{:02}T{:02}:{:02}", 1 + row / 1440, row / 60 % 24, row % 60)
}

/// A row as CSV, without its time.
pub fn cells(minute: &Minute) -> String {
    minute.map(|reading| if reading.is_nan() { String::new() } else { format!("{reading:.4}") }).join(",")
}

/// The rows, timed from the first of a `month`.
pub fn csv(month: usize, minutes: &[Minute]) -> String {
    let lines = minutes.iter().enumerate().map(|(row, minute)| format!("{},{}\n", time(month, row), cells(minute)));
    format!("time,{HEADER}\n{}", lines.collect::<String>())
}

/// An event, with its rows counted from 1.
#[derive(Debug, serde::Deserialize)]
pub struct Event {
    #[serde(default)]
    pub stream: String,
    pub start: usize,
    pub end: usize,
    pub kind: String,
    pub sensor_1: String,
    pub summary: String,
}

impl Folder {
    /// With a `model` that is fitted on March's `history` under a `plant` file.
    pub fn with_plant_file(plant: &str, history: &[Minute]) -> Self {
        let folder = Self::new();
        folder.write("plant.toml", format!("{QUICK}{plant}"));
        folder.write("march.csv", csv(3, history));
        folder.write("fit.txt", folder.notes_of("fit march.csv --config plant.toml -o model"));
        folder
    }

    /// What the fit of [`with_plant_file`](Self::with_plant_file) said.
    pub fn fit_notes(&self) -> String {
        self.read("fit.txt")
    }

    /// The standard error of a command that must succeed.
    pub fn notes_of(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments}: {notes}");
        notes
    }

    /// The events of `detect` with these `arguments`. [`verdicts`](Self::verdicts) then has its rows.
    pub fn detect_events(&self, arguments: &str) -> Vec<Event> {
        self.succeed(&format!("detect {arguments} -o rows.csv --events events.jsonl"));
        self.read("events.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The rows of the latest `detect` that was asked for its events.
    pub fn verdicts(&self) -> Vec<Row> {
        rows(&self.read("rows.csv"))
    }

    /// The events that `model` finds in April's `minutes`.
    pub fn events_in_april(&self, minutes: &[Minute]) -> Vec<Event> {
        self.write("april.csv", csv(4, minutes));
        self.detect_events("model april.csv --expected")
    }
}

/// Asserts that there is one event, of this `kind`, which blames this `sensor` and starts within these rows.
#[track_caller]
pub fn assert_one(events: &[Event], kind: &str, sensor: &str, start: std::ops::Range<usize>) {
    let fits = |event: &Event| event.kind == kind && event.sensor_1 == sensor && start.contains(&event.start);
    assert!(events.len() == 1 && fits(&events[0]), "{events:#?}");
}

#[track_caller]
pub fn assert_none(events: &[Event]) {
    assert!(events.is_empty(), "{events:#?}");
}
