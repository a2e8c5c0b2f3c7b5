//! The simulated inverter: its physics, and that its faults are incipient yet detectable.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::LazyLock;

use foreshock::eval::inverter::{ONSET, ROWS, Scenario, feature_names, simulate};

const COLUMNS: usize = 18;
/// The first six are phase A's.
const FEATURES_OF_A_PHASE: usize = 6;

/// A scenario's runs, as in the paper.
struct Runs {
    training: Vec<f64>,
    test: Vec<f64>,
}

impl Runs {
    fn of(scenario: Scenario) -> Self {
        Self { training: simulate(scenario, ROWS, None, 1), test: simulate(scenario, ROWS, Some(ONSET), 2) }
    }
}

static STATIONARY: LazyLock<Runs> = LazyLock::new(|| Runs::of(Scenario::Stationary));
static NON_STATIONARY: LazyLock<Runs> = LazyLock::new(|| Runs::of(Scenario::NonStationary));

fn column(run: &[f64], name: &str) -> Vec<f64> {
    let index = feature_names().iter().position(|feature| feature == name).unwrap();
    run.iter().skip(index).step_by(COLUMNS).copied().collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

/// The load's RMS voltage at 50 Hz by the voltage divider, `V / |1 + Z Y|`, for the circuit in docs/inverter.md.
fn divider(load_ohms: f64, resistance_in_series: f64) -> f64 {
    let reactance = TAU * 50.0 * 6e-3;
    let susceptance = TAU * 50.0 * 20e-6;
    let real = 1.0 + resistance_in_series / load_ohms - reactance * susceptance;
    let imaginary = reactance / load_ohms + resistance_in_series * susceptance;
    160.0 / SQRT_2 / real.hypot(imaginary)
}

#[test]
fn every_phase_has_the_features_of_a_filtered_sine() {
    let rms = divider(20.0, 0.1);
    // The ripple and the noise add to the peaks. A pure sine has a clearance of 1.719 and a kurtosis of 1.5.
    let expected = [
        ("frequency", 50.0, 1e-3),
        ("mean", 0.0, 1e-3),
        ("peak_to_peak", 2.0 * SQRT_2 * rms + 0.6, 0.5),
        ("rms", rms, 0.01),
        ("clearance", 1.719, 0.01),
        ("kurtosis", 1.5, 1e-3),
    ];
    for phase in ["a", "b", "c"] {
        for (feature, value, tolerance) in expected {
            let actual = mean(&column(&STATIONARY.training, &format!("{phase}_{feature}")));
            assert!((actual - value).abs() < tolerance, "{phase}_{feature}: {actual}, expected {value}");
        }
    }
}

#[test]
fn the_load_ramps_up_and_down_between_16_and_25_ohms() {
    let rms = column(&NON_STATIONARY.training, "b_rms");
    for (row, ohms) in [(250, 20.5), (500, 25.0), (875, 18.25), (1000, 16.0), (3500, 25.0)] {
        let actual = mean(&rms[row - 10..=row + 10]);
        assert!((actual - divider(ohms, 0.1)).abs() < 0.07, "row {row}: {actual}");
    }
}

#[test]
fn a_fault_starts_at_its_row_and_moves_phase_a_as_the_circuit_says() {
    let shunted_load = 1.0 / (1.0 / 20.0 + 1.0 / 900.0);
    // To first order, a large resistor R across a reactance X acts as X^2 / R in series.
    let added_resistance = (TAU * 50.0 * 6e-3_f64).powi(2) / 700.0;
    let drops = [
        (Scenario::Stationary, divider(20.0, 0.1) - divider(shunted_load, 0.1)),
        (Scenario::NonStationary, divider(16.0, 0.1) - divider(16.0, 0.1 + added_resistance)),
    ];
    for (scenario, expected) in drops {
        let twin = simulate(scenario, 8, None, 3);
        let faulty = simulate(scenario, 8, Some(5), 3);
        for (index, (without_fault, with_fault)) in twin.iter().zip(&faulty).enumerate() {
            let row = index / COLUMNS + 1;
            let feature = index % COLUMNS;
            let may_change = row >= 5 && feature < FEATURES_OF_A_PHASE;
            assert!(may_change || without_fault == with_fault, "{scenario:?}: row {row}, feature {feature} changed");
        }
        let drop = column(&twin, "a_rms")[4] - column(&faulty, "a_rms")[4];
        assert!((drop / expected - 1.0).abs() < 0.1, "{scenario:?}: {drop} V, expected {expected} V");
    }
}

#[test]
fn the_seed_alone_fixes_the_run() {
    let run = |rows, seed| simulate(Scenario::NonStationary, rows, None, seed);
    assert_eq!(run(5, 1), NON_STATIONARY.training[..5 * COLUMNS]);
    assert_ne!(run(5, 1), run(5, 2));
    assert!(run(0, 1).is_empty());
}

#[test]
fn normal_runs_are_alike_and_no_feature_shows_a_fault_plainly() {
    for Runs { training, test } in [&*STATIONARY, &*NON_STATIONARY] {
        for name in feature_names() {
            let training = column(training, &name);
            let test = column(test, &name);
            let (normal, faulty) = test.split_at(ONSET - 1);
            let shift = |rows: &[f64]| (mean(rows) - mean(&training)).abs() / deviation(&training);
            assert!(shift(normal) < 0.15, "{name} differs by {} between normal runs", shift(normal));
            assert!((deviation(normal) / deviation(&training) - 1.0).abs() < 0.1, "{name}");
            assert!(shift(faulty) < 1.0, "the fault moves {name} by {}", shift(faulty));
        }
    }
}

#[test]
fn comparing_the_phases_over_a_window_shows_both_faults() {
    const WINDOW: usize = 20;
    let imbalance = |run: &[f64]| -> Vec<f64> {
        let [a, b, c] = ["a_rms", "b_rms", "c_rms"].map(|name| column(run, name));
        let rows: Vec<f64> = (0..a.len()).map(|row| (b[row] + c[row]) / 2.0 - a[row]).collect();
        rows.chunks(WINDOW).map(mean).collect()
    };
    for Runs { training, test } in [&*STATIONARY, &*NON_STATIONARY] {
        let limit = 5.0 * deviation(&imbalance(training));
        for (window, value) in imbalance(test).into_iter().enumerate() {
            assert_eq!(value > limit, window * WINDOW + 1 >= ONSET, "window {window}: {value}, limit {limit}");
        }
    }
}
