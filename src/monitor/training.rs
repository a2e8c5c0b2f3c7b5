//! The training rows, screened, standardised and filled in, and their folds.

use std::ops::Range;

use super::history::{Row, for_columns, keep_usable, thinned};
use super::impute::Imputer;
use super::screen::screen;
use super::sensors::{Role, Scaler, Sensor};
use super::{MIN_ROWS, fit::listed};
use crate::detectors::{Runs, Traits};
use crate::{Error, Result};

/// Estimating missing values and the covariance in turn settles within this many rounds.
const FILL_ROUNDS: usize = 6;

/// Rows as the detectors take them.
#[derive(Clone)]
pub(super) struct Rows {
    /// The varying sensors.
    pub sensors: usize,
    pub traits: Traits,
    /// Each row's values and then their marks.
    marked: Vec<f32>,
    /// For each row, its run, and how many rows came right before it with none left out.
    pub places: Vec<[usize; 2]>,
}

impl Rows {
    /// Standardises rows whose readings are those of `sensors`. Missing values stand at the mean.
    pub fn new(history: &[Row], sensors: &[Sensor]) -> Self {
        let (scaler, nothing) = (Scaler::new(sensors), vec![f64::NAN; sensors.len()]);
        let (mut marked, mut places) = (Vec::with_capacity(2 * scaler.varying.len() * history.len()), Vec::new());
        for stretch in history.chunk_by(|earlier, row| row.follows(earlier)) {
            let previous = [&nothing[..]].into_iter().chain(stretch.iter().map(|row| row.readings));
            for (earlier, (row, previous)) in stretch.iter().zip(previous).enumerate() {
                scaler.push(row.readings, previous, &mut marked);
                places.push([row.run, earlier]);
            }
        }
        let varying: Vec<_> = scaler.varying.iter().map(|&index| &sensors[index]).collect();
        let drifting = varying.iter().filter(|sensor| sensor.role == Role::Steps).count();
        let mut traits = Traits::new(varying.iter().map(|sensor| sensor.noise).collect(), history.len(), drifting);
        for marks in marked.chunks(varying.len()).skip(1).step_by(2) {
            traits
                .drawn
                .iter_mut()
                .zip(marks)
                .for_each(|(share, &mark)| *share += f64::from(mark) / history.len() as f64);
        }
        Self { sensors: varying.len(), traits, marked, places }
    }

    /// Learns to estimate missing values, and fills in its own.
    fn learn_to_fill(&mut self) -> Result<Imputer> {
        let (sensors, mut rng) = (self.sensors, fastrand::Rng::with_seed(0));
        let whole = self.marked.chunks(2 * sensors).all(|row| row[sensors..].iter().all(|&mark| mark == 0.0));
        for round in 0..if whole { 0 } else { FILL_ROUNDS } {
            let mut moments = self.runs(&(0..0), true).lagged_moments(0);
            if round == 0 {
                // From no relation at all, the rounds come to the true one from its safe side.
                moments.covariance.fill_with_identity();
            }
            let mut imputer = Imputer::of(moments)?;
            self.marked.chunks_mut(2 * sensors).for_each(|row| imputer.draw(row, &mut rng));
        }
        Imputer::of(self.runs(&(0..0), true).lagged_moments(0))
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
            let [run, earlier] = self.places[row];
            let goes_on = last.replace(run) == Some(run) && (close_gaps || (earlier > 0 && row != held_out.end));
            match runs.last_mut() {
                Some(values) if goes_on => values.extend_from_slice(self.values(row)),
                _ => runs.push(self.values(row).to_vec()),
            }
        }
        Runs { sensors: self.sensors, runs, traits: self.traits.clone() }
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
    pub imputer: Imputer,
    pub rows: Rows,
}

impl Training {
    /// Learns from about `most` rows of `history`, whose readings are those of `names`.
    pub fn learn(mut history: Vec<Row>, names: &[String], most: usize, notes: &mut Vec<String>) -> Result<Self> {
        keep_usable(&mut history, names.len(), notes);
        if history.len() < MIN_ROWS {
            let count = history.len();
            return Err(Error::Data(format!(
                "too few rows: a fit needs {MIN_ROWS} usable rows, and the data have {count}{}",
                notes.iter().map(|note| format!("; {note}")).collect::<String>()
            )));
        }
        let [mut history, spare] = thinned(history, most);
        if !spare.is_empty() {
            notes.push(format!(
                "learnt from {} rows in evenly spread stretches; `max_rows` sets how many",
                history.len()
            ));
        }
        // Screening goes by levels: among steps, every switch of an on/off signal would be an outlier.
        let mut levels = Rows::new(&history, &describe(&history, &spare, names, false)?);
        levels.learn_to_fill()?;
        let mut keep = screen(&history, &levels, notes)?.into_iter();
        drop(levels);
        history.retain(|_| keep.next() == Some(true));

        let sensors = describe(&history, &spare, names, true)?;
        let roles = [
            (Role::Constant, "constant in training, so any change will alarm"),
            (Role::Steps, "drifting in training, so watched by their steps and for large offsets"),
        ];
        for (role, words) in roles {
            let names: Vec<_> =
                sensors.iter().filter(|sensor| sensor.role == role).map(|sensor| &sensor.name).collect();
            notes.extend((!names.is_empty()).then(|| format!("{words}: {}", listed(&names))));
        }
        let mut rows = Rows::new(&history, &sensors);
        Ok(Self { imputer: rows.learn_to_fill()?, sensors, rows })
    }
}

/// Describes each sensor from `history`. One that moves only in the `spare` rows is not constant.
fn describe(history: &[Row], spare: &[Row], names: &[String], may_drift: bool) -> Result<Vec<Sensor>> {
    let follows: Vec<bool> = history.windows(2).map(|pair| pair[1].follows(&pair[0])).collect();
    let sensors = for_columns(history, names.len(), |index, readings| {
        let sensor = Sensor::learn(&names[index], readings, may_drift.then_some(&follows));
        if sensor.role != Role::Constant || spare.is_empty() {
            return sensor;
        }
        readings.extend(spare.iter().map(|row| row.readings[index]));
        Sensor::learn(&names[index], readings, None)
    });
    if sensors.iter().all(|sensor| sensor.role == Role::Constant) {
        return Err(Error::Data("every sensor is constant, so there is nothing to learn".to_owned()));
    }
    Ok(sensors)
}
