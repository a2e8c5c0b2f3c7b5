//! `foreshock reproduce`

use std::io::{self, Write};

use clap::Args;
use foreshock::datasets::Store;
use foreshock::eval::Lab;
use foreshock::eval::papers::{Exhibit, PAPERS, Paper, Sheet, fits};
use foreshock::eval::protocols::Source;
use serde_json::json;

use crate::options::{Device, Settings};
use crate::{Result, terminal};

const QUICK: &str =
    "Quick run: few of the runs and variants, and networks hardly trained. Not comparable with the paper.";

#[derive(Args)]
pub struct Reproduce {
    #[arg(value_parser = Paper::find, help = paper_help())]
    paper: Option<Paper>,
    /// Only these of the paper's tables
    #[arg(long, value_name = "N[,N]", value_delimiter = ',', requires = "paper")]
    table: Vec<u32>,
    /// List the tables and the fits that each needs, and compute nothing
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// Few of the runs and variants, and one epoch unless --epochs says otherwise
    #[arg(long)]
    quick: bool,
    /// Print a JSON array with an object for each table
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Settings, where a table does not fix them")]
    settings: Settings,
}

fn paper_help() -> String {
    format!("One of: {} [default: all]", PAPERS.iter().map(|paper| paper.name).collect::<Vec<_>>().join(", "))
}

impl Reproduce {
    pub fn run(self, device: &Device) -> Result {
        let mut config = self.settings.to_config()?;
        config.epochs = config.epochs.or(self.quick.then_some(1));
        let mut plan = Vec::new();
        for paper in self.paper.as_ref().map_or(PAPERS, std::slice::from_ref) {
            plan.extend(paper.plan(&config, self.quick, &self.table)?.into_iter().map(|exhibit| (paper, exhibit)));
        }
        let total = fits(plan.iter().map(|(_, exhibit)| exhibit), self.quick);
        let (mut out, cost) = (io::stdout(), format!("{} table(s) need {total} fit(s) between them.", plan.len()));
        if self.list {
            let row = |(paper, exhibit): &(&Paper, Exhibit)| {
                let fits = fits([exhibit], self.quick).to_string();
                vec![exhibit.title.clone(), paper.name.to_owned(), exhibit.number.to_string(), fits]
            };
            return Ok(writeln!(
                out,
                "{}{cost}",
                terminal::table(&["what", "paper", "table", "fits"], plan.iter().map(row))
            )?);
        }

        let gpu = device.open()?;
        terminal::say(format_args!("{cost} On {}", gpu.adapter()));
        let bar = terminal::bar();
        let mut show = terminal::progress_on(bar.clone());
        let mut lab = Lab::new(&gpu, Source { store: Store::from_env()?, quick: self.quick })
            .progress(move |fit, method, done| show(&format!("fit {fit} of {total}: {method}"), done));
        // Data that cannot be had are better found before the work than after hours of it.
        for trial in plan.iter().flat_map(|(_, exhibit)| &exhibit.trials) {
            lab.splits(trial.protocol)?;
        }
        for (index, (paper, exhibit)) in plan.iter().enumerate() {
            let mut sheet = exhibit.compute(&mut lab)?;
            sheet.notes.extend(self.quick.then(|| QUICK.to_owned()));
            let text = if self.json {
                let Sheet { columns, rows, notes, .. } = sheet;
                let table = json!({
                    "paper": paper.name, "table": exhibit.number, "title": exhibit.title, "quick": self.quick,
                    "adapter": gpu.adapter().to_string(), "columns": columns, "rows": rows, "notes": notes,
                });
                format!(
                    "{}{table}{}",
                    if index == 0 { "[" } else { "" },
                    if index + 1 == plan.len() { "]" } else { "," }
                )
            } else {
                let rows = sheet.rows.iter().map(|row| row.iter().map(ToString::to_string).collect());
                let (table, notes) = (terminal::table(&sheet.columns, rows), sheet.notes.join("\n"));
                format!("## {}, table {}: {}\n\n{table}\n{notes}\n", paper.name, exhibit.number, exhibit.title)
            };
            bar.suspend(|| writeln!(out, "{text}"))?;
        }
        Ok(())
    }
}
