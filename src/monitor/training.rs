//! The training rows, screened, standardised and filled in, and their folds.

use std::ops::Range;

use super::habits::{self, Habit};
use super::history::{Row, for_columns};
use super::impute::Imputer;
use super::plant::{Adjustment, Brief};
use super::screening::{self, Finding, FindingKind, Screened, Treatment};
use super::sensors::{Role, Scaler, Sensor};
use super::{MIN_ROWS, counters, fit::listed};
use crate::detectors::{Runs, Traits};
use crate::{Error, Result};

/// Where a training row stands.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub run: usize,
    /// How many rows came right before it with none left out.
    pub earlier: usize,
}

/// Rows as the detectors take them.
#[derive(Clone)]
pub(super) struct Rows {
    /// The varying sensors.
    pub sensors: usize,
    pub traits: Traits,
    /// Each row's values and then their marks.
    marked: Vec<f32>,
    pub places: Vec<Place>,
}

impl Rows {
    /// Standardises rows whose readings are those of `sensors`. Missing values stand at the mean.
    pub fn new(history: &[Row], sensors: &[Sensor]) -> Self {
        let (scaler, nothing) = (Scaler::new(sensors), vec![f64::NAN; sensors.len()]);
        let (mut marked, mut places) = (Vec::with_capacity(2 * scaler.varying.len() * history.len()), Vec::new());
        for stretch in history.chunk_by(|earlier, row| row.follows(earlier)) {
            let previous = [&nothing[..]].into_iter().chain(stretch.iter().map(|row| &*row.readings));
            for (earlier, (row, previous)) in stretch.iter().zip(previous).enumerate() {
                scaler.push(&row.readings, previous, &mut marked);
                places.push(Place { run: row.run, earlier });
            }
        }
        let varying: Vec<_> = scaler.varying.iter().map(|&index| &sensors[index]).collect();
        let drifting = varying.iter().filter(|sensor| sensor.role == Role::Steps).count();
        let mut traits = Traits::new(varying.iter().map(|sensor| sensor.noise).collect(), history.len(), drifting);
        for marks in marked.chunks(varying.len()).skip(1).step_by(2) {
            traits
                .imputed
                .iter_mut()
                .zip(marks)
                .for_each(|(share, &mark)| *share += f64::from(mark) / history.len() as f64);
        }
        Self { sensors: varying.len(), traits, marked, places }
    }

    pub fn fill(&mut self, imputer: &mut Imputer) {
        self.marked.chunks_mut(2 * self.sensors).for_each(|row| imputer.fill(row));
    }

    pub fn marked(&self, rows: Range<usize>) -> &[f32] {
        &self.marked[2 * self.sensors * rows.start..2 * self.sensors * rows.end]
    }

    pub fn values(&self, row: usize) -> &[f32] {
        &self.marked[2 * self.sensors * row..][..self.sensors]
    }

    pub fn values_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.marked[2 * self.sensors * row..][..self.sensors]
    }

    pub fn marks(&self, row: usize) -> &[f32] {
        &self.marked(row..row + 1)[self.sensors..]
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    fn outside(&self, held_out: &Range<usize>) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..held_out.start).chain(held_out.end..self.count())
    }

    /// The rows outside `held_out`, cut between runs, and at each gap unless that is to be closed.
    pub fn runs(&self, held_out: &Range<usize>, close_gaps: bool) -> Runs {
        let (mut runs, mut last) = (Vec::<Vec<f32>>::new(), None);
        for row in self.outside(held_out) {
            let Place { run, earlier } = self.places[row];
            let goes_on = last.replace(run) == Some(run) && (close_gaps || (earlier > 0 && row != held_out.end));
            match runs.last_mut() {
                Some(values) if goes_on => values.extend_from_slice(self.values(row)),
                _ => runs.push(self.values(row).to_vec()),
            }
        }
        Runs { sensors: self.sensors, runs, traits: self.traits.clone() }
    }

    /// The first `count` of them.
    pub fn first(&self, count: usize) -> Self {
        let marked = self.marked(0..count).to_vec();
        Self { sensors: self.sensors, traits: self.traits.clone(), marked, places: self.places[..count].to_vec() }
    }

    /// Contiguous stretches of equal length.
    pub fn folds(&self, count: usize) -> Vec<Range<usize>> {
        (0..count).map(|fold| fold * self.count() / count..(fold + 1) * self.count() / count).collect()
    }

    /// The same rows, standardised as if those of `held_out` had never been seen.
    pub fn rescaled_without(&self, held_out: &Range<usize>) -> Self {
        let (mut rescaled, mut sums) = (self.clone(), vec![[0.0f64; 2]; self.sensors]);
        for row in self.outside(held_out) {
            for ([sum, squares], &value) in sums.iter_mut().zip(self.values(row)) {
                (*sum, *squares) = (*sum + f64::from(value), *squares + f64::from(value).powi(2));
            }
        }
        let count = (self.count() - held_out.len()) as f64;
        let rule = |(&[sum, squares], noise): (&[f64; 2], &mut f64)| {
            let variance = (squares / count - (sum / count).powi(2)).max(0.0) + *noise;
            *noise /= variance;
            [sum / count, variance.sqrt().recip()].map(|number| number as f32)
        };
        let rules: Vec<_> = sums.iter().zip(&mut rescaled.traits.noise).map(rule).collect();
        for row in rescaled.marked.chunks_mut(2 * self.sensors) {
            row.iter_mut().zip(&rules).for_each(|(value, [mean, scale])| *value = (*value - mean) * scale);
        }
        rescaled
    }
}

/// All that is learnt before any detector is.
pub(super) struct Training {
    pub sensors: Vec<Sensor>,
    pub habits: Vec<Habit>,
    pub imputer: Imputer,
    pub rows: Rows,
    pub adjustment: Adjustment,
    /// What screening found. Each has its sentence among the notes.
    pub findings: Vec<Finding>,
}

impl Training {
    /// Learns from a `history` of the sensors of the `brief`.
    pub fn learn(history: Vec<Row>, brief: &Brief, notes: &mut Vec<String>) -> Result<Self> {
        let mut first = Adjustment::default();
        let adjust = |rows: &mut [Row]| Adjustment::learn(rows, &mut [], brief).map(|learnt| first = learnt);
        let Screened { rows: mut history, mut spare, codes, mut findings } =
            screening::screen(history, brief, brief.config.max_rows, adjust)?;
        // What screening has left out had a part in the first adjustment.
        history.iter_mut().chain(&mut spare).filter(|_| !first.is_empty()).for_each(Row::unadjust);
        let adjustment = Adjustment::learn(&mut history, &mut spare, brief)?;
        let mut sensors = describe(&history, &spare, brief, true);
        brief.annotate(&mut sensors);
        let with_role = |role: Role| -> Vec<String> {
            sensors.iter().filter(|sensor| sensor.role == role).map(|sensor| sensor.name.clone()).collect()
        };
        let counters = with_role(Role::Counter);
        if !counters.is_empty() {
            findings.push(Finding::of(FindingKind::Counter, Treatment::Kept, counters, &[], 0..0));
        }
        notes.append(&mut screening::notes(&findings));
        if history.len() < MIN_ROWS {
            let count = history.len();
            return Err(Error::Data(format!(
                "too few rows: a fit needs {MIN_ROWS} usable rows, and the data have {count}{}",
                notes.iter().map(|note| format!("; {note}")).collect::<String>()
            )));
        }
        if !sensors.iter().any(|sensor| sensor.role.is_scored()) {
            return Err(Error::Data("every sensor is constant or a counter, so there is nothing to learn".to_owned()));
        }
        if !spare.is_empty() {
            let count = history.len();
            notes.push(format!("learnt from {count} rows in evenly spread stretches; `max_rows` sets how many"));
        }
        let constant = with_role(Role::Constant);
        if !constant.is_empty() {
            notes.push(format!("constant in training, so any change will alarm: {}", listed(&constant)));
        }
        notes.append(&mut adjustment.notes(brief));
        let mut rows = Rows::new(&history, &sensors);
        rows.fill_from_neighbours()?;
        let imputer = Imputer::of(rows.runs(&(0..0), true).lagged_moments(0))?;
        history.iter_mut().filter(|_| !adjustment.is_empty()).for_each(Row::unadjust);
        let habits = habits::learn(&history, &sensors, codes, &imputer);
        Ok(Self { sensors, habits, imputer, rows, adjustment, findings })
    }
}

/// Describes each sensor from `history`. One that moves only in the `spare` rows is not constant.
pub(super) fn describe(history: &[Row], spare: &[Row], brief: &Brief, may_drift: bool) -> Vec<Sensor> {
    let names = &brief.names;
    let follows: Vec<bool> = history.windows(2).map(|pair| pair[1].follows(&pair[0])).collect();
    let runs: Vec<usize> = history.iter().map(|row| row.run).collect();
    for_columns(history, names.len(), |index, readings| {
        let purpose = brief.settings[index].role;
        let mut sensor = Sensor::learn(&names[index], readings, may_drift.then_some(&follows), purpose);
        if sensor.role == Role::Constant && !spare.is_empty() {
            readings.extend(spare.iter().map(|row| row.readings[index]));
            sensor = Sensor::learn(&names[index], readings, None, purpose);
        } else if sensor.role != Role::Constant && purpose.is_none() {
            counters::recognise(&mut sensor, readings, &runs);
        }
        sensor.role = brief.unwatched_role(index).unwrap_or(sensor.role);
        sensor
    })
}
