//! The survey of kernel criteria: sixteen kernels on Tennessee Eastman, under a direct and an indirect criterion.

use foreshock::eval::protocols::{Count, TEP, read_tep};
use foreshock::eval::{Lab, Outcome};
use foreshock::kernels::Function;
use foreshock::tune::{Criterion, Plan};
use foreshock::{Config, Error, Result};

use super::plan::{Paper, PlannedTable};
use super::table::{ComputedTable, Entry, mean};

pub const PAPER: Paper =
    Paper { name: "kernel-criteria", title: "Criteria for optimizing kernel methods in fault monitoring", plan };

/// Faults that leave almost no trace in a single row.
const HARD: [usize; 3] = [3, 9, 15];

fn plan(config: &Config, quick: bool) -> Vec<PlannedTable> {
    let table = |number: u32, criterion: Criterion| {
        let mut plan = Plan::new(criterion);
        plan.evaluations = if quick { 9 } else { 24 };
        plan.rows = if quick { 150 } else { 300 };
        if quick {
            plan.kernels.retain(|kernel| matches!(kernel, Function::Gaussian | Function::Cauchy));
        }
        let config = config.clone();
        let title = format!("kpca on tep (simulated), each kernel tuned by {criterion} and then fitted");
        // Its trials follow from the tuning, so it cannot name them beforehand.
        PlannedTable::new(number, title, Vec::new(), move |lab, _| tune_and_fit(lab, &plan, &config))
    };
    vec![table(1, Criterion::Alpha), table(2, Criterion::FarAuc)]
}

/// The mean detection rate of the faults other than the hard ones.
pub fn plain_detection(outcome: &Outcome) -> Option<f64> {
    let plain = outcome.faults().filter(|(fault, _)| !HARD.contains(fault));
    mean(plain.filter_map(|(_, run)| run.metrics.detection_rate))
}

fn tune_and_fit(lab: &mut Lab, plan: &Plan, config: &Config) -> Result<ComputedTable> {
    let folder = lab.source().folder("tep")?;
    let splits = lab.splits(TEP)?;
    let normal = std::slice::from_ref(&splits[0].training);
    let fault_numbers = 1..=lab.source().choose(Count { full: 21, quick: 4 });
    let faults = fault_numbers.map(|fault| read_tep(&folder.join(format!("d{fault:02}.dat"))));
    let ranking = plan.run(lab.gpu(), config, normal, &faults.collect::<Result<Vec<_>>>()?, |_, _| ())?;

    let mut rows = Vec::new();
    let mut refused = ranking.refused().to_vec();
    for candidate in ranking.candidates() {
        let mut row =
            vec![Entry::text(candidate.kernel), Entry::text(candidate.theta), Entry::number(candidate.value, 4)];
        match lab.run(TEP, &candidate.applied_to(config)) {
            Ok(outcome) => {
                let rates = [
                    plain_detection(&outcome),
                    outcome.mean_detection(),
                    outcome.normal_mean(),
                    outcome.normal_worst(),
                ];
                row.push(Entry::number(outcome.models[0].config().kpca.components as f64, 0));
                row.extend(rates.map(Entry::percent));
            }
            Err(Error::Numerical(cause)) => refused.push(format!("{}: {cause}", candidate.kernel)),
            Err(other) => return Err(other),
        }
        rows.push(row);
    }
    let rates = ["without 3, 9, 15 %", "all faults %", "normal runs %", "worst run %"];
    let columns = [&["kernel", "theta", plan.criterion.name(), "components"], &rates[..]].concat();
    let table = ComputedTable::new(&columns, rows).note(format!(
        "Each kernel has {} steps of Bayesian optimisation on the training run and the training fault files, and is \
         scored on the test files. The survey's text ends before its results, so there is no published figure.",
        plan.evaluations
    ));
    Ok(refused.into_iter().fold(table, ComputedTable::note))
}
