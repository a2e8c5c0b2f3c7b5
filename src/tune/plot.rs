//! The criterion against θ, as SVG.

use super::{Candidate, Criterion};

/// The width and the height of a panel with its labels, and of the area within its frame.
const PANEL: [f64; 2] = [280.0, 190.0];
const FRAME: [f64; 2] = [195.0, 125.0];
const ACROSS: usize = 4;

pub(super) fn svg(criterion: Criterion, candidates: &[Candidate]) -> String {
    let width = PANEL[0] * candidates.len().clamp(2, ACROSS) as f64;
    let height = 50.0 + PANEL[1] * candidates.len().div_ceil(ACROSS) as f64;
    let better = if criterion.is_minimised() { "less" } else { "more" };
    let panels: String = candidates.iter().enumerate().map(|(rank, candidate)| panel(rank, candidate)).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"
font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
<text x="16" y="22" font-size="15">{criterion} against θ ({better} is better)</text>
<text x="16" y="38" fill="#555">Red marks the best θ, and a grey tick one with a degenerate Gram matrix.</text>
{panels}</svg>
"##
    )
}

/// The least and the greatest of `values`, kept apart.
fn extent(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let (low, high) = (values.clone().fold(f64::INFINITY, f64::min), values.fold(f64::NEG_INFINITY, f64::max));
    let room = if high > low { 0.0 } else { (0.1 * low.abs()).max(0.1) };
    [low - room, high + room]
}

fn label(number: f64) -> String {
    if number == 0.0 || (0.01..1000.0).contains(&number.abs()) {
        format!("{number:.3}")
    } else {
        format!("{number:.2e}")
    }
}

fn panel(rank: usize, Candidate { kernel, theta, value, curve }: &Candidate) -> String {
    let valued = curve.iter().filter_map(|&(theta, value)| Some((theta, value?)));
    let ([left, right], [low, high]) =
        (extent(curve.iter().map(|point| point.0.log10())), extent(valued.clone().map(|point| point.1)));
    let [width, height] = FRAME;
    let x = |theta: f64| width * (theta.log10() - left) / (right - left);
    let y = |value: f64| height * (high - value) / (high - low);
    let line: String = valued.map(|(theta, value)| format!("{:.1},{:.1} ", x(theta), y(value))).collect();
    let ticks: String =
        curve.iter().filter(|point| point.1.is_none()).map(|point| format!("M{:.1} {height}v-6", x(point.0))).collect();
    let (across, down) = (70.0 + PANEL[0] * (rank % ACROSS) as f64, 75.0 + PANEL[1] * (rank / ACROSS) as f64);
    let (number, below, best_x, best_y) = (rank + 1, height + 15.0, x(*theta), y(*value));
    let [theta, left, right, low, high] = [*theta, 10f64.powf(left), 10f64.powf(right), low, high].map(label);
    format!(
        r##"<g transform="translate({across} {down})">
<text y="-8" font-weight="bold">{number}. {kernel}, θ = {theta}</text>
<rect width="{width}" height="{height}" fill="none" stroke="#bbb"/>
<path d="{ticks}" stroke="#999"/>
<polyline points="{line}" fill="none" stroke="#1f5fa8" stroke-width="1.5"/>
<circle cx="{best_x:.1}" cy="{best_y:.1}" r="3.5" fill="#c0392b"/>
<text x="-5" y="8" text-anchor="end">{high}</text><text x="-5" y="{height}" text-anchor="end">{low}</text>
<text y="{below}">{left}</text><text x="{width}" y="{below}" text-anchor="end">{right}</text>
</g>
"##
    )
}
