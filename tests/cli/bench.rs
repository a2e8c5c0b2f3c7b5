//! `bench` and `check`.

use serde_json::Value;

use crate::support::Folder;

#[test]
fn the_benchmark_names_its_adapter_and_gives_every_figure() {
    let folder = Folder::new();
    let small = "--sensors 4 --training-rows 200 --batch-rows 100 --streams 3 --milliseconds 0";
    let report = folder.succeed(&format!("bench --method pca {small} --json --plot plot.svg"));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(folder.succeed("devices").contains(report["adapter"].as_str().unwrap()));
    let timing = &report["methods"][0];
    assert!(timing["sample_seconds"][0].as_f64() <= timing["sample_seconds"][2].as_f64(), "{timing}");
    assert!(timing["sample_dispatches"].as_u64() > Some(0) && timing["step_seconds"].is_null(), "{timing}");
    assert!(folder.read("plot.svg").contains(">pca<"));

    assert!(folder.succeed("bench --kernel adam --milliseconds 0 --arrays arrays").contains("Adam 262144"));
    let arrays = std::fs::read(folder.path("arrays")).unwrap();
    assert_eq!(
        safetensors::SafeTensors::deserialize(&arrays).unwrap().tensor("output").unwrap().shape(),
        [1, 1, 1 << 18]
    );
    folder.fail("bench --kernel magic", "Adam");
}

#[test]
fn the_benchmark_puts_all_adapters_side_by_side() {
    let folder = Folder::new();
    let tables = folder.succeed("bench --all-adapters --kernel adam --milliseconds 0");
    let last_row = tables.lines().last().unwrap();
    assert!(last_row.starts_with("| Adam"), "{tables}");
    assert_eq!(last_row.matches("s |").count(), folder.succeed("devices").lines().count(), "{tables}");
}

/// On the last adapter, which is a GPU or lavapipe if the machine has a driver.
#[test]
fn the_check_runs_every_shape_and_every_method() {
    let folder = Folder::new();
    let listed = folder.succeed("devices");
    let number = listed.lines().position(|line| !line.contains("native")).unwrap_or(0) + 1;
    let output = folder.command(&format!("check --json --adapter {number}")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let checks = report["checks"].as_array().unwrap();
    let failures: Vec<_> = checks.iter().filter(|check| check["passed"] != true).collect();
    assert!(failures.is_empty() && output.status.success(), "{failures:#?}");
    for method in foreshock::Method::ALL {
        assert!(checks.iter().any(|check| check["name"] == format!("{method}, row by row")), "{method}");
    }
}
