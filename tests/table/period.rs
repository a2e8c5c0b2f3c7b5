//! Choosing rows by time.

use foreshock::table::Period;

use crate::*;

/// A table with a row for each of the `times`, no two of which have the same reading.
fn timed(times: &[&str]) -> String {
    let lines = times.iter().enumerate().map(|(row, time)| format!("{time};{}.5\n", row * row));
    format!("time;a\n{}", lines.collect::<String>())
}

#[test]
fn every_way_of_writing_a_time_is_compared_alike() {
    // Just before the start, the start, and the end.
    for times in [
        ["2026-10-24 12:59:59.9", "2026-10-24 13:00:00.0000000", "2026-10-25"],
        ["2026-10-24T12:59:59Z", "2026-10-24T13:00:00+02:00", "2026/10/25 00:00 UTC"],
        ["24.10.2026 12:59", "24.10.26 13:00:00,0", "00:00 25.10.2026"],
        ["24/10/2026 12:59", "24-10-2026 13:00", "25/10/26 0:00"],
        ["10/24/2026 12:59 PM", "10/24/2026, 1:00:00 p.m.", "10/25/2026 12:00 AM"],
        ["24-Oct-26 12:59:00", "Oct 24, 2026 13:00", "Sun Oct 25 00:00:00 CEST 2026"],
        ["20261024125900", "20261024T130000Z", "20261025"],
        ["1792846799.5", "1792846800000", "1792886400000000000"],
    ] {
        let table = read_with(timed(&times), &between("2026-10-24T13:00", "2026-10-25"));
        assert_eq!(row_numbers(&table.unwrap_or_else(|error| panic!("{error}"))), [2], "{times:?}");
    }
    assert_eq!(row_numbers(&read_with(timed(&["0.0", "0.5", "1.0"]), &between("0.5", "")).unwrap()), [2, 3]);
    let apart = "Date;Time;a\n24.10.2026;12:00;1\n24.10.2026;13:00;2\n";
    assert_eq!(read_with(apart, &between("2026-10-24 13:00", "")).unwrap().values(), [2.0]);
}

#[test]
fn offsets_count_when_both_sides_have_one() {
    let text = timed(&["2026-10-25T02:30+02:00", "2026-10-25T02:30+01:00"]);
    assert_eq!(row_numbers(&read_with(text, &between("2026-10-25T01:00Z", "")).unwrap()), [2]);
}

#[test]
fn the_file_settles_whether_the_day_comes_first() {
    let february = between("2026-02-01", "2026-03-01");
    let text = |last| timed(&[&["01/02/2026"; 1200][..], &["02/01/2026", last]].concat());
    assert_eq!(read_with(text("13/03/2026"), &february).unwrap().rows(), 1200);
    assert_eq!(row_numbers(&read_with(text("03/13/2026"), &february).unwrap()), [1201]);
    assert_refused(text("03/03/2026"), &february, r#"line 2: "01/02/2026" could have the day or the month first"#);
}

#[test]
fn rows_keep_their_numbers() {
    let text = timed(&["02:00", "02:30", "", "02:00", "02:30", "03:00"]);
    let options = between("02:30", "03:00");
    let table = read_with(&text, &options).unwrap();
    assert_eq!((table.first_row(), row_numbers(&table)), (2, vec![2, 3, 5]));
    assert_eq!(live(&text, &options).unwrap().iter().map(Table::first_row).collect::<Vec<_>>(), [2, 3, 5]);
    assert_eq!(row_numbers(&read_with(&text, &ReadOptions { rows: rows("4-").rows, ..options }).unwrap()), [5]);
}

#[test]
fn a_period_that_cannot_be_met_is_refused() {
    let text = timed(&["2026-10-24", "2026-10-25", "2026-10-26"]);
    assert_refused(&text, &between("2027-01-01", ""), r#"run from "2026-10-24" to "2026-10-26""#);
    for bound in ["yesterday", "01/02/2026", "2026-13-01", "2026-10-24T25:00"] {
        assert_refused(&text, &between(bound, ""), "not a time to choose rows by");
    }
    assert_refused(&text, &between("12:00", ""), "cannot be compared");
    assert_refused("a\n1.5\n", &between("2026-10-24", ""), "no time column");
    assert_refused(timed(&["2026-10-24", "2026-10-32"]), &between("2026-10-24", ""), "line 3");
}

#[test]
fn an_option_settles_the_order_of_dates() {
    let text = timed(&["01/02/2026", "02/01/2026"]);
    let options = |order: &str| ReadOptions { dates: Some(order.parse().unwrap()), ..between("2026-02-01", "") };
    assert_eq!(row_numbers(&read_with(&text, &options("day-first")).unwrap()), [1]);
    assert_eq!(row_numbers(&read_with(&text, &options("month-first")).unwrap()), [2]);
}

#[test]
fn rows_without_dates_pass_midnight_and_start_new_runs_without_being_sorted() {
    let night = read(timed(&["23:57", "23:58", "23:59", "00:00", "00:01"]));
    assert!(row_numbers(&night) == [1, 2, 3, 4, 5] && (0..5).all(|row| !night.follows_gap(row)));
    let runs = read(timed(&["0.5", "1.5", "2.5", "3.5", "0.5", "1.5", "2.5", "3.5"]));
    assert_eq!(row_numbers(&runs), Vec::from_iter(1..=8));
    assert_eq!(Vec::from_iter((0..8).filter(|&row| runs.follows_gap(row))), [4]);
}

#[test]
fn periods_are_read_and_written_with_their_units() {
    for (text, written) in [("500ms", "500ms"), ("10 s", "10s"), ("1.5min", "90s"), ("5m", "5min"), ("2 days", "2d")] {
        assert_eq!(text.parse::<Period>().unwrap().to_string(), written);
    }
    assert!(["", "10", "0s", "-1s", "1 month", "fast"].iter().all(|text| text.parse::<Period>().is_err()));
}
