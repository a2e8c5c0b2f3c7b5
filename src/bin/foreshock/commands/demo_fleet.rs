//! `foreshock demo --serve`: a simulated fleet of pumps, in one of which a bearing wears out.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, Command, FromArgMatches};
use foreshock::{Config, Fit, Table};
use jiff::Timestamp;

use crate::options::Device;
use crate::serve::{Answer, Message, Serve, Service};
use crate::simulation::{Conditions, Pump, SENSORS};
use crate::{Result, terminal};

const PUMPS: u64 = 6;
/// The number of the pump that wears.
const WORN_PUMP: u64 = 4;
/// The row at which that begins.
const ONSET: u32 = 130;
/// The rows after which it is complete.
const WEARING_ROWS: f64 = 480.0;
const TRAINING_ROWS: usize = 3000;
/// The rows that the page has from the start.
const EARLIER_ROWS: u32 = 120;
const PERIOD: Duration = Duration::from_millis(500);

/// A mild day, for a pump with this much `wear`.
fn conditions(wear: f64) -> Conditions {
    Conditions { outdoor_temperature: 12.0, wear, ..Conditions::default() }
}

/// Fits a model, and serves the fleet on `listen`. The model and the state are in a temporary folder.
pub fn run(listen: SocketAddr, device: &Device) -> Result {
    let home = tempfile::tempdir()?;
    let mut pump = Pump::new(0);
    let values = (0..TRAINING_ROWS).flat_map(|_| pump.next_row(conditions(0.0)).in_order()).collect();
    let history = Table::new(SENSORS.map(|sensor| sensor.name.to_owned()).to_vec(), values)?;
    let model = Fit::new(&device.open()?, &Config::default()).progress(terminal::progress()).run(&[history])?;
    let model_path = home.path().join("pump.model");
    model.save(&model_path)?;

    terminal::say(format_args!(
        "Simulation of {PUMPS} pumps. In a few seconds a bearing of pump {WORN_PUMP} begins to wear. \
         Open the address below in a browser; Ctrl-C stops."
    ));
    let arguments: [OsString; 7] = [
        "serve".into(),
        "--stream=asset".into(),
        format!("--listen={listen}").into(),
        "--state".into(),
        home.path().join("state").into(),
        "--".into(),
        model_path.into(),
    ];
    let matches = Serve::augment_args(Command::new("serve")).try_get_matches_from(arguments)?;
    Serve::from_arg_matches(&matches)?.run_beside(device, feed)
}

/// Gives the service a row of each pump, period after period.
async fn feed(service: Arc<Service>) {
    let header = format!("time,asset,{}\n", SENSORS.map(|sensor| sensor.name).join(","));
    let mut pumps: Vec<Pump> = (1..=PUMPS).map(Pump::new).collect();
    let start = Timestamp::now() - PERIOD * EARLIER_ROWS;
    let mut clock = tokio::time::interval(PERIOD);
    for row in 0.. {
        if row >= EARLIER_ROWS {
            clock.tick().await;
        }
        let time = start + PERIOD * row;
        let mut text = header.clone();
        for (number, pump) in (1..).zip(&mut pumps) {
            let worn_rows = if number == WORN_PUMP { row.saturating_sub(ONSET) } else { 0 };
            let wear = (f64::from(worn_rows) / WEARING_ROWS).min(1.0);
            let cells = pump.next_row(conditions(wear)).in_order().map(|value| format!("{value:.4}"));
            text += &format!("{time:.1},simulated pump {number},{}\n", cells.join(","));
        }
        // The log has any refusal.
        service.take(Message::new(None, None, text.into()), Answer::Nothing).await.ok();
    }
}
