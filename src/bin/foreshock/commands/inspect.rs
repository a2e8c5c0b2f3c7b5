//! `foreshock inspect`

use std::io::{self, Write};

use clap::Args;
use foreshock::Model;

use crate::options::ModelFile;
use crate::terminal::{printable_lines, rounded, table};
use crate::{Result, output};

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    model: ModelFile,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result {
        let model = self.model.load()?;
        let text = if self.json { format!("{:#}\n", model.to_json()) } else { text(&model)? };
        Ok(io::stdout().write_all(printable_lines(&text).as_bytes())?)
    }
}

fn text(model: &Model) -> Result<String> {
    let mut sections = vec![output::model::summary(model)];
    if !model.summary().files.is_empty() {
        sections.push(training_files(model));
    }
    sections.extend([limits(model), sensors(model), settings(model)?]);
    Ok(sections.join("\n"))
}

fn training_files(model: &Model) -> String {
    let rows = model.summary().files.iter().zip(1..).map(|(file, number)| {
        let name = file.name.clone().unwrap_or_else(|| format!("file {number}"));
        vec![name, file.rows.to_string(), file.from.clone().unwrap_or_default(), file.until.clone().unwrap_or_default()]
    });
    table(&["trained on", "rows", "from", "until"], rows)
}

fn limits(model: &Model) -> String {
    let rows = model.charts().iter().map(|chart| {
        let name = format!("{} {}", chart.method, chart.statistic);
        vec![name, rounded(chart.limit), chart.rows.to_string(), format!("{:.0}", chart.independent_rows)]
    });
    table(&["statistic", "limit", "from rows", "independent"], rows)
}

fn sensors(model: &Model) -> String {
    let mut rows = Vec::new();
    for (index, sensor) in model.sensors().iter().enumerate() {
        let unit = model.unit(index).map_or(String::new(), |unit| format!(" [{unit}]"));
        let mut watched_for = sensor.role.to_string();
        if let Some(low) = sensor.low {
            watched_for += &format!(", or below {low}");
        }
        if let Some(high) = sensor.high {
            watched_for += &format!(", or above {high}");
        }
        rows.push(vec![sensor.name.clone() + &unit, rounded(sensor.mean), rounded(sensor.deviation), watched_for]);
    }
    table(&["sensor", "mean", "deviation", "watched for"], rows)
}

/// As a plant file, without the tables of methods that the model does not use.
fn settings(model: &Model) -> Result<String> {
    let mut settings = toml::Table::try_from(model.config())?;
    let is_unused_method = |key: &str| key.parse().is_ok_and(|method| !model.config().methods.contains(&method));
    settings.retain(|key, _| !is_unused_method(key));
    Ok(settings.to_string())
}
