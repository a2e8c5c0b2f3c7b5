//! A run of any length in a bounded number of buckets, each with its rows' extremes, so that no one row is lost.

use super::Place;
use crate::monitor::Sensor;
use crate::{Event, Status, Verdict};

/// Several for each pixel of a chart, so that zooming shows more.
const MAX_BUCKETS: usize = 4096;

/// The lowest and the highest of some values, or NaN for none.
#[derive(Clone, Copy)]
pub(super) struct Span(pub [f32; 2]);

impl Span {
    const EMPTY: Self = Self([f32::NAN; 2]);

    fn join(&mut self, [low, high]: [f32; 2]) {
        self.0 = [self.0[0].min(low), self.0[1].max(high)];
    }
}

/// Rows that follow each other.
pub(super) struct Bucket {
    pub first: Place,
    pub score: Span,
    pub alarms: u64,
    pub in_event: bool,
    /// Each sensor's distance from its training mean, in which an `f32` keeps the digits that move.
    pub offsets: Vec<Span>,
    /// Each sensor's shares of the blame, summed over the alarms.
    pub blame: Vec<f32>,
}

pub(super) struct Buckets {
    pub all: Vec<Bucket>,
    /// The rows in every bucket but the last.
    pub width: u64,
    pub rows: u64,
    means: Vec<f64>,
}

impl Buckets {
    pub fn new(sensors: &[Sensor]) -> Self {
        Self { all: Vec::new(), width: 1, rows: 0, means: sensors.iter().map(|sensor| sensor.mean).collect() }
    }

    pub fn push(&mut self, verdict: &Verdict, readings: &[f64], place: impl FnOnce() -> Place) {
        if self.rows == self.width * MAX_BUCKETS as u64 {
            self.halve();
        }
        let index = (self.rows / self.width) as usize;
        if index == self.all.len() {
            let (offsets, blame) = (vec![Span::EMPTY; readings.len()], vec![0.0; readings.len()]);
            self.all.push(Bucket { first: place(), score: Span::EMPTY, alarms: 0, in_event: false, offsets, blame });
        }
        self.rows += 1;
        let bucket = &mut self.all[index];
        if verdict.status != Status::NoData && verdict.score > 0.0 {
            bucket.score.join([verdict.score as f32; 2]);
        }
        for ((span, reading), mean) in bucket.offsets.iter_mut().zip(readings).zip(&self.means) {
            if reading.is_finite() {
                span.join([(reading - mean).clamp(-1e38, 1e38) as f32; 2]);
            }
        }
        if verdict.alarm {
            bucket.alarms += 1;
            bucket.blame.iter_mut().zip(&verdict.shares).for_each(|(sum, share)| *sum += share);
        }
    }

    fn halve(&mut self) {
        let mut narrow = std::mem::take(&mut self.all).into_iter();
        while let (Some(mut bucket), Some(next)) = (narrow.next(), narrow.next()) {
            bucket.score.join(next.score.0);
            bucket.alarms += next.alarms;
            bucket.in_event |= next.in_event;
            bucket.offsets.iter_mut().zip(next.offsets).for_each(|(span, other)| span.join(other.0));
            bucket.blame.iter_mut().zip(next.blame).for_each(|(sum, other)| *sum += other);
            self.all.push(bucket);
        }
        self.width *= 2;
    }

    /// The buckets of an event's first and last rows.
    pub fn between(&self, rows: [u64; 2]) -> [usize; 2] {
        rows.map(|row| ((row - 1) / self.width) as usize)
    }

    pub fn mark(&mut self, event: &Event) {
        let [first, last] = self.between([event.start, event.end]);
        self.all[first..=last].iter_mut().for_each(|bucket| bucket.in_event = true);
    }

    /// Each sensor's shares of the blame, summed over all alarms.
    pub fn total_blame(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.means.len()];
        for bucket in &self.all {
            totals.iter_mut().zip(&bucket.blame).for_each(|(total, &sum)| *total += f64::from(sum));
        }
        totals
    }
}
