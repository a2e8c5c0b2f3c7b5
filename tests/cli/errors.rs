//! Bad input names its cause, and loses nothing.

use crate::support::*;

#[test]
fn bad_input_names_its_cause_and_leaves_earlier_output_whole() {
    let folder = Folder::with_model("--method pca");
    let model = std::fs::read(folder.path("model")).unwrap();
    let version = model.windows(12).position(|bytes| bytes == br#"version\":3,"#).unwrap() + 10;
    let changed = |index: usize| [&model[..index], &[model[index] ^ 6], &model[index + 1..]].concat();
    folder.write("newer", changed(version));
    folder.write("flipped", changed(model.len() - 1));
    folder.write("cut", &model[..model.len() / 2]);
    folder.write("lacking.csv", plant().replace("Level", "Height"));
    folder.write("other.csv", plant().replace("Feed,Level,Outlet", "Flow,Height,Inlet"));
    folder.write("ragged.csv", plant() + "2026-03-01 07:00,1,2\n2026-03-01 07:01,1,2,3,1\n");
    folder.write("joined.csv", plant() + &plant().replace("Feed,Level", "Level,Feed"));
    folder.write("blind.toml", "methods = ['kpca']\n[kpca]\ntheta = 0.15\n");
    folder.write("typo.toml", "[pca]\nvarience = 0.5\n");
    folder.write("range.toml", "[smk-dca]\ngrid = 0\n");
    folder.write("out", "earlier");
    let cases = [
        ("fit plant.csv --rows 1-10", "too few rows"),
        ("fit plant.csv --columns Mode", "constant"),
        ("fit plant.csv --columns Pressure", "Pressure"),
        ("fit plant.csv lacking.csv", "Level"),
        ("fit nowhere.csv", "nowhere.csv"),
        ("fit plant.csv --method magic", "choose from"),
        ("fit plant.csv --false-alarms 5", "false_alarms"),
        ("fit plant.csv --config typo.toml", "varience"),
        ("fit plant.csv --config range.toml", "smk-dca.grid"),
        ("fit plant.csv --adapter no-such-card", "this machine has"),
        ("detect model other.csv", "Level"),
        ("detect model ragged.csv", "line 402"),
        ("detect model joined.csv", "a second header"),
        ("fit plant.csv --target plant.csv", "only `--method faenet`"),
        ("fit plant.csv --rows 1-300 --config blind.toml", "degenerate"),
        ("detect newer plant.csv", "upgrade Foreshock"),
        ("detect flipped plant.csv", "checksum"),
        ("detect cut plant.csv", "damaged"),
        ("detect plant.csv plant.csv", "not a Foreshock model"),
    ];
    let files = || std::fs::read_dir(folder.path(".")).unwrap().count();
    let before = files();
    for (arguments, words) in cases {
        folder.fail(&format!("{arguments} -o out"), words);
        assert_eq!((folder.read("out").as_str(), files()), ("earlier", before), "{arguments}");
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::with_model("--method pca");
    for arguments in
        ["fit plant.csv -o ./plant.csv", "detect model plant.csv -o model", "watch model --checkpoint model"]
    {
        folder.fail(arguments, "uses that file already");
    }
    folder.fail("watch model --checkpoint plant.csv", "not a Foreshock checkpoint");
    folder.write("other.csv", plant());
    folder.fail("fit other.csv -o plant.csv", "looks like data");
    assert_eq!(folder.read("plant.csv"), plant());
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_driver_the_native_adapter_is_the_only_one() {
    let folder = Folder::new();
    let output =
        folder.command("devices").env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none").output().unwrap();
    let listed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && listed.starts_with("1  cpu ") && listed.lines().count() == 1, "{listed}");
}
