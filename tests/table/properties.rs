//! Text in random styles, whole and damaged.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

/// One way of writing a table of three sensors.
#[derive(Clone, Copy, Debug)]
struct Style {
    separator: &'static str,
    line_end: &'static str,
    has_header: bool,
    has_time: bool,
    has_decimal_commas: bool,
    has_quotes: bool,
}

impl Style {
    fn line(self, time: String, cells: [String; 3]) -> String {
        let cells = self.has_time.then_some(time).into_iter().chain(cells);
        let cells: Vec<_> = cells.map(|cell| if self.has_quotes { format!("\"{cell}\"") } else { cell }).collect();
        cells.join(self.separator) + self.line_end
    }

    fn cell(self, value: f64) -> String {
        let allows_commas = self.has_quotes || self.separator != ",";
        let mark = if self.has_decimal_commas && allows_commas { "," } else { "." };
        if value.is_nan() { "Bad".into() } else { format!("{value:?}").replace('.', mark) }
    }

    fn text(self, rows: &[[f64; 3]]) -> String {
        let mut text = String::new();
        if self.has_header {
            text += &self.line("time".into(), ["a", "b", "c"].map(String::from));
        }
        for (minute, row) in rows.iter().enumerate() {
            text += &self.line(format!("12:{minute:02}"), row.map(|value| self.cell(value)));
        }
        text
    }
}

prop_compose! {
    fn style()(
        separator in prop::sample::select(&[",", ";", "\t", "|", "  "][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        [has_header, has_time, has_decimal_commas, has_quotes] in any::<[bool; 4]>(),
    ) -> Style {
        Style { separator, line_end, has_header, has_time, has_decimal_commas, has_quotes }
    }
}

/// Three sensors' values, some missing after the first row, and their text in some style.
fn written() -> impl Strategy<Value = (Vec<f64>, String)> {
    let value = prop_oneof![4 => -1e4..1e4, 1 => prop::num::f64::NORMAL, 1 => Just(0.0), 1 => Just(NAN)];
    let rows = prop::collection::vec([value.clone(), value.clone(), value], 0..12);
    (rows, style()).prop_map(|(mut rows, style)| {
        rows.insert(0, [0.5, -12.25, 3.0]);
        (rows.concat(), style.text(&rows))
    })
}

/// The bytes that change how a line is read.
const SYNTAX: &[u8] = b"\"\n,; \t#:-.";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_is_read((values, text) in written()) {
        let table = read(&text);
        prop_assert_eq!(present(table.values()), present(&values));
        let model = ReadOptions { columns: Columns::Named(table.names().to_vec()), ..ReadOptions::default() };
        prop_assert_eq!(joined(&live(&text, &model).unwrap()), present(&values));
    }

    #[test]
    fn chunking_does_not_matter((_, text) in written(), max_rows in 1..6usize) {
        let file = file(text + "End");
        let whole = Table::read(&file, &ReadOptions::default()).unwrap();
        let parts = chunks(Reader::open(&file, &ReadOptions::default()).unwrap(), max_rows).unwrap();
        prop_assert_eq!(joined(&parts), present(whole.values()));
        prop_assert_eq!(parts.iter().flat_map(Table::notes).cloned().collect::<Vec<_>>(), whole.notes());
        for (at, part) in parts.iter().enumerate() {
            prop_assert_eq!(part.first_row(), at * max_rows + 1);
            prop_assert_eq!(part.times(), whole.times().map(|times| &times[at * max_rows..][..part.rows()]));
        }
    }

    #[test]
    fn damaged_input_never_panics(
        (_, text) in written(),
        damage in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..40usize, prop_oneof![any::<u8>(), prop::sample::select(SYNTAX)]),
            1..8,
        ),
    ) {
        let mut bytes = text.into_bytes();
        for (at, length, byte) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), [byte]);
        }
        let labelled = ReadOptions { label: Some("c".into()), ..listed("2-") };
        for options in [ReadOptions::default(), named(&["a", "b"]), named(&["2"]), labelled] {
            for table in read_with(&bytes, &options).into_iter().chain(live(&bytes, &options).unwrap_or_default()) {
                prop_assert_eq!(table.values().len(), table.rows() * table.names().len());
                prop_assert!(table.times().is_none_or(|times| times.len() == table.rows()));
                prop_assert!(table.labels().is_none_or(|labels| labels.len() == table.rows()));
            }
        }
    }
}
