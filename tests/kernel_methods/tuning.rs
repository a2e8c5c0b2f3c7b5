use foreshock::kernels::Function;
use foreshock::stats::search::Search;
use foreshock::tune::{Criterion, Plan, Ranking, Rule};
use foreshock::{Config, Method, Model, Monitor};
use nalgebra::{DMatrix, DVector};

use crate::support::*;

fn tuned(plan: &Plan, normal: &DMatrix<f64>, faulty: &DMatrix<f64>) -> Ranking {
    plan.run(&GPU, &Config::default(), &[table(normal)], &[table(faulty)], |_, _| ()).unwrap()
}

fn by_rule(criterion: Criterion, rule: Rule) -> Plan {
    let mut plan = Plan::new(criterion);
    (plan.kernels, plan.rule) = (vec![Function::Gaussian], Some(rule));
    plan
}

/// Both sets of rows, on the scale that a fit gives the first.
fn standardised(normal: &DMatrix<f64>, faulty: &DMatrix<f64>) -> [DMatrix<f64>; 2] {
    let model = Model::fit(&GPU, &[table(normal)], &Config::with_methods(&[Method::Mahalanobis])).unwrap();
    let sensors = model.sensors();
    [normal, faulty].map(|rows| rows.map_with_location(|_, j, x| (x - sensors[j].mean) / sensors[j].deviation))
}

#[test]
fn direct_criteria_match_their_definitions_on_explicit_features() {
    let (normal, faulty) = (circle(1, 60, 1.0), circle(2, 41, 1.6).add_scalar(0.3));
    let [x, y] = standardised(&normal, &faulty);
    let theta = tuned(&by_rule(Criterion::Alpha, Rule::Median), &normal, &faulty).best().theta;
    let all = DMatrix::from_fn(101, 3, |i, j| if i < 60 { x[(i, j)] } else { y[(i - 60, j)] });
    let gram = gaussian(&all, &all, 2.0 * theta * theta);
    let eigen = gram.clone().symmetric_eigen();
    let features = eigen.eigenvectors * DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));

    let classes = [features.rows(0, 60), features.rows(60, 41)];
    let means = classes.map(|class| class.row_mean());
    let distances = DMatrix::from_fn(60, 41, |i, j| classes[0].row(i).metric_distance(&classes[1].row(j)));
    let line = &means[0] - &means[1];
    let from = |class: usize, mean: usize| {
        classes[class].row_iter().map(|row| row.metric_distance(&means[mean])).collect::<Vec<_>>()
    };
    let scatter = [from(0, 0), from(1, 1)].concat().iter().map(|d| d * d).sum::<f64>();
    let sample_variance = |values: &DVector<f64>| values.variance() * values.len() as f64 / (values.len() - 1) as f64;
    let deviations = classes.map(|class| sample_variance(&(class * line.normalize().transpose())).sqrt());
    let ideal = DMatrix::from_fn(101, 101, |i, j| if (i < 60) == (j < 60) { 1.0 } else { -1.0 });
    let upper = |matrix: &DMatrix<f64>, keep: &dyn Fn(f64) -> bool| {
        let pairs = (0..101).flat_map(|i| (i + 1..101).map(move |j| (i, j)));
        DVector::from_vec(pairs.filter(|&pair| keep(ideal[pair])).map(|pair| matrix[pair]).collect())
    };
    let centred = |values: &DVector<f64>| values.add_scalar(-values.mean());
    let [k, s] = [&gram, &ideal].map(|matrix| centred(&upper(matrix, &|_| true)).normalize());
    let groups = [upper(&gram, &|same| same > 0.0), upper(&gram, &|same| same < 0.0)];
    let errors = groups.iter().map(|group| sample_variance(group) / group.len() as f64).sum::<f64>();
    let z = groups.each_ref().map(|group| centred(group).abs());
    let z_mean = (z[0].sum() + z[1].sum()) / 5050.0;
    let z_between = z.iter().map(|z| z.len() as f64 * (z.mean() - z_mean).powi(2)).sum::<f64>();

    let expected = [
        (Criterion::MinDistance, distances.min()),
        (Criterion::MaxDistance, distances.max()),
        (Criterion::MeanDistance, distances.mean()),
        (Criterion::CentreDistance, line.norm()),
        (Criterion::CrossDistance, [from(0, 1), from(1, 0)].concat().iter().sum::<f64>() / 101.0),
        (Criterion::Fisher, line.norm_squared() / (scatter / 101.0)),
        (Criterion::Alignment, gram.dot(&ideal) / (gram.norm() * ideal.norm())),
        (Criterion::Polarisation, gram.dot(&ideal) / ideal.len() as f64),
        (Criterion::Fsm, (deviations[0] + deviations[1]) / line.norm()),
        (Criterion::Alpha, k.dot(&s)),
        (Criterion::Beta, (groups[0].mean() - groups[1].mean()).abs() / errors.sqrt()),
        (Criterion::Gamma, 5048.0 * z_between / z.iter().map(|z| centred(z).norm_squared()).sum::<f64>()),
    ];
    assert_eq!(expected.len(), Criterion::ALL.iter().filter(|criterion| criterion.is_direct()).count());
    for (criterion, expected) in expected {
        let found = tuned(&by_rule(criterion, Rule::Median), &normal, &faulty).best().value;
        assert!((found / expected - 1.0).abs() < 1e-4, "{criterion} is {found}, not {expected}");
    }

    let eigen = gaussian(&x, &x, 2.0 * theta * theta).symmetric_eigen();
    let entropies = eigen.eigenvalues.component_mul(&eigen.eigenvectors.row_sum_tr().map(|sum| sum * sum));
    let found = tuned(&by_rule(Criterion::Entropy, Rule::Median), &normal, &faulty).best().value;
    assert!((found - entropies.max() / entropies.sum()).abs() < 1e-4, "{found}");
}

#[test]
fn rules_give_the_lengths_of_a_square() {
    // Standardised, the corners are (±1, ±1) but for a common factor.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut corners: Vec<_> = (0..200).map(|row| [(row % 2) as f64, (row / 2 % 2) as f64]).collect();
    rng.shuffle(&mut corners);
    let rows = DMatrix::from_row_slice(200, 2, corners.as_flattened());
    let theta = |rule| tuned(&by_rule(Criterion::CentreDistance, rule), &rows, &rows.add_scalar(1.0)).best().theta;
    let half = theta(Rule::Nearest) / 2.0;
    assert!((0.8..=1.0).contains(&half), "{half}");
    let lengths = [10f64.sqrt(), 2f64.sqrt(), 4.0, 2f64.sqrt(), 2.0];
    for (&rule, length) in Rule::ALL.iter().zip(lengths) {
        assert!((theta(rule) / (half * length) - 1.0).abs() < 1e-3, "{rule}: {}", theta(rule));
    }
}

#[test]
fn indirect_criteria_prefer_a_plain_fault_to_none() {
    let normal = circle(1, 150, 1.0);
    for &criterion in Criterion::ALL.iter().filter(|criterion| !criterion.is_direct() && criterion.needs_faults()) {
        let value = |radius| tuned(&by_rule(criterion, Rule::Variance), &normal, &circle(2, 60, radius)).best().value;
        let gain = if criterion.is_minimised() { value(1.0) - value(3.0) } else { value(3.0) - value(1.0) };
        assert!(gain > 0.3, "{criterion}: {gain}");
    }
    let error = |rule| tuned(&by_rule(Criterion::Prediction, rule), &normal, &normal).best().value;
    assert!(error(Rule::Ranges) < 0.01 && error(Rule::Nearest) > 0.1);
}

#[test]
fn a_tuned_kernel_finds_a_fault_inside_a_circle() {
    let (normal, mut plan) = (circle(1, 900, 1.0), Plan::new(Criterion::FarAuc));
    (plan.kernels, plan.search, plan.evaluations) = (vec![Function::Gaussian], Search::Grid, 21);
    let ranking = tuned(&plan, &normal, &circle(2, 100, 0.5));
    let curve = &ranking.best().curve;
    assert!(curve.len() == 21 && curve[0].1.is_none() && curve[20].1.is_none(), "{curve:?}");
    let model = Model::fit(&GPU, &[table(&normal)], &ranking.best().applied_to(&Config::default())).unwrap();
    let [false_alarms, found] = [1.0, 0.5].map(|radius| {
        let verdicts = Monitor::new(&GPU, &model).unwrap().score_table(&table(&circle(3, 1000, radius))).unwrap();
        verdicts.iter().filter(|verdict| verdict.alarm).count()
    });
    assert!(false_alarms <= 30 && found >= 900, "{false_alarms} and {found} with {curve:?}");
}

#[test]
fn a_criterion_that_needs_faulty_data_says_so() {
    let error =
        Plan::new(Criterion::Fisher).run(&GPU, &Config::default(), &[table(&circle(1, 50, 1.0))], &[], |_, _| ());
    assert!(error.unwrap_err().to_string().contains("`fisher` needs faulty data"));
}
