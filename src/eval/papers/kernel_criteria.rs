//! The survey of kernel criteria: sixteen kernels on Tennessee Eastman, under a direct and an indirect criterion.

use super::{Cell, Exhibit, Paper, Sheet};
use crate::eval::protocols::{TEP, read_tep};
use crate::eval::{Lab, Outcome};
use crate::kernels::Function;
use crate::tune::{Criterion, Plan};
use crate::{Config, Error, Result};

pub(super) const PAPER: Paper =
    Paper { name: "kernel-criteria", title: "Criteria for optimizing kernel methods in fault monitoring", plan };

/// Faults that leave almost no trace in a single row.
const HARD: [usize; 3] = [3, 9, 15];

fn plan(config: &Config, quick: bool) -> Vec<Exhibit> {
    let exhibit = |(number, criterion): (u32, Criterion)| {
        let (mut plan, config) = (Plan::new(criterion), config.clone());
        (plan.evaluations, plan.rows) = if quick { (9, 150) } else { (24, 300) };
        plan.kernels.retain(|kernel| !quick || matches!(kernel, Function::Gaussian | Function::Cauchy));
        // Its trials follow from the tuning, so it cannot name them beforehand.
        let title = format!("kpca on tep (simulated), each kernel tuned by {criterion} and then fitted");
        Exhibit::new(number, title, Vec::new(), move |lab, _| sheet(lab, &plan, &config))
    };
    [(1, Criterion::Alpha), (2, Criterion::FarAuc)].map(exhibit).into()
}

/// The mean detection rate of the faults other than the hard ones.
pub(super) fn plain_detection(outcome: &Outcome) -> Option<f64> {
    let plain = outcome.faults().filter(|(fault, _)| !HARD.contains(fault));
    let rates: Vec<_> = plain.filter_map(|(_, run)| run.metrics.detection_rate).collect();
    (!rates.is_empty()).then(|| rates.iter().sum::<f64>() / rates.len() as f64)
}

fn sheet(lab: &mut Lab, plan: &Plan, config: &Config) -> Result<Sheet> {
    let (folder, splits) = (lab.source().folder("tep")?, lab.splits(TEP)?);
    let faults = (1..=lab.source().choose([21, 4])).map(|fault| read_tep(&folder.join(format!("d{fault:02}.dat"))));
    let normal = std::slice::from_ref(&splits[0].training);
    let ranking = plan.run(lab.gpu(), config, normal, &faults.collect::<Result<Vec<_>>>()?, |_, _| ())?;
    let (mut rows, mut refused) = (Vec::new(), ranking.refused().to_vec());
    for candidate in ranking.candidates() {
        let mut row = vec![Cell::text(candidate.kernel), Cell::text(candidate.theta), Cell::number(candidate.value, 4)];
        match lab.run(TEP, &candidate.applied_to(config)) {
            Ok(outcome) => {
                let rates = [plain_detection(&outcome), outcome.mean_detection(), outcome.normal_mean()];
                row.push(Cell::number(outcome.models[0].config().kpca.components as f64, 0));
                row.extend(rates.into_iter().chain([outcome.normal_worst()]).map(Cell::percent));
            }
            Err(Error::Numerical(cause)) => refused.push(format!("{}: {cause}", candidate.kernel)),
            Err(other) => return Err(other),
        }
        rows.push(row);
    }
    let rates = ["without 3, 9, 15 %", "all faults %", "normal runs %", "worst run %"];
    let columns = [&["kernel", "theta", plan.criterion.name(), "components"], &rates[..]].concat();
    let sheet = Sheet::new(&columns, rows).note(format!(
        "Each kernel has {} steps of Bayesian optimisation on the training run and the training fault files, and is \
         scored on the test files. The survey's text ends before its results, so there is no published figure.",
        plan.evaluations
    ));
    Ok(refused.into_iter().fold(sheet, Sheet::note))
}
