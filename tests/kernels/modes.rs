use foreshock::kernels::internal::ModeTest;
use foreshock::kernels::{Places, Ring, Room};
use nalgebra::{DMatrix, DVector};

use crate::support::*;

const ROWS: usize = 41;
const WINDOW: usize = 5;
const BOUND: f64 = 2.8;

struct Gaussian {
    centre: DVector<f64>,
    precision: DMatrix<f64>,
}

impl Gaussian {
    fn deviations(&self) -> DVector<f64> {
        self.precision.map_diagonal(|entry| entry.sqrt().recip())
    }
}

/// A row's mode and its residuals. At most one of its `mask` may be above 0, unless all are 2.
fn residuals(modes: &[Gaussian], values: &DVector<f64>, mask: &DVector<f64>) -> (usize, DVector<f64>) {
    let bounded = values.map(|value| value.clamp(-BOUND, BOUND));
    let distance = |mode: &Gaussian| (&bounded - &mode.centre).zip_map(mask, |x, m| x * f64::from(m != 1.0)).norm();
    let nearest = (0..modes.len()).min_by(|&a, &b| distance(&modes[a]).total_cmp(&distance(&modes[b]))).unwrap();
    let mode = &modes[nearest];
    let mut offsets = values - &mode.centre;
    if let Some(masked) = mask.iter().position(|&mask_value| mask_value > 0.0 && mask_value <= 1.0) {
        let trust = 1.0 / mask[masked] - 1.0;
        offsets[masked] -= mode.precision.column(masked).dot(&offsets) / (mode.precision[(masked, masked)] + trust);
    }
    let all = (&mode.precision * offsets).component_mul(&mode.deviations()) + values - bounded;
    (nearest, all.zip_map(mask, |residual, mask_value| residual * f64::from(mask_value < 1.0)))
}

/// The statistics and the contributions of all rows.
fn reference(modes: &[Gaussian], weights: &DVector<f64>, masked: &Parts) -> [DMatrix<f64>; 2] {
    let sensors = weights.len();
    let mut statistics = DMatrix::zeros(ROWS, 2);
    let mut contributions = DMatrix::zeros(ROWS, sensors);
    let mut history = Vec::new();
    for row in 0..ROWS {
        let (index, newest) = residuals(modes, &masked[0].row(row).transpose(), &masked[1].row(row).transpose());
        let mean = DVector::from_fn(sensors, |sensor, _| {
            let earlier = history.iter().rev().take(WINDOW - 1).map(|residuals: &DVector<f64>| residuals[sensor]);
            let spike = earlier.clone().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
            (newest[sensor] + earlier.sum::<f64>() - spike) / WINDOW as f64
        });
        history.push(newest);
        let leader = mean.iamax();
        let deviations = modes[index].deviations();
        let explained = modes[index].precision.column(leader).component_mul(&deviations) * deviations[leader];
        let mut left = (&mean - explained * mean[leader]).component_mul(weights).map(|x| x * x);
        let squares = mean.component_mul(weights).norm_squared();
        left[leader] += (squares - left.sum()).max(0.0);
        contributions.set_row(row, &left.transpose());
        statistics[(row, 0)] = squares / sensors as f64;
        statistics[(row, 1)] = index as f64;
    }
    [statistics, contributions]
}

fn on_the_device(modes: &[Gaussian], weights: &DVector<f64>) -> ModeTest {
    let sensors = weights.len();
    let padded = sensors.next_multiple_of(4);
    let mut precisions = DMatrix::zeros(modes.len() * padded, sensors);
    for (index, mode) in modes.iter().enumerate() {
        precisions.rows_mut(index * padded, sensors).copy_from(&mode.precision);
    }
    let centres = DMatrix::from_fn(modes.len(), sensors, |mode, sensor| modes[mode].centre[sensor]);
    let deviations = DMatrix::from_fn(modes.len(), sensors, |mode, sensor| modes[mode].deviations()[sensor]);
    ModeTest {
        modes: upload(&[centres, deviations]),
        precisions: upload(&[precisions]),
        sensors: upload(&[DMatrix::from_fn(3, sensors, |row, sensor| [weights[sensor], -BOUND, BOUND][row])]),
        residuals: Ring::new(&GPU, Room { streams: 1, chunk: ROWS }, 1, sensors, WINDOW).unwrap(),
    }
}

#[test]
fn the_modes_match_their_formulas_in_a_chunk_and_row_by_row() {
    on_every_adapter(|| {
        for (sensors, count) in [(1, 1), (7, 3), (70, 2)] {
            let gaussian = |seed| {
                let root = random(seed, [1, 3 * sensors, sensors], 1.0).remove(0);
                Gaussian {
                    centre: random(10 + seed, [1, sensors, 1], 1.0)[0].column(0).into(),
                    precision: root.transpose() * root / sensors as f64,
                }
            };
            let modes: Vec<_> = (0..count).map(gaussian).collect();
            let weights: DVector<f64> = random(20, [1, sensors, 1], 0.5)[0].column(0).add_scalar(1.0);
            let mut mask = DMatrix::zeros(ROWS, sensors);
            mask[(9, sensors / 2)] = 1.0;
            mask[(17, sensors - 1)] = 0.25;
            mask.row_mut(30).fill(2.0);
            let masked = vec![random(21, [1, ROWS, sensors], 3.0).remove(0), mask];
            let [statistics, contributions] = reference(&modes, &weights, &masked);
            assert_eq!(statistics.column(1).max(), (count - 1) as f64);

            for chunk in [ROWS, 1] {
                let test = on_the_device(&modes, &weights);
                let places = Places::new(&GPU, chunk, 1).unwrap();
                for first in (0..ROWS).step_by(chunk) {
                    let cut = |all: &DMatrix<f64>| all.rows(first, chunk).into_owned();
                    let rows = upload(&masked.iter().map(cut).collect::<Vec<_>>());
                    places.follow(first as u64).unwrap();
                    let found = run(|recording| test.record(recording, &places, &rows));
                    assert_close("statistics", &download(&found.statistics), &[cut(&statistics)]);
                    assert_close("contributions", &download(&found.contributions), &[cut(&contributions)]);
                }
            }
        }
    });
}
