//! Feedback that sticks: kept periods, `rebaseline`, a column that is gone, and a checkpoint under a new model.

use crate::pumps::*;
use crate::support::{Folder, data};

/// A pump that is flushed for 40 rows from `start`: its flow is high, and its pressure low.
fn flushed(seed: u64, count: usize, start: usize) -> Vec<Minute> {
    moved(moved(pump(seed, count), FLOW, start..start + 40, 15.0), PRESSURE, start..start + 40, -1.0)
}

#[test]
fn a_kept_period_raises_its_event_no_more_and_hides_no_other() {
    let history = flushed(1, 2000, 1000);
    let without_keep = Folder::with_plant_file("", &history);
    assert_eq!(without_keep.detect_events("model march.csv").len(), 1);
    let folder = Folder::with_plant_file("keep = ['1001-1040']", &history);
    let notes = folder.fit_notes();
    assert!(notes.contains("under `keep`") && !notes.contains("excursion"), "{notes}");
    assert_none(&folder.detect_events("model march.csv"));
    for seed in 2..6 {
        assert_none(&folder.events_in_april(&flushed(seed, 700, 200)));
    }

    // The same sensor the other way, far less or far more; and another sensor during a flush.
    for by in [-15.0, 4.0, 45.0] {
        assert_one(&folder.events_in_april(&moved(pump(2, 700), FLOW, 400..700, by)), "process", "Flow", 401..415);
    }
    let events = folder.events_in_april(&moved(flushed(2, 700, 200), VIBRATION, 210..700, 0.8));
    assert!(events.iter().any(|event| (211..215).contains(&event.start)), "{events:#?}");
}

#[test]
fn a_kept_period_may_be_faint_noisy_or_frozen() {
    let faint = |seed: u64| moved(pump(seed, 2000), VIBRATION, 1000..1100, 0.15);
    let noisy = |seed: u64| {
        let mut minutes = pump(seed, 2000);
        minutes[1000..1100].iter_mut().for_each(|minute| minute[SPEED] += 4.0 * (minute[SPEED] - 1450.0));
        minutes
    };
    let frozen = |seed: u64| {
        let mut minutes = pump(seed, 2000);
        minutes[1000..1100].iter_mut().for_each(|minute| minute[TEMPERATURE] = 60.25);
        minutes
    };
    for history in [faint, noisy, frozen] {
        assert!(!Folder::with_plant_file("", &history(1)).detect_events("model march.csv").is_empty());
        let folder = Folder::with_plant_file("keep = ['1001-1100']", &history(1));
        assert_none(&folder.detect_events("model march.csv"));
        assert_none(&folder.events_in_april(&history(2)));
        assert_one(&folder.events_in_april(&moved(pump(3, 700), FLOW, 400..700, 4.0)), "process", "Flow", 401..415);
    }
}

#[test]
fn a_kept_date_is_quiet_even_if_the_fit_never_saw_it() {
    let folder = Folder::with_plant_file("keep = ['2026-04-01T03:00/2026-04-01T09:00']", &pump(1, 1000));
    let notes = folder.fit_notes();
    assert!(notes.contains("no training row lies in"), "{notes}");
    assert_none(&folder.events_in_april(&flushed(2, 700, 200)));
}

#[test]
fn a_recalibrated_sensor_is_accepted_from_a_short_stretch() {
    for plant in ["", "sensors.Load.role = 'input'"] {
        let folder = Folder::with_plant_file(plant, &pump(1, 2000));
        // A new zero, a new gain, and another unit.
        type Change = fn(f64) -> f64;
        let changes: [(usize, &str, Change); 3] = [
            (TEMPERATURE, "Temperature", |reading| reading + 3.0),
            (FLOW, "Flow", |reading| 1.2 * reading),
            (VIBRATION, "Vibration", |reading| reading / 25.4),
        ];
        for (sensor, name, change) in changes {
            let mut minutes = moved(pump(2, 1200), SPEED, 900..1200, 9.0);
            minutes.iter_mut().for_each(|minute| minute[sensor] = change(minute[sensor]));
            let events = folder.events_in_april(&minutes);
            assert!(events.iter().any(|event| event.start < 20 && event.sensor_1 == name), "{events:#?}");
            let notes = folder.notes_of(&format!("rebaseline model april.csv --sensor {name} --rows 1-100 -o new"));
            assert!(notes.contains(&format!("accepted {name} at")), "{notes}");
            assert_one(&folder.detect_events("new april.csv"), "process", "Speed", 901..915);
        }
        folder.fail("rebaseline model april.csv --sensor Flwo -o new", "did you mean \"Flow\"?");
        folder.fail("rebaseline model april.csv --sensor Flow --rows 1-5 -o new", "give a longer one");
    }
}

#[test]
fn a_model_scores_on_when_a_column_is_gone() {
    let folder = Folder::with_plant_file("", &pump(1, 1000));
    let without = |columns: &[usize]| {
        let line = |line: &str| {
            let cells = line.split(',').enumerate().filter(|(column, _)| !columns.contains(column));
            cells.map(|(_, cell)| cell).collect::<Vec<_>>().join(",") + "\n"
        };
        csv(4, &moved(pump(2, 400), VIBRATION, 300..400, 0.5)).lines().map(line).collect::<String>()
    };
    folder.write("april.csv", without(&[1 + PRESSURE]));
    assert!(folder.notes_of("detect model april.csv").contains("no column is called \"Pressure\"; scoring goes on"));
    let events = folder.detect_events("model april.csv");
    let seen: Vec<(&str, &str)> = events.iter().map(|event| (&*event.kind, &*event.sensor_1)).collect();
    assert_eq!(seen, [("process", "Vibration"), ("sensor", "Pressure")]);
    assert_eq!(folder.feed("watch model", &without(&[1 + PRESSURE])).rows(), folder.verdicts());
    folder.write("april.csv", without(&[1, 2, 3]));
    folder.fail("detect model april.csv", "no column is called");
}

#[test]
fn a_checkpoint_carries_its_streams_and_events_over_to_a_new_model() {
    let folder = Folder::with_plant_file("", &pump(1, 1000));
    folder.succeed("fit march.csv --config plant.toml --seed 1 -o same");
    folder.succeed("fit march.csv --config plant.toml --columns Vibration,Speed,Flow,Load -o fewer");
    let text = csv(4, &moved(moved(pump(2, 900), FLOW, 50..70, 9.0), VIBRATION, 400..900, 0.6));
    let lines: Vec<&str> = text.lines().collect();
    let watch = |model: &str, part: std::ops::Range<usize>| {
        folder
            .feed(&format!("watch {model} --checkpoint state"), &format!("{}\n{}\n", lines[0], lines[part].join("\n")))
    };
    let open = watch("model", 1..501).rows().pop().unwrap()["event"].clone();
    assert_eq!(open, "2");
    // Ten rows come twice each time.
    for (model, first) in [("same", 501), ("fewer", 601), ("model", 701)] {
        let answer = watch(model, first - 10..first + 100).says("carried 1 stream(s) with 1 open event(s) over");
        let rows = answer.rows();
        assert_eq!(rows.len(), 100);
        assert!(rows.iter().all(|row| row["event"] == open && row["sensor_1"] == "Vibration"), "{model}: {rows:?}");
    }
    folder.write("other.csv", crate::support::plant());
    folder.succeed("fit other.csv --method pca -o other");
    folder.feed("watch other --checkpoint state", &crate::support::plant()).fails("of another plant");
}

#[test]
#[ignore = "needs the data sets"]
fn a_recalibrated_bearing_hides_no_failing_one() {
    let folder = Folder::new();
    let place = data("field/ims_bearing/test2");
    folder.succeed(&format!("fit {place}/train.csv.gz -o model"));
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(
        std::fs::File::open(format!("{place}/test.csv.gz")).unwrap(),
    ));
    let raise = |line: &str| {
        let mut cells: Vec<String> = line.split(',').map(str::to_owned).collect();
        cells[2] = cells[2].parse().map_or(cells[2].clone(), |reading: f64| (1.1 * reading).to_string());
        cells.join(",") + "\n"
    };
    folder.write("raised.csv", text.unwrap().lines().map(raise).collect::<String>());
    folder.command("rebaseline model raised.csv --rows 1-72 -o new").args(["--sensor", "Bearing 2"]).status().unwrap();
    for (model, for_the_second) in [("model", 1), ("new", 0)] {
        let events = folder.detect_events(&format!("{model} raised.csv"));
        let count = |sensor: &str| events.iter().filter(|event| event.sensor_1 == sensor).count();
        assert!(count("Bearing 2") == for_the_second && count("Bearing 1") > 0, "{model}: {events:#?}");
    }
}
