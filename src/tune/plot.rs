//! The criterion against θ, as SVG.

use super::ranking::{Candidate, Ranking};

// In pixels: a panel with its labels, and the area within its frame.
const PANEL_WIDTH: f64 = 280.0;
const PANEL_HEIGHT: f64 = 190.0;
const FRAME_WIDTH: f64 = 195.0;
const FRAME_HEIGHT: f64 = 125.0;
const PANELS_ACROSS: usize = 4;

impl Ranking {
    /// The criterion against θ, with a panel for each kernel, as an SVG picture that needs no other file.
    pub fn plot(&self) -> String {
        let Self { criterion, candidates, .. } = self;
        let width = PANEL_WIDTH * candidates.len().clamp(2, PANELS_ACROSS) as f64;
        let height = 50.0 + PANEL_HEIGHT * candidates.len().div_ceil(PANELS_ACROSS) as f64;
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
}

/// The ends of an axis.
struct Extent {
    low: f64,
    high: f64,
}

impl Extent {
    /// From the least to the greatest of some `values`. If those are equal, it has some room on either side.
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let high = values.fold(f64::NEG_INFINITY, f64::max);
        let room = if high > low { 0.0 } else { (0.1 * low.abs()).max(0.1) };
        Self { low: low - room, high: high + room }
    }

    fn length(&self) -> f64 {
        self.high - self.low
    }
}

fn label(number: f64) -> String {
    if number == 0.0 || (0.01..1000.0).contains(&number.abs()) {
        format!("{number:.3}")
    } else {
        format!("{number:.2e}")
    }
}

fn panel(rank: usize, Candidate { kernel, theta, value, curve }: &Candidate) -> String {
    let with_values = curve.iter().filter_map(|&(theta, value)| Some((theta, value?)));
    let without_values = curve.iter().filter(|(_, value)| value.is_none());
    let decades = Extent::of(curve.iter().map(|(theta, _)| theta.log10()));
    let values = Extent::of(with_values.clone().map(|(_, value)| value));
    let x = |theta: f64| FRAME_WIDTH * (theta.log10() - decades.low) / decades.length();
    let y = |value: f64| FRAME_HEIGHT * (values.high - value) / values.length();
    let line: String = with_values.map(|(theta, value)| format!("{:.1},{:.1} ", x(theta), y(value))).collect();
    let ticks: String = without_values.map(|&(theta, _)| format!("M{:.1} {FRAME_HEIGHT}v-6", x(theta))).collect();
    format!(
        r##"<g transform="translate({across} {down})">
<text y="-8" font-weight="bold">{number}. {kernel}, θ = {theta}</text>
<rect width="{FRAME_WIDTH}" height="{FRAME_HEIGHT}" fill="none" stroke="#bbb"/>
<path d="{ticks}" stroke="#999"/>
<polyline points="{line}" fill="none" stroke="#1f5fa8" stroke-width="1.5"/>
<circle cx="{best_x:.1}" cy="{best_y:.1}" r="3.5" fill="#c0392b"/>
<text x="-5" y="8" text-anchor="end">{high}</text><text x="-5" y="{FRAME_HEIGHT}" text-anchor="end">{low}</text>
<text y="{below}">{left}</text><text x="{FRAME_WIDTH}" y="{below}" text-anchor="end">{right}</text>
</g>
"##,
        across = 70.0 + PANEL_WIDTH * (rank % PANELS_ACROSS) as f64,
        down = 75.0 + PANEL_HEIGHT * (rank / PANELS_ACROSS) as f64,
        number = rank + 1,
        theta = label(*theta),
        best_x = x(*theta),
        best_y = y(*value),
        high = label(values.high),
        low = label(values.low),
        below = FRAME_HEIGHT + 15.0,
        left = label(10f64.powf(decades.low)),
        right = label(10f64.powf(decades.high)),
    )
}
