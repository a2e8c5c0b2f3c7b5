use foreshock::kernels::Matrix;
use foreshock::kernels::internal::{Contender, Threshold, leading_blame};
use nalgebra::DMatrix;

use crate::support::*;

const ROWS: usize = 200;
const SENSORS: usize = 7;
/// The factors on the first chart's limits in each of three modes.
const ALLOWANCES: [f32; 3] = [1.0, 2.0, 1.25];

#[test]
fn a_row_keeps_the_contributions_of_the_chart_that_leads() {
    on_every_adapter(|| {
        let mut statistics = random(1, [1, ROWS, 4], 2.0).remove(0).abs();
        (0..ROWS).for_each(|row| statistics[(row, 3)] = (row % 3) as f64);
        let contributions = random(2, [3, ROWS, SENSORS], 1.0);

        let mut expected = DMatrix::zeros(ROWS, SENSORS);
        let mut wins = [0; 3];
        for (row, own) in statistics.row_iter().enumerate() {
            let gated = (own[0] / 0.5).min(own[1] / 0.75) / f64::from(ALLOWANCES[row % 3]);
            let ratios = [gated, own[1], own[2] / 1.5];
            let highest = (0..3).max_by(|&a, &b| ratios[a].total_cmp(&ratios[b])).unwrap();
            let winner = if ratios[2] > 1.0 { 2 } else { highest };
            expected.set_row(row, &contributions[winner].row(row));
            wins[winner] += 1;
        }
        assert!(wins.iter().all(|&count| count > 20), "{wins:?}");

        let statistics = &upload(&[statistics]);
        let contributions = upload(&contributions);
        let chart = |column: usize, limit: f32| Contender {
            statistics,
            own: Threshold { column, limit },
            gate: None,
            allowances: &[1.0],
            is_preferred: false,
            contributions: contributions.part(column),
        };
        let contenders = [
            Contender { gate: Some(Threshold { column: 1, limit: 0.75 }), allowances: &ALLOWANCES, ..chart(0, 0.5) },
            chart(1, 1.0),
            Contender { is_preferred: true, ..chart(2, 1.5) },
        ];
        let blame = Matrix::zeros(&GPU, ROWS, SENSORS).unwrap();
        run(|recording| leading_blame(recording, &contenders, statistics, 3, &blame));
        assert_close("blame", &download(&blame), &[expected]);
    });
}
