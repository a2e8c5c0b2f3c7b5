//! A generated pump that may stop now and then, for the tests of `review`, `report` and `evaluate`.

use foreshock::stats::random::normal;

/// One row.
pub struct Readings {
    pub speed: f64,
    pub flow: f64,
    pub temp: f64,
    pub ambient: f64,
    /// It has nothing to do with the others.
    pub spare: f64,
}

impl Readings {
    /// In the order of the columns.
    pub fn all(&mut self) -> [&mut f64; 5] {
        [&mut self.speed, &mut self.flow, &mut self.temp, &mut self.ambient, &mut self.spare]
    }
}

/// The time of a row, from 1, in a history with one a minute.
pub fn time(row: usize) -> String {
    let minute = row - 1;
    format!("2026-03-{:02}T{:02}:{:02}:00", 1 + minute / 1440, minute / 60 % 24, minute % 60)
}

/// The CSV of so many `rows`. `change` takes the number of each, from 1, and alters its readings.
pub fn pump(rows: usize, seed: u64, mut change: impl FnMut(usize, &mut Readings)) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let line = |row: usize| {
        let load = normal(&mut rng);
        let mut values = Readings {
            speed: 1450.0 + 10.0 * load,
            flow: 100.0 + 2.0 * load + normal(&mut rng),
            temp: 70.0 + 0.5 * normal(&mut rng),
            ambient: 20.0 + normal(&mut rng),
            spare: 40.0 + normal(&mut rng),
        };
        change(row, &mut values);
        format!("{},{}\n", time(row), values.all().map(|value| format!("{value:.3}")).join(","))
    };
    "time,Speed,Flow,Temp,Ambient,Spare\n".to_owned() + &(1..=rows).map(line).collect::<String>()
}

/// The pump rests for 100 rows in every 500, and `Temp` takes some 20 rows to recover.
pub fn with_stops(row: usize, values: &mut Readings) {
    let since_stop = (row + 200) % 500;
    if since_stop < 100 {
        values.speed = 0.0;
        values.flow = 0.0;
        values.temp -= 40.0;
    } else {
        values.temp -= 40.0 * (-((since_stop - 100) as f64) / 5.0).exp();
    }
}
