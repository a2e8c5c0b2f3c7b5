//! Files that a release wrote must open in every later one, and score as they did. Never write them again.

use foreshock::{Model, Monitor, Verdict};

use crate::support::GPU;

/// A model of every method of its release.
const ALL_METHODS: &[u8] = include_bytes!("../released/1.model");
/// The default monitor, with a drifting sensor and a constant one. Its checkpoint was taken in an open event.
const WITH_EVENTS: &[u8] = include_bytes!("../released/1-events.model");

/// Gives `monitor` the readings that begin each line of a `table`, and checks the score in the column after `skipped`
/// more.
fn go_on(mut monitor: Monitor, table: &str, skipped: usize) -> Vec<Verdict> {
    let sensors = monitor.model().sensors().len();
    let judge = |line: &str| {
        let cells: Vec<f64> = line.split(',').map_while(|cell| cell.parse().ok()).collect();
        let verdict = monitor.push(&cells[..sensors]).unwrap();
        assert!((verdict.score / cells[sensors + skipped] - 1.0).abs() < 1e-2, "{verdict:?}: {line}");
        verdict
    };
    table.lines().skip(1).map(judge).collect()
}

#[test]
fn version_1_opens_and_goes_on_with_its_scores() {
    let model = Model::from_bytes(ALL_METHODS).unwrap();
    assert_eq!(model.config().methods.len(), 11);
    assert!(model.sorts_events());
    let monitor = Monitor::resume(&GPU, &model, include_bytes!("../released/1.checkpoint")).unwrap();
    let verdicts = go_on(monitor, include_str!("../released/1.csv"), 1);
    assert!(verdicts.iter().map(|verdict| verdict.row).eq(141..=160));
    assert!(verdicts.iter().all(|verdict| verdict.probability.is_some()));
}

#[test]
fn version_1_goes_on_with_its_open_event_even_once_it_is_saved_again() {
    let opened = Model::from_bytes(WITH_EVENTS).unwrap();
    let saved_again = Model::from_bytes(&opened.to_bytes().unwrap()).unwrap();
    for model in [opened, saved_again] {
        let monitor = Monitor::resume(&GPU, &model, include_bytes!("../released/1-events.checkpoint")).unwrap();
        let monitor = Monitor::resume(&GPU, &model, &monitor.checkpoint().unwrap()).unwrap();
        let verdicts = go_on(monitor, include_str!("../released/1-events.csv"), 0);
        let first = verdicts.iter().find_map(|verdict| verdict.ended.as_deref()).unwrap();
        assert_eq!((first.number, first.start, first.suspects()[0].sensor), (1, 101, 0));
    }
}

#[test]
fn version_2_opens_and_goes_on_with_its_scores_and_its_open_event() {
    let model = Model::from_bytes(include_bytes!("../released/2.model")).unwrap();
    assert_eq!((model.sensors()[0].unit.as_deref(), model.sensors()[0].high), (Some("bar"), Some(90.0)));
    let monitor = Monitor::resume(&GPU, &model, include_bytes!("../released/2.checkpoint")).unwrap();
    let verdicts = go_on(monitor, include_str!("../released/2.csv"), 0);
    assert_eq!((verdicts[0].row, verdicts[0].event), (116, Some(1)));
}

#[test]
fn version_3_goes_on_with_a_failed_run_tag_and_without_its_input() {
    let model = Model::from_bytes(include_bytes!("../released/3.model")).unwrap();
    let monitor = Monitor::resume(&GPU, &model, include_bytes!("../released/3.checkpoint")).unwrap();
    let verdicts = go_on(monitor, include_str!("../released/3.csv"), 0);
    assert!(verdicts.iter().map(|verdict| verdict.row).eq(111..=140));
    assert!(verdicts.iter().all(|verdict| verdict.alarm && verdict.event.is_some()));
}

#[test]
fn version_1_keeps_its_limits_at_any_false_alarm_rate() {
    let assert_limits = |model: &Model, expected: &[f64]| {
        assert_eq!(model.charts().len(), expected.len());
        for (chart, limit) in model.charts().iter().zip(expected) {
            assert!((chart.limit / limit - 1.0).abs() < 1e-6, "{chart:?} is not at {limit}");
        }
    };
    let all = [
        46.363251,
        8.0030966,
        16.553605,
        6.8948476,
        35.365802,
        6.3250738,
        15.426019,
        17.352301,
        20.822971,
        47.371226,
        0.0028923369,
        3.1243752,
        12.535823,
        0.0020109102,
        1.3812530,
        17.309815,
        30.474577,
        32.087739,
    ];
    assert_limits(&Model::from_bytes(ALL_METHODS).unwrap(), &all);

    let model = Model::from_bytes(WITH_EVENTS).unwrap();
    assert_limits(&model, &[27.488630, 6.0266765]);
    // The release scored one row of the scan 0.14247914 at a rate of 1%, and 0.09810154 at 0.1%.
    let stricter = model.with_false_alarms(0.001).unwrap();
    assert!((stricter.charts()[1].limit * 0.09810154 / (6.0266765 * 0.14247914) - 1.0).abs() < 1e-5);
}
