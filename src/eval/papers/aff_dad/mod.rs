//! The AFF-DAD paper's comparisons and ablations, on public data. The text that we have lacks its tables' figures.

mod protocols;

use super::{Cell, Exhibit, Paper, Sheet};
use crate::detectors::{AffDad, Alignment};
use crate::eval::protocols::Protocol;
use crate::eval::{Lab, Outcome, Trial};
use crate::{Config, Method, Result};
use protocols::{COVER, HTTP, SAGS, SATELLITE, pmu_regions};

pub(super) const PAPER: Paper =
    Paper { name: "aff-dad", title: "Anomaly detection with adaptive feature fusion", plan };

type Variant = (&'static str, fn(&mut AffDad));

const STARTS: [Variant; 4] = [
    ("AFF-DAD from 0T", |_| ()),
    ("AFF-DAD from 500T", |it| it.start = 500),
    ("DAD from 0T", |it| (it.reduce, it.fuse) = (false, false)),
    ("DAD from 500T", |it| (it.reduce, it.fuse, it.start) = (false, false, 500)),
];
const FILLS: [Variant; 5] = [
    ("random sampling", |it| it.alignment = Alignment::Sampling),
    ("none", |it| it.alignment = Alignment::Off),
    ("mean", |it| it.alignment = Alignment::Mean),
    ("nearest", |it| it.alignment = Alignment::Nearest),
    ("regression", |it| it.alignment = Alignment::Regression),
];
const FUSIONS: [Variant; 5] = [
    ("PCA and dictionary (AFF)", |_| ()),
    ("none (DAD)", |it| (it.reduce, it.fuse) = (false, false)),
    ("PCA alone", |it| it.fuse = false),
    ("dictionary alone", |it| it.reduce = false),
    ("AFF without the predictor", |it| it.predict = false),
];
/// ADBench's ROC areas, from its Table D4: PCA's, and the best of seven classical methods'.
const ADBENCH: [(Protocol, [f64; 2]); 3] =
    [(COVER, [93.73, 93.73]), (HTTP, [99.72, 99.96]), (SATELLITE, [59.62, 75.06])];

const TABULAR: [&str; 4] = ["parameters", "ROC area %", "detection %", "false alarms %"];
const PMU: [&str; 4] = ["parameters", "sags with an event", "of", "false alarms on lead-ins %"];

fn trial(base: &Config, protocol: Protocol, change: impl FnOnce(&mut AffDad)) -> Trial {
    let mut config = Config { methods: vec![Method::AffDad], ..base.clone() };
    change(&mut config.aff_dad);
    Trial { protocol, config }
}

fn plan(base: &Config, quick: bool) -> Vec<Exhibit> {
    let ablation = |number, title: &str, protocol: Protocol, variants: &[Variant], regions: &[Vec<String>]| {
        let variants = variants[..if quick { 2 } else { variants.len() }].to_vec();
        let with = |&(_, change): &Variant| {
            trial(base, protocol, |it| {
                it.regions = regions.to_vec();
                change(it);
            })
        };
        let trials = variants.iter().map(with).collect();
        Exhibit::new(number, format!("{}: {title}", protocol.name), trials, move |lab, outcomes| {
            let rows = variants.iter().zip(outcomes).map(|((name, _), outcome)| row(lab, name, protocol, outcome));
            Ok(sheet("variant", protocol, &[], rows.collect::<Result<_>>()?))
        })
    };
    // Satellite's 36 columns are nine pixels, which are cut into unequal regions of four, three and two.
    let pixels = [1..=16, 17..=28].map(|columns| columns.map(|column| column.to_string()).collect());
    vec![
        ablation(2, "where training starts", SATELLITE, &STARTS, &[]),
        ablation(3, "alignment of three regions", SATELLITE, &FILLS, &pixels),
        ablation(3, "alignment of voltages, currents and powers", SAGS, &FILLS, &pmu_regions()),
        comparison(base),
        ablation(8, "feature fusion", SATELLITE, &FUSIONS, &[]),
        ablation(8, "feature fusion", SAGS, &FUSIONS, &[]),
    ]
}

fn comparison(base: &Config) -> Exhibit {
    let trials = ADBENCH.iter().map(|&(protocol, _)| trial(base, protocol, |_| ())).collect();
    Exhibit::new(4, "Outlier sets, rows shuffled", trials, |lab, outcomes| {
        let mut rows = Vec::new();
        for ((protocol, published), outcome) in ADBENCH.into_iter().zip(outcomes) {
            rows.push(
                [row(lab, protocol.name, protocol, outcome)?, published.map(|area| Cell::number(area, 2)).into()]
                    .concat(),
            );
        }
        Ok(sheet("set", COVER, &["ADBench PCA %", "ADBench best %"], rows))
    })
}

fn sheet(first: &str, protocol: Protocol, last: &[&str], rows: Vec<Vec<Cell>>) -> Sheet {
    let (columns, note) = if protocol.name == SAGS.name {
        (PMU, "An event counts if it opens at the sag. No lead-in is scored by a model that was fitted on it.")
    } else {
        (TABULAR, "Means over the seeds, on test rows. The training rows keep their outliers, which raises the limit.")
    };
    Sheet::new(&[&[first], &columns[..], last].concat(), rows)
        .note(note)
        .note("Parameters are the first fit's predictor's.")
}

fn row(lab: &mut Lab, name: &str, protocol: Protocol, outcome: &Outcome) -> Result<Vec<Cell>> {
    let (model, splits) = (&outcome.models[0], lab.splits(protocol)?);
    let features = model.fused_features(lab.gpu(), &splits[0].tests[0].table)?.names().len();
    let (parameters, runs) = (model.config().aff_dad.parameter_count(features), outcome.faults().count() as f64);
    let figures = if protocol.name == SAGS.name {
        let raised = outcome.faults().filter(|(_, run)| run.event_delay.is_some_and(|rows| rows >= 0)).count();
        [Cell::number(raised as f64, 0), Cell::number(runs, 0), Cell::percent(outcome.normal_mean())]
    } else {
        let areas = outcome.faults().map(|(_, run)| run.metrics.roc_area).sum::<Option<f64>>();
        [areas.map(|sum| sum / runs), outcome.mean_detection(), outcome.before_onset()].map(Cell::percent)
    };
    Ok([Cell::text(name), Cell::number(parameters as f64, 0)].into_iter().chain(figures).collect())
}
