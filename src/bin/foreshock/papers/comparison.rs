//! The usual table: variants of a method, each as published and as computed here under both limit rules.

use std::rc::Rc;

use foreshock::Config;
use foreshock::detectors::LimitRule;
use foreshock::eval::Outcome;
use foreshock::eval::protocols::Protocol;

use super::plan::{PlannedTable, Trial};
use super::table::{ComputedTable, Entry};

/// The words for a figure that comes from each trial of [`under_both_rules`].
pub const RULE_NAMES: [&str; 2] = ["training limit", "held-out limit"];

/// A trial whose limit comes from this `rule`.
pub fn under_rule(protocol: Protocol, config: &Config, rule: LimitRule) -> Trial {
    let mut config = config.clone();
    config.limit = rule;
    Trial { protocol, config }
}

/// A trial under the papers' rule for the limit, and one under the default rule.
pub fn under_both_rules(protocol: Protocol, config: &Config) -> [Trial; 2] {
    [LimitRule::Training, LimitRule::HeldOut].map(|rule| under_rule(protocol, config, rule))
}

/// A method or a setting of one.
pub struct Variant {
    pub name: String,
    /// `None` for a method that only the paper has.
    pub config: Option<Config>,
    /// The paper's figures for the first columns, with NaN where it has none.
    pub published: Vec<f64>,
}

impl Variant {
    pub fn new(name: impl Into<String>, config: impl Into<Option<Config>>, published: &[f64]) -> Self {
        Self { name: name.into(), config: config.into(), published: published.to_vec() }
    }
}

/// One figure of every variant.
#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub decimals: usize,
    /// How it follows from an outcome.
    pub figure: fn(&Outcome) -> Option<f64>,
}

impl Column {
    /// A column of percentages.
    pub const fn rate(name: &'static str, figure: fn(&Outcome) -> Option<f64>) -> Self {
        Self { name, decimals: 2, figure }
    }

    /// A column of whole numbers.
    pub const fn count(name: &'static str, figure: fn(&Outcome) -> Option<f64>) -> Self {
        Self { name, decimals: 0, figure }
    }
}

/// A share from 0 to 1, in percent.
pub fn percent(share: Option<f64>) -> Option<f64> {
    share.map(|share| 100.0 * share)
}

/// False alarms on the separate normal runs, which stand beside every detection rate.
pub const NORMAL_RUNS: Column = Column::rate("normal runs %", |outcome| percent(outcome.normal_mean()));
/// Those on the worst of them.
pub const WORST_RUN: Column = Column::rate("worst run %", |outcome| percent(outcome.normal_worst()));

/// A table with up to three rows for each variant.
pub struct Comparison {
    pub number: u32,
    pub title: String,
    pub protocol: Protocol,
    pub columns: Vec<Column>,
    pub variants: Vec<Variant>,
    pub note: &'static str,
}

impl Comparison {
    /// `outcomes` has two for each variant that Foreshock has.
    fn lay_out(&self, outcomes: &[Rc<Outcome>]) -> ComputedTable {
        let mut outcomes = outcomes.iter();
        let mut rows = Vec::new();
        for variant in &self.variants {
            if !variant.published.is_empty() {
                rows.push(self.row(variant, "published", variant.published.iter().copied().map(Some)));
            }
            if variant.config.is_some() {
                for (rule, outcome) in RULE_NAMES.iter().zip(&mut outcomes) {
                    rows.push(self.row(variant, rule, self.columns.iter().map(|column| (column.figure)(outcome))));
                }
            }
        }
        let mut names = vec!["method", "source"];
        names.extend(self.columns.iter().map(|column| column.name));
        ComputedTable::new(&names, rows).note(self.note)
    }

    fn row(&self, variant: &Variant, source: &str, figures: impl Iterator<Item = Option<f64>>) -> Vec<Entry> {
        let mut row = vec![Entry::text(&variant.name), Entry::text(source)];
        row.extend(figures.zip(&self.columns).map(|(figure, column)| Entry::number(figure, column.decimals)));
        row
    }
}

impl From<Comparison> for PlannedTable {
    fn from(comparison: Comparison) -> Self {
        let configs = comparison.variants.iter().filter_map(|variant| variant.config.as_ref());
        let trials = configs.flat_map(|config| under_both_rules(comparison.protocol, config)).collect();
        let title = comparison.title.clone();
        Self::new(comparison.number, title, trials, move |_, outcomes| Ok(comparison.lay_out(outcomes)))
    }
}
