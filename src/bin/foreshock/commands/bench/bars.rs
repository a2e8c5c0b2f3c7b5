//! Bar charts as SVG.

/// A chart.
pub struct Panel {
    pub title: &'static str,
    pub bars: Vec<Bar>,
}

/// One bar of a chart.
pub struct Bar {
    /// What stands before it.
    pub name: String,
    pub value: f64,
    /// What stands after it.
    pub label: String,
}

// In pixels.
const LINE_HEIGHT: usize = 20;
const BARS_START: f64 = 270.0;
const LONGEST_BAR: f64 = 400.0;

/// The panels that have bars, one below another. Each is scaled to its longest.
pub fn svg(heading: &str, panels: &[Panel]) -> String {
    let heading = heading.replace('&', "&amp;").replace('<', "&lt;");
    let mut lines = vec![format!(r#"<text x="10">{heading}</text>"#)];
    for Panel { title, bars } in panels.iter().filter(|panel| !panel.bars.is_empty()) {
        lines.extend([String::new(), format!(r#"<text x="10" font-weight="bold">{title}</text>"#)]);
        let largest = bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
        lines.extend(bars.iter().map(|bar| bar_line(bar, largest)));
    }
    let mut body = String::new();
    for (number, line) in (1..).zip(&lines) {
        body += &format!("<g transform=\"translate(0 {})\">{line}</g>\n", number * LINE_HEIGHT);
    }
    let height = (lines.len() + 1) * LINE_HEIGHT;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{body}</svg>
"#
    )
}

fn bar_line(Bar { name, value, label }: &Bar, largest: f64) -> String {
    let width = LONGEST_BAR * value / largest;
    let name = format!(r#"<text x="{}" text-anchor="end">{name}</text>"#, BARS_START - 8.0);
    let bar = format!(r##"<rect x="{BARS_START}" y="-12" width="{width:.1}" height="15" fill="#1f5fa8"/>"##);
    let label = format!(r#"<text x="{:.0}">{label}</text>"#, BARS_START + 6.0 + width);
    name + &bar + &label
}
