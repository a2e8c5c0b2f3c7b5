//! Workbooks, Parquet, NumPy and MATLAB files, as other programs wrote them.

use crate::*;

const MATRIX: [f64; 6] = [1.0, 20.0, 3.0, 40.0, 5.0, 60.0];

#[track_caller]
fn open(name: &str, options: &ReadOptions) -> Table {
    Table::read(sample(name), options).unwrap()
}

fn refusal(name: &str, options: &ReadOptions) -> String {
    Table::read(sample(name), options).unwrap_err().to_string()
}

#[test]
fn a_workbook_may_have_titles_units_and_totals() {
    let table = open("pump.xlsx", &ReadOptions::default());
    let values = [1.234, 2704.0, 1.0, NAN, 2706.0, 0.0, 1.236, NAN, 1.0];
    assert_table(&table, &["flow", "head, total", "running"], &values);
    assert_eq!(table.times().unwrap()[1], "2026-10-24 12:03:00");
    assert_noted(&table, r#"read sheet "Pump""#);
    assert_noted(&table, r#"line 6: "Bad""#);
    let sheet = |name: &str| ReadOptions { sheet: Some(name.to_owned()), ..transposed() };
    assert_table(&open("pump.xlsx", &sheet("across")), &["a", "b"], &MATRIX);
    let apart = open("pump.xlsx", &ReadOptions { transpose: false, ..sheet("Apart") });
    assert_eq!(apart.times().unwrap()[1], "2026-10-24 12:03:00");
    assert!(refusal("pump.xlsx", &sheet("Fan")).contains(r#"the sheets are "Cover", "Pump""#));
}

#[test]
fn parquet_has_types_nulls_and_codecs() {
    let table = open("types.parquet", &ReadOptions { stream: Some("unit".into()), ..labelled("anomaly") });
    let values = [
        [1.234, 1.5, 1.5, -1.0, 4e9, -1.25, 1.0, 7.5],
        [NAN, 2.5, 2.5, 2.0, 2.0, 2.5, 0.0, NAN],
        [3.0, NAN, 3.5, NAN, 3.0, NAN, NAN, 8.5],
    ];
    assert_table(&table, &["f64", "f32", "f16", "i8", "u32", "decimal", "running", "motor.amps"], &values.concat());
    assert_eq!(table.times().unwrap()[2], "2026-10-24T12:06:00Z");
    assert_eq!(table.labels().unwrap(), [false, false, true]);
    assert_eq!(table.streams().unwrap(), ["a", "b", "a"]);
    assert_noted(&table, r#"lists: "spectrum""#);
    assert_eq!(row_numbers(&open("types.parquet", &between("2026-10-24T14:03+02:00", ""))), [2, 3]);
    assert!(refusal("types.parquet", &labelled("f32")).contains("row 1: \"1.5\""));
}

#[test]
fn parquet_may_be_long_and_in_many_groups() {
    let parts = chunks(Reader::open(sample("long.parquet"), &ReadOptions::default()).unwrap(), 400).unwrap();
    assert_eq!(parts[0].names(), ["a", "b"]);
    assert_eq!(joined(&parts), Vec::from_iter((0..3000).map(|row| Some(f64::from(row % 7)))));
    assert_eq!(parts[3].times().unwrap()[0], "1970-01-01T00:20:00");
}

#[test]
fn a_matrix_goes_by_position_and_y_is_its_label() {
    for name in ["matrix.npy", "labelled.npz", "compressed.mat"] {
        assert_table(&open(name, &ReadOptions::default()), &["1", "2"], &MATRIX);
        assert_eq!(open(name, &ReadOptions { transpose: true, ..listed("1-3") }).row(1), [20.0, 40.0, 60.0]);
    }
    let table = open("labelled.npz", &ReadOptions { label: Some("y".into()), ..listed("X") });
    assert_eq!((table.values(), table.labels().unwrap()), (&MATRIX[..], &[false, true, false][..]));
    assert_noted(&table, "version");
}

#[test]
fn numpy_has_many_types() {
    let table = open("types.npz", &ReadOptions::default());
    assert_eq!(table.names(), ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "on"]);
    assert_eq!(table.row(1), [&[100.0; 11][..], &[0.0]].concat());
    assert_eq!(table.row(2), [-7.0, -7.0, -7.0, -7.0, 7.0, 7.0, 7.0, 7.0, -7.0, -7.0, -7.0, 1.0]);
    assert_eq!(table.times().unwrap()[1], "2026-10-24T12:03:00");
    assert_noted(&table, r#""z""#);
}

#[test]
fn matlab_variables_can_be_chosen() {
    let table = open("record.mat", &ReadOptions::default());
    assert_table(&table, &["DE_time", "FE_time"], &[1.5, 1.0, 2.5, -2.0, 0.5, 3.0]);
    assert_noted(&table, "X097RPM");
    for options in [listed("x097_de_time"), listed("DE_time"), named(&["X097_DE_time"]), named(&["DE_time"])] {
        assert_eq!(open("record.mat", &options).values(), [1.5, 2.5, 0.5]);
    }
    assert_table(&open("compressed.mat", &listed("short")), &["short"], &[1.5, 2.5]);
    assert!(refusal("record.mat", &listed("X097RPM")).contains("no column is called"));
    let newer = file_as(".mat", [&[b' '; 124][..], b"\0\x02IM"].concat());
    assert!(Table::read(newer, &ReadOptions::default()).unwrap_err().to_string().contains("-v7"));
}
