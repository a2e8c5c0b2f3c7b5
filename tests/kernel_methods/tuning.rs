//! The criteria and rules of `tune`.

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
    plan.kernels = vec![Function::Gaussian];
    plan.rule = Some(rule);
    plan
}

/// `rows` on the scale that a fit gives the `normal` ones.
fn standardised(rows: &DMatrix<f64>, normal: &DMatrix<f64>) -> DMatrix<f64> {
    let model = Model::fit(&GPU, &[table(normal)], &Config::with_methods(&[Method::Mahalanobis])).unwrap();
    let sensors = model.sensors();
    rows.map_with_location(|_, j, x| (x - sensors[j].mean) / sensors[j].deviation)
}

/// Two classes of rows, and the Gram matrix of both under the Gaussian kernel that the median rule chooses.
struct TwoClasses {
    normal: DMatrix<f64>,
    faulty: DMatrix<f64>,
    /// Of the normal rows and then the faulty ones.
    gram: DMatrix<f64>,
}

const NORMAL_ROWS: usize = 60;
const FAULTY_ROWS: usize = 41;
const ROWS: usize = NORMAL_ROWS + FAULTY_ROWS;

impl TwoClasses {
    fn new() -> Self {
        let normal = circle(1, NORMAL_ROWS, 1.0);
        let faulty = circle(2, FAULTY_ROWS, 1.6).add_scalar(0.3);
        let theta = tuned(&by_rule(Criterion::Alpha, Rule::Median), &normal, &faulty).best().theta;
        let rows: Vec<_> = normal.row_iter().chain(faulty.row_iter()).collect();
        let all = standardised(&DMatrix::from_rows(&rows), &normal);
        Self { gram: gaussian(&all, &all, 2.0 * theta * theta), normal, faulty }
    }

    /// What `tune` finds for a criterion.
    fn value(&self, criterion: Criterion) -> f64 {
        tuned(&by_rule(criterion, Rule::Median), &self.normal, &self.faulty).best().value
    }

    /// The criteria that are distances in the feature space, from explicit features whose inner products are `gram`.
    fn criteria_of_features(&self) -> Vec<(Criterion, f64)> {
        let eigen = self.gram.clone().symmetric_eigen();
        let features =
            eigen.eigenvectors * DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
        let normal = features.rows(0, NORMAL_ROWS).into_owned();
        let faulty = features.rows(NORMAL_ROWS, FAULTY_ROWS).into_owned();
        let pairs = DMatrix::from_fn(NORMAL_ROWS, FAULTY_ROWS, |i, j| normal.row(i).metric_distance(&faulty.row(j)));
        let line = normal.row_mean() - faulty.row_mean();
        let from_centre = |rows: &DMatrix<f64>, class: &DMatrix<f64>| {
            let centre = class.row_mean();
            DVector::from_fn(rows.nrows(), |row, _| rows.row(row).metric_distance(&centre))
        };
        let across = from_centre(&normal, &faulty).sum() + from_centre(&faulty, &normal).sum();
        let scatter = from_centre(&normal, &normal).norm_squared() + from_centre(&faulty, &faulty).norm_squared();
        let along_line = |class: &DMatrix<f64>| sample_variance(&(class * line.normalize().transpose())).sqrt();
        vec![
            (Criterion::MinDistance, pairs.min()),
            (Criterion::MaxDistance, pairs.max()),
            (Criterion::MeanDistance, pairs.mean()),
            (Criterion::CentreDistance, line.norm()),
            (Criterion::CrossDistance, across / ROWS as f64),
            (Criterion::Fisher, line.norm_squared() / (scatter / ROWS as f64)),
            (Criterion::Fsm, (along_line(&normal) + along_line(&faulty)) / line.norm()),
        ]
    }

    /// The criteria that compare `gram` with the ideal one, which is 1 within a class and -1 between the two.
    fn criteria_of_kernel_values(&self) -> Vec<(Criterion, f64)> {
        let gram = &self.gram;
        let ideal =
            DMatrix::from_fn(ROWS, ROWS, |i, j| if (i < NORMAL_ROWS) == (j < NORMAL_ROWS) { 1.0 } else { -1.0 });
        let pairs: Vec<_> = (0..ROWS).flat_map(|i| (i + 1..ROWS).map(move |j| (i, j))).collect();
        let (within, between): (Vec<_>, Vec<_>) = pairs.iter().partition(|&&pair| ideal[pair] > 0.0);
        let values_at = |matrix: &DMatrix<f64>, pairs: &[(usize, usize)]| {
            DVector::from_iterator(pairs.len(), pairs.iter().map(|&pair| matrix[pair]))
        };
        let direction = |matrix| centred(&values_at(matrix, &pairs)).normalize();
        let within = values_at(gram, &within);
        let between = values_at(gram, &between);

        let squared_error = |group: &DVector<f64>| sample_variance(group) / group.len() as f64;
        let welch = (within.mean() - between.mean()).abs() / (squared_error(&within) + squared_error(&between)).sqrt();
        vec![
            (Criterion::Alignment, gram.dot(&ideal) / (gram.norm() * ideal.norm())),
            (Criterion::Polarisation, gram.dot(&ideal) / ideal.len() as f64),
            (Criterion::Alpha, direction(gram).dot(&direction(&ideal))),
            (Criterion::Beta, welch),
            (Criterion::Gamma, levene(&within, &between)),
        ]
    }
}

fn centred(values: &DVector<f64>) -> DVector<f64> {
    values.add_scalar(-values.mean())
}

fn sample_variance(values: &DVector<f64>) -> f64 {
    centred(values).norm_squared() / (values.len() - 1) as f64
}

/// Levene's statistic for the spreads of two groups.
fn levene(first: &DVector<f64>, second: &DVector<f64>) -> f64 {
    let deviations = [centred(first).abs(), centred(second).abs()];
    let count = (first.len() + second.len()) as f64;
    let mean = deviations.iter().map(DVector::sum).sum::<f64>() / count;
    let between: f64 = deviations.iter().map(|group| group.len() as f64 * (group.mean() - mean).powi(2)).sum();
    let within: f64 = deviations.iter().map(|group| centred(group).norm_squared()).sum();
    (count - 2.0) * between / within
}

#[test]
fn direct_criteria_match_their_definitions_on_explicit_features() {
    let classes = TwoClasses::new();
    let expected = [classes.criteria_of_features(), classes.criteria_of_kernel_values()].concat();
    assert_eq!(expected.len(), Criterion::ALL.iter().filter(|criterion| criterion.is_direct()).count());
    for (criterion, expected) in expected {
        let found = classes.value(criterion);
        assert!((found / expected - 1.0).abs() < 1e-4, "{criterion} is {found}, not {expected}");
    }
}

#[test]
fn the_entropy_criterion_is_the_largest_share_of_one_eigenvector() {
    let classes = TwoClasses::new();
    let eigen = classes.gram.view((0, 0), (NORMAL_ROWS, NORMAL_ROWS)).symmetric_eigen();
    let entropies = eigen.eigenvalues.component_mul(&eigen.eigenvectors.row_sum_tr().map(|sum| sum * sum));
    let found = classes.value(Criterion::Entropy);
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
    let normal = circle(1, 900, 1.0);
    let mut plan = Plan::new(Criterion::FarAuc);
    plan.kernels = vec![Function::Gaussian];
    plan.search = Search::Grid;
    plan.evaluations = 21;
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
