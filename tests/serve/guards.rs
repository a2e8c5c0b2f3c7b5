//! What is refused, and that the rest goes on meanwhile.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

const TOKEN: &str = "0123456789abcdef0123";

fn status_line(stream: &TcpStream) -> String {
    BufReader::new(stream).lines().next().unwrap().unwrap()
}

#[test]
fn bad_payloads_are_refused_whole_and_disturb_no_stream() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let server = Server::start(&folder, "--stream asset --max-assets 2");
    let mut verdicts = server.post(&of_asset("a", &samples[..100])).lines();
    let next = of_asset("a", &samples[100..102]);
    server.post("").assert_refused(400, "the message");
    server.post(&format!("{next}{{\"asset\": \"a\", \"Feed\": 1")).assert_refused(400, "line 3");
    server.post(r#"{"asset": "a", "time": "2026-06-03 00:00", "x": 1}"#).assert_refused(400, "no column is called");
    server.post(&json_lines(&samples[100..102])).assert_refused(400, "asset");
    server.post(&(next.clone() + &of_asset("", &samples[..1]))).assert_refused(400, "does not name its asset");
    server.post(&of_asset(&"x".repeat(300), &samples[..1])).assert_refused(400, "at most 256 bytes");
    server
        .post(&(next + &of_asset("b", &samples[..1]) + &of_asset("c", &samples[..1])))
        .assert_refused(429, "--max-assets");
    assert!(server.ask("GET /healthz").body.contains("degraded"));
    server.post(&of_asset("a", &history(10_001, 3, 60))).assert_refused(413, "at most 10000 rows");
    post_zipped(&server, &vec![b' '; 5 << 20]).assert_refused(413, "at most 4194304 bytes");
    let mut huge = server.connect();
    huge.write_all(b"POST /rows HTTP/1.1\r\nhost: localhost\r\ncontent-length: 1000000000\r\n\r\n").unwrap();
    assert!(status_line(&huge).contains("413"));

    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut damaged = of_asset("b", &samples[..2]).into_bytes();
        for _ in 0..rng.usize(1..6) {
            // The start of the line, which names the asset, stays whole.
            let index = rng.usize(14..damaged.len());
            damaged[index] = rng.u8(..);
        }
        let answer = request(&server.address, "POST /rows", &[], &damaged).unwrap();
        assert!([200, 400, 429].contains(&answer.status), "{answer:?}");
    }
    verdicts.extend(server.post(&of_asset("a", &samples[100..])).lines());
    assert_eq!(verdicts.len(), 600);
    assert_as_detected(&verdicts, &folder.detect(&wide(&samples), "").rows());
}

#[test]
fn clients_that_never_read_or_never_finish_hold_up_no_other() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let server = Server::start(&folder, "");
    let mut other = server.connect();
    let mut post = |samples: &[Sample]| {
        let rows = wide(samples);
        write!(other, "POST /rows HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{rows}", rows.len())
            .unwrap();
        server.wait_for_row("", 1 + samples.last().unwrap().milliseconds as usize / 60_000);
    };
    let mut unfinished = server.connect();
    unfinished.write_all(b"POST /rows HTTP/1.1\r\nhost: localhost\r\ncontent-length: 100\r\n\r\ntime").unwrap();
    let mut deaf = server.connect();
    deaf.set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    while deaf.write_all(&b"GET /page.js HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(100)).is_ok() {}
    post(&samples[..300]);
    assert_as_detected(&server.recent(""), &folder.detect(&wide(&samples), "").rows());

    let crowd: Vec<TcpStream> = (0..800).map(|_| server.connect()).collect();
    assert!(status_line(crowd.last().unwrap()).contains("429"));
    drop(crowd);
    wait_until("room", || {
        request(&server.address, "GET /healthz", &[], b"").is_some_and(|answer| answer.status == 200)
    });
    post(&samples[300..]);
}

#[test]
fn another_site_cannot_drive_it() {
    let folder = Folder::fitted_on_clean_rows();
    let server = Server::start(&folder, "");
    let rows = wide(&history(3, 2, 60));
    let post = |header| request(&server.address, "POST /rows", &[header], rows.as_bytes()).unwrap();
    post(("origin", "https://site.invalid")).assert_refused(403, "other web sites");
    post(("origin", "http://127.0.0.1:1")).assert_refused(403, "other web sites");
    post(("origin", "null")).assert_refused(403, "other web sites");
    post(("sec-fetch-site", "cross-site")).assert_refused(403, "other web sites");
    post(("host", "rebound.invalid")).assert_refused(403, "only to localhost");
    server.ask("GET /forget?asset=").assert_refused(404, "no GET /forget");
    assert!(server.assets().is_empty());
    assert_eq!(post(("origin", &format!("http://{}", server.address))).lines().len(), 3);
}

#[test]
fn a_token_is_needed_beyond_loopback_and_is_never_logged() {
    let folder = Folder::fitted_on_clean_rows();
    folder.fail("serve model --state state --listen 0.0.0.0:0", "needs a token");
    folder.fail("serve model --state state --mqtt mqtt://me:word@127.0.0.1:1 --topic a", "FORESHOCK_MQTT_PASSWORD");
    folder.fail("serve model --state state --mqtt mqtt://127.0.0.1:1 --topic a{asset}", "a whole level");
    folder.write("token", format!("\u{feff}{TOKEN}\r\n"));
    let server = Server::spawn(Server::command(&folder, "").env("FORESHOCK_TOKEN_FILE", "token"));
    let ask =
        |line: &str, token: &str| request(&server.address, line, &[("authorization", &format!("Bearer {token}"))], b"");
    for line in ["GET /assets", "GET /events", "GET /metrics", "GET /recent?asset=", "POST /rows", "POST /mute"] {
        server.ask(line).assert_refused(401, "token");
        ask(line, &TOKEN[1..]).unwrap().assert_refused(401, "token");
    }
    assert_eq!(ask("GET /assets", TOKEN).unwrap().json()["total"], 0);
    assert_eq!(server.ask("GET /healthz").json()["status"], "ok");
    assert!(!server.process.said().contains(&TOKEN[1..]));
}
