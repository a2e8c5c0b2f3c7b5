//! CPSO-KICA: the two swarms on Equation 14, and the paper's Tables 2 and 3.

use std::convert::Infallible;
use std::rc::Rc;

use super::kernel_criteria::plain_detection;
use super::{Cell, Exhibit, Paper, Sheet};
use crate::detectors::Fitness;
use crate::eval::protocols::TEP;
use crate::eval::{Outcome, Trial};
use crate::stats::search::{Search, Swarm};
use crate::{Config, Method};

pub(super) const PAPER: Paper =
    Paper { name: "cpso-kica", title: "A fault detection method based on CPSO-improved KICA", plan };

const NONE: f64 = f64::NAN;
/// For faults 1 to 20: the detection rates of WKICA's Q, PSO-KICA and CPSO-KICA, and the latencies of the first and last.
#[rustfmt::skip]
const PUBLISHED: [[f64; 5]; 20] = [
    [99.50, 0.00, 100.00, 5.0, 0.0], [98.25, 0.00, 100.00, 17.0, 0.0], [NONE, 71.00, 63.25, NONE, 0.0],
    [99.88, 0.00, 100.00, 2.0, 0.0], [28.25, 6.13, 6.13, 1.0, 56.0], [100.00, 0.00, 100.00, 0.0, 0.0],
    [100.00, 0.00, 100.00, 0.0, 0.0], [97.75, 0.00, 100.00, 19.0, 0.0], [NONE, 35.13, 37.13, NONE, 16.0],
    [84.25, 99.13, 99.13, 28.0, 7.0], [82.00, 100.00, 100.00, 10.0, 0.0], [98.75, 58.13, 82.13, 2.0, 7.0],
    [95.25, 0.00, 98.75, 47.0, 5.0], [99.88, 100.00, 100.00, 1.0, 0.0], [NONE, 3.13, 4.13, NONE, 696.0],
    [90.38, 4.13, 3.13, 10.0, 696.0], [97.25, 0.00, 97.50, 21.0, 5.0], [90.50, 93.13, 94.13, 81.0, 39.0],
    [89.38, 0.00, 100.00, 10.0, 0.0], [67.62, 0.00, 99.13, 80.0, 8.0],
];
/// The widths of the paper's Figure 3, 100 to 1300, for each of 33 sensors.
const WIDTHS: [f64; 2] = [100.0 / 33.0, 1300.0 / 33.0];
const ELSEWHERE: &str = "The paper simulates runs of its own, denoises each whole, and alarms on D² above R². Here the \
    denoising is causal, and I², Q and D² share a limit from held-out rows.";

fn plan(config: &Config, quick: bool) -> Vec<Exhibit> {
    let trial = |search, fitness, as_published: bool| {
        let mut config = config.clone();
        (config.methods, config.kica.search, config.kica.fitness) = (vec![Method::Kica], search, fitness);
        if as_published {
            (config.kica.widths, config.kica.average) = (WIDTHS, 1);
        }
        config.kica.steps = if quick { 3 } else { config.kica.steps };
        Trial { protocol: TEP, config }
    };
    let trials = vec![
        trial(Search::Pso, Fitness::LeastNegentropy, true),
        trial(Search::Cpso, Fitness::LeastNegentropy, true),
        trial(Search::Cpso, Fitness::MostNegentropy, true),
        trial(config.kica.search, config.kica.fitness, false),
    ];
    let (seeds, first) = (if quick { 10 } else { 100 }, config.seed);
    let two = vec![trials[1].clone(), trials[3].clone()];
    vec![
        Exhibit::new(1, "PSO and CPSO on Equation 14", Vec::new(), move |_, _| Ok(swarms(first, seeds))),
        Exhibit::new(2, "detection % on tep (simulated)", trials, |_, outcomes| Ok(detection(outcomes))),
        Exhibit::new(3, "latency and false alarms on tep (simulated)", two, |_, outcomes| Ok(latency(outcomes))),
    ]
}

fn equation_14(point: &[f64]) -> Result<f64, Infallible> {
    let (x, y) = (point[0], point[1]);
    Ok((3.0 * (1.0 - x).powi(2) - 19.0) * (-y * y - (x + 1.0).powi(2)).exp()
        - 9.0 * (x / 5.0 - x.powi(3) - y.powi(5)) * (-x * x - y * y).exp())
}

fn swarms(first: u64, seeds: u64) -> Sheet {
    let row = |(chaotic, speed): (bool, f64)| {
        let mut swarm = Swarm::default();
        (swarm.chaotic, swarm.speed) = (chaotic, speed / 8.0);
        let evaluations = |seed| {
            let Ok(trace) = swarm.minimise(&[[-4.0, 4.0]; 2], first.wrapping_add(seed), equation_14);
            trace.0.iter().position(|sample| sample.value < -10.55)
        };
        let mut needed: Vec<usize> = (0..seeds).filter_map(evaluations).collect();
        needed.sort_unstable();
        let median = needed.get(needed.len() / 2).map(|&index| index as f64 + 1.0);
        let name = Cell::text(format_args!("{}, speed {speed}", if chaotic { "CPSO" } else { "PSO" }));
        vec![name, Cell::percent(needed.len() as f64 / seeds as f64), Cell::number(median, 0)]
    };
    let rows = [(false, 2.0), (true, 2.0), (false, 10.0), (true, 10.0)].map(row);
    Sheet::new(&["swarm", "seeds that reach -10.6 %", "median evaluations until then"], rows).note(format!(
        "{seeds} seeds, 20 particles, 100 iterations, x and y within ±4. The paper shows one run of each: its CPSO \
         reaches -10.6 at both speeds, and its PSO at neither."
    ))
}

fn detection(outcomes: &[Rc<Outcome>]) -> Sheet {
    let row = |name: String, cell: &dyn Fn(&Outcome) -> Cell, published: &[f64]| {
        let published = published.iter().map(|&figure| Cell::number(figure, 2));
        [Cell::Text(name)].into_iter().chain(outcomes.iter().map(|outcome| cell(outcome))).chain(published).collect()
    };
    let faults = (1..).zip(&PUBLISHED).filter(|&(fault, _)| outcomes[0].fault(fault).is_some());
    let faults = faults
        .map(|(fault, figures)| row(format!("fault {fault}"), &|of| Cell::percent(of.detection(fault)), &figures[..3]));
    let summary = [
        row("mean without 3, 9, 15".into(), &|of| Cell::percent(plain_detection(of)), &[]),
        row("normal runs".into(), &|of| Cell::percent(of.normal_mean()), &[]),
        row("worst normal run".into(), &|of| Cell::percent(of.normal_worst()), &[]),
        row("width c".into(), &|of| Cell::number(of.models[0].config().kica.width, 0), &[NONE, 200.0, 820.0]),
    ];
    let here = ["run", "PSO", "CPSO", "CPSO, most negentropy", "defaults"];
    Sheet::new(&[&here[..], &["paper: WKICA Q", "paper: PSO", "paper: CPSO"]].concat(), faults.chain(summary))
        .note("The first three columns search the paper's widths, 100 to 1300, and average nothing.")
        .note("The mean takes in fault 21, which the paper lacks.")
        .note(ELSEWHERE)
}

fn latency(outcomes: &[Rc<Outcome>]) -> Sheet {
    let fault = |(fault, figures): (usize, &[f64; 5])| {
        let mut row = vec![Cell::text(format_args!("fault {fault}"))];
        for outcome in outcomes {
            let metrics = &outcome.fault(fault)?.metrics;
            row.extend([Cell::number(metrics.delay, 0), Cell::percent(metrics.false_alarm_rate)]);
        }
        row.extend([Cell::number(figures[3], 0), Cell::number(figures[4], 0)]);
        Some(row)
    };
    let normal = outcomes.iter().flat_map(|outcome| [Cell::Empty, Cell::percent(outcome.normal_mean())]);
    let rows = (1..)
        .zip(&PUBLISHED)
        .filter_map(fault)
        .chain([[Cell::text("normal runs")].into_iter().chain(normal).collect()]);
    let here = ["run", "CPSO: latency", "false alarms %", "defaults: latency", "false alarms %"];
    Sheet::new(&[&here[..], &["paper: WKICA", "paper: CPSO"]].concat(), rows)
        .note(
            "Latency is the rows until the first alarm. The paper gives WKICA 1.67% false alarms, and CPSO-KICA none.",
        )
        .note(ELSEWHERE)
}
