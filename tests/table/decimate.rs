//! The decimation filter, on tones.

use std::f64::consts::TAU;

use crate::*;

fn by(factor: usize) -> ReadOptions {
    ReadOptions { decimate: Some(factor), ..ReadOptions::default() }
}

/// A tone of `cycles` for each row.
fn tone(cycles: f64, row: f64) -> f64 {
    (TAU * cycles * row).sin()
}

#[test]
fn low_tones_pass_and_high_ones_stop() {
    for factor in [2, 4, 25] {
        // In cycles for each kept row, so that the new Nyquist frequency is 0.5.
        let cycles = [0.03, 0.39, 0.505, 0.93].map(|cycles| cycles / factor as f64);
        let line = |row: usize| cycles.map(|cycles| tone(cycles, row as f64).to_string()).join(",") + ",2705.3\n";
        let table = read_with((1..=100 * factor).map(line).collect::<String>(), &by(factor)).unwrap();
        assert_eq!(row_numbers(&table), Vec::from_iter((56..=100).map(|kept| kept * factor)));
        for index in 0..table.rows() {
            let delayed = table.row_number(index) as f64 - (56 * factor - 1) as f64 / 2.0;
            let expected = [tone(cycles[0], delayed), tone(cycles[1], delayed), 0.0, 0.0, 2705.3];
            let close = table.row(index).iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 3e-4);
            assert!(close, "by {factor}: {:?}, not {expected:?}", table.row(index));
        }
    }
}

#[test]
fn streams_and_chunks_do_not_mix() {
    let line = |unit: &str, row: u32| format!("{unit},{}\n", tone(0.01 * unit.len() as f64, row.into()));
    let text = |units: &[&str]| {
        let lines = (0..400).flat_map(|row| units.iter().map(move |unit| line(unit, row)));
        "unit,a\n".to_owned() + &lines.collect::<String>()
    };
    let options = ReadOptions { decimate: Some(3), ..streamed("unit") };
    let alone = present(read_with(text(&["qq"]), &options).unwrap().values());
    for max_rows in [1, 7, 1000] {
        let parts = chunks(Reader::open(file(text(&["p", "qq"])), &options).unwrap(), max_rows).unwrap();
        assert_eq!(Vec::from_iter(joined(&parts).into_iter().skip(1).step_by(2)), alone);
    }
}

#[test]
fn a_gap_does_not_spread() {
    let text: String = (1..=130).map(|row| if [113, 116].contains(&row) { "Bad\n" } else { "2.5\n" }).collect();
    let table = read_with(&text, &by(2)).unwrap();
    let wrong = (0..table.rows()).filter(|&at| (table.row(at)[0] as f32) != 2.5).map(|at| table.row_number(at));
    assert_eq!(Vec::from_iter(wrong), [116]);
    assert_eq!(read_with(&text, &by(1)).unwrap().rows(), 130);
    assert_refused(&text, &by(3), "needs 168 rows, but there are 130");
    assert_refused(&text, &by(0), "within 1-");
    assert_refused(&text, &by(usize::MAX), "within 1-");
}
