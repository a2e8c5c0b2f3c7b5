//! The plant file: periods, the run condition, roles, units and hard limits.

use crate::pumps::*;
use crate::support::{Folder, assert_same_scores, data};

fn inspected(folder: &Folder) -> serde_json::Value {
    serde_json::from_str(&folder.succeed("inspect model --json")).unwrap()
}

#[test]
fn an_excluded_period_is_not_learnt() {
    // Screening takes a fault that fills a third of the history for a mode.
    let history = moved(pump(1, 1500), VIBRATION, 500..1000, 0.8);
    let relapse = moved(pump(2, 400), VIBRATION, 200..400, 0.8);
    assert_none(&Folder::with_plant_file("", &history).events_in_april(&relapse));
    for period in ["501-1000", "2026-03-01T08:20/2026-03-01T16:39", "2026/03/01 08:20/2026/03/01 16:39 in march.csv"] {
        let folder = Folder::with_plant_file(&format!("exclude = [{period:?}]"), &history);
        let notes = folder.fit_notes();
        assert!(notes.contains("left out 500 row(s) under `exclude`: rows 501-1000"), "{notes}");
        assert_one(&folder.events_in_april(&relapse), "process", "Vibration", 201..204);
    }
    let notes = Folder::with_plant_file("exclude = ['2026-03-02', '2025-01-01/2025-01-02']", &history).fit_notes();
    assert!(notes.contains("rows 1441-1500") && notes.contains("no training row lies in \"2025-01-01/"), "{notes}");
}

/// A pump that stands in the first 100 of every 400 rows, and takes 15 rows to warm up.
fn shifts(seed: u64, count: usize) -> Vec<Minute> {
    let mut minutes = pump(seed, count);
    for (row, minute) in minutes.iter_mut().enumerate() {
        match row % 400 {
            ..100 => *minute = [0.0, 0.0, 1.0, 20.0 + seed as f64, 0.0, 0.0],
            since @ ..115 => minute[TEMPERATURE] -= (115 - since) as f64 * (1.0 + seed as f64),
            _ => {}
        }
    }
    minutes
}

const RUNNING: &str = "running = { sensor = 'speed', above = 100, settle = '15m' }\n";

#[test]
fn rows_that_are_off_are_not_learnt_and_do_not_alarm() {
    let folder = Folder::with_plant_file(&format!("{RUNNING}sensors.Pressure.low = 4"), &shifts(1, 2000));
    let notes = folder.fit_notes();
    assert!(notes.contains("left out 575 row(s) in which the plant was off or settling"), "{notes}");
    let events = folder.events_in_april(&shifts(2, 2000));
    let rows = folder.verdicts();
    assert_none(&events);
    for (index, row) in rows.iter().enumerate() {
        assert_eq!(row["status"] == "off", index % 400 < 115, "{row:?}");
        assert!(row["status"] != "off" || row["alarm"] == "0", "{row:?}");
    }
    assert!(rows.iter().filter(|row| row["alarm"] == "1").count() < 30);
    // A small fault is seen soon after a start, and a dead tag does not pass for a stop.
    assert_one(
        &folder.events_in_april(&moved(shifts(3, 800), VIBRATION, 500..800, 0.3)),
        "process",
        "Vibration",
        516..535,
    );
    assert_one(&folder.events_in_april(&moved(shifts(3, 800), SPEED, 495..800, f64::NAN)), "sensor", "Speed", 569..570);
}

#[test]
fn a_run_tag_that_fails_to_zero_silences_nothing_for_long() {
    let folder = Folder::with_plant_file(&format!("{RUNNING}sensors.Vibration.high = 7"), &shifts(1, 2000));
    let mut minutes = moved(shifts(2, 1200), VIBRATION, 700..800, 6.0);
    minutes[200..].iter_mut().for_each(|minute| minute[SPEED] = 0.0);
    let events = folder.events_in_april(&minutes);
    assert!(events.iter().any(|event| event.sensor_1 == "Speed" && event.start < 250), "{events:#?}");
    assert!(events.iter().any(|event| event.kind == "limit" && event.start == 701), "{events:#?}");
    // Real stops are still off.
    assert!(folder.verdicts()[800..900].iter().all(|row| row["status"] == "off"));

    // A fault that looks in part like a stop does not end that, and nor do dropouts.
    minutes[300..400].iter_mut().for_each(|minute| minute[FLOW] = 20.0);
    minutes.iter_mut().step_by(20).for_each(|minute| minute[PRESSURE..=TEMPERATURE].fill(f64::NAN));
    folder.events_in_april(&minutes);
    assert!(folder.verdicts()[300..400].iter().all(|row| row["alarm"] == "1"));
}

#[test]
fn a_stop_stays_off_if_the_other_tags_are_held_or_its_own_is_missing() {
    let folder = Folder::with_plant_file(RUNNING, &shifts(1, 2000));
    let mut held = shifts(2, 800);
    let last = held[399];
    held[400..500].iter_mut().for_each(|minute| minute[..SPEED].copy_from_slice(&last[..SPEED]));
    for minutes in [held, moved(shifts(2, 800), SPEED, 410..500, f64::NAN)] {
        assert_none(&folder.events_in_april(&minutes));
    }
}

#[test]
fn a_fault_that_outlasts_the_stops_is_one_event_and_a_repair_in_a_stop_ends_it() {
    let folder = Folder::with_plant_file(RUNNING, &shifts(1, 2000));
    let events = folder.events_in_april(&moved(shifts(2, 2000), VIBRATION, 300..1250, 1.0));
    assert_one(&events, "process", "Vibration", 301..305);
    assert!((1200..1340).contains(&events[0].end), "{events:#?}");
}

#[test]
fn a_restart_of_watch_keeps_the_settling_time() {
    let folder = Folder::with_plant_file(&format!("{RUNNING}sensors.Load.role = 'input'"), &shifts(1, 1200));
    folder.events_in_april(&shifts(2, 700));
    let expected = folder.verdicts();
    let text = folder.read("april.csv");
    let lines: Vec<&str> = text.lines().collect();
    let mut found = Vec::new();
    for part in [1..451, 451..506, 506..561, 561..701] {
        let input = format!("{}\n{}\n", lines[0], lines[part].join("\n"));
        found.extend(folder.feed("watch model --checkpoint state", &input).rows());
    }
    assert_same_scores(&found, &expected);
}

#[test]
fn an_input_explains_the_others_and_is_never_blamed() {
    let heavy = || loaded(2, 900, |row| if row >= 300 { 6.0 } else { 0.0 });
    assert!(!Folder::with_plant_file("", &pump(1, 2000)).events_in_april(&heavy()).is_empty());
    let folder =
        Folder::with_plant_file("[sensors.Load]\nrole = 'input'\n[sensors.Flow]\nunit = 'm3/h'", &pump(1, 2000));
    let notes = folder.fit_notes();
    assert!(notes.contains("explained in part by the inputs: Flow, Pressure, Temperature\n"), "{notes}");
    assert_none(&folder.events_in_april(&heavy()));

    let events = folder.events_in_april(&moved(heavy(), FLOW, 600..900, -4.0));
    let rows = folder.verdicts();
    assert_one(&events, "process", "Flow", 601..610);
    assert!(events[0].summary.contains("m3/h below its expected 15"), "{events:?}");
    assert!(rows.iter().all(|row| ["sensor_1", "sensor_2", "sensor_3"].iter().all(|&key| row[key] != "Load")));
    for (row, minute) in rows.iter().zip(heavy()) {
        let expected: f64 = row["expected_Flow"].parse().unwrap();
        assert!((expected - (60.0 + 1.2 * minute[LOAD])).abs() < 1.0, "{row:?}");
    }
    // Without its input, the model says so and still sees a fault.
    let blind = moved(moved(pump(3, 900), LOAD, 100..900, f64::NAN), VIBRATION, 600..900, 0.4);
    let events = folder.events_in_april(&blind);
    let seen: Vec<(&str, &str)> = events.iter().map(|event| (&*event.kind, &*event.sensor_1)).collect();
    assert_eq!(seen, [("process", "Vibration"), ("sensor", "Load")]);
}

#[test]
fn an_input_may_act_along_a_bent_line() {
    let heated = |seed: u64| {
        let mut minutes = pump(seed, 2000);
        minutes.iter_mut().for_each(|minute| minute[VIBRATION] += 0.2 * (minute[LOAD] - 50.0).max(0.0));
        minutes
    };
    let folder = Folder::with_plant_file("sensors.Load.role = 'input'", &heated(1));
    assert_one(
        &folder.events_in_april(&moved(heated(2), VIBRATION, 1500..2000, 0.3)),
        "process",
        "Vibration",
        1501..1520,
    );
    // The input's estimate knows no bend. Its error raises nothing, and a gross fault in a close follower still shows.
    let blind = moved(heated(3), LOAD, 100..2000, f64::NAN);
    let events = folder.events_in_april(&blind);
    assert_one(&events, "sensor", "Load", 101..140);
    assert!(events[0].summary.contains("not judged meanwhile: Flow"), "{events:?}");
    let events = folder.events_in_april(&moved(blind.clone(), FLOW, 100..2000, f64::NAN));
    assert!(events.iter().all(|event| event.kind == "sensor"), "{events:#?}");
    let events = folder.events_in_april(&moved(blind, FLOW, 1500..2000, 80.0));
    assert!(events.iter().any(|event| event.kind == "process" && (1501..1510).contains(&event.start)), "{events:#?}");

    // A new zero, a small new gain, and two other units.
    for (gain, zero) in [(1.0, 4.0), (1.05, 0.0), (1.8, 32.0), (0.01, 0.0)] {
        let mut recalibrated = moved(heated(4), SPEED, 1500..2000, 9.0);
        recalibrated.iter_mut().for_each(|minute| minute[LOAD] = gain * minute[LOAD] + zero);
        assert!(folder.events_in_april(&recalibrated).iter().any(|event| event.start < 20));
        folder.succeed("rebaseline model april.csv --sensor Load --rows 1-200 -o new");
        assert_one(&folder.detect_events("new april.csv"), "process", "Speed", 1501..1515);
    }
}

#[test]
fn a_hard_limit_raises_an_event_at_once() {
    let plant = "[sensors.'Vib*']\nunit = 'mm/s'\nhigh = 9\n[sensors.Vibration]\nhigh = 7.1\n\
                 [sensors.Speed]\nrole = 'ignore'\nlow = 1000";
    let folder = Folder::with_plant_file(plant, &pump(1, 1000));
    let mut minutes = moved(pump(2, 400), SPEED, 50..90, -300.0);
    minutes[100][SPEED] = 900.0;
    minutes[399][VIBRATION] = 7.4;
    let events = folder.events_in_april(&minutes);
    let rows = folder.verdicts();
    let told: Vec<_> = events.iter().map(|event| (&*event.kind, event.start, event.end, &*event.summary)).collect();
    let slow = ("limit", 101, 101, "Speed has fallen to 900, below its low limit of 1000");
    let rough = ("limit", 400, 400, "Vibration has risen to 7.4 mm/s, above its high limit of 7.1 mm/s");
    assert_eq!(told, [slow, rough]);
    assert_eq!((&*rows[100]["alarm"], &*rows[100]["sensor_1"]), ("1", "Speed"));
}

#[test]
fn the_model_keeps_its_roles_and_its_files() {
    let mut history = pump(1, 600);
    history.iter_mut().zip(0..).for_each(|(minute, row)| minute[TEMPERATURE] += 0.1 * f64::from(row));
    let plant = "exclude = ['1-10']\n[sensors]\n'*e'.role = 'level'\nFlow.role = 'steps'\n'Spe?d'.role = 'ignore'\n\
                 Pressure = { role = 'input', unit = 'bar', high = 12 }";
    let folder = Folder::with_plant_file(plant, &history);
    let model = inspected(&folder);
    let roles: Vec<&str> =
        model["sensors"].as_array().unwrap().iter().map(|one| one["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["level", "steps", "input", "level", "level"]);
    let text = folder.succeed("inspect model");
    for words in ["march.csv", "2026-03-01 00:00:00", "2026-03-01 09:59:00", "Pressure [bar]", "above 12", "\"1-10\""] {
        assert!(text.contains(words), "{words}: {text}");
    }
}

#[test]
fn columns_take_wildcards_and_exclusions() {
    let folder = Folder::new();
    folder.write("march.csv", csv(3, &pump(1, 100)));
    for (list, names) in
        [("!Speed,!*ure", "Load Flow Vibration"), ("*e,Load,!4", "Temperature Load"), ("-L*,!4-7", "Flow")]
    {
        folder.succeed(&format!("fit march.csv --method mahalanobis -o model --columns {list}"));
        let model = inspected(&folder);
        let found: Vec<&str> =
            model["sensors"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap()).collect();
        assert_eq!(found.join(" "), names);
    }
    folder.fail("fit march.csv -o model --columns !Sped", "did you mean \"Speed\"?");
}

#[test]
fn a_plant_file_may_be_saved_as_utf_16_or_with_a_byte_order_mark() {
    let folder = Folder::new();
    folder.write("march.csv", csv(3, &pump(1, 100)));
    let text = "\u{feff}methods = ['pca']\r\nsensors.Temperature.unit = '°C'\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        folder.write("plant.toml", bytes);
        folder.succeed("fit march.csv --config plant.toml -o model");
        assert!(folder.succeed("inspect model").contains("Temperature [°C]"));
    }
    folder.write("plant.toml", b"sensors.Temperature.unit = '\xb0C'");
    folder.fail("fit march.csv --config plant.toml -o model", "UTF-8");
}

#[test]
fn a_wrong_key_or_name_is_refused_with_the_nearest_right_one() {
    let folder = Folder::new();
    folder.write("march.csv", csv(3, &pump(1, 100)));
    folder.write(
        "plain.csv",
        format!("{HEADER}\n{}", pump(1, 100).iter().map(|row| cells(row) + "\n").collect::<String>()),
    );
    for (files, plant, words) in [
        ("march.csv", "exlude = []", "did you mean `exclude`?"),
        ("march.csv", "running = { sensor = 'Speed', abvoe = 1 }", "did you mean `above`?"),
        ("march.csv", "sensors.Flow.role = 'inptu'", "did you mean `input`?"),
        ("march.csv", "sensors.Vibraton.high = 1", "did you mean \"Vibration\"?"),
        ("march.csv", "sensors.'Presure*'.high = 1", "did you mean \"Pressure\"?"),
        ("march.csv", "running = { sensor = 'Sped', above = 1 }", "did you mean \"Speed\"?"),
        ("march.csv", "running = { sensor = 'Speed' }", "needs `above` or `below`"),
        ("march.csv", "running = { sensor = 'Speed', above = 1, settle = 'soon' }", "neither a time"),
        ("march.csv", "running = { sensor = 'Speed', above = 5000 }", "100 row(s) in which the plant was off"),
        ("march.csv", "sensors.Flow = { low = 2, high = 1 }", "must be less than its `high`"),
        ("march.csv", "sensors.'*'.role = 'input'", "nothing to watch"),
        ("march.csv", "keep = ['2026-03-02/2026-03-01']", "is not a period"),
        ("march.csv", "keep = ['1-5 in may.csv']", "none of the 1 training file(s)"),
        ("march.csv plain.csv", "exclude = ['1-5']", "as in \"1-5 in march.csv\""),
        ("plain.csv", "exclude = ['2026-03-01']", "the data have no times"),
        ("plain.csv", RUNNING, "give a number of rows"),
    ] {
        folder.write("plant.toml", plant);
        folder.fail(&format!("fit {files} --config plant.toml -o model"), words);
    }
}

#[test]
#[ignore = "needs the data sets"]
fn an_air_handler_has_no_event_at_a_start_or_a_stop() {
    let folder = Folder::new();
    folder.write(
        "plant.toml",
        "running = { sensor = 'AHU: Supply Air Fan Status', above = 0.5, settle = '30m' }\n\
         sensors.'*Outdoor Air Temperature'.role = 'input'",
    );
    let place = data("field/lbnl_ahu/mzvav_heating_valve_leak");
    folder.succeed(&format!("fit {place}/train.csv.gz --config plant.toml -o model"));
    let events = folder.detect_events(&format!("model {place}/test.csv.gz"));
    let rows = folder.verdicts();
    // The first three days are faulty.
    for day in 0..3 {
        assert!(events.iter().any(|event| event.kind == "process" && (event.start - 1) / 1440 == day), "{events:#?}");
    }
    for event in events.iter().filter(|event| event.start > 3 * 1440) {
        let around = &rows[event.start - 31..rows.len().min(event.start + 30)];
        assert!(around.iter().all(|row| row["status"] != "off"), "{event:?}");
    }
}
