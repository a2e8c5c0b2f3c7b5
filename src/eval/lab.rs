//! Running a protocol with some settings, once however many tables need its figures.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use super::metrics::{LengthMismatch, Metrics, Run};
use super::protocols::{Kind, Protocol, Source, Split, Test};
use crate::plant::Baselines;
use crate::{Config, Error, Event, Fit, Gpu, Model, Monitor, Result, Verdict};

/// The most sensors that a [`Finding`] blames.
const MOST_BLAMED: usize = 3;

/// What a model made of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The index of the split, and so of the model.
    pub split: usize,
    /// What the run is for.
    pub kind: Kind,
    /// The figures of the rows that count.
    pub metrics: Metrics,
    /// Up to three sensors with most blame for the first 50 alarms on faulty rows, as in an event, the first most.
    pub blamed: Vec<String>,
    /// By how many rows the first event that is open on a faulty row opened after the onset. It is negative for one
    /// that was open already.
    pub event_delay: Option<i64>,
}

/// The figures of a protocol under some settings. Rates lie between 0 and 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The model of each split.
    pub models: Vec<Model>,
    /// Every run that was scored.
    pub findings: Vec<Finding>,
    /// The rows of all runs with a fault, together.
    pub pooled: Metrics,
    /// The wall-clock time of a fit, on average.
    pub fit_seconds: f64,
    /// The wall-clock time to score a row of a file, on average.
    pub row_seconds: f64,
}

impl Outcome {
    /// The runs that hold a fault, with its number.
    pub fn faults(&self) -> impl Iterator<Item = (usize, &Finding)> {
        self.findings.iter().filter_map(|run| if let Kind::Fault(fault) = run.kind { Some((fault, run)) } else { None })
    }

    /// The run with this fault, unless a quick run left it out.
    pub fn fault(&self, number: usize) -> Option<&Finding> {
        self.findings.iter().find(|run| run.kind == Kind::Fault(number))
    }

    /// The detection rate of one fault.
    pub fn detection(&self, fault: usize) -> Option<f64> {
        self.fault(fault)?.metrics.detection_rate
    }

    /// The mean of the faults' detection rates.
    pub fn mean_detection(&self) -> Option<f64> {
        mean(self.faults().filter_map(|(_, run)| run.metrics.detection_rate))
    }

    /// The false alarm rate in the runs with a fault, which is the one that the papers give.
    pub fn before_onset(&self) -> Option<f64> {
        self.pooled.false_alarm_rate
    }

    /// The false alarm rate on the twin of a fault's run.
    pub fn twin(&self, fault: usize) -> Option<f64> {
        self.findings.iter().find(|run| run.kind == Kind::Twin(fault))?.metrics.false_alarm_rate
    }

    /// The mean false alarm rate of the separate normal runs.
    pub fn normal_mean(&self) -> Option<f64> {
        mean(self.normal_rates(None))
    }

    /// The false alarm rate of the worst of them.
    pub fn normal_worst(&self) -> Option<f64> {
        self.normal_rates(None).reduce(f64::max)
    }

    /// Each split's mean false alarm rate on its normal runs.
    pub fn normal_by_split(&self) -> Vec<f64> {
        (0..self.models.len()).filter_map(|split| mean(self.normal_rates(Some(split)))).collect()
    }

    /// The median of [`normal_by_split`](Self::normal_by_split).
    pub fn normal_median(&self) -> Option<f64> {
        let mut rates = self.normal_by_split();
        rates.sort_by(f64::total_cmp);
        let upper_middle = rates.get(rates.len() / 2)?;
        let lower_middle = rates[(rates.len() - 1) / 2];
        Some(upper_middle.midpoint(lower_middle))
    }

    /// The false alarm rates of the normal runs of one `split`, or of all.
    fn normal_rates(&self, split: Option<usize>) -> impl Iterator<Item = f64> {
        let chosen = move |run: &&Finding| run.kind == Kind::Normal && split.is_none_or(|split| run.split == split);
        self.findings.iter().filter(chosen).filter_map(|run| run.metrics.false_alarm_rate)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// As [`Lab::progress`] takes it.
type Progress = Box<dyn FnMut(usize, &str, f64)>;

/// An outcome, with what it came from.
struct Remembered {
    protocol: &'static str,
    config: Config,
    outcome: Rc<Outcome>,
}

/// Runs protocols, and remembers their data and their outcomes.
///
/// ```no_run
/// use foreshock::eval::Lab;
/// use foreshock::eval::protocols::{Source, TEP};
/// use foreshock::{Config, Gpu, datasets::Store};
///
/// let mut lab = Lab::new(&Gpu::new()?, Source { store: Store::from_env()?, quick: false });
/// let outcome = lab.run(TEP, &Config::default())?;
/// println!("{:?} at {:?} false alarms", outcome.mean_detection(), outcome.normal_mean());
/// # Ok::<(), foreshock::Error>(())
/// ```
pub struct Lab {
    gpu: Gpu,
    source: Source,
    data: HashMap<&'static str, Rc<[Split]>>,
    outcomes: Vec<Remembered>,
    fits: usize,
    progress: Progress,
}

impl Lab {
    /// A lab that has run nothing yet.
    pub fn new(gpu: &Gpu, source: Source) -> Self {
        let progress = Box::new(|_, _: &str, _| ());
        Self { gpu: gpu.clone(), source, data: HashMap::new(), outcomes: Vec::new(), fits: 0, progress }
    }

    /// Reports the number of the fit from 1, the method being fitted, and the share of its work that is done.
    pub fn progress(self, report: impl FnMut(usize, &str, f64) + 'static) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Where its data come from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The fits that it has started.
    pub fn fits(&self) -> usize {
        self.fits
    }

    /// A protocol's data.
    pub fn splits(&mut self, protocol: Protocol) -> Result<Rc<[Split]>> {
        if !self.data.contains_key(protocol.name) {
            self.data.insert(protocol.name, (protocol.load)(&self.source)?.into());
        }
        Ok(self.data[protocol.name].clone())
    }

    /// Fits a model on each split's training rows alone, and scores the split's runs with it.
    pub fn run(&mut self, protocol: Protocol, config: &Config) -> Result<Rc<Outcome>> {
        let is_same = |known: &&Remembered| known.protocol == protocol.name && known.config == *config;
        if let Some(known) = self.outcomes.iter().find(is_same) {
            return Ok(known.outcome.clone());
        }
        let splits = self.splits(protocol)?;
        let outcome = Rc::new(self.measure(&splits, config)?);
        self.outcomes.push(Remembered { protocol: protocol.name, config: config.clone(), outcome: outcome.clone() });
        Ok(outcome)
    }

    fn measure(&mut self, splits: &[Split], config: &Config) -> Result<Outcome> {
        // A protocol's streams are recordings of one plant, and not assets.
        let config = Config { baselines: Baselines::Shared, ..config.clone() };
        let mut models = Vec::new();
        let mut findings = Vec::new();
        let mut faulty_runs = Vec::new();
        let mut fitting_seconds = 0.0;
        let mut scoring_seconds = 0.0;
        let mut scored_rows = 0;
        for (index, split) in splits.iter().enumerate() {
            let started = Instant::now();
            let model = self.fit(split, &config)?;
            fitting_seconds += started.elapsed().as_secs_f64();
            for test in &split.tests {
                let mut monitor = Monitor::new(&self.gpu, &model)?;
                monitor.keep_shares(true);
                let started = Instant::now();
                let verdicts = monitor.score_table(&test.table)?;
                scoring_seconds += started.elapsed().as_secs_f64();
                scored_rows += verdicts.len();

                let counted = verdicts.get(test.lead_in..).unwrap_or_default();
                findings.push(Finding {
                    split: index,
                    kind: test.kind,
                    metrics: Metrics::of_verdicts(counted, &test.faulty).map_err(data_error)?,
                    blamed: blamed(&model, counted, test),
                    event_delay: event_delay(&verdicts, test),
                });
                if let Kind::Fault(_) = test.kind {
                    faulty_runs.push(Run::of_verdicts(counted, &test.faulty));
                }
            }
            models.push(model);
        }
        Ok(Outcome {
            models,
            findings,
            pooled: Metrics::pooled(&faulty_runs).map_err(data_error)?,
            fit_seconds: fitting_seconds / splits.len() as f64,
            row_seconds: scoring_seconds / scored_rows as f64,
        })
    }

    fn fit(&mut self, split: &Split, config: &Config) -> Result<Model> {
        self.fits += 1;
        Fit::new(&self.gpu, config)
            .transfer(&split.transfer)
            .progress(|method: &str, done| (self.progress)(self.fits, method, done))
            .run(std::slice::from_ref(&split.training))
    }
}

fn data_error(error: LengthMismatch) -> Error {
    Error::Data(error.to_string())
}

/// As [`Finding::blamed`] describes it.
fn blamed(model: &Model, counted: &[Verdict], test: &Test) -> Vec<String> {
    let names = model.names();
    let mut blame = vec![0.0f32; names.len()];
    let true_alarms = counted.iter().zip(&test.faulty).filter(|(verdict, faulty)| verdict.alarm && **faulty);
    for (verdict, _) in true_alarms.take(Event::BLAME_ALARMS as usize) {
        for (total, share) in blame.iter_mut().zip(&verdict.shares) {
            *total += share;
        }
    }
    let mut sensors: Vec<usize> = (0..names.len()).filter(|&sensor| blame[sensor] > 0.0).collect();
    sensors.sort_by(|&a, &b| blame[b].total_cmp(&blame[a]));
    sensors.into_iter().take(MOST_BLAMED).map(|sensor| names[sensor].clone()).collect()
}

/// As [`Finding::event_delay`] describes it.
fn event_delay(verdicts: &[Verdict], test: &Test) -> Option<i64> {
    let mut faulty_rows = (test.lead_in..).zip(&test.faulty).filter(|(_, faulty)| **faulty).map(|(row, _)| row);
    let onset = faulty_rows.clone().next()?;
    let event = faulty_rows.find_map(|row| verdicts[row].event)?;
    let opening = verdicts.iter().position(|verdict| verdict.event == Some(event))?;
    Some(opening as i64 - onset as i64)
}
