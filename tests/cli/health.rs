//! Sensors and feeds that freeze, stop coming or lose decimals.

use foreshock::stats::random::normal;

use crate::dirt::*;
use crate::feeds::*;
use crate::support::{Folder, Row};

fn kinds_and_sensors(events: &[Row]) -> Vec<[&str; 2]> {
    events.iter().map(|event| [&*event["kind"], &*event["sensor_1"]]).collect()
}

#[test]
fn a_frozen_sensor_that_nothing_contradicts_gets_a_status_and_an_event_but_no_alarm() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut ambient = || format!("{:.2}", 20.0 + 0.5 * normal(&mut rng));
    let folder = Folder::fitted(&with_column(&training(), "Ambient", |_, _| ambient()), "");
    let frozen = with_column(&raised(0.0), "Ambient", |row, _| if row < 500 { ambient() } else { "20.03".to_owned() });
    let verdicts = folder.detect(&frozen, "").rows();
    assert!(verdicts[4..500].iter().all(|row| row["status"] == "ok"));
    assert!(verdicts[530..].iter().all(|row| row["status"] == "frozen" && !row["event"].is_empty()));
    assert!(alarm_rate(&verdicts) <= 0.02);
    let events = folder.events(&frozen);
    assert_eq!(kinds_and_sensors(&events), [["sensor", "Ambient"]]);
    assert_eq!(events[0]["summary"], "Ambient has been frozen at 20.03 for 500 rows");
}

#[test]
fn a_frozen_feed_is_one_sensor_event() {
    let mut samples = raised(0.0);
    let last = samples[499].values.clone();
    samples[500..800].iter_mut().for_each(|sample| sample.values.clone_from(&last));
    let folder = clean_model();
    let verdicts = folder.detect(&wide(&samples), "").rows();
    assert!(verdicts[530..800].iter().all(|row| row["status"] == "frozen" && row["alarm"] == "1"));
    assert!(verdicts[800..].iter().all(|row| row["status"] != "frozen") && alarm_rate(&verdicts[800..]) <= 0.02);
    let events = folder.events(&wide(&samples));
    let last = events.iter().rfind(|event| event["kind"] == "sensor").unwrap();
    assert_eq!(events.iter().filter(|event| event["kind"] == "sensor").count(), 1);
    assert_eq!([&last["end"], &last["summary"]], ["800", "The whole feed has been frozen for 301 rows"]);
}

#[test]
fn a_stuck_sensor_keeps_its_alarm_and_hides_no_other_fault() {
    let folder = clean_model();
    for stuck_at in [110.123, 0.0, -9999.0] {
        let mut samples = raised(0.7);
        change(&mut samples, FLOW, 100..1000, |_| stuck_at);
        let verdicts = folder.detect(&wide(&samples), "").rows();
        let blamed = |rows: &[Row], name: &str| rows.iter().filter(|row| row["sensor_1"] == name).count();
        assert!(alarm_rate(&verdicts[130..]) == 1.0 && blamed(&verdicts[200..500], "Flow") >= 290, "{stuck_at}");
        assert!(blamed(&verdicts[550..], "Temp") >= 430, "{stuck_at}");
        let events = folder.events(&wide(&samples));
        let open: Vec<Row> = events.into_iter().filter(|event| event["open"] == "1").collect();
        assert_eq!(kinds_and_sensors(&open), [["sensor", "Flow"], ["process", "Temp"]], "{stuck_at}");
    }
}

#[test]
fn a_sensor_may_rest_where_it_did_in_training() {
    let valve = |shut: std::ops::Range<usize>| {
        let mut rng = fastrand::Rng::with_seed(shut.end as u64);
        move |row: usize, _: &Sample| {
            cell(if shut.contains(&(row % 1000)) { 0.0 } else { (2.0 + normal(&mut rng)).abs() })
        }
    };
    let folder = Folder::fitted(&with_column(&training(), "Bypass", valve(100..140)), "");
    let verdicts = folder.detect(&with_column(&raised(0.0), "Bypass", valve(100..900)), "").rows();
    assert!(verdicts.iter().all(|row| row["status"] != "frozen"));
}

#[test]
fn a_renamed_sensor_gets_an_event_and_a_short_outage_does_not() {
    let mut samples = raised(2.0);
    change(&mut samples, FLOW, 100..120, |_| f64::NAN);
    let renamed = json_lines(&samples[..300]) + &json_lines(&samples[300..]).replace("Temp", "Temp_C");
    let folder = clean_model();
    let events = folder.events(&renamed);
    assert_eq!(kinds_and_sensors(&events), [["sensor", "Temp"]]);
    assert_eq!(events[0]["summary"], "Temp has given no value for 700 rows");
    assert_eq!(folder.watch(&renamed, "").says("Temp_C").rows()[999]["event"], "1");
}

#[test]
fn coarser_readings_raise_no_alarm_and_hide_no_gross_fault() {
    let head = |sample: &Sample| 2.97 + 0.001 * (sample.values[FEED] - 50.0);
    let folder = Folder::fitted(&with_column(&training(), "Head", |_, sample| format!("{:.6}", head(sample))), "");
    for first_rounded in [0, 300] {
        let rounded =
            |row: usize, sample: &Sample| format!("{:.*}", if row < first_rounded { 6 } else { 2 }, head(sample));
        let text = with_column(&raised(0.0), "Head", rounded);
        let verdicts = folder.detect(&text, "").says("Head now comes in steps of 0.01").rows();
        assert!(alarm_rate(&verdicts) <= 0.02, "{}", alarm_rate(&verdicts));
        assert_eq!(folder.events(&text), []);
    }
    let stepped = |row: usize, sample: &Sample| format!("{:.2}", head(sample) + if row < 500 { 0.0 } else { 0.03 });
    assert_eq!(kinds_and_sensors(&folder.events(&with_column(&raised(0.0), "Head", stepped)))[0], ["process", "Head"]);
    let rounded = with_column(&raised(0.7), "Head", |_, sample| format!("{:.2}", head(sample)));
    assert_eq!(kinds_and_sensors(&folder.events(&rounded)), [["process", "Temp"]]);
}

#[test]
fn a_whole_export_without_decimals_is_still_judged() {
    let mut samples = raised(2.0);
    samples.iter_mut().flat_map(|sample| &mut sample.values).for_each(|value| *value = value.round());
    let verdicts = clean_model().detect(&wide(&samples), "").says("steps of 1,").rows();
    let false_alarms = alarm_rate(&verdicts[..500]);
    let detection = alarm_rate(&verdicts[500..]);
    assert!(false_alarms <= 0.02 && detection >= 0.95, "{detection} at {false_alarms}");
}

#[test]
fn health_and_events_go_on_from_a_checkpoint() {
    let mut samples = raised(3.0);
    change(&mut samples, FEED, 100..1000, |_| 50.123);
    change(&mut samples, PRESSURE, 280..1000, |_| f64::NAN);
    change(&mut samples, FLOW, 700..1000, |reading| reading + 8.0);
    let folder = clean_model();
    let parts = [0..115, 115..295, 295..710, 710..1000];
    let resumed: Vec<Row> =
        parts.into_iter().flat_map(|rows| folder.watch(&wide(&samples[rows]), "--checkpoint state").rows()).collect();
    assert_same_verdicts(&resumed, &folder.detect(&wide(&samples), "").rows());
}
