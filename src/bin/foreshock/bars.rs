//! Bar charts as SVG.

/// A title, and each bar's name, value and label.
pub type Panel = (&'static str, Vec<(String, f64, String)>);

const LINE: usize = 20;

/// The panels that have bars, one below another. Each is scaled to its longest.
pub fn svg(heading: &str, panels: &[Panel]) -> String {
    let heading = heading.replace('&', "&amp;").replace('<', "&lt;");
    let mut lines = vec![format!(r#"<text x="10">{heading}</text>"#)];
    for (title, bars) in panels.iter().filter(|(_, bars)| !bars.is_empty()) {
        lines.extend([String::new(), format!(r#"<text x="10" font-weight="bold">{title}</text>"#)]);
        let longest = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
        lines.extend(bars.iter().map(|(name, value, label)| {
            let width = 400.0 * value / longest;
            let bar = format!(r##"<rect x="270" y="-12" width="{width:.1}" height="15" fill="#1f5fa8"/>"##);
            format!(
                r#"<text x="262" text-anchor="end">{name}</text>{bar}<text x="{:.0}">{label}</text>"#,
                276.0 + width
            )
        }));
    }
    let place =
        |(number, line): (usize, &String)| format!("<g transform=\"translate(0 {})\">{line}</g>\n", number * LINE);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"760\" height=\"{}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
        (lines.len() + 1) * LINE,
        (1..).zip(&lines).map(place).collect::<String>()
    )
}
