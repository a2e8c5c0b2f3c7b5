use foreshock::{Method, Model, Monitor, Status};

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
        // A chart that sees one row at a time can catch only some of these rows: at least ten times its false alarms.
        let least = if model.config().methods.len() > 1 { 380 } else { 40 };
        assert!(
            alarms.len() >= least && 10 * blamed >= 9 * alarms.len(),
            "{:?}: {}, {blamed}",
            model.config().methods,
            alarms.len()
        );
    }
}

#[test]
fn the_scan_blames_an_offset_on_its_sensor_and_not_on_one_that_follows_it() {
    let plant = |seed| {
        let mut values = stationary(seed, 1000, SENSORS);
        for at in (SENSORS..values.len()).step_by(SENSORS) {
            values[at + 1] = values[at - SENSORS] + 0.2 * values[at + 1];
        }
        values
    };
    let model = fit(&[Method::Scan], plant(1));
    for sensor in [0, 1] {
        let mut values = plant(2);
        change(&mut values, sensor, 500..1000, |x| x + 3.0);
        let first =
            score(&model, &values)[520..].iter().filter(|v| v.alarm && v.suspects()[0].sensor == sensor).count();
        assert!(first >= 430, "sensor {sensor}: {first}");
    }
}

#[test]
fn the_default_monitor_clears_within_twenty_rows() {
    for (size, rows) in [(8.0, 1), (6.4e29, 1), (2.0, 300), (5.0, 10), (5.0, 300), (100.0, 50)] {
        let mut during = Vec::new();
        let mut after = Vec::new();
        for seed in 10..22 {
            let mut values = stationary(seed, 520, SENSORS);
            change(&mut values, seed as usize % SENSORS, 400 - rows..400, |x| x + size);
            let verdicts = score(default_model(), &values);
            during.extend_from_slice(&verdicts[400 - rows..400]);
            after.extend_from_slice(&verdicts[420..]);
        }
        let rates = [alarm_rate(&during), alarm_rate(&after)];
        assert!(rates[0] > 0.9 && rates[1] <= 0.02, "{size} for {rows} rows: {rates:?}");
    }
}

#[test]
fn a_gap_in_time_is_not_a_fault() {
    // A level that moves so slowly that its two sides of a gap could never be neighbours.
    let run = |seed, rows: Vec<usize>| {
        let noise = stationary(seed, rows.len(), 2);
        let values =
            rows.iter().zip(noise.chunks(2)).flat_map(|(&row, x)| [(row as f64 / 10.0).sin() + x[0] / 100.0, x[1]]);
        table(2, values.collect()).with_times(rows.iter().map(usize::to_string).collect()).unwrap()
    };
    let model = Model::fit(&GPU, &[run(1, (0..2000).collect())], &quick(&[Method::Scan, Method::Dpca])).unwrap();
    let broken = run(2, (0..110).chain(141..200).collect());
    let verdicts = Monitor::new(&GPU, &model).unwrap().score_table(&broken).unwrap();
    assert!(verdicts[110].status == Status::Gap && alarm_rate(&verdicts[110..130]) == 0.0);
    assert!(score(&model, broken.values())[110].alarm);
}

#[test]
fn a_constant_sensor_that_keeps_moving_alarms_once_and_is_then_reported() {
    let mut values = stationary(1, 300, SENSORS);
    change(&mut values, 2, 0..300, |_| 0.0);
    let model = fit(&[Method::Mahalanobis], values.clone());
    (0..30).for_each(|row| change(&mut values, 2, row..row + 1, |_| row as f64));
    let verdicts = score(&model, &values);
    assert!(
        !verdicts[0].alarm && verdicts[1..11].iter().all(|verdict| verdict.suspects()[0].sensor == 2 && verdict.alarm)
    );
    assert!(
        verdicts[11..30].iter().all(|verdict| verdict.status == Status::Changed) && verdicts[30].status == Status::Ok
    );
}

#[test]
fn a_lost_sensor_neither_alarms_nor_hides_a_fault() {
    let mut values = stationary(5, 1200, SENSORS);
    change(&mut values, 0, 95..100, |x| x + 50.0);
    change(&mut values, 0, 100..1200, |_| f64::NAN);
    change(&mut values, 3, 1000..1200, |x| x + 12.0);
    for model in MODELS.iter() {
        let verdicts = score(model, &values);
        let rates = [alarm_rate(&verdicts[500..1000]), alarm_rate(&verdicts[1100..])];
        assert!(rates[0] <= 0.02 && rates[1] >= 0.95, "{:?}: {rates:?}", model.config().methods);
        let innocent = |verdict: &foreshock::Verdict| verdict.suspects().iter().all(|suspect| suspect.sensor != 0);
        assert!(verdicts[500..].iter().all(|verdict| verdict.status == Status::Missing && innocent(verdict)));
    }
}
