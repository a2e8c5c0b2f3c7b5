use foreshock::kernels::internal::{ScanMemory, ScanTests, ScanWindows};
use foreshock::kernels::{Places, Ring, Room};
use nalgebra::DMatrix;

use crate::support::*;

const UNCERTAINTY: f64 = 0.004;

fn ratio(kind: usize, mean: f64) -> f64 {
    let rise = mean.max(0.0);
    [mean * mean, rise - rise.ln_1p(), 4.0 / 11.0 * (rise - rise.ln_1p())][kind] / 2.0
}

/// One residual's evidence at its last row: near, far, going, ended and shifted.
fn evidence(u: &[f64], scales: &[f64], blocks: usize) -> [f64; 5] {
    let raw = |back: usize| u.len().checked_sub(back + 1).map_or(0.0, |row| u[row]);
    let clipped = |back| if raw(back).abs() > 100.0 { 0.0 } else { raw(back).clamp(-4.0, 4.0) };
    let slow = |of: &dyn Fn(usize) -> f64, back: usize| (back..back + 4).map(of).sum::<f64>().powi(2) / 4.0 / scales[0];
    let term = |kind: usize, back| match clipped(back) {
        0.0 => 0.0,
        c => [c, c * c - 1.0, slow(&clipped, back).min(16.0) - 1.0][kind],
    };
    let mean = |kind, from: usize, to: usize| (from..to).map(|back| term(kind, back)).sum::<f64>() / (to - from) as f64;
    let mut found = [raw(0).powi(2).max(slow(&raw, 0)) / 2.0 / scales[1], 0.0, -1.0, 0.0];
    let mut shifted = found[0];
    for kind in 0..3 {
        let test =
            |rows: usize| ratio(kind, mean(kind, 0, rows)) / (1.0 / rows as f64 + UNCERTAINTY) / scales[2 + kind];
        let best = (1..=blocks).rev().map(|count| 16 * count).max_by(|&a, &b| test(a).total_cmp(&test(b))).unwrap();
        let (weight, offset) = if kind == 2 { (1.2, 0.7 * mean(0, 0, best).powi(2) / scales[0]) } else { (1.0, 0.0) };
        let going = weight * best as f64 * ratio(kind, mean(kind, 0, best) - offset) + (best as f64 / 16.0 - 4.0) / 3.0;
        let ended = (16..best).step_by(16).map(|quiet| (best - quiet) as f64 * ratio(kind, mean(kind, quiet, best)));
        if kind == 0 {
            shifted = shifted.max(test(best));
        }
        let own = [test(16), test(best), going, ended.fold(0.0, f64::max)];
        found.iter_mut().zip(own).for_each(|(found, own)| *found = own.max(*found));
    }
    [found[0], found[0].max(found[1]), found[2], found[3], shifted]
}

#[test]
fn the_scan_matches_its_formulas_through_an_offset_a_burst_and_a_wild_value() {
    on_every_adapter(|| {
        let (rows, sensors, blocks) = (301, 3, 5);
        let (mut residuals, mut doubts) = (random(1, [1, rows, 8], 1.7).remove(0), DMatrix::zeros(rows, 8));
        residuals.view_mut((60, 1), (50, 1)).add_scalar_mut(1.5);
        residuals.view_mut((180, 6), (40, 1)).scale_mut(3.0);
        (residuals[(250, 4)], doubts[(30, 0)], doubts[(31, 2)]) = (1e4, 1e3, 0.5);
        [3, 7].into_iter().for_each(|padding| residuals.column_mut(padding).fill(0.0));
        let scales = random(2, [1, 5, 8], 0.4).remove(0).add_scalar(1.5);
        let offsets = DMatrix::from_row_slice(3, 3, &[1.0, 0.0, 0.2, 0.5, 0.9, 1.2, -0.3, 0.1, 0.4]);

        let mut unit =
            residuals.zip_map(&doubts, |u, doubt| if doubt < 100.0 { u / (1.0 + doubt * doubt) } else { 0.0 });
        unit.rows_mut(0, 2).fill(0.0);
        let (mut expected, mut released) = ([DMatrix::zeros(rows, 1), DMatrix::zeros(rows, sensors)], 0);
        let mut claimed = 0;
        for row in 0..rows {
            let of = |column: usize| {
                evidence(&unit.column(column).as_slice()[..=row], scales.column(column).as_slice(), blocks)
            };
            let all: Vec<_> = (0..8).map(of).collect();
            let highest = |part: usize| all.iter().map(|column| column[part]).fold(f64::MIN, f64::max);
            let part = usize::from(highest(3) <= highest(2));
            released += 1 - part;
            expected[0][row] = highest(part);
            let block = unit.rows_range(row.saturating_sub(15)..=row);
            let alone = block.column_iter().map(|u| (u.sum().powi(2) / 32.0).max(u.norm_squared() / 4.0));
            let offsets = (block.columns(0, sensors).row_sum() * &offsets).map(|sum| sum * sum / 32.0);
            let bar = alone.fold(offsets.max().max(12.0), f64::max);
            claimed += usize::from(offsets[2] == bar);
            for sensor in 0..sensors {
                let taken = 4.0 * highest(4) * (1.0 + (offsets[sensor] - bar) / 4.0).max(0.0);
                expected[1][(row, sensor)] = all[sensor][part] + all[4 + sensor][part] + taken;
            }
        }
        assert!((30..rows - 30).contains(&released) && (20..70).contains(&claimed));

        let ring = |parts, window| Ring::new(&GPU, Room { streams: 1, chunk: rows }, parts, 8, window).unwrap();
        let (scales, uncertainty) = (upload(std::slice::from_ref(&scales)), UNCERTAINTY as f32);
        let tests = ScanTests {
            residuals: ring(1, ScanTests::RESIDUALS),
            memory: ScanMemory::Blocks(ring(3, 16 * blocks - 15)),
            scales,
            offsets: upload(std::slice::from_ref(&offsets)),
            uncertainty,
        };
        let places = Places::new(&GPU, rows, 1).unwrap();
        places.follow(0).unwrap();
        let found = run(|recording| {
            tests.push(recording, &places, &upload(&[residuals.clone(), doubts.clone()]), None, 2)?;
            tests.record(recording, &places)
        });
        // Logarithms keep the wild value from setting the scale for every other row.
        let tamed = |matrix: &DMatrix<f64>| [matrix.map(f64::ln_1p)];
        found
            .iter()
            .zip(&expected)
            .for_each(|(found, expected)| assert_close("scan", &tamed(&download(found)[0]), &tamed(expected)));
    });
}

#[test]
fn marked_cells_move_to_their_conditional_mean_unless_a_gap_breaks_the_window() {
    on_every_adapter(|| {
        let (rows, width) = (9, 14);
        let root = random(1, [1, 3 * width, width], 1.0).remove(0);
        let precision = root.transpose() * root;
        let mean = random(2, [1, 1, width], 0.5).remove(0);
        let weights = random(3, [1, width, 8], 1.0).remove(0);
        let windows = random(4, [1, rows, width], 2.0).remove(0);
        // Row i lacks i cells, one of which is only rough. The last row follows a gap.
        let mut marks = DMatrix::from_fn(rows, width, |row, column| f64::from(column * 5 % width < row));
        marks.view_mut((1, 0), (rows - 1, 1)).fill(0.2);
        marks[(rows - 1, 3)] = 2.0;
        let residuals = &windows * &weights;
        let doubts = DMatrix::from_fn(rows, 8, |row, _| marks.row(row).sum());

        let mut expected = residuals.zip_map(&doubts, |residual, doubt| residual / (1.0 + doubt * doubt));
        for row in 1..rows - 1 {
            let cells: Vec<usize> = (0..width).filter(|&column| marks[(row, column)] > 0.0).collect();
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
            lagged: &upload(&[windows.clone(), marks.clone()]),
            precision: &upload(std::slice::from_ref(&stored)),
            weights: &upload(std::slice::from_ref(&weights)),
        };
        let predicted = upload(&[residuals.clone(), doubts.clone()]);
        run(|recording| tests.push(recording, &places, &predicted, Some(windows), 0));
        let found = download(tests.residuals.slots()).remove(0).rows(0, rows).into_owned();
        assert!((&found - &expected).iter().all(|error| error.abs() < 0.01), "{found} is not {expected}");
    });
}
