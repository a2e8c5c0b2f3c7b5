//! Manifests and the store, against folders and a loopback server that the tests set up. No test leaves this machine.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use foreshock::datasets::{self, Dataset, DatasetError, Status, Store};
use tempfile::{TempDir, tempdir};

/// Both files of the toy set hold "abc", whose checksum this is.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const GOOD: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc";

fn manifest(address: Option<&str>) -> String {
    let address = address.map(|address| format!("address = '{address}'")).unwrap_or_default();
    format!(
        "name = 'toy'\ntitle = ''\norigin = 'simulated'\ncredit = ''\nlicence = ''\nprotocol = ''\n{address}
        files = [
          {{ path = 'one.csv', bytes = 3, sha256 = '{ABC}' }},
          {{ path = 'sub/two.csv', remote = 'data/2.csv', bytes = 3, sha256 = '{ABC}' }},
        ]"
    )
}

fn toy(address: Option<&str>) -> Dataset {
    Dataset::parse(&manifest(address)).unwrap()
}

/// A server on loopback.
struct Server {
    address: String,
    requests: Receiver<String>,
}

impl Server {
    /// The paths that it has been asked for since the last call.
    fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }

    /// The toy set, with this server as its address.
    fn toy(&self) -> Dataset {
        toy(Some(&self.address))
    }
}

/// Starts a server that lets `answer` reply to each path.
fn serve(answer: impl Fn(&str, &mut TcpStream) -> std::io::Result<()> + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = channel();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            // The test may have no use for the paths, and the client may hang up on a bad answer.
            sender.send(path.to_owned()).ok();
            answer(path, &mut stream).ok();
        }
    });
    Server { address, requests }
}

fn serve_text(response: &'static str) -> Server {
    serve(move |_, stream| stream.write_all(response.as_bytes()))
}

/// A store, and the folder that holds its cache until that is dropped.
fn empty_store() -> (Store, TempDir) {
    let folder = tempdir().unwrap();
    (Store::new(folder.path().join("cache")), folder)
}

fn fetch(store: &Store, dataset: &Dataset) -> Result<PathBuf, DatasetError> {
    store.fetch(dataset, &mut |_, _| {})
}

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn every_public_set_has_a_pinned_address_and_brings_its_licence() {
    let public: Vec<Dataset> = datasets::all().unwrap().into_iter().filter(|set| set.address.is_some()).collect();
    assert_eq!(
        public.iter().map(|set| &set.name).collect::<Vec<_>>(),
        ["tep", "skab", "plant", "cwru", "tabular", "pmu-lbnl"]
    );
    for set in public {
        let address = set.address.unwrap();
        assert!(address.starts_with("https://") && address.split('/').any(|part| part.len() == 40), "{address}");
        let has_licence = set.files.iter().any(|file| file.path.to_uppercase().starts_with("LICENSE"));
        assert!(has_licence || set.licence == "none stated", "{}", set.name);
    }
}

#[test]
fn an_unknown_name_is_answered_with_the_known_ones() {
    let message = datasets::find("tpe").unwrap_err().to_string();
    assert!(message.contains("\"tpe\"") && message.contains("tep, tep-controls"), "{message}");
}

#[test]
fn a_faulty_manifest_is_refused() {
    let paths = ["../one.csv", "/one.csv", "C:one.csv", "a\\b", ""].map(|path| ("one.csv", path));
    for (good, bad) in paths.into_iter().chain([("toy", ".."), ("ba78", "BA78"), ("ba78", ""), ("remote", "remot")]) {
        let result = Dataset::parse(&manifest(None).replace(good, bad));
        assert!(matches!(result, Err(DatasetError::Manifest(_))), "{bad}: {result:?}");
    }
}

#[test]
fn a_set_is_downloaded_once_and_a_damaged_file_again() {
    let server = serve_text(GOOD);
    let dataset = server.toy();
    let (store, _guard) = empty_store();
    assert_eq!(store.status(&dataset), Status::Remote);

    let mut heard = Vec::new();
    let folder = store.fetch(&dataset, &mut |done, total| heard.push((done, total))).unwrap();
    assert!(heard.is_sorted() && heard.contains(&(3, 6)) && heard.last() == Some(&(6, 6)), "{heard:?}");
    assert_eq!(store.status(&dataset), Status::Cached(folder.clone()));
    fetch(&store, &dataset).unwrap();
    assert_eq!(server.requests(), ["/one.csv", "/data/2.csv"]);

    write(&folder.join("sub/two.csv"), "abd");
    assert_eq!(store.status(&dataset), Status::Remote);
    fetch(&store, &dataset).unwrap();
    assert_eq!(server.requests(), ["/data/2.csv"]);
    assert_eq!(fs::read(folder.join("sub/two.csv")).unwrap(), b"abc");
}

#[test]
fn a_mirror_stands_in_for_any_address() {
    let server = serve_text(GOOD);
    let mirror = serve_text(GOOD);
    for dataset in [server.toy(), toy(None)] {
        let (mut store, _guard) = empty_store();
        store.mirror = Some(format!("{}/sets/", mirror.address));
        fetch(&store, &dataset).unwrap();
        assert_eq!(mirror.requests(), ["/sets/toy/one.csv", "/sets/toy/sub/two.csv"]);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_bad_answer_is_an_error_that_keeps_only_the_whole_files() {
    for (response, reason) in [
        ("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabd", "SHA-256"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab", "2 of the 3 bytes"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nab", "disconnected"),
    ] {
        let server =
            serve(move |path, stream| stream.write_all(if path == "/one.csv" { GOOD } else { response }.as_bytes()));
        let (store, _guard) = empty_store();
        let message = fetch(&store, &server.toy()).unwrap_err().to_string();
        assert!(message.contains(reason) && message.contains("/data/2.csv"), "{message}");
        let kept: Vec<_> =
            fs::read_dir(store.cache.join("toy")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(kept, ["one.csv"]);
    }
}

#[test]
fn an_endless_answer_is_cut_off() {
    let server = serve(|_, stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            stream.write_all(b"abc")?;
        }
    });
    let message = fetch(&empty_store().0, &server.toy()).unwrap_err().to_string();
    assert!(message.contains("longer than the 3 bytes"), "{message}");
}

#[test]
fn a_server_that_falls_silent_times_out() {
    for sent in [0, GOOD.len() - 1] {
        let server = serve(move |_, stream| {
            stream.write_all(&GOOD.as_bytes()[..sent])?;
            stream.set_read_timeout(Some(Duration::from_secs(20)))?;
            stream.read_exact(&mut [0])
        });
        let (mut store, _guard) = empty_store();
        store.timeout = Duration::from_millis(200);
        let message = fetch(&store, &server.toy()).unwrap_err().to_string();
        assert!(message.contains("timeout"), "{message}");
    }
}

#[test]
fn an_https_address_opens_a_tls_handshake() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let dataset = toy(Some(&format!("https://{}", listener.local_addr().unwrap())));
    let (sender, first_bytes) = channel();
    thread::spawn(move || {
        let mut start = [0; 2];
        listener.accept().unwrap().0.read_exact(&mut start).unwrap();
        sender.send(start).unwrap();
    });
    assert!(matches!(fetch(&empty_store().0, &dataset), Err(DatasetError::Download { .. })));
    // A record of the handshake, in some version of TLS.
    assert_eq!(first_bytes.recv_timeout(Duration::from_secs(10)), Ok([0x16, 0x03]));
}

#[test]
fn a_local_copy_comes_first_and_is_never_repaired() {
    let server = serve_text(GOOD);
    let dataset = server.toy();
    let (mut store, guard) = empty_store();
    let root = guard.path().join("copy");
    let folder = root.join("toy");
    store.local_copy = Some(root.clone());
    let assert_refused = |culprit: &Path| {
        assert_eq!(store.status(&dataset), Status::DamagedLocalCopy);
        assert!(matches!(fetch(&store, &dataset), Err(DatasetError::LocalCopy { path, .. }) if path == culprit));
    };
    assert_refused(&root);
    write(&folder.join("one.csv"), "abc");
    assert_refused(&folder.join("sub/two.csv"));
    write(&folder.join("sub/two.csv"), "abd");
    assert_refused(&folder.join("sub/two.csv"));

    write(&folder.join("sub/two.csv"), "abc");
    assert_eq!(store.status(&dataset), Status::Local(folder.clone()));
    assert_eq!(fetch(&store, &dataset).unwrap(), folder);
    assert!(server.requests().is_empty() && !store.cache.exists());

    fs::remove_dir_all(&folder).unwrap();
    assert_eq!(fetch(&store, &dataset).unwrap(), store.cache.join("toy"));
    assert!(!folder.exists());
}

#[test]
fn a_cache_that_cannot_be_written_is_an_error() {
    let server = serve_text(GOOD);
    let (store, _guard) = empty_store();
    write(&store.cache, "a file in the folder's place");
    assert!(matches!(fetch(&store, &server.toy()), Err(DatasetError::Cache { .. })));
}

#[test]
fn our_own_runs_unpack_from_a_checkout_and_then_need_it_no_more() {
    for (name, file, lines) in [("tep-controls", "twin09.dat", 960), ("tep-closed-loop", "train.csv", 4001)] {
        let dataset = datasets::find(name).unwrap();
        let (mut store, _guard) = empty_store();
        assert_eq!(dataset.address, None);
        assert_eq!(store.status(&dataset), Status::NeedsCheckout);
        assert!(matches!(fetch(&store, &dataset), Err(DatasetError::NeedsCheckout { .. })));

        store.bundled = Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets"));
        assert_eq!(store.status(&dataset), Status::Packed);
        let folder = fetch(&store, &dataset).unwrap();
        assert_eq!(fs::read_to_string(folder.join(file)).unwrap().lines().count(), lines);

        store.bundled = None;
        assert_eq!(store.status(&dataset), Status::Cached(folder));
    }
}

#[test]
fn a_damaged_archive_is_an_error() {
    let (mut store, guard) = empty_store();
    write(&guard.path().join("toy/one.csv.gz"), "not compressed at all");
    store.bundled = Some(guard.path().into());
    assert!(matches!(fetch(&store, &toy(None)), Err(DatasetError::Archive { .. })));
}

#[test]
#[ignore = "needs FORESHOCK_DATA to name a copy of every data set"]
fn the_manifests_match_the_real_files() {
    let store = Store::from_env().unwrap();
    let root = store.local_copy.clone().expect("FORESHOCK_DATA is not set");
    for dataset in datasets::all().unwrap() {
        assert_eq!(store.status(&dataset), Status::Local(root.join(&dataset.name)));
    }
}
