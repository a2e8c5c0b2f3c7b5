//! Notes and progress on standard error, and plain tables.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The positions of a progress bar.
const BAR_STEPS: u64 = 1000;
/// The narrowest column of a table, since Markdown wants three dashes under a header.
const NARROWEST_COLUMN: usize = 3;

/// Writes a line to standard error. Work goes on if nobody is listening.
pub fn say(line: impl Display) {
    writeln!(io::stderr(), "{}", printable_lines(&line.to_string())).ok();
}

/// Text with each character that could steer a terminal, or turn its writing round, spelled out as JSON would.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Besides control characters, those that embed, override or isolate a direction of writing.
    let steers =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    let spelled =
        |letter: char| if steers(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.to_string() };
    text.chars().map(spelled).collect()
}

/// As [`printable`], but with its line ends.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// Says each of some notes.
pub fn notes(notes: &[String]) {
    notes.iter().for_each(|note| say(format_args!("note: {note}")));
}

fn indicator(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(BAR_STEPS).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// A bar, shown only on a terminal, that takes a stage's name and the share of it that is done.
pub fn progress() -> impl FnMut(&str, f64) {
    progress_on(bar())
}

/// A progress bar that is hidden unless standard error is a terminal.
pub fn bar() -> ProgressBar {
    indicator("{msg:12} {bar:40} {percent:>3}% {elapsed}")
}

/// As [`progress`], on a bar that the caller can hide while it prints.
pub fn progress_on(bar: ProgressBar) -> impl FnMut(&str, f64) {
    move |stage, done| {
        if bar.message() != stage {
            bar.set_message(stage.to_owned());
        }
        bar.set_position((BAR_STEPS as f64 * done) as u64);
    }
}

/// A count of rows, for work of unknown length.
pub fn row_counter() -> ProgressBar {
    indicator("{human_pos} rows {elapsed}")
}

/// A share as a percentage, or a dash if there is none.
pub fn percent(share: impl Into<Option<f64>>) -> String {
    share.into().map_or("-".to_owned(), |share| format!("{:.2}%", 100.0 * share))
}

/// A number to four significant digits.
pub fn rounded(number: f64) -> String {
    format!("{number:.3e}").parse::<f64>().map_or_else(|_| number.to_string(), |short| format!("{short:?}"))
}

/// Rows under a header in aligned columns, the first to the left and the others to the right. It is Markdown too.
pub fn table(header: &[impl ToString], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut lines: Vec<Vec<String>> = vec![header.iter().map(ToString::to_string).collect()];
    lines.extend(rows);
    let mut widths = vec![NARROWEST_COLUMN; header.len()];
    for line in &mut lines {
        for (cell, width) in line.iter_mut().zip(&mut widths) {
            *cell = printable(cell).into_owned();
            *width = cell.chars().count().max(*width);
        }
    }
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());

    let mut text = String::new();
    for line in &lines {
        for (column, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            text += &if column == 0 { format!("| {cell:<width$} |") } else { format!(" {cell:>width$} |") };
        }
        text.push('\n');
    }
    text
}
