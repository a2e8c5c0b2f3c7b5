//! The table reader, from outside. The ignored tests read the data sets in the folder `FORESHOCK_DATA`.
#![cfg(feature = "files")]

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use foreshock::table::{
    Columns, Decimal, MAX_COLUMNS, MAX_LINE_BYTES, ReadOptions, Reader, RowRange, Table, TableError,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::NamedTempFile;

const NAN: f64 = f64::NAN;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, TableError> {
    Table::read(file(bytes), options)
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default()).unwrap()
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

fn named(names: &[&str]) -> ReadOptions {
    ReadOptions { columns: Columns::Named(strings(names)), ..ReadOptions::default() }
}

fn listed(list: &str) -> ReadOptions {
    ReadOptions { columns: Columns::Listed(list.to_owned()), ..ReadOptions::default() }
}

fn rows(range: &str) -> ReadOptions {
    ReadOptions { rows: Some(range.parse().unwrap()), ..ReadOptions::default() }
}

/// Values in a form in which missing ones are equal.
fn present(values: &[f64]) -> Vec<Option<f64>> {
    values.iter().map(|&value| value.is_finite().then_some(value)).collect()
}

fn chunks(mut reader: Reader, max_rows: usize) -> Result<Vec<Table>, TableError> {
    std::iter::from_fn(|| reader.next_chunk(max_rows).transpose()).collect()
}

fn live(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Vec<Table>, TableError> {
    chunks(Reader::live(Cursor::new(bytes.as_ref().to_vec()), "input", options)?, 1)
}

fn joined(chunks: &[Table]) -> Vec<Option<f64>> {
    chunks.iter().flat_map(|chunk| present(chunk.values())).collect()
}

#[track_caller]
fn assert_noted(table: &Table, words: &str) {
    assert!(table.notes().iter().any(|note| note.contains(words)), "no {words:?} in {:?}", table.notes());
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, options: &ReadOptions, words: &str) {
    let message = read_with(bytes, options).unwrap_err().to_string();
    assert!(message.contains(words), "no {words:?} in {message:?}");
}

#[test]
fn a_table_has_whole_rows_and_distinct_names() {
    assert!(Table::new(strings(&["a", "b"]), vec![1.0; 3]).is_err());
    assert!(Table::new(strings(&["a", " A"]), vec![1.0; 2]).is_err());
    assert!(Table::new(Vec::new(), Vec::new()).is_err());
    let table = Table::new(strings(&["Flow", "Oil  level"]), vec![1.0, 2.0, 3.0, 4.0]).unwrap();
    assert_eq!((table.rows(), table.row(1), table.first_row()), (2, &[3.0, 4.0][..], 1));
    assert_eq!(table.select(&strings(&[" OIL LEVEL", "flow"])).unwrap().values(), [2.0, 1.0, 4.0, 3.0]);
    let message = table.select(&strings(&["flow", "speed"])).unwrap_err().to_string();
    assert!(message.contains(r#"called "speed"; the columns are "Flow""#), "{message}");
}

#[test]
fn every_way_of_writing_a_table_reads_alike() {
    for text in [
        "flow,head\n0.25,2704.5\n-1.5,2706\n",
        "flow,head\r0.25,2704.5\r-1.5,2706",
        "\u{feff}flow;head\r\n0,25;2704,5\r\n-1,5;2706\r\n;\r\n",
        "flow\thead\n0,25\t2.704,5\n\u{2212}1,5\t2\u{a0}706\n",
        "flow | head\n0.25 | 2,704.5\n(1.5) | 2,706\n",
        "  flow   head\n  2.5e-01 \t 2704.5\n\n -1.5   2706  \n",
        "flow head\n0,25 2704,5\n1,5- 2706\n",
        "# flow head\n0.25 2704.5\n# pump on\n-1.5 2706\n",
        "\"flow\", \"head\"\n\"0,25\", \"2704.5\"\n\"-1,5\", \"2706\"\n",
        "flow,head,\n0.25,2704.5,\nflow,head,\n-1.5,2706,\n",
        "sep=;\nPump 3;\n;\nflow;head\nl/s;m\n0.25;2704.5\n-1.5;2706\nTotal;5410.5\nEnd of report\n",
        "Plant,North,\nInterval,3,\nPump,Pump,Pump\ntime,flow,head\n,l/s,m\n12:00,0.25,2704.5\n12:03,-1.5,2706\n",
        "Tag,flow,head\nUnits,1,m\n12:00,0.25,2704.5\n12:03,-1.5,2706\n",
        ",flow,head\n0,0.25,2704.5\n1,-1.5,2706\n",
        "\"flow\" \"head\"\n\"1\" 0.25 2704.5\n\"2\" -1.5 2706\n",
        "time flow head\n2026-01-31 12:00 0.25 2704.5\n2026-01-31 12:03 -1.5 2706\n",
        "flow,note,head\n0.25,\"line 1,\n\"\"two\"\"\",2704.5\n-1.5,2\" pipe 2026 1234567,2706\n",
    ] {
        for options in [ReadOptions::default(), named(&["flow", "head"])] {
            let table = read_with(text, &options).unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert_eq!(table.names(), ["flow", "head"], "{text:?}");
            assert_eq!(table.values(), [0.25, 2704.5, -1.5, 2706.0], "{text:?}");
        }
    }
}

#[test]
fn encodings_and_gzip_are_undone() {
    let text = "Temp °C;Kühlwasser\n1,5;2\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let windows: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows] {
        assert_eq!(read(&bytes), read(text));
        assert_eq!(live(&bytes, &named(&["temp °c"])).unwrap()[0].values(), [1.5]);
    }
    assert_eq!(read(b"Temp \xb0C,\xb5S,m\xb3/h\n1,2,3\n").names(), ["Temp °C", "µS", "m³/h"]);
    let mut zipped = flate2::write::GzEncoder::new(NamedTempFile::with_suffix(".GZ").unwrap(), Default::default());
    zipped.write_all(text.as_bytes()).unwrap();
    assert_eq!(Table::read(zipped.finish().unwrap(), &ReadOptions::default()).unwrap(), read(text));
}

#[test]
fn columns_without_a_header_go_by_position() {
    assert_eq!(read("1,2,3\n4,5,6\n").values(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(read("2026-01-31 12:00,shift B,1.5\n2026-01-31 12:01,shift B,2.5\n").names(), ["3"]);
    for first in ["Bad,Bad,Bad", "Bad,Off,1.5", ",,1"] {
        assert_eq!(read(format!("{first}\n1,2,3\n4,5,6\n")).rows(), 3, "{first}");
    }
    assert_noted(&read("Run 3 of the pump\n1.5 2.5\n1.6 2.4\n"), "skipped line 1");
    assert_noted(&read_with("1 2 3\n4 5 6\n", &named(&["1", "2"])).unwrap(), "3 columns and no header");
}

#[test]
fn names_may_be_numbers() {
    assert_eq!(read("Tank 1\n1.5\n2.5\n").names(), ["Tank 1"]);
    assert_noted(&read("101,102\n0.5,1.5\n0.6,1.4\n"), "if it is a header");
    assert_eq!(read("0,1\n0.5,1.5\n").names(), ["0", "1"]);
    assert_eq!(read("time,101,102\n12:00,7,8\n").names(), ["101", "102"]);
}

#[test]
fn times_and_row_numbers_are_not_sensors() {
    for (text, time) in [
        ("a,when\n1.5,24-Oct-26 12:00:00\n", Some("24-Oct-26 12:00:00")),
        ("Date;Time;a\n24.10.2026;12:00;1,5\n", Some("24.10.2026 12:00")),
        ("a,Timestamp (ms)\n1.5,1790000000000\n", Some("1790000000000")),
        (",a\n1790000000,1.5\n1790000001,2.5\n", Some("1790000000")),
        ("t,a\n0.0,1.5\n0.1,2.5\n", Some("0.0")),
        ("time,a,unit\n2026-10-24 12:00,1.5,line2\n", Some("2026-10-24 12:00")),
        ("a,Index\n1.5,7\n2.5,9\n", None),
    ] {
        let table = read(text);
        assert_eq!(table.names(), ["a"], "{text:?}");
        assert_eq!(table.times().map(|times| times[0].as_str()), time, "{text:?}");
    }
    assert_eq!(read("T (K),a\n290,1\n291,2\n").names(), ["T (K)", "a"]);
    assert_eq!(read("T,Cycle time,setpoint\n20.5,3.5,7\n20.1,3.4,7\n").names(), ["T", "Cycle time", "setpoint"]);
    assert_eq!(read((0..30).map(|row| format!("{row} 1.5\n")).collect::<String>()).names(), ["2"]);
}

#[test]
fn labels_are_not_sensors() {
    let text = "fault current,anomaly,bad\n1.5,0.0,FALSE\n2.5,1.0,true\n";
    assert_eq!(read(text).names(), ["fault current"]);
    assert_noted(&read(text), r#"labels: column "anomaly""#);
    let label = |name: &str| ReadOptions { label: Some(name.to_owned()), ..ReadOptions::default() };
    for name in ["Anomaly", "bad"] {
        assert_eq!(read_with(text, &label(name)).unwrap().labels(), Some(&[false, true][..]));
    }
    assert_refused("a,b\n1.5,0\n2.5,2\n", &label("b"), r#"line 3: "2" in column "b" is not a label"#);
}

#[test]
fn text_in_a_sensor_is_missing() {
    let table = read("time,a,b\n12:00,Shutdown,Shutdown\n12:01,,inf\n12:02,1.5,#N/A\n12:03,I/O Timeout,2\n");
    assert_eq!(present(table.values()), present(&[NAN, NAN, NAN, NAN, 1.5, NAN, NAN, 2.0]));
    assert_noted(&table, r#"line 2: "Shutdown" in column "a""#);
    assert_noted(&read("a,b\n1,2\n,\n3,4\n"), "line 3 has only empty cells");
}

#[test]
fn a_sensor_may_start_long_after_the_others() {
    let table = read(format!("a,b,operator\n{}2.5,7,Kim\n", "1.5,Scan Off,Kim\n".repeat(1500)));
    assert_eq!((table.names(), table.row(1500)), (&strings(&["a", "b"])[..], &[2.5, 7.0][..]));
    assert_noted(&table, "operator");
}

#[test]
fn an_ambiguous_mark_is_not_guessed_in_silence() {
    let text = "a;b\n1,234;7\n";
    assert_refused(text, &ReadOptions::default(), r#"line 2: the comma of "1,234" in column "a""#);
    for (mark, value) in [(Decimal::Comma, 1.234), (Decimal::Point, 1234.0)] {
        let options = ReadOptions { decimal: Some(mark), ..ReadOptions::default() };
        assert_eq!(read_with(text, &options).unwrap().values(), [value, 7.0]);
    }
    assert_noted(&read("a;b\n1.234;7\n"), "--decimal comma");
    assert_eq!(read("a;b\n1.234;7\n1.235;7,5\n").row(0), [1234.0, 7.0]);
}

#[test]
fn columns_and_rows_can_be_chosen() {
    let text = "time,a,b,\"c, d\"\n12:00,1,2,3\n12:01,4,5,6\n12:02,7,8,9\n";
    assert_eq!(read_with(text, &listed("3-4, A")).unwrap().names(), ["b", "c, d", "a"]);
    assert_eq!(read_with(text, &listed("c, d")).unwrap().row(0), [3.0]);
    assert_eq!(read_with(text, &named(&["B", "a"])).unwrap().names(), ["B", "a"]);
    assert_refused(text, &listed("1-3"), r#"column 1 ("time") holds the time"#);
    assert_refused(text, &listed("2-99999999999"), "not within columns 1-4");
    assert_refused(text, &listed("2,a"), "occurs twice");
    assert_refused(text, &named(&["a", "b", "e"]), r#"no column is called "e""#);
    for (range, first, count) in [("2-", 2, 2), ("1-2", 1, 2), ("3", 3, 1)] {
        let table = read_with(text, &rows(range)).unwrap();
        assert_eq!((table.first_row(), table.rows(), table.row(0)), (first, count, read(text).row(first - 1)));
    }
    assert_refused(text, &rows("2-4"), "only 3 data rows");
    assert_refused(text, &rows("4-"), "only 3 data rows");
    assert!(["", "-", "0-4", "5-4", "a"].iter().all(|range| range.parse::<RowRange>().is_err()));
}

#[test]
fn what_is_not_a_table_is_refused_with_the_cause() {
    for (text, cause) in [
        ("", "no data rows"),
        ("a,b\n", "no data rows"),
        ("PK\u{3}\u{4}\0\0", "not a text table"),
        ("a,A\n1,2\n", "occurs twice"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: the table has 3 columns but this line has 2"),
        ("a,b\n0,5,2,5\n0,6,2,7\n", "line 2: the table has 2 columns but this line has 4"),
        ("a,b,c\n1,2\n3,4\n", "line 2: the table has 3 columns but this line has 2"),
        ("a,b\n1,2\nrestart\n3,4\n", "line 3"),
        ("a,b\n1,2\nTotal,2\n3,4\n", "line 3: a summary row"),
        ("a,b\n1,\"2\n3,4\n", "line 2: a quote"),
        ("time,a\n12:00,41 kPa\n", "\"41 kPa\""),
        ("Time,TagName,Value\n12:00,a,1.5\n12:01,a,2.5\n", "long table"),
        ("when,what,x\n12:00,a,1.5\n12:00,b,2.5\n", "long table"),
        (&"1,".repeat(MAX_COLUMNS + 1), "more columns than the limit"),
        (&"1".repeat(MAX_LINE_BYTES + 1), "longer than the limit"),
    ] {
        assert_refused(text, &ReadOptions::default(), cause);
    }
    assert!(Table::read("absent.csv", &ReadOptions::default()).unwrap_err().to_string().starts_with("absent.csv: "));
}

/// A stream that fails the test where a pipe would block.
struct Feed(mpsc::Receiver<&'static str>, &'static [u8]);

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_empty() {
            self.1 = self.0.try_recv().expect("the reader waits for more than the row").as_bytes();
        }
        self.1.read(buffer)
    }
}

#[test]
fn a_live_reader_waits_for_no_more_than_the_row() {
    for (options, first, values, next) in [
        (ReadOptions::default(), "a,b\n1,2\n", [1.0, 2.0], "3,4\n5,6\n7,"),
        (named(&["a", "b"]), "a,b\r\n1,2\r", [1.0, 2.0], "\n3,4\r\n\r\n5,6\r\n\r\n"),
        (named(&["a", "b"]), "a,b\nBad,Bad\n", [NAN, NAN], "3,4\n5,6\n"),
        (named(&["a", "b"]), "a,b\n1\n", [NAN, NAN], "3,4\n5,6\n"),
        (named(&["a", "b"]), "Pump 3\ntime;b;a\n;m;m\n12:00;Bad;Off\n", [NAN, NAN], "12:01;4;3,0\n12:02;6;5\n"),
        (named(&["1", "2"]), "  1.5  2.5\n", [1.5, 2.5], "3 4\n5 6\n"),
        (named(&["1", "2"]), "Bad,2\n", [NAN, 2.0], "3,4\n5,6\n"),
    ] {
        let (send, receive) = mpsc::channel();
        send.send(first).unwrap();
        let mut reader = Reader::live(Feed(receive, &[]), "input", &options).unwrap();
        assert_eq!(present(reader.next_chunk(100).unwrap().unwrap().values()), present(&values), "{first:?}");
        send.send(next).unwrap();
        let chunk = reader.next_chunk(100).unwrap().unwrap();
        assert_eq!((chunk.first_row(), chunk.values()), (2, &[3.0, 4.0, 5.0, 6.0][..]), "{first:?}");
    }
}

#[test]
fn a_bad_line_does_not_end_a_live_stream() {
    for bad in ["12:01,3", "12:01,3,4,5", "12:01,\"3,4", "12:01,3,\"1,234\"", "\0\0", &"9".repeat(2 * MAX_LINE_BYTES)] {
        let chunks = live(format!("time,a,b\n12:00,1,2\n{bad}\n12:02,5,6\n"), &named(&["a", "b"])).unwrap();
        assert_eq!(joined(&chunks), present(&[1.0, 2.0, NAN, NAN, 5.0, 6.0]));
        assert_eq!(chunks[1].times().unwrap(), [""]);
        assert_noted(&chunks[1], "line 3");
    }
}

/// Three sensors' values, some missing after the first row, and one way of writing them.
fn written() -> impl Strategy<Value = (Vec<f64>, String)> {
    let value = prop_oneof![4 => -1e4..1e4, 1 => prop::num::f64::NORMAL, 1 => Just(0.0), 1 => Just(NAN)];
    let style =
        (prop::sample::select(&[",", ";", "\t", "|", "  "][..]), prop::sample::select(&["\n", "\r\n", "\r"][..]));
    (prop::collection::vec([value.clone(), value.clone(), value], 0..12), style, any::<[bool; 4]>()).prop_map(
        |(mut rows, (separator, end), [header, time, comma, quotes])| {
            rows.insert(0, [0.5, -12.25, 3.0]);
            let line = |key: String, cells: [String; 3]| {
                let cells = time.then_some(key).into_iter().chain(cells);
                let cells: Vec<_> = cells.map(|cell| if quotes { format!("\"{cell}\"") } else { cell }).collect();
                cells.join(separator) + end
            };
            let mark = if comma && (quotes || separator != ",") { "," } else { "." };
            let cell = |value: f64| if value.is_nan() { "Bad".into() } else { format!("{value:?}").replace('.', mark) };
            let mut text = if header { line("time".into(), ["a", "b", "c"].map(String::from)) } else { String::new() };
            text.extend(rows.iter().enumerate().map(|(at, row)| line(format!("12:{at:02}"), row.map(cell))));
            (rows.concat(), text)
        },
    )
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

fn data(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("FORESHOCK_DATA").expect("set FORESHOCK_DATA to the folder of data sets")).join(path)
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn exports_of_one_table_read_alike() {
    let read = |name: &str| Table::read(data("../inputs").join(name), &ReadOptions::default());
    let clean = read("clean.csv").unwrap();
    assert_eq!((clean.rows(), clean.names().len()), (400, 5));
    for name in ["spreadsheet-de.csv", "reordered.tsv"] {
        let table = read(name).unwrap();
        assert!(table.times().is_some() && table.names().len() == 5, "{name}");
        assert_eq!(table.select(clean.names()).unwrap().values(), clean.values(), "{name}");
    }
    let words = read("status-words.csv").unwrap();
    let gaps: Vec<usize> = (1..=400).filter(|row| words.row(row - 1) != clean.row(row - 1)).collect();
    assert_eq!(gaps, [51, 52, 121, 122, 201, 202, 203, 204, 205]);
    assert!(read("long.csv").unwrap_err().to_string().contains("long table"));
}

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn public_data_sets_read_as_they_are() {
    for (path, rows, sensors, missing, timed) in [
        ("plant/real_process_data.csv", 3169, 108, 498, true),
        ("skab/valve1/0.csv", 1147, 8, 0, true),
        ("skab/anomaly-free/anomaly-free.csv", 9405, 8, 0, true),
        ("tep/d00.dat", 52, 500, 0, false),
        ("tep/d00_te.dat", 960, 52, 0, false),
        ("tep-closed-loop/train.csv", 4000, 33, 0, false),
    ] {
        let table = Table::read(data(path), &ReadOptions::default()).unwrap();
        let gaps = table.values().iter().filter(|value| value.is_nan()).count();
        let found = (table.rows(), table.names().len(), gaps, table.times().is_some());
        assert_eq!(found, (rows, sensors, missing, timed), "{path}");
    }
}
