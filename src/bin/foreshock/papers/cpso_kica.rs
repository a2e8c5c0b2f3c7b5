//! CPSO-KICA: the two swarms on Equation 14, and the paper's Tables 2 and 3.

use std::convert::Infallible;
use std::rc::Rc;

use foreshock::detectors::Fitness;
use foreshock::eval::Outcome;
use foreshock::eval::protocols::TEP;
use foreshock::stats::search::{Search, Swarm};
use foreshock::{Config, Method};

use super::kernel_criteria::plain_detection;
use super::plan::{Paper, PlannedTable, Trial, with_method};
use super::table::{ComputedTable, Entry, as_printed, named_row};

pub const PAPER: Paper =
    Paper { name: "cpso-kica", title: "A fault detection method based on CPSO-improved KICA", plan };

/// A figure that the paper does not give.
const NONE: f64 = f64::NAN;
/// The published detection rates of WKICA's Q for faults 1 to 20, in percent.
const WKICA_DETECTION: [f64; 20] = [
    99.50, 98.25, NONE, 99.88, 28.25, 100.00, 100.00, 97.75, NONE, 84.25, 82.00, 98.75, 95.25, 99.88, NONE, 90.38,
    97.25, 90.50, 89.38, 67.62,
];
/// Those of PSO-KICA.
const PSO_DETECTION: [f64; 20] = [
    0.00, 0.00, 71.00, 0.00, 6.13, 0.00, 0.00, 0.00, 35.13, 99.13, 100.00, 58.13, 0.00, 100.00, 3.13, 4.13, 0.00,
    93.13, 0.00, 0.00,
];
/// Those of CPSO-KICA.
const CPSO_DETECTION: [f64; 20] = [
    100.00, 100.00, 63.25, 100.00, 6.13, 100.00, 100.00, 100.00, 37.13, 99.13, 100.00, 82.13, 98.75, 100.00, 4.13,
    3.13, 97.50, 94.13, 100.00, 99.13,
];
/// WKICA's published latencies, in rows.
const WKICA_LATENCY: [f64; 20] =
    [5.0, 17.0, NONE, 2.0, 1.0, 0.0, 0.0, 19.0, NONE, 28.0, 10.0, 2.0, 47.0, 1.0, NONE, 10.0, 21.0, 81.0, 10.0, 80.0];
/// CPSO-KICA's.
const CPSO_LATENCY: [f64; 20] =
    [0.0, 0.0, 0.0, 0.0, 56.0, 0.0, 0.0, 0.0, 16.0, 7.0, 0.0, 7.0, 5.0, 0.0, 696.0, 696.0, 5.0, 39.0, 0.0, 8.0];
/// The widths of the paper's Figure 3, 100 to 1300, for each of 33 sensors.
const WIDTHS: [f64; 2] = [100.0 / 33.0, 1300.0 / 33.0];
const ELSEWHERE: &str = "The paper simulates runs of its own, denoises each whole, and alarms on D² above R². Here the \
    denoising is causal, and I², Q and D² share a limit from held-out rows.";

/// Equation 14 is searched for x and y within this of zero.
const REACH: f64 = 4.0;
/// A value below this has found its least one, which is about -10.6.
const NEAR_MINIMUM: f64 = -10.55;

fn plan(base: &Config, quick: bool) -> Vec<PlannedTable> {
    let mut defaults = Trial { protocol: TEP, config: with_method(base, Method::Kica) };
    if quick {
        defaults.config.kica.steps = 3;
    }
    let as_published = |search, fitness| {
        let mut trial = defaults.clone();
        let settings = &mut trial.config.kica;
        settings.search = search;
        settings.fitness = fitness;
        settings.widths = WIDTHS;
        settings.average = 1;
        trial
    };
    let pso = as_published(Search::Pso, Fitness::LeastNegentropy);
    let cpso = as_published(Search::Cpso, Fitness::LeastNegentropy);
    let most_negentropy = as_published(Search::Cpso, Fitness::MostNegentropy);
    let for_detection = vec![pso, cpso.clone(), most_negentropy, defaults.clone()];
    let for_latency = vec![cpso, defaults];
    let seeds = if quick { 10 } else { 100 };
    let first_seed = base.seed;
    vec![
        PlannedTable::new(1, "PSO and CPSO on Equation 14", Vec::new(), move |_, _| Ok(swarms(first_seed, seeds))),
        PlannedTable::new(2, "detection % on tep (simulated)", for_detection, |_, outcomes| Ok(detection(outcomes))),
        PlannedTable::new(3, "latency and false alarms on tep (simulated)", for_latency, |_, outcomes| {
            Ok(latency(outcomes))
        }),
    ]
}

fn equation_14(point: &[f64]) -> Result<f64, Infallible> {
    let x = point[0];
    let y = point[1];
    Ok((3.0 * (1.0 - x).powi(2) - 19.0) * (-y * y - (x + 1.0).powi(2)).exp()
        - 9.0 * (x / 5.0 - x.powi(3) - y.powi(5)) * (-x * x - y * y).exp())
}

fn swarms(first_seed: u64, seeds: u64) -> ComputedTable {
    let mut rows = Vec::new();
    for speed in [2.0, 10.0] {
        for (name, search) in [("PSO", Search::Pso), ("CPSO", Search::Cpso)] {
            let mut swarm = Swarm::default();
            swarm.chaotic = search == Search::Cpso;
            // A swarm takes its speed as a share of the range.
            swarm.speed = speed / (2.0 * REACH);
            let evaluations_until_found = |seed| {
                let Ok(trace) =
                    swarm.minimise(&[-REACH..=REACH, -REACH..=REACH], first_seed.wrapping_add(seed), equation_14);
                trace.samples.iter().position(|sample| sample.value < NEAR_MINIMUM).map(|index| index + 1)
            };
            let mut needed: Vec<usize> = (0..seeds).filter_map(evaluations_until_found).collect();
            needed.sort_unstable();
            let share_found = Entry::percent(needed.len() as f64 / seeds as f64);
            let median = Entry::number(needed.get(needed.len() / 2).map(|&count| count as f64), 0);
            rows.push(named_row(format!("{name}, speed {speed}"), [share_found, median]));
        }
    }
    ComputedTable::new(&["swarm", "seeds that reach -10.6 %", "median evaluations until then"], rows).note(format!(
        "{seeds} seeds, 20 particles, 100 iterations, x and y within ±4. The paper shows one run of each: its CPSO \
         reaches -10.6 at both speeds, and its PSO at neither."
    ))
}

fn detection(outcomes: &[Rc<Outcome>]) -> ComputedTable {
    let row = |name: &str, entry: &dyn Fn(&Outcome) -> Entry, published: &[f64]| {
        named_row(name, outcomes.iter().map(|outcome| entry(outcome)).chain(as_printed(published)))
    };
    let mut rows = Vec::new();
    for fault in (1..=CPSO_DETECTION.len()).filter(|&fault| outcomes[0].fault(fault).is_some()) {
        let published = [WKICA_DETECTION[fault - 1], PSO_DETECTION[fault - 1], CPSO_DETECTION[fault - 1]];
        rows.push(row(&format!("fault {fault}"), &|outcome| Entry::percent(outcome.detection(fault)), &published));
    }
    rows.extend([
        row("mean without 3, 9, 15", &|outcome| Entry::percent(plain_detection(outcome)), &[]),
        row("normal runs", &|outcome| Entry::percent(outcome.normal_mean()), &[]),
        row("worst normal run", &|outcome| Entry::percent(outcome.normal_worst()), &[]),
        row("width c", &|outcome| Entry::number(outcome.models[0].config().kica.width, 0), &[NONE, 200.0, 820.0]),
    ]);
    let here = ["run", "PSO", "CPSO", "CPSO, most negentropy", "defaults"];
    ComputedTable::new(&[&here[..], &["paper: WKICA Q", "paper: PSO", "paper: CPSO"]].concat(), rows)
        .note("The first three columns search the paper's widths, 100 to 1300, and average nothing.")
        .note("The mean takes in fault 21, which the paper lacks.")
        .note(ELSEWHERE)
}

fn latency(outcomes: &[Rc<Outcome>]) -> ComputedTable {
    let fault_row = |fault: usize| {
        let mut row = vec![Entry::text(format_args!("fault {fault}"))];
        for outcome in outcomes {
            let metrics = &outcome.fault(fault)?.metrics;
            row.extend([Entry::number(metrics.delay, 0), Entry::percent(metrics.false_alarm_rate)]);
        }
        row.extend([Entry::number(WKICA_LATENCY[fault - 1], 0), Entry::number(CPSO_LATENCY[fault - 1], 0)]);
        Some(row)
    };
    let mut rows: Vec<_> = (1..=CPSO_LATENCY.len()).filter_map(fault_row).collect();
    let normal = outcomes.iter().flat_map(|outcome| [Entry::Empty, Entry::percent(outcome.normal_mean())]);
    rows.push(named_row("normal runs", normal));
    let here = ["run", "CPSO: latency", "false alarms %", "defaults: latency", "false alarms %"];
    ComputedTable::new(&[&here[..], &["paper: WKICA", "paper: CPSO"]].concat(), rows)
        .note(
            "Latency is the rows until the first alarm. The paper gives WKICA 1.67% false alarms, and CPSO-KICA none.",
        )
        .note(ELSEWHERE)
}
