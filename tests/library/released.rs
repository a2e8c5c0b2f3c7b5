//! Files that a release wrote must open in every later one, and score as they did. Never write them again.

use foreshock::{Model, Monitor};

use crate::support::GPU;

#[test]
fn version_1_opens_and_goes_on_with_its_scores() {
    let model = Model::from_bytes(include_bytes!("../released/1.model")).unwrap();
    assert_eq!(model.config().methods.len(), 11);
    let mut monitor = Monitor::resume(&GPU, &model, include_bytes!("../released/1.checkpoint")).unwrap();
    for line in include_str!("../released/1.csv").lines().skip(1) {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let verdict = monitor.push(&cells[..3]).unwrap();
        assert!((verdict.score / cells[4] - 1.0).abs() < 1e-2 && verdict.row as f64 == cells[3], "{verdict:?}: {line}");
    }
}
