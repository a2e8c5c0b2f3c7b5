//! `foreshock simulate`: the plant of the tutorial, with all that befalls it.

use std::f64::consts::TAU;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use foreshock::Error;
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};

use crate::Result;
use crate::output::{Destination, write_named};
use crate::simulation::{Conditions, Pump, Readings, SENSORS};

const PERIOD: SignedDuration = SignedDuration::from_mins(5);
/// The pump runs in these hours of each day.
const RUNNING_HOURS: Range<i8> = 6..22;
/// What the historian writes for a reading that it did not get.
const ERROR_CODE: f64 = -9999.0;
/// By how many bar the pressure gauge reads higher once it is recalibrated.
const GAUGE_SHIFT: f64 = 0.3;

const fn march(day: i8, hour: i8, minute: i8) -> DateTime {
    datetime(2026, 3, day, hour, minute, 0, 0)
}

const fn april(day: i8, hour: i8, minute: i8) -> DateTime {
    datetime(2026, 4, day, hour, minute, 0, 0)
}

const HISTORY: Range<DateTime> = march(1, 0, 0)..april(1, 0, 0);
const FLOW_METER_OUT: Range<DateTime> = march(9, 10, 0)..march(9, 13, 0);
const STRAINER_CLOGGED: Range<DateTime> = march(17, 9, 0)..march(17, 16, 0);
const THERMOMETER_STUCK: Range<DateTime> = march(24, 8, 0)..march(24, 14, 0);
const FLUSHES: [Range<DateTime>; 2] = [april(2, 10, 0)..april(2, 11, 0), april(9, 10, 0)..april(9, 11, 0)];
const GAUGE_RECALIBRATED: DateTime = april(6, 9, 0);
/// It ends with the failure, and so does the second file.
const BEARING_WEARS: Range<DateTime> = april(14, 6, 0)..april(20, 16, 0);

/// What the people of the plant would know of all that.
const MAINTENANCE_LOG: &str = "\
2026-03-17  Strainer clogged from 09:00, cleaned at 16:00.
2026-04-02  Line flushed from 10:00 to 11:00.
2026-04-06  Pressure gauge recalibrated at 09:00.
2026-04-09  Line flushed from 10:00 to 11:00.
2026-04-20  Bearing failed at 16:00.
";

#[derive(Args)]
pub struct Simulate {
    /// The folder to write march.csv, april.csv and maintenance.txt in; it is made if need be
    folder: PathBuf,
    /// The seed of the noise; what befalls the pump is the same for all
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Simulate {
    pub fn run(self) -> Result {
        let mut pump = Pump::new(self.seed);
        let history = export(&mut pump, HISTORY);
        let later = export(&mut pump, HISTORY.end..BEARING_WEARS.end);
        let files = [("march.csv", &*history), ("april.csv", &*later), ("maintenance.txt", MAINTENANCE_LOG)];

        // Real exports may have these names too.
        for (name, text) in files {
            let path = self.folder.join(name);
            if path.exists() && !std::fs::read(&path).is_ok_and(|earlier| earlier == text.as_bytes()) {
                return Err(Error::in_file(path, "another file of this name is there; choose a new folder").into());
            }
        }
        std::fs::create_dir_all(&self.folder).map_err(|cause| Error::in_file(&self.folder, cause))?;
        for (name, text) in files {
            let path = self.folder.join(name);
            write_named(Destination::open(&path, [])?, &path, text)?;
        }
        Ok(write!(io::stdout(), "The simulated pump's maintenance log:\n{MAINTENANCE_LOG}")?)
    }
}

/// The rows of a `span` of time, as a historian would export them: under a line of names, and one of units.
fn export(pump: &mut Pump, span: Range<DateTime>) -> String {
    let names = SENSORS.map(|sensor| sensor.name).join(",");
    let units = SENSORS.map(|sensor| sensor.unit).join(",");
    let mut text = format!("Time,{names}\n,{units}\n");
    let mut last_temperature = 0.0;
    let times = (0..).map(|row| span.start + PERIOD * row);
    for time in times.take_while(|time| span.contains(time)) {
        let readings = as_recorded(pump.next_row(conditions_at(time)), time, last_temperature);
        last_temperature = readings.bearing_temperature;
        text += &format!("{},{}\n", time.strftime("%Y-%m-%d %H:%M"), readings.csv());
    }
    text
}

/// The state of the pump and its surroundings.
fn conditions_at(time: DateTime) -> Conditions {
    let days = time.duration_since(HISTORY.start).as_secs_f64() / 86_400.0;
    // Warmest at 15:00, with spells of weather every nine days, and spring on its way.
    let outdoor_temperature =
        6.0 + 4.0 * (TAU * (days - 15.0 / 24.0)).cos() + 3.0 * (TAU * days / 9.0).sin() + 0.12 * days;
    let wearing_time = BEARING_WEARS.end.duration_since(BEARING_WEARS.start);
    let share_of_life_gone = time.duration_since(BEARING_WEARS.start).div_duration_f64(wearing_time).max(0.0);
    Conditions {
        is_stopped: !RUNNING_HOURS.contains(&time.hour()),
        outdoor_temperature,
        // Wear feeds on itself: slow at first, and fast at the end.
        wear: share_of_life_gone.powi(3),
        clogging: if STRAINER_CLOGGED.contains(&time) { 0.12 } else { 0.0 },
        flushing: if FLUSHES.iter().any(|flush| flush.contains(&time)) { 0.15 } else { 0.0 },
    }
}

/// What the instruments make of the true `readings`. The bearing's thermometer last gave `last_temperature`.
fn as_recorded(mut readings: Readings, time: DateTime, last_temperature: f64) -> Readings {
    if FLOW_METER_OUT.contains(&time) {
        readings.flow = ERROR_CODE;
    }
    if THERMOMETER_STUCK.contains(&time) {
        readings.bearing_temperature = last_temperature;
    }
    if time >= GAUGE_RECALIBRATED {
        readings.pressure += GAUGE_SHIFT;
    }
    readings
}
