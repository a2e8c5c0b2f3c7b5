//! Learning each sensor's habits from a screened history.

use super::history::{Row, for_columns};
use super::screening::readings::Repeats;
use crate::monitor::model::habits::{Habit, Rounding, is_multiple};
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::sensors::Sensor;

/// A sensor is frozen after this many times its longest repeat in training. Those of a coarse one have a long tail.
const FROZEN: usize = 10;
/// The same for its longest rest, and for its usual absence, after which it is silent.
const FAR_LONGER: usize = 4;
/// The fewest rows for either.
const LEAST_ROWS: usize = 30;
/// Its longest absences, up to this many, were outages and are no habit.
const OUTAGES: usize = 2;
/// A sensor moves with the others if they explain this share of its variance beyond what chance would.
const RELATED: f64 = 0.1;
/// Rounding matters once its deviation is this share of what can be predicted of a sensor.
const NOTICEABLE: f64 = 0.2;
/// How seldom readings that are as fine as in training may pass for rounded ones.
const FALSE_ROUNDING: f64 = 1e-7;

/// The habits of `sensors` in a screened `history`, which had these `codes`.
pub(crate) fn learn_habits(
    history: &[Row],
    sensors: &[Sensor],
    mut codes: Vec<Vec<f64>>,
    imputer: &Imputer,
) -> Vec<Habit> {
    let scored = sensors.iter().filter(|sensor| sensor.role.is_scored()).count();
    let by_chance = (scored - 1) as f64 / history.len() as f64;
    let mut column = 0;
    for_columns(history, sensors.len(), |index, readings| {
        let sensor = &sensors[index];
        let mut habit = Habit::unknown(patience(FAR_LONGER * usual_absence(readings)));
        habit.codes = std::mem::take(&mut codes[index]);
        if !sensor.role.is_scored() {
            return habit;
        }
        readings.retain(|reading| reading.is_finite());
        let unexplained = imputer.deviation_given_others(column);
        column += 1;
        let repeats = Repeats::of(readings);
        // A signal that rests at its limits may well hold a value between them too.
        habit.frozen_after =
            repeats.is_lively.then(|| patience((FAR_LONGER * repeats.longest_rest).max(FROZEN * repeats.longest)));
        habit.is_related = 1.0 - unexplained.powi(2) > RELATED + by_chance.min(0.5);
        habit.lowest = readings.iter().copied().fold(sensor.mean, f64::min);
        habit.highest = readings.iter().copied().fold(sensor.mean, f64::max);
        habit.rounding = rounding(sensor, readings, &repeats.rests, unexplained * sensor.spread);
        habit.rests = repeats.rests;
        habit
    })
}

fn patience(rows: usize) -> u32 {
    rows.max(LEAST_ROWS).try_into().unwrap_or(u32::MAX)
}

fn usual_absence(readings: &[f64]) -> usize {
    let mut absences: Vec<usize> =
        readings.split(|x| x.is_finite()).map(<[f64]>::len).filter(|&rows| rows > 0).collect();
    absences.sort_unstable();
    absences.iter().rev().nth(OUTAGES).copied().unwrap_or(0)
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

/// `unexplained` is the deviation of the sensor's finite `readings` given the other sensors.
fn rounding(sensor: &Sensor, readings: &[f64], rests: &[f64], unexplained: f64) -> Option<Rounding> {
    let roughness =
        root_mean_square(readings.windows(3).map(|three| three[0] - 2.0 * three[1] + three[2])) / 6f64.sqrt();
    let noticeable = NOTICEABLE * 12f64.sqrt() * unexplained.min(roughness);
    // Rounding keeps two digits of a reading, or its deviation, and goes no further than whole numbers.
    let coarsest = sensor.deviation.max(sensor.mean.abs() / 10.0).min(1.0);
    let telling: Vec<f64> = readings.iter().copied().filter(|x| *x != 0.0 && !rests.contains(x)).collect();
    let first_power = noticeable.max(1e-8 * sensor.mean.abs()).max(1e-30).log10().ceil() as i32;
    let steps = (first_power..=0).map(|power| 10f64.powi(power)).take_while(|&step| step <= coarsest);
    // The finest step that the training readings were not already rounded to.
    steps.into_iter().find_map(|finest| {
        let streaks = telling.split(|&reading| !is_multiple(reading, finest.recip())).map(<[f64]>::len);
        let longest = streaks.clone().max().unwrap_or(0);
        let chance = (streaks.sum::<usize>() + 1) as f64 / (telling.len() + 1) as f64;
        let needed = (FALSE_ROUNDING.ln() / chance.ln()).ceil().max((2 * longest) as f64);
        let step = root_mean_square(readings.windows(2).map(|pair| pair[1] - pair[0]));
        (chance < 0.5).then_some(Rounding { finest, coarsest, readings: needed as u32, step })
    })
}
