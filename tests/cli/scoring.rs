//! `detect` and `watch`: their columns, and that they agree.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::*;

/// Gives `watch` a line at a time, and waits for each answer before the next.
fn line_by_line(folder: &Folder, arguments: &str, header: &str, lines: &[&str]) -> String {
    let mut child = folder.command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut answers = String::new();
    writeln!(input, "{header}").unwrap();
    for (index, line) in lines.iter().enumerate() {
        writeln!(input, "{line}").unwrap();
        // The first answer comes with the header.
        let answer_lines = if index == 0 { 2 } else { 1 };
        for _ in 0..answer_lines {
            assert_ne!(output.read_line(&mut answers).unwrap(), 0);
        }
    }
    drop(input);
    assert!(child.wait().unwrap().success());
    answers
}

#[test]
fn the_default_monitor_finds_and_blames_a_fault_and_watch_agrees_across_a_restart() {
    let folder = Folder::with_model("--epochs 2");
    let detected = rows(&folder.succeed("detect model plant.csv --events events.csv"));
    assert_eq!((detected[399]["row"].as_str(), detected[399]["time"].as_str()), ("400", "2026-03-01 06:40"));
    assert!(detected[300..350].iter().filter(|row| row["alarm"] == "1").count() <= 2);
    assert!(detected[353..].iter().all(|row| row["alarm"] == "1" && row["sensor_1"] == "Outlet"));
    let event = rows(&folder.read("events.csv")).pop().unwrap();
    let found = ["start", "end", "open", "sensor_1", "start_time"].map(|key| event[key].as_str());
    assert_eq!(found, ["351", "400", "1", "Outlet", "2026-03-01 05:51"]);

    let plant = plant();
    let lines: Vec<_> = plant.lines().collect();
    let watch = |part| rows(&line_by_line(&folder, "watch model --checkpoint state", lines[0], part));
    assert_same_scores(&[watch(&lines[1..361]), watch(&lines[361..])].concat(), &detected);
}

#[test]
fn interleaved_streams_score_as_they_do_alone() {
    let folder = Folder::with_model("--method scan");
    let plant = plant();
    let lines: Vec<_> = plant.lines().collect();
    let header = format!("asset,{}", lines[0]);
    let turns = (1..=60).flat_map(|row| [format!("a,{}", lines[row]), format!("b,{}", lines[340 + row])]);
    let turns: Vec<_> = turns.collect();
    folder.write("fleet.csv", format!("{header}\n{}\n", turns.join("\n")));
    let detected = rows(&folder.succeed("detect model fleet.csv --stream asset"));
    let turns: Vec<_> = turns.iter().map(String::as_str).collect();
    assert_same_scores(&rows(&line_by_line(&folder, "watch model --stream asset", &header, &turns)), &detected);
    for (name, range) in [("a", "1-60"), ("b", "341-400")] {
        let alone = rows(&folder.succeed(&format!("detect model plant.csv --rows {range}")));
        let own = detected.iter().filter(|row| row["stream"] == name).zip(&alone);
        let renumbered = own.map(|(row, alone)| row.clone().into_iter().chain([("row".into(), alone["row"].clone())]));
        assert_same_scores(&renumbered.map(Row::from_iter).collect::<Vec<_>>(), &alone);
    }
}

#[test]
fn a_bad_line_does_not_stop_watch() {
    let folder = Folder::with_model("--method pca");
    let lines = ["0.1,2705,90,1", "0.1,2705", "0.1,Bad,90,1", "0.1,2705,90,2"];
    let answers = rows(&line_by_line(&folder, "watch model", "Feed,Level,Outlet,Mode", &lines));
    let found: Vec<_> = answers.iter().map(|row| (row["status"].as_str(), row["alarm"].as_str())).collect();
    assert_eq!(found, [("ok", "0"), ("no-data", "0"), ("missing", "0"), ("ok", "1")]);
    assert_eq!(answers[3]["sensor_1"], "Mode");
}

#[test]
fn rows_keep_their_numbers_and_shares_add_up() {
    let folder = Folder::with_model("--method mahalanobis");
    let output = folder.succeed("detect model plant.csv --rows 391- --shares --format jsonl");
    let first: serde_json::Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
    assert_eq!((output.lines().count(), &first["row"]), (10, &391.into()));
    let shares = ["Feed", "Level", "Outlet", "Mode"].map(|name| first[format!("share_{name}")].as_f64().unwrap());
    assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-5 && shares[2] > 0.5, "{shares:?}");
}

#[test]
fn expected_values_come_in_the_units_of_their_sensors() {
    let folder = Folder::with_model("--method mahalanobis");
    let output = folder.succeed("detect model plant.csv --expected --format jsonl");
    let data = plant();
    let outlet = data.lines().next().unwrap().split(',').position(|name| name == "Outlet").unwrap();
    let is_outside = |(verdict, row): (&str, &str)| {
        let verdict: serde_json::Value = serde_json::from_str(verdict).unwrap();
        let reading: f64 = row.split(',').nth(outlet).unwrap().parse().unwrap();
        (reading - verdict["expected_Outlet"].as_f64().unwrap()).abs() > verdict["band_Outlet"].as_f64().unwrap()
    };
    let outside: Vec<bool> = output.lines().zip(data.lines().skip(1)).map(is_outside).collect();
    assert!(outside[..300].iter().filter(|&&outside| outside).count() <= 3 && !outside[390..].contains(&false));
    assert!(!folder.succeed("detect model plant.csv").contains("expected_"));
}

#[test]
fn a_sensor_name_never_becomes_a_formula() {
    let folder = Folder::new();
    folder.write("plant.csv", plant().replacen("Outlet", "\"=SUM(1,\"\"2\"\")\"", 1));
    folder.succeed("fit plant.csv --rows 1-300 --method pca -o model");
    assert!(folder.succeed("detect model plant.csv --rows 400").contains(",\"'=SUM(1,\"\"2\"\")\","));
}

#[test]
fn the_false_alarm_rate_changes_without_a_refit() {
    let folder = Folder::with_model("--method pca");
    folder.succeed("fit plant.csv --rows 1-300 --method pca --false-alarms 20% -o loose");
    let loose = folder.succeed("detect loose plant.csv");
    assert_eq!(folder.succeed("detect model plant.csv --false-alarms 0.2"), loose);
    assert_ne!(folder.succeed("detect model plant.csv"), loose);
}

#[test]
fn inspect_shows_the_settings_that_were_read_and_adapted() {
    let folder = Folder::new();
    folder.write("plant.csv", plant());
    folder.write("settings.toml", "methods = ['smk-dca']\nepochs = 1\nlimit = 'training'\n[smk-dca]\ngrid = 3\n");
    folder.succeed("fit plant.csv --rows 1-300 --config settings.toml -o model");
    let text = folder.succeed("inspect model");
    for words in ["grid = 3", "window = 75", "window went down from 200 to 75", "expect far more", "any change"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    assert!(folder.succeed("devices").starts_with("1  "));
}

#[test]
fn rows_labelled_as_faulty_are_not_learnt() {
    let folder = Folder::new();
    folder.write("plant.csv", labelled_plant(351));
    folder.succeed("fit plant.csv --label broken --method mahalanobis -o model");
    assert!(rows(&folder.succeed("detect model plant.csv"))[350..].iter().all(|row| row["alarm"] == "1"));
}

#[cfg(unix)]
#[test]
fn a_signal_to_stop_saves_the_checkpoint() {
    let folder = Folder::with_model("--method scan");
    let mut child =
        folder.command("watch model --checkpoint state").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    input.write_all(plant().as_bytes()).unwrap();
    assert!(output.nth(400).unwrap().unwrap().starts_with("400,"));
    std::process::Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(
        rows(&line_by_line(&folder, "watch model --checkpoint state", "Feed,Level,Outlet,Mode", &["0,2705,90,1"]))[0]["row"],
        "401"
    );
}
