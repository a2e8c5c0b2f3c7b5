//! The SMK-DCA paper: Tables 1, 2 and 4-8 on Tennessee Eastman, and 9-12 on a simulation of its inverter.

mod published;

use std::time::Instant;

use super::comparison::{Column, Comparison, NORMAL_RUNS, RULES, Variant, percent, under_both_rules};
use super::{Cell, Exhibit, Paper, Sheet};
use crate::detectors::{Backbone, Fusion, SmkDca};
use crate::eval::Outcome;
use crate::eval::protocols::{INVERTER_NON_STATIONARY, INVERTER_STATIONARY, Protocol, TEP};
use crate::stats::kde::Bandwidth;
use crate::{Config, Method, Monitor};

pub(super) const PAPER: Paper =
    Paper { name: "smk-dca", title: "Self-modulated KAN-enhanced direct cross-attention", plan };

type Change = fn(&mut SmkDca);

const ABLATIONS: [(&str, Change); 10] = [
    ("SMKSA, sensors", |it| it.fusion = Fusion::Raw),
    ("SMKSA, statistics", |it| it.fusion = Fusion::Statistics),
    ("SMKSA, singular values", |it| it.fusion = Fusion::SingularValues),
    ("SMK-DCA, one branch", |it| it.fusion = Fusion::OneBranch),
    ("SMK-CSA", |it| it.fusion = Fusion::Concatenated),
    ("SMM-DCA", |it| it.backbone = Backbone::Mlp),
    ("SMK-DCA, no FiLM", |it| it.film = false),
    ("SMK-DCA-AE", |it| it.sparsity_weight = 0.0),
    ("SMK-DCA, one target", |it| it.multi_target = false),
    ("SMK-DCA", |_| ()),
];

const ON_TEP: [Column; 9] = [
    ("fault 3 %", 2, |outcome| percent(outcome.detection(3))),
    ("fault 9 %", 2, |outcome| percent(outcome.detection(9))),
    ("fault 15 %", 2, |outcome| percent(outcome.detection(15))),
    ("all faults %", 2, |outcome| percent(outcome.mean_detection())),
    ("before onset %", 2, |outcome| percent(outcome.before_onset())),
    ("twin 3 %", 2, |outcome| percent(outcome.twin(3))),
    ("twin 9 %", 2, |outcome| percent(outcome.twin(9))),
    NORMAL_RUNS[0],
    NORMAL_RUNS[1],
];
const NORMAL_RUN: Column = ("normal run %", 2, NORMAL_RUNS[0].2);

const FALSE_ALARMS: &str = "Every alarm before the onset, on a twin or on a normal run is false.";
const DELAYS: &str = "A delay counts rows from the onset to the first alarm, so many false alarms make it short.";
const SIMULATION: &str = "The published figures are from the paper's hardware, and ours from a simulation of it.";

fn changed(config: &Config, change: impl FnOnce(&mut SmkDca)) -> Config {
    let mut config = config.clone();
    change(&mut config.smk_dca);
    config
}

fn plan(base: &Config, quick: bool) -> Vec<Exhibit> {
    let full = Config { methods: vec![Method::SmkDca], ..base.clone() };
    let on_inverter = changed(&full, |it| it.components = 9);
    let mut tables = [tep_tables(&full), inverter_tables(&on_inverter)].into_iter().flatten().collect::<Vec<_>>();
    for table in tables.iter_mut().filter(|_| quick) {
        // The method itself, and the first of its variants.
        let mut variants = 0..;
        let is_variant = |config: &Config| *config != full && *config != on_inverter;
        table.variants.retain(|variant| !variant.config.as_ref().is_some_and(is_variant) || variants.next() == Some(0));
    }
    let mut exhibits = vec![by_fault(&full), latency(&on_inverter)];
    exhibits.extend(tables.into_iter().map(Exhibit::from));
    exhibits.sort_by_key(|exhibit| exhibit.number);
    exhibits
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
    let features = published::FEATURE_SETTINGS.into_iter().flat_map(|(variance, components, figures)| {
        let fusions = [("one branch", Fusion::OneBranch), ("cyclic", Fusion::Cyclic)].into_iter().zip(figures);
        fusions.map(move |((name, fusion), figures)| {
            let config = changed(full, |it| (it.variance, it.components, it.fusion) = (variance, components, fusion));
            Variant::new(format!("CPV {variance:.2}, {components} ICs, {name}"), config, &figures)
        })
    });
    let rules =
        [(Bandwidth::Scott, 0.75), (Bandwidth::Scott, 1.0), (Bandwidth::Scott, 1.25), (Bandwidth::Silverman, 1.0)];
    let bandwidths = rules.into_iter().zip(published::BANDWIDTHS).map(|((bandwidth, bandwidth_factor), figures)| {
        let config = Config { bandwidth, bandwidth_factor, ..full.clone() };
        Variant::new(format!("{bandwidth:?} x {bandwidth_factor:.2}"), config, &figures)
    });
    let sparsities = published::SPARSITIES.map(|(sparsity, figures)| {
        Variant::new(format!("sparsity {sparsity:.2}"), changed(full, |it| it.sparsity = sparsity), &figures)
    });
    let delays: [Column; 3] = [
        ("fault 3", 0, |outcome| outcome.fault(3)?.metrics.delay),
        ("fault 9", 0, |outcome| outcome.fault(9)?.metrics.delay),
        ("fault 15", 0, |outcome| outcome.fault(15)?.metrics.delay),
    ];
    let limit: Column = ("limit", 3, |outcome| Some(outcome.models.first()?.charts().first()?.limit));
    vec![
        cost(full),
        table(2, "other methods", others.into_iter().chain([itself(&published::FULL)]).collect()),
        Comparison {
            columns: [&delays[..], &NORMAL_RUNS].concat(),
            note: DELAYS,
            ..table(4, "delay", vec![itself(&[0.0, 2.0, 68.0])])
        },
        table(5, "ablations", ablations.collect()),
        table(6, "settings of PCA and ICA", features.collect()),
        Comparison { columns: [&[limit][..], &ON_TEP].concat(), ..table(7, "KDE bandwidth", bandwidths.collect()) },
        table(8, "target sparsity", sparsities.into()),
    ]
}

fn cost(full: &Config) -> Comparison {
    let variants = [
        ("SMM-DCA, no FiLM", Backbone::Mlp, false, [98_905.0, 14.17, 1090.82, 0.1222]),
        ("SMM-DCA", Backbone::Mlp, true, [123_865.0, 14.94, 1110.78, 0.1269]),
        ("SMK-DCA, no FiLM", Backbone::Kan, false, [196_825.0, 93.34, 5070.42, 0.7996]),
        ("SMK-DCA", Backbone::Kan, true, [221_785.0, 94.83, 5087.68, 0.8035]),
    ];
    let variants = variants.map(|(name, backbone, film, figures)| {
        Variant::new(name, changed(full, |it| (it.backbone, it.film) = (backbone, film)), &figures)
    });
    let parameters = |outcome: &Outcome| {
        outcome.models.first().map(|model| model.config().smk_dca.parameter_count(model.sensors().len()) as f64)
    };
    Comparison {
        number: 1,
        title: "Tennessee Eastman: cost".to_owned(),
        protocol: TEP,
        columns: vec![
            ("parameters", 0, parameters),
            ("fit s", 2, |outcome| Some(outcome.fit_seconds)),
            ("GPU memory MB", 0, |_| None),
            ("ms a row", 4, |outcome| Some(1e3 * outcome.row_seconds)),
        ],
        variants: variants.into(),
        note: "The published times are an RTX 4070's, for a number of steps that is not given. Ours are wall-clock \
               times on this adapter, with the compiling of kernels; a held-out limit trains a network for each fold too.",
    }
}

fn by_fault(full: &Config) -> Exhibit {
    Exhibit::new(2, "Tennessee Eastman: alarms in % by run", under_both_rules(TEP, full).into(), |_, outcomes| {
        let row = |name: &str, published: Option<&f64>, figure: &dyn Fn(&Outcome) -> Option<f64>| {
            let here = outcomes.iter().map(|outcome| Cell::number(figure(outcome), 2));
            [Cell::text(name), Cell::number(published.copied(), 2)].into_iter().chain(here).collect()
        };
        let faults = outcomes[0].faults().map(|(fault, _)| {
            row(&format!("fault {fault}"), published::BY_FAULT.get(fault - 1), &|it| percent(it.detection(fault)))
        });
        let summary = ON_TEP.iter().enumerate().skip(3);
        let summary =
            summary.map(|(at, (name, _, figure))| row(name.trim_end_matches(" %"), published::FULL.get(at), figure));
        Ok(Sheet::new(&["run", "published", RULES[0].1, RULES[1].1], faults.chain(summary)).note(FALSE_ALARMS))
    })
}

fn inverter_tables(full: &Config) -> Vec<Comparison> {
    let rates: [Column; 3] = [
        ("detection %", 2, |outcome| percent(outcome.mean_detection())),
        ("before onset %", 2, |outcome| percent(outcome.before_onset())),
        NORMAL_RUN,
    ];
    let tables = |(fault, (protocol, delay)): (usize, (Protocol, f64))| {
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
        [
            table(10, "other methods", others.into_iter().chain([ablation(ABLATIONS.len() - 1)]).collect()),
            Comparison {
                columns: vec![("rows to the first alarm", 0, |outcome| outcome.pooled.delay), NORMAL_RUN],
                ..table(11, "delay", vec![Variant::new("SMK-DCA", full.clone(), &[delay])])
            },
            table(12, "ablations", (0..ABLATIONS.len()).map(ablation).collect()),
        ]
    };
    [(INVERTER_STATIONARY, 10.0), (INVERTER_NON_STATIONARY, 28.0)].into_iter().enumerate().flat_map(tables).collect()
}

fn latency(full: &Config) -> Exhibit {
    const ROWS: usize = 301;
    let [trial, _] = under_both_rules(INVERTER_STATIONARY, full);
    Exhibit::new(9, "simulated inverter: latency of one row", vec![trial], |lab, outcomes| {
        let (splits, mut monitor) =
            (lab.splits(INVERTER_STATIONARY)?, Monitor::new(lab.gpu(), &outcomes[0].models[0])?);
        let mut times = Vec::new();
        for row in 0..ROWS {
            let started = Instant::now();
            monitor.push(splits[0].tests[0].table.row(row))?;
            times.push(1e3 * started.elapsed().as_secs_f64());
        }
        times.sort_by(f64::total_cmp);
        let row = |name, figures: [f64; 3]| {
            [Cell::text(name)].into_iter().chain(figures.map(|ms| Cell::number(ms, 4))).collect()
        };
        let rows = [row("published", [0.0241, 0.4488, 0.4729]), row("here", [f64::NAN, f64::NAN, times[ROWS / 2]])];
        Ok(Sheet::new(&["source", "singular values ms", "network ms", "total ms"], rows).note(format!(
            "The published times are an RTX 4070's. Ours is the median of {ROWS} rows on this adapter, from readings \
             to verdict in one submit. The sampling period is 1000 ms."
        )))
    })
}
