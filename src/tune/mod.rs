//! Choosing the kernel of `kpca` and its parameter θ, by the rules and criteria of Bernal-de-Lázaro's survey.
//!
//! ```no_run
//! use foreshock::tune::{Criterion, Plan};
//! use foreshock::{Config, Gpu, Model, Table};
//!
//! # let (normal, faulty): (Vec<Table>, Vec<Table>) = Default::default();
//! let gpu = Gpu::new()?;
//! let ranking = Plan::new(Criterion::Alpha).run(&gpu, &Config::default(), &normal, &faulty, |_, _| ())?;
//! let model = Model::fit(&gpu, &normal, &ranking.best().applied_to(&Config::default()))?;
//! # Ok::<(), foreshock::Error>(())
//! ```

mod criterion;
mod direct;
mod indirect;
mod plot;
mod rule;

pub use crate::stats::search::Search;
pub use criterion::Criterion;
pub use rule::Rule;

use crate::detectors::{Centring, Kpca, evenly};
use crate::error::within;
use crate::kernels::{Function, Matrix};
use crate::{Config, Error, Gpu, Method, Result, Table};

/// A θ must be this many times clear of a degenerate Gram matrix, so that a fit on other rows takes it too.
const MARGIN: f64 = 10.0;

/// What to try, and how to judge it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The kernels to rank.
    pub kernels: Vec<Function>,
    /// What ranks them.
    pub criterion: Criterion,
    /// How θ is searched for: a width from 10⁻⁵ to 10⁵, an exponent from 0.1 to 10.
    pub search: Search,
    /// A rule that gives θ in the place of a search.
    pub rule: Option<Rule>,
    /// The values of θ that are tried for each kernel.
    pub evaluations: usize,
    /// The most normal rows that a criterion sees, evenly spread. It sees twice as many faulty ones.
    pub rows: usize,
}

/// A kernel with its best θ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The kernel.
    pub kernel: Function,
    /// Its best θ.
    pub theta: f64,
    /// The criterion there.
    pub value: f64,
    /// Each θ that was tried, in ascending order, with the criterion unless the Gram matrix was degenerate.
    pub curve: Vec<(f64, Option<f64>)>,
}

impl Candidate {
    /// `config` with `kpca` as its method, and this kernel.
    pub fn applied_to(&self, config: &Config) -> Config {
        let mut config = config.clone();
        (config.methods, config.kpca.kernel, config.kpca.theta) = (vec![Method::Kpca], self.kernel, Some(self.theta));
        config
    }
}

/// The outcome of a [`Plan`].
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    criterion: Criterion,
    candidates: Vec<Candidate>,
    refused: Vec<String>,
}

impl Ranking {
    /// The kernels that gave a value, best first. There is at least one.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The first of them.
    pub fn best(&self) -> &Candidate {
        &self.candidates[0]
    }

    /// Why each other kernel gave none.
    pub fn refused(&self) -> &[String] {
        &self.refused
    }

    /// The criterion against θ, with a panel for each kernel, as an SVG picture that needs no other file.
    pub fn plot(&self) -> String {
        plot::svg(self.criterion, &self.candidates)
    }
}

/// Standardised rows for a criterion.
struct Data<'a> {
    gpu: &'a Gpu,
    config: &'a Config,
    sensors: usize,
    normal: Vec<f32>,
    /// The rows of each fault.
    faults: Vec<Vec<f32>>,
}

impl Plan {
    /// All sixteen kernels, each with the survey's 60 steps of Bayesian optimisation.
    pub fn new(criterion: Criterion) -> Self {
        let kernels = Function::ALL.to_vec();
        Self { kernels, criterion, search: Search::Bayes, rule: None, evaluations: 60, rows: 450 }
    }

    /// Refuses settings outside their ranges, and a criterion that needs faulty data if there is none.
    pub fn check(&self, has_faults: bool) -> Result<()> {
        within("the number of kernels", self.kernels.len(), 1..=Function::ALL.len())?;
        within("evaluations", self.evaluations, 1..=self.search.most_evaluations())?;
        within("the rows of the sample", self.rows, 30..=4096)?;
        if self.criterion.needs_faults() && !has_faults {
            let others = Criterion::ALL.iter().filter(|other| !other.needs_faults()).map(|other| other.name());
            let (criterion, others) = (self.criterion, others.collect::<Vec<_>>().join(", "));
            return Err(Error::Setting(format!(
                "the criterion `{criterion}` needs faulty data: give some, or choose from {others}"
            )));
        }
        Ok(())
    }

    /// Ranks the kernels on `normal` runs and on `faults`, each of which is faulty throughout or has labels that say
    /// where. `config` gives the seed, the false alarm rate and the other settings of `kpca`. `progress` takes the
    /// kernel's name and the share of all the work that is done.
    pub fn run(
        &self,
        gpu: &Gpu,
        config: &Config,
        normal: &[Table],
        faults: &[Table],
        mut progress: impl FnMut(&str, f64),
    ) -> Result<Ranking> {
        config.check()?;
        self.check(!faults.is_empty())?;
        let data = self.data(gpu, config, normal, faults)?;
        let (mut candidates, mut refused) = (Vec::new(), Vec::new());
        for (index, &kernel) in self.kernels.iter().enumerate() {
            let mut report = |share| progress(kernel.name(), (index as f64 + share) / self.kernels.len() as f64);
            match self.tune(&data, kernel, &mut report) {
                Ok(candidate) => candidates.push(candidate),
                Err(Error::Numerical(cause)) => refused.push(cause),
                Err(other) => return Err(other),
            }
        }
        if candidates.is_empty() {
            return Err(Error::Numerical(refused.swap_remove(0)));
        }
        candidates.sort_by(|a, b| self.criterion.loss(a.value).total_cmp(&self.criterion.loss(b.value)));
        Ok(Ranking { criterion: self.criterion, candidates, refused })
    }

    fn data<'a>(&self, gpu: &'a Gpu, config: &'a Config, normal: &[Table], faults: &[Table]) -> Result<Data<'a>> {
        let (runs, standardised) = crate::monitor::standardised(normal, faults, config)?;
        let (sensors, each) = (runs.sensors, (2 * self.rows / faults.len().max(1)).max(2));
        let faulty = |(index, (rows, table)): (usize, (Vec<f32>, &Table))| {
            let is_faulty = |row: usize| table.labels().is_none_or(|labels| labels.get(row) == Some(&true));
            let rows = rows.chunks(sensors).enumerate().filter(|(row, _)| is_faulty(*row)).flat_map(|(_, row)| row);
            Some(evenly(&rows.copied().collect::<Vec<_>>(), sensors, each))
                .filter(|rows| rows.len() >= 2 * sensors)
                .ok_or_else(|| Error::Data(format!("faulty run {} has fewer than two faulty rows", index + 1)))
        };
        let faults = standardised.into_iter().zip(faults).enumerate().map(faulty).collect::<Result<_>>()?;
        Ok(Data { gpu, config, sensors, normal: evenly(&runs.runs.concat(), sensors, self.rows), faults })
    }

    fn tune(&self, data: &Data, kernel: Function, progress: &mut dyn FnMut(f64)) -> Result<Candidate> {
        let normal = Matrix::from_rows(data.gpu, data.sensors, &data.normal)?;
        let (mut curve, mut refusal, mut visits) = (Vec::<(f64, Option<f64>)>::new(), None, 0.0);
        let mut loss = |theta: f64| {
            visits += 1.0;
            progress(visits / self.evaluations as f64);
            // Four digits are enough to tell, and are what a config file shows.
            let short = format!("{theta:.3e}").parse().unwrap_or(theta);
            let theta = if kernel == Function::Polynomial { theta.round().max(1.0) } else { short };
            if curve.iter().all(|known| known.0 != theta) {
                let settings = Kpca { kernel, theta: Some(theta), ..data.config.kpca.clone() };
                let sound = Centring::of(data.gpu, settings.kernel_for(data.sensors), &normal, MARGIN);
                let value = match sound.and_then(|_| self.criterion.value(data, &settings)) {
                    Ok(value) => Some(value).filter(|value| value.is_finite()),
                    Err(Error::Numerical(cause)) => refusal.replace(cause).and(None),
                    Err(other) => return Err(other),
                };
                curve.push((theta, value));
            }
            let value = curve.iter().find(|known| known.0 == theta).and_then(|known| known.1);
            Ok(value.map_or(f64::INFINITY, |value| self.criterion.loss(value)))
        };
        if let Some(rule) = self.rule {
            loss(kernel.theta_for(rule.width(data.sensors, &data.normal)))?;
        } else {
            let decades = if kernel.has_exponent() { [-1.0, 1.0] } else { [-5.0, 5.0] };
            self.search.minimise(&[decades], self.evaluations, data.config.seed, |log| loss(10f64.powf(log[0])))?;
        }
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Of equals, the last is taken: for a width that is the smoothest model.
        let valued = curve.iter().rev().filter_map(|&(theta, value)| Some((theta, value?)));
        let best = valued.min_by(|a, b| self.criterion.loss(a.1).total_cmp(&self.criterion.loss(b.1)));
        let none = || refusal.unwrap_or_else(|| format!("the {kernel} kernel gives `{}` no value", self.criterion));
        let (theta, value) = best.ok_or_else(|| Error::Numerical(none()))?;
        Ok(Candidate { kernel, theta, value, curve })
    }
}
