//! `report`, and its page in a browser.

use std::process::Command;

use foreshock::report::Report;
use foreshock::stats::random::normal;
use foreshock::{Config, Gpu, Method, Model, Table};
use serde_json::{Value, json};

use crate::pages::{Mark, marked, page_data};
use crate::stopping_pump::{pump, time, with_stops};
use crate::support::{Folder, rows};

const MARKUP: &str = "</script><img id=injected>{title}&amp";

/// The page of a run in which only the sensor called [`MARKUP`] ever leaves its mean: at the `spikes`, from 0.
fn page_with_spikes(rows: usize, spikes: impl Fn(usize) -> bool) -> String {
    let gpu = Gpu::new().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let names = vec!["Feed".into(), MARKUP.into()];
    let history = Table::new(names.clone(), (0..1000).map(|_| normal(&mut rng)).collect()).unwrap();
    let model = Model::fit(&gpu, &[history], &Config::with_methods(&[Method::Mahalanobis])).unwrap();
    let mut report = Report::new(&gpu, &model.with_delays(1, 1).unwrap()).unwrap();
    // Readings that never changed would be a frozen feed.
    let noise = |row: usize| 0.001 * (1 + row % 7) as f64;
    let values = (0..rows).flat_map(|row| [noise(row), noise(row) + if spikes(row) { 20.0 } else { 0.0 }]).collect();
    report.add(&Table::new(names, values).unwrap().with_times(vec![MARKUP.into(); rows]).unwrap()).unwrap();
    report.html(MARKUP)
}

/// The heading of the first section.
fn first_heading(page: &str) -> &str {
    page.split_once("<h2>").unwrap().1.split_once("</h2>").unwrap().0
}

#[test]
fn the_page_has_the_alarms_and_events_that_detect_gives() {
    let folder = Folder::with_model("--method mahalanobis");
    let verdicts = rows(&folder.succeed("detect model plant.csv --rows 301- --expected --events events.csv"));
    folder.succeed("report model plant.csv --rows 301- -o page.html");
    let page = folder.read("page.html");
    let event = &rows(&folder.read("events.csv"))[0];
    let picture = &page_data(&page)[0]["pictures"][0];
    assert_eq!(marked(picture, Mark::Alarm), verdicts.iter().map(|row| row["alarm"] == "1").collect::<Vec<_>>());
    assert_eq!(first_heading(&page), event["summary"]);
    assert!(page.contains(&format!("Since<b>{}</b>", event["start_time"])) && page.contains("For<b>50 min</b>"));

    let outlet = &picture["sensors"][0];
    let expected = outlet["base"].as_f64().unwrap() + outlet["expected"][80].as_f64().unwrap();
    assert!((expected - verdicts[80]["expected_Outlet"].parse::<f64>().unwrap()).abs() < 0.01);
    assert!(page.contains("<title>plant.csv</title>") && page.contains("Fitted mahalanobis") && !page.contains("://"));
    folder.fail("report model plant.csv -o plant.csv", "uses that file already");
}

#[test]
fn a_lasting_fault_leads_before_a_spike_and_stops_gaps_and_frozen_sensors_are_marked() {
    let folder = Folder::new();
    folder.write("history.csv", pump(3000, 1, with_stops));
    let today = pump(2000, 2, |row, values| {
        with_stops(row, values);
        match row {
            101..=110 => values.flow += 60.0,
            501..=700 => values.temp += 4.0,
            1001..=1200 => values.ambient = 20.5,
            _ => {}
        }
    });
    let without_gap = today.lines().enumerate().filter(|(row, _)| !(1601..=1700).contains(row));
    folder.write("today.csv", without_gap.map(|(_, line)| format!("{line}\n")).collect::<String>());
    let plant = "running = { sensor = \"Speed\", above = 100, settle = \"30m\" }\nsensors.Temp.unit = \"°C\"";
    folder.write("plant.toml", plant);
    folder.succeed("fit history.csv --config plant.toml --method mahalanobis -o model");
    folder.succeed("report model today.csv -o page.html");
    let page = folder.read("page.html");
    assert!(
        first_heading(&page).starts_with("Temp is 3.9 °C above") && page.contains(&format!("Since<b>{}", time(501))),
        "{}",
        first_heading(&page)
    );
    let picture = &page_data(&page)[0]["pictures"][0];
    for (mark, inside, outside) in
        [(Mark::Event, 600, 250), (Mark::SensorEvent, 1150, 600), (Mark::Off, 350, 250), (Mark::Gap, 1600, 1599)]
    {
        assert!(marked(picture, mark)[inside] && !marked(picture, mark)[outside], "{mark:?}");
    }
    assert_eq!(picture["sensors"][0]["unit"], "°C");
}

#[test]
fn fifty_scaled_pumps_are_ranked_with_the_failing_one_first() {
    let folder = Folder::new();
    let fleet = |seed: u64, failing: u64| {
        let lines = (0..50).flat_map(|asset| {
            let history = pump(300, seed + asset, |row, values| {
                values.temp += if asset == failing && row > 150 { 0.03 * (row - 150) as f64 } else { 0.0 };
                values.all().into_iter().for_each(|value| *value *= 1.0 + 0.02 * asset as f64);
            });
            history.lines().skip(1).map(|line| format!("{line},P{asset}\n")).collect::<Vec<_>>()
        });
        "time,Speed,Flow,Temp,Ambient,Spare,pump\n".to_owned() + &lines.collect::<String>()
    };
    folder.write("history.csv", fleet(0, 50));
    folder.write("fleet.csv", fleet(100, 37));
    folder.succeed("fit history.csv --stream pump -o model");
    folder.succeed("report model fleet.csv --stream pump -o page.html");
    let page = folder.read("page.html");
    assert!(
        first_heading(&page).starts_with("P37: Temp is") && page.contains("<a href=#asset-0>P37</a>"),
        "{}",
        first_heading(&page)
    );
    let assets = page_data(&page);
    let troubled = assets.as_array().unwrap().iter().filter(|asset| asset["events"] != json!([])).count();
    assert!(troubled <= 3 && page.matches("<article").count() == 50, "{troubled}");
    let temp = &assets[0]["pictures"][0]["sensors"][0];
    let expected = temp["base"].as_f64().unwrap() + temp["expected"][10].as_f64().unwrap();
    assert!((expected - 70.0 * 1.74).abs() < 1.0, "{expected}");

    folder.fail("report model fleet.csv --stream pump --asset east -o page.html", "no row belongs");
    folder.succeed("report model fleet.csv --stream pump --asset P1 -o page.html");
    let assets = page_data(&folder.read("page.html"));
    assert_eq!((assets.as_array().unwrap().len(), marked(&assets[0]["pictures"][0], Mark::Alarm).len()), (1, 300));
}

#[test]
fn one_alarm_among_many_rows_gets_a_close_up_and_many_events_stay_small() {
    let lone = &page_data(&page_with_spikes(300_000, |row| row == 1234))[0];
    let whole = &lone["pictures"][0];
    let step = 1234 / whole["steps"]["width"].as_u64().unwrap() as usize;
    assert_eq!(
        [marked(whole, Mark::Alarm)[step], marked(whole, Mark::Event)[step], marked(whole, Mark::Event)[step + 1]],
        [true, true, false]
    );
    assert!(whole["sensors"][0]["actual"][step].as_f64().unwrap() > 19.0);
    let event = &lone["events"][0];
    let close_up = &lone["pictures"][event["picture"].as_u64().unwrap() as usize]["steps"];
    assert_eq!([&close_up["width"], &close_up["rows"][event["from"].as_u64().unwrap() as usize]], [1, 1235]);

    let crowded = page_with_spikes(200_000, |row| row % 2 == 0);
    assert!(crowded.contains("The 500 worst of 100,000") && crowded.len() < 1_500_000, "{}", crowded.len());
    assert!(!crowded.contains("<img"));
    assert!(page_with_spikes(0, |_| false).contains("No rows"));
}

/// Looks at the page as a reader would, and leaves what it saw as the page's only text.
const PROBE: &str = r##"<script>
const chart = () => document.querySelector("canvas");
const alarmPixels = () => {
  const { data } = chart().getContext("2d").getImageData(0, 2, chart().width, 1);
  return data.filter((red, at) => at % 4 === 0 && red === 0xd1 && data[at + 1] === 0x33).length;
};
const seen = { zoomed: alarmPixels(), injected: document.getElementById("injected") !== null, title: document.title };
for (const key of ["ArrowLeft", "ArrowRight"]) {
  document.querySelectorAll("canvas")[1].dispatchEvent(new KeyboardEvent("keydown", { key }));
}
seen.tip = document.querySelector(".tip").textContent;
document.querySelector(".whole").click();
seen.whole = alarmPixels();
document.documentElement.textContent = JSON.stringify(seen);
</script>"##;

#[test]
#[ignore = "needs chromium on the PATH"]
fn a_browser_opens_on_a_lone_alarm_reads_it_by_keyboard_and_keeps_names_as_text() {
    let folder = Folder::new();
    folder.write("page.html", page_with_spikes(1_000_000, |row| row == 654_321) + PROBE);
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--window-size=1200,900"]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.path("page.html").metadata().unwrap()) == 0 {
        // Chromium does not start as root with its sandbox.
        chromium.arg("--no-sandbox");
    }
    let output =
        chromium.arg(format!("--user-data-dir={}", folder.path("profile").display())).arg(folder.path("page.html"));
    let dom = String::from_utf8(output.output().unwrap().stdout).unwrap();
    let text = dom.trim().trim_end_matches("</html>").rsplit('>').next().unwrap();
    let seen: Value =
        serde_json::from_str(&text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")).unwrap();
    assert!(matches!(seen["whole"].as_u64(), Some(1 | 2)) && seen["zoomed"].as_u64() > Some(5), "{seen}");
    assert_eq!((&seen["injected"], &seen["title"]), (&json!(false), &json!(MARKUP)));
    assert!(seen["tip"].as_str().unwrap().contains(&format!("alarm, in an event\n{MARKUP}: 20")), "{seen}");
}
