//! Files as people export them, from the command line to the alarms.

use crate::support::*;

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn every_export_of_a_table_gives_its_scores() {
    let folder = Folder::new();
    let input = |name: &str| data(&format!("../inputs/{name}"));
    folder.succeed(&format!("fit {} --rows 1-300 -o model", input("clean.csv")));
    let detect = |name: &str| rows(&folder.succeed(&format!("detect model {}", input(name))));
    let clean = detect("clean.csv");
    for name in ["spreadsheet-de.csv", "reordered.tsv", "long.csv"] {
        assert_same_scores(&detect(name), &clean);
    }

    let words = detect("status-words.csv");
    let not_ok: Vec<_> = (1..=400).filter(|row| !["ok", "warming"].contains(&&*words[row - 1]["status"])).collect();
    assert_eq!((words.len(), not_ok), (400, vec![51, 52, 121, 122, 201, 202, 203, 204, 205]));
    assert!(words.iter().all(|row| row["score"].parse::<f64>().unwrap().is_finite()));
    assert!(words[..300].iter().all(|row| row["event"].is_empty()));
    assert!(words[305..].iter().all(|row| row["alarm"] == "1" && row["sensor_1"] == "Cooling water outlet"));
}
