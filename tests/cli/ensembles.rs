//! FAENet's options, AFF-DAD's split between edge and cloud, and their papers' tables.

use serde_json::Value;

use crate::support::{Folder, plant, rows};

#[test]
fn faenet_says_what_it_lacks_and_fits_once_it_has_it() {
    let folder = Folder::new();
    folder.write("plant.csv", plant());
    let fit = "fit plant.csv --rows 1-350 -o model --method faenet --limit training --epochs 2";
    folder.fail(fit, "(--source-normal), and a run of the source condition with a known fault (--source-fault), and");
    let fit = format!(
        "{fit} --source-normal plant.csv --source-normal-rows 1-200 --target plant.csv --source-fault plant.csv"
    );
    folder.fail(&format!("{fit} --source-fault-rows 351-"), "lacks a run of the source condition with a known fault");
    folder.succeed(&format!("{fit} --source-fault-rows 201-"));
    assert_eq!(rows(&folder.succeed("detect model plant.csv"))[399]["sensor_1"], "Outlet");
}

#[test]
fn the_predictor_reads_what_the_feature_stages_write() {
    let folder = Folder::with_model("--method aff-dad --epochs 3");
    let whole = rows(&folder.succeed("detect model plant.csv --events events.csv"));
    assert!(whole[399]["probability"].parse::<f64>().unwrap() > 0.99 && whole[0]["probability"].is_empty());
    assert!(whole[399]["cluster"].parse::<u8>().is_ok());
    assert_eq!(rows(&folder.read("events.csv"))[0]["cluster"], whole[399]["cluster"]);

    folder.succeed("features model plant.csv -o features.csv");
    folder.write("cloud.toml", "methods = ['aff-dad']\nepochs = 3\n[aff-dad]\nreduce = false\nfuse = false\n");
    folder.succeed("fit features.csv --rows 1-300 --config cloud.toml -o cloud");
    let split = rows(&folder.succeed("detect cloud features.csv"));
    let agreeing = whole.iter().zip(&split).filter(|(a, b)| (&a["alarm"], &a["time"]) == (&b["alarm"], &b["time"]));
    assert!(agreeing.count() >= 390 && split[399]["alarm"] == "1");

    folder.succeed("fit plant.csv --method pca -o pca");
    folder.fail("features pca plant.csv", "fit it with the method aff-dad");
}

/// The rows of each table that `reproduce` gives with these arguments.
fn tables(arguments: &str) -> Vec<Value> {
    let json = Folder::new().succeed(&format!("reproduce {arguments} --json"));
    serde_json::from_str::<Vec<Value>>(&json).unwrap().iter().map(|table| table["rows"].clone()).collect()
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_nets_find_the_defect_of_the_bearing() {
    let table = &tables("faenet --table 5 --quick")[0];
    for (row, least_of_short, least_of_long) in [(&table[0], 90.0, 97.0), (&table[1], 96.0, 99.0)] {
        let of_short_run = row[1].as_f64().unwrap();
        let of_long_run = row[2].as_f64().unwrap();
        let false_alarms = row[4].as_f64().unwrap();
        assert!(of_short_run >= least_of_short && of_long_run >= least_of_long && false_alarms <= 2.0, "{row}");
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn aff_dad_ranks_outliers_as_well_as_pca_and_finds_the_sags() {
    let tables = tables("aff-dad --table 4,8");
    for row in tables[0].as_array().unwrap() {
        let area = row[2].as_f64().unwrap();
        let area_of_pca = row[5].as_f64().unwrap();
        assert!(area >= area_of_pca - 2.0, "{row}");
    }
    let sags = &tables[2][0];
    let with_event = sags[2].as_f64().unwrap();
    let false_alarms = sags[4].as_f64().unwrap();
    assert!(with_event >= 29.0 && false_alarms <= 1.5, "{sags}");
}
