//! The floors under the results of docs/results.md, with default settings, on the data in `FORESHOCK_DATA`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use foreshock::datasets::Store;
use foreshock::eval::metrics::Metrics;
use foreshock::eval::protocols::*;
use foreshock::eval::{Lab, Outcome};
use foreshock::table::ReadOptions;
use foreshock::{Config, Gpu, Method, Model, Monitor, Table};

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

fn run(protocol: Protocol, methods: &[Method], quick: bool) -> Rc<Outcome> {
    let mut lab = Lab::new(&GPU, Source { store: Store::from_env().unwrap(), quick });
    lab.run(protocol, &Config::with_methods(methods)).unwrap()
}

const DEFAULT: &[Method] = &[Method::SmkDca, Method::Scan, Method::Modes];

fn assert_blames(outcome: &Outcome, fault: usize, causes: &[&str]) {
    let blamed = &outcome.fault(fault).unwrap().blamed;
    assert!(blamed.iter().any(|name| causes.contains(&name.as_str())), "fault {fault}: {blamed:?}");
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_default_monitor_finds_and_blames_the_faults_of_tep() {
    let outcome = run(TEP, DEFAULT, false);
    assert!(outcome.mean_detection() >= Some(0.972), "{:?}", outcome.mean_detection());
    for (fault, least) in [(3, 0.88), (9, 0.88), (15, 0.99)] {
        assert!(outcome.detection(fault) >= Some(least), "fault {fault}: {:?}", outcome.detection(fault));
    }
    let false_alarms = [outcome.twin(3), outcome.twin(9), outcome.normal_mean()].map(Option::unwrap);
    assert!(false_alarms.iter().all(|&rate| rate <= 0.005), "{false_alarms:?}");
    [4, 11, 14].into_iter().for_each(|fault| assert_blames(&outcome, fault, &["XMV10", "XMEAS9"]));
    for (fault, cause) in [(6, "XMV3"), (7, "XMV4"), (15, "XMV11")] {
        assert_blames(&outcome, fault, &[cause]);
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn each_method_alone_finds_the_plain_faults_of_tep() {
    for (method, least) in [(Method::SmkDca, 0.965), (Method::Kpca, 0.91), (Method::Kica, 0.94)] {
        let outcome = run(TEP, &[method], false);
        let plain = outcome.faults().filter(|(fault, _)| ![3, 9, 15].contains(fault));
        let detection = plain.map(|(_, run)| run.metrics.detection_rate.unwrap()).sum::<f64>() / 18.0;
        let false_alarms = outcome.normal_mean().unwrap();
        println!("{method}: {detection} at {false_alarms}, worst run {:?}", outcome.normal_worst());
        assert!(detection >= least && false_alarms <= 0.02, "{method}: {detection} at {false_alarms}");
        assert_blames(&outcome, 4, &["XMV10"]);
        assert_blames(&outcome, 7, &["XMV4"]);
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn a_limit_from_one_normal_run_holds_on_the_others() {
    let median = run(TEP_EACH_NORMAL_RUN, &[Method::Scan], false).normal_median().unwrap();
    assert!(median <= 0.03, "{median}");
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn a_start_up_in_the_training_rows_hides_no_fault() {
    let outcome = run(CLOSED_LOOP_WITH_TRANSIENT, DEFAULT, false);
    let rates = [3, 5, 9, 16].map(|fault| outcome.detection(fault));
    let false_alarms = outcome.normal_mean().unwrap();
    assert!(rates.iter().all(|&rate| rate >= Some(0.9)) && false_alarms <= 0.02, "{rates:?} at {false_alarms}");
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_default_monitor_and_the_scan_find_the_anomalies_of_skab() {
    for methods in [DEFAULT, &[Method::Scan]] {
        let pooled = &run(SKAB, methods, false).pooled;
        assert!(pooled.f1 >= Some(0.8) && pooled.false_alarm_rate.unwrap() <= 0.345, "{methods:?}: {pooled:?}");
    }
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_fault_of_the_real_plant_raises_an_event_after_a_quiet_day() {
    let outcome = run(PLANT, DEFAULT, false);
    let delay = outcome.fault(1).unwrap().event_delay;
    let false_alarms = outcome.normal_mean().unwrap();
    assert!(delay.is_some() && false_alarms <= 0.1, "{delay:?} at {false_alarms}");
}

/// What the default monitor makes of one field case.
struct FieldCase {
    name: String,
    metrics: Metrics,
    /// The events that are open in none of its faulty rows.
    false_events: usize,
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_dir()).collect()
}

fn field_case(folder: &Path) -> FieldCase {
    let training = Table::read(folder.join("train.csv.gz"), &ReadOptions::default()).unwrap();
    let model = Model::fit(&GPU, &[training], &Config::default()).unwrap();
    let options = ReadOptions { label: Some("label".to_owned()), ..model.read_options() };
    let test = Table::read(folder.join("test.csv.gz"), &options).unwrap();
    let verdicts = Monitor::new(&GPU, &model).unwrap().score_table(&test).unwrap();
    let faulty = test.labels().unwrap();
    let events_where = |wanted: bool| -> BTreeSet<u64> {
        let rows = verdicts.iter().zip(faulty).filter(|(_, faulty)| **faulty == wanted);
        rows.filter_map(|(verdict, _)| verdict.event).collect()
    };
    FieldCase {
        name: folder.file_name().unwrap().to_string_lossy().into_owned(),
        metrics: Metrics::of_verdicts(&verdicts, faulty).unwrap(),
        false_events: events_where(false).difference(&events_where(true)).count(),
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_default_monitor_ranks_and_finds_the_faults_of_the_field_cases() {
    let folder = Path::new(&std::env::var("FORESHOCK_DATA").unwrap()).join("field");
    let cases_of = |source: &PathBuf| folders_in(source).iter().map(|case| field_case(case)).collect();
    let sources: Vec<Vec<FieldCase>> = folders_in(&folder).iter().map(cases_of).collect();
    let over_sources = |figure: fn(&Metrics) -> Option<f64>| {
        mean(sources.iter().filter_map(|cases| mean(cases.iter().filter_map(|case| figure(&case.metrics))))).unwrap()
    };
    let area = over_sources(|metrics| metrics.roc_area);
    let margin = over_sources(|metrics| Some(metrics.detection_rate? - metrics.false_alarm_rate?));
    let quiet = sources.iter().flatten().filter(|case| case.metrics.false_alarm_rate <= Some(0.05)).count();
    println!("ROC area {area}, margin {margin}, {quiet} quiet cases");
    assert!(area >= 0.921 && margin >= 0.605 && quiet >= 15);

    let case = |name: &str| sources.iter().flatten().find(|case| case.name.starts_with(name)).unwrap();
    for well in ["well15", "well17"].map(case) {
        let Metrics { detection_rate, false_alarm_rate, .. } = well.metrics;
        assert!(detection_rate >= Some(0.8) && false_alarm_rate <= Some(0.02), "{}: {:?}", well.name, well.metrics);
    }
    println!("mzvav: {} false events", case("mzvav").false_events);
    assert!(case("mzvav").false_events <= 3);
}
