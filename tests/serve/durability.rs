//! Kills, a full disk, and a change of model.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

#[test]
fn ten_kills_lose_and_double_nothing() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = three_faults();
    let hook = Hook::new();
    let options = format!("--webhook {}", hook.url);
    let mut verdicts: Vec<Value> = Vec::new();
    let mut acknowledged = 0;
    for round in 0..10 {
        let mut server = Server::start(&folder, &options);
        let send = |address: &str, rows: &[Sample]| request(address, "POST /rows", &[], json_lines(rows).as_bytes());
        // One that was written but not adopted before a kill is written again under its name.
        let snapshots = || {
            let files = std::fs::read_dir(folder.path("state/snapshots")).unwrap().flatten();
            files.filter_map(|file| Some((file.path(), file.metadata().ok()?.modified().ok()?)))
        };
        let before: Vec<_> = snapshots().collect();
        // The kill comes while these are under way. What was acknowledged is never sent again.
        let mut parts = samples[acknowledged..55 * (round + 1)].chunks(5);
        for part in parts.by_ref().take(6) {
            verdicts.extend(send(&server.address, part).unwrap().lines());
            acknowledged += part.len();
        }
        if round % 5 == 2 {
            wait_until("a snapshot", || snapshots().any(|file| !before.contains(&file)));
            std::thread::sleep(Duration::from_millis(100 * round as u64));
        }
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for (part, answer) in parts.map_while(|part| Some((part, send(&server.address, part)?))) {
                    verdicts.extend(answer.lines());
                    acknowledged += part.len();
                }
            });
            std::thread::sleep(Duration::from_micros(700 * round as u64));
            server.process.kill();
        });
    }
    let server = Server::start(&folder, &options);
    verdicts.extend(server.post(&json_lines(&samples[acknowledged..])).lines());
    assert!(server.post(&json_lines(&samples)).lines().is_empty(), "a replay is judged again");

    // A request that was kept but not answered has no verdicts the second time.
    assert!(verdicts.len() >= 600 - 10 * 5);
    assert!(verdicts.is_sorted_by(|a, b| a["row"].as_u64() < b["row"].as_u64()));
    for verdict in &verdicts {
        let row = verdict["row"].as_u64().unwrap() as usize;
        assert_eq!(verdict["time"], *samples[row - 1].time());
    }
    assert_eq!(verdicts.last().unwrap()["row"], 600);
    assert_as_detected(&verdicts, &folder.detect(&wide(&samples), "").rows());
    let events = detected_events(&folder, &samples);
    assert_all_told(&hook.all_notices(&server), &events);
    assert_eq!(server.events().len(), events.len());
}

#[test]
fn the_journal_is_read_with_the_options_that_it_was_written_with() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    Server::start(&folder, "--stream asset").post(&of_asset("a", &samples[..50])).lines();
    let server = Server::start(&folder, "--stream machine");
    let verdicts = server.post(&of_asset("a", &samples[50..60]).replace("asset", "machine")).lines();
    assert_eq!(verdicts[0]["row"], 51);
    folder.fail("serve model --state state --listen 127.0.0.1:0", "another process is serving");
}

#[test]
fn a_full_disk_is_told_and_outlasted() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let mut server = Server::start(&folder, "");
    let limit_files = |server: &Server, bytes: &str| {
        let limits = [format!("--pid={}", server.process.child.id()), format!("--fsize={bytes}:")];
        assert!(Command::new("prlimit").args(limits).status().unwrap().success());
    };
    server.post(&wide(&samples[..100])).lines();
    limit_files(&server, "100");
    server.post(&wide(&samples[100..200])).assert_refused(507, "make room on its disk");
    server.ask("GET /healthz").assert_refused(503, "cannot be written");
    assert_eq!(server.assets()[0]["row"], 100);

    limit_files(&server, "unlimited");
    let mut verdicts = server.post(&wide(&samples[100..200])).lines();
    assert_eq!(server.ask("GET /healthz").status, 200);
    limit_files(&server, "100");
    server.process.stop();
    server.process.wait_to_say("stopped without a snapshot");

    verdicts.extend(Server::start(&folder, "").post(&wide(&samples[200..])).lines());
    assert_eq!(verdicts.len(), 500);
    assert_as_detected(&verdicts, &folder.detect(&wide(&samples), "").rows());
}

#[test]
fn a_bad_model_is_refused_while_the_old_one_goes_on() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let detected = folder.detect(&wide(&samples), "").rows();
    let mut server = Server::start(&folder, "");
    server.post(&wide(&samples[..200])).lines();
    folder.write("model", "not a model");
    server.process.wait_to_say("model is refused, and the earlier model goes on");
    assert_eq!(server.ask("GET /healthz").json()["status"], "degraded");
    let mut verdicts = server.post(&wide(&samples[200..400])).lines();
    server.process.kill();
    verdicts.extend(Server::start(&folder, "").post(&wide(&samples[400..])).lines());
    assert_eq!(verdicts.len(), 400);
    assert_as_detected(&verdicts, &detected);
}

#[test]
fn a_new_model_is_taken_up_with_the_streams_and_their_events() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let mut server = Server::start(&folder, "");
    server.post(&wide(&samples[..400])).lines();
    let open = server.events().pop().unwrap();
    folder.write("later.csv", wide(&history(1200, 5, 60)));
    folder.succeed("fit later.csv --method scan -o model");
    server.process.wait_to_say("took up the model");
    let mut verdicts = server.post(&wide(&samples[400..500])).lines();
    server.process.kill();

    let server = Server::start(&folder, "");
    verdicts.extend(server.post(&wide(&samples)).lines());
    assert_eq!(verdicts.len(), 200);
    assert_as_detected(&verdicts, &folder.detect(&wide(&samples), "").rows());
    let still_open = server.events().pop().unwrap();
    assert!(still_open["id"] == open["id"] && still_open["open"] == true && still_open["end"] == 600, "{still_open}");
}
