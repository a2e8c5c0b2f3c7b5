//! The project's own results: one set of settings on every benchmark.

use super::{Cell, Exhibit, Paper, Sheet};
use crate::Config;
use crate::eval::protocols::{
    CLOSED_LOOP, CLOSED_LOOP_WITH_TRANSIENT, PLANT, Protocol, SKAB, TEP, TEP_EACH_NORMAL_RUN,
};
use crate::eval::{Finding, Outcome, Trial};

pub(super) const PAPER: Paper = Paper { name: "alarms", title: "Foreshock's own results on every benchmark", plan };

fn plan(config: &Config, _quick: bool) -> Vec<Exhibit> {
    let methods = config.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(",");
    let table = |number, title: &str, protocol: Protocol, layout: fn(&Outcome) -> Sheet| {
        let trials = vec![Trial { protocol, config: config.clone() }];
        Exhibit::new(number, format!("{methods} on {title}"), trials, move |_, outcomes| Ok(layout(&outcomes[0])))
    };
    vec![
        table(1, "tep (simulated)", TEP, faults),
        table(2, "tep (simulated), fitted on each normal run in turn", TEP_EACH_NORMAL_RUN, each_normal_run),
        table(3, "tep-closed-loop (simulated), fitted after the transient", CLOSED_LOOP, faults),
        table(3, "tep-closed-loop (simulated), fitted with the transient", CLOSED_LOOP_WITH_TRANSIENT, faults),
        table(4, "skab (measured)", SKAB, skab),
        table(5, "plant (measured)", PLANT, faults),
    ]
}

fn faults(outcome: &Outcome) -> Sheet {
    let fault = |(number, Finding { metrics, blamed, event_delay, .. }): (usize, &Finding)| {
        vec![
            Cell::text(format_args!("fault {number}")),
            Cell::percent(metrics.detection_rate),
            Cell::percent(metrics.false_alarm_rate),
            Cell::number(metrics.delay, 0),
            Cell::number(event_delay.map(|rows| rows as f64), 0),
            Cell::text(blamed.join(", ")),
        ]
    };
    let mut rows: Vec<_> = outcome.faults().map(fault).collect();
    let mut row = |name: String, detection, false_alarms| {
        rows.push(vec![Cell::Text(name), Cell::percent(detection), Cell::percent(false_alarms)]);
    };
    row(format!("mean of {} fault(s)", outcome.faults().count()), outcome.mean_detection(), outcome.before_onset());
    for (fault, _) in outcome.faults().filter(|&(fault, _)| outcome.twin(fault).is_some()) {
        row(format!("twin of fault {fault}"), None, outcome.twin(fault));
    }
    row("normal runs".to_owned(), None, outcome.normal_mean());
    row("worst normal run".to_owned(), None, outcome.normal_worst());
    Sheet::new(&["run", "detection %", "false alarms %", "first alarm", "event opens", "blamed"], rows)
        .note("Delays are rows after the onset; a negative one is an event that was open already.")
        .note("Blame is summed over the first 50 alarms after the onset.")
}

fn each_normal_run(outcome: &Outcome) -> Sheet {
    let rates = (1..).zip(outcome.normal_by_split()).map(|(run, rate)| (format!("normal{run:02}"), Some(rate)));
    let rates = rates.chain([("median".to_owned(), outcome.normal_median())]);
    let rows = rates.map(|(name, rate)| vec![Cell::Text(name), Cell::percent(rate)]);
    Sheet::new(&["fitted on", "false alarms on the others %"], rows)
}

fn skab(outcome: &Outcome) -> Sheet {
    let pooled = &outcome.pooled;
    let here = vec![
        Cell::text(format_args!("here, {} experiments", outcome.models.len())),
        Cell::number(pooled.f1, 3),
        Cell::percent(pooled.false_alarm_rate),
        Cell::percent(pooled.missed_rate),
    ];
    let leaders = [("Conv-AE", [0.78, 13.55, 28.02]), ("MSET", [0.78, 39.73, 14.13]), ("PCA", [0.76, 26.62, 24.92])];
    let published = leaders.map(|(name, figures)| {
        let name = Cell::text(format_args!("{name}, published"));
        [name].into_iter().chain(figures.map(|figure| Cell::number(figure, 2))).collect()
    });
    Sheet::new(&["method", "F1", "false alarms %", "missed %"], [here].into_iter().chain(published)).note(
        "Rows are pooled, and false alarms are counted on the experiments' own normal rows. Alarming on every row of \
         all 34 gives an F1 of 0.70. The published figures lead SKAB's own table.",
    )
}
