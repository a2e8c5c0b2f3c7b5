//! Events, their notices, and what people say of them.

use std::sync::atomic::Ordering;

use serde_json::Value;

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

/// The changes that were told of the events that blame `Temp`.
fn changes_of_temp(notices: &[Value]) -> Vec<&str> {
    notices
        .iter()
        .filter(|notice| notice["sensors"][0] == "Temp")
        .map(|notice| notice["change"].as_str().unwrap())
        .collect()
}

/// Rows in which `Temp` is 3 high from row 21, and 30 high in rows 301 to 320, after which it is well.
fn worsening() -> Vec<Sample> {
    let mut samples = history(700, 2, 60);
    samples[20..300].iter_mut().for_each(|sample| sample.values[TEMP] += 3.0);
    samples[300..320].iter_mut().for_each(|sample| sample.values[TEMP] += 30.0);
    samples
}

#[test]
fn an_event_opens_is_acknowledged_worsens_and_closes() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = worsening();
    let hook = Hook::new();
    let options = format!("--stream asset --webhook {}", hook.url);
    let server = Server::start(&folder, &options);
    server.post(&(of_asset("a", &samples[..20]) + &of_asset("b", &samples[..300]))).lines();
    let assets = server.assets();
    assert!(assets[0]["asset"] == "b" && assets[0]["condition"] == "fault" && assets[1]["condition"] == "normal");
    let event = server.events().pop().unwrap();
    let offset = event["actual"].as_f64().unwrap() - event["expected"].as_f64().unwrap();
    assert!((2.0..4.0).contains(&offset) && event["summary"].as_str().unwrap().starts_with("Temp is"), "{event}");
    server.ask(&format!("POST /acknowledge?id={}", event["id"])).json();
    server.ask("POST /acknowledge?id=99").assert_refused(404, "no event");
    hook.all_notices(&server);
    drop(server);

    let server = Server::start(&folder, &options);
    assert_eq!(server.assets()[0]["unacknowledged"], 0);
    server.post(&of_asset("b", &samples[300..320])).lines();
    let worse = server.events().into_iter().find(|other| other["id"] == event["id"]).unwrap();
    assert!(worse["acknowledged_at"].is_null(), "an event that worsens is to be seen again");
    server.post(&of_asset("b", &samples[320..])).lines();
    // So steep a rise also opens an event of its own.
    let mut notices = hook.all_notices(&server);
    notices.retain(|notice| notice["id"] == event["id"]);
    assert_eq!(changes_of_temp(&notices), ["opened", "worsened", "closed"]);
}

#[test]
fn a_muted_sensor_sends_no_notice_until_the_mute_ends() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = worsening();
    let hook = Hook::new();
    let options = format!("--stream asset --webhook {}", hook.url);
    let server = Server::start(&folder, &options);
    server.post(&of_asset("a", &samples[..10])).lines();
    server.ask("POST /mute?asset=a&sensor=Temp&for=1h").json();
    server.ask("POST /mute?asset=a&sensor=Tmp&for=1h").assert_refused(404, "no sensor");
    drop(server);

    let server = Server::start(&folder, &options);
    let verdicts = server.post(&(of_asset("b", &samples[..100]) + &of_asset("a", &samples[10..100]))).lines();
    assert_eq!(verdicts.last().unwrap()["alarm"], 1);
    assert_eq!(server.assets()[1]["condition"], "muted");
    assert!(hook.all_notices(&server).iter().map(|notice| &notice["asset"]).eq(["b"]));
    server.ask("POST /mute?asset=a&sensor=Temp&for=1s").json();
    wait_until("the end of the mute", || server.assets().iter().all(|asset| asset["condition"] == "fault"));
    server.post(&of_asset("a", &samples[100..101])).lines();
    assert!(hook.all_notices(&server).iter().map(|notice| &notice["asset"]).eq(["b", "a"]));
}

#[test]
fn a_mute_hides_no_fault_in_another_sensor_that_began_with_its_own() {
    let folder = Folder::fitted_on_clean_rows();
    let mut samples = worsening();
    samples[20..].iter_mut().for_each(|sample| sample.values[TEMP] += 20.0);
    samples[40..].iter_mut().for_each(|sample| sample.values[FLOW] += 4.0);
    let server = Server::start(&folder, "--stream asset");
    server.post(&of_asset("a", &samples[..10])).lines();
    server.ask("POST /mute?asset=a&sensor=Temp&for=1h").json();
    server.post(&of_asset("a", &samples[10..40])).lines();
    assert_eq!(server.assets()[0]["condition"], "muted");
    server.post(&of_asset("a", &samples[40..100])).lines();
    assert_eq!(server.assets()[0]["condition"], "fault");
    assert!(server.events()[0]["summary"].as_str().unwrap().ends_with("far off too: Flow"));
    assert_eq!(server.events()[0]["outside_band"], serde_json::json!(["Temp", "Flow"]));
}

#[test]
fn notices_outlast_a_webhook_that_fails_or_hangs() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = three_faults();
    let hook = Hook::new();
    let start = || Server::spawn(Server::command(&folder, "").env("FORESHOCK_WEBHOOK", &hook.url));
    hook.status.store(500, Ordering::SeqCst);
    let mut server = start();
    server.post(&wide(&samples[..300])).lines();
    server.process.wait_to_say("the webhook fails, and its notices wait: it answers 500");
    assert!(!server.process.said().contains("secret-path"));
    server.process.kill();

    hook.status.store(NEVER_ANSWERS, Ordering::SeqCst);
    let mut server = start();
    assert_eq!(server.post(&wide(&samples[300..])).lines().len(), 300);
    server.process.stop();
    assert!(hook.notices().is_empty());

    hook.status.store(200, Ordering::SeqCst);
    assert_all_told(&hook.all_notices(&start()), &detected_events(&folder, &samples));
}

#[test]
fn a_silent_feed_raises_a_sensor_event_until_it_is_back_or_forgotten() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = history(10, 2, 60);
    let server = Server::start(&folder, "--stream asset --silence 1s");
    server.post(&(of_asset("a", &samples[..5]) + &of_asset("b", &samples[..5]))).lines();
    // Old rows that come again are no sign of life.
    wait_until("the silences", || {
        server.post(&of_asset("a", &samples[..5])).lines().is_empty() && server.events().len() == 2
    });
    let event = &server.events()[0];
    assert!(event["kind"] == "sensor" && event["open"] == true && event["start_time"] == *samples[4].time(), "{event}");
    server.post(&of_asset("a", &samples[5..])).lines();
    server.ask("POST /forget?asset=b").json();
    assert!(server.events()[..2].iter().all(|event| event["open"] == false));
    drop(server);
    assert!(Server::start(&folder, "--stream asset").assets().iter().map(|asset| &asset["asset"]).eq(["a"]));
}

#[test]
fn watch_writes_the_events_of_detect_and_adds_to_them_after_a_restart() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = three_faults();
    let detected = folder.detect(&wide(&samples), "--events -");
    assert_eq!(folder.watch(&wide(&samples), "--events -").output, detected.output);
    assert_eq!(folder.watch(&wide(&samples[..270]), "--events e.csv --checkpoint saved").rows().len(), 270);
    folder.watch(&wide(&samples), "--events e.csv --checkpoint saved").rows();
    let logged = crate::support::rows(&folder.read("e.csv"));
    assert_eq!(column(&logged, "start_time"), column(&detected.rows(), "start_time"));
    folder.watch("", "--events model").fails("uses that file already");
}
