//! What the plant file does to a row on its way to the detectors.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::verdict::Status;
use crate::monitor::model::plant::Plant;
use crate::monitor::model::plant::adjustment::Frame;
use crate::monitor::model::plant::baselines::{LinearMap, RunningSums};
use crate::monitor::model::plant::running::RunState;

/// Why a row is not judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    /// The plant does not run, or has not settled.
    Off,
    /// Its asset's baseline is being learnt.
    FirstStretch,
}

impl Pause {
    pub fn status(self) -> Status {
        match self {
            Self::Off => Status::Off,
            Self::FirstStretch => Status::Warming,
        }
    }
}

/// Where one stream stands with the plant file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PlantState {
    run: RunState,
    /// The rows of its first stretch so far, and a tally for each sensor. They stay, since they hold under any model.
    first_rows: u64,
    tallies: Vec<RunningSums>,
    #[serde(skip)]
    baseline: Option<Arc<[LinearMap]>>,
    /// The share by which its limits are higher, because that comes from its first stretch.
    #[serde(skip)]
    limit_increase: f64,
}

impl PlantState {
    /// Gives the stream with this `name` the baseline that the model has for it, or else that of its first stretch.
    pub fn take_baseline(&mut self, plant: &Plant, name: &str) {
        self.baseline = plant.adjustment.assets.known.get(name).map(|baseline| baseline.as_slice().into());
        self.limit_increase = 0.0;
        self.end_first_stretch(plant);
    }

    fn end_first_stretch(&mut self, plant: &Plant) {
        let typical = plant.adjustment.assets.typical.as_ref().filter(|_| self.baseline.is_none());
        if let Some(typical) = typical.filter(|typical| self.first_rows >= typical.rows) {
            self.baseline = Some(typical.baseline(&self.tallies).into());
            self.limit_increase = typical.limit_increase;
        }
    }

    /// Whether it is to learn its baseline from the rows to come.
    pub fn lacks_baseline(&self, plant: &Plant) -> bool {
        self.baseline.is_none() && plant.adjustment.assets.typical.is_some()
    }

    pub fn frame<'a>(&'a self, plant: &'a Plant) -> Frame<'a> {
        plant.adjustment.frame(self.baseline.as_deref())
    }

    /// Takes in the next `readings` as they came, and says whether they are off. A row that is only replayed had
    /// settled if it runs.
    pub fn is_off(&mut self, plant: &Plant, readings: &[f64], is_replay: bool) -> bool {
        plant.running.as_ref().is_some_and(|condition| match is_replay {
            true => self.run.was_stopped(condition, readings),
            false => !self.run.follow(condition, readings),
        })
    }

    /// Takes in a row of the first stretch.
    pub fn learn(&mut self, plant: &Plant, readings: &[f64], follows_gap: bool) {
        self.tallies.resize(readings.len(), RunningSums::default());
        self.tallies.iter_mut().zip(readings).for_each(|(tally, &reading)| tally.add(reading, !follows_gap));
        self.first_rows += u64::from(readings.iter().any(|reading| reading.is_finite()));
        self.end_first_stretch(plant);
    }

    /// As `clone_from`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.run = other.run;
        if self.first_rows != other.first_rows {
            self.first_rows = other.first_rows;
            self.tallies.clone_from(&other.tallies);
        }
        self.baseline.clone_from(&other.baseline);
        self.limit_increase = other.limit_increase;
    }

    /// Whether one that was read from a file suits a model with this many `sensors`.
    pub fn fits(&self, sensors: usize) -> bool {
        self.tallies.len() == sensors || (self.tallies.is_empty() && self.first_rows == 0)
    }

    /// Goes over to a model whose sensors were these `columns`. With a new sensor, the first stretch begins again.
    pub fn carry_over(&mut self, columns: &[Option<usize>]) {
        let tallies: Option<Vec<RunningSums>> =
            columns.iter().map(|&column| self.tallies.get(column?).copied()).collect();
        self.first_rows = if tallies.is_some() { self.first_rows } else { 0 };
        self.tallies = tallies.unwrap_or_default();
    }
}

/// What became of one row. Under a model without a plant file it stays empty.
#[derive(Default)]
pub(crate) struct Admission {
    pub pause: Option<Pause>,
    /// The readings that are judged, which are all missing in a pause.
    pub adjusted: Vec<f64>,
    /// The share by which its limits are higher.
    pub limit_increase: f64,
    baseline: Option<Arc<[LinearMap]>>,
}

impl Admission {
    /// For a row of this many `sensors` that is not judged.
    pub fn pause(&mut self, pause: Pause, sensors: usize) {
        self.pause = Some(pause);
        self.adjusted.clear();
        self.adjusted.resize(sensors, f64::NAN);
    }

    /// For a row of a stream in this `situation`.
    pub fn adjust(&mut self, plant: &Plant, situation: &PlantState, readings: &[f64]) {
        self.pause = None;
        self.limit_increase = situation.limit_increase;
        self.baseline.clone_from(&situation.baseline);
        readings.clone_into(&mut self.adjusted);
        situation.frame(plant).apply(&mut self.adjusted);
    }

    pub fn frame<'a>(&'a self, plant: &'a Plant) -> Frame<'a> {
        plant.adjustment.frame(self.baseline.as_deref())
    }
}
