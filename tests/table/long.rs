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
