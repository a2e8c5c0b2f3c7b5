//! Delimited text as people export it.

use foreshock::table::{Decimal, MAX_COLUMNS, MAX_LINE_BYTES, RowRange};
use foreshock::{Config, Gpu, Method, Model, Monitor};

use crate::*;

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
fn messages_call_a_column_without_a_name_by_its_position() {
    let text = "time,a,,b\n12:00,1.5,2.5,3.5\n12:01,1.5,Bad,3.5\n";
    let table = read_with(text, &named(&["3", "a"])).unwrap();
    assert_table(&table, &["3", "a"], &[2.5, 1.5, NAN, 1.5]);
    assert_noted(&table, r#""Bad" in column 3 is not a number"#);
    assert_refused(text, &labelled("3"), r#""2.5" in column 3 is not a label"#);
    assert_refused(text, &named(&["7"]), r#"the columns are "time", "a", 3, "b""#);
}

#[test]
fn a_model_calls_a_column_without_a_name_by_its_position() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut lines = |count: usize, offset: f64| -> String {
        let line = |_| {
            let load = rng.f64();
            format!("{load:.3},{:.3},7.5\n", 2.0 * load + 0.05 * rng.f64() + offset)
        };
        (0..count).map(line).collect()
    };
    let history = read(lines(500, 0.0));
    let gpu = Gpu::new().unwrap();
    let model = Model::fit(&gpu, &[history], &Config::with_methods(&[Method::Mahalanobis])).unwrap();
    assert_eq!(model.names(), ["1", "2", "3"]);
    assert!(model.summary().notes.iter().any(|note| note.ends_with("will alarm: column 3")));

    let mut monitor = Monitor::new(&gpu, &model).unwrap();
    monitor.score_table(&read_with(lines(50, 3.0), &model.read_options()).unwrap()).unwrap();
    let summary = monitor.open_event(0).unwrap().summary(&model);
    assert!(summary.starts_with("column 2 is "), "{summary}");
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
    let text = "fault current,anomaly,faulty\n1.5,0.0,FALSE\n2.5,1.0,true\n";
    assert_eq!(read(text).names(), ["fault current"]);
    assert_noted(&read(text), r#"labels: columns "anomaly", "faulty""#);
    for name in ["Anomaly", "faulty"] {
        assert_eq!(read_with(text, &labelled(name)).unwrap().labels(), Some(&[false, true][..]));
    }
    assert_refused("a,b\n1.5,0\n2.5,2\n", &labelled("b"), r#"line 3: "2" in column "b" is not a label"#);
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
        ("a,b\n1,2\n3,4\n5,6\n7,8\na;b\n9;1\n", "line 7: from here on the rows have another separator"),
        ("a,b\n1,\"2\n3,4\n", "line 2: a quote"),
        ("time,a\n12:00,about 41\n", "\"about 41\""),
        ("TagName,Value\na,1.5\nb,2.5\n", "has no times"),
        (&"1,".repeat(MAX_COLUMNS + 1), "more columns than the limit"),
        (&"1".repeat(MAX_LINE_BYTES + 1), "longer than the limit"),
    ] {
        assert_refused(text, &ReadOptions::default(), cause);
    }
    assert!(Table::read("absent.csv", &ReadOptions::default()).unwrap_err().to_string().starts_with("absent.csv: "));
}

#[test]
fn words_for_on_and_off_are_signals() {
    let table = read("pump,valve,flow,mode\nOn,TRUE,2.5,Auto\noff,False,Off,Off\nBad,0,3.5,Manual\n");
    assert_table(&table, &["pump", "valve", "flow"], &[1.0, 1.0, 2.5, 0.0, 0.0, NAN, NAN, 0.0, 3.5]);
    assert_noted(&table, r#"on/off signals: columns "pump", "valve""#);
    assert_table(&read("a,b\nTrue,False\nFalse,False\n"), &["a", "b"], &[1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_stream_column_is_never_a_sensor() {
    let text = "Unit,time,a\n7,12:00,1.5\n9,12:00,2.5\n";
    let table = read_with(text, &streamed("unit")).unwrap();
    assert_table(&table, &["a"], &[1.5, 2.5]);
    assert_eq!(table.streams().unwrap(), ["7", "9"]);
    assert_refused(text, &ReadOptions { stream: Some("unit".into()), ..listed("1,3") }, "cannot be a sensor");
    assert_refused(text, &streamed("asset"), r#"no column is called "asset""#);
    let fleet = read_with("time,name,value\n12:00,p,1.5\n12:00,q,2.5\n", &streamed("name")).unwrap();
    assert_table(&fleet, &["value"], &[1.5, 2.5]);
}

#[test]
fn one_column_may_have_decimal_commas() {
    assert_table(&read("flow\n0,25\n3\n-1,5\n"), &["flow"], &[0.25, 3.0, -1.5]);
    let comma = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_table(&read_with("0,25\n-1,5\n", &comma).unwrap(), &["1"], &[0.25, -1.5]);
    assert_eq!(read("0,25\n-1,5\n").names(), ["1", "2"]);
}

#[test]
fn a_table_may_have_a_line_for_each_sensor() {
    assert_table(&read_with(" 1  3 5\n 2 4  6\n", &transposed()).unwrap(), &["1", "2"], &[1., 2., 3., 4., 5., 6.]);
    let table = read_with("time;12:00;12:01\n\"a;b\";1,5;\nc;3;4\n", &transposed()).unwrap();
    assert_table(&table, &["a;b", "c"], &[1.5, 3.0, NAN, 4.0]);
    assert_eq!(table.times().unwrap(), ["12:00", "12:01"]);
    let long_lines = format!("a{0}\nb{0}\n", ",1.5000000000000000000".repeat(50_000));
    assert_eq!(read_with(long_lines, &transposed()).unwrap().rows(), 50_000);
    assert_refused("1,2,3\n4,5\n", &transposed(), "line 2");
}

#[test]
fn a_unit_counts_if_the_cells_of_a_column_share_it() {
    let table = read("a;b;c\n4,25 bar;80°C;1,5\n1e-1 bar;81°C;41 kPa\n250 mbar;82°C;2,5\n");
    assert_table(&table, &["a", "b", "c"], &[4.25, 80.0, 1.5, 0.1, 81.0, NAN, NAN, 82.0, 2.5]);
    assert_eq!(Vec::from_iter(table.recipe().unwrap().units.values()), ["bar", "°C"]);
}

#[test]
fn two_words_are_states_unless_they_name_things() {
    let table = read(
        "x,pump,line,Operator,result class\n1.5,Running,L1,Kim,pass\n2.5,STOPPED,L2,Lee,fail\n3.5,running,L1,Kim,pass\n",
    );
    assert_table(&table, &["x", "pump"], &[1.5, 1.0, 2.5, 0.0, 3.5, 1.0]);
}

#[test]
fn a_live_stream_may_start_with_lines_of_settings() {
    for padding in ["", "\t"] {
        let settings = format!("Rig\t\nSamples\t60\t60{padding}\nDate\t2026/03/02\t2026/03/02{padding}\nEnd\t\n");
        let text = format!("{settings}X\ta\tb\tComment\n0.0\t1.5\t2.5\n");
        assert_eq!(joined(&live(text, &named(&["a", "b"])).unwrap()), [Some(1.5), Some(2.5)], "{padding:?}");
    }
}
