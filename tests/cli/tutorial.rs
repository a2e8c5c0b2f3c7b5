//! Follows docs/tutorial.md as its reader would, by the blocks of the page itself.
//!
//! | block | what is done |
//! | --- | --- |
//! | `console` | each `$` command is run, and must print the lines under it |
//! | `toml` | it is added to the plant file |
//! | `diff` | that change is made in the plant file |
//! | `text` | the service must come to say it |
//!
//! Words and dates must be as on the page. Other figures vary a little with the processor, so the test states bounds
//! for those that matter.
#![cfg(all(target_os = "linux", feature = "serve"))]

use std::fs::File;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::support::{Folder, program};

const PAGE: &str = include_str!("../../docs/tutorial.md");

/// A command that was run, and what it printed.
struct Exchange {
    command: String,
    output: String,
}

/// Someone at a terminal.
struct Reader {
    folder: Folder,
    working_folder: PathBuf,
    service: Option<Child>,
    exchanges: Vec<Exchange>,
}

impl Reader {
    fn new() -> Self {
        let folder = Folder::new();
        std::fs::create_dir(folder.path("bin")).unwrap();
        std::os::unix::fs::symlink(program().canonicalize().unwrap(), folder.path("bin/foreshock")).unwrap();
        Self { working_folder: folder.path("."), folder, service: None, exchanges: Vec::new() }
    }

    fn follow(&mut self, language: &str, block: &str) {
        match language {
            "console" => {
                for exchange in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
                    let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    self.run(command, shown);
                }
            }
            "toml" => self.edit_plant_file(|text| text.to_owned() + block),
            "diff" => {
                let side = |sign: char| block.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>();
                self.edit_plant_file(|text| text.replace(&side('-').join("\n"), &side('+').join("\n")));
            }
            "text" => self.wait_for_service(block),
            other => panic!("nothing is done with a block of {other:?}"),
        }
    }

    fn run(&mut self, command: &str, shown: &str) {
        if let Some(folder) = command.strip_prefix("cd ") {
            self.working_folder.push(folder);
        } else if command.starts_with("foreshock serve") {
            let log = File::create(self.folder.path("service.log")).unwrap();
            self.service = Some(self.shell(&format!("exec {command}")).stderr(log).spawn().unwrap());
            self.wait_for_service(shown);
        } else {
            let result = self.shell(&format!("exec 2>&1; {command}")).output().unwrap();
            let output = String::from_utf8(result.stdout).unwrap();
            assert!(result.status.success(), "{command}\n{output}");
            assert_eq!(first_missing_line(shown, &output), None, "{command}\n{output}");
            self.exchanges.push(Exchange { command: command.to_owned(), output });
        }
    }

    fn shell(&self, script: &str) -> Command {
        let path = format!("{}:{}", self.folder.path("bin").display(), std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-c", script]).current_dir(&self.working_folder);
        bash.env("PATH", path).env("FORESHOCK_ADAPTER", "cpu").env("no_proxy", "127.0.0.1");
        bash
    }

    fn edit_plant_file(&self, edit: impl FnOnce(&str) -> String) {
        let path = self.working_folder.join("plant.toml");
        let before = std::fs::read_to_string(&path).unwrap();
        let after = edit(&before);
        assert_ne!(before, after, "the edit finds nothing to change");
        std::fs::write(path, after).unwrap();
    }

    fn wait_for_service(&self, shown: &str) {
        let started = Instant::now();
        while let Some(line) = first_missing_line(shown, &self.folder.read("service.log")) {
            assert!(
                started.elapsed() < Duration::from_secs(60),
                "no {line:?} in:\n{}",
                self.folder.read("service.log")
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// What the last command with these `words` printed.
    fn output_of(&self, words: &str) -> &str {
        &self.exchanges.iter().rfind(|exchange| exchange.command.contains(words)).expect(words).output
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(service) = &mut self.service {
            service.kill().ok();
            service.wait().ok();
        }
    }
}

/// A text with single spaces, and without its digits, apart from those of dates.
fn wording(text: &str) -> String {
    let word = |word: &str| {
        if word.contains("2026-") {
            word.to_owned()
        } else {
            word.replace(|letter: char| letter.is_ascii_digit() || letter == '.', "")
        }
    };
    // JSON has no spaces between its members.
    text.replace(',', ", ").split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// The first of the `shown` lines that the `output` does not have, in their order. `...` stands for anything.
fn first_missing_line<'a>(shown: &'a str, output: &str) -> Option<&'a str> {
    let mut printed = output.lines().map(wording);
    shown
        .lines()
        .filter(|line| !["", "..."].contains(line))
        .find(|line| !printed.any(|printed| line.split("...").all(|piece| printed.contains(&wording(piece)))))
}

/// The number that stands before some `words`.
fn figure_before(words: &str, output: &str) -> f64 {
    let (before, _) = output.split_once(words).expect(words);
    before.split_whitespace().last().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs curl on the PATH"]
fn its_commands_do_what_the_page_says() {
    let free_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let page = PAGE.replace(":8420", &format!(":{free_port}"));
    let mut reader = Reader::new();
    for block in page.split("```").skip(1).step_by(2) {
        let (language, block) = block.split_once('\n').unwrap();
        reader.follow(language, block);
    }

    let backtest = reader.output_of("evaluate march.csv");
    assert!(backtest.contains("Caught 2 of 2") && figure_before(" a week", backtest) <= 1.5, "{backtest}");
    assert_eq!(reader.output_of("wc -l").trim(), "3360", "the first eight days are dropped, and no other row");

    let events = reader.output_of("/events");
    let since_feedback: Vec<&str> = events.lines().take_while(|event| !event.contains("2026-04-06")).collect();
    let is_of_the_bearing = |event: &str| event.contains("\"Vibration ") || event.contains("\"Bearing ");
    let others: Vec<_> = since_feedback.iter().filter(|event| !is_of_the_bearing(event)).collect();
    assert!(others.len() == 1 && others[0].contains("\"Current "), "the flush and the gauge are quiet:\n{events}");

    let failure = reader.output_of("evaluate pump.model");
    assert!(failure.contains("Caught 1 of 1") && figure_before(" days early", failure) >= 5.0, "{failure}");
}

#[test]
fn the_simulation_repeats_itself_and_replaces_no_other_file() {
    let folder = Folder::new();
    folder.succeed("simulate pump");
    let history = folder.read("pump/march.csv");
    folder.succeed("simulate pump");
    folder.fail("simulate pump --seed 1", "another file of this name is there");
    assert!(folder.read("pump/march.csv") == history);
    folder.succeed("simulate other --seed 1");
    assert!(folder.read("other/march.csv") != history);
}
