//! Events that keep up with their causes, and their summaries.

use crate::dirt::*;
use crate::feeds::*;
use crate::support::{Folder, Row};

/// The events of 2,000 rows with `faults`, without those of a few rows that noise opens.
fn events_of(folder: &Folder, faults: impl FnOnce(&mut [Sample])) -> Vec<Row> {
    let mut samples = history(2000, 2, 60);
    faults(&mut samples);
    folder
        .events(&wide(&samples))
        .into_iter()
        .filter(|event| number(event, "end") - number(event, "start") >= 15)
        .collect()
}

fn number(event: &Row, column: &str) -> usize {
    event[column].parse().unwrap()
}

#[test]
fn a_second_fault_opens_an_event_of_its_own() {
    let folder = Folder::new();
    folder.write("train.csv", wide(&training()));
    folder.succeed("fit train.csv --epochs 1 -o model");
    for first in [8.0, 500.0] {
        let events = events_of(&folder, |samples| {
            change(samples, FLOW, 200..2000, |reading| reading + first);
            change(samples, TEMP, 1200..2000, |reading| reading + 3.0);
        });
        assert_eq!(column(&events, "sensor_1"), ["Flow", "Temp"]);
        assert_eq!([column(&events, "kind"), column(&events, "open")], [["process"; 2], ["1"; 2]]);
        assert!((1201..1210).contains(&number(&events[1], "start")) && events[1]["sensor_2"].is_empty(), "{events:?}");
        assert!(events[1]["start_time"].starts_with("2026-06-02 20:0"), "{events:?}");
        let words: Vec<&str> = events[1]["summary"].split(' ').collect();
        assert_eq!([&words[..2], &words[3..6]].concat(), ["Temp", "is", "above", "its", "expected"]);
        assert!((words[2].parse::<f64>().unwrap() - 3.0).abs() <= 0.2 && words.len() == 7, "{words:?}");
    }
}

#[test]
fn each_event_ends_with_its_own_cause() {
    let folder = clean_model();
    for (flow_until, temp_until) in [(1800, 1200), (1200, 1800)] {
        let events = events_of(&folder, |samples| {
            change(samples, FLOW, 200..flow_until, |reading| reading + 8.0);
            change(samples, TEMP, 800..temp_until, |reading| reading - 3.0);
        });
        assert_eq!(column(&events, "sensor_1"), ["Flow", "Temp"]);
        for (event, until) in events.iter().zip([flow_until, temp_until]) {
            assert!((until..until + 70).contains(&number(event, "end")), "{event:?}");
        }
    }
}

#[test]
fn a_large_second_fault_has_its_own_peak_and_ends_soon_after_its_cause() {
    let folder = Folder::fitted(&wide(&training()), "--method modes");
    let events = events_of(&folder, |samples| {
        change(samples, FLOW, 200..2000, |reading| reading + 3.0);
        change(samples, TEMP, 800..1200, |reading| reading + 100.0);
    });
    assert_eq!(column(&events, "sensor_1"), ["Flow", "Temp"]);
    let peak = |event: &Row| event["peak"].parse::<f64>().unwrap();
    assert!(peak(&events[1]) > 20.0 * peak(&events[0]), "{events:?}");
    assert!((1200..1230).contains(&number(&events[1], "end")), "{events:?}");

    let events = events_of(&folder, |samples| {
        change(samples, TEMP, 200..2000, |reading| reading + 100.0);
        change(samples, FLOW, 800..1200, |reading| reading + 3.0);
    });
    assert!(peak(&events[0]) > 20.0 * peak(&events[1]), "{events:?}");
}

#[test]
fn a_fault_shows_in_a_feed_that_has_become_too_slow_for_the_methods() {
    let folder = clean_model();
    let mut samples = raised(3.0);
    samples[200..].iter_mut().zip(0..).for_each(|(sample, row)| sample.milliseconds += row * 39 * 60_000);
    let rows = folder.watch(&wide(&samples), "").rows();
    assert!(rows[210..500].iter().all(|row| row["status"] == "gap" && row["alarm"] == "0"));
    assert!(alarm_rate(&rows[500..]) > 0.8, "{}", alarm_rate(&rows[500..]));
    assert!(rows.iter().all(|row| row["alarm"] == "0" || row["status"] != "gap" || row["sensor_1"] == "Temp"));
    assert_eq!(rows[999]["event"], "1");
}

#[test]
fn a_steep_worsening_and_a_slow_new_cause_open_events() {
    let folder = clean_model();
    let events = events_of(&folder, |samples| {
        change(samples, TEMP, 200..2000, |reading| reading + 2.0);
        change(samples, TEMP, 1200..2000, |reading| reading + 5.0);
    });
    assert_eq!(column(&events, "sensor_1"), ["Temp", "Temp"]);
    assert!((1201..1220).contains(&number(&events[1], "start")), "{events:?}");
    let events = events_of(&folder, |samples| {
        change(samples, FLOW, 200..2000, |reading| reading + 8.0);
        (500..2000).for_each(|row| samples[row].values[TEMP] -= (row - 500) as f64 / 200.0);
    });
    assert_eq!(column(&events, "sensor_1"), ["Flow", "Temp"]);
    assert!(events[1]["summary"].contains("below") && events[1]["summary"].ends_with("and falling"), "{events:?}");
}

#[test]
fn one_steady_fault_is_one_event() {
    type Fault = fn(f64) -> f64;
    let faults: [(Fault, &str); 6] = [
        (|_| 0.9, "above"),
        (|_| -1.3, "below"),
        (|_| 50.0, "Temp is 50 above"),
        (|rows| 1.0 + rows / 100.0, "and rising"),
        (|rows| 5.0 * (rows / 10.0).sin(), "swings"),
        (|rows| 3.0 * (rows * rows).sin(), "swings"),
    ];
    let folder = clean_model();
    for (fault, words) in faults {
        let events = events_of(&folder, |samples| {
            (200..2000).for_each(|row| samples[row].values[TEMP] += fault((row - 200) as f64))
        });
        assert!(events.len() == 1 && events[0]["summary"].contains(words), "{words}: {events:?}");
    }
}

#[test]
fn an_event_runs_across_a_short_gap_and_not_across_a_long_one() {
    let folder = clean_model();
    for (minutes, ends) in [(8, vec!["2000"]), (600, vec!["1000", "2000"])] {
        let events = events_of(&folder, |samples| {
            change(samples, TEMP, 200..2000, |reading| reading + 3.0);
            samples[1000..].iter_mut().for_each(|sample| sample.milliseconds += minutes * 60_000);
        });
        assert_eq!(column(&events, "end"), ends);
    }
}

#[test]
fn the_report_gives_the_summaries_of_events_of_each_kind() {
    let mut samples = raised(3.0);
    change(&mut samples, FLOW, 100..300, |_| f64::NAN);
    let folder = clean_model();
    let events = folder.events(&wide(&samples));
    folder.succeed("report model data.csv -o page.html");
    let page = folder.read("page.html");
    assert_eq!(column(&events, "kind"), ["sensor", "process"]);
    assert!(events.iter().all(|event| page.contains(&event["summary"])));
}
