//! The forms in which rows come, and their verdicts.

use serde_json::Value;

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

/// A way to write rows.
type Form<'a> = &'a dyn Fn(&[Sample]) -> String;

#[test]
fn every_form_gets_the_verdicts_of_detect() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let detected = folder.detect(&wide(&samples), "").rows();
    let server = Server::start(&folder, "");
    let metric = |sample: &Sample| {
        format!(
            r#"{{"fields":{{{}}},"name":"opcua","tags":{{"host":"a"}},"timestamp":{}}}"#,
            sample.members(),
            sample.unix_time()
        )
    };
    let batch =
        |samples: &[Sample]| format!(r#"{{"metrics":[{}]}}"#, samples.iter().map(metric).collect::<Vec<_>>().join(","));
    let forms: [(&str, Form); 6] = [
        ("csv", &wide),
        ("windows", &|samples| format!("\u{feff}{}", wide(samples).trim_end().replace('\n', "\r\n"))),
        ("json", &json_lines),
        ("long", &|samples| long(&melted(samples, 0))),
        ("telegraf", &|samples| lines("", samples, metric)),
        ("batched", &batch),
    ];
    for (asset, form) in forms {
        let post = |samples: &[Sample]| {
            request(&server.address, &format!("POST /rows?asset={asset}"), &[], form(samples).as_bytes())
                .unwrap()
                .lines()
        };
        let verdicts: Vec<Value> = samples[..5].chunks(1).chain(samples[5..].chunks(200)).flat_map(post).collect();
        assert_eq!(verdicts.len(), samples.len(), "{asset}");
        assert_as_detected(&verdicts, &detected);
        let last = &verdicts[599];
        assert!(last["stream"] == asset && last["alarm"] == 1 && last["sensor_1"] == "Temp", "{last}");
    }

    assert_eq!(post_zipped(&server, wide(&samples).as_bytes()).lines().len(), samples.len());
}

#[test]
fn senders_at_the_same_time_get_their_own_verdicts() {
    let folder = Folder::fitted_on_clean_rows();
    let server = Server::start(&folder, "--stream asset");
    let runs: Vec<Vec<Sample>> = (0..6).map(|seed| history(90, seed + 2, 60)).collect();
    let detected: Vec<_> = runs.iter().map(|run| folder.detect(&wide(run), "").rows()).collect();
    let send = |number: usize| {
        let asset = format!("pump {number}");
        for samples in runs[number].chunks(3) {
            let verdicts = server.post(&of_asset(&asset, samples)).lines();
            assert!(verdicts.len() == 3 && verdicts.iter().all(|verdict| verdict["stream"] == *asset));
            assert_as_detected(&verdicts, &detected[number]);
        }
    };
    std::thread::scope(|scope| {
        for number in 0..runs.len() {
            scope.spawn(move || send(number));
        }
    });
}

#[test]
fn the_demo_has_one_pump_that_degrades() {
    let mut server = Server::spawn(Folder::new().command("demo --serve --listen 127.0.0.1:0").current_dir("."));
    let is_worn = |asset: &Value| asset["summary"].as_str().is_some_and(|summary| summary.starts_with("Vibration"));
    let worst = wait_for("the worn pump", || server.assets().into_iter().next().filter(is_worn));
    assert_eq!(worst["asset"], "simulated pump 4");
    assert_eq!(server.assets().len(), 6);
    server.process.stop();
}
