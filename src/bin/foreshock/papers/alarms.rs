//! The project's own results: one set of settings on every benchmark.

use foreshock::Config;
use foreshock::eval::Outcome;
use foreshock::eval::protocols::{
    CLOSED_LOOP, CLOSED_LOOP_WITH_TRANSIENT, PLANT, Protocol, SKAB, TEP, TEP_EACH_NORMAL_RUN,
};

use super::plan::{Paper, PlannedTable, Trial};
use super::table::{ComputedTable, Entry, as_printed, named_row};

pub const PAPER: Paper = Paper { name: "alarms", title: "Foreshock's own results on every benchmark", plan };

fn plan(config: &Config, _quick: bool) -> Vec<PlannedTable> {
    let methods = config.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(",");
    let table = |number, title: &str, protocol: Protocol, layout: fn(&Outcome) -> ComputedTable| {
        let trials = vec![Trial { protocol, config: config.clone() }];
        PlannedTable::new(number, format!("{methods} on {title}"), trials, move |_, outcomes| Ok(layout(&outcomes[0])))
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

fn faults(outcome: &Outcome) -> ComputedTable {
    let mut rows = Vec::new();
    for (number, finding) in outcome.faults() {
        rows.push(vec![
            Entry::text(format_args!("fault {number}")),
            Entry::percent(finding.metrics.detection_rate),
            Entry::percent(finding.metrics.false_alarm_rate),
            Entry::number(finding.metrics.delay, 0),
            Entry::number(finding.event_delay.map(|rows| rows as f64), 0),
            Entry::text(finding.blamed.join(", ")),
        ]);
    }
    let mut row = |name: String, detection, false_alarms| {
        rows.push(vec![Entry::Text(name), Entry::percent(detection), Entry::percent(false_alarms)]);
    };
    row(format!("mean of {} fault(s)", outcome.faults().count()), outcome.mean_detection(), outcome.before_onset());
    for (fault, _) in outcome.faults().filter(|&(fault, _)| outcome.twin(fault).is_some()) {
        row(format!("twin of fault {fault}"), None, outcome.twin(fault));
    }
    row("normal runs".to_owned(), None, outcome.normal_mean());
    row("worst normal run".to_owned(), None, outcome.normal_worst());
    ComputedTable::new(&["run", "detection %", "false alarms %", "first alarm", "event opens", "blamed"], rows)
        .note("Delays are rows after the onset; a negative one is an event that was open already.")
        .note("Blame is summed over the first 50 alarms after the onset.")
}

fn each_normal_run(outcome: &Outcome) -> ComputedTable {
    let mut rows = Vec::new();
    for (run, rate) in (1..).zip(outcome.normal_by_split()) {
        rows.push(named_row(format!("normal{run:02}"), [Entry::percent(rate)]));
    }
    rows.push(named_row("median", [Entry::percent(outcome.normal_median())]));
    ComputedTable::new(&["fitted on", "false alarms on the others %"], rows)
}

fn skab(outcome: &Outcome) -> ComputedTable {
    let pooled = &outcome.pooled;
    let here = vec![
        Entry::text(format_args!("here, {} experiments", outcome.models.len())),
        Entry::number(pooled.f1, 3),
        Entry::percent(pooled.false_alarm_rate),
        Entry::percent(pooled.missed_rate),
    ];
    // In the order of the columns.
    let leaders = [("Conv-AE", [0.78, 13.55, 28.02]), ("MSET", [0.78, 39.73, 14.13]), ("PCA", [0.76, 26.62, 24.92])];
    let published = leaders.map(|(name, figures)| named_row(format!("{name}, published"), as_printed(&figures)));
    ComputedTable::new(&["method", "F1", "false alarms %", "missed %"], [here].into_iter().chain(published)).note(
        "Rows are pooled, and false alarms are counted on the experiments' own normal rows. Alarming on every row of \
         all 34 gives an F1 of 0.70. The published figures lead SKAB's own table.",
    )
}
