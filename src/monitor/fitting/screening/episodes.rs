//! Stretches in which a history leaves its usual course, and whether each is a one-off or part of normal operation.

use std::collections::BTreeSet;
use std::ops::Range;

use super::deviations::{BLOCK, Deviations, GROSS, Series};
use super::finding::{FindingKind, Treatment};
use crate::Result;
use crate::monitor::fitting::rows::Rows;

/// The deviations by which a block's mean must be off to start an episode. Plain noise never gets there.
const SHIFT: f64 = 6.0;
/// With fewer blocks, their spread is not known.
const LEAST_BLOCKS: usize = 10;
/// An episode reaches as far as its rows stay beyond half its height, or beyond this many deviations.
const EDGE: f64 = 2.5;
/// Far rows with at most this many others between them are one episode.
const LULL: usize = 4;
/// A shorter episode is outliers.
const LASTING: usize = 5;
/// Something resembles an episode if it is between these multiples of its size. What is far larger is another matter.
const ALIKE: Range<f64> = 0.5..3.0;
/// The largest share of the rows that one episode may take with it, and that all may. More is a mode of the plant.
const LONGEST: f64 = 0.2;
const ALL_TOGETHER: f64 = 0.3;
/// A plant is restless if this many of its sensors have recurring episodes.
const RESTLESS: usize = 4;
/// It is restless too if this many make faint excursions: gradual ones, of under so many deviations.
const WANDERING: usize = 3;
const FAINT: f64 = 2.0 * SHIFT;
/// An episode that has this share of its size within its first rows began abruptly.
const ABRUPT: f64 = 0.7;
/// The largest share of the rows that may go as outliers, and the same for those beyond [`GROSS`] deviations.
const OUTLIERS: f64 = 0.01;
const GROSS_OUTLIERS: f64 = 0.05;
/// Episodes hide one another, so each pass measures without those that the last one left out.
const PASSES: usize = 3;

/// An unusual stretch, and what is to become of it.
pub(crate) struct Episode {
    pub rows: Range<usize>,
    /// The varying sensors that show it best, the first most.
    pub sensors: Vec<usize>,
    pub kind: FindingKind,
    pub treatment: Treatment,
}

/// An unusual stretch that is yet to be judged.
struct Candidate {
    rows: Range<usize>,
    /// The index of the series that shows it best.
    series: usize,
    /// Its size there.
    size: f64,
    is_start_up: bool,
}

/// The episodes of standardised `rows`, in order.
pub(crate) fn find(rows: &Rows) -> Result<Vec<Episode>> {
    let mut trusted = vec![true; rows.count()];
    let mut episodes = Vec::new();
    for pass in 0..PASSES {
        let deviations = Deviations::of(rows, &trusted)?;
        let mut search =
            Search { rows, deviations: &deviations, claimed: vec![false; rows.count()], found: Vec::new() };
        search.claim_start_ups();
        search.claim_shifts();
        search.claim_far_rows();
        search.found.sort_by_key(|candidate| candidate.rows.start);
        episodes = joined(search.judge());
        let kept = kept_rows(&episodes, rows.count());
        let changed = kept.iter().zip(&trusted).filter(|(now, before)| now != before).count();
        if changed == 0 || (pass > 0 && (changed as f64) < OUTLIERS * rows.count() as f64) {
            break;
        }
        trusted = kept;
    }
    Ok(episodes)
}

/// The `episodes` in order, with each that is left out joined to its near neighbours, unless both are outliers.
fn joined(mut episodes: Vec<Episode>) -> Vec<Episode> {
    episodes.sort_by_key(|episode| episode.rows.start);
    episodes.dedup_by(|later, earlier| {
        let are_left_out = earlier.treatment == Treatment::LeftOut && later.treatment == Treatment::LeftOut;
        let are_outliers = earlier.kind == FindingKind::Outliers && later.kind == FindingKind::Outliers;
        let belong_together = are_left_out && !are_outliers && later.rows.start - earlier.rows.end <= BLOCK;
        if belong_together {
            let rows = earlier.rows.start..later.rows.end;
            if later.rows.len() > earlier.rows.len() {
                std::mem::swap(earlier, later);
            }
            earlier.rows = rows;
        }
        belong_together
    });
    episodes
}

/// Which of `count` rows none of the `episodes` takes with it.
pub(crate) fn kept_rows(episodes: &[Episode], count: usize) -> Vec<bool> {
    let mut kept = vec![true; count];
    for episode in episodes.iter().filter(|episode| episode.treatment == Treatment::LeftOut) {
        kept[episode.rows.clone()].fill(false);
    }
    kept
}

struct Search<'a> {
    rows: &'a Rows,
    deviations: &'a Deviations<'a>,
    /// The rows that belong to a candidate.
    claimed: Vec<bool>,
    found: Vec<Candidate>,
}

impl Search<'_> {
    fn claim(&mut self, candidate: Candidate) {
        self.claimed[candidate.rows.clone()].fill(true);
        self.found.push(candidate);
    }

    /// A candidate on the series that is highest in its `rows`.
    fn candidate(&self, rows: Range<usize>) -> Candidate {
        let all = &self.deviations.series;
        let heights = all.iter().map(|series| self.deviations.height(series, &rows)).enumerate();
        let series = heights.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        Candidate { size: self.deviations.size(&all[series], &rows), rows, series, is_start_up: false }
    }

    /// A run's transient is twice the stretch in which most rows are far, since it fades slowly, up to a quarter.
    fn claim_start_ups(&mut self) {
        let mut first = 0;
        for run in self.rows.positions.chunk_by(|a, b| a.run == b.run) {
            let mut balance = 0;
            let mut best_balance = 0;
            let mut far_rows = 0;
            for length in 1..=run.len() / 4 {
                balance += if self.deviations.is_far(first + length - 1) { 1 } else { -1 };
                if balance > best_balance {
                    best_balance = balance;
                    far_rows = length;
                }
            }
            if far_rows >= 4 {
                let transient = first..first + (2 * far_rows).min(run.len() / 4);
                self.claim(Candidate { is_start_up: true, ..self.candidate(transient) });
            }
            first += run.len();
        }
    }

    /// Grows a candidate from each block whose mean is far off, the farthest first.
    fn claim_shifts(&mut self) {
        let deviations = self.deviations;
        let blocks = deviations.count() / BLOCK;
        let mut seeds = Vec::new();
        for block in (0..blocks).filter(|_| blocks >= LEAST_BLOCKS) {
            let heights = deviations.series.iter().map(|series| series.blocks[block].abs() / series.block_spread);
            let highest = heights.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            seeds.extend(highest.filter(|&(_, height)| height > SHIFT).map(|(series, height)| (height, block, series)));
        }
        seeds.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, block, index) in seeds {
            let rows = block * BLOCK..(block + 1) * BLOCK;
            if self.claimed[rows.clone()].contains(&true) {
                continue;
            }
            let series = &deviations.series[index];
            let shift = series.blocks[block];
            let along = |row: usize| deviations.value(series, row) * shift.signum();
            let peak = rows.clone().max_by(|&a, &b| along(a).total_cmp(&along(b))).unwrap_or(rows.start);
            let edge = (shift.abs() / 2.0).min(EDGE * series.row_spread);
            let before = self.reach((0..peak).rev(), along, edge);
            let after = self.reach(peak + 1..deviations.count(), along, edge);
            let rows = peak - before..peak + 1 + after;
            let size = deviations.size(series, &rows).abs().max(shift.abs()).copysign(shift);
            self.claim(Candidate { rows, series: index, size, is_start_up: false });
        }
    }

    /// How many of the `rows` belong to the episode that they lead away from: as many as lie most clearly beyond `edge`.
    fn reach(&self, rows: impl Iterator<Item = usize>, along: impl Fn(usize) -> f64, edge: f64) -> usize {
        let mut balance = 0.0;
        let mut best_balance = 0.0;
        let mut reach = 0;
        for (length, row) in (1..).zip(rows.take_while(|&row| !self.claimed[row])) {
            balance += (along(row) / edge - 1.0).clamp(-1.0, 1.0);
            // A row that is only just beyond the edge is no reason to go further.
            if balance > best_balance + 0.25 {
                best_balance = balance;
                reach = length;
            } else if balance < best_balance - BLOCK as f64 {
                break;
            }
        }
        reach
    }

    /// What is left: spikes, bursts of noise, and relations that broke for a few rows.
    fn claim_far_rows(&mut self) {
        let is_left = |&row: &usize| !self.claimed[row] && self.deviations.is_far(row);
        let far: Vec<usize> = (0..self.deviations.count()).filter(is_left).collect();
        let joined = far.chunk_by(|&a, &b| b - a <= LULL + 1 && !self.claimed[a..b].contains(&true));
        let mut stretches = Vec::new();
        for rows in joined {
            // A few far rows near one another do not take those between them along.
            let pieces = rows.chunk_by(|&a, &b| rows.len() >= LASTING || a + 1 == b);
            stretches.extend(pieces.map(|rows| rows[0]..rows[rows.len() - 1] + 1));
        }
        for rows in stretches {
            self.claim(self.candidate(rows));
        }
    }

    /// Decides what becomes of each candidate. The highest have the first call on the rows that may be left out.
    fn judge(&self) -> Vec<Episode> {
        let deviations = self.deviations;
        let height = |candidate: &Candidate| candidate.size.abs() / deviations.series[candidate.series].row_spread;
        let mut candidates: Vec<&Candidate> = self.found.iter().collect();
        candidates.sort_by(|a, b| height(b).total_cmp(&height(a)));
        let share_of = |rows: usize| rows as f64 / deviations.count() as f64;
        let calm_blocks = self.calm_blocks();
        let mut episode_rows = 0;
        let mut outlier_rows = 0;
        let mut episodes = Vec::new();
        let kinds: Vec<FindingKind> = candidates.iter().map(|candidate| self.kind_of(candidate)).collect();
        let recurring: Vec<bool> = candidates.iter().zip(&kinds).map(|(one, &kind)| self.recurs(one, kind)).collect();
        let habits = candidates.iter().zip(&recurring).filter(|(one, recurs)| **recurs && one.rows.len() >= LASTING);
        let ordinary = ordinary_height(habits.map(|(one, _)| (deviations.series[one.series].sensor, height(one))));
        let is_faint = |index: usize| {
            let candidate = candidates[index];
            kinds[index] == FindingKind::Excursion && height(candidate) < FAINT && !self.begins_with_a_step(candidate)
        };
        let faint = (0..candidates.len()).filter(|&index| is_faint(index));
        let wandering: BTreeSet<usize> =
            faint.map(|index| deviations.series[candidates[index].series].sensor).collect();
        for (index, &candidate) in candidates.iter().enumerate() {
            let rows = candidate.rows.clone();
            let mut kind = kinds[index];
            let mut treatment = Treatment::LeftOut;
            if recurring[index] {
                kind = FindingKind::Recurring;
                treatment = Treatment::Kept;
            } else if kind == FindingKind::Outliers {
                if share_of(outlier_rows) >= if height(candidate) > GROSS { GROSS_OUTLIERS } else { OUTLIERS } {
                    continue;
                }
                outlier_rows += rows.len();
            } else if kind != FindingKind::StartUp {
                let series = &deviations.series[candidate.series];
                if calm_blocks.iter().any(|&block| series.blocks[block] / candidate.size >= ALIKE.start) {
                    // It is only the farthest of a sensor's ordinary wanderings.
                    continue;
                } else if share_of(rows.len()) > LONGEST
                    || share_of(episode_rows + rows.len()) > ALL_TOGETHER
                    || (kind == FindingKind::Excursion && ALIKE.start * height(candidate) <= ordinary)
                    || (wandering.len() >= WANDERING && is_faint(index))
                    || self.is_where_the_plant_has_gone(candidate)
                {
                    treatment = Treatment::Kept;
                } else {
                    episode_rows += rows.len();
                }
            }
            episodes.push(Episode { rows, sensors: self.sensors_of(candidate), kind, treatment });
        }
        episodes
    }

    /// Whether the history drifted into a candidate and ends there. The next rows will then be like it, fault or not.
    fn is_where_the_plant_has_gone(&self, candidate: &Candidate) -> bool {
        let Range { start, end } = candidate.rows;
        let series = &self.deviations.series[candidate.series];
        let onset = self.deviations.size(series, &(start..end.min(start + LASTING)));
        end + LULL >= self.deviations.count() && onset / candidate.size < ABRUPT
    }

    /// Whether a candidate gained most of its size from one row to the next, as a fault does and a wander does not.
    fn begins_with_a_step(&self, candidate: &Candidate) -> bool {
        let value = |row: usize| self.deviations.value(&self.deviations.series[candidate.series], row);
        let start = candidate.rows.start;
        let around_start = start.saturating_sub(1).max(1)..candidate.rows.end.min(start + 2);
        around_start.into_iter().any(|row| (value(row) - value(row - 1)) / candidate.size >= ABRUPT)
    }

    /// The blocks that neither hold a claimed row nor lie beside a block that does.
    fn calm_blocks(&self) -> Vec<usize> {
        let count = self.claimed.len();
        let around = |block: usize| block.saturating_sub(1) * BLOCK..count.min((block + 2) * BLOCK);
        (0..count / BLOCK).filter(|&block| !self.claimed[around(block)].contains(&true)).collect()
    }

    fn kind_of(&self, candidate: &Candidate) -> FindingKind {
        let levels = self.deviations.levels();
        let is_far = |level: &&Series| self.deviations.height(level, &candidate.rows) > SHIFT;
        if candidate.is_start_up {
            FindingKind::StartUp
        } else if candidate.rows.len() < LASTING {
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
                && ALIKE.contains(&(self.deviations.size(series, &other.rows) / size))
        };
        // The candidate is among them itself.
        let alike: Vec<&Range<usize>> = self.found.iter().filter(resembles).map(|other| &other.rows).collect();
        let needed = match kind {
            // Glitches resemble one another too, but they keep no timetable.
            FindingKind::Outliers if length < 3 => return is_regular(alike.iter().map(|rows| rows.start).collect()),
            FindingKind::Excursion if length >= BLOCK => 2,
            _ => 3,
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
        let is_widespread = alike.len() >= needed && span as f64 > LONGEST * self.deviations.count() as f64;
        is_widespread || alike.chunk_by(is_same_occasion).count() >= needed
    }

    /// The sensor that shows a candidate best, and up to two whose levels are far off too.
    fn sensors_of(&self, candidate: &Candidate) -> Vec<usize> {
        let first = self.deviations.series[candidate.series].sensor;
        let heights =
            self.deviations.levels().iter().map(|level| (level.sensor, self.deviations.height(level, &candidate.rows)));
        let mut others: Vec<_> = heights.filter(|&(sensor, height)| sensor != first && height > SHIFT).collect();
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
        if sensors.len() == RESTLESS {
            return height;
        }
    }
    0.0
}

/// Whether there are at least four `starts`, and most of the steps between them are equal to within a twentieth.
fn is_regular(mut starts: Vec<usize>) -> bool {
    starts.sort_unstable();
    let mut steps: Vec<usize> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable();
    let usual = steps.get(steps.len() / 2).copied().unwrap_or(0);
    let on_time = steps.iter().filter(|step| 20 * step.abs_diff(usual) <= usual).count();
    on_time >= 3 && 2 * on_time > steps.len()
}
