//! `foreshock demo`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use foreshock::eval::inverter::{ONSET, ROWS, Scenario, feature_names, simulate};
use foreshock::eval::metrics::Metrics;
use foreshock::report::Report;
use foreshock::{Config, Error, Fit, Gpu, Monitor, Table};

use crate::Result;
use crate::options::Device;
use crate::output::Destination;
use crate::terminal::{self, percent};

/// Fewer passes than the default, so that a software adapter is done within a minute.
const EPOCHS: usize = 4;

#[derive(Args)]
pub struct Demo {
    /// The folder for the simulated data, the models and the reports
    #[arg(short, long, value_name = "DIR", default_value = "foreshock-demo")]
    output: PathBuf,
    /// Instead, serve a simulated fleet of pumps, one of which wears out, until Ctrl-C
    #[cfg(feature = "serve")]
    #[arg(long)]
    serve: bool,
    /// The address to serve it on
    #[cfg(feature = "serve")]
    #[arg(long, value_name = "IP:PORT", default_value = crate::serve::USUAL_ADDRESS, requires = "serve")]
    listen: std::net::SocketAddr,
}

impl Demo {
    pub fn run(self, device: &Device) -> Result {
        #[cfg(feature = "serve")]
        if self.serve {
            return super::demo_fleet::run(self.listen, device);
        }
        let gpu = device.open()?;
        std::fs::create_dir_all(&self.output).map_err(|cause| Error::in_file(&self.output, cause))?;
        terminal::say(format_args!(
            "Simulation of a three-phase IGBT inverter: {ROWS} rows of 18 features, a fault from row {ONSET}.\nOn {}",
            gpu.adapter()
        ));
        let scenarios = [("stationary", Scenario::Stationary), ("non-stationary", Scenario::NonStationary)];
        let rows = scenarios.into_iter().map(|(name, scenario)| self.scenario(&gpu, name, scenario));
        let header = ["simulated fault", "detection rate", "false alarm rate", "delay in rows", "blamed"];
        let table = terminal::table(&header, rows.collect::<Result<Vec<_>>>()?);
        let folder = self.output.display();
        let report = self.output.join("simulated-stationary.html");
        Ok(writeln!(
            io::stdout(),
            "{table}False alarms are counted on a separate normal run. The files are in {folder}\n\
             Open {} in a browser to see a report.",
            report.display()
        )?)
    }

    /// Simulates, fits and scores one scenario, and gives its row of the table.
    fn scenario(&self, gpu: &Gpu, name: &str, scenario: Scenario) -> Result<Vec<String>> {
        let path = |ending: &str| self.output.join(format!("simulated-{name}{ending}"));
        let simulated_run = |ending: &str, fault_from, seed| -> Result<Table> {
            let table = Table::new(feature_names(), simulate(scenario, ROWS, fault_from, seed))?;
            write(&path(ending), &csv(&table))?;
            Ok(table)
        };
        let training = [simulated_run("-training.csv", None, 1)?];
        let normal = simulated_run("-normal.csv", None, 2)?;
        let faulty = simulated_run("-faulty.csv", Some(ONSET), 3)?;
        let mut config = Config::default();
        config.epochs = Some(EPOCHS);
        let model = Fit::new(gpu, &config).progress(terminal::progress()).run(&training)?;
        model.save(path(".model"))?;

        let mut report = Report::new(gpu, &model)?;
        let verdicts = report.add(&faulty)?;
        let suspects = report.open_event().map(|event| event.suspects()).unwrap_or_default();
        let title = format!("Simulation: {name} IGBT inverter with a fault from row {ONSET}");
        write(&path(".html"), &report.html(&title))?;

        let labels: Vec<bool> = (1..=ROWS).map(|row| row >= ONSET).collect();
        let on_faulty = Metrics::of_verdicts(&verdicts, &labels)?;
        let on_normal = Metrics::of_verdicts(&Monitor::new(gpu, &model)?.score_table(&normal)?, &[false; ROWS])?;
        let blamed: Vec<_> = suspects.iter().map(|suspect| model.sensors()[suspect.sensor].name.as_str()).collect();
        let delay = on_faulty.delay.map_or("-".to_owned(), |rows| rows.to_string());
        Ok(vec![
            name.to_owned(),
            percent(on_faulty.detection_rate),
            percent(on_normal.false_alarm_rate),
            delay,
            blamed.join(", "),
        ])
    }
}

fn write(path: &Path, text: &str) -> Result {
    Ok(Destination::open(path, [])?.write_whole(text.as_bytes()).map_err(|cause| Error::in_file(path, cause))?)
}

fn csv(table: &Table) -> String {
    let mut text = table.names().join(",") + "\n";
    for row in table.values().chunks(table.names().len()) {
        text += &row.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
        text.push('\n');
    }
    text
}
