//! Fitting a model: the detectors, and the scores that their limits come from.

use std::ops::Range;
use std::sync::Arc;

use super::columns::with_columns;
use super::drift::later_alarm_rate;
use super::history::rows_of;
use super::instructions::Instructions;
use super::limits::{Limits, NormalScores, learn_limits};
use super::pace::at_one_pace;
use super::rows::Rows;
use super::screening::finding::Finding;
use super::signs::learn_signs;
use super::training::Training;
use super::transfer::Transfer;
use crate::arrays::Arrays;
use crate::detectors::{
    Config, Context, Detector, Gaps, HELD_OUT, HeldOut, Job, LimitRule, Method, Mixture, Rings, Runs, Scorer,
};
use crate::gpu::Gpu;
use crate::monitor::model::Model;
use crate::monitor::model::expected::OWN_MODES;
use crate::monitor::model::header::{Clustering, Header, Rules};
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::plant::Plant;
use crate::monitor::model::scaler::Scaler;
use crate::monitor::model::summary::{Source, Summary};
use crate::monitor::scoring::monitor::Monitor;
use crate::monitor::scoring::verdict::Status;
use crate::monitor::storage::container::checksum;
use crate::table::Recipe;
use crate::table::Table;
use crate::{Error, Result};

/// The fewest rows that a fit takes.
pub const MIN_ROWS: usize = 30;

/// Takes the name of the work at hand, and the share of it that is done.
type Report<'a> = Box<dyn FnMut(&str, f64) + 'a>;

/// One method, fitted.
struct Fitted {
    /// What it learnt from all rows.
    learnt: Arrays,
    /// Its statistics on the rows that set its limits.
    normal_statistics: Vec<f32>,
}

/// A fit, with the choices that are not settings.
pub struct Fit<'a> {
    gpu: &'a Gpu,
    config: &'a Config,
    validation: &'a [Table],
    progress: Report<'a>,
    transfer: Option<&'a Transfer>,
    context: Context,
}

impl<'a> Fit<'a> {
    /// A fit with these settings.
    pub fn new(gpu: &'a Gpu, config: &'a Config) -> Self {
        Self {
            gpu,
            config,
            validation: &[],
            progress: Box::new(|_, _| ()),
            transfer: None,
            context: Context::default(),
        }
    }

    /// Sets the limits on these separate normal runs, instead of on held-out training rows.
    pub fn validation(self, runs: &'a [Table]) -> Self {
        Self { validation: runs, ..self }
    }

    /// Gives `faenet` the data from which it learns its features.
    pub fn transfer(self, data: &'a Transfer) -> Self {
        Self { transfer: Some(data), ..self }
    }

    /// Reports the method being fitted, and the share of its work that is done.
    pub fn progress(self, report: impl FnMut(&str, f64) + 'a) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// Learns from separate `runs` of normal operation. The first run's columns are found by name in the others.
    /// A table with streams is a run for each of them.
    pub fn run(mut self, runs: &[Table]) -> Result<Model> {
        self.config.check()?;
        if self.config.limit == LimitRule::Training && !self.validation.is_empty() {
            return Err(Error::Setting(
                "the limit can come from the training rows or from validation data, not both".into(),
            ));
        }
        let mut summary = Summary::default();
        let mut recipe = None;
        let runs = &*at_one_pace(runs, &mut recipe, &mut summary.notes)?;
        let validation = at_one_pace(self.validation, &mut recipe.clone(), &mut summary.notes)?;
        summary.rows = runs.iter().map(Table::rows).sum();
        summary.files = runs.iter().map(Source::of).collect();
        let period = recipe.as_ref().and_then(|recipe| recipe.period);
        let mut instructions = Instructions::for_runs(self.config, runs, period, &mut summary.notes)?;
        let runs = with_columns(runs, &instructions.names)?;
        let validation = with_columns(&validation, &instructions.names)?;

        let history = instructions.training_rows(&runs, &mut summary.notes)?;
        summary.runs = history.last().map_or(0, |row| row.run + 1);
        let signs = learn_signs(&history, &instructions);
        if let Some(condition) = &mut instructions.running {
            condition.signs = signs;
        }
        (self.progress)("screening", 0.0);
        let screened = Training::screen(history, &instructions)?;
        if self.config.limit == LimitRule::HeldOut {
            // Where half of the rows make no model, all of them still may.
            summary.later_alarm_rate = later_alarm_rate(self.gpu, &screened, &instructions).unwrap_or(None);
        }
        let mut training = Training::learn(screened, &instructions, &mut summary.notes)?;
        summary.used_rows = training.rows.count();
        let validation = (!validation.is_empty())
            .then(|| training.validation_rows(&validation, &instructions, &mut summary.notes))
            .transpose()?;
        summary.validation_rows = validation.as_ref().map_or(0, Rows::count);

        let model = self.model(training, validation.as_ref(), &instructions, recipe.unwrap_or_default(), summary)?;
        let model = model.knowing_its_memory(self.gpu)?;
        if self.config.methods.iter().all(|&method| self.config.detector(method).profile().saturates) {
            require_sight(self.gpu, &model)?;
        }
        if self.config.keep.is_empty() { Ok(model) } else { model.accepting(self.gpu, &instructions.kept_among(&runs)) }
    }

    /// Fits every method on the `training` rows, and sets the limits.
    pub(crate) fn model(
        &mut self,
        training: Training,
        validation: Option<&Rows>,
        instructions: &Instructions,
        recipe: Recipe,
        mut summary: Summary,
    ) -> Result<Model> {
        let Training { sensors, habits, mut imputer, rows, adjustment, .. } = training;
        let transfer = self.transfer.filter(|_| self.config.methods.iter().copied().any(Method::needs_transfer));
        let transfer = transfer.map(|data| data.runs(&sensors, &adjustment, &mut imputer)).transpose()?;
        self.context = Context {
            names: instructions.names.clone(),
            varying: Scaler::new(&sensors).varying,
            transfer,
            calibration: self.config.calibration.clone(),
            ..Context::default()
        };
        let mut config = self.config.clone();
        let mut arrays = Arrays::default();
        imputer.store(&mut arrays);
        let mut normal_scores = Vec::new();
        for &method in &self.config.methods {
            summary.notes.append(&mut self.plan(config.detector_mut(method), &rows)?);
            let Fitted { learnt, normal_statistics } = self.method(method, &config, &rows, validation)?;
            summary.notes.append(self.context.notes.get_mut());
            arrays.nest(method.name(), learnt);
            normal_scores.push(NormalScores { method, statistics: normal_statistics });
        }
        let Limits { limits, phases } = learn_limits(&mut arrays, &config, normal_scores, &mut summary.notes)?;
        let modes = phases.as_ref().map_or(OWN_MODES, |phases| phases.method.name()).to_owned();
        if phases.is_none() {
            let (mixture, _) = Mixture::learn(&rows.all_runs(Gaps::Closed), Mixture::MOST_MODES, &config.calibration)?;
            arrays.nest(OWN_MODES, mixture.arrays());
        }
        let header = Header {
            habits,
            fingerprint: checksum(&serde_json::json!(sensors), &arrays),
            clustering: Clustering::offered_by(&config),
            rules: Rules::CURRENT,
            recipe,
            plant: Plant { running: instructions.running.clone(), adjustment, precedents: Vec::new() },
            config,
            sensors,
            limits,
            phases,
            modes,
            summary,
        };
        Model::assemble(header, Arc::new(arrays))
    }

    /// Lets a detector suit its settings to all `rows`, and returns its notes.
    fn plan(&mut self, detector: &mut dyn Detector, rows: &Rows) -> Result<Vec<String>> {
        let all = rows.all_runs(detector.profile().gaps);
        let mut progress = |share| (self.progress)("searching", share);
        let Config { seed, epochs, .. } = *self.config;
        detector.plan(&mut Job { gpu: self.gpu, seed, epochs, context: &self.context, progress: &mut progress }, &all)
    }

    /// Fits a `method`, with its settings in `config`, on all `rows` and again without each fold of them.
    fn method(&mut self, method: Method, config: &Config, rows: &Rows, validation: Option<&Rows>) -> Result<Fitted> {
        let detector = config.detector(method);
        let profile = detector.profile();
        let holds_rows_out = validation.is_none() && config.limit == LimitRule::HeldOut;
        let folds = match profile.held_out {
            HeldOut::Folds(count) if holds_rows_out => rows.folds(count),
            _ => Vec::new(),
        };
        let gpu = self.gpu;
        let Config { seed, epochs, .. } = *config;
        let fits = (folds.len() + 1) as f64;
        let mut fits_done = 0.0;
        let mut fit = |runs: &Runs| {
            let mut progress = |share: f64| (self.progress)(method.name(), (fits_done + share) / fits);
            let learnt =
                detector.fit(&mut Job { gpu, seed, epochs, context: &self.context, progress: &mut progress }, runs);
            progress(1.0);
            fits_done += 1.0;
            learnt
        };

        let mut learnt = fit(&rows.all_runs(profile.gaps))?;
        let mut normal_statistics = learnt.singles.remove(HELD_OUT).map_or(Vec::new(), |array| array.values);
        for fold in &folds {
            let rows = rows.rescaled_without(fold);
            let without_fold = fit(&rows.runs_without(fold, profile.gaps))?;
            normal_statistics.append(&mut statistics(gpu, detector, &without_fold, &rows, fold)?);
        }
        if !holds_rows_out {
            let rows = validation.unwrap_or(rows);
            normal_statistics = statistics(gpu, detector, &learnt, rows, &(0..rows.count()))?;
        }
        Ok(Fitted { learnt, normal_statistics })
    }
}

/// Refuses a model under whose limit even absurd readings stay.
fn require_sight(gpu: &Gpu, model: &Model) -> Result<()> {
    let mut bare = model.clone();
    bare.header.plant = Plant::default();
    let model = &bare;
    let absurd: Vec<f64> = model.sensors().iter().map(|sensor| sensor.mean + 1e3 * sensor.deviation).collect();
    let rows = absurd.repeat(16);
    let mut monitor = Monitor::new(gpu, model)?;
    loop {
        match monitor.score(&rows)?.pop() {
            Some(last) if last.status == Status::Warming => {}
            Some(last) if last.alarm => return Ok(()),
            _ => {
                let cause = "even absurd readings stay under the limit; choose a wider kernel";
                return Err(Error::Numerical(format!("the Gram matrix is degenerate: {cause}")));
            }
        }
    }
}

/// What a fit with these settings would find in its `runs`, and do about it. It needs no device.
pub fn screen(runs: &[Table], config: &Config) -> Result<Vec<Finding>> {
    config.check()?;
    Ok(Training::from_tables(runs, config)?.findings)
}

/// Normal `runs` as a detector gets them, and all rows of each of the `others` on the same scale.
pub(crate) fn standardised(runs: &[Table], others: &[Table], config: &Config) -> Result<(Runs, Vec<Vec<f32>>)> {
    let Training { sensors, mut imputer, rows, adjustment, .. } = Training::from_tables(runs, config)?;
    let names: Vec<String> = sensors.iter().map(|sensor| sensor.name.clone()).collect();
    let others = with_columns(others, &names)?;
    let others = others.iter().map(|table| {
        let mut history = rows_of(std::iter::once(table.as_ref()));
        adjustment.apply(&mut history);
        let mut rows = Rows::new(&history, &sensors);
        rows.fill(&mut imputer);
        rows.all_runs(Gaps::Closed).runs.concat()
    });
    Ok((rows.all_runs(Gaps::Closed), others.collect()))
}

/// The detector's statistics on the rows `within` a range, with NaN in those that say nothing of its limit. Each run's
/// part of the range starts anew.
fn statistics(
    gpu: &Gpu,
    detector: &dyn Detector,
    learnt: &Arrays,
    rows: &Rows,
    within: &Range<usize>,
) -> Result<Vec<f32>> {
    let mut rings = Rings::new(gpu, rows.sensors, 1);
    let scoring = detector.load(&mut rings, rows.sensors, learnt)?;
    let warming = scoring.warming();
    let settling = scoring.settling();
    let mut scorer = Scorer::new(rings, rows.sensors, vec![scoring])?;
    let mut kept = Vec::new();
    let mut first = within.start;
    for run in rows.positions[within.clone()].chunk_by(|a, b| a.run == b.run) {
        let statistics = scorer.statistics_of_masked_run(rows.masked(first..first + run.len()))?;
        // Rows that were left out are closed up, and a predictor's scores across such a seam do not count.
        for (index, (row, position)) in statistics.chunks(statistics.len() / run.len()).zip(run).enumerate() {
            let counts = index >= settling && position.earlier >= warming;
            kept.extend(row.iter().map(|&statistic| if counts { statistic } else { f32::NAN }));
        }
        first += run.len();
    }
    Ok(kept)
}

impl Model {
    /// Learns from separate `runs` of normal operation. [`Fit`] has more choices.
    pub fn fit(gpu: &Gpu, runs: &[Table], config: &Config) -> Result<Self> {
        Fit::new(gpu, config).run(runs)
    }

    /// All rows of a `table` of its sensors, standardised and filled in as its methods take them.
    pub(crate) fn standardised(&self, table: &Table) -> Result<Runs> {
        let mut history = rows_of([table].into_iter());
        self.plant().adjustment.apply(&mut history);
        let mut rows = Rows::new(&history, self.sensors());
        rows.fill(&mut Imputer::load(&self.arrays, rows.sensors)?);
        Ok(rows.all_runs(Gaps::Closed))
    }
}
