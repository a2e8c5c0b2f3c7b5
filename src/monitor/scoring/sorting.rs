//! An optional annotator of verdicts: a probability for each row, and a cluster for each event.

use serde::{Deserialize, Serialize};

use super::judge::Scored;
use super::stream::Progress;
use super::verdict::Verdict;
use crate::Result;
use crate::detectors::CLUSTERS;
use crate::monitor::model::header::Clustering;
use crate::monitor::model::scaler::Scaler;
use crate::monitor::model::{Model, damaged_model};
use crate::stats::clusters::Clusters;

/// One stream's clusters.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sorting {
    /// The model's and the stream's own, from its first event on.
    clusters: Option<Clusters>,
    /// The score and the standardised readings of the highest alarm that is not in an open event yet.
    peak: Option<(f64, Vec<f32>)>,
    /// The number of the last event that was given a cluster.
    sorted: u64,
}

/// A model's [`Clustering`], ready for use.
pub(crate) struct EventSorter {
    rule: Clustering,
    detector: usize,
    /// The held-out scores, in order.
    normal: Vec<f32>,
    clusters: Clusters,
    scaler: Scaler,
    means: Vec<f64>,
}

impl EventSorter {
    pub fn load(model: &Model) -> Result<Option<Self>> {
        let Some(rule) = model.header.clustering.clone() else { return Ok(None) };
        let method = rule.method;
        let detector = model.config().methods.iter().position(|&used| used == method);
        let limit = model.header.limits.iter().find(|limit| limit.method == method);
        let (detector, limit) = detector.zip(limit).ok_or_else(|| damaged_model("its clusters have no method"))?;
        let scaler = Scaler::new(model.sensors());
        let varying = scaler.varying.len();
        let centres = model.arrays.rows(&format!("{method}/{CLUSTERS}"), &[varying])?;
        Ok(Some(Self {
            rule,
            detector,
            normal: model.arrays.rows(&limit.density.scores, &[])?.to_vec(),
            clusters: Clusters::around(centres.chunks(varying)),
            scaler,
            means: model.sensors().iter().map(|sensor| sensor.mean).collect(),
        }))
    }

    /// Adds to the `verdict` on a scored row, once events have been followed.
    pub fn follow(&self, stream: &mut Progress, Scored { checked, evidence, at, .. }: Scored, verdict: &mut Verdict) {
        if stream.unbroken > 0 {
            let score = evidence.statistics(self.detector, at)[0];
            let below = self.normal.partition_point(|&normal| normal < score) as f64;
            verdict.probability = (stream.unbroken > self.rule.warming).then(|| below / (self.normal.len() + 1) as f64);
            self.sort(stream, checked.readings, verdict);
        }
        verdict.cluster = stream.events.latest_process_event().and_then(|event| event.cluster);
    }

    /// Gives an event, as it opens, the cluster of its highest alarm so far.
    fn sort(&self, Progress { sorting, events, .. }: &mut Progress, readings: &[f64], verdict: &Verdict) {
        if !verdict.alarm && sorting.is_none() {
            return;
        }
        let sorting = sorting.get_or_insert_default();
        let latest = events.latest_process_event().map(|event| event.number);
        if !verdict.alarm || latest.is_some_and(|number| number <= sorting.sorted) {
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
        if let Some((event, (_, row))) = latest.zip(sorting.peak.as_ref()) {
            let clusters = sorting.clusters.get_or_insert_with(|| self.clusters.clone());
            events.assign(clusters.assign(row, self.rule.radius, self.rule.most).map(|index| index + 1));
            sorting.sorted = event;
        }
    }
}
