//! The SMK-DCA paper: Tables 1, 2 and 4-8 on Tennessee Eastman, and 9-12 on a simulation of its inverter.

mod published;

use std::time::Instant;

use foreshock::detectors::{Backbone, Fusion, LimitRule, SmkDca};
use foreshock::eval::Outcome;
use foreshock::eval::protocols::{INVERTER_NON_STATIONARY, INVERTER_STATIONARY, TEP};
use foreshock::{Bandwidth, Config, Method, Monitor};

use super::comparison::{
    Column, Comparison, NORMAL_RUNS, RULE_NAMES, Variant, WORST_RUN, percent, under_both_rules, under_rule,
};
use super::plan::{Paper, PlannedTable, with_method};
use super::table::{ComputedTable, Entry, named_row};

pub const PAPER: Paper = Paper { name: "smk-dca", title: "Self-modulated KAN-enhanced direct cross-attention", plan };

type Change = fn(&mut SmkDca);

const ABLATIONS: [(&str, Change); 10] = [
    ("SMKSA, sensors", |settings| settings.fusion = Fusion::Raw),
    ("SMKSA, statistics", |settings| settings.fusion = Fusion::Statistics),
    ("SMKSA, singular values", |settings| settings.fusion = Fusion::SingularValues),
    ("SMK-DCA, one branch", |settings| settings.fusion = Fusion::OneBranch),
    ("SMK-CSA", |settings| settings.fusion = Fusion::Concatenated),
    ("SMM-DCA", |settings| settings.backbone = Backbone::Mlp),
    ("SMK-DCA, no FiLM", |settings| settings.film = false),
    ("SMK-DCA-AE", |settings| settings.sparsity_weight = 0.0),
    ("SMK-DCA, one target", |settings| settings.multi_target = false),
    ("SMK-DCA", |_| ()),
];

const ON_TEP: [Column; 9] = [
    Column::rate("fault 3 %", |outcome| percent(outcome.detection(3))),
    Column::rate("fault 9 %", |outcome| percent(outcome.detection(9))),
    Column::rate("fault 15 %", |outcome| percent(outcome.detection(15))),
    Column::rate("all faults %", |outcome| percent(outcome.mean_detection())),
    Column::rate("before onset %", |outcome| percent(outcome.before_onset())),
    Column::rate("twin 3 %", |outcome| percent(outcome.twin(3))),
    Column::rate("twin 9 %", |outcome| percent(outcome.twin(9))),
    NORMAL_RUNS,
    WORST_RUN,
];
const NORMAL_RUN: Column = Column { name: "normal run %", ..NORMAL_RUNS };

const FALSE_ALARMS: &str = "Every alarm before the onset, on a twin or on a normal run is false.";
const DELAYS: &str = "A delay counts rows from the onset to the first alarm, so many false alarms make it short.";
const SIMULATION: &str = "The published figures are from the paper's hardware, and ours from a simulation of it.";

fn changed(config: &Config, change: impl FnOnce(&mut SmkDca)) -> Config {
    let mut config = config.clone();
    change(&mut config.smk_dca);
    config
}

fn plan(base: &Config, quick: bool) -> Vec<PlannedTable> {
    let full = with_method(base, Method::SmkDca);
    let on_inverter = changed(&full, |settings| settings.components = 9);
    let mut comparisons = tep_tables(&full);
    comparisons.append(&mut inverter_tables(&on_inverter));
    if quick {
        // Only the method itself and the first of its variants are computed.
        let is_variant = |config: &Config| *config != full && *config != on_inverter;
        for comparison in &mut comparisons {
            let mut variants_seen = 0;
            comparison.variants.retain(|variant| {
                if !variant.config.as_ref().is_some_and(is_variant) {
                    return true;
                }
                variants_seen += 1;
                variants_seen == 1
            });
        }
    }
    let mut tables = vec![by_fault(&full), latency(&on_inverter)];
    tables.extend(comparisons.into_iter().map(PlannedTable::from));
    tables.sort_by_key(|table| table.number);
    tables
}

fn tep_tables(full: &Config) -> Vec<Comparison> {
    let table = |number, title: &str, variants| Comparison {
        number,
        title: format!("Tennessee Eastman: {title}"),
        protocol: TEP,
        columns: ON_TEP.to_vec(),
        variants,
        note: FALSE_ALARMS,
    };
    let itself = |published: &[f64]| Variant::new("SMK-DCA", full.clone(), published);
    let others = published::OTHERS_ON_TEP.map(|(name, figures)| Variant::new(name, None, &figures));
    let ablations = ABLATIONS.into_iter().zip(published::ABLATIONS_ON_TEP);
    let ablations = ablations.map(|((name, change), figures)| Variant::new(name, changed(full, change), &figures));
    let sparsities = published::SPARSITIES.map(|(sparsity, figures)| {
        Variant::new(
            format!("sparsity {sparsity:.2}"),
            changed(full, |settings| settings.sparsity = sparsity),
            &figures,
        )
    });
    let delays: [Column; 3] = [
        Column::count("fault 3", |outcome| outcome.fault(3)?.metrics.delay),
        Column::count("fault 9", |outcome| outcome.fault(9)?.metrics.delay),
        Column::count("fault 15", |outcome| outcome.fault(15)?.metrics.delay),
    ];
    let limit =
        Column { name: "limit", decimals: 3, figure: |outcome| Some(outcome.models.first()?.charts().first()?.limit) };
    vec![
        cost(full),
        table(2, "other methods", others.into_iter().chain([itself(&published::FULL)]).collect()),
        Comparison {
            columns: [&delays[..], &[NORMAL_RUNS, WORST_RUN]].concat(),
            note: DELAYS,
            ..table(4, "delay", vec![itself(&[0.0, 2.0, 68.0])])
        },
        table(5, "ablations", ablations.collect()),
        table(6, "settings of PCA and ICA", feature_settings(full)),
        Comparison { columns: [&[limit][..], &ON_TEP].concat(), ..table(7, "KDE bandwidth", bandwidths(full)) },
        table(8, "target sparsity", sparsities.into()),
    ]
}

/// The variants of Table 6.
fn feature_settings(full: &Config) -> Vec<Variant> {
    let mut variants = Vec::new();
    for published::FeatureSetting { variance, components, one_branch, cyclic } in published::FEATURE_SETTINGS {
        let variant = |name: &str, fusion: Fusion, published: &[f64]| {
            let config = changed(full, |settings| {
                settings.variance = variance;
                settings.components = components;
                settings.fusion = fusion;
            });
            Variant::new(format!("CPV {variance:.2}, {components} ICs, {name}"), config, published)
        };
        variants.push(variant("one branch", Fusion::OneBranch, &one_branch));
        variants.push(variant("cyclic", Fusion::Cyclic, &cyclic));
    }
    variants
}

/// The variants of Table 7.
fn bandwidths(full: &Config) -> Vec<Variant> {
    let rules =
        [(Bandwidth::Scott, 0.75), (Bandwidth::Scott, 1.0), (Bandwidth::Scott, 1.25), (Bandwidth::Silverman, 1.0)];
    let mut variants = Vec::new();
    for ((rule, factor), published) in rules.into_iter().zip(published::BANDWIDTHS) {
        let mut config = full.clone();
        config.bandwidth = rule;
        config.bandwidth_factor = factor;
        variants.push(Variant::new(format!("{rule:?} x {factor:.2}"), config, &published));
    }
    variants
}

fn cost(full: &Config) -> Comparison {
    let without_film = changed(full, |settings| settings.film = false);
    let with_film = changed(full, |settings| settings.film = true);
    let on = |backbone: Backbone, config: &Config| changed(config, |settings| settings.backbone = backbone);
    let variants = vec![
        Variant::new("SMM-DCA, no FiLM", on(Backbone::Mlp, &without_film), &[98_905.0, 14.17, 1090.82, 0.1222]),
        Variant::new("SMM-DCA", on(Backbone::Mlp, &with_film), &[123_865.0, 14.94, 1110.78, 0.1269]),
        Variant::new("SMK-DCA, no FiLM", on(Backbone::Kan, &without_film), &[196_825.0, 93.34, 5070.42, 0.7996]),
        Variant::new("SMK-DCA", on(Backbone::Kan, &with_film), &[221_785.0, 94.83, 5087.68, 0.8035]),
    ];
    let parameters = |outcome: &Outcome| {
        outcome.models.first().map(|model| model.config().smk_dca.parameter_count(model.sensors().len()) as f64)
    };
    Comparison {
        number: 1,
        title: "Tennessee Eastman: cost".to_owned(),
        protocol: TEP,
        columns: vec![
            Column::count("parameters", parameters),
            Column { name: "fit s", decimals: 2, figure: |outcome| Some(outcome.fit_seconds) },
            Column::count("GPU memory MB", |_| None),
            Column { name: "ms a row", decimals: 4, figure: |outcome| Some(1e3 * outcome.row_seconds) },
        ],
        variants,
        note: "The published times are an RTX 4070's, for a number of steps that is not given. Ours are wall-clock \
               times on this adapter, with the compiling of kernels; a held-out limit trains a network for each fold too.",
    }
}

fn by_fault(full: &Config) -> PlannedTable {
    PlannedTable::new(2, "Tennessee Eastman: alarms in % by run", under_both_rules(TEP, full).into(), |_, outcomes| {
        let row = |name: &str, published: Option<&f64>, figure: &dyn Fn(&Outcome) -> Option<f64>| {
            let here = outcomes.iter().map(|outcome| Entry::number(figure(outcome), 2));
            named_row(name, [Entry::number(published.copied(), 2)].into_iter().chain(here))
        };
        let mut rows = Vec::new();
        for (fault, _) in outcomes[0].faults() {
            let published = published::BY_FAULT.get(fault - 1);
            rows.push(row(&format!("fault {fault}"), published, &|outcome| percent(outcome.detection(fault))));
        }
        // The first three columns are of single faults, which have their rows already.
        for (index, column) in ON_TEP.iter().enumerate().skip(3) {
            rows.push(row(column.name.trim_end_matches(" %"), published::FULL.get(index), &column.figure));
        }
        Ok(ComputedTable::new(&[["run", "published"], RULE_NAMES].concat(), rows).note(FALSE_ALARMS))
    })
}

fn inverter_tables(full: &Config) -> Vec<Comparison> {
    let rates: [Column; 3] = [
        Column::rate("detection %", |outcome| percent(outcome.mean_detection())),
        Column::rate("before onset %", |outcome| percent(outcome.before_onset())),
        NORMAL_RUN,
    ];
    let mut tables = Vec::new();
    for (fault, protocol) in [INVERTER_STATIONARY, INVERTER_NON_STATIONARY].into_iter().enumerate() {
        let table = |number, title: &str, variants| Comparison {
            number,
            title: format!("{}, fault {}: {title}", protocol.name, fault + 1),
            protocol,
            columns: rates.to_vec(),
            variants,
            note: SIMULATION,
        };
        let ablation = |index: usize| {
            let (name, change) = ABLATIONS[index];
            Variant::new(name, changed(full, change), &published::ABLATIONS_ON_INVERTER[index][fault])
        };
        let others = published::OTHERS_ON_INVERTER.map(|(name, figures)| Variant::new(name, None, &figures[fault]));
        tables.extend([
            table(10, "other methods", others.into_iter().chain([ablation(ABLATIONS.len() - 1)]).collect()),
            Comparison {
                columns: vec![Column::count("rows to the first alarm", |outcome| outcome.pooled.delay), NORMAL_RUN],
                ..table(
                    11,
                    "delay",
                    vec![Variant::new("SMK-DCA", full.clone(), &[published::DELAYS_ON_INVERTER[fault]])],
                )
            },
            table(12, "ablations", (0..ABLATIONS.len()).map(ablation).collect()),
        ]);
    }
    tables
}

fn latency(full: &Config) -> PlannedTable {
    const ROWS: usize = 301;
    let trial = under_rule(INVERTER_STATIONARY, full, LimitRule::Training);
    PlannedTable::new(9, "simulated inverter: latency of one row", vec![trial], |lab, outcomes| {
        let splits = lab.splits(INVERTER_STATIONARY)?;
        let mut monitor = Monitor::new(lab.gpu(), &outcomes[0].models[0])?;
        let mut times = Vec::new();
        for row in 0..ROWS {
            let started = Instant::now();
            monitor.push(splits[0].tests[0].table.row(row))?;
            times.push(1e3 * started.elapsed().as_secs_f64());
        }
        times.sort_by(f64::total_cmp);
        let row = |name, milliseconds: [f64; 3]| named_row(name, milliseconds.map(|time| Entry::number(time, 4)));
        let rows = [row("published", [0.0241, 0.4488, 0.4729]), row("here", [f64::NAN, f64::NAN, times[ROWS / 2]])];
        Ok(ComputedTable::new(&["source", "singular values ms", "network ms", "total ms"], rows).note(format!(
            "The published times are an RTX 4070's. Ours is the median of {ROWS} rows on this adapter, from readings \
             to verdict in one submit. The sampling period is 1000 ms."
        )))
    })
}
