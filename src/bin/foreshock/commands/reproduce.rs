//! `foreshock reproduce`

use std::io::{self, Write};

use clap::Args;
use foreshock::Gpu;
use foreshock::datasets::Store;
use foreshock::eval::Lab;
use foreshock::eval::protocols::Source;
use serde_json::{Value, json};

use crate::options::{Device, Settings};
use crate::papers::{self, ComputedTable, PAPERS, Paper, PlannedTable, fits};
use crate::{Result, terminal};

const QUICK: &str =
    "Quick run: few of the runs and variants, and networks hardly trained. Not comparable with the paper.";

#[derive(Args)]
pub struct Reproduce {
    #[arg(value_parser = papers::find, help = paper_help())]
    paper: Option<Paper>,
    /// Only these of the paper's tables
    #[arg(long, value_name = "N[,N]", value_delimiter = ',', requires = "paper")]
    table: Vec<u32>,
    /// List the tables and the fits that each needs, and compute nothing
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// A check, not a result: few of the runs and variants, and one epoch unless --epochs says otherwise
    #[arg(long)]
    quick: bool,
    /// Print a JSON array with an object for each table
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Settings, where a table does not fix them")]
    settings: Settings,
}

fn paper_help() -> String {
    let lines: String = PAPERS.iter().map(|paper| format!("\n{:16} {}", paper.name, paper.title)).collect();
    format!("The paper [default: all]{lines}")
}

/// A table that was asked for.
struct Wanted {
    /// The name of its paper.
    paper: &'static str,
    table: PlannedTable,
}

impl Reproduce {
    pub fn run(self, device: &Device) -> Result {
        let wanted = self.wanted()?;
        let total_fits = fits(wanted.iter().map(|wanted| &wanted.table), self.quick);
        let cost = format!("{} table(s) need {total_fits} fit(s) between them.", wanted.len());
        if self.list {
            return Ok(writeln!(io::stdout(), "{}{cost}", self.listing(&wanted))?);
        }

        let gpu = device.open()?;
        terminal::say(format_args!("{cost} On {}", gpu.adapter()));
        let bar = terminal::bar();
        let mut show = terminal::progress_on(bar.clone());
        let mut lab = Lab::new(&gpu, Source { store: Store::from_env()?, quick: self.quick })
            .progress(move |fit, method, done| show(&format!("fit {fit} of {total_fits}: {method}"), done));
        // Data that cannot be had are better found before the work than after hours of it.
        for trial in wanted.iter().flat_map(|wanted| &wanted.table.trials) {
            lab.splits(trial.protocol)?;
        }
        for (index, one) in wanted.iter().enumerate() {
            let mut computed = one.table.compute(&mut lab)?;
            if self.quick {
                computed = computed.note(QUICK);
            }
            let text = if self.json {
                // Each table is printed when it is done, and together they make one array.
                let before = if index == 0 { "[" } else { "" };
                let after = if index + 1 == wanted.len() { "]" } else { "," };
                format!("{before}{}{after}", self.as_json(one, &computed, &gpu))
            } else {
                as_markdown(one, &computed)
            };
            bar.suspend(|| writeln!(io::stdout(), "{text}"))?;
        }
        Ok(())
    }

    fn wanted(&self) -> Result<Vec<Wanted>> {
        let mut config = self.settings.to_config()?;
        config.epochs = config.epochs.or(self.quick.then_some(1));
        let mut wanted = Vec::new();
        for paper in self.paper.as_ref().map_or(PAPERS, std::slice::from_ref) {
            for table in paper.tables(&config, self.quick, &self.table)? {
                wanted.push(Wanted { paper: paper.name, table });
            }
        }
        Ok(wanted)
    }

    fn listing(&self, wanted: &[Wanted]) -> String {
        let rows = wanted.iter().map(|Wanted { paper, table }| {
            let fits = fits([table], self.quick);
            vec![table.title.clone(), paper.to_string(), table.number.to_string(), fits.to_string()]
        });
        terminal::table(&["what", "paper", "table", "fits"], rows)
    }

    fn as_json(&self, wanted: &Wanted, computed: &ComputedTable, gpu: &Gpu) -> Value {
        json!({
            "paper": wanted.paper,
            "table": wanted.table.number,
            "title": wanted.table.title,
            "quick": self.quick,
            "adapter": gpu.adapter().to_string(),
            "columns": computed.columns,
            "rows": computed.rows,
            "notes": computed.notes,
        })
    }
}

fn as_markdown(Wanted { paper, table }: &Wanted, computed: &ComputedTable) -> String {
    let rows = computed.rows.iter().map(|row| row.iter().map(ToString::to_string).collect());
    let body = terminal::table(&computed.columns, rows);
    format!("## {paper}, table {}: {}\n\n{body}\n{}\n", table.number, table.title, computed.notes.join("\n"))
}
