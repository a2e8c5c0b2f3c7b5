//! `dataset` and `reproduce`.

use serde_json::Value;

use crate::support::{Folder, data};

/// The output of a command that has only the checkout's own runs, and a new cache.
fn offline(folder: &Folder, arguments: &str) -> String {
    let mut command = folder.command(arguments);
    let output = command.env_remove("FORESHOCK_DATA").env("FORESHOCK_CACHE", folder.path("cache")).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn figure(table: &Value, row: &str, column: usize) -> f64 {
    table["rows"].as_array().unwrap().iter().find(|cells| cells[0] == row).unwrap()[column].as_f64().unwrap()
}

#[test]
fn fetch_prints_a_folder_that_list_then_knows() {
    let folder = Folder::new();
    let status =
        || offline(&folder, "dataset list").lines().find(|line| line.contains("tep-controls")).unwrap().to_owned();
    assert!(status().contains("to unpack"));
    assert!(std::path::Path::new(offline(&folder, "dataset fetch tep-controls").trim()).join("twin03.dat").is_file());
    assert!(status().contains("cached"));
    folder.fail("dataset fetch tepp", "choose one of tep,");
}

#[test]
fn tables_share_their_fits() {
    let folder = Folder::new();
    assert!(folder.succeed("reproduce smk-dca --table 2,4 --list").contains("3 table(s) need 2 fit(s)"));
    assert!(folder.succeed("reproduce smk-dca --table 2,8 --list").contains("need 8 fit(s)"));
    folder.fail("reproduce smk-dca --table 3", "has no table 3");
    folder.fail("reproduce smk", "choose from alarms, smk-dca");
}

#[test]
fn the_figures_follow_the_settings() {
    let folder = Folder::new();
    let [strict, lax] = ["1%", "20%"].map(|rate| {
        let json =
            offline(&folder, &format!("reproduce alarms --table 2 --quick --json --method pca --false-alarms {rate}"));
        figure(&serde_json::from_str::<Value>(&json).unwrap()[0], "median", 1)
    });
    assert!(strict < 3.0 && lax > 8.0, "{strict}% and {lax}%");
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_protocol_counts_the_alarms_that_detect_gives() {
    let folder = Folder::new();
    let tables: Value =
        serde_json::from_str(&folder.succeed("reproduce alarms --table 1,4 --json --method pca")).unwrap();
    folder.succeed(&format!("fit {} --columns 1-22,42-52 --method pca -o model", data("tep/d00_te.dat")));
    let rows = crate::support::rows(&folder.succeed(&format!("detect model {}", data("tep/d11_te.dat"))));
    for (column, rows) in [(1, &rows[160..]), (2, &rows[..160])] {
        let rate = 100.0 * rows.iter().filter(|row| row["alarm"] == "1").count() as f64 / rows.len() as f64;
        assert!((figure(&tables[0], "fault 11", column) - rate).abs() < 1e-9);
    }
    assert_eq!(tables[1]["rows"][0][0], "here, 34 experiments");
}
