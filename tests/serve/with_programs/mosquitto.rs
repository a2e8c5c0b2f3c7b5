//! Rows from a real broker, and events to it.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

/// A mosquitto that keeps its sessions in the test's folder.
struct Broker<'a> {
    folder: &'a Folder,
    port: u16,
    process: Process,
}

impl<'a> Broker<'a> {
    /// It has an open listener on `port`, and any `more` settings.
    fn start(folder: &'a Folder, port: u16, more: &str) -> Self {
        let settings = "user root\npersistence true\npersistence_location ./\nper_listener_settings true";
        folder.write("broker.conf", format!("{settings}\nlistener {port} 127.0.0.1\nallow_anonymous true\n{more}"));
        let process = Process::spawn(&mut program(folder, "mosquitto -c broker.conf"));
        wait_for("the broker", || TcpStream::connect(("127.0.0.1", port)).ok());
        Self { folder, port, process }
    }

    /// Publishes each line at QoS 1.
    fn publish(&self, topic: &str, lines: &str) {
        self.folder.write("lines", lines);
        let mut publisher =
            program(self.folder, &format!("mosquitto_pub -h 127.0.0.1 -p {} -q 1 -l -t {topic}", self.port));
        assert!(publisher.stdin(std::fs::File::open(self.folder.path("lines")).unwrap()).status().unwrap().success());
    }

    /// The topics and the notices that were published since the last call. The first call subscribes.
    fn notices(&self) -> Vec<(String, Value)> {
        let line = format!(
            "mosquitto_sub -h 127.0.0.1 -p {} -q 1 -c -i listener -W 1 -F %t\\t%p -t foreshock/events/+",
            self.port
        );
        let text = String::from_utf8(program(self.folder, &line).output().unwrap().stdout).unwrap();
        let pairs = text.lines().map(|line| line.split_once('\t').unwrap());
        pairs.map(|(topic, notice)| (topic.to_owned(), serde_json::from_str(notice).unwrap())).collect()
    }

    fn serve(&self, options: &str) -> Server {
        let server = Server::start(self.folder, &format!("--mqtt mqtt://127.0.0.1:{} {options}", self.port));
        server.process.wait_to_say("subscribed to");
        server
    }
}

fn program(folder: &Folder, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder.path("."));
    command
}

fn wait_for_empty_outbox(server: &Server) {
    wait_until("an empty outbox", || server.ask("GET /metrics").body.contains("{sink=\"mqtt\"} 0"));
}

#[test]
#[ignore = "needs mosquitto on the PATH"]
fn ten_kills_and_a_restart_of_the_broker_lose_and_double_nothing() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = three_faults();
    let mut broker = Broker::start(&folder, free_port(), "");
    broker.notices();
    let options = "--topic plant/{asset}/rows";
    let mut server = broker.serve(options);
    let mut verdicts = BTreeMap::new();
    for (round, part) in samples.chunks(60).enumerate() {
        if round == 5 {
            broker.process.stop();
            server.process.wait_to_say("no connection to the broker");
            assert_eq!(server.ask("GET /healthz").status, 503);
            assert_eq!(server.post(&wide(&samples[..3])).lines().len(), 3);
            broker = Broker::start(&folder, broker.port, "");
            server.process.wait_to_say("this is over");
        }
        // It is killed as soon as the first of these rows is judged, and the last come while it is dead.
        std::thread::scope(|scope| {
            scope.spawn(|| broker.publish("plant/pump/rows", &json_lines(&part[..50])));
            while server.assets().iter().all(|asset| asset["row"].as_u64() <= Some(3.max(60 * round as u64))) {}
            server.process.kill();
        });
        broker.publish("plant/pump/rows", &json_lines(&part[50..]));
        server = broker.serve(options);
        server.wait_for_row("pump", 60 * (round + 1));
        verdicts.extend(server.recent("pump").into_iter().map(|row| (row["row"].as_u64().unwrap() as usize, row)));
    }
    // Rows that a snapshot held before a kill cannot be looked at afterwards.
    assert!(verdicts.len() >= 500, "{}", verdicts.len());
    assert!(verdicts.iter().all(|(row, verdict)| verdict["time"] == *samples[row - 1].time()));
    assert_as_detected(&Vec::from_iter(verdicts.into_values()), &folder.detect(&wide(&samples), "").rows());
    wait_for_empty_outbox(&server);
    let (topics, notices): (Vec<String>, Vec<Value>) = broker.notices().into_iter().unzip();
    assert!(topics.iter().all(|topic| topic == "foreshock/events/pump"));
    assert_all_told(&notices, &detected_events(&folder, &samples));

    broker.process.stop();
    server.process.stop();
}

#[test]
#[ignore = "needs mosquitto on the PATH"]
fn nested_payloads_name_their_asset_and_bad_ones_are_passed_over() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = three_faults();
    let broker = Broker::start(&folder, free_port(), "");
    broker.notices();
    let server = broker.serve("--topic # --stream id");
    broker.publish("plant", &format!("{{broken\n{}\n", "x".repeat(2 << 20)));
    let name = Value::from(MARKUP);
    let nested = |sample: &Sample| {
        format!(r#"{{"device": {{"id": {name}}}, "ts": {}, "data": {{{}}}}}"#, sample.unix_time(), sample.members())
    };
    broker.publish("plant", &lines("", &samples[..100], nested));
    server.wait_for_row(MARKUP, 100);
    assert_as_detected(&server.recent(MARKUP), &folder.detect(&wide(&samples), "").rows());
    wait_for_empty_outbox(&server);
    let (topic, notice) = broker.notices().remove(0);
    assert!(topic.ends_with("%2F%2B%23%C3%A9") && notice["asset"] == MARKUP, "{topic}");
    assert!(server.ask("GET /metrics").body.contains("refused_messages_total 2\n"), "its own events are not rows");
}

#[test]
#[ignore = "needs mosquitto on the PATH"]
fn a_topic_for_each_tag_makes_rows() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = history(6, 2, 60);
    let broker = Broker::start(&folder, free_port(), "");
    let server = broker.serve("--topic plant/{asset}/{tag}");
    broker.publish("plant/timed/Unwatched", "1\n");
    for reading in melted(&samples, 0) {
        let payload = format!(r#"{{"timestamp": "{}", "value": {}}}"#, reading.time(), cell(reading.value));
        broker.publish(&format!("plant/timed/{}", reading.name()), &(payload + "\n"));
    }
    server.wait_for_row("timed", 6);
    let detected = folder.detect(&wide(&samples), "").rows();
    assert_as_detected(&server.recent("timed"), &detected);

    // Bare values get the time of their arrival.
    for (name, &value) in NAMES.iter().zip(&samples[0].values) {
        broker.publish(&format!("plant/bare/{name}"), &(cell(value) + "\n"));
    }
    server.wait_for_row("bare", 1);
    assert_as_detected(&server.recent("bare"), &detected);
}

#[test]
#[ignore = "needs mosquitto on the PATH"]
fn bare_values_that_waited_out_a_kill_keep_their_rows() {
    const PERIOD: Duration = Duration::from_secs(4);
    let seconds = PERIOD.as_secs() as i64;
    let folder = Folder::fitted(&wide(&history(2000, 1, seconds)), "");
    let samples = history(4, 2, seconds);
    let broker = Broker::start(&folder, free_port(), "");
    let publish = |sample: &Sample| {
        for (name, &value) in NAMES.iter().zip(&sample.values) {
            let line =
                format!("mosquitto_pub -h 127.0.0.1 -p {} -q 1 -r -t plant/pump/{name} -m {value:.3}", broker.port);
            assert!(program(&folder, &line).status().unwrap().success());
        }
    };
    let options = "--topic plant/{asset}/{tag}";
    let mut server = broker.serve(options);
    publish(&samples[0]);
    server.wait_for_row("pump", 1);
    // The broker has the acknowledgements by then.
    std::thread::sleep(PERIOD);
    server.process.kill();
    samples[1..].iter().for_each(publish);
    std::thread::sleep(3 * PERIOD);
    let server = broker.serve(options);
    server.wait_for_row("pump", 4);
    assert_as_detected(&server.recent("pump"), &folder.detect(&wide(&samples), "").rows());
}

#[test]
#[ignore = "needs mosquitto and openssl on the PATH"]
fn tls_and_a_password_are_checked() {
    let folder = Folder::fitted_on_clean_rows();
    let certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let of_broker = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for line in [
        format!("{certificate} -subj /CN=authority -keyout ca.key -out ca.pem"),
        format!("{certificate} -subj /CN=broker -keyout broker.key -out broker.pem {of_broker}"),
        "mosquitto_passwd -c -b passwords plant open-sesame".to_owned(),
    ] {
        assert!(program(&folder, &line).output().unwrap().status.success(), "{line}");
    }
    let port = free_port();
    let secure =
        format!("listener {port} 127.0.0.1\ncertfile broker.pem\nkeyfile broker.key\npassword_file passwords\n");
    let broker = Broker::start(&folder, free_port(), &secure);
    let start = |options: &str, password: &str| {
        let options = format!("--mqtt mqtts://plant@127.0.0.1:{port} --topic rows {options}");
        Server::spawn(Server::command(&folder, &options).env("FORESHOCK_MQTT_PASSWORD", password))
    };
    start("", "open-sesame").process.wait_to_say("UnknownIssuer");
    start("--mqtt-ca ca.pem", "wrong").process.wait_to_say("NotAuthorized");
    let server = start("--mqtt-ca ca.pem", "open-sesame");
    server.process.wait_to_say("subscribed to");
    broker.publish("rows", &json_lines(&history(3, 2, 60)));
    server.wait_for_row("", 3);
    assert!(!server.process.said().contains("sesame"));
}
