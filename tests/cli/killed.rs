//! A program that is killed in the middle of writing leaves the earlier file whole.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use foreshock::{Gpu, Model, Monitor};

use crate::support::*;

/// The signal for a file that grows past its limit.
const SIGXFSZ: i32 = 25;
const LIMIT: u64 = 100;

/// Has the system kill a process once it writes past [`LIMIT`] in any file. Some drivers keep their memory in a file,
/// so this must come after a device has all that it needs.
fn limit_files(process: u32) {
    let limits = [format!("--pid={process}"), format!("--fsize={LIMIT}"), "--core=0".into()];
    assert!(Command::new("prlimit").args(limits).status().unwrap().success());
}

fn assert_killed_while_writing(folder: &Folder, mut child: Child) {
    assert_eq!(child.wait().unwrap().signal(), Some(SIGXFSZ));
    let mut files = std::fs::read_dir(folder.path(".")).unwrap();
    assert!(files.any(|file| file.unwrap().metadata().unwrap().len() == LIMIT), "no file was cut short");
}

/// The test runs itself as the program that saves.
#[test]
fn a_model_survives() {
    if let Some(path) = std::env::var_os("MODEL_TO_SAVE_AGAIN") {
        limit_files(std::process::id());
        return Model::load(&path).unwrap().save(&path).unwrap();
    }
    let folder = Folder::with_model("--method pca");
    let before = std::fs::read(folder.path("model")).unwrap();
    let mut itself = Command::new(std::env::current_exe().unwrap());
    itself.arg("killed::a_model_survives").env("MODEL_TO_SAVE_AGAIN", folder.path("model")).stdout(Stdio::null());
    assert_killed_while_writing(&folder, itself.spawn().unwrap());
    assert!(std::fs::read(folder.path("model")).unwrap() == before);
}

#[test]
fn a_checkpoint_survives() {
    let folder = Folder::with_model("--method pca");
    let text = plant();
    let mut watch = folder.command("watch model --checkpoint state");
    // The driver must not be the one to write too much.
    watch.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
    let mut child = watch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let lines = text.lines().collect::<Vec<_>>();
    writeln!(input, "{}\n{}", lines[0], lines[1]).unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    limit_files(child.id());
    // It may have been killed already, in saving the first row.
    writeln!(input, "{}", lines[2]).ok();
    drop(input);
    assert_killed_while_writing(&folder, child);

    let model = Model::load(folder.path("model")).unwrap();
    let state = std::fs::read(folder.path("state")).unwrap();
    assert!(Monitor::resume(&Gpu::new().unwrap(), &model, &state).unwrap().rows() < 2);
}
