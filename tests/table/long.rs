//! Tables with a row for each time and tag.

use crate::*;

/// The same entries sorted by time and by tag. Tag `a` counts from 0 and `b` from 100, modulo 7.
fn both_orders(times: &[String]) -> [String; 2] {
    let entry = |at: usize, tag: usize| format!("{},{},{}\n", times[at], ["a", "b"][tag], 100 * tag + at % 7);
    let by_time: String = (0..times.len()).flat_map(|at| [entry(at, 0), entry(at, 1)]).collect();
    let by_tag: String = (0..2).flat_map(|tag| (0..times.len()).map(move |at| entry(at, tag))).collect();
    [by_time, by_tag].map(|entries| format!("Time,TagName,Value\n{entries}"))
}

#[test]
fn rows_come_in_time_order_however_the_entries_are_sorted() {
    let many = Vec::from_iter((0..1200).map(|at| (1_790_000_000 + at).to_string()));
    let summer = ["01:40", "02:00", "02:20", "02:40", "02:00", "02:20", "02:40", "03:00"];
    let summer = summer.map(|time| format!("25.10.2026 {time}")).to_vec();
    for times in [many, summer, strings(&["10/31/2026", "11/1/2026", "11/2/2026"]), strings(&["12:00", "12:45"])] {
        let values = Vec::from_iter((0..times.len()).flat_map(|at| [at % 7, 100 + at % 7].map(|value| value as f64)));
        for text in both_orders(&times) {
            let table = read(&text);
            assert_table(&table, &["a", "b"], &values);
            assert_eq!(table.times().unwrap(), times);
            assert_eq!(read_with(&text, &named(&["B"])).unwrap().row(1), [101.0]);
        }
    }
}

#[test]
fn absent_and_bad_entries_are_missing() {
    let text = "Zeit;Tag;Wert;Quality\n12:01;a;1,5;Good\n12:02;a;2,5;Bad\n12:03;a;Shutdown;192\n\
                12:00;b;4;\n12:02;B;5;0\n12:03;b;6;24\n";
    let table = read(text);
    assert_table(&table, &["a", "b"], &[NAN, 4.0, 1.5, NAN, NAN, NAN, NAN, NAN]);
    assert_eq!(read(text.replace("192", "Good")).row(2)[1], 5.0);
    assert_noted(&table, r#"line 3: values of a quality such as "Bad""#);
    assert_eq!(row_numbers(&read_with(text, &between("12:01", "12:03")).unwrap()), [2, 3]);
    assert_refused("time,tag,value\n12:00,a,1\n12:01,a\n", &ReadOptions::default(), "line 3");
}

#[test]
fn a_long_table_may_have_other_names_streams_and_labels() {
    assert_table(&read("when,what,x\n12:00,a,1.5\n12:00,b,2.5\n"), &["a", "b"], &[1.5, 2.5]);
    assert_table(&read("time,tag,x\n12:00,a,1.5\n12:01,a,2.5\n"), &["a"], &[1.5, 2.5]);
    let text = "time,unit,tag,value\n1,p,a,1.5\n1,q,a,2.5\n1,p,fault,0\n1,q,fault,1\n2,p,a,3.5\n2,p,fault,0\n";
    let table = read_with(text, &ReadOptions { label: Some("fault".into()), ..streamed("unit") }).unwrap();
    assert_table(&table, &["a"], &[1.5, 2.5, 3.5]);
    assert_eq!(table.streams().unwrap(), ["p", "q", "p"]);
    assert_eq!(table.labels().unwrap(), [false, true, false]);
}

/// Whether each value is kept, of a table with these `qualities` under the column `name`.
fn trusted(name: &str, qualities: &[&str]) -> Vec<bool> {
    let lines = qualities.iter().enumerate().map(|(at, quality)| format!("12:{at:02},a,1.5,{quality}\n"));
    let table = read(format!("time,tag,value,{name}\n{}", lines.collect::<String>()));
    table.values().iter().map(|value| value.is_finite()).collect()
}

#[test]
fn quality_codes_follow_opc() {
    // Classic: the limit bits, a local override, a vendor's high byte, a signed byte and word, and HDA's flags.
    let good = ["192", "195", "216", "0xC0", "4288", "-64", "-32576", "0x000400C0", "192.0"];
    let bad = ["0", "1", "24", "28", "64", "88", "0x18", "0x40", "4120", "-32744", "0x00040018"];
    assert_eq!(trusted("Quality", &[&bad[..], &good].concat()), [&[false; 11][..], &[true; 9]].concat());
    // UA: good with a sub-code or with information, then uncertain and bad, unsigned and signed.
    let good = ["0", "0x00000000", "0x00960000", "10813440", "1024", "GoodLocalOverride"];
    let bad = ["0x40000000", "1083179008", "0x80000000", "2150694912", "-2144272384", "UncertainLastUsableValue"];
    assert_eq!(trusted("StatusCode", &[good, bad].concat()), [[true; 6], [false; 6]].concat());
}

#[test]
fn zero_and_one_go_by_the_rest_of_the_column() {
    assert_eq!(trusted("Quality", &["1", "0", "0", "0"]), [false, true, true, true]);
    assert_eq!(trusted("Quality", &["0", "1", "1", "1"]), [false, true, true, true]);
    assert_eq!(trusted("Validity", &["0", "0", "0", "1"]), [false, false, false, true]);
    assert_eq!(trusted("Quality", &["0", "100"]), [false, true]);
}

#[test]
fn a_wide_table_may_have_a_quality_beside_each_sensor() {
    let table = read("time,a,a quality,b,b_Quality\n12:00,1.5,192,2.5,Bad\n12:01,3.5,24,4.5,Good\n");
    assert_table(&table, &["a", "b"], &[1.5, NAN, NAN, 4.5]);
}

#[test]
fn options_settle_what_the_structure_leaves_open() {
    let entry =
        |at: usize| format!("12:{:02},13:00,{},{}.5,{}.25\n", at / 2, ["p", "q"][at % 2], at * at % 11, at * 5 % 7);
    let text = format!("junk,1.5,2.5,3.5,4.5\nwhen,exported,what,low,high\n{}", (0..8).map(entry).collect::<String>());
    let skipping = ReadOptions { skip: 1, ..ReadOptions::default() };
    assert_refused(&text, &skipping, r#"say `--tag "what" --value COLUMN`"#);
    assert_refused(&text, &ReadOptions { tag: Some("what".into()), ..skipping.clone() }, "name it with `--value`");
    let table = read_with(&text, &ReadOptions { value: Some("high".into()), ..skipping.clone() }).unwrap();
    assert_eq!((table.names(), table.row(1)), (&strings(&["p", "q"])[..], &[3.25, 1.25][..]));
    let one = ReadOptions { time: Some("exported".into()), stream: Some(String::new()), ..skipping };
    assert_eq!(read_with(&text, &one).unwrap().times().unwrap(), ["13:00"; 8]);
}

#[test]
fn a_tag_that_each_asset_has_needs_a_choice() {
    let entry = |at: usize| format!("12:{:02},{},{},{at}.5\n", at / 4, ["p", "q"][at / 2 % 2], ["a", "b"][at % 2]);
    let text = format!("time,unit,tag,value\n{}", (0..12).map(entry).collect::<String>());
    assert_refused(&text, &ReadOptions::default(), r#"say `--tag "unit,tag"`"#);
    let table = read_with(&text, &ReadOptions { tag: Some("unit,tag".into()), ..ReadOptions::default() }).unwrap();
    assert_eq!((table.names(), table.rows()), (&strings(&["p.a", "p.b", "q.a", "q.b"])[..], 3));
}

#[test]
fn a_slower_tag_is_missing_between_its_readings_unless_it_would_hardly_be_watched() {
    let entry = |minute: usize, tag: &str| format!("{},{tag},{}.5\n", 1_790_000_040 + 60 * minute, minute % 61);
    let tags = [("a", 1), ("b", 1), ("c", 1), ("often", 3), ("seldom", 20)];
    let mut text = "time,tag,value\n".to_owned();
    for minute in 0..240 {
        for (tag, interval) in tags {
            if minute % interval == 0 {
                text += &entry(minute, tag);
            }
        }
    }
    let table = read(text);
    assert_eq!((table.rows(), table.recipe().unwrap().period.unwrap().to_string().as_str()), (240, "1min"));
    assert_eq!(present(table.row(223)), present(&[40.5, 40.5, 40.5, NAN, 37.5]));
}

#[test]
fn a_live_tag_may_lag_a_little_but_a_feed_cannot_go_tag_by_tag() {
    let options = ReadOptions { every: Some("1min".parse().unwrap()), ..named(&["a", "b"]) };
    let entry = |minute: usize, tag: &str| format!("{},{tag},{minute}.5\n", 1_790_000_040 + 60 * minute);
    let lagging: String = (2..40).flat_map(|minute| [entry(minute, "a"), entry(minute - 2, "b")]).collect();
    let rows = joined(&live(format!("time,tag,value\n{lagging}"), &options).unwrap());
    assert_eq!((rows.len(), &rows[20..22]), (2 * 38, &[Some(12.5), Some(10.5)][..]));
    let by_tag: String = ["a", "b"].iter().flat_map(|tag| (0..40).map(move |minute| entry(minute, tag))).collect();
    assert!(live(format!("time,tag,value\n{by_tag}"), &options).unwrap_err().to_string().contains("tag by tag"));
}

#[test]
fn columns_of_times_are_joined_by_time_wherever_they_stand() {
    let expected = [1.5, 7.5, 2.5, NAN, 3.5, 8.5, NAN, 9.5];
    for text in [
        "Time,a,Time,b\n12:00,1.5,12:00,7.5\n12:01,2.5,12:02,8.5\n12:02,3.5,12:03,9.5\n",
        "a,when,note,b,at\n1.5,12:00,x,7.5,12:00\n2.5,12:01,x,8.5,12:02\n3.5,12:02,x,9.5,12:03\n",
    ] {
        assert_table(&read(text), &["a", "b"], &expected);
    }
    let zones = read("local,a,utc,b\n14:00,1.5,12:00,7.5\n14:01,2.5,12:01,8.5\n");
    assert_table(&zones, &["a", "b"], &[1.5, 7.5, 2.5, 8.5]);
}
