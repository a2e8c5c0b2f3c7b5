//! `kpca` and `kica` as monitors.

use foreshock::detectors::LimitRule;
use foreshock::kernels::Function;
use foreshock::{Config, Method, Model, Monitor, Verdict};
use nalgebra::DMatrix;

use crate::support::*;

fn score(model: &Model, rows: &DMatrix<f64>) -> Vec<Verdict> {
    Monitor::new(&GPU, model).unwrap().score_table(&table(rows)).unwrap()
}

/// The share of `rows` that alarm.
fn alarms(model: &Model, rows: &DMatrix<f64>) -> f64 {
    score(model, rows).iter().filter(|verdict| verdict.alarm).count() as f64 / rows.nrows() as f64
}

#[test]
fn kernel_methods_see_rows_inside_a_circle_where_a_linear_chart_cannot() {
    let training = [table(&circle(1, 500, 1.0))];
    let normal = circle(2, 2000, 1.0);
    let inside = circle(3, 200, 0.5);
    for method in [Method::Kpca, Method::Kica, Method::Mahalanobis] {
        let mut config = Config::with_methods(&[method]);
        config.kpca.theta = Some(3.0);
        config.kica.widths = [4.0, 8.0];
        config.kica.steps = 2;
        config.kica.levels = 0;
        let model = Model::fit(&GPU, &training, &config).unwrap();
        let [false_alarms, found] = [&normal, &inside].map(|rows| alarms(&model, rows));
        assert!(false_alarms <= 0.03, "{method}: {false_alarms}");
        assert!(if method == Method::Mahalanobis { found < 0.05 } else { found > 0.9 }, "{method}: {found}");
    }
}

#[test]
fn scores_match_an_f64_kpca_in_either_family_of_shapes() {
    // Without their tails, no row is left out as an outlier.
    let rows = scikit_learn("rows").map(f64::atan);
    let new = scikit_learn("new");
    let mut config = Config::with_methods(&[Method::Kpca]);
    config.limit = LimitRule::Training;
    config.kpca.theta = Some(3.0);
    config.kpca.components = 6;
    config.kpca.average = 1;
    let model = Model::fit(&GPU, &[table(&rows)], &config).unwrap();

    assert_eq!(model.summary().used_rows, 160);

    // The same in f64. A width of 18 is 2θ².
    let sensors = model.sensors();
    let scaled = |rows: &DMatrix<f64>| rows.map_with_location(|_, j, x| (x - sensors[j].mean) / sensors[j].deviation);
    let gram = gaussian(&scaled(&rows), &scaled(&rows), 18.0);
    let across = gaussian(&scaled(&new), &scaled(&rows), 18.0);
    let centred =
        |k: &DMatrix<f64>| k.map_with_location(|i, j, x| x - k.row(i).mean() - gram.row(j).mean() + gram.mean());
    let pca = foreshock::stats::pca::Pca::of(&centred(&gram));
    let statistics = |k: &DMatrix<f64>| {
        let scores = centred(k) * pca.whitening().columns(0, 6);
        DMatrix::from_fn(k.nrows(), 2, |row, statistic| match statistic {
            0 => (0..6).map(|j| 160.0 * scores[(row, j)].powi(2) / pca.variances[j]).sum::<f64>(),
            _ => (1.0 - 2.0 * k.row(row).mean() + gram.mean() - scores.row(row).norm_squared()) / (1.0 - gram.mean()),
        })
    };
    // The 99% point of g χ²(h), by Wilson and Hilferty.
    let nominal = |g: f64, h: f64| g * h * (1.0 - 2.0 / (9.0 * h) + 2.326 * (2.0 / (9.0 * h)).sqrt()).powi(3);
    let trained = statistics(&gram);
    let found = statistics(&across);
    let mean = trained.column(1).mean();
    let variance = trained.column(1).variance() * 160.0 / 159.0;
    let expected = DMatrix::from_fn(12, 1, |row, _| {
        let t2 = found[(row, 0)];
        let spe = found[(row, 1)];
        let combined = t2 / nominal(1.0, 6.0) + spe / nominal(variance / (2.0 * mean), 2.0 * mean * mean / variance);
        [t2, spe, combined].iter().zip(model.charts()).map(|(value, chart)| value / chart.limit).fold(0.0, f64::max)
    });

    let score = |gpu| Monitor::new(&gpu, &model).unwrap().score_table(&table(&new)).unwrap();
    let verdicts: Vec<_> = crate::adapters::both_adapters().into_iter().map(score).collect();
    for verdicts in &verdicts {
        assert_near("the monitor's scores", &DMatrix::from_fn(12, 1, |row, _| verdicts[row].score), &expected, 1e-3);
    }
    let blamed =
        |all: &[foreshock::Verdict]| all.iter().map(|verdict| verdict.suspects()[0].sensor).collect::<Vec<_>>();
    assert!(verdicts.iter().all(|all| blamed(all) == blamed(&verdicts[0])));
}

#[test]
fn a_kernel_that_grows_is_negated_and_still_blames_a_wild_sensor() {
    let mut config = Config::with_methods(&[Method::Kpca]);
    config.kpca.kernel = Function::Nnk11;
    config.kpca.theta = Some(2.0);
    config.kpca.components = 8;
    let model = Model::fit(&GPU, &[table(&circle(1, 200, 1.0))], &config).unwrap();
    let notes = model.summary().notes.join("\n");
    assert!(notes.contains("so it is negated") && notes.contains("not positive definite"), "{notes}");
    let mut rows = circle(2, 20, 1.0);
    rows[(19, 1)] = 6.4e29;
    let last = score(&model, &rows).remove(19);
    assert!(last.alarm && last.suspects()[0].sensor == 1, "{last:?}");
}

#[test]
fn the_two_fitnesses_choose_different_widths_and_the_model_keeps_its_own() {
    let widths = ["least-negentropy", "most-negentropy"].map(|fitness| {
        let mut config = Config::with_methods(&[Method::Kica]);
        config.limit = LimitRule::Training;
        config.kica.fitness = fitness.parse().unwrap();
        config.kica.widths = [1.0, 100.0];
        config.kica.steps = 3;
        config.kica.components = 8;
        let model = Model::fit(&GPU, &[table(&circle(1, 200, 1.0))], &config).unwrap();
        Model::from_bytes(&model.to_bytes().unwrap()).unwrap().config().kica.width.unwrap()
    });
    assert_ne!(widths[0], widths[1]);
}

#[test]
fn the_least_rows_of_one_sensor_are_enough() {
    let rows = circle(1, 30, 1.0).columns(2, 1).into_owned();
    let mut config = Config::with_methods(&[Method::Kpca, Method::Kica]);
    config.kica.steps = 2;
    assert_eq!(alarms(&Model::fit(&GPU, &[table(&rows)], &config).unwrap(), &rows.add_scalar(100.0)), 1.0);
}

#[test]
fn a_rough_kernel_keeps_its_false_alarm_rate() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut config = Config::with_methods(&[Method::Kpca]);
    let mut noise = |rows| DMatrix::from_fn(rows, 20, |_, _| foreshock::stats::random::normal(&mut rng));
    config.kpca.kernel = Function::Log;
    config.kpca.theta = Some(0.2);
    let rate = alarms(&Model::fit(&GPU, &[table(&noise(600))], &config).unwrap(), &noise(2000));
    assert!(rate <= 0.02, "{rate}");
}
