//! Setting the control limits on held-out scores, and sharing the false alarms among them.

use super::fit::MIN_ROWS;
use crate::arrays::Arrays;
use crate::detectors::{Config, Method, Profile, Purpose, Statistic, View};
use crate::monitor::model::density::Density;
use crate::monitor::model::limits::Limit;
use crate::monitor::model::phases::Phases;
use crate::stats::moments::quantile;
use crate::{Error, Result};

/// The fewest scores that set a limit: those of the shortest history, when a third of it is held out.
const LEAST_SCORES: usize = MIN_ROWS / 3;

/// A method's statistics on the normal rows that set its limits, in time order.
pub(crate) struct NormalScores {
    pub method: Method,
    /// A row of statistics for each of those rows, with NaN where the method could not judge it.
    pub statistics: Vec<f32>,
}

/// The limits of a monitor, and the phases that their allowances are for.
pub(crate) struct Limits {
    pub limits: Vec<Limit>,
    pub phases: Option<Phases>,
}

/// Sets the limits of all methods of `config` on their scores of the same normal rows, which go into `arrays`.
pub(crate) fn learn_limits(
    arrays: &mut Arrays,
    config: &Config,
    all: Vec<NormalScores>,
    notes: &mut Vec<String>,
) -> Result<Limits> {
    let phases = all.iter().find_map(|NormalScores { method, statistics }| {
        let profile = config.detector(*method).profile();
        let column = *profile.columns(Purpose::Mode).first()?;
        Some(Phases::learn(*method, column, statistics.chunks(profile.statistics.len()).map(|row| row[column])))
    });
    let mut limits = Vec::new();
    for NormalScores { method, mut statistics } in all {
        let declared = config.detector(method).profile().statistics;
        if let [Statistic { excursion: Some(factor), .. }] = declared[..] {
            notes.extend(drop_excursions(method, factor, &mut statistics));
        }
        for mut limit in limits_of(arrays, config, method, &statistics)? {
            if let Some((_, of_rows)) = &phases {
                let rows = statistics.chunks(declared.len()).zip(of_rows).filter(|(row, _)| row[0].is_finite());
                let scores = rows.filter_map(|(row, phase)| Some(((*phase)?, limit.score(row) as f32)));
                let rate = config.false_alarms * limit.share;
                limit.allowances = allowances(config, scores, widest_kernel(config, &declared[limit.column]), rate)?;
            }
            limits.push(limit);
        }
    }
    Ok(Limits { limits, phases: phases.map(|(phases, _)| phases) })
}

/// The limits of one `method`. Methods share the false alarms by their budgets, and a method's charts equally.
fn limits_of(arrays: &mut Arrays, config: &Config, method: Method, statistics: &[f32]) -> Result<Vec<Limit>> {
    let profile = config.detector(method).profile();
    let judged: Vec<&[f32]> = statistics.chunks(profile.statistics.len()).filter(|row| row[0].is_finite()).collect();
    if judged.len() < LEAST_SCORES {
        return Err(Error::Data(format!(
            "too few rows: only {} are left to set the limit of {method} once its windows are full; give longer runs",
            judged.len()
        )));
    }
    let members: Vec<_> = config.methods.iter().map(|&member| config.detector(member).profile()).collect();
    let charts = profile.columns(Purpose::Chart);
    let budget = |member: &Profile| if member.view == View::Changes { config.calibration.changes_budget } else { 1.0 };
    let share = budget(&profile) / members.iter().map(budget).sum::<f64>() / charts.len() as f64;
    let mut limit = |column: usize, gate: Option<Box<Limit>>| -> Result<Limit> {
        let name = profile.statistics[column].name;
        let widest = widest_kernel(config, &profile.statistics[column]);
        let scores = judged.iter().map(|row| row[column]).collect();
        let density = Density::learn(arrays, format!("null/{method}/{name}"), config, scores, widest)?;
        let mut limit = Limit { gate, view: profile.view, ..Limit::new(method, column, share, density) };
        limit.set(arrays, config.false_alarms)?;
        Ok(limit)
    };
    let gates_apply = members.iter().any(|member| member.view == View::Changes);
    let gate = match profile.columns(Purpose::Gate).first() {
        Some(&column) if gates_apply => Some(Box::new(limit(column, None)?)),
        _ => None,
    };
    charts.into_iter().map(|column| limit(column, gate.clone())).collect()
}

fn widest_kernel(config: &Config, statistic: &Statistic) -> f64 {
    if statistic.drifts { config.calibration.widest_drifting_kernel } else { config.calibration.widest_kernel }
}

/// For each phase, the factor on a limit that keeps its false alarm `rate` within that phase too. `scores` are those
/// of normal rows, in units of the limit and each with its phase.
fn allowances(config: &Config, scores: impl Iterator<Item = (usize, f32)>, widest: f64, rate: f64) -> Result<Vec<f64>> {
    let mut by_phase: Vec<Vec<f32>> = Vec::new();
    for (phase, score) in scores {
        by_phase.resize(by_phase.len().max(phase + 1), Vec::new());
        by_phase[phase].push(score);
    }
    if by_phase.iter().filter(|scores| !scores.is_empty()).count() < 2 {
        return Ok(Vec::new());
    }
    let allowance = |scores: Vec<f32>| {
        if scores.len() < LEAST_SCORES {
            return Ok(1.0);
        }
        let mut unsaved = Arrays::default();
        let density = Density::learn(&mut unsaved, String::new(), config, scores, widest)?;
        Ok(density.limit(&unsaved, rate)?.max(1.0))
    };
    by_phase.into_iter().map(allowance).collect()
}

/// Blanks each stretch of `scores` above their median that reaches `factor` times it, unless such stretches are over a
/// third of them, and says so.
///
/// An index with long windows holds a disturbance for the length of them all, and grows with a high power of its size.
/// So the tail of a start-up, too faint for screening row by row, would otherwise set a limit that no fault reaches.
fn drop_excursions(method: Method, factor: f32, scores: &mut [f32]) -> Option<String> {
    let mut judged: Vec<&mut f32> = scores.iter_mut().filter(|score| score.is_finite()).collect();
    let count = judged.len();
    let median = quantile(&mut judged.iter().map(|score| f64::from(**score)).collect::<Vec<_>>(), 0.5) as f32;
    let stretches = judged.chunk_by_mut(|a, b| (**a > median) == (**b > median));
    let disturbed: Vec<_> =
        stretches.filter(|stretch| stretch.iter().any(|score| **score > factor * median)).flatten().collect();
    let dropped = disturbed.len();
    (dropped > 0 && 3 * dropped <= count).then(|| {
        disturbed.into_iter().for_each(|score| **score = f32::NAN);
        format!("{dropped} rows do not count towards the limit of {method}, whose index shows a disturbance in them")
    })
}
