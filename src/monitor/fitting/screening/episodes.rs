//! Stretches in which a history leaves its usual course. `judgement` says what becomes of each.

use std::ops::Range;

use super::deviations::{BLOCK, Deviations};
use super::finding::{FindingKind, Treatment};
use super::judgement::Jury;
use crate::Result;
use crate::monitor::fitting::rows::Rows;

/// The deviations by which a block's mean must be off to start an episode. Plain noise never gets there.
pub(super) const SHIFT_DEVIATIONS: f64 = 6.0;
/// With fewer blocks, their spread is not known.
const LEAST_BLOCKS: usize = 10;
/// An episode reaches as far as its rows stay beyond half its height, or beyond this many deviations.
const EDGE_DEVIATIONS: f64 = 2.5;
/// Far rows with at most this many others between them are one episode.
pub(super) const LONGEST_LULL: usize = 4;
/// A shorter episode is outliers.
pub(super) const FEWEST_EPISODE_ROWS: usize = 5;
/// The passes end once one changes less than this share of the rows.
const SETTLED_SHARE: f64 = 0.01;
/// The fewest far rows that make a start-up, and the parts of a run of which it takes at most one.
const FEWEST_START_UP_ROWS: usize = 4;
const START_UP_PARTS: usize = 4;
/// A row that is only just beyond an episode's edge is no reason to reach further. It must add this much.
const LEAST_GAIN: f64 = 0.25;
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
pub(super) struct Candidate {
    pub rows: Range<usize>,
    /// The index of the series that shows it best.
    pub series: usize,
    /// Its size there.
    pub size: f64,
    pub is_start_up: bool,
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
        episodes =
            joined(Jury { rows, deviations: &deviations, claimed: &search.claimed, found: &search.found }.judge());
        let kept = kept_rows(&episodes, rows.count());
        let changed = kept.iter().zip(&trusted).filter(|(now, before)| now != before).count();
        if changed == 0 || (pass > 0 && (changed as f64) < SETTLED_SHARE * rows.count() as f64) {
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
            for length in 1..=run.len() / START_UP_PARTS {
                balance += if self.deviations.is_far(first + length - 1) { 1 } else { -1 };
                if balance > best_balance {
                    best_balance = balance;
                    far_rows = length;
                }
            }
            if far_rows >= FEWEST_START_UP_ROWS {
                let transient = first..first + (2 * far_rows).min(run.len() / START_UP_PARTS);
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
            seeds.extend(
                highest
                    .filter(|&(_, height)| height > SHIFT_DEVIATIONS)
                    .map(|(series, height)| (height, block, series)),
            );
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
            let edge = (shift.abs() / 2.0).min(EDGE_DEVIATIONS * series.row_spread);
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
            if balance > best_balance + LEAST_GAIN {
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
        let joined = far.chunk_by(|&a, &b| b - a <= LONGEST_LULL + 1 && !self.claimed[a..b].contains(&true));
        let mut stretches = Vec::new();
        for rows in joined {
            // A few far rows near one another do not take those between them along.
            let pieces = rows.chunk_by(|&a, &b| rows.len() >= FEWEST_EPISODE_ROWS || a + 1 == b);
            stretches.extend(pieces.map(|rows| rows[0]..rows[rows.len() - 1] + 1));
        }
        for rows in stretches {
            self.claim(self.candidate(rows));
        }
    }
}
