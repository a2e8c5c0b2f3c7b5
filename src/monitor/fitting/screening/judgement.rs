//! Whether an unusual stretch of a history is a one-off, which is left out, or part of normal operation.

use std::collections::BTreeSet;
use std::ops::Range;

use super::deviations::{BLOCK, Deviations, GROSS, Series};
use super::episodes::{Candidate, Episode, FEWEST_EPISODE_ROWS, LONGEST_LULL, SHIFT_DEVIATIONS};
use super::finding::{FindingKind, Treatment};
use crate::monitor::fitting::rows::Rows;

/// Something resembles an episode if it is between these multiples of its size. What is far larger is another matter.
const ALIKE_SIZES: Range<f64> = 0.5..3.0;
/// The largest share of the rows that one episode may take with it, and that all may. More is a mode of the plant.
const MOST_SHARE_OF_ONE: f64 = 0.2;
const MOST_SHARE_OF_ALL: f64 = 0.3;
/// A plant is restless if this many of its sensors have recurring episodes.
const RESTLESS_SENSORS: usize = 4;
/// It is restless too if this many make faint excursions: gradual ones, of under so many deviations.
const WANDERING_SENSORS: usize = 3;
const FAINT_DEVIATIONS: f64 = 2.0 * SHIFT_DEVIATIONS;
/// An episode that has this share of its size within its first rows began abruptly.
const ABRUPT_SHARE: f64 = 0.7;
/// The largest share of the rows that may go as outliers, and the same for those beyond [`GROSS`] deviations.
const OUTLIER_SHARE: f64 = 0.01;
const GROSS_OUTLIER_SHARE: f64 = 0.05;
/// Something is a habit of the plant if it happens on so many occasions, or on fewer if it lasts a block or more.
const OCCASIONS_OF_A_HABIT: usize = 3;
const OCCASIONS_OF_A_LONG_HABIT: usize = 2;
/// Outliers of up to this many rows are a habit only if they keep a timetable: so many steps, equal within this share.
const LONGEST_GLITCH: usize = 2;
const FEWEST_REGULAR_STEPS: usize = 3;
const TIMETABLE_SLACK: f64 = 0.05;

/// What is known of a history's candidates.
pub(super) struct Jury<'a> {
    pub rows: &'a Rows,
    pub deviations: &'a Deviations<'a>,
    /// The rows that belong to a candidate.
    pub claimed: &'a [bool],
    /// In time order.
    pub found: &'a [Candidate],
}

/// A candidate, with what the others show of it.
struct Assessed<'a> {
    candidate: &'a Candidate,
    /// The sensor that shows it best, and its size there in deviations.
    sensor: usize,
    height: f64,
    kind: FindingKind,
    recurs: bool,
    /// Whether it is a gradual excursion of few deviations.
    is_faint: bool,
}

impl Jury<'_> {
    /// Decides what becomes of each candidate. The highest have the first call on the rows that may be left out.
    pub fn judge(&self) -> Vec<Episode> {
        let mut all: Vec<Assessed> = self.found.iter().map(|candidate| self.assess(candidate)).collect();
        all.sort_by(|a, b| b.height.total_cmp(&a.height));
        let habits = all.iter().filter(|one| one.recurs && one.candidate.rows.len() >= FEWEST_EPISODE_ROWS);
        let ordinary_height = ordinary_height(habits.map(|one| (one.sensor, one.height)));
        let wandering: BTreeSet<usize> = all.iter().filter(|one| one.is_faint).map(|one| one.sensor).collect();
        let calm_blocks = self.calm_blocks();
        let share_of = |rows: usize| rows as f64 / self.deviations.count() as f64;

        let mut episode_rows = 0;
        let mut outlier_rows = 0;
        let mut episodes = Vec::new();
        for Assessed { candidate, height, mut kind, recurs, is_faint, .. } in all {
            let length = candidate.rows.len();
            let mut treatment = Treatment::LeftOut;
            if recurs {
                kind = FindingKind::Recurring;
                treatment = Treatment::Kept;
            } else if kind == FindingKind::Outliers {
                let most = if height > GROSS { GROSS_OUTLIER_SHARE } else { OUTLIER_SHARE };
                if share_of(outlier_rows) >= most {
                    continue;
                }
                outlier_rows += length;
            } else if kind != FindingKind::StartUp {
                if self.is_the_farthest_of_ordinary_wanderings(candidate, &calm_blocks) {
                    continue;
                }
                let is_a_mode =
                    share_of(length) > MOST_SHARE_OF_ONE || share_of(episode_rows + length) > MOST_SHARE_OF_ALL;
                let is_like_the_habits =
                    kind == FindingKind::Excursion && ALIKE_SIZES.start * height <= ordinary_height;
                let is_common_wander = is_faint && wandering.len() >= WANDERING_SENSORS;
                if is_a_mode || is_like_the_habits || is_common_wander || self.is_where_the_plant_has_gone(candidate) {
                    treatment = Treatment::Kept;
                } else {
                    episode_rows += length;
                }
            }
            episodes.push(Episode {
                rows: candidate.rows.clone(),
                sensors: self.sensors_of(candidate),
                kind,
                treatment,
            });
        }
        episodes
    }

    fn assess<'a>(&self, candidate: &'a Candidate) -> Assessed<'a> {
        let series = &self.deviations.series[candidate.series];
        let height = candidate.size.abs() / series.row_spread;
        let kind = self.kind_of(candidate);
        let is_faint =
            kind == FindingKind::Excursion && height < FAINT_DEVIATIONS && !self.begins_with_a_step(candidate);
        Assessed { candidate, sensor: series.sensor, height, kind, recurs: self.recurs(candidate, kind), is_faint }
    }

    fn is_the_farthest_of_ordinary_wanderings(&self, candidate: &Candidate, calm_blocks: &[usize]) -> bool {
        let series = &self.deviations.series[candidate.series];
        calm_blocks.iter().any(|&block| series.blocks[block] / candidate.size >= ALIKE_SIZES.start)
    }

    /// Whether the history drifted into a candidate and ends there. The next rows will then be like it, fault or not.
    fn is_where_the_plant_has_gone(&self, candidate: &Candidate) -> bool {
        let Range { start, end } = candidate.rows;
        let series = &self.deviations.series[candidate.series];
        let onset = self.deviations.size(series, &(start..end.min(start + FEWEST_EPISODE_ROWS)));
        end + LONGEST_LULL >= self.deviations.count() && onset / candidate.size < ABRUPT_SHARE
    }

    /// Whether a candidate gained most of its size from one row to the next, as a fault does and a wander does not.
    fn begins_with_a_step(&self, candidate: &Candidate) -> bool {
        let value = |row: usize| self.deviations.value(&self.deviations.series[candidate.series], row);
        let start = candidate.rows.start;
        let around_start = start.saturating_sub(1).max(1)..candidate.rows.end.min(start + 2);
        around_start.into_iter().any(|row| (value(row) - value(row - 1)) / candidate.size >= ABRUPT_SHARE)
    }

    /// The blocks that neither hold a claimed row nor lie beside a block that does.
    fn calm_blocks(&self) -> Vec<usize> {
        let count = self.claimed.len();
        let around = |block: usize| block.saturating_sub(1) * BLOCK..count.min((block + 2) * BLOCK);
        (0..count / BLOCK).filter(|&block| !self.claimed[around(block)].contains(&true)).collect()
    }

    fn kind_of(&self, candidate: &Candidate) -> FindingKind {
        let levels = self.deviations.levels();
        let is_far = |level: &&Series| self.deviations.height(level, &candidate.rows) > SHIFT_DEVIATIONS;
        if candidate.is_start_up {
            FindingKind::StartUp
        } else if candidate.rows.len() < FEWEST_EPISODE_ROWS {
            FindingKind::Outliers
        } else if levels.len() > 2 && 2 * levels.iter().filter(is_far).count() > levels.len() {
            FindingKind::Stop
        } else {
            FindingKind::Excursion
        }
    }

    /// Whether enough other candidates resemble this one for it to be something that the plant does.
    fn recurs(&self, candidate: &Candidate, kind: FindingKind) -> bool {
        let series = &self.deviations.series[candidate.series];
        let length = candidate.rows.len();
        let size = self.deviations.size(series, &candidate.rows);
        let resembles = |other: &&Candidate| {
            other.rows.len() >= (length / 4).min(BLOCK)
                && ALIKE_SIZES.contains(&(self.deviations.size(series, &other.rows) / size))
        };
        // The candidate is among them itself.
        let alike: Vec<&Range<usize>> = self.found.iter().filter(resembles).map(|other| &other.rows).collect();
        let needed = match kind {
            // Glitches resemble one another too, but they keep no timetable.
            FindingKind::Outliers if length <= LONGEST_GLITCH => {
                return is_regular(alike.iter().map(|rows| rows.start).collect());
            }
            FindingKind::Excursion if length >= BLOCK => OCCASIONS_OF_A_LONG_HABIT,
            _ => OCCASIONS_OF_A_HABIT,
        };
        // One fault that swings or comes and goes is many candidates, but close together.
        // Across a gap in time the rows do not tell how close, so a shorter return to normal parts two occasions there.
        let is_same_occasion = |a: &&Range<usize>, b: &&Range<usize>| {
            let lull = b.start - a.end;
            let length = a.len().max(b.len()).max(BLOCK);
            let is_unbroken = self.rows.positions[b.start].earlier > lull;
            lull <= if is_unbroken { 2 * length } else { length / 2 }
        };
        let span = alike.first().zip(alike.last()).map_or(0, |(first, last)| last.start - first.start);
        let is_widespread = alike.len() >= needed && span as f64 > MOST_SHARE_OF_ONE * self.deviations.count() as f64;
        is_widespread || alike.chunk_by(is_same_occasion).count() >= needed
    }

    /// The sensor that shows a candidate best, and up to two whose levels are far off too.
    fn sensors_of(&self, candidate: &Candidate) -> Vec<usize> {
        let first = self.deviations.series[candidate.series].sensor;
        let heights =
            self.deviations.levels().iter().map(|level| (level.sensor, self.deviations.height(level, &candidate.rows)));
        let mut others: Vec<_> =
            heights.filter(|&(sensor, height)| sensor != first && height > SHIFT_DEVIATIONS).collect();
        others.sort_by(|a, b| b.1.total_cmp(&a.1));
        [first].into_iter().chain(others.iter().take(2).map(|&(sensor, _)| sensor)).collect()
    }
}

/// The height that the recurring episodes of several sensors reach, or 0, from each one's sensor and height, highest
/// first. On a plant as restless as that, an excursion of such a height is one more of the kind, and others will come.
fn ordinary_height(recurring: impl Iterator<Item = (usize, f64)>) -> f64 {
    let mut sensors = Vec::new();
    for (sensor, height) in recurring {
        if !sensors.contains(&sensor) {
            sensors.push(sensor);
        }
        if sensors.len() == RESTLESS_SENSORS {
            return height;
        }
    }
    0.0
}

/// Whether most of the steps between some `starts` are about equal.
fn is_regular(mut starts: Vec<usize>) -> bool {
    starts.sort_unstable();
    let mut steps: Vec<usize> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable();
    let usual = steps.get(steps.len() / 2).copied().unwrap_or(0);
    let on_time = steps.iter().filter(|step| step.abs_diff(usual) as f64 <= TIMETABLE_SLACK * usual as f64).count();
    on_time >= FEWEST_REGULAR_STEPS && 2 * on_time > steps.len()
}
