//! Histories with the dirt of real ones must give as sensitive a model as clean ones.

use foreshock::stats::random::normal;

use crate::dirt::*;
use crate::feeds::*;
use crate::support::{Folder, Row, data};

impl Folder {
    /// Asserts that the model finds a fault of under two deviations of the noise, and is quiet before it.
    #[track_caller]
    fn assert_finds_a_small_fault(&self) {
        let verdicts = self.detect(&wide(&raised(0.6)), "").rows();
        let false_alarms = alarm_rate(&verdicts[..500]);
        let detection = alarm_rate(&verdicts[500..]);
        assert!(false_alarms <= 0.02 && detection >= 0.9, "{detection} at {false_alarms}");
    }
}

#[test]
fn a_clean_history_loses_no_row() {
    let (folder, answer) = fit_with_notes(&wide(&training()));
    assert!(!answer.notes.contains("note:"), "{}", answer.notes);
    folder.assert_finds_a_small_fault();
}

#[test]
fn error_codes_are_missing_values_in_training_and_afterwards() {
    let mut samples = training();
    change(&mut samples, TEMP, 600..660, |_| -9999.0);
    change(&mut samples, TEMP, 1500..1505, |_| 32767.0);
    let (folder, answer) = fit_with_notes(&wide(&samples));
    answer.says("-9999 in Temp").says("rows 601-660").says("32767 in Temp").says("rows 1501-1505");
    folder.assert_finds_a_small_fault();
    let mut samples = raised(0.0);
    change(&mut samples, TEMP, 100..110, |_| -9999.0);
    let verdicts = folder.detect(&wide(&samples), "").rows();
    assert!(verdicts[100..110].iter().all(|row| row["status"] == "missing" && row["alarm"] == "0"));
}

#[test]
fn dropouts_to_zero_and_a_code_in_a_third_of_the_rows_are_missing_values() {
    let mut samples = training();
    (0..2000).step_by(17).for_each(|row| change(&mut samples, TEMP, row..row + 1, |_| 0.0));
    change(&mut samples, FLOW, 1000..1700, |_| 999.0);
    let (folder, answer) = fit_with_notes(&wide(&samples));
    answer.says("0 in Temp").says("999 in Flow");
    folder.assert_finds_a_small_fault();
}

#[test]
fn stops_old_faults_bursts_and_frozen_stretches_are_named_and_not_learnt() {
    type Dirt = fn(&mut [Sample]);
    let cases: [(Dirt, &str); 8] = [
        (|samples| fill(samples, 900..940, 0.0), "rows 901-940 (2026-06-02 15:00:00 to 2026-06-02 15:39:00) as a stop"),
        (|samples| [300..330, 900..940].into_iter().for_each(|rows| fill(samples, rows, 0.0)), "rows 301-330"),
        (|samples| change(samples, TEMP, 1200..1350, |reading| reading + 4.0), "left out rows 1201-1350"),
        (|samples| change(samples, TEMP, 1850..2000, |reading| reading - 3.0), "left out rows 1851-2000"),
        (|samples| change(samples, TEMP, 400..700, |_| 70.123), "frozen readings of Temp as missing: rows 401-700"),
        (
            |samples| change(samples, TEMP, 700..800, |reading| 70.0 + (1e4 * reading).sin() * 12.0),
            "old fault, in Temp",
        ),
        (|samples| (500..750).for_each(|row| samples[row].values[TEMP] += 8.0 * (row as f64 / 8.0).sin()), "old fault"),
        (|samples| (1..60).for_each(|i| samples[i * i * 7 % 2000].values[i % 8] += 40.0 + i as f64), "as outliers"),
    ];
    for (dirt, note) in cases {
        let mut samples = training();
        dirt(&mut samples);
        let (folder, answer) = fit_with_notes(&wide(&samples));
        answer.says(note);
        folder.assert_finds_a_small_fault();
    }
}

#[test]
fn a_stop_that_was_left_out_still_alarms() {
    let mut samples = training();
    fill(&mut samples, 900..940, 0.0);
    let folder = Folder::fitted(&wide(&samples), "");
    assert_eq!(alarm_rate(&folder.detect(&wide(&samples), "").rows()[900..940]), 1.0);
}

#[test]
fn a_bump_in_a_validation_file_does_not_lift_the_limit() {
    let mut validation = history(1000, 3, 60);
    change(&mut validation, FLOW, 400..430, |reading| reading + 15.0);
    let folder = Folder::new();
    folder.write("train.csv", wide(&training()));
    folder.write("validation.csv", wide(&validation));
    let fit = folder.feed("fit train.csv --validation validation.csv --method scan -o model", "");
    fit.says("validation data: left out rows 401-430");
    folder.assert_finds_a_small_fault();
}

#[test]
fn a_daily_start_is_learnt_as_normal() {
    for length in [1, 8] {
        let with_starts = |seed| {
            let mut samples = history(3000, seed, 60);
            (100..3000)
                .step_by(360)
                .for_each(|row| change(&mut samples, AMPS, row..row + length, |reading| reading + 15.0));
            wide(&samples)
        };
        let (folder, answer) = fit_with_notes(&with_starts(1));
        let notes = answer.says("values of Amps as normal, since they recur").notes;
        assert!(!notes.contains("left out"), "{notes}");
        assert_eq!(folder.events(&with_starts(2)), [], "starts of {length} row(s)");
    }
}

#[test]
fn counters_never_alarm_for_counting() {
    type Counter = fn(usize) -> f64;
    let counters: [Counter; 5] = [
        |row| (7 * row + row / 97) as f64,
        |row| 1e6 + 3.7 * row as f64 + (row as f64).sin(),
        |row| (row % 700) as f64 / 60.0,
        |row| (row / 300) as f64,
        |row| ((50_000 + 3 * row) % 65_536) as f64,
    ];
    for counter in counters {
        let (folder, answer) = fit_with_notes(&with_column(&training(), "Total", |row, _| cell(counter(row))));
        answer.says("counting in training");
        let mut later = history(3000, 2, 60);
        later[2000..].iter_mut().for_each(|sample| sample.milliseconds += 86_400_000);
        let count = |row: usize| counter(4000 + row + if row < 2000 { 0 } else { 1440 });
        let verdicts = folder.detect(&with_column(&later, "Total", |row, _| cell(count(row))), "").rows();
        assert!(verdicts.iter().all(|row| row["sensor_1"] != "Total" && row["status"] != "frozen"));
        assert!(alarm_rate(&verdicts) <= 0.02, "{}", alarm_rate(&verdicts));
    }
}

#[test]
fn a_slow_measurement_that_passes_for_a_counter_is_still_watched() {
    let creeping = |row: usize| 80.0 + 0.002 * row as f64;
    let folder = Folder::fitted(&with_column(&training(), "Wear", |row, _| cell(creeping(row))), "");
    for rate in [0.1, -0.1] {
        let wear = |row: usize, _: &Sample| cell(creeping(row) + rate * row.saturating_sub(500) as f64);
        let events = folder.events(&with_column(&raised(0.0), "Wear", wear));
        assert!(events.iter().any(|event| event["sensor_1"] == "Wear"), "{rate}: {events:?}");
    }
}

#[test]
fn empty_rows_cost_only_themselves() {
    let mut samples = raised(0.6);
    (400..1000).step_by(4).for_each(|row| fill(&mut samples, row..row + 1, f64::NAN));
    let mut holed = training();
    (0..2000).step_by(4).for_each(|row| fill(&mut holed, row..row + 1, f64::NAN));
    for (training, least) in [(training(), 0.9), (holed, 0.8)] {
        let verdicts = Folder::fitted(&wide(&training), "").detect(&wide(&samples), "").rows();
        let others: Vec<Row> = verdicts[500..].iter().filter(|row| row["status"] != "no-data").cloned().collect();
        assert!(others.iter().all(|row| row["status"] == "ok"));
        assert!(alarm_rate(&verdicts[..500]) <= 0.02 && alarm_rate(&others) >= least, "{}", alarm_rate(&others));
    }
}

#[test]
fn slow_tags_are_judged_whenever_they_come() {
    let slow = |mut samples: Vec<Sample>| {
        let between = samples.iter_mut().enumerate().filter(|(row, _)| row % 5 > 0);
        between.for_each(|(_, sample)| sample.values[..5].fill(f64::NAN));
        wide(&samples)
    };
    for training in [wide(&training()), slow(training())] {
        let folder = Folder::fitted(&training, "");
        let verdicts = folder.detect(&slow(raised(2.0)), "").rows();
        let with_temp: Vec<Row> = verdicts[500..].iter().step_by(5).cloned().collect();
        assert!(alarm_rate(&verdicts[..500]) <= 0.02 && alarm_rate(&with_temp) >= 0.92, "{}", alarm_rate(&with_temp));
        let when_all_come = alarm_rate(&folder.detect(&wide(&history(3000, 3, 60)), "").rows());
        assert!(when_all_come <= 0.02, "{when_all_come}");
    }
}

/// An event that lasted.
#[derive(Debug)]
struct Lasting {
    sensor: String,
    start: i64,
    end: i64,
}

impl Lasting {
    fn is_near(&self, other: &Self) -> bool {
        self.sensor == other.sensor && (self.start - other.start).abs() <= 8 && (self.end - other.end).abs() <= 16
    }
}

/// Those of some `events` that lasted 30 rows or more.
fn lasting(events: Vec<Row>) -> Vec<Lasting> {
    let parsed = |event: &Row| Lasting {
        sensor: event["sensor_1"].clone(),
        start: event["start"].parse().unwrap(),
        end: event["end"].parse().unwrap(),
    };
    events.iter().map(parsed).filter(|event| event.end - event.start >= 30).collect()
}

#[test]
fn emptying_two_percent_of_the_cells_leaves_the_events_as_they_were() {
    let clean = Folder::fitted(&wide(&training()), "");
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut samples = history(1200, 10 + seed, 60);
        for first in [200, 800] {
            let size = 1.5 + 3.0 * rng.f64();
            change(&mut samples, rng.usize(..8), first..first + rng.usize(60..200), |reading| reading + size);
        }
        let mut emptied = |mut samples: Vec<Sample>| {
            for value in samples.iter_mut().flat_map(|sample| &mut sample.values) {
                if rng.f64() < 0.02 {
                    *value = f64::NAN;
                }
            }
            wide(&samples)
        };
        let expected = lasting(clean.events(&wide(&samples)));
        assert_eq!(expected.len(), 2, "seed {seed}: {expected:?}");
        let holed = Folder::fitted(&emptied(training()), "");
        for folder in [&clean, &holed] {
            let found = lasting(folder.events(&emptied(samples.clone())));
            assert!(
                found.len() == 2 && found.iter().zip(&expected).all(|(found, expected)| found.is_near(expected)),
                "seed {seed}: {found:?} is not {expected:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn fault_3_of_tep_is_found_with_two_percent_of_its_cells_emptied() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut table = |file: &str, share: f64| {
        let text = std::fs::read_to_string(data(file)).unwrap();
        let header: Vec<String> = (1..=52).map(|column| format!("x{column}")).collect();
        lines(&header.join(","), text.lines(), |line| {
            line.split_whitespace().map(|cell| if rng.f64() < share { "" } else { cell }).collect::<Vec<_>>().join(",")
        })
    };
    let folder = Folder::fitted(&table("tep/d00_te.dat", 0.0), "--columns 1-22,42-52");
    let mut rate = |file: &str| alarm_rate(&folder.detect(&table(file, 0.02), "").rows()[160..]);
    let detection = (0..10).map(|_| rate("tep/d03_te.dat")).sum::<f64>() / 10.0;
    let false_alarms = rate("tep-controls/twin03.dat");
    assert!(detection >= 0.8 && false_alarms <= 0.01, "{detection} at {false_alarms}");
}

#[test]
fn kpca_keeps_its_promise_on_few_rows_or_refuses() {
    let noise = |seed, sensors: usize| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let header: Vec<String> = (0..sensors).map(|sensor| format!("s{sensor}")).collect();
        lines(&header.join(","), 0..100, |_| (0..sensors).map(|_| cell(normal(&mut rng))).collect::<Vec<_>>().join(","))
    };
    let folder = Folder::new();
    folder.write("wide.csv", noise(1, 120));
    folder.fail("fit wide.csv --method kpca -o model", "false alarm rate");
    folder.write("narrower.csv", noise(1, 85));
    folder.succeed("fit narrower.csv --method kpca -o model");
    assert!(alarm_rate(&folder.detect(&noise(2, 85), "").rows()) <= 0.05);
}
