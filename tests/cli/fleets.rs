//! One model for like assets that differ in level and scale.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::pumps::*;
use crate::support::{Folder, Row, assert_same_scores, rows};

const FAILING: u64 = 17;

/// How the assets of a fleet compare.
#[derive(Clone, Copy, PartialEq)]
enum Scales {
    Alike,
    /// Each sensor of each has its own gain and zero.
    Own,
}

/// `count` rows of each of the `assets`. From the row `onset`, the vibration of one creeps up by a deviation in 50 rows.
fn fleet(month: usize, assets: Range<u64>, count: usize, onset: Option<usize>, scales: Scales) -> String {
    let asset = |asset: u64| {
        let mut rng = fastrand::Rng::with_seed(asset);
        let mut minutes = pump(1000 * month as u64 + asset, count);
        if let Some(onset) = onset.filter(|_| asset == FAILING) {
            for (since_onset, minute) in minutes[onset..].iter_mut().enumerate() {
                minute[VIBRATION] += 0.002 * since_onset as f64;
            }
        }
        if scales == Scales::Own {
            for sensor in LOAD..=SPEED {
                let gain = 0.5 + 1.5 * rng.f64();
                let zero = 10.0 * rng.f64();
                minutes.iter_mut().for_each(|minute| minute[sensor] = gain * minute[sensor] + zero);
            }
        }
        minutes
    };
    let all: Vec<(u64, Vec<Minute>)> = assets.map(|number| (number, asset(number))).collect();
    let line = |row: usize| {
        all.iter().map(move |(asset, minutes)| format!("{},pump{asset},{}\n", time(month, row), cells(&minutes[row])))
    };
    format!("time,asset,{HEADER}\n{}", (0..count).flat_map(line).collect::<String>())
}

/// Asserts that the failing pump has the highest score and an event for its vibration, and that at most two others do.
#[track_caller]
fn assert_only_the_failing_one(folder: &Folder, model: &str) -> Vec<Row> {
    let events = folder.detect_events(&format!("{model} april.csv --stream asset --expected"));
    let rows = folder.verdicts();
    let score = |row: &&Row| row["score"].parse::<f64>().unwrap();
    assert_eq!(rows.iter().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap()["stream"], "pump17");
    assert!(events.iter().any(|event| event.stream == "pump17" && event.sensor_1 == "Vibration"), "{events:#?}");
    let assets: BTreeSet<&String> = events.iter().map(|event| &event.stream).collect();
    assert!(assets.len() <= 1 + 2, "{assets:?}");
    rows
}

#[test]
fn of_fifty_scaled_copies_the_failing_one_stands_out() {
    let folder = Folder::new();
    folder.write("march.csv", fleet(3, 0..50, 400, None, Scales::Own));
    folder.write("april.csv", fleet(4, 0..50, 600, Some(400), Scales::Own));
    let notes = folder.notes_of("fit march.csv --stream asset -o model");
    assert!(notes.contains("each of 50 asset(s) is measured against its own level and scale"), "{notes}");
    let scored = assert_only_the_failing_one(&folder, "model");
    // Expected values are in each asset's own readings.
    let outside = scored.iter().zip(rows(&folder.read("april.csv"))).filter(|(row, read)| {
        let number = |cell: &String| cell.parse::<f64>().unwrap();
        (number(&row["expected_Flow"]) - number(&read["Flow"])).abs() > number(&row["band_Flow"])
    });
    assert!((1..300).contains(&outside.count()));
}

#[test]
fn a_new_asset_learns_its_baseline_from_its_first_stretch() {
    let folder = Folder::new();
    folder.write("plant.toml", "baselines = 'own'");
    folder.write("one.csv", csv(3, &pump(1, 2000)));
    folder.succeed("fit one.csv --config plant.toml -o model");
    folder.write("march.csv", fleet(3, 60..70, 1000, None, Scales::Own));
    folder.succeed("fit march.csv --stream asset -o fleet");
    folder.write("april.csv", fleet(4, 0..50, 700, Some(500), Scales::Own));
    assert!(folder.notes_of("detect fleet april.csv --stream asset").contains("no baseline for \"pump0\""));
    for model in ["model", "fleet"] {
        let rows = assert_only_the_failing_one(&folder, model);
        assert!(rows[..50 * 200].iter().all(|row| row["status"] == "warming" && row["alarm"] == "0"));
    }

    // A restart, within the stretch or after it, changes nothing.
    let text = fleet(4, 16..19, 400, Some(300), Scales::Own);
    let lines: Vec<&str> = text.lines().collect();
    let watch = |part: Range<usize>| {
        let input = format!("{}\n{}\n", lines[0], lines[part].join("\n"));
        folder.feed("watch fleet --stream asset --checkpoint state", &input).rows()
    };
    let found = [watch(1..301), watch(301..751), watch(751..1201)].concat();
    assert_same_scores(&found, &folder.feed("watch fleet --stream asset", &text).rows());
}

#[test]
fn assets_that_read_alike_share_their_baseline() {
    let folder = Folder::new();
    folder.write("march.csv", fleet(3, 0..10, 300, None, Scales::Alike));
    assert!(!folder.notes_of("fit march.csv --stream asset --method scan -o model").contains("own level"));
    // So a new one that is faulty from its first row has an event.
    folder.write("april.csv", fleet(4, 17..18, 200, Some(0), Scales::Alike));
    assert_one(&folder.detect_events("model april.csv --stream asset"), "process", "Vibration", 1..150);
}

#[test]
fn one_asset_of_a_fleet_can_be_rebaselined() {
    for scales in [Scales::Own, Scales::Alike] {
        let folder = Folder::new();
        folder.write("march.csv", fleet(3, 0..3, 1000, None, scales));
        folder.write("plant.toml", QUICK);
        folder.succeed("fit march.csv --stream asset --config plant.toml -o model");
        let replaced = |text: String| {
            let line = |line: &str| match line.rsplit_once(',') {
                Some((rest, speed)) if line.contains("pump1,") => {
                    format!("{rest},{}\n", speed.parse::<f64>().unwrap() + 50.0)
                }
                _ => format!("{line}\n"),
            };
            text.lines().map(line).collect::<String>()
        };
        folder.write("april.csv", replaced(fleet(4, 0..3, 400, None, scales)));
        folder.write("stretch.csv", replaced(fleet(5, 1..2, 150, None, scales)));
        assert_one(&folder.detect_events("model april.csv --stream asset"), "process", "Speed", 1..10);
        folder.succeed("rebaseline model stretch.csv --stream asset --sensor Speed -o new");
        assert_none(&folder.detect_events("new april.csv --stream asset"));
        if scales == Scales::Own {
            folder.write("stretch.csv", replaced(fleet(5, 1..2, 1000, None, scales)));
            folder.succeed("rebaseline model stretch.csv --stream asset --sensor * -o new");
            assert_none(&folder.detect_events("new april.csv --stream asset"));
        }
    }
}
