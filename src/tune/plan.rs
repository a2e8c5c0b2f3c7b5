//! The search for each kernel's best θ.

use super::criterion::Criterion;
use super::ranking::{Candidate, Ranking};
use super::rule::Rule;
use super::sample::Sample;
use super::{direct, indirect};
use crate::detectors::{Centring, Kpca};
use crate::error::within;
use crate::kernels::{Function, Matrix};
use crate::stats::search::Search;
use crate::{Config, Error, Gpu, Result, Table};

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
            let others = others.collect::<Vec<_>>().join(", ");
            return Err(Error::Setting(format!(
                "the criterion `{}` needs faulty data: give some, or choose from {others}",
                self.criterion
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
        let sample = Sample::take(gpu, config, normal, faults, self.rows)?;
        let mut candidates = Vec::new();
        let mut refused = Vec::new();
        for (index, &kernel) in self.kernels.iter().enumerate() {
            let mut report = |share| progress(kernel.name(), (index as f64 + share) / self.kernels.len() as f64);
            match self.tune(&sample, kernel, &mut report) {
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

    /// The best θ of one `kernel`.
    ///
    /// # Errors
    /// [`Error::Numerical`] if no θ gives the criterion a value.
    fn tune(&self, sample: &Sample, kernel: Function, progress: &mut dyn FnMut(f64)) -> Result<Candidate> {
        let normal = Matrix::from_rows(sample.gpu, sample.sensors, &sample.normal)?;
        let mut curve =
            Curve { criterion: self.criterion, kernel, sample, normal, points: Vec::new(), last_refusal: None };
        let mut evaluations = 0.0;
        let mut loss = |theta: f64| -> Result<f64> {
            evaluations += 1.0;
            progress(evaluations / self.evaluations as f64);
            Ok(curve.value_near(theta)?.map_or(f64::INFINITY, |value| self.criterion.loss(value)))
        };
        if let Some(rule) = self.rule {
            loss(kernel.theta_for(rule.width(sample.sensors, &sample.normal)))?;
        } else {
            let decades = if kernel.has_exponent() { -1.0..=1.0 } else { -5.0..=5.0 };
            self.search.minimise(&[decades], self.evaluations, sample.config.seed, |log| loss(10f64.powf(log[0])))?;
        }
        curve.into_candidate()
    }
}

/// One kernel's criterion, at the values of θ that have been tried.
struct Curve<'a> {
    criterion: Criterion,
    kernel: Function,
    sample: &'a Sample<'a>,
    /// The sample's normal rows, on the device.
    normal: Matrix,
    /// As in [`Candidate::curve`], but in the order in which they were tried.
    points: Vec<(f64, Option<f64>)>,
    /// Why the latest θ without a value had none.
    last_refusal: Option<String>,
}

impl Curve<'_> {
    /// The criterion at `theta`, once that is rounded. No θ is computed twice.
    fn value_near(&mut self, theta: f64) -> Result<Option<f64>> {
        let theta = match self.kernel {
            Function::Polynomial => theta.round().max(1.0),
            // Four digits are enough to tell, and are what a plant file shows.
            _ => format!("{theta:.3e}").parse().unwrap_or(theta),
        };
        if let Some(&(_, value)) = self.points.iter().find(|&&(tried, _)| tried == theta) {
            return Ok(value);
        }
        let value = match self.compute(theta) {
            Ok(value) => Some(value).filter(|value| value.is_finite()),
            Err(Error::Numerical(cause)) => {
                self.last_refusal = Some(cause);
                None
            }
            Err(other) => return Err(other),
        };
        self.points.push((theta, value));
        Ok(value)
    }

    fn compute(&self, theta: f64) -> Result<f64> {
        let Self { criterion, kernel, sample, .. } = *self;
        let settings = Kpca { kernel, theta: Some(theta), ..sample.config.kpca.clone() };
        // This refuses a degenerate Gram matrix.
        Centring::of(sample.gpu, settings.kernel_for(sample.sensors), &self.normal, MARGIN)?;
        if criterion.is_direct() {
            direct::value(criterion, sample, &settings)
        } else {
            indirect::value(criterion, sample, &settings)
        }
    }

    fn into_candidate(self) -> Result<Candidate> {
        let Self { criterion, kernel, mut points, last_refusal, .. } = self;
        points.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        // Of equals, the last is taken: for a width that is the smoothest model.
        let with_values = points.iter().rev().filter_map(|&(theta, value)| Some((theta, value?)));
        let best = with_values.min_by(|&(_, a), &(_, b)| criterion.loss(a).total_cmp(&criterion.loss(b)));
        let Some((theta, value)) = best else {
            let unexplained = || format!("the {kernel} kernel gives `{criterion}` no value");
            return Err(Error::Numerical(last_refusal.unwrap_or_else(unexplained)));
        };
        Ok(Candidate { kernel, theta, value, curve: points })
    }
}
