use foreshock::kernels::internal::{ScanMemory, ScanTests, ScanWindows};
use foreshock::kernels::{Places, Ring, Room};
use nalgebra::DMatrix;

use crate::support::*;

const UNCERTAINTY: f64 = 0.004;

/// The rows of a block, and those whose sum is a residual's slow part.
const BLOCK: usize = 16;
const SLOW_ROWS: usize = 4;
/// A residual counts up to this many deviations, and not at all beyond the second.
const CLIP: f64 = 4.0;
const WILD: f64 = 100.0;

/// What a window is tested for. Each one's number is its place after the first two rows of the scales.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    Mean,
    Variance,
    SlowVariance,
}

impl Test {
    /// The logarithm of the likelihood ratio of one row, where the test's terms have this `mean`.
    fn ratio(self, mean: f64) -> f64 {
        let rise = mean.max(0.0);
        let of_variance = (rise - rise.ln_1p()) / 2.0;
        match self {
            Test::Mean => mean * mean / 2.0,
            Test::Variance => of_variance,
            // Overlapping sums of four rows are worth this share of as many independent ones.
            Test::SlowVariance => 4.0 / 11.0 * of_variance,
        }
    }
}

/// One residual's evidence at its last row, as `lib/scan.wgsl` lists it.
struct Evidence {
    near: f64,
    far: f64,
    going: f64,
    ended: f64,
    shifted: f64,
}

fn evidence(residuals: &[f64], scales: &[f64], blocks: usize) -> Evidence {
    let raw = |back: usize| residuals.len().checked_sub(back + 1).map_or(0.0, |row| residuals[row]);
    let clipped = |back| if raw(back).abs() > WILD { 0.0 } else { raw(back).clamp(-CLIP, CLIP) };
    let slow = |of: &dyn Fn(usize) -> f64, back: usize| {
        (back..back + SLOW_ROWS).map(of).sum::<f64>().powi(2) / SLOW_ROWS as f64 / scales[0]
    };
    let term = |test: Test, back| match test {
        _ if clipped(back) == 0.0 => 0.0,
        Test::Mean => clipped(back),
        Test::Variance => clipped(back).powi(2) - 1.0,
        Test::SlowVariance => slow(&clipped, back).min(CLIP * CLIP) - 1.0,
    };
    let mean = |test, from: usize, to: usize| (from..to).map(|back| term(test, back)).sum::<f64>() / (to - from) as f64;
    let latest = raw(0).powi(2).max(slow(&raw, 0)) / 2.0 / scales[1];
    let mut found = Evidence { near: latest, far: latest, going: -1.0, ended: 0.0, shifted: latest };
    for test in [Test::Mean, Test::Variance, Test::SlowVariance] {
        let of_window = |rows: usize| {
            test.ratio(mean(test, 0, rows)) / (1.0 / rows as f64 + UNCERTAINTY) / scales[2 + test as usize]
        };
        let windows = (1..=blocks).rev().map(|count| BLOCK * count);
        let best = windows.max_by(|&a, &b| of_window(a).total_cmp(&of_window(b))).unwrap();
        // An offset raises the slow variance too. That part is taken out, and what is left is favoured.
        let is_slow = test == Test::SlowVariance;
        let favour = if is_slow { 1.2 } else { 1.0 };
        let offset = if is_slow { 0.7 * mean(Test::Mean, 0, best).powi(2) / scales[0] } else { 0.0 };
        let length_bonus = ((best / BLOCK) as f64 - 4.0) / 3.0;
        let going = favour * best as f64 * test.ratio(mean(test, 0, best) - offset) + length_bonus;
        let ended_before = |quiet: usize| (best - quiet) as f64 * test.ratio(mean(test, quiet, best));
        found.near = found.near.max(of_window(BLOCK));
        found.far = found.far.max(of_window(best));
        found.going = found.going.max(going);
        found.ended = (BLOCK..best).step_by(BLOCK).map(ended_before).fold(found.ended, f64::max);
        if test == Test::Mean {
            found.shifted = found.shifted.max(of_window(best));
        }
    }
    found
}

#[test]
fn the_scan_matches_its_formulas_through_an_offset_a_burst_and_a_wild_value() {
    on_every_adapter(|| {
        let rows = 301;
        let sensors = 3;
        let blocks = 5;
        let mut residuals = random(1, [1, rows, 8], 1.7).remove(0);
        let mut error_bounds = DMatrix::zeros(rows, 8);
        residuals.view_mut((60, 1), (50, 1)).add_scalar_mut(1.5);
        residuals.view_mut((180, 6), (40, 1)).scale_mut(3.0);
        residuals[(250, 4)] = 1e4;
        error_bounds[(30, 0)] = 1e3;
        error_bounds[(31, 2)] = 0.5;
        [3, 7].into_iter().for_each(|padding| residuals.column_mut(padding).fill(0.0));
        let scales = random(2, [1, 5, 8], 0.4).remove(0).add_scalar(1.5);
        let offsets = DMatrix::from_row_slice(3, 3, &[1.0, 0.0, 0.2, 0.5, 0.9, 1.2, -0.3, 0.1, 0.4]);

        let mut unit = residuals.zip_map(&error_bounds, |u, error_bound| {
            if error_bound < 100.0 { u / (1.0 + error_bound * error_bound) } else { 0.0 }
        });
        unit.rows_mut(0, 2).fill(0.0);
        let mut statistics = DMatrix::zeros(rows, 1);
        let mut contributions = DMatrix::zeros(rows, sensors);
        let mut released = 0;
        let mut claimed = 0;
        for row in 0..rows {
            let of = |column: usize| {
                evidence(&unit.column(column).as_slice()[..=row], scales.column(column).as_slice(), blocks)
            };
            let all: Vec<_> = (0..8).map(of).collect();
            let highest = |part: fn(&Evidence) -> f64| all.iter().map(part).fold(f64::MIN, f64::max);
            let has_ended = highest(|own| own.ended) > highest(|own| own.going);
            let counted: fn(&Evidence) -> f64 = if has_ended { |own| own.near } else { |own| own.far };
            released += usize::from(has_ended);
            statistics[row] = highest(counted);
            let block = unit.rows_range(row.saturating_sub(15)..=row);
            let alone = block.column_iter().map(|u| (u.sum().powi(2) / 32.0).max(u.norm_squared() / 4.0));
            let offsets = (block.columns(0, sensors).row_sum() * &offsets).map(|sum| sum * sum / 32.0);
            let bar = alone.fold(offsets.max().max(12.0), f64::max);
            claimed += usize::from(offsets[2] == bar);
            for sensor in 0..sensors {
                let taken = 4.0 * highest(|own| own.shifted) * (1.0 + (offsets[sensor] - bar) / 4.0).max(0.0);
                contributions[(row, sensor)] = counted(&all[sensor]) + counted(&all[4 + sensor]) + taken;
            }
        }
        assert!((30..rows - 30).contains(&released) && (20..70).contains(&claimed));

        let ring = |parts, window| Ring::new(&GPU, Room { streams: 1, chunk: rows }, parts, 8, window).unwrap();
        let tests = ScanTests {
            residuals: ring(1, ScanTests::RESIDUALS),
            memory: ScanMemory::Blocks(ring(3, 16 * blocks - 15)),
            scales: upload(std::slice::from_ref(&scales)),
            offsets: upload(std::slice::from_ref(&offsets)),
            uncertainty: UNCERTAINTY as f32,
        };
        let places = Places::new(&GPU, rows, 1).unwrap();
        places.follow(0).unwrap();
        let found = run(|recording| {
            tests.push(recording, &places, &upload(&[residuals.clone(), error_bounds.clone()]), None, 2)?;
            tests.record(recording, &places)
        });
        // Logarithms keep the wild value from setting the scale for every other row.
        let tamed = |matrix: &DMatrix<f64>| [matrix.map(f64::ln_1p)];
        assert_close("statistics", &tamed(&download(&found.statistics)[0]), &tamed(&statistics));
        assert_close("contributions", &tamed(&download(&found.contributions)[0]), &tamed(&contributions));
    });
}

#[test]
fn masked_cells_move_to_their_conditional_mean_unless_a_gap_breaks_the_window() {
    on_every_adapter(|| {
        let rows = 9;
        let width = 14;
        let root = random(1, [1, 3 * width, width], 1.0).remove(0);
        let precision = root.transpose() * root;
        let mean = random(2, [1, 1, width], 0.5).remove(0);
        let weights = random(3, [1, width, 8], 1.0).remove(0);
        let windows = random(4, [1, rows, width], 2.0).remove(0);
        // Row i lacks i cells, one of which is only rough. The last row follows a gap.
        let mut mask = DMatrix::from_fn(rows, width, |row, column| f64::from(column * 5 % width < row));
        mask.view_mut((1, 0), (rows - 1, 1)).fill(0.2);
        mask[(rows - 1, 3)] = 2.0;
        let residuals = &windows * &weights;
        let error_bounds = DMatrix::from_fn(rows, 8, |row, _| mask.row(row).sum());

        let mut expected =
            residuals.zip_map(&error_bounds, |residual, error_bound| residual / (1.0 + error_bound * error_bound));
        for row in 1..rows - 1 {
            let cells: Vec<usize> = (0..width).filter(|&column| mask[(row, column)] > 0.0).collect();
            let mut block = precision.select_rows(&cells).select_columns(&cells);
            block[(0, 0)] += 4.0;
            let pull = precision.select_rows(&cells) * (&mean - windows.row(row)).transpose();
            let shift = block.clone().cholesky().unwrap().solve(&pull);
            let weights = weights.select_rows(&cells);
            for column in 0..8 {
                let lost = weights.column(column).map(|weight| weight * weight).component_div(&block.diagonal()).max();
                let moved = residuals[(row, column)] + shift.dot(&weights.column(column));
                expected[(row, column)] = moved / (1.0 - lost).max(0.25).sqrt();
            }
        }

        let mut stored = precision.insert_row(width, 0.0);
        stored.set_row(width, &mean.row(0));
        let ring = |parts| Ring::new(&GPU, Room { streams: 1, chunk: rows }, parts, 8, 1).unwrap();
        let unused = upload(std::slice::from_ref(&mean));
        let tests = ScanTests {
            residuals: ring(1),
            memory: ScanMemory::Blocks(ring(3)),
            scales: unused.clone(),
            offsets: unused,
            uncertainty: 0.0,
        };
        let places = Places::new(&GPU, rows, 1).unwrap();
        places.follow(0).unwrap();
        let windows = ScanWindows {
            lagged: &upload(&[windows.clone(), mask.clone()]),
            precision: &upload(std::slice::from_ref(&stored)),
            weights: &upload(std::slice::from_ref(&weights)),
        };
        let predicted = upload(&[residuals.clone(), error_bounds.clone()]);
        run(|recording| tests.push(recording, &places, &predicted, Some(windows), 0));
        let found = download(tests.residuals.slots()).remove(0).rows(0, rows).into_owned();
        assert!((&found - &expected).iter().all(|error| error.abs() < 0.01), "{found} is not {expected}");
    });
}
