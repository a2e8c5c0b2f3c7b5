//! A simulated cooling-water pump, for `simulate` and `demo --serve`.
//!
//! Its numbers are invented, but its sensors hang together as a real pump's do: all follow the demand, and the bearing
//! also follows the weather, with a lag.

use foreshock::stats::random::normal;

/// One of the pump's sensors.
pub struct Sensor {
    pub name: &'static str,
    pub unit: &'static str,
    /// The decimals that its readings are recorded with.
    pub decimals: usize,
}

/// In the order of [`Readings::in_order`].
pub const SENSORS: [Sensor; 8] = [
    Sensor { name: "Demand", unit: "%", decimals: 1 },
    Sensor { name: "Outdoor temperature", unit: "°C", decimals: 1 },
    Sensor { name: "Speed", unit: "rpm", decimals: 0 },
    Sensor { name: "Flow", unit: "m³/h", decimals: 1 },
    Sensor { name: "Pressure", unit: "bar", decimals: 2 },
    Sensor { name: "Current", unit: "A", decimals: 1 },
    Sensor { name: "Bearing temperature", unit: "°C", decimals: 1 },
    Sensor { name: "Vibration", unit: "mm/s", decimals: 2 },
];

/// The demand about which the pump's usually moves, in percent, and by how much as a standard deviation.
const USUAL_DEMAND: f64 = 70.0;
const DEMAND_DEVIATION: f64 = 6.0;
/// The demand's correlation from one row to the next.
const DEMAND_MEMORY: f64 = 0.9;
/// The share of the way to its final temperature that the bearing goes in a row.
const BEARING_RESPONSE: f64 = 0.4;

/// What a row is like, apart from chance. The default is a healthy pump that runs.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub is_stopped: bool,
    /// In degrees Celsius.
    pub outdoor_temperature: f64,
    /// From 0 for a new bearing to 1 for one that fails. It shakes, and runs hot.
    pub wear: f64,
    /// The share of the flow that a clogged strainer holds back.
    pub clogging: f64,
    /// The share by which the flow rises, and the pressure falls, while the flushing valve is open.
    pub flushing: f64,
}

/// One row, in the units of the [`SENSORS`].
pub struct Readings {
    pub demand: f64,
    pub outdoor_temperature: f64,
    pub speed: f64,
    pub flow: f64,
    pub pressure: f64,
    pub current: f64,
    pub bearing_temperature: f64,
    pub vibration: f64,
}

impl Readings {
    /// A value for each of the [`SENSORS`].
    pub fn in_order(&self) -> [f64; SENSORS.len()] {
        [
            self.demand,
            self.outdoor_temperature,
            self.speed,
            self.flow,
            self.pressure,
            self.current,
            self.bearing_temperature,
            self.vibration,
        ]
    }

    /// The cells of a CSV line, without its end.
    pub fn csv(&self) -> String {
        let cells = SENSORS.iter().zip(self.in_order()).map(|(sensor, value)| format!("{value:.*}", sensor.decimals));
        cells.collect::<Vec<_>>().join(",")
    }
}

/// A pump, and what it remembers from row to row.
pub struct Pump {
    rng: fastrand::Rng,
    /// How far the demand is from the usual one, in standard deviations.
    demand_swing: f64,
    /// It has none before the first row.
    bearing_temperature: Option<f64>,
}

impl Pump {
    /// One `seed` always gives the same rows.
    pub fn new(seed: u64) -> Self {
        Self { rng: fastrand::Rng::with_seed(seed), demand_swing: 0.0, bearing_temperature: None }
    }

    fn noise(&mut self, deviation: f64) -> f64 {
        deviation * normal(&mut self.rng)
    }

    /// Moves on by a row.
    pub fn next_row(&mut self, conditions: Conditions) -> Readings {
        let Conditions { is_stopped, outdoor_temperature, wear, clogging, flushing } = conditions;
        self.demand_swing = DEMAND_MEMORY * self.demand_swing + self.noise((1.0 - DEMAND_MEMORY.powi(2)).sqrt());
        let demand = USUAL_DEMAND + DEMAND_DEVIATION * self.demand_swing;
        // The drive sets the speed by the demand. This is that speed as a share of the usual one.
        let pace = 0.65 + 0.35 * demand / USUAL_DEMAND;

        let pump_house = 15.0 + 0.4 * outdoor_temperature;
        let final_temperature = if is_stopped { pump_house } else { pump_house + 40.0 * pace + 6.0 * wear };
        let bearing_temperature = self.bearing_temperature.get_or_insert(final_temperature);
        *bearing_temperature += BEARING_RESPONSE * (final_temperature - *bearing_temperature);
        let bearing_temperature = *bearing_temperature + self.noise(0.3);
        let outdoor_temperature = outdoor_temperature + self.noise(0.1);

        // The flow goes with the speed, the pressure with its square, and the motor's load with its cube.
        let running = Readings {
            demand,
            outdoor_temperature,
            speed: 2600.0 * pace + self.noise(4.0),
            flow: 120.0 * pace * (1.0 - clogging + flushing) + self.noise(1.0),
            pressure: 6.0 * pace.powi(2) * (1.0 - clogging - flushing) + self.noise(0.05),
            current: 12.0 + 30.0 * pace.powi(3) * (1.0 - 0.5 * clogging + 0.5 * flushing) + self.noise(0.4),
            bearing_temperature,
            vibration: 2.4 * pace + 5.0 * wear + self.noise(0.08),
        };
        if is_stopped {
            let pressure = 1.0 + self.noise(0.05);
            return Readings { demand: 0.0, speed: 0.0, flow: 0.0, pressure, current: 0.0, vibration: 0.0, ..running };
        }
        running
    }
}
