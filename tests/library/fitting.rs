use foreshock::detectors::{Backbone, Fusion, LimitRule, SmkDca};
use foreshock::monitor::{FindingKind, Role, Treatment, screen};
use foreshock::{Config, Fit, Method, Model, Status};

use crate::support::*;

#[test]
fn a_pump_that_seldom_runs_is_normal_and_a_code_for_no_value_is_missing() {
    for (high, is_normal) in [((|x| x + 900.0) as fn(f64) -> f64, true), (|_| -9999.0, false)] {
        let mut history = stationary(1, 1000, SENSORS);
        let mut rows = stationary(2, 40, SENSORS);
        [300..320, 700..720].into_iter().for_each(|rows| change(&mut history, 1, rows, high));
        change(&mut rows, 1, 0..40, high);
        let verdicts = score(&fit(&[Method::Kpca], history), &rows);
        let status = if is_normal { Status::Ok } else { Status::Missing };
        assert!(alarm_rate(&verdicts[8..]) < 0.5 && verdicts[8..].iter().all(|verdict| verdict.status == status));
    }
}

#[test]
fn screening_gives_as_data_what_a_fit_says_in_its_notes() {
    let mut history = stationary(1, 1000, SENSORS);
    change(&mut history, 1, 100..110, |_| -9999.0);
    change(&mut history, 3, 600..700, |x| x + 15.0);
    let runs = [table(SENSORS, stationary(2, 300, SENSORS)), table(SENSORS, history)];
    let config = Config::with_methods(&[Method::Pca]);
    let findings = screen(&runs, &config).unwrap();
    let found = findings.iter().map(|finding| {
        let stretch = &finding.stretches[0];
        (finding.kind, finding.treatment, &*finding.sensors[0], stretch.table, stretch.first_row..=stretch.last_row)
    });
    let code = (FindingKind::Code(-9999.0), Treatment::Blanked, "s1", 1, 101..=110);
    let fault = (FindingKind::Excursion, Treatment::LeftOut, "s3", 1, 601..=700);
    assert_eq!(found.collect::<Vec<_>>(), [code, fault]);
    let sentences: Vec<String> = findings.iter().map(ToString::to_string).collect();
    assert_eq!(Model::fit(&GPU, &runs, &config).unwrap().summary().notes, sentences);
}

#[test]
fn faint_excursions_are_learnt_only_where_three_sensors_wander_into_them() {
    let treatments = |sensors: usize, height: f64, is_gradual: bool| -> Vec<Treatment> {
        let mut history = stationary(1, 3000, SENSORS);
        for sensor in 0..sensors {
            for step in 0..60 {
                let row = 400 + 800 * sensor + step;
                let shape = if is_gradual { (step as f64 / 60.0 * std::f64::consts::PI).sin().powi(2) } else { 1.0 };
                change(&mut history, sensor, row..row + 1, |x| x + height * shape);
            }
        }
        let findings = screen(&[table(SENSORS, history)], &Config::default()).unwrap();
        let excursions = findings.iter().filter(|finding| finding.kind == FindingKind::Excursion);
        excursions.map(|finding| finding.treatment).collect()
    };
    assert_eq!(treatments(3, 9.0, true), [Treatment::Kept; 3]);
    // Old faults: fewer, larger or abrupt.
    assert_eq!(treatments(2, 9.0, true), [Treatment::LeftOut; 2]);
    assert_eq!(treatments(3, 30.0, true), [Treatment::LeftOut; 3]);
    assert_eq!(treatments(3, 8.0, false), [Treatment::LeftOut; 3]);
}

#[test]
fn delays_drop_short_bursts_and_bridge_short_lulls() {
    let model = fit(&[Method::Mahalanobis], stationary(1, 1000, SENSORS)).with_delays(3, 2).unwrap();
    let offsets = [20, 20, 0, 20, 20, 20, 0, 90, 0, 0, 20, 20, 20];
    let mut values = vec![100.0; offsets.len() * SENSORS];
    (0..).zip(offsets).for_each(|(row, offset)| change(&mut values, 2, row..row + 1, |x| x + f64::from(offset)));
    let verdicts = score(&model, &values);
    let open: Vec<u64> = verdicts.iter().map(|verdict| verdict.event.unwrap_or(0)).collect();
    assert_eq!(open, [0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 2]);
    let ended = verdicts.iter().flat_map(|verdict| verdict.ended_events());
    let ended: Vec<_> = ended.map(|event| (event.number, event.start, event.end, event.peak_row)).collect();
    assert_eq!(ended, [(1, 4, 8, 8)]);
}

#[test]
fn every_ablation_of_smk_dca_trains_and_is_a_model_of_its_own() {
    let ablations: [fn(&mut SmkDca); 13] = [
        |_| (),
        |settings| settings.fusion = Fusion::OneBranch,
        |settings| settings.fusion = Fusion::Concatenated,
        |settings| settings.fusion = Fusion::Raw,
        |settings| settings.fusion = Fusion::Statistics,
        |settings| settings.fusion = Fusion::SingularValues,
        |settings| settings.backbone = Backbone::Mlp,
        |settings| settings.film = false,
        |settings| settings.multi_target = false,
        |settings| settings.sparsity_weight = 0.0,
        |settings| {
            settings.grid = 3;
            settings.order = 2;
        },
        |settings| {
            settings.variance = 0.5;
            settings.components = 2;
        },
        |settings| settings.average = 5,
    ];
    let runs = [table(SENSORS, stationary(1, 200, SENSORS))];
    let mut limits = Vec::new();
    for ablate in ablations {
        let mut config = quick(&[Method::SmkDca]);
        config.limit = LimitRule::Training;
        ablate(&mut config.smk_dca);
        let limit = Model::fit(&GPU, &runs, &config).unwrap().charts()[0].limit;
        assert!(!limits.contains(&limit), "{:?} changes nothing", config.smk_dca);
        limits.push(limit);
    }
}

#[test]
fn held_out_rows_keep_the_rate_that_the_training_rule_misses() {
    let runs = [table(40, stationary(1, 150, 40))];
    let fresh = stationary(2, 3000, 40);
    let [held_out, training] = [LimitRule::HeldOut, LimitRule::Training].map(|rule| {
        let mut config = Config::with_methods(&[Method::Mahalanobis]);
        config.limit = rule;
        alarm_rate(&score(&Model::fit(&GPU, &runs, &config).unwrap(), &fresh))
    });
    assert!(held_out <= 0.02 && training > 0.2, "{held_out} and {training}");
}

#[test]
fn validation_runs_set_the_limit() {
    let runs = [table(SENSORS, stationary(1, 500, SENSORS))];
    let config = Config::with_methods(&[Method::Pca]);
    let wider = |seed| stationary(seed, 2000, SENSORS).iter().map(|x| 100.0 + 2.0 * (x - 100.0)).collect::<Vec<_>>();
    let model = Fit::new(&GPU, &config).validation(&[table(SENSORS, wider(2))]).run(&runs).unwrap();
    assert!((0.002..0.02).contains(&alarm_rate(&score(&model, &wider(3)))));
    assert!(alarm_rate(&score(&Model::fit(&GPU, &runs, &config).unwrap(), &wider(3))) > 0.2);
}

#[test]
fn odd_sensors_and_wild_training_rows_do_not_blind_the_default_monitor() {
    let odd = |seed, rows| {
        let mut values = stationary(seed, rows, SENSORS);
        for (index, row) in values.chunks_mut(SENSORS).enumerate() {
            row[1] = row[0];
            row[2] = 7.5;
            row[3] = f64::from(row[3] > 100.0);
            row[4] = 2.0 * row[0] - row[5];
            row[5] = if index % 50 == 49 { f64::NAN } else { row[5] };
        }
        values
    };
    let mut training = odd(1, 800);
    change(&mut training, 0, 300..302, |_| 6.4e29);
    let model = fit(&Config::default().methods, training);
    let mut values = odd(2, 1500);
    change(&mut values, 1, 1200..1300, |x| x + 0.5);
    change(&mut values, 2, 1400..1500, |_| 7.6);
    let verdicts = score(&model, &values);
    assert!(alarm_rate(&verdicts[..1200]) <= 0.02, "{}", alarm_rate(&verdicts[..1200]));
    assert!(alarm_rate(&verdicts[1200..1300]) > 0.95);
    assert!(verdicts[1400..].iter().all(|verdict| verdict.alarm && verdict.suspects()[0].sensor == 2));
}

#[test]
fn one_sensor_and_few_rows_are_enough() {
    let model = Model::fit(&GPU, &[table(1, stationary(1, 40, 1))], &quick(&Config::default().methods)).unwrap();
    let verdicts = score(&model, &[stationary(2, 20, 1), vec![130.0; 3]].concat());
    assert!(alarm_rate(&verdicts[..20]) < 0.2 && verdicts[20].alarm);
}

#[test]
fn a_sensor_that_was_sparse_in_training_raises_no_standing_alarm() {
    let mut history = stationary(1, 1000, SENSORS);
    (0..1000).filter(|row| row % 5 > 0).for_each(|row| change(&mut history, 2, row..row + 1, |_| f64::NAN));
    let model = fit(&[Method::Scan, Method::Pca], history);
    let rate = alarm_rate(&score(&model, &stationary(2, 2000, SENSORS)));
    assert!(rate < 0.05 && model.summary().notes.concat().contains("less keenly: s2"), "{rate}");
}

#[test]
fn nor_does_a_slow_one_that_now_comes_in_every_row_and_its_offset_is_still_found() {
    let with_slow_sensor = |seed, rows| {
        let mut values = stationary(seed, rows, SENSORS);
        for at in (SENSORS + 2..values.len()).step_by(SENSORS) {
            values[at] = 0.9 * values[at - SENSORS] + 0.1 * values[at];
        }
        values
    };
    let mut history = with_slow_sensor(1, 2000);
    (0..2000).filter(|row| row % 5 > 0).for_each(|row| change(&mut history, 2, row..row + 1, |_| f64::NAN));
    let model = fit(&[Method::Scan], history);
    let mut values = with_slow_sensor(2, 3000);
    change(&mut values, 2, 2700..3000, |x| x + 4.0 * model.sensors()[2].deviation);
    let verdicts = score(&model, &values);
    let rates = [&verdicts[..2700], &verdicts[2750..]].map(alarm_rate);
    assert!(rates[0] < 0.05 && rates[1] > 0.95, "{rates:?}");
}

#[test]
fn a_set_point_is_a_mode_and_a_drifting_sensor_is_watched_even_after_a_missing_value() {
    let mut history = stationary(1, 1000, SENSORS);
    change(&mut history, 0, 500..1000, |x| x + 20.0);
    (0..1000).for_each(|row| change(&mut history, 1, row..row + 1, |x| x + row as f64 / 50.0));
    let model = fit(&[Method::Mahalanobis], history);
    assert_eq!([0, 1].map(|sensor| model.sensors()[sensor].role), [Role::Level, Role::Steps]);
    let mut rows = stationary(2, 2, SENSORS);
    rows[1] = f64::NAN;
    rows[SENSORS + 1] = 300.0;
    assert!(score(&model, &rows)[1].alarm);
}
