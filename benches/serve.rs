//! `foreshock serve` under a fleet's load, on loopback: `cargo bench --bench serve -- [steady SECONDS | ceiling]`.
//!
//! `steady` posts a row a second for each asset, each row in a request of its own. A verdict's time counts from when
//! its row was due, so a stall is charged to every row that it holds up. `ceiling` sends rows as fast as they are
//! answered, to `serve` and to `watch`. Memory and processor time are read from `/proc`, so they are Linux's alone.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use foreshock::stats::random::normal;
use foreshock::{Config, Gpu, Model, Table};

const ASSETS: usize = 1000;
const SENSORS: usize = 33;
const CONNECTIONS: usize = 250;
const TRAINING_ROWS: usize = 2000;
/// The rows of each asset in a run of `ceiling`.
const CEILING_ROWS: usize = 100;
/// The time of the first row, in Unix time.
const START: usize = 1_780_358_400;

/// Sensors that follow four slow factors.
fn simulate(rows: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(1);
    let loadings: Vec<[f64; 4]> = (0..SENSORS).map(|_| [(); 4].map(|()| normal(&mut rng))).collect();
    let mut factors = [0.0; 4];
    let mut values = Vec::new();
    for _ in 0..rows {
        factors = factors.map(|factor| 0.9 * factor + 0.436 * normal(&mut rng));
        for loadings in &loadings {
            let common: f64 = loadings.iter().zip(factors).map(|(loading, factor)| loading * factor).sum();
            values.push(50.0 + common + 0.3 * normal(&mut rng));
        }
    }
    values
}

/// The default model in a folder, and the readings of the fleet, whose assets start at different places in one run.
struct Fleet {
    folder: tempfile::TempDir,
    /// Each row of that run, as the members of a JSON object.
    members: Vec<String>,
}

impl Fleet {
    /// One with this many `rows` for each asset.
    fn new(rows: usize) -> Self {
        let names: Vec<String> = (1..=SENSORS).map(|sensor| format!("sensor_{sensor}")).collect();
        let values = simulate(TRAINING_ROWS + ASSETS + rows);
        let (training, live) = values.split_at(TRAINING_ROWS * SENSORS);
        let members = |row: &[f64]| {
            names.iter().zip(row).map(|(name, value)| format!("\"{name}\":{value:.4}")).collect::<Vec<_>>().join(",")
        };
        let history = Table::new(names.clone(), training.to_vec()).unwrap();
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let model = Model::fit(&Gpu::new().unwrap(), &[history], &Config::default()).unwrap();
        model.save(folder.path().join("model")).unwrap();
        Self { folder, members: live.chunks(SENSORS).map(members).collect() }
    }

    /// An asset's row, as a line of JSON.
    fn line(&self, asset: usize, row: usize) -> String {
        format!("{{\"time\":{},\"asset\":\"pump {asset}\",{}}}\n", START + row, self.members[asset + row])
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_foreshock"));
        command.args([name, "model", "--stream", "asset"]).current_dir(self.folder.path());
        command
    }
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(fleet: &Fleet, state: &str) -> Self {
        let mut command = fleet.command("serve");
        let mut child =
            command.args(["--listen", "127.0.0.1:0", "--state", state]).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address = lines.find_map(|line| Some(line.strip_prefix("Serving on http://")?.to_owned())).unwrap();
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        Self { child, address }
    }

    fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        Connection(BufReader::new(stream))
    }

    /// Its resident memory.
    fn megabytes(&self) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let kilobytes =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
        kilobytes.unwrap_or(0usize) / 1000
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The processor time that a process has had so far.
fn processor_seconds(child: &Child) -> f64 {
    let stat =
        std::fs::read_to_string(Path::new("/proc").join(child.id().to_string()).join("stat")).unwrap_or_default();
    // The 14th and 15th fields are its time in its own code and in the system's, in hundredths of a second.
    stat.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / 100.0
}

/// A client that takes as little as it can of the processors that it shares with the service.
struct Connection(BufReader<TcpStream>);

impl Connection {
    /// Posts some `lines`, and checks that each has its verdict.
    fn post(&mut self, lines: &str) {
        let request =
            format!("POST /rows HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{lines}", lines.len());
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<String> =
            self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
        let mut body = String::new();
        self.0.by_ref().take(length).read_to_string(&mut body).unwrap();
        assert!(head[0].contains("200") && body.lines().count() == lines.lines().count(), "{}: {body}", head[0]);
    }
}

/// Times each verdict at a row a second for each asset.
fn steady(seconds: usize) {
    let fleet = Fleet::new(seconds);
    let server = Server::start(&fleet, "steady");
    let start = Instant::now() + Duration::from_secs(1);
    let send = |first: usize| {
        let mut connection = server.connect();
        let mut waits = Vec::new();
        for row in 0..seconds {
            for asset in (first..ASSETS).step_by(CONNECTIONS) {
                let due = start + Duration::from_secs_f64(row as f64 + asset as f64 / ASSETS as f64);
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
                connection.post(&fleet.line(asset, row));
                waits.push(due.elapsed());
            }
        }
        waits
    };
    let mut waits: Vec<Duration> = std::thread::scope(|scope| {
        let senders: Vec<_> = (0..CONNECTIONS).map(|first| scope.spawn(move || send(first))).collect();
        for part in 1..=20 {
            let due = Duration::from_secs(seconds as u64) * part / 20;
            std::thread::sleep((start + due).saturating_duration_since(Instant::now()));
            println!("after {due:.0?}: {} MB", server.megabytes());
        }
        senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect()
    });
    waits.sort();
    let share = waits.partition_point(|wait| wait.as_millis() < 250) as f64 / waits.len() as f64;
    let quantile = |share: f64| waits[(share * (waits.len() - 1) as f64) as usize];
    let median = quantile(0.5);
    let late = quantile(0.99);
    let longest = quantile(1.0);
    println!("{} rows: median {median:.1?}, 99% within {late:.1?}, longest {longest:.1?}", waits.len());
    println!("{:.2}% within 250 ms; {:.2} of a core", 100.0 * share, processor_seconds(&server.child) / seconds as f64);
}

fn print_rate(name: &str, started: Instant, child: &Child) {
    let rows = (ASSETS * CEILING_ROWS) as f64;
    let rate = rows / started.elapsed().as_secs_f64();
    println!("{name}: {rate:.0} rows a second, {:.0} us of processor time each", 1e6 * processor_seconds(child) / rows);
}

/// Finds the highest rates.
fn ceiling() {
    let fleet = Fleet::new(CEILING_ROWS);
    for (rows_a_request, connections) in [(1, CONNECTIONS), (250, 4)] {
        let server = Server::start(&fleet, &format!("ceiling of {rows_a_request}"));
        let send = |first: usize| {
            let mut connection = server.connect();
            let assets: Vec<usize> = (first..ASSETS).step_by(connections).collect();
            for row in 0..CEILING_ROWS {
                for assets in assets.chunks(rows_a_request) {
                    connection.post(&assets.iter().map(|&asset| fleet.line(asset, row)).collect::<String>());
                }
            }
        };
        let started = Instant::now();
        std::thread::scope(|scope| {
            for first in 0..connections {
                scope.spawn(move || send(first));
            }
        });
        print_rate(&format!("serve, {rows_a_request} row(s) a request"), started, &server.child);
    }

    let mut watch = fleet.command("watch").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = watch.stdin.take().unwrap();
    let output = BufReader::new(watch.stdout.take().unwrap());
    let started = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for row in 0..CEILING_ROWS {
                input
                    .write_all((0..ASSETS).map(|asset| fleet.line(asset, row)).collect::<String>().as_bytes())
                    .unwrap();
            }
        });
        assert_eq!(output.lines().take(ASSETS * CEILING_ROWS).count(), ASSETS * CEILING_ROWS);
    });
    print_rate("watch, from a pipe, with no checkpoint", started, &watch);
    drop(input);
    watch.wait().unwrap();
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["steady", seconds] => steady(seconds.parse().expect("a number of seconds")),
        [] | ["ceiling"] => ceiling(),
        _ => {}
    }
}
