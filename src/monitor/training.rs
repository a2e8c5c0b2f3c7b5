//! The training rows, screened, standardised and filled in, and their folds.

use std::ops::Range;

use super::impute::Imputer;
use super::screen::tame_range;
use super::sensors::{Role, Scaler, Sensor};
use super::{MIN_ROWS, fit::listed};
use crate::detectors::Runs;
use crate::table::Table;
use crate::{Error, Result};

/// Estimating missing values and the covariance in turn settles within this many rounds.
const FILL_ROUNDS: usize = 4;

/// Rows as the detectors take them, from one or more files.
#[derive(Clone)]
pub(super) struct Rows {
    /// The varying sensors.
    pub sensors: usize,
    /// Each row's values and then their marks. A row that is not used is marked as missing throughout.
    marked: Vec<f32>,
    pub used: Vec<bool>,
    pub files: Vec<Range<usize>>,
    noise: Vec<f64>,
}

impl Rows {
    /// Standardises the `used` rows of `tables`, whose columns are `sensors`. Missing values stand at the mean.
    pub fn new(tables: &[&Table], sensors: &[Sensor], used: Vec<bool>) -> Self {
        let (scaler, nothing) = (Scaler::new(sensors), vec![f64::NAN; sensors.len()]);
        let (mut marked, mut files) = (Vec::with_capacity(2 * scaler.varying.len() * used.len()), Vec::new());
        let mut flags = used.iter();
        for table in tables {
            let (first, mut previous) = (used.len() - flags.len(), &nothing[..]);
            for (readings, &used) in table.values().chunks(sensors.len()).zip(&mut flags) {
                let readings = if used { readings } else { &nothing };
                scaler.push(readings, std::mem::replace(&mut previous, readings), &mut marked);
            }
            files.push(first..first + table.rows());
        }
        Self { sensors: scaler.varying.len(), marked, used, files, noise: vec![0.0; scaler.varying.len()] }
    }

    pub fn fill(&mut self, imputer: &mut Imputer) {
        self.marked.chunks_mut(2 * self.sensors).for_each(|row| imputer.fill(row));
    }

    pub fn marked(&self, rows: &Range<usize>) -> &[f32] {
        &self.marked[2 * self.sensors * rows.start..2 * self.sensors * rows.end]
    }

    fn values(&self, row: usize) -> &[f32] {
        &self.marked[2 * self.sensors * row..][..self.sensors]
    }

    pub fn count(&self) -> usize {
        self.used.iter().filter(|&&used| used).count()
    }

    /// The used rows outside `held_out`, cut into runs at each gap unless that is to be closed, and between files.
    pub fn runs(&self, held_out: &Range<usize>, close_gaps: bool) -> Runs {
        let mut runs = Vec::new();
        for file in &self.files {
            let mut next = None;
            for row in file.clone().filter(|row| self.used[*row] && !held_out.contains(row)) {
                if next.replace(row + 1).is_none_or(|next| next != row && !close_gaps) {
                    runs.push(Vec::new());
                }
                runs.last_mut().into_iter().for_each(|run| run.extend_from_slice(self.values(row)));
            }
        }
        Runs { sensors: self.sensors, runs, noise: self.noise.clone() }
    }

    /// Contiguous stretches with equal numbers of used rows.
    pub fn folds(&self, count: usize) -> Vec<Range<usize>> {
        let used: Vec<usize> = (0..self.used.len()).filter(|&row| self.used[row]).collect();
        let edge = |fold: usize| used.get(fold * used.len() / count).copied().unwrap_or(self.used.len());
        (0..count).map(|fold| edge(fold)..edge(fold + 1)).collect()
    }

    /// The same rows, standardised as if those of `held_out` had never been seen.
    pub fn rescaled_without(&self, held_out: &Range<usize>) -> Self {
        let (mut rescaled, mut sums) = (self.clone(), vec![[0.0f64; 2]; self.sensors]);
        let rest = (0..self.used.len()).filter(|row| self.used[*row] && !held_out.contains(row));
        for row in rest.clone() {
            for ([sum, squares], &value) in sums.iter_mut().zip(self.values(row)) {
                (*sum, *squares) = (*sum + f64::from(value), *squares + f64::from(value).powi(2));
            }
        }
        let count = rest.count().max(1) as f64;
        let rule = |(&[sum, squares], noise): (&[f64; 2], &mut f64)| {
            // A sensor that moves only within the fold keeps its scale.
            let variance = Some(squares / count - (sum / count).powi(2)).filter(|&left| left > 1e-3).unwrap_or(1.0);
            *noise /= variance;
            [sum / count, variance.sqrt().recip()].map(|number| number as f32)
        };
        let rules: Vec<_> = sums.iter().zip(&mut rescaled.noise).map(rule).collect();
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
    /// Learns from `tables`, which have the same columns.
    pub fn learn(tables: &[&Table], notes: &mut Vec<String>) -> Result<Self> {
        let mut used = usable_rows(tables, notes);
        let sensors = describe(tables, &used)?;
        let mut rows = Rows::new(tables, &sensors, std::mem::take(&mut used));
        let mut imputer = Imputer::of(&rows.runs(&(0..0), true).lagged_moments(0));
        let whole = |(row, used): (&[f32], &bool)| !used || row[rows.sensors..].iter().all(|&mark| mark == 0.0);
        if !rows.marked.chunks(2 * rows.sensors).zip(&rows.used).all(whole) {
            for _ in 0..FILL_ROUNDS {
                rows.fill(&mut imputer);
                imputer = Imputer::of(&rows.runs(&(0..0), true).lagged_moments(0));
            }
        }
        let constant: Vec<_> = sensors.iter().filter(|sensor| sensor.role == Role::Constant).map(|s| &s.name).collect();
        if !constant.is_empty() {
            notes.push(format!("constant in training, so any change will alarm: {}", listed(&constant)));
        }
        Ok(Self { sensors, imputer, rows })
    }
}

/// One column of all `tables`, with NaN in the rows that are not `used`.
pub(super) fn column(tables: &[&Table], index: usize, used: impl IntoIterator<Item = bool>) -> Vec<f64> {
    let readings = tables.iter().flat_map(|table| table.values().iter().skip(index).step_by(table.names().len()));
    readings.zip(used).map(|(&reading, used)| if used { reading } else { f64::NAN }).collect()
}

/// The rows in which at least half of the sensors gave a value, and none a wild one.
pub(super) fn usable_rows(tables: &[&Table], notes: &mut Vec<String>) -> Vec<bool> {
    let width = tables[0].names().len();
    let ranges: Vec<_> = (0..width).map(|index| tame_range(&column(tables, index, std::iter::repeat(true)))).collect();
    let (mut empty, mut wild) = (0, 0);
    let usable = |row: &[f64]| {
        let is_empty = 2 * row.iter().filter(|reading| reading.is_finite()).count() < width;
        let is_wild = row.iter().zip(&ranges).any(|(x, [low, high])| x.is_finite() && (x < low || x > high));
        (empty, wild) = (empty + usize::from(is_empty), wild + usize::from(is_wild && !is_empty));
        !is_empty && !is_wild
    };
    let used = tables.iter().flat_map(|table| table.values().chunks(width)).map(usable).collect();
    for (count, why) in [(empty, "in which most sensors gave no value"), (wild, "with a wild reading")] {
        notes.extend((count > 0).then(|| format!("left out {count} row(s) {why}")));
    }
    used
}

fn describe(tables: &[&Table], used: &[bool]) -> Result<Vec<Sensor>> {
    let count = used.iter().filter(|&&used| used).count();
    if count < MIN_ROWS {
        return Err(Error::Data(format!(
            "too few rows: a fit needs {MIN_ROWS} usable rows, and the data have {count}"
        )));
    }
    let learn = |(index, name): (usize, &String)| Sensor::learn(name, &column(tables, index, used.iter().copied()));
    let sensors: Vec<_> = tables[0].names().iter().enumerate().map(learn).collect();
    if sensors.iter().all(|sensor| sensor.role == Role::Constant) {
        return Err(Error::Data("every sensor is constant, so there is nothing to learn".to_owned()));
    }
    Ok(sensors)
}
