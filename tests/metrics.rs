//! The evaluation metrics against worked examples and against their definitions, computed by brute force.

use foreshock::eval::metrics::{LengthMismatch, Metrics, Run};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `#` is true and anything else false, so that alarms and labels can be read one above the other.
fn flags(picture: &str) -> Vec<bool> {
    picture.chars().map(|letter| letter == '#').collect()
}

fn of_pictures(alarms: &str, faulty: &str) -> Metrics {
    Metrics::new(&vec![0.0; faulty.len()], &flags(alarms), &flags(faulty)).unwrap()
}

#[test]
fn rates_count_rows_without_point_adjustment() {
    let metrics = of_pictures("#.......#.", "......####");
    assert_eq!((metrics.rows, metrics.normal_rows, metrics.faulty_rows), (10, 6, 4));
    assert_eq!((metrics.detection_rate, metrics.missed_rate), (Some(0.25), Some(0.75)));
    assert_eq!(metrics.false_alarm_rate, Some(1.0 / 6.0));
    assert_eq!((metrics.precision, metrics.f1), (Some(0.5), Some(1.0 / 3.0)));
}

#[test]
fn delays_average_over_the_stretches_that_were_found() {
    let alarms = "######.#####....#####......";
    let faulty = "..##########.######....####";
    let metrics = of_pictures(alarms, faulty);
    assert_eq!((metrics.stretches, metrics.stretches_found, metrics.stretches_sustained), (3, 2, 1));
    assert_eq!((metrics.delay, metrics.sustained_delay), (Some(1.5), Some(5.0)));
}

#[test]
fn no_stretch_spans_two_runs() {
    let run = Run { scores: vec![1.0; 3], alarms: vec![true; 3], faulty: vec![true; 3] };
    let metrics = Metrics::pooled(&[run.clone(), run]).unwrap();
    assert_eq!((metrics.rows, metrics.stretches, metrics.sustained_delay), (6, 2, None));
}

#[test]
fn a_constant_score_is_no_better_than_chance() {
    let metrics = of_pictures("....", "#...");
    assert_eq!((metrics.roc_area, metrics.pr_area), (Some(0.5), Some(0.25)));
}

#[test]
fn a_row_without_a_score_ranks_below_every_number() {
    let metrics = Metrics::new(&[f64::NAN, f64::NEG_INFINITY], &[false; 2], &[true, false]).unwrap();
    assert_eq!((metrics.unscored_rows, metrics.roc_area, metrics.pr_area), (1, Some(0.0), Some(0.5)));
}

#[test]
fn undefined_figures_are_null_in_json() {
    let json = serde_json::to_value(of_pictures("....", "....")).unwrap();
    for name in ["detection_rate", "missed_rate", "precision", "f1", "roc_area", "pr_area", "delay", "sustained_delay"]
    {
        assert_eq!(json.get(name), Some(&serde_json::Value::Null), "{name}");
    }
    assert_eq!(json["false_alarm_rate"], 0.0);
}

#[test]
fn unequal_lengths_are_an_error_that_names_the_run() {
    let good = Run { scores: vec![1.0], alarms: vec![true], faulty: vec![true] };
    let bad = Run { alarms: vec![true, false], ..good.clone() };
    let error = Metrics::pooled(&[good, bad]).unwrap_err();
    assert_eq!(error, LengthMismatch { run: 2, scores: 1, alarms: 2, labels: 1 });
    assert!(Metrics::new(&[], &[true], &[true]).is_err());
    assert!(Metrics::new(&[1.0], &[true], &[]).is_err());
}

#[derive(Clone, Copy, Debug)]
struct Row {
    score: f64,
    alarm: bool,
    faulty: bool,
}

/// Few distinct scores make ties common; mostly true flags make streaks of five common.
fn row() -> impl Strategy<Value = Row> {
    let tied = prop::sample::select(vec![f64::NAN, -f64::NAN, f64::NEG_INFINITY, -0.0, 0.0, 1.0, f64::INFINITY]);
    (prop_oneof![tied, -2.0..2.0], prop::bool::weighted(0.75), prop::bool::weighted(0.8))
        .prop_map(|(score, alarm, faulty)| Row { score, alarm, faulty })
}

fn run_of(rows: &[Row]) -> Run {
    Run {
        scores: rows.iter().map(|row| row.score).collect(),
        alarms: rows.iter().map(|row| row.alarm).collect(),
        faulty: rows.iter().map(|row| row.faulty).collect(),
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn share<'a>(rows: impl IntoIterator<Item = &'a Row>, test: impl Fn(&Row) -> bool) -> Option<f64> {
    mean(rows.into_iter().map(|row| f64::from(test(row))))
}

fn outranks(a: &Row, b: &Row) -> bool {
    a.score > b.score || (b.score.is_nan() && !a.score.is_nan())
}

/// For each onset, the rows until `streak` faulty rows in a row are in alarm.
fn delays(runs: &[Vec<Row>], streak: usize) -> Vec<Option<f64>> {
    let mut delays = Vec::new();
    for run in runs {
        let hit = |at: usize| run.get(at).is_some_and(|row| row.faulty && row.alarm);
        for onset in (0..run.len()).filter(|&at| run[at].faulty && (at == 0 || !run[at - 1].faulty)) {
            let first = (onset..run.len()).take_while(|&at| run[at].faulty).find(|&at| (at..at + streak).all(hit));
            delays.push(first.map(|at| (at - onset) as f64));
        }
    }
    delays
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_figure_equals_its_definition(runs in prop::collection::vec(prop::collection::vec(row(), 0..30), 0..4)) {
        let metrics = Metrics::pooled(&runs.iter().map(|rows| run_of(rows)).collect::<Vec<_>>()).unwrap();

        let rows = runs.concat();
        let (faulty, normal): (Vec<Row>, Vec<Row>) = rows.iter().partition(|row| row.faulty);
        let recall = share(&faulty, |row| row.alarm);
        let precision = share(rows.iter().filter(|row| row.alarm), |row| row.faulty);
        let f1 = match (precision, recall) {
            (None, None) => None,
            (Some(p), Some(r)) if p > 0.0 => Some(2.0 / (p.recip() + r.recip())),
            _ => Some(0.0),
        };
        let wins = faulty.iter().flat_map(|a| {
            normal.iter().map(move |b| (1.0 + f64::from(outranks(a, b)) - f64::from(outranks(b, a))) / 2.0)
        });
        let precisions = faulty.iter().filter_map(|a| share(rows.iter().filter(|b| !outranks(a, b)), |b| b.faulty));
        let first = delays(&runs, 1);
        let sustained = delays(&runs, 5);

        prop_assert_eq!(metrics.stretches, first.len());
        prop_assert_eq!(metrics.stretches_found, first.iter().flatten().count());
        prop_assert_eq!(metrics.stretches_sustained, sustained.iter().flatten().count());
        for (name, actual, expected) in [
            ("detection", metrics.detection_rate, recall),
            ("missed", metrics.missed_rate, share(&faulty, |row| !row.alarm)),
            ("false alarms", metrics.false_alarm_rate, share(&normal, |row| row.alarm)),
            ("precision", metrics.precision, precision),
            ("F1", metrics.f1, f1),
            ("ROC area", metrics.roc_area, mean(wins)),
            ("PR area", metrics.pr_area, mean(precisions)),
            ("delay", metrics.delay, mean(first.into_iter().flatten())),
            ("sustained delay", metrics.sustained_delay, mean(sustained.into_iter().flatten())),
        ] {
            let agree = actual.zip(expected).map_or(actual == expected, |(a, b)| (a - b).abs() < 1e-12);
            prop_assert!(agree, "{}: {:?}, expected {:?}", name, actual, expected);
        }
    }
}
