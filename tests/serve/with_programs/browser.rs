//! The page, driven in Chromium over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

const TOKEN: &str = "0123456789abcdef0123";

struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
}

impl Browser {
    fn open(folder: &Folder, address: &str) -> Self {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "exec chromium \"$@\" 3<&0 4>&1 1>&2",
            "chromium",
            "--remote-debugging-pipe",
            "--headless",
        ]);
        command.args(["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-proxy-server"]);
        command.args(["--disable-background-networking", "--disable-component-update", "--window-size=1200,900"]);
        if folder.path(".").metadata().unwrap().uid() == 0 {
            // Chromium does not start as root with its sandbox.
            command.arg("--no-sandbox");
        }
        command.arg(format!("--user-data-dir={}", folder.path("profile").display()));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self { child, answers, session: Value::Null, calls: 0 };
        let target = browser.call("Target.createTarget", json!({ "url": format!("http://{address}/") }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = attached["sessionId"].clone();
        browser
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{call}\0").unwrap();
        let mut answers =
            (&mut self.answers).split(0).map(|text| serde_json::from_slice::<Value>(&text.unwrap()).unwrap());
        answers.find(|answer| answer["id"] == self.calls).expect("Chromium has ended")["result"].take()
    }

    fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": script, "returnByValue": true }))["result"]["value"].take()
    }

    fn wait_to_show(&mut self, selector: &str, words: &str) {
        let script = format!(
            "[...document.querySelectorAll({selector:?})].filter((node) => node.checkVisibility()).map((node) => node.innerText).join()"
        );
        wait_until(words, || self.evaluate(&script).as_str().is_some_and(|text| text.contains(words)));
    }

    fn click(&mut self, selector: &str) {
        assert_eq!(self.evaluate(&format!("document.querySelector({selector:?}).click(), true")), true, "{selector}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends, with all its processes, when its pipe does.
        drop(self.child.stdin.take());
        self.child.wait().ok();
    }
}

/// How many pixels of each chart are not blank.
const PAINTED: &str = "[...document.querySelectorAll('#charts canvas')].map((canvas) =>
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.filter((opacity, index) => index % 4 == 3 && opacity).length)";

#[test]
#[ignore = "needs chromium on the PATH"]
fn the_page_ranks_draws_acknowledges_mutes_and_tells_its_state() {
    let folder = Folder::fitted_on_clean_rows();
    let samples = faulty(2);
    let serve = format!("serve model --state state --stream asset --listen 127.0.0.1:{}", free_port());
    let mut server = Server::spawn(&mut folder.command(&serve));
    let mut browser = Browser::open(&folder, &server.address);
    browser.wait_to_show("#empty", "No rows have come yet");

    server.post(&(of_asset("0 well", &samples[..20]) + &of_asset(MARKUP, &samples[..20]))).lines();
    browser.wait_to_show("#assets li:first-child", "0 well");
    server.post(&of_asset(MARKUP, &samples[20..400])).lines();
    browser.wait_to_show("#assets li:first-child", MARKUP);
    browser.click("#assets li:first-child a");
    browser.wait_to_show("#events", "Temp is");
    browser.wait_to_show("#charts", "Temp");
    let painted = browser.evaluate(PAINTED);
    assert!(
        painted.as_array().unwrap().len() == 2 && (0..2).all(|chart| painted[chart].as_u64() > Some(5000)),
        "{painted}"
    );
    assert_eq!(browser.evaluate("document.images.length"), 0);

    browser.click("#events .acknowledge");
    browser.wait_to_show("#events", "Acknowledged");
    browser.click("#mute");
    browser.wait_to_show("#mutes", "Temp is muted");
    folder.write("model", "not a model");
    browser.wait_to_show("#problems", "the earlier model goes on");

    server.process.kill();
    browser.wait_to_show("#connection", "Disconnected");
    let _server = Server::spawn(folder.command(&serve).env("FORESHOCK_TOKEN", TOKEN));
    browser.wait_to_show("#login", "token");
    browser.evaluate(&format!("document.querySelector('#token').value = '{TOKEN}'"));
    browser.click("#login button");
    browser.wait_to_show("#connection", "Live");
    browser.wait_to_show("#events", "Acknowledged");
    browser.wait_to_show("#mutes", "Temp is muted");
    browser.click("#mutes button");
    browser.wait_to_show("#assets li:first-child", "Fault");
}
