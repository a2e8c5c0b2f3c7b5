//! `evaluate`.

use serde_json::Value;

use crate::stopping_pump::{pump, time};
use crate::support::{Folder, labelled_plant, rows};

/// What `evaluate model` prints with these `arguments` and `--json`.
fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(&format!("evaluate model {arguments} --json"))).unwrap()
}

#[test]
fn an_onset_and_a_label_count_the_alarms_that_detect_gives() {
    let folder = Folder::with_model("--method mahalanobis --false-alarms 10%");
    folder.write("labelled.csv", labelled_plant(341));
    let alarms: Vec<_> =
        rows(&folder.succeed("detect model plant.csv --rows 301-")).iter().map(|row| row["alarm"] == "1").collect();
    let count = |alarms: &[bool]| alarms.iter().filter(|&&alarm| alarm).count();

    let by_onset = json(&folder, "plant.csv --rows 301- --onset 341")["pooled"].clone();
    assert_eq!(by_onset["faulty_rows"], 60);
    assert_eq!(by_onset["false_alarms"], count(&alarms[..40]));
    assert_eq!(by_onset["true_alarms"], count(&alarms[40..]));
    assert_eq!(by_onset["delay"], alarms[40..].iter().position(|&alarm| alarm).unwrap() as f64);
    assert_eq!(json(&folder, "labelled.csv --rows 301- --label broken")["pooled"], by_onset);
}

#[test]
fn files_are_pooled_and_normal_runs_are_kept_apart() {
    let folder = Folder::with_model("--method mahalanobis");
    let arguments = "plant.csv plant.csv --rows 301- --onset 351 --normal plant.csv";
    let all = json(&folder, arguments);
    assert_eq!([&all["files"][1]["rows"], &all["pooled"]["rows"], &all["pooled"]["stretches"]], [100, 200, 2]);
    assert_eq!([&all["normal_files"][0]["rows"], &all["normal_pooled"]["faulty_rows"]], [100, 0]);
    assert!(all["normal_pooled"]["false_alarms"].as_u64().unwrap() >= 50);
    let text = folder.succeed(&format!("evaluate model {arguments}"));
    assert!(text.lines().any(|line| line.starts_with("| pooled") && line.contains("100.00%")), "{text}");
    assert!(json(&folder, "--normal plant.csv")["pooled"].is_null());

    folder.fail("evaluate model plant.csv --normal plant.csv", "--onset");
    folder.fail("evaluate model", "a model and its data");
    folder.fail("evaluate model plant.csv --onset 3 --label Mode", "cannot be used with");
    folder.fail("evaluate model plant.csv --onset 401", "end before the onset");
    folder.fail("evaluate model plant.csv --label absent", "absent");
}

/// With a model of a healthy pump, and a week of it in which `Temp` reads high in rows 2001-2050 and 8001-8300.
fn week_with_two_events() -> Folder {
    let folder = Folder::new();
    folder.write("history.csv", pump(3000, 1, |_, _| ()));
    let is_hot = |row: usize| (2001..=2050).contains(&row) || (8001..=8300).contains(&row);
    folder.write("week.csv", pump(10_080, 2, |row, values| values.temp += if is_hot(row) { 8.0 } else { 0.0 }));
    folder.succeed("fit history.csv --method mahalanobis --false-alarms 0.01% -o model");
    folder
}

#[test]
fn events_are_held_against_faults_given_as_times_or_periods() {
    let folder = week_with_two_events();
    let events = |arguments: &str| json(&folder, &format!("week.csv --on-delay 3 {arguments}"))["events"].clone();
    let failure = time(8300).replace(":00", ":30");

    let foretold = events(&format!("--fault {failure} --fault {}/{} --warning 12h", time(5001), time(5100)));
    assert_eq!([&foretold["caught"], &foretold["false_call_outs"]], [1, 1], "{foretold}");
    assert_eq!(foretold["faults"][0]["caught"], false);
    // The event opens with its third alarm.
    assert_eq!(foretold["faults"][1]["called_out"], time(8003));
    assert_eq!(foretold["faults"][1]["warning_seconds"], 297.5 * 60.0);
    let normal_weeks = (10_080.0 - 820.0 - 721.0) / 10_080.0;
    assert!((foretold["false_call_outs_a_week"].as_f64().unwrap() * normal_weeks - 1.0).abs() < 1e-3, "{foretold}");

    let too_early = events(&format!("--fault {failure} --warning 1h"));
    assert_eq!([&too_early["caught"], &too_early["false_call_outs"]], [0, 2]);
    assert_eq!(too_early["faults"][0]["event_stood"], true);
    assert_eq!(events(&format!("--fault {} --rows 1-8200", time(8300)))["caught"], 1);
    assert_eq!(events("--onset 8001")["faults"][0]["warning_rows"], -2);
    assert_eq!(json(&folder, "week.csv --fault 8001-8300")["pooled"]["true_alarms"], 300);

    let text = folder.succeed(&format!("evaluate model week.csv --on-delay 3 --fault {failure}"));
    assert!(text.contains("5 h early") && text.contains("Caught 1 of 1 fault(s). 1 false call-out(s)"), "{text}");
    assert!(!text.contains("false alarms"), "the warnings of a failure are no false alarms: {text}");
    assert!(!text.contains("by chance"), "{text}");
    let text = folder.succeed(&format!("evaluate model week.csv --on-delay 3 --fault {failure} --warning 1h"));
    assert!(text.contains("give a longer --warning"), "{text}");
    // With a call-out every few hours, any fault has one in the days before it.
    let text =
        folder.succeed(&format!("evaluate model week.csv --on-delay 1 --false-alarms 1% --fault {}", time(5000)));
    assert!(text.contains("Caught 1 of 1") && text.contains("would catch 1.0 by chance"), "{text}");
    folder.fail("evaluate model week.csv --fault 2025-01-01T00:00", "no row lies in the fault");
    folder.fail("evaluate model week.csv --fault soon", "is not a period");
}

#[test]
fn a_walk_forward_fits_on_the_past_alone_and_says_what_to_expect() {
    let folder = week_with_two_events();
    let walk = json(&folder, "week.csv");
    let of_legs = |key: &str| -> Vec<u64> { (0..4).map(|leg| walk["legs"][leg][key].as_u64().unwrap()).collect() };
    assert_eq!(of_legs("training_rows"), [3360, 5040, 6720, 8400]);
    assert_eq!(of_legs("false_call_outs"), [0, 0, 1, 0]);
    assert!((walk["events"]["false_call_outs_a_week"].as_f64().unwrap() - 1.5).abs() < 0.01, "{walk}");

    folder.write("plant.toml", "methods = [\"mahalanobis\"]\nfalse_alarms = 0.0001");
    let text = folder.succeed(&format!("evaluate week.csv --config plant.toml --fault {}", time(8300)));
    assert!(text.contains("Caught 1 of 1") && text.contains("Expect call-outs at 0.0 a week"), "{text}");
    folder.fail("evaluate week.csv --rows 1-60", "cannot walk forward");
}

#[test]
fn the_promise_of_a_fit_allows_for_the_drift_in_its_history_and_for_no_other() {
    let folder = Folder::new();
    // The rate that is promised at most, and the one that comes, if `Flow` creeps by this much a row.
    let promised_and_found = |creep: f64| {
        folder.write("history.csv", pump(6000, 4, |row, values| values.flow += creep * row as f64));
        folder.succeed("fit history.csv --rows 1-3000 -o model");
        let model: Value = serde_json::from_str(&folder.succeed("inspect model --json")).unwrap();
        let found = json(&folder, "--normal history.csv --rows 3001-");
        let promised = model["likely_false_alarms"][1].as_f64().unwrap();
        (promised, found["normal_pooled"]["false_alarm_rate"].as_f64().unwrap())
    };
    let (promised, found) = promised_and_found(0.0);
    assert!(found < promised && promised < 0.04, "{promised} {found}");
    assert!(!folder.succeed("inspect model").contains("The history drifts"));
    for creep in [0.0002, 0.001] {
        let (promised, found) = promised_and_found(creep);
        assert!(found > 0.1 && promised > 0.8 * found, "{creep}: {promised} {found}");
        assert!(folder.succeed("inspect model").contains("The history drifts"));
    }
}
