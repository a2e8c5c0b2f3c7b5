use foreshock::Status;

use crate::support::*;

#[test]
fn every_method_keeps_its_false_alarm_rate() {
    let values = stationary(2, 10_000, SENSORS);
    for model in MODELS.iter() {
        let rate = alarm_rate(&score(model, &values));
        assert!(rate <= 0.02, "{:?}: {rate}", model.config().methods);
    }
}

#[test]
fn every_method_finds_and_blames_a_step_of_three_deviations() {
    let mut values = stationary(3, 800, SENSORS);
    change(&mut values, 4, 400..800, |x| x + 3.0);
    for model in MODELS.iter() {
        let verdicts = score(model, &values);
        let alarms: Vec<_> = verdicts[400..].iter().filter(|verdict| verdict.alarm).collect();
        let blamed =
            alarms.iter().filter(|verdict| verdict.suspects().iter().any(|suspect| suspect.sensor == 4)).count();
        // A chart that sees one row at a time can catch only some of these rows.
        let least = if model.config().methods.len() > 1 { 380 } else { 60 };
        assert!(
            alarms.len() >= least && 10 * blamed >= 9 * alarms.len(),
            "{:?}: {}, {blamed}",
            model.config().methods,
            alarms.len()
        );
    }
}

#[test]
fn the_default_monitor_clears_within_twenty_rows() {
    for (size, rows) in [(8.0, 1), (6.4e29, 1), (2.0, 300), (5.0, 10), (5.0, 300), (100.0, 50)] {
        let mut values = stationary(4, 900, SENSORS);
        change(&mut values, 1, 600 - rows..600, |x| x + size);
        let verdicts = score(default_model(), &values);
        assert!(alarm_rate(&verdicts[600 - rows..600]) > 0.8, "{size} for {rows} rows is missed");
        let after = [alarm_rate(&verdicts[620..660]), alarm_rate(&verdicts[620..])];
        assert!(after[0] <= 0.05 && after[1] <= 0.02, "{size} for {rows} rows leaves {after:?}");
    }
}

#[test]
fn a_lost_sensor_neither_alarms_nor_hides_a_fault() {
    let mut values = stationary(5, 1200, SENSORS);
    change(&mut values, 0, 95..100, |x| x + 50.0);
    change(&mut values, 0, 100..1200, |_| f64::NAN);
    change(&mut values, 3, 1000..1200, |x| x + 8.0);
    for model in MODELS.iter() {
        let verdicts = score(model, &values);
        let rates = [alarm_rate(&verdicts[500..1000]), alarm_rate(&verdicts[1100..])];
        assert!(rates[0] <= 0.02 && rates[1] >= 0.95, "{:?}: {rates:?}", model.config().methods);
        let innocent = |verdict: &foreshock::Verdict| verdict.suspects().iter().all(|suspect| suspect.sensor != 0);
        assert!(verdicts[500..].iter().all(|verdict| verdict.status == Status::Missing && innocent(verdict)));
    }
}
