//! Rows in time order, once each, and at the model's pace.

use foreshock::{Gpu, Model, Monitor, Table};

use crate::feeds::*;
use crate::pages::{Mark, marked, page_data};
use crate::support::{Folder, Row, rows};

/// The start, the end and the first sensor of each event of a file, with its times to the minute.
fn events(folder: &Folder, text: &str) -> Vec<[String; 3]> {
    let event = |row: &Row| [&row["start_time"][..16], &row["end_time"][..16], &row["sensor_1"]].map(str::to_owned);
    folder.detect(text, "--events -").rows().iter().map(event).collect()
}

#[test]
fn a_table_gives_its_events_reversed_shuffled_doubled_melted_or_jittered() {
    let folder = Folder::fitted_on_clean_rows();
    for seed in 2..5 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut clean = faulty(seed);
        clean.drain(rng.usize(50..100)..rng.usize(120..200));
        let expected = folder.detect(&wide(&clean), "").rows();
        let expected_events = events(&folder, &wide(&clean));
        assert_eq!(column(&expected, "status").iter().filter(|&&status| status == "gap").count(), 1);
        assert!(
            expected_events.iter().any(|[start, _, sensor]| start.starts_with("2026-06-02 05:0") && sensor == "Temp")
        );

        let reversed: Vec<Sample> = clean.iter().rev().cloned().collect();
        let mut shuffled = clean.clone();
        rng.shuffle(&mut shuffled);
        let doubled: Vec<Sample> = clean.iter().flat_map(|sample| [sample.clone(), sample.clone()]).collect();
        let mut jittered = clean.clone();
        jittered.iter_mut().for_each(|sample| sample.milliseconds += rng.i64(0..20_000));
        let mut scrambled = melted(&clean, 5000);
        rng.shuffle(&mut scrambled);
        let forms = [
            wide(&reversed),
            wide(&shuffled),
            wide(&doubled),
            wide(&[&clean[..400], &clean[250..]].concat()),
            wide(&jittered),
            long(&melted(&clean, 0)),
            long(&melted(&doubled, 0)),
            long(&by_tag(melted(&reversed, 0))),
            long(&melted(&clean, 999)),
            long(&scrambled),
        ];
        for (form, text) in forms.iter().enumerate() {
            println!("seed {seed}, form {form}");
            assert_same_verdicts(&folder.detect(text, "").rows(), &expected);
            assert_eq!(events(&folder, text), expected_events);
        }
        // What is in order but for its replays is the same live.
        for form in [2, 3, 4, 5, 6, 8] {
            println!("seed {seed}, form {form}, live");
            assert_same_verdicts(&folder.watch(&forms[form], "").rows(), &expected);
        }
    }
}

#[test]
fn a_history_gives_its_model_in_any_order_or_form() {
    let clean = history(1000, 1, 60);
    let expected = Folder::fitted(&wide(&clean), "").detect(&wide(&faulty(2)), "").rows();
    let mut shuffled = [clean.clone(), clean.clone()].concat();
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    for text in [wide(&shuffled), long(&melted(&clean, 999))] {
        assert_same_verdicts(&Folder::fitted(&text, "").detect(&wide(&faulty(2)), "").rows(), &expected);
    }
}

#[test]
fn sorted_rows_keep_their_numbers_and_dropped_ones_are_noted() {
    let folder = Folder::fitted_on_clean_rows();
    let mut samples = faulty(2);
    folder.detect(&wide(&[&samples[..], &samples[..]].concat()), "").says("600 repeated, replayed or late rows");
    samples.reverse();
    let found = folder.detect(&wide(&samples), "").says("are sorted").rows();
    assert_eq!([&found[0]["row"], &found[0]["time"]], ["600", "2026-06-02 00:00:00"]);
    folder.fail("evaluate model data.csv --onset 301", "not in time order");
    folder.watch(&wide(&samples), "").fails("newest first");
}

#[test]
fn the_repeated_hour_of_autumn_is_neither_a_replay_nor_a_gap() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let expected = folder.detect(&wide(&samples), "").rows();
    let local = |milliseconds: i64| {
        let minutes = milliseconds / 60_000 - if milliseconds >= 180 * 60_000 { 60 } else { 0 };
        format!("25.10.2026 {:02}:{:02}", minutes / 60, minutes % 60)
    };
    let header = format!("time,{}", NAMES.join(","));
    let row = |sample: &Sample| format!("{},{}", local(sample.milliseconds), sample.cells(","));
    let reading =
        |reading: Reading| format!("{},{},{}", local(reading.milliseconds), reading.name(), cell(reading.value));
    let in_order = [lines(&header, &samples, row), lines("time,tag,value", melted(&samples, 0), reading)];
    let others =
        [lines(&header, samples.iter().rev(), row), lines("time,tag,value", by_tag(melted(&samples, 0)), reading)];
    for text in in_order.iter().chain(&others) {
        assert_same_verdicts(&folder.detect(text, "").rows(), &expected);
    }
    for text in &in_order {
        assert_same_verdicts(&folder.watch(text, "").rows(), &expected);
    }
    // The same hour with the same readings is a replay.
    let replayed = lines(&header, samples[..180].iter().chain(&samples[120..180]), row);
    assert_same_verdicts(&folder.watch(&replayed, "").rows(), &expected[..180]);
}

#[test]
fn slower_rows_are_refused_where_they_would_mislead() {
    let folder = Folder::fitted_on_clean_rows();
    let slow = history(200, 2, 600);
    let periods = "the rows are 10min apart, but they must come every 1min";
    for text in [wide(&slow), long(&melted(&slow, 999))] {
        folder.detect(&text, "").fails(periods);
        let answer = folder.watch(&text, "").fails(periods);
        assert!(rows(&answer.output).iter().all(|row| row["event"].is_empty()));
    }
    for command in
        ["report model data.csv -o page.html", "evaluate model --normal data.csv", "fit train.csv data.csv -o other"]
    {
        folder.fail(command, periods);
    }
    folder.detect(&wide(&slow), "--every 10min").fails("the model takes a row every 1min");
    // A model that judges each row by itself cannot be misled.
    folder.succeed("fit train.csv --method mahalanobis -o model");
    assert_eq!(column(&folder.detect(&wide(&slow), "").rows(), "status"), ["ok"; 200]);
}

#[test]
fn a_feed_that_slows_down_is_not_compared_with_its_earlier_rows() {
    let folder = Folder::fitted_on_clean_rows();
    let all = history(1000, 2, 60);
    let samples: Vec<Sample> = all[..400].iter().chain(all[400..].iter().step_by(3)).cloned().collect();
    let found = folder.watch(&wide(&samples), "").says("slower than one every 1min").rows();
    assert_eq!(column(&found[410..], "status"), ["gap"; 190]);
    assert_same_verdicts(&folder.detect(&wide(&samples), "").rows(), &found);
}

#[test]
fn faster_rows_are_brought_to_the_pace_of_the_model() {
    let fast = history(3000, 2, 6);
    let every_minute: Vec<Sample> = fast.iter().step_by(10).cloned().collect();
    for folder in [Folder::fitted_on_clean_rows(), Folder::fitted(&wide(&history(6000, 1, 6)), "--every 1min")] {
        let expected = folder.detect(&wide(&every_minute), "").rows();
        for text in [wide(&fast), long(&melted(&fast, 0))] {
            assert_same_verdicts(&folder.detect(&text, "").rows(), &expected);
            assert_same_verdicts(&folder.watch(&text, "").rows(), &expected);
        }
    }
}

#[test]
fn a_model_remembers_its_decimation_even_across_a_restart() {
    let folder = Folder::fitted(&wide(&history(10_000, 1, 6)), "--decimate 10");
    let fast = history(3000, 2, 6);
    let expected = folder.detect(&wide(&fast), "--decimate 10").rows();
    assert_eq!(expected.len(), 300 - 55);
    assert_same_verdicts(&folder.detect(&wide(&fast), "").rows(), &expected);
    let watch = |part: &[Sample]| folder.watch(&wide(part), "--checkpoint state").rows();
    assert_same_verdicts(&[watch(&fast[..1234]), watch(&fast[1234..])].concat(), &expected);
}

#[test]
fn tags_that_are_logged_on_change_are_held() {
    let with_valve = |mut samples: Vec<Sample>| {
        samples
            .iter_mut()
            .zip(0..)
            .for_each(|(sample, row)| sample.values[VALVE] = f64::from(u8::from(row * row / 4000 % 2 == 0)));
        samples
    };
    let on_change = |samples: &[Sample]| {
        let mut valve = f64::NAN;
        let mut readings = melted(samples, 999);
        readings
            .retain(|reading| reading.sensor != VALVE || std::mem::replace(&mut valve, reading.value) != reading.value);
        long(&readings)
    };
    let training = with_valve(history(1000, 1, 60));
    let later = with_valve(faulty(2));
    let expected = Folder::fitted(&wide(&training), "").detect(&wide(&later), "").rows();
    let folder = Folder::fitted(&on_change(&training), "");
    assert_same_verdicts(&folder.detect(&on_change(&later), "").rows(), &expected);
    assert_same_verdicts(&folder.watch(&on_change(&later), "").rows(), &expected);
}

#[test]
fn mixed_assets_are_refused_with_the_column_that_tells_them_apart() {
    let folder = Folder::fitted_on_clean_rows();
    let assets = [history(100, 2, 60), history(100, 3, 60)];
    let header = format!("time,unit,{}", NAMES.join(","));
    let in_turns: Vec<usize> = (0..200).collect();
    let asset_by_asset: Vec<usize> = (0..200).step_by(2).chain((1..200).step_by(2)).collect();
    // Even numbers in the `order` are rows of the first asset, and odd ones of the second, whose clock has an `offset`.
    let fleet = |names: [&str; 2], offset: i64, order: &[usize]| {
        lines(&header, order, |number| {
            let asset = number % 2;
            let sample = &assets[asset][number / 2];
            format!("{},{},{}", stamp(sample.milliseconds + offset * asset as i64), names[asset], sample.cells(","))
        })
    };
    let advice = r#"say `--stream "unit"`"#;
    for (names, offset) in [(["north", "south"], 0), (["7", "9"], 0), (["north", "south"], 30_000)] {
        for order in [&in_turns, &asset_by_asset] {
            let text = fleet(names, offset, order);
            folder.detect(&text, "").fails(advice);
            folder.fail("fit data.csv -o other", advice);
            assert_eq!(folder.detect(&text, "--stream unit").rows().len(), 200);
        }
        folder.watch(&fleet(names, offset, &in_turns), "").fails(advice);
    }
    assert_eq!(folder.detect(&fleet(["north", "south"], 0, &asset_by_asset), "--rows 101-").rows().len(), 100);
    folder.detect(&wide(&assets.concat()), "").fails("the same times come again with other readings");
    // A model that was fitted on a fleet knows the column.
    let remembering = Folder::fitted(&fleet(["north", "south"], 0, &in_turns), "--stream unit");
    assert_eq!(remembering.watch(&fleet(["east", "west"], 0, &in_turns), "").rows()[1]["stream"], "west");
}

#[test]
fn rows_under_a_clock_that_shows_only_minutes_are_all_judged() {
    let coarse = |mut samples: Vec<Sample>| {
        samples.iter_mut().for_each(|sample| sample.milliseconds -= sample.milliseconds % 60_000);
        wide(&samples)
    };
    let training = history(1200, 1, 10);
    let later = history(300, 2, 10);
    let expected = Folder::fitted(&wide(&training), "").detect(&wide(&later), "").rows();
    assert_same_verdicts(&Folder::fitted(&coarse(training), "").detect(&coarse(later), "").rows(), &expected);
}

#[test]
fn one_wrong_stamp_does_not_make_replays_of_all_later_rows() {
    let mut samples = faulty(2);
    samples[100].milliseconds += 10 * 365 * 86_400_000;
    assert_finds_the_fault(&Folder::fitted_on_clean_rows().watch(&wide(&samples), "").rows());
}

#[test]
fn report_and_the_library_judge_as_detect_does() {
    let folder = Folder::fitted_on_clean_rows();
    let mut samples = faulty(2);
    samples.drain(100..200);
    samples.extend_from_within(50..60);
    samples.reverse();
    let expected = folder.detect(&wide(&samples), "").rows();
    let page = folder.succeed("report model data.csv -o -");
    let alarms: Vec<bool> = expected.iter().map(|row| row["alarm"] == "1").collect();
    assert_eq!(marked(&page_data(&page)[0]["pictures"][0], Mark::Alarm), alarms);

    let values = samples.iter().flat_map(|sample| &sample.values).map(|&value| cell(value).parse().unwrap());
    let table = Table::new(NAMES.map(String::from).to_vec(), values.collect()).unwrap();
    let table = table.with_times(samples.iter().map(Sample::time).collect()).unwrap();
    let mut monitor = Monitor::new(&Gpu::new().unwrap(), &Model::load(folder.path("model")).unwrap()).unwrap();
    let verdicts = monitor.score_table(&table).unwrap();
    assert_eq!((verdicts.len(), monitor.rows()), (510, 500));
    for (sample, verdict) in samples.iter().zip(verdicts) {
        let row = expected.iter().find(|row| row["time"] == sample.time()).unwrap();
        let score: f64 = row["score"].parse().unwrap();
        assert!(verdict.status.name() == row["status"] && (verdict.score - score).abs() <= 1e-4 * score, "{row:?}");
    }
    assert!(monitor.judge_table(&table).unwrap().verdicts.is_empty());
}
