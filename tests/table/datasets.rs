//! Real files, from the folder `FORESHOCK_DATA`.

use crate::*;

fn data(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("FORESHOCK_DATA").expect("set FORESHOCK_DATA to the folder of data sets")).join(path)
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn exports_of_one_table_read_alike() {
    let read = |name: &str| Table::read(data("../inputs").join(name), &ReadOptions::default());
    let clean = read("clean.csv").unwrap();
    assert_eq!((clean.rows(), clean.names().len()), (400, 5));
    for name in ["spreadsheet-de.csv", "reordered.tsv", "long.csv"] {
        let table = read(name).unwrap();
        assert!(table.times().is_some() && table.names().len() == 5, "{name}");
        assert_eq!(table.select(clean.names()).unwrap().values(), clean.values(), "{name}");
    }
    let words = read("status-words.csv").unwrap();
    let gaps: Vec<usize> = (1..=400).filter(|row| words.row(row - 1) != clean.row(row - 1)).collect();
    assert_eq!(gaps, [51, 52, 121, 122, 201, 202, 203, 204, 205]);
    for name in ["clean.csv", "spreadsheet-de.csv", "reordered.tsv", "long.csv", "status-words.csv"] {
        let hour = Table::read(data("../inputs").join(name), &between("2026-10-24T18:00", "2026-10-24T19:00"));
        assert_eq!(hour.unwrap().rows(), 20, "{name}");
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn public_data_sets_read_as_they_are() {
    for (path, rows, sensors, missing, timed) in [
        ("plant/real_process_data.csv", 3169, 108, 498, true),
        ("skab/valve1/0.csv", 1147, 8, 0, true),
        ("skab/anomaly-free/anomaly-free.csv", 9405, 8, 0, true),
        ("tep/d00.dat", 52, 500, 0, false),
        ("cwru/97_Normal_0.mat", 243_938, 2, 0, false),
        ("cwru/294_0.mat", 121_168, 3, 0, false),
        ("tabular/16_http.npz", 567_498, 3, 0, false),
        ("pmu-lbnl/PV/2017-10-10T124729/FG_raw_data.csv", 133, 22, 0, true),
        ("tep/d00_te.dat", 960, 52, 0, false),
        ("tep-closed-loop/train.csv", 4000, 33, 0, false),
    ] {
        let table = Table::read(data(path), &ReadOptions::default()).unwrap();
        let gaps = table.values().iter().filter(|value| value.is_nan()).count();
        let found = (table.rows(), table.names().len(), gaps, table.times().is_some());
        assert_eq!(found, (rows, sensors, missing, timed), "{path}");
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_options_serve_the_protocols() {
    let read = |path: &str, options: &ReadOptions| Table::read(data(path), options).unwrap();
    let training = read("plant/real_process_data.csv", &between("2017-12-24T12:00", "2018-01-01"));
    assert_eq!((training.first_row(), training.rows()), (145, 2160));
    let normal = read("tep/d00.dat", &transposed());
    assert_eq!((normal.rows(), normal.names().len(), normal.row(0)[0]), (500, 52, 0.24987));
    for (name, rows, sensors, outliers) in [("10_cover", 286_048, 10, 2747), ("30_satellite", 6435, 36, 2036)] {
        let table = read(&format!("tabular/{name}.npz"), &labelled("y"));
        let found = table.labels().unwrap().iter().filter(|&&label| label).count();
        assert_eq!((table.rows(), table.names().len(), found), (rows, sensors, outliers));
    }
    let slower = read("cwru/97_Normal_0.mat", &ReadOptions { decimate: Some(4), ..listed("X097_FE_time") });
    assert_eq!(slower.rows(), 243_938 / 4 - 55);
    assert_eq!(read("cwru/298_0.mat", &named(&[&slower.names()[0]])).rows(), 120_984);
}
