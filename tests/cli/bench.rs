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
