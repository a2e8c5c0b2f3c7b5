//! The usual table: variants of a method, each as published and as computed here under both limit rules.

use super::{Cell, Exhibit, Sheet};
use crate::Config;
use crate::detectors::LimitRule;
use crate::eval::protocols::Protocol;
use crate::eval::{Outcome, Trial};

/// The limit rules, with the words for a figure that comes from each.
pub(super) const RULES: [(LimitRule, &str); 2] =
    [(LimitRule::Training, "training limit"), (LimitRule::HeldOut, "held-out limit")];

/// A trial under each of the [`RULES`].
pub(super) fn under_both_rules(protocol: Protocol, config: &Config) -> [Trial; 2] {
    RULES.map(|(limit, _)| Trial { protocol, config: Config { limit, ..config.clone() } })
}

/// A method or a setting of one.
pub(super) struct Variant {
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

/// A figure's name, its decimals, and how it follows from an outcome.
pub(super) type Column = (&'static str, usize, fn(&Outcome) -> Option<f64>);

pub(super) fn percent(share: Option<f64>) -> Option<f64> {
    share.map(|share| 100.0 * share)
}

/// False alarms on the separate normal runs, which stand beside every detection rate.
pub(super) const NORMAL_RUNS: [Column; 2] = [
    ("normal runs %", 2, |outcome| percent(outcome.normal_mean())),
    ("worst run %", 2, |outcome| percent(outcome.normal_worst())),
];

/// A table with up to three rows for each variant.
pub(super) struct Comparison {
    pub number: u32,
    pub title: String,
    pub protocol: Protocol,
    pub columns: Vec<Column>,
    pub variants: Vec<Variant>,
    pub note: &'static str,
}

impl From<Comparison> for Exhibit {
    fn from(Comparison { number, title, protocol, columns, variants, note }: Comparison) -> Self {
        let configs = variants.iter().filter_map(|variant| variant.config.as_ref());
        let trials = configs.flat_map(|config| under_both_rules(protocol, config)).collect();
        Self::new(number, title, trials, move |_, outcomes| {
            let (mut outcomes, mut rows) = (outcomes.iter(), Vec::new());
            for Variant { name, config, published } in &variants {
                let mut row = |source: &str, figures: Vec<Option<f64>>| {
                    let cells = figures.into_iter().zip(&columns).map(|(value, column)| Cell::number(value, column.1));
                    rows.push([name, source].map(Cell::text).into_iter().chain(cells).collect());
                };
                if !published.is_empty() {
                    row("published", published.iter().copied().map(Some).collect());
                }
                for ((_, rule), outcome) in RULES.iter().filter(|_| config.is_some()).zip(&mut outcomes) {
                    row(rule, columns.iter().map(|column| column.2(outcome)).collect());
                }
            }
            let names: Vec<_> = ["method", "source"].into_iter().chain(columns.iter().map(|column| column.0)).collect();
            Ok(Sheet::new(&names, rows).note(note))
        })
    }
}
