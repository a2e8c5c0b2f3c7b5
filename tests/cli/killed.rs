//! A program that is killed in the middle of writing leaves the earlier file whole.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::support::*;

/// The signal for a file that grows past its limit.
const SIGXFSZ: i32 = 25;

/// Runs a command that the system kills when it has written 4 KiB of any file.
fn cut_off(folder: &Folder, arguments: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -c 0; ulimit -f 8; exec "$0" "$@""#]).arg(folder.command("").get_program());
    shell.args(arguments.split_whitespace()).current_dir(folder.path("."));
    // The driver must not be the one to write too much.
    shell.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
    let status = shell.stdin(File::open(folder.path("plant.csv")).unwrap()).stdout(Stdio::null()).status().unwrap();
    assert_eq!(status.signal(), Some(SIGXFSZ), "{arguments}");
    let cut = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().metadata().unwrap().len() == 4096;
    assert!(std::fs::read_dir(folder.path(".")).unwrap().any(cut), "{arguments} was not killed in its own write");
}

#[test]
fn a_model_survives() {
    let folder = Folder::with_model("--method pca");
    let before = std::fs::read(folder.path("model")).unwrap();
    cut_off(&folder, "fit plant.csv --method pca -o model");
    assert!(std::fs::read(folder.path("model")).unwrap() == before);
}

#[test]
fn a_checkpoint_survives() {
    let folder = Folder::with_model("--method fenet,scan");
    cut_off(&folder, "watch model --checkpoint state");
    let model = foreshock::Model::load(folder.path("model")).unwrap();
    let state = std::fs::read(folder.path("state")).unwrap();
    assert!(foreshock::Monitor::resume(&foreshock::Gpu::new().unwrap(), &model, &state).unwrap().rows() < 400);
}
