//! What `aff-dad` adds to a model: a probability for each row, a cluster for each event, and features to send on.

use serde::{Deserialize, Serialize};

use super::history::rows_of;
use super::impute::Imputer;
use super::sensors::Scaler;
use super::stream::Progress;
use super::training::Rows;
use super::{Model, Status, Verdict};
use crate::detectors::{Evidence, Method, Runs};
use crate::gpu::Gpu;
use crate::stats::clusters::Clusters;
use crate::table::Table;
use crate::{Error, Result};

/// The most clusters in one stream.
const MAX_CLUSTERS: usize = 64;

/// One stream's clusters.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sorting {
    /// The model's and the stream's own, from its first event on.
    clusters: Option<Clusters>,
    /// The score and the standardised readings of the highest alarm that is not in an open event yet.
    peak: Option<(f64, Vec<f32>)>,
    /// The number of the last event that was given a cluster.
    sorted: u64,
}

/// What a model with `aff-dad` knows of anomalies.
pub(super) struct Anomalies {
    detector: usize,
    warming: u64,
    /// The held-out scores, in order.
    normal: Vec<f32>,
    clusters: Clusters,
    radius: f64,
    scaler: Scaler,
    means: Vec<f64>,
}

impl Anomalies {
    pub fn load(model: &Model) -> Result<Option<Self>> {
        let (config, method) = (model.config(), Method::AffDad);
        let Some(detector) = config.methods.iter().position(|&used| used == method) else { return Ok(None) };
        let scaler = Scaler::new(model.sensors());
        let varying = scaler.varying.len();
        let statistic = config.detector(method).statistics()[0];
        Ok(Some(Self {
            detector,
            warming: config.aff_dad.lead() as u64,
            normal: model.arrays.rows(&format!("null/{method}/{statistic}"), &[])?.to_vec(),
            clusters: Clusters::around(model.arrays.rows(&format!("{method}/clusters"), &[varying])?.chunks(varying)),
            radius: config.aff_dad.radius,
            scaler,
            means: model.sensors().iter().map(|sensor| sensor.mean).collect(),
        }))
    }

    /// Adds to the `verdict` on `readings`, which are row `at` of the `evidence`, once events have been followed.
    pub fn follow(
        &self,
        stream: &mut Progress,
        (readings, evidence, at): (&[f64], Evidence, usize),
        verdict: &mut Verdict,
    ) {
        if verdict.status != Status::NoData {
            let score = evidence.statistics(self.detector, at)[0];
            let below = self.normal.partition_point(|&normal| normal < score) as f64;
            verdict.probability = (stream.unbroken > self.warming).then(|| below / (self.normal.len() + 1) as f64);
            self.sort(stream, readings, verdict);
        }
        verdict.cluster = stream.events.open().and_then(|event| event.cluster);
    }

    /// Gives an event, as it opens, the cluster of its highest alarm so far.
    fn sort(&self, Progress { sorting, events, .. }: &mut Progress, readings: &[f64], verdict: &Verdict) {
        if !verdict.alarm || verdict.event == Some(sorting.sorted) {
            sorting.peak = None;
            return;
        }
        if sorting.peak.as_ref().is_none_or(|peak| verdict.score > peak.0) {
            // Against its mean as the row before, a drifting sensor shows its level and not its step.
            let mut row = Vec::new();
            self.scaler.push(readings, &self.means, &mut row);
            row.truncate(self.scaler.varying.len());
            sorting.peak = Some((verdict.score, row));
        }
        if let Some((event, (_, row))) = verdict.event.zip(sorting.peak.as_ref()) {
            let clusters = sorting.clusters.get_or_insert_with(|| self.clusters.clone());
            events.assign(clusters.place(row, self.radius, MAX_CLUSTERS).map(|index| index + 1));
            sorting.sorted = event;
        }
    }
}

impl Model {
    /// What the feature stages of `aff-dad` make of each row of one run, in columns called `feature_1` and so on.
    ///
    /// An `aff-dad` with `reduce` and `fuse` switched off is the predictor alone, and can be fitted on such a table.
    pub fn fused_features(&self, gpu: &Gpu, table: &Table) -> Result<Table> {
        if !self.config().methods.contains(&Method::AffDad) {
            return Err(Error::Setting("the model has no feature stages; fit it with the method aff-dad".to_owned()));
        } else if table.streams().is_some() {
            return Err(Error::Data("features are made for one stream at a time".to_owned()));
        }
        let table = table.select(&self.names())?;
        let mut rows = Rows::new(&rows_of([&table].into_iter()), self.sensors());
        rows.fill(&mut Imputer::load(&self.arrays, rows.sensors)?);
        let arrays = self.arrays.nested(Method::AffDad.name());
        let Runs { sensors, runs, .. } = self.config().aff_dad.fuse_runs(gpu, &rows.runs(&(0..0), true), &arrays)?;
        let names = (1..=sensors).map(|number| format!("feature_{number}")).collect();
        let mut values: Vec<f64> = runs.concat().into_iter().map(f64::from).collect();
        let silent = |&(row, _): &(usize, _)| !table.row(row).iter().any(|reading| reading.is_finite());
        values.chunks_mut(sensors).enumerate().filter(silent).for_each(|(_, row)| row.fill(f64::NAN));
        let features = Table::new(names, values)?;
        Ok(match table.times() {
            Some(times) => features.with_times(times.to_vec())?,
            None => features,
        })
    }
}
