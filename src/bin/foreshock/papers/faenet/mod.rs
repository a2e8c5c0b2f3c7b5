//! The FAENet paper: Tables 3-5, and the sweep of its Figure 2.

mod protocols;

use std::rc::Rc;

use foreshock::eval::Outcome;
use foreshock::eval::protocols::Protocol;
use foreshock::{Config, Method};

use self::protocols::{BEARING, FROM_2, FROM_4};
use super::plan::{Paper, PlannedTable, Trial, with_method};
use super::table::{ComputedTable, Entry, as_printed, mean, named_row};

pub const PAPER: Paper = Paper { name: "faenet", title: "The feature adaptive ensemble net", plan };

/// One of the paper's networks.
#[derive(Clone, Copy)]
struct Net {
    method: Method,
    /// Its transformer layers.
    layers: usize,
    /// In percent: the detection rates of [`FAULTS`], their mean, and the false alarm rate.
    published: [f64; 8],
}

const FAULTS: [usize; 6] = [3, 5, 9, 15, 16, 21];
const SHALLOW_FAENET: Net =
    Net { method: Method::Faenet, layers: 1, published: [99.45, 99.9, 98.85, 99.55, 99.5, 99.45, 99.45, 1.2] };
const NETS: [Net; 4] = [
    Net { method: Method::Fenet, layers: 1, published: [93.25, 55.65, 94.7, 61.6, 72.2, 72.6, 75.0, 1.4] },
    Net { method: Method::Fenet, layers: 2, published: [91.5, 81.05, 94.25, 80.8, 85.55, 81.25, 85.74, 4.1] },
    SHALLOW_FAENET,
    Net { method: Method::Faenet, layers: 2, published: [99.3, 99.8, 98.6, 99.5, 99.7, 99.55, 99.41, 0.85] },
];
const PLANT: &str = "Percent of rows in alarm. Faults 3, 9 and 15 have fault 2 as their source, and the others fault 4. \
                     Our runs of the simulated plant are not the paper's.";

impl Net {
    fn trial(&self, base: &Config, protocol: Protocol) -> Trial {
        let mut config = with_method(base, self.method);
        config.fenet.layers = self.layers;
        config.faenet.net.layers = self.layers;
        Trial { protocol, config }
    }

    fn label(&self) -> String {
        format!("{}, {} layer(s)", self.method, self.layers)
    }
}

fn plan(base: &Config, quick: bool) -> Vec<PlannedTable> {
    let nets: Vec<Net> = NETS.into_iter().filter(|net| net.layers == 1 || !quick).collect();
    let faenets = nets.iter().copied().filter(|net| net.method == Method::Faenet).collect();
    vec![
        sweep(base, quick),
        on_plant(3, "transfer tasks", base, faenets),
        on_plant(4, "FENet and FAENet", base, nets.clone()),
        bearing(base, nets),
    ]
}

fn on_plant(number: u32, title: &str, base: &Config, nets: Vec<Net>) -> PlannedTable {
    const TASKS: [Protocol; 2] = [FROM_2, FROM_4];
    let trials = nets.iter().flat_map(|net| TASKS.map(|task| net.trial(base, task))).collect();
    PlannedTable::new(number, format!("Tennessee Eastman, closed loop: {title}"), trials, move |_, outcomes| {
        let mut rows = Vec::new();
        for (net, outcomes) in nets.iter().zip(outcomes.chunks(TASKS.len())) {
            rows.push(plant_row(net.label(), outcomes));
            rows.push(published_row(&net.label(), &net.published));
        }
        Ok(plant_table("method", rows))
    })
}

fn published_row(name: &str, figures: &[f64]) -> Vec<Entry> {
    named_row(format!("{name}, published"), as_printed(figures))
}

fn plant_table(first_column: &str, rows: Vec<Vec<Entry>>) -> ComputedTable {
    let columns = [first_column, "3", "5", "9", "15", "16", "21", "mean", "normal runs", "worst normal run"];
    ComputedTable::new(&columns, rows).note(PLANT)
}

fn plant_row(name: String, outcomes: &[Rc<Outcome>]) -> Vec<Entry> {
    let rates = FAULTS.map(|fault| outcomes.iter().find_map(|outcome| outcome.detection(fault)));
    let summary = [
        mean(rates.into_iter().flatten()),
        mean(outcomes.iter().filter_map(|outcome| outcome.normal_mean())),
        outcomes.iter().filter_map(|outcome| outcome.normal_worst()).reduce(f64::max),
    ];
    named_row(name, rates.into_iter().chain(summary).map(Entry::percent))
}

fn sweep(base: &Config, quick: bool) -> PlannedTable {
    // No gain can reach one bit unless the labels are even, so the last keeps no feature.
    let thresholds = if quick { vec![0.1, 1.0] } else { vec![0.02, 0.06, 0.1, 0.14, 1.0] };
    let trial_at = |&threshold: &f64| {
        let mut trial = SHALLOW_FAENET.trial(base, FROM_4);
        trial.config.faenet.threshold = threshold;
        trial
    };
    let trials = thresholds.iter().map(trial_at).collect();
    PlannedTable::new(2, "The threshold of information gain (the paper's Figure 2)", trials, move |_, outcomes| {
        let mut rows = Vec::new();
        for (threshold, outcome) in thresholds.iter().zip(outcomes) {
            rows.push(plant_row(threshold.to_string(), std::slice::from_ref(outcome)));
        }
        // The figure shows only the mean detection rate and the false alarm rate.
        let published = [&[f64::NAN; FAULTS.len()][..], &[99.5, 1.15]].concat();
        rows.push(published_row("0.1", &published));
        Ok(plant_table("threshold", rows).note("A threshold of 1 keeps no feature."))
    })
}

fn bearing(base: &Config, nets: Vec<Net>) -> PlannedTable {
    let trials = nets.iter().map(|net| net.trial(base, BEARING)).collect();
    PlannedTable::new(5, "CWRU at 0 HP (measured): outer race, 6:00 to 3:00", trials, move |_, outcomes| {
        let mut rows = Vec::new();
        for (net, outcome) in nets.iter().zip(outcomes) {
            let rates = [outcome.detection(1), outcome.detection(2), outcome.before_onset(), outcome.normal_mean()];
            let mut row = named_row(net.label(), rates.map(Entry::percent));
            row.push(Entry::number((net.method == Method::Faenet).then_some(99.95), 2));
            rows.push(row);
        }
        let columns =
            ["method", "of 2,000 samples %", "of 20,000 %", "before onset %", "normal samples %", "published %"];
        Ok(ComputedTable::new(&columns, rows)
            .note("No normal sample that is scored was used in a fit. All come from one record."))
    })
}
