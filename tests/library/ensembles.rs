//! FENet, FAENet and AFF-DAD.

use foreshock::detectors::{AffDad, Alignment, LimitRule};
use foreshock::{Config, Fit, Method, Model, Monitor};

use crate::support::*;

fn names(sensors: &[usize]) -> Vec<String> {
    sensors.iter().map(|sensor| format!("s{sensor}")).collect()
}

fn fit_with(config: &Config, rows: usize) -> foreshock::Result<Model> {
    Fit::new(&GPU, config).transfer(&transfer()).run(&[table(SENSORS, stationary(1, rows, SENSORS))])
}

fn model_of(method: Method) -> &'static Model {
    MODELS.iter().find(|model| model.config().methods == [method]).unwrap()
}

#[test]
fn fenet_of_any_depth_finds_a_change_that_single_rows_hide() {
    let mut values = stationary(2, 1200, SENSORS);
    change(&mut values, 2, 600..1200, |x| 100.0 + 1.7 * (x - 100.0));
    assert!(alarm_rate(&score(model_of(Method::Mahalanobis), &values)[900..]) < 0.3);
    for layers in [0, 1, 2] {
        let mut config = quick(&[Method::Fenet]);
        config.fenet.layers = layers;
        config.fenet.window = 100;
        config.fenet.combinations = 3;
        config.fenet.groups = vec![names(&[1, 2])];
        let validation = [table(SENSORS, stationary(3, 2500, SENSORS))];
        let model = Fit::new(&GPU, &config).validation(&validation);
        let model = model.run(&[table(SENSORS, stationary(1, 3600, SENSORS))]).unwrap();
        let verdicts = score(&model, &values);
        let rates = [alarm_rate(&score(&model, &stationary(4, 5000, SENSORS))), alarm_rate(&verdicts[900..])];
        assert!(rates[0] <= 0.05 && rates[1] >= 0.9, "{layers} layers: {rates:?}");
        assert_eq!(verdicts[1199].suspects()[0].sensor, 2);
    }
}

#[test]
fn faenet_carries_a_fault_in_one_sensor_over_to_another() {
    // The source's fault is a step in sensor 1.
    let mut values = stationary(2, 1600, SENSORS);
    change(&mut values, 5, 600..1600, |x| x + 1.0);
    let [fenet, faenet] = [Method::Fenet, Method::Faenet].map(|method| score(model_of(method), &values));
    let rates = [&faenet[..600], &faenet[900..], &fenet[900..]].map(alarm_rate);
    assert!(rates[0] <= 0.02 && rates[1] >= 0.9 && rates[2] < rates[1] - 0.2, "{rates:?}");
}

#[test]
fn faenet_keeps_no_feature_of_a_source_without_a_fault() {
    let mut data = transfer();
    let mut config = quick(&[Method::Faenet]);
    data.faulty = vec![table(SENSORS, stationary(9, 4000, SENSORS))];
    data.normal = vec![table(SENSORS, stationary(10, 4000, SENSORS))];
    config.limit = LimitRule::Training;
    config.epochs = Some(1);
    let model = Fit::new(&GPU, &config).transfer(&data).run(&data.target).unwrap();
    assert!(model.summary().notes.iter().any(|note| note.contains("kept no feature")), "{:?}", model.summary());
}

#[test]
fn a_name_that_is_no_sensor_is_refused() {
    let mut config = quick(&[Method::Fenet]);
    config.fenet.groups = vec![names(&[0, 9])];
    config.aff_dad.regions = vec![names(&[8])];
    assert!(fit_with(&config, 100).unwrap_err().to_string().contains("s9"));
    config.methods = vec![Method::AffDad];
    assert!(fit_with(&config, 100).unwrap_err().to_string().contains("aff-dad.regions"));
}

#[test]
fn every_ablation_of_aff_dad_is_a_model_of_its_own() {
    let ablations: [fn(&mut AffDad); 12] = [
        |_| (),
        |settings| settings.alignment = Alignment::Mean,
        |settings| settings.alignment = Alignment::Nearest,
        |settings| settings.alignment = Alignment::Regression,
        |settings| settings.alignment = Alignment::Off,
        |settings| settings.normalise = false,
        |settings| settings.reduce = false,
        |settings| settings.fuse = false,
        |settings| {
            settings.reduce = false;
            settings.fuse = false;
        },
        |settings| settings.predict = false,
        |settings| settings.start = 50,
        |settings| settings.atoms = Some(5),
    ];
    let runs = [table(9, stationary(1, 300, 9))];
    let mut limits = Vec::new();
    for ablate in ablations {
        let mut config = quick(&[Method::AffDad]);
        config.limit = LimitRule::Training;
        config.aff_dad.regions = vec![names(&[0, 1, 2, 3, 4])];
        ablate(&mut config.aff_dad);
        let limit = Model::fit(&GPU, &runs, &config).unwrap().charts()[0].limit;
        assert!(!limits.contains(&limit), "{:?} changes nothing", config.aff_dad);
        limits.push(limit);
    }
}

#[test]
fn the_predictor_learns_what_the_last_row_does_not_tell() {
    // A wave of eight rows, which at one row is turned over: a usual value, at the wrong time.
    let wave = |seed| {
        let noise = stationary(seed, 800, 1).into_iter().enumerate();
        noise.map(|(row, x)| [0.0, 5.0, 0.0, -5.0, 0.0, 2.0, 0.0, -2.0][row % 8] + 0.1 * x).collect::<Vec<_>>()
    };
    let mut config = quick(&[Method::AffDad]);
    let mut values = wave(2);
    values[401] -= 10.0;
    config.epochs = Some(20);
    config.aff_dad.learning_rate = 0.01;
    config.aff_dad.fuse = false;
    let verdicts = score(&Model::fit(&GPU, &[table(1, wave(1))], &config).unwrap(), &values);
    assert!(verdicts[401].score > 20.0 && alarm_rate(&verdicts[..400]) < 0.03, "{}", verdicts[401].score);
}

#[test]
fn events_that_look_alike_share_a_cluster_across_a_checkpoint() {
    let model = model_of(Method::AffDad);
    let mut values = stationary(2, 500, SENSORS);
    for (first, sensor, step) in [(100, 1, 40.0), (200, 4, 40.0), (300, 1, -40.0), (400, 4, 25.0)] {
        change(&mut values, sensor, first..first + 20, |x| x + step);
    }
    let mut monitor = Monitor::new(&GPU, model).unwrap();
    let (early, late) = values.split_at(402 * SENSORS);
    let mut verdicts = monitor.score(early).unwrap();
    verdicts.append(&mut Monitor::resume(&GPU, model, &monitor.checkpoint().unwrap()).unwrap().score(late).unwrap());
    let clusters: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.ended.as_ref()?.cluster).collect();
    let [a, b, c, d] = clusters[..] else { panic!("{clusters:?}") };
    assert!(a != b && a != c && b != c && d == b, "{clusters:?}");
    assert_eq!((verdicts[110].cluster, verdicts[180].cluster), (Some(a), None));
}

#[test]
fn the_probability_of_a_normal_row_is_uniform() {
    let verdicts = score(model_of(Method::AffDad), &stationary(2, 4008, SENSORS));
    assert!(verdicts[..8].iter().all(|verdict| verdict.probability.is_none()));
    for level in [0.2, 0.5, 0.9] {
        let below = verdicts[8..].iter().filter(|verdict| verdict.probability.unwrap() < level).count() as f64 / 4000.0;
        assert!((below - level).abs() < 0.08, "{below} of the rows are below {level}");
    }
}
