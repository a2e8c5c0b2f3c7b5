//! The FAENet paper: Tables 3-5, and the sweep of its Figure 2.

mod protocols;

use std::rc::Rc;

use super::{Cell, Exhibit, Paper, Sheet};
use crate::eval::protocols::Protocol;
use crate::eval::{Outcome, Trial};
use crate::{Config, Method};
use protocols::{BEARING, FROM_2, FROM_4};

pub(super) const PAPER: Paper = Paper { name: "faenet", title: "The feature adaptive ensemble net", plan };

/// A method, and its transformer layers.
type Net = (Method, usize);

const FAULTS: [usize; 6] = [3, 5, 9, 15, 16, 21];
/// The published detection rates of [`FAULTS`], their mean, and the false alarm rate.
const PUBLISHED: [(Net, [f64; 8]); 4] = [
    ((Method::Fenet, 1), [93.25, 55.65, 94.7, 61.6, 72.2, 72.6, 75.0, 1.4]),
    ((Method::Fenet, 2), [91.5, 81.05, 94.25, 80.8, 85.55, 81.25, 85.74, 4.1]),
    ((Method::Faenet, 1), [99.45, 99.9, 98.85, 99.55, 99.5, 99.45, 99.45, 1.2]),
    ((Method::Faenet, 2), [99.3, 99.8, 98.6, 99.5, 99.7, 99.55, 99.41, 0.85]),
];
const PLANT: &str = "Percent of rows in alarm. Faults 3, 9 and 15 have fault 2 as their source, and the others fault 4. \
                     Our runs of the simulated plant are not the paper's.";

fn trial(base: &Config, protocol: Protocol, (method, layers): Net) -> Trial {
    let mut config = Config { methods: vec![method], ..base.clone() };
    (config.fenet.layers, config.faenet.net.layers) = (layers, layers);
    Trial { protocol, config }
}

fn label((method, layers): Net) -> String {
    format!("{method}, {layers} layer(s)")
}

fn plan(base: &Config, quick: bool) -> Vec<Exhibit> {
    let chosen = |only_faenet: bool| -> Vec<_> {
        let wanted = |(method, layers): Net| (layers == 1 || !quick) && (method == Method::Faenet || !only_faenet);
        PUBLISHED.into_iter().filter(|(net, _)| wanted(*net)).collect()
    };
    let on_plant = |number, title: &str, nets: Vec<(Net, [f64; 8])>| {
        let trials = nets.iter().flat_map(|&(net, _)| [FROM_2, FROM_4].map(|task| trial(base, task, net))).collect();
        Exhibit::new(number, format!("Tennessee Eastman, closed loop: {title}"), trials, move |_, outcomes| {
            let rows = nets.iter().zip(outcomes.chunks(2)).flat_map(|(&(net, figures), outcomes)| {
                [plant_row(label(net), outcomes), published(&label(net), &figures)]
            });
            Ok(plant_sheet("method", rows))
        })
    };
    vec![
        sweep(base, quick),
        on_plant(3, "transfer tasks", chosen(true)),
        on_plant(4, "FENet and FAENet", chosen(false)),
        bearing(base, chosen(false).into_iter().map(|(net, _)| net).collect()),
    ]
}

fn published(name: &str, figures: &[f64]) -> Vec<Cell> {
    let figures = figures.iter().map(|&figure| Cell::number(figure, 2));
    [Cell::text(format_args!("{name}, published"))].into_iter().chain(figures).collect()
}

fn plant_sheet(first: &str, rows: impl IntoIterator<Item = Vec<Cell>>) -> Sheet {
    Sheet::new(&[first, "3", "5", "9", "15", "16", "21", "mean", "normal runs", "worst normal run"], rows).note(PLANT)
}

fn plant_row(name: String, outcomes: &[Rc<Outcome>]) -> Vec<Cell> {
    let mean = |rates: Vec<f64>| Some(rates.iter().sum::<f64>() / rates.len() as f64);
    let rates = FAULTS.map(|fault| outcomes.iter().find_map(|outcome| outcome.detection(fault)));
    let summary = [
        mean(rates.into_iter().flatten().collect()),
        mean(outcomes.iter().filter_map(|outcome| outcome.normal_mean()).collect()),
        outcomes.iter().filter_map(|outcome| outcome.normal_worst()).reduce(f64::max),
    ];
    [Cell::Text(name)].into_iter().chain(rates.into_iter().chain(summary).map(Cell::percent)).collect()
}

fn sweep(base: &Config, quick: bool) -> Exhibit {
    // No gain can reach one bit unless the labels are even, so the last keeps no feature.
    let thresholds = if quick { vec![0.1, 1.0] } else { vec![0.02, 0.06, 0.1, 0.14, 1.0] };
    let with = |&threshold: &f64| {
        let mut trial = trial(base, FROM_4, (Method::Faenet, 1));
        trial.config.faenet.threshold = threshold;
        trial
    };
    let trials = thresholds.iter().map(with).collect();
    Exhibit::new(2, "The threshold of information gain (the paper's Figure 2)", trials, move |_, outcomes| {
        let rows = thresholds.iter().zip(outcomes.chunks(1)).map(|(bits, one)| plant_row(bits.to_string(), one));
        let paper = [&[f64::NAN; 6][..], &[99.5, 1.15]].concat();
        Ok(plant_sheet("threshold", rows.chain([published("0.1", &paper)])).note("A threshold of 1 keeps no feature."))
    })
}

fn bearing(base: &Config, nets: Vec<Net>) -> Exhibit {
    let trials = nets.iter().map(|&net| trial(base, BEARING, net)).collect();
    Exhibit::new(5, "CWRU at 0 HP (measured): outer race, 6:00 to 3:00", trials, move |_, outcomes| {
        let row = |(&net, outcome): (&Net, &Rc<Outcome>)| {
            let rates = [outcome.detection(1), outcome.detection(2), outcome.before_onset(), outcome.normal_mean()]
                .map(Cell::percent);
            let paper = Cell::number((net.0 == Method::Faenet).then_some(99.95), 2);
            [Cell::Text(label(net))].into_iter().chain(rates).chain([paper]).collect()
        };
        let columns =
            ["method", "of 2,000 samples %", "of 20,000 %", "before onset %", "normal samples %", "published %"];
        Ok(Sheet::new(&columns, nets.iter().zip(outcomes).map(row))
            .note("No normal sample that is scored was used in a fit. All come from one record."))
    })
}
