//! A running service, a client for it, and a webhook that listens.
#![allow(missing_docs, clippy::new_without_default)]

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::feeds::{AMPS, FLOW, Sample, TEMP, lines};
use crate::support::{Folder, Row};

/// A name that would do harm wherever it was not taken as text.
pub const MARKUP: &str = "<img src=x onerror=document.title='run'>\"\\/+#é";

/// Waits until `look` finds something.
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Waits until something `holds`.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// A port on loopback that nothing listens on just now.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A text as a value in an address's query.
pub fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// A process that ends with the test, and what it has said.
pub struct Process {
    pub child: Child,
    said: Arc<Mutex<String>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let (output, input) = std::io::pipe().unwrap();
        let spawned = command.stdout(input.try_clone().unwrap()).stderr(input).spawn();
        let child = spawned.unwrap_or_else(|cause| panic!("{:?}: {cause}", command.get_program()));
        let said = Arc::new(Mutex::new(String::new()));
        let log = said.clone();
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::spawn(move || lines.for_each(|line| *log.lock().unwrap() += &(line + "\n")));
        Self { child, said }
    }

    /// Its standard output and standard error so far.
    pub fn said(&self) -> String {
        self.said.lock().unwrap().clone()
    }

    pub fn wait_to_say(&self, words: &str) {
        wait_until(words, || self.said().contains(words));
    }

    /// Sends SIGTERM, and asserts that it ends well.
    pub fn stop(&mut self) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill {}", self.child.id())).status().unwrap().success());
        assert!(wait_for("the end of a process", || self.child.try_wait().unwrap()).success());
    }

    pub fn kill(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("a process said:\n{}", self.said());
        }
    }
}

/// An answer over HTTP.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl Answer {
    /// The lines of one that must be good.
    pub fn lines(&self) -> Vec<Value> {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The first of those lines.
    pub fn json(&self) -> Value {
        self.lines().remove(0)
    }

    pub fn assert_refused(&self, status: u16, words: &str) {
        assert!(self.status == status && self.body.contains(words), "{self:?}");
    }
}

/// One request to a port of this machine. `None` if the connection breaks.
pub fn request(address: &str, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Option<Answer> {
    let (method, path) = line.split_once(' ').unwrap();
    let mut request = ureq::http::Request::builder().method(method).uri(format!("http://{address}{path}"));
    for &(name, value) in headers {
        request = request.header(name, value);
    }
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let mut response = agent.run(request.body(body).unwrap()).ok()?;
    Some(Answer { status: response.status().as_u16(), body: response.body_mut().read_to_string().ok()? })
}

/// A running `foreshock serve`.
pub struct Server {
    pub process: Process,
    pub address: String,
}

impl Server {
    /// The command that serves the folder's `model` on a free port.
    pub fn command(folder: &Folder, options: &str) -> Command {
        folder.command(&format!("serve model --state state --listen 127.0.0.1:0 {options}"))
    }

    pub fn start(folder: &Folder, options: &str) -> Self {
        Self::spawn(&mut Self::command(folder, options))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let process = Process::spawn(command);
        let address = || Some(process.said().split_once("Serving on http://")?.1.lines().next()?.to_owned());
        Self { address: wait_for("the service to start", address), process }
    }

    /// A request without a body, as in `GET /assets`.
    pub fn ask(&self, line: &str) -> Answer {
        request(&self.address, line, &[], b"").unwrap()
    }

    /// Sends rows.
    pub fn post(&self, rows: &str) -> Answer {
        request(&self.address, "POST /rows", &[], rows.as_bytes()).unwrap()
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(&self.address).unwrap()
    }

    /// The worst first.
    pub fn assets(&self) -> Vec<Value> {
        self.ask("GET /assets").json()["assets"].as_array().unwrap().clone()
    }

    /// Oldest first.
    pub fn events(&self) -> Vec<Value> {
        self.ask("GET /events").json()["events"].as_array().unwrap().iter().rev().cloned().collect()
    }

    /// The rows that it still has of an asset.
    pub fn recent(&self, asset: &str) -> Vec<Value> {
        let answer = self.ask(&format!("GET /recent?asset={}", encoded(asset)));
        if answer.status == 404 { Vec::new() } else { answer.json()["rows"].as_array().unwrap().clone() }
    }

    pub fn wait_for_row(&self, asset: &str, row: usize) {
        wait_until(&format!("row {row}"), || self.recent(asset).last().is_some_and(|last| last["row"] == row));
    }
}

/// Posts a `body` to the `server`, compressed.
pub fn post_zipped(server: &Server, body: &[u8]) -> Answer {
    let mut zipper = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipper.write_all(body).unwrap();
    request(&server.address, "POST /rows", &[("content-encoding", "gzip")], &zipper.finish().unwrap()).unwrap()
}

/// JSON Lines with the name of their `asset`.
pub fn of_asset(asset: &str, samples: &[Sample]) -> String {
    let asset = Value::from(asset);
    lines("", samples, |sample| format!(r#"{{"asset": {asset}, "time": "{}", {}}}"#, sample.time(), sample.members()))
}

/// Asserts that each of these `verdicts` is the one that `detect` gave for the row of that number.
pub fn assert_as_detected(verdicts: &[Value], detected: &[Row]) {
    for verdict in verdicts {
        let expected = &detected[verdict["row"].as_u64().unwrap() as usize - 1];
        let score: f64 = expected["score"].parse().unwrap();
        assert!((verdict["score"].as_f64().unwrap() - score).abs() <= 1e-4 * score, "{verdict} is not {expected:?}");
    }
}

/// Asserts that the `notices` tell of the opening and the closing of each of the events that `detect` found, once
/// those that came twice are left out.
pub fn assert_all_told(notices: &[Value], detected: &[Row]) {
    let distinct: BTreeMap<String, &Value> =
        notices.iter().map(|notice| (notice["notice"].to_string(), notice)).collect();
    let told = |change: &str| -> Vec<String> {
        let mut told: Vec<_> = distinct.values().filter(|notice| notice["change"] == change).collect();
        told.sort_by_key(|notice| notice["event"].as_u64());
        told.iter().map(|notice| format!("{} from {}", notice["event"], notice["start"])).collect()
    };
    // An event's `open` is "1" if the input ended within it.
    let found = |open: &[&str]| -> Vec<String> {
        let events = detected.iter().filter(|event| open.contains(&event["open"].as_str()));
        events.map(|event| format!("{} from {}", event["event"], event["start"])).collect()
    };
    assert!(found(&["0"]).len() >= 2);
    assert_eq!(told("opened"), found(&["0", "1"]));
    assert_eq!(told("closed"), found(&["0"]));
}

/// 600 rows with two short faults, and a third that lasts.
pub fn three_faults() -> Vec<Sample> {
    let mut samples = crate::feeds::history(600, 2, 60);
    for (sensor, rows) in [(TEMP, 60..80), (AMPS, 280..300), (FLOW, 540..600)] {
        samples[rows].iter_mut().for_each(|sample| sample.values[sensor] += 4.0);
    }
    samples
}

/// The events that `detect` finds. Their summaries may be cut short at a comma.
pub fn detected_events(folder: &Folder, samples: &[Sample]) -> Vec<Row> {
    folder.detect(&crate::feeds::wide(samples), "--events -").rows()
}

/// In place of a status, for a [`Hook`] that hangs.
pub const NEVER_ANSWERS: u16 = 0;

/// A webhook that keeps what it takes.
pub struct Hook {
    pub url: String,
    /// What it answers, or [`NEVER_ANSWERS`].
    pub status: Arc<AtomicU16>,
    taken: Arc<Mutex<Vec<Value>>>,
}

impl Hook {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
        let hook = Self { url, status: Arc::new(200.into()), taken: Arc::default() };
        let status = hook.status.clone();
        let taken = hook.taken.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let Some(notice) = read_notice(&stream) else { continue };
                match status.load(Ordering::SeqCst) {
                    NEVER_ANSWERS => unanswered.push(stream),
                    status => {
                        if status == 200 {
                            taken.lock().unwrap().push(notice);
                        }
                        write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n").ok();
                    }
                }
            }
        });
        hook
    }

    pub fn notices(&self) -> Vec<Value> {
        self.taken.lock().unwrap().clone()
    }

    /// What it has once nothing waits in the `server`'s outbox.
    pub fn all_notices(&self, server: &Server) -> Vec<Value> {
        wait_until("an empty outbox", || server.ask("GET /metrics").body.contains("{sink=\"webhook\"} 0"));
        self.notices()
    }
}

/// The JSON body of one request.
fn read_notice(stream: &TcpStream) -> Option<Value> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    serde_json::from_reader(reader.take(length)).ok()
}
