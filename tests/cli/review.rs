//! `review`.

use crate::pages::page_data;
use crate::stopping_pump::{Readings, pump, time, with_stops};
use crate::support::{Folder, Row, data, rows};

/// The plant file that is proposed for a `history`.
fn review(folder: &Folder, history: &str) -> toml::Table {
    folder.succeed(&format!("review {history} -o plant.toml --report review.html"));
    folder.read("plant.toml").parse().unwrap()
}

/// The events that a model with the proposed plant file finds in the `history` itself.
fn events_with_proposal(folder: &Folder, history: &str) -> Vec<Row> {
    folder.succeed(&format!("fit {history} --config plant.toml -o model"));
    folder.succeed(&format!("detect model {history} -o scores.csv --events events.csv"));
    rows(&folder.read("events.csv"))
}

#[test]
fn it_finds_what_a_raw_history_holds_and_its_file_fits_a_model_that_sees_the_old_fault() {
    let folder = Folder::new();
    let history = pump(4000, 1, |row, values| {
        with_stops(row, values);
        match row {
            601..=640 => values.spare = -9999.0,
            1501..=1580 => values.temp += 6.0,
            2501..=2700 => values.ambient = 20.5,
            _ => {}
        }
    });
    let hours = |row: usize| if row == 0 { "Hours".to_owned() } else { format!("{:.3}", 900.0 + row as f64 / 60.0) };
    let lines = history.lines().enumerate().map(|(row, line)| format!("{line},{}\n", hours(row)));
    folder.write("history.csv", lines.collect::<String>());

    let plant = review(&folder, "history.csv");
    let text = folder.read("plant.toml");
    assert_eq!(plant["running"]["sensor"].as_str(), Some("Speed"), "{text}");
    assert!(plant["exclude"].as_array().unwrap().len() <= 2, "{text}");
    let old_fault = format!("    \"{}/{}\",  # likely an old fault, in Temp", time(1501), time(1580));
    for words in [&old_fault, "-9999 in Spare", "frozen readings of Ambient", "a leap will alarm: Hours"] {
        assert!(text.contains(words), "{words}: {text}");
    }

    let page = page_data(&folder.read("review.html"));
    assert_eq!(page["sensors"].as_array().unwrap().len(), 6);
    assert!(page["periods"].as_array().unwrap().iter().any(|period| period["from"] == 1500 && period["to"] == 1580));
    assert!(page["sensors"][4]["actual"][620].is_null() && page["sensors"][4]["periods"][0]["from"] == 600);
    assert_eq!([&page["steps"]["marks"][350], &page["steps"]["marks"][250]], [8, 0]);

    let mut events = events_with_proposal(&folder, "history.csv");
    events.retain(|event| event["kind"] == "process");
    let start = |event: &Row| event["start"].parse::<usize>().unwrap();
    assert!(events.iter().any(|event| (1501..1510).contains(&start(event))), "{events:?}");
    assert!(events.iter().all(|event| !(100..160).contains(&((start(event) + 200) % 500))), "{events:?}");
}

#[test]
fn grades_a_standby_pump_and_pumps_that_take_turns_give_no_run_condition() {
    let folder = Folder::new();
    fn other_grade(values: &mut Readings) {
        values.speed -= 300.0;
        values.flow -= 20.0;
        values.temp -= 9.0;
        values.spare = 0.0;
    }
    fn standby(values: &mut Readings) {
        values.spare = 0.0;
    }
    for change in [other_grade, standby] {
        folder.write(
            "history.csv",
            pump(2000, 2, |row, values| {
                if row % 400 < 200 {
                    change(values)
                }
            }),
        );
        assert!(!review(&folder, "history.csv").contains_key("running"));
    }
    let in_turn = |row: usize, values: &mut Readings| {
        if row % 400 < 200 {
            values.speed = 0.0;
            values.flow = 0.0;
        } else {
            values.ambient = 0.0;
            values.spare = 0.0;
        }
    };
    folder.write("history.csv", pump(2000, 2, in_turn));
    assert!(!review(&folder, "history.csv").contains_key("running"));
    assert!(folder.read("plant.toml").contains("mode 2, 50% of the rows"));
}

#[test]
fn a_clean_history_gets_no_period_names_stay_text_and_an_edited_file_is_kept() {
    let folder = Folder::new();
    folder.write("history.csv", pump(1000, 3, |_, _| ()).replace("Spare", "\"a\"\"]<img>\\\""));
    folder.write("plant.toml", "keep = [\"1-9\"]");
    assert!(review(&folder, "history.csv")["exclude"].as_array().unwrap().is_empty());
    assert_eq!(folder.read("plant.toml.1"), "keep = [\"1-9\"]");
    assert!(!folder.read("review.html").contains("<img"));
    let with_sensors: toml::Table = folder.read("plant.toml").replace("# [sensors", "[sensors").parse().unwrap();
    assert!(with_sensors["sensors"].get("a\"]<img>\\").is_some());
    folder.fail("review history.csv -o history.csv", "uses that file already");
    folder.fail("review history.csv --rows 1-9 -o other.toml", "too few rows");
}

#[test]
#[ignore = "needs the data sets in FORESHOCK_DATA"]
fn the_fault_of_a_real_plant_is_proposed_and_then_raises_an_event() {
    let folder = Folder::new();
    let history = data("plant/real_process_data.csv");
    let plant = review(&folder, &history);
    let is_the_fault = |period: &toml::Value| period.as_str().is_some_and(|period| period.starts_with("2018-01-02T06"));
    assert!(plant["exclude"].as_array().unwrap().iter().any(is_the_fault), "{plant}");
    let events = events_with_proposal(&folder, &history);
    assert!(events.iter().any(|event| event["start_time"].starts_with("2018-01-02 06")), "{events:?}");
}
