//! The AFF-DAD paper's comparisons and ablations, on public data. The text that we have lacks its tables' figures.

mod protocols;

use foreshock::detectors::{AffDad, Alignment};
use foreshock::eval::protocols::Protocol;
use foreshock::eval::{Lab, Outcome};
use foreshock::{Config, Method, Result};

use self::protocols::{COVER, HTTP, SAGS, SATELLITE, pmu_regions};
use super::plan::{Paper, PlannedTable, Trial, with_method};
use super::table::{ComputedTable, Entry, as_printed, named_row};

pub const PAPER: Paper = Paper { name: "aff-dad", title: "Anomaly detection with adaptive feature fusion", plan };

/// A name, and what it changes in the settings.
type Variant = (&'static str, fn(&mut AffDad));

const STARTS: [Variant; 4] = [
    ("AFF-DAD from 0T", |_| ()),
    ("AFF-DAD from 500T", |settings| settings.start = 500),
    ("DAD from 0T", without_fusion),
    ("DAD from 500T", |settings| {
        without_fusion(settings);
        settings.start = 500;
    }),
];
const FILLS: [Variant; 5] = [
    ("random sampling", |settings| settings.alignment = Alignment::Sampling),
    ("none", |settings| settings.alignment = Alignment::Off),
    ("mean", |settings| settings.alignment = Alignment::Mean),
    ("nearest", |settings| settings.alignment = Alignment::Nearest),
    ("regression", |settings| settings.alignment = Alignment::Regression),
];
const FUSIONS: [Variant; 5] = [
    ("PCA and dictionary (AFF)", |_| ()),
    ("none (DAD)", without_fusion),
    ("PCA alone", |settings| settings.fuse = false),
    ("dictionary alone", |settings| settings.reduce = false),
    ("AFF without the predictor", |settings| settings.predict = false),
];

/// An outlier set, with the ROC areas of ADBench's Table D4 in percent.
struct OutlierSet {
    protocol: Protocol,
    pca: f64,
    /// The best of seven classical methods.
    best: f64,
}

const OUTLIER_SETS: [OutlierSet; 3] = [
    OutlierSet { protocol: COVER, pca: 93.73, best: 93.73 },
    OutlierSet { protocol: HTTP, pca: 99.72, best: 99.96 },
    OutlierSet { protocol: SATELLITE, pca: 59.62, best: 75.06 },
];

const TABULAR: [&str; 4] = ["parameters", "ROC area %", "detection %", "false alarms %"];
const PMU: [&str; 4] = ["parameters", "sags with an event", "of", "false alarms on lead-ins %"];

/// The paper's DAD: its detector on the raw sensors.
fn without_fusion(settings: &mut AffDad) {
    settings.reduce = false;
    settings.fuse = false;
}

fn trial(base: &Config, protocol: Protocol, change: impl FnOnce(&mut AffDad)) -> Trial {
    let mut config = with_method(base, Method::AffDad);
    change(&mut config.aff_dad);
    Trial { protocol, config }
}

fn plan(base: &Config, quick: bool) -> Vec<PlannedTable> {
    let ablation = |number, title: &str, protocol: Protocol, variants: &[Variant], regions: &[Vec<String>]| {
        let variants = variants[..if quick { 2 } else { variants.len() }].to_vec();
        let trial_of = |&(_, change): &Variant| {
            trial(base, protocol, |settings| {
                settings.regions = regions.to_vec();
                change(settings);
            })
        };
        let trials = variants.iter().map(trial_of).collect();
        PlannedTable::new(number, format!("{}: {title}", protocol.name), trials, move |lab, outcomes| {
            let rows = variants.iter().zip(outcomes).map(|((name, _), outcome)| row(lab, name, protocol, outcome));
            Ok(table("variant", protocol, &[], rows.collect::<Result<_>>()?))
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

fn comparison(base: &Config) -> PlannedTable {
    let trials = OUTLIER_SETS.iter().map(|set| trial(base, set.protocol, |_| ())).collect();
    PlannedTable::new(4, "Outlier sets, rows shuffled", trials, |lab, outcomes| {
        let mut rows = Vec::new();
        for (set, outcome) in OUTLIER_SETS.iter().zip(outcomes) {
            let mut row = row(lab, set.protocol.name, set.protocol, outcome)?;
            row.extend(as_printed(&[set.pca, set.best]));
            rows.push(row);
        }
        Ok(table("set", COVER, &["ADBench PCA %", "ADBench best %"], rows))
    })
}

/// A table with the columns of its `protocol`, between a `first` one and some `last` ones.
fn table(first: &str, protocol: Protocol, last: &[&str], rows: Vec<Vec<Entry>>) -> ComputedTable {
    let with_columns = |columns: &[&str]| ComputedTable::new(&[&[first], columns, last].concat(), rows);
    let table = if protocol.name == SAGS.name {
        with_columns(&PMU)
            .note("An event counts if it opens at the sag. No lead-in is scored by a model that was fitted on it.")
    } else {
        with_columns(&TABULAR)
            .note("Means over the seeds, on test rows. The training rows keep their outliers, which raises the limit.")
    };
    table.note("Parameters are the first fit's predictor's.")
}

fn row(lab: &mut Lab, name: &str, protocol: Protocol, outcome: &Outcome) -> Result<Vec<Entry>> {
    let model = &outcome.models[0];
    let splits = lab.splits(protocol)?;
    let features = model.fused_features(lab.gpu(), &splits[0].tests[0].table)?.names().len();
    let parameters = Entry::number(model.config().aff_dad.parameter_count(features) as f64, 0);
    let runs = outcome.faults().count() as f64;
    let figures = if protocol.name == SAGS.name {
        let raised = outcome.faults().filter(|(_, run)| run.event_delay.is_some_and(|rows| rows >= 0)).count();
        [Entry::number(raised as f64, 0), Entry::number(runs, 0), Entry::percent(outcome.normal_mean())]
    } else {
        let sum_of_areas = outcome.faults().map(|(_, run)| run.metrics.roc_area).sum::<Option<f64>>();
        [sum_of_areas.map(|sum| sum / runs), outcome.mean_detection(), outcome.before_onset()].map(Entry::percent)
    };
    Ok(named_row(name, [parameters].into_iter().chain(figures)))
}
