//! A simulation of the three-phase IGBT inverter in section 6.2 of the SMK-DCA paper.
//!
//! Each leg of the bridge is switched by sinusoidal PWM and feeds one phase of the load through an LC filter:
//!
//! ```text
//! leg ---+--- winding --- L ---+-------+-------+-------+   load voltage
//!        |                     |       C      load   900 ohm (fault 1)
//!        +- 700 ohm (fault 2) -+       +-------+-------+   midpoint of the DC link
//! ```
//!
//! Once a second a recorder captures two cycles of each load voltage, with noise, and reduces them to six features.
//! The filter settles in milliseconds, so a capture is the circuit's steady state: the bridge's spectral lines, each
//! multiplied by the filter's gain at its frequency. A fault changes that gain in phase A, and nothing else.
//!
//! The paper gives the fault resistors, the range of the load and the features. All other values are ours.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use nalgebra::Complex;

use crate::stats::random::normal;

/// Rows in the paper's training run, and in its test run.
pub const ROWS: usize = 4000;
/// The first faulty row of the paper's test run, counted from 1.
pub const ONSET: usize = 2001;

const PHASES: [&str; 3] = ["a", "b", "c"];
const FEATURES: [&str; 6] = ["frequency", "mean", "peak_to_peak", "rms", "clearance", "kurtosis"];

const LINK_VOLTS: f64 = 400.0;
/// The standard deviation of the DC link, as a share of its voltage.
const LINK_DEVIATION: f64 = 5e-4;
/// Its correlation from one row to the next.
const LINK_CORRELATION: f64 = 0.5;
const MODULATION_INDEX: f64 = 0.8;
const OUTPUT_HERTZ: f64 = 50.0;
const CARRIER_HERTZ: f64 = 8000.0;

const FILTER_HENRIES: f64 = 6e-3;
const WINDING_OHMS: f64 = 0.1;
const FILTER_FARADS: f64 = 20e-6;
const STEADY_LOAD_OHMS: f64 = 20.0;
const LOWEST_LOAD_OHMS: f64 = 16.0;
const HIGHEST_LOAD_OHMS: f64 = 25.0;
/// Rows that the load takes from one end of its range to the other.
const RAMP_ROWS: usize = 500;
const LOAD_SHUNT_OHMS: f64 = 900.0;
const INDUCTOR_SHUNT_OHMS: f64 = 700.0;

const SAMPLES_PER_CYCLE: usize = 200;
const SAMPLES: usize = 2 * SAMPLES_PER_CYCLE;
const NOISE_VOLTS: f64 = 0.2;

/// The paper's two experiments. Each has its own load and its own fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    /// A steady load. The fault (the paper's fault 1) is 900 ohms across the load of phase A.
    Stationary,
    /// The load ramps from 16 to 25 ohms in 500 rows, back in the next 500, and so on, so that a training run sees
    /// every load that a test run does. The fault (the paper's fault 2) is 700 ohms across the inductor of phase A.
    NonStationary,
}

/// The names of the 18 columns that [`simulate`] returns: `a_frequency`, `a_mean`, and so on to `c_kurtosis`.
pub fn feature_names() -> Vec<String> {
    PHASES.iter().flat_map(|phase| FEATURES.map(|feature| format!("{phase}_{feature}"))).collect()
}

/// Simulates `rows` rows of 18 features, row after row. The fault lasts from row `fault_from`, counted from 1.
///
/// The seed alone fixes the noise, so a run without the fault is the exact twin of a run with it. Give training and
/// test runs different seeds.
///
/// ```
/// use foreshock::eval::inverter::{Scenario, feature_names, simulate};
///
/// let run = simulate(Scenario::Stationary, 100, Some(51), 7);
/// assert_eq!(run.len(), 100 * feature_names().len());
/// ```
pub fn simulate(scenario: Scenario, rows: usize, fault_from: Option<usize>, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let spectrum = bridge_spectrum();
    let cycle = unit_phasors(OUTPUT_HERTZ);
    let mut link_drift = normal(&mut rng);
    let mut table = Vec::new();
    for row in 0..rows {
        link_drift = LINK_CORRELATION * link_drift + (1.0 - LINK_CORRELATION.powi(2)).sqrt() * normal(&mut rng);
        let link_volts = LINK_VOLTS * (1.0 + LINK_DEVIATION * link_drift);
        // The recorder is not synchronised with the bridge, so a capture starts anywhere in either period.
        let carrier_angle = TAU * rng.f64();
        let output_angle = TAU * rng.f64();
        let faulty = fault_from.is_some_and(|first| row + 1 >= first);
        for phase in 0..PHASES.len() {
            let filter = Filter::new(scenario, row, faulty && phase == 0);
            let phase_angle = output_angle - TAU * phase as f64 / 3.0;
            let mut capture: [f64; SAMPLES] = std::array::from_fn(|_| NOISE_VOLTS * normal(&mut rng));
            for line in &spectrum {
                let angle = line.carrier * carrier_angle + line.sideband * phase_angle;
                let start = Complex::from_polar(link_volts * line.amplitude, angle) * filter.gain(line.hertz);
                for (volts, turn) in capture.iter_mut().zip(&line.turns) {
                    *volts += start.re * turn.re - start.im * turn.im;
                }
            }
            table.extend(features(&capture, &cycle));
        }
    }
    table
}

/// One spectral line of a leg's voltage, at `carrier` times the carrier frequency plus `sideband` times the output's.
struct Line {
    carrier: f64,
    sideband: f64,
    hertz: f64,
    /// Signed, as a share of the DC link's voltage.
    amplitude: f64,
    turns: Vec<Complex<f64>>,
}

/// The double Fourier series of naturally sampled PWM: the fundamental `M / 2`, and
/// `2 / (m pi) J_n(m pi M / 2) sin((m + n) pi / 2)` for sideband `n` of carrier harmonic `m`.
///
/// The filter brings every line that is left out to less than a tenth of the recorder's noise.
fn bridge_spectrum() -> Vec<Line> {
    let line = |carrier: f64, sideband: f64, amplitude: f64| {
        let hertz = carrier * CARRIER_HERTZ + sideband * OUTPUT_HERTZ;
        Line { carrier, sideband, hertz, amplitude, turns: unit_phasors(hertz) }
    };
    let mut lines = vec![line(0.0, 1.0, MODULATION_INDEX / 2.0)];
    for (carrier, sideband) in [(1, -2), (1, 0), (1, 2), (2, -3), (2, -1), (2, 1), (2, 3)] {
        let m = f64::from(carrier);
        let n = f64::from(sideband);
        let bessel = libm::jn(sideband, m * FRAC_PI_2 * MODULATION_INDEX);
        lines.push(line(m, n, 2.0 / (m * PI) * bessel * ((m + n) * FRAC_PI_2).sin()));
    }
    lines
}

/// `exp(2 pi i hertz t)` at each instant `t` of a capture.
fn unit_phasors(hertz: f64) -> Vec<Complex<f64>> {
    let step = TAU * hertz / (OUTPUT_HERTZ * SAMPLES_PER_CYCLE as f64);
    (0..SAMPLES).map(|sample| Complex::from_polar(1.0, step * sample as f64)).collect()
}

/// What varies in one phase of the circuit, as conductances so that an absent resistor is zero.
struct Filter {
    across_load: f64,
    across_inductor: f64,
}

impl Filter {
    fn new(scenario: Scenario, row: usize, faulty: bool) -> Self {
        let shunt = |ohms: f64| if faulty { ohms.recip() } else { 0.0 };
        match scenario {
            Scenario::Stationary => {
                Self { across_load: STEADY_LOAD_OHMS.recip() + shunt(LOAD_SHUNT_OHMS), across_inductor: 0.0 }
            }
            Scenario::NonStationary => {
                let below_top = (row % (2 * RAMP_ROWS)).abs_diff(RAMP_ROWS) as f64 / RAMP_ROWS as f64;
                let load_ohms = HIGHEST_LOAD_OHMS - below_top * (HIGHEST_LOAD_OHMS - LOWEST_LOAD_OHMS);
                Self { across_load: load_ohms.recip(), across_inductor: shunt(INDUCTOR_SHUNT_OHMS) }
            }
        }
    }

    /// Load voltage over leg voltage: a divider of two admittances.
    fn gain(&self, hertz: f64) -> Complex<f64> {
        let series = Complex::new(WINDING_OHMS, TAU * hertz * FILTER_HENRIES).inv() + self.across_inductor;
        let shunt = Complex::new(self.across_load, TAU * hertz * FILTER_FARADS);
        series / (series + shunt)
    }
}

/// The six features of one capture, in the order of `FEATURES`. `cycle` holds the unit phasors of the nominal output.
fn features(capture: &[f64; SAMPLES], cycle: &[Complex<f64>]) -> [f64; 6] {
    let average = |term: &dyn Fn(f64) -> f64| capture.iter().map(|&volts| term(volts)).sum::<f64>() / SAMPLES as f64;
    let mean = average(&|volts| volts);
    let variance = average(&|volts| (volts - mean).powi(2));
    let rms = (variance + mean * mean).sqrt();
    let kurtosis = average(&|volts| (volts - mean).powi(4)) / variance.powi(2);
    let low = capture.iter().copied().fold(f64::MAX, f64::min);
    let high = capture.iter().copied().fold(f64::MIN, f64::max);
    let clearance = high.max(-low) / average(&|volts| volts.abs().sqrt()).powi(2);

    // The fundamental's advance from one cycle to the next. Zero crossings would chatter with the switching ripple.
    let fundamental =
        |part: &[f64]| -> Complex<f64> { part.iter().zip(cycle).map(|(volts, turn)| turn.conj() * volts).sum() };
    let (first, second) = capture.split_at(SAMPLES_PER_CYCLE);
    let frequency = OUTPUT_HERTZ * (1.0 + (fundamental(second) * fundamental(first).conj()).arg() / TAU);

    [frequency, mean, high - low, rms, clearance, kurtosis]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spectrum_is_that_of_a_switched_leg() {
        const STEPS: usize = 200_003;
        let instants = (0..STEPS).map(|step| step as f64 / (STEPS as f64 * OUTPUT_HERTZ));
        let leg = |time: f64| {
            let triangle = 1.0 - 4.0 * ((time * CARRIER_HERTZ).fract() - 0.5).abs();
            if MODULATION_INDEX * (TAU * OUTPUT_HERTZ * time).cos() > triangle { 0.5 } else { -0.5 }
        };
        for line in bridge_spectrum() {
            let sum: f64 = instants.clone().map(|time| leg(time) * (TAU * line.hertz * time).cos()).sum();
            let measured = 2.0 * sum / STEPS as f64;
            assert!((measured - line.amplitude).abs() < 1e-3, "{} Hz: {measured}, {}", line.hertz, line.amplitude);
        }
    }

    #[test]
    fn features_measure_an_offset_sine_that_is_off_frequency() {
        let turns = unit_phasors(50.05);
        let capture = std::array::from_fn(|sample| 1.0 + 100.0 * turns[sample].im);
        let [frequency, mean, peak_to_peak, ..] = features(&capture, &unit_phasors(OUTPUT_HERTZ));
        assert!((frequency - 50.05).abs() < 1e-3, "{frequency}");
        assert!((mean - 1.0).abs() < 1e-2, "{mean}");
        assert!((peak_to_peak - 200.0).abs() < 1e-2, "{peak_to_peak}");
    }
}
