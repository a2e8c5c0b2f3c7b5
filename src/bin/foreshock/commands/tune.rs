//! `foreshock tune`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use foreshock::Config;
use foreshock::kernels::Function;
use foreshock::table::ReadOptions;
use foreshock::tune::{Criterion, Plan, Ranking, Rule, Search};

use crate::Result;
use crate::input::read_whole;
use crate::options::{Device, History, read_config};
use crate::output::{Destination, is_standard, write_named};
use crate::terminal::{self, rounded};

#[derive(Args)]
pub struct Tune {
    /// Files of one fault each, read whole: faulty throughout, or where --fault-label says
    #[arg(long, value_name = "FILE", num_args = 1..)]
    faults: Vec<PathBuf>,
    /// The column that marks their faulty rows
    #[arg(long, value_name = "COLUMN", requires = "faults")]
    fault_label: Option<String>,
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',', help = listing("The kernel functions to try", Function::ALL, "all"))]
    kernels: Vec<Function>,
    #[arg(long, value_name = "NAME", help = listing("What ranks them", Criterion::ALL, DEFAULT_CRITERION))]
    criterion: Option<Criterion>,
    #[arg(long, value_name = "NAME", help = listing("How each one's parameter, theta, is searched for", Search::ALL, "bayes"))]
    search: Option<Search>,
    #[arg(long, value_name = "NAME", conflicts_with = "search", help = listing("A rule of thumb for theta, in place of a search", Rule::ALL, "none"))]
    rule: Option<Rule>,
    /// The values of theta to try for each kernel [default: 60]
    #[arg(long, value_name = "N")]
    evaluations: Option<usize>,
    /// The most normal rows that a criterion sees; it sees twice as many faulty ones [default: 450]
    #[arg(long, value_name = "ROWS")]
    sample: Option<usize>,
    /// The seed of the search [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// A TOML file of settings to start from
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The TOML file to write the best settings to, for `fit --config`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The SVG file to plot the criterion in
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    history: History,
}

const DEFAULT_CRITERION: &str = "far-auc with --faults, and otherwise prediction";

/// The help of an option that takes one of some `choices`.
fn listing(what: &str, choices: &[impl ToString], default: &str) -> String {
    format!("{what}: {} [default: {default}]", choices.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

/// The `settings` that are not the `defaults`. The kernel stays in any case, since it is what was chosen.
fn changes(settings: toml::Table, defaults: &toml::Table) -> toml::Table {
    let change = |(key, value): (String, toml::Value)| match (value, defaults.get(&key)) {
        (value, Some(default)) if value == *default && key != "kernel" => None,
        (toml::Value::Table(inner), Some(toml::Value::Table(defaults))) => Some((key, changes(inner, defaults).into())),
        (value, _) => Some((key, value)),
    };
    settings.into_iter().filter_map(change).collect()
}

impl Tune {
    fn plan(&self) -> Result<Plan> {
        let usual = if self.faults.is_empty() { Criterion::Prediction } else { Criterion::FarAuc };
        let mut plan = Plan::new(self.criterion.unwrap_or(usual));
        plan.kernels.retain(|kernel| self.kernels.is_empty() || self.kernels.contains(kernel));
        plan.search = self.search.unwrap_or(plan.search);
        plan.rule = self.rule;
        plan.evaluations = self.evaluations.unwrap_or(plan.evaluations);
        plan.rows = self.sample.unwrap_or(plan.rows);
        plan.check(!self.faults.is_empty())?;
        Ok(plan)
    }

    pub fn run(self, device: &Device) -> Result {
        let plan = self.plan()?;
        let mut config = read_config(self.config.as_deref())?;
        config.seed = self.seed.unwrap_or(config.seed);
        self.check_outputs()?;

        let runs = self.history.read()?;
        let like_history = self.history.like(&runs[0]);
        let fault_options = ReadOptions { label: self.fault_label.clone(), guess_label: false, ..like_history };
        let faults = read_whole(&self.faults, &fault_options)?;
        let ranking = plan.run(&device.open()?, &config, &runs, &faults, terminal::progress())?;

        if let Some(path) = &self.output {
            let best = toml::Table::try_from(ranking.best().applied_to(&config))?;
            let settings = changes(best, &toml::Table::try_from(Config::default())?);
            write_named(Destination::open(path, [])?, path, &settings.to_string())?;
        }
        if let Some(path) = &self.plot {
            write_named(Destination::open(path, [])?, path, &ranking.plot())?;
        }
        terminal::notes(ranking.refused());
        let table = ranking_table(&ranking, plan.criterion);
        let is_output_taken = self.output.iter().chain(&self.plot).any(|path| is_standard(path));
        if is_output_taken {
            terminal::say(table.trim_end());
            return Ok(());
        }
        Ok(write!(io::stdout(), "{table}")?)
    }

    /// A place that cannot be written is better found before the work than after it.
    fn check_outputs(&self) -> Result {
        let inputs = self.history.data.iter().chain(&self.faults).chain(&self.config);
        if let Some(path) = &self.output {
            Destination::open(path, inputs.clone().chain(&self.plot))?;
        }
        if let Some(path) = &self.plot {
            Destination::open(path, inputs.chain(&self.output))?;
        }
        Ok(())
    }
}

fn ranking_table(ranking: &Ranking, criterion: Criterion) -> String {
    let rows = ranking
        .candidates()
        .iter()
        .map(|candidate| vec![candidate.kernel.to_string(), rounded(candidate.theta), rounded(candidate.value)]);
    terminal::table(&["kernel", "theta", criterion.name()], rows)
}
