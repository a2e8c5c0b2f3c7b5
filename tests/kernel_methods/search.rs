//! The searches for a kernel's width.

use std::convert::Infallible;

use foreshock::stats::search::{Search, Swarm};

/// Equation 14 of the CPSO-KICA paper, with minima of -10.6 and -7.8.
fn two_minima(point: &[f64]) -> Result<f64, Infallible> {
    let x = point[0];
    let y = point[1];
    Ok((3.0 * (1.0 - x).powi(2) - 19.0) * (-y * y - (x + 1.0).powi(2)).exp()
        - 9.0 * (x / 5.0 - x.powi(3) - y.powi(5)) * (-x * x - y * y).exp())
}

#[test]
fn cpso_finds_the_deeper_minimum_for_95_of_100_seeds() {
    let least =
        |seed| Swarm::default().minimise(&[-4.0..=4.0, -4.0..=4.0], seed, two_minima).unwrap().best().unwrap().value;
    let found = (0..100).filter(|&seed| least(seed) < -10.55).count();
    println!("{found} of 100");
    assert!(found >= 95, "{found}");
}

#[test]
fn every_search_keeps_its_budget_and_its_bounds_and_steps_over_holes() {
    for &search in Search::ALL {
        let bowl = |x: &[f64]| Ok::<_, Infallible>(if x[0] < -1.0 { f64::NAN } else { (x[0] - 1.234).powi(2) });
        let trace = search.minimise(&[-5.0..=5.0], 60, 1, bowl).unwrap();
        assert!(
            (50..=60).contains(&trace.samples.len()) && trace.samples.iter().all(|sample| sample.point[0].abs() <= 5.0)
        );
        assert!(trace.best().unwrap().value < 0.05, "{search}: {:?}", trace.best());
        assert_eq!(search.minimise(&[0.0..=1.0], 5, 1, |_| Err("broken")), Err("broken"));
        assert_eq!(search.minimise(&[0.0..=1.0], 1, 1, bowl).unwrap().samples.len(), 1);
    }
}

#[test]
fn bayesian_optimisation_beats_a_grid_of_as_many_points() {
    let least = |search: Search, seed| {
        search.minimise(&[-3.0..=3.0, -3.0..=3.0], 49, seed, two_minima).unwrap().best().unwrap().value
    };
    let wins = (0..5).filter(|&seed| least(Search::Bayes, seed) < least(Search::Grid, seed)).count();
    assert!(wins >= 4, "{wins}");
}
